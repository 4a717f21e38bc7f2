/* SPDX-License-Identifier: MIT */
#include "drivers/driver.h"

#include "util/text.h"

static const struct driver *const drivers[] = {
	&amdgpu_driver,
	&i915_driver,
	&xe_driver,
	&nvml_driver,
};

static void (*loading_handler)(bool loading);

const struct driver *driver_for(const struct gpu *gpu)
{
	for (size_t i = 0; i < ARRAY_SIZE(drivers); i++)
		if (text_equal(gpu->driver, drivers[i]->name))
			return drivers[i];
	return &generic_driver;
}

void driver_loading(bool loading)
{
	if (loading_handler)
		loading_handler(loading);
}

void driver_on_loading(void (*handler)(bool loading))
{
	loading_handler = handler;
}
