/* SPDX-License-Identifier: MIT */
/* A line that the scanner takes gives the very same sample through jansson. */
#include <assert.h>

#include "history/recording/scanner.h"
#include "util/alloc.h"
#include "util/message.h"
#include "util/text.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void ignore(UNUSED const char *line, UNUSED bool fatal)
{
}

static void compare_tables(const struct table *a, const struct table *b)
{
	const size_t n_fields = a->schema->n_fields;

	assert(a->n_rows == b->n_rows && memcmp(&a->stamp, &b->stamp, sizeof(a->stamp)) == 0);
	for (size_t i = 0; i < a->n_rows * n_fields; i++) {
		const struct value *x = &a->cells[i], *y = &b->cells[i];

		assert(x->state == y->state && x->error == y->error);
		if (value_ok(x) && field_is_text(&a->schema->fields[i % n_fields]))
			assert(text_equal(x->text, y->text));
		else
			assert(x->number == y->number);
	}
}

static void compare(const struct header *header, struct byte_span line, const json_t *json,
		    bool with_clients)
{
	AUTO(sample_free) struct sample scanned, parsed;

	sample_init(&scanned);
	sample_init(&parsed);
	if (!scan_sample(header, line, with_clients, &scanned))
		return;
	assert(json && !json_object_get(json, "format"));
	assert(json_integer_value(json_object_get(json, "header")) == scan_header_id(line));
	assert(!header_read_sample(header, json, with_clients, &parsed));
	for (enum row_kind kind = 0; kind < ROW_KIND_COUNT; kind++)
		compare_tables(&scanned.tables[kind], &parsed.tables[kind]);
	assert(memcmp(&scanned.timeline, &parsed.timeline, sizeof(parsed.timeline)) == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct header *header = NULL, *next;

	message_divert(ignore);
	for (size_t start = 0, length; start < size; start += length + 1) {
		const uint8_t *newline = memchr(data + start, '\n', size - start);

		/* A copy of the exact size shows any read past the line. */
		length = newline ? (size_t)(newline - data) - start : size - start;
		AUTO(freep) char *bytes = memcpy(xmalloc(length ?: 1), data + start, length);
		json_auto_t *json = json_loadb(bytes, length, 0, NULL);

		for (int with_clients = 0; header && with_clients < 2; with_clients++)
			compare(header, (struct byte_span){ bytes, length }, json, with_clients);
		if (header_parse(json, &next))
			continue;
		if (header)
			header_free(header);
		header = next;
	}
	if (header)
		header_free(header);
	return 0;
}
