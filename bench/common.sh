# shellcheck shell=bash
# SPDX-License-Identifier: MIT
# Shared by the benchmarks. Gives them a scratch directory $WORK, `gpuq` in PATH, an empty machine
# in $ROOT that it reads, and the builders of tests/cli/machine.bash.
set -eu

SOURCE=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
BUILD=${GPUQ_BUILD:-$SOURCE/build}
WORK=$(mktemp -d)
STARTED=()
RUN_AS=() # a prefix for the measured commands
export PATH=$BUILD:$PATH LC_ALL=C.UTF-8
unset GPUQ_DEADLINE GPUQ_DEVICE GPUQ_NVML

# Add to STARTED the pid of anything that is left running in the background.
clean_up() {
	((${#STARTED[@]} == 0)) || kill "${STARTED[@]}" 2>/dev/null || true
	rm -rf "$WORK"
}
trap clean_up EXIT

# shellcheck source=../tests/cli/machine.bash
. "$SOURCE/tests/cli/machine.bash"
new_machine "$WORK/machine"

# add_other_functions COUNT: PCI functions that are no GPUs, of which a server has hundreds.
add_other_functions() {
	local i address
	for ((i = 0; i < $1; i++)); do
		printf -v address '0001:%02x:%02x.%d' $((i / 256)) $((i / 8 % 32)) $((i % 8))
		add_pci "$address" "" 8086 09a2 088000
	done
}

# measure RUNS COMMAND... [::: COMMAND...]...: sets the arrays CPU and WALL (ms) and PEAK (KiB),
# with an element for each command. Their output goes to $MEASURE_OUTPUT, or nowhere.
# shellcheck disable=SC2034 # they are for the caller
measure() {
	local results cpu wall peak
	results=$("${RUN_AS[@]}" "$BUILD/bench/measure" "$@")
	CPU=() WALL=() PEAK=()
	while read -r cpu wall peak; do
		CPU+=("$cpu") WALL+=("$wall") PEAK+=("$peak")
	done <<<"$results"
}

# calc EXPRESSION: arithmetic with fractions.
calc() { awk "BEGIN { printf \"%.3g\", $1 }"; }

# result WORK FIGURE UNIT TARGET DETAIL: a line of the report. FIGURE should be at most TARGET,
# unless that is empty.
result() {
	local verdict=${4:+MISSED}
	[[ -n $4 ]] && awk "BEGIN { exit !($2 <= $4) }" && verdict=ok
	printf '%-46s %10s  %-16s %-6s  %s\n' "$1" "$2$3" "${4:+at most $4$3}" "$verdict" "${5-}"
}
