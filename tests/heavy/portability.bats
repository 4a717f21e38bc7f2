#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Builds with clang, with warnings as errors, for this machine and for 32-bit ARM.
# `make check-portable` does arm64.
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

# same_answers COMMAND...: it prints what the program under test prints.
same_answers() {
	local query=(query -f kv -o "pci,util,mem.used,mem.percent,power,power.limit,temp,freq"
		-w "mem.used > 100GiB")
	run -0 "$@" "${query[@]}"
	contains "$output" "mem_used=153600 "
	same "$output" "$(gpuq "${query[@]}")"
}

@test "clang builds it without a warning" {
	build CC=clang
	make --silent --jobs="$(nproc)"
	same_answers ./gpuq
}

@test "it builds for 32-bit ARM without a warning, and gives the same answers there" {
	local target=arm-linux-gnueabihf
	local libraries=${PORTABLE_LIBRARIES-}/armhf/debian/usr/lib/$target
	[[ -d /usr/$target/include ]] || skip "needs the C library and libgcc for $target"
	[[ -d $libraries ]] || skip "needs PORTABLE_LIBRARIES, with what portable/fetch gets for armhf"
	need_program ld.lld
	need_program qemu-arm
	build --host=$target CC="clang --target=$target" LDFLAGS="-fuse-ld=lld -L$libraries"
	same_answers qemu-arm -L /usr/$target ./gpuq
}
