#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# What can be shown of the macOS build without a Mac.
load ../cli/common

# A copy, since a tree that was configured in place cannot be configured elsewhere too.
setup_file() {
	unset MAKEFLAGS MAKELEVEL MFLAGS CC CFLAGS CPPFLAGS LDFLAGS TESTS TEST_SUITE_LOG
	make --silent -C "$BUILD" distdir distdir="$BATS_FILE_TMPDIR/gpuq"
}

configure() { "$BATS_FILE_TMPDIR/gpuq/configure" --quiet --enable-werror --disable-dependency-tracking CFLAGS=-O0 "$@"; }

# stub LIBRARY SYMBOLS: lets a Mach-O link against a library that is not at hand.
stub() {
	cat >"stubs/lib$1.tbd" <<-END
		--- !tapi-tbd
		tbd-version: 4
		targets: [ arm64-macos ]
		install-name: lib$1.dylib
		exports:
		  - targets: [ arm64-macos ]
		    symbols: [ $2 ]
		...
	END
}

exports_of() { nm -Dj --defined-only "$(cc -print-file-name="lib$1")" | sed '/^NCURSES/d; s/@.*//; s/^/_/' | paste -sd ,; }

@test "the macOS configuration passes its tests on stand-ins, under ASan and UBSan" {
	# The inner tests need a bats of their own, and this one has its parts in PATH and the environment.
	PATH=${PATH#*"$BATS_LIBEXEC":}
	# macOS has this awk, which refuses some of what others take.
	if awk=$(command -v original-awk); then mkdir bin && ln -s "$awk" bin/awk && PATH=$PWD/bin:$PATH; fi
	configure --with-darwin-standins --enable-sanitizers --without-microhttpd
	run env -i PATH="$PATH" TMPDIR="$BATS_TEST_TMPDIR" GPUQ_SHARED="$SHARED" \
		make --silent --jobs=$((2 * $(nproc))) check
	grep -h -A 30 '^not ok' tests/*/*.log || true
	same "$status" 0
	contains "$output" "PASS: tests/darwin/apple.bats"
}

@test "zig links gpuq and top for arm64 macOS, with no warning and no call that would fail there" {
	local zig=${ZIG_PREFIX-}/bin/zig library program
	[[ -x $zig ]] || skip "needs zig in ZIG_PREFIX"
	export ZIG_GLOBAL_CACHE_DIR=$PWD/cache ZIG_LOCAL_CACHE_DIR=$PWD/cache
	mkdir -p stubs
	cp /usr/include/{jansson,jansson_config,csv,microhttpd,curses,ncurses,ncurses_dll,term,unctrl}.h stubs
	for library in jansson.so csv.so microhttpd.so ncursesw.so.6 tinfo.so; do stub ${library%%.*} "$(exports_of $library)"; done
	stub iconv _iconv,_iconv_open,_iconv_close
	configure --host=aarch64-apple-darwin CC="$zig cc -target aarch64-macos.12.0 -fno-sanitize=all" \
		AR="$zig ar" RANLIB="$zig ranlib" CPPFLAGS="-isystem $PWD/stubs" LDFLAGS="-L$PWD/stubs" \
		NCURSES_CFLAGS=-DNCURSES_WIDECHAR NCURSES_LIBS="-lncursesw -ltinfo" MICROHTTPD_CFLAGS=" " MICROHTTPD_LIBS=-lmicrohttpd
	make --silent --keep-going --jobs="$(nproc)" gpuq gpuq-top gpuq-serve
	for program in gpuq gpuq-top gpuq-serve; do
		same "$(od -An -tx4 -N 8 $program)" " feedfacf 0100000c"
		tr '\0' '\n' <$program >words
		grep -aqx _pselect.\* words
		same "$(grep -axE '_(qsort_r|poll|strchrnul|CF[A-Z].*|IO[A-Z].*)|/proc/self/exe|/dev/fd/%d|libudev.*so.*' words)" ""
	done
}

@test "on macOS the scripts install what is missing with Homebrew, and nothing of Linux's" {
	# shellcheck disable=SC2016 # the text of scripts
	put bin/uname $'#!/bin/sh\necho Darwin' bin/pkg-config $'#!/bin/sh\nexit 1' \
		bin/brew $'#!/bin/sh\n[ "$1" = --prefix ] && echo /brew || echo "brew $* with $CPATH $PKG_CONFIG_PATH"'
	chmod +x bin/*
	# shellcheck disable=SC2016
	PATH=$PWD/bin:$PATH CPATH='' PKG_CONFIG_PATH='' run -0 bash -euc \
		'. "$1/scripts/setup.sh"; BUILD=.; install_missing "$BUILD_NEEDS$TEST_NEEDS"' - "$SOURCE"
	contains "$output" "brew install --quiet jansson ncurses libmicrohttpd cmocka"
	contains "$output" " with /brew/include /brew/opt/ncurses/lib/pkgconfig"
}
