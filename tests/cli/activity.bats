#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Activity, the shares of time throttled, settings and wear, on each vendor that has them.

load common
load nvidia
load amdgpu

add_instances() {
	add_nvidia 0000:41:00.0 "mig 0" "instance 1 0" "activity 900 0 600 0 0 0 0" \
		"mig 1" "instance 1 1" "mig 2" "instance 5 0" "activity 200 0 100 0 0 0 0"
}

@test "activity is GPM's, and a metric that fails is missing alone" {
	add_nvidia 0000:41:00.0 "activity 910 420 630 40 150 60 370"
	same "$(values activity.sm,activity.occupancy,activity.tensor,activity.fp16,activity.fp32,activity.fp64,activity.mem)" \
		91,42,63,4,15,6,37
	nvml "activity 910 !4 1200 -10 0 0 0"
	same "$(values activity.sm,activity.occupancy,activity.tensor,activity.fp16,missing)" \
		'91,,,,"activity.occupancy:denied,activity.tensor:invalid,activity.fp16:invalid"'
}

@test "a GPU without GPM is not sampled, and one that fails when sampled says why" {
	add_nvidia
	same "$(values activity.sm,missing)" ,activity.sm:unsupported
	same "$(nvml_calls Gpm)" nvmlGpmQueryDeviceSupport
	nvml "activity 1 1 1 1 1 1 1" "fail nvmlGpmSampleGet 4"
	same "$(values util,activity.sm,missing)" 87,,activity.sm:denied
	same "$(nvml_calls SampleFree | wc -l)" "$(nvml_calls SampleAlloc | wc -l)"
}

@test "a stream faster than GPM allows repeats its figures, and follows a change" {
	add_nvidia 0000:41:00.0 "activity 500 0 0 0 0 0 0"
	start gpuq watch -n 10ms -H -f csv -o activity.sm,missing >rows
	eventually has_lines rows 20
	nvml "activity 700 0 0 0 0 0 0"
	eventually grep -qx 70, rows
	run -1 grep -vxE '[57]0,' rows
	same "$(nvml_calls SampleAlloc | wc -l)" 2
}

@test "each MIG instance has the activity of its GPU instance, until that goes" {
	add_instances
	same "$(values partition,activity.sm,activity.tensor --partitions -w 'partition >= 0')" \
		$'0,90,60\n1,90,60\n2,20,10'
	put "$NVML_STANDIN_LOG" ""
	start gpuq watch -n 50ms -H -f csv --partitions -w 'partition >= 0' -o activity.sm >rows
	eventually grep -qx 20 rows
	local before
	before=$(nvml_calls SampleFree | wc -l)
	put "$NVML_STANDIN" "$(sed '/^mig 2/,$d' "$NVML_STANDIN")"
	freed() { (($(nvml_calls SampleFree | wc -l) >= before + 2)); }
	eventually freed
}

@test "a snapshot plays back the activity of GPUs and instances, and the retired pages" {
	put "$ROOT/dev/nvidiactl" "" "$ROOT/dev/nvidia0" "" "$ROOT/dev/nvidia1" ""
	add_instances
	add_nvidia 0000:42:00.0 "activity 330 0 !4 0 0 0 0" "retired 2 1 0"
	look() {
		values index,partition,activity.sm,activity.tensor,missing --partitions
		gpuq smi --query-retired-pages=retired_pages.address,retired_pages.timestamp
	}
	local live
	live=$(look)
	contains "$live" "1,,33,,"
	contains "$live" "0x000000000005d05e, 1700000000"
	gpuq snapshot copy
	unset GPUQ_NVML NVML_STANDIN
	same "$(GPUQ_SYSROOT=$PWD/copy look)" "$live"
}

@test "NVIDIA's shares of time come from the counters that each driver has" {
	local fast=0+9000000000/s slow=0+100000/s driver
	for driver in 580.65.06 590.48.01; do
		use_nvml $driver
		nvml_gpu 0000:41:00.0 "held $slow $slow 0 $slow $fast $slow"
		same "$(values throttle.power,throttle.thermal)" 0,100
		nvml "held $slow $slow $fast $slow $slow $fast"
		same "$(values throttle.power,throttle.thermal)" 100,0
	done
	use_nvml 550.54.15
	nvml_gpu 0000:41:00.0 "held $fast !3 0 $fast $fast $fast"
	same "$(values throttle.power,throttle.thermal,missing)" 100,,throttle.thermal:unsupported
}

@test "a GPU that fails every call for activity or throttled time is in error" {
	add_nvidia 0000:41:00.0 "activity 1 1 1 1 1 1 1" "fail nvmlGpmSampleGet 999" \
		"fail nvmlDeviceGetFieldValues 999"
	run -3 --separate-stderr values state,activity.sm,throttle.power
	same "$output" error,,
}

@test "an Instinct's shares are its residencies over its ticks" {
	add_mi300
	put_metrics 1 6 1664 32:32=5000 36:32=0 40:32=10 44:32=0 48:32=0 52:32=0
	start gpuq watch -n 20ms -H -f csv -o throttle,throttle.power,throttle.thermal >rows
	eventually has_lines rows 1
	put_metrics 1 6 1664 32:32=6000 36:32=0 40:32=260 44:32=100 48:32=0 52:32=400
	eventually grep -qx power+thermal,25,40 rows
}

@test "status bits and an APU's residencies give no share of time" {
	add_full_card
	add_apu
	put_metrics 3 0 264 228:32=28 232:32=100 248:32=0
	same "$(values throttle.power,activity.mem,missing | sort -u)" \
		',,"throttle.power:unsupported,activity.mem:unsupported"'
}

@test "NVIDIA's settings and wear" {
	add_nvidia 0000:41:00.0 "persistence 1" "ecc_mode 1 0" "mig_mode 0 1" "compute_mode 3" \
		"power_default 700000" "power_range 200000 750000" "temp_margin -2" "ecc 3 0 9 1" \
		"remapped 4 2 0 0"
	same "$(values mode.persistence,mode.ecc,mode.mig,mode.compute)" on,on,off,exclusive_process
	same "$(values power.limit.default,power.limit.lowest,power.limit.highest,temp.margin,mem.reserved)" \
		700.00,200.00,750.00,-2,479
	same "$(values ecc.corrected.lifetime,ecc.uncorrected.lifetime,remap.corrected,remap.uncorrected)" 9,1,4,2
	gpuq check 'mode.ecc = on'
	nvml "compute_mode 9"
	same "$(values mode.compute,missing)" ,mode.compute:unsupported
}

@test "AMD's settings and wear; the margin is that of the sensor nearest to its limit" {
	add_mi300
	put_metrics 1 6 1664 14:16=37
	put "$M/temp3_crit" 85000 "$D/ras/features" "feature mask: 0x3ffb" \
		"$M/power1_cap_default" 750000000 "$M/power1_cap_min" 0 "$M/power1_cap_max" 760000000 \
		"$D/ras/gpu_vram_bad_pages" $'0x01 : 0x1000 : R\n0x02 : 0x1000 : P\n0x03 : 0x1000 : F'
	same "$(values mode.ecc,temp.margin,remap.uncorrected,activity.mem)" on,45,2,37
	same "$(values power.limit.default,power.limit.lowest,power.limit.highest)" 750.00,0.00,760.00
	put "$D/ras/features" "feature mask: 0x3ffa" "$M/temp3_crit" -273150
	same "$(values mode.ecc,temp.margin)" off,53
	put "$D/ras/features" nonsense "$M/temp2_input" nonsense
	same "$(values mode.ecc,temp.margin,missing)" ',,"mode.ecc:invalid,temp.margin:invalid"'
}

@test "Intel's default power limit and margin" {
	add_gpu 0000:03:00.0 xe 8086 e20b
	put "$M/name" xe "$M/power2_rated_max" 190000000 \
		"$M/temp2_label" pkg "$M/temp2_input" 60000 "$M/temp2_crit" 100000
	add_gpu 0000:04:00.0 i915 8086 56a0
	put "$M/name" i915 "$M/power1_rated_max" 225000000
	same "$(values power.limit.default,temp.margin)" $'190.00,40\n225.00,'
}

@test "record and prometheus read no activity, settings or wear unless asked" {
	add_nvidia 0000:41:00.0 "activity 1 1 1 1 1 1 1" "persistence 1"
	gpuq record -c 1 run.gpuq
	gpuq query -f prometheus >metrics
	same "$(nvml_calls 'Gpm|Persistence|DefaultLimit|Constraints|Margin')" ""
	contains "$(cat run.gpuq)" throttle.power
}
