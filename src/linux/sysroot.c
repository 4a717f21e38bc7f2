/* SPDX-License-Identifier: MIT */
#include "linux/sysroot.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#include "util/parse.h"
#include "util/platform.h"
#include "util/shortage.h"
#include "util/text.h"

static int root_fd = AT_FDCWD;
static const char *root_name = "";
static bool frozen, is_mac;
static void (*path_observer)(const char *path, bool opening);

static bool root_has(const char *name)
{
	return faccessat(root_fd, name, F_OK, 0) == 0;
}

/* Of a running machine's root, only sys and proc may have been mounted here. */
static bool is_mounted(const char *name, enum filesystem type)
{
	AUTO(closep) int fd = openat(root_fd, name, O_PATH | O_CLOEXEC);

	return fd >= 0 && platform_filesystem(fd) == type;
}

/* Older snapshots and plain copies of sysfs have no mark, but lack what any machine has. */
static bool is_copy(void)
{
	return root_has(&SYSROOT_ANSWERS[1]) ||
	       (!root_has("dev") && !root_has("etc") && !is_mounted("sys", FILESYSTEM_SYSFS) &&
		!is_mounted("proc", FILESYSTEM_PROCFS));
}

int sysroot_set(const char *directory)
{
	const int fd = open(directory, O_PATH | O_DIRECTORY | O_CLOEXEC);

	if (fd < 0)
		return -errno;
	if (root_fd >= 0)
		close(root_fd);
	root_fd = fd;
	root_name = directory;
	frozen = is_copy();
	is_mac = frozen && root_has(&SYSROOT_ANSWERS "/apple"[1]);
	return 0;
}

bool sysroot_is_live(void)
{
	return root_fd == AT_FDCWD;
}

bool sysroot_is_frozen(void)
{
	return frozen;
}

bool sysroot_is_snapshot(void)
{
	return frozen && (root_has(&SYSROOT_ANSWERS[1]) || root_has("proc/sys/kernel/osrelease"));
}

bool sysroot_is_mac(void)
{
	return sysroot_is_live() ? platform.is_mac : is_mac;
}

const char *sysroot_name(void)
{
	return root_name;
}

int sysroot_fd(void)
{
	return root_fd;
}

void sysroot_observe(void (*observer)(const char *path, bool opening))
{
	path_observer = observer;
}

/* PATH as the *at() calls need it. */
static const char *locate(const char *path, bool opening)
{
	if (path_observer)
		path_observer(path, opening);
	return sysroot_is_live() ? path : path + strspn(path, "/");
}

int sysroot_open(const char *path, int flags)
{
	const int fd = openat(root_fd, locate(path, true), flags | O_CLOEXEC | O_NOCTTY, 0600);

	if (fd < 0)
		shortage_note_open(errno);
	return fd < 0 ? -errno : fd;
}

DIR *sysroot_opendir(const char *path)
{
	const int fd = sysroot_open(path, O_RDONLY | O_DIRECTORY);

	if (fd < 0)
		return NULL;
	DIR *dir = fdopendir(fd);
	if (!dir)
		close(fd);
	return dir;
}

bool sysroot_exists(const char *path)
{
	return faccessat(root_fd, locate(path, false), F_OK, 0) == 0 ||
	       (frozen && text_after(path, "/dev/") &&
		root_has(PATHF(SYSROOT_ANSWERS "%s", path) + 1));
}

int sysroot_access(const char *path, int mode)
{
	return faccessat(sysroot_fd(), path + !sysroot_is_live(), mode, AT_EACCESS) < 0 ? -errno
											: 0;
}

int sysroot_read(const char *path, char *text, size_t size)
{
	/* In a sysroot the file could be a FIFO. */
	AUTO(closep) int fd = sysroot_open(path, O_RDONLY | O_NONBLOCK);

	if (fd < 0)
		return fd;
	ssize_t length = read(fd, text, size);
	if (length < 0)
		return -errno;
	length = strnlen(text, length);
	if ((size_t)length == size)
		return -EFBIG;
	text[length] = '\0';
	text_trim(text);
	return 0;
}

int sysroot_read_int(const char *path, int64_t *number)
{
	char text[32];

	return sysroot_read(path, text, sizeof(text)) ?: parse_int(text, number);
}

int sysroot_read_hex(const char *path, uint64_t *number)
{
	char text[32];

	return sysroot_read(path, text, sizeof(text)) ?: parse_hex(text, number);
}

int sysroot_readlink(const char *path, char *target, size_t size)
{
	const ssize_t length = readlinkat(root_fd, locate(path, false), target, size);

	if (length < 0)
		return -errno;
	if ((size_t)length == size)
		return -ENAMETOOLONG;
	target[length] = '\0';
	return 0;
}

static void drop_last_component(char *path)
{
	*(strrchr(path, '/') ?: path) = '\0';
}

/* An absolute link in a sysroot may spell out where the sysroot is. */
static char *within_root(char *link)
{
	char *sys = strstr(link, "/sys/devices/");

	return sys && !sysroot_is_live() ? sys : link;
}

int sysroot_follow(const char *path, char target[PATH_SIZE])
{
	char link[PATH_SIZE], walked[PATH_SIZE];
	const int error = sysroot_readlink(path, link, sizeof(link));

	if (error && error != -EINVAL)
		return error;
	text_copy(walked, sizeof(walked), path);
	if (!error) {
		char *rest = link;

		drop_last_component(walked);
		if (link[0] == '/') {
			walked[0] = '\0';
			rest = within_root(link);
		}
		for (const char *part; (part = strsep(&rest, "/"));) {
			const size_t length = strlen(walked);

			if (text_equal(part, ".."))
				drop_last_component(walked);
			else if (*part && !text_equal(part, ".") &&
				 snprintf(walked + length, sizeof(walked) - length, "/%s", part) >=
					 (int)(sizeof(walked) - length))
				return -ENAMETOOLONG;
		}
	}
	text_copy(target, PATH_SIZE, walked);
	return 0;
}

const char *sysroot_hostname(void)
{
	static struct buffer printable;
	struct utsname system;
	char name[256];

	if (printable.data)
		return printable.data;
	if (sysroot_is_live() ||
	    (sysroot_read("/proc/sys/kernel/hostname", name, sizeof(name)) < 0 &&
	     sysroot_read("/etc/hostname", name, sizeof(name)) < 0) ||
	    !name[0])
		text_copy(name, sizeof(name), uname(&system) == 0 ? system.nodename : "localhost");
	text_sanitize(&printable, name, strlen(name));
	return printable.data;
}
