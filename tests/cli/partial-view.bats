#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# What a job or an ordinary user sees: some partitions of a GPU, and some of its processes.
load common
load processes

NODES_OF_KFD=sys/class/kfd/kfd/topology/nodes

# in_job NODE...: eight MI308X of four partitions each, where a device cgroup allows only those.
in_job() {
	local node
	need_shared
	python3 "$SHARED/tools/unpack-machine" "$SHARED/servers/mi308x-8.tree" "$BATS_TEST_TMPDIR/server"
	ROOT=$BATS_TEST_TMPDIR/server
	export GPUQ_SYSROOT=$ROOT
	for node in {2..33}; do
		[[ " $* " == *" $node "* ]] || echo "$ROOT/$NODES_OF_KFD/$node/"{properties,gpu_id}
	done | xargs -r chmod 0
}

partitions() { unprivileged gpuq -Hf csv --partitions -w 'partition >= 0' -o "$1"; }
let_sleep() { unprivileged gpuq -Hf csv --let-sleep -o temp,missing; }
last_is() { [[ $(tail -n 1 rows) == "$1" ]]; }

# add_hidden PID UID
add_hidden() {
	add_process "$1" secret 1 "$1" "$2"
	chmod 0 "$P/fd" "$P/fdinfo"
}

add_sleeper() {
	add_amd
	put "$D/power/control" auto "$D/power/autosuspend_delay_ms" 5000 \
		"$D/mem_info_vram_used" $((20 << 20)) "$D/gpu_busy_percent" 0
}

teardown() {
	chmod -R u+rwX "$BATS_TEST_TMPDIR"
	common_teardown
}

@test "a real server's partitions keep their GPU and number, whichever of them a job sees" {
	in_job 2 7 9 13
	same "$(partitions pci,partition,render,mem.total)" "$(lines_of \
		0000:0a:00.0,0,renderD128,49152 0000:80:00.0,1,renderD137,49152 \
		0000:80:00.0,3,renderD139,49136 0000:a4:00.0,3,renderD147,49136)"
	unprivileged gpuq snapshot copy
	same "$(values render --partitions --sysroot copy -d 0)" "$(lines_of renderD128 renderD128)"
}

@test "a partition's memory in use is what ROCm has allocated there, and never its GPU's" {
	in_job {2..33}
	same "$(partitions mem.used,missing | uniq -c | tr -s ' ')" ' 32 ,mem.used:unsupported'
	add_kfd_use 700 24248 100
	add_kfd_use 701 24248 20
	add_kfd_use 701 41657 3
	same "$(partitions mem.used | head -n 3)" "$(lines_of 120 3 0)"
	same "$(values uuid -d 0)" GPU-084cafeae17e7696
}

@test "the mode says whether a GPU's only visible node is a partition" {
	add_gpu 0000:03:00.0 amdgpu 1002 74a1
	add_kfd_node 2 4711 03 128
	add_kfd_use 700 4711 5 queue
	put "$D/current_compute_partition" SPX
	same "$(partitions partition)" ""
	put "$D/current_compute_partition" DPX
	same "$(partitions partition,mem.used)" 0,5
	same "$(clients partition,pid)" 0,700
}

@test "a client of the only visible partition has that partition's number" {
	add_gpu 0000:03:00.0 amdgpu 1002 74a1
	add_kfd_node 7 4711 03 133 5
	add_kfd_use 700 4711 5 queue
	same "$(values arch)" gfx1030
	same "$(clients index,partition,pid,mem.used)" 0,5,700,5
}

@test "--let-sleep takes no hidden daemon for a job, but reads for another person's process" {
	add_sleeper
	add_hidden 1 0
	same "$(let_sleep)" ,temp:idle
	add_hidden 700 54321
	same "$(let_sleep)" 45,
}

@test "--let-sleep reads a GPU whose memory is held by no client that it can see" {
	add_sleeper
	add_hidden 700 0
	put "$D/mem_info_vram_used" $((900 << 20))
	same "$(let_sleep)" 45,
	add_client 701 editor 880
	hold_drm 701 5 701 "drm-memory-vram: 880 MiB" "drm-engine-gfx: 5 ns"
	same "$(let_sleep)" ,temp:idle
}

@test "--let-sleep in a container reads a GPU that shows nothing of its use otherwise" {
	add_sleeper
	in_pid_namespace
	same "$(let_sleep)" ,temp:idle
	rm "$D/mem_info_vram_used"
	same "$(let_sleep)" 45,
}

@test "a stream with a partial view reads before it leaves alone, and notices a hidden job's memory" {
	add_sleeper
	in_pid_namespace
	start gpuq watch -n 20 --let-sleep -H -f csv -o util,missing >rows
	eventually last_is ,util:idle
	same "$(head -n 1 rows)" 0,
	put "$D/gpu_busy_percent" 97 "$D/mem_info_vram_used" $((900 << 20))
	eventually last_is 97,
	# Not by the reading that every GPU gets after 30 s.
	(($(wc -l <rows) < 1000))
}
