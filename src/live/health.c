/* SPDX-License-Identifier: MIT */
#include "live/health.h"

#include "live/health-rules.h"
#include "live/sampler-jobs.h"
#include "util/alloc.h"
#include "util/message.h"

static bool is_wanted(const struct sampler *sampler)
{
	return field_set_next(&sampler->request.fields, GPU_HEALTH) <= GPU_HEALTH_DETAIL;
}

void health_add_inputs(struct sampler *sampler)
{
	if (!is_wanted(sampler))
		return;
	/* The first sample waits for these where they are rates, and load may need the clients. */
	field_set_add(&sampler->request.fields, GPU_UTIL);
	field_set_add(&sampler->request.fields, GPU_THROTTLE);
	for (size_t i = 0; i < HEALTH_SENSOR_COUNT; i++)
		field_set_add(&sampler->fields, health_sensors[i]);
	FOREACH_HEALTH_RULE(rule)
		for (size_t i = 0; i < RULE_INPUT_LIMIT && rule->inputs[i]; i++)
			field_set_add(&sampler->fields, rule->inputs[i]);
}

static bool same_model(const struct gpu_entry *a, const struct gpu_entry *b)
{
	return a->gpu.vendor_id == b->gpu.vendor_id && a->gpu.device_id == b->gpu.device_id;
}

static void note_links(struct gpu_entry *entry)
{
	const struct reading *reading = entry->result.full;
	const struct value up = reading ? reading_value(reading, reading->cells, GPU_LINKS_UP)
					: value_missing(VALUE_UNSUPPORTED);

	entry->links_up = value_number_or(&up, 0);
}

/* The verdict on a GPU must not depend on -d, so its unselected peers are asked for their links. */
static void ask_unselected_peers(struct sampler *sampler)
{
	struct gpu_entry *entries = sampler->gpu_list.entries;
	const size_t count = sampler->gpu_list.n_entries;
	AUTO(freep) bool *selected = xcalloc(count + 1, sizeof(*selected));
	struct field_set fields = { 0 };
	bool any = false;

	for (size_t i = 0; i < count; i++)
		selected[i] = entries[i].selected;
	for (size_t i = 0; i < count; i++) {
		entries[i].selected = false;
		for (size_t n = 0; n < count && !selected[i]; n++)
			entries[i].selected |= selected[n] && entries[n].links_up &&
					       same_model(&entries[i], &entries[n]);
		any |= entries[i].selected;
	}
	field_set_add(&fields, GPU_LINKS_UP);
	sampler_run_jobs(sampler, JOB_READ, &fields, 0, any);
	FOREACH_SELECTED(i, sampler)
		note_links(&entries[i]);
	for (size_t i = 0; i < count; i++)
		entries[i].selected = selected[i];
}

static int64_t usual_links(const struct gpu_list *gpu_list, const struct gpu_entry *entry)
{
	int64_t most = 0;

	for (size_t i = 0; i < gpu_list->n_entries; i++)
		if (same_model(entry, &gpu_list->entries[i]))
			most = MAX(most, gpu_list->entries[i].links_up);
	return most;
}

/* VALUE_OK, or why this process cannot judge the GPU. */
static enum value_state obstacle(const struct value *row)
{
	size_t n_denied = 0;

	if (health_is_passed_through(row) || value_is_set(&row[GPU_NVML_UNTRIED]))
		return VALUE_UNSUPPORTED;
	for (size_t i = 0; i < HEALTH_SENSOR_COUNT; i++) {
		if (value_ok(&row[health_sensors[i]]))
			return VALUE_OK;
		n_denied += row[health_sensors[i]].state == VALUE_DENIED;
	}
	/* One closed sensor, such as RAPL's, is no refusal of the GPU. */
	if (n_denied > 1)
		return VALUE_DENIED;
	/* The library has started, and gave this GPU no handle for a cause that no rule names. */
	return value_is_set(&row[GPU_NVML_HANDLE_ERROR]) ? VALUE_INVALID : VALUE_OK;
}

static enum health_level level_of(const char *cause, const struct value *row)
{
	FOREACH_HEALTH_RULE(rule)
		if (text_equal(rule->cause, cause) && health_rule_applies(rule, row))
			return rule->level;
	return HEALTH_OK;
}

static void judge(struct table *table, struct value *row)
{
	static const char *const levels[] = { "ok", "warning", "fault" };
	const bool is_broken = level_of("driver", row) || level_of("lost", row) ||
			       level_of("timeout", row) || level_of("error", row);
	enum value_state reason = is_broken ? VALUE_OK : obstacle(row);
	AUTO(buffer_free) struct buffer detail = { 0 };
	enum health_level worst = HEALTH_OK;

	FIELD_WORDS_FOREACH(cause, &gpu_schema()->fields[GPU_HEALTH_DETAIL]) {
		const enum health_level level = level_of(cause, row);

		if (level != HEALTH_OK)
			buffer_printf(&detail, "%s%s", detail.length ? "+" : "", cause);
		worst = MAX(worst, level);
	}
	/* Only a fault holds whatever the unread counts would say. */
	if (reason == VALUE_OK && worst != HEALTH_FAULT)
		reason = health_memory_failure(row);
	if (reason != VALUE_OK) {
		row[GPU_HEALTH] = row[GPU_HEALTH_DETAIL] = value_missing(reason);
		return;
	}
	row[GPU_HEALTH] = value_text(levels[worst]);
	row[GPU_HEALTH_DETAIL] = table_text(table, detail.length ? detail.data : "none");
}

static void copy_verdict(const struct sampler *sampler, const struct table *table)
{
	for (size_t r = 0; r < table->n_rows; r++) {
		struct value *row = table_row(table, r);

		if (!value_ok(&row[GPU_INDEX]))
			continue;

		const struct value *whole =
			table_row(&sampler->sample.gpus,
				  sampler->gpu_list.entries[row[GPU_INDEX].number].row);
		row[GPU_HEALTH] = whole[GPU_HEALTH];
		row[GPU_HEALTH_DETAIL] = whole[GPU_HEALTH_DETAIL];
	}
}

void health_fill(struct sampler *sampler, bool first)
{
	struct table *gpus = &sampler->sample.gpus;

	if (!is_wanted(sampler))
		return;
	FOREACH_SELECTED(i, sampler)
		note_links(&sampler->gpu_list.entries[i]);
	if (first && sampler->filter)
		ask_unselected_peers(sampler);
	FOREACH_SELECTED(i, sampler) {
		const struct gpu_entry *entry = &sampler->gpu_list.entries[i];
		struct value *row = table_row(gpus, entry->row);
		const enum value_state log = row[GPU_EVENT_FAULT].state;

		row[GPU_LINKS_USUAL] = value_number(usual_links(&sampler->gpu_list, entry));
		judge(gpus, row);
		if (log != VALUE_OK && log != VALUE_UNSUPPORTED && !sampler->request.quiet_log)
			message_once(
				"health leaves out the kernel's log, which %s; 'gpuq doctor' says more",
				log == VALUE_DENIED ? "this process may not read"
						    : "could not be read");
	}
	for (enum row_kind kind = 0; kind < ROW_KIND_COUNT; kind++)
		copy_verdict(sampler, &sampler->sample.tables[kind]);
}
