/* SPDX-License-Identifier: MIT */
#include "linux/proc/scan-task.h"

#include <errno.h>
#include <time.h>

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

static void read_stat(struct probe *probe)
{
	probe->gone = !procfs_read_stat(probe->pid, &probe->stat) || probe->stat.later_thread;
}

static void list_descriptors(struct probe *probe)
{
	struct descriptors *descriptors = &probe->listing.descriptors;
	const struct process_stat *stat = &probe->stat;

	if (!probe->listing.wants_descriptors) {
		read_stat(probe);
		return;
	}
	ssize_t n_open = descriptors_list(descriptors, probe->pid, probe->listing.real_procfs);
	if (n_open > 0 && !descriptors->count && !probe->listing.wants_stat)
		return;

	read_stat(probe);
	/* These have no descriptors to hide, though their directory is closed to us. */
	if (stat->kernel_thread || (stat->zombie && !stat->has_threads))
		return;
	if (stat->zombie)
		n_open = descriptors_list_threads(descriptors, probe->pid);
	probe->denied = n_open < 0 && !procfs_is_gone(n_open);
}

/* A long scan gives the GPU time to fall asleep after the sampler saw it awake. */
static bool is_asleep(const struct target *target)
{
	char address[PCI_ADDRESS_SIZE], status[32];

	pci_address_format(address, &target->address);
	return sysroot_read(PATHF("/sys/bus/pci/devices/%s/power/runtime_status", address), status,
			    sizeof(status)) == 0 &&
	       text_after(status, "suspend");
}

/* Returns false if the descriptor has been closed. */
static bool read_handle(pid_t holder, struct handle *handle, const struct target *target)
{
	char text[FDINFO_SIZE];

	/* Its number may now stand for a GPU whose fdinfo must not be read. */
	if (!descriptor_is_open(holder, &handle->descriptor))
		return false;
	if (target->interest == INTEREST_HOLDERS)
		return true;
	if (target->interest == INTEREST_FDINFO_IF_AWAKE && is_asleep(target)) {
		handle->state = VALUE_ASLEEP;
		return true;
	}

	const ssize_t length =
		procfs_read(holder, PATHF("fdinfo/%d", handle->descriptor.fd), text, sizeof(text));
	handle->time = clock_monotonic();
	if (length < 0) {
		handle->state = procfs_reason(length);
		return !procfs_is_gone(length);
	}
	handle->state = length < (ssize_t)sizeof(text) - 1 ? VALUE_OK : VALUE_INVALID;
	if (handle->state == VALUE_OK)
		fdinfo_parse(text, &handle->info);
	return true;
}

static void read_usage(struct probe *probe)
{
	struct handle *handles = probe->usage.handles;
	size_t n_open = 0;

	for (size_t i = 0; i < probe->usage.n_handles; i++)
		if (read_handle(probe->usage.holder, &handles[i], &probe->usage.targets[i]))
			handles[n_open++] = handles[i];
	probe->usage.n_handles = n_open;

	/* The clock is finer than stat, whose ticks are a tenth of a one-shot's window. */
	const int64_t nanoseconds =
		probe->usage.has_clock ? cpu_clock_read(probe->usage.clock) : -1;
	if (nanoseconds < 0 || nanoseconds != probe->usage.unchanged_at)
		read_stat(probe);
	probe->usage.time = clock_monotonic();
	if (nanoseconds >= 0)
		probe->usage.cpu_time = value_number(nanoseconds / 1000);
	else if (probe->stat.known && !probe->usage.has_clock)
		probe->usage.cpu_time = value_number(probe->stat.cpu_time);
}

static void run(struct task *task)
{
	struct probe *probe = (struct probe *)task;

	if (probe->kind == PROBE_DESCRIPTORS) {
		list_descriptors(probe);
	} else if (probe->kind == PROBE_USAGE) {
		read_usage(probe);
	} else {
		details_read(&probe->naming.details, probe->pid, probe->naming.wanted);
		read_stat(probe);
	}
}

struct probe *probe_new(enum probe_kind kind, pid_t pid)
{
	struct probe *probe = xcalloc(1, sizeof(*probe));

	probe->task.run = run;
	probe->kind = kind;
	probe->pid = pid;
	return probe;
}

void probe_free(struct probe *probe)
{
	if (!probe)
		return;
	if (probe->kind == PROBE_DESCRIPTORS) {
		descriptors_free(&probe->listing.descriptors);
	} else if (probe->kind == PROBE_USAGE) {
		free(probe->usage.handles);
		free(probe->usage.targets);
	} else {
		details_free(&probe->naming.details);
	}
	free(probe);
}
