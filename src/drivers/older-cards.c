/* SPDX-License-Identifier: MIT */
#include "drivers/older-cards.h"

#include <errno.h>
#include <nouveau_drm.h>
#include <radeon_drm.h>

#include "drivers/common/ioctl.h"

/* Older copies of nouveau_drm.h lack both. */
#define NOUVEAU_GET_PARAMETER \
	DRM_IOWR(DRM_COMMAND_BASE + DRM_NOUVEAU_GETPARAM, struct drm_nouveau_getparam)
#define NOUVEAU_VRAM_USED 19

/* A reply has a number or a negative errno for each. Snapshots keep it, so the order is fixed. */
enum figure { VRAM_USED, VRAM_TOTAL, GTT_USED, GTT_TOTAL, TOP_CLOCK, MEMORY_CLOCK, FIGURE_COUNT };

static const struct {
	enum gpu_field field;
	int64_t scale;
} figures[FIGURE_COUNT] = {
	[VRAM_USED] = { GPU_MEM_USED, 1 },
	[VRAM_TOTAL] = { GPU_MEM_TOTAL, 1 },
	[GTT_USED] = { GPU_SYSMEM_USED, 1 },
	[GTT_TOTAL] = { GPU_SYSMEM_TOTAL, 1 },
	[TOP_CLOCK] = { GPU_FREQ_MAX, MEGAHERTZ / 1000 },
	[MEMORY_CLOCK] = { GPU_FREQ_MEM, MEGAHERTZ },
};

static int64_t radeon_info(int fd, uint32_t request, bool is_wide)
{
	uint64_t wide = 0;
	uint32_t narrow = 0;
	struct drm_radeon_info info = { .request = request,
					.value = is_wide ? (uintptr_t)&wide : (uintptr_t)&narrow };

	return ioctl_call(fd, DRM_IOCTL_RADEON_INFO, &info) ?: (int64_t)(wide | narrow);
}

static int ask_radeon(int fd, void *reply, UNUSED size_t size)
{
	struct drm_radeon_gem_info sizes = { 0 };
	const int error = ioctl_call(fd, DRM_IOCTL_RADEON_GEM_INFO, &sizes);
	int64_t *numbers = reply;

	if (error)
		return error;
	numbers[VRAM_USED] = radeon_info(fd, RADEON_INFO_VRAM_USAGE, true);
	numbers[VRAM_TOTAL] = (int64_t)sizes.vram_size;
	numbers[GTT_USED] = radeon_info(fd, RADEON_INFO_GTT_USAGE, true);
	numbers[GTT_TOTAL] = (int64_t)sizes.gart_size;
	numbers[TOP_CLOCK] = radeon_info(fd, RADEON_INFO_MAX_SCLK, false);
	numbers[MEMORY_CLOCK] = radeon_info(fd, RADEON_INFO_CURRENT_GPU_MCLK, false);
	return FIGURE_COUNT * sizeof(*numbers);
}

static int64_t nouveau_parameter(int fd, uint64_t parameter)
{
	struct drm_nouveau_getparam request = { .param = parameter };

	return ioctl_call(fd, NOUVEAU_GET_PARAMETER, &request) ?: (int64_t)request.value;
}

static int ask_nouveau(int fd, void *reply, UNUSED size_t size)
{
	int64_t *numbers = reply;

	numbers[VRAM_TOTAL] = nouveau_parameter(fd, NOUVEAU_GETPARAM_FB_SIZE);
	/* A Tegra has no VRAM, which is not the same as none in use. */
	numbers[VRAM_USED] = numbers[VRAM_TOTAL] > 0 ? nouveau_parameter(fd, NOUVEAU_VRAM_USED)
						     : numbers[VRAM_TOTAL] ?: -ENOENT;
	return (VRAM_TOTAL + 1) * sizeof(*numbers);
}

static const struct older_driver {
	const char *name;
	struct ioctl_query query;
	size_t n_figures;
} older_drivers[] = {
	{ "radeon", { "DRM_RADEON_INFO", ask_radeon }, FIGURE_COUNT },
	{ "nouveau", { "DRM_NOUVEAU_GETPARAM", ask_nouveau }, VRAM_TOTAL + 1 },
};

static struct value to_value(enum figure figure, int64_t number)
{
	/* A kernel that is too old for a request says EINVAL. */
	if (number == -EINVAL || (number == 0 && figure != VRAM_USED && figure != GTT_USED))
		return value_missing(VALUE_UNSUPPORTED);
	if (number == -EPERM)
		return value_missing(VALUE_DENIED);
	if (number < 0)
		return value_missing(number < INT16_MIN ? VALUE_INVALID
							: device_reason((int)number));
	return __builtin_mul_overflow(number, figures[figure].scale, &number)
		       ? value_missing(VALUE_INVALID)
		       : value_number(number);
}

static void read_figures(struct device *device, struct reading *reading,
			 const struct older_driver *driver)
{
	int64_t numbers[FIGURE_COUNT] = { 0 };
	AUTO(closep) int fd = -1;
	int length = ioctl_ask(device, &driver->query, &fd, numbers, sizeof(numbers));

	if (length >= 0 && (size_t)length != driver->n_figures * sizeof(*numbers))
		length = -EBADMSG;
	/* Pinned buffers are taken off nouveau's VRAM and radeon's GTT, but count as in use. */
	if (numbers[VRAM_TOTAL] > 0)
		numbers[VRAM_TOTAL] = MAX(numbers[VRAM_TOTAL], numbers[VRAM_USED]);
	if (numbers[GTT_TOTAL] > 0)
		numbers[GTT_TOTAL] = MAX(numbers[GTT_TOTAL], numbers[GTT_USED]);
	for (enum figure figure = 0; figure < driver->n_figures; figure++)
		reading_put(reading, figures[figure].field,
			    to_value(figure, length < 0 ? length : numbers[figure]),
			    PATHF("ioctl %s", driver->query.name));
}

void older_card_read(struct device *device, struct reading *reading)
{
	for (size_t i = 0; i < ARRAY_SIZE(older_drivers); i++) {
		const struct older_driver *driver = &older_drivers[i];
		bool wanted = false;

		for (enum figure figure = 0; figure < driver->n_figures; figure++)
			wanted |= reading_wants(reading, figures[figure].field);
		if (wanted && text_equal(device->gpu.driver, driver->name))
			read_figures(device, reading, driver);
	}
}
