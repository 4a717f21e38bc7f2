#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# NVML's lists of processes, as they reach client rows.

load common
load nvidia

rows() { gpuq clients --format=csv --no-header --sort=pid --fields="$1" "${@:2}" | xargs; }

# many_processes COUNT
many_processes() { nvml "$(seq -f 'process %g C 1MiB' 1001 $((1000 + $1)))"; }

@test "a process in two lists is one row, with its memory once" {
	add_nvidia 0000:41:00.0 "process 800 C+G 512MiB" "process 801 G 3MiB" "process 802 M 64MiB"
	same "$(rows pid,kind,mem.used)" "800,C+G,512 801,G,3 802,MPS,64"
	same "$(values clients,clients.compute)" 3,2
	contains "$(gpuq fields -d 0 -f csv -o field,source)" "clients,NVML's process lists"
	same "$(nvml_calls ProcessUtilization)" ""
}

@test "memory of all ones is missing, and pid 0 is no process" {
	add_nvidia 0000:41:00.0 "process 800 C -1" "process 0 C 1MiB"
	same "$(rows pid,mem.used,missing)" "800,,mem.used:unsupported"
}

@test "every driver's lists are read whole, whatever the size of their entries" {
	local version
	for version in 470.256.02 535.54.03 535.98 535.104.05 590.48.01; do
		use_nvml "$version"
		nvml_gpu 0000:41:00.0 "process 800 C 512MiB" "process 900 C 64MiB"
		same "$(rows pid,mem.used,mig.gi)" "800,512, 900,64,"
		[[ $version == 470* || $version == 535.98 ]] && continue

		sed -i '1a without *Processes_v2' "$NVML_STANDIN"
		same "$(rows pid,mem.used,mig.gi)" "800,512, 900,64,"
		contains "$(nvml_calls)" Processes_v3
	done
}

@test "a list that grows between calls is still read whole" {
	add_nvidia 0000:41:00.0 "growing 400"
	many_processes 700
	same "$(values clients)" 700
}

@test "past the limit on processes there is no count, and stderr says why" {
	add_nvidia
	many_processes 1025
	run -0 --separate-stderr values clients,missing
	same "$output" ,clients:invalid
	contains "$stderr" 1024
}

@test "load is each process's newest sample, and 0 without one" {
	add_nvidia 0000:41:00.0 "process 800 C 1MiB 80 10 5 0" "process 900 C 1MiB" \
		"sample 800 20 2 0 0 600" "sample 900 50 5 0 0 60000"
	same "$(rows pid,util,util.mem,util.encode,util.decode)" "800,80,10,5,0 900,0,0,0,0"
}

@test "an absurd sample is invalid, and empty samples make no rows" {
	add_nvidia 0000:41:00.0 "process 800 C 1MiB 37100 0 0 0" "padding 99"
	same "$(rows pid,util,missing)" "800,,util:invalid"
}

@test "no sample means 0 on an idle GPU, but not on a busy one" {
	add_nvidia 0000:41:00.0 "process 800 C 1MiB" "sample 56752 87 0 0 0"
	same "$(rows util,missing)" ",util:pending"
	nvml "util 0 0"
	nvml_drop ^sample
	same "$(rows util)" 0
}

@test "without NVML, or when it refuses, the count of clients is not 0" {
	add_nvidia 0000:41:00.0 "fail *ComputeRunning* 4"
	same "$(values clients,missing 2>/dev/null)" ,clients:denied
	same "$(GPUQ_NVML='' values clients,missing 2>/dev/null)" ,clients:unsupported
}

@test "a GPU with no graphics or MPS list still counts its processes" {
	add_nvidia 0000:41:00.0 "process 800 C 1MiB" "fail *GraphicsRunning* 3" "without *MPS*"
	same "$(values clients)" 1
}

@test "under MIG a process has its instance, with or without the right to the whole GPU's list" {
	add_nvidia 0000:41:00.0 "util !3" "#refusal" \
		"mig 0" "instance 2 0" "process 800 C 512MiB" \
		"mig 3" "instance 9 1" "process 900 C 64MiB"
	same "$(rows pid,partition,mig.gi,mig.ci,mem.used,util)" "800,0,2,0,512, 900,3,9,1,64,"
	sed -i 's/#refusal/fail *RunningProcesses* 4/' "$NVML_STANDIN"
	same "$(rows pid,partition,mig.gi,mig.ci,mem.used,util)" "800,0,2,0,512, 900,3,9,1,64,"
	same "$(values clients,missing 2>/dev/null)" ,clients:denied
}

@test "without MIG a process has no instance, whatever its entry says" {
	add_nvidia 0000:41:00.0 "instance 0 0" "process 800 C 1MiB"
	same "$(rows pid,mig.gi,mig.ci)" 800,,
}
