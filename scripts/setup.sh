# shellcheck shell=bash
# SPDX-License-Identifier: MIT
# Shared by scripts/run and scripts/test: installs what is missing, and builds.
# shellcheck disable=SC2034 # the variables are for those scripts

SOURCE=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
BUILD=$SOURCE/build
# Autotools cannot build in a directory of its own once the source has been configured in place.
[[ ! -e $SOURCE/config.status ]] || BUILD=$SOURCE
JOBS=$(nproc)

# What to look for, then its package on Debian, Fedora and Arch.
BUILD_NEEDS='
program:cc gcc gcc gcc
header:stdio.h libc6-dev glibc-devel glibc
program:make make make make
program:autoreconf autoconf autoconf autoconf
program:automake automake automake automake
program:pkg-config pkg-config pkgconf-pkg-config pkgconf
library:libudev libudev-dev systemd-devel systemd-libs
library:libdrm libdrm-dev libdrm-devel libdrm
library:jansson libjansson-dev jansson-devel jansson
library:ncursesw libncurses-dev ncurses-devel ncurses
library:libmicrohttpd libmicrohttpd-dev libmicrohttpd-devel libmicrohttpd
header:csv.h libcsv-dev libcsv-devel -'
TEST_NEEDS='
library:cmocka libcmocka-dev libcmocka-devel cmocka
program:bats bats bats bats
program:jq jq jq jq
program:pgrep procps procps-ng procps-ng
program:python3 python3 python3 python
program:strace strace strace strace
program:tmux tmux tmux tmux'

say() { echo "${0##*/}: $*" >&2; }

is_present() {
	case $1 in
	program:*) command -v "${1#*:}" ;;
	library:*) pkg-config --exists "${1#*:}" ;;
	header:*) echo "#include <${1#*:}>" | cc -E - ;;
	esac >/dev/null 2>&1
}

as_root() {
	if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# install_missing NEEDS
install_missing() {
	local manager column need packages=()
	for manager in apt-get:1 dnf:2 pacman:3 none:1; do
		column=${manager#*:} manager=${manager%:*}
		! command -v "$manager" >/dev/null || break
	done
	while read -ra need; do
		((${#need[@]})) || continue
		is_present "${need[0]}" && continue
		[[ ${need[column]} != - ]] || { say "please install libcsv from the AUR" && return 1; }
		packages+=("${need[column]}")
	done <<<"$1"
	((${#packages[@]})) || return 0

	[[ $manager != none ]] || { say "please install: ${packages[*]}" && return 1; }
	say "installing ${packages[*]}"
	case $manager in
	apt-get)
		as_root apt-get update -qq
		as_root env DEBIAN_FRONTEND=noninteractive \
			apt-get install -qq -y --no-install-recommends "${packages[@]}"
		;;
	dnf) as_root dnf install -q -y "${packages[@]}" ;;
	pacman) as_root pacman -S --needed --noconfirm "${packages[@]}" ;;
	esac >&2 </dev/null
	# configure has to see them.
	rm -f "$BUILD/Makefile"
}

# quietly COMMAND...: shows its output, on stderr, only if it fails.
quietly() {
	local output
	output=$("$@" 2>&1 </dev/null) || { echo "$output" >&2 && return 1; }
}

# configure_in DIRECTORY [OPTION]...: unless it has been already.
configure_in() {
	[[ ! -e $1/Makefile ]] || return 0
	say "building in $1"
	[[ -e $SOURCE/configure && -e $SOURCE/Makefile.in ]] || quietly autoreconf -i "$SOURCE" || return
	mkdir -p "$1"
	(cd "$1" && quietly "$SOURCE/configure" "${@:2}")
}

# build [OPTION]...: leaves the program at ./gpuq.
build() {
	configure_in "$BUILD" "$@"
	quietly make -C "$BUILD" -j "$JOBS"
	[[ -e $SOURCE/gpuq ]] || ln -sf build/gpuq "$SOURCE/gpuq"
}
