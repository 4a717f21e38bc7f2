#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# --append, --write, and the examples that use them.
# shellcheck disable=SC2016,SC2154 # scripts for other shells; bats sets $stderr
load common
load output

setup() {
	common_setup
	add_amd
	name_host node1
	mkdir out
}

# refused STATUS MESSAGE OPTION...: out/log must stay as it was.
refused() {
	cp out/log before
	run "-$1" --separate-stderr gpuq query "${@:3}"
	same "$output" '' && contains "$stderr" "$2" && cmp before out/log
}

@test "a log is csv with time and host, and has one header" {
	run -0 gpuq query --append out/log
	same "$output" ''
	gpuq query --append out/log
	same "$(head -n 1 out/log)" time,host,index,util,mem.used,mem.total,power,temp,freq,name
	same "$(tail -n +2 out/log | cut -d , -f 2,7)" $'node1,41.25\nnode1,41.25'
	gpuq watch -c 1 -o +fan --append out/stream
	same "$(head -n 1 out/stream)" time,host,index,util,mem.used,power,temp,freq,fan
}

@test "fifty appenders at once give one header and whole rows" {
	add_amd 0000:08:00.0
	for _ in {1..50}; do
		start gpuq query -o index,power,freq --deadline 60s --append out/log
	done
	for pid in "${STARTED[@]}"; do wait "$pid"; done
	same "$(cat out/log)" "$(echo index,power,freq && printf '0,41.25,1850\n1,41.25,1850\n%.0s' {1..50})"
}

@test "every format that makes a log takes its own rows and refuses other columns" {
	for format in table csv json jsonl kv; do
		rm -f out/log
		gpuq -f "$format" -o power,driver --append out/log
		gpuq -f "$format" -o power,driver --append out/log
		same "$(grep -c 41.25 out/log)" 2
		refused 5 'has other columns' -f "$format" -o temp,driver --append out/log
		refused 5 "these rows are -f $format -o power;" -f "$format" -o power --append out/log
		refused 5 'has other columns or another format' -f influx --append out/log
	done
}

@test "a csv log refuses the same columns in another order, also under -H" {
	put out/log freq,power
	refused 5 "it starts with 'freq,power'" -o power,freq --append out/log
	refused 5 "it starts with 'freq,power'" -H -o power,freq --append out/log
}

@test "a log without a header goes on under -H alone" {
	gpuq -H -o power,freq --append out/log
	gpuq -H -o power,freq --append out/log
	same "$(cat out/log)" $'41.25,1850\n41.25,1850'
	refused 5 'has other columns' -H -o power --append out/log
	refused 5 'has other columns' -o power,freq --append out/log
}

@test "a json log is judged by its first row, past samples without any" {
	gpuq -f json -o power -w 'index > 5' --append out/log
	gpuq -f json -o power --append out/log
	refused 5 'has other columns' -f json -o temp --append out/log
}

@test "influx points of any fields can follow each other" {
	gpuq -f influx -o power --append out/log
	gpuq -f influx -o temp --append out/log
	same "$(cut -d ' ' -f 2 out/log)" $'state="active",power=41.25\nstate="active",temp=45'
}

@test "a log that a spreadsheet saved goes on in its own line ends" {
	printf '\xef\xbb\xbf"Power","FREQ"\r\n40,1800\r\n' >out/log
	gpuq -o power,freq --append out/log
	same "$(tail -n 2 out/log)" $'40,1800\r\n41.25,1850\r'
}

@test "a log with semicolons or in UTF-16 is refused" {
	put out/log $'power;freq\n41,25;1850'
	refused 5 "it starts with 'power;freq'" -o power,freq --append out/log
	printf '\xff\xfep\0o\0w\0e\0r\0\n\0' >out/log
	refused 5 'is not UTF-8 text' -o power --append out/log
}

@test "an unterminated last line is kept, ended and warned of" {
	printf 'freq\n18' >out/log
	run -0 gpuq -o freq --append out/log
	contains "$output" 'the last line of out/log had no end'
	same "$(cat out/log)" $'freq\n18\n1850'
}

@test "a row that does not fit is taken back whole" {
	need_program prlimit
	put out/log freq
	run -5 prlimit --fsize=7 gpuq -o freq --append out/log
	same "$output" 'gpuq: cannot write out/log: File too large'
	same "$(wc -c <out/log)" 5
}

@test "a lock is waited for until the deadline, and no longer" {
	put out/log freq
	exec {lock}<out/log
	flock "$lock"
	refused 5 'out/log is locked by another process' -o freq --deadline 100ms --append out/log
	start gpuq -o freq --deadline 60s --append out/log
	sleep 0.2
	cmp before out/log
	flock -u "$lock"
	wait "$PID"
	same "$(cat out/log)" $'freq\n1850'
}

@test "a stream follows a log that is renamed, removed or truncated" {
	start gpuq watch -n 10 -o freq --append out/log
	for rotate in 'mv out/log out/old' 'rm out/log' 'flock out/log truncate -s 0 out/log'; do
		eventually has_lines out/log 3
		$rotate
		eventually has_lines out/log 3
		same "$(uniq out/log)" $'freq\n1850'
	done
	same "$(uniq out/old)" $'freq\n1850'
}

@test "what cannot be a log is refused, and bad usage makes no file" {
	mkfifo out/pipe
	for path in out/pipe out; do
		run -5 gpuq --append "$path"
		contains "$output" 'not a regular file'
		run -5 gpuq --write "$path"
		contains "$output" 'not a regular file'
	done
	run -5 gpuq --append nowhere/log
	same "$output" 'gpuq: cannot open nowhere/log: No such file or directory'
	run -5 gpuq --write nowhere/log
	same "$output" 'gpuq: cannot write nowhere/log: No such file or directory'
	run -2 gpuq -f prometheus --append out/log
	contains "$output" 'use --write instead'
	run -2 gpuq --append out/log --write out/log
	run -2 gpuq -o pwer --append out/log
	same "$(ls -A out)" pipe
}

@test "a written file holds the last sample alone, even one with no rows" {
	gpuq watch -n 10 -c 3 -f csv -o freq --write out/now
	same "$(cat out/now)" $'freq\n1850'
	gpuq -f jsonl -w 'index > 5' --write out/now
	same "$(ls -A out):$(cat out/now)" now:
}

@test "a reader of a written file never sees part of it" {
	start gpuq watch -n 1ms -f csv -o freq --write out/now
	eventually test -e out/now
	for _ in {1..500}; do
		read -r -d '' text <out/now || true
		same "$text" $'freq\n1850'
	done
	kill "$PID"
	wait "$PID" || true
	same "$(ls -A out)" now
}

@test "a written file heeds the umask, then keeps its mode and its links" {
	umask 022
	ln -s real out/link
	gpuq -o freq --write out/link
	same "$(stat -c %a out/real)" 644
	chmod 640 out/real
	gpuq -H -f csv -o power --write out/link
	same "$(readlink out/link) $(stat -c %a out/real) $(cat out/real)" 'real 640 41.25'
}

@test "a sample that does not fit leaves the old file" {
	need_program prlimit
	put out/now old
	run -5 prlimit --fsize=7 gpuq --write out/now
	same "$(ls -A out):$(cat out/now)" now:old
}

@test "the example crontab line logs in cron's bare environment" {
	command=$(sed -n 's/^\* \* \* \* \* //p' "$SOURCE/examples/crontab")
	[[ $command != *%* ]] # cron would end the line there
	for _ in 1 2; do
		run -0 env -i HOME="$PWD/out" PATH="$BUILD:/usr/bin:/bin" GPUQ_SYSROOT="$ROOT" sh -c "$command"
		same "$output" '' # or cron would send mail
	done
	same "$(cut -d , -f 2,7 out/gpu.csv)" $'host,power\nnode1,41.25\nnode1,41.25'
}

@test "the example logging unit logs until it is stopped" {
	mkdir -p "var/log/$(unit_command gpuq-log.service LogsDirectory)"
	read -ra command < <(unit_command gpuq-log.service ExecStart)
	start "${command[@]}"
	eventually has_lines var/log/gpuq/gpu.csv 2
	kill "$PID"
	wait "$PID" || same $? 143 # systemd counts death by SIGTERM as a clean stop
	contains "$(cat var/log/gpuq/gpu.csv)" ,node1,0,7,812,41.25,45,1850
}

@test "no output may be an input, by any of its names" {
	gpuq watch -n 10 -c 2 --append out/log
	cp out/log before
	ln -s out/log soft && ln out/log hard
	for name in out/log ./out/../soft hard; do
		for option in --write --append; do
			run -5 gpuq replay out/log "$option" "$name"
			contains "$output" 'which is also an input'
			run -5 gpuq report - "$option" "$name" <out/log
		done
	done
	run -5 bash -c 'gpuq replay out/log >>hard'
	run -5 bash -c 'gpuq replay out/log --write /dev/stdout >>hard'
	cmp before out/log
}

@test "no output may be the recording or another output, even one that is yet to be made" {
	ln -s out/new link
	for option in --write --append; do
		run -125 gpuq record out/new "$option" link -- touch ran
		contains "$output" 'which is also the recording'
	done
	gpuq record -c 1 tape
	cp tape before
	run -5 gpuq report tape --svg out/new --write ./out/new
	run -5 gpuq report --write tape before
	contains "$output" 'which is a recording'
	run -125 bash -c 'gpuq record tape -- echo ran >>tape'
	cmp before tape
	[[ ! -e ran && ! -e out/new ]]
}

@test "a read-only file is refused, to root too" {
	gpuq record -c 1 tape
	touch out/log && chmod 444 out/log
	refused 5 read-only --write out/log
	refused 5 read-only --append out/log
	run -5 gpuq report tape --svg out/log
	run -5 gpuq record -c 1 out/log
	[[ ! -s out/log ]]
}

@test "a descriptor is written through, between what others write to it" {
	ln -s /dev/stdout link
	for name in - /dev/stdout /dev/fd/1 /proc/self/fd/1 link /dev/fd/7 /dev/stderr; do
		for option in --write --append; do
			{ echo earlier && gpuq -f csv -o freq "$option" "$name" && echo later; } >out/log 2>&1 7>&1
			same "$name $(xargs <out/log)" "$name earlier freq 1850 later"
		done
	done
	# shellcheck disable=SC2094 # both name the file on purpose
	{ echo earlier && gpuq -f csv -o freq --write out/log; } >out/log
	same "$(xargs <out/log)" 'earlier freq 1850'
	gpuq --write /dev/null && gpuq --append /dev/null
	[[ ! -e - ]]
}

@test "so it is for a recording, a picture and smi, and a log behind it gets one header" {
	gpuq record -c 2 -n 10 tape
	for command in 'record -c 1' 'report tape --svg' 'smi -L -f'; do
		# shellcheck disable=SC2086 # words
		{ echo earlier && gpuq $command /dev/stdout && echo later; } >out/log
		same "$(sed -n '1p;$p' out/log | xargs)" 'earlier later'
		has_lines out/log 3
	done
	for _ in 1 2; do gpuq -o freq --append /dev/stdout >>out/cron; done
	same "$(xargs <out/cron)" 'freq 1850 1850'
}

@test "all and globs keep to the columns that a log has" {
	for format in csv table kv json jsonl; do
		gpuq -f "$format" -o index,name,power.limit,power --append "$format"
		gpuq -f "$format" -o index,name,power.limit,power --append "$format"
		for fields in all 'index,name,power*'; do
			head -n -1 "$format" >out/log
			gpuq -f "$format" -o "$fields" --append out/log
			cmp "$format" out/log
		done
		refused 5 'other columns' -f "$format" -o 'all,temp' --append out/log
		refused 5 'other columns' -f "$format" -o 'index,power*' --append out/log
	done
}
