/* SPDX-License-Identifier: MIT */
#include "drivers/driver.h"

#include <stdlib.h>

#include "drivers/generic.h"
#include "util/text.h"

static const struct driver *const drivers[] = {
	&amdgpu_driver, &i915_driver, &xe_driver, &nvml_driver, &apple_driver,
};

static void (*loading_handler)(bool loading);

const struct driver *driver_for(const struct gpu *gpu)
{
	for (size_t i = 0; i < ARRAY_SIZE(drivers); i++)
		if (text_equal(gpu->driver, drivers[i]->name))
			return drivers[i];
	return &generic_driver;
}

const struct driver *driver_of_library(enum library_id id)
{
	for (size_t i = 0; i < ARRAY_SIZE(drivers); i++)
		if (drivers[i]->library && drivers[i]->library->id == id)
			return drivers[i];
	abort();
}

const struct vendor *vendor_for(uint16_t vendor_id)
{
	static const struct vendor unknown;

	for (size_t i = 0; i < ARRAY_SIZE(drivers); i++)
		if (drivers[i]->vendor->id == vendor_id)
			return drivers[i]->vendor;
	return &unknown;
}

bool vendor_makes_npus(uint16_t vendor_id)
{
	for (size_t i = 0; i < ARRAY_SIZE(drivers); i++)
		if (vendor_id && drivers[i]->vendor->npu_id == vendor_id)
			return true;
	return false;
}

bool driver_fdinfo_engines(const struct gpu *gpu, unsigned int *engines)
{
	const struct driver *driver = driver_for(gpu);

	*engines = 0;
	if (gpu->render < 0 && gpu->accel < 0 && (gpu->card < 0 || gpu->display_only))
		return true;
	if (driver == &generic_driver)
		return generic_fdinfo_engines(gpu->driver, engines);
	*engines = driver->fdinfo_engines;
	return true;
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
