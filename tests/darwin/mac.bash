# shellcheck shell=bash
# SPDX-License-Identifier: MIT
# A test gets the made-up M1 of m1.json, which the stand-in of Apple's libraries plays.
# Its GPU is at 40 %, 1002 MHz, 4 W and 47.5 C.

setup() {
	common_setup
	unset GPUQ_SYSROOT
	export GPUQ_FRAMEWORKS=$BUILD/tests/darwin/frameworks.so STANDIN_MAC=$PWD/mac.json
	export STANDIN_LOG=$PWD/standin.log
	cat "$SOURCE/tests/darwin/m1.json" >mac.json
}

# change FILTER: edits the Mac with jq.
change() {
	jq "$1" mac.json >mac.new && mv mac.new mac.json
}

# add_client PID [NANOSECONDS-A-SECOND]...: a connection with a queue for each rate.
add_client() {
	local rates="${*:2}"
	change ".services[0].children += [{class: \"AGXDeviceUserClient\", properties: {
		IOUserClientCreator: \"pid $1, a name, cut\",
		AppUsage: [[${rates// /,}][] | {API: \"Metal\", accumulatedGPUTime: {per_second: .}}]}}]"
}

# reasons FIELDS [OPTION]...: like values, with the reason in place of each that is missing.
reasons() {
	gpuq query -H -f csv -o "$1,missing" "${@:2}" 2>/dev/null | tr -d '"' | awk -F , -v fields="$1" '{
		n = split(fields, name, ",")
		for (i = n + 1; i <= NF; i++) { split($i, part, ":"); reason[part[1]] = part[2] }
		for (i = 1; i <= n; i++) printf "%s%s", ($i == "" ? reason[name[i]] : $i), (i < n ? "," : "\n") }'
}

# near PERCENT NUMBER COMMAND...: it prints that number, give or take. The stand-in's clock and
# gpuq's are read at different moments, so on a loaded machine use this with eventually.
near() {
	"${@:3}" | awk -v n="$2" -v p="$1" '{ d = $1 - n } END { exit !(NR && d * d <= (n * p / 100) ^ 2) }'
}

has_ended() { [[ $(ps -o stat= -p "$1") != *[RSDIU]* ]]; }
