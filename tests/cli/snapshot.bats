#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
load common
load amdgpu
load nvidia

# everything [OPTION]...: every value and reason that a snapshot is meant to keep.
everything() {
	gpuq query -a --partitions -o all -f jsonl "$@" |
		sed -E 's/"(time|time.unix|host|serial)":("[^"]*"|[^,]*),//g; s/serial:[a-z]*,//' |
		sed -E '/"driver":"(i915|xe)"/s/"fan.rpm":[^,]*,|fan.rpm:[a-z]*,//g' # a rate there
}

# add_client PID NODE DRIVER: a process of alice's that holds 100 MiB on the GPU at 0000:03:00.0.
add_client() {
	local p=$ROOT/proc/$1
	put "$p/stat" "$1 (train) S 1 1 1 0 -1 0 0 0 0 0 0 0 0 0 20 0 1 0 1000 0 0" "$p/comm" train \
		"$p/status" $'Uid:\t1000\t1000\t1000\t1000' "$p/cmdline" 'train --token=hunter2' \
		"$p/cgroup" '0::/system.slice/node17_slurmstepd.scope/job_850/step_0/user/task_0' \
		"$p/fdinfo/5" "drm-driver: $3
drm-pdev: 0000:03:00.0
drm-client-id: $1
drm-resident-vram: 100 MiB" "$p/fdinfo/6" 'pos: 0' "$ROOT/etc/passwd" 'alice:x:1000:1000::/:/bin/sh'
	mkdir "$p/fd"
	ln -s "/dev/dri/$2" "$p/fd/5"
	ln -s /home/alice/secret "$p/fd/6"
}

@test "a snapshot gives the same values when it is moved and the machine is gone" {
	add_full_card
	add_mi300
	put_metrics 1 5 360 12:16=40 312:16=2100
	add_apu
	before=$(everything)
	run -0 --separate-stderr gpuq snapshot copy
	same "$output" ""
	[[ $stderr != *"could not capture"* ]]
	rm -r "$ROOT"
	mv copy moved
	same "$(everything --sysroot moved)" "$before"
	same "$(find moved -type l -lname '/*')" ""
}

@test "a snapshot of every captured machine gives the same values" {
	need_shared
	for tree in "$SHARED"/machines/*.tree; do
		name=$(basename "$tree" .tree)
		unpack_machine "$name"
		gpuq snapshot "$name"
		same "$(everything --sysroot "$name")" "$(everything)"
	done
}

@test "clients are kept, without serial numbers, host and user names or command lines" {
	add_amd
	put "$D/serial_number" SN998877 "$ROOT/proc/sys/kernel/hostname" node17 "$ROOT/etc/hostname" node17
	add_client 700 renderD128 amdgpu
	put "$ROOT/proc/800/comm" bystander
	gpuq snapshot copy
	same "$(gpuq --sysroot copy clients -f csv -H -o pid,user,command,job,mem.used)" 700,1000,train,850,100
	run ! grep -rE 'SN998877|node17|alice|hunter2|bystander' copy
	same "$(find copy -lname '*alice*' -o -name 800)" ""
}

@test "a client in a chroot is kept, without the chroot's path" {
	add_amd
	add_client 700 renderD128 amdgpu
	ln -sf /home/alice/jail/dev/dri/renderD128 "$ROOT/proc/700/fd/5"
	ln -sf /home/alice/dev/dri/notes "$ROOT/proc/700/fd/6"
	gpuq snapshot copy
	same "$(gpuq --sysroot copy clients -f csv -H -o pid,mem.used)" 700,100
	same "$(find copy/proc/700/fd -type l -printf '%f %l')" "5 /dev/dri/renderD128"
}

@test "a user's name is taken out of a unit's" {
	add_amd
	add_client 700 renderD128 amdgpu
	put "$ROOT/proc/700/cgroup" '0::/system.slice/system-alice.slice/jupyter-alice-gpu@alice.service'
	gpuq snapshot copy
	same "$(gpuq --sysroot copy clients -f csv -H -o unit)" jupyter-user-gpu@user.service
	run ! grep -r alice copy
}

@test "a GPU that drives a display still does so in the copy" {
	add_amd
	put "$D/power/control" auto "$D/drm/card0/card0-DP-1/enabled" enabled
	gpuq snapshot copy
	same "$(values util --let-sleep --sysroot copy)" 7
}

@test "a signal leaves word that the snapshot is incomplete" {
	add_amd
	rm "$D/gpu_busy_percent" && mkfifo "$D/gpu_busy_percent"
	start gpuq snapshot copy --deadline 1h 2>errors
	eventually test -d copy/sys
	kill -TERM "$PID"
	wait "$PID" || same $? 143
	contains "$(cat errors)" "the snapshot in copy is incomplete"
}

@test "doctor finds in a snapshot the causes that the machine has" {
	add_pci 0000:01:00.0 '' 1002 73bf
	add_gpu 0000:03:00.0 xe 8086 e20b
	put "$D/power/control" auto "$ROOT/proc/sys/kernel/perf_event_paranoid" 2
	mkdir -p "$ROOT"/sys/{bus/pci/drivers/amdgpu,bus/event_source/devices,devices/xe_0000_03_00.0}
	ln -s ../../../devices/xe_0000_03_00.0 "$ROOT/sys/bus/event_source/devices"
	gpuq snapshot copy
	causes() { gpuq doctor -w 'check = driver or check = perf' "$@" || true; }
	same "$(causes --sysroot copy)" "$(causes)"
}

@test "a partial view of the processes stays partial" {
	add_amd
	add_client 700 renderD128 amdgpu
	add_client 701 renderD128 amdgpu
	chmod 0 "$ROOT/proc/701/fd"
	without_privilege gpuq snapshot copy
	chmod 700 "$ROOT/proc/701/fd"
	same "$(values clients,missing --sysroot copy)" ,clients:denied
	[[ $(gpuq doctor --sysroot copy) != *hidepid* ]]
}

@test "a sleeping GPU is copied asleep, without its sensors or its clients' fdinfo" {
	add_gpu 0000:03:00.0 xe 8086 e20b
	put "$M/name" xe "$M/energy1_input" 4242 "$D/tile0/gt0/freq0/act_freq" 4242 \
		"$D/power/runtime_status" suspended
	add_client 700 renderD128 xe
	add_amd 0000:08:00.0
	put "$D/power/runtime_status" suspended
	run -0 gpuq snapshot copy
	contains "$output" "GPU 1 is asleep"
	same "$(values state,mem.used --sysroot copy)" $'asleep,\nasleep,812'
	run ! grep -rE '4242|41250000|drm-driver' copy
	gpuq snapshot --wake woken
	same "$(values power -d 1 --wake --sysroot woken)" 41.25
}

@test "a GPU that hangs costs its own files" {
	add_amd
	rm "$D/gpu_busy_percent"
	mkfifo "$D/gpu_busy_percent"
	add_amd 0000:08:00.0
	run -3 gpuq snapshot copy
	contains "$output" "GPU 0 did not answer"
	same "$(values util,power -d 1 --sysroot copy)" 7,41.25
}

@test "a directory that is not empty is refused and left as it was" {
	add_amd
	put copy/.keep mine
	run -5 gpuq snapshot copy
	contains "$output" "copy is not empty"
	same "$(ls -A copy)" .keep
	run -5 gpuq snapshot copy/.keep
	run -5 gpuq snapshot no/such/parent
	mkdir empty
	gpuq snapshot empty
}

@test "a directory that cannot be written is an error" {
	add_amd
	mkdir -m 500 copy
	run -5 without_privilege gpuq snapshot copy
	contains "$output" "Permission denied"
}

@test "links that lead out of the machine are not followed when writing" {
	add_amd
	mkdir outside
	mv "$D/hwmon" outside
	ln -s ../../../../../outside/hwmon "$D/hwmon"
	mkdir deep
	gpuq snapshot deep/copy
	same "$(ls deep)" copy
	rm -r outside
	same "$(values power --sysroot deep/copy)" 41.25
}

@test "with no GPU it keeps what it looked at" {
	add_pci 0000:00:1f.0 '' 8086 1234 060100
	run -4 gpuq snapshot copy
	same "$(cat copy/sys/bus/pci/devices/0000:00:1f.0/class)" 0x060100
}
