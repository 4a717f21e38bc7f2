#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Files captured from real GPUs.
load common

# sampled NAME DEVICE: an AMD GPU whose only sensor is that captured gpu_metrics.
sampled() {
	need_shared
	add_gpu 0000:03:00.0 amdgpu 1002 "$2"
	perl -ne 's/\s//g; print pack "H*", $_' "$SHARED/samples/gpu_metrics/$1.hex" >"$D/gpu_metrics"
}

@test "every captured machine gives its expected values" {
	need_shared
	run -0 python3 "$SHARED/tools/check-machines" "$BUILD/gpuq"
	[[ $output =~ ^([0-9]+)\ of\ ([0-9]+)\ values ]]
	same "${BASH_REMATCH[1]}" "${BASH_REMATCH[2]}"
}

@test "captured APUs are integrated, and captured cards discrete" {
	for machine in phoenix:integrated strixpoint:integrated cometlake:integrated \
		hd7870:discrete r7-240:discrete rx580:discrete rx7600s:discrete b580:discrete; do
		unpack_machine "${machine%:*}"
		same "${machine%:*}:$(values type)" "$machine"
	done
}

@test "gpu_metrics alone agrees with the hwmon of captured GPUs" {
	for machine in rx6900xt:3,36.00,56,500,1000 rx9070:25,49.00,48,900,1124 \
		phoenix:0.8,3.40,25,800,400 strixpoint:3,9.84,38.1,849,836; do
		unpack_machine "${machine%:*}"
		find "$ROOT" \( -name '*_input' -o -name '*_average' -o -name '*_percent' \) -delete
		same "$(values util,power,temp,freq,freq.mem)" "${machine#*:}"
	done
}

@test "an idle RDNA 3 card with its hotspot bit set is not throttled" {
	unpack_machine rx7600s
	same "$(values throttle)" none
}

@test "a captured table of a busy card" {
	sampled v1.3-busy 73df
	same "$(values util,power,freq,freq.mem,temp,throttle)" 64,33.00,2165,1000,36,none
}

@test "a captured table of a power-limited APU" {
	sampled v2.2-apu 163f
	same "$(values util,freq,freq.mem,temp,throttle)" 100,1040,687,81.8,power
}

@test "captured APUs give the power of their graphics cores" {
	sampled v2.2-apu 163f
	same "$(values power.core)" 6.16
	unpack_machine strixpoint
	same "$(values power.core)" 1.54
}

@test "a captured table of garbage gives no value" {
	sampled invalid 73df
	same "$(values power,temp,missing)" ',,"power:invalid,temp:invalid"'
}
