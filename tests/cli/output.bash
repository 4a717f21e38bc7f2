# shellcheck shell=bash
# For the tests of formats, logs, fleets and recipes. Load it after common.

# add_process PID NAME UID MIB [PCI] [NODE]: a client of an amdgpu card, the first by default.
# NAME may hold backslash escapes.
add_process() {
	local dir=$ROOT/proc/$1
	put "$dir/stat" "$1 (x) S 1 $1 $1 0 -1 4194304 0 0 0 0 0 0 0 0 20 0 1 0 1000 0 0" \
		"$dir/status" "$(printf 'Uid:\t%s\t%s\t%s\t%s' "$3" "$3" "$3" "$3")" \
		"$dir/cgroup" 0::/user.slice \
		"$ROOT/etc/passwd" $'ops:x:1000:1000::/:/bin/sh\nlab:x:1001:1001::/:/bin/sh' \
		"$dir/fdinfo/5" "drm-driver:	amdgpu
drm-pdev:	${5:-0000:03:00.0}
drm-client-id:	$1
drm-memory-vram:	$(($4 * 1024)) KiB
drm-engine-gfx:	1000 ns"
	printf '%b\n' "$2" >"$dir/comm"
	printf '%b\0' "$2" >"$dir/cmdline"
	mkdir -p "$dir/fd"
	ln -s "/dev/dri/${6:-renderD128}" "$dir/fd/5"
}

name_host() { put "$ROOT/proc/sys/kernel/hostname" "$1"; }

has_lines() { [[ -f $1 ]] && (($(wc -l <"$1") >= $2)); }

# unit_command UNIT KEY: that line of a unit in examples/, with /var moved into this directory.
unit_command() { sed -n "s|^$2=-\?||p" "$SOURCE/examples/$1" | sed "s| /var/| $PWD/var/|"; }

# page_blocks PAGE HEADING: the sh blocks under that heading of a page in docs/.
page_blocks() {
	awk -v heading="$2" '
		/^```/ { fenced = !fenced; shell = /^```sh$/; next }
		!fenced && /^#+ / { sub(/^#+ /, ""); here = $0 == heading }
		here && shell { print; found = 1 }
		END { exit !found }' "$SOURCE/docs/$1"
}
