# SPDX-License-Identifier: MIT
# For the tests in the guest. They run under `sh -e`, in an empty directory.
# shellcheck shell=dash disable=SC2034 # the variables are for the tests

DEVICES=/sys/bus/pci/devices
DRIVER=/sys/bus/pci/drivers/edugpu
# At 44, 45 and 46 degrees, and 14, 15 and 16 watts.
GPU0=$DEVICES/0000:00:04.0
GPU1=$DEVICES/0000:00:05.0
GPU2=$DEVICES/0000:00:06.0

fail() {
	printf '%s\n' "$@"
	return 1
}

# note TEXT: a measurement, shown with the result.
note() { echo "# $1"; }

# same ACTUAL EXPECTED
same() { [ "$1" = "$2" ] || fail "expected: $2" "  actual: $1"; }

# between ACTUAL LEAST MOST
between() {
	awk -v x="$1" "BEGIN { exit !(x ~ /^[0-9.]+\$/ && x + 0 >= $2 && x + 0 <= $3) }" ||
		fail "expected: $2 to $3" "  actual: $1"
}

# mentions FILE PATTERN
mentions() { grep -Eq -- "$2" "$1" || fail "expected: $2" "  within: $(tail -n 12 "$1")"; }

milliseconds() {
	local uptime
	read -r uptime _ </proc/uptime
	echo "${uptime%.*}${uptime#*.}0" | sed 's/^0*\(.\)/\1/'
}

# eventually COMMAND...: waits up to 20 s for it to succeed.
eventually() {
	local tries=100
	until "$@"; do
		tries=$((tries - 1))
		[ "$tries" -gt 0 ] || fail "never held: $*" || return
		sleep 0.2
	done
}

# run COMMAND...: as a script would, through a pipe that it reads to the end. Sets OUTPUT, STATUS
# and TOOK (ms), and leaves stderr in the file "errors".
run() {
	local start
	start=$(milliseconds)
	STATUS=0
	OUTPUT=$("$@" 2>errors) || STATUS=$?
	TOOK=$(($(milliseconds) - start))
	cat errors
}

lines() { printf '%s\n' "$@"; }
values() { gpuq query -f csv -H -o "$@"; }
as_plain_user() { su plain -c "exec $*"; }

need_top() {
	[ -x /bin/gpuq-top ] || { echo "SKIP top was not built" && exit; }
}

top_is_drawn() { grep -q "GPU 2 " /dev/vcs2; }

# Runs top on a virtual console, until it has drawn the GPUs; returns its status.
glance_at_top() {
	local pid
	printf '\033c' >/dev/tty2
	# shellcheck disable=SC2094 # a terminal is read and written
	TERM=vt100 gpuq top </dev/tty2 >/dev/tty2 &
	pid=$!
	eventually top_is_drawn || { fold /dev/vcs2; kill -KILL "$pid"; }
	kill -TERM "$pid"
	wait "$pid"
}

# holds FILE TEXT
holds() { [ "$(cat "$1")" = "$2" ]; }
is_asleep() { holds "$1/power/runtime_status" suspended; }
allow_sleep() { echo auto >"$1/power/control"; }
put_to_sleep() { allow_sleep "$1" && eventually is_asleep "$1"; }

unbind() { echo "${1##*/}" >"$DRIVER/unbind"; }
bind() { echo "${1##*/}" >"$DRIVER/bind"; }

# start_client USER GPU PERCENT MEBIBYTES [shared]: sets CLIENT to its pid.
start_client() {
	local user="$1" node
	node=/dev/dri/$(basename "$2"/drm/renderD*)
	shift 2
	rm -f ready
	su "$user" -c "exec client $node $*" >ready &
	CLIENT=$!
	eventually test -s ready
}

# start_watch FIELDS [OPTION]...: streams CSV into the file "stream"; sets WATCH to its pid.
start_watch() {
	gpuq watch -n 200 -f csv -H -o "$@" >stream &
	WATCH=$!
	eventually test -s stream
}

# streams ROW...: waits for a whole sample of these rows.
streams() {
	eventually last_rows_are "$@" || fail "$(tail -n 9 stream)"
}

last_rows_are() { [ "$(tail -n $# stream)" = "$(lines "$@")" ]; }
