#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Builds with clang, with warnings as errors, for this machine and for two others.
load ../cli/common

# A copy, since a tree that was configured in place cannot be configured elsewhere too.
setup_file() {
	need_program clang
	unset MAKEFLAGS MAKELEVEL MFLAGS CC CFLAGS CPPFLAGS LDFLAGS
	make --silent -C "$BUILD" distdir distdir="$BATS_FILE_TMPDIR/gpuq"
}

setup() {
	common_setup
	# Sizes past 32 bits show arithmetic that is done in a long.
	add_amd
	put "$D/mem_info_vram_used" $((150 << 30)) "$D/mem_info_vram_total" $((192 << 30))
}

# Clang's warnings do not depend on optimisation, so none is spent.
build() {
	"$BATS_FILE_TMPDIR/gpuq/configure" --quiet --enable-werror --disable-dependency-tracking CFLAGS=-O0 "$@"
	make --silent --keep-going --jobs="$(nproc)" gpuq gpuq-top
}

# Debian has the C library for other targets, but the other libraries only through multiarch.
# Their headers are the same everywhere. Each gets a shell with this machine's list of functions,
# all of which trap: the link is checked in full, and a run that needed one would fail.
make_library_shells() {
	local name
	mkdir shells
	for name in udev drm jansson csv ncursesw tinfo; do
		nm --dynamic --defined-only --without-symbol-versions "$(library_of "$name")" | awk '
			$2 == "T" { print "void " $3 "(void) { __builtin_trap(); }" }
			$2 ~ /[BDR]/ { print "void *" $3 ";" }' | sort -u >shell.c
		clang --target="$1" -fuse-ld=lld -w -shared -fPIC -o "shells/lib$name.so" shell.c
	done
}

# The file that the program loads, since the one that it links with may be a linker script.
library_of() { /sbin/ldconfig -p | awk -v name="lib$1.so." 'index($1, name) == 1 { print $NF; exit }'; }

# same_answers COMMAND...: it prints what the program under test prints.
same_answers() {
	local query=(query -f kv -o "pci,util,mem.used,mem.percent,power,power.limit,temp,freq"
		-w "mem.used > 100GiB")
	run -0 "$@" "${query[@]}"
	contains "$output" "mem_used=153600 "
	same "$output" "$(gpuq "${query[@]}")"
}

# cross_build TRIPLET QEMU
cross_build() {
	[[ -d /usr/$1/include ]] || skip "needs the C library and libgcc for $1"
	need_program ld.lld
	need_program "$2"
	make_library_shells "$1"
	build --host="$1" CC="clang --target=$1" LDFLAGS="-fuse-ld=lld -L$PWD/shells"
	same_answers "$2" -L "/usr/$1" -E "LD_LIBRARY_PATH=$PWD/shells" ./gpuq
}

@test "clang builds it without a warning" {
	build CC=clang
	same_answers ./gpuq
}

@test "it builds for 32-bit ARM without a warning, and gives the same answers there" {
	cross_build arm-linux-gnueabihf qemu-arm
}

@test "it builds for arm64 without a warning, and gives the same answers there" {
	cross_build aarch64-linux-gnu qemu-aarch64
}
