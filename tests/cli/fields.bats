#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# gpuq fields, and the man page that is made from the same tables.

load common

names() { gpuq fields -H -f csv -o field -w "rows ~ '$1'"; }

@test "the fields that are listed are exactly those that -o all prints" {
	add_amd
	same "$(names 'any|gpu' | paste -sd ,)" "$(gpuq query -o all -f csv | head -n 1)"
}

@test "every field has a meaning, with no GPU in the machine" {
	gpuq fields -f json | jq -e 'length > 200 and all(.meaning | length > 5)'
	same "$(gpuq fields -H -f csv -o rows,unit -w 'field = mem.used')" $'gpu,MiB\nclient,MiB'
}

@test "-d shows where each value comes from, or why there is none" {
	add_amd
	put "$M/temp1_input" x
	run -0 gpuq fields -d 0 -H -f csv -o field,status,source
	contains "$output" power,ok,hwmon/hwmon0/power1_average
	contains "$output" temp,invalid,hwmon/hwmon0/temp1_input
	contains "$output" cuda.version,unsupported,
}

@test "the man page has every command, option, format and field" {
	page=$(sed 's/\\f[BIR]//g; s/\\-/-/g; s/^\.B //' "$BUILD/man/gpuq.1" | grep -A 1 '^\.TP')
	for word in $(gpuq help | awk '/^  [a-z]+  / { print $1 }') \
		$(gpuq help options | grep -o -- ' --[a-z-]*') $(gpuq help formats | awk '/^  [a-z]+  / { print $1 }') \
		$(names . | grep -vE '^gpu\.|\.(mean|p95|peak|min)$'); do
		grep -qE -- "(^| )$word( |$)" <<<"$page" || { echo "no entry for $word" && false; }
	done
}

@test "the man page sets without a warning" {
	need_program groff
	same "$(groff -man -Tutf8 -ww -z "$BUILD/man/gpuq.1" 2>&1)" ""
}

@test "every field that the contract names exists" {
	need_shared
	# shellcheck disable=SC2016 # the backquotes are the contract's
	named=$(sed -n '/^## Fields/,/^Reasons/p' "$SHARED/design.md" | grep '^|' | cut -d '|' -f 3 |
		sed 's/([^()]*)//g' | grep -oE '`[a-z][a-z.]*`' | tr -d '`' | sort -u)
	(($(wc -l <<<"$named") > 90))
	same "$(comm -23 <(echo "$named") <(names . | sort -u))" ""
}

@test "no help leans on the line before it" {
	run -1 grep -E '^"?(The same|Its |It |Those |These |Also )|(that|this) (driver|process)' \
		<(gpuq fields -H -f csv -o meaning)
	run -1 grep -E '  (the same|also|these|those|each) ' <(gpuq help options)
}
