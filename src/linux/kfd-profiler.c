/* SPDX-License-Identifier: MIT */
#include "linux/kfd-profiler.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>

#include "linux/answer.h"
#include "linux/privilege.h"
#include "linux/sysroot.h"
#include "util/text.h"

/* In a snapshot: the result of opening /dev/kfd, and whether the process had CAP_PERFMON. */
#define OPEN_KEY "ioctl/kfd/open"

/* Mainline and AMD's own build of the driver give the profiler ioctl different numbers. */
static const uint8_t ioctl_numbers[] = { 0x28, 0x86 };

enum operation { OPERATION_LOCK = 0, OPERATION_VERSION = 2 };

/* The larger of the ioctl's layouts: the operation, and from word 1 or 2 the arguments. */
struct profiler_args {
	uint32_t words[10];
};

/* The kernel goes by the number alone. The cause is in errno, never in the return value. */
static int call(const struct kfd_profiler *profiler, struct profiler_args *request)
{
	return ioctl(profiler->fd, _IOWR('K', profiler->number, struct profiler_args), request) < 0
		       ? -errno
		       : 0;
}

static int ask_version(const struct kfd_profiler *profiler, struct profiler_args *request)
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

struct kfd_profiler kfd_profiler_open(void)
{
	AUTO(answer_free) struct answer answer = { 0 };
	const int error = answer_find(OPEN_KEY, &answer);
	struct kfd_profiler profiler = { .fd = -EBADMSG, .played_back = error != -ENOENT };

	if (!profiler.played_back) {
		profiler.fd = sysroot_open("/dev/kfd", O_RDWR);
		profiler.has_capability = capability_held_for_perf();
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

void kfd_profiler_close(struct kfd_profiler *profiler)
{
	if (!profiler->played_back)
		closep(&profiler->fd);
}

/* Asks for the version, which needs no privilege, and sees which word it lands in. */
int kfd_profiler_find_ioctl(struct kfd_profiler *profiler)
{
	for (size_t i = 0; i < ARRAY_SIZE(ioctl_numbers); i++) {
		struct profiler_args request = { { OPERATION_VERSION } };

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

void kfd_profiler_capture(void)
{
	AUTO(kfd_profiler_close) struct kfd_profiler profiler = kfd_profiler_open();

	if (profiler.fd >= 0)
		kfd_profiler_find_ioctl(&profiler);
}

int kfd_profiler_set_lock(const struct kfd_profiler *profiler, uint32_t gpu_id, bool locked)
{
	struct profiler_args request = { { OPERATION_LOCK } };

	request.words[profiler->first_argument] = gpu_id;
	request.words[profiler->first_argument + 1] = locked;
	return call(profiler, &request);
}
