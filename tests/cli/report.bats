#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# `gpuq report`.

load common
load recording

@test "a report has the minimum, mean, 95th percentile and peak" {
	local i
	{
		header 1 1000 util
		for ((i = 0; i < 100; i++)); do sample $((i * 1000)) $((i * 1000)) "[$((i * 37 % 100 + 1))000]"; done
	} >a
	same "$(reported host,index,samples,duration,coverage,util.min,util.mean,util.p95,util.peak a)" \
		alpha,0,100,99.000,100,1,50.5,95,100
}

@test "a sample weighs as much as the time since the one before" {
	{ header 1 1000 util && sample 0 0 '[0]' && sample 1500 1500 '[100000]' && sample 2000 2000 '[0]'; } >a
	same "$(reported util.mean,busy.seconds a)" 50,1.500
}

@test "a missing value is not a zero, and one that never came keeps its reason" {
	{ header 1 1000 util,temp && seconds 0 '[80000,["denied"]]' '[["invalid"],["denied"]]' '[80000,["denied"]]'; } >a
	same "$(reported util.min,util.mean,temp.peak,missing a)" 80,80,,temp.peak:denied
}

@test "energy comes from the counter where there is one, else from the power" {
	{
		header 1 1000 power,energy "$TWO_GPUS"
		seconds 0 '[1000000,500000000],[9000000,null]' '[1000000,530000000],[20000000,null]' \
			'[1000000,570000000],[30000000,null]'
	} >a
	same "$(reported energy,energy.source a)" "70.000,counter 50.000,integrated"
	same "$(reported host,energy,energy.source,power.peak a -g host)" "alpha,120.000,counter+integrated,31.00"
}

@test "energy leaves out the step in which the counter fell, and says so" {
	{ header 1 1000 energy,power && seconds 0 '[22000000000000,null]' '[200000000,["invalid"]]' '[235000000,35000000]'; } >a
	run -0 --separate-stderr gpuq report a -f csv -H -o energy,energy.source
	same "$output" 35.000,counter
	contains "$stderr" "leaves out 1.000 s"
}

@test "a stuck counter gives the integrated energy, never 0" {
	local i
	{
		header 1 1000 energy,power
		for i in {0..10}; do sample $((i * 1000)) $((i * 1000)) '[5000000,200000000]'; done
	} >a
	same "$(reported energy,energy.source a)" 2000.000,integrated
	sed -i s/200000000/0/ a
	same "$(reported energy,missing a)" ,energy:invalid
}

@test "a gap or a suspend lowers the coverage and adds no energy" {
	{
		header 1 1000 power,energy "$TWO_GPUS"
		seconds 0 '[10000000,0],[10000000,null]' '[10000000,10000000],[10000000,null]'
		MISSED=7 sample 9000 9000 '[10000000,90000000],[10000000,null]'
		sample 10000 10000 '[10000000,100000000],[10000000,null]'
	} >a
	same "$(reported duration,coverage,missed,energy,power.mean a)" "10.000,20,7,20.000,10.00 10.000,20,7,20.000,10.00"
}

@test "time that a GPU was asleep or lost is not covered" {
	{
		header 1 1000 state,power
		seconds 0 '["active",8000000]' '["active",8000000]' '["asleep",["asleep"]]' '["lost",["lost"]]' '["active",8000000]'
	} >a
	same "$(reported coverage,energy,power.min a)" 25,8.000,8.00
}

@test "a wall clock that steps changes neither duration nor energy" {
	local step
	for step in 3600000 -3600000; do
		{
			steady 1 0 2 10
			sample $((2000 + step)) 2000 '[10000000]' && sample $((3000 + step)) 3000 '[10000000]'
			steady 2 $((4 + step / 1000)) 2 10
		} >a
		run -0 --separate-stderr gpuq report a -f csv -H -o start,duration,coverage,energy
		same "$output" 2025-03-01T00:00:00.000Z,5.000,100,50.000
		contains "$stderr" "the wall clock was stepped"
	done
}

@test "a clock that goes back between segments loses no samples" {
	{ steady 1 0 61 10 && steady 2 20 11 10; } >a
	same "$(reported duration,samples,energy a 2>stderr)" 70.000,72,700.000
	contains "$(<stderr)" 'if files were joined, name each'
}

@test "a recording that is joined to a copy of itself is counted once" {
	{ steady 1 0 21 10 && steady 2 60 21 10; } >a
	same "$(cat a a | reported duration,energy - 2>/dev/null)" 80.000,400.000
}

@test "-g segment names each column once, and data formats say which card a row is of" {
	steady 1 0 3 10 >a
	run -0 gpuq report -g segment -f csv a
	same "$(tr , '\n' <<<"${lines[0]}" | sort | uniq -d)" ""
	contains "${lines[1]}" ,0000:03:00.0,
}

@test "a series does not change its labels when a second run is recorded" {
	steady 1 0 3 10 >a
	run -0 gpuq report -f prometheus -o energy a
	contains "$output" '{host="alpha",index="0",pci="0000:03:00.0"} 20'
	run -0 gpuq report -f prometheus -o energy -g segment a
	contains "$output" 'segment="1"'
}

@test "an Intel counter is not believed over a step in which it may have wrapped" {
	# 200 W for 30 minutes is 360 kJ, of which the register keeps 98.
	printf '%s\n' time,index,vendor,power,power.limit,energy \
		2025-03-01T00:00:00Z,0,intel,200,250,1000 >a
	printf '%s\n' 2025-03-01T00:30:00Z,0,intel,200,250,98856 >>a
	same "$(reported energy,energy.source a)" 360000.000,integrated
	same "$(sed s/00:30/00:08/ a | reported energy,energy.source -)" 97856.000,counter
}

@test "a log that is sorted by load has the same gaps" {
	local minute
	echo time,index,power >a
	for minute in 10 11 12 13 14 15 16 17 18 19 20 21 23; do
		printf "2025-03-01T00:$minute:00Z,%d,10\n" $((minute % 2)) $((1 - minute % 2))
	done >>a
	same "$(reported energy a)" "6600.000 6600.000"
}

@test "segments and files merge in any order, and -g segment keeps them apart" {
	steady 1 0 3 10 >a
	steady 1 18 3 30 >b
	same "$(reported start,duration,coverage,energy,power.mean,segment a b)" 2025-03-01T00:00:00.000Z,20.000,20,80.000,20.00,
	same "$(reported start,duration,coverage,energy,power.mean,segment b a)" 2025-03-01T00:00:00.000Z,20.000,20,80.000,20.00,
	same "$(reported segment,duration,coverage,energy a b -g segment)" "1,2.000,100,20.000 2,2.000,100,60.000"
}

@test "time that two files cover is counted once" {
	steady 1 0 5 10 >a
	steady 1 2 5 10 >b
	run -0 --separate-stderr gpuq report a b a -f csv -H -o duration,energy
	same "$output" 6.000,60.000
	contains "$stderr" "8 samples are left out"
}

@test "two recorders of one GPU in one file do not double its energy" {
	local i
	{
		header 1 1000 power && header 2 1000 power
		for i in 0 1 2 3; do
			ID=1 sample $((i * 1000)) $((i * 1000)) '[10000000]'
			ID=2 sample $((i * 1000 + 300)) $((i * 1000)) '[10000000]'
		done
	} >a
	same "$(reported duration,coverage,energy a)" 3.300,100,33.000
}

@test "single samples from cron form a series, with its gaps, even a first one" {
	local minute
	for minute in 0 90 91 92 93 94 95 96 99 100; do
		header $minute 0 power && sample $((minute * 60000)) 0 '[10000000]'
	done >a
	same "$(reported samples,duration,coverage,energy a)" 10,6000.000,7,4200.000
}

@test "one sample has its values, and neither energy nor coverage" {
	{ header 1 0 power && sample 0 0 '[10000000]'; } >a
	same "$(reported duration,power.mean,power.p95,coverage,energy,missing a)" '0.000,10.00,10.00,,,"coverage:pending,energy:pending"'
}

@test "hosts stay apart, a GPU is known by its address, and a new card is a new GPU" {
	{
		header 1 1000 power '{"index":0,"pci":"0000:08:00.0","uuid":"GPU-a"}' && sample 0 0 '[1000000]'
		header 2 1000 power '{"index":1,"pci":"0000:08:00.0","uuid":["asleep"]}' && sample 9000 0 '[3000000]'
		header 3 1000 power '{"index":1,"pci":"0000:08:00.0","uuid":"GPU-b"}' && sample 19000 0 '[5000000]'
		HOST=beta header 4 1000 power '{"index":0,"pci":"0000:08:00.0"}' && sample 0 0 '[7000000]'
	} >a
	same "$(reported host,uuid,power.mean a)" "alpha,GPU-a,2.00 alpha,GPU-b,5.00 beta,,7.00"
}

@test "a group of GPUs adds watts, not degrees or partitions" {
	{
		header 1 1000 power,temp "$TWO_GPUS"',{"index":1,"pci":"0000:08:00.0","partition":0}'
		seconds 0 '[1000000,40000],[2000000,70000],[2000000,70000]'
	} >a
	same "$(reported index,power.peak,temp.peak a -g host)" ,3.00,70
}

@test "throttled is the time with any reason" {
	{ header 1 1000 util,throttle && seconds 0 '[1,"none"]' '[1,"power"]' '[1,"power+thermal"]' '[1,"none"]'; } >a
	same "$(reported throttled a)" 2.000
}

@test "throttled takes the larger share of time, and a whole step for a cause that has none" {
	GPU_UNITS=${GPU_UNITS%\}}',"throttle.detail":"text","throttle.power":"millipercent","throttle.thermal":"millipercent"}'
	throttled_by() {
		{ header 1 1000 throttle,throttle.detail,throttle.power,throttle.thermal,util &&
			seconds 0 '["none","none",0,0,1]' "[$1,1]"; } >a
		reported throttled a
	}
	same "$(throttled_by '"power","ppt",100,0')" 0.001
	same "$(throttled_by '"none","none",250,40000')" 0.400
	same "$(throttled_by '"power+thermal","ppt+hbm_thm",30000,20000')" 0.300
	same "$(throttled_by '"power+other","ppt+fit",30000,0')" 1.000
	same "$(throttled_by '"thermal","sw_thermal_slowdown",0,null')" 1.000
	same "$(throttled_by '"power","hw_power_brake_slowdown",0,0')" 1.000
}

clients() {
	local ann='"user":"ann","job":"850"' bob='"user":"bob","job":"851"' i
	header 1 1000 util "$TWO_GPUS" \
		"{\"index\":0,\"pid\":1,$ann},{\"index\":0,\"pid\":2,$ann},{\"index\":1,\"pid\":2,$ann},{\"index\":1,\"pid\":3,$bob}"
	for i in 0 1 2; do
		sample $((i * 1000)) $((i * 1000)) '[0],[0]' \
			"[10000,$((i << 20)),1000],[20000,$(((5 - i) << 20)),2000],[30000,$((1 << 20)),2000],[50000,$((9 << 20)),4000]"
	done
	SEGMENT=1 header 2 1000 util "$TWO_GPUS" "{\"index\":1,\"pid\":3,$bob}"
	sample 3000 3000 '[0],[0]' "[50000,$((7 << 20)),4000]"
}

@test "by user or job, a shared GPU counts once and the peak is of the sum" {
	clients >a
	same "$(reported user,gpu.seconds,busy.seconds,mem.used.peak,cpu.mean,energy a -g user)" "ann,4.000,1.200,6,3, bob,3.000,1.500,9,4,"
	run -0 gpuq report a -g job -f csv -s -mem.used.peak --limit 1
	same "$output" $'job,gpu.seconds,busy.seconds,util.mean,mem.used.peak\n851,3.000,1.500,50,9'
}

@test "a group's metrics are labelled by the group, not by what its members happen to share" {
	clients >a
	run -0 gpuq report a -g user -f prometheus -o gpu.seconds
	contains "$output" 'user="ann"'
	[[ $output != *pid=* && $output != *index=* ]]
}

@test "--clients has a row for each process and GPU" {
	clients >a
	same "$(reported index,pid,gpu.seconds,mem.used.peak a --clients)" "0,1,2.000,2 0,2,2.000,5 1,2,2.000,1 1,3,3.000,9"
}

@test "grouping by a figure is bad usage, and by user needs recorded clients" {
	steady 1 0 2 10 >a
	run -2 gpuq report a -g power.mean
	run -2 gpuq report a -g usr
	contains "$output" user
	run -5 gpuq report a -g user
	contains "$output" "record --clients"
}

@test "every format prints a report, and --where and --since apply" {
	{ HOST=alpha steady 1 0 5 10 && HOST=beta steady 2 0 5 30; } >a
	same "$(reported host,energy a -w 'power.mean > 20' --since +2s)" beta,60.000
	contains "$(gpuq report a)" "ENERGY[J]"
	contains "$(gpuq report a -f json)" '"power.p95":30'
	contains "$(gpuq report a -f kv)" "energy_source='integrated'"
	contains "$(gpuq report a -f influx)" "host=beta"
	run -0 gpuq report a -f prometheus
	contains "$output" 'host="beta"'
	same "$(grep -v '^#' <<<"$output" | cut -d ' ' -f 1 | sort | uniq -d)" ""
}

@test "damage gives the report of the rest and status 5" {
	steady 1 0 4 10 | sed '3s/gpus/gpus"/' >a
	run -5 --separate-stderr gpuq report a -f csv -H -o samples,coverage,energy
	same "$output" 3,33.3,10.000
}

@test "an unreadable input leaves the file of --write as it was" {
	echo before >out
	run -5 gpuq report absent --write out
	same "$(cat out)" before
}

@test "a CSV log from cron has energy and gaps as a recording does, also from a pipe" {
	{
		echo time,host,index,power
		printf '2025-03-01T00:%s:00.000Z,alpha,0,10.00\n' 00 01 02 03 07 08
	} >log.csv
	same "$(reported duration,coverage,energy log.csv)" 480.000,50,2400.000
	same "$(reported duration,coverage,energy <(cat log.csv))" 480.000,50,2400.000
}

@test "a log without times has statistics, and neither duration nor energy" {
	printf 'index,power\n0,10\n0,20\n' >log.csv
	same "$(reported samples,power.mean,start,duration,coverage,energy log.csv)" 2,15.00,,,,
}
