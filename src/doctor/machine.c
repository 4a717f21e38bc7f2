/* SPDX-License-Identifier: MIT */
/* Checks of the whole machine. */

#include "doctor/check.h"
#include "doctor/host.h"
#include "linux/discover.h"
#include "linux/proc/procfs.h"
#include "linux/sysroot.h"

void check_gpus(const struct check_input *input, struct finding *finding)
{
	size_t n_gpus = 0;

	for (size_t i = 0; i < input->gpu_list->n_entries; i++)
		n_gpus += !input->gpu_list->entries[i].gpu.display_only ||
			  input->gpu_list->entries[i].selected;
	if (n_gpus > 0) {
		finding_set(finding, RESULT_OK, "found %zu", n_gpus);
	} else if (sysroot_is_mac()) {
		finding_set(finding, RESULT_FAULT, NO_APPLE_GPU);
	} else if (!sysroot_exists("/sys/class")) {
		finding_set(finding, RESULT_FAULT, "%s/sys/class does not exist", sysroot_name());
		finding_advise(finding, "mount sysfs at %s/sys", sysroot_name());
	} else {
		finding_set(
			finding, RESULT_FAULT,
			"no GPU in %s/sys/class/drm, /sys/class/accel or /sys/bus/pci/devices%s",
			sysroot_name(),
			input->gpu_list->n_entries ? ", only adapters that just display" : "");
	}
}

static void advise_ptrace(struct finding *finding)
{
	const bool needs_both = !host_is_container() && !capability_held(CAP_DAC_OVERRIDE) &&
				!capability_held(CAP_DAC_READ_SEARCH);

	finding_advise(finding, "%s",
		       WAY_TO(needs_both ? "SYS_PTRACE and CAP_DAC_READ_SEARCH" : "SYS_PTRACE"));
}

void check_proc(UNUSED const struct check_input *input, struct finding *finding)
{
	const bool sees_all =
		capability_held(CAP_SYS_PTRACE) &&
		(capability_held(CAP_DAC_READ_SEARCH) || capability_held(CAP_DAC_OVERRIDE));
	struct proc_visibility visibility;

	if (sysroot_is_mac())
		return;
	proc_visibility_examine(&visibility);
	/* This comes first, since a snapshot marks any partial view as hidepid. */
	if (!sysroot_exists("/proc/self/status") && !sysroot_is_live()) {
		finding_set(finding, RESULT_UNKNOWN,
			    "the sysroot does not say what this process may see");
	} else if (!sysroot_exists("/proc/self/status")) {
		finding_set(finding, RESULT_WARNING,
			    "/proc is not mounted, so no client can be found");
		finding_advise(finding, "mount -t proc proc /proc");
	} else if (visibility.hidden) {
		finding_set(finding, RESULT_WARNING,
			    "/proc is mounted with hidepid, which hides other users' clients");
		advise_ptrace(finding);
	} else if (visibility.namespaced) {
		finding_set(
			finding, RESULT_WARNING,
			"/proc shows only this PID namespace, so clients outside it are missing");
		finding_advise(finding,
			       "start the container with --pid=host, or run gpuq on the host");
	} else if (!sees_all) {
		finding_set(
			finding, RESULT_WARNING,
			"other users' processes cannot be inspected, so their clients are missing");
		advise_ptrace(finding);
	} else {
		finding_set(finding, RESULT_OK, "every process can be inspected");
	}
}
