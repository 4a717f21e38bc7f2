# shellcheck shell=bash
# SPDX-License-Identifier: MIT
# Runs a command in a terminal of a tmux server that is the test's own.

terminal() { tmux -u -S "$BATS_TEST_TMPDIR/tmux" -f /dev/null "$@" 3>&-; }

# in_terminal WIDTH HEIGHT COMMAND...: leaves its pid in ./pid, and at its end the status in ./status.
in_terminal() {
	need_program tmux
	rm -f pid status
	cat >session <<-'EOF'
		ulimit -c 0
		trap : INT QUIT
		echo "before top"
		stty -g >modes.before
		sh -c 'echo $$ >pid && exec "$@"' sh "$@"
		status=$?
		stty -g >modes.after
		echo "after top"
		echo $status >status
		read -r line
	EOF
	terminal new-session -d -x "$1" -y "$2" sh session "${@:3}"
}

close_terminal() {
	[[ -S $BATS_TEST_TMPDIR/tmux ]] || return 0
	screen | grep . || true # shown if the test has failed
	terminal kill-server || true
	rm -f "$BATS_TEST_TMPDIR/tmux"
}

screen() { terminal capture-pane -p; }
press() { terminal send-keys "$@"; }
screen_has() { [[ $(screen) =~ $1 ]]; }
screen_lacks() { ! screen_has "$1"; }

# shows REGEX, hides REGEX: wait for the screen to match, or no longer to.
shows() { eventually screen_has "$1"; }
hides() { eventually screen_lacks "$1"; }

# ends_with STATUS: waits for the end, after which the terminal must be as it was.
ends_with() {
	eventually test -s status
	shows "before top.*after top"
	same "$(<status)" "$1"
	same "$(<modes.after)" "$(<modes.before)"
	same "$(terminal display-message -p '#{alternate_on} #{cursor_flag} #{keypad_cursor_flag}')" "0 1 0"
}
