# shellcheck shell=bash
# SPDX-License-Identifier: MIT
# Builds the sysfs of made-up machines, for the tests and the benchmarks.

# new_machine DIRECTORY: an empty machine, which becomes $ROOT and the one that gpuq reads.
new_machine() {
	ROOT=$1
	NODES=0
	mkdir -p "$ROOT"/{sys/class/drm,sys/bus/pci/devices,proc,dev/dri,etc}
	export GPUQ_SYSROOT=$ROOT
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
