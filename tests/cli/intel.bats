#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# i915 and xe: their files, and through a preloaded stand-in their ioctls and perf events.
# Counters that move are in tests/unit/intel.c, which owns the clock.

load common
load processes

GIB=$((1 << 30))
MIB=$((1 << 20))

add_i915() {
	add_gpu "${1:-0000:03:00.0}" i915 8086 56a5
	GT=$D/drm/card$((NODES - 1))/gt/gt0
	put "$GT/rps_act_freq_mhz" 1200 "$GT/rps_cur_freq_mhz" 1300 "$GT/rps_RPn_freq_mhz" 300 \
		"$GT/rps_RP0_freq_mhz" 2450 "$GT/rps_max_freq_mhz" 2000 \
		"$GT/rc6_enable" 1 "$GT/rc6_residency_ms" 5000 "$GT/throttle_reason_status" 0
}

add_xe() {
	add_gpu "${1:-0000:03:00.0}" xe 8086 e20b
	GT=$D/tile0/gt0
	put "$GT/freq0/act_freq" 2000 "$GT/freq0/cur_freq" 2100 "$GT/freq0/rpn_freq" 400 \
		"$GT/freq0/rp0_freq" 2850 "$GT/freq0/throttle/status" 0 "$GT/gtidle/name" gt0-rc \
		"$GT/gtidle/idle_status" gt-c0 "$GT/gtidle/idle_residency_ms" 5000
}

add_xe_media() {
	put "$D/tile0/gt1/freq0/act_freq" 2500 "$D/tile0/gt1/gtidle/name" gt1-mc \
		"$D/tile0/gt1/gtidle/idle_status" gt-c0 "$D/tile0/gt1/gtidle/idle_residency_ms" 5000
}

render_node() { printf '%s\n' "$@" >"$ROOT/dev/dri/renderD128"; }
events() { printf '%s\n' "$@" >perf; }
standin() { STANDIN_PERF=$PWD/perf LD_PRELOAD=$STANDINS/intel.so "$@"; }

add_pmu() {
	PMU=$ROOT/sys/bus/event_source/devices/$1
	put "$PMU/type" "$2" "$PMU/cpumask" 2-3
}

# Render is busy for 30 ms in 100, and one of two video engines all the time.
add_i915_pmu() {
	add_pmu "$1" 14
	put "$PMU/events/rcs0-busy" config=0x0 "$PMU/events/rcs0-busy.unit" ns \
		"$PMU/events/rcs0-wait" config=0x1 "$PMU/events/bcs0-busy" config=0x1000 \
		"$PMU/events/vcs0-busy" config=0x2000 "$PMU/events/vcs1-busy" config=0x2010 \
		"$PMU/events/actual-frequency" config=0x100000
	events '14 0 30000000' '14 1000 0' '14 2000 100000000' '14 2010 0'
}

# Render is busy for half of its ticks, one of two compute engines for half, and video for 80%.
add_xe_pmu() {
	add_pmu xe_0000_03_00.0 20
	put "$PMU/events/engine-active-ticks" event=0x02 "$PMU/events/engine-total-ticks" event=0x03 \
		"$PMU/format/gt" config:60-63 "$PMU/format/engine_class" config:20-27 \
		"$PMU/format/engine_instance" config:12-19
	events '20 2 500' '20 3 1000' '20 400002 500' '20 400003 1000' '20 401002 0' '20 401003 1000' \
		'20 1000000000200002 800' '20 1000000000200003 1000'
}

add_rapl_pmu() {
	add_pmu power 9
	put "$PMU/events/energy-gpu" event=0x04 "$PMU/events/energy-pkg" event=0x02 \
		"$PMU/events/energy-gpu.scale" 2.3283064365386962890625e-10 \
		"$PMU/events/energy-pkg.scale" 2.3283064365386962890625e-10
	events "9 4 $((1 << 31))" "9 2 $((1 << 33))"
}

@test "i915 gives its clocks, with the hardware's range and not the software's" {
	add_i915
	same "$(values freq,freq.req,freq.min,freq.max,freq.video)" 1200,1300,300,2450,
}

@test "i915 without GT directories gives the card's clocks, and no throttle state" {
	add_gpu 0000:00:02.0 i915 8086 9b41
	put "$D/drm/card0/gt_act_freq_mhz" 0 "$D/drm/card0/gt_cur_freq_mhz" 350 \
		"$D/drm/card0/gt_RPn_freq_mhz" 300 "$D/drm/card0/gt_RP0_freq_mhz" 1150
	same "$(values freq,freq.req,freq.min,freq.max,missing,throttle)" \
		0,350,300,1150,throttle:unsupported,
}

@test "the media GT's clock is freq.video, never freq" {
	add_i915 0000:00:02.0
	put "${GT%0}1/rps_act_freq_mhz" 1400
	add_xe
	add_xe_media
	same "$(values freq,freq.video)" $'1200,1400\n2000,2500'
}

@test "of two tiles the faster clock counts" {
	add_xe
	put "$D/tile1/gt1/freq0/act_freq" 2200 "$D/tile1/gt1/gtidle/name" gt1-rc \
		"$D/tile0/memory/freq0/max_freq" 1600
	same "$(values freq,freq.video,freq.mem.max)" 2200,,1600
}

@test "a garbled clock costs that value alone" {
	add_xe
	put "$GT/freq0/act_freq" 12x
	same "$(values freq,freq.req,missing)" ,2100,freq:invalid
}

@test "throttle reasons are sorted into causes, also those of later chips" {
	add_i915
	put "$GT/throttle_reason_status" 1 "$GT/throttle_reason_pl1" 1 "$GT/throttle_reason_pl2" 0 \
		"$GT/throttle_reason_prochot" 1
	add_xe 0000:04:00.0
	local dir=$GT/freq0/throttle
	put "$dir/status" 1 "$dir/reason_iccmax" 1 "$dir/reason_soc_thermal" 1 "$dir/reason_novel" 1 \
		"$dir/reason_pl1" 0 "$dir/reasons" 'iccmax soc_thermal novel'
	add_xe 0000:05:00.0
	same "$(values throttle,throttle.detail)" "power+thermal,pl1+prochot
thermal+current+other,iccmax+novel+soc_thermal
none,none"
}

@test "throttling with no named reason is still throttling" {
	add_xe
	put "$GT/freq0/throttle/status" 1 "$GT/freq0/throttle/reason_pl1" 0
	same "$(values throttle)" other
}

@test "xe's temperatures are found by label, with no temp1" {
	add_xe
	put "$M/name" xe "$M/temp2_label" pkg "$M/temp2_input" 52000 "$M/temp2_crit" 100000 \
		"$M/temp3_label" vram "$M/temp3_input" 54000 "$M/temp6_label" vram_ch_0 "$M/temp6_input" 1000 \
		"$M/in1_label" pkg "$M/in1_input" 750
	same "$(values temp,temp.mem,temp.limit,voltage,temp.hotspot)" 52,54,100,0.750,
}

@test "i915's sensors come from the card's hwmon, not from a tile's" {
	add_i915
	put "$D/hwmon/hwmon1/name" i915_gt0 "$D/hwmon/hwmon1/energy1_input" 1000000 \
		"$D/hwmon/hwmon2/name" i915 "$D/hwmon/hwmon2/energy1_input" 9000000 \
		"$D/hwmon/hwmon3/name" i915_gt1 "$D/hwmon/hwmon3/energy1_input" 2000000
	same "$(values energy)" 9.000
}

@test "the power limit is the sustained one, or the burst one where that is off" {
	add_xe
	put "$M/name" xe "$M/power1_max" 150000000 "$M/power1_cap" 190000000
	same "$(values power.limit)" 150.00
	put "$M/power1_max" 0
	same "$(values power.limit)" 190.00
}

@test "fan.rpm is the fastest fan" {
	add_xe
	put "$M/name" xe "$M/fan1_input" 0 "$M/fan2_input" 418 "$M/fan3_input" 0
	same "$(values fan.rpm)" 418
}

@test "type tells integrated, discrete and virtual apart, also while asleep" {
	add_i915 0000:00:02.0
	add_i915 0000:00:02.1
	ln -s ../0000:00:02.0 "$D/physfn"
	add_xe 0000:00:05.0
	put "$M/name" xe
	add_xe 0000:03:00.0
	put "$D/power/runtime_status" suspended
	same "$(values type)" $'integrated\nvirtual\ndiscrete\ndiscrete'
}

@test "an energy counter that stands still is not 0 W" {
	add_xe
	put "$M/name" xe "$M/energy1_label" card "$M/energy1_input" 0 \
		"$M/energy2_label" pkg "$M/energy2_input" 29523753173
	same "$(values energy,missing,power,power.package)" \
		'29523.753,"power:invalid,power.package:unsupported",,'
}

@test "i915 gives memory by ioctl, summed over tiles" {
	add_i915
	render_node i915 "0 $((32 * GIB)) 0" "1 $((4 * GIB)) $((100 * MIB))" "1 $((4 * GIB)) $((28 * MIB))"
	same "$(standin values mem.used,mem.free,mem.total,sysmem.total,sysmem.used)" 128,8064,8192,32768,
}

@test "xe gives device and system memory by ioctl" {
	add_xe
	render_node xe "0 $((16 * GIB)) $((64 * MIB))" "1 $((12 * GIB)) $((3 * GIB))"
	same "$(standin values mem.used,mem.total,mem.percent,sysmem.used,sysmem.total)" \
		3072,12288,25,64,16384
}

@test "the empty card that a user without CAP_PERFMON is shown is denied, not 0" {
	local driver
	for driver in i915 xe; do
		rm -rf "$ROOT"
		common_setup
		"add_$driver"
		render_node "$driver" "1 $((6 * GIB)) 0"
		same "$(standin values mem.total,missing,mem.used)" 6144,mem.used:denied,
	done
}

@test "more memory in use than there is, is invalid" {
	add_xe
	render_node xe "1 $GIB $((2 * GIB))"
	same "$(standin values mem.total,missing,mem.used)" 1024,mem.used:invalid,
}

@test "an integrated GPU has no memory of its own" {
	add_xe 0000:00:02.0
	render_node xe "0 $((16 * GIB)) $GIB"
	same "$(standin values sysmem.used,missing,mem.total)" 1024,mem.total:unsupported,
}

@test "a refused or absent render node costs only memory" {
	add_xe
	same "$(standin values freq,missing,mem.total)" 2000,mem.total:unsupported,
	render_node 'errno 13'
	same "$(standin values freq,missing,mem.total)" 2000,mem.total:denied,
}

@test "i915's engine load is the mean of a class, and util the busiest class" {
	add_i915
	add_i915_pmu i915_0000_03_00.0
	same "$(standin values util,util.render,util.copy,util.video,util.decode)" 50,30,0,50,
	same "$(sort perf.log)" $'14 0 cpu2\n14 0x1000 cpu2\n14 0x2000 cpu2\n14 0x2010 cpu2'
}

@test "the PMU named plain i915 is the integrated GPU's, not a card's" {
	add_i915 0000:00:02.0
	add_i915
	add_i915_pmu i915
	same "$(standin values index,util.render)" $'0,30\n1,'
}

@test "xe's engine load is active ticks over total ticks, on every GT" {
	add_xe
	add_xe_media
	add_xe_pmu
	same "$(standin values util,util.render,util.compute,util.video)" 80,50,25,80
}

@test "a stream opens its perf events once" {
	add_xe
	add_xe_pmu
	same "$(standin gpuq watch -n 20 -c 3 -H -f csv -o util.render)" $'50\n50\n50'
	same "$(wc -l <perf.log)" 6
}

@test "an xe GPU that may suspend gets no perf event, which would keep it awake" {
	add_xe
	add_xe_pmu
	put "$D/power/control" auto
	same "$(standin values util)" 100
	[[ ! -e perf.log ]]
}

@test "where perf is refused, util comes from idle residency" {
	add_i915
	add_i915_pmu i915_0000_03_00.0
	events 'errno 13'
	same "$(standin values util)" 100
	contains "$(standin gpuq fields -d 0 -f csv | grep '^util,')" 'upper bound'
}

@test "where perf is refused, the classes come from the clients" {
	add_i915
	add_i915_pmu i915_0000_03_00.0
	events 'errno 13'
	put "$ROOT/proc/500/stat" '500 (game) S 1 500 500 0 -1 0 0 0 0 0 0 0 0 0 20 0 1 0 1000 0 0' \
		"$ROOT/proc/500/fdinfo/4" "$(printf '%s\n' 'drm-driver: i915' 'drm-client-id: 3' \
			'drm-pdev: 0000:03:00.0' 'drm-engine-render: 5000 ns')"
	mkdir "$ROOT/proc/500/fd"
	ln -s /dev/dri/renderD128 "$ROOT/proc/500/fd/4"
	same "$(standin values index,util.render)" 0,0
}

@test "a copied PMU is never opened on the running kernel" {
	add_i915 0000:00:02.0
	add_i915_pmu i915
	add_rapl_pmu
	same "$(STANDIN_COPIED_SYSFS=1 standin values index,util.render,power)" 0,,
	[[ ! -e perf.log ]]
}

@test "fields that need no perf event open none" {
	add_i915
	add_i915_pmu i915_0000_03_00.0
	same "$(standin values freq)" 1200
	[[ ! -e perf.log ]]
}

@test "an integrated GPU's power comes from RAPL's perf events, which give no energy counter" {
	add_i915 0000:00:02.0
	add_rapl_pmu
	same "$(standin values power,power.package,energy)" 5.00,20.00,
	events 'errno 13'
	same "$(standin values missing,power)" power:denied,
}

@test "a card is never given the processor's RAPL figures" {
	add_i915
	add_rapl_pmu
	same "$(standin values index,power,power.package)" 0,,
}

@test "the captured Arc cards give their other fields too" {
	unpack_machine a380-i915
	same "$(values type,voltage,energy,freq.min,throttle,power)" discrete,0.603,25637.162,300,none,
	unpack_machine b580
	same "$(values type,temp.limit,energy,freq.video,throttle,missing,util)" \
		discrete,100,11031.746,0,none,util:pending,
}

@test "the limit of the chip is not given for the power of the card" {
	add_xe
	put "$M/name" xe "$M/energy1_label" card "$M/energy1_input" 5000000 "$M/energy2_input" 4000000 \
		"$M/power2_max" 160000000 "$M/power1_rated_max" 190000000 "$M/power2_rated_max" 150000000
	same "$(values energy,power.limit,power.limit.default)" 5.000,,190.00
}

@test "in a guest, the id and the files tell the type" {
	add_gpu 0000:00:10.0 vfio-pci 8086 56a0
	add_gpu 0000:09:00.0 i915 8086 46a0
	add_gpu 0000:0a:00.0 xe 8086 e212
	mkdir -p "$D/tile0/gt0/engines"
	same "$(values type | xargs)" "discrete integrated virtual"
}

@test "an integrated GPU has the temperature of its package, and a card does not" {
	add_i915 0000:00:02.0
	add_i915
	put "$ROOT/sys/class/thermal/thermal_zone3/type" x86_pkg_temp \
		"$ROOT/sys/class/thermal/thermal_zone3/temp" 58000
	same "$(values temp,temp.limit)" $'58,\n,'
	local dir=$ROOT/sys/devices/platform/coretemp.0/hwmon/hwmon5
	put "$dir/temp1_label" 'Package id 0' "$dir/temp1_input" 57000 "$dir/temp1_crit" 100000
	same "$(values temp,temp.limit)" $'57,100\n,'
}

@test "an xe that is held out of its idle state has the load of its clients" {
	add_xe
	add_process 700 idle
	DRIVER=xe hold_drm 700 4 9 'drm-engine-rcs: 1000 ns'
	same "$(values util)" 0
}

@test "a GPU with virtual functions has the load of its guests, which perf and clients lack" {
	add_i915 0000:00:02.0
	add_i915_pmu i915
	put "$D/sriov_numvfs" 7
	same "$(standin values util,util.render)" 100,30
	add_xe
	add_xe_pmu
	add_process 700 idle
	put "$D/sriov_numvfs" 2
	same "$(standin values util -d 1)" 100
}

@test "where the clients are hidden, only a raised clock shows that such a GPU is busy" {
	add_xe
	add_process 700 idle
	in_pid_namespace
	run --separate-stderr values util
	same "$output,$stderr" 100,
	put "$GT/freq0/act_freq" 400
	run --separate-stderr values missing,util
	same "$output" util:denied,
}

@test "an idle xe gets no perf event and no scan" {
	add_xe
	add_xe_pmu
	put "$GT/gtidle/idle_status" gt-c6
	add_process 700 idle
	# A copy of one moment, whose counters may stand still.
	rm -r "${ROOT:?}"/{dev,etc}
	standin trace calls openat gpuq query -o util,util.render
	run ! grep -E 'proc/700|event_source' calls
	put "$GT/gtidle/idle_status" gt-c0 "$D/power/control" auto
	standin trace calls openat gpuq query -o util,util.render
	grep -q proc/700 calls
}

@test "xe's perf events are closed once it has idled for a while" {
	add_xe
	add_xe_pmu
	events '20 2 0' '20 3 1000'
	STANDIN_PERF=$PWD/perf LD_PRELOAD=$STANDINS/intel.so start gpuq watch -n 50 -H -f csv -o util.render >rows
	reopened() { [[ -e perf.log ]] && (($(wc -l <perf.log) > 2)); }
	eventually reopened
}

# A Max 1550 under Intel's own driver: two tiles with two compute engines each.
add_max() {
	add_gpu 0000:03:00.0 i915 8086 0bd5
	CARD=$D/drm/card0
	mkdir -p "$CARD"/engine/{ccs{0..3},bcs0}
	put "$M/name" i915 "$M/energy1_input" 9000000
	for tile in 0 1; do
		put "$CARD/gt/gt$tile/rps_act_freq_mhz" $((1600 - 700 * tile)) \
			"$D/hwmon/hwmon$((tile + 1))/name" "i915_gt$tile" \
			"$D/hwmon/hwmon$((tile + 1))/energy1_input" $((4000000 - 1000000 * tile))
		for file in correctable_eu_grf:2 "fatal_l3bank:$tile" engine_reset:50 driver_ggtt:60; do
			put "$CARD/gt/gt$tile/error_counter/${file%:*}" "${file#*:}"
		done
	done
	put "$CARD/gt/gt0/error_counter/gsc_correctable_sram_ecc" 1 \
		"$CARD/gt/gt0/error_counter/soc_fatal_hbm_ss1_3" 4
}

# add_max_client ID PID MIB
add_max_client() {
	local memory=$CARD/clients/$1/total_device_memory_buffer_objects
	put "$CARD/clients/$1/pid" "$2" "$CARD/clients/$1/busy/4" 5000 \
		"$memory/created_bytes" $(($3 * MIB)) "$memory/imported_bytes" "$MIB"
}

@test "a Max GPU's errors are those of every block and tile" {
	add_max
	same "$(values ecc.corrected,ecc.uncorrected)" 5,5
	put "$CARD/gt/gt1/error_counter/fatal_tlb" x
	same "$(values ecc.corrected,missing,ecc.uncorrected)" 5,ecc.uncorrected:invalid,
}

@test "a Max GPU's tiles are its partitions" {
	add_max
	render_node i915 "1 $((4 * GIB)) $((100 * MIB))" "1 $((4 * GIB)) $((28 * MIB))"
	same "$(standin values partition,freq,energy,mem.used,ecc.uncorrected --partitions)" \
		$',1600,9.000,128,5\n0,1600,4.000,100,4\n1,900,3.000,28,1'
}

@test "a GPU with one tile and a media GT has no partitions" {
	add_xe
	add_xe_media
	same "$(values index --partitions)" 0
}

@test "Intel's own driver tells anyone the memory in use" {
	add_max
	render_node i915 "1 $((8 * GIB)) 0"
	put "$CARD/lmem_total_bytes" $((8 * GIB)) "$CARD/lmem_avail_bytes" $((7 * GIB))
	same "$(standin values mem.used,mem.total)" 1024,8192
}

@test "Intel's own driver has its clients in sysfs, by thread" {
	add_max
	add_process 700 train
	hold 700 4 dri/renderD128
	hold 700 5 dri/renderD128
	mkdir -p "$P/task/705"
	add_max_client 3 700 100
	add_max_client 4 705 20
	add_max_client 5 '<700>' 999
	same "$(clients pid,mem.used,mem.shared,util.compute,kind)" 700,122,2,0,C
	gpuq snapshot copy
	same "$(clients pid,mem.used --sysroot copy)" 700,122
	in_pid_namespace
	run --separate-stderr clients pid,mem.used
	same "$output" 700,
}
