#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# From nothing to the main job: out of a fresh clone, and out of the tarball.

load ../cli/common

setup() {
	common_setup
	add_amd
	unset MAKEFLAGS MAKELEVEL
	export CFLAGS=-O0
}

does_the_main_job() {
	same "$(cd / && "$1/bin/gpuq" query --fields=power,freq --format=csv)" $'power,freq\n41.25,1850'
	[[ -s $1/share/man/man1/gpuq.1 && -s $1/share/bash-completion/completions/gpuq ]]
	[[ -s $1/share/zsh/site-functions/_gpuq && ! -e $1/bin/nvidia-smi ]]
}

@test "a fresh clone builds and runs by one command, and installs" {
	[[ -e $SOURCE/.git ]] || skip "needs a git checkout"
	git -c safe.directory='*' clone -q "$SOURCE" clone
	same "$(clone/scripts/run -H -f csv -o power 2>/dev/null)" 41.25

	if ! GPUQ_SYSROOT='' gpuq list >/dev/null 2>&1; then
		GPUQ_SYSROOT='' run -0 --separate-stderr clone/scripts/run -H -o vendor -s vendor
		same "$(xargs <<<"$output")" "amd intel nvidia"
		contains "$stderr" simulated
	fi

	make -s -C clone/build install prefix="$PWD/prefix" >/dev/null
	rm -rf clone
	does_the_main_job "$PWD/prefix"
}

@test "the tarball builds without ncurses and libmicrohttpd, and installs" {
	make -s -C "$BUILD" distdir distdir="$PWD/source" >/dev/null
	(cd source && ./configure -q --without-ncurses --without-microhttpd --prefix="$BATS_TEST_TMPDIR/prefix" &&
		make -s -j 2 install) >/dev/null
	rm -rf source
	does_the_main_job "$PWD/prefix"
	run ! prefix/bin/gpuq top
	contains "$output" ncurses
	run -5 prefix/bin/gpuq serve --listen 127.0.0.1:0
	contains "$output" libmicrohttpd
}

@test "configure names the package of a library that is missing" {
	make -s -C "$BUILD" distdir distdir="$PWD/source" >/dev/null
	mkdir none
	PKG_CONFIG_LIBDIR=$PWD/none run -1 source/configure -q
	contains "$output" "install libudev-dev"
}
