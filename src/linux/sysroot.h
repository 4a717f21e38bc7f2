/* SPDX-License-Identifier: MIT */
/*
 * The one way to sys, proc, dev and etc, so that --sysroot runs the real program on a copy.
 * Paths are written as on a live system, "/sys/class/drm". Failures are negative errnos.
 */
#pragma once

#include <dirent.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "util/text.h"

/* Where a snapshot keeps what came from calls and not from files. */
#define SYSROOT_ANSWERS "/answers"

/*
 * A read of sysfs gives a page at most, and of a longer file only whole lines. So one that leaves
 * room for another line has reached the end, and a second call would only ask the hardware again.
 */
#define SYSFS_PAGE 4096
#define SYSFS_FULL_READ (SYSFS_PAGE - 128)
/* The longest file is amdgpu's list of bad pages, with up to 11,000 lines of 28 bytes. */
#define SYSFS_FILE_LIMIT (512 << 10)

int sysroot_set(const char *directory);
bool sysroot_is_live(void);
/* Whether it is a copy of one moment, as a snapshot is, so that its counters give no rates. */
bool sysroot_is_frozen(void);
/* Whether that copy was made by the snapshot command, of this release or an earlier one. */
bool sysroot_is_snapshot(void);
/* Whether the machine runs macOS, or the snapshot is of one that does. */
bool sysroot_is_mac(void);
/* The directory, for messages; "" on the live system. */
const char *sysroot_name(void);
/* The root's own descriptor, which a helper must keep; AT_FDCWD on the live system. */
int sysroot_fd(void);

/* Adds O_CLOEXEC and O_NOCTTY. */
int sysroot_open(const char *path, int flags);
/* NULL with errno set on failure. */
DIR *sysroot_opendir(const char *path);
/* A snapshot has no device nodes, but knows those that were found with this. */
bool sysroot_exists(const char *path);
/* Returns 0 if gpuq may use PATH as MODE says. Opens nothing, and so wakes nothing. */
int sysroot_access(const char *path, int mode);
/* A small text file, up to its first NUL and without trailing blanks. -EFBIG if it does not fit. */
int sysroot_read(const char *path, char *text, size_t size);
int sysroot_read_int(const char *path, int64_t *number);
int sysroot_read_hex(const char *path, uint64_t *number);
/* The text of a link. */
int sysroot_readlink(const char *path, char *target, size_t size);
/* Where PATH leads if its last component is a link, else PATH. Its directories must be real. */
int sysroot_follow(const char *path, char target[PATH_SIZE]);
/* The machine's name: the kernel's, or under a sysroot the one that it records. */
const char *sysroot_hostname(void);

/* Reports every path that is looked up from now on, in helpers too: snapshot copies these. */
void sysroot_observe(void (*observer)(const char *path, bool opening));
