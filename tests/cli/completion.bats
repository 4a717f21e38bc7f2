#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Completion, through each real shell.

load common
load tmux

setup() {
	common_setup
	add_amd
}

teardown() {
	close_terminal
	common_teardown
}

candidates() { gpuq __complete "$@" | cut -f 1 | xargs; }

# completes TYPED RESULT: in the terminal, Tab turns the one into the other.
completes() {
	press C-u "gpuq $1" Tab
	shows "gpuq $2"
}

# completes_in SHELL SET-UP
completes_in() {
	need_program tmux
	touch day.jsonl
	terminal new-session -d -x 120 "PATH=$PATH $1"
	press "$2; echo rea''dy" Enter
	shows ready
	completes wat watch
	completes "watch --let" "watch --let-sleep"
	completes "-f prom" "-f prometheus"
	completes "--fields=power,temp.hot" "--fields=power,temp.hotspot"
	completes "clients -s -cont" "clients -s -container"
	completes "-d 0,0000:0" "-d 0,0000:03:00.0"
	completes "replay da" "replay day.jsonl"
	completes "record -- sha256s" "record -- sha256sum"
	completes "record -- cat da" "record -- cat day.jsonl"
}

@test "the candidates suit the command and the option" {
	same "$(candidates re)" "record replay report"
	same "$(candidates wait --f)" "--for --fields --format"
	same "$(candidates list --f)" "--fields --format"
	same "$(candidates -Hf js)" "json jsonl"
	same "$(candidates -o +fan)" "+fan +fan.rpm"
	same "$(candidates report -o power.pe)" power.peak
	same "$(candidates -d r)" renderD128
	same "$(candidates snapshot '')" :directories
}

@test "top and report are offered only the fields and options that they take" {
	same "$(candidates top -s cp) $(candidates top --columns +pp)" "cpu +ppid"
	same "$(candidates top -s pid,)" ""
	same "$(candidates top -o n)" ""
	same "$(candidates report --chart -o temp.h)" temp.hotspot
	same "$(candidates report --svg p.svg -o throttle)" "throttle.power throttle.thermal"
	same "$(candidates report --chart --w)" ""
	same "$(candidates query -p '')$(candidates check -g '')" ""
	same "$(candidates record -s power.pe)" power.peak

	gpuq record --clients -n 10 -c 2 run.jsonl
	gpuq report run.jsonl --chart -o "$(candidates report --chart -o '' | tr ' ' ,)" >/dev/null
	contains "$(candidates report -g '')" " user "
	for field in $(candidates report -g ''); do
		gpuq report run.jsonl -g "$field" >/dev/null
	done
}

@test "bash completes" {
	completes_in "bash --norc" ". $SOURCE/completions/gpuq.bash"
}

@test "zsh completes" {
	need_program zsh
	cp "$SOURCE/completions/gpuq.zsh" _gpuq
	completes_in "zsh -f" "bindkey -e; fpath+=(\$PWD); autoload compinit; compinit -Du"
}

@test "fish completes" {
	need_program fish
	in_fish() {
		HOME=$PWD fish -N -c "source $SOURCE/completions/gpuq.fish; complete -C 'gpuq $1'" | cut -f 1
	}
	touch day.jsonl
	same "$(in_fish wat)" watch
	same "$(in_fish '--fields=power,temp.hot')" --fields=power,temp.hotspot
	same "$(in_fish '-d 0,0000:0')" 0,0000:03:00.0
	same "$(in_fish 'replay da')" day.jsonl
	# shellcheck disable=SC2088 # as it is typed
	same "$(in_fish 'replay ~/da')" '~/day.jsonl'
	same "$(in_fish '--append=da')" --append=day.jsonl
	same "$(in_fish 'record -- sha256s')" sha256sum
	same "$(in_fish 'record -n 1s -- gpuq wat')" watch
}
