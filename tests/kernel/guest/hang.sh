# SPDX-License-Identifier: MIT
# gpuq answers while a thread of its own is in uninterruptible sleep.
# shellcheck shell=dash

# The default deadline, and one second more.
IN_TIME=3000

# answers STATUS COMMAND...
answers() {
	local expected="$1"
	shift
	echo "running $*"
	run "$@"
	same "$STATUS" "$expected"
	between "$TOOK" 0 "$IN_TIME"
}

is_uninterruptible() { grep -qs '^State:.D' /proc/[0-9]*/task/*/status; }
none_is_left() { ! pidof gpuq >/dev/null; }

test_query_answers_in_time_while_a_read_is_in_uninterruptible_sleep() {
	echo sensors >"$GPU1/hang"
	answers 3 gpuq query -f csv -H -o index,state,temp,power
	same "$OUTPUT" "$(lines 0,active,44,14.00 1,timeout,, 2,active,46,16.00)"
	note "answered after $TOOK ms"
	same "$(cat "$GPU1/stuck")" 1
	is_uninterruptible

	answers 3 gpuq query
	answers 3 sh -c 'exec gpuq query 2>&1'
	echo none >"$GPU1/hang"
	eventually none_is_left
}

test_hung_gpus_share_one_deadline() {
	echo sensors >"$GPU0/hang"
	echo sensors >"$GPU1/hang"
	answers 3 values state,temp
	same "$OUTPUT" "$(lines timeout, timeout, active,46)"
}

test_every_command_answers_in_time_while_a_read_hangs() {
	start_client root "$GPU1" 0 64
	echo sensors >"$GPU1/hang"
	answers 0 gpuq list
	answers 3 gpuq watch -c 1
	answers 3 gpuq clients -o pid,gpu.temp
	answers 3 gpuq check 'temp < 85'
	answers 3 gpuq wait 'temp < 85' --need 3 -t 100ms
	answers 3 gpuq record hung.gpuq -c 1
	answers 0 gpuq record -- true
	answers 3 gpuq fields -d 1
	answers 3 gpuq doctor
	answers 3 gpuq snapshot hung
	run gpuq smi
	between "$TOOK" 0 "$IN_TIME"
}

test_top_draws_and_ends_in_time_while_a_read_hangs() {
	need_top
	echo sensors >"$GPU1/hang"
	answers 143 glance_at_top
}

test_watch_keeps_its_interval_with_one_call_outstanding() {
	start_watch index,state,temp
	echo sensors >"$GPU1/hang"
	streams 0,active,44 1,timeout, 2,active,46
	before=$(wc -l <stream)
	sleep 10
	between $((($(wc -l <stream) - before) / 3)) 49 52
	same "$(cat "$GPU1/stuck")" 1
	echo none >"$GPU1/hang"
	streams 0,active,44 1,active,45 2,active,46
}

test_a_signal_ends_watch_while_a_read_hangs() {
	start_watch index,temp --deadline 1m
	echo sensors >"$GPU1/hang"
	eventually holds "$GPU1/stuck" 1
	start=$(milliseconds)
	kill -TERM "$WATCH"
	wait "$WATCH" || same $? 143
	between $(($(milliseconds) - start)) 0 1000
}

test_a_process_whose_fdinfo_hangs_costs_only_what_needs_the_scan() {
	start_client root "$GPU1" 0 64
	echo fdinfo >"$GPU1/hang"
	answers 3 values index,temp,clients
	same "$(echo "$OUTPUT" | cut -d , -f 1,2)" "$(lines 0,44 1,45 2,46)"
	echo "$OUTPUT" | grep -x 1,45, || fail "$OUTPUT"
	is_uninterruptible
	answers 3 gpuq clients
	answers 0 values index,temp
}

test_a_process_that_blocks_its_command_line_does_not_block_clients() {
	start_client root "$GPU0" 0 32
	healthy=$CLIENT
	start_client root "$GPU1" 30 64
	echo submit >"$GPU1/hang"
	eventually holds "$GPU1/stuck" 1
	answers 3 gpuq clients -f csv -H -o pid,mem.used,command
	same "$OUTPUT" "$(lines "$healthy,32,client /dev/dri/renderD128 0 32" "$CLIENT,64,")"
	answers 0 values index,temp,clients
	same "$OUTPUT" "$(lines 0,44,1 1,45,1 2,46,0)"
}

test_a_stream_outlives_a_process_that_blocks_the_scan() {
	start_client root "$GPU1" 0 64
	start_watch temp,clients -d 1
	streams 45,1
	echo fdinfo >"$GPU1/hang"
	streams 45,
	sleep 10
	same "$(cat "$GPU1/stuck")" 1
	echo none >"$GPU1/hang"
	streams 45,1
}

# The unbind waits for the hung read, and holds the device's lock meanwhile.
test_an_unbind_that_hangs_too_stops_neither_a_stream_nor_a_query() {
	start_watch index,temp
	echo sensors >"$GPU1/hang"
	streams 0,44 1, 2,46
	unbind "$GPU1" &
	eventually test ! -e "$GPU1/drm"
	before=$(wc -l <stream)
	sleep 4
	between $((($(wc -l <stream) - before) / 3)) 19 22
	last_rows_are 0,44 1, 2,46
	for command in list 'query -o all' doctor 'snapshot dying'; do
		# shellcheck disable=SC2086
		run gpuq $command
		between "$TOOK" 0 "$IN_TIME"
	done
	# With no driver, a device of this vendor no longer counts as a GPU.
	run values temp
	same "$OUTPUT" "$(lines 44 46)"
}

test_no_helper_outlives_a_killed_gpuq() {
	start_watch index,temp,clients
	kill -KILL "$WATCH"
	eventually none_is_left
}
