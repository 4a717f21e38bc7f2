#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Which devices are GPUs, and how they are numbered.

load common
load nvidia

# add_platform NAME DRIVER NODE...
add_platform() {
	local node
	D=$ROOT/sys/devices/platform/$1
	mkdir -p "$D"
	ln -s "../../../bus/platform/drivers/$2" "$D/driver"
	for node in "${@:3}"; do add_node "$node"; done
}

@test "GPUs are numbered by PCI address, and each keeps its own readings" {
	add_platform simple-framebuffer.0 simple-framebuffer card0
	add_platform evdi.0 evdi card1
	NODES=2 && add_amd 0000:08:00.0
	mkdir "$D/drm/card2/card2-DP-1" "$ROOT/sys/class/drm/card2-DP-1"
	# shellcheck disable=SC2034 # add_gpu numbers its nodes by it
	NODES=10 && add_amd 0000:03:00.0
	put "$M/temp1_input" 61000
	add_pci 0000:41:00.0 nvidia 10de 2330 030200
	add_nvidia 0000:61:00.0
	run --separate-stderr values index,pci,card,temp
	same "$output" "0,0000:03:00.0,card10,61
1,0000:08:00.0,card2,45
2,0000:41:00.0,,
3,0000:61:00.0,,59"
}

@test "-a adds display-only adapters, and renumbers nothing" {
	add_pci 0000:01:00.0 ast 1a03 2000
	add_node card5
	add_pci 0000:02:00.0 '' 102b 0536
	add_amd
	same "$(values index,vendor)" 0,amd
	same "$(values index,vendor -a)" $'0,amd\n1,aspeed\n2,matrox'
}

@test "platform GPUs and accelerators follow those on PCI" {
	add_platform fb000000.gpu panthor card7 renderD135
	add_pci 0000:00:0b.0 intel_vpu 8086 7d1d 120000
	add_node accel0
	same "$(values index,pci,vendor,driver,card,render)" "0,0000:00:0b.0,intel,intel_vpu,accel0,
1,,arm,panthor,card7,renderD135"
}

@test "a GPU with no node is listed, but no other PCI device" {
	add_pci 0000:01:00.0 vfio-pci 10de 2704
	add_pci 0000:01:00.1 snd_hda_intel 10de 22bb 040300
	add_pci 0000:02:00.0 '' 1002 74a1 120000
	add_pci 0000:05:00.0 xocl 10ee 5005 120000
	same "$(values pci.id,driver)" $'10de:2704,vfio-pci\n1002:74a1,'
}

@test "the spare nodes of an Instinct are no GPUs" {
	add_amd
	add_platform amdgpu_xcp_0 amdgpu_xcp card1 renderD129
	same "$(values index -a)" 0
}

@test "virtio-gpu is one GPU, at its PCI function's address" {
	add_pci 0000:00:02.0 virtio-pci 1af4 1050
	D=$D/virtio0
	mkdir "$D" && ln -s ../virtio_gpu "$D/driver"
	add_node card0 && add_node renderD128
	same "$(values pci,driver,render)" 0000:00:02.0,virtio_gpu,renderD128
}

@test "virtio-gpu's driver is not that of its transport, which has the nodes" {
	add_gpu 0000:00:02.0 virtio-pci 1af4 1050
	same "$(values driver,type)" virtio_gpu,virtual
}

@test "the second function of an old Intel chipset is no second GPU" {
	add_gpu 0000:00:02.0 i915 8086 2a42
	add_pci 0000:00:02.1 '' 8086 2a43 038000
	same "$(values pci.id)" 8086:2a42
}

@test "a guest, which has no physfn, knows a virtual Instinct by its id" {
	add_gpu 0000:83:00.0 amdgpu 1002 74b5
	add_gpu 0000:84:00.0 amdgpu 1002 74a1
	add_pci 0000:85:00.0 '' 10de 2b00 030200
	same "$(values type | xargs)" "virtual discrete integrated"
}

@test "with no GPU the status is 4, and the message says where it looked" {
	run -4 --separate-stderr gpuq query
	same "$output" ""
	contains "$stderr" "$ROOT/sys/class/drm"
	add_platform simple-framebuffer.0 simple-framebuffer card0
	run -4 gpuq list
	contains "$output" "-a shows"
}

@test "1,024 GPUs are read with few descriptors, and one more is refused" {
	python3 - "$ROOT/sys/bus/pci/devices" <<-'EOF'
		import os, sys
		for n in range(1025):
		    path = f"{sys.argv[1]}/{n // 256:04x}:{n % 256:02x}:00.0"
		    os.mkdir(path)
		    for name, text in ("class", "0x030000"), ("vendor", "0x1002"), \
		                      ("uevent", "DRIVER=amdgpu"), ("gpu_busy_percent", "7"):
		        with open(f"{path}/{name}", "w") as file:
		            print(text, file=file)
	EOF
	run -5 gpuq list
	contains "$output" "1,024"
	rm -r "$ROOT/sys/bus/pci/devices/0004:00:00.0"
	same "$(ulimit -n 512 && values util --deadline 60s | uniq -c | xargs)" "1024 7"
}
