/* SPDX-License-Identifier: MIT */
#include "stats/summary-row.h"

#include "util/alloc.h"
#include "util/clock.h"
#include "util/text.h"

static int input_of(const struct summary_plan *plan, const struct summary_column *column)
{
	return plan->of_clients ? column->client_id : column->gpu_id;
}

static size_t find_input(const struct input_field *inputs, size_t n_inputs, size_t id)
{
	size_t place = 0;

	while (place < n_inputs && inputs[place].id != id)
		place++;
	return place;
}

static struct input_field *add_input(struct input_field *inputs, size_t *n_inputs, size_t id)
{
	const struct field *field =
		&(id < GPU_FIELD_COUNT ? gpu_schema() : client_schema())->fields[id];
	const size_t place = find_input(inputs, *n_inputs, id);

	if (place == *n_inputs)
		inputs[(*n_inputs)++] =
			(struct input_field){ id, field, field_adds_up(field), false };
	return &inputs[place];
}

void summary_plan_outputs(struct summary_plan *plan, const struct field_set *outputs)
{
	plan->outputs = *outputs;
	FIELD_SET_FOREACH(id, outputs) {
		const struct summary_column *column = summary_column(id);
		const int input = input_of(plan, column);

		if (input < 0 || column->kind > SUMMARY_PEAK)
			continue;
		if (column->kind == SUMMARY_LABEL)
			add_input(plan->labels, &plan->n_labels, (size_t)input);
		else
			add_input(plan->gauges, &plan->n_gauges, (size_t)input)->with_percentiles |=
				column->kind == SUMMARY_P95;
	}
}

static void clear_label(struct summary_label *label, bool is_text)
{
	if (is_text && value_ok(&label->value))
		free((char *)label->value.text);
	label->value = value_missing(VALUE_UNSUPPORTED);
}

/* A label has the value that all rows agree on; or the latest, if it MAY_CHANGE. */
static void add_label(struct summary_label *label, const struct value *value, bool is_text,
		      bool may_change)
{
	struct value *kept = &label->value;

	if (label->mixed || (value_ok(kept) && !value_ok(value)))
		return;
	if (value_ok(kept)) {
		if (is_text ? text_equal(kept->text, value->text) : kept->number == value->number)
			return;
		clear_label(label, is_text);
		label->mixed = !may_change;
	}
	if (!label->mixed)
		*kept = is_text && value_ok(value) ? value_text(xstrdup(value->text)) : *value;
}

static void add_to_sum(struct value *sum, const struct value *value, bool adds_up)
{
	if (adds_up || !value_ok(sum) || !value_ok(value))
		value_add(sum, value);
	else
		sum->number = MAX(sum->number, value->number);
}

/* Cut as a date is printed. */
static struct value wall_time(const struct step *step, int64_t elapsed)
{
	const int64_t time = elapsed + step->to_wall;

	return step->is_dated ? value_number(time - time % MILLISECOND)
			      : value_missing(VALUE_UNSUPPORTED);
}

/* The wall clock may go back, so the coverage decides which sample is the first and the last. */
static void widen_span(struct summary_row *group, const struct step *step, struct time_range range)
{
	if (range.from + step->to_position < group->span.from) {
		group->span.from = range.from + step->to_position;
		group->start = wall_time(step, range.from);
	}
	if (range.to + step->to_position > group->span.to) {
		group->span.to = range.to + step->to_position;
		group->end = wall_time(step, range.to);
	}
}

static void add_busy_time(struct summary_row *group, const struct value *util, int64_t length)
{
	if (value_ok(util))
		group->busy_time += (double)util->number / (100 * PERCENT) * (double)length;
	if (value_ok(util) || group->busy_state == VALUE_UNSUPPORTED)
		group->busy_state = util->state;
}

static void add_readings(struct summary_row *group, const struct summary_plan *plan,
			 const struct entry *entry, const struct tracked_gpu *tracked)
{
	/* A phase may have several turns in one step. */
	if (group->n_rows == 0 || group->last_place != entry->place) {
		for (size_t i = 0; i < plan->n_gauges; i++) {
			const struct input_field *input = &plan->gauges[i];

			if (group->n_rows == 0)
				group->sums[i] = entry->row[input->id];
			else
				add_to_sum(&group->sums[i], &entry->row[input->id], input->adds_up);
		}
		group->n_rows++;
		group->last_place = entry->place;
		group->row_weight = 0;
	}
	group->row_weight +=
		tracked->step.is_gap ? tracked->weight : range_length(entry->part->range);
	group->weight = MAX(group->weight, group->row_weight);
	group->step = MAX(group->step, tracked->weight);
	group->has_sample |= entry->part->has_sample;
}

static void add_phase(struct summary_row *group, const char *phase)
{
	const struct value name = value_text(phase ?: "");

	add_label(&group->phase, &name, true, false);
}

void summary_row_add(struct summary_row *group, const struct summary_plan *plan,
		     const struct entry *entry, struct tally *tally)
{
	const struct tracked_gpu *tracked = tally->tracked;
	const struct step *step = &tracked->step;
	const struct time_range range = entry->part->range;

	if (!group->labels) {
		group->labels = xcalloc(plan->n_labels + 1, sizeof(*group->labels));
		group->gauges = xcalloc(plan->n_gauges + 1, sizeof(*group->gauges));
		group->sums = xcalloc(plan->n_gauges + 1, sizeof(*group->sums));
		group->span = (struct time_range){ INT64_MAX, INT64_MIN };
		group->host = tracked->host;
		group->window = entry->part->window;
	}
	for (size_t i = 0; i < plan->n_labels; i++) {
		const struct input_field *input = &plan->labels[i];

		add_label(&group->labels[i], &entry->row[input->id], field_is_text(input->field),
			  plan->itemized);
	}
	add_phase(group, entry->part->phase);
	if (entry->part->has_readings)
		add_readings(group, plan, entry, tracked);
	group->gpu_time += (double)tally_add(tally, entry);
	add_busy_time(group, &entry->share.load, step->is_gap ? 0 : range_length(range));
	if (tracked->timed && !step->is_gap)
		widen_span(group, step, range);
	else if (tracked->timed && entry->part->has_sample)
		widen_span(group, step, (struct time_range){ range.to, range.to });
}

static void add_sums(struct summary_row *group, const struct summary_plan *plan, bool is_rough)
{
	for (size_t i = 0; i < plan->n_gauges; i++) {
		const struct input_field *input = &plan->gauges[i];
		struct statistic *statistic = &group->gauges[i];

		if (group->sums[i].state == VALUE_UNSUPPORTED ||
		    (is_rough && statistic->state == VALUE_OK &&
		     (input->field->unit == UNIT_WATTS || input->field->unit == UNIT_PERCENT)))
			continue;
		statistic_add(statistic, &group->sums[i], MAX(group->weight, 1),
			      input->with_percentiles);
	}
}

void summary_row_end_sample(struct summary_row *group, const struct summary_plan *plan,
			    const struct stamp *stamp, const struct segment *segment)
{
	const struct value number = value_number(segment->number);

	/* A wrapped command's first sample is from before it started; its last may be rough. */
	if (group->n_rows > 0 && !(segment->wraps_command && stamp->elapsed == 0))
		add_sums(group, plan, history_is_too_brief(group->step, segment));
	add_label(&group->segment, &number, false, false);
	if (group->has_sample) {
		group->n_samples++;
		group->missed += stamp->missed;
	}
	group->in_sample = group->has_sample = false;
	group->n_rows = 0;
	group->weight = group->step = 0;
}

static bool is_timed(const struct summary_row *group)
{
	return group->span.from <= group->span.to;
}

static struct value coverage(const struct summary_row *group, const struct summary_plan *plan)
{
	const struct tallies *gpus = &group->gpus;
	const bool has_whole_gpus = !plan->of_clients && !plan->by_run && !plan->every;
	double whole = 0;

	for (size_t i = 0; i < gpus->count; i++)
		whole += (double)(has_whole_gpus ? range_length(gpus->items[i]->tracked->whole)
						 : gpus->items[i]->length);
	return whole > 0
		       ? value_rounded(tallies_covered(gpus->items, gpus->count, plan->of_clients) /
				       whole * 100 * PERCENT)
		       : value_missing(VALUE_PENDING);
}

static struct value throttled(const struct summary_row *group, const struct summary_plan *plan)
{
	struct value sum = plan->of_clients || !is_timed(group) ? value_missing(VALUE_UNSUPPORTED)
								: value_number(0);

	for (size_t i = 0; i < group->gpus.count; i++)
		value_add(&sum, &group->gpus.items[i]->throttled);
	return sum;
}

static struct value energy(const struct summary_row *group, const struct summary_plan *plan)
{
	return is_timed(group)
		       ? tallies_energy(group->gpus.items, group->gpus.count, plan->of_clients)
		       : value_missing(VALUE_UNSUPPORTED);
}

static struct value energy_source(const struct summary_row *group, const struct summary_plan *plan)
{
	const struct value total = energy(group, plan);
	unsigned int sources = 0;

	if (!value_ok(&total))
		return total;
	if (plan->of_clients)
		return value_text("attributed");
	for (size_t i = 0; i < group->gpus.count; i++) {
		const struct tally *tally = group->gpus.items[i];

		sources |= tally->energy.sources ?: tally->tracked->energy.sources;
	}
	if (sources == (FROM_COUNTER | FROM_POWER))
		return value_text("counter+integrated");
	return value_text(sources == FROM_COUNTER ? "counter" : "integrated");
}

static const enum sample_field run_fields[] = {
	[SUMMARY_RUN_LABEL] = SAMPLE_LABEL,
	[SUMMARY_FILE] = SAMPLE_FILE,
	[SUMMARY_CMD] = SAMPLE_CMD,
	[SUMMARY_CMD_STATUS] = SAMPLE_CMD_STATUS,
};

static bool runs_differ(const struct summary_row *group, enum sample_field id)
{
	for (size_t i = 1; i < group->runs.count; i++) {
		const struct value *first = &group->runs.items[0]->run->values[id];
		const struct value *other = &group->runs.items[i]->run->values[id];

		if (id != SAMPLE_CMD_STATUS && value_ok(first) && value_ok(other)
			    ? !text_equal(first->text, other->text)
			    : !value_same_number(first, other))
			return true;
	}
	return false;
}

bool summary_row_is_mixed(const struct summary_row *group, const struct summary_plan *plan,
			  const struct summary_column *column)
{
	const int input = input_of(plan, column);

	switch (column->kind) {
	case SUMMARY_LABEL:
		return input >= 0 &&
		       group->labels[find_input(plan->labels, plan->n_labels, (size_t)input)].mixed;
	case SUMMARY_SEGMENT:
		return group->segment.mixed;
	case SUMMARY_PHASE:
		return group->phase.mixed;
	case SUMMARY_RUN_LABEL:
	case SUMMARY_FILE:
	case SUMMARY_CMD:
	case SUMMARY_CMD_STATUS:
		return runs_differ(group, run_fields[column->kind]);
	default:
		return false;
	}
}

static struct value from_input(const struct summary_row *group, const struct summary_plan *plan,
			       enum summary_kind kind, size_t input)
{
	if (kind == SUMMARY_LABEL)
		return group->labels[find_input(plan->labels, plan->n_labels, input)].value;

	const struct statistic *statistic =
		&group->gauges[find_input(plan->gauges, plan->n_gauges, input)];
	switch (kind) {
	case SUMMARY_MIN:
		return statistic_min(statistic);
	case SUMMARY_MEAN:
		return statistic_mean(statistic);
	case SUMMARY_P95:
		return statistic_percentile(statistic, 95);
	default:
		return statistic_max(statistic);
	}
}

static struct value output(const struct summary_row *group, const struct summary_plan *plan,
			   const struct over_runs *runs, const struct summary_column *column)
{
	const struct value none = value_missing(VALUE_UNSUPPORTED);
	const int input = input_of(plan, column);

	switch (column->kind) {
	case SUMMARY_LABEL ... SUMMARY_PEAK:
		return input < 0 ? none : from_input(group, plan, column->kind, (size_t)input);
	case SUMMARY_START:
		return plan->every && value_ok(&group->start) ? value_number(group->window.from)
							      : group->start;
	case SUMMARY_END:
		return group->end;
	case SUMMARY_DURATION:
		if (!is_timed(group))
			return none;
		return value_number(plan->by_run ? runs->duration : range_length(group->span));
	case SUMMARY_RUNS:
		return value_number(runs->count);
	case SUMMARY_DURATION_MEAN:
		return is_timed(group) ? value_rounded((double)runs->duration / (double)runs->count)
				       : none;
	case SUMMARY_ENERGY_MEAN:
		return runs->energy_mean;
	case SUMMARY_ENERGY_STDDEV:
		return runs->energy_stddev;
	case SUMMARY_RUN_LABEL:
	case SUMMARY_FILE:
	case SUMMARY_CMD:
	case SUMMARY_CMD_STATUS:
		return summary_row_is_mixed(group, plan, column)
			       ? none
			       : group->runs.items[0]->run->values[run_fields[column->kind]];
	case SUMMARY_PHASE:
		return value_text_is(&group->phase.value, "") ? none : group->phase.value;
	case SUMMARY_COVERAGE:
		return is_timed(group) ? coverage(group, plan) : none;
	case SUMMARY_GPU_SECONDS:
		return is_timed(group) ? value_rounded(group->gpu_time) : none;
	case SUMMARY_BUSY_SECONDS:
		if (group->busy_state != VALUE_OK)
			return value_missing(group->busy_state);
		return is_timed(group) ? value_rounded(group->busy_time) : none;
	case SUMMARY_SEGMENT:
		return group->segment.value;
	case SUMMARY_SAMPLES:
		return value_number(group->n_samples);
	case SUMMARY_MISSED:
		return value_number(group->missed);
	case SUMMARY_ENERGY_SOURCE:
		return energy_source(group, plan);
	case SUMMARY_ENERGY:
		return energy(group, plan);
	case SUMMARY_THROTTLED:
		return throttled(group, plan);
	case SUMMARY_CMD_MEM ... SUMMARY_OTHERS:
		return runs->usage[column->kind - SUMMARY_CMD_MEM];
	case SUMMARY_NOTHING:
		break;
	}
	return none;
}

void summary_row_fill(const struct summary_row *group, const struct summary_plan *plan,
		      struct value *row)
{
	const struct over_runs runs =
		tallies_over_runs(group->runs.items, group->runs.count, plan->of_clients);

	FIELD_SET_FOREACH(id, &plan->outputs)
		row[id] = output(group, plan, &runs, summary_column(id));
}

void summary_row_free(struct summary_row *group, const struct summary_plan *plan)
{
	for (size_t i = 0; i < plan->n_labels; i++)
		clear_label(&group->labels[i], field_is_text(plan->labels[i].field));
	for (size_t i = 0; i < plan->n_gauges; i++)
		statistic_free(&group->gauges[i]);
	free(group->labels);
	free(group->gauges);
	free(group->sums);
	free(group->gpus.items);
	free(group->runs.items);
	clear_label(&group->phase, true);
}
