#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# GPU rows from NVML.

load common
load nvidia

# add_procfs VERSION: the module's files for the GPU at 0000:41:00.0.
add_procfs() {
	put "$ROOT/proc/driver/nvidia/version" \
		"NVRM version: NVIDIA UNIX Open Kernel Module for x86_64  $1  Release Build"$'\nGCC version:  gcc version 12.2.0' \
		"$ROOT/proc/driver/nvidia/gpus/0000:41:00.0/information" \
		$'Model: \t\t NVIDIA L40S\nIRQ:   \t\t 16\nGPU UUID: \t GPU-abcd\nVideo BIOS: \t 95.02.66.00.0b\nDevice Minor: \t 3'
}

has_line() { grep -qxF -- "$1" "$2"; }
ends_with() { [[ $(tail -n 1 "$2") == "$1" ]]; }

@test "identity comes from NVML" {
	add_nvidia 0000:41:00.0 "serial 1650123456789" "vbios 96.00.A5.00.01" "pstate 2"
	same "$(values name,uuid,serial,arch,driver.version,cuda.version,vbios,minor,pstate,type)" \
		"NVIDIA H100 80GB HBM3,GPU-11111111-2222-3333-4444-000000000000,1650123456789,sm_90,590.48.01,13.1,96.00.A5.00.01,0,P2,discrete"
}

@test "every reading comes out in gpuq's units" {
	add_nvidia 0000:41:00.0 "encoder 30" "decoder 55" "power_module 801000" "energy 123456789012" \
		"temp_memory 54" "temp_slowdown 89" "fan 104" "fan_rpm 1200 1850 900" "min_clock 345" \
		"max_clocks 2100 2085 2700 1900" "link 4 8" "max_link 5 16" "replays 7" "ecc 3 1 30 10" \
		"remapped 2 4 1 0"
	same "$(values util,util.mem,util.encode,util.decode,util.video)" 87,11,30,55,55
	same "$(values mem.used,mem.free,mem.total,mem.percent)" 19818,61262,81559,24.3
	same "$(values power,power.package,power.limit,energy)" 631.95,801.00,700.00,123456789.012
	same "$(values temp,temp.mem,temp.limit,fan,fan.rpm)" 59,54,89,104,1850
	same "$(values freq,freq.sm,freq.mem,freq.video,freq.min,freq.max,freq.mem.max)" \
		1980,1965,2619,1545,345,2100,2700
	same "$(values pcie.gen,pcie.width,pcie.gen.max,pcie.width.max,pcie.replays)" 4,8,5,16,7
	same "$(values ecc.corrected,ecc.uncorrected,remap.pending,remap.failed)" 3,1,1,0
}

@test "only the calls that the fields need are made" {
	add_nvidia
	values freq,temp
	same "$(nvml_calls | grep -v Shutdown | xargs)" \
		"nvmlInit_v2 nvmlDeviceGetCount_v2 nvmlDeviceGetHandleByPciBusId_v2 nvmlDeviceGetTemperatureV nvmlDeviceGetClockInfo"
}

@test "NVML is not started for fields that sysfs and procfs have, or that it lacks" {
	add_nvidia
	add_procfs 580.82.07
	same "$(values name,uuid,vbios,minor,driver.version,voltage)" \
		"NVIDIA L40S,GPU-abcd,95.02.66.00.0B,3,580.82.07,"
	same "$(nvml_calls)" ""
}

@test "placeholders in procfs give way to NVML" {
	add_nvidia 0000:41:00.0 "vbios 96.00.A5.00.01"
	add_procfs 590.48.01
	put "$ROOT/proc/driver/nvidia/gpus/0000:41:00.0/information" \
		$'Model: \t\t Unknown\nVideo BIOS: \t ??.??.??.??.??'
	same "$(values name,vbios)" "NVIDIA H100 80GB HBM3,96.00.A5.00.01"
}

@test "a stream starts NVML once, and does not keep asking for what is unsupported" {
	add_nvidia 0000:41:00.0
	add_nvidia 0000:61:00.0
	gpuq watch -n 10 -c 30 -o power,fan >/dev/null
	same "$(nvml_calls Init)" nvmlInit_v2
	(($(nvml_calls PowerUsage | wc -l) >= 60 && $(nvml_calls FanSpeed | wc -l) < 20))
}

@test "an idle or application-clocked GPU is not throttled" {
	add_nvidia 0000:41:00.0 "reasons 0x113"
	add_nvidia 0000:42:00.0 "reasons 0x24"
	add_nvidia 0000:43:00.0 "reasons 0x88"
	add_nvidia 0000:44:00.0 "reasons 0x8"
	add_nvidia 0000:45:00.0 "reasons 0x400"
	same "$(values throttle,throttle.detail | xargs)" \
		"none,none power+thermal,sw_power_cap+sw_thermal_slowdown power,hw_slowdown+hw_power_brake_slowdown other,hw_slowdown none,0x400"
}

@test "driver 470 answers through the older calls" {
	use_nvml 470.256.02
	add_nvidia 0000:41:00.0 "reasons 4" "fan_rpm 1000" "power_module 1"
	same "$(values mem.used,mem.total,temp,throttle,fan.rpm,power.package,missing)" \
		'20297,81559,59,power,,,"fan.rpm:unsupported,power.package:unsupported"'
	contains "$(gpuq fields -d 0)" "counts the driver's reserve as used"
}

@test "a struct version that the library refuses falls back to the older call" {
	add_nvidia 0000:41:00.0 "fail *MemoryInfo_v2 25" "fail *TemperatureV 25"
	same "$(values mem.used,temp)" 20297,59
}

@test "sentinels and impossible readings are invalid, not clamped" {
	add_nvidia 0000:41:00.0 "util 4294967295 0" "temp 4278190080" "power 590000" "power_limit 35000"
	same "$(values power.limit,util,temp,power,missing)" \
		'35.00,,,,"util:invalid,temp:invalid,power:invalid"'
	same "$(values power,missing)" ,power:invalid
	nvml "power 41000" "energy -1" "memory 1GiB 0 -1"
	same "$(values power,energy,mem.used,missing)" '41.00,,,"energy:invalid,mem.used:invalid"'
}

@test "a sensor that reads 0 and a threshold given as a margin are unsupported" {
	add_nvidia 0000:41:00.0 "temp_memory 0" "temp_slowdown -2" "pstate 32" "fan 0" "link 0 0"
	same "$(values pcie.gen,missing)" ,pcie.gen:unsupported
	same "$(values fan,temp.mem,temp.limit,pstate,missing)" \
		'0,,,,"temp.mem:unsupported,temp.limit:unsupported,pstate:unsupported"'
}

@test "the driver's reserve is not memory in use" {
	add_nvidia 0000:41:00.0 "memory 25769803776 322961408 0"
	same "$(values mem.used,mem.free,mem.total)" 0,24268,24576
}

@test "each failure has its own reason, and costs one value" {
	add_nvidia 0000:41:00.0 "memory !4" "util !3" "fan !26" "energy !999" "temp 47"
	run -0 values temp,mem.used,mem.total,util,fan,energy,missing
	same "$output" \
		'47,,,,,,"mem.used:denied,mem.total:denied,util:unsupported,fan:unsupported,energy:invalid"'
}

@test "a GB10's share of system memory is not its own memory, and it has no link" {
	add_pci 000f:01:00.0 nvidia 10de 2e12
	put "$D/current_link_speed" "2.5 GT/s PCIe" "$D/current_link_width" 1
	nvml_gpu 000f:01:00.0 "memory 120GiB 0 9GiB" "link 1 1"
	same "$(values type,util,mem.used,mem.total,pcie.gen)" integrated,87,,,
}

@test "a Thor has its clocks from devfreq and its temperature from its zone, also in a snapshot" {
	add_pci 0000:01:00.0 nvidia 10de 2b00
	nvml_gpu 0000:01:00.0 "temp !3" "clocks !3"
	put "$ROOT/sys/class/devfreq/gpu-gpc-0/cur_freq" 1575000000 \
		"$ROOT/sys/class/devfreq/gpu-nvd-0/cur_freq" 315000000 \
		"$ROOT/sys/class/thermal/thermal_zone1/type" gpu-thermal \
		"$ROOT/sys/class/thermal/thermal_zone1/temp" 44000
	same "$(values util,freq,freq.video,temp)" 87,1575,315,44
	gpuq snapshot copy
	same "$(GPUQ_NVML='' values util,freq,freq.video,temp --sysroot copy)" 87,1575,315,44
}

@test "a vGPU is virtual by the name of its profile, without NVML" {
	local model
	add_nvidia
	add_procfs 550.90.07
	for model in "NVIDIA A10-4Q:virtual" "GRID A100-2-10C:virtual" "GRID P4-2B4:virtual" \
		"NVIDIA A100-SXM4-80GB:discrete" "Quadro T2000 with Max-Q Design:discrete"; do
		put "$ROOT/proc/driver/nvidia/gpus/0000:41:00.0/information" "Model: ${model%:*}"
		same "${model%:*}:$(values type)" "$model"
	done
	same "$(nvml_calls)" ""
}

@test "a name that is not UTF-8 comes out as valid text" {
	add_nvidia 0000:41:00.0 $'name \xf8GPU\x1b'
	same "$(values name)" $'\xef\xbf\xbdGPU\xef\xbf\xbd'
}

@test "readings are matched by address, not by NVML's index" {
	add_pci 0000:41:00.0 nvidia 10de 2330
	add_pci 0000:0c:00.0 nvidia 10de 2330
	add_nvidia 0000:61:00.0 "temp 61"
	nvml_gpu 0000:0C:00.0 "temp 12"
	run -0 --separate-stderr values index,temp,missing
	same "$(xargs <<<"$output")" "0,12, 1,,temp:denied 2,61,"
	contains "$stderr" "container"
}

@test "a GPU is found by index when the lookup by address fails" {
	use_nvml
	nvml "fail *ByPciBusId_v2 999"
	add_nvidia 0000:41:00.0 "temp 41"
	add_nvidia 0000:61:00.0 "temp 61"
	same "$(values temp | xargs)" "41 61"
}

@test "one lost GPU keeps its row and costs the others nothing" {
	local code
	add_nvidia 0000:41:00.0
	add_nvidia 0000:51:00.0 "fail nvmlDevice* CODE"
	add_nvidia 0000:61:00.0
	cp "$NVML_STANDIN" template
	for code in 15 999; do
		put "$NVML_STANDIN" "$(sed "s/CODE/$code/" template)"
		run -3 --separate-stderr values index,pci,state,temp,missing
		same "$(xargs <<<"$output")" \
			"0,0000:41:00.0,active,59, 1,0000:51:00.0,lost,,temp:lost 2,0000:61:00.0,active,59,"
	done
	run -3 --separate-stderr values state
	same "$(xargs <<<"$output")" "active lost active"
}

@test "a GPU that is lost during a stream comes back after its reset" {
	add_nvidia
	start gpuq watch -n 20 -f csv -o state,temp >rows 2>/dev/null
	eventually has_line active,59 rows
	nvml "fail nvmlDevice* 15"
	eventually has_line lost, rows
	nvml "temp 30"
	nvml_drop ^fail
	eventually has_line active,30 rows
}

@test "a call that never returns costs that GPU alone, and is not made again" {
	add_nvidia 0000:41:00.0 "hang *UtilizationRates"
	add_nvidia 0000:61:00.0
	start gpuq watch -n 20 --deadline 300ms -f csv -o index,state,util >rows 2>/dev/null
	eventually has_line 0,timeout, rows
	eventually has_line 1,active,87 rows
	same "$(nvml_calls 'Rates 0000:41')" nvmlDeviceGetUtilizationRates
	nvml_drop ^hang
	eventually has_line 0,active,87 rows
}

@test "a start that never ends costs NVIDIA's values and no others" {
	add_amd
	use_nvml
	nvml "hang nvmlInit_v2"
	add_nvidia
	run -3 --separate-stderr values state,temp --deadline 400ms
	same "$(xargs <<<"$output")" "active,45 timeout,"
}

@test "a slow start is given longer than a reading" {
	use_nvml
	nvml "slow nvmlInit_v2 1200"
	add_nvidia
	same "$(values temp --deadline 1s)" 59
}

@test "a crash costs NVIDIA's values and no others" {
	add_amd
	add_nvidia 0000:41:00.0 "crash *TemperatureV"
	run -3 --separate-stderr values state,temp
	same "$(xargs <<<"$output")" "active,45 lost,"
}

@test "a banner reaches neither stdout nor stderr" {
	use_nvml
	nvml "banner WARNING"
	add_nvidia
	run -0 values temp
	same "$output" 59
}

@test "a mismatch is named once with both versions, and every GPU is still listed" {
	add_amd
	use_nvml
	nvml "fail nvmlInit_v2 18"
	add_nvidia 0000:41:00.0
	add_nvidia 0000:61:00.0
	add_procfs 550.127.05
	cp "$GPUQ_NVML" libnvidia-ml.so.580.82.07
	ln -s libnvidia-ml.so.580.82.07 libnvidia-ml.so.1
	GPUQ_NVML=$PWD/libnvidia-ml.so.1
	run -0 --separate-stderr gpuq watch -n 10 -c 3 -H -f csv -o pci,temp
	same "${lines[*]:0:3}" "0000:03:00.0,45 0000:41:00.0, 0000:61:00.0,"
	same "${#stderr_lines[@]}" 1
	contains "$stderr" "mismatch: the library is 580.82.07 but the loaded NVIDIA module is 550.127.05"
	(($(nvml_calls Init | wc -l) < 3))
}

@test "each failure to start names its cause" {
	use_nvml
	nvml "fail nvmlInit_v2 9"
	add_nvidia
	run -0 values temp,missing
	contains "$output" "module is not loaded"
	contains "$output" "temp:unsupported"

	sed -i 's/_v2 9/_v2 17/' "$NVML_STANDIN"
	run -0 values temp,missing
	contains "$output" "denied access"
	contains "$output" "temp:denied"

	sed -i 's/_v2 17/_v2 999/' "$NVML_STANDIN"
	run -0 values temp,missing
	contains "$output" "temp:denied"

	sed -i 's/_v2 999/_v2 10/' "$NVML_STANDIN"
	run -3 values state,missing,temp
	contains "$output" "timeout,temp:timeout"

	sed -i 's/^fail .*/without nvmlInit_v2/' "$NVML_STANDIN"
	contains "$(values temp 2>&1)" "is not NVML"
	contains "$(GPUQ_NVML=$PWD/absent.so values temp 2>&1)" "absent.so: cannot open shared object file"
}

@test "a stream picks up a driver that starts late, identity and all" {
	use_nvml
	nvml "fail nvmlInit_v2 9"
	add_nvidia
	start gpuq watch -n 20 -f csv -o arch,temp >rows 2>/dev/null
	eventually has_line , rows
	nvml_drop ^fail
	eventually has_line sm_90,59 rows
}

@test "under a sysroot no library is loaded unless one is named" {
	add_nvidia
	cp "$GPUQ_NVML" libnvidia-ml.so.1
	unset GPUQ_NVML
	LD_LIBRARY_PATH=$PWD run -0 --separate-stderr values pci,temp
	same "$output" 0000:41:00.0,
	contains "$stderr" GPUQ_NVML
	same "$(nvml_calls)" ""
}

@test "a sleeping GPU starts no NVML, and procfs is read only where that does not wake it" {
	add_nvidia
	put "$D/power/runtime_status" suspended
	add_procfs 580.82.07
	same "$(values state,driver.version,uuid,temp,missing)" 'asleep,580.82.07,,,"uuid:asleep,temp:asleep"'
	add_procfs 590.48.01
	same "$(values state,uuid,name)" "asleep,GPU-abcd,NVIDIA L40S"
	same "$(nvml_calls)" ""
	same "$(values temp --wake)" 59
}

@test "a GPU that falls asleep under NVML is not woken by a shutdown, and is read when it wakes" {
	add_nvidia
	start gpuq watch -n 20 -f csv -o state,temp >rows
	eventually ends_with active,59 rows
	put "$D/power/runtime_status" suspended
	eventually ends_with asleep, rows
	put "$D/power/runtime_status" active
	eventually ends_with active,59 rows
	same "$(nvml_calls 'Init|Shutdown' | xargs)" nvmlInit_v2
}

@test "GPUs that only NVML shows are listed, with one start of the library" {
	nvml_gpu 0000:41:00.0 "temp 41"
	nvml_gpu 0000:61:00.0 "temp 61"
	same "$(values index,pci,pci.id,vendor,driver,type,temp | xargs)" \
		"0,0000:41:00.0,10de:2330,nvidia,nvidia,discrete,41 1,0000:61:00.0,10de:2330,nvidia,nvidia,discrete,61"
	same "$(nvml_calls Init)" nvmlInit_v2
}

@test "a GPU that only NVML shows is listed after those of sysfs, and can be chosen" {
	add_nvidia 0000:41:00.0 "temp 41"
	nvml_gpu 0000:21:00.0 "temp 21"
	same "$(values index,pci,temp | xargs)" "0,0000:41:00.0,41 1,0000:21:00.0,21"
	same "$(values temp -d nvidia | xargs)" "41 21"
	same "$(values temp -d 0)" 41
	same "$(values temp -d 1)" 21
	same "$(values temp -d 0,1 | xargs)" "41 21"
	same "$(values temp -d 21:00.0)" 21
	same "$(values temp -d GPU-11111111-2222-3333-4444-000000000001)" 21
	same "$(gpuq watch -n 10 -c 2 -H -f csv -o temp | xargs)" "41 21 41 21"
	same "$(gpuq smi -L | wc -l)" 2
}

@test "a GPU that only NVML shows is listed when sysfs shows as many others" {
	add_pci 0000:41:00.0 nvidia 10de 2330
	nvml_gpu 0000:61:00.0
	same "$(values pci,temp | xargs)" "0000:41:00.0, 0000:61:00.0,59"
}

@test "NVML is not started just to look for more GPUs than sysfs shows" {
	add_amd
	add_nvidia
	nvml_gpu 0000:61:00.0
	same "$(values index | xargs)" "0 1"
	same "$(values temp -d amd)" 45
	put "$D/power/runtime_status" suspended
	same "$(values state | xargs)" "active asleep"
	run -4 values temp -d 2
	same "$(nvml_calls)" ""
}

@test "looking for more GPUs touches none that sleeps, and does not ask a stuck one again" {
	add_nvidia 0000:41:00.0
	add_nvidia 0000:51:00.0 "hang *UtilizationRates"
	nvml_gpu 0000:61:00.0
	run -3 --separate-stderr values state,util --deadline 400ms
	same "$(xargs <<<"$output")" "active,87 timeout,"
	same "$(nvml_calls 'Init|Rates 0000:51' | xargs)" "nvmlInit_v2 nvmlDeviceGetUtilizationRates"

	put "$D/power/runtime_status" suspended "$NVML_STANDIN_LOG" ""
	same "$(values state,util | xargs)" "active,87 asleep,"
	same "$(nvml_calls 0000:51)" ""
}

@test "a lost GPU is not listed twice when NVML shows more than sysfs" {
	add_nvidia 0000:41:00.0
	add_nvidia 0000:51:00.0 "fail nvmlDevice* 15"
	nvml_gpu 0000:61:00.0
	run -3 --separate-stderr values pci,state
	same "$(xargs <<<"$output")" "0000:41:00.0,active 0000:51:00.0,lost 0000:61:00.0,active"
}

@test "a lost GPU that only NVML shows does not renumber the others" {
	nvml_gpu 0000:41:00.0
	nvml_gpu 0000:51:00.0 "fail nvmlDevice* 15"
	nvml_gpu 0000:61:00.0
	run -3 --separate-stderr values index,pci,state
	same "$(xargs <<<"$output")" "0,0000:41:00.0,active 1,,lost 2,0000:61:00.0,active"
}

@test "where sysfs hides the driver, a lost GPU is listed once and the rest outlast a hot-plug" {
	add_pci 0000:41:00.0 "" 10de 2330
	add_pci 0000:61:00.0 "" 10de 2330
	nvml_gpu 0000:41:00.0 "fail nvmlDevice* 15"
	nvml_gpu 0000:61:00.0
	run -3 --separate-stderr values pci,state
	same "$(xargs <<<"$output")" "0000:41:00.0,lost 0000:61:00.0,active"

	start gpuq watch -n 20 -f csv -o index,temp >rows 2>/dev/null
	eventually has_line 1,59 rows
	add_amd
	eventually has_line 2,45 rows
	run -1 has_line 1, rows
}

@test "GPUs with no address at all are told apart by index" {
	use_nvml
	nvml "fail *PciInfo_v3 3"
	nvml_gpu 0000:41:00.0 "temp 41"
	nvml_gpu 0000:61:00.0 "temp 61"
	same "$(values index,pci,temp | xargs)" "0,,41 1,,61"
}

@test "MIG instances have rows of their own, across gaps in their numbers" {
	add_nvidia 0000:41:00.0 "util !3" \
		"mig 0" "uuid MIG-a" "name H100 MIG 3g.40gb" "instance 2 0" "memory 40448MiB 0 11091MiB" \
		"mig 3" "uuid MIG-b" "name H100 MIG 1g.10gb" "instance 9 0" "memory 9984MiB 0 9MiB"
	run -0 values index,partition,uuid,mem.used,mem.total,util,power --partitions
	same "${lines[0]}" 0,,GPU-11111111-2222-3333-4444-000000000000,19818,81559,,631.95
	same "${lines[*]:1}" "0,0,MIG-a,11091,40448,, 0,3,MIG-b,9,9984,,"
	same "$(values partition)" '""'
}
