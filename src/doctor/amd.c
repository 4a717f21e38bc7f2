/* SPDX-License-Identifier: MIT */
/* Whether a ROCm profiler could lock a GPU's counters. */
#include <errno.h>

#include "doctor/check.h"
#include "doctor/host.h"
#include "linux/kfd-profiler.h"
#include "linux/kfd.h"
#include "linux/sysroot.h"
#include "util/text.h"

static void blame_permission(struct finding *finding, const char *text)
{
	finding_set(finding, RESULT_WARNING, "%s", text);
	finding_advise(
		finding, "%s",
		capability_held_for_perf()
			? "the capability is there, so look at the seccomp, SELinux or AppArmor policy"
			: WAY_TO("PERFMON"));
}

static void blame_driver(struct finding *finding, const char *text)
{
	finding_set(finding, RESULT_WARNING, "%s", text);
	finding_advise(finding,
		       "install a newer amdgpu, such as the DKMS module that comes with ROCm");
}

static void try_lock(const struct kfd_profiler *profiler, uint32_t gpu_id, struct finding *finding)
{
	const int error = kfd_profiler_set_lock(profiler, gpu_id, true);

	if (!error) {
		/* Should this fail, the lock goes when the helper exits. */
		kfd_profiler_set_lock(profiler, gpu_id, false);
		finding_set(finding, RESULT_OK, "the counter lock was taken and released");
	} else if (error == -EBUSY) {
		finding_set(finding, RESULT_WARNING,
			    "another profiler holds the counter lock (EBUSY)");
		finding_advise(finding, "wait for it to end; gpuq clients -a lists the candidates");
	} else if (error == -EPERM) {
		blame_permission(finding, "no permission to take the counter lock (EPERM)");
	} else if (error == -EINVAL) {
		blame_driver(finding, "the driver is too old for the counter lock (EINVAL)");
	} else {
		finding_set(finding, RESULT_WARNING, "cannot take the counter lock: %s",
			    strerror(-error));
	}
}

static void examine(const struct check_input *input, uint32_t gpu_id, struct finding *finding)
{
	AUTO(kfd_profiler_close) struct kfd_profiler profiler = kfd_profiler_open();
	const int error = profiler.fd < 0 ? profiler.fd : kfd_profiler_find_ioctl(&profiler);

	if (error == -EBADMSG)
		finding_set(finding, RESULT_UNKNOWN, "the snapshot's answer from KFD is damaged");
	else if (profiler.fd < 0)
		finding_set(finding, RESULT_UNKNOWN, "cannot open /dev/kfd: %s", strerror(-error));
	else if (error)
		blame_driver(finding,
			     "KFD has no profiler ioctl, so a profiler cannot lock the counters");
	else if (input->try_lock && profiler.played_back)
		finding_set(finding, RESULT_UNKNOWN, "a snapshot has no counter lock to try");
	else if (input->try_lock)
		try_lock(&profiler, gpu_id, finding);
	else if (!profiler.has_capability)
		blame_permission(
			finding,
			"KFD has the profiler ioctl, but its counter lock needs a capability that this process lacks");
	else
		finding_set(
			finding, RESULT_OK,
			"KFD has the profiler ioctl; --try-lock tells whether its lock is free");
}

void check_amd_profiler(const struct check_input *input, struct finding *finding)
{
	AUTO(kfd_topology_free) struct kfd_topology topology;
	const int error = kfd_topology_read(&topology);
	const struct kfd_node *node = kfd_find_address(&topology, &input->entry->gpu.address);

	if (error && !sysroot_is_live())
		finding_set(finding, RESULT_UNKNOWN, "the sysroot has no KFD topology");
	else if (error)
		finding_set(finding, RESULT_WARNING,
			    "this kernel has no KFD, which ROCm and its profilers need");
	else if (!node)
		finding_set(finding, RESULT_WARNING,
			    "KFD does not show this GPU%s, so ROCm and its profilers cannot use it",
			    topology.n_denied ? " to this container or job" : "");
	else if (!finding_unless_active(finding, input))
		examine(input, node->gpu_id, finding);
}
