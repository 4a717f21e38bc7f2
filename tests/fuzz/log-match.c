/* SPDX-License-Identifier: MIT */
/* The first line of a log that is handed to --append, as each format reads it. */
#include "format/format.h"
#include "util/alloc.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(freep) char *line = xstrndup((const char *)data, size);
	struct printer printer = {
		.schema = gpu_schema(),
		.columns = columns_parse(gpu_schema(), "time,mem.used,name", NULL),
		.no_header = true,
	};

	for (size_t i = 0; i < format_count(); i++) {
		const struct format *format = format_require(format_name(i));

		if (format->match)
			format->match(&printer, line);
	}
	columns_free(&printer.columns);
	return 0;
}
