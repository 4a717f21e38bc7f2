#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# A GPU that hangs or dies costs its own values, and nothing else.

load common
load nvidia

setup() {
	common_setup
	add_amd 0000:01:00.0
	SICK=$D
	add_amd 0000:02:00.0
}

# slowly COMMAND...: the first GPU's load cannot be read while the file "stuck" exists.
slowly() {
	exec env LD_PRELOAD="$STANDINS/slow.so" SLOW_FILE="${SICK##*/}/gpu_busy" SLOW_WHILE=stuck \
		SLOW_LOG=reads "$@"
}

last_is() { [[ $(grep "^$1," rows | tail -n 1) == "$2" ]]; }
has_rows() { (($(grep -c "$2" rows) >= $1)); }

@test "a GPU that never answers keeps its row, and the pipe is closed" {
	rm "$SICK/gpu_busy_percent" && mkfifo "$SICK/gpu_busy_percent"
	run -3 --separate-stderr timeout 30 gpuq -H -f csv -o index,state,util,driver,missing
	same "$output" $'0,timeout,,amdgpu,util:timeout\n1,active,7,amdgpu,'
}

@test "a GPU that timed out keeps its name" {
	name=$(values name -d 0)
	rm "$SICK/gpu_busy_percent" && mkfifo "$SICK/gpu_busy_percent"
	run -3 --separate-stderr values name,util -d 0 --deadline 1s
	same "$output" "$name,"
}

@test "a stuck GPU that was not asked for costs nothing" {
	rm "$SICK/gpu_busy_percent" && mkfifo "$SICK/gpu_busy_percent"
	run -0 values util -d 1 --deadline 1h
	run -0 values power --deadline 1h
}

@test "SIGINT ends the wait for a stuck GPU" {
	touch stuck
	start slowly env --default-signal=INT gpuq query --deadline 1h >rows
	eventually test -s reads
	kill -INT "$PID"
	wait "$PID" || same $? 130
	same "$(cat rows)" ""
}

@test "in a stream a stuck GPU is asked once, delays once, and comes back" {
	touch stuck
	start slowly gpuq watch -n 10 --deadline 1s -H -f csv -o index,state,util >rows
	# Forty deadlines would outlast the patience of `eventually`.
	eventually has_rows 40 0,timeout,
	same "$(wc -l <reads)" 1
	has_rows 20 1,active,7
	put "$SICK/gpu_busy_percent" 55
	rm stuck
	eventually last_is 0 0,active,55
	# The answer that came late had the old value, and was dropped.
	run ! grep 0,active,7 rows
}

@test "slow GPUs are read side by side" {
	for bus in 3 4 5 6 7 8; do add_amd "0000:0$bus:00.0"; done
	touch stuck
	start env LD_PRELOAD="$STANDINS/slow.so" SLOW_FILE=gpu_busy SLOW_WHILE=stuck SLOW_LOG=reads \
		gpuq query --deadline 1h -H -f csv -o util >rows
	all_are_waiting() { [[ -e reads && $(wc -l <reads) == 8 ]]; }
	eventually all_are_waiting
	rm stuck
	wait "$PID"
	same "$(uniq -c rows | xargs)" "8 7"
}

@test "a helper that dies means lost, and then a new helper" {
	start gpuq watch -n 20 -H -f csv -o index,state,util >rows 2>errors
	eventually has_rows 1 1,active,7
	kill -KILL "$(pgrep -P "$PID")"
	eventually has_rows 1 1,lost,
	eventually last_is 1 1,active,7
	contains "$(cat errors)" died
}

@test "a library that hangs while loading gets five deadlines, and costs its own GPUs" {
	add_nvidia 0000:41:00.0
	sed -i '1a slow nvmlInit* 2000' "$NVML_STANDIN"
	same "$(values temp -d nvidia --deadline 1500ms)" 59
	sed -i '1a hang nvmlInit*' "$NVML_STANDIN"
	run -3 --separate-stderr values state,temp --deadline 1s
	same "$output" $'active,45\nactive,45\ntimeout,'
}

@test "a start may take longer than five default deadlines, with a word on why" {
	add_nvidia 0000:41:00.0
	sed -i '1a slow nvmlInit* 10500' "$NVML_STANDIN"
	run -0 --separate-stderr values temp -d nvidia
	same "$output" 59
	contains "$stderr" "up to 60s"
	contains "$stderr" "persistence mode"
}

@test "GPUQ_DEADLINE sets the deadline, also for smi, and yields to the option" {
	add_nvidia 0000:41:00.0
	sed -i '1a hang nvmlInit*' "$NVML_STANDIN"
	GPUQ_DEADLINE=200ms run -3 --separate-stderr values state,temp -d nvidia
	contains "$stderr" "up to 1s"
	GPUQ_DEADLINE=1h run -3 --separate-stderr values state,temp -d nvidia --deadline 200ms
	contains "$stderr" "up to 1s"
	GPUQ_DEADLINE=100ms run timeout 30 gpuq smi --query-gpu=temperature.gpu --format=csv
	((status != 0 && status != 124))
	GPUQ_DEADLINE=5 run -2 --separate-stderr gpuq
	contains "$stderr" "GPUQ_DEADLINE: '5' needs a unit"
}

@test "after a slow start each GPU is read once, and the time is that of the reading" {
	add_nvidia 0000:41:00.0
	sed -i '1a slow nvmlInit* 1000' "$NVML_STANDIN"
	before=$(date +%s%3N)
	time=$(values time,util -d nvidia)
	(($(date -d "${time%,*}" +%s%3N) >= before + 1000))
	same "$(nvml_calls Utilization | wc -l)" 1
}

@test "a GPU that answered during another's slow start is read anew" {
	add_nvidia 0000:41:00.0
	sed -i '1a hang nvmlInit*' "$NVML_STANDIN"
	start slowly gpuq query -H -f csv -o util >rows 2>errors
	eventually grep -q persistence errors
	echo 55 >"$SICK/gpu_busy_percent"
	nvml_drop ^hang
	wait "$PID"
	same "$(xargs <rows)" "55 7 87"
	same "$(nvml_calls Utilization | wc -l)" 1
}

@test "a GPU that never attaches holds up no other" {
	add_nvidia 0000:41:00.0 "hang nvmlDeviceGetHandle*"
	add_nvidia 0000:61:00.0
	run -3 --separate-stderr values state,util -d nvidia --deadline 500ms
	same "$output" $'timeout,\nactive,87'
}

@test "a GPU whose calls keep returning is waited for, up to five deadlines" {
	add_nvidia 0000:41:00.0 "slow *Utilization* 400" "slow *ClockInfo 400" "slow *Temperature* 400"
	run -0 values util,freq,freq.mem,temp -d nvidia --deadline 1s
	same "$output" 87,1980,2619,59
	nvml "slow nvmlDeviceGet* 100"
	run -3 --separate-stderr values all -d nvidia --deadline 250ms
	contains "$output" timeout
}

@test "NVML gets a small limit on descriptors" {
	add_nvidia 0000:41:00.0
	ulimit -n "$(ulimit -Hn)"
	(($(ulimit -n) > 4096)) || skip "the limit is small already"
	start gpuq watch -n 20 -H -f csv -o index,util -d nvidia >rows
	eventually has_rows 1 2,87
	same "$(awk '/open files/ { print $4, $5 }' "/proc/$(pgrep -nP "$PID")/limits")" "4096 4096"
}

@test "a library that keeps crashing is restarted ever less often" {
	add_nvidia 0000:41:00.0 "crash nvmlDeviceGetTemperature*"
	ulimit -c 0
	run -3 --separate-stderr gpuq watch -n 10 -t 1 -H -f csv -o index,state,temp
	same "$(sort -u <<<"$output")" $'0,active,45\n1,active,45\n2,lost,'
	(($(nvml_calls nvmlInit | wc -l) <= 8))
}

@test "a GPU whose type cannot be read in time is not passed over by -d" {
	rm "$SICK/power/runtime_status" && mkfifo "$SICK/power/runtime_status"
	run -3 --separate-stderr values index,state -d discrete --deadline 1s
	same "$output" $'0,timeout\n1,active'
}
