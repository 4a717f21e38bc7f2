#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# A sleeping GPU stays asleep, and with --let-sleep an idle one may fall asleep.

load common
load nvidia
load processes

setup() {
	common_setup
	add_amd
	put "$D/power/control" auto "$D/power/autosuspend_delay_ms" 5000 "$D/gpu_metrics" x
	touch "$ROOT/dev/dri/renderD128"
}

WAKING='hwmon.*_(input|average|cap)|gpu_metrics|gpu_busy|pp_dpm|current_link|dev/dri/'
last_is() { [[ $(tail -n 1 rows) == "$1" ]]; }

@test "a suspended GPU is listed, and nothing that would wake it is opened" {
	put "$D/power/runtime_status" suspended
	same "$(values index,pci.id,driver,state,temp,missing)" 0,1002:73bf,amdgpu,asleep,,temp:asleep
	[[ $(values name) != '""' ]]
	trace calls openat gpuq query -o all
	run ! grep -E "$WAKING|hwmon" calls
}

@test "--wake reads it anyway" {
	put "$D/power/runtime_status" suspended
	same "$(values state,temp --wake)" active,45
	# A recent amdgpu refuses its sensors until something else has resumed it.
	trace calls openat gpuq query -o temp --wake
	grep -q 'dev/dri/renderD128", O_RDWR' calls
}

@test "a render node that a container has renamed is told by its number" {
	put "$D/power/runtime_status" suspended
	rm "$ROOT/dev/dri/renderD128"
	mknod "$ROOT/dev/dri/renderD128" c 226 4001 2>/dev/null || skip "needs permission to make nodes"
	trace calls openat gpuq query -o temp --wake
	run ! grep 'renderD128", O_RDWR' calls
}

@test "NVML is not loaded for a GPU that sleeps" {
	add_nvidia
	put "$D/power/runtime_status" suspended
	same "$(values state,power,missing -d nvidia)" asleep,,power:asleep
	gpuq query -o all
	same "$(nvml_calls)" ""
}

@test "a stream looks at the power state before every sample" {
	start gpuq watch -n 10 -H -f csv -o state,temp >rows
	eventually last_is active,45
	put "$D/power/runtime_status" suspended
	eventually last_is asleep,
	put "$D/power/runtime_status" active
	eventually last_is active,45
}

@test "--let-sleep leaves an idle GPU unread, in a one-shot and in a stream" {
	add_client 700 editor 10
	hold_drm 700 5 700 "drm-engine-gfx: 5000 ns"
	same "$(values state,temp,missing --let-sleep)" active,,temp:idle
	trace calls openat gpuq watch -n 10 -c 5 --let-sleep -o all
	run ! grep -E "openat.*($WAKING)" calls
}

@test "--let-sleep reads a GPU that cannot suspend, or that drives a display" {
	put "$D/drm/card0/card0-DP-1/enabled" disabled "$D/drm/card0/card0-DP-1/status" connected
	same "$(values missing,temp --let-sleep)" temp:idle,
	put "$D/drm/card0/card0-DP-1/enabled" enabled
	same "$(values temp --let-sleep)" 45
	put "$D/drm/card0/card0-DP-1/enabled" disabled "$D/power/control" on
	same "$(values temp --let-sleep)" 45
}

@test "--let-sleep reads a GPU from when a client works until its load ends" {
	add_client 700 game 10
	hold_drm 700 5 700 "drm-engine-gfx: 0 ns"
	start gpuq watch -n 20 --let-sleep -H -f csv -o temp,missing >rows
	eventually last_is ,temp:idle
	hold_drm 700 5 700 "drm-engine-gfx: 10000000 ns"
	eventually last_is 45,
	put "$D/gpu_busy_percent" 0
	eventually last_is ,temp:idle
}

@test "--let-sleep shuts NVML down once its GPU is idle" {
	add_nvidia
	start gpuq watch -n 20 -d nvidia --let-sleep -H -f csv -o temp,missing >rows
	eventually last_is 59,
	nvml "util 0 0"
	put "$D/power/control" auto
	eventually last_is ,temp:idle
	same "$(nvml_calls | tail -n 1)" nvmlShutdown
}
