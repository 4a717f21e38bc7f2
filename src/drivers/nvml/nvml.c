/* SPDX-License-Identifier: MIT */
#include "drivers/driver.h"
#include "drivers/nvml/census.h"

const struct driver nvml_driver = { .name = "nvidia", .isolated = true };

bool nvml_may_know_more(void)
{
	return false;
}

size_t nvml_census(UNUSED struct gpu *gpus, UNUSED size_t limit, UNUSED struct reading *reading)
{
	return 0;
}
