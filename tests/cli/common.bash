# shellcheck shell=bash
# Shared by every bats file. A test gets an empty machine in $ROOT, and `gpuq` in PATH reads it.
# A file with a setup() or teardown() of its own calls common_setup or common_teardown from it.
# shellcheck disable=SC2034 # the variables are for the tests

bats_require_minimum_version 1.5.0

SOURCE=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
BUILD=${GPUQ_BUILD:-$SOURCE/build}
SHARED=${GPUQ_SHARED:-$SOURCE/../shared}
STANDINS=$BUILD/tests/standins

common_setup() {
	ROOT=$BATS_TEST_TMPDIR/machine
	STARTED=()
	NODES=0
	mkdir -p "$ROOT"/{sys/class/drm,sys/bus/pci/devices,proc,dev/dri,etc}
	unset GPUQ_DEVICE GPUQ_NVML NO_COLOR COLUMNS
	export GPUQ_SYSROOT=$ROOT PATH=$BUILD:$PATH LC_ALL=C.UTF-8 TZ=UTC
	# Stand-ins are preloaded ahead of the sanitizer's runtime.
	export ASAN_OPTIONS=verify_asan_link_order=0${ASAN_OPTIONS:+:$ASAN_OPTIONS}
	cd "$BATS_TEST_TMPDIR" || return
}

common_teardown() {
	local pid
	for pid in "${STARTED[@]}"; do
		kill -KILL "$pid" 2>/dev/null || true
		wait "$pid" 2>/dev/null || true
	done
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

# put FILE TEXT [FILE TEXT]...: replaces files atomically, making their directories.
put() {
	while (($#)); do
		[[ -d ${1%/*} || $1 != */* ]] || mkdir -p "${1%/*}"
		if [[ -e $1 ]]; then
			printf '%s\n' "$2" >"$1.new" && mv "$1.new" "$1"
		else
			printf '%s\n' "$2" >"$1"
		fi
		shift 2
	done
}

# add_pci ADDRESS DRIVER VENDOR DEVICE [CLASS] [PARENTS]: a PCI device with no DRM node; sets $D.
# PARENTS are the bridges above it, as in 0000:00:01.1/0000:01:00.0. DRIVER may be empty.
add_pci() {
	local path=devices/pci0000:00/${6:+$6/}$1
	D=$ROOT/sys/$path
	put "$D/vendor" "0x$3" "$D/device" "0x$4" "$D/class" "0x${5:-030000}" \
		"$D/power/runtime_status" active "$D/power/control" on
	[[ -z $2 ]] || ln -s "$ROOT/sys/bus/pci/drivers/$2" "$D/driver"
	ln -s "../../../$path" "$ROOT/sys/bus/pci/devices/$1"
}

# add_node NAME: gives $D the node cardN, renderDN or accelN.
add_node() {
	local class=drm major=226
	[[ $1 != accel* ]] || class=accel major=261
	put "$D/$class/$1/dev" "$major:${1##*[!0-9]}"
	[[ -d $ROOT/sys/class/$class ]] || mkdir "$ROOT/sys/class/$class"
	ln -s "../../../${D##*/}" "$D/$class/$1/device"
	ln -s "../../${D#"$ROOT"/sys/}/$class/$1" "$ROOT/sys/class/$class/$1"
}

# add_gpu ADDRESS DRIVER VENDOR DEVICE [PARENTS]: the same with the next card and render nodes
# (card0 and renderD128 first). Sets $D, and $M to where its hwmon directory would be.
add_gpu() {
	add_pci "$1" "$2" "$3" "$4" 030000 "${5-}"
	add_node "card$NODES"
	add_node "renderD$((128 + NODES))"
	M=$D/hwmon/hwmon$NODES
	NODES=$((NODES + 1))
}

# add_amd [ADDRESS]: a Radeon card at 7 %, 812 of 16368 MiB, 41.25 W of 289, 45 C and 1850 MHz.
add_amd() {
	add_gpu "${1:-0000:03:00.0}" amdgpu 1002 73bf
	put "$D/gpu_busy_percent" 7 \
		"$D/mem_info_vram_used" $((812 << 20)) "$D/mem_info_vram_total" $((16368 << 20)) \
		"$M/name" amdgpu "$M/power1_average" 41250000 "$M/power1_cap" 289000000 \
		"$M/temp1_label" edge "$M/temp1_input" 45000 \
		"$M/freq1_label" sclk "$M/freq1_input" 1850000000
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
