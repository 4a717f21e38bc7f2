/* SPDX-License-Identifier: MIT */
/* The highest clocks of a GPU whose clock tables are empty, or show only zeros while it idles. */
#include <amdgpu_drm.h>
#include <errno.h>
#include <string.h>

#include "drivers/amdgpu/amdgpu.h"
#include "drivers/common/ioctl.h"

#define SOURCE "AMDGPU_INFO_DEV_INFO"

static struct value from_kilohertz(uint64_t clock)
{
	if (clock > INT64_MAX / 1000)
		return value_missing(VALUE_INVALID);
	return clock ? value_number((int64_t)clock * 1000) : value_missing(VALUE_UNSUPPORTED);
}

static int ask(int fd, void *reply, UNUSED size_t size)
{
	struct drm_amdgpu_info request = {
		.return_pointer = (uintptr_t)reply,
		.return_size = sizeof(struct drm_amdgpu_info_device),
		.query = AMDGPU_INFO_DEV_INFO,
	};

	return ioctl_call(fd, DRM_IOCTL_AMDGPU_INFO, &request) ?: (int)request.return_size;
}

static int query(const struct device *device, struct drm_amdgpu_info_device *info)
{
	/* The struct grows, and a snapshot may come from a build with other headers. */
	char reply[4096] = { 0 };
	AUTO(closep) int fd = -1;
	const int length =
		ioctl_ask(device, &(struct ioctl_query){ SOURCE, ask }, &fd, reply, sizeof(reply));

	if (length < 0)
		return length;
	if ((size_t)length < offsetof(struct drm_amdgpu_info_device, cu_active_number))
		return -EBADMSG;
	memcpy(info, reply, sizeof(*info));
	return 0;
}

void amd_read_device_info(struct device *device, struct reading *reading)
{
	struct amdgpu *amdgpu = device->data;

	/* A table that was refused may mean that the GPU has just suspended. */
	if (!amd_lacks(reading, GPU_FREQ_MAX) && !amd_lacks(reading, GPU_FREQ_MEM_MAX))
		return;
	if (!amdgpu->asked) {
		struct drm_amdgpu_info_device info = { 0 };
		const int error = query(device, &info);

		amdgpu->asked = true;
		amdgpu->top_clock = from_kilohertz(info.max_engine_clock);
		amdgpu->top_memory_clock = from_kilohertz(info.max_memory_clock);
		if (error == -EACCES || error == -EPERM)
			amdgpu->top_clock = amdgpu->top_memory_clock = value_missing(VALUE_DENIED);
		else if (error == -EBADMSG)
			amdgpu->top_clock = amdgpu->top_memory_clock = value_missing(VALUE_INVALID);
	}
	reading_put(reading, GPU_FREQ_MAX, amdgpu->top_clock, SOURCE);
	reading_put(reading, GPU_FREQ_MEM_MAX, amdgpu->top_memory_clock, SOURCE);
}
