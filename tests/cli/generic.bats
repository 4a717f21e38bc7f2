#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
load common
load amdgpu

# add_switched DRIVER VENDOR DEVICE: a card with a switch, at 16 GT/s x8 in a slot that has x8.
add_switched() {
	add_gpu 0000:03:00.0 "$@" 0000:00:01.1/0000:01:00.0/0000:02:01.0
	put "$D/../vendor" "0x$2" "$D/../../vendor" "0x$2" "$D/../../../vendor" "0x$2"
	put_link "$D/../.." 16.0 8 32.0 16
	put_link "$D/../../.." 16.0 8 16.0 8
}

@test "the link is that of the slot, not the one inside a Radeon" {
	add_switched amdgpu 1002 7550
	put_link "$D" 32.0 16
	same "$(values pcie.gen,pcie.width,pcie.gen.max,pcie.width.max)" 4,8,4,8
}

@test "the link is that of the slot, not the one inside an Arc" {
	add_switched xe 8086 e20b
	put_link "$D" 2.5 1
	same "$(values pcie.gen,pcie.width)" 4,8
}

@test "Vega 10's switch is recognised though it has another vendor id" {
	add_switched amdgpu 1002 687f
	put "$D/../vendor" 0x1022 "$D/../device" 0x1471 "$D/../../vendor" 0x1022 "$D/../../device" 0x1470
	put_link "$D" 8.0 16
	same "$(values pcie.width)" 8
}

@test "a switch on the mainboard is not taken for the card's" {
	add_switched nouveau 10de 1b80
	put "$D/../vendor" 0x10b5 "$D/../../vendor" 0x10b5
	put_link "$D" 8.0 16
	same "$(values pcie.gen,pcie.width)" 3,16
}

@test "an Arc whose switch is hidden has no link, rather than the one that it claims" {
	add_gpu 0000:03:00.0 xe 8086 e20b 0000:00:01.0
	put "$D/../vendor" 0x8086
	put_link "$D" 2.5 1
	same "$(values pcie.gen,pcie.width)" ,
}

@test "an unknown link is unsupported, and a dead one invalid" {
	add_gpu 0000:03:00.0 nouveau 10de 1b80
	put "$D/current_link_speed" Unknown "$D/current_link_width" 63 "$D/max_link_speed" '8 GT/s'
	same "$(values pcie.gen,pcie.width,pcie.gen.max,missing)" \
		',,3,"pcie.gen:unsupported,pcie.width:invalid"'
}

@test "a name is the product's, from the most exact database that has it" {
	put "$ROOT/usr/share/libdrm/amdgpu.ids" $'1.0.0\n73BF,\tC0,\tAMD Radeon Exact' \
		"$ROOT/usr/share/misc/pci.ids" "# ids
1002  AMD
	73bf  Navi 21 [Radeon This/That]
# a comment
		1002 fff1  A board
	fff2  Chip alone
10de  NVIDIA
	fff1  AD103 [GeForce Thing]"
	add_amd 0000:01:00.0
	put "$D/revision" 0xc0
	add_amd 0000:02:00.0
	put "$D/revision" 0xff
	add_pci 0000:03:00.0 '' 1002 fff2
	add_pci 0000:04:00.0 '' 1002 fff1
	add_pci 0000:05:00.0 vfio-pci 10de fff1
	same "$(values name)" $'Radeon Exact\nRadeon This/That\nChip alone\nDevice 1002:fff1\nGeForce Thing'
}

@test "a name comes from this machine's databases when the sysroot has none" {
	[[ -e /usr/share/misc/pci.ids || -e /usr/share/hwdata/pci.ids || -e /usr/lib/udev/hwdb.bin ]] ||
		skip "needs pci.ids or udev's hardware database"
	add_pci 0000:01:00.0 '' 10de 1b80
	same "$(values name)" "GeForce GTX 1080"
}

@test "type tells integrated, discrete, virtual and npu apart, with a driver or without" {
	add_gpu 0000:00:02.0 i915 8086 9bc4
	add_gpu 0000:00:05.0 virtio-pci 1af4 1050
	add_pci 0000:00:0b.0 intel_vpu 8086 7d1d 120000
	add_node accel0
	add_pci 0000:05:00.0 vfio-pci 1002 74a1 120000
	add_amd 0000:06:02.0
	ln -s ../0000:05:00.0 "$D/physfn"
	add_pci 0000:c4:00.0 '' 1002 15bf
	put "$D/../0000:c4:00.2/vendor" 0x1022
	same "$(values type | xargs)" "integrated virtual npu discrete virtual integrated"
}

@test "driver.version is the kernel's, except for a module from elsewhere" {
	add_amd
	put "$ROOT/proc/sys/kernel/osrelease" 6.12.1
	same "$(values driver.version)" 6.12.1
	put "$ROOT/sys/module/amdgpu/version" 6.10.5 "$ROOT/sys/module/amdgpu/taint" ''
	same "$(values driver.version)" 6.12.1
	put "$ROOT/sys/module/amdgpu/taint" OE
	same "$(values driver.version)" 6.10.5
	rm "$D/driver" -r "$D/drm" "$ROOT"/sys/class/drm/*
	same "$(values index,driver.version)" 0,
}

@test "numa is missing on a machine without nodes" {
	add_amd 0000:01:00.0
	put "$D/numa_node" -1
	add_amd 0000:02:00.0
	put "$D/numa_node" 0
	same "$(values numa,missing)" $',numa:unsupported\n0,'
}

@test "nouveau gives what its hwmon has" {
	add_gpu 0000:01:00.0 nouveau 10de 1180
	put "$M/name" nouveau "$M/temp1_input" 41000 "$M/temp1_max" 95000 "$M/temp1_crit" 105000 \
		"$M/power1_input" 18500000 "$M/in0_input" 900 "$M/fan1_input" 1200
	same "$(values temp,temp.limit,power,voltage,fan.rpm,freq)" 41,95,18.50,0.900,1200,
}
