#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
load common
load amdgpu

bare_card() { add_gpu 0000:03:00.0 amdgpu 1002 "${1:-73bf}"; }
# opened ARGUMENTS...: the files that gpuq opens or tries to, by name.
opened() {
	need_program strace
	ASAN_OPTIONS=detect_leaks=0 strace -f -qq -e trace=openat -o trace gpuq "$@" >/dev/null
	grep -o '"[^"]*"' trace | tr -d '"'
}

@test "a card gives every sensor in gpuq's units" {
	add_amd
	put "$D/mem_busy_percent" 3 "$D/mem_info_gtt_used" $((20 << 20)) \
		"$D/mem_info_gtt_total" $((8 << 30)) "$D/vbios_version" 113-D41201 \
		"$M/in0_input" 775 "$M/freq2_input" 1000000000 "$M/pwm1" 51 "$M/fan1_input" 900 \
		"$M/temp1_crit" 100000 "$M/temp2_label" junction "$M/temp2_input" 59000 \
		"$M/temp2_crit" 110000 "$M/temp3_label" mem "$M/temp3_input" 54000
	same "$(values util,util.mem,mem.used,sysmem.used,sysmem.total,vbios)" 7,3,812,20,8192,113-D41201
	same "$(values power,power.package,power.limit,voltage)" 41.25,,289.00,0.775
	same "$(values 'temp,temp.hotspot,temp.mem,temp.limit,fan,fan.rpm')" 45,59,54,100,20,900
	same "$(values freq,freq.mem,type)" 1850,1000,discrete
}

@test "power comes from power1_input where there is no average" {
	bare_card
	put "$M/power1_input" 34000000
	same "$(values power)" 34.00
}

@test "a sensor that the card lacks and shows as zero is unsupported" {
	bare_card
	put "$M/temp3_label" mem "$M/temp3_input" 0 "$M/power1_cap" 0
	same "$(values temp.mem,power.limit,missing)" ',,"temp.mem:unsupported,power.limit:unsupported"'
	put "$M/temp1_label" edge "$M/temp1_input" 0
	same "$(values temp,missing)" ,temp:unsupported
}

@test "a deep-sleep row is the current clock, and no level" {
	bare_card
	put "$D/pp_dpm_sclk" $'S: 19Mhz *\n0: 615Mhz \n1: 800Mhz \n2: 1000Mhz '
	same "$(values freq,freq.min,freq.max)" 19,615,1000
}

@test "a clock table with no star has limits and no current clock" {
	bare_card
	put "$D/pp_dpm_sclk" $'0: 615Mhz \n1: 800Mhz \n2: 1000Mhz '
	same "$(values freq,freq.max,missing)" ,1000,freq:unsupported
}

@test "the marked level does not stand in for a garbled clock" {
	bare_card
	put "$M/freq1_input" garbled "$D/pp_dpm_sclk" $'0: 852Mhz *\n1: 1590Mhz'
	same "$(values freq,freq.max,missing)" ,1590,freq:invalid
}

@test "gpu_metrics fills in for missing files, but its all-ones load is unsupported" {
	bare_card
	put_metrics 1 3 120 4:16=40 6:16=50 20:16=12 22:16=90 54:16=2000 60:16=1100
	same "$(values util,temp,temp.hotspot,util.video,power,freq,freq.video,missing)" \
		,40,50,12,90.00,2000,1100,util:unsupported
}

@test "an unknown revision of gpu_metrics leaves sysfs to answer" {
	add_amd
	put_metrics 1 42 120 6:16=50 22:16=90 112:64=1
	same "$(values power,temp.hotspot,throttle,missing)" \
		'41.25,,,"temp.hotspot:unsupported,throttle:unsupported"'
}

@test "throttle bits are sorted into causes" {
	bare_card
	put_metrics 1 3 120 112:64=0
	same "$(values throttle)" none
	put_metrics 1 3 120 112:64=$((1 | 1 << 16 | 1 << 34 | 1 << 57))
	same "$(values throttle,throttle.detail)" power+thermal+current+other,ppt0+tdc_gfx+temp_mem+fit
}

@test "the hotspot bit counts only near the hotspot's limit" {
	bare_card 744c
	put "$M/temp2_label" junction "$M/temp2_input" 54000 "$M/temp2_crit" 110000
	put_metrics 1 3 120 6:16=54 112:64=$((1 << 36))
	same "$(values throttle)" none
	put_metrics 1 3 120 6:16=108 112:64=$((1 << 36))
	same "$(values throttle,throttle.detail)" thermal,hotspot
}

@test "a chip's own throttle bits are named only where their meaning is known" {
	add_apu
	put_metrics 2 1 120 108:32=$((1 << 1 | 1 << 5))
	same "$(values throttle,throttle.detail)" power+thermal,fppt+temp_gpu
	put_metrics 2 1 120 108:32=$((0x1f00))
	same "$(values throttle,throttle.detail)" \
		thermal+current,tdc_soc+prochot_cpu+prochot_gfx+edc_cpu+edc_gfx
	put_metrics 2 1 120 108:32=$((1 << 14))
	same "$(values throttle,throttle.detail)" ,0x4000
	put_metrics 2 1 120 108:32=$((1 << 14 | 1 << 5))
	same "$(values throttle,throttle.detail)" thermal+other,temp_gpu+0x4000
}

@test "the same status bit means something else on Van Gogh, Vega 12 and Vega 20" {
	add_gpu 0000:03:00.0 amdgpu 1002 163f
	put_metrics 2 1 120 108:32=$((1 << 9))
	for id in 69af 66a1; do
		add_gpu "0000:1$NODES:00.0" amdgpu 1002 $id
		put_metrics 1 0 80 68:32=$((1 << 9 | 1 << 11))
	done
	same "$(values throttle,throttle.detail)" \
		$'current,tdc_gfx\npower+current,tdc_gfx+ppt0\nthermal+current,temp_plx+tdc_gfx'
}

@test "a residency that grows means throttling" {
	add_apu
	put_metrics 3 0 264 228:32=28 232:32=100 248:32=0
	start gpuq watch -n 20ms -f csv -o throttle,throttle.detail >rows
	eventually grep -q '^none,' rows
	put_metrics 3 0 264 228:32=28 232:32=150 248:32=0
	eventually grep -qx 'power,spl' rows
	put_metrics 3 0 264 228:32=0 232:32=0 248:32=9
	eventually grep -qx ',' rows
	run ! grep thermal rows
}

@test "residencies say nothing while the firmware's own count stands still" {
	add_mi300
	put_metrics 1 6 1664 32:32=5000 36:32=0 40:32=10
	same "$(values throttle,missing)" ,throttle:pending
}

@test "the MI300's constant throttle status is not taken for none" {
	add_mi300
	put_metrics 1 5 360 104:32=0
	same "$(values throttle,missing)" ,throttle:unsupported
}

@test "energy is given only by chips whose counter can be trusted" {
	for id in 740f 73bf; do
		add_gpu "0000:0$NODES:00.0" amdgpu 1002 $id
		put_metrics 1 3 120 20:16=0 24:64=$((1000 * 65536 + 32768))
	done
	add_mi300
	put_metrics 1 7 2208 24:64=$((1 << 56))
	same "$(values energy)" $'1000.500\n""\n1099511627776.000'
}

@test "the second die of an MI200 has no power or energy, rather than none drawn" {
	bare_card 740c
	put_metrics 1 3 120 16:16=80 22:16=0 24:64=0
	same "$(values util,power,energy)" 80,,
}

@test "an APU's power is its package's, and fields says that it includes the CPU" {
	add_apu
	same "$(values type,power,power.package,pcie.gen)" integrated,9.00,9.00,
	same "$(values power.package)" 9.00
	contains "$(gpuq fields -d 0 -f csv | grep '^power,')" "includes the CPU"
}

@test "an APU's table may count power in W or mW, and load in whole or hundredth percents" {
	add_gpu 0000:03:00.0 amdgpu 1002 1636
	put_metrics 2 2 128 4:16=4550 28:16=79 40:16=15
	add_gpu 0000:04:00.0 amdgpu 1002 163f
	put_metrics 2 2 128 4:16=4550 28:16=79 40:16=15250
	same "$(values temp,util,power)" $'45.5,0.8,15.00\n45.5,79,15.25'
}

@test "an Instinct gives its board's identity, and the hotspot as its temperature" {
	add_mi300
	same "$(values name,serial,arch,uuid,temp,temp.limit)" \
		"Instinct MI300X OAM,692251001124,gfx942,GPU-00000000000000ff,47,100"
}

@test "arch and uuid come from the KFD node at the GPU's address" {
	add_amd 0000:03:00.0
	add_amd 0000:08:00.0
	add_kfd_node 1 11 $((0x800)) 129 110000 18446744073709551600
	add_kfd_node 2 12 $((0x300)) 128 100300 0
	same "$(values arch,uuid)" $'gfx1030,\ngfx1100,GPU-fffffffffffffff0'
}

@test "virtual functions in one slot are not taken for partitions" {
	add_amd 0000:03:02.0
	add_amd 0000:03:02.1
	add_kfd_node 1 11 $((0x310)) 128 90402 1
	add_kfd_node 2 12 $((0x311)) 129 90402 2
	same "$(values partition,uuid --partitions)" $',GPU-0000000000000001\n,GPU-0000000000000002'
}

@test "each compute partition has its own uuid, memory, load and clock" {
	add_mi300
	put_metrics 1 6 1664 12:16=40 264:16=2100 272:16=500 312:32=70 316:32=90 480:32=0
	same "$(values partition,uuid,render,mem.used,mem.total,util,freq --partitions)" \
		",GPU-00000000000000ff,renderD128,,,40,2100
0,GPU-0000000000000010,renderD128,,98304,80,2100
1,GPU-0000000000000011,renderD200,,98304,0,500"
}

@test "partitions that share one id have no uuid" {
	add_mi300
	sed -i 's/^unique_id .*/unique_id 16/' "$K/properties"
	same "$(values partition,uuid --partitions | tail -n 2)" $'0,\n1,'
}

@test "deferred memory errors count as uncorrected, and bad pages show their state" {
	add_mi300
	put "$D/ras/umc_err_count" $'ue: 1\nce: 20\nde: 2' \
		"$D/ras/gpu_vram_bad_pages" $'0x00000001 : 0x00001000 : R\n0x00000002 : 0x00001000 : P'
	same "$(values ecc.corrected,ecc.uncorrected,remap.pending,remap.failed)" 20,3,1,0
	mv "$D/ras/umc_err_count" "$D/ras/aca_umc"
	same "$(values ecc.corrected)" 20
	rm -r "$D/ras"
	same "$(values ecc.uncorrected,missing)" ,ecc.uncorrected:unsupported
}

@test "replays are counted, except by chips whose count is a constant zero" {
	for id in 67df 73bf; do
		add_gpu "0000:0$NODES:00.0" amdgpu 1002 $id
		put "$D/pcie_replay_count" 0
	done
	add_mi300
	put_metrics 1 8 3872 112:64=6
	same "$(values index,pcie.replays)" $'0,0\n1,\n2,6'
}

@test "the firmware gives the link when the card's switch is hidden" {
	bare_card
	put_link "$D" 16.0 16
	put "$D/pp_dpm_pcie" $'0: 2.5GT/s, x1 81Mhz \n1: 8.0GT/s, x8 619Mhz *'
	same "$(values pcie.gen,pcie.width,pcie.gen.max,pcie.width.max)" 3,8,3,8
	put_metrics 1 3 120 74:16=4 76:16=25
	same "$(values pcie.gen,pcie.width)" 1,4
}

@test "the ioctl gives the highest clocks only where the tables do not" {
	add_amd
	put "$D/pp_dpm_sclk" $'0: 0Mhz *\n1: 0Mhz *' "$D/pp_dpm_mclk" $'0: 96Mhz *\n1: 875Mhz' \
		"$ROOT/dev/dri/renderD128" '2900000 1000000'
	same "$(LD_PRELOAD=$STANDINS/amd-ioctl.so values freq.max,freq.mem.max)" 2900,875
	same "$(values freq.max,missing)" ,freq.max:unsupported
	put "$D/pp_dpm_sclk" garbled
	same "$(LD_PRELOAD=$STANDINS/amd-ioctl.so values freq.max,missing)" ,freq.max:invalid
}

@test "a sleeping card keeps its identity and memory, and nothing that wakes it is opened" {
	add_amd
	put_metrics 1 3 120
	put "$D/revision" 0xc0 "$D/unique_id" 12ab "$ROOT/dev/dri/renderD128" ''
	awake=$(values name,type,uuid,mem.used)
	put "$D/power/runtime_status" suspended
	same "$(values name,type,uuid,mem.used)" "$awake"
	opened query -o all --partitions >files
	grep -q unique_id files
	run ! grep -E 'hwmon|gpu_metrics|pp_dpm|busy|_link_|ras/|replay|dev/dri' files
}

@test "power and freq open two sensor files" {
	add_amd
	put_metrics 1 3 120
	opened query -o power,freq >files
	same "$(grep -E 'hwmon[0-9]+/.*[0-9]_|gpu_metrics|pp_dpm|kfd|\.ids|hwdb|dev/dri' files | sed 's|.*/||' | sort)" \
		$'freq1_input\npower1_average'
}

@test "a draw far over the power limit is invalid, and one a little over it is real" {
	add_amd
	put "$M/power1_cap" 35000000 "$M/power1_average" 590000000
	same "$(values power,missing)" ,power:invalid
	put "$M/power1_average" 110000000
	same "$(values power)" 110.00
}

@test "an APU's hundredths of a watt are whole watts that the kernel took for mW" {
	add_apu
	put "$M/power1_input" 12000
	same "$(values power,missing)" ,power:invalid
	put_metrics 2 1 120 40:16=230
	same "$(values power,power.package)" 230.00,230.00
}

@test "power.core is the graphics' own draw, and not a rail that busy CPU cores share" {
	add_apu
	put_metrics 2 1 120 46:16=5000 48:16=100 50:16=200
	same "$(values power,power.core)" 9.00,5.00
	put_metrics 2 1 120 46:16=5000 48:16=100 50:16=4000
	same "$(values power.core,missing)" ,power.core:unsupported
	put_metrics 3 0 264 124:32=70000
	same "$(values power.core)" 70.00
	put "$D/device" 0x164e
	put_metrics 2 1 264 46:16=5000
	same "$(values power,power.core)" 9.00,
}

@test "mem.free rounds down, as printed and as compared" {
	add_amd
	put "$D/mem_info_vram_used" $((100 << 20 | 4096)) "$D/mem_info_vram_total" $((512 << 20))
	same "$(values mem.used,mem.free,mem.total)" 101,411,512
	same "$(gpuq -o mem.free -f jsonl -w 'mem.free = 411')" '{"mem.free":411}'
	same "$(values mem.free -w 'mem.free >= 412')" ""
	same "$(values mem.free -b)" $(((412 << 20) - 4096))
}

@test "errors are summed over all blocks, each once, and one unreadable block spoils the sum" {
	add_mi300
	put "$D/ras/gfx_err_count" $'ue: 7\nce: 1' "$D/ras/aca_gfx" $'ue: 7\nce: 1' \
		"$D/ras/aca_xgmi_wafl" $'ue: 1\nce: 10\nde: 0' "$D/ras/features" 'feature mask: 0x3'
	same "$(values ecc.corrected,ecc.uncorrected)" 15,8
	put "$D/ras/sdma_err_count" 'Query currently inaccessible'
	same "$(values ecc.corrected,missing)" ,ecc.corrected:invalid
}

@test "a bad page past the first 4,096 bytes of the list counts, also in a snapshot" {
	add_mi300
	printf '0x%08x : 0x00001000 : R\n' {1..2900} >"$D/ras/gpu_vram_bad_pages"
	same "$(values remap.pending,remap.failed)" 0,0
	echo '0x00001000 : 0x00001000 : F' >>"$D/ras/gpu_vram_bad_pages"
	# The kernel gives the 146 whole lines that fit a page.
	in_pieces() { SLOW_FILE=bad_pages SLOW_PIECE=4088 LD_PRELOAD=$STANDINS/slow.so "$@"; }
	same "$(in_pieces values remap.pending,remap.failed)" 0,1
	in_pieces gpuq snapshot copy
	same "$(values remap.pending,remap.failed --sysroot copy)" 0,1
}

@test "an MI300A whose VRAM files hold 0 has no memory of its own" {
	add_gpu 0000:01:00.0 amdgpu 1002 74a0
	put "$D/mem_info_vram_total" 0 "$D/mem_info_vram_used" 0 "$D/mem_info_gtt_used" $((1 << 30))
	same "$(values sysmem.used,mem.used,mem.free,missing)" \
		'1024,,,"mem.used:unsupported,mem.free:unsupported"'
}

@test "an MI300A's partitions have system memory" {
	add_mi300
	put "$D/device" 0x74a0 "$ROOT/sys/class/kfd/kfd/proc/7/vram_4200" $((3 << 20))
	same "$(values mem.total,sysmem.used,sysmem.total --partitions | tail -n 1)" ,3,98304
}

@test "an Instinct's link is the one above its own switch, and doctor finds no fault with it" {
	for chip in 740f:14c7 74a1:1500; do
		add_gpu "0000:${NODES}5:00.0" amdgpu 1002 "${chip%:*}" \
			"0000:00:01.$NODES/0000:${NODES}1:00.0/0000:${NODES}2:00.0/0000:${NODES}3:00.0/0000:${NODES}4:00.0"
		# The chipset's switch above the card has the same vendor.
		put "$D/../vendor" 0x1022 "$D/../../vendor" 0x1022 "$D/../../device" "0x${chip#*:}" \
			"$D/../../../vendor" 0x1022 "$D/../../../../vendor" 0x1022
		put_link "$D" 32.0 16
		put_link "$D/.." 32.0 16
		put_link "$D/../.." 16.0 8 32.0 16
		put_link "$D/../../.." 16.0 8
		put_link "$D/../../../.." 8.0 4
	done
	same "$(values pcie.gen,pcie.width,pcie.gen.max,pcie.width.max)" $'4,8,4,8\n4,8,4,8'
	same "$(gpuq doctor -Hf csv -o check,result | grep ^pcie,)" $'pcie,ok\npcie,ok'
}

@test "a link is never above its limit" {
	bare_card 7550
	put_link "$D" 32.0 16
	put "$D/pp_dpm_pcie" $'0: 2.5GT/s, x8 250Mhz \n1: 8.0GT/s, x8 1143Mhz'
	same "$(values pcie.gen,pcie.width,pcie.gen.max,pcie.width.max)" ,,3,8
	put_metrics 1 3 120 74:16=8 76:16=160
	same "$(values pcie.gen,pcie.gen.max)" 4,4
}

@test "a hypervisor's port sets no limit, and is no reason to reseat a card" {
	add_gpu 0000:01:00.0 amdgpu 1002 67df 0000:00:02.0
	put_link "$D" 8.0 8 8.0 16
	put_link "$D/.." 2.5 1
	same "$(values pcie.gen.max,pcie.width.max)" 3,16
	put "$D/../vendor" 0x1b36
	put_link "$D/.." 8.0 8 16.0 32
	contains "$(gpuq doctor -Hf csv -o check,result,finding | grep ^pcie,)" 'the slot cannot be seen'
}
