/* SPDX-License-Identifier: MIT */
/* The template of -f. */
#include "format/template.h"

#include "util/alloc.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct printer printer = { .schema = client_schema() };
	AUTO(freep) char *text = xstrndup((const char *)data, size);
	AUTO(table_free) struct table table = { .schema = printer.schema };
	AUTO(buffer_free) struct buffer out = { 0 };
	struct template_fault fault = { 0 };
	struct template *template = template_parse(printer.schema, text, &fault);

	if (!template) {
		if (fault.offset > strlen(text) || !fault.reason.length)
			abort();
		buffer_free(&fault.reason);
		return 0;
	}

	struct value *row = table_add_row(&table);
	row[CLIENT_PID] = value_number(1);
	row[CLIENT_COMM] = table_bytes(&table, (const char *)data, size);
	template_print(template, &printer, row, &out);
	template_free(template);
	if (strlen(out.data) != out.length || out.data[out.length - 1] != '\n')
		abort();
	return 0;
}
