# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# Processes in $ROOT/proc, and KFD's accounts of them.
# shellcheck disable=SC2034 # the variables are for the tests

# put_stat PID NAME [PARENT [START [CPU_TICKS]]]
put_stat() {
	put "$ROOT/proc/$1/stat" \
		"$1 ($2) S ${3:-1} $1 $1 0 -1 4194304 0 0 0 0 ${5:-0} 0 0 0 20 0 1 0 ${4:-$1} 0 0"
}

# add_process PID NAME [PARENT [START [UID]]]: one with no descriptors; sets $P to its directory.
# Unless START is given, a lower pid is an older process.
add_process() {
	local uid=${5:-1000}
	P=$ROOT/proc/$1
	mkdir -p "$P/fd" "$P/fdinfo"
	put_stat "$1" "$2" "${3-}" "${4-}"
	put "$P/comm" "$2" "$P/cgroup" 0::/ "$P/status" $'Name:\tx\nUid:'"	$uid	$uid	$uid	$uid"
	printf '%s\0' "$2" >"$P/cmdline"
}

# hold PID FD NODE [LINE]...: opens /dev/NODE there, or gives it new fdinfo lines.
hold() {
	put "$ROOT/proc/$1/fdinfo/$2" "$(printf '%s\n' $'pos:\t0' $'flags:\t02100002' "${@:4}")"
	[[ -L $ROOT/proc/$1/fd/$2 ]] || ln -s "/dev/$3" "$ROOT/proc/$1/fd/$2"
}

# hold_drm PID FD ID [LINE]...: the same for a client of renderD128 at 0000:03:00.0, on $DRIVER.
hold_drm() {
	hold "$1" "$2" dri/renderD128 "drm-driver: ${DRIVER:-amdgpu}" "drm-pdev: 0000:03:00.0" \
		"drm-client-id: $3" "${@:4}"
}

# add_client PID NAME MIB [PARENT [START [UID]]]: a process with that much memory on the first GPU.
add_client() {
	add_process "$1" "$2" "${@:4}"
	hold_drm "$1" 5 "$1" "drm-memory-vram: $3 MiB"
}

# add_kfd_node NUMBER GPU_ID BUS RENDER [PARTITION]
add_kfd_node() {
	local node=$ROOT/sys/class/kfd/kfd/topology/nodes/$1
	put "$node/gpu_id" "$2" "$node/properties" "$(printf '%s\n' "simd_count 320" "domain 0" \
		"location_id $((0x$3 << 8 | ${5:-0}))" "drm_render_minor $4" "gfx_target_version 100300")"
}

# add_kfd_use PID GPU_ID MIB [queue]
add_kfd_use() {
	local account=$ROOT/sys/class/kfd/kfd/proc/$1
	put "$account/vram_$2" $(($3 << 20))
	[[ -z ${4-} ]] || put "$account/queues/$2/gpuid" "$2"
}

# in_pid_namespace: makes $ROOT/proc a container's.
in_pid_namespace() {
	mkdir -p "$ROOT/proc/self/ns"
	ln -s 'pid:[4026532713]' "$ROOT/proc/self/ns/pid"
}

# block FILE: makes opening it wait for a writer.
block() { mkfifo "$1.fifo" && mv "$1.fifo" "$1"; }

# unprivileged COMMAND...: runs it without root's right to read every directory.
unprivileged() {
	if ((EUID)); then
		"$@"
	else
		setpriv --bounding-set=-dac_override,-dac_read_search --inh-caps=-all "$@"
	fi
}

# clients FIELDS [OPTION]...: those client fields as CSV with no header.
clients() { gpuq clients --format=csv --no-header --fields="$1" "${@:2}"; }

# lines_of LINE...
lines_of() { printf '%s\n' "$@"; }

# stream COMMAND [OPTION]...: runs it quickly in the background, with CSV in ./out and ./err.
stream() { start gpuq "$@" --interval=20 --format=csv --no-header >out 2>err; }

# shows ROW: waits for the stream to print it.
shows() { eventually grep -qxF -e "$1" out || { tail out err && return 1; }; }
