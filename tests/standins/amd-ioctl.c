/* SPDX-License-Identifier: MIT */
/*
 * Preloaded, it answers the ioctls of amdgpu, KFD, radeon and nouveau on the plain files of a test
 *machine. The file says how: a render node holds its highest core and memory clocks in kHz, and
 *dev/kfd holds
 *
 *	NUMBER OFFSET ERRNO
 *
 * the profiler ioctl's number, where its arguments start, and the result of taking the lock, or
 * "hang". Calls that change the lock are appended to the file that AMD_IOCTL_LOG names.
 *
 * Under radeon a render node holds the MiB of VRAM, VRAM in use, GTT and GTT in use, the highest
 * clock in kHz and the memory clock in MHz. Under nouveau it holds the first two, or on an old
 * kernel just the first.
 */
#include <amdgpu_drm.h>
#include <errno.h>
#include <radeon_drm.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* This header needs stdint.h first. */
#include <nouveau_drm.h>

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

#define NOUVEAU_GET_PARAMETER _IOWR('d', 0x40, struct drm_nouveau_getparam)

static uint64_t nth(char *script, int place)
{
	while (place--)
		strtoull(script, &script, 10);
	return strtoull(script, NULL, 10);
}

static int radeon_sizes(char *script, struct drm_radeon_gem_info *sizes)
{
	sizes->vram_size = nth(script, 0) << 20;
	sizes->gart_size = nth(script, 2) << 20;
	return 0;
}

static int radeon_info(char *script, const struct drm_radeon_info *info)
{
	void *result = (void *)(uintptr_t)info->value;

	if (info->request == 0x1e || info->request == 0x1f)
		*(uint64_t *)result = nth(script, info->request == 0x1e ? 1 : 3) << 20;
	else if (info->request == 0x1a || info->request == 0x23)
		*(uint32_t *)result = (uint32_t)nth(script, info->request == 0x1a ? 4 : 5);
	else
		return fail(EINVAL);
	return 0;
}

static int nouveau_parameter(char *script, struct drm_nouveau_getparam *request)
{
	if (request->param != 8 && (request->param != 19 || !strchr(script, ' ')))
		return fail(EINVAL);
	request->value = nth(script, request->param == 19) << 20;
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
	if (request == DRM_IOCTL_RADEON_GEM_INFO && pread(fd, script, sizeof(script) - 1, 0) > 0)
		return radeon_sizes(script, argument);
	if (request == DRM_IOCTL_RADEON_INFO && pread(fd, script, sizeof(script) - 1, 0) > 0)
		return radeon_info(script, argument);
	if (request == NOUVEAU_GET_PARAMETER && pread(fd, script, sizeof(script) - 1, 0) > 0)
		return nouveau_parameter(script, argument);
	if (_IOC_TYPE(request) == 'K' && pread(fd, script, sizeof(script) - 1, 0) > 0)
		return profiler(script, request, argument);
	return (int)syscall(SYS_ioctl, fd, request, argument);
}
