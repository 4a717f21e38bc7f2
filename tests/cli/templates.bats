#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# -f with a template.
load common
load output

setup() {
	common_setup
	add_amd
}

# faulty TEMPLATE CARET MESSAGE-PART
faulty() {
	run -2 --separate-stderr gpuq -f "$1"
	same "$output" ""
	contains "${stderr_lines[0]?}" "$3"
	same "${stderr_lines[1]}" "gpuq:   $1"
	same "${stderr_lines[2]}" "gpuq:   $2"
}

@test "a template is printed once a row, with no header" {
	add_amd 0000:08:00.0
	same "$(gpuq -f '{index}: {util}% {Mem_Used} {temp:-?}°C\n' -s -index)" \
		$'1: 7% 812 45°C\\n\n0: 7% 812 45°C\\n'
	same "$(gpuq watch -n 10 -c 2 -d 0 -b -f '{mem.used}')" $'851443712\n851443712'
	same "$(gpuq -g vendor -f '{vendor} {power}')" 'amd 82.50'
	same "$(gpuq -w 'util > 50' -f '{util}')" ''
}

@test "a missing value is a dash, null or the given text" {
	same "$(gpuq -f '{fan} {fan:-n/a}{fan:-} {fan|json} {fan|json:-0} {fan:-"no"|json} {missing}')" \
		'- n/a null 0 "\"no\"" fan:unsupported'
}

@test "round gives a whole number" {
	same "$(gpuq -f '{power|round} {mem.used|round} {fan|round} {fan|round:-0} {fan|round|json}')" '41 812 - 0 null'
	put "$M/power1_average" 99500000
	same "$(gpuq -f '{power|round} {power|round|json}')" '100 100'
}

@test "doubled braces are braces, also next to a field" {
	same "$(gpuq -f '{{"w":{power|json},"d":{driver:-x|json}}} {{{util}}} {{util}}')" \
		'{"w":41.25,"d":"amdgpu"} {7} {util}'
	same "$(gpuq -f '{{}}')" '{}'
}

@test "a process's name is neither a control character nor a template" {
	add_named 600 'a\033[2J\n"{pid}\\\x9b' 1000 64
	same "$(gpuq clients -f '{command} {command|json}')" 'a�[2J "{pid}\� "a�[2J \"{pid}\\�"'
}

@test "a bad template is status 2, with a caret under the fault" {
	faulty '°C {tmep}' '    ^' "unknown field 'tmep'; did you mean 'temp'"
	faulty '{util} {temp' '       ^' 'never closed'
	faulty '{util {temp}' '^' 'never closed'
	faulty '{util}}' '      ^' 'write }}'
	faulty '{"text":{util}}' ' ^' 'write {{'
	faulty '{}' ' ^' 'name of a field'
	faulty '{util|xml}' '      ^' 'filters are round and json'
	faulty '{util|json|round}' '           ^' 'in that order'
	faulty '{name|round}' ' ^' 'only a number'
	faulty '{util:-0|round}' '        ^' 'before :-'
	faulty '{util:>5}' '     ^' 'expected }, :-TEXT, |round or |json'
	faulty '{pid}' ' ^' 'a field of clients'
	run -2 gpuq -f '{util}' -o temp
	contains "$output" 'names its own fields'
}

@test "recordings and summaries take templates" {
	gpuq record -n 10 -c 2 run.jsonl
	same "$(gpuq replay run.jsonl -f '{power} W')" $'41.25 W\n41.25 W'
	same "$(gpuq report run.jsonl -f '{samples} {power.peak}')" '2 41.25'
}

@test "a template adds to its own log and to no other" {
	for _ in 1 2; do gpuq -f '{fan:-} [{power} W]' --append own; done
	same "$(<own)" $' [41.25 W]\n [41.25 W]'
	gpuq -o power --append other
	run -5 gpuq -f '{power} W' --append other
	same "$(<other)" $'power\n41.25'
}
