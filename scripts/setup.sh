# shellcheck shell=bash
# SPDX-License-Identifier: MIT
# Shared by scripts/run and scripts/test: installs what is missing, and builds.
# These three keep to the bash 3.2 that macOS ships.
# shellcheck disable=SC2034 # the variables are for those scripts

SOURCE=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
BUILD=$SOURCE/build
# Autotools cannot build in a directory of its own once the source has been configured in place.
[[ ! -e $SOURCE/config.status ]] || BUILD=$SOURCE
SYSTEM=$(uname -s)
JOBS=$(nproc 2>/dev/null || getconf _NPROCESSORS_ONLN)

# Homebrew keeps ncurses apart, and on Apple Silicon the compiler does not look in its prefix.
if [[ $SYSTEM == Darwin ]] && brew=$(brew --prefix 2>/dev/null); then
	export PKG_CONFIG_PATH=$brew/opt/ncurses/lib/pkgconfig${PKG_CONFIG_PATH:+:$PKG_CONFIG_PATH}
	export CPATH=$brew/include${CPATH:+:$CPATH} LIBRARY_PATH=$brew/lib${LIBRARY_PATH:+:$LIBRARY_PATH}
fi

# What to look for, then its package on Debian, Fedora, Arch and Homebrew.
# A dot is for what macOS does not need, or has from the tools that Homebrew itself requires.
BUILD_NEEDS='
program:cc gcc gcc gcc .
header:stdio.h libc6-dev glibc-devel glibc .
program:make make make make .
program:autoreconf autoconf autoconf autoconf autoconf
program:automake automake automake automake automake
program:pkg-config pkg-config pkgconf-pkg-config pkgconf pkgconf
library:libudev libudev-dev systemd-devel systemd-libs .
library:libdrm libdrm-dev libdrm-devel libdrm .
library:jansson libjansson-dev jansson-devel jansson jansson
library:ncursesw libncurses-dev ncurses-devel ncurses ncurses
library:libmicrohttpd libmicrohttpd-dev libmicrohttpd-devel libmicrohttpd libmicrohttpd
header:csv.h libcsv-dev libcsv-devel - libcsv'
TEST_NEEDS='
library:cmocka libcmocka-dev libcmocka-devel cmocka cmocka
program:bats bats bats bats bats-core
program:jq jq jq jq jq
program:pgrep procps procps-ng procps-ng .
program:python3 python3 python3 python .
program:strace strace strace strace .
program:tmux tmux tmux tmux tmux'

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
	local manager column need packages=() managers='apt-get:1 dnf:2 pacman:3 none:1'
	[[ $SYSTEM != Darwin ]] || managers='brew:4 none:4'
	for manager in $managers; do
		column=${manager#*:} manager=${manager%:*}
		! command -v "$manager" >/dev/null || break
	done
	while read -ra need; do
		((${#need[@]})) || continue
		[[ ${need[column]} != . ]] || continue
		is_present "${need[0]}" && continue
		[[ ${need[column]} != - ]] || { say "please install libcsv from the AUR" && return 1; }
		packages+=("${need[column]}")
	done <<<"$1"
	((${#packages[@]})) || return 0

	[[ $SYSTEM.$manager != Darwin.none ]] || say "Homebrew is missing, and is what provides the packages"
	[[ $manager != none ]] || { say "please install: ${packages[*]}" && return 1; }
	say "installing ${packages[*]}"
	case $manager in
	apt-get)
		as_root apt-get update -qq
		as_root env DEBIAN_FRONTEND=noninteractive \
			apt-get install -qq -y --no-install-recommends "${packages[@]}"
		;;
	dnf) as_root dnf install -q -y "${packages[@]}" ;;
	brew) brew install --quiet "${packages[@]}" ;;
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
