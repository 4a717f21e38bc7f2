/* SPDX-License-Identifier: MIT */
/*
 * Preloaded, it makes sensors slow or stuck. A pread() of a file whose path contains $SLOW_FILE
 * first waits $SLOW_MS, and then for as long as the file $SLOW_WHILE exists. Each such read adds
 * a line to $SLOW_LOG as it begins.
 *
 * With $SLOW_PIECE, a read() or pread() of such a file gives at most that many bytes, as sysfs
 * does.
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

static bool is_slow(int fd, char path[PATH_MAX])
{
	const char *part = getenv("SLOW_FILE");
	char link[32];

	snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
	return part && readlink(link, path, PATH_MAX - 1) >= 0 && strstr(path, part);
}

static size_t piece(int fd, size_t size)
{
	const char *limit = getenv("SLOW_PIECE");
	char path[PATH_MAX] = "";

	return limit && is_slow(fd, path) ? MIN(size, strtoul(limit, NULL, 10)) : size;
}

static void hold_up(int fd)
{
	const char *flag = getenv("SLOW_WHILE");
	char path[PATH_MAX] = "";

	if (!is_slow(fd, path))
		return;

	const int log = open(getenv("SLOW_LOG") ?: "", O_WRONLY | O_CREAT | O_APPEND, 0644);
	if (log >= 0) {
		dprintf(log, "%s\n", path);
		close(log);
	}
	usleep(1000 * strtoul(getenv("SLOW_MS") ?: "0", NULL, 10));
	while (flag && access(flag, F_OK) == 0)
		usleep(5000);
}

/* With large files, glibc knows pread() by either name. */
#define WRAP(wrapper, name)                                                              \
	ssize_t wrapper(int fd, void *bytes, size_t size, off_t offset) __asm__(name);   \
	ssize_t wrapper(int fd, void *bytes, size_t size, off_t offset)                  \
	{                                                                                \
		hold_up(fd);                                                             \
		return ((ssize_t(*)(int, void *, size_t, off_t))dlsym(RTLD_NEXT, name))( \
			fd, bytes, piece(fd, size), offset);                             \
	}

WRAP(slow_pread, "pread")
WRAP(slow_pread64, "pread64")

ssize_t slow_read(int fd, void *bytes, size_t size) __asm__("read");
ssize_t slow_read(int fd, void *bytes, size_t size)
{
	return ((ssize_t(*)(int, void *, size_t))dlsym(RTLD_NEXT, "read"))(fd, bytes,
									   piece(fd, size));
}
