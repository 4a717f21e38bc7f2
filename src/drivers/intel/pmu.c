/* SPDX-License-Identifier: MIT */
#include "drivers/intel/pmu.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <sys/vfs.h>

#include "linux/sysroot.h"
#include "util/parse.h"
#include "util/text.h"

/* Any real sysfs is the running kernel's, also one that is mounted under a sysroot. */
static bool is_of_this_kernel(const char *path)
{
	AUTO(closep) int fd = sysroot_open(path, O_PATH);
	struct statfs filesystem;

	return fd >= 0 && fstatfs(fd, &filesystem) == 0 && filesystem.f_type == SYSFS_MAGIC;
}

/* The number after PREFIX in a file that holds a range or list, such as config:12-19 or 0,28. */
static int read_first_number(const char *path, const char *prefix, int64_t *number)
{
	char text[256];
	const char *rest;
	const int error = sysroot_read(path, text, sizeof(text));

	if (error < 0)
		return error;
	rest = text_after(text, prefix);
	return rest ? parse_decimal(rest, 1, number, &rest) : -EINVAL;
}

int pmu_find(struct pmu *pmu, const char *name)
{
	int64_t type, cpu;

	snprintf(pmu->dir, sizeof(pmu->dir), "/sys/bus/event_source/devices/%s", name);

	const char *type_path = PATHF("%s/type", pmu->dir);

	if (!is_of_this_kernel(type_path) || sysroot_read_int(type_path, &type) < 0)
		return -ENOENT;
	if (read_first_number(PATHF("%s/cpumask", pmu->dir), "", &cpu) < 0)
		cpu = 0;
	pmu->type = type;
	pmu->cpu = cpu;
	return 0;
}

int pmu_event_config(const struct pmu *pmu, const char *event, uint64_t *config)
{
	char text[64];
	const int error = sysroot_read(PATHF("%s/events/%s", pmu->dir, event), text, sizeof(text));

	if (error < 0)
		return error;

	/* i915 writes config=0x1000; xe and RAPL write event=0x02, which starts at bit 0 too. */
	const char *equals = strchr(text, '=');

	return equals ? parse_hex(equals + 1, config) : -EINVAL;
}

int pmu_set_term(const struct pmu *pmu, const char *term, uint64_t number, uint64_t *config)
{
	int64_t shift;
	const int error =
		read_first_number(PATHF("%s/format/%s", pmu->dir, term), "config:", &shift);

	if (error < 0)
		return error;
	if (shift < 0 || shift > 63)
		return -EINVAL;
	*config |= number << shift;
	return 0;
}

int pmu_add(struct pmu *pmu, uint64_t config)
{
	struct perf_event_attr attributes = {
		.type = pmu->type,
		.size = sizeof(attributes),
		.config = config,
		.read_format = PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED,
	};

	if (pmu->n_events == PMU_EVENT_LIMIT)
		return -E2BIG;

	const int leader = pmu->n_events ? pmu->fds[0] : -1;
	const int fd = syscall(SYS_perf_event_open, &attributes, -1, pmu->cpu, leader,
			       PERF_FLAG_FD_CLOEXEC);

	/* A seccomp filter says EPERM, which from a sensor would mean something else. */
	if (fd < 0)
		return errno == EPERM ? -EACCES : -errno;
	pmu->fds[pmu->n_events] = fd;
	return pmu->n_events++;
}

int pmu_read(const struct pmu *pmu, struct pmu_counts *counts)
{
	const size_t size = offsetof(struct pmu_counts, counts) + pmu->n_events * sizeof(uint64_t);
	const ssize_t length = read(pmu->fds[0], counts, size);

	if (length < 0)
		return -errno;
	return (size_t)length == size && counts->n_events == pmu->n_events ? 0 : -EBADMSG;
}

void pmu_close(struct pmu *pmu)
{
	while (pmu->n_events)
		close(pmu->fds[--pmu->n_events]);
}
