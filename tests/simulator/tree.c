/* SPDX-License-Identifier: MIT */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <search.h>
#include <stdarg.h>
#include <sys/stat.h>

#include "simulator.h"
#include "util/alloc.h"
#include "util/text.h"

/* Files that are written again stay open, as long as descriptors last. */
#define OPEN_LIMIT 900

struct file {
	const char *path;
	int fd;
};

static int root_fd = -1;
static void *files;

void tree_open(const char *root)
{
	if ((mkdir(root, 0755) < 0 && errno != EEXIST) ||
	    (root_fd = open(root, O_PATH | O_DIRECTORY | O_CLOEXEC)) < 0)
		err(125, "%s", root);
}

static void make_parents(const char *path)
{
	for (const char *slash = path; (slash = strchr(slash + 1, '/'));)
		mkdirat(root_fd, PATHF("%.*s", (int)(slash - path), path), 0755);
}

void tree_link(const char *path, const char *target)
{
	make_parents(path);
	if (symlinkat(target, root_fd, path) < 0)
		err(125, "%s", path);
}

static int compare_files(const void *a, const void *b)
{
	return strcmp(((const struct file *)a)->path, ((const struct file *)b)->path);
}

/* A file that was there before is someone's own, and is never overwritten. */
static int create(const char *path)
{
	struct file *file = xmalloc(sizeof(*file));

	*file = (struct file){ xstrdup(path), -1 };
	if (!tsearch(file, &files, compare_files))
		return -1;
	make_parents(path);
	return openat(root_fd, path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
}

void tree_write(const char *path, const void *bytes, size_t length)
{
	struct file **known = tfind(&(struct file){ .path = path }, &files, compare_files);
	int fd = known ? (*known)->fd : create(path);

	if (known && fd < 0)
		fd = openat(root_fd, path, O_WRONLY | O_CLOEXEC);
	/* A test may take a card away. */
	if (known && fd < 0 && errno == ENOENT)
		return;
	if (fd < 0 || pwrite(fd, bytes, length, 0) != (ssize_t)length)
		err(125, "%s", path);
	if (known && fd < OPEN_LIMIT)
		(*known)->fd = fd;
	else
		close(fd);
}

void tree_print(const char *path, const char *format, ...)
{
	char text[2048];
	va_list arguments;

	va_start(arguments, format);
	const int length = vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	if (length < 0 || (size_t)length >= sizeof(text))
		errx(125, "%s: too long", path);
	text[length] = '\n';
	tree_write(path, text, length + 1);
}

void tree_number(const char *path, double number)
{
	tree_print(path, "%-18lld", (long long)(number + 0.5));
}

static int remove_entry(const char *path, UNUSED const struct stat *status, UNUSED int type,
			UNUSED struct FTW *walk)
{
	return remove(path);
}

void tree_remove(const char *root)
{
	if (nftw(root, remove_entry, 16, FTW_DEPTH | FTW_PHYS) < 0)
		warn("cannot remove %s", root);
}
