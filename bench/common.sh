# shellcheck shell=bash
# SPDX-License-Identifier: MIT
# Shared by the benchmarks. Gives them a scratch directory $WORK, `gpuq` in PATH, an empty machine
# in $ROOT that it reads, and the builders of tests/cli/machine.bash.
set -eu

SOURCE=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
BUILD=${GPUQ_BUILD:-$SOURCE/build}
WORK=$(mktemp -d)
STARTED=()
export PATH=$BUILD:$PATH LC_ALL=C.UTF-8
unset GPUQ_DEVICE GPUQ_NVML

# Add to STARTED the pid of anything that is left running in the background.
clean_up() {
	((${#STARTED[@]} == 0)) || kill "${STARTED[@]}" 2>/dev/null || true
	rm -rf "$WORK"
}
trap clean_up EXIT

# shellcheck source=../tests/cli/machine.bash
. "$SOURCE/tests/cli/machine.bash"
new_machine "$WORK/machine"

# measure RUNS COMMAND... [::: COMMAND...]...: sets the arrays CPU and WALL (ms) and PEAK (KiB),
# with an element for each command. Their output goes to $MEASURE_OUTPUT, or nowhere.
# shellcheck disable=SC2034 # they are for the caller
measure() {
	local results cpu wall peak
	results=$("$BUILD/bench/measure" "$@")
	CPU=() WALL=() PEAK=()
	while read -r cpu wall peak; do
		CPU+=("$cpu") WALL+=("$wall") PEAK+=("$peak")
	done <<<"$results"
}

# calc EXPRESSION: arithmetic with fractions.
calc() { awk "BEGIN { printf \"%.3g\", $1 }"; }

# result WORK FIGURE UNIT TARGET DETAIL: a line of the report. FIGURE should be at most TARGET.
result() {
	local verdict=MISSED
	awk "BEGIN { exit !($2 <= $4) }" && verdict=ok
	printf '%-46s %10s  at most %-8s %-6s  %s\n' "$1" "$2$3" "$4$3" "$verdict" "${5-}"
}
