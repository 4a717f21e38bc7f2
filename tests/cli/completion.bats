#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Completion, through each real shell.

load common

setup() {
	common_setup
	add_amd
}

teardown() {
	[[ ! -S tmux ]] || tmux -S tmux kill-server || true
	common_teardown
}

candidates() { gpuq __complete "$@" | cut -f 1 | xargs; }
screen_has() { tmux -S tmux capture-pane -p | grep -qF -- "$1"; }

# completes TYPED RESULT: in the terminal, Tab turns the one into the other.
completes() {
	tmux -S tmux send-keys C-u "gpuq $1" Tab
	eventually screen_has "gpuq $2"
}

# in_terminal SHELL SET-UP
in_terminal() {
	need_program tmux
	touch day.jsonl
	tmux -S tmux -f /dev/null new-session -d -x 120 "PATH=$PATH $1" 3>&-
	tmux -S tmux send-keys "$2; echo rea''dy" Enter
	eventually screen_has ready
	completes wat watch
	completes "watch --let" "watch --let-sleep"
	completes "-f prom" "-f prometheus"
	completes "--fields=power,temp.hot" "--fields=power,temp.hotspot"
	completes "clients -s -cont" "clients -s -container"
	completes "-d 0,0000:0" "-d 0,0000:03:00.0"
	completes "replay da" "replay day.jsonl"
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

@test "bash completes" {
	in_terminal "bash --norc" ". $SOURCE/completions/gpuq.bash"
}

@test "zsh completes" {
	need_program zsh
	cp "$SOURCE/completions/gpuq.zsh" _gpuq
	in_terminal "zsh -f" "bindkey -e; fpath+=(\$PWD); autoload compinit; compinit -Du"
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
}
