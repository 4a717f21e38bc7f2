#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# What a snapshot keeps of NVML and the ioctls, and the rates that it cannot give.
load common
load nvidia

GIB=$((1 << 30))

setup() {
	common_setup
	put "$ROOT/dev/nvidiactl" "" "$ROOT/dev/nvidia0" "" "$ROOT/dev/nvidia1" ""
}

# played COMMAND...: runs it on the snapshot, with no library at hand.
played() { (unset GPUQ_NVML NVML_STANDIN && GPUQ_SYSROOT=$PWD/copy "$@"); }

# outcome ARGUMENT...: what gpuq prints and its status, without what a snapshot leaves out.
outcome() {
	{ gpuq "$@" 2>&1 || echo "status $?"; } | sed -E '
		s/"(time|time.unix|host|serial)":("[^"]*"|[^,]*),//g; s/serial:[a-z]*,//
		/[0-9]{2}:[0-9]{2}:[0-9]{2} [0-9]{4}/d; s,/[^ "]*/(libnvidia-ml),\1,g'
}

same_played() { same "$(played outcome "$@")" "$(outcome "$@")"; }

same_everywhere() {
	same_played query -a --partitions -o all -f jsonl
	same_played clients -f csv -o index,pid,kind,mem.used,util,util.encode,missing
	same_played doctor -f csv -w 'check = nvml or check = state or check = ecc'
	same_played smi
	same_played smi -L
	same_played smi -L -i 1
	same_played list -d 0000:99:00.0
	same_played smi -q
	same_played smi --query-compute-apps=pid,gpu_uuid,used_memory --format=csv
}

add_busy_nvidia() {
	add_nvidia "$1" "vbios 96.00.74.00.01" "inforom G520.0200.00.05" "inforom_oem 2.1" \
		"inforom_ecc 7.16" "ecc_mode 1 0" "ecc 3 0 9 1" "retired 2 1 0" "fan_rpm 1200 1900" \
		"temp_memory 71" "power_average 600000" "power_instant 640000" "min_clock 345" \
		"max_clocks 1980 1980 2619 1545" "energy 5000000" "link 5 16" "bar1 128GiB 3MiB" \
		"process 4242 C+G 512MiB 80 10 3 0" "process 4243 C 1GiB 5 1 0 0"
}

add_xe() {
	add_gpu 0000:03:00.0 xe 8086 e20b
	put "$D/tile0/gt0/gtidle/idle_status" gt-c0 "$D/tile0/gt0/gtidle/idle_residency_ms" 5000 \
		"$M/name" xe "$M/energy2_input" 4242000000 "$M/fan1_input" 1100 \
		"$ROOT/dev/dri/renderD128" "xe"$'\n'"1 $((12 * GIB)) $((3 * GIB))"
}

@test "NVIDIA GPUs, their instances and their clients are the same in a snapshot" {
	add_busy_nvidia 0000:41:00.0
	add_nvidia 0000:42:00.0 "fail nvmlDeviceGetPowerUsage 4" "mig 0" "instance 3 0" \
		"uuid MIG-1" "memory 10GiB 0 1GiB" "engines 16 1 1 0 1 0" "process 77 C 1GiB"
	nvml_gpu 0000:43:00.0 "temp 33"
	run -0 gpuq snapshot copy
	same "$(grep 'cannot give' <<<"$output")" ""
	same "$(played values temp,fan.rpm,temp.mem)" $'59,1900,71\n59,,\n33,,'
	same "$(played gpuq clients -d 0 -f csv -H -o pid,util --sort pid)" $'4242,80\n4243,5'
	same_everywhere
}

@test "an old driver's snapshot lacks the same functions, and has its wide process entries" {
	use_nvml 535.54.03
	nvml "without nvmlDeviceGetComputeRunningProcesses_v2"
	add_busy_nvidia 0000:41:00.0
	gpuq snapshot copy
	same "$(played gpuq clients -f csv -H -o pid,mem.used --sort pid)" $'4242,512\n4243,1024'
	same_everywhere
}

@test "a lost GPU, a refused process list and a failed start are the same in a snapshot" {
	add_nvidia 0000:41:00.0 "fail nvmlDevice* 15"
	add_nvidia 0000:42:00.0 "fail nvmlDeviceGet*RunningProcesses* 4"
	run -3 gpuq snapshot copy
	same "$(played values state)" $'lost\nactive'
	same_everywhere

	rm -r copy
	use_nvml
	nvml "fail nvmlInit* 18"
	run gpuq snapshot copy
	contains "$(played outcome query)" "version mismatch"
	same_everywhere
}

@test "GPUs that only a device node tells of are found in the snapshot" {
	nvml_gpu
	put "$ROOT/dev/dxg" ""
	gpuq snapshot first
	# As if the library had been found and not named; the node then decides.
	rm first/answers/nvml/named
	rm -rf first/answers/dev
	put first/answers/dev/dxg ""
	(unset GPUQ_NVML && gpuq --sysroot first snapshot copy)
	same "$(played values util)" 87
	rm -r copy/answers/dev
	run -4 played gpuq query
}

@test "GPUQ_NVML wins over the answers, and no library that a snapshot names is loaded" {
	add_nvidia
	gpuq snapshot copy
	nvml "util 12 1"
	same "$(values util --sysroot copy)" 12
	sed -i "3c\"$GPUQ_NVML" copy/answers/nvml/library
	same "$(GPUQ_NVML='' values util --sysroot copy)" 87
}

@test "the answers have no serial number and no directory of a user's" {
	add_nvidia 0000:41:00.0 "serial 1654922006536"
	mkdir alice && cp "$GPUQ_NVML" alice
	GPUQ_NVML=$PWD/alice/libnvidia-ml.so gpuq snapshot copy
	grep -rq 'NVIDIA H100' copy/answers
	run ! grep -rE '1654922006536|alice' copy
}

@test "a snapshot leaves a sleeping NVIDIA GPU alone, and a stuck one stays a timeout" {
	add_nvidia
	put "$D/power/runtime_status" suspended
	gpuq snapshot asleep
	same "$(nvml_calls)" ""

	put "$D/power/runtime_status" active
	nvml "hang nvmlDeviceGetPowerUsage"
	run -3 gpuq snapshot copy --deadline 1s
	same "$(played values util,power,temp,missing)" '87,,,"power:timeout,temp:timeout"'
}

@test "a damaged answer is invalid, and costs only its own fields" {
	add_nvidia
	gpuq snapshot copy
	file=$(echo copy/answers/nvml/*/nvmlDeviceGetPowerUsage)
	for text in '' '0\n' '0\n8ea40900' '0\n8ea409\n' '0\n8ea4090000\n' '0\n8ea4090g\n' \
		'0\n8ea40900\n00\n' '-1\n' '4294967296\n8ea40900\n' 'x\n8ea40900\n'; do
		printf '%b' "$text" >"$file"
		same "$(played values util,power,missing)" 87,,power:invalid
	done
	rm "$file" && mkfifo "$file"
	same "$(played values util,power,missing)" 87,,power:invalid
	for file in system/nvmlInit_v2 library; do
		cp "copy/answers/nvml/$file" saved
		echo junk >"copy/answers/nvml/$file"
		same "$(played values util,missing)" ,util:invalid
		mv saved "copy/answers/nvml/$file"
	done
}

@test "a process list whose count is wrong, or that is absent, is not an empty one" {
	add_nvidia 0000:41:00.0 "process 4242 G 512MiB"
	gpuq snapshot copy
	same "$(played values clients)" 1
	for count in 00000000 02000000 ffffffff; do
		sed -i "2c$count" copy/answers/nvml/*/nvmlDeviceGetGraphicsRunningProcesses*
		same "$(played values clients,missing)" ,clients:invalid
	done
	rm copy/answers/nvml/*/nvmlDeviceGetGraphicsRunningProcesses*
	same "$(played values clients,missing)" ,clients:invalid
}

@test "Intel's memory ioctls are played back, refusals too, and a damaged one is invalid" {
	add_xe
	add_gpu 0000:04:00.0 i915 8086 56a5
	put "$ROOT/dev/dri/renderD129" "i915"$'\n'"1 $((4 * GIB)) $GIB"
	add_gpu 0000:05:00.0 i915 8086 56a5
	put "$ROOT/dev/dri/renderD130" "errno 13"
	LD_PRELOAD=$STANDINS/intel.so gpuq snapshot copy
	same "$(played values mem.used,missing)" $'3072,\n1024,\n,mem.used:denied'
	sed -i '2s/^01/ff/' copy/answers/ioctl/renderD12[89]/*
	same "$(played values mem.used,missing -d 0,1)" $',mem.used:invalid\n,mem.used:invalid'
}

@test "amdgpu's ioctl is played back, and a damaged one is invalid" {
	add_amd
	put "$ROOT/dev/dri/renderD128" '2900000 1000000'
	LD_PRELOAD=$STANDINS/amd-ioctl.so gpuq snapshot copy
	same "$(played values freq.max,freq.mem.max)" 2900,1000
	printf '0\n0000\n' >copy/answers/ioctl/renderD128/AMDGPU_INFO_DEV_INFO
	same "$(played values freq.max,missing)" ,freq.max:invalid
}

@test "doctor finds KFD's profiler ioctl in a snapshot, and tries no lock there" {
	add_amd
	put "$ROOT/sys/class/kfd/kfd/topology/nodes/0/gpu_id" 1234 "$ROOT/dev/kfd" '0x86 8 0' \
		"$ROOT/sys/class/kfd/kfd/topology/nodes/0/properties" \
		$'simd_count 8\nlocation_id 768\ndomain 0\ndrm_render_minor 128' \
		"$ROOT/proc/self/status" $'CapEff:\t000001ffffffffff'
	profiler() { gpuq doctor -f csv -H -o result,finding -w 'check = profiler' "$@" || true; }
	live=$(LD_PRELOAD=$STANDINS/amd-ioctl.so profiler -d 0)
	contains "$live" "ok,KFD has the profiler ioctl"
	AMD_IOCTL_LOG=locks LD_PRELOAD=$STANDINS/amd-ioctl.so gpuq snapshot copy
	[[ ! -e locks ]]
	same "$(played profiler)" "$live"
	same "$(played profiler --try-lock)" "unknown,a snapshot has no counter lock to try"
}

@test "counters that stand still in a snapshot give no rates, nor in one without answers" {
	add_xe
	put "$ROOT/proc/sys/kernel/osrelease" 6.16.0 "$ROOT/proc/700/comm" game \
		"$ROOT/proc/700/stat" "700 (game) S 1 1 1 0 -1 0 0 0 0 0 9 9 0 0 20 0 1 0 1000 0 0" \
		"$ROOT/proc/700/status" $'Uid:\t0\t0\t0\t0' "$ROOT/proc/700/fdinfo/5" \
		$'drm-driver: xe\ndrm-client-id: 7\ndrm-engine-rcs: 900 ns\ndrm-resident-vram0: 9 MiB'
	mkdir "$ROOT/proc/700/fd" && ln -s /dev/dri/renderD128 "$ROOT/proc/700/fd/5"
	gpuq snapshot copy
	for _ in new old; do
		same "$(played values energy,util,power,fan.rpm,missing)" \
			'4242.000,,,,"util:pending,power:pending,fan.rpm:pending"'
		same "$(played gpuq clients -f csv -H -o pid,util,cpu,missing)" \
			'700,,,"util:pending,cpu:pending"'
		rm -rf copy/answers
	done
}

@test "a plain copy of sysfs gives no load from its idle counter" {
	need_shared
	unpack_machine b580
	same "$(values util,power)" ,
}
