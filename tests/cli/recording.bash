# shellcheck shell=bash
# SPDX-License-Identifier: MIT
# shellcheck disable=SC2034 # the variables are for the tests
# Writes recordings line by line, from docs/recording-format.md and not with gpuq.

EPOCH=1740787200 # 2025-03-01T00:00:00Z
GPU_UNITS='{"index":"integer","pci":"text","uuid":"text","partition":"integer","state":"text",'\
'"util":"millipercent","power":"microwatts","energy":"microjoules","temp":"millicelsius","throttle":"text"}'
CLIENT_UNITS='{"index":"integer","pid":"integer","user":"text","job":"text","command":"text",'\
'"cpu":"millipercent","util":"millipercent","mem.used":"bytes"}'
ONE_GPU='{"index":0,"pci":"0000:03:00.0"}'
TWO_GPUS=$ONE_GPU',{"index":1,"pci":"0000:08:00.0"}'

# header ID INTERVAL_MS COLUMNS [GPUS [CLIENTS]]: COLUMNS as in util,power. Uses $HOST and $SEGMENT.
# A client's columns are util, mem.used and cpu.
header() {
	ID=$1
	printf '{"format":"gpuq-recording","version":1,"id":%d,"segment":%d,"host":"%s","interval":%d,' \
		"$1" "${SEGMENT:-$1}" "${HOST:-alpha}" $(($2 * 1000))
	printf '"gpus":{"fields":%s,"columns":["%s"],"rows":[%s]}' "$GPU_UNITS" "${3//,/\",\"}" "${4:-$ONE_GPU}"
	(($# < 5)) ||
		printf ',"clients":{"fields":%s,"columns":["util","mem.used","cpu"],"rows":[%s]}' "$CLIENT_UNITS" "$5"
	echo '}'
}

# sample TIME_MS ELAPSED_MS GPU_ROWS [CLIENT_ROWS]: for the last header, or $ID.
sample() {
	printf '{"header":%d,"time":%d,"elapsed":%d,"missed":%d,"gpus":[%s]' \
		"$ID" $((EPOCH * 1000000 + $1 * 1000)) $(($2 * 1000)) "${MISSED:-0}" "$3"
	(($# < 4)) || printf ',"clients":[%s]' "$4"
	echo '}'
}

# seconds START ROWS...: a sample a second, from START seconds after the epoch.
seconds() {
	local start=$1 elapsed=0 rows
	for rows in "${@:2}"; do
		sample $((start * 1000 + elapsed)) "$elapsed" "$rows"
		elapsed=$((elapsed + 1000))
	done
}

# steady ID START COUNT WATTS: a whole segment of a GPU at constant power.
steady() {
	local i
	header "$1" 1000 power
	for ((i = 0; i < $3; i++)); do
		sample $((($2 + i) * 1000)) $((i * 1000)) "[${4}000000]"
	done
}

# replayed FIELDS ARGUMENT... and reported FIELDS ARGUMENT...: CSV rows, joined by blanks.
replayed() { gpuq replay -f csv -H -o "$@" | paste -sd ' '; }
reported() { gpuq report -f csv -H -o "$@" | paste -sd ' '; }
