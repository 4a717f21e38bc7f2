/* SPDX-License-Identifier: MIT */
/* A GPU's information file in /proc/driver/nvidia. */
#include "drivers/nvml/nvml.h"
#include "util/alloc.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct reading reading;
	AUTO(freep) char *text = xstrndup((const char *)data, size);
	struct field_set wanted = { 0 };

	for (size_t field = 0; field < GPU_FIELD_COUNT; field++)
		field_set_add(&wanted, field);
	reading_start(&reading, &wanted, WANT_SOURCES);
	nvml_procfs_parse(text, &reading, "information");
	return 0;
}
