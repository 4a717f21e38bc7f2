#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# The simulated machine that scripts/run, the benches and other tests stand on.

load common

simulate() { "$BUILD/tests/simulator/simulate" "$@"; }

@test "the machine has a card of each vendor, with clients" {
	run -0 simulate -- gpuq query -H -f csv -o vendor,state,power.limit,freq.max
	same "$output" $'amd,active,289.00,2475\nintel,active,190.00,2850\nnvidia,active,320.00,2805'
	run -0 simulate -- gpuq clients -H -f csv -o index,pid,user,comm -s pid
	same "$output" "0,2000,desktop,blender
0,2001,desktop,sway
1,2010,service,llama-server
1,2011,service,ffmpeg
2,2020,research,python3
2,2021,root,Xorg"
}

@test "a program has crashed on each card, which is no fault" {
	run -0 simulate -- gpuq events -H -f csv -o index,kind,code,severity,comm
	same "$output" $'0,pagefault,,warning,blender\n1,pagefault,,warning,\n2,xid,31,warning,python3'
}

@test "values move, and no sensor is ever caught empty" {
	simulate --vendor amd --gpus 1 -- gpuq watch -n 5ms -c 200 -H -f csv -o power,temp,freq >log
	(($(sort -u log | wc -l) > 1))
	run -1 grep -vE '^[0-9.]+,[0-9]+,[0-9]+$' log
}

@test "a steady card draws what was asked, and its energy counter keeps to that" {
	run -0 simulate --steady 100 -- gpuq query -d amd,nvidia -H -f csv -o power,util
	same "$output" $'100.00,50\n100.00,50'
	# However late the simulator runs, it counts 100 J for every 500 ms of idle time.
	start "$BUILD/tests/simulator/simulate" --steady 100 --vendor intel --gpus 1 steady
	local device=steady/sys/bus/pci/devices/0000:03:00.0
	eventually test -e steady/environment
	counted() { (($(<"$device/hwmon/hwmon0/energy1_input") > 5020000000)); }
	eventually counted
	kill "$PID"
	wait "$PID" || true
	local joules=$(($(<"$device/hwmon/hwmon0/energy1_input") / 1000000 - 5000))
	local idle=$(($(<"$device/tile0/gt0/gtidle/idle_residency_ms") - 400000))
	((idle / 5 - joules >= -1 && idle / 5 - joules <= 1))
}

@test "it ends as its command did, and leaves nothing behind" {
	mkdir scratch
	TMPDIR=$PWD/scratch run -7 simulate -- sh -c 'exit 7'
	TMPDIR=$PWD/scratch run -127 simulate -- ./absent
	same "$(ls scratch)" ""
}

@test "it overwrites no file that was there" {
	put own/etc/passwd mine
	run -125 simulate own
	same "$(cat own/etc/passwd)" mine
}

@test "the NVIDIA card has activity, shares of throttled time and settings" {
	run -0 simulate --steady 100 -- gpuq query -d nvidia -H -f csv \
		-o activity.sm,activity.tensor,throttle.power,mode.persistence,power.limit.highest
	same "$output" 45,30,0,on,352.00
}

@test "the machine is healthy, unless it is asked to be sick" {
	run -0 simulate --steady 100 -- gpuq query -H -f csv -o health
	same "$output" $'ok\nok\nok'
	run -0 simulate --steady 100 -- gpuq doctor
	run -0 simulate --steady 100 --sick --gpus 6 -- gpuq query -H -o health.detail
	same "${lines[*]}" 'ecc event reset+link none none none'
}
