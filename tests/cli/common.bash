# shellcheck shell=bash
# SPDX-License-Identifier: MIT
# Shared by every bats file. A test gets an empty machine in $ROOT, and `gpuq` in PATH reads it.
# A file with a setup() or teardown() of its own calls common_setup or common_teardown from it.
# shellcheck disable=SC2034 # the variables are for the tests

bats_require_minimum_version 1.5.0

SOURCE=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
BUILD=${GPUQ_BUILD:-$SOURCE/build}
SHARED=${GPUQ_SHARED:-$SOURCE/../shared}
STANDINS=$BUILD/tests/standins

# shellcheck source=machine.bash
. "$SOURCE/tests/cli/machine.bash"

common_setup() {
	STARTED=()
	new_machine "$BATS_TEST_TMPDIR/machine"
	unset GPUQ_DEVICE GPUQ_NVML NO_COLOR CLICOLOR_FORCE COLUMNS LINES
	export PATH=$BUILD:$PATH LC_ALL=C.UTF-8 TZ=UTC
	# Stand-ins are preloaded ahead of the sanitizer's runtime.
	# A helper has no stderr, so reports go to files; but a crash may be a test's doing.
	local report=log_path=$BATS_TEST_TMPDIR/.sanitizer
	export ASAN_OPTIONS=verify_asan_link_order=0:handle_segv=0:$report
	export UBSAN_OPTIONS=print_stacktrace=1:$report TSAN_OPTIONS=handle_segv=0:$report
	cd "$BATS_TEST_TMPDIR" || return
}

common_teardown() {
	local pid
	for pid in "${STARTED[@]}"; do
		kill -KILL "$pid" 2>/dev/null || true
		wait "$pid" 2>/dev/null || true
	done
	! grep -sh -A 40 -E 'ERROR: (Address|Leak)Sanitizer|WARNING: ThreadSanitizer|runtime error' \
		"$BATS_TEST_TMPDIR"/.sanitizer.*
}

setup() { common_setup; }
teardown() { common_teardown; }

need_shared() { [[ -d $SHARED/machines ]] || skip "needs the captures in ../shared"; }
need_program() { command -v "$1" >/dev/null || skip "needs $1"; }
is_sanitized() { grep -q '^SANITIZERS = .' "$BUILD/Makefile"; }

# unpack_machine NAME: makes $ROOT that captured machine.
unpack_machine() {
	need_shared
	rm -rf "$ROOT"
	python3 "$SHARED/tools/unpack-machine" "$SHARED/machines/$1.tree" "$ROOT"
}

# start COMMAND...: runs it in the background until the test ends; sets $PID.
start() {
	"$@" 3>&- &
	PID=$!
	STARTED+=("$PID")
}

# eventually COMMAND...: waits up to 30 s for it to succeed.
eventually() {
	local limit=$((SECONDS + 30))
	until "$@"; do
		((SECONDS < limit)) || { echo "never held: $*" && return 1; }
		sleep 0.02
	done
}

# trace FILE CALLS COMMAND...: runs it under strace, helpers too, with paths for descriptors.
trace() {
	need_program strace
	strace -o /dev/null true 2>/dev/null || skip "needs permission to trace"
	ASAN_OPTIONS=$ASAN_OPTIONS:detect_leaks=0 strace -f -qq -y -o "$1" -e trace="$2" "${@:3}"
}

# has_lines FILE COUNT: at least that many.
has_lines() { [[ -f $1 ]] && (($(wc -l <"$1") >= $2)); }

# same ACTUAL EXPECTED
same() {
	[[ $1 == "$2" ]] || { printf 'expected: %s\n  actual: %s\n' "$2" "$1" && return 1; }
}

# contains TEXT PART
contains() {
	[[ $1 == *"$2"* ]] || { printf 'expected: %s\n  within: %s\n' "$2" "$1" && return 1; }
}

# values FIELDS [OPTION]...: those fields as CSV with no header.
values() { gpuq query --format=csv --no-header --fields="$1" "${@:2}"; }
