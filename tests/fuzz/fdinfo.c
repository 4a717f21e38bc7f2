/* SPDX-License-Identifier: MIT */
/* The text of a DRM descriptor's fdinfo, and the rates that two such texts give. */
#include "live/clients/load.h"

#include <string.h>

#include "util/alloc.h"
#include "util/clock.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(freep) char *texts = xstrndup((const char *)data, size);
	AUTO(last_counters_free) struct last_counters last_counters = { 0 };
	struct gpu_fd gpu_fd = { 0 };
	char *rest = texts;

	/* A form feed starts the next reading. */
	for (char *text; (text = strsep(&rest, "\f")); gpu_fd.time += SECOND) {
		struct load load = { 0 };

		fdinfo_parse(text, &gpu_fd.info);
		for (size_t i = 0; i < MEMORY_FIGURE_COUNT; i++)
			if (value_ok(&gpu_fd.info.memory[i]) && gpu_fd.info.memory[i].number < 0)
				abort();
		last_counters_swap(&last_counters);
		last_counters_update(&last_counters, &(struct fd_key){ 0 }, &gpu_fd, &load);

		const struct value busiest = load_busiest(&load, ENGINES_ALL);
		if (value_ok(&busiest) && (busiest.number < 0 || busiest.number > 100 * PERCENT))
			abort();
	}
	return 0;
}
