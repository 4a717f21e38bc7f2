#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# shellcheck disable=SC2154 # bats sets stderr and stderr_lines

load common
load nvidia

# A wait that never ends is a failure.
# shellcheck disable=SC2034
BATS_TEST_TIMEOUT=120

# Three Radeons at 45, 90 and 60 C, in ${GPUS[@]}, with their sensors in ${SENSORS[@]}.
three_gpus() {
	local bus temp
	GPUS=() SENSORS=()
	while read -r bus temp; do
		add_amd "0000:$bus:00.0"
		put "$M/temp1_input" "${temp}000"
		GPUS+=("$D") SENSORS+=("$M")
	done <<<$'03 45\n0a 90\n41 60'
}

# example START [PAGE]: the command in the manual that starts so.
example() { sed 's/^\$ //' "$SOURCE/docs/${2:-selection.md}" | grep -m 1 "^$1"; }

@test "-d takes the union of its items and does not renumber" {
	three_gpus
	same "$(values index -d 41:00.0,renderD129)" $'1\n2'
	same "$(GPUQ_DEVICE=card2 values index)" 2
	same "$(GPUQ_DEVICE=card2 values index -d amd,0)" $'0\n1\n2'
}

@test "-d finds a GPU by a UUID that is not printed" {
	three_gpus
	put "${GPUS[1]}/unique_id" 719f2c0a5be34d18
	same "$(values index -d 719F2C0A5BE34D18)" 1
	same "$(values index -d "$(values uuid -d 1)")" 1
}

@test "an item of -d that matches nothing gives status 4 and the choices" {
	three_gpus
	run -4 --separate-stderr gpuq query -d 0,amdgpy
	same "$output" ''
	contains "$stderr" "'amdgpy'; did you mean 'amdgpu'"
	contains "$stderr" 'GPU 2 is 0000:41:00.0'
}

@test "a malformed device list, sort or group is bad usage" {
	three_gpus
	for words in 'query -d 0,' 'query -d 03:zz' 'query -s temp,' 'query -s -tmp' 'clients -g usr'; do
		# shellcheck disable=SC2086
		run -2 --separate-stderr gpuq $words
		same "$output" ''
	done
}

@test "where, sort and limit may name fields that are not printed" {
	three_gpus
	same "$(values index -w 'temp > 50' -s -temp)" $'1\n2'
	same "$(values index -w 'temp > 50' -s temp --limit 1)" 2
	same "$(gpuq watch -n 10 -c 2 -f csv -H -o index -s -temp --limit 1)" $'1\n1'
}

@test "a bad expression gives status 2 and the caret that the manual shows" {
	run -2 --separate-stderr gpuq query -w 'util > 5 and tmep < 85'
	same "$output" ''
	same "$stderr" "$(grep '^gpuq: ' "$SOURCE/docs/selection.md")"
}

@test "the caret stays under the fault after wide text, line ends and a long start" {
	local long
	long=$(printf 'index = 1 or %.0s' {1..100})
	for text in "name = 'ééé' or"$'\n'"oops = 1" "$long oops = 1 or $long"; do
		run -2 --separate-stderr gpuq check "$text"
		local line=${stderr_lines[1]} caret=${stderr_lines[2]}
		same "${line:${#caret}-1:4}" oops
		((${#line} < 90))
	done
}

@test "a word that a field never has gets a warning" {
	three_gpus
	run -0 --separate-stderr gpuq check 'state != alseep'
	same "$stderr" "gpuq: state is never 'alseep'; did you mean 'asleep'?"
}

@test "check prints the GPUs that fail, with the values that decided" {
	three_gpus
	run -1 gpuq check 'temp < 85' -f csv
	same "${lines[0]}" index,pci,state,temp,name
	same "${lines[1]%,*}" 1,0000:0a:00.0,active,90
	same "${#lines[@]}" 2
	run -1 gpuq check 'temp < 85' --limit 0
}

@test "a check that passes is silent for people and empty for programs" {
	three_gpus
	run -0 gpuq check 'temp < 95'
	same "$output" ''
	run -0 gpuq check 'temp < 95' -f json
	same "$output" '[]'
}

@test "check counts the GPUs that -d and -w leave" {
	three_gpus
	gpuq check 'temp < 85' -d 0,2 --need 2
	run -1 gpuq check 'temp < 85' -w 'index != 1' --need 3
	same "$output" 'gpuq: found 2 GPUs to check, but --need is 3'
}

@test "check without a GPU gives status 4, unless none is needed" {
	run -4 gpuq check 'temp < 85'
	run -0 gpuq check 'temp < 85' --need 0
}

@test "check fails on a missing value, also under not" {
	three_gpus
	run -1 gpuq check 'not fan > 90'
	run -0 gpuq check 'fan is missing or fan < 90'
	run -2 gpuq check 'missing ~ fan'
}

@test "a sleeping GPU that fails an expression gets one hint, and both remedies work" {
	three_gpus
	put "${GPUS[0]}/power/runtime_status" suspended "${GPUS[2]}/power/runtime_status" suspended
	run -1 --separate-stderr gpuq check 'temp < 95'
	same "${#stderr_lines[@]}" 1
	contains "$stderr" "--wake, or accept it with 'state = asleep or"
	run -0 --separate-stderr values index -w 'temp < 95'
	contains "$stderr" --wake
	run -0 gpuq check 'state = asleep or temp < 95'
	same "$output" ''
	run -0 gpuq check 'temp < 95' --wake
}

@test "a hung GPU makes the status of check and wait 3" {
	three_gpus
	rm "${SENSORS[0]}/temp1_input" && mkfifo "${SENSORS[0]}/temp1_input"
	run -3 gpuq check 'temp < 95' -d 0 --deadline 100ms -f csv -H -o index,state
	contains "$output" 0,timeout
	run -3 --separate-stderr gpuq wait 'temp < 95' -d 0 --deadline 100ms -t 100ms
	same "$output" ''
}

@test "wait prints as many GPUs as it needs, in the order of -s" {
	three_gpus
	same "$(gpuq wait 'temp < 85' -f csv -H -o index)" 0
	same "$(gpuq wait 'temp < 95' -f csv -H -o index --need 2 -s -temp)" $'1\n2'
}

@test "wait that gives up prints nothing in any format" {
	three_gpus
	for format in table csv json jsonl kv prometheus influx; do
		run -1 --separate-stderr gpuq wait 'temp < 85' --need 3 -t 20ms -f "$format"
		same "$output" ''
		contains "$stderr" 'with 2 of the 3 needed'
	done
}

@test "wait returns once the expression has held for long enough" {
	three_gpus
	start gpuq wait 'temp < 85' -d 1 -n 20 --for 300ms -f csv -H -o temp,elapsed >out
	sleep 0.3
	[[ ! -s out ]]
	printf 70000 1<>"${SENSORS[1]}/temp1_input"
	wait "$PID"
	awk -F , '{ exit !($1 == 70 && $2 >= 0.3) }' out
}

@test "an interruption starts the time of --for anew" {
	three_gpus
	run -1 gpuq wait 'elapsed < 1 or elapsed > 3' -n 20 --for 1.5s -t 4s --deadline 1m
}

@test "a signal ends wait with nothing printed" {
	three_gpus
	start gpuq wait 'temp < 85' --need 4 >out 2>errors
	eventually grep -q 'found 3 GPUs, but --need is 4' errors
	# Caught, so that it comes between rows, and also ends the first process of a container.
	(((0x$(awk '/^SigCgt/ { print $2 }' "/proc/$PID/status") & 0x4000) != 0))
	kill -TERM "$PID"
	wait "$PID" || same $? 143
	[[ ! -s out ]]
	same "$(wc -l <errors)" 1
}

@test "wait lasts until -t, also where that is between two ticks" {
	three_gpus
	run -0 gpuq wait 'elapsed > 1' -n 1h -t 3s --window 10ms -f csv -H -o index
	same "$output" 0
}

@test "wait says at once when too few GPUs have a field that it needs" {
	three_gpus
	rm "${SENSORS[1]}/temp1_input"
	run -0 --separate-stderr gpuq wait 'temp < 85' --need 2
	same "$stderr" ''
	start gpuq wait 'temp < 85' --need 3 2>errors
	eventually grep -q 'cannot hold for GPU 1 while its temp is missing (unsupported)' errors
}

@test "wait does not count a GPU and its own partition as two" {
	add_nvidia 0000:41:00.0 "mig 0" "instance 3 0" "mig 1" "instance 4 1"
	same "$(gpuq wait 'index = 0' --partitions --need 2 -f csv -H -o partition)" $'0\n1'
	run -1 gpuq wait 'index = 0' --partitions --need 3 -t 20ms
}

# add_process PID UID MEBIBYTES: an idle client of the first GPU.
add_process() {
	local dir=$ROOT/proc/$1
	put "$dir/comm" job "$dir/status" "Uid:	$2	$2	$2	$2" \
		"$dir/stat" "$1 (job) S 1 1 1 0 -1 0 0 0 0 0 0 0 0 0 20 0 1 0 1000 0 0" \
		"$dir/fdinfo/3" "drm-driver: amdgpu
drm-pdev: 0000:03:00.0
drm-client-id: $1
drm-engine-gfx: 5000 ns
drm-memory-vram: $3 MiB"
	mkdir "$dir/fd" && ln -s /dev/dri/renderD128 "$dir/fd/3"
}

@test "the manual's example sums memory by user" {
	add_amd
	put "$ROOT/etc/passwd" $'build:x:1001:1001::/:\ntrain:x:1002:1002::/:'
	add_process 501 1001 300
	add_process 502 1002 200
	add_process 503 1002 200
	run -0 eval "$(example 'gpuq clients -g' clients.md)"
	same "$(echo "$output" | xargs)" 'USER MEM.USED[MiB] UTIL[%] train 400 0 build 300 0'
}

# shellcheck disable=SC2317 # the example calls it
alert() { echo ALERT; }

@test "the manual's example alerts on a throttled GPU and on an absent one" {
	local bus
	for bus in {11..18}; do
		add_gpu "0000:$bus:00.0" i915 8086 56a0
		GT=$D/drm/card$((NODES - 1))/gt/gt0
		put "$M/name" i915 "$M/temp1_input" 50000 \
			"$GT/throttle_reason_status" 0 "$GT/throttle_reason_thermal" 0
	done
	same "$(eval "$(example 'gpuq check --need')")" ''
	contains "$(GPUQ_DEVICE=0,1 eval "$(example 'gpuq check --need')")" ALERT
	put "$GT/throttle_reason_status" 1 "$GT/throttle_reason_thermal" 1
	run -0 eval "$(example 'gpuq check --need')"
	contains "${lines[1]}" 0000:18:00.0
	same "${lines[2]}" ALERT
}

@test "the manual's example waits for two free GPUs" {
	local i line
	three_gpus
	for i in 0 1 2; do
		put "${GPUS[i]}/mem_info_vram_total" $((24 << 30)) "${GPUS[i]}/unique_id" "00000000000000a$i"
	done
	put "${GPUS[0]}/gpu_busy_percent" 0 "${GPUS[2]}/gpu_busy_percent" 4
	line=$(example 'free=.(gpuq wait')
	eval "${line/30s/200ms}"
	same "$free" $'GPU-00000000000000a0\nGPU-00000000000000a2'
}
