/* SPDX-License-Identifier: MIT */
/* Checks of the whole machine. */
#include <linux/capability.h>

#include "doctor/check.h"
#include "doctor/host.h"
#include "linux/proc/procfs-view.h"

void check_gpus(const struct exam *exam, struct verdict *verdict)
{
	size_t n_gpus = 0;

	for (size_t i = 0; i < exam->roster->n_members; i++)
		n_gpus += !exam->roster->members[i].gpu.display_only ||
			  exam->roster->members[i].selected;
	if (n_gpus > 0) {
		verdict_set(verdict, RESULT_OK, "found %zu", n_gpus);
	} else if (!sysroot_exists("/sys/class")) {
		verdict_set(verdict, RESULT_FAULT, "%s/sys/class does not exist", sysroot_name());
		verdict_advise(verdict, "mount sysfs at %s/sys", sysroot_name());
	} else {
		verdict_set(
			verdict, RESULT_FAULT,
			"no GPU in %s/sys/class/drm, /sys/class/accel or /sys/bus/pci/devices%s",
			sysroot_name(),
			exam->roster->n_members ? ", only adapters that just display" : "");
	}
}

static void advise_ptrace(struct verdict *verdict)
{
	const bool needs_both = !host_is_container() && !host_grants(CAP_DAC_OVERRIDE) &&
				!host_grants(CAP_DAC_READ_SEARCH);

	verdict_advise(verdict, "%s",
		       WAY_TO(needs_both ? "SYS_PTRACE and CAP_DAC_READ_SEARCH" : "SYS_PTRACE"));
}

void check_proc(UNUSED const struct exam *exam, struct verdict *verdict)
{
	const bool sees_all = host_grants(CAP_SYS_PTRACE) &&
			      (host_grants(CAP_DAC_READ_SEARCH) || host_grants(CAP_DAC_OVERRIDE));
	struct view view;

	view_examine(&view);
	/* This comes first, since a snapshot marks any partial view as hidepid. */
	if (!sysroot_exists("/proc/self/status") && !sysroot_is_live()) {
		verdict_set(verdict, RESULT_UNKNOWN,
			    "the sysroot does not say what this process may see");
	} else if (!sysroot_exists("/proc/self/status")) {
		verdict_set(verdict, RESULT_WARNING,
			    "/proc is not mounted, so no client can be found");
		verdict_advise(verdict, "mount -t proc proc /proc");
	} else if (view.hidden) {
		verdict_set(verdict, RESULT_WARNING,
			    "/proc is mounted with hidepid, which hides other users' clients");
		advise_ptrace(verdict);
	} else if (view.namespaced) {
		verdict_set(
			verdict, RESULT_WARNING,
			"/proc shows only this PID namespace, so clients outside it are missing");
		verdict_advise(verdict,
			       "start the container with --pid=host, or run gpuq on the host");
	} else if (!sees_all) {
		verdict_set(
			verdict, RESULT_WARNING,
			"other users' processes cannot be inspected, so their clients are missing");
		advise_ptrace(verdict);
	} else {
		verdict_set(verdict, RESULT_OK, "every process can be inspected");
	}
}
