#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Labels, commands and phases of runs; windows; and the order of files.
# shellcheck disable=SC2016,SC2034 # the wrapped shells expand these; recording.bash reads ID

load common
load processes
load recording

# run_header ID KEYS [COLUMNS]: the header of a command's run, with more KEYS.
run_header() { ID=$1 && header "$1" 1000 "${3:-energy}" | sed "s/,\"gpus\"/,\"command\":true,$2&/"; }
# with KEYS: adds them to a sample.
with() { sed "s/}\$/,$1}/"; }

# trial ID LABEL WATTS STATUS: a second of warmup at 100 W, then two of training.
trial() {
	local keys="\"label\":\"$2\",\"cmd\":\"train\"" start=$(($1 * 10000))
	run_header "$1" "$keys"
	sample $start 0 '[0]'
	sample $((start + 1000)) 1000 '[100000000]' |
		with '"phase":"warmup","marks":[[0,null],[0,"warmup"]]'
	sample $((start + 2000)) 2000 "[$((100 + $3))000000]" |
		with '"phase":"train","marks":[[0,"warmup"],[1000000,"train"]]'
	run_header "$1" "$keys,\"ended\":3000000,\"status\":$4"
	sample $((start + 3000)) 3000 "[$((100 + 2 * $3))000000]" | with '"phase":"train"'
}

trials() { trial 1 fp8 200 0 && trial 2 fp16 400 137 && trial 3 fp8 300 0; }

# marked SCRIPT ARGUMENT...: records a shell's SCRIPT in the file a, with its summary in out.
marked() { add_amd && gpuq record a -f csv -H --write out "${@:2}" -- sh -c "$1"; }

@test "a run keeps its label, command and status, live and in its file" {
	local fields=label,file,cmd,cmd.status,duration,energy,samples,start,time
	run -3 marked 'exit 3' --label 'big one' -o $fields
	contains "$(<out)" "big one,a,sh -c 'exit 3',3,"
	same "$(reported $fields a)" "$(<out)"
	same "$(gpuq replay a -f csv -H -o label,segment,cmd.status | uniq)" 'big one,1,3'
}

@test "a killed command has 128 plus its signal, and one that is not found 127" {
	run -137 marked 'kill -9 $$'
	run -127 gpuq record a -- no-such-program
	same "$(reported cmd.status a -g segment)" "137 127"
}

@test "a label or a mark of any bytes stays text, cut at 256 bytes" {
	marked 'printf "a\033\377\000\"\r\n\n  \n%05000d\n" 0 >>"$GPUQ_MARKS"' \
		--label $'x\n\e'"$(printf 'é%.0s' {1..300})"
	same "$(reported label a)" "x �$(printf 'é%.0s' {1..125})"
	same "$(reported phase a -g phase)" "\"\" \"a�� \"\"\" $(printf %0256d 0)"
}

@test "phases add up to their run, and a file gives what was seen live" {
	local fields=phase,duration,energy,samples,power.mean
	marked 'for p in a b a c; do echo $p >>"$GPUQ_MARKS"; sleep 0.05; done' -n 20 -g phase -o $fields
	same "$(gpuq report a -g phase -f csv -H -o $fields)" "$(<out)"
	same "$(cut -d , -f 1 out | paste -sd ' ')" " a b c"
	awk -F , -v run="$(reported duration,energy,samples a)" '
		{ time += $2; energy += $3; samples += $4 }
		END { split(run, r); exit (time - r[1]) ^ 2 > 1e-5 || (energy - r[2]) ^ 2 > 1e-5 || samples != r[3] }' out
}

@test "with a long interval a mark takes a sample" {
	marked 'await_lines() { until [ "$(wc -l <a)" -ge "$1" ]; do sleep 0.01; done; }
		await_lines 2; sleep 0.2; echo b >>"$GPUQ_MARKS"; await_lines 3' -n 1h -o samples
	same "$(<out)" 3
}

@test "a writer may replace the file of marks, which is gone after the run" {
	marked 'echo "$GPUQ_MARKS" >path
		for p in one two; do echo $p >"$GPUQ_MARKS"; until grep -q "phase.:.$p" a; do sleep 0.01; done; done' -n 10
	same "$(reported phase,runs a -g phase)" ",1 one,1 two,1"
	[[ ! -e $(<path) ]]
}

@test "a mark without its newline is not lost in silence" {
	run -0 marked 'printf train >>"$GPUQ_MARKS"'
	contains "$output" "the last mark did not end in a newline"
}

@test "marks neither block nor kill a command whose gpuq has died" {
	TMPDIR=$PWD run -137 marked 'set -e; kill -9 $PPID; seq 200000 >>"$GPUQ_MARKS"; touch survived'
	eventually test -e survived
}

@test "a flood of marks makes a small file, and of names a bounded summary" {
	run -0 marked 'yes "up
down" | head -n 200000 >>"$GPUQ_MARKS"' -n 1h
	(($(wc -c <a) < 100000))
	same "$(reported phase,runs a -g phase)" ",1 up,1 down,1"
	run -0 marked 'seq 20000 >>"$GPUQ_MARKS"' -g phase -o phase
	contains "$output" "more than 4096 phases"
	same "$(wc -l <out) $(tail -n 1 out)" "4098 (other)"
}

@test "runs are compared by label and phase" {
	trials >a
	same "$(reported label,phase,runs,energy.mean,energy.stddev,duration.mean a -g label,phase -w 'duration > 0')" \
		"fp8,warmup,2,100.000,0.000,1.000 fp8,train,2,500.000,141.421,2.000 fp16,warmup,1,100.000,,1.000 fp16,train,1,800.000,,2.000"
	same "$(reported label,duration,coverage,energy,cmd.status a -g label)" "fp8,6.000,100,1200.000,0 fp16,3.000,100,900.000,137"
	same "$(reported runs,label,cmd,cmd.status,phase a)" 3,,train,,
}

@test "runs are grouped by status, also from a pipe, and replay exports one" {
	trials >a
	same "$(reported cmd.status,runs,energy <(cat a) -g cmd.status)" "0,2,1200.000 137,1,900.000"
	same "$(replayed label,phase a -w 'segment = 2')" "fp16, fp16,warmup fp16,train fp16,train"
	same "$(replayed segment a -w 'cmd.status != 0')" "2 2 2 2"
	run -2 gpuq query -o label
}

@test "a run that was rotated or copied into two files is one run" {
	trial 1 fp8 200 0 >whole
	head -n 3 whole >a.1
	sed 2,3d whole >a
	same "$(reported runs,duration,energy,cmd.status,file a a.1 whole -g label 2>/dev/null)" 1,3.000,500.000,0,
	same "$(reported file,energy a a.1 -g file)" "a.1,100.000 a,200.000"
}

@test "the command's memory and the other processes are in its file, and in its phases" {
	add_amd
	add_client 9999990 bystander 4096
	export ROOT
	export -f put put_stat add_process hold hold_drm add_client
	gpuq record a -f csv --write out -- bash -c 'echo load >>"$GPUQ_MARKS" && add_client $$ train 100'
	same "$(gpuq report a -f csv -o "$(head -n 1 out)")" "$(<out)"
	same "$(reported phase,cmd.mem.peak,others a -g phase)" ",0,1 load,100,1"
}

@test "a file has the costly fields that its summary was asked for" {
	add_amd
	put "$M/temp1_crit" 100000
	gpuq record a -f csv -H -o temp.margin.min --write out -- sleep 0.05
	same "$(<out) $(reported temp.margin.min a)" "55 55"
}

@test "a filter on what a row's runs differ in says why it has no effect" {
	trials >a
	run -0 --separate-stderr reported energy a -w 'label = fp8'
	contains "$output|$stderr" "|gpuq: -w tests whole rows, and a row with more than one label has none"
	run -0 reported energy a -g label -w 'label = fp8 and cmd.status = 0'
	same "$output" 1200.000
}

@test "a person sees which run was which, and that one crashed" {
	trials >a
	contains "$(COLUMNS=200 gpuq report a -g segment --human | tr -s ' ')" " 2 fp16 137 "
	contains "$(COLUMNS=200 gpuq report a -g label --human | tr -s ' ')" "fp8 2 6.000"
}

@test "a report with windows names each column once" {
	steady 1 0 3 10 >a
	same "$(gpuq report a --every 1h -f csv | head -n 1 | tr , '\n' | grep -cx start)" 1
}

@test "a phase has its part of a step, and only the readings taken in it" {
	{
		run_header 1 '"cmd":"x"' energy,power
		sample 0 0 '[0,0]'
		sample 1000 1000 '[80000000,90000000]' | with '"phase":"b","marks":[[0,null],[0,"a"],[250000,"b"]]'
	} >a
	same "$(reported phase,duration,energy,power.peak a -g phase -w 'duration > 0')" "a,0.250,20.000, b,0.750,60.000,90.00"
}

@test "a command is measured from its start to its end, however slow the samples" {
	# The GPU draws 300 W from 0.6 s to 2.5 s, and else 50 W.
	{
		run_header 1 '"started":600000,"ended":2500000' energy,power
		seconds 0 '[0,50000000]' '[150000000,300000000]' '[450000000,300000000]' '[625000000,50000000]'
	} >a
	same "$(reported start,duration,coverage,energy a)" 2025-03-01T00:00:00.600Z,1.900,100,570.000
}

@test "--every divides steps, energy and gaps among windows on the clock" {
	{ steady 1 58 5 10 && steady 2 239 2 20; } >a
	same "$(TZ=UTC reported start,energy,coverage a --every 1m | sed s/2025-03-01T00://g)" \
		"00:00.000Z,20.000,100 01:00.000Z,20.000,3.3 03:00.000Z,20.000,1.7"
}

@test "thousands of windows come whole and in order, in every format" {
	steady 1 0 6 10 >a
	same "$(gpuq report a --every 1ms -f '{time.unix} {energy}')" \
		"$(seq -f '%.0f 0.010' "${EPOCH}001" $((EPOCH + 5))000 | sed -E 's/... /.&/')"
	same "$(gpuq report a --every 1ms -o energy | uniq -c | xargs)" "1 ENERGY[J] 5000 0.010"
	same "$(gpuq report a --every 1ms -o energy -f json | grep -c '^\[')" 1
	same "$(reported time.unix a --every 1ms -s -time --limit 1)" $((EPOCH + 5)).000
	gpuq report a --every 1ms -o energy -f csv --write out
	same "$(wc -l <out)" 5001
}

@test "a GPU's windows are one series in InfluxDB" {
	steady 1 0 3 10 >a
	same "$(gpuq report a --every 1s -f influx -o energy)" \
		"$(printf 'gpuq_report,host=alpha,index=0,pci=0000:03:00.0 energy=10.000 %d000000000\n' $((EPOCH + 1)) $((EPOCH + 2)))"
}

@test "days and weeks begin on the local clock, also when summer time ends" {
	local hour
	export TZ=CET-1CEST,M3.5.0,M10.5.0/3
	echo time,index,power >a
	for hour in {0..72}; do date -ud "2026-10-23 22:00Z + $hour hours" +%FT%TZ,0,1; done >>a
	same "$(reported start,energy a --every 1d)" \
		"2026-10-23T22:00:00.000Z,86400.000 2026-10-24T22:00:00.000Z,90000.000 2026-10-25T23:00:00.000Z,82800.000"
	same "$(reported start a --every 1w)" "2026-10-18T22:00:00.000Z 2026-10-25T23:00:00.000Z"
	same "$(gpuq report a --every 1h -f csv -H -o energy | uniq -c | tr -s ' ')" " 72 3600.000"
}

# local_log TIME...: a GPU at 1 W on the day that summer time ends.
local_log() { echo 'timestamp, index, power.draw [W]' && printf '2026/10/25 %s:00.100, 0, 1.00 W\n' "$@"; }

@test "the hour that summer time repeats counts twice, whatever the log's rhythm" {
	export TZ=CET-1CEST,M3.5.0,M10.5.0/3
	same "$(local_log 00:00 01:00 02:00 02:00 03:00 | reported duration,energy -)" 14400.000,14400.000
	same "$(local_log 02:00 02:00 03:00 | reported duration,energy - 2>/dev/null)" 7200.000,7200.000
	same "$(local_log 01:30 02:00 02:30 02:00 02:30 03:00 | reported duration,coverage -)" 9000.000,100
	local_log 02:40 02:50 02:00 02:10 >a
	local_log 02:20 02:30 02:40 02:50 03:00 >b
	same "$(reported duration,coverage,energy b a 2>/dev/null)" 4800.000,100,4800.000
}

@test "files give the same report in any order, more of them than descriptors" {
	local n
	for n in {10..49}; do
		{ header "$n" 0 power && sample $((n * 60000)) 0 "[${n}000000]"; } >"cron$n"
	done
	HOST=aardvark steady 1 9000 3 10 >other
	ulimit -n 30
	same "$(reported 'host,start,coverage,energy*,power.*' other cron{49..10})" \
		"$(reported 'host,start,coverage,energy*,power.*' cron* other)"
	same "$(reported host,samples,energy,runs <(cat cron{30..49}) <(cat cron{10..29}) other)" "aardvark,3,20.000,1 alpha,40,70200.000,1"
	same "$(reported segment other cron10) $(reported segment cron10 other)" "1 2 2 1"
}

@test "files that overlap give the same report in any order, and damage is named once" {
	steady 1 0 5 10 >a
	{ echo '{"header":9}' && steady 1 2 5 30; } >b
	same "$(reported energy b a 2>stderr) $(reported energy a b 2>/dev/null)" "100.000 100.000"
	same "$(grep -c damaged stderr)" 1
}

@test "a person gets a total, and a pipe does not" {
	{ header 1 3600000 power "$TWO_GPUS" && sample 0 0 '[0],[0]' && sample 3600000 3600000 '[700000000],[550000000]'; } >a
	same "$(COLUMNS=150 gpuq report a --human | tail -n 1)" "Total energy: 1.25 kWh"
	same "$(gpuq report a | wc -l)" 3
}

@test "a recorder on a terminal says where it writes, and how much" {
	need_program script
	add_amd
	contains "$(script -qc 'gpuq record a -n 10 -c 2' /dev/null)" "recording to a every 0.01 s, about"
	same "$(gpuq record a -n 10 -c 2 2>&1)" ""
}
