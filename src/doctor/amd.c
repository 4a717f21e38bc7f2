/* SPDX-License-Identifier: MIT */
/* Whether a ROCm profiler could lock a GPU's counters. */
#include "doctor/amd.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>

#include "doctor/check.h"
#include "doctor/host.h"
#include "linux/answer.h"
#include "linux/kfd.h"
#include "linux/sysroot.h"
#include "util/text.h"

/* Its code is the result of opening /dev/kfd, and its part whether the process had CAP_PERFMON. */
#define OPEN_KEY "ioctl/kfd/open"

/* Mainline and AMD's own build of the driver give the profiler ioctl different numbers. */
static const uint8_t ioctl_numbers[] = { 0x28, 0x86 };

enum operation { OPERATION_LOCK = 0, OPERATION_VERSION = 2 };

/* The larger of its layouts: the operation, and from word 1 or 2 the arguments. */
struct request {
	uint32_t words[10];
};

struct profiler {
	int fd;
	unsigned int number;
	size_t first_argument;
	bool played_back; /* FD is then 0 or an error, and no descriptor */
	bool has_capability;
};

/* The kernel goes by the number alone. The cause is in errno, never in the return value. */
static int call(const struct profiler *profiler, struct request *request)
{
	return ioctl(profiler->fd, _IOWR('K', profiler->number, struct request), request) < 0
		       ? -errno
		       : 0;
}

static int ask_version(const struct profiler *profiler, struct request *request)
{
	const char *key = PATHF("ioctl/kfd/PROFILER_VERSION,%u", profiler->number);
	AUTO(answer_free) struct answer answer = { 0 };

	if (!profiler->played_back) {
		answer.code = call(profiler, request);
		answer_add(&answer, request, sizeof(*request));
	} else if (answer_find(key, &answer) < 0 || answer.n_parts != 1 ||
		   answer.parts[0].length != sizeof(*request)) {
		return -EBADMSG;
	}
	answer_keep(key, &answer);
	memcpy(request, answer.parts[0].data, sizeof(*request));
	return answer.code ? -ENOTTY : 0;
}

static struct profiler open_profiler(void)
{
	AUTO(answer_free) struct answer answer = { 0 };
	const int error = answer_find(OPEN_KEY, &answer);
	struct profiler profiler = { .fd = -EBADMSG, .played_back = error != -ENOENT };

	if (!profiler.played_back) {
		profiler.fd = sysroot_open("/dev/kfd", O_RDWR);
		profiler.has_capability = host_grants_perfmon();
		answer.code = MIN(profiler.fd, 0);
		answer_add(&answer, &(char){ profiler.has_capability }, 1);
	} else if (!error && answer.code <= 0 && answer.code > INT16_MIN && answer.n_parts == 1 &&
		   answer.parts[0].length == 1) {
		profiler.fd = (int)answer.code;
		profiler.has_capability = answer.parts[0].data[0];
	}
	answer_keep(OPEN_KEY, &answer);
	return profiler;
}

static void close_profiler(struct profiler *profiler)
{
	if (!profiler->played_back)
		closep(&profiler->fd);
}

/* Asks for the version, which needs no privilege, and sees where the answer lands. */
static int find_ioctl(struct profiler *profiler)
{
	for (size_t i = 0; i < ARRAY_SIZE(ioctl_numbers); i++) {
		struct request request = { { OPERATION_VERSION } };

		profiler->number = ioctl_numbers[i];

		const int error = ask_version(profiler, &request);

		if (error == -EBADMSG)
			return error;
		if (!error && (request.words[1] || request.words[2])) {
			profiler->first_argument = request.words[1] ? 1 : 2;
			return 0;
		}
	}
	return -ENOTTY;
}

void amd_profiler_capture(void)
{
	AUTO(close_profiler) struct profiler profiler = open_profiler();

	if (profiler.fd >= 0)
		find_ioctl(&profiler);
}

static int set_lock(const struct profiler *profiler, uint32_t gpu_id, bool locked)
{
	struct request request = { { OPERATION_LOCK } };

	request.words[profiler->first_argument] = gpu_id;
	request.words[profiler->first_argument + 1] = locked;
	return call(profiler, &request);
}

static void blame_permission(struct finding *finding, const char *text)
{
	finding_set(finding, RESULT_WARNING, "%s", text);
	finding_advise(
		finding, "%s",
		host_grants_perfmon()
			? "the capability is there, so look at the seccomp, SELinux or AppArmor policy"
			: WAY_TO("PERFMON"));
}

static void blame_driver(struct finding *finding, const char *text)
{
	finding_set(finding, RESULT_WARNING, "%s", text);
	finding_advise(finding,
		       "install a newer amdgpu, such as the DKMS module that comes with ROCm");
}

static void try_lock(const struct profiler *profiler, uint32_t gpu_id, struct finding *finding)
{
	const int error = set_lock(profiler, gpu_id, true);

	if (!error) {
		/* Should this fail, the lock goes when the helper exits. */
		set_lock(profiler, gpu_id, false);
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
	AUTO(close_profiler) struct profiler profiler = open_profiler();
	const int error = profiler.fd < 0 ? profiler.fd : find_ioctl(&profiler);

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
