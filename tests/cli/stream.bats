#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# watch: its schedule, and how it ends.

load common
load nvidia

setup() {
	common_setup
	add_amd
}

# A shell starts its background jobs with SIGINT ignored.
interruptible() { exec env --default-signal=INT "$@"; }

@test "each sample reaches a pipe when it is taken, in every format" {
	for format in table csv json jsonl kv prometheus influx; do
		mkfifo "$format"
		start bash -c "exec gpuq watch -n 1h -H -o power -f $format >$format"
		timeout 30 grep -qm 1 41.25 "$format"
	done
}

@test "when the reader leaves, gpuq ends silently" {
	run -0 timeout 30 bash -c 'gpuq watch -n 10 -H -o power -f csv | head -n 1'
	same "$output" 41.25
	run -0 timeout 30 bash -c 'trap "" PIPE; gpuq watch -n 10 -H -o power -f csv | head -n 1'
	same "$output" 41.25
}

@test "SIGINT and SIGTERM end it between rows, and take its helper along" {
	for signal in INT TERM; do
		start interruptible gpuq watch -n 1ms -f jsonl >"$signal" 2>errors
		eventually test -s "$signal"
		helper=$(pgrep -P "$PID")
		kill -"$signal" "$PID"
		wait "$PID" || same $? $((128 + $(kill -l "$signal")))
		jq -se 'all(.power == 41.25)' "$signal"
		same "$(tail -c 1 "$signal" | od -An -c | xargs)" n
		same "$(cat errors)" ""
		[[ ! -e /proc/$helper ]]
	done
}

@test "a helper dies with a gpuq that is killed" {
	start gpuq watch >rows
	eventually test -s rows
	helper=$(pgrep -P "$PID")
	kill -KILL "$PID"
	is_dead() { ! grep -qs '^State:.[^Z]' "/proc/$helper/status"; }
	eventually is_dead
}

@test "-c counts samples, and -t ends at its time" {
	same "$(gpuq watch -n 10 -c 3 -H | wc -l)" 3
	same "$(gpuq watch -n 1h -t 1 -H | wc -l)" 1
	gpuq watch -n 20 -t 0.2 -o elapsed,missed -f jsonl | jq -se 'length + (map(.missed) | add) <= 11'
}

@test "ticks that are late are counted, and the schedule does not move" {
	start gpuq watch -n 50 -o elapsed,missed -f jsonl >rows
	eventually test -s rows
	kill -STOP "$PID"
	sleep 0.5
	kill -CONT "$PID"
	has_caught_up() { jq -se 'length > 8 and (.[:-4] | map(.missed) | max > 7)' rows >/dev/null; }
	eventually has_caught_up
	kill "$PID"
	wait "$PID" || true
	# No sample comes before its tick, and some come within the tick: neither burst nor drift.
	jq -se '[foreach .[] as $row (-1; . + 1 + $row.missed; $row.elapsed - . * 0.05)] |
		min > -0.001 and (.[-4:] | min) < 0.05' rows
}

# bats test_tags=linux
@test "the first row already has its rates" {
	add_gpu 0000:04:00.0 xe 8086 e20b
	put "$D/tile0/gt0/gtidle/name" gt0-rc "$D/tile0/gt0/gtidle/idle_residency_ms" 5 \
		"$D/tile0/gt0/gtidle/idle_status" gt-c0 "$M/name" xe
	trace calls pread64 gpuq watch -c 1 -d xe -H -f csv -o util,missing >rows
	run ! grep pending rows
	same "$(grep -c 'pread64(.*idle_residency_ms' calls)" 2
}

@test "no window is spent where nothing is a rate" {
	timeout 30 gpuq query --window 1h
}

@test "the schedule starts when a slow library has loaded, not before" {
	add_nvidia
	sed -i '1a slow nvmlInit* 1500' "$NVML_STANDIN"
	began=$(date +%s.%N)
	gpuq watch -c 1 -d nvidia -o time.unix,power -f jsonl | jq -e ".[\"time.unix\"] > $began + 1.49"
}
