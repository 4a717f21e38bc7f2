#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# replay and report on CSV logs: gpuq's, nvidia-smi's, and what spreadsheets make of them.
# shellcheck disable=SC2154 # run sets stderr

load common

ALLOWED="no such line"

log() { printf '%s\n' "$@" >log.csv; }
replay() { gpuq replay -H -f csv -o "$1" "${@:2}" log.csv; }
piped() { cat <log.csv | gpuq replay -H -f csv -o "$1" -; }

# gives FIELDS ROW...: from the file and through a pipe, with nothing on stderr but $ALLOWED.
gives() {
	local IFS=$'\n'
	same "$(replay "$1" 2>&1 | grep -v "$ALLOWED")" "${*:2}"
	same "$(piped "$1" 2>&1 | grep -v "$ALLOWED")" "${*:2}"
}

# complains FIELDS MESSAGE [ROW]...
complains() {
	run -5 --separate-stderr replay "$1"
	contains "$stderr" "$2"
	local IFS=$'\n'
	same "$output" "${*:3}"
}

clean_log() {
	log time,index,util,mem.used,power,name \
		2026-07-14T08:00:00.250Z,0,7,812,41.25,Radeon \
		2026-07-14T08:00:00.250Z,1,,12040,1230.10,L40S \
		2026-07-14T08:00:01.250Z,0,9.5,812,42.00,Radeon
	CLEAN=$(tail -n +2 log.csv)
}

is_still_clean() { gives time,index,util,mem.used,power,name "$CLEAN"; }

@test "what watch wrote replays as the same bytes, with or without -b" {
	add_amd
	add_amd 0000:04:00.0
	put "$D/power/runtime_status" suspended
	local fields=time,elapsed,host,index,pci,state,mem.used,mem.total,power,fan,missing,name bytes
	for bytes in '' -b; do
		gpuq watch -n 10 -c 3 -f csv -o "$fields" ${bytes:+"$bytes"} >log.csv
		gpuq replay -f csv -o "$fields" ${bytes:+"$bytes"} log.csv | cmp - log.csv
	done
	same "$(replay mem.used -d 0)" $'812\n812\n812'
}

@test "memory that could be bytes or MiB is read as the rest of the file has it" {
	log mem.used 8192 851443712
	gives mem.used 1 812
	log mem.used 8192 812
	gives mem.used 8192 812
	log mem.total 24576
	gives mem.total 24576
}

@test "the quote that guards a formula is taken off, and any other is kept" {
	log index,name "0,'=cmd()" "0,'quoted'"
	same "$(gpuq replay -f jsonl -o name log.csv)" $'{"name":"=cmd()"}\n{"name":"\'quoted\'"}'
}

@test "nvidia-smi's names, units and absences become gpuq's" {
	log 'timestamp, pci.bus_id, pci.device_id, compute_cap, utilization.gpu [%], memory.used [MiB], power.draw [W], temperature.memory, clocks.current.graphics [MHz], remapped_rows.pending' \
		'2026/07/14 08:12:53.353, 00000000:0C:00.0, 0x233010DE, 9.0, 38 %, 815 MiB, 98.14 W, N/A, 2070 MHz, No' \
		'2026/07/14 08:12:53.356, 00000000:0D:00.0, 0x233010DE, 12.0, [N/A], [Insufficient Permissions], [GPU is lost], 54, 210, Yes'
	gives time,pci,pci.id,arch,util,mem.used,power,temp.mem,freq,remap.pending,missing \
		2026-07-14T08:12:53.353Z,0000:0c:00.0,10de:2330,sm_90,38,815,98.14,,2070,0,temp.mem:unsupported \
		'2026-07-14T08:12:53.353Z,0000:0d:00.0,10de:2330,sm_120,,,,54,210,1,"util:unsupported,mem.used:denied,power:lost"'
}

@test "of several columns for one field the best that has a value counts" {
	log 'power.limit [W], power.draw.instant [W], power.draw [W], enforced.power.limit [W]' \
		'320, 101, 100, 300' '320, 101, [N/A], [N/A]'
	gives power,power.limit 100.00,300.00 101.00,320.00
}

@test "throttling comes from the mask or the flags, and none takes all of them" {
	log clocks_event_reasons.active 0x0000000000000001 0x0000000000000024
	gives throttle,throttle.detail none,none power+thermal,sw_power_cap+sw_thermal_slowdown
	log 'index, clocks_throttle_reasons.sw_power_cap' '0, Active' '0, Not Active'
	gives index,throttle 0,power 0,
}

@test "a sentinel in a log is invalid, not a peak" {
	log index,util,temp 0,4294967295,4278190080
	gives missing,util,temp '"util:invalid,temp:invalid",,'
}

@test "a power or a clock that no GPU has is invalid, as it is live" {
	log 'index, power.draw [W], clocks.sm [MHz]' '0, 4294967.29 W, 65535 MHz' '1, 700.00 W, 1980 MHz'
	gives missing,power,freq.sm '"power:invalid,freq.sm:invalid",,' ,700.00,1980
	log index,power,freq 0,4294967.29,65535
	gives missing,power,freq '"power:invalid,freq:invalid",,'
	log host,power alpha,5600
	gives power 5600.00
}

@test "a log takes the units that -w takes, and MJ is megajoules" {
	log index,energy 0,2MJ 1,2mJ 2,1kWh
	gives energy 2000000.000 0.002 3600000.000
	log 'index,mem.used [MB],freq [Hz],POWER [MW]' 0,1048.576,1850000000,41250
	gives mem.used,freq,power 1000,1850,41.25
}

@test "a line of invalid UTF-16 is skipped, and the others are kept" {
	{
		printf '\xff\xfe'
		printf 'index,name\n0,a\n1,' | iconv -t UTF-16LE
		printf '\x00\xd8'
		printf '\n2,c\n' | iconv -t UTF-16LE
	} >log.csv
	complains index,name 'line 3: it holds NUL bytes or invalid UTF-16' 0,a 2,c
}

@test "a load over 100 is a group's sum in gpuq's log, and nonsense in nvidia-smi's" {
	log host,util alpha,250
	gives util 250
	log 'index, utilization.gpu [%]' '0, 250 %'
	gives missing,util util:invalid,
}

@test "units may be in the header, in a row under it or in the cells" {
	log 'index,Memory Used (GiB),power,TEMP[C],freq' ,,mW,, '0,1.5,41250,45 °C,1.85GHz'
	gives mem.used,power,temp,freq 1536,41.25,45,1850
	log 'index,power [hp]' 0,1
	complains power 'line 1: column "power [hp]" has a unit'
}

@test "line ends, marks and encodings make no difference" {
	clean_log
	cp log.csv clean.csv
	{ printf '\357\273\277' && sed 's/$/\r/' clean.csv; } >log.csv
	is_still_clean
	tr '\n' '\r' <clean.csv >log.csv
	is_still_clean
	head -c -1 clean.csv >log.csv
	is_still_clean
	printf 'index,name\r\n0,Radeon™ 🚀\r\n' | iconv -f UTF-8 -t UTF-16 >log.csv
	gives name 'Radeon™ 🚀'
}

@test "titles, empty rows, totals, letter case and strange columns make no difference" {
	clean_log
	log 'sep=;' 'Power' 'Host;node1' '' 'Name;TIME;Index;Util;MEM_USED;Power;Note;' \
		'Radeon;2026-07-14T08:00:00.250Z;0;7;812;41,25;"two' 'lines";' ';;;;;;;' \
		'"L40S";2026-07-14T08:00:00,250Z;1;;12.040;1.230,10;;' '  ' \
		$'Radeon;2026-07-14 10:00:01.25+02:00;0.0;9,5\u00a0%;8,12E+02;42;;' 'Total;;;16,5;;;;'
	run -0 --separate-stderr replay time,index,util,mem.used,power,name
	same "$output" "$CLEAN"
	same "$stderr" 'gpuq: log.csv: these columns have no field in gpuq, and are left out: "Note"'
}

@test "a host named like a row of totals keeps its rows" {
	log host,time,power max,2026-07-14T08:00:00Z,1 Max,,1
	gives host,power max,1.00
}

@test "a log with no rows says so" {
	log time,power
	run -0 replay power
	contains "$output" 'log.csv has a header but no rows'
}

@test "1.234 is settled by a later number, and refused if there is none" {
	log 'index;power' '0;1.234' '0;5,5'
	gives power 1234.00 5.50
	log 'index;power' '0;1.234' '0;5.5'
	gives power 1.23 5.50
	log 'index;power' '0;7' '0;1.234' '0;8'
	complains power 'line 3: "1.234" in column 2 (power) may have a decimal mark or a thousands' 7.00
	log index,voltage,mem.used '0,1.050,"12,040"'
	gives voltage,mem.used 1.050,12040
}

@test "every spelling of a date gives the same time" {
	local date
	for date in '2026/07/14 20:12:53' '14.07.2026 20:12:53' '14/07/2026 20:12:53' \
		'7/14/26 8:12:53 PM' '14-Jul-2026 20:12:53' '"July 14, 2026 8:12:53 pm"' \
		'Tue Jul 14 20:12:53 UTC 2026' '2026-07-15T01:42:53+0530' 1784059973 1784059973000 \
		46217.8422800926; do
		log time,power "$date,1"
		gives time 2026-07-14T20:12:53.000Z
	done
}

@test "01/02/2026 is settled by a later date, however far into a file" {
	log time,power '01/02/2026 10:00,1' '13/02/2026 10:00,2'
	gives time 2026-02-01T10:00:00.000Z 2026-02-13T10:00:00.000Z
	{ echo time,power && echo '01/02/2026 10:00,1' && yes '' | head -n 1200000 && echo '01/13/2026 10:00,2'; } >log.csv
	same "$(replay time)" $'2026-01-02T10:00:00.000Z\n2026-01-13T10:00:00.000Z'
	log time,power '01/02/2026 10:00,1' '02/02/2026 10:00,2'
	complains time 'line 2: "01/02/2026 10:00" in column 1 (time) may have the day or the month first'
}

@test "local times follow TZ through the hour that repeats" {
	export TZ=EST5EDT,M3.2.0,M11.1.0
	log timestamp,power.draw '2026/11/01 00:50:00.000,1' '2026/11/01 01:50:00.000,1' \
		'2026/11/01 01:10:00.000,1' '2026/11/01 01:55:00.000,1' '2026/11/01 02:10:00.000,1'
	gives time 2026-11-01T{04:50,05:50,06:10,06:55,07:10}:00.000Z
	log timestamp,power.draw '2026/03/08 02:30:00.000,1'
	complains time 'line 2: this time zone skips that time; set TZ'
}

@test "times that lost their seconds, or were sorted backwards, are named" {
	log time,index,power '14.07.2026 08:12,0,1' '14.07.2026 08:12,0,2'
	complains power 'line 3: a GPU has this time twice' 1.00 2.00
	log time,index,power 2026-07-14T08:00:0{3,2,1}Z,0,1
	complains power 'line 4: the times keep going back' 1.00 1.00 1.00
}

@test "a damaged line is reported by its number and skipped" {
	local damage
	for damage in 0,2 0,2,x,y '0,2,"open' 0,two,x '0,2 V,x' 0.5,2,x 0,1e29,x '0,#DIV/0!,x' \
		'Unable to determine the device handle for GPU 0000:02:00.0: Unknown Error'; do
		log index,power,name 0,1,a '' "$damage" '0,3,"b"' 0,4,c
		complains power 'log.csv: line 4: ' 1.00 3.00 4.00
		same "${#stderr_lines[@]}" 1
	done
	printf 'index,power\n0,1\n\0\0\0000,2\n0,3\n' >log.csv
	complains power 'line 3: it holds NUL bytes; skipped' 1.00 3.00
	log time,power 2026-02-30T00:00:00Z,1 ,2
	complains power 'line 2: "2026-02-30T00:00:00Z" in column 1 (time) is not a date'
	contains "$stderr" 'line 3: it has no time'
}

@test "past a hundred damaged lines the rest are counted" {
	{ echo index,power && yes 0,x | head -n 150; } >log.csv
	complains power '50 more damaged lines'
	same "${#stderr_lines[@]}" 101
}

@test "a line past the limit and a file of another kind are refused at once" {
	run -5 bash -c "{ echo index,power; yes 1 | tr -d '\n'; } 2>/dev/null | gpuq replay -"
	contains "$output" 'line 2: it is longer than the limit of 16 MiB'
	run -5 bash -c 'yes a,b,c 2>/dev/null | gpuq replay -'
	contains "$output" 'none of its first 100 lines, which start with "a,b,c", names a reading'
	printf 'PK\3\4\0\0' >log.csv
	complains power 'it is not text'
	log '2026/07/14 08:12:53.353, 0, 38 %'
	complains power 'without its header'
	log index,energy,power.mean 0,5,5
	complains power 'this is a summary'
}

@test "a repeated header changes nothing, and a new one changes the columns" {
	log time,index,power 2026-07-14T08:00:00Z,0,10 time,index,power 2026-07-14T08:01:00Z,0,10 \
		time,index,power 2026-07-14T08:02:00Z,0,10 'temp;time' '40;2026-07-14T08:03:00Z'
	gives elapsed,power,temp 0.000,10.00, 60.000,10.00, 120.000,10.00, 0.000,,40
}

@test "a restart begins a segment" {
	log elapsed,index,power {0.000,1.000,0.000,1.000,2.000},0,10
	same "$(gpuq report -H -f csv -g segment -o segment,samples log.csv)" $'1,2\n2,3'
	log time,power 2026-07-14T08:00:0{0,1}.0Z,1 time,power 2026-07-14T09:00:0{0,1,2}.0Z,1
	same "$(gpuq report -H -f csv -g segment -o segment,samples log.csv)" $'1,2\n2,3'
}

@test "hosts that share a log keep their own times" {
	log time,host,index,power 2026-07-14T08:00:05.0Z,a,0,100 2026-07-14T08:00:00.0Z,b,0,10 \
		2026-07-14T08:00:06.0Z,a,0,100 2026-07-14T08:00:01.0Z,b,0,10 \
		2026-07-14T08:00:07.0Z,a,0,100 2026-07-14T08:00:02.0Z,b,0,10
	same "$(gpuq report -H -f csv -o host,samples,duration,energy log.csv)" \
		$'a,3,2.000,200.000\nb,3,2.000,20.000'
}

@test "a round that lost a row does not take one from the next" {
	log 'timestamp, index' '2026/07/14 08:00:00.002, 1' '2026/07/14 08:00:01.000, 0' \
		'2026/07/14 08:00:01.002, 1'
	gives elapsed,index 0.000,1 0.998,0 0.998,1
}

@test "without an index, GPUs are told apart by the count or by the rhythm of the times" {
	log 'count, power.draw' '2, 10' '2, 30' '2, 20' '2, 40'
	same "$(gpuq report -H -f csv -o power.peak log.csv)" $'20.00\n40.00'
	log 'timestamp, power.draw' '2026/07/14 08:00:0'{0,1,2}'.00'{'0, 10','3, 30'}
	run -0 --separate-stderr gpuq report -H -f csv -o power.mean log.csv
	same "$output" $'10.00\n30.00'
	contains "$stderr" 'the times suggest 2 in turn'
	log 'timestamp, power.draw' '2026/07/14 08:00:00.0'{0,2,4,6}'0, 10'
	gives elapsed 0.0{0,2,4,6}0
}

@test "a log without times has statistics, but no duration or energy" {
	log index,power 0,10 1,5 0,30 1,5
	gives time,elapsed,power ,,10.00 ,,5.00 ,,30.00 ,,5.00
	same "$(gpuq report -H -f csv -o index,power.mean,duration,energy log.csv)" $'0,20.00,,\n1,5.00,,'
}

@test "a log of processes gives clients, whose memory is not taken for the GPU's" {
	log time,index,pid,user,mem.used,gpu.power 2026-07-14T08:00:00.0Z,0,{7,8},root,100,50
	same "$(replay index,pid,user,mem.used --clients)" $'0,7,root,100\n0,8,root,100'
	same "$(replay index,mem.used,power)" 0,,50.00
	log 'gpu_uuid, pid, process_name, used_gpu_memory [MiB]' 'GPU-1, 42, ./burn, 512 MiB'
	same "$(replay uuid,pid,command,mem.used --clients)" GPU-1,42,./burn,512
}

@test "a log of nothing but processes takes no time from the GPUs' own log" {
	log time,index,pid,mem.used 2026-07-14T08:0{0,1,2}:00Z,0,7,100
	printf '%s\n' time,index,power 2026-07-14T08:0{0,1,2}:00Z,0,10 >gpus.csv
	run -0 --separate-stderr gpuq report -H -f csv -o energy,coverage log.csv gpus.csv
	same "$output" 1200.000,100
	contains "$stderr" 'log.csv has only processes, which --clients shows'
}

@test "a last line that may be cut within a number is kept, and named" {
	printf 'index,freq\n0,1850\n0,18' >log.csv
	run -0 --separate-stderr replay freq
	same "$output" $'1850\n18'
	contains "$stderr" 'line 3: it has no end, so "18" (freq) may be cut short'
	printf 'index,freq\n0,1850 MHz' >log.csv
	gives freq 1850
}

@test "readings of a GPU in error, or that needs a reset, are invalid and not lost" {
	log time,index,state,power 2026-07-14T08:00:00Z,0,error,
	gives state,missing,power error,power:invalid,
	log 'index, power.draw [W]' '0, [GPU requires reset]'
	gives missing,power power:invalid,
}

@test "a state or a throttle in another letter case means the same" {
	log TIME,STATE,THROTTLE,POWER 2026-07-14T08:0{0,1}:00Z,ACTIVE,None,10
	same "$(gpuq report -H -f csv -o coverage,throttled,energy log.csv)" 100,0.000,600.000
}

@test "a log with addresses and no index says how to tell its GPUs apart" {
	log 'timestamp, pci.bus_id, power.draw [W]' '2026/07/14 08:00:00.000, 00000000:0'{3,8}':00.0, 10 W'
	run -0 --separate-stderr gpuq report log.csv
	contains "$stderr" "'-o +pci' shows"
}

@test "a stop signal ends the replay of a piped log quietly" {
	mkfifo pipe
	start gpuq replay -f csv -o power pipe >out 2>err
	exec 4>pipe
	printf '%s\n' index,power 0,10 0,20 0,30 >&4
	eventually has_lines out 2
	kill -TERM "$PID"
	wait "$PID" || true
	exec 4>&-
	same "$(<err)" ""
}

@test "nvidia-smi's real logs are read whole" {
	need_shared
	local file ALLOWED='are left out: '
	for file in "$SHARED"/samples/nvidia-smi/*/*-query-gpu.csv; do
		run -0 --separate-stderr gpuq replay -H -f csv -o index,mem.total,temp "$file"
		same "$(grep -v "$ALLOWED" <<<"$stderr")" ""
		[[ $output =~ ^0,[0-9]+,[0-9]+$ ]]
	done
	cp "$SHARED/samples/nvidia-smi/h100-590/load-query-gpu.csv" log.csv
	gives time,arch,util,mem.used,power,power.limit,temp,freq,throttle,pcie.gen \
		2026-07-14T08:12:53.353Z,sm_90,100,19818,631.95,700.00,59,1980,none,5
}
