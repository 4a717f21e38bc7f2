# SPDX-License-Identifier: MIT
# Makes the man page from its template: a line ".fields FILE" becomes the fields that FILE, under
# the directory in the variable src, defines. Run with -v src=DIR -v version=VERSION.

BEGIN {
	split("PERCENT % BYTES MiB WATTS W JOULES J VOLTS V CELSIUS \\(deC HERTZ MHz RPM RPM SECONDS s", words)
	for (i = 1; i in words; i += 2)
		symbol[words[i]] = words[i + 1]
}

# Between the quotes of a row stand its name and its help, and between those its unit and flags.
function list_fields(file,    row, parts, traits, count) {
	while ((getline row < file) > 0) {
		if (row !~ /^FIELD\(/ || split(row, parts, "\"") < 5 || parts[3] ~ /INTERNAL/)
			continue
		split(parts[3], traits, /, */)
		printf ".TP\n\\fB%s\\fR%s\n", parts[2], (traits[3] in symbol) ? " (" symbol[traits[3]] ")" : ""
		print "\\&" parts[4] (parts[4] ~ /\.$/ ? "" : ".")
		count++
	}
	if (!count) {
		print "no fields in " file > "/dev/stderr"
		exit 1
	}
}

$1 == ".fields" {
	list_fields(src "/" $2)
	next
}

{
	sub(/@VERSION@/, version)
	print
}
