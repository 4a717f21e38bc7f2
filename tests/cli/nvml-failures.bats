#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# What each of NVML's return codes becomes, and the state "error". smi's texts and statuses are
# those that nvidia-smi 550 gave when NVIDIA's mock NVML was made to return the same codes.

load common
load nvidia
load processes

ask() { gpuq smi "--query-gpu=$1" --format=csv,noheader,nounits "${@:2}"; }
pids() { gpuq smi --query-compute-apps=pid --format=csv,noheader; }

# fail FUNCTION CODE: in place of any earlier failure.
fail() {
	nvml_drop ^fail
	nvml "fail $1 $2"
}

add_eight() {
	local bus
	for bus in 41 42 43 44 45 46 47 48; do "$1" "0000:$bus:00.0" "temp $bus"; done
}

@test "the shared cases for NVIDIA and for histories pass" {
	need_shared
	run -0 python3 "$SHARED/tools/check-cases" "$BUILD/gpuq" "$STANDINS/libnvidia-ml.so" nvidia history
}

@test "each code from a reading has its state, reason, status and cell in smi" {
	local code status row cell
	add_nvidia
	while IFS='|' read -r code status row cell; do
		fail '*GetTemp*' "$code"
		run "-$status" --separate-stderr values state,temp,missing
		same "$code $output" "$code $row"
		run "-$((code == 15 ? 15 : 0))" --separate-stderr ask temperature.gpu
		same "$output" "[$cell]"
	done <<-EOF
		1|3|error,,temp:invalid|Uninitialized
		2|3|error,,temp:invalid|Invalid Argument
		3|0|active,,temp:unsupported|N/A
		4|0|active,,temp:denied|Insufficient Permissions
		8|3|error,,temp:invalid|Insufficient External Power
		10|3|timeout,,temp:timeout|Timeout
		11|3|error,,temp:invalid|Interrupt Request Issue
		14|3|error,,temp:invalid|Corrupted infoROM
		15|3|lost,,temp:lost|GPU is lost
		16|3|error,,temp:invalid|GPU requires reset
		17|0|active,,temp:denied|GPU access blocked by the operating system
		20|3|error,,temp:invalid|Insufficient Memory
		26|0|active,,temp:unsupported|Requested functionality has been deprecated
		27|3|timeout,,temp:timeout|System is not in ready state
		77|3|error,,temp:invalid|Unknown Error
		999|3|error,,temp:invalid|Unknown Error
	EOF
}

@test "one reading that works, or one that is only nonsense, keeps a GPU active" {
	add_nvidia 0000:41:00.0 "temp !999" "power 3999000"
	same "$(values state,temp,util)" active,,87
	same "$(values state,power)" active,
	run -3 --separate-stderr values state,name,temp,fan
	same "$output" "error,NVIDIA H100 80GB HBM3,,"
	contains "$stderr" "every reading of GPU 0 failed"
}

@test "the link, which the bus reports, does not hide a GPU's errors" {
	add_nvidia 0000:41:00.0 "temp !999" "link !999"
	put "$D/current_link_speed" "16.0 GT/s PCIe" "$D/current_link_width" 16 "$D/max_link_width" 16
	run -3 --separate-stderr values state,temp,pcie.width
	same "$output" error,,16
}

@test "another vendor's GPU is in error when its files fail, but not when they hold nonsense" {
	add_amd
	put "$M/temp1_input" nonsense "$D/gpu_busy_percent" ""
	same "$(values state,temp,util)" active,,
	rm "$M/temp1_input" "$D/gpu_busy_percent"
	mkdir "$M/temp1_input" "$D/gpu_busy_percent"
	run -3 --separate-stderr values state,temp,util,missing
	same "$output" 'error,,,"temp:invalid,util:invalid"'
	same "$(ask temperature.gpu)" "[Unknown Error]"
	same "$(values state,temp,power)" active,,41.25
}

@test "the state error reaches list, check, Prometheus, recordings and doctor" {
	add_nvidia 0000:41:00.0 "fail nvmlDeviceGet[CEFMPRTU]* 999"
	run -3 --separate-stderr gpuq list -H -f csv -o state
	same "$output" error
	run -3 gpuq check 'state != error'
	run -3 --separate-stderr gpuq query -f prometheus
	same "$(grep -c '^gpuq_state.*state="error"} 1$' <<<"$output") $(grep -c '^gpuq_state' <<<"$output")" "1 5"
	run -3 gpuq record -n 10 -c 2 run.gpuq
	same "$(gpuq replay run.gpuq -H -f csv -o state | xargs)" "error error"
	run gpuq doctor -H -f csv -w 'check = state'
	contains "$output" "fault,every sensor failed"
}

@test "a fault of the hardware is named with its remedy, and nobody is told to reboot" {
	local code words
	add_nvidia
	for words in "16 needs a reset" "8 power cables" "11 interrupts"; do
		code=${words%% *}
		fail '*GetTemp*' "$code"
		run -0 --separate-stderr values state,temp,util
		same "$output" active,,87
		contains "$stderr" "${words#* }"
		run -1 gpuq doctor -H -f csv -w 'check = state'
		contains "$output" "${words#* }"
		[[ $output != *reboot* ]]
	done
}

@test "the recovery that the driver asks for shows in smi and doctor while the readings work" {
	local answers cells result words
	add_nvidia
	while IFS='|' read -r answers cells result words; do
		nvml_drop '^recovery\|^reset_required\|^drain_and_reset'
		nvml "${answers//,/$'\n'}"
		same "$(ask gpu_recovery_action,reset_status.reset_required,reset_status.drain_and_reset_recommended)" "$cells"
		run gpuq doctor -H -f csv -o result,finding -w 'check = state'
		same "${output%%,*}" "$result"
		contains "$output" "$words"
	done <<-EOF
		recovery 0,reset_required !26,drain_and_reset !26|None, No, No|ok|awake
		recovery 1|Reset, Yes, No|fault|needs a reset
		recovery 2|Reboot, Yes, No|fault|asks for a reboot
		recovery 3|Drain P2P, No, No|fault|traffic between GPUs
		recovery 4|Drain and Reset, No, Yes|fault|needs a reset
		recovery 40|Unknown, [N/A], [N/A]|fault|does not know
		reset_required 0,drain_and_reset 0|[N/A], No, No|ok|awake
		reset_required 1,drain_and_reset 0|[N/A], Yes, No|fault|needs a reset
		reset_required 0,drain_and_reset 1|[N/A], No, Yes|fault|needs a reset
	EOF
	nvml "recovery 2"
	gpuq smi -q | grep -q '^    GPU Recovery Action  *: Reboot$'
}

@test "the report has the display and recovery lines of the driver's own nvidia-smi" {
	local driver expected
	while read -r driver expected; do
		use_nvml "$driver"
		nvml_gpu 0000:41:00.0 "display_attached 1" "recovery 0"
		same "$(gpuq smi -q -x | grep -E -o '(display_(mode|attached)|action)>\w+' | xargs)" "$expected"
	done <<-EOF
		550.163.01 display_mode>Enabled
		570.124.04 display_mode>Enabled action>None
		595.45.04 display_attached>Yes action>None
	EOF
}

@test "a snapshot of a GPU whose readings all fail says so, and plays the failure back" {
	add_nvidia 0000:41:00.0 "fail nvmlDeviceGet[!HI]* 999"
	run -3 gpuq snapshot copy
	contains "$output" "every reading of GPU 0 failed"
	GPUQ_NVML='' GPUQ_SYSROOT=copy run -3 --separate-stderr values state,temp
	same "$output" error,
}

@test "a GPU that needs a reset comes back after it" {
	add_nvidia 0000:41:00.0 "fail nvmlDevice* 16"
	start gpuq watch -n 20 -f csv -o state,temp >rows 2>/dev/null
	eventually grep -qx error, rows
	nvml_drop ^fail
	eventually grep -qx active,59 rows
}

@test "a GPU without a handle ends smi with the status of the cause" {
	add_nvidia
	fail '*GetHandle*' 8
	run -8 --separate-stderr ask index
	contains "$stderr" "insufficiently powered"
	fail '*GetHandle*' 16
	run -255 --separate-stderr ask index
	contains "$stderr" "GPU requires reset"
	run -3 --separate-stderr values state
	same "$output" error
	fail '*GetHandle*' 4
	run -4 ask index
	contains "$output" "readable by current user"
}

@test "each failure to start has its own text and status" {
	local code status state text
	use_nvml
	nvml "fail nvmlInit_v2 CODE"
	add_nvidia
	cp "$NVML_STANDIN" template
	while read -r code status state text; do
		put "$NVML_STANDIN" "$(sed "s/CODE/$code/" template)"
		run "-$status" gpuq smi -L
		same "$output" "Failed to initialize NVML: $text"
		same "$code $(values state 2>/dev/null)" "$code $state"
	done <<-EOF
		4 4 active Insufficient Permissions
		8 8 error Insufficient External Power
		10 255 timeout Timeout
		11 11 error Interrupt Request Issue
		15 15 lost GPU is lost
		16 255 error GPU requires reset
		19 19 error In use by another client
		20 255 error Insufficient Memory
	EOF
}

@test "GPUs that NVML could not count are not taken for none" {
	use_nvml
	nvml "fail *GetCount* 999"
	nvml_gpu
	run -255 gpuq smi -L
}

@test "a corrupt infoROM is a warning after the summary, with status 14" {
	add_nvidia 0000:4a:00.0
	run -0 gpuq smi
	same "$(ask inforom.checksum_validation)" valid
	fail nvmlDeviceValidateInforom 14
	run -14 ask inforom.checksum_validation
	same "$output" corrupted
	run -14 gpuq smi
	same "${lines[-1]}" "WARNING: infoROM is corrupted at gpu 0000:4A:00.0"
	same "$(ask temperature.gpu)" 59
	contains "$(gpuq doctor -H -f csv -w 'check = state')" "warning,the GPU has a corrupt infoROM"
}

@test "the summary shows ERR! for a failed call, and the report its words" {
	add_nvidia 0000:41:00.0 "fail nvmlDeviceGet[CDEFMPTU]* 16"
	run -0 gpuq smi -q -d TEMPERATURE
	contains "$output" ": GPU requires reset"
	run gpuq smi
	contains "$output" "ERR! |   00000000:41:00.0ERR! |                 ERR! |
|ERR!  ERR! ERR!             ERR! / ERR!  | GPU requires reset     |    ERR!         ERR! |"
}

@test "a list of processes that could not be read is empty nowhere" {
	local code status
	add_nvidia 0000:41:00.0 "process 800 C 1MiB"
	for code in 3:3 4:4 16:255 21:255 999:255; do
		status=${code#*:}
		fail '*RunningProcesses*' "${code%:*}"
		run "-$status" --separate-stderr pids
		same "$output" ""
		contains "$stderr" "Unable to list the processes of GPU 0"
		run "-$status" gpuq smi pmon -c 1
		run gpuq smi
		contains "$output" "Processes could not be listed"
		[[ $(gpuq smi -q -d PIDS 2>&1) != *None* ]]
		same "$(values clients,clients.compute 2>/dev/null)" ,
		run "-$((status == 255 ? 3 : 0))" --separate-stderr gpuq clients
		contains "$stderr" "GPU 0000:41:00.0"
	done
}

@test "the newer call lists the processes where the older is not supported" {
	add_nvidia 0000:41:00.0 "process 800 C 1MiB" "fail *RunningProcesses_v2 3"
	same "$(pids) $(values clients)" "800 1"
}

@test "a job that may list only its MIG instances' processes is not refused" {
	add_nvidia 0000:41:00.0 "fail *RunningProcesses* 4" "mig 0" "instance 2 0" "process 800 C 1MiB"
	run -0 pids
	same "$output" 800
	nvml "fail *RunningProcesses* 4"
	run -4 pids
}

@test "a busy process keeps a sample for 10 s, unless the GPU has gone idle" {
	loads() { gpuq clients -H -f csv -s pid -o util | xargs; }
	add_nvidia 0000:41:00.0 "process 800 C 1MiB" "process 801 C 1MiB" "process 802 C 1MiB" \
		"sample 800 40 0 0 0 8000" "sample 801 30 0 0 0 60000" "sample 802 20 0 0 0 3000"
	same "$(loads)" "40 0 20"
	nvml "util 0 0"
	same "$(loads)" "0 0 0"
}

@test "a process too new to have had a sample on a busy GPU has no load yet" {
	add_nvidia 0000:41:00.0 "process 800 C 1MiB" "process 801 C 1MiB" "process 802 C 1MiB" \
		"sample 800 40 0 0 0 1000"
	put "$ROOT/proc/uptime" "100.00 150.00"
	for process in 800:9500 801:8900 802:9100; do
		add_process "${process%:*}" train 1 "${process#*:}"
		hold "${process%:*}" 4 nvidia0
	done
	same "$(gpuq clients -H -f csv -s pid -o util,missing | xargs)" "40, 0, ,util:pending"
	nvml "util 0 0"
	same "$(gpuq clients -H -f csv -s pid -o util --limit 3 | tail -n 1)" 0
}

@test "smi's refusal reaches stderr too, but a shared stream only once" {
	add_nvidia
	run -2 --separate-stderr ask bogus
	same "$stderr" "$output"
	contains "$stderr" bogus
	same "$(gpuq smi -pl 1 2>&1 | wc -l)" 1
	same "$(ask reset_status.reset_required,reset_status.drain_and_reset_recommended)" "[N/A], [N/A]"
}

@test "smi obeys GPUQ_DEADLINE" {
	add_nvidia 0000:41:00.0 "slow *TemperatureV 2500"
	GPUQ_DEADLINE=100ms run -255 ask temperature.gpu
	same "$(GPUQ_DEADLINE=60s ask temperature.gpu)" 59
}

@test "-i brings up only the GPU that it names, and still counts all" {
	local add
	for add in nvml_gpu add_nvidia; do
		use_nvml
		add_eight "$add"
		same "$(ask index,count,temperature.gpu -i 3)" "3, 8, 44"
		same "$(grep GetHandle "$NVML_STANDIN_LOG" | cut -d ' ' -f 2)" 0000:44:00.0
		run -6 ask index -i 8
	done
}

@test "-i takes NVML's index where that is not the order of the bus" {
	add_pci 0000:31:00.0 nvidia 10de 2330
	add_pci 0000:41:00.0 nvidia 10de 2330
	add_nvidia 0000:61:00.0
	nvml_gpu 0000:41:00.0
	same "$(ask index,pci.bus -i 0) $(ask index,pci.bus -i 1)" "0, 0x61 1, 0x41"
	same "$(ask index -i 61:00.0)" 0
	run -6 ask index -i 2
}

@test "a GPU that only NVML shows has its PCI class" {
	nvml_gpu 0000:41:00.0 "class 3 2"
	same "$(ask pci.baseClass,pci.subClass)" "0x3, 0x2"
}

@test "three fields of eight GPUs take fewer calls than nvidia-smi's 52" {
	local add
	for add in nvml_gpu add_nvidia; do
		use_nvml
		add_eight "$add"
		ask utilization.gpu,memory.used,power.draw >/dev/null
		(($(nvml_calls | wc -l) < 52))
	done
}
