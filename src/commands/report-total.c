/* SPDX-License-Identifier: MIT */
#include "commands/report-total.h"

#include "format/human.h"
#include "stats/statistic.h"
#include "util/terminal.h"
#include "util/text.h"

static bool wants_total(const struct options *options, int fd)
{
	/* A partition's energy is in its GPU's, and rows that are not shown are in no total. */
	return (!options->format || text_equal(options->format, "table")) && !options->append &&
	       !options->write && !options->no_header && !options->partitions && !options->where &&
	       options->limit < 0 && terminal_probe(fd).width;
}

void print_with_total(const struct options *options, struct pipeline *pipeline, struct table *rows,
		      int fd)
{
	const size_t id = schema_require(rows->schema, "energy"), n_rows = rows->n_rows;
	size_t n_known = 0;
	double total = 0;

	for (size_t place = 0; place < n_rows; place++) {
		total += (double)value_number_or(&table_row(rows, place)[id], 0);
		n_known += value_ok(&table_row(rows, place)[id]);
	}
	if (!pipeline_emit(pipeline, rows) || n_known < 2 || !wants_total(options, fd))
		return;

	AUTO(buffer_free) struct buffer line = { 0 };
	buffer_add_text(&line, "Total energy: ");
	human_add(&line, UNIT_JOULES, value_rounded(total).number);
	if (n_known < n_rows)
		buffer_printf(&line, ", in the %zu of %zu rows that have one", n_known, n_rows);
	buffer_add_char(&line, '\n');
	write_all(fd, line.data, line.length);
}
