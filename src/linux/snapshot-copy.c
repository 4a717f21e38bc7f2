/* SPDX-License-Identifier: MIT */
#include "linux/snapshot-copy.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "linux/sysroot.h"
#include "util/alloc.h"
#include "util/text.h"

#define LINK_LIMIT 40
/* One byte more than a sensor may have, so that one which is too long stays so. */
#define FILE_LIMIT (SYSFS_FILE_LIMIT + 1)

/* A path and not a descriptor, since helpers close descriptors. */
static char *destination;
static _Atomic int *first_error;

#define TARGET(path) target_path((char[PATH_MAX + PATH_SIZE]){ 0 }, path)
/* These calls go round sysroot.h, which would report them to the observer again. */
#define SOURCE(path) sysroot_fd(), (path) + !sysroot_is_live()

static const char *target_path(char target[PATH_MAX + PATH_SIZE], const char *path)
{
	snprintf(target, PATH_MAX + PATH_SIZE, "%s%s", destination, path);
	return target;
}

static void note_error(int error)
{
	if (error && error != -EEXIST)
		atomic_compare_exchange_strong(first_error, &(int){ 0 }, error);
}

static int require_empty(const char *directory)
{
	AUTO(closedirp) DIR *dir = opendir(directory);

	if (!dir)
		return -errno;
	for (const struct dirent *entry; (entry = readdir(dir));)
		if (!text_equal(entry->d_name, ".") && !text_equal(entry->d_name, ".."))
			return -ENOTEMPTY;
	return 0;
}

int snapshot_copy_open(const char *directory)
{
	if (mkdir(directory, ACCESSPERMS) < 0 && errno != EEXIST)
		return -errno;

	const int error = require_empty(directory);
	if (error)
		return error;
	first_error = mmap(NULL, sizeof(*first_error), PROT_READ | PROT_WRITE,
			   MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (first_error == MAP_FAILED)
		return -errno;
	destination = realpath(directory, NULL);
	return destination ? 0 : -errno;
}

int snapshot_copy_close(void)
{
	const int error = *first_error;

	munmap(first_error, sizeof(*first_error));
	free(TAKE(destination));
	return error;
}

bool snapshot_copy_is_open(void)
{
	return destination;
}

static void make_directory(const char *path)
{
	if (mkdir(TARGET(path), ACCESSPERMS) < 0)
		note_error(-errno);
}

static void make_parents(const char *path)
{
	for (const char *slash = path; (slash = strchr(slash + 1, '/'));)
		make_directory(PATHF("%.*s", (int)(slash - path), path));
}

static void make_file(const char *path, const char *bytes, size_t length)
{
	const int fd = open(TARGET(path), O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, DEFFILEMODE);

	note_error(fd < 0 ? -errno : write_all(fd, bytes, length));
	if (fd >= 0 && close(fd) < 0)
		note_error(-errno);
}

static void make_link(const char *path, const char *target)
{
	if (symlink(target, TARGET(path)) < 0)
		note_error(-errno);
}

void snapshot_copy_write(const char *path, const char *bytes, size_t length)
{
	make_parents(path);
	make_file(path, bytes, length);
}

void snapshot_copy_link(const char *path, const char *target)
{
	make_parents(path);
	make_link(path, target);
}

void snapshot_copy_rename(const char *from, const char *to)
{
	if (rename(TARGET(from), TARGET(to)) < 0)
		note_error(-errno);
}

/* A file that cannot be read is left out, which a sysroot takes for "unsupported". */
static void copy_file(const char *path)
{
	struct stat copy;

	if (lstat(TARGET(path), &copy) == 0 && copy.st_size > 0)
		return;

	AUTO(closep) int fd = openat(SOURCE(path), O_RDONLY | O_NONBLOCK | O_CLOEXEC | O_NOCTTY);
	AUTO(freep) char *bytes = xmalloc(FILE_LIMIT);
	size_t length = 0;
	ssize_t more = -1;

	while (fd >= 0 && (more = read(fd, bytes + length, FILE_LIMIT - length)) >= 0) {
		length += (size_t)more;
		if (more < SYSFS_FULL_READ)
			break;
	}
	if (more >= 0)
		make_file(path, bytes, length);
	else
		unlink(TARGET(path));
}

static size_t depth(const char *path)
{
	size_t count = 0;

	for (; *path; path++)
		count += *path == '/';
	return count;
}

/*
 * Sets LINK to what the link at PATH must say in the copy. Returns false for one that leads out
 * of sys or of the root, such as a sysroot's proc: the copy gets what it leads to in its place.
 */
static bool relocate(const char *path, char link[PATH_SIZE])
{
	char text[PATH_SIZE];
	const ssize_t length = readlinkat(SOURCE(path), text, sizeof(text) - 1);
	AUTO(buffer_free) struct buffer up = { 0 };
	const char *rest = text;
	size_t n_up = 0;

	if (length <= 0 || text_equal(path, "/proc/self"))
		return false;
	text[length] = '\0';
	if (text[0] != '/') {
		for (; text_after(rest, "../"); rest += strlen("../"))
			n_up++;
		if (text_equal(rest, "..")) {
			n_up++;
			rest = "";
		}
		return n_up < depth(path) && !strstr(rest, "..") &&
		       text_copy(link, PATH_SIZE, text);
	}
	rest = strstr(text, "/sys/");
	for (size_t i = 1; i < depth(path); i++)
		buffer_add_text(&up, "../");
	return rest && !strstr(rest, "..") &&
	       *path_format(link, "%s%s", buffer_text(&up), rest + 1);
}

/* Copies only the names of directories and links: a file is copied when it is looked up. */
static void copy_listing(const char *path)
{
	const int fd = openat(SOURCE(path), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	AUTO(closedirp) DIR *dir = fd < 0 ? NULL : fdopendir(fd);
	char link[PATH_SIZE];

	for (const struct dirent *entry; dir && (entry = readdir(dir));) {
		const char *child = PATHF("%s/%s", path, entry->d_name);

		if (entry->d_type == DT_DIR && entry->d_name[0] != '.')
			make_directory(child);
		else if (entry->d_type == DT_LNK && relocate(child, link))
			make_link(child, link);
	}
}

/* Like the kernel's own walk. WALKED never holds a link of the copy, so no write follows one. */
struct walk {
	char walked[PATH_SIZE];
	char rest[PATH_SIZE];
	unsigned int n_links;
	struct stat last; /* of WALKED */
};

static void step_back(struct walk *walk)
{
	*(strrchr(walk->walked, '/') ?: walk->walked) = '\0';
}

/* Moves the next name from REST to WALKED. Returns false if the path leads nowhere. */
static bool step(struct walk *walk)
{
	const int length = (int)strcspn(walk->rest, "/");
	const char *name = PATHF("%.*s", length, walk->rest);
	char link[PATH_SIZE];

	text_copy(walk->rest, PATH_SIZE,
		  PATHF("%s", walk->rest + length + strspn(walk->rest + length, "/")));
	if (!name[0] || text_equal(name, "."))
		return true;
	if (text_equal(name, "..")) {
		step_back(walk);
		return true;
	}
	text_copy(walk->walked, PATH_SIZE, PATHF("%s/%s", walk->walked, name));
	if (!walk->walked[0] || fstatat(SOURCE(walk->walked), &walk->last, AT_SYMLINK_NOFOLLOW) < 0)
		return false;
	if (S_ISLNK(walk->last.st_mode) && relocate(walk->walked, link)) {
		make_link(walk->walked, link);
		step_back(walk);
		text_copy(walk->rest, PATH_SIZE, PATHF("%s/%s", link, walk->rest));
		return walk->rest[0] && ++walk->n_links < LINK_LIMIT;
	}
	if (S_ISLNK(walk->last.st_mode) && fstatat(SOURCE(walk->walked), &walk->last, 0) < 0)
		return false;
	if (S_ISDIR(walk->last.st_mode))
		make_directory(walk->walked);
	return true;
}

void snapshot_copy_path(const char *path, bool contents)
{
	struct walk walk = { 0 };

	if (!text_copy(walk.rest, sizeof(walk.rest), path))
		return;
	while (walk.rest[0])
		if (!step(&walk))
			return;
	if (S_ISREG(walk.last.st_mode) && contents)
		copy_file(walk.walked);
	else if (S_ISREG(walk.last.st_mode))
		make_file(walk.walked, "", 0);
	else if (S_ISDIR(walk.last.st_mode) && contents)
		copy_listing(walk.walked);
}
