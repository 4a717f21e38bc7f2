# shellcheck shell=bash
# SPDX-License-Identifier: MIT
# For the tests of formats, logs, fleets and recipes. Load it after common.

# shellcheck source=tests/cli/processes.bash
. "$SOURCE/tests/cli/processes.bash"

# add_named PID NAME UID MIB: a client of the card at 0000:03:00.0. NAME may hold backslash
# escapes. The users 1000 and 1001 are ops and lab.
add_named() {
	add_client "$1" x "$4" '' '' "$3"
	printf '%b\n' "$2" >"$P/comm"
	printf '%b\0' "$2" >"$P/cmdline"
	put "$ROOT/etc/passwd" $'ops:x:1000:1000::/:/bin/sh\nlab:x:1001:1001::/:/bin/sh'
}

name_host() { put "$ROOT/proc/sys/kernel/hostname" "$1"; }


# unit_command UNIT KEY: that line of a unit in examples/, with /var moved into this directory.
unit_command() { sed -n "s|^$2=-\?||p" "$SOURCE/examples/$1" | sed "s| /var/| $PWD/var/|"; }

# page_blocks PAGE HEADING [LANGUAGE]: the sh blocks, or those others, under that heading of a page in docs/.
page_blocks() {
	awk -v heading="$2" -v language="${3:-sh}" '
		/^```/ { fenced = !fenced; shell = $0 == "```" language; next }
		!fenced && /^#+ / { sub(/^#+ /, ""); here = $0 == heading }
		here && shell { print; found = 1 }
		END { exit !found }' "$SOURCE/docs/$1"
}
