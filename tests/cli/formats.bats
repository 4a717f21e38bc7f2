#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# shellcheck disable=SC2016,SC2154 # scripts for other shells; bats sets $stderr
load common
load nvidia
load output

AWKWARD='a,"b"\nc=\x1b\xf8'
FORMATS=(table csv json jsonl kv prometheus influx)

setup() {
	common_setup
	add_amd
	name_host node1
}

add_sleeping() {
	add_amd 0000:08:00.0
	put "$D/power/runtime_status" suspended "$D/power/control" auto
}

# on_terminal WIDTH COMMAND: what a terminal of that width is sent, stderr included.
on_terminal() {
	TERM=xterm SHELL=/bin/sh script -qec "stty cols $1 rows 24; $2" /dev/null </dev/null | tr -d '\r'
}

header() { gpuq "$@" -f csv | sed -n 1p; }

@test "each format prints the values with its own mark for a missing one" {
	print() { gpuq query -o index,power,fan,driver -f "$1"; }
	same "$(print table)" $'INDEX POWER[W] FAN[%] DRIVER\n    0    41.25      - amdgpu'
	same "$(print csv)" $'index,power,fan,driver\n0,41.25,,amdgpu'
	same "$(print json)" '[{"index":0,"power":41.25,"fan":null,"driver":"amdgpu"}]'
	same "$(print jsonl)" '{"index":0,"power":41.25,"fan":null,"driver":"amdgpu"}'
	same "$(print kv)" "index=0 power=41.25 fan= driver='amdgpu'"
}

@test "a csv row of one missing value is not an empty line" {
	same "$(values fan)" '""'
}

@test "a sample with no rows is a header, an empty array or nothing" {
	print() { gpuq query -o index -w 'index > 5' -f "$1"; }
	same "$(print table)" INDEX
	same "$(print csv)" index
	same "$(print json)" '[]'
	same "$(print jsonl)$(print kv)$(print prometheus)$(print influx)" ''
}

@test "memory is in MiB, rounded up, or in exact bytes" {
	put "$D/mem_info_vram_used" 4096
	same "$(gpuq -o mem.used)" $'MEM.USED[MiB]\n            1'
	same "$(gpuq -o mem.used -b)" $'MEM.USED[B]\n       4096'
	same "$(gpuq -o mem.used -b -f jsonl)" '{"mem.used":4096}'
}

@test "times are local in a table and UTC elsewhere" {
	export TZ=XXX-5:30
	[[ $(gpuq -H -o time) == ????-??-??T??:??:??.???+05:30 ]]
	[[ $(values time) == ????-??-??T??:??:??.???Z ]]
}

@test "a field list takes any case, underscores, blanks, patterns and additions" {
	same "$(header -o 'MEM_used, Power')" mem.used,power
	same "$(header -o 'temp.mem,TEMP_*')" temp.mem,temp.hotspot,temp.limit,temp.margin
	same "$(header list -o +vendor,name,+card)" index,pci,driver,state,name,vendor,card
	same "$(header -o power,index,power)" power,index,power
}

@test "all is every field that users may name, once" {
	same "$(header -o power,all | tr , '\n' | sort)" "$(header -o all | tr , '\n' | sort -u)"
	contains "$(header -o all)" ,clients.compute
	[[ $(header -o all) != *pci.subsystem* && $(header -o 'pci.*') == pci.id ]]
}

@test "a faulty field list or format names the word and prints nothing" {
	refused() {
		run -2 --separate-stderr gpuq query "${@:2}"
		same "$output" '' && contains "$stderr" "$1"
	}
	refused "unknown field 'pwer'; did you mean 'power'" -o index,pwer
	refused "unknown field 'pci.subsystem'" -o pci.subsystem
	refused "no field matches 'tmep.*'; did you mean 'temp'" -o 'tmep.*'
	refused "a field name is missing in 'index,,power'" -o index,,power
	refused "put the + first" -o index,+power
	refused "unknown format 'jsno'; did you mean 'json'" -f jsno
	refused "-H drops its header" --format=csv,noheader,nounits
}

@test "missing gives the reasons for the printed fields, and can be filtered on" {
	add_sleeping
	same "$(values index,power,fan,missing)" '0,41.25,,fan:unsupported
1,,,"power:asleep,fan:asleep"'
	same "$(values index,power -w 'missing ~ asleep')" 1,
	same "$(gpuq -d 0 -o power,missing -f jsonl)" '{"power":41.25,"missing":""}'
}

@test "a group has a missing of its own, and sorts by it" {
	add_sleeping
	add_gpu 0000:09:00.0 nouveau 10de 1c82
	same "$(values vendor,power,missing -g vendor)" $'amd,,power:asleep\nnvidia,,power:unsupported'
	same "$(values vendor,power,missing -g vendor -s -missing --limit 1)" nvidia,,power:unsupported
}

@test "a group's default fields are its own and those that add up" {
	add_amd 0000:08:00.0
	same "$(gpuq query -g vendor -f csv)" $'vendor,util,mem.used,mem.total,power\namd,14,1624,32736,82.50'
	same "$(header watch -c 1 -g vendor)" time,vendor,util,mem.used,power
	same "$(values pci,power -g vendor)" ,82.50
}

# bats test_tags=linux
@test "an awkward process name breaks no format" {
	need_program python3
	add_named 600 "$AWKWARD" 1000 64
	for format in "${FORMATS[@]}"; do
		gpuq clients -o comm,command,pid -f "$format" >"out.$format"
	done
	python3 - "${FORMATS[@]}" <<-'END'
		import csv, json, shlex, sys
		text = {name: open("out." + name, encoding="utf-8", newline="").read() for name in sys.argv[1:]}
		name = 'a,"b" c=\ufffd\ufffd'
		row = {"comm": name, "command": name, "pid": 600}
		assert all(line.isprintable() for each in text.values() for line in each.split("\n"))
		assert json.loads(text["json"]) == [row] and json.loads(text["jsonl"]) == row
		assert list(csv.reader(text["csv"].splitlines())) == [list(row), [name, name, "600"]]
		assert shlex.split(text["kv"]) == [f"{key}={value}" for key, value in row.items()]
		assert text["table"].splitlines()[1].split() == [name.replace(" ", "_")] * 2 + ["600"]
	END
}

# bats test_tags=linux
@test "kv is safe to eval, even after a read without -r" {
	name=$'it\'s\' $(touch made) `touch made`; touch made \''
	add_named 600 "$name" 1000 64
	gpuq clients -o command,mem.used -f kv >line
	same "$(sh -c 'read line; eval "$line"; printf "%s|%s" "$command" "$mem_used"' <line)" "$name|64"
	[[ ! -e made ]]
}

# bats test_tags=linux
@test "the locale changes no number, and outside UTF-8 the table is ASCII" {
	put "$M/power1_average" 34500000
	add_named 600 'caf\xc3\xa9' 1000 64
	for locale in de_DE.UTF-8 C xx_XX.UTF-8; do
		print() { env LC_ALL="$locale" gpuq clients -H -o gpu.power,comm -f "$1"; }
		same "$(print csv)" 34.50,café
		same "$(print jsonl)" '{"gpu.power":34.5,"comm":"café"}'
		same "$(print kv)" "gpu_power=34.50 comm='café'"
	done
	same "$(LC_ALL=C gpuq clients -H -o comm)" 'caf?'
}

@test "a stream has one header, and its columns do not shift" {
	start gpuq watch -n 10 -o power,util,driver >out
	eventually has_lines out 2
	echo 289000000 1<>"$M/power1_average"
	eventually grep -q 289.00 out
	same "$(head -n 2 out)" $'POWER[W] UTIL[%] DRIVER\n   41.25       7 amdgpu'
	same "$(grep -m 1 289.00 out)" '  289.00       7 amdgpu'
	same "$(grep -c POWER out)" 1
}

@test "each sample reaches a pipe at once, in every format" {
	mkfifo pipe
	for format in "${FORMATS[@]}"; do
		start sh -c 'exec gpuq watch -n 1h -H -o power -f "$1" >pipe' - "$format"
		timeout 30 grep -q -m 1 41.25 pipe
	done
}

@test "a sample is one write, however many rows it has" {
	need_program strace
	add_amd 0000:08:00.0
	ASAN_OPTIONS=detect_leaks=0 strace -o trace -e trace=write gpuq watch -n 10 -c 3 >/dev/null
	same "$(grep -c '^write(1,' trace)" 3
}

@test "a reader that leaves ends the stream silently" {
	run -0 --separate-stderr bash -c 'set -o pipefail; gpuq watch -n 10 -o power -H | head -n 1'
	same "$output|$stderr" '   41.25|'
}

@test "a full disk is status 5" {
	run -5 sh -c 'gpuq watch -n 10 >/dev/full'
	same "$output" 'gpuq: cannot write the output: No space left on device'
}

@test "a signal ends a stream whose reader has stalled, and leaves no half line" {
	need_program python3
	for bus in 4 5 6 7 8 9; do add_amd "0000:0$bus:00.0"; done
	python3 - <<-'END'
		import fcntl, json, os, select, signal, subprocess, time
		signal.signal(signal.SIGINT, signal.default_int_handler)
		for fields, stop in ("index", signal.SIGTERM), ("all", signal.SIGINT):
		    reader, writer = os.pipe()
		    fcntl.fcntl(writer, fcntl.F_SETPIPE_SZ, 4096)
		    gpuq = subprocess.Popen(["gpuq", "watch", "-n1ms", "-fjsonl", "-o", fields], stdout=writer)
		    while select.select([], [writer], [], 0)[1] and gpuq.poll() is None:
		        time.sleep(0.01)
		    os.close(writer)
		    time.sleep(0.3)
		    gpuq.send_signal(stop)
		    if fields == "index":  # short samples: no line is ever left to finish
		        gpuq.wait(30)
		    text = open(reader).read()
		    assert gpuq.wait(30) == -stop
		    assert text.endswith("\n") and all(json.loads(line) for line in text.splitlines())
	END
}

@test "a terminal gets colour unless NO_COLOR is set" {
	need_program script
	same "$(on_terminal 80 'gpuq -o fan')" $'\e[1mFAN[%]\e[0m\n     \e[2m-\e[0m'
	same "$(on_terminal 80 'NO_COLOR=1 gpuq -o fan')" $'FAN[%]\n     -'
	same "$(on_terminal 80 'gpuq -o fan -f csv')" $'fan\n""'
}

# bats test_tags=linux
@test "the default tables fit 80 columns with a line a row" {
	need_program script
	add_named 600 "python $(seq -s ' ' 100)" 1000 64
	export NO_COLOR=1
	for command in list query 'watch -c 1' clients 'clients -n 10 -c 1'; do
		on_terminal 80 "gpuq $command" >screen
		same "$(grep -c '[0-9]' screen)" 1
		(($(wc -L <screen) <= 80))
	done
}

@test "a terminal is told once what is asleep, and a pipe is not" {
	need_program script
	add_sleeping
	same "$(on_terminal 80 'gpuq watch -n 10 -c 3' | grep gpuq:)" \
		'gpuq: GPU 1 is asleep and was left so; --wake reads it'
	run -0 --separate-stderr gpuq query
	same "$stderr" ''
}

@test "a terminal is told what is denied" {
	need_program script
	add_nvidia 0000:41:00.0 'memory !4'
	same "$(on_terminal 80 'gpuq -o index,mem.used,temp' | grep gpuq:)" \
		"gpuq: permission to read mem.used was denied; 'gpuq doctor' says what grants it"
}

@test "prometheus has a series for each reason to throttle" {
	add_nvidia 0000:41:00.0 'reasons 0x24' # software power cap and thermal slowdown
	same "$(gpuq -d 1 -f prometheus | sed -n 's/^gpuq_throttle.*reason=//p')" \
		$'"power"} 1\n"thermal"} 1\n"current"} 0\n"other"} 0'
}

@test "prometheus has all numbers by default, with the text in info and state" {
	add_sleeping
	run -0 gpuq -f prometheus
	keys='index="0",pci="0000:03:00.0"'
	contains "$output" "gpuq_power_limit_watts{$keys} 289"
	contains "$output" "gpuq_util_ratio{$keys} 0.07"
	contains "$output" "gpuq_info{$keys,pci_id=\"1002:73bf\",vendor=\"amd\","
	contains "$output" "gpuq_state{$keys,state=\"asleep\"} 0"
	contains "$output" 'gpuq_state{index="1",pci="0000:08:00.0",state="asleep"} 1'
	[[ $output != *'gpuq_power_watts{index="1"'* ]]
}

@test "prometheus labels every series with the text that was asked for" {
	run -0 gpuq -f prometheus -o power,driver,state
	keys='index="0",pci="0000:03:00.0",driver="amdgpu"'
	contains "$output" "gpuq_power_watts{$keys,state=\"active\"} 41.25"
	contains "$output" "gpuq_state{$keys,state=\"lost\"} 0"
}

# bats test_tags=linux
@test "prometheus labels a client with its pid and a group with its fields" {
	add_named 600 train 1000 64
	add_named 601 train 1000 32
	contains "$(gpuq clients -f prometheus)" \
		'gpuq_client_mem_used_bytes{index="0",pci="0000:03:00.0",pid="601"} 33554432'
	contains "$(gpuq clients -f prometheus -g user)" 'gpuq_client_mem_used_bytes{user="ops"} 100663296'
}

@test "influx has the keys as tags, and always the state" {
	add_sleeping
	gpuq -f influx -o time.unix,power,temp,freq >points
	seconds=$(sed -n '1s/.* time.unix=\([0-9.]*\),.*/\1/p' points)
	same "$(cat points)" "gpuq,host=node1,index=0,pci=0000:03:00.0 time.unix=$seconds,state=\"active\",power=41.25,temp=45,freq=1850i ${seconds/./}000000
gpuq,host=node1,index=1,pci=0000:08:00.0 time.unix=$seconds,state=\"asleep\" ${seconds/./}000000"
}
