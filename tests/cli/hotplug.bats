#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# GPUs that come and go during a stream.

load common

setup() {
	common_setup
	add_amd 0000:03:00.0
	FIRST=$D
	add_amd 0000:08:00.0
}

last_is() { [[ $(grep "^${1%%,*}," rows | tail -n 1) == "$1" ]]; }

watch_rows() {
	start gpuq watch -n 10 -H -f csv -o index,pci,state,temp "$@" >rows
	eventually last_is 1,0000:08:00.0,active,45
}

@test "a GPU that vanishes is lost, others keep their index, and it may come back" {
	watch_rows
	mv "$FIRST" unplugged
	eventually last_is 0,0000:03:00.0,lost,
	mv unplugged "$FIRST"
	eventually last_is 0,0000:03:00.0,active,45
	same "$(grep 0000:08 rows | sort -u)" 1,0000:08:00.0,active,45
}

@test "a GPU that loses its driver is lost until one is bound again" {
	watch_rows
	mv "$FIRST/driver" "$ROOT/sys/class/drm/card0" "$ROOT/sys/class/drm/renderD128" .
	eventually last_is 0,0000:03:00.0,lost,
	mv "$FIRST/hwmon/hwmon0" "$FIRST/hwmon/hwmon9"
	put "$FIRST/hwmon/hwmon9/temp1_input" 30000
	mv driver "$FIRST"
	mv card0 renderD128 "$ROOT/sys/class/drm"
	eventually last_is 0,0000:03:00.0,active,30
}

@test "a new GPU gets the next index, whatever its address" {
	watch_rows
	add_amd 0000:01:00.0
	eventually last_is 2,0000:01:00.0,active,45
	last_is 0,0000:03:00.0,active,45
}

@test "a new GPU is shown only if -d matches it" {
	watch_rows -d amd
	add_pci 0000:01:00.0 nouveau 10de 1c03
	add_amd 0000:09:00.0
	eventually last_is 3,0000:09:00.0,active,45
	run ! grep 0000:01 rows
}

@test "more new GPUs than there was room for are all read" {
	watch_rows
	for bus in {10..21}; do add_amd "0000:$bus:00.0"; done
	eventually last_is 13,0000:21:00.0,active,45
	last_is 1,0000:08:00.0,active,45
}

@test "a stream in which a GPU was lost ends with status 3" {
	mkfifo pipe
	start bash -c 'exec gpuq watch -n 10 -o state -H >pipe'
	{ read -r && rm -r "$FIRST" && grep -qm 1 lost; } <pipe
	wait "$PID" || status=$?
	same "$status" 3
}

@test "a GPU that has gone is let go of, also when the listing shows it first" {
	start gpuq watch -n 300 -H -f csv -o index,pci,state,temp >rows
	eventually last_is 1,0000:08:00.0,active,45
	mv "$ROOT"/sys/class/drm/{card0,renderD128} "$ROOT/sys/bus/pci/devices/0000:03:00.0" .
	eventually last_is 0,0000:03:00.0,lost,
	same "$(find "/proc/$(pgrep -P "$PID")/fd" -lname '*0000:03:00.0*')" ""
}
