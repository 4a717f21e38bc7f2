#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# top in a real terminal.
load ../cli/common
load ../cli/processes
load ../cli/tmux

setup() {
	common_setup
	[[ -x $BUILD/gpuq-top ]] || skip "built without ncurses"
	add_amd
}

teardown() {
	close_terminal
	common_teardown
}

has_ended() { [[ ! -e /proc/$1/exe ]]; }

@test "five charts and the clients fit 80x24, follow the GPU, and q gives the terminal back" {
	add_client 100 trainer 512
	in_terminal 80 24 gpuq top
	shows "last 1m, every 500ms.*GPU 0 .* 7%  0.8/16.0 GiB  41/289 W  45°C.*driver amdgpu.*clock 1850 MHz"
	shows "util  7 % +power  41.25 W.*100┤.*300┤.*temp  45 C.*mem.used  812 MiB .*freq  1850 MHz.*16GiB┤.*└[0-9:]{8}.* 100 .* 512 MiB .*trainer.*q quit"
	put "$D/gpu_busy_percent" 100
	shows "GPU 0 .* 100% .*util  100 %.*100┤ +[⡏⢸⠉⢹]"
	press q
	ends_with 0
}

@test "Space pauses, and the zoom runs from some samples to ten minutes" {
	in_terminal 80 24 gpuq top -n 10
	shows "last 1m, every 10ms"
	press -
	shows "last 2m"
	press 0
	shows "last 10m"
	press + + + + + + + + + + + +
	shows "last 200ms"
	press Space
	shows PAUSED
	press End
	shows "last 200ms"
	press Left
	shows PAUSED
}

@test "the client list sorts and scrolls, and Enter shows one client's charts" {
	for i in 1 2 3 4 5 6 7 8 9; do add_client "10$i" "job$i" $((i * 100)); done
	in_terminal 80 24 gpuq top -s -mem.used
	shows "MEMORY ▾.*job9.*job8.*job7"
	screen_lacks job1
	press NPage NPage
	shows job1
	press Up Enter
	shows "pid 102 .*job2.*mem.used  200 MiB"
	press Escape
	shows PID
	press r
	shows "MEMORY ▴.*job2.*job3"
	press c
	shows "job1.*job9"
	press S
	shows "VIDEO ▾"
}

@test "a client that comes is listed, and one that goes is shown as gone" {
	in_terminal 80 24 gpuq top
	shows "no clients"
	add_client 100 trainer 512
	shows trainer
	press Enter
	shows "pid 100"
	mv "$ROOT/proc/100" gone
	shows "pid 100 \(gone\)"
}

@test "-d chooses the GPUs, -p the clients and -o the charts" {
	add_amd 0000:08:00.0
	add_client 100 trainer 512
	add_client 200 desktop 64
	in_terminal 80 24 gpuq top -d 0 -p 200 -o power
	shows "GPU 0.*power  41.25 W.*desktop"
	screen_lacks "GPU 1|trainer|temp"
}

@test "two GPUs stand side by side, and Tab goes through them" {
	add_amd 0000:08:00.0
	put "$D/gpu_busy_percent" 55
	in_terminal 80 24 gpuq top
	shows "GPU 0  util  7 % +GPU 1  util  55 %"
	press Tab
	hides "util  55 %"
	press Tab
	shows "GPU 1.*util  55 %"
	screen_lacks "util  7 %"
	press a
	shows "util  7 %.*util  55 %"
}

@test "eight GPUs fit 80x24 with one field each, which f changes" {
	for bus in 4 5 6 7 8 9 a; do add_amd "0000:0$bus:00.0"; done
	in_terminal 80 24 gpuq top
	shows "GPU 0 .*41/289 W.*GPU 7 .*41/289 W.*util \[%\].*GPU 0 ┤.*GPU 7 ┤"
	press f f
	shows "power \[W\].*300┤"
}

@test "it follows the window through large and tiny sizes" {
	in_terminal 80 24 gpuq top
	shows "util  7 % +power"
	terminal resize-window -x 207 -y 60
	shows "util  7 %.*mem.used.*power"
	terminal resize-window -x 30 -y 8
	shows "GPU 0 .* 7%.*util  7 %"
	terminal resize-window -x 12 -y 3
	shows "too small"
	terminal resize-window -x 1 -y 1
	press - + Left End
	terminal resize-window -x 80 -y 24
	shows "last .*, every.*util  7 %.*q quit"
	press q
	ends_with 0
}

@test "every signal that can be caught gives the terminal back" {
	for signal in INT TERM HUP QUIT ABRT USR1; do
		in_terminal 80 24 gpuq top
		shows "util  7 %"
		kill -"$signal" "$(<pid)"
		ends_with $((128 + $(kill -l "$signal")))
		close_terminal
	done
}

@test "Ctrl-Z gives the terminal to the shell, and fg takes it back" {
	need_program tmux
	terminal new-session -d -x 80 -y 24 env PS1='ready> ' HISTFILE= bash --norc
	press "gpuq top" Enter
	shows "util  7 %"
	press C-z
	shows "Stopped.*ready>"
	put "$D/gpu_busy_percent" 55
	press fg Enter
	shows "util  55 %.*q quit"
	press q
	shows "ready>"
}

@test "it ends when its terminal does, even if SIGHUP is ignored" {
	in_terminal 80 24 sh -c 'trap "" HUP && exec gpuq top'
	shows "util  7 %"
	STARTED+=("$(<pid)")
	close_terminal
	eventually has_ended "$(<pid)"
}

@test "a fatal error is left readable on the terminal" {
	in_terminal 80 24 gpuq top -d 7
	ends_with 4
	shows "gpuq: .*7"
	for type in dumb no-such-terminal; do
		close_terminal
		in_terminal 80 24 env TERM=$type gpuq top
		ends_with 2
		shows "gpuq: cannot draw on a terminal of type '$type'"
	done
}

@test "a GPU that falls asleep or is lost shows why, and no old number" {
	in_terminal 80 24 gpuq top
	shows "power  41.25 W"
	put "$D/power/runtime_status" suspended
	shows "GPU 0 .*asleep; --wake reads it"
	screen_lacks 41
	mv "$D" gone
	shows "GPU 0 .*lost; try"
	press q
	ends_with 3
}

@test "at an interval of a second, a GPU's line names a fault" {
	put "$D/ras/umc_err_count" $'ue: 2\nce: 0'
	in_terminal 80 24 gpuq top -n 1s
	shows "GPU 0 .*45°C  2 uncorrected memory errors"
}

@test "a warning that does not fit is cut with a mark, and the name keeps its model" {
	put "$D/product_name" "GeForce RTX 4080 SUPER"
	put "$D/ras/umc_err_count" $'ue: 2\nce: 0'
	in_terminal 70 24 gpuq top -n 1s
	shows "GPU 0 RTX 4080 … .*45°C  2 uncorrected [a-z]*…"
}

@test "one GPU's details keep their places as the numbers change" {
	place() { screen | sed -n '/memory clock/ { =; s/memory clock.*//; s/./x/g; p; }'; }
	put "$M/fan1_input" 0
	put "$M/freq1_input" 5000000
	put "$M/freq2_input" 96000000
	in_terminal 80 24 gpuq top
	shows "fan 0 rpm.*clock 5 MHz.*memory clock 96 MHz"
	before=$(place)
	put "$M/fan1_input" 2400
	put "$M/freq1_input" 2500000000
	shows "fan 2400 rpm.*clock 2500 MHz"
	same "$(place)" "$before"
}

@test "--columns chooses the clients' fields, -w the clients, and -s may name any field" {
	add_client 100 trainer 512
	add_client 200 desktop 64 100
	add_client 300 player 900
	in_terminal 80 24 gpuq top --columns command,pid,cpu -w 'mem.used < 600' -s -ppid
	shows "PID +CPU +PPID ▾ +COMMAND.*200 .* 100 +desktop.*100 .* 1 +trainer"
	screen_lacks "player|USER"
}

@test "--record writes what top shows, and -p ends it with its process" {
	add_client 100 trainer 512
	in_terminal 80 24 gpuq top -p 100 --record run.jsonl
	shows "recording to run.jsonl.*trainer"
	mv "$ROOT/proc/100" gone
	ends_with 0
	same "$(gpuq replay run.jsonl -f csv -H -o util,power | sort -u)" 7,41.25
	contains "$(gpuq replay run.jsonl --clients -f csv -H -o pid,command)" 100,trainer
}

@test "--record leaves a file that is no recording alone" {
	echo precious >notes
	in_terminal 80 24 gpuq top --record notes
	ends_with 5
	shows "gpuq: .*notes"
	same "$(<notes)" precious
}

@test "keys work while a GPU hangs, in the first sample or a later one" {
	in_terminal 80 24 gpuq top --deadline 10m
	shows "util  7 %"
	add_amd 0000:08:00.0
	block "$D/gpu_busy_percent"
	for _ in later first; do
		press '?'
		shows "any key goes back|waiting for the GPUs"
		press q
		ends_with 0
		close_terminal
		in_terminal 80 24 gpuq top --deadline 10m
		shows "waiting for the GPUs"
	done
}

@test "an idle GPU that could suspend is left unread and folds to a line, unless --wake" {
	put "$D/power/control" auto "$D/power/autosuspend_delay_ms" 5000 "$D/gpu_busy_percent" 0 \
		"$D/mem_info_vram_used" $((20 << 20))
	in_terminal 80 24 gpuq top
	shows "GPU 0 .*seems idle"
	screen_lacks "41|┤"
	close_terminal
	in_terminal 80 24 gpuq top --wake
	shows "41/289 W"
}

@test "a recording of 1,000 GPUs opens in little memory" {
	awk 'BEGIN {
		print "elapsed,index,util,mem.used,power,temp,freq"
		for (t = 0; t < 40; t++)
			for (i = 0; i < 1000; i++)
				print t * 10 "," i "," t "," t "," t "," t "," t
	}' >log.csv
	in_terminal 80 24 gpuq top log.csv
	shows "page 1 of 125"
	screen_lacks "no driver"
	[[ -e /proc/self/status ]] || skip "no /proc to measure with"
	! grep -q libasan "/proc/$(<pid)/maps" || skip "the sanitizer has memory of its own"
	(($(awk '/VmHWM/ { print $2 }' "/proc/$(<pid)/status") < 100000))
}

@test "it draws in ASCII outside a UTF-8 locale, and in Braille if that locale is not installed" {
	add_client 100 $'caf\xc3\xa9\033[2J' 512
	in_terminal 80 24 env LC_ALL=C gpuq top
	shows "100\+.*caf\?"
	screen >seen
	LC_ALL=C run -1 grep '[^ -~]' seen
	close_terminal
	in_terminal 80 24 env LC_ALL=xx_XX.UTF-8 gpuq top
	shows "100┤.*café"
}

@test "it shows a recording with its clients, also from stdin, and reports damage at the end" {
	add_client 100 trainer 512
	gpuq record --clients -c 5 -n 20 run.jsonl
	in_terminal 80 24 sh -c 'cat run.jsonl | gpuq top -'
	shows "clients' peaks.*from 20.*41/289 W.*power  41.25 W.* 512 .*trainer"
	press q
	ends_with 0
	close_terminal
	sed -i '3s/.*/damage/' run.jsonl
	in_terminal 80 24 gpuq top run.jsonl
	shows "power  41.25 W.*run.jsonl"
	press q
	ends_with 5
	shows "gpuq: run.jsonl"
}
