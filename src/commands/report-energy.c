/* SPDX-License-Identifier: MIT */
#include "commands/report-energy.h"

#include "format/columns.h"
#include "format/human.h"
#include "format/shorten.h"
#include "stats/summary.h"
#include "util/alloc.h"
#include "util/text.h"

#define PHASE_WIDTH 32
#define FIGURE_WIDTH 12
#define LISTED_PHASES 20

static struct summary *new_summary(void)
{
	AUTO(columns_free)
	struct columns columns =
		columns_parse(summary_schema(), NULL, "phase,duration,coverage,energy");
	struct summary *summary = summary_new("partition,phase", false, 0);

	summary_want(summary, &columns.fields, false);
	return summary;
}

void chart_energy_add(struct chart_energy *energy, const struct chart *chart,
		      const struct sample *sample, const struct segment *segment)
{
	struct sample one = { .gpus = sample->gpus,
			      .clients = sample->clients,
			      .timeline = sample->timeline };

	energy->summaries = xreserve(energy->summaries, &energy->capacity, chart->n_gpus + 1,
				     sizeof(struct summary *));
	while (energy->count < chart->n_gpus)
		energy->summaries[energy->count++] = new_summary();
	one.gpus.n_rows = 1;
	one.clients.n_rows = 0;
	for (size_t i = 0; i < sample->gpus.n_rows; i++) {
		one.gpus.cells = table_row(&sample->gpus, i);
		summary_add(energy->summaries[chart->gpu_ids.of_row[i]], &one, segment);
	}
}

static const struct value *cell(const struct table *rows, size_t row, const char *name)
{
	return &table_row(rows, row)[schema_require(rows->schema, name)];
}

/* As in a summary's table, a small energy stays in joules. */
static void add_quantity(struct buffer *out, enum unit unit, int64_t number)
{
	char joules[NUMBER_SIZE];

	if (unit != UNIT_JOULES || human_is_large(unit, number)) {
		human_add(out, unit, number);
		return;
	}
	unit_format(joules, &(struct unit_info){ "J", JOULE, 1, .drops_zeros = true }, number);
	buffer_printf(out, "%s J", joules);
}

static void add_figure(struct buffer *out, enum unit unit, const struct value *value)
{
	AUTO(buffer_free) struct buffer text = { 0 };

	if (value_ok(value))
		add_quantity(&text, unit, value->number);
	buffer_printf(out, "%*s", FIGURE_WIDTH, text.data ?: "-");
}

static void add_phases(struct buffer *out, const struct table *rows)
{
	const size_t n_listed = MIN(rows->n_rows, LISTED_PHASES);

	buffer_printf(out, "%-*s%*s%*s\n", PHASE_WIDTH, "phase", FIGURE_WIDTH, "duration",
		      FIGURE_WIDTH, "energy");
	for (size_t i = 0; i < n_listed; i++) {
		const struct value *phase = cell(rows, i, "phase");
		AUTO(buffer_free) struct buffer name = { 0 };

		buffer_add_text(&name, value_ok(phase) ? phase->text : "-");
		shorten_text(&name, PHASE_WIDTH, false);
		buffer_add_text(out, name.data);
		buffer_repeat(out, ' ', PHASE_WIDTH - utf8_width(name.data, name.length));
		add_figure(out, UNIT_SECONDS, cell(rows, i, "duration"));
		add_figure(out, UNIT_JOULES, cell(rows, i, "energy"));
		buffer_add_char(out, '\n');
	}
	if (rows->n_rows > n_listed)
		buffer_printf(out, "and %zu more, which 'report -g phase' lists\n",
			      rows->n_rows - n_listed);
}

static void add_total(struct buffer *out, const struct table *rows)
{
	struct value total = value_number(0);
	double duration = 0, covered = 0;
	bool any = false;

	for (size_t i = 0; i < rows->n_rows; i++) {
		const double length = (double)value_number_or(cell(rows, i, "duration"), 0);

		duration += length;
		if (value_ok(cell(rows, i, "energy"))) {
			covered += length * (double)value_number_or(cell(rows, i, "coverage"), 0) /
				   PERCENT;
			value_add(&total, cell(rows, i, "energy"));
			any = true;
		}
	}
	if (!any || !value_ok(&total))
		return;
	buffer_add_text(out, "energy used: ");
	add_quantity(out, UNIT_JOULES, total.number);
	if (covered < 99.5 * duration)
		buffer_printf(out, ", in the %.0f%% of the time that has readings",
			      covered / duration);
	buffer_add_char(out, '\n');
}

void chart_energy_finish(struct chart_energy *energy, struct chart *chart)
{
	for (size_t i = 0; i < energy->count; i++) {
		const struct table *rows = summary_finish(energy->summaries[i], SIZE_MAX);
		struct chart_gpu *gpu = &chart->gpus[i];

		add_total(&gpu->footer, rows);
		if (!series_is_empty(&gpu->phases))
			add_phases(&gpu->footer, rows);
		summary_free(energy->summaries[i]);
	}
	free(energy->summaries);
}
