# Events from the kernel's own log and uevents. The test driver says what a vendor's would.
# shellcheck shell=dash

# say GPU TEXT: the driver logs TEXT. tell GPU KEY=VALUE: it sends that uevent.
say() { printf '%s' "$2" >"$1/say"; }
tell() { printf '%s' "$2" >"$1/tell"; }
events() { gpuq events -f csv -H -o "$@"; }

test_events_come_from_the_kernels_records_and_not_from_a_programs() {
	say "$GPU1" 'ring gfx_0.0.0 timeout, signaled seq=1, emitted seq=2'
	say "$GPU1" "$(printf ' Process a\nb pid 77 thread c pid 78')"
	say "$GPU1" 'GPU reset begin!'
	say "$GPU1" 'GPU reset(1) succeeded!'
	echo '<3>amdgpu 0000:00:04.0: GPU reset(1) failed' >/dev/kmsg
	same "$(events index,kind,severity,pid,comm)" "$(lines '1,hang,warning,77,a b' 1,reset,warning,,)"
	same "$(values resets)" "$(lines 0 1 0)"
	between "$(($(date +%s) - $(events time.unix --limit 1 | cut -d . -f 1)))" 0 10
}

test_events_that_the_log_and_a_uevent_tell_of_are_one_and_a_plain_user_gets_the_uevents() {
	echo 1 >/proc/sys/kernel/dmesg_restrict
	same "$(as_plain_user gpuq -d 0 -f csv -H -o resets,missing)" ,resets:denied
	run as_plain_user gpuq events
	same "$STATUS" 5

	events index,kind,severity --follow --since now >root &
	as_plain_user gpuq events --follow -f csv -H -o index,kind,severity >plain 2>errors &
	sleep 3
	say "$GPU2" '[drm] device wedged, needs recovery'
	tell "$GPU2" WEDGED=rebind
	unbind "$GPU2"
	bind "$GPU2"
	sleep 3
	same "$(cat root)" "$(lines 2,wedged,fault 2,removed,warning 2,added,info)"
	same "$(cat plain)" "$(cat root)"
	mentions errors 'only new events'
}

test_events_lost_to_an_overrun_are_said() {
	gpuq events --follow --since now -f csv -H -o kind >stream 2>errors &
	sleep 2
	kill -STOP $!
	filler=$(printf '%0900d' 0)
	for _ in $(seq 600); do
		say "$GPU0" "$filler"
	done
	say "$GPU0" 'device lost from bus!'
	kill -CONT $!
	streams lost
	mentions errors '[0-9]+ records .* overwritten'
}
