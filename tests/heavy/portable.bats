#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# The tarball of `make portable`. `make check-portable` runs this, with its gpuq on glibc 2.28.
load ../cli/common
load ../cli/tmux

TREE=$BATS_FILE_TMPDIR

setup_file() {
	[[ ${GPUQ_PORTABLE-} ]] || skip "is run by make check-portable"
	tar -xf "$GPUQ_PORTABLE" -C "$TREE" --strip-components=1
}

setup() {
	common_setup
	add_amd
	ARCH=${GPUQ_PORTABLE##*-} ARCH=${ARCH%.tar.gz}
	# Runs a program on Debian's glibc, which is newer.
	ON_DEBIAN=(env)
	[[ $ARCH == "$(uname -m)" ]] || ON_DEBIAN=("qemu-$ARCH" -L "/usr/$ARCH-linux-gnu")
}

teardown() {
	close_terminal
	common_teardown
}

@test "the file needs no library but glibc, and no version after 2.28" {
	run -0 readelf --wide --dynamic --version-info "$TREE/gpuq"
	same "$(grep -oP 'NEEDED.*\[\K[^]]*' <<<"$output" | grep -vE '^(lib(c|dl|pthread)\.so|ld-linux)')" ""
	contains "$output" GLIBC_2.17
	same "$({ grep -o 'GLIBC_[^ ]*' <<<"$output" && echo GLIBC_2.28; } | sort -V | tail -n 1)" GLIBC_2.28
	[[ $output != *PATH* ]]
}

@test "the file is hardened" {
	run -0 readelf --wide --program-headers --dynamic --dyn-syms "$TREE/gpuq"
	contains "$output" "Flags: NOW PIE"
	contains "$output" GNU_RELRO
	contains "$output" __stack_chk_fail
	contains "$output" __snprintf_chk
	[[ $(grep GNU_STACK <<<"$output") == *" RW "* ]]
}

@test "the gpuq that the other tests run has glibc 2.28, and no other library" {
	start gpuq watch -n 50 -H -f csv -o power >rows
	eventually has_lines rows 1
	run -0 cat "/proc/$PID/maps"
	contains "$output" /glibc/lib64/libc-2.28.so
	[[ $ARCH != "$(uname -m)" ]] || same "$(grep '\.so' <<<"$output" | grep -v /glibc/lib64/)" ""
}

@test "top runs from the one file" {
	in_terminal 80 24 gpuq top
	shows "power  41.25 W.*300┤"
	press q
	ends_with 0
}

@test "serve says that this build goes without it, and what to use" {
	run -5 gpuq serve --listen 127.0.0.1:0
	contains "$output" "the portable gpuq has no serve"
}

@test "on a newer glibc it runs too, and takes a name from libudev" {
	[[ -e /usr/lib/udev/hwdb.bin ]] || skip "needs udev's hardware database"
	add_pci 0000:01:00.0 '' 10de 1b80
	run -0 "${ON_DEBIAN[@]}" "$TREE/gpuq" query -d 0000:03:00.0 -H -f csv -o power,freq
	same "$output" 41.25,1850
	LD_LIBRARY_PATH=$PORTABLE_LIBRARIES/$ARCH/debian/usr/lib/$ARCH-linux-gnu \
		run -0 "${ON_DEBIAN[@]}" "$TREE/gpuq" fields -d 0000:01:00.0
	contains "$(grep '^name ' <<<"$output")" "udev's hardware database"
}

@test "the notices of the libraries come with it" {
	grep -q "Robert Gamble" "$TREE/licenses/libcsv"
	grep -q "GNU LESSER GENERAL PUBLIC LICENSE" "$TREE/licenses/LGPL-2.1"
	grep -q "Petri Lehtinen" "$TREE/licenses/jansson"
	grep -q "Thomas E. Dickey" "$TREE/licenses/ncurses"
	cmp "$SOURCE/LICENSE" "$TREE/licenses/gpuq"
}

@test "the README's commands link it with a libcsv that the user has changed" {
	cp -r "$TREE/relink" .
	# The user's libcsv reads every 5 as a 6.
	cat >change.h <<-'EOF'
		#include <string.h>
		#include <stdlib.h>
		#include "csv.h"
		size_t unchanged_parse(struct csv_parser *, const void *, size_t,
			void (*)(void *, size_t, void *), void (*)(int, void *), void *);
		size_t csv_parse(struct csv_parser *parser, const void *text, size_t size,
			void (*cell)(void *, size_t, void *), void (*row)(int, void *), void *data)
		{
			char *copy = memcpy(malloc(size), text, size);
			for (char *five; (five = memchr(copy, '5', size));)
				*five = '6';
			return unchanged_parse(parser, copy, size, cell, row, data);
		}
		#define csv_parse unchanged_parse
	EOF
	CC=cc
	[[ $ARCH == "$(uname -m)" ]] || CC="clang --target=$ARCH-linux-gnu -fuse-ld=lld"
	CC="$CC -include $PWD/change.h" sh -ec "$(sed -n 's/^    //p' "$TREE/README")"

	printf 'time,index,util\n2024-01-01T00:00:00Z,0,15\n' >log.csv
	same "$(gpuq replay -H -f csv -o util log.csv)" 15
	same "$("${ON_DEBIAN[@]}" relink/gpuq replay -H -f csv -o util log.csv)" 16
}
