/* SPDX-License-Identifier: MIT */
#include "chart/chart.h"

#include <inttypes.h>

#include "format/columns.h"
#include "history/history.h"
#include "model/gpu.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/message.h"
#include "util/text.h"

#define DEFAULT_FIELDS "util,mem.used,power,temp,freq"
/* The end of the year 9999; well below it, sums of times cannot overflow. */
#define LAST_TIME (INT64_C(253402300800) * SECOND)

/* An integrated GPU may lack a default field, and then gets the nearest other field instead. */
static const struct fallback {
	size_t id;
	size_t replaces;
} fallbacks[] = {
	{ GPU_SYSMEM_USED, GPU_MEM_USED },
	{ GPU_POWER_PACKAGE, GPU_POWER },
};

void track_init(struct track *track, const struct panel_list *list,
		const struct retention *retention)
{
	*track = (struct track){
		.panels = xcalloc(list->n_ids, sizeof(*track->panels)),
		.n_panels = list->n_ids,
	};
	for (size_t i = 0; i < list->n_ids; i++)
		panel_init(&track->panels[i], list->schema, list->ids[i], retention);
}

static bool follows_on(const struct track *track, const struct arrival *arrival)
{
	return track->span.to && arrival->time > track->latest.time && !arrival->missed &&
	       !history_is_gap(arrival->time - track->latest.time,
			       arrival->interval + arrival->waited);
}

void track_add(struct track *track, const struct value *row, const struct arrival *arrival)
{
	const int64_t since = follows_on(track, arrival) ? track->latest.time : arrival->time;

	track->latest = (struct reach){ since, arrival->time,
					arrival->time - since ?: MAX(arrival->interval, 1) };
	if (arrival->precedes_command)
		track->latest.weight = 0;
	for (size_t i = 0; i < track->n_panels; i++)
		panel_add(&track->panels[i], row, track->latest);
	track->span = time_range_join(track->span,
				      (struct time_range){ arrival->time, arrival->time + 1 });
}

void track_free(struct track *track)
{
	for (size_t i = 0; i < track->n_panels; i++)
		panel_free(&track->panels[i]);
	free(track->panels);
}

const struct panel *track_panel(const struct track *track, size_t id)
{
	for (size_t i = 0; i < track->n_panels; i++)
		if (track->panels[i].id == id)
			return &track->panels[i];
	return NULL;
}

struct time_range time_range_join(struct time_range a, struct time_range b)
{
	if (a.from == a.to)
		return b;
	if (b.from == b.to)
		return a;
	return (struct time_range){ MIN(a.from, b.from), MAX(a.to, b.to) };
}

bool chart_can_draw(const struct field *field)
{
	return field->type == TYPE_NUMBER &&
	       (field->role == ROLE_GAUGE || field->role == ROLE_COUNTER);
}

static void add_field(struct chart *chart, const struct columns *columns, size_t id)
{
	chart->ids[chart->n_ids++] = id;
	for (size_t i = 0; i < ARRAY_SIZE(fallbacks); i++) {
		if (fallbacks[i].replaces != id || field_set_has(&columns->named, id) ||
		    field_set_has(&columns->fields, fallbacks[i].id))
			continue;
		chart->ids[chart->n_ids++] = fallbacks[i].id;
		field_set_add(&chart->fallbacks, fallbacks[i].id);
	}
}

void chart_init(struct chart *chart, const char *fields, const struct retention *retention)
{
	AUTO(columns_free)
	struct columns columns = columns_parse(gpu_schema(), fields, DEFAULT_FIELDS);

	for (size_t i = 0; i < columns.count; i++) {
		const struct field *field = &gpu_schema()->fields[columns.ids[i]];

		if (!chart_can_draw(field) && field_set_has(&columns.named, columns.ids[i]))
			die(STATUS_USAGE, "'%s' is not a reading that can be drawn%s", field->name,
			    text_after(field->name, "throttle") ? "; the chart of freq marks it"
								: "");
	}
	*chart = (struct chart){
		.ids = xcalloc(2 * columns.count, sizeof(*chart->ids)),
		.retention = *retention,
	};
	for (size_t i = 0; i < columns.count; i++)
		if (chart_can_draw(&gpu_schema()->fields[columns.ids[i]]))
			add_field(chart, &columns, columns.ids[i]);
	if (!chart->n_ids)
		die(STATUS_USAGE, "'%s' matches no reading that can be drawn", fields);
	chart->n_drawn = chart->n_ids;
}

void chart_keep(struct chart *chart, size_t id)
{
	for (size_t i = 0; i < chart->n_ids; i++)
		if (chart->ids[i] == id)
			return;
	chart->ids = xreallocarray(chart->ids, chart->n_ids + 1, sizeof(*chart->ids));
	chart->ids[chart->n_ids++] = id;
}

void chart_free(struct chart *chart)
{
	for (size_t i = 0; i < chart->n_gpus; i++) {
		struct chart_gpu *gpu = &chart->gpus[i];

		free(gpu->host);
		free(gpu->pci);
		free(gpu->name);
		track_free(&gpu->track);
		series_free(&gpu->phases);
		buffer_free(&gpu->footer);
	}
	free(chart->gpus);
	free(chart->ids);
	phase_names_free(&chart->phase_names);
	gpu_ids_free(&chart->gpu_ids);
}

void chart_needs(const struct chart *chart, struct field_set *fields)
{
	field_set_add(fields, GPU_INDEX);
	field_set_add(fields, GPU_PCI);
	field_set_add(fields, GPU_NAME);
	field_set_add(fields, GPU_TYPE);
	for (size_t i = 0; i < chart->n_ids; i++)
		panel_needs(chart->ids[i], fields);
}

static const char *text_or_empty(const struct value *row, size_t id)
{
	return value_ok(&row[id]) ? row[id].text : "";
}

/* An empty TEXT replaces nothing. */
static void keep_text(char **kept, const char *text)
{
	if (*kept && (!*text || text_equal(*kept, text)))
		return;
	free(*kept);
	*kept = xstrdup(text);
}

/* A log may name no GPU at all, and then a row's PLACE in its sample serves as the index. */
static void add_gpu(struct chart *chart, const struct value *row, size_t place)
{
	const struct panel_list list = { gpu_schema(), chart->ids, chart->n_ids };
	struct chart_gpu *gpu;

	if (chart->n_gpus == GPU_LIMIT)
		die(STATUS_USAGE,
		    "more than %d GPUs to draw; choose some with -d, --since or --until",
		    GPU_LIMIT);
	chart->gpus = xreserve(chart->gpus, &chart->capacity, chart->n_gpus + 1, sizeof(*gpu));
	gpu = &chart->gpus[chart->n_gpus++];
	*gpu = (struct chart_gpu){
		.host = xstrdup(text_or_empty(row, SAMPLE_HOST)),
		.pci = xstrdup(text_or_empty(row, GPU_PCI)),
		.index = value_number_or(&row[GPU_INDEX], (int64_t)place),
		.partition = value_number_or(&row[GPU_PARTITION], -1),
		.segment = chart->gpu_ids.by_segment ? chart->segment : 0,
		.phases.retention = chart->retention,
	};
	chart->has_many_hosts |= !text_equal(gpu->host, chart->gpus[0].host);
	track_init(&gpu->track, &list, &chart->retention);
}

static bool is_on_axis(int64_t time)
{
	return time >= 0 && time < LAST_TIME;
}

/* The wall clock places a segment, and elapsed time its samples, so a clock step moves none. */
static bool place_on_axis(struct chart *chart, const struct stamp *stamp,
			  const struct segment *segment)
{
	if (!is_on_axis(stamp->time) || !is_on_axis(stamp->elapsed))
		return false;
	if (segment->number != chart->segment) {
		chart->segment = segment->number;
		/* Runs that have no dates are laid end to end. */
		chart->origin = stamp->time ? stamp->time - stamp->elapsed : chart->span.to;
	}
	if (!is_on_axis(chart->origin + stamp->elapsed))
		return false;
	chart->arrival = (struct arrival){
		.time = chart->origin + stamp->elapsed,
		.interval = segment->interval,
		.waited = stamp->waited,
		.missed = stamp->missed > stamp->waited / MAX(segment->interval, 1),
		.precedes_command = segment->wraps_command && !stamp->elapsed,
	};
	return true;
}

static void add_row(struct chart *chart, struct chart_gpu *gpu, const struct value *row,
		    const struct sample *sample)
{
	gpu->shares_memory |= value_text_is(&row[GPU_TYPE], "integrated") &&
			      value_number_or(&row[GPU_SYSMEM_TOTAL], -1) >=
				      value_number_or(&row[GPU_MEM_TOTAL], 0);
	track_add(&gpu->track, row, &chart->arrival);
	phases_add(&gpu->phases, &chart->phase_names, sample, gpu->track.latest);
}

bool chart_add(struct chart *chart, const struct sample *sample, const struct segment *segment)
{
	const struct table *gpus = &sample->gpus;

	if (gpus->n_rows && !value_ok(&table_row(gpus, 0)[SAMPLE_ELAPSED])) {
		message_once("a log that has no column of times cannot be drawn");
		return false;
	}
	/* The rates of so brief a sample would be drawn as a spike that never was. */
	chart->left_out =
		segment->number == chart->segment &&
		history_is_too_brief(chart->origin + gpus->stamp.elapsed - chart->arrival.time,
				     segment);
	field_set_merge(&chart->given, &segment->fields);
	if (!chart->left_out && !place_on_axis(chart, &gpus->stamp, segment)) {
		message_once("samples dated before 1970 or after 9999 are not drawn");
		return false;
	}
	gpu_ids_assign(&chart->gpu_ids, gpus, segment->number);
	for (size_t i = 0; i < gpus->n_rows; i++) {
		const struct value *row = table_row(gpus, i);
		const size_t id = chart->gpu_ids.of_row[i];

		if (id == chart->n_gpus)
			add_gpu(chart, row, i);
		keep_text(&chart->gpus[id].name, text_or_empty(row, GPU_NAME));
		if (!chart->left_out)
			add_row(chart, &chart->gpus[id], row, sample);
	}
	chart->span = time_range_join(
		chart->span, (struct time_range){ chart->arrival.time, chart->arrival.time + 1 });
	return true;
}

static bool has_readings(const struct chart_gpu *gpu, size_t id)
{
	return !series_is_empty(&track_panel(&gpu->track, id)->actual);
}

static const struct fallback *find_fallback(const struct chart *chart, const struct panel *panel)
{
	for (size_t i = 0; i < ARRAY_SIZE(fallbacks); i++)
		if (fallbacks[i].id == panel->id && field_set_has(&chart->fallbacks, panel->id))
			return &fallbacks[i];
	return NULL;
}

bool chart_shows(const struct chart *chart, const struct chart_gpu *gpu, const struct panel *panel)
{
	const struct fallback *fallback = find_fallback(chart, panel);

	if (series_is_empty(&panel->actual) || panel >= gpu->track.panels + chart->n_drawn)
		return false;
	return !fallback || !has_readings(gpu, fallback->replaces) ||
	       (panel->id == GPU_SYSMEM_USED && gpu->shares_memory);
}

const struct panel *chart_panel(const struct chart *chart, const struct chart_gpu *gpu,
				size_t place)
{
	const struct panel *panel = &gpu->track.panels[place];

	if (find_fallback(chart, panel))
		return NULL;
	if (place + 1 < chart->n_drawn && find_fallback(chart, panel + 1) &&
	    chart_shows(chart, gpu, panel + 1))
		return panel + 1;
	return chart_shows(chart, gpu, panel) ? panel : NULL;
}

struct time_range chart_span_of(const struct chart *chart, const struct chart_gpu *gpu)
{
	struct time_range span = gpu->track.span;

	for (size_t i = 0; i < chart->n_gpus; i++) {
		const struct chart_gpu *other = &chart->gpus[i];

		if (other->segment == gpu->segment && text_equal(other->host, gpu->host))
			span = time_range_join(span, other->track.span);
	}
	return span;
}

void chart_gpu_title(const struct chart_gpu *gpu, bool with_host, struct buffer *out)
{
	if (with_host && *gpu->host)
		buffer_printf(out, "%s  ", gpu->host);
	buffer_printf(out, "GPU %" PRId64, gpu->index);
	if (gpu->partition >= 0)
		buffer_printf(out, " partition %" PRId64, gpu->partition);
	if (*gpu->name || *gpu->pci)
		buffer_printf(out, "  %s", *gpu->name ? gpu->name : gpu->pci);
	if (gpu->segment)
		buffer_printf(out, "  segment %" PRId64, gpu->segment);
}

static bool has_fallback(const struct chart *chart, const struct chart_gpu *gpu, size_t id)
{
	for (size_t i = 0; i < ARRAY_SIZE(fallbacks); i++)
		if (fallbacks[i].replaces == id &&
		    field_set_has(&chart->fallbacks, fallbacks[i].id))
			return has_readings(gpu, fallbacks[i].id);
	return false;
}

void chart_gpu_absences(const struct chart *chart, const struct chart_gpu *gpu, struct buffer *out)
{
	const char *before = "no readings: ";

	for (size_t i = 0; i < chart->n_drawn; i++) {
		const struct panel *panel = &gpu->track.panels[i];

		if (!series_is_empty(&panel->actual) || find_fallback(chart, panel) ||
		    has_fallback(chart, gpu, panel->id))
			continue;
		buffer_printf(out, "%s%s (%s)", before, panel->field->name,
			      field_set_has(&chart->given, panel->id)
				      ? value_state_name(panel->latest.state)
				      : "not recorded");
		before = ", ";
	}
}
