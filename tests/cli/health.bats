#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# The fields health and health.detail, and what doctor, the overview and the metrics make of them.
load common
load amdgpu
load nvidia

SLOT=0000:40:01.0
XID='NVRM: Xid (PCI:0000:41:00):'
AMD='amdgpu 0000:03:00.0:'

verdict() { values health,health.detail "$@" 2>/dev/null | paste -sd' '; }
node_check() { gpuq check -d discrete --need "$1" -f csv 'health != fault'; }

# The same as verdict, put together from doctor's rows that have a cause and a remedy.
explained() {
	gpuq doctor -Hf csv -o result,cause -w 'cause is not missing and remedy is not missing' \
		-s cause 2>/dev/null | awk -F, '
		level != "fault" { level = $1 }
		$2 != last { causes = causes (last ? "+" : "") $2; last = $2 }
		END { print NR ? level "," causes : "ok,none" }'
}

# kmsg SECONDS TEXT: adds a record to the machine's log.
kmsg() {
	touch "$ROOT/dev/kmsg"
	echo "3,$(wc -l <"$ROOT/dev/kmsg"),$(($1 * 1000000)),-;$2" >>"$ROOT/dev/kmsg"
}

# add_slotted [LINE]...: a busy H100 below a root port of x16.
add_slotted() {
	add_pci 0000:41:00.0 nvidia 10de 2330 030200 $SLOT
	put "$D/../vendor" 0x8086 "$ROOT/dev/nvidiactl" '' "$ROOT/dev/nvidia0" ''
	put_link "$D/.." 32.0 16
	nvml_gpu 0000:41:00.0 'link 5 16' 'max_link 5 16' "$@"
}

# each_case: stdin has lines of VERDICT|SCRIPT LINE|..., each tried on the last GPU.
each_case() {
	local script case
	script=$(cat "$NVML_STANDIN")
	while IFS='|' read -ra case; do
		put "$NVML_STANDIN" "$script"
		nvml "${case[@]:1}"
		same "${case[*]:1}: $(verdict)" "${case[*]:1}: ${case[0]}"
		same "${case[*]:1}: $(explained)" "${case[*]:1}: ${case[0]}"
	done
}

@test "no captured machine or server has a fault or a warning" {
	need_shared
	local tree
	for tree in "$SHARED"/machines/*.tree "$SHARED"/servers/*.tree; do
		rm -rf "$ROOT"
		python3 "$SHARED/tools/unpack-machine" "$tree" "$ROOT"
		same "$tree $(values driver,health,health.detail --window 1ms | grep -v ,ok,none$ |
			grep -v ^nvidia,,$)" "$tree "
	done
}

@test "what healthy NVIDIA GPUs do is no cause" {
	add_slotted
	each_case <<-'EOF'
		ok,none|reasons 0x4
		ok,none|reasons 0x8
		ok,none|power !999|clocks !999
		ok,none|util 0 0|link 1 8
		ok,none|pstate 8|link 1 16
		ok,none|ecc 900 0 900 3|remapped 2 1 0 0|recovery 0
		ok,none|nvlink 0-11 0
		ok,none|nvlink 0-17 1 switch 26562|fabric 3 0
	EOF
}

@test "each sign of a sick NVIDIA GPU has its cause" {
	add_slotted
	each_case <<-'EOF'
		fault,lost|fail nvmlDevice* 15
		fault,error|fail nvmlDeviceGet[ACEFGMPRSTUV]* 999|fail nvmlDeviceValidateInforom 999
		fault,error|fail nvmlDeviceGet[CMPU]* 999|temp !999|ecc 0 0
		fault,error|temp !999|power !999|clocks !999|util !999
		fault,error|temp !10|power !10|clocks !10
		fault,error|fan !8|fail nvmlDeviceGetPowerUsage 8
		fault,ecc|ecc 0 1
		fault,ecc|sram 0 0 0 9 0 0 0 0 0 1
		fault,remap|remapped 0 8 0 1
		fault,remap|repairs 0 0 1
		fault,ecc+reset|ecc 0 1|remapped 0 1 1 0
		fault,reset|retired 0 1 1
		fault,reset|repairs 1 0 0
		fault,reset|repairs 0 1 0
		fault,reset|recovery 1
		fault,reset|recovery 2
		fault,reset|recovery 9
		fault,reset|temp !16
		fault,slowdown+thermal|reasons 0x48
		fault,slowdown|reasons 0x88
		fault,link|nvlink 0-17 0|fabric 3 0
		fault,link|nvlink 0-17 1 switch 26562|fabric 3 999
		warning,link|nvlink 0-17 1 switch 26562|fabric 2 0
		warning,thermal|reasons 0x20
		warning,pcie|link 5 8
		warning,pcie|link 3 16
		warning,inforom|fail nvmlDeviceValidateInforom 14
	EOF
}

@test "a GPU that hangs is a fault" {
	add_amd
	rm "$M/temp1_input" && mkfifo "$M/temp1_input"
	same "$(verdict --deadline 200ms)" fault,timeout
}

@test "links are compared within a model, whichever GPUs are selected" {
	add_nvidia 0000:41:00.0 'nvlink 0-17 1 switch 26562'
	add_nvidia 0000:42:00.0 'nvlink 0-15 1 switch 26562' 'nvlink 16-17 0'
	add_nvidia 0000:43:00.0 'nvlink 0-17 0'
	add_nvidia 0000:44:00.0 'nvlink 0-11 1 switch 25000'
	put "$D/device" 0x20b0
	same "$(verdict)" "ok,none fault,link ok,none ok,none"
	same "$(verdict -d 1)" fault,link
	same "$(gpuq watch -d 1 -n 10ms -c 2 -H -o health.detail | xargs)" "link link"
}

@test "a hypervisor's root port says nothing of the link, and fatal bus errors are a warning" {
	add_slotted 'link 3 8'
	put "$D/../vendor" 0x1b36
	same "$(verdict)" ok,none
	put "$D/aer_dev_correctable" 'TOTAL_ERR_COR 70' "$D/aer_dev_fatal" 'TOTAL_ERR_FATAL 0'
	same "$(verdict)" ok,none
	put "$D/aer_dev_fatal" 'TOTAL_ERR_FATAL 1'
	same "$(verdict)" warning,pcie
}

@test "the node check fails without a driver, a library that fits, or a GPU" {
	use_nvml
	add_nvidia 0000:41:00.0 && add_nvidia 0000:42:00.0
	run -0 node_check 2
	run -1 node_check 3
	GPUQ_NVML=$PWD/absent.so run -1 node_check 2
	contains "$output" $'\n1,0000:42:00.0,active,fault,driver,'
	for code in 9 18 28; do
		nvml_drop '^fail' && put "$NVML_STANDIN" "fail nvmlInit_v2 $code"$'\n'"$(cat "$NVML_STANDIN")"
		same "$code $(verdict)" "$code fault,driver fault,driver"
	done
	nvml_drop '^fail'
	add_pci 0000:43:00.0 '' 10de 2330 030200
	run -1 node_check 3
	contains "$output" $'\n2,0000:43:00.0,active,fault,driver,'
}

@test "a GPU that NVML omits is a fault only if its node may be used" {
	add_nvidia 0000:41:00.0
	add_pci 0000:42:00.0 nvidia 10de 2330 030200
	put "$ROOT/proc/driver/nvidia/gpus/0000:42:00.0/information" 'Device Minor: 1' \
		"$ROOT/dev/nvidiactl" ''
	same "$(values health,missing -d 1 2>/dev/null)" ,health:denied
	run -1 node_check 2
	put "$ROOT/dev/nvidia1" ''
	same "$(verdict)" "ok,none fault,driver"
	same "$(explained)" fault,driver
	chmod 0 "$ROOT/dev/nvidia1"
	same "$(without_privilege gpuq -d 1 -o missing,health -f csv -H 2>/dev/null)" health:denied,
}

@test "a GPU that is passed through, or whose NVML is not tried, has no health" {
	add_pci 0000:03:00.0 vfio-pci 10de 2330
	add_pci 0000:04:00.0 nvidia 10de 2330
	same "$(values health,missing 2>/dev/null)" $',health:unsupported\n,health:unsupported'
}

@test "a sleeping GPU is ok, and stays asleep" {
	add_nvidia
	put "$D/power/runtime_status" suspended
	same "$(verdict)" ok,none
	same "$(nvml_calls)" ""
}

@test "the link of a sleeping GPU is not read, since that wakes its port" {
	add_full_card
	put "$D/power/runtime_status" suspended
	trace calls openat gpuq query -o health
	run ! grep -E '_link_(width|speed)' calls
}

@test "a card that fills a narrow slot is ok, though NVML gives the card's lanes as the most" {
	add_slotted
	put_link "$D/.." 32.0 8
	each_case <<-'EOF'
		ok,none|link 5 8
		warning,pcie|link 5 4
	EOF
	contains "$(gpuq doctor -f csv)" "the link is x4, but card and slot allow x8"
}

@test "an Instinct's uncorrected errors are a fault" {
	add_mi300
	same "$(verdict)" ok,none
	put "$D/ras/gfx_err_count" $'ue: 1\nce: 0'
	same "$(verdict)" fault,ecc
}

@test "an Instinct's PROCHOT is a slowdown while it lasts, and its other limits are not" {
	add_mi300
	put_metrics 1 6 1664 32:32=5000 36:32=70 40:32=10 44:32=0
	start gpuq watch -n 20ms -H -f csv -o throttle.detail,health,health.detail >rows
	eventually has_lines rows 1
	put_metrics 1 6 1664 32:32=6000 36:32=70 40:32=900 44:32=0
	eventually grep -qx ppt,ok,none rows
	put_metrics 1 6 1664 32:32=7000 36:32=70 40:32=900 44:32=500
	eventually grep -qx socket_thm,warning,thermal rows
	put_metrics 1 6 1664 32:32=8000 36:32=570 40:32=900 44:32=500
	eventually grep -qx prochot,fault,slowdown+thermal rows
	put_metrics 1 6 1664 32:32=9000 36:32=570 40:32=900 44:32=500
	eventually grep -qx none,ok,none rows
	same "$(grep -c fault rows)" 1
}

@test "time throttled by heat is a warning, but not on a cool GPU" {
	add_nvidia 0000:41:00.0 'held 0 0 0 0+500000000/s 0 0'
	same "$(verdict -w 'throttle.thermal > 1')" warning,thermal
	nvml 'temp 27'
	same "$(verdict -w 'throttle.thermal > 1')" ok,none
}

@test "a Radeon whose sensors all fail is a fault, though the driver still counts its memory" {
	add_full_card
	for file in "$M"/{power1_average,temp?_input,freq?_input} "$D"/{gpu_metrics,pp_dpm_sclk}; do
		rm "$file" && mkdir "$file"
	done
	same "$(values mem.used,health,health.detail)" 1024,fault,error
}

@test "a GPU whose counts of memory errors cannot be read has no health, unless it has a fault" {
	add_mi300
	put "$D/ras/gfx_err_count" 'Query currently inaccessible'
	add_nvidia 0000:41:00.0 'ecc !999 !999'
	add_nvidia 0000:42:00.0 'ecc 0 0' 'remapped !999'
	add_nvidia 0000:43:00.0 'ecc !999 !999' 'recovery 1'
	add_nvidia 0000:44:00.0 'ecc !4 !4'
	same "$(values health,missing 2>/dev/null | xargs)" \
		",health:invalid ,health:invalid ,health:invalid fault, ok,"
	same "$(gpuq doctor -f csv | grep -c 'no health, since the counts of memory errors')" 3
}

@test "the reset after a program's hang is only a warning, also while it goes on" {
	add_mi300
	put "$ROOT/proc/uptime" '100.0 1.0' "$D/ras/umc_err_count" 'Query currently inaccessible'
	kmsg 98 "amdgpu 0000:05:00.0: ring comp_1.0.0 timeout, signaled seq=1, emitted seq=2"
	kmsg 99 "amdgpu 0000:05:00.0: GPU reset begin!"
	same "$(verdict)" warning,event
}

@test "a program's crash never drains a node" {
	add_nvidia
	put "$ROOT/proc/uptime" '100.0 1.0'
	for xid in 13 31 43 45 68 94 109 999; do
		kmsg 50 "$XID $xid, pid=77, name=train, Ch 00000008"
	done
	same "$(verdict)" ok,none
}

@test "a logged fault lasts until a recovery" {
	add_nvidia
	kmsg 50 "$XID 119, pid=77, name=train, Timeout waiting for RPC from GSP0!"
	same "$(verdict)" fault,event
	nvml 'recovery 0'
	same "$(verdict)" ok,none
	nvml_drop ^recovery
	kmsg 90 'NVRM: loading NVIDIA UNIX Open Kernel Module for x86_64  590.48.01'
	same "$(verdict)" ok,none
}

@test "a reset that succeeded is a warning for an hour, and one that failed is a fault" {
	add_amd
	put "$ROOT/proc/uptime" '100.0 1.0'
	kmsg 50 "$AMD GPU reset begin!"
	kmsg 52 "$AMD GPU reset(1) succeeded!"
	same "$(verdict)" warning,event
	put "$ROOT/proc/uptime" '4000.0 1.0'
	same "$(verdict)" ok,none
	kmsg 3900 "$AMD GPU reset(2) failed"
	same "$(verdict)" fault,event
}

@test "a stream notices a new fault" {
	add_amd
	touch "$ROOT/dev/kmsg"
	start gpuq watch -n 20ms -o health.detail -f csv >rows
	eventually grep -qx none rows
	kmsg 50 "$AMD device lost from bus!"
	eventually grep -qx event rows
}

@test "in a stream, a fault ends with its cause" {
	add_nvidia 0000:41:00.0 'ecc 0 0' 'recovery 0'
	script=$(cat "$NVML_STANDIN")
	start gpuq watch -n 20ms -o health.detail -f csv >rows 2>/dev/null
	last_is() { [[ $(tail -n 1 rows) == "$1" ]]; }
	for case in 'slowdown|reasons 0x88' 'reset|recovery 1' 'ecc|ecc 0 1' 'lost|fail nvmlDevice* 15'; do
		eventually last_is none
		nvml "${case#*|}"
		eventually last_is "${case%|*}"
		put "$NVML_STANDIN" "$script"
	done
	eventually last_is none
}

@test "a closed log is said once, and health goes on" {
	add_amd && add_amd 0000:04:00.0
	touch "$ROOT/dev/kmsg" && chmod 0 "$ROOT/dev/kmsg"
	same "$(without_privilege gpuq watch -o health -f csv -H -n 10ms -c 2 2>said | uniq)" ok
	same "$(wc -l <said)" 1
	contains "$(cat said)" "leaves out the kernel's log"
}

@test "partitions and clients have their GPU's health" {
	add_nvidia 0000:41:00.0 'ecc 0 1' 'mig 0' 'instance 1 0' 'process 4242 C 512MiB'
	same "$(verdict --partitions)" "fault,ecc fault,ecc"
	same "$(gpuq clients -o gpu.health -f csv -H 2>/dev/null)" fault
}

@test "the metrics have a series for each level and cause" {
	add_nvidia 0000:41:00.0 'reasons 0x48'
	for fields in '' -ohealth,health.detail; do
		gpuq -f prometheus $fields >metrics
		same "$(sed -n 's/^\(gpuq_health[a-z_]*\){.*,\(.*\)} 1$/\1 \2/p' metrics)" 'gpuq_health level="fault"
gpuq_health_detail cause="slowdown"
gpuq_health_detail cause="thermal"'
		same "$(grep -c '^gpuq_health{' metrics) $(grep -c '^gpuq_health_detail{' metrics)" "3 13"
		run ! grep '[{,]health' metrics
	done
}

@test "a query without health reads nothing for it" {
	add_slotted
	touch "$ROOT/dev/kmsg"
	trace calls openat,faccessat,faccessat2 gpuq query
	run ! grep -E 'kmsg|aer_dev' calls
	same "$(nvml_calls 'Ecc|Inforom|Fabric|Remapped|Reasons')" ""
}

@test "doctor says which checks could not be made, and why a reading is missing" {
	add_amd
	rm "$M/power1_average"
	touch "$ROOT/dev/kmsg" && chmod 0 "$ROOT/dev/kmsg" "$M/temp1_input"
	run without_privilege gpuq doctor -f csv
	contains "$output" "event,0,unknown,\"this process may not read the kernel's log"
	contains "$output" "not supported here: ecc, slowdown, thermal, link, pcie\""
	contains "$output" "power is missing because the source ("
	contains "$output" ") has none for this GPU; temp is missing because this process may not read the source (hwmon"
}

@test "on a terminal doctor leads with what is wrong, once for the GPUs that share it" {
	add_slotted 'reasons 0x20'
	add_nvidia 0000:42:00.0 'recovery 1' && add_nvidia 0000:43:00.0 'recovery 1'
	touch "$ROOT"/dev/nvidia{1,2}
	COLUMNS=60 run -1 gpuq doctor --human
	same "$(printf '%s\n' "${lines[@]:0:7}")" "Found 1 fault and 1 warning.
Faults
  GPUs 1, 2 (state): the GPU needs a reset.
    What to do: stop its processes and run NVIDIA's
    nvidia-smi --gpu-reset
Warnings
  GPU 0 (thermal): heat holds the clock down."
	(($(wc -L <<<"$output") <= 60))
	contains "$(gpuq doctor --human -f table)" "bound to nvidia"
}

@test "the overview says what is wrong, and nothing of a closed log" {
	add_nvidia 0000:41:00.0 'nvlink 0-17 1 switch 26562'
	add_nvidia 0000:42:00.0 'nvlink 0-15 1 switch 26562' 'ecc 0 2' 'recovery 1' 'remapped 0 1 1 0'
	kmsg 50 "$XID 79, GPU has fallen off the bus."
	COLUMNS=120 run -0 gpuq --human
	contains "$output" "logged: xid 79; try 'gpuq doctor'"
	contains "$output" "needs a reset  2 uncorrected memory errors  16 of 18 links up; try"
	chmod 0 "$ROOT/dev/kmsg"
	[[ $(without_privilege gpuq --human 2>&1) != *log* ]]
}
