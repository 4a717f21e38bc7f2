#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# The Debian package: built from the files of `make dist`, and unpacked where it does no harm.
load ../cli/common
load ../cli/tmux

WORK=$BATS_FILE_TMPDIR
USR=$WORK/installed/usr

setup_file() {
	need_program dh
	unset MAKEFLAGS MAKELEVEL MFLAGS CC CFLAGS CPPFLAGS LDFLAGS
	cd "$WORK" || return
	make --silent -C "$BUILD" distdir distdir="$WORK/gpuq"
	(cd gpuq && DEB_BUILD_OPTIONS=nocheck dpkg-buildpackage --build-profiles=nocheck --no-sign)
	dpkg-deb --extract gpuq_*.deb installed
}

setup() {
	common_setup
	PATH=$USR/bin:$PATH
	add_amd
}

teardown() {
	close_terminal
	common_teardown
}

@test "lintian finds no error and no warning in the source and binary packages" {
	need_program lintian
	lintian --allow-root --fail-on error,warning "$WORK"/gpuq_*.changes
}

@test "the package has the program's version, the man page and completions, and no nvidia-smi" {
	same "$(gpuq --version | head -n 1)" "gpuq $(dpkg-deb --field "$WORK"/gpuq_*.deb Version)"
	contains "$(zcat "$USR/share/man/man1/gpuq.1.gz")" "mem.used"
	[[ -s $USR/share/bash-completion/completions/gpuq ]]
	[[ -s $USR/share/zsh/vendor-completions/_gpuq ]]
	same "$(ls "$USR/bin")" gpuq
	same "$(find "$WORK/installed" -name nvidia-smi)" ""
}

@test "the package pulls in libudev, which is loaded late, and links the other libraries as shared" {
	run -0 dpkg-deb --field "$WORK"/gpuq_*.deb Depends
	for library in libudev1 libcsv3 libjansson4 libmicrohttpd12 libncursesw6; do
		contains "$output" $library
	done
}

@test "installed, it does the main job" {
	same "$(gpuq query --fields=power,freq --format=csv)" $'power,freq\n41.25,1850'
}

@test "installed under another root, it finds its own top" {
	in_terminal 80 24 gpuq top
	shows "power  41.25 W"
	same "$(readlink "/proc/$(<pid)/exe")" "$(realpath "$USR/libexec/gpuq/gpuq-top")"
	press q
	ends_with 0
}

@test "installed under another root, it finds its own serve" {
	start gpuq serve --listen 127.0.0.1:0 2>err
	eventually grep -q serving err
	same "$(readlink "/proc/$PID/exe")" "$(realpath "$USR/libexec/gpuq/gpuq-serve")"
}

@test "the programs are hardened, and gpuq itself loads neither ncurses nor libmicrohttpd" {
	for program in "$USR/bin/gpuq" "$USR"/libexec/gpuq/gpuq-{serve,top}; do
		run -0 readelf --wide --program-headers --dynamic --dyn-syms "$program"
		contains "$output" "Flags: NOW PIE"
		contains "$output" GNU_RELRO
		contains "$output" __stack_chk_fail
		contains "$output" __snprintf_chk
		[[ $(grep GNU_STACK <<<"$output") == *" RW "* ]]
	done
	[[ $(readelf --dynamic "$USR/bin/gpuq") != *@(curses|microhttpd)* ]]
}
