#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# What radeon and nouveau tell only by ioctl.
load common
load amdgpu

asked() { LD_PRELOAD=$STANDINS/amd-ioctl.so values "$@"; }

@test "radeon gives its memory and clocks, and a snapshot keeps them" {
	local fields=mem.used,mem.free,mem.total,sysmem.used,sysmem.total,freq.max,freq.mem
	add_gpu 0000:01:00.0 radeon 1002 6818
	put "$ROOT/dev/dri/renderD128" '6144 5000 2040 12 1100000 1200'
	same "$(asked $fields)" 5000,1144,6144,12,2040,1100,1200
	LD_PRELOAD=$STANDINS/amd-ioctl.so gpuq snapshot copy
	same "$(values $fields --sysroot copy)" 5000,1144,6144,12,2040,1100,1200
}

@test "nouveau gives what its kernel knows of its memory" {
	add_gpu 0000:01:00.0 nouveau 10de 1c03
	put "$ROOT/dev/dri/renderD128" '6100 300'
	same "$(asked mem.used,mem.total,sysmem.total)" 300,6100,
	put "$ROOT/dev/dri/renderD128" '6100 6120'
	same "$(asked mem.used,mem.free)" 6120,0
	put "$ROOT/dev/dri/renderD128" 6100
	same "$(asked mem.used,mem.total,missing)" ,6100,mem.used:unsupported
	put "$ROOT/dev/dri/renderD128" '0 0'
	same "$(asked mem.used,mem.total)" ,
}

@test "the node is opened only for those fields, and not while the card sleeps" {
	add_gpu 0000:01:00.0 nouveau 10de 1c03
	put "$ROOT/dev/dri/renderD128" '6100 300'
	trace calls openat gpuq query -o temp,freq.max
	run ! grep dev/dri/ calls
	put "$D/power/runtime_status" suspended
	same "$(asked mem.used,missing)" ,mem.used:asleep
}

@test "a render node that is refused is denied" {
	add_gpu 0000:01:00.0 radeon 1002 6818
	install -m 0 /dev/null "$ROOT/dev/dri/renderD128"
	same "$(without_privilege gpuq -Hf csv -o mem.used,missing)" ,mem.used:denied
}

@test "nouveau's fan is in percent, and the errno in its temperature file is no temperature" {
	add_gpu 0000:01:00.0 nouveau 10de 1180
	put "$M/pwm1" 100 "$M/temp1_input" -22 "$M/temp1_max" 95000
	same "$(values fan,temp,temp.margin,missing)" '100,,,"temp:invalid,temp.margin:invalid"'
}

@test "the Radeon in a chipset is integrated" {
	add_gpu 0000:01:05.0 radeon 1002 9616
	add_gpu 0000:02:00.0 radeon 1002 6779
	same "$(values type | xargs)" "integrated discrete"
}
