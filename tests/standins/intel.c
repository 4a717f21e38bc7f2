/* SPDX-License-Identifier: MIT */
/*
 * Preloaded, this plays the kernel for i915's and xe's memory query and for perf events. It is as
 * strict as the kernel, and lays replies out by offset so as to share no mistake with gpuq.
 *
 * A render node is a text file. Its first line is "i915" or "xe"; each other is "CLASS TOTAL USED"
 * for a region. Or the first line is "errno N".
 *
 * $STANDIN_PERF names a text file with a line "TYPE CONFIG STEP" for each event that exists, or
 * "errno N". Every read of a group comes 100 ms after the last, and finds each event STEP further.
 * Files under event_source claim to be on sysfs, unless $STANDIN_COPIED_SYSFS is set.
 * Each event that is opened is appended to $STANDIN_PERF.log.
 */
#undef _FILE_OFFSET_BITS /* so that both names of fstatfs can be defined */
#undef _TIME_BITS

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <linux/magic.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

#define NEXT(name) ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))
#define AT(type, base, offset) (*(type *)((char *)(base) + (offset)))

#define I915_QUERY 0xC0106479
#define XE_QUERY 0xC0286440
#define REGION_SIZE 88
#define READ_LIMIT 200
#define GROUP_LIMIT 128

struct node {
	char driver[8];
	int error;
	uint32_t n_regions;
	struct {
		uint16_t class;
		uint64_t total, used;
	} regions[8];
};

static int fail(int error)
{
	errno = error;
	return -1;
}

static bool load_node(int fd, struct node *node)
{
	char text[512] = "";
	const char *rest = text;
	int length;

	if (pread(fd, text, sizeof(text) - 1, 0) <= 0)
		return false;
	if (sscanf(text, "errno %d", &node->error) == 1)
		return true;
	if (sscanf(text, "%7s%n", node->driver, &length) != 1)
		return false;
	for (uint32_t i = 0; i < 8; node->n_regions = ++i) {
		rest += length;
		if (sscanf(rest, "%" SCNu16 " %" SCNu64 " %" SCNu64 "%n", &node->regions[i].class,
			   &node->regions[i].total, &node->regions[i].used, &length) != 3)
			break;
	}
	return true;
}

static void write_regions(const struct node *node, void *reply, size_t header, bool as_free)
{
	memset(reply, 0, header + node->n_regions * REGION_SIZE);
	AT(uint32_t, reply, 0) = node->n_regions;
	for (uint32_t i = 0; i < node->n_regions; i++) {
		char *region = (char *)reply + header + i * REGION_SIZE;
		const uint64_t total = node->regions[i].total, used = node->regions[i].used;

		AT(uint16_t, region, 0) = node->regions[i].class;
		AT(uint64_t, region, 8) = total;
		AT(uint64_t, region, 16) = as_free ? total - used : used;
	}
}

static int query_i915(const struct node *node, void *query)
{
	static const char zeros[16];
	const int32_t size = 16 + node->n_regions * REGION_SIZE;

	if (AT(uint32_t, query, 0) != 1 || AT(uint32_t, query, 4))
		return fail(EINVAL);

	void *item = (void *)(uintptr_t)AT(uint64_t, query, 8);
	void *reply = (void *)(uintptr_t)AT(uint64_t, item, 16);
	int32_t *length = &AT(int32_t, item, 8);

	if (AT(uint64_t, item, 0) != 4 || AT(uint32_t, item, 12) ||
	    (*length && (*length < size || memcmp(reply, zeros, sizeof(zeros)) != 0))) {
		*length = -EINVAL;
		return 0;
	}
	if (*length)
		write_regions(node, reply, 16, true);
	*length = size;
	return 0;
}

static int query_xe(const struct node *node, void *query)
{
	const uint32_t size = 8 + node->n_regions * REGION_SIZE;
	uint32_t *given = &AT(uint32_t, query, 12);

	if (AT(uint64_t, query, 0) || AT(uint32_t, query, 8) != 1 || AT(uint64_t, query, 24) ||
	    AT(uint64_t, query, 32) || (*given && *given != size))
		return fail(EINVAL);
	if (*given)
		write_regions(node, (void *)(uintptr_t)AT(uint64_t, query, 16), 8, false);
	*given = size;
	return 0;
}

int ioctl(int fd, unsigned long request, ...)
{
	struct node node = { 0 };
	va_list arguments;

	va_start(arguments, request);
	void *argument = va_arg(arguments, void *);
	va_end(arguments);

	if ((request != I915_QUERY && request != XE_QUERY) || !load_node(fd, &node))
		return NEXT(ioctl)(fd, request, argument);
	if (node.error)
		return fail(node.error);
	if (strcmp(node.driver, request == XE_QUERY ? "xe" : "i915") != 0)
		return fail(EINVAL);
	return request == XE_QUERY ? query_xe(&node, argument) : query_i915(&node, argument);
}

static bool poses_as_sysfs(int fd)
{
	char link[32], target[PATH_MAX] = "";

	snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
	return !getenv("STANDIN_COPIED_SYSFS") && readlink(link, target, sizeof(target) - 1) > 0 &&
	       strstr(target, "/event_source/");
}

int fstatfs(int fildes, struct statfs *buf)
{
	const int result = NEXT(fstatfs)(fildes, buf);

	if (result == 0 && poses_as_sysfs(fildes))
		buf->f_type = SYSFS_MAGIC;
	return result;
}

int fstatfs64(int fildes, struct statfs64 *buf)
{
	const int result = NEXT(fstatfs64)(fildes, buf);

	if (result == 0 && poses_as_sysfs(fildes))
		buf->f_type = SYSFS_MAGIC;
	return result;
}

/* Returns 0 or an errno. */
static int find_event(const char *path, const struct perf_event_attr *attributes, uint64_t *step)
{
	FILE *file = path ? fopen(path, "re") : NULL;
	int error = ENOENT;
	uint64_t config;
	uint32_t type;

	if (!file)
		return ENOENT;
	if (fscanf(file, "errno %d", &error) != 1)
		while (error &&
		       fscanf(file, "%" SCNu32 " %" SCNx64 " %" SCNu64, &type, &config, step) == 3)
			if (type == attributes->type && config == attributes->config)
				error = 0;
	fclose(file);
	return error;
}

static void log_event(const char *path, const struct perf_event_attr *attributes, int cpu)
{
	char name[PATH_MAX];

	snprintf(name, sizeof(name), "%s.log", path);

	const int fd = open(name, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0644);

	dprintf(fd, "%" PRIu32 " %#llx cpu%d\n", attributes->type, attributes->config, cpu);
	close(fd);
}

/*
 * A group's leader is a file that holds what each read will return, so read() needs no stand-in.
 * Its second record is what a step adds, which is all there is to know of the group.
 */
static int join_group(int leader, uint64_t step)
{
	uint64_t steps[2 + GROUP_LIMIT] = { 0 }, record[2 + GROUP_LIMIT];

	if (pread(leader, steps, sizeof(steps[0]), 0) > 0) {
		const ssize_t size = (2 + steps[0]) * sizeof(steps[0]);

		if (steps[0] >= GROUP_LIMIT || pread(leader, steps, size, size) != size)
			return EINVAL;
	}
	steps[1] = 100000000;
	steps[2 + steps[0]++] = step;

	const ssize_t size = (2 + steps[0]) * sizeof(steps[0]);

	record[0] = steps[0];
	for (int n = 0; n < READ_LIMIT; n++) {
		for (uint64_t i = 1; i < 2 + steps[0]; i++)
			record[i] = n * steps[i];
		if (pwrite(leader, record, size, n * size) != size)
			return EIO;
	}
	return 0;
}

static int open_event(const struct perf_event_attr *attributes, int pid, int cpu, int leader)
{
	const char *path = getenv("STANDIN_PERF");
	uint64_t step = 0;

	if (pid != -1 || cpu < 0 || attributes->sample_period || attributes->exclude_kernel ||
	    attributes->exclude_user || attributes->disabled ||
	    attributes->read_format != (PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED))
		return fail(EINVAL);

	int error = find_event(path, attributes, &step);

	if (error)
		return fail(error);

	const int fd = memfd_create("perf_event", MFD_CLOEXEC);

	error = join_group(leader < 0 ? fd : leader, step);
	if (error) {
		close(fd);
		return fail(error);
	}
	log_event(path, attributes, cpu);
	return fd;
}

long syscall(long sysno, ...)
{
	va_list arguments;
	long words[6];

	va_start(arguments, sysno);
	for (int i = 0; i < 6; i++)
		words[i] = va_arg(arguments, long);
	va_end(arguments);

	if (sysno == SYS_perf_event_open)
		return open_event((void *)words[0], words[1], words[2], words[3]);
	return NEXT(syscall)(sysno, words[0], words[1], words[2], words[3], words[4], words[5]);
}
