/* SPDX-License-Identifier: MIT */
/* The text of a DRM descriptor's fdinfo, and the rates that two such texts give. */
#include "live/clients/load-ledger.h"

#include <string.h>

#include "util/alloc.h"
#include "util/clock.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(freep) char *texts = xstrndup((const char *)data, size);
	AUTO(ledger_free) struct ledger ledger = { 0 };
	struct handle handle = { 0 };
	char *rest = texts;

	/* A form feed starts the next reading. */
	for (char *text; (text = strsep(&rest, "\f")); handle.time += SECOND) {
		struct load load = { 0 };

		fdinfo_parse(text, &handle.info);
		for (size_t i = 0; i < MEMORY_FIGURE_COUNT; i++)
			if (value_ok(&handle.info.memory[i]) && handle.info.memory[i].number < 0)
				abort();
		ledger_turn(&ledger);
		ledger_charge(&ledger, &(struct account_key){ 0 }, &handle, &load);

		const struct value busiest = load_busiest(&load, ENGINES_ALL);
		if (value_ok(&busiest) && (busiest.number < 0 || busiest.number > 100 * PERCENT))
			abort();
	}
	return 0;
}
