/* SPDX-License-Identifier: MIT */
#include "sink/target.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <sys/stat.h>

#include "util/alloc.h"
#include "util/message.h"
#include "util/parse.h"
#include "util/text.h"

#define LINK_LIMIT 40

int target_directory_length(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 - path : 0;
}

/* NULL if PATH's directory does not exist. */
static char *real_directory(const char *path)
{
	AUTO(freep) char *directory = xasprintf("%.*s.", target_directory_length(path), path);

	return realpath(directory, NULL);
}

static bool is_descriptor_link(const char *path)
{
	AUTO(freep) char *directory = real_directory(path);

	return directory &&
	       (text_equal(directory, "/dev/fd") || fnmatch("/proc/*/fd", directory, 0) == 0);
}

/* Stops at a descriptor: the file behind one belongs to whoever opened it. */
char *target_follow_links(const char *start)
{
	char *path = xstrdup(start), link[PATH_MAX];

	for (int i = 0; i < LINK_LIMIT; i++) {
		const ssize_t length = readlink(path, link, sizeof(link));

		if (length <= 0 || is_descriptor_link(path))
			break;

		AUTO(freep) char *from = path;
		path = xasprintf("%.*s%.*s", *link == '/' ? 0 : target_directory_length(from), from,
				 (int)length, link);
	}
	return path;
}

static bool is_one_file(const struct stat *a, const struct stat *b)
{
	return S_ISREG(a->st_mode) && a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static char *future_path(const char *start)
{
	AUTO(freep) char *path = target_follow_links(start);
	AUTO(freep) char *directory = real_directory(path);

	return directory ? xasprintf("%s/%s", directory, path + target_directory_length(path))
			 : TAKE(path);
}

bool target_is_same(const char *a, const char *b)
{
	struct stat first, second;

	if (stat(a, &first) == 0)
		return stat(b, &second) == 0 && is_one_file(&first, &second);

	AUTO(freep) char *future_a = future_path(a);
	AUTO(freep) char *future_b = future_path(b);
	return text_equal(future_a, future_b);
}

bool target_is_open_as(const char *path, int fd)
{
	struct stat named, opened;

	return stat(path, &named) == 0 && fstat(fd, &opened) == 0 && is_one_file(&named, &opened);
}

int target_descriptor(const char *start)
{
	if (text_equal(start, "-"))
		return STDOUT_FILENO;

	AUTO(freep) char *path = target_follow_links(start);
	int64_t fd;

	if (parse_int(path + target_directory_length(path), &fd) < 0 || fd < 0 || fd > INT_MAX)
		return -1;

	AUTO(freep) char *directory = real_directory(path);
	AUTO(freep) char *own = realpath("/dev/fd", NULL);
	return directory && own && text_equal(directory, own) ? (int)fd : -1;
}

bool target_is_stream(const char *start)
{
	AUTO(freep) char *path = target_follow_links(start);
	struct stat file;

	return text_equal(start, "-") || is_descriptor_link(path) ||
	       (stat(path, &file) == 0 && (S_ISFIFO(file.st_mode) || S_ISCHR(file.st_mode)));
}

int target_open_stream(const char *path, bool waits)
{
	const int own = target_descriptor(path);
	/* A copy shares the offset, so that what its owner writes next follows gpuq's lines. */
	const int fd = own >= 0 ? fcntl(own, F_DUPFD_CLOEXEC, 0)
				: open(path, O_WRONLY | O_APPEND | O_CLOEXEC | O_NOCTTY |
						     (waits ? 0 : O_NONBLOCK));

	if (fd < 0 && errno == ENXIO)
		message("cannot write %s: it is not a regular file, and nothing reads from it",
			path);
	else if (fd < 0)
		message("cannot open %s: %s", path, strerror(errno));
	return fd;
}

bool target_is_read_only(const char *path)
{
	struct stat file;

	if (stat(path, &file) < 0 || !S_ISREG(file.st_mode) ||
	    (file.st_mode & 0222 && (access(path, W_OK) == 0 || errno != EACCES)))
		return false;
	message("cannot write %s: it is read-only, and was left as it is", path);
	return true;
}
