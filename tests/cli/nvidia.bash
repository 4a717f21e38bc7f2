# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# NVIDIA GPUs, played by the stand-in NVML. Its source describes the lines that these take.

# use_nvml [DRIVER_VERSION]: starts an empty script, and a log of the calls.
use_nvml() {
	export GPUQ_NVML=$STANDINS/libnvidia-ml.so
	export NVML_STANDIN=$BATS_TEST_TMPDIR/nvml.txt NVML_STANDIN_LOG=$BATS_TEST_TMPDIR/nvml.log
	put "$NVML_STANDIN" "driver ${1:-590.48.01}" "$NVML_STANDIN_LOG" ""
	nvml "cuda 13010"
}

# nvml LINE...: adds lines, which belong to the last GPU, or to all if there is none yet.
nvml() { put "$NVML_STANDIN" "$(cat "$NVML_STANDIN" && printf '%s\n' "$@")"; }

# nvml_drop PATTERN: removes the lines that match.
nvml_drop() { put "$NVML_STANDIN" "$(grep -av -e "$1" "$NVML_STANDIN")"; }

# nvml_gpu [ADDRESS [LINE]...]: an H100 that only NVML shows, at 87 %, 19818 of 81559 MiB,
# 631.95 W of 700, 59 C and 1980 MHz. The Nth has a UUID that ends in N, from 0.
nvml_gpu() {
	local n
	[[ ${NVML_STANDIN-} == "$BATS_TEST_TMPDIR"/* ]] || use_nvml ""
	n=$(grep -ac '^gpu ' "$NVML_STANDIN") || true
	nvml "gpu ${1:-0000:41:00.0}" "name NVIDIA H100 80GB HBM3" "minor $n" "pstate 0" \
		"uuid $(printf 'GPU-11111111-2222-3333-4444-%012d' "$n")" "capability 9 0" \
		"util 87 11" "memory 81559MiB 479MiB 19818MiB" "power 631950" "power_limit 700000" \
		"temp 59" "clocks 1980 1965 2619 1545" "reasons 0" "${@:2}"
}

# add_nvidia [ADDRESS [LINE]...]: the same, and in sysfs too; sets $D.
add_nvidia() {
	add_pci "${1:-0000:41:00.0}" nvidia 10de 2330 030200
	nvml_gpu "$@"
}

# nvml_calls [PATTERN]: the calls that were made, without their GPUs.
nvml_calls() { awk -v pattern="${1:-.}" '$0 ~ pattern { print $1 }' "$NVML_STANDIN_LOG"; }
