#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# What gpuq writes, it reads; and of other files it says truly what it leaves out or refuses.
# shellcheck disable=SC2154 # run sets stderr

load common
load output
load recording

@test "a piped table replays as the rows that it showed" {
	add_amd
	add_amd 0000:04:00.0
	put "$D/power/runtime_status" suspended
	gpuq record -n 10 -c 3 tape
	for fields in time,index,util,mem.used,power,temp,freq time,index,vbios,power,name time,pci util; do
		for bytes in "" -b; do
			gpuq replay $bytes -o "$fields" tape >table
			run -0 gpuq replay -f csv -o "$fields" table
			same "$output" "$(gpuq replay -f csv -o "$fields" tape)"
		done
	done
}

@test "a table's last column keeps its blanks, and a later header may be wider" {
	cat >table <<-EOF
		INDEX PID MEM.USED[MiB] COMMAND
		    0   7           512 python  train.py "a, b"
		INDEX PID COMM MEM.USED[MiB] COMMAND
		    0   8 -                - sh -c x
	EOF
	run -0 gpuq replay --clients -H -f jsonl -o pid,comm,mem.used,command table
	same "$output" '{"pid":7,"comm":null,"mem.used":512,"command":"python  train.py \"a, b\""}
{"pid":8,"comm":null,"mem.used":null,"command":"sh -c x"}'
}

@test "a title in capitals is no table's header, and a summary's table is refused as one" {
	printf '%s\n' 'POWER AND TEMP OF THE RACK' index,power 0,41.25 >log
	same "$(replayed power log 2>&1)" 41.25
	steady 1 0 2 40 | gpuq report - >summary
	run -5 gpuq replay summary
	contains "$output" 'this is a summary'
}

@test "what logrotate leaves is one history, and a cut archive is not taken for a whole one" {
	for n in 0 1 2; do
		printf 'time,index,power\n%s,0,100\n%s,0,100\n' $((EPOCH + 2 * n)) $((EPOCH + 2 * n + 1)) >"log.$((2 - n))"
	done
	gzip log.2
	same "$(reported samples,energy log.2.gz log.1 log.0 2>&1)" 6,500.000
	same "$(replayed power - <log.2.gz)" "100.00 100.00"
	head -c -4 log.2.gz >cut.gz
	run -5 gpuq report cut.gz
	contains "$output" 'cut.gz is damaged or cut short'
	run -5 env PATH=/nowhere "$BUILD/gpuq" report log.2.gz
	contains "$output" 'zcat cannot be run'
}

@test "ten thousand clients with long commands are read, from a recording and from a log" {
	awk -v q='"' 'BEGIN {
		command = sprintf("%1700s", "x")
		for (pid = 1; pid <= 10000; pid++) {
			printf "%s{\"index\":0,\"pid\":%d,\"command\":\"a%s\"}", (pid > 1 ? "," : ""), pid, command >"rows"
			printf "%s[0,0,0]", (pid > 1 ? "," : "") >"values"
		}
	}'
	{
		header 1 1000 util "$ONE_GPU" @ | sed 's/@.*//' | tr -d '\n' && cat rows && echo ']}}'
		ID=1 sample 0 0 '[0]' "$(<values)"
	} >tape
	(($(wc -c <tape) > 16 << 20))
	gpuq replay --clients -f csv -o time,index,pid tape >log
	same "$(wc -l <log)" 10001
	same "$(reported samples -g user log)" 1
	gpuq replay --clients -f csv -o time,index,pid log | cmp - log
}

@test "the columns that are left out are named once" {
	printf '%s\n' index,power,gpu_temp_c,,Note 0,1,2,,a index,power,gpu_temp_c,,Note 0,1,2,,a >log
	run -0 --separate-stderr gpuq replay log
	same "$stderr" 'gpuq: log: these columns have no field in gpuq, and are left out: "gpu_temp_c", "Note"'
}

@test "a file that has a header, or is of a known kind, is not said to lack a header" {
	add_amd
	while IFS='|' read -r command reason; do
		$command >other
		run -5 gpuq replay other
		contains "$output" "$reason"
		[[ $output != *"without its header"* ]]
	done <<-EOF
		gpuq smi dmon -c 1|nvidia-smi dmon
		gpuq smi dmon -c 1 -o DT|nvidia-smi dmon
		gpuq smi pmon -c 1|nvidia-smi pmon
		gpuq smi -q|nvidia-smi -q
		gpuq smi -q -x|XML
		gpuq smi|table of nvidia-smi
		gpuq -f kv|key=value
		gpuq -f influx|InfluxDB
		gpuq -f prometheus|Prometheus
		gpuq -f jsonl|-f jsonl
		printf time,watts\\n1790000000,5\\n|start with "time,watts"
	EOF
}

@test "a recording under other text is refused as that" {
	{ echo 'nohup: ignoring input' && steady 1 0 2 40; } >tape
	run -5 gpuq replay tape
	contains "$output" 'line 2: a recording starts here'
}

@test "warnings past the limit are counted" {
	for ((i = 0; i < 300; i++)); do printf 'index,power,x\n0,1,2\n' >"$i.csv"; done
	run -0 --separate-stderr gpuq replay ./*.csv ./*.csv
	same "${#stderr_lines[@]}" 257
	same "${stderr_lines[256]}" 'gpuq: 44 more warnings were withheld, after the first 256'
}

@test "samples without their header are counted" {
	{ steady 1 0 1 40 && steady 2 5 9 40 | tail -n +2; } >tape
	run -5 --separate-stderr gpuq replay tape
	contains "$stderr" '8 more lines are damaged'
}
