/* SPDX-License-Identifier: MIT */
/*
 * Preloaded, it answers amdgpu's and KFD's ioctls on the plain files of a test machine. The file
 * says how: a render node holds its highest core and memory clocks in kHz, and dev/kfd holds
 *
 *	NUMBER OFFSET ERRNO
 *
 * the profiler ioctl's number, where its arguments start, and the result of taking the lock, or
 * "hang". Calls that change the lock are appended to the file that AMD_IOCTL_LOG names.
 */
#include <amdgpu_drm.h>
#include <errno.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static int fail(int error)
{
	errno = error;
	return -1;
}

static int device_info(char *script, const struct drm_amdgpu_info *request)
{
	struct drm_amdgpu_info_device info = { .max_engine_clock = strtoull(script, &script, 10) };

	info.max_memory_clock = strtoull(script, NULL, 10);
	if (request->query != AMDGPU_INFO_DEV_INFO || request->return_size != sizeof(info))
		return fail(EINVAL);
	memcpy((void *)(uintptr_t)request->return_pointer, &info, sizeof(info));
	return 0;
}

static int profiler(char *script, unsigned long request, uint32_t *words)
{
	while (strncmp(script, "hang", 4) == 0)
		pause();

	const unsigned long number = strtoul(script, &script, 0);
	uint32_t *arguments = words + strtoul(script, &script, 0) / sizeof(*words);
	const int error = (int)strtol(script, NULL, 0);

	if (_IOC_NR(request) != number)
		return fail(ENOTTY);
	if (words[0] == 2) {
		arguments[0] = 1;
		return 0;
	}

	FILE *log = fopen(getenv("AMD_IOCTL_LOG") ?: "/dev/null", "ae");
	if (log) {
		fprintf(log, "op %u gpu %u lock %u\n", words[0], arguments[0], arguments[1]);
		fclose(log);
	}
	return error ? fail(error) : 0;
}

int ioctl(int fd, unsigned long request, ...)
{
	char script[64] = "";
	va_list arguments;

	va_start(arguments, request);
	void *argument = va_arg(arguments, void *);
	va_end(arguments);

	if (request == DRM_IOCTL_AMDGPU_INFO && pread(fd, script, sizeof(script) - 1, 0) > 0)
		return device_info(script, argument);
	if (_IOC_TYPE(request) == 'K' && pread(fd, script, sizeof(script) - 1, 0) > 0)
		return profiler(script, request, argument);
	return (int)syscall(SYS_ioctl, fd, request, argument);
}
