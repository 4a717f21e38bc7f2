/* SPDX-License-Identifier: MIT */
#include "top/gpu-history.h"

#include "live/health-rules.h"
#include "overview/gpu-text.h"
#include "top/kept-row.h"
#include "util/alloc.h"
#include "util/text.h"

#define CAUSE_COUNT (THROTTLE_OTHER + 1)
#define FIGURES "util,mem.used,sysmem.used,power,temp"
#define DETAILS                                                                            \
	"driver.version,pcie.gen,pcie.width,pcie.gen.max,pcie.width.max,fan,fan.rpm,freq," \
	"freq.max,freq.mem,util.render,util.compute,util.copy,util.video,util.decode,"     \
	"util.encode,util.enhance"

struct gpu_record {
	struct value *latest;
	struct series causes[CAUSE_COUNT]; /* each is empty while it does not throttle */
};

void gpu_history_init(struct gpu_history *history, struct chart *chart, bool details)
{
	AUTO(columns_free)
	struct columns kept = columns_parse(gpu_schema(), details ? "+" DETAILS : NULL, FIGURES);

	*history = (struct gpu_history){ .columns = columns_parse(gpu_schema(), NULL, DETAILS) };
	history->shown = history->columns.fields;
	gpu_text_needs(&history->shown);
	FIELD_SET_FOREACH(id, &history->shown)
		columns_add(&history->columns, id);
	FOREACH_HEALTH_RULE(rule)
		for (size_t i = 0; i < RULE_INPUT_LIMIT && rule->inputs[i]; i++)
			columns_add(&history->columns, rule->inputs[i]);
	for (size_t i = 0; i < kept.count; i++)
		if (chart_can_draw(&gpu_schema()->fields[kept.ids[i]]))
			chart_keep(chart, kept.ids[i]);
}

static void add_causes(struct gpu_record *record, const struct value *causes, struct reach reach)
{
	for (int i = 0; i < CAUSE_COUNT && value_ok(causes); i++) {
		char name[THROTTLE_CAUSES_SIZE];

		if (strstr(causes->text,
			   throttle_causes(&(struct throttle){ .causes = 1U << i }, name)))
			series_add(&record->causes[i], reach, 1);
	}
}

void gpu_history_add(struct gpu_history *history, const struct sample *sample,
		     const struct chart *chart)
{
	history->gpus = xreserve(history->gpus, &history->capacity, chart->n_gpus + 1,
				 sizeof(*history->gpus));
	for (size_t i = 0; i < sample->gpus.n_rows; i++) {
		const struct value *row = table_row(&sample->gpus, i);
		const size_t gpu = chart->gpu_ids.of_row[i];
		struct gpu_record *record = &history->gpus[gpu];

		if (gpu == history->n_gpus) {
			history->gpus[history->n_gpus++] = (struct gpu_record){ 0 };
			for (int cause = 0; cause < CAUSE_COUNT; cause++)
				record->causes[cause].retention = chart->retention;
		}
		kept_row_update(&record->latest, &history->columns, row);
		if (!chart->left_out && !value_text_is(&row[GPU_THROTTLE], "none"))
			add_causes(record, &row[GPU_THROTTLE], chart->gpus[gpu].track.latest);
	}
}

void gpu_history_free(struct gpu_history *history)
{
	for (size_t i = 0; i < history->n_gpus; i++) {
		kept_row_free(history->gpus[i].latest, &history->columns);
		for (int cause = 0; cause < CAUSE_COUNT; cause++)
			series_free(&history->gpus[i].causes[cause]);
	}
	free(history->gpus);
	columns_free(&history->columns);
}

static void take_means(struct shown_row *row, const struct track *track, struct time_range span)
{
	for (const struct panel *panel = track->panels; panel < track->panels + track->n_panels;
	     panel++) {
		int64_t mean;

		if (!series_mean(&panel->actual, span, &mean))
			continue;
		/* A link's generation and width have no mean. */
		row->values[panel->id] = value_number(
			panel->field->unit == UNIT_NONE ? series_range(&panel->actual, span).high
							: mean);
		if (!range_is_empty(panel->ceilings))
			row->values[panel_ceiling_id(panel)] = value_number(panel->ceilings.high);
	}
}

void gpu_history_row(const struct gpu_history *history, const struct chart *chart, size_t gpu,
		     const struct viewport *viewport, struct shown_row *row)
{
	const struct gpu_record *record = &history->gpus[gpu];
	struct throttle throttle = { 0 };

	*row = (struct shown_row){ 0 };
	for (size_t i = 0; i < history->columns.count; i++) {
		const size_t id = history->columns.ids[i];

		if (viewport->follows ||
		    (gpu_schema()->fields[id].flags & (CONSTANT | INTERNAL)) == CONSTANT)
			row->values[id] = record->latest[i];
	}
	if (viewport->follows)
		return;
	take_means(row, &chart->gpus[gpu].track, viewport->shown);
	for (int i = 0; i < CAUSE_COUNT; i++)
		if (!range_is_empty(series_range(&record->causes[i], viewport->shown)))
			throttle.causes |= 1U << i;
	row->values[GPU_THROTTLE] = value_text(throttle_causes(&throttle, row->causes));
}
