/* SPDX-License-Identifier: MIT */
#include "linux/proc/scan-task.h"

#include <errno.h>
#include <time.h>

#include "linux/discover.h"
#include "linux/proc/i915-clients.h"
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

static void read_stat(struct scan_task *task)
{
	task->gone = !procfs_read_stat(task->pid, &task->stat) || task->stat.later_thread;
}

static void list_descriptors(struct scan_task *task)
{
	struct descriptors *descriptors = &task->listing.descriptors;
	const struct process_stat *stat = &task->stat;

	if (!task->listing.wants_descriptors) {
		read_stat(task);
		return;
	}
	ssize_t n_open = descriptors_list(descriptors, task->pid, task->listing.real_procfs);
	if (n_open > 0 && !descriptors->count && !task->listing.wants_stat)
		return;

	read_stat(task);
	/* Kernel threads and zombies hide no descriptors, though their directory is closed. */
	if (stat->kernel_thread || (stat->zombie && !stat->has_threads))
		return;
	if (stat->zombie)
		n_open = descriptors_list_threads(descriptors, task->pid);
	task->denied = n_open < 0 && !procfs_is_gone(n_open);
}

/* A long scan gives the GPU time to fall asleep after the sampler saw it awake. */
static bool is_asleep(const struct scan_gpu *gpu)
{
	char address[PCI_ADDRESS_SIZE], status[32];

	pci_address_format(address, &gpu->address);
	return sysroot_read(PATHF("/sys/bus/pci/devices/%s/power/runtime_status", address), status,
			    sizeof(status)) == 0 &&
	       runtime_pm_status_is_asleep(status);
}

/* Returns false if the descriptor has been closed. */
static bool read_gpu_fd(pid_t holder, struct gpu_fd *gpu_fd, const struct scan_gpu *gpu)
{
	char text[FDINFO_SIZE];

	/* The descriptor's number may now stand for a GPU whose fdinfo must not be read. */
	if (!descriptor_is_open(holder, &gpu_fd->descriptor))
		return false;
	if (gpu->depth == DEPTH_PROCESSES)
		return true;
	if (gpu->depth == DEPTH_FDINFO_IF_AWAKE && is_asleep(gpu)) {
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

static void read_usage(struct scan_task *task)
{
	struct gpu_fd *gpu_fds = task->usage.gpu_fds;
	size_t n_open = 0;

	for (size_t i = 0; i < task->usage.n_gpu_fds; i++) {
		const struct scan_gpu *gpu = &task->usage.gpus[i];

		if (!read_gpu_fd(task->usage.holder, &gpu_fds[i], gpu))
			continue;
		/* sysfs has the host's pids. */
		if (gpu_fds[i].state == VALUE_OK && gpu_fds[i].info.id < 0 && gpu_fds[i].gpu >= 0 &&
		    !task->usage.namespaced)
			i915_clients_read(gpu->card, task->pid, &gpu_fds[i].info);
		gpu_fds[n_open++] = gpu_fds[i];
	}
	task->usage.n_gpu_fds = n_open;

	/* The clock is finer than stat, whose ticks are a tenth of a one-shot's window. */
	const int64_t nanoseconds = task->usage.has_clock ? cpu_clock_read(task->usage.clock) : -1;
	if (nanoseconds < 0 || nanoseconds != task->usage.unchanged_at)
		read_stat(task);
	task->usage.time = clock_monotonic();
	if (nanoseconds >= 0)
		task->usage.cpu_time = value_number(nanoseconds / 1000);
	else if (task->stat.known && !task->usage.has_clock)
		task->usage.cpu_time = value_number(task->stat.cpu_time);
}

static void run(struct task *base)
{
	struct scan_task *task = (struct scan_task *)base;

	if (task->kind == TASK_DESCRIPTORS) {
		list_descriptors(task);
	} else if (task->kind == TASK_USAGE) {
		read_usage(task);
	} else {
		process_info_read(&task->info.details, task->pid, task->info.wanted);
		read_stat(task);
	}
}

struct scan_task *scan_task_new(enum scan_task_kind kind, pid_t pid)
{
	struct scan_task *task = xcalloc(1, sizeof(*task));

	task->base.run = run;
	task->kind = kind;
	task->pid = pid;
	return task;
}

void scan_task_free(struct scan_task *task)
{
	if (!task)
		return;
	if (task->kind == TASK_DESCRIPTORS) {
		descriptors_free(&task->listing.descriptors);
	} else if (task->kind == TASK_USAGE) {
		free(task->usage.gpu_fds);
		free(task->usage.gpus);
	} else {
		process_info_free(&task->info.details);
	}
	free(task);
}
