#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Bare gpuq, for a person.
load common
load nvidia
load output
load tmux

setup() {
	common_setup
	name_host node1
	export COLUMNS=80 LINES=24
}

teardown() {
	close_terminal
	common_teardown
}

add_radeon() {
	add_amd
	put "$D/product_name" 'Radeon RX 6900 XT'
}

# The lines under the title and the headings.
body() { gpuq --human "$@" | tail -n +3; }

@test "each GPU has its figures, and under it its processes by user, largest first" {
	add_radeon
	add_named 600 '/usr/bin/blender -b scene' 1000 2048
	add_named 601 'python3 train.py' 1001 512
	add_named 602 sway 1000 64
	same "$(gpuq --human)" "$(lines_of \
		'node1  amdgpu' \
		'GPU NAME              LOAD        MEMORY     POWER  TEMP' \
		'  0 Radeon RX 6900 XT   7%  0.8/16.0 GiB  41/289 W  45°C' \
		'    ops  600    0%  2.0 GiB  /usr/bin/blender -b scene' \
		'    ops  602    0%   64 MiB  sway' \
		'    lab  601    0%  512 MiB  python3 train.py')"
	same "$(LINES=7 body | tail -n 1)" '    2 more:  lab 512 MiB (python3 train.py)  ops 64 MiB (sway)'
	same "$(LINES=7 body -a | wc -l)" 4
}

@test "a pipe, a named command or an option for tables gets the table" {
	add_radeon
	same "$(gpuq)" "$(gpuq query)"
	for words in query '-o +fan' '-s util' '-w util>0' '--limit 1' '-f table' -b --partitions; do
		read -ra words <<<"$words"
		[[ $(gpuq --human "${words[@]}") == INDEX* ]]
	done
	gpuq --human -d 0 --write latest
	contains "$(<latest)" '0.8/16.0 GiB'
}

@test "a sleeping GPU is one line, and is left asleep" {
	add_radeon
	add_named 600 game 1000 64
	put "$D/power/runtime_status" suspended "$D/power/control" auto
	block "$D/gpu_busy_percent"
	run -0 gpuq --human
	same "${#lines[@]}" 3
	[[ ${lines[2]} == '  0 '*'  asleep; --wake reads it' ]]
}

@test "an APU shows the pool that it shares, and is not out of memory" {
	unpack_machine strixpoint
	mkdir -p "$ROOT/proc"
	run -0 body
	contains "${lines[0]}" ' 3.7/15.3 GiB '
	same "${lines[1]}" '    shared memory, plus 491/512 MiB reserved'
	[[ $(CLICOLOR_FORCE=1 body) != *$'\e[3'[13]m* ]]
}

@test "colour and words mark what is hot, full, throttled or broken" {
	add_nvidia 0000:41:00.0
	add_nvidia 0000:42:00.0 'temp 93' 'reasons 0x20' 'memory 81559MiB 479MiB 80000MiB'
	add_nvidia 0000:43:00.0 'temp 85' 'reasons 0x4' 'memory 81559MiB 479MiB 75000MiB'
	add_pci 0000:44:00.0 '' 1002 73bf
	marked() { CLICOLOR_FORCE=1 body -d "$1" | grep -oP "\e\[$2m\K[^\e]*" | paste -sd '|'; }
	same "$(marked 0 '3[13]')" ''
	same "$(marked 1 31)" '78.1/79.6 GiB|93°C|hot|throttled: thermal'
	same "$(marked 2 33)" '73.2/79.6 GiB|85°C|throttled: power'
	contains "$(body -d 3)" "no driver; try 'gpuq doctor'"
}

@test "a GPU that does not answer says so, and the status is 3" {
	add_radeon
	block "$D/gpu_busy_percent"
	run -3 gpuq --human --deadline 200ms
	contains "$output" "no answer; try 'gpuq doctor'"
}

@test "eight busy GPUs with notes fit 80 by 24, and each has its users" {
	for gpu in 1 2 3 4 5 6 7 8; do
		add_nvidia "0000:${gpu}1:00.0" 'reasons 0x24' "$(seq -f "process $gpu%g C 1024MiB" 3)"
		for pid in $(seq -f "$gpu%g" 3); do add_process "$pid" python && hold "$pid" 3 nvidiactl; done
	done
	put "$ROOT/etc/passwd" 'ops:x:1000:1000::/:/bin/sh'
	run -0 gpuq --human
	((${#lines[@]} <= 22 && $(wc -L <<<"$output") <= 80))
	same "$(grep -c 'NVIDIA H100 80GB HBM3  87%  19.4/79.6 GiB  632/700 W  59°C' <<<"$output")" 8
	same "$(grep -cx '    throttled: power+thermal  ops 3.0 GiB (python +2)' <<<"$output")" 8
	same "$(COLUMNS=200 LINES=60 body | grep -c '1.0 GiB  python$')" 24
}

@test "a name is whole and the lines fit, whatever the width" {
	local name='Radeon PRO W7900 Dual Slot Workstation Edition'
	add_amd
	put "$D/product_name" "$name"
	add_named 600 "/opt/bin/render $(seq -s ' ' 100)" 1000 64
	for COLUMNS in 50 60 80 100 130 200; do
		run -0 gpuq --human
		contains "$output" "$name"
		contains "$output" 'render 1 2'
		(($(wc -L <<<"$output") <= COLUMNS))
	done
}

@test "no control character comes from a process, and only ASCII outside a UTF-8 locale" {
	add_radeon
	add_named 600 'a\033]0;x\a\r\xc2\x9b\xe2\x80\xae' 1000 64
	add_named 601 'b\033[2J' 1000 32
	for LINES in 24 6; do
		run -1 grep -P '[\x00-\x1f\x7f-\x9f\x{202e}]' <(gpuq --human)
		LC_ALL=C run -1 grep '[^ -~]' <(LC_ALL=C gpuq --human)
	done
}

@test "the GPUs are shown while the scan of /proc is stuck, and then drawn again" {
	add_radeon
	add_named 600 blender 1000 64
	cp "$P/fdinfo/5" fdinfo
	block "$P/fdinfo/5"
	mv "$P/fdinfo/5" fifo && ln fifo "$P/fdinfo/5"
	in_terminal 80 24 gpuq --deadline 10m
	shows 'Radeon RX 6900 XT +7%'
	screen_lacks blender
	cp fdinfo new && mv new "$P/fdinfo/5"
	cat fdinfo 1<>fifo
	ends_with 0
	shows 'before top.node1.*Radeon.*ops +600.*blender'
	same "$(screen | grep -c Radeon)" 1
}
