#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
load common
load amdgpu
load nvidia

CAP_DAC_OVERRIDE=$((1 << 1)) CAP_SYS_ADMIN=$((1 << 21)) CAP_PERFMON=$((1 << 38))

setup() {
	common_setup
	grant 0
	export AMD_IOCTL_LOG=$BATS_TEST_TMPDIR/locks
}

grant() { put "$ROOT/proc/self/status" "$(printf 'CapEff:\t%016x' "$1")"; }

# examine CHECK [OPTION]...: sets $status, $result, $finding and $remedy from that check's row.
examine() {
	local row
	status=0
	row=$(LD_PRELOAD=$STANDINS/amd-ioctl.so without_privilege gpuq doctor -f kv \
		-w "check = $1" -o result,finding,remedy "${@:2}") || status=$?
	echo "$row"
	result='' finding='' remedy=''
	eval "$row"
}

add_node_file() { put "$ROOT/dev/$1" "${2-}"; }
add_healthy() { add_amd && add_node_file dri/renderD128; }

# add_kfd SCRIPT: a card that KFD knows as 4100; the stand-in's source explains SCRIPT.
add_kfd() {
	add_healthy
	add_kfd_node 1 4100 $((0x300)) 128 100300 0
	add_node_file kfd "$1"
}

add_intel() {
	add_gpu "${2:-0000:03:00.0}" "$1" 8086 56a0
	add_node_file dri/renderD128
}

@test "a healthy machine has no fault, and its rows come in any format" {
	add_healthy
	run -0 gpuq doctor -f csv
	same "${lines[0]}" check,index,result,finding,remedy
	contains "$output" $'\ndriver,0,ok,bound to amdgpu,\n'
	[[ $output != *fault* ]]
	for format in table json jsonl kv prometheus influx; do
		run -0 gpuq doctor -f $format
		contains "$output" driver
	done
}

@test "no GPU is a row and status 4" {
	examine gpus
	same "$status $result" "4 fault"
	contains "$finding" "$ROOT/sys/class/drm"
}

@test "a GPU with no driver is a fault, with the cause that can be seen" {
	add_pci 0000:03:00.0 '' 1002 73bf
	examine driver
	same "$status $result" "1 fault"
	contains "$remedy" "modprobe amdgpu"
	put "$ROOT/etc/modprobe.d/a.conf" $'# blacklist amdgpu\nblacklist amdgpu_x'
	examine driver
	contains "$remedy" "modprobe amdgpu"
	put "$ROOT/etc/modprobe.d/b.conf" 'blacklist amdgpu'
	examine driver
	contains "$finding" "blacklisted in /etc/modprobe.d/b.conf"
	put "$ROOT/proc/cmdline" 'ro modprobe.blacklist=pcspkr,amdgpu'
	examine driver
	contains "$finding" "blacklisted in the kernel's command line"
	mkdir -p "$ROOT/sys/bus/pci/drivers/amdgpu"
	examine driver
	contains "$finding" "amdgpu is loaded, but did not take"
	put "$ROOT/proc/cmdline" 'ro nomodeset'
	examine driver
	contains "$finding" nomodeset
	put "$D/driver_override" vfio-pci
	examine driver
	contains "$finding" "reserves it for vfio-pci"
}

@test "only the module that would drive the GPU is blamed" {
	put "$ROOT/etc/modprobe.d/a.conf" $'blacklist radeon\nblacklist xe'
	mkdir -p "$ROOT/sys/bus/pci/drivers/i915"
	add_pci 0000:01:00.0 '' 1002 73bf
	add_pci 0000:02:00.0 '' 8086 e20b
	add_pci 0000:03:00.0 '' 8086 56a0
	add_pci 0000:04:00.0 '' 8086 7d1d 120000
	for case in '0:amdgpu is not loaded' '1:xe is blacklisted' '2:i915 is loaded, but' \
		'3:intel_vpu is not loaded'; do
		examine driver -d "${case%:*}"
		contains "$finding" "${case#*:}"
	done
	put "$ROOT/proc/cmdline" 'ro i915.modeset=0 amdgpu.modeset=1'
	examine driver -d 2
	same "$remedy" "remove i915.modeset=0 from the kernel's command line"
}

@test "an override's driver is to be loaded only if it is not" {
	add_pci 0000:03:00.0 '' 1002 73bf
	put "$D/driver_override" vfio-pci
	examine driver
	contains "$remedy" "modprobe vfio-pci"
	mkdir -p "$ROOT/sys/bus/pci/drivers/vfio-pci"
	examine driver
	[[ $remedy == "echo 0000:03:00.0 >/sys/bus/pci/drivers_probe;"* ]]
}

@test "a container that was given only some GPUs has no fault" {
	touch "$ROOT/.dockerenv"
	add_nvidia 0000:41:00.0
	add_pci 0000:42:00.0 nvidia 10de 2330 030200
	add_amd
	add_node_file nvidiactl && add_node_file nvidia0
	examine nvml -d 2
	same "$status $finding" "0 NVML works, but does not show this GPU to this process"
	examine node -d 0
	same "$status $result" "0 warning"
	rmdir "$ROOT/dev/dri"
	examine node -d 0
	same "$status $result" "1 fault"
}

@test "a capability is advised in the way that would work here" {
	add_intel i915
	put "$ROOT/proc/sys/dev/i915/perf_stream_paranoid" 1
	examine profiler
	contains "$remedy" "or run as root or with CAP_PERFMON"
	grant $CAP_DAC_OVERRIDE
	examine profiler
	contains "$remedy" "or run with CAP_PERFMON"
	touch "$ROOT/.dockerenv"
	examine profiler
	contains "$remedy" "or start the container with --cap-add PERFMON"
	grant $CAP_PERFMON
	put "$ROOT/proc/self/uid_map" '0 1000 1'
	examine profiler
	contains "$remedy" "or leave this user namespace"
}

@test "a crash in NVML is not blamed on the GPU, nor a lost GPU on NVML" {
	ulimit -c 0
	add_nvidia 0000:41:00.0 'crash nvmlDeviceGetTemperature*'
	examine state
	same "$status $finding" "3 the process that was reading it died, as when NVML crashes"
	nvml_drop ^crash
	nvml 'fail nvmlDevice* 15'
	examine state
	contains "$finding" "lost: it has gone"
	examine nvml
	same "$result" unknown
}

@test "passthrough is a warning and no fault" {
	add_pci 0000:03:00.0 vfio-pci 10de 2330
	examine driver
	same "$status $result" "0 warning"
	contains "$finding" vfio-pci
}

@test "a missing node is blamed on the container only in one" {
	add_amd
	examine node
	same "$status $finding" "1 /dev/dri/renderD128 does not exist, although the driver is bound"
	touch "$ROOT/.dockerenv"
	examine node
	same "$remedy" "start it with --device /dev/dri/renderD128"
}

@test "a node that its mode closes to all is not blamed on a group" {
	add_healthy
	chmod 0 "$ROOT/dev/dri/renderD128"
	examine node
	same "$status $result" "1 fault"
	contains "$remedy" "udev rule"
}

@test "a node's group is to be joined, or logged in to again" {
	((EUID == 0)) || skip "needs root, to give a file away"
	add_healthy
	chown 4321:4321 "$ROOT/dev/dri/renderD128"
	chmod 660 "$ROOT/dev/dri/renderD128"
	examine node
	contains "$remedy" "--group-add 4321"
	put "$ROOT/etc/group" render:x:4321:bob
	examine node
	same "$remedy" "usermod -aG render root, and log in again"
	put "$ROOT/etc/group" render:x:4321:bob,root
	examine node
	same "$remedy" "log in again"
}

@test "each kind of partial /proc is told apart" {
	add_healthy
	examine proc
	contains "$finding" "other users' processes"
	grant $(((1 << 41) - 1))
	examine proc
	same "$result" ok
	mkdir "$ROOT/proc/self/ns"
	ln -s 'pid:[4026532999]' "$ROOT/proc/self/ns/pid"
	examine proc
	contains "$remedy" --pid=host
	put "$ROOT/proc/self/mountinfo" '22 1 0:5 / /proc rw - proc proc rw,hidepid=2'
	examine proc
	contains "$finding" hidepid
}

@test "NVML may work, be absent, be a stub or be mismatched" {
	use_nvml
	add_nvidia
	add_node_file nvidiactl && add_node_file nvidia0
	examine nvml
	same "$status $result" "0 ok"

	GPUQ_NVML=$PWD/none.so examine nvml
	same "$status $result" "1 fault"
	contains "$finding" none.so

	mkdir stubs && cp "$GPUQ_NVML" stubs/libnvidia-ml.so
	GPUQ_NVML=$PWD/stubs/libnvidia-ml.so examine nvml
	contains "$finding" "stub of NVML"

	cp "$GPUQ_NVML" libnvidia-ml.so.590.48.01
	use_nvml && nvml "fail nvmlInit_v2 18" && nvml_gpu
	put "$ROOT/sys/module/nvidia/version" 580.95.05
	GPUQ_NVML=$PWD/libnvidia-ml.so.590.48.01 examine nvml
	same "$finding" "version mismatch: NVML is 590.48.01, but the loaded module is 580.95.05"
	contains "$remedy" reboot
	put "$ROOT/sys/module/nvidia/version" 595.45.04
	GPUQ_NVML=$PWD/libnvidia-ml.so.590.48.01 examine nvml
	contains "$remedy" "the module's own NVML"
}

@test "NVIDIA's counter option is advised only when it is not yet set" {
	add_nvidia
	put "$ROOT/proc/driver/nvidia/params" $'ModifyDeviceFiles: 1\nRmProfilingAdminOnly: 1'
	examine profiler
	contains "$result $remedy" NVreg_RestrictProfilingToAdminUsers=0
	put "$ROOT/etc/modprobe.d/nv.conf" 'options nvidia NVreg_RestrictProfilingToAdminUsers=0'
	examine profiler
	same "$result $remedy" "warning rebuild the initramfs and reboot"
	sed -i 's/nvidia /nvidia-current /' "$ROOT/etc/modprobe.d/nv.conf"
	examine profiler
	same "$remedy" "rebuild the initramfs and reboot"
	grant $CAP_SYS_ADMIN
	examine profiler
	same "$result" ok
	grant 0
	put "$ROOT/proc/driver/nvidia/params" 'RmProfilingAdminOnly: 0'
	examine profiler
	same "$result:$remedy" ok:
}

@test "an old kernel is blamed only for fields that are really absent" {
	add_intel xe
	put "$ROOT/proc/sys/kernel/osrelease" 6.8.0-45-generic "$M/name" xe
	examine kernel
	same "$finding" "Linux 6.8.0-45-generic is too old to give temp (from 6.15), fan.rpm (from 6.16)"
	put "$M/temp2_label" pkg "$M/temp2_input" 50000
	examine kernel
	same "$finding" "Linux 6.8.0-45-generic is too old to give fan.rpm (from 6.16)"
	put "$ROOT/proc/sys/kernel/osrelease" 6.16.0
	examine kernel
	same "$result" ""
}

@test "perf needs a low setting or a capability, and at Debian's level the greater one" {
	add_intel i915
	mkdir -p "$ROOT/sys/bus/event_source/devices/i915_0000_03_00.0"
	for case in 0:0:ok 2:0:warning 2:$CAP_PERFMON:ok 3:$CAP_PERFMON:warning 3:$CAP_SYS_ADMIN:ok; do
		IFS=: read -r level capabilities expected <<<"$case"
		put "$ROOT/proc/sys/kernel/perf_event_paranoid" "$level"
		grant "$capabilities"
		examine perf
		same "$result" "$expected"
	done
	put "$ROOT/proc/self/uid_map" '0 1000 1'
	examine perf
	same "$result" warning
}

@test "no perf setting is advised while xe may sleep, since none would help" {
	add_intel xe
	mkdir -p "$ROOT/sys/bus/event_source/devices/xe_0000_03_00.0"
	put "$ROOT/proc/sys/kernel/perf_event_paranoid" 2 "$D/power/control" auto
	examine perf
	same "$remedy" ""
	put "$D/power/control" on
	examine perf
	contains "$remedy" perf_event_paranoid=0
}

@test "RAPL may be absent, closed or open" {
	add_intel i915 0000:00:02.0
	examine rapl
	same "$remedy" "modprobe intel_rapl_msr"
	mkdir -p "$ROOT/sys/module/intel_rapl_msr"
	touch "$ROOT/.dockerenv"
	examine rapl
	contains "$remedy" "unmask /sys/devices/virtual/powercap"
	put "$ROOT/sys/class/powercap/intel-rapl:0/energy_uj" 5
	examine rapl
	same "$result" ok
	chmod 0 "$ROOT/sys/class/powercap/intel-rapl:0/energy_uj"
	examine rapl
	contains "$finding" "only root"
}

@test "only the setting of the GPU's own Intel driver counts" {
	add_intel xe
	put "$ROOT/proc/sys/dev/i915/perf_stream_paranoid" 0 "$ROOT/proc/sys/dev/xe/observation_paranoid" 1
	examine profiler
	contains "$remedy" "sysctl dev.xe.observation_paranoid=0"
	put "$ROOT/proc/sys/dev/i915/perf_stream_paranoid" 1 "$ROOT/proc/sys/dev/xe/observation_paranoid" 0
	examine profiler
	same "$result:$remedy" ok:
}

@test "with both Intel settings right, the absent libraries are named and no setting is" {
	[[ $(PATH=$PATH:/sbin ldconfig -p) != *libigdm* ]] || skip "Intel's libraries are installed"
	add_intel i915
	put "$ROOT/proc/sys/dev/i915/perf_stream_paranoid" 0 "$ROOT/proc/sys/dev/xe/observation_paranoid" 0
	examine libraries
	contains "$finding" "libigdmd.so.1 is not installed; libigdml.so.1 is not installed"
	same "$remedy" "install intel-metrics-discovery intel-metrics-library"
	[[ $(gpuq doctor -o remedy) != *_paranoid* ]]

	cp "$STANDINS/amd-ioctl.so" libigdmd.so.1
	echo 'no library' >libigdml.so.1
	LD_LIBRARY_PATH=$PWD examine libraries
	contains "$finding" ": libigdml.so.1 does not load"
	same "$remedy" "reinstall, with their dependencies, intel-metrics-library"
	cp libigdmd.so.1 libigdml.so.1
	LD_LIBRARY_PATH=$PWD examine libraries
	same "$result" ok
}

@test "KFD's profiler ioctl is found at either number, and its lock is left alone" {
	add_kfd '0x99 4 0'
	examine profiler
	contains "$finding" "KFD has no profiler ioctl"
	for script in '0x28 4 0' '0x86 8 0' '0x86 4 0'; do
		add_node_file kfd "$script"
		grant 0
		examine profiler
		contains "$remedy" CAP_PERFMON
		grant $CAP_PERFMON
		examine profiler
		same "$result" ok
	done
	[[ ! -e locks ]]
}

@test "--try-lock takes the lock and releases it, in either layout" {
	add_kfd ''
	for script in '0x28 4 0' '0x86 8 0'; do
		add_node_file kfd "$script"
		rm -f locks
		examine profiler --try-lock
		same "$result $(cat locks)" $'ok op 0 gpu 4100 lock 1\nop 0 gpu 4100 lock 0'
	done
}

@test "--try-lock tells another profiler, no permission and an old driver apart" {
	add_kfd ''
	for case in '16:another profiler' '1:no permission' '22:too old'; do
		add_node_file kfd "0x86 8 ${case%:*}"
		examine profiler --try-lock
		contains "$finding" "${case#*:}"
	done
	run ! grep 'lock 0' locks
	add_node_file kfd '0x86 8 1'
	grant $CAP_PERFMON
	examine profiler --try-lock
	contains "$remedy" "the capability is there"
}

@test "a check that hangs costs its own row" {
	add_kfd hang
	add_amd 0000:08:00.0
	LD_PRELOAD=$STANDINS/amd-ioctl.so run -3 gpuq doctor -f csv -o check,index,result
	contains "$output" $'profiler,0,unknown\n'
	contains "$output" $'driver,1,ok\n'
}

@test "a GPU that hangs is a fault" {
	add_healthy
	for file in "$M/temp1_input" "$D/gpu_busy_percent"; do
		mv "$file" kept && mkfifo "$file"
		examine state --deadline 1s
		same "$status $result" "3 fault"
		mv kept "$file"
	done
}

@test "a narrow link is a warning, which says if the card may be saving power" {
	add_full_card
	add_node_file dri/renderD128
	examine pcie
	same "$status $result" "0 ok"
	put_link "$D/../.." 2.5 4 16.0 16
	examine pcie
	same "$status $finding" "0 the link is x4, but card and slot allow x8"
	put "$D/pp_dpm_pcie" $'0: 2.5GT/s, x4 *\n1: 8.0GT/s, x8'
	examine pcie
	same "$status $result $remedy" "0 warning run doctor again while the GPU is busy"
	put "$D/gpu_busy_percent" 99
	examine pcie
	contains "$status $result $remedy" "0 warning reseat the card"
}

@test "a narrow link is no fault if the slot cannot be seen" {
	add_gpu 0000:03:00.0 amdgpu 1002 6613
	add_node_file dri/renderD128
	put_link "$D" 8.0 4 8.0 8
	examine pcie
	same "$status $result:$remedy" "0 warning:"
}

@test "an NVIDIA GPU's narrow link is blamed on its seat only under load" {
	add_nvidia 0000:41:00.0 'link 1 4' 'max_link 5 16'
	examine pcie
	contains "$result $remedy" "warning reseat the card"
	nvml 'util 0 0'
	examine pcie
	same "$result $remedy" "warning run doctor again while the GPU is busy"
}

@test "uncorrected memory errors are a fault, and corrected ones are not" {
	add_mi300
	add_node_file dri/renderD128
	examine ecc
	same "$status $result" "0 ok"
	put "$D/ras/umc_err_count" $'ue: 2\nce: 0'
	examine ecc
	same "$status $finding" "1 2 uncorrected memory errors since the driver was loaded"
}

@test "a Mali that counts nothing says how to switch that on" {
	add_gpu 0000:03:00.0 panthor 13b5 0001
	put "$D/profiling" 0
	examine profiling
	contains "$remedy" "echo 3 >/sys/devices/"
}

@test "sleeping GPUs are examined without a sensor, a node or NVML" {
	need_program strace
	add_kfd '0x28 4 0'
	put "$D/power/runtime_status" suspended
	add_nvidia
	put "$D/power/runtime_status" suspended
	ASAN_OPTIONS=detect_leaks=0 strace -f -qq -e trace=openat -o trace gpuq doctor --try-lock -f csv >rows || true
	grep -q '^nvml,1,unknown,.*--wake' rows
	grep -q '^profiler,0,unknown,.*--wake' rows
	run ! grep -E 'hwmon|_link_|pp_dpm|"dev/[^k]|libnvidia-ml' trace
}
