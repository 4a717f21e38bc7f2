#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# The time that gpuq spends waiting for one GPU is no gap, and a late reading has its own time.

load common
load nvidia
load recording

# tape LINE...: a recording of two GPUs' counters at 100 ms. A line is "SECONDS JOULES JOULES [KEYS]".
tape() {
	local line at first second keys
	echo '{"format":"gpuq-recording","version":1,"id":1,"segment":1,"host":"h","interval":100000,"gpus":{"fields":{"index":"integer","state":"text","energy":"microjoules"},"columns":["energy"],"rows":[{"index":0,"state":"active"},{"index":1,"state":"active"}]}}'
	for line; do
		read -r at first second keys <<<"$line"
		echo "{\"header\":1,\"time\":$((1790000000 + at))000000,\"elapsed\":$((at * 1000000)),\"missed\":0,$keys\"gpus\":[[${first}000000],[${second}000000]]}"
	done
}

@test "a step that gpuq spent waiting counts, and one that it cannot explain is a gap" {
	tape '0 100 100' '2 300 500 "waited":2000000,' '9 1000 1900 "waited":2000000,' >run
	same "$(reported energy,duration run)" "200.000,9.000 400.000,9.000"
}

@test "a late reading is timed by its own moment" {
	tape '0 100 100' '1 200 700 "waited":1000000,"delays":[0,2000000],' >run
	same "$(reported energy,duration run)" "100.000,1.000 600.000,3.000"
}

@test "a slow GPU is recorded with its delay, and no GPU loses coverage" {
	add_nvidia 0000:41:00.0
	add_nvidia 0000:42:00.0 "slow nvmlDeviceGetUtil* 600"
	gpuq record -c 3 -o util,power run
	(($(grep -c '"waited":[0-9]\{6,\},"delays":\[[0-9]*,[0-9]\{6,\}\]' run) == 2))
	same "$(reported coverage run)" "100 100"
}

@test "being stopped and continued in the middle of a reading is no timeout" {
	add_amd
	touch stuck
	start env LD_PRELOAD="$STANDINS/slow.so" SLOW_FILE=gpu_busy SLOW_WHILE=stuck SLOW_LOG=reads \
		gpuq -H -f csv -o state,util --deadline 2s >rows
	eventually test -s reads
	helper=$(pgrep -P "$PID")
	kill -STOP "$PID" "$helper"
	rm stuck
	sleep 2.2
	kill -CONT "$PID"
	sleep 0.2
	kill -CONT "$helper"
	wait "$PID"
	same "$(cat rows)" active,7
}

@test "a recording outlives a held lock, and counts the ticks that it missed" {
	add_amd
	start gpuq record -n 20 --deadline 300ms tape 2>errors
	eventually has_lines tape 2
	exec {lock}<tape
	flock -s "$lock"
	eventually grep -q 'samples wait in memory' errors
	before=$(wc -l <tape)
	flock -u "$lock"
	eventually has_lines tape $((before + 3))
	kill "$PID"
	wait "$PID" || true
	jq -se 'any(.missed >= 10 and .waited >= 200000)' tape
}

# stalls COMMAND...: starts it with a reader that reads nothing, and waits until it is blocked.
stalls() {
	mkfifo pipe
	exec {reader}<>pipe
	head -c 57344 /dev/zero >&"$reader"
	start "$@" >pipe
	eventually python3 -c 'import select; exit(bool(select.select([], [0], [], 0)[1]))' <&"$reader"
	sleep 0.2
}

ends_by_sigterm() {
	local status=0
	eventually bash -c "! ps -o state= -p $PID | grep -qv Z"
	wait "$PID" || status=$?
	same "$status" 143
}

@test "a reader that stalls in the middle of a line does not outlast SIGTERM" {
	for bus in 1 2 3 4; do add_amd "0000:0$bus:00.0"; done
	stalls gpuq watch -n 10 -f json -o all
	kill "$PID"
	ends_by_sigterm
}

@test "nor does a stalled reader of a command's recording" {
	for bus in 1 2 3 4; do add_amd "0000:0$bus:00.0"; done
	stalls gpuq record -n 10 pipe -- sleep 600
	kill "$PID"
	ends_by_sigterm
}
