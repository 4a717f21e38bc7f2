#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Reading recordings, and `gpuq replay`.

load common
load recording

@test "a version 1 recording replays as it always has" {
	run -0 --separate-stderr gpuq replay "$SOURCE/tests/data/version-1.jsonl" -f csv \
		-o "$(head -n 1 "$SOURCE/tests/data/version-1.csv")"
	same "$output" "$(cat "$SOURCE/tests/data/version-1.csv")"
	same "$stderr" ""
	same "$(replayed index,pid,kind,mem.used,gpu.power,command --clients "$SOURCE/tests/data/version-1.jsonl")" \
		"0,700,G,256,41.25,render --fast 0,700,G,256,250.50,render --fast"
}

@test "replay has the default fields of watch" {
	steady 1 0 1 40 >a
	run -0 gpuq replay a -f csv
	same "$output" $'time,index,util,mem.used,power,temp,freq\n2025-03-01T00:00:00.000Z,0,,,40.00,,'
}

@test "the reasons for missing values and the missed ticks come back" {
	{ header 1 1000 util,power,throttle && MISSED=3 sample 0 0 '[["denied"],null,["asleep"]]'; } >a
	same "$(replayed missed,util,power,throttle,missing a)" '3,,,,"util:denied,power:unsupported,throttle:asleep"'
}

@test "fields, keys and reasons from a later release are passed over, in any order" {
	{
		header 1 1000 novel,power,util | sed 's/"index":"integer"/"novel":"furlongs",&/; s/"host"/"later":[1],&/'
		ID=1 sample 0 0 '[{"any":1.5},7000000,["overheated"]]' | sed 's/"time"/"later":true,&/'
	} >a
	run -0 --separate-stderr gpuq replay a -f csv -H -o power,util,missing
	same "$output" 7.00,,util:invalid
	same "$stderr" ""
}

@test "a field in another unit is not misread" {
	steady 1 0 1 40 | sed s/microwatts/milliwatts/ >a
	run -0 --separate-stderr gpuq replay a -f csv -H -o index,power
	same "$output" 0,
	contains "$stderr" "power, which is recorded in 'milliwatts'"
}

@test "a field that was not recorded is named" {
	steady 1 0 1 40 >a
	run -0 --separate-stderr gpuq replay a -o power,fan
	same "$stderr" "gpuq: fan was not recorded"
}

@test "files and standard input are read in turn, through the selection" {
	steady 1 0 2 10 >a
	steady 1 9 2 30 >c
	same "$(steady 1 5 2 20 | replayed power a - c)" "10.00 10.00 20.00 20.00 30.00 30.00"
	same "$(replayed elapsed,power a c -w 'power > 15')" "0.000,30.00 1.000,30.00"
}

@test "GPUs may come and go within a segment" {
	{
		header 1 1000 power && sample 0 0 '[1000000]'
		SEGMENT=1 header 2 1000 power "$TWO_GPUS" && sample 1000 1000 '[2000000],[3000000]'
	} >a
	same "$(replayed index,power a)" "0,1.00 0,2.00 1,3.00"
	same "$(reported segment,index,samples a)" "1,0,2 1,1,1"
}

@test "the lines of two recorders may interleave" {
	{
		header 1 1000 power && header 2 1000 util
		ID=1 sample 0 0 '[1000000]' && ID=2 sample 10 0 '[5000]' && ID=1 sample 1000 1000 '[2000000]'
	} >a
	same "$(replayed power,util a)" "1.00, ,5 2.00,"
}

@test "-d chooses among the recorded GPUs, and must match" {
	{ header 1 1000 power "$TWO_GPUS" && seconds 0 '[1000000],[2000000]'; } >a
	same "$(replayed index,power a -d 08:00.0)" 1,2.00
	run -4 --separate-stderr gpuq replay a -d 5
	same "$output" ""
	contains "$stderr" "no GPU matches '5'"
}

@test "--since and --until take dates, epoch times and times into the run, and include both ends" {
	steady 1 0 6 40 >a
	same "$(replayed elapsed a --since 2025-03-01T00:00:04Z)" "4.000 5.000"
	same "$(TZ=EST5 replayed elapsed a --until '2025-02-28 19:00:01')" "0.000 1.000"
	same "$(replayed elapsed a --since @$((EPOCH + 2)) --until +3s)" "2.000 3.000"
}

@test "a time that is not one, or an empty range, is bad usage" {
	steady 1 0 2 40 >a
	run -2 --separate-stderr gpuq replay a --since 10
	contains "$stderr" "--since: '10' is not a time"
	run -2 gpuq replay a --since 2025-03-02 --until 2025-03-01
}

@test "a range with no samples says when they are from" {
	steady 1 0 2 40 >a
	run -0 --separate-stderr gpuq replay a --since 1h
	same "$output" ""
	contains "$stderr" "from 2025-03-01T00:00:00.000"
}

@test "--every gives the means of each window, and keeps a short throttle" {
	{
		header 1 1000 util,throttle,energy
		seconds 0 '[10000,"none",1000000]' '[20000,"power",2000000]' '[60000,"thermal",3000000]' \
			'[["invalid"],"none",4000000]' '[50000,"none",5000000]'
	} >a
	same "$(replayed elapsed,util,throttle,energy a --every 3s)" "0.000,30,power+thermal,1.000 3.000,50,none,4.000"
}

@test "--every is not swayed by jitter at a window's border, and makes no row for a gap" {
	{
		header 1 1000 util
		sample 0 0 '[10000]' && sample 1001 1001 '[10000]' && sample 1999 1999 '[30000]'
		sample 3000 3000 '[30000]' && sample 10000 10000 '[70000]'
	} >a
	same "$(replayed elapsed,util a --every 2s)" "0.000,10 1.999,30 10.000,70"
}

@test "--every joins single samples from cron, and keeps hosts apart" {
	local i
	for i in 0 1 2 3; do
		HOST=alpha header $i 0 util && sample $((i * 60000)) 0 "[$((i * 10000))]"
		HOST=beta header 1$i 0 util && sample $((i * 60000 + 5)) 0 '[100000]'
	done >a
	same "$(replayed host,util a --every 2m)" "alpha,5 beta,100 alpha,25 beta,100"
}

@test "--every keeps apart two cards that had one slot, and joins a card whose index changed" {
	{
		header 1 1000 power '{"index":0,"pci":"0000:03:00.0","uuid":"GPU-a"}' && seconds 0 '[100000000]'
		header 2 1000 power '{"index":0,"pci":"0000:03:00.0","uuid":"GPU-b"}' && seconds 10 '[300000000]'
	} >swapped
	same "$(replayed uuid,power swapped --every 1m)" "GPU-a,100.00 GPU-b,300.00"
	same "$(replayed power swapped --every 1m)" "100.00 300.00"
	{
		header 1 1000 power '{"index":0,"pci":"0000:03:00.0"}' && seconds 0 '[100000000]'
		header 2 1000 power '{"index":1,"pci":"0000:03:00.0"}' && seconds 10 '[300000000]'
	} >renumbered
	same "$(replayed power renumbered --every 1m)" 200.00
}

@test "--every counts a client as using nothing while it is not there" {
	{
		header 1 1000 util "$ONE_GPU" '{"index":0,"pid":7,"user":"u"}' && sample 0 0 '[0]' '[100000,0,0]'
		SEGMENT=1 header 2 1000 util "$ONE_GPU" '{"index":0,"pid":8,"user":"u"}'
		sample 1000 1000 '[0]' '[100000,0,0]'
	} >a
	same "$(replayed pid,util a --clients --every 2s)" "7,50 8,50"
	same "$(replayed user,util a --clients --every 2s -g user)" "u,100"
}

@test "--clients on a recording without them says how to record them" {
	steady 1 0 2 40 >a
	run -5 --separate-stderr gpuq replay a --clients
	contains "$stderr" "record --clients"
}

@test "a damaged line is named and skipped, with status 5 after all the good rows" {
	local damage
	for damage in 's/"time"/"time"x/' 's/\[\[.*/[[/' 's/40000000/4,0/' 's/40000000/"W"/' 's/40000000/4.5/' \
		's/"elapsed":/&-/' 's/.*/[1]/' 's/"header":1/"header":9/' 's/40000000/&&&/' 's/^/\x00/'; do
		steady 1 0 3 40 | sed "3$damage" >a
		run -5 --separate-stderr gpuq replay a -f csv -H -o elapsed
		same "$output" $'0.000\n2.000'
		contains "$stderr" "a: line 3 is damaged"
	done
}

@test "samples are never read by the header before their own damaged one" {
	{
		header 1 1000 power,util && sample 0 0 '[1000000,2000]'
		SEGMENT=1 header 2 1000 util,power | sed 's/"gpus"/gpus/' && ID=2 seconds 1 '[3000,4000000]' '[3000,4000000]'
	} >a
	run -5 --separate-stderr gpuq replay a -f csv -H -o power,util
	same "$output" 1.00,2
	contains "$stderr" "line 4 is damaged, and skipped: its header is missing"
}

@test "a file full of damage does not flood stderr" {
	{ header 1 1000 power && yes junk | head -n 500; } >a
	run -5 --separate-stderr gpuq replay a
	((${#stderr_lines[@]} == 21))
	contains "$stderr" "480 more lines"
}

@test "a torn last line is noted and is no failure, also before a new segment" {
	steady 1 0 2 10 | head -c -9 >torn
	run -0 --separate-stderr gpuq replay torn -f csv -H -o power
	same "$output" 10.00
	contains "$stderr" "line 3 is incomplete"

	{ cat torn && echo && steady 2 9 1 20; } >ended
	{ cat torn && steady 2 9 1 20; } >glued
	run -0 --separate-stderr gpuq replay ended glued -f csv -H -o power
	same "$output" $'10.00\n20.00\n10.00\n20.00'
}

@test "junk after a whole last line is damage, not a torn line" {
	steady 1 0 2 10 | sed '$s/$/,/' >a
	run -5 gpuq replay a
	contains "$output" "line 3 is damaged"
}

@test "a recording that an editor gave a byte order mark, CRLF and blank lines is the same" {
	{ printf '\xef\xbb\xbf' && steady 1 0 2 40 | sed 's/$/\r\n\r/'; } >a
	run -0 gpuq replay a -f csv -H -o power
	same "$output" $'40.00\n40.00'
}

@test "recorded text is made printable" {
	{ header 1 1000 throttle && sample 0 0 '["a\u001b[2J\nb"]'; } >a
	same "$(replayed throttle a)" $'a\xef\xbf\xbd[2J b'
}

@test "a newer version is refused" {
	steady 1 0 2 40 | sed 's/"version":1/"version":2/' >a
	run -5 --separate-stderr gpuq replay a
	same "$output" ""
	contains "$stderr" "version 2"
}

@test "a file of another kind is refused at once" {
	yes '{"index":0,"power":41.25}' | head -n 99 >other
	run -5 --separate-stderr gpuq replay other
	contains "${stderr_lines[0]}" "other: line 1 is not the header of a gpuq recording"
	((${#stderr_lines[@]} == 2))

	printf '{\n  "format": "gpuq-recording",\n  "version": 1\n}\n' >indented
	run -5 gpuq replay indented
	contains "$output" "one object a line"

	run -5 gpuq replay <(steady 1 0 2 40 | gzip)
	contains "$output" zcat
	run -5 timeout 60 gpuq replay /dev/zero
	run -5 gpuq replay "$BUILD/gpuq"
	run -5 gpuq replay .
	contains "$output" "Is a directory"
}

@test "a line past the limit is refused" {
	run -5 timeout 60 gpuq replay <(steady 1 0 1 40 && cat /dev/zero)
	contains "$output" "line 3 is longer than the limit of 16 MiB"
}

@test "a file that is not there does not hide the others" {
	steady 1 0 1 40 >a
	run -5 --separate-stderr gpuq replay absent a -f csv -H -o power
	same "$output" 40.00
	contains "$stderr" "cannot read absent: No such file"
}

@test "a pipe is replayed as it comes, and SIGTERM ends the wait" {
	mkfifo pipe
	start gpuq replay pipe -f csv -H -o power >out
	exec 5>pipe
	steady 1 0 1 40 >&5
	eventually grep -q 40.00 out
	kill -TERM "$PID"
	wait "$PID" || same $? 143
}

@test "a partition has a row with --partitions, or when -d names it" {
	{
		header 1 1000 power "$ONE_GPU"',{"index":0,"pci":"0000:03:00.0","partition":0,"uuid":"MIG-ab"}'
		seconds 0 '[9000000],[null]'
	} >a
	same "$(replayed index,partition a)" 0,
	same "$(replayed index,partition a --partitions)" "0, 0,0"
	same "$(replayed index,partition a -d MIG-ab)" 0,0
	same "$(gpuq replay a -f csv --partitions | head -n 1)" time,index,partition,util,mem.used,power,temp,freq
	same "$(gpuq replay a -f csv | head -n 1)" time,index,util,mem.used,power,temp,freq
}

@test "a log without times cannot be cut by time" {
	printf 'index,power\n0,10\n0,20\n' >log.csv
	run -5 gpuq replay log.csv --every 1m
	contains "$output" "rows without a time"
	run -5 gpuq replay log.csv --since 1h
}
