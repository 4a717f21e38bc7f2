# SPDX-License-Identifier: MIT
# A stream follows GPUs that go and come, by the kernel's own events.
# shellcheck shell=dash

test_an_unbound_gpu_is_lost_and_has_values_again_when_rebound() {
	start_watch index,state,temp
	for _ in 1 2 3; do
		unbind "$GPU1"
		streams 0,active,44 1,lost, 2,active,46
		bind "$GPU1"
		streams 0,active,44 1,active,45 2,active,46
	done
	same "$(grep -v '^1,' stream | sort -u)" "$(lines 0,active,44 2,active,46)"
}

test_a_rebind_between_two_samples_is_followed() {
	start_watch index,state,temp -n 2s
	unbind "$GPU1"
	bind "$GPU1"
	sleep 5
	last_rows_are 0,active,44 1,active,45 2,active,46 || fail "$(cat stream)"
}

test_a_gpu_that_leaves_the_bus_keeps_its_index_and_the_status_says_so() {
	start_watch index,pci,state,temp -t 20s
	echo 1 >"$GPU0/remove"
	streams 0,0000:00:04.0,lost, 1,0000:00:05.0,active,45 2,0000:00:06.0,active,46
	echo 1 >/sys/bus/pci/rescan
	streams 0,0000:00:04.0,active,44 1,0000:00:05.0,active,45 2,0000:00:06.0,active,46
	STATUS=0
	wait "$WATCH" || STATUS=$?
	same "$STATUS" 3
}

test_a_gpu_that_comes_during_a_stream_renumbers_no_other() {
	echo 1 >"$GPU0/remove"
	start_watch index,temp
	streams 0,45 1,46
	echo 1 >/sys/bus/pci/rescan
	streams 0,45 1,46 2,44
}

# The driver's remove() waits for its nodes to be closed, as NVIDIA's does.
test_a_sleeping_gpu_can_be_unbound_during_a_stream() {
	start_watch index,state,temp,clients
	gpuq record all.gpuq --clients &
	eventually test -s all.gpuq
	# Sooner than the next sample, or the streams would keep it awake.
	echo 0 >"$GPU1/power/autosuspend_delay_ms"
	put_to_sleep "$GPU1"
	streams 0,active,44,0 1,asleep,,0 2,active,46,0

	run unbind "$GPU1"
	same "$STATUS" 0
	between "$TOOK" 0 1000
	streams 0,active,44,0 1,lost,, 2,active,46,0
}
