#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# gpuq against NVIDIA's own header and stub, and against the symbols of real drivers.

load common
load nvidia

need_nvml() {
	[[ -d ${NVML_PREFIX-} ]] || skip "needs NVML_PREFIX, a conda prefix with cuda-nvml-dev"
	TOOLKIT=$(echo "$NVML_PREFIX"/targets/*-linux)
}

# check_abi SOURCE_DIRECTORY
check_abi() {
	"${CC:-cc}" -std=gnu11 -fsyntax-only -DNEED_NVML_H -I "$1" -I "$SOURCE/src" \
		-isystem "$TOOLKIT/include" "$SOURCE/tests/cli/nvml-abi.c"
}

@test "layouts, constants and prototypes agree with nvml.h" {
	need_nvml
	check_abi "$SOURCE/src"
}

@test "the check notices a wrong prototype, member or constant" {
	need_nvml
	local change
	mkdir -p drivers/nvml
	cp "$SOURCE"/src/drivers/nvml/{abi.h,functions.def} drivers/nvml
	chmod u+w drivers/nvml/*
	check_abi .
	for change in '/TotalEnergy/s/long long/int/' 's/int degrees/unsigned degrees/' 's/= 82/= 83/'; do
		sed "$change" "$SOURCE/src/drivers/nvml/abi.h" >drivers/nvml/abi.h
		sed "$change" "$SOURCE/src/drivers/nvml/functions.def" >drivers/nvml/functions.def
		run ! check_abi .
	done
}

@test "real drivers export every function that gpuq calls" {
	need_shared
	local symbols
	sed -n 's/^FUNCTION(\([^,]*\),.*/\1/p' "$SOURCE/src/drivers/nvml/functions.def" >called
	for symbols in "$SHARED"/samples/nvidia-smi/*/nvml-symbols.txt; do
		same "$(grep -vxFf "$symbols" called)" ""
	done
}

@test "the toolkit's stub is named as the cause, wherever it lies, and its banner is not seen" {
	need_nvml
	add_nvidia
	cp "$TOOLKIT/lib/stubs/libnvidia-ml.so" libnvidia-ml.so.1
	export GPUQ_NVML
	for GPUQ_NVML in "$TOOLKIT/lib/stubs/libnvidia-ml.so" "$PWD/libnvidia-ml.so.1"; do
		run -0 --separate-stderr values pci,power
		same "$output" "0000:41:00.0,"
		contains "$stderr" "stub"
		same "${#stderr_lines[@]}" 1
	done
}
