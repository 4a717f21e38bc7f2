#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# The command line: help, and the refusal of what makes no sense.

load common

setup() {
	common_setup
	add_amd
}

# refused STATUS MESSAGE-PART ARGUMENT...
refused() {
	run --separate-stderr gpuq "${@:3}"
	same "$status" "$1"
	same "$output" ""
	contains "$stderr" "$2"
}

all_commands() { gpuq help | awk '/^  [a-z]+  / { print $1 }'; }

@test "power and freq as CSV are a header and a line" {
	same "$(gpuq query --fields=power,freq --format=csv)" $'power,freq\n41.25,1850'
}

@test "each command has its default fields, and no command means query" {
	same "$(gpuq list -f csv | head -n 1)" index,pci,driver,state,name
	same "$(gpuq -f csv | head -n 1)" index,util,mem.used,mem.total,power,temp,freq,name
	same "$(gpuq watch -c 1 -f csv | head -n 1)" time,index,util,mem.used,power,temp,freq
}

@test "options may stand on either side of the command, and lists add up" {
	same "$(gpuq -Hfcsv -o power query -o freq)" 41.25,1850
	same "$(POSIXLY_CORRECT=1 gpuq query -H -f csv -o power)" 41.25
}

@test "an unknown word is refused with the nearest right one" {
	refused 2 "'wacth'; did you mean 'watch'" wacth
	refused 2 "'--fromat'; did you mean '--format'" --fromat=csv
	refused 2 "did you mean '--fields'" -fields=power --field power
	refused 2 "'-z'" -Hz
	refused 2 "'pwoer'; did you mean 'power'" -o pwoer
	refused 2 "did you mean 'util'" -o utilization.gpu
	refused 2 "did you mean 'power.peak'" report -o power.max a
	refused 2 "did you mean 'power.mean'" report -s power a
	refused 2 "'json'" -f jsno
	refused 2 "gpuq smi --query-gpu=name" --query-gpu=name
	refused 2 "did you mean 'formats'" help fromats
	refused 2 "a field of clients" -o pid
	refused 4 "'amd'" -d amf
}

@test "a synonym gets its name here, and a word that is far from all gets no suggestion" {
	refused 2 "did you mean 'mem.used'" -o VRAM
	refused 2 "did you mean 'energy'" report -o kwh a
	refused 2 "did you mean 'mem.used.mean'" report -o vram a
	refused 2 "did you mean 'gpu.power'" clients -o watts
	refused 2 "did you mean '-f json'" --json
	refused 2 "did you mean 'gpuq watch'" --watch
	refused 2 "did you mean '--device'" --gpu 0
	refused 2 "did you mean 'clients'" ps
	for words in '-o banana' '-o banana.*' '-s banana' '-w banana>1' '-f yaml' '-f {banana}' \
		--force banana 'help banana' '-d banana' '-w state=banana' 'doctor -o vram'; do
		read -ra words <<<"$words"
		run gpuq "${words[@]}"
		[[ $output == gpuq:* && $output != *"did you mean"* && $output != *"(null)"* ]]
	done
}

@test "an option in the wrong place says where it belongs" {
	refused 2 "'query' does not take --interval, which is for: watch" query -n 500
	refused 2 "--wake takes no value" --wake=yes
	refused 2 "-o needs a value" -o
	refused 2 "empty LIST" -d ''
	refused 2 "contradict" --wake --let-sleep
	refused 2 "given twice" -w 'util > 1' -w 'util < 9'
	refused 2 "unexpected 'power'" query power
	refused 2 "EXPR in quotes" check temp '<' 85
	refused 2 "gpuq replay FILE..." replay
}

@test "a bad number or time is refused, and a limit is named" {
	# shellcheck disable=SC2016 # the backquotes are text
	refused 2 '`1s` or `1ms`?' watch -n 1
	refused 2 "1 ms and 24 h" watch -n 0
	refused 2 "1 ms and 24 h" watch -n 25h
	refused 2 "1 ms and 24 h" watch -n 99999999999999999999
	refused 2 "'0,5s' is not a time" watch -n 0,5s
	refused 2 "'-5' is not a time" watch -t -5
	refused 2 "needs a unit" --deadline 2
	refused 2 "from 1, not '0'" watch -c 0
	refused 2 "not '1.5'" watch -c 1.5
	refused 2 "too large" clients -p 4294967297
}

@test "a sysroot that is not there is an input error" {
	refused 5 "cannot use 'nowhere' as the sysroot" --sysroot nowhere
}

@test "GPUQ_DEVICE chooses GPUs unless -d does" {
	add_amd 0000:04:00.0
	same "$(GPUQ_DEVICE=1 values index)" 1
	same "$(GPUQ_DEVICE=1 values index -d 0)" 0
}

@test "every help fits 80 by 24 and ends in examples" {
	for command in '' $(all_commands); do
		run -0 gpuq help ${command:+"$command"}
		((${#lines[@]} > 4 && $(wc -l <<<"$output") <= 24 && $(wc -L <<<"$output") <= 80))
		contains "$output" Examples:
		contains "${lines[-1]}" "gpuq "
		[[ $command == smi ]] || same "$(gpuq ${command:+"$command"} --help)" "$output"
	done
}

@test "a command takes the examples in its help on -o, -w and -f" {
	gpuq record -n 10 -c 2 run.jsonl
	for line in list query 'watch -c 1' clients links topo 'check index=0' 'wait -t 100ms index=0' events \
		'replay run.jsonl' 'report run.jsonl' fields doctor 'record -n 10 -- true'; do
		read -ra words <<<"$line"
		help=$(gpuq help "${words[0]}")
		mapfile -t examples < <(sed -nE "/^  -[owf],/ { s/^  (-.)[^:]*: /\1/; s/ or /\n-o/g; s/'//g; p; }" <<<"$help")
		((${#examples[@]} >= 4))
		for example in "${examples[@]}"; do
			run gpuq "${words[0]}" "$example" "${words[@]:1}"
			same "$line $example $((status == 2))" "$line $example 0"
		done
	done
}

@test "help on templates is that on formats, and help on a field says where to look" {
	contains "$(gpuq help templates)" '{FIELD|round}'
	refused 2 "gpuq fields -w 'field = health'" help health
}

@test "the help on expressions fits a screen, and its examples are valid" {
	run -0 gpuq help expressions
	(($(wc -l <<<"$output") <= 24 && $(wc -L <<<"$output") <= 80))
	mapfile -t examples < <(grep '^  gpuq ' <<<"$output")
	same "${#examples[@]}" 3
	for example in "${examples[@]}"; do
		run bash -c "$example"
		((status <= 1))
	done
	refused 2 "did you mean 'expressions'" help expression
}

@test "pids may be padded with blanks, as ps prints them, but none may be empty" {
	run -0 gpuq clients -p $'   12\n  345 ' -p '6, 7'
	refused 2 "not ''" clients -p ' '
	refused 2 "not ''" clients -p 1,,2
	refused 2 "not 'x'" clients -p '1 x'
}

@test "the version is printed" {
	[[ $(gpuq --version) =~ ^gpuq\ [0-9]+\.[0-9]+\.[0-9]+$ ]]
}

@test "output that cannot be written is status 5" {
	run -5 bash -c 'gpuq query >/dev/full'
	contains "$output" "No space left on device"
	run -5 bash -c 'gpuq help >/dev/full'
	run -5 bash -c 'gpuq query >&-'
}

@test "no locale changes how numbers are read or printed" {
	put "$M/power1_average" 34500000
	mkdir locales
	localedef -i de_DE -f UTF-8 locales/de_DE.UTF-8 2>/dev/null || true
	for locale in de_DE.UTF-8 C xx_XX.UTF-8; do
		for expected in csv:34.50 'json:[{"power":34.5}]' kv:power=34.50; do
			same "$(env LOCPATH=locales LC_ALL=$locale gpuq watch -n 0.5s -c 1 -H -o power \
				-f "${expected%%:*}")" "${expected#*:}"
		done
	done
}
