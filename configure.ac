AC_PREREQ([2.69])
AC_INIT([gpuq], [0.1.0])
AC_CONFIG_SRCDIR([src/main.c])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_HEADERS([config.h])
AC_REQUIRE_AUX_FILE([tap-driver.sh])
AM_INIT_AUTOMAKE([1.16 foreign subdir-objects tar-pax -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_USE_SYSTEM_EXTENSIONS
AC_SYS_LARGEFILE
AC_HEADER_MAJOR
: "${AR_FLAGS=cr}" "${ARFLAGS=cr}"
AC_SUBST([ARFLAGS])
AM_PROG_AR
AC_PROG_RANLIB
AC_PROG_AWK
AC_PROG_SED

m4_ifndef([PKG_CHECK_MODULES], [m4_fatal([pkg-config is missing: install pkg-config or pkgconf])])
PKG_PROG_PKG_CONFIG
AS_IF([test -z "$PKG_CONFIG"], [AC_MSG_ERROR([pkg-config is missing: install pkg-config or pkgconf])])

AC_CANONICAL_HOST
AC_ARG_WITH([darwin-standins], [AS_HELP_STRING([--with-darwin-standins],
  [build the macOS configuration for Linux, to test it])])
AS_CASE([$host_os:$with_darwin_standins], [darwin*|*:yes], [platform=darwin], [platform=linux])
AM_CONDITIONAL([DARWIN], [test "$platform" = darwin])
AM_CONDITIONAL([DARWIN_STANDINS], [test "$with_darwin_standins" = yes])

dnl GPUQ_MISSING(library, Debian's package, Fedora's, Arch's, Homebrew's)
AC_DEFUN([GPUQ_MISSING],
  [AC_MSG_ERROR([$1 is missing: install $2 (Debian, Ubuntu), $3 (Fedora)m4_ifval([$5], [[, $5 (Homebrew)]]) or $4 (Arch)])])

AS_IF([test "$platform" = linux], [
  PKG_CHECK_MODULES([UDEV], [libudev], [],
    [GPUQ_MISSING([libudev], [libudev-dev], [systemd-devel], [systemd-libs])])
  PKG_CHECK_MODULES([DRM], [libdrm], [],
    [GPUQ_MISSING([libdrm], [libdrm-dev], [libdrm-devel], [libdrm])])])
PKG_CHECK_MODULES([JANSSON], [jansson >= 2.11], [],
  [GPUQ_MISSING([jansson 2.11 or later], [libjansson-dev], [jansson-devel], [jansson], [jansson])])
AC_CHECK_HEADER([csv.h], [AC_CHECK_LIB([csv], [csv_parse], [CSV_LIBS=-lcsv])])
AS_IF([test -z "$CSV_LIBS"],
  [GPUQ_MISSING([libcsv], [libcsv-dev], [libcsv-devel], [libcsv from the AUR], [libcsv])])
AC_SUBST([CSV_LIBS])
AC_SEARCH_LIBS([dlopen], [dl])
AC_SEARCH_LIBS([iconv_open], [iconv])

AC_ARG_WITH([ncurses], [AS_HELP_STRING([--without-ncurses], [do not build "gpuq top"])],
  [], [with_ncurses=check])
AS_IF([test "$with_ncurses" != no],
  [PKG_CHECK_MODULES([NCURSES], [ncursesw], [with_ncurses=yes],
    [AS_IF([test "$with_ncurses" = yes],
      [GPUQ_MISSING([ncursesw], [libncurses-dev], [ncurses-devel], [ncurses], [ncurses])],
      [AC_MSG_WARN([ncursesw is missing (libncurses-dev), so "gpuq top" will not be built])])])])
AM_CONDITIONAL([HAVE_NCURSES], [test "$with_ncurses" = yes])

AC_ARG_WITH([microhttpd], [AS_HELP_STRING([--without-microhttpd], [do not build "gpuq serve"])],
  [], [with_microhttpd=check])
AS_IF([test "$with_microhttpd" != no],
  [PKG_CHECK_MODULES([MICROHTTPD], [libmicrohttpd >= 0.9.71], [with_microhttpd=yes],
    [AS_IF([test "$with_microhttpd" = yes],
      [GPUQ_MISSING([libmicrohttpd 0.9.71 or later], [libmicrohttpd-dev], [libmicrohttpd-devel], [libmicrohttpd])],
      [AC_MSG_WARN([libmicrohttpd 0.9.71 or later is missing (libmicrohttpd-dev), so "gpuq serve" will not be built])])])])
AM_CONDITIONAL([HAVE_MICROHTTPD], [test "$with_microhttpd" = yes])

dnl Only "make check" needs these, and it names them if they are missing.
PKG_CHECK_MODULES([CMOCKA], [cmocka], [have_cmocka=yes], [have_cmocka=no])
AC_PATH_PROG([BATS], [bats])
AM_CONDITIONAL([CAN_TEST], [test "$have_cmocka" = yes && test -n "$BATS"])

dnl GPUQ_TRY_FLAGS(variable, flags): adds the flags if a program builds cleanly with them.
AC_DEFUN([GPUQ_TRY_FLAGS], [
  AC_MSG_CHECKING([whether $CC takes $2])
  saved_CFLAGS=$CFLAGS
  CFLAGS="$2 $CFLAGS -Werror"
  AC_LINK_IFELSE([AC_LANG_PROGRAM([[#include <stdio.h>]])],
    [$1="$$1 $2"; AC_MSG_RESULT([yes])], [AC_MSG_RESULT([no])])
  CFLAGS=$saved_CFLAGS])

WARNING_CFLAGS="-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 -Wvla"
AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [make warnings errors])])
AS_IF([test "$enable_werror" = yes], [WARNING_CFLAGS="$WARNING_CFLAGS -Werror"])
AC_SUBST([WARNING_CFLAGS])

AC_ARG_ENABLE([sanitizers], [AS_HELP_STRING([--enable-sanitizers@<:@=LIST@:>@],
  [build with sanitizers (default: address,undefined)])], [], [enable_sanitizers=no])
AS_IF([test "$enable_sanitizers" = yes], [enable_sanitizers=address,undefined])
AS_IF([test "$enable_sanitizers" = no], [
  SANITIZERS=
  GPUQ_TRY_FLAGS([CODE_CFLAGS], [-fstack-protector-strong])
  GPUQ_TRY_FLAGS([CODE_CFLAGS], [-fstack-clash-protection])
  dnl Fortification needs optimisation, and a packager's own level wins.
  AS_CASE([" $CPPFLAGS $CFLAGS "], [*_FORTIFY_SOURCE*|*" -O0 "*], [], [*" -O"*],
    [GPUQ_TRY_FLAGS([CODE_CFLAGS], [-U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2])])
], [
  SANITIZERS=$enable_sanitizers
  AC_DEFINE([SANITIZED], [1], [A sanitizer has checks to run at exit.])
  CODE_CFLAGS="-fsanitize=$SANITIZERS -fno-sanitize-recover=all -fno-omit-frame-pointer"
])
AC_SUBST([SANITIZERS])
AC_SUBST([CODE_CFLAGS])

dnl Every library and relocation is paid for at each start.
GPUQ_TRY_FLAGS([LINK_FLAGS], [-Wl,--as-needed,-z,relro,-z,now])
GPUQ_TRY_FLAGS([LINK_FLAGS], [-fPIE -pie])
AC_SUBST([LINK_FLAGS])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
