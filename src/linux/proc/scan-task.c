/* SPDX-License-Identifier: MIT */
#include "linux/proc/scan-task.h"

#include <errno.h>
#include <time.h>

#include "linux/sysroot.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/text.h"

/* Several times what any driver prints. */
#define FDINFO_SIZE 16384

int64_t cpu_clock_read(clockid_t clock)
{
	struct timespec time;

	return clock_gettime(clock, &time) < 0 ? -1
					       : time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
}

static void read_stat(struct scan_task *scan_task)
{
	scan_task->gone =
		!procfs_read_stat(scan_task->pid, &scan_task->stat) || scan_task->stat.later_thread;
}

static void list_descriptors(struct scan_task *scan_task)
{
	struct descriptors *descriptors = &scan_task->listing.descriptors;
	const struct process_stat *stat = &scan_task->stat;

	if (!scan_task->listing.wants_descriptors) {
		read_stat(scan_task);
		return;
	}
	ssize_t n_open =
		descriptors_list(descriptors, scan_task->pid, scan_task->listing.real_procfs);
	if (n_open > 0 && !descriptors->count && !scan_task->listing.wants_stat)
		return;

	read_stat(scan_task);
	/* These have no descriptors to hide, though their directory is closed to us. */
	if (stat->kernel_thread || (stat->zombie && !stat->has_threads))
		return;
	if (stat->zombie)
		n_open = descriptors_list_threads(descriptors, scan_task->pid);
	scan_task->denied = n_open < 0 && !procfs_is_gone(n_open);
}

/* A long scan gives the GPU time to fall asleep after the sampler saw it awake. */
static bool is_asleep(const struct scan_gpu *target)
{
	char address[PCI_ADDRESS_SIZE], status[32];

	pci_address_format(address, &target->address);
	return sysroot_read(PATHF("/sys/bus/pci/devices/%s/power/runtime_status", address), status,
			    sizeof(status)) == 0 &&
	       text_after(status, "suspend");
}

/* Returns false if the descriptor has been closed. */
static bool read_gpu_fd(pid_t holder, struct gpu_fd *gpu_fd, const struct scan_gpu *target)
{
	char text[FDINFO_SIZE];

	/* Its number may now stand for a GPU whose fdinfo must not be read. */
	if (!descriptor_is_open(holder, &gpu_fd->descriptor))
		return false;
	if (target->depth == DEPTH_PROCESSES)
		return true;
	if (target->depth == DEPTH_FDINFO_IF_AWAKE && is_asleep(target)) {
		gpu_fd->state = VALUE_ASLEEP;
		return true;
	}

	const ssize_t length =
		procfs_read(holder, PATHF("fdinfo/%d", gpu_fd->descriptor.fd), text, sizeof(text));
	gpu_fd->time = clock_monotonic();
	if (length < 0) {
		gpu_fd->state = procfs_reason(length);
		return !procfs_is_gone(length);
	}
	gpu_fd->state = length < (ssize_t)sizeof(text) - 1 ? VALUE_OK : VALUE_INVALID;
	if (gpu_fd->state == VALUE_OK)
		fdinfo_parse(text, &gpu_fd->info);
	return true;
}

static void read_usage(struct scan_task *scan_task)
{
	struct gpu_fd *gpu_fds = scan_task->usage.gpu_fds;
	size_t n_open = 0;

	for (size_t i = 0; i < scan_task->usage.n_gpu_fds; i++)
		if (read_gpu_fd(scan_task->usage.holder, &gpu_fds[i], &scan_task->usage.targets[i]))
			gpu_fds[n_open++] = gpu_fds[i];
	scan_task->usage.n_gpu_fds = n_open;

	/* The clock is finer than stat, whose ticks are a tenth of a one-shot's window. */
	const int64_t nanoseconds =
		scan_task->usage.has_clock ? cpu_clock_read(scan_task->usage.clock) : -1;
	if (nanoseconds < 0 || nanoseconds != scan_task->usage.unchanged_at)
		read_stat(scan_task);
	scan_task->usage.time = clock_monotonic();
	if (nanoseconds >= 0)
		scan_task->usage.cpu_time = value_number(nanoseconds / 1000);
	else if (scan_task->stat.known && !scan_task->usage.has_clock)
		scan_task->usage.cpu_time = value_number(scan_task->stat.cpu_time);
}

static void run(struct task *task)
{
	struct scan_task *scan_task = (struct scan_task *)task;

	if (scan_task->kind == TASK_DESCRIPTORS) {
		list_descriptors(scan_task);
	} else if (scan_task->kind == TASK_USAGE) {
		read_usage(scan_task);
	} else {
		process_info_read(&scan_task->naming.details, scan_task->pid,
				  scan_task->naming.wanted);
		read_stat(scan_task);
	}
}

struct scan_task *scan_task_new(enum scan_task_kind kind, pid_t pid)
{
	struct scan_task *scan_task = xcalloc(1, sizeof(*scan_task));

	scan_task->task.run = run;
	scan_task->kind = kind;
	scan_task->pid = pid;
	return scan_task;
}

void scan_task_free(struct scan_task *scan_task)
{
	if (!scan_task)
		return;
	if (scan_task->kind == TASK_DESCRIPTORS) {
		descriptors_free(&scan_task->listing.descriptors);
	} else if (scan_task->kind == TASK_USAGE) {
		free(scan_task->usage.gpu_fds);
		free(scan_task->usage.targets);
	} else {
		process_info_free(&scan_task->naming.details);
	}
	free(scan_task);
}
