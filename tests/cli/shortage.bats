#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# gpuq's own shortage of descriptors or processes is never blamed on a GPU.
# shellcheck disable=SC2154 # run sets stderr

load common
load nvidia
load processes

setup() {
	common_setup
	! is_sanitized || skip "the sanitizers need descriptors and threads of their own"
	add_amd 0000:01:00.0
	add_amd 0000:02:00.0
	add_nvidia
}

# with_descriptors COUNT COMMAND...: only 0, 1 and 2 are taken.
with_descriptors() {
	python3 -c 'import os, resource, sys
os.closerange(3, 256)
resource.setrlimit(resource.RLIMIT_NOFILE, (int(sys.argv[1]),) * 2)
os.execvp(sys.argv[2], sys.argv[2:])' "$@"
}

# right_or_named STATUS OPTION...: at each limit, the usual output or none, with the cause.
right_or_named() {
	local limit usual n_refused=0
	usual=$(gpuq "${@:2}")
	for limit in 4 5 6 7 8 10 13 64; do
		run --separate-stderr with_descriptors "$limit" gpuq "${@:2}"
		if ((status == 0)); then
			same "$limit $output" "$limit $usual"
		else
			same "$limit $status $output" "$limit $1 "
			contains "$stderr" 'out of descriptors'
			n_refused=$((n_refused + 1))
		fi
	done
	((n_refused > 0 && status == 0))
}

@test "query gives every value or names the lack of descriptors" {
	right_or_named 5 -f csv -o index,name,state,util,mem.used,power,temp,freq
}

@test "so does smi" {
	right_or_named 255 smi --query-gpu=index,memory.used,temperature.gpu --format=csv
}

@test "without a process or a thread, no GPU is lost and no list of clients is empty" {
	export LD_PRELOAD=$STANDINS/no-tasks.so
	run -5 env NO_TASKS=fork gpuq
	same "$output" "gpuq: out of processes (Resource temporarily unavailable), which is no fault of a GPU; see 'ulimit -u' and the cgroup's pids.max"
	run -255 env NO_TASKS=fork gpuq smi
	contains "$output" 'out of processes' && [[ $output != *lost* ]]
	run -5 env NO_TASKS=fork gpuq doctor
	contains "$output" 'out of processes'
	add_process 100 game
	run -5 env NO_TASKS=thread gpuq clients
	contains "$output" 'out of processes'
	same "$(NO_TASKS=thread values util | xargs)" "7 7 87"
}

@test "a stream names a shortage, and recovers from it" {
	need_program prlimit
	start gpuq watch -n 20 -H -f csv -d 0 -o temp,missing >rows 2>errors
	eventually has_lines rows 1
	limit=$(prlimit -p "$PID" -n -o SOFT --noheadings)
	prlimit -p "$PID" -n3:
	pkill -KILL -P "$PID"
	eventually grep -q 'out of descriptors' errors
	prlimit -p "$PID" -n"${limit// /}":
	# shellcheck disable=SC2016 # the inner shell expands it
	eventually bash -c '[[ $(tail -n 1 rows) == 45, ]]'
	run ! grep unsupported rows
}
