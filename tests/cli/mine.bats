#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# -d mine. A node that is absent or closed here stands for one that a device cgroup denies.

load common
load amdgpu
load nvidia

UUID=GPU-11111111-2222-3333-4444-00000000000

setup() {
	common_setup
	unset {CUDA,ROCR,HIP}_VISIBLE_DEVICES CUDA_DEVICE_ORDER "${!ZE_@}"
}

give() { (cd "$ROOT/dev" && touch "$@"); }

# mine [VARIABLE=VALUE]...: the indexes on one line, a partition's as INDEX.PARTITION.
mine() { env "$@" gpuq list -d mine -f '{index}.{partition:-}' | sed 's/\.$//' | paste -sd ' '; }

# Their minors run against the bus: GPU 0 is /dev/nvidia3.
four_nvidia() {
	for i in 0 1 2 3; do
		add_nvidia "0000:4$((i + 1)):00.0" "minor $((3 - i))"
	done
}

@test "the nodes that may be read and written decide, and none is opened" {
	for i in 1 2 3 4; do add_amd "0000:0$i:00.0"; done
	add_pci 0000:09:00.0 vfio-pci 1002 73bf
	give dri/renderD{129,130,131}
	chmod 444 "$ROOT/dev/dri/renderD130"
	same "$(without_privilege gpuq list -d mine -H -o index | xargs)" "1 3"
	same "$(without_privilege gpuq list -d 0,MINE -H -o index | xargs)" "0 1 3"
	trace calls %file gpuq list -d mine -o index
	grep -q 'access.*renderD129.*R_OK|W_OK' calls
	run ! grep 'open.*dev/dri' calls
}

@test "NVIDIA's nodes go by minor, and ordinals count among them" {
	four_nvidia
	give nvidia0 nvidia2
	same "$(mine)" "1 3"
	same "$(mine CUDA_VISIBLE_DEVICES=0,1)" "1 3"
	same "$(mine CUDA_VISIBLE_DEVICES=1)" 3
	same "$(mine CUDA_VISIBLE_DEVICES=${UUID}1)" 1
}

@test "the GPUs that NVML refuses cause no message" {
	add_nvidia 0000:41:00.0 'fail nvmlDevice* 4'
	add_nvidia 0000:42:00.0
	give nvidia1
	run -0 values index -d mine
	same "$output" 1
}

@test "a list ends at its first bad item, and an empty one means none" {
	four_nvidia
	give nvidia{0..3}
	same "$(mine CUDA_VISIBLE_DEVICES=3,0,-1,1)" "0 3"
	run -0 mine CUDA_VISIBLE_DEVICES=2,4,1
	same "$output" "gpuq: '4' in CUDA_VISIBLE_DEVICES names no GPU that this process may use, and ends the list"$'\n2'
	# The last is the start of every UUID.
	for value in '' -1 NoDevFiles 99999999999999999999 GPU-1111; do
		CUDA_VISIBLE_DEVICES=$value run -4 gpuq list -d mine
		contains "$output" "this process may use no GPU, with CUDA_VISIBLE_DEVICES='$value'"
	done
}

@test "CUDA reads only an item's digits, and sees no GPU if one is named twice" {
	four_nvidia
	give nvidia{0..3}
	same "$(mine CUDA_VISIBLE_DEVICES=1-3)" 1
	same "$(mine CUDA_VISIBLE_DEVICES='02, 0 1')" "0 2"
	CUDA_VISIBLE_DEVICES=0,1,0 run -4 gpuq check -d mine --need 2 'temp < 90'
	contains "$output" "CUDA_VISIBLE_DEVICES names '0' twice, which hides every GPU"
}

@test "ordinals are refused where models differ, unless their order is set or does not matter" {
	add_nvidia 0000:41:00.0
	add_nvidia 0000:42:00.0 'uuid GPU-8932f937-d72c'
	put "$D/device" 0x20b0
	give nvidia{0,1}
	CUDA_VISIBLE_DEVICES=0 run -2 gpuq list -d mine
	contains "$output" "different models; name them by UUID, or set CUDA_DEVICE_ORDER=PCI_BUS_ID"
	same "$(mine CUDA_VISIBLE_DEVICES=0 CUDA_DEVICE_ORDER=PCI_BUS_ID)" 0
	same "$(mine CUDA_VISIBLE_DEVICES=1,0)" "0 1"
	same "$(mine CUDA_VISIBLE_DEVICES=GPU-8932)" 1
}

@test "one's own GPU that is lost is not left out, and another's does no harm" {
	add_nvidia 0000:41:00.0
	add_nvidia 0000:42:00.0 'fail nvmlDevice* 15'
	add_nvidia 0000:43:00.0
	give nvidia0
	gpuq check -d mine 'temp < 90'
	give nvidia1
	run -3 --separate-stderr gpuq check -d mine 'temp < 90' -H -f csv -o index,state
	same "$output" 1,lost
	CUDA_VISIBLE_DEVICES=${UUID}0,${UUID}1 run -3 gpuq check -d mine 'temp < 90'
	contains "$output" "cannot tell whether CUDA_VISIBLE_DEVICES names GPU 1, whose state is lost"
	nvml 'fail nvmlDevice* 15'
	run -3 gpuq check -d mine 'temp < 90'
	contains "$output" "cannot tell whether this process may use GPU 1"
}

@test "a GPU that only NVML shows is one's own" {
	nvml_gpu 0000:41:00.0
	nvml_gpu 0000:42:00.0
	same "$(mine)" "0 1"
	same "$(mine CUDA_VISIBLE_DEVICES=1)" 1
}

@test "under MIG it is the instances" {
	add_nvidia 0000:41:00.0 "mig 0" "uuid MIG-a" "mig 3" "uuid MIG-b"
	add_nvidia 0000:42:00.0
	give nvidia{0,1}
	same "$(mine)" "0.0 0.3 1"
	same "$(mine CUDA_VISIBLE_DEVICES=MIG-b)" 0.3
	same "$(mine CUDA_VISIBLE_DEVICES=1)" 1
}

@test "ROCm counts in KFD's order, and HIP among what ROCR leaves" {
	for i in 1 2 3; do
		add_amd "0000:0$i:00.0"
		put "$D/unique_id" "abcd00000000000$i"
		add_kfd_node $((4 - i)) "410$i" $((i << 8)) $((127 + i)) 100300 0
	done
	put "$D/device" 0x744c
	give dri/renderD{128..130}
	same "$(mine ROCR_VISIBLE_DEVICES=0)" 2
	same "$(mine ROCR_VISIBLE_DEVICES=GPU-abcd000000000002)" 1
	same "$(mine ROCR_VISIBLE_DEVICES=gpu-ABCD000000000002)" 1
	same "$(mine ROCR_VISIBLE_DEVICES=0,0,1 2>/dev/null)" 2
	same "$(mine HIP_VISIBLE_DEVICES=0,0,1)" "1 2"
	same "$(mine ROCR_VISIBLE_DEVICES=2,0 HIP_VISIBLE_DEVICES=0)" 0
	same "$(mine HIP_VISIBLE_DEVICES=1 CUDA_VISIBLE_DEVICES=0)" 1
	same "$(mine CUDA_VISIBLE_DEVICES=0)" 2
	add_nvidia
	give nvidia0
	same "$(mine CUDA_VISIBLE_DEVICES=)" "0 1 2"
	same "$(mine HIP_VISIBLE_DEVICES=)" 3
}

@test "an AMD partition goes by its own render node" {
	add_mi300
	give dri/renderD200
	same "$(mine)" 0.1
	same "$(mine ROCR_VISIBLE_DEVICES=0)" 0.1
	give dri/renderD128
	same "$(mine ROCR_VISIBLE_DEVICES=0)" 0.0
}

@test "Level Zero counts tiles, or cards if it is composite" {
	for i in 1 2; do
		add_gpu "0000:0$i:00.0" i915 8086 0bd5
		put "$D/drm/card$((i - 1))/gt/gt0/rps_act_freq_mhz" 900 "$D/drm/card$((i - 1))/gt/gt1/rps_act_freq_mhz" 900
	done
	give dri/renderD{128,129}
	same "$(mine)" "0 1"
	same "$(mine ZE_AFFINITY_MASK=2,3)" 1
	same "$(mine ZE_AFFINITY_MASK=9,1 2>/dev/null)" 0.1
	same "$(mine ZE_FLAT_DEVICE_HIERARCHY=COMPOSITE ZE_AFFINITY_MASK=1)" 1
	same "$(mine ZE_FLAT_DEVICE_HIERARCHY=COMPOSITE ZE_AFFINITY_MASK=1.0)" 1.0
}

@test "Level Zero is composite by default on cards of one tile" {
	for i in 1 2; do add_gpu "0000:0$i:00.0" i915 8086 56a0; done
	give dri/renderD{128,129}
	same "$(mine ZE_AFFINITY_MASK=1.0)" 1
	same "$(mine ZE_AFFINITY_MASK=default)" "0 1"
	same "$(mine ZE_FLAT_DEVICE_HIERARCHY=FLAT ZE_AFFINITY_MASK=0,1.0 2>/dev/null)" 0
}

@test "every live command takes it, and files refuse it" {
	four_nvidia
	give nvidia0 nvidia2
	put "$ROOT/dev/kmsg" '4,0,1000,-;NVRM: Xid (PCI:0000:41:00): 13, Graphics Exception
4,1,9000000,-;NVRM: Xid (PCI:0000:42:00): 13, Graphics Exception'
	for command in query 'watch -c 1' 'wait --need 2 temp<90' topo 'links -a' fields; do
		read -ra words <<<"$command"
		same "$(gpuq "${words[@]}" -d mine -H -o index | sort -u | xargs)" "1 3"
	done
	same "$(gpuq events -d mine -H -f csv -o index)" 1
	same "$(gpuq record -d mine -H -o index -- true 2>&1 | xargs)" "1 3"
	same "$(gpuq -d mine smi -L | wc -l)" 2
	gpuq check -d mine --need 2 'temp < 90'
	run -1 gpuq check -d mine --need 3 'temp < 90'
	contains "$(gpuq __complete query -d mi)" mine

	gpuq record -c 1 run.jsonl
	run -2 gpuq report run.jsonl -d mine
	contains "$output" "a file does not say which GPUs are 'mine'"
	run -2 gpuq events "$ROOT/dev/kmsg" -d mine
}
