#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# The scan of the real /proc. A plain file in a private /dev stands for the GPU's node.
# shellcheck disable=SC2016,SC2154 # the holder expands its script; run sets $output

load common
load processes

setup() {
	common_setup
	unshare -rm mount -t tmpfs none /dev 2>/dev/null || skip "needs user and mount namespaces"
	add_amd
	rmdir "$ROOT/proc"
	ln -s /proc "$ROOT/proc"
	mkfifo go
}

# start_holder SCRIPT: runs it where $NODE can be opened and `pause` waits for `proceed`.
start_holder() {
	# shellcheck disable=SC2016 # the inner shell expands them
	start unshare -rm bash -c 'mount -t tmpfs none /dev && mkdir /dev/dri && : >/dev/null
		NODE=/dev/dri/renderD128 && : >$NODE && exec 9<>go
		pause() { read -r -u 9; }
		: >ready; '"$1" holder
	HOLDER=$PID
	eventually test -e ready
}

proceed() { echo >go; }
shows_none() { [[ $(tail -n 1 out) == "[]" ]]; }

@test "a process that has been idle is seen when it opens the GPU, and not once it closes it" {
	start_holder 'pause; exec 7<$NODE; pause; exec 7<&-; pause'
	start gpuq clients -n 20 -f json -o pid -p "$HOLDER" >out 2>err
	eventually has_lines out 5
	same "$(sort -u out)" "[]"
	proceed
	shows "[{\"pid\":$HOLDER}]"
	proceed
	eventually shows_none
}

@test "a descriptor is found before, at and after the first gap in the numbers" {
	local redirections
	for redirections in '0<$NODE' '3<$NODE 4<&-' '3<&- 4<$NODE' '0<&- 1<$NODE' '200<$NODE'; do
		rm -f ready opened
		start_holder "exec $redirections; : >opened; pause"
		eventually test -e opened
		same "$(clients pid -p "$HOLDER" 2>/dev/null)" "$HOLDER"
	done
}

@test "a process that starts during a stream is seen, and is gone when it ends" {
	start_holder 'pause; sleep 600 7<$NODE & echo $! >child; pause; kill $!; wait; pause'
	start gpuq clients -n 20 -f json -o pid -p "$HOLDER" >out 2>err
	eventually has_lines out 5
	proceed
	eventually test -s child
	STARTED+=("$(cat child)")
	shows "[{\"pid\":$(cat child)}]"
	proceed
	eventually shows_none
}

@test "a live process has its real parent and user, and its new name after exec" {
	start_holder 'exec 7<$NODE; pause; exec sleep 600'
	stream clients -o pid,ppid,uid,comm -p "$HOLDER"
	shows "$HOLDER,$BASHPID,$EUID,bash"
	proceed
	shows "$HOLDER,$BASHPID,$EUID,sleep"
}

@test "an idle process that is orphaned has its new parent, and stays chosen" {
	start_holder 'sleep 600 7<$NODE & echo $! >child; pause'
	eventually test -s child
	STARTED+=("$(cat child)")
	stream clients -o comm,ppid -p "$HOLDER"
	shows "sleep,$HOLDER"
	proceed
	wait "$HOLDER"
	shows "sleep,$(ps -o ppid= -p "$(cat child)" | tr -d ' ')"
}

@test "a process that spins has a share of the CPUs" {
	start_holder 'exec 7<$NODE; while :; do :; done'
	is_busy() { [[ -n $(clients cpu -p "$HOLDER" -w 'cpu > 0 and cpu <= 100' 2>/dev/null) ]]; }
	eventually is_busy
}

@test "gpuq is not its own client" {
	start_holder 'exec 7<$NODE 8>out; exec gpuq clients -a -f json -o pid -p $$ >&8 2>err'
	shows "[]"
}

@test "processes that come and go during the scan are no error" {
	start_holder 'exec 7<$NODE; while :; do sleep 0.001; done'
	run -0 --separate-stderr gpuq clients -n 10 -c 50 -H -f csv -o comm -p "$HOLDER" --deadline 30s
	same "$(grep -cx bash <<<"$output" | awk '{ print ($1 >= 50) }')" 1
	run ! grep -vx -e bash -e sleep <<<"$output"
}
