/* SPDX-License-Identifier: MIT */
/* The field list of -o. */
#include "format/columns.h"

#include "util/alloc.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct schema *schema = client_schema();
	AUTO(columns_free) struct columns columns = columns_parse(schema, NULL, "index,pid");
	AUTO(freep) char *list = xstrndup((const char *)data, size);

	if (!columns_try(&columns, schema, list) && !columns.count)
		abort();
	for (size_t c = 0; c < columns.count; c++)
		if (schema->fields[columns.ids[c]].flags & INTERNAL)
			abort();
	return 0;
}
