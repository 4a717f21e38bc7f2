/* SPDX-License-Identifier: MIT */
#include "drivers/common/sysfs.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#ifdef MAJOR_IN_SYSMACROS
#include <sys/sysmacros.h>
#endif

#include "drivers/common/hwmon.h"
#include "linux/sysroot.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/parse.h"
#include "util/platform.h"
#include "util/text.h"

/* Seeing whether a copy's file was replaced costs as much as reading it. */
#define RECHECK_PERIOD (80 * MILLISECOND)

struct cached_file {
	char *path;
	int fd;
	bool was_there;
	bool absent;

	uint64_t sample; /* in which it was last read */
	int error;
	struct buffer contents;
	struct buffer text;
};

struct file_cache {
	struct cached_file *files;
	size_t n_files;
	size_t capacity;
	size_t last; /* the file that was found last */
	uint64_t sample;
	enum { STORE_UNKNOWN, STORE_SYSFS, STORE_COPY } store;
	bool lost_a_file;
	bool rechecks; /* in this sample */
	int64_t recheck_at;
};

static struct cached_file *find_file(struct device *device, const char *path)
{
	if (!device->files) {
		device->files = xcalloc(1, sizeof(*device->files));
		device->files->sample = 1;
		device->files->store = sysroot_is_live() ? STORE_SYSFS : STORE_UNKNOWN;
	}

	struct file_cache *cache = device->files;

	/* A driver asks in the same order every sample, so the search starts where it left off. */
	for (size_t left = cache->n_files; left; left--) {
		if (text_equal(cache->files[cache->last].path, path))
			return &cache->files[cache->last];
		if (++cache->last == cache->n_files)
			cache->last = 0;
	}
	cache->last = cache->n_files;
	cache->files =
		xreserve(cache->files, &cache->capacity, cache->n_files + 1, sizeof(*cache->files));
	cache->files[cache->n_files] = (struct cached_file){ .path = xstrdup(path), .fd = -1 };
	return &cache->files[cache->n_files++];
}

static int open_file(struct device *device, struct cached_file *file)
{
	struct file_cache *cache = device->files;
	const bool absolute = file->path[0] == '/';

	if (file->absent || (!absolute && !device->gpu.path[0]))
		return -ENOENT;

	const int fd = sysroot_open(
		absolute ? file->path : PATHF("%s/%s", device->gpu.path, file->path), O_RDONLY);
	if (fd == -ENOENT || fd == -ENOTDIR) {
		file->absent = !file->was_there;
		cache->lost_a_file |= file->was_there;
	}
	if (fd < 0)
		return fd;

	file->fd = fd;
	file->was_there = true;
	if (cache->store == STORE_UNKNOWN)
		cache->store =
			platform_filesystem(fd) == FILESYSTEM_SYSFS ? STORE_SYSFS : STORE_COPY;
	return 0;
}

static int read_contents(struct cached_file *file)
{
	char bytes[SYSFS_PAGE];
	ssize_t length;

	buffer_truncate(&file->contents, 0);
	do {
		length = pread(file->fd, bytes, sizeof(bytes), file->contents.length);
		if (length < 0 && errno == ESPIPE) {
			/* A FIFO in a sysroot gives one value each time that it is opened. */
			length = read(file->fd, bytes, sizeof(bytes));
			closep(&file->fd);
		}
		if (length < 0)
			return -errno;
		buffer_add(&file->contents, bytes, length);
		if (file->contents.length > SYSFS_FILE_LIMIT)
			return -EFBIG;
	} while (length >= SYSFS_FULL_READ && file->fd >= 0);
	return 0;
}

static bool was_unlinked(const struct device *device, int fd)
{
	struct stat status;

	return device_needs_recheck(device) && fstat(fd, &status) == 0 && status.st_nlink == 0;
}

static int read_file(struct device *device, struct cached_file *file)
{
	if (file->fd >= 0 && !was_unlinked(device, file->fd)) {
		const int error = read_contents(file);

		/* sysfs says so of a file that was removed, but some sensors do too. */
		if (error != -ENODEV)
			return error;
	}
	closep(&file->fd);

	int error = open_file(device, file);
	if (error == -EMFILE) {
		for (size_t i = 0; i < device->files->n_files; i++)
			closep(&device->files->files[i].fd);
		error = open_file(device, file);
	}
	if (error)
		return error;
	error = read_contents(file);
	/* Near the limit on descriptors, leave some for the other GPUs. */
	if (file->fd >= 48 && file->fd >= sysconf(_SC_OPEN_MAX) * 3 / 4)
		closep(&file->fd);
	return error;
}

static struct cached_file *read_once(struct device *device, const char *path)
{
	struct cached_file *file = find_file(device, path);

	if (file->sample != device->files->sample) {
		file->sample = device->files->sample;
		file->error = read_file(device, file);
		buffer_truncate(&file->text, 0);
	}
	return file;
}

ssize_t device_read_bytes(struct device *device, const char *path, const uint8_t **bytes)
{
	const struct cached_file *file = read_once(device, path);

	if (file->error)
		return file->error;
	*bytes = (const uint8_t *)file->contents.data;
	return file->contents.length;
}

int device_read_text(struct device *device, const char *path, const char **text)
{
	struct cached_file *file = read_once(device, path);

	if (file->error)
		return file->error;
	if (!file->text.length) {
		const char *contents = buffer_text(&file->contents);
		size_t length = strlen(contents);

		while (length && isspace((unsigned char)contents[length - 1]))
			length--;
		if (!length)
			return -EBADMSG;
		buffer_add(&file->text, contents, length);
	}
	*text = file->text.data;
	return 0;
}

struct value device_read_number(struct device *device, const char *path, int64_t scale)
{
	const char *text;
	int64_t number;
	const int error = device_read_text(device, path, &text);

	if (error)
		return value_missing(device_reason(error));
	if (parse_int(text, &number) < 0 || __builtin_mul_overflow(number, scale, &number))
		return value_missing(VALUE_INVALID);
	return value_number(number);
}

/* A node's name in sysfs is its minor. A sysroot's stand-in for one has only its name to go by. */
static bool is_render_node(const char *name, int render)
{
	AUTO(closep) int fd = sysroot_open(PATHF("/dev/dri/%s", name), O_PATH);
	struct stat status;

	if (fd < 0 || fstat(fd, &status) < 0)
		return false;
	if (S_ISCHR(status.st_mode) && major(status.st_rdev) == DRM_MAJOR)
		return (int)minor(status.st_rdev) == render;
	return parse_numbered_name(name, "renderD") == render;
}

int device_open_render(const struct device *device)
{
	const int render = device->gpu.render;

	if (render < 0)
		return -ENOENT;
	if (is_render_node(PATHF("renderD%d", render), render))
		return sysroot_open(PATHF("/dev/dri/renderD%d", render), O_RDWR);

	/* A container may have been given the node under another's name. */
	AUTO(closedirp) DIR *dir = sysroot_opendir("/dev/dri");

	for (const struct dirent *entry; dir && (entry = readdir(dir));)
		if (is_render_node(entry->d_name, render))
			return sysroot_open(PATHF("/dev/dri/%s", entry->d_name), O_RDWR);
	return -ENOENT;
}

enum value_state device_reason(int error)
{
	switch (-error) {
	case ENOENT:
	case ENOTDIR:
	case ENODEV:
	case ENXIO:
	case ENODATA:
	case ENOSYS:
	case ENOTTY:
	case EOPNOTSUPP:
		return VALUE_UNSUPPORTED;
	case EACCES:
		return VALUE_DENIED;
	case EPERM:
	case EBUSY:
		/* The GPU may just have suspended. live/reader.c looks again. */
		return VALUE_ASLEEP;
	case ETIME:
	case ETIMEDOUT:
		return VALUE_TIMEOUT;
	default:
		return VALUE_INVALID;
	}
}

void device_next_sample(struct device *device, bool is_probe)
{
	struct file_cache *cache = device->files;

	if (!cache)
		return;
	cache->sample++;
	if (cache->store == STORE_SYSFS)
		return;

	const int64_t now = clock_monotonic();
	cache->rechecks = now >= cache->recheck_at;
	/* A probe looks at few files, and must not use up the turn of the reading after it. */
	if (cache->rechecks && !is_probe)
		cache->recheck_at = now + RECHECK_PERIOD;
}

bool device_lost_a_file(const struct device *device)
{
	return device->files && device->files->lost_a_file;
}

bool device_needs_recheck(const struct device *device)
{
	return device->files && device->files->rechecks;
}

void device_close_files(struct device *device)
{
	AUTO(freep) struct file_cache *cache = TAKE(device->files);

	hwmon_free(TAKE(device->hwmon));
	if (!cache)
		return;
	for (size_t i = 0; i < cache->n_files; i++) {
		closep(&cache->files[i].fd);
		free(cache->files[i].path);
		buffer_free(&cache->files[i].contents);
		buffer_free(&cache->files[i].text);
	}
	free(cache->files);
}
