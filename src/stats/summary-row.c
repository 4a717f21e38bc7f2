/* SPDX-License-Identifier: MIT */
#include "stats/summary-row.h"

#include "stats/summary-schema.h"
#include "util/alloc.h"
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

/* The wall clock may go back, so the coverage decides which sample is the first and the last. */
static void widen_span(struct summary_row *group, const struct value *time,
		       const struct tracked_gpu *tracked)
{
	const int64_t end = tracked->coverage.position, start = end - tracked->length;

	if (start < group->span.from) {
		group->span.from = start;
		group->start =
			value_ok(time) ? value_number(time->number - tracked->length) : *time;
	}
	if (end > group->span.to) {
		group->span.to = end;
		group->end = *time;
	}
}

static void add_gpu(struct summary_row *group, const struct value *row, struct tracked_gpu *tracked)
{
	size_t place = 0;

	while (place < group->n_gpus && group->gpus[place].tracked != tracked)
		place++;
	if (place == group->n_gpus) {
		group->gpus =
			xreserve(group->gpus, &group->capacity, place + 1, sizeof(*group->gpus));
		group->gpus[group->n_gpus++] = (struct member_gpu){ .tracked = tracked };
	}
	if (group->gpus[place].in_sample)
		return;
	group->gpus[place].in_sample = true;
	group->gpu_time += (double)tracked->length;
	group->weight = MAX(group->weight, tracked->weight);
	if (tracked->timed)
		widen_span(group, &row[SAMPLE_TIME], tracked);
}

static void add_busy_time(struct summary_row *group, const struct value *util, int64_t length)
{
	if (value_ok(util))
		group->busy_time += (double)util->number / (100 * PERCENT) * (double)length;
	if (value_ok(util) || group->busy_state == VALUE_UNSUPPORTED)
		group->busy_state = util->state;
}

void summary_row_add_row(struct summary_row *group, const struct summary_plan *plan,
			 const struct value *row, struct tracked_gpu *tracked)
{
	if (!group->labels) {
		group->labels = xcalloc(plan->n_labels + 1, sizeof(*group->labels));
		group->gauges = xcalloc(plan->n_gauges + 1, sizeof(*group->gauges));
		group->sums = xcalloc(plan->n_gauges + 1, sizeof(*group->sums));
		group->span = (struct time_range){ INT64_MAX, INT64_MIN };
	}
	for (size_t i = 0; i < plan->n_labels; i++) {
		const struct input_field *input = &plan->labels[i];

		add_label(&group->labels[i], &row[input->id], field_is_text(input->field),
			  plan->itemized);
	}
	for (size_t i = 0; i < plan->n_gauges; i++) {
		const struct input_field *input = &plan->gauges[i];

		if (group->n_rows == 0)
			group->sums[i] = row[input->id];
		else
			add_to_sum(&group->sums[i], &row[input->id], input->adds_up);
	}
	group->n_rows++;
	add_gpu(group, row, tracked);
	add_busy_time(group, &row[plan->of_clients ? CLIENT_UTIL : GPU_UTIL], tracked->length);
}

/* A wrapped command's first sample is from before it started; its last may be a rough one. */
static bool is_left_out(const struct statistic *statistic, const struct field *field,
			int64_t weight, const struct stamp *stamp, const struct segment *segment)
{
	if (segment->wraps_command && stamp->elapsed == 0)
		return true;
	return history_is_too_brief(weight, segment) && statistic->state == VALUE_OK &&
	       (field->unit == UNIT_WATTS || field->unit == UNIT_PERCENT);
}

void summary_row_end_sample(struct summary_row *group, const struct summary_plan *plan,
			    const struct stamp *stamp, const struct segment *segment)
{
	const struct value number = value_number(segment->number);

	for (size_t i = 0; i < plan->n_gauges; i++) {
		const struct input_field *input = &plan->gauges[i];

		if (!is_left_out(&group->gauges[i], input->field, group->weight, stamp, segment))
			statistic_add(&group->gauges[i], &group->sums[i], group->weight,
				      input->with_percentiles);
	}
	for (size_t i = 0; i < group->n_gpus; i++)
		group->gpus[i].in_sample = false;
	add_label(&group->segment, &number, false, false);
	group->n_samples++;
	group->missed += stamp->missed;
	group->n_rows = 0;
	group->weight = 0;
}

static bool is_timed(const struct summary_row *group)
{
	return group->span.from <= group->span.to;
}

static struct value coverage(const struct summary_row *group)
{
	double covered = 0, whole = 0;

	for (size_t i = 0; i < group->n_gpus; i++) {
		const struct tracked_gpu *tracked = group->gpus[i].tracked;

		covered += (double)tracked->covered;
		whole += (double)(tracked->coverage.whole.to - tracked->coverage.whole.from);
	}
	return whole > 0 ? value_rounded(covered / whole * 100 * PERCENT)
			 : value_missing(VALUE_PENDING);
}

static struct value gpu_value(const struct tracked_gpu *tracked, enum summary_kind kind)
{
	const struct command_usage *usage = &tracked->usage;

	switch (kind) {
	case SUMMARY_ENERGY:
		return tracked->energy.sources ? value_rounded(tracked->energy.total)
					       : value_missing(tracked->energy.reason);
	case SUMMARY_THROTTLED:
		return tracked->throttled;
	case SUMMARY_CMD_MEM:
		return command_usage_peak(usage, &usage->mem);
	case SUMMARY_CMD_SYSMEM:
		return command_usage_peak(usage, &usage->sysmem);
	default:
		return command_usage_others(usage);
	}
}

static struct value sum_of_gpus(const struct summary_row *group, const struct summary_plan *plan,
				enum summary_kind kind)
{
	/* No driver says which client used the energy. */
	struct value sum = plan->of_clients || !is_timed(group) ? value_missing(VALUE_UNSUPPORTED)
								: value_number(0);

	for (size_t i = 0; i < group->n_gpus; i++) {
		const struct value value = gpu_value(group->gpus[i].tracked, kind);

		value_add(&sum, &value);
	}
	return sum;
}

static struct value energy_source(const struct summary_row *group, const struct summary_plan *plan)
{
	const struct value energy = sum_of_gpus(group, plan, SUMMARY_ENERGY);
	unsigned int sources = 0;

	if (!value_ok(&energy))
		return energy;
	for (size_t i = 0; i < group->n_gpus; i++)
		sources |= group->gpus[i].tracked->energy.sources;
	if (sources == (FROM_COUNTER | FROM_POWER))
		return value_text("counter+integrated");
	return value_text(sources == FROM_COUNTER ? "counter" : "integrated");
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
			   const struct summary_column *column)
{
	const struct value none = value_missing(VALUE_UNSUPPORTED);
	const int input = input_of(plan, column);

	switch (column->kind) {
	case SUMMARY_LABEL ... SUMMARY_PEAK:
		return input < 0 ? none : from_input(group, plan, column->kind, (size_t)input);
	case SUMMARY_START:
		return group->start;
	case SUMMARY_END:
		return group->end;
	case SUMMARY_DURATION:
		return is_timed(group) ? value_number(group->span.to - group->span.from) : none;
	case SUMMARY_COVERAGE:
		return is_timed(group) ? coverage(group) : none;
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
	case SUMMARY_THROTTLED:
	case SUMMARY_CMD_MEM ... SUMMARY_OTHERS:
		return sum_of_gpus(group, plan, column->kind);
	case SUMMARY_NOTHING:
		break;
	}
	return none;
}

void summary_row_fill(const struct summary_row *group, const struct summary_plan *plan,
		      struct value *row)
{
	FIELD_SET_FOREACH(id, &plan->outputs)
		row[id] = output(group, plan, summary_column(id));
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
	free(group->gpus);
}
