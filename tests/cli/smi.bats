#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# gpuq smi, and the commands that programs send to nvidia-smi.

load common
load nvidia
load processes

BARE=--format=csv,noheader,nounits
AMD_UUID=GPU-100273bf-0000-8000-8000-000000000300

setup() {
	common_setup
	mkdir bin
	ln -s "$BUILD/gpuq" bin/nvidia-smi
	PATH=$PWD/bin:$PATH
}

ask() { nvidia-smi "--query-gpu=$1" "$BARE" "${@:2}"; }
joined() { paste -sd '|'; }
xml_value() { xmllint --xpath "string($1)" report.xml; }

add_integrated_intel() {
	add_gpu 0000:00:02.0 i915 8086 9bc4
	put "$D/drm/card$((NODES - 1))/gt_act_freq_mhz" 350
}

# add_nvidia_process PID NAME KINDS MEMORY [LOAD]...
add_nvidia_process() {
	add_process "$1" "$2"
	hold "$1" 4 nvidia0
	nvml "process $1 ${*:3}"
}

# A Radeon with a ROCm job, a game, and a compositor that uses a compute queue.
add_amd_desktop() {
	add_amd
	add_kfd_node 1 4242 03 128
	add_client 700 /opt/train 2048
	hold 700 6 kfd
	add_kfd_use 700 4242 2048 queue
	add_process 800 game
	hold_drm 800 5 8 "drm-memory-vram: 900 MiB" "drm-engine-gfx: 5000 ns"
	add_process 900 kwin_wayland
	hold_drm 900 5 9 "drm-memory-vram: 300 MiB" "drm-engine-gfx: 5000 ns" "drm-engine-compute: 7000 ns"
}

@test "a query has nvidia-smi's header, units and number formats on an AMD card" {
	add_amd 0000:0c:00.0
	put "$M/temp1_input" 45600
	run -0 gpuq smi --query-gpu=index,gpu_bus_id,pci.device_id,utilization.gpu,memory.used,power.draw,power.limit,temperature.gpu,clocks.sm --format=csv
	same "${lines[0]}" "index, pci.bus_id, pci.device_id, utilization.gpu [%], memory.used [MiB], power.draw [W], power.limit [W], temperature.gpu, clocks.current.sm [MHz]"
	same "${lines[1]}" "0, 00000000:0C:00.0, 0x73BF1002, 7 %, 812 MiB, 41.25 W, 289.00 W, 46, 1850 MHz"
}

@test "the format's words come in any order, and nounits keeps the header's" {
	add_amd
	same "$(nvidia-smi --format 'nounits, csv' --query-gpu 'power.draw, count' | joined)" \
		"power.draw [W], count|41.25, 1"
	same "$(nvidia-smi --query-gpu=power.draw --format=noheader)" "41.25 W"
	same "$(nvidia-smi --query-gpu=power.draw | joined)" "power.draw [W]|41.25 W"
}

@test "what a GPU lacks is N/A with no unit, and no CUDA version is invented" {
	add_amd
	run -0 nvidia-smi --query-gpu=fan.speed,compute_cap,temperature.memory,display_mode,inforom.img --format=csv,noheader
	same "$output" "[N/A], [N/A], N/A, [N/A], [N/A]"
	contains "$(nvidia-smi)" "CUDA Version: N/A "
	contains "$(nvidia-smi --version)" "CUDA Version        : N/A"
}

@test "a sleeping GPU stays asleep, and keeps its index and UUID" {
	add_amd
	put "$D/unique_id" 0123456789abcdef
	same "$(ask index,uuid,power.draw)" "0, $AMD_UUID, 41.25"
	put "$D/power/runtime_status" suspended
	same "$(ask index,uuid,power.draw)" "0, $AMD_UUID, [N/A]"
	add_nvidia
	put "$D/power/runtime_status" suspended
	same "$(ask index,uuid,power.draw)" "0, [N/A], [N/A]"
	same "$(nvml_calls)" ""
}

@test "the timestamp is local time with milliseconds" {
	add_amd
	local before stamp
	before=$(date +%s)
	stamp=$(TZ=XXX-9 ask timestamp)
	[[ $stamp =~ ^[0-9]{4}/[0-9]{2}/[0-9]{2}\ [0-9:]{8}\.[0-9]{3}$ ]]
	stamp=$(TZ=XXX-9 date -d "$stamp" +%s)
	((before <= stamp && stamp <= $(date +%s)))
}

@test "NVIDIA's GPUs hide the others, and come in NVML's order" {
	add_amd
	add_gpu 0000:05:00.0 nouveau 10de 1e81
	add_pci 0000:41:00.0 nvidia 10de 2330
	add_nvidia 0000:61:00.0
	nvml_gpu 0000:41:00.0
	same "$(ask index,pci.bus | joined)" "0, 0x61|1, 0x41"
}

@test "GPUs that a container was not given are not counted, silently" {
	add_pci 0000:31:00.0 nvidia 10de 2330
	add_nvidia 0000:41:00.0
	add_nvidia 0000:51:00.0 "fail nvmlDeviceGetHandle* 4"
	run -0 ask index,count,pci.bus
	same "$output" "0, 1, 0x41"
	sed -i '/^fail/d; /^cuda/a fail *ByPciBusId_v2 2' "$NVML_STANDIN"
	run -0 ask index,count,pci.bus
	same "$(joined <<<"$output")" "0, 2, 0x41|1, 2, 0x51"
}

@test "the first discrete GPU's vendor is shown, numbered from 0" {
	add_integrated_intel
	add_pci 0000:02:00.0 vfio-pci 1002 73bf
	add_amd 0000:03:00.0
	add_amd 0000:08:00.0
	same "$(ask index,pci.bus | joined)" "0, 0x03|1, 0x08"
}

@test "with no discrete GPU all are shown, but no NPU" {
	add_integrated_intel
	add_pci 0000:00:0b.0 intel_vpu 8086 7d1d 120000
	add_node accel0
	same "$(ask index,pci.device,clocks.gr)" "0, 0x02, 350"
}

@test "GPUQ_DEVICE overrides the vendor, and ordinals stay true" {
	add_amd 0000:03:00.0
	add_amd 0000:08:00.0
	add_nvidia
	same "$(GPUQ_DEVICE=amd ask index,pci.bus | joined)" "0, 0x03|1, 0x08"
	same "$(GPUQ_DEVICE=08:00.0 ask index)" 1
	same "$(GPUQ_DEVICE=1,2 ask index,pci.bus | joined)" "0, 0x08|1, 0x41"
	GPUQ_DEVICE=intel run -6 ask index
	contains "$output" "no GPU matches 'intel'"
}

@test "-i takes an index, a UUID, a bus id or a serial, and rows keep their index" {
	local id
	add_nvidia 0000:0a:00.0
	add_nvidia 0000:0c:00.0 "serial 0000000000000"
	for id in 1 GPU-11111111-2222-3333-4444-000000000001 00000000:0C:00.0 0000:0c:00.0 0000000000000; do
		same "$(ask index,count -i "$id")" "1, 2"
	done
	same "$(ask index --id=1,0 | joined)" "0|1"
	run -6 ask index -i 0,2
	same "$output" "No devices were found"
}

@test "an index, a bus id and the summary cost no calls for what is not printed" {
	add_nvidia
	same "$(ask temperature.gpu -i 0,0000:41:00.0)" 59
	same "$(nvml_calls 'Serial|UUID')" ""
	nvidia-smi --query-compute-apps=pid
	same "$(nvml_calls Mig)" ""
	nvidia-smi
	same "$(nvml_calls 'BAR1|ErrorCounter')" ""
}

@test "rounding, deprecation and the report's width follow the driver's version" {
	local fields=memory.used,display_mode,power.management,clocks.applications.gr,clocks.default_applications.mem
	local gone="[Requested functionality has been deprecated]"
	use_nvml 535.161.07
	add_nvidia 0000:41:00.0 "memory 81559MiB 479MiB 327680" "display_attached 1" "power_mode 1" \
		"app_clocks 1755 0 1593" "default_clocks 1980 0 2619"
	same "$(ask $fields)" "0, Enabled, Enabled, 1755, 2619"
	sed -i 's/^driver .*/driver 580.105.06/' "$NVML_STANDIN"
	same "$(ask $fields)" "1, $gone, Enabled, 1755, 2619"
	contains "$(nvidia-smi -q -d CLOCK)" $'Applications Clocks\n        Graphics                          : 1755 MHz'
	sed -i 's/^driver .*/driver 590.48.01/' "$NVML_STANDIN"
	same "$(ask $fields)" "1, $gone, $gone, $gone, $gone"
}

@test "a full report may take longer than gpuq's usual deadline" {
	add_nvidia 0000:41:00.0 "slow *TemperatureV 2100"
	contains "$(nvidia-smi -q -x)" "<gpu_temp>59 C"
}

@test "-L lists an AMD card under a UUID that -i takes" {
	add_amd
	[[ $(nvidia-smi -L) == "GPU 0: "*" (UUID: $AMD_UUID)" ]]
	same "$(ask index -i $AMD_UUID)" 0
}

@test "another vendor's throttling sets the nearest of NVIDIA's reasons" {
	add_gpu 0000:03:00.0 xe 8086 e20b
	local gt=$D/tile0/gt0
	put "$gt/gtidle/name" gt0-rc "$gt/freq0/act_freq" 900 "$gt/freq0/throttle/status" 1 \
		"$gt/freq0/throttle/reason_pl1" 1 "$gt/freq0/throttle/reason_thermal" 0
	same "$(ask "$(echo clocks_throttle_reasons.{active,sw_power_cap,sw_thermal_slowdown,sync_boost} | tr ' ' ,)")" \
		"0x0000000000000004, Active, Not Active, [N/A]"
}

@test "errors have nvidia-smi's texts and codes, on stdout" {
	run -6 --separate-stderr nvidia-smi -L
	same "$output|$stderr" "No devices were found|No devices were found"
	run -2 --separate-stderr --keep-empty-lines nvidia-smi --query-gpu=name,bogus
	same "$output" $'Field "bogus" is not a valid field to query.\n\n'
	run -2 --separate-stderr nvidia-smi -lms100
	same "$output" "ERROR: Option -lms100 is not recognized. Please run 'nvidia-smi -h' for help."
	add_pci 0000:41:00.0 "" 10de 2330
	run -9 --separate-stderr nvidia-smi
	contains "$output" "NVIDIA-SMI has failed because it couldn't communicate with the NVIDIA driver."
}

@test "bad usage is refused before anything is read or overwritten" {
	local words
	add_amd
	put kept data
	for words in "-i" "--query-gpu=" "--query-gpu=," "-lms 0" "-l 90000" "-lms 1e3" "-x" "-L -q" \
		"-q -x -d POWER" "-q -d NOTHING" "--format=csv" "--query-gpu=name --format=json" \
		"dmon -s z" "pmon -s p" "dmon -c -1" "dmon -o X" "-L=1" "--query-compute-apps=index"; do
		# shellcheck disable=SC2086
		run -2 nvidia-smi $words -f kept
		[[ -n $output && ! " $output " =~ \ [0-9]+\  ]] # nothing that kill would take
	done
	same "$(<kept)" data
}

@test "an option that would change the GPU is refused by name" {
	local option
	add_nvidia
	for option in -pm -pl --power-limit -lgc -ac -r -c -e -mig; do
		run -3 nvidia-smi -i 0 "$option" 1
		contains "$output" "Option $option would change the GPU"
	done
	run -3 nvidia-smi topo -p2p r
	same "$(nvml_calls)" ""
}

@test "a failure to start NVML has nvidia-smi's text and code" {
	use_nvml
	nvml "fail nvmlInit_v2 18"
	add_nvidia
	cp "$GPUQ_NVML" libnvidia-ml.so.535.161.07
	GPUQ_NVML=$PWD/libnvidia-ml.so.535.161.07 run -18 nvidia-smi
	same "$output" $'Failed to initialize NVML: Driver/library version mismatch\nNVML library version: 535.161'
	sed -i 's/_v2 18/_v2 17/' "$NVML_STANDIN"
	run -17 nvidia-smi -L
	same "$output" "Failed to initialize NVML: GPU access blocked by the operating system"
	sed -i 's/_v2 17/_v2 999/' "$NVML_STANDIN"
	run -255 nvidia-smi -L
	same "$output" "Failed to initialize NVML: Unknown Error"
	sed -i 's/_v2 999/_v2 9/' "$NVML_STANDIN"
	run -9 nvidia-smi -L
	GPUQ_NVML=$PWD/absent run -12 nvidia-smi -L
}

@test "where only NVML could show the GPUs, its failure is not taken for having none" {
	use_nvml
	nvml "fail nvmlInit_v2 17"
	nvml_gpu
	run -17 nvidia-smi -L
	same "$output" "Failed to initialize NVML: GPU access blocked by the operating system"
	nvml_drop ^fail
	same "$(ask index,pci.bus_id,pci.device_id,pci.sub_device_id,memory.used)" \
		"0, 00000000:41:00.0, 0x233010DE, 0x16C110DE, 19818"
}

@test "a lost GPU keeps its row and index, and fails the command unless -i leaves it out" {
	add_nvidia 0000:41:00.0 "fail nvmlDevice* 15"
	add_nvidia 0000:61:00.0
	run -15 --separate-stderr ask index,temperature.gpu
	same "$(joined <<<"$output")" "0, [GPU is lost]|1, 59"
	contains "$stderr" "Unable to determine the device handle for GPU 0000:41:00.0: GPU is lost."
	run -0 ask index -i 1
	run -15 --separate-stderr nvidia-smi --query-compute-apps=pid "$BARE"
	same "$output" ""
}

@test "a list of processes that could not be read does not pass for a free GPU" {
	add_nvidia 0000:41:00.0 "fail *ComputeRunning* 999"
	run -255 --separate-stderr nvidia-smi --query-compute-apps=pid "$BARE" -i 0
	same "$output" ""
}

@test "on NVIDIA, compute apps leave out graphics clients, and pmon does not" {
	add_nvidia
	add_nvidia_process 900 /usr/bin/Xwayland G 4MiB
	add_nvidia_process 800 ./a,b C 512MiB 80 10 90 0
	nvml "process 56752 C 1GiB"
	same "$(nvidia-smi --query-compute-apps=pid,name,used_memory --format=csv | joined)" \
		"pid, process_name, used_gpu_memory [MiB]|800, ./a?b, 512 MiB|56752, [Not Found], 1024 MiB"
	same "$(nvidia-smi pmon -c 1 -s mu | tail -n +3 | tr -s ' ' | joined)" \
		" 0 800 C 512 - 80 10 90 - - - a,b | 0 900 G 4 - - - - - - - Xwayland | 0 56752 C 1024 - - - - - - - - "
}

@test "on AMD, a script that kills what is listed kills only the compute job" {
	add_amd_desktop
	same "$(nvidia-smi --query-compute-apps=gpu_uuid,pid,process_name,used_gpu_memory "$BARE")" \
		"$AMD_UUID, 700, /opt/train, 2048"
	same "$(nvidia-smi pmon -c 1 | awk '!/#/ && $2 != "-" { print $2 }')" 700
	same "$(nvidia-smi | awk '$2 == 0 && $3 == "N/A" { print $5 }')" 700
}

@test "on AMD, a pid from another namespace is never listed" {
	add_amd
	add_kfd_node 1 4242 03 128
	add_kfd_use 56752 4242 2048 queue
	in_pid_namespace
	run -0 nvidia-smi --query-compute-apps=pid --format=csv,noheader
	same "$output" ""
	same "$(nvidia-smi pmon -c 1 | tail -n 1 | tr -s ' ')" " 0 - - - - - - - - - "
}

@test "a loop prints its header once, flushes every round, and follows the values" {
	add_amd
	start nvidia-smi --query-gpu=utilization.gpu -lms 20 >rows
	eventually has_lines rows 3
	echo 55 >"$D/gpu_busy_percent"
	eventually grep -qx "55 %" rows
	same "$(grep -c utilization rows)" 1
}

@test "-l needs no number, and -f overwrites its file" {
	add_amd
	put log "what was here before, and longer"
	start nvidia-smi -l -f log --query-gpu=index "$BARE"
	eventually grep -qx 0 log
	same "$(sort -u log)" 0
	run -255 nvidia-smi -L -f absent/log
	contains "$output" "absent/log: No such file"
	run -255 nvidia-smi -L -f /dev/full
	contains "$output" "No space left"
}

@test "dmon's columns follow the letters, after the date and time" {
	add_nvidia 0000:41:00.0 "throughput 2048 10240" "bar1 1GiB 35MiB"
	run -0 nvidia-smi dmon -c 1 -s tmt -o DT
	same "${lines[0]}" "#Date       Time        gpu  rxpci  txpci     fb   bar1   ccpm "
	same "${lines[1]}" "#YYYYMMDD   HH:MM:SS    Idx   MB/s   MB/s     MB     MB     MB "
	[[ ${lines[2]} =~ ^\ [0-9]{8}\ {3}[0-9:]{8}"      0     10      2  19818     35      - "$ ]]
	same "${#lines[@]}" 3
}

@test "the summary keeps its frame with long and foreign names" {
	add_nvidia 0000:41:00.0 "name A very long name of a graphics card" "compute_mode 3" "ecc_mode 0 0"
	add_nvidia_process 800 /opt/ünïcödé/very/long/path/to/bin/python3 C 1GiB
	run -0 nvidia-smi
	same "$(tail -n +2 <<<"$output" | grep -cvE '^(.{91})?$')" 0
	contains "$output" "A very long name of a gr... "
	contains "$output" "...dé/very/long/path/to/bin/python3"
	contains "$output" "Off |"$'\n'"| N/A   59C    P0            631W /  700W |   19818MiB /  81559MiB |     87%   E. Process |"
}

@test "Telegraf's report is well-formed XML with nothing on stderr, whatever a process is called" {
	need_program xmllint
	add_amd_desktop
	printf '<a&b>\xef\xbf\xbf\x1b\0' >"$ROOT/proc/800/cmdline"
	nvidia-smi -q -x >report.xml 2>&1
	contains "$(sed -n 2p report.xml)" nvsmi_device_v12.dtd
	same "$(xml_value //gpu/@id)" 00000000:03:00.0
	same "$(xml_value //gpu/fb_memory_usage/used)" "812 MiB"
	same "$(xml_value //gpu_temp) $(xml_value //gpu_util) $(xml_value //fan_speed)" "45 C 7 % N/A"
	same "$(xml_value //power_draw) $(xml_value //instant_power_draw)" "41.25 W 41.25 W"
	same "$(xml_value '//process_info[pid=700]/type') $(xml_value '//process_info[pid=800]/type')" "C G"
	contains "$(xml_value '//process_info[pid=800]/process_name')" '<a&b>'
}

@test "Conky's snippets find the temperature and the power, and read no more" {
	add_nvidia 0000:41:00.0 "power_average 630000"
	same "$(nvidia-smi --query-gpu=temperature.gpu --format=csv,noheader --id=0)" 59
	same "$(nvidia-smi -i 0 -q -d POWER | awk '/Power Draw/ { print $(NF - 1); exit }')" 630.00
	same "$(nvml_calls 'Throughput|Processes|Clock')" ""
}

@test "nvidia_gpu_exporter can ask for every name in the help at once" {
	local names vendor
	add_amd
	add_nvidia
	names=$(nvidia-smi --help-query-gpu | awk -F '"' 'blank && /^"/ { print $2 } { blank = !$0 }' | paste -sd ,)
	for vendor in amd nvidia; do
		GPUQ_DEVICE=$vendor run -0 nvidia-smi "--query-gpu=$names" --format=csv
		same "$(sed 's/ \[[^]]*\]//g; s/ //g' <<<"${lines[0]}")" "$names"
		same "$(awk -F ', ' '{ print NF }' <<<"$output" | uniq | wc -l)" 1
	done
	contains ",$names," ",driver_model.current,driver_model.pending,"
}

@test "i3status-rust's trailing comma is accepted, and its stream ends quietly with its reader" {
	add_amd
	run -0 bash -o pipefail -c "nvidia-smi -l 1 -i 0 --query-gpu=memory.total,utilization.gpu,memory.used,temperature.gpu,fan.speed,clocks.current.graphics,power.draw, $BARE | head -n 1"
	same "$output" "16368, 7, 812, 45, [N/A], 1850, 41.25"
}

@test "Beszel, Waybar, polybar and Ray get the cells that they expect" {
	add_amd 0000:03:00.0
	add_amd 0000:08:00.0
	start nvidia-smi -l 4 --query-gpu=index,name,temperature.gpu,memory.used,memory.total,utilization.gpu,power.draw "$BARE" >rows
	eventually has_lines rows 2
	[[ $(sed -n 2p rows) == "1, "*", 45, 812, 16368, 7, 41.25" ]]
	same "$(ask utilization.gpu,temperature.gpu,memory.used,memory.total | head -n 1)" "7, 45, 812, 16368"
	same "$(ask utilization.gpu | awk '{ print $1 }' | joined)" "7|7"
	same "$(nvidia-smi --query-gpu=name --format=csv,noheader | wc -l) $(nvidia-smi -L | wc -l)" "2 2"
}

@test "DeepOps's prolog reads the highest power limit" {
	add_nvidia 0000:41:00.0 "power_range 200000 700000"
	same "$(ask power.max_limit,power.min_limit)" "700.00, 200.00"
}

@test "the help fits a screen" {
	run -0 nvidia-smi -h
	((${#lines[@]} <= 24 && $(wc -L <<<"$output") <= 80))
	contains "$(nvidia-smi --help-query-compute-apps)" '"used_gpu_memory" or "used_memory"'
}
