#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# The client scan where it may not look, must not look, or gets no answer.
# A FIFO stands for a file that blocks: a scan that opens one cannot end with status 0.
# shellcheck disable=SC2154 # run sets $stderr

load common
load nvidia
load processes

teardown() {
	chmod -R u+rwx "$ROOT/proc/" 2>/dev/null || true
	common_teardown
}

# add_sleeper DRIVER VENDOR: an awake GPU that could suspend, at 45 C.
add_sleeper() {
	add_gpu 0000:03:00.0 "$1" "$2" 0001
	put "$D/power/control" auto "$M/name" "$1" "$M/temp1_input" 45000 \
		"$M/temp2_label" pkg "$M/temp2_input" 45000
	export DRIVER=$1
}

# keep_changing FUNCTION: calls it with a growing number until the test ends.
keep_changing() {
	local n=0
	while "$1" $((++n)); do sleep 0.01; done
}

advance() { hold_drm 900 5 7 "drm-engine-gfx: ${1}000000 ns"; }
spin() { put_stat 900 "$(<"$ROOT/proc/900/comm")" 1 900 "${1}0"; }
threads_of() { find "/proc/$1/task" -mindepth 1 -maxdepth 1 | wc -l; }
is_read() { [[ $(values temp --let-sleep) == 45 ]]; }

@test "processes that cannot be inspected are counted once on stderr, and the rest are listed" {
	add_amd
	add_client 610 mine 8
	for pid in 620 621; do
		add_client $pid secret 8
		chmod 0 "$P/fd" "$P/fdinfo"
	done
	run -0 --separate-stderr unprivileged gpuq clients -H -f csv -o pid,mem.used -n 10 -c 3
	same "$output" "$(lines_of 610,8 610,8 610,8)"
	same "$(wc -l <<<"$stderr")" 1
	contains "$stderr" "2 processes could not be inspected"
}

@test "totals from a partial view are denied, and the driver's own figures stay" {
	add_amd
	add_client 610 mine 8
	hold_drm 610 6 9 "drm-engine-gfx: 5 ns"
	add_process 620 secret
	chmod 0 "$P/fd"
	run -0 --separate-stderr unprivileged gpuq query -H -f csv -o util,util.render,clients,missing
	same "$output" '7,,,"util.render:denied,clients:denied"'
	contains "$stderr" "1 process could not be inspected"
}

@test "kernel threads and zombies hide nothing" {
	add_amd
	add_process 2 kthreadd
	put "$P/stat" "2 (kthreadd) S 0 0 0 0 -1 2129984 0 0 0 0 0 0 0 0 20 0 1 0 1 0 0"
	chmod 0 "$P/fd"
	add_process 620 ended
	put "$P/stat" "620 (ended) Z 1 0 0 0 -1 4194304 0 0 0 0 0 0 0 0 20 0 1 0 9 0 0"
	chmod 0 "$P/fd"
	run -0 unprivileged gpuq query -H -f csv -o clients
	same "$output" 0
}

@test "a process whose first thread has ended is found through another" {
	add_amd
	add_process 620 threaded
	put "$P/stat" "620 (threaded) Z 1 0 0 0 -1 4194304 0 0 0 0 0 0 0 0 20 0 2 0 9 0 0"
	mkdir -p "$P/task/620" "$P/task/621"
	add_client 621 threaded 8
	same "$(clients pid,mem.used)" 620,8
}

@test "a PID namespace makes the view partial" {
	add_amd
	add_client 7 mine 8
	in_pid_namespace
	run -0 --separate-stderr clients pid,gpu.clients,missing
	same "$output" 7,,gpu.clients:denied
	contains "$stderr" "PID namespace"
}

@test "the host's /proc is a whole view, even from a container" {
	add_amd
	in_pid_namespace
	put "$ROOT/proc/2/stat" "2 (kthreadd) S 0 0 0 0 -1 2129984 0 0 0 0 0 0 0 0 20 0 1 0 1 0 0"
	run -0 values clients
	same "$output" 0
}

@test "hidepid makes the view partial, unless we are exempt" {
	add_amd
	add_client 900 mine 8
	put "$ROOT/proc/self/mountinfo" "26 32 0:24 / /proc rw,relatime - proc proc rw,hidepid=invisible"
	run -0 --separate-stderr values clients,missing
	same "$output" ,clients:denied
	contains "$stderr" hidepid
	add_process 1 init 0
	run -0 values clients
	same "$output" 1
}

@test "a query that needs no clients reads no process" {
	add_amd
	add_gpu 0000:08:00.0 nouveau 10de 1c82
	add_client 900 app 8
	block "$P/stat"
	run -0 gpuq query
	run -0 values util,util.mem,mem.used,power
	run -3 values clients --deadline 100ms
}

@test "only the files that the asked fields need are read" {
	add_amd
	add_client 900 app 8
	for file in cmdline cgroup status comm; do block "$P/$file"; done
	run -0 clients pid,ppid,mem.used
	same "$output" 900,1,8
}

@test "the fdinfo of a GPU that was not chosen is not read" {
	add_amd
	add_amd 0000:08:00.0
	add_client 900 app 8
	hold 900 6 dri/renderD129
	block "$P/fdinfo/6"
	run -0 clients pid,mem.used -d 0
	same "$output" 900,8
}

@test "a process whose fdinfo blocks costs its own figures, and its GPU's totals" {
	add_amd
	add_amd 0000:08:00.0
	add_client 900 stuck 8
	block "$P/fdinfo/5"
	add_client 901 fine 16
	run -3 --separate-stderr clients pid,command,mem.used,missing --deadline 1s
	same "$output" "$(lines_of 900,stuck,,mem.used:timeout 901,fine,16,)"
	contains "$stderr" "process 900"
	run -3 --separate-stderr values clients,missing --deadline 1s
	same "$output" "$(lines_of ,clients:timeout 0,)"
}

@test "a process whose command line blocks keeps its figures" {
	add_amd
	add_client 900 stuck 8
	block "$P/cmdline"
	run -3 --separate-stderr clients pid,command,mem.used,gpu.clients,missing --deadline 1s
	same "$output" 900,,8,1,command:timeout
}

@test "many processes that block do not keep the scan from the rest" {
	add_amd
	for pid in {900..919}; do
		add_client "$pid" stuck 8
		block "$P/fdinfo/5"
	done
	add_client 999 fine 16
	run -3 --separate-stderr clients pid,mem.used --deadline 1s
	same "$output" "$(seq -f %g, 900 919 && echo 999,16)"
}

@test "a stream does not ask a stuck process again, and has it back when it answers" {
	add_amd
	add_client 900 stuck 8
	cp "$P/fdinfo/5" fdinfo
	block "$P/fdinfo/5"
	stream clients -o pid,mem.used --deadline 1s
	# Waiting for it every time would take far longer than `eventually` allows.
	eventually has_lines out 50
	for helper in $(pgrep -P "$PID"); do (($(threads_of "$helper") < 12)); done
	exec 8<>"$P/fdinfo/5"
	mv fdinfo "$P/fdinfo/5"
	exec 8>&-
	shows 900,8
}

@test "a scan whose helper is killed goes on with a new one" {
	add_amd
	add_client 900 app 8
	stream clients -o pid,mem.used
	shows 900,8
	mapfile -t helpers < <(pgrep -P "$PID")
	kill -KILL "${helpers[@]}"
	hold_drm 900 5 900 "drm-memory-vram: 32 MiB"
	shows 900,32
}

@test "a helper that is itself stuck costs the totals, and not NVML's rows" {
	add_amd
	add_nvidia 0000:41:00.0 "process 800 C 512MiB"
	mkdir "$ROOT/proc/self"
	block "$ROOT/proc/self/mountinfo"
	run -3 --separate-stderr clients pid,mem.used,command,missing --deadline 1s
	same "$output" 800,512,,command:timeout
	contains "$stderr" "did not answer"
}

@test "the fdinfo of a sleeping xe GPU is not read, unless it is to be woken" {
	add_sleeper xe 8086
	put "$D/power/runtime_status" suspended
	add_client 900 app 8
	same "$(clients pid,mem.used --wake)" 900,8
	block "$P/fdinfo/5"
	run -0 clients pid,command,mem.used,util,gpu.clients,missing
	same "$output" '900,app,,,,"mem.used:asleep,util:asleep,gpu.clients:asleep"'
}

@test "the fdinfo of a sleeping amdgpu is read, since that is harmless" {
	add_sleeper amdgpu 1002
	put "$D/power/runtime_status" suspended
	add_client 900 app 8
	same "$(clients state,pid,mem.used,gpu.clients)" asleep,900,8,1
}

@test "--let-sleep rests a GPU with no clients at once" {
	add_sleeper amdgpu 1002
	run -0 timeout 60 gpuq query -H -f csv -o missing,temp --let-sleep --window 1h
	same "$output" temp:idle,
}

@test "--let-sleep reads a GPU only while a client's counters move" {
	add_sleeper amdgpu 1002
	add_process 900 game
	advance 1
	same "$(values temp,missing --let-sleep)" ,temp:idle
	start keep_changing advance
	eventually is_read
}

@test "--let-sleep reads a GPU that has ROCm queues" {
	add_sleeper amdgpu 1002
	add_kfd_node 1 4711 03 128
	add_kfd_use 700 4711 1 queue
	is_read
}

@test "--let-sleep judges xe by its holders' CPU time, never by fdinfo" {
	add_sleeper xe 8086
	add_client 900 game 8
	block "$P/fdinfo/5"
	run -0 clients pid,mem.used,missing --let-sleep
	same "$output" 900,,mem.used:idle
	start keep_changing spin
	eventually is_read
}

@test "--let-sleep takes no busy compositor for work on a GPU that it merely holds" {
	add_sleeper xe 8086
	add_client 900 gnome-shell 8
	start keep_changing spin
	same "$(values temp,missing --let-sleep --window 300ms)" ,temp:idle
}

@test "--let-sleep reads an NVIDIA GPU that CUDA has open" {
	add_nvidia
	put "$D/power/control" auto
	add_process 800 train
	hold 800 4 nvidia0
	same "$(values temp --let-sleep)" '""'
	same "$(nvml_calls)" ""
	hold 800 5 nvidia-uvm
	same "$(values temp --let-sleep)" 59
}
