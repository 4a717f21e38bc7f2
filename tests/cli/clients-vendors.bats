#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# The clients that KFD and NVML list, merged with what /proc shows.

load common
load nvidia
load processes

add_instinct() {
	add_amd
	add_kfd_node 1 4711 03 128
}

# add_rocm PID MIB [LINE]...: a process with /dev/kfd open, and that much memory in its fdinfo.
add_rocm() {
	add_process "$1" python
	hold "$1" 3 kfd
	hold_drm "$1" 5 "$1" "drm-memory-vram: $2 MiB" "${@:3}"
}

# add_cuda PID NAME
add_cuda() {
	add_process "$@"
	hold "$1" 3 nvidiactl
	hold "$1" 4 nvidia0
}

@test "a ROCm job has memory, and no load rather than 0" {
	add_amd
	add_rocm 700 2048
	same "$(clients pid,kind,mem.used,util,util.compute,missing --window 1h)" \
		'700,C,2048,,,"util:unsupported,util.compute:unsupported"'
}

@test "KFD's memory and fdinfo's are the larger figure, not the sum" {
	add_instinct
	add_rocm 700 2048
	add_kfd_use 700 4711 2000 queue
	add_rocm 701 1
	add_kfd_use 701 4711 512 queue
	same "$(clients pid,kind,mem.used)" "$(lines_of 700,C,2048 701,C,512)"
	same "$(values clients,clients.compute)" 2,2
}

@test "a process that KFD knows, with no memory or queue on a GPU, does not compute there" {
	add_instinct
	add_amd 0000:08:00.0
	add_kfd_node 2 4712 08 129
	add_rocm 700 0
	add_kfd_use 700 4711 0
	add_kfd_use 700 4712 0 queue
	same "$(clients index,pid,kind,mem.used)" 1,700,C,0
	same "$(values clients.compute)" "$(lines_of 0 1)"
}

@test "a GPU with ROCm queues gets no compute load from fdinfo" {
	add_instinct
	add_rocm 700 1 "drm-engine-gfx: 5 ns"
	add_kfd_use 700 4711 1 queue
	same "$(values util.render,util.compute)" 0,
}

@test "another user's ROCm job is listed from KFD" {
	add_instinct
	add_rocm 700 2048
	add_kfd_use 700 4711 2000 queue
	chmod 0 "$P/fd" "$P/fdinfo"
	run -0 --separate-stderr unprivileged gpuq clients -H -f csv -o pid,comm,mem.used,sysmem.used,missing
	chmod 700 "$P/fd" "$P/fdinfo"
	same "$output" 700,python,2000,,sysmem.used:denied
}

@test "in a container, KFD's host pid is matched by address space, and a stranger stays unnamed" {
	add_instinct
	in_pid_namespace
	add_rocm 7 1 "pasid: 32771"
	add_kfd_use 56752 4711 1024 queue
	put "$ROOT/sys/class/kfd/kfd/proc/56752/pasid" 32771
	add_process 41 shell
	add_kfd_use 41 4711 512 queue
	same "$(clients pid,command,mem.used)" "$(lines_of 7,python,1024 41,,512)"
}

@test "a ROCm job that is a container's first process does not count again in its workers" {
	add_instinct
	in_pid_namespace
	add_rocm 1 1024 "pasid: 32771"
	add_kfd_use 56752 4711 1024 queue
	put "$ROOT/sys/class/kfd/kfd/proc/56752/pasid" 32771
	add_process 30 worker
	cp -a "$ROOT"/proc/1/{fd,fdinfo} "$P"
	same "$(clients pid,mem.used 2>/dev/null)" 1,1024
}

@test "in a container, a KFD account that may be a listed process's is not added to it" {
	add_instinct
	in_pid_namespace
	add_rocm 7 1024
	add_kfd_use 56752 4711 1024 queue
	same "$(clients pid,kind,mem.used)" 7,C,1024
}

@test "ROCm's memory on an APU is counted once, where the kernel has put it" {
	add_instinct
	put "$D/device" 0x1586 "$M/in1_label" vddnb "$D/mem_info_gtt_total" $((110 << 30))
	local bank=$ROOT/sys/class/kfd/kfd/topology/nodes/1/mem_banks/0/properties
	add_rocm 700 4 "drm-memory-gtt: 9000 MiB"
	add_kfd_use 700 4711 9100 queue
	add_kfd_use 56752 4711 50 queue
	for size in 112640 8000; do
		put "$bank" "size_in_bytes $((size << 20))"
		same "$(clients pid,mem.used,sysmem.used)" "$(lines_of 700,4,9100 56752,,50)"
	done
	# The bank is the carve-out.
	put "$bank" "size_in_bytes $((16368 << 20))"
	same "$(clients pid,mem.used,sysmem.used)" "$(lines_of 700,9100,9000 56752,50,)"
	put "$D/device" 0x74a0
	same "$(clients sysmem.used -p 700)" 9100
}

@test "check and wait point to sysmem when an integrated GPU's own memory falls short" {
	add_amd
	run -1 --separate-stderr gpuq check 'mem.free > 20GiB'
	[[ $stderr != *sysmem* ]]
	put "$D/device" 0x1586 "$M/in1_label" vddnb
	run -1 --separate-stderr gpuq wait -t 100ms 'mem.free > 20GiB'
	contains "$stderr" sysmem.total
	run -0 --separate-stderr gpuq check 'mem.free > 2GiB'
	same "$stderr" ""
}

@test "clients of AMD partitions are placed on their GPU, and summed over its partitions" {
	add_instinct
	add_kfd_node 2 4712 03 130 1
	add_process 700 one
	hold 700 3 kfd
	hold 700 5 dri/renderD130 "drm-driver: amdgpu" "drm-pdev: 0000:03:00.0" "drm-client-id: 1" \
		"drm-memory-vram: 100 MiB"
	add_kfd_use 700 4712 100 queue
	add_rocm 701 0
	add_kfd_use 701 4711 10 queue
	add_kfd_use 701 4712 20 queue
	same "$(clients index,partition,pid,mem.used)" "$(lines_of 0,1,700,100 0,,701,30)"
}

@test "a process in both of NVML's lists is one row" {
	add_nvidia 0000:41:00.0 "process 800 C+G 512MiB 80 10 5 20" "process 801 M 64MiB"
	add_cuda 800 game
	add_cuda 801 solver
	same "$(clients pid,kind,mem.used,util,util.mem,util.encode,util.decode,util.video,command)" \
		"$(lines_of 800,C+G,512,80,10,5,20,20,game 801,MPS,64,0,0,0,0,0,solver)"
	same "$(values clients,clients.compute)" 2,2
}

@test "an impossible load from NVML is invalid, and its padding is no process" {
	add_nvidia 0000:41:00.0 "process 800 C 512MiB 37100 0 0 0" "padding 99"
	add_cuda 800 train
	same "$(clients pid,util,missing)" 800,,util:invalid
}

@test "host pids from NVML keep their rows, and never name a stranger" {
	add_nvidia 0000:41:00.0 "process 56752 C 1024MiB" "process 41 C 512MiB"
	add_process 41 shell
	hold 41 0 null
	same "$(clients pid,mem.used,command,user,missing)" "$(lines_of \
		'41,512,,,"command:unsupported,user:unsupported"' \
		'56752,1024,,,"command:unsupported,user:unsupported"')"
	same "$(clients pid -p 56752 2>/dev/null)" 56752
}

@test "a host pid is not taken for one of our threads" {
	add_nvidia 0000:41:00.0 "process 41 C 512MiB"
	add_cuda 41 pt_autograd
	put "$P/stat" "$(cat "$P/stat") 18446744073709551615 0 0 0 0 0 0 0 0 0 0 0 0 -1 0 0 0"
	same "$(clients pid,mem.used,command)" 41,512,
}

@test "another user's NVIDIA process is named on the host, and the view is whole" {
	add_nvidia 0000:41:00.0 "process 800 C 512MiB"
	add_cuda 800 train
	chmod 0 "$P/fd"
	run -0 unprivileged gpuq clients -H -f csv -o pid,command,gpu.clients
	same "$output" 800,train,1
	in_pid_namespace
	run -0 --separate-stderr unprivileged gpuq clients -H -f csv -o pid,command
	chmod 700 "$P/fd"
	same "$output" 800,
}

@test "in a container, a list with only our own processes may be partial" {
	add_nvidia 0000:41:00.0 "process 800 C 512MiB"
	add_cuda 800 train
	in_pid_namespace
	same "$(values clients,missing)" ,clients:denied
	contains "$(clients pid 2>&1)" "outside this PID namespace"
	nvml "process 56752 C 1MiB"
	same "$(values clients)" 2
}

@test "a group adds a GPU's figures once, though its clients are in several partitions" {
	add_nvidia 0000:41:00.0 "mig 0" "instance 3 0" "memory 10000MiB 0 1MiB" "process 800 C 1MiB" \
		"mig 1" "instance 4 1" "memory 20000MiB 0 2MiB" "process 801 C 2MiB"
	add_cuda 800 train
	add_cuda 801 serve
	same "$(clients mem.used,gpu.power,gpu.mem.total -g uid)" 3,631.95,81559
	same "$(clients mem.used,gpu.mem.total -g uid --partitions)" 3,30000
}

@test "MIG processes carry their instance" {
	add_nvidia 0000:41:00.0 "mig 0" "instance 3 0" "process 800 C 512MiB" "mig 1" "instance 4 1"
	add_cuda 800 train
	same "$(clients pid,partition,mig.gi,mig.ci,mem.used,util)" 800,0,3,0,512,
	same "$(values partition,clients --partitions)" "$(lines_of ,1 0,1 1,0)"
}

@test "where NVML lists the clients, no other process is read" {
	add_nvidia 0000:41:00.0 "process 800 C 512MiB"
	add_cuda 800 train
	add_cuda 801 persistenced
	block "$P/stat"
	run -0 clients pid,command -a
	same "$output" 800,train
}

@test "without NVML the holders of the only NVIDIA GPU are listed, and not counted" {
	add_pci 0000:41:00.0 nvidia 10de 2330
	add_cuda 800 train
	same "$(clients pid,kind,mem.used,command 2>/dev/null)" 800,,,train
	same "$(values clients,missing 2>/dev/null)" ,clients:unsupported
}

@test "a sleeping NVIDIA GPU's holders are listed without NVML" {
	add_nvidia 0000:41:00.0 "process 800 G 4MiB"
	add_cuda 800 Xorg
	put "$D/power/runtime_status" suspended
	same "$(clients pid,mem.used,missing)" 800,,mem.used:asleep
	same "$(nvml_calls)" ""
}
