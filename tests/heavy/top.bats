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
	shows "every 100ms.*util  7 %.*100┤.*mem.used  812 MiB.*16368┤.*power  41.25 W.*289┤.*temp  45 C.*freq  1850 MHz.*└[0-9:]{8}.* 100 .* 512 .*trainer.*q quit"
	put "$D/gpu_busy_percent" 100
	shows "util  100 %  \(7 to 100 %\).*100┤ +[⡏⢸⠉]"
	press q
	ends_with 0
}

@test "Space pauses, and the zoom runs from a sample a dot to ten minutes" {
	in_terminal 80 24 gpuq top -n 10
	shows "last 1.5s, every 10ms"
	press -
	shows "last 2.9s"
	press 0
	shows "last 10m"
	press + + + + + + + + + + + +
	shows "last 1.5s"
	press Space
	shows PAUSED
	press End
	shows "last 1.5s"
	press Left
	shows PAUSED
}

@test "the client list sorts and scrolls, and Enter shows one client's charts" {
	for i in 1 2 3 4 5 6 7 8 9; do add_client "10$i" "job$i" $((i * 100)); done
	in_terminal 80 24 gpuq top -s -mem.used
	shows "vMEM.*job9.*job8.*job7"
	screen_lacks job1
	press NPage NPage
	shows job1
	press Up Enter
	shows "pid 102 .*job2.*mem.used  200 MiB"
	press Escape
	shows PID
	press r
	shows "\^MEM.*job2.*job3"
	press c
	shows "job1.*job9"
	press s
	shows vSYS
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
	shows "2 GPUs.*util  7 %  \(7 %\) +util  55 %"
	press Tab
	hides "util  55 %"
	press Tab
	shows "GPU 1.*util  55 %"
	screen_lacks "util  7 %"
	press a
	shows "2 GPUs"
}

@test "eight GPUs fit 80x24 with one field each, which f changes" {
	for bus in 4 5 6 7 8 9 a; do add_amd "0000:0$bus:00.0"; done
	in_terminal 80 24 gpuq top
	shows "GPU 0  util  7 %.*GPU 7  util  7 %"
	press f f
	shows "GPU 7  power  41.25 W"
}

@test "it follows the window through large and tiny sizes" {
	in_terminal 80 24 gpuq top
	shows "last 14.6s"
	terminal resize-window -x 207 -y 60
	shows "last 40s"
	terminal resize-window -x 30 -y 8
	shows "util  7 %.*freq  1850 MHz"
	terminal resize-window -x 12 -y 3
	shows "too small"
	terminal resize-window -x 1 -y 1
	press - + Left End
	terminal resize-window -x 80 -y 24
	shows "last .*s, every.*util  7 %.*q quit"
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
	shows "power  asleep"
	mv "$D" gone
	shows "power  lost"
	press q
	ends_with 3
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
	shows "from 20.*power  41.25 W.*peaks in view.* 512 .*trainer"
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
