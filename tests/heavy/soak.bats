#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# A stream can run for ever.

load ../cli/common
load ../cli/processes

family() { echo "$PID" && pgrep -P "$PID"; }
descriptors() { for pid in $(family); do ls "/proc/$pid/fd"; done | wc -l; }
heap_kib() {
	for pid in $(family); do
		grep -E '^Rss(Anon|Shmem)' "/proc/$pid/status"
	done | awk '{ sum += $2 } END { print sum }'
}

await_stop() {
	local state
	while state=$(grep '^State:' "/proc/$PID/status") && [[ $state != *stopped* ]]; do
		[[ $state != *zombie* ]] || return 1
		sleep 0.1
	done
}

# stays_the_same SAMPLES ARGUMENT...
stays_the_same() {
	local kib fds
	mkfifo rows
	start sh -c 'exec wc -l <rows >count'
	start "$BUILD/tests/heavy/soak" "$@" --deadline 1m >rows
	await_stop
	kib=$(heap_kib) fds=$(descriptors)
	kill -CONT "$PID"
	await_stop
	echo "from $kib to $(heap_kib) KiB"
	# A spare thread's stack may come late. One byte lost in each sample would still be more.
	(($(heap_kib) - kib <= 64))
	same "$(descriptors)" "$fds"
	kill -CONT "$PID"
	wait "$PID"
	eventually grep -qx "$1" count
}

@test "a million samples grow neither memory nor descriptors" {
	add_amd
	stays_the_same 1000000 watch -f jsonl -o +name,state,missing -w 'util > 1' -s power
}

@test "nor do a hundred thousand samples of clients" {
	add_amd
	add_client 700 python 512
	stays_the_same 100000 clients -f csv -H -o all
}
