/* SPDX-License-Identifier: MIT */
#include "stats/tracked-gpu.h"

#include <inttypes.h>

#include "util/alloc.h"
#include "util/clock.h"
#include "util/message.h"
#include "util/text.h"

/* Intel's energy register wraps unseen if this much is used between two readings. */
#define INTEL_COUNTER_RANGE (262000 * JOULE)
#define INTEL_HIGHEST_LIMIT (600 * WATT)
/* Counters and sensors are too coarse to say more of a shorter time than its share of a step. */
#define SLOW_EDGE (100 * MILLISECOND)

void tracked_gpus_needs(struct field_set *fields)
{
	static const enum gpu_field ids[] = { GPU_INDEX,     GPU_PCI,	GPU_VENDOR,
					      GPU_PARTITION, GPU_STATE, GPU_UTIL };

	for (size_t i = 0; i < ARRAY_SIZE(ids); i++)
		field_set_add(fields, ids[i]);
}

/* False for a GPU that was asleep, lost or left alone. */
static bool has_readings(const struct value *row)
{
	const struct schema *schema = gpu_schema();

	if (row[GPU_UTIL].state == VALUE_IDLE)
		return false;
	if (value_ok(&row[GPU_STATE]))
		return text_equal(row[GPU_STATE].text, "active");
	for (size_t id = GPU_UTIL; id < schema->n_fields; id++)
		if (value_ok(&row[id]) && !(schema->fields[id].flags & CONSTANT))
			return true;
	return false;
}

/* ROW's energy counter, unless it may have wrapped in a step of LENGTH. */
static struct value trusted_counter(const struct value *row, int64_t length)
{
	const int64_t limit = value_number_or(&row[GPU_POWER_LIMIT], 0) ?: INTEL_HIGHEST_LIMIT;

	if ((double)limit * (double)length / SECOND > INTEL_COUNTER_RANGE &&
	    value_ok(&row[GPU_VENDOR]) && text_equal(row[GPU_VENDOR].text, "intel"))
		return value_missing(VALUE_INVALID);
	return row[GPU_ENERGY];
}

/*
 * The part of the step just added, from FROM to TO, that a wrapped command used. Before its start
 * and after its end a GPU draws what the reading on that side says, and often far less.
 */
static double energy_fraction(const struct tracked_gpu *tracked, const struct value *power,
			      int64_t from, int64_t to)
{
	const struct energy_total *energy = &tracked->energy;
	const struct time_range inside = tracked->step.range;
	const int64_t before = inside.from - from, after = to - inside.to;

	if (before + after < SLOW_EDGE || energy->unshared_sources != FROM_COUNTER ||
	    energy->stakes != energy->step_stake || !value_ok(power) ||
	    !value_ok(&tracked->last_power))
		return (double)range_length(inside) / (double)(to - from);

	const double outside = ((double)tracked->last_power.number * (double)before +
				(double)power->number * (double)after) /
			       SECOND;
	return 1 - MIN(MAX(outside / energy->unshared, 0), 1);
}

static int64_t clip(int64_t elapsed, const struct timeline *timeline)
{
	return MIN(MAX(elapsed, timeline->started ?: INT64_MIN), timeline->ended ?: INT64_MAX);
}

static void advance(struct tracked_gpu *tracked, const struct value *row,
		    const struct sample_time *now, const struct segment *segment,
		    const struct timeline *timeline)
{
	struct coverage *coverage = &tracked->coverage;
	const int64_t last_position = coverage->position;
	const bool dated = value_ok(&row[SAMPLE_TIME]);
	const bool timed = dated || value_ok(&row[SAMPLE_ELAPSED]);
	const int64_t length = timed ? coverage_add(coverage, now, segment, dated) : 0;

	tracked->counts = length >= 0;
	if (!tracked->counts)
		return;

	const int64_t moved =
		timed && tracked->timed ? MAX(coverage->position - last_position, 0) : 0;
	const bool is_read = has_readings(row);
	struct step *step = &tracked->step;

	*step = (struct step){
		.range = { clip(now->elapsed - moved, timeline), clip(now->elapsed, timeline) },
		.to_wall = now->time - now->elapsed,
		.to_position = coverage->position - now->elapsed,
		.is_dated = dated,
		.is_gap = length == 0,
		.is_covered = length > 0 && is_read && tracked->was_read,
	};
	if (timed) {
		const int64_t position = step->range.to + step->to_position;

		tracked->whole.from =
			tracked->timed ? MIN(tracked->whole.from, position) : position;
		tracked->whole.to = tracked->timed ? MAX(tracked->whole.to, position) : position;
	}
	tracked->timed |= timed;
	tracked->n_samples++;
	tracked->weight = length ?: MAX(segment->interval, 1);
	tracked->was_read = is_read;

	const int64_t covered = step->is_covered ? length : 0;
	const struct value counter = trusted_counter(row, covered);

	energy_total_add(&tracked->energy, &counter, &row[GPU_POWER], covered);
	if (covered > 0)
		step->energy_fraction = energy_fraction(tracked, &row[GPU_POWER],
							now->elapsed - covered, now->elapsed);
	tracked->last_power = row[GPU_POWER];
}

static void add_gpu(struct tracked_gpus *gpus, const struct value *row)
{
	struct tracked_gpu *tracked = xcalloc(1, sizeof(*tracked));

	tracked->host = value_ok(&row[SAMPLE_HOST]) ? xstrdup(row[SAMPLE_HOST].text) : NULL;
	tracked->partition = value_number_or(&row[GPU_PARTITION], -1);
	gpus->by_id = xreserve(gpus->by_id, &gpus->capacity, gpus->count + 1,
			       sizeof(struct tracked_gpu *));
	gpus->by_id[gpus->count++] = tracked;
}

void tracked_gpus_add(struct tracked_gpus *gpus, const struct sample *sample,
		      const struct segment *segment, int64_t run)
{
	const struct sample_time now = sample_time_of(sample, segment);

	gpu_ids_assign(&gpus->ids, &sample->gpus, run);
	for (size_t place = 0; place < sample->gpus.n_rows; place++) {
		const struct value *row = table_row(&sample->gpus, place);

		if (gpus->ids.of_row[place] == gpus->count)
			add_gpu(gpus, row);

		struct tracked_gpu *tracked = tracked_gpu_at(gpus, place);
		const struct sample_time read_at = sample_time_of_row(now, row);

		tracked->index = value_number_or(&row[GPU_INDEX], (int64_t)place);
		advance(tracked, row, &read_at, segment, &sample->timeline);
	}
}

static void finish_gpu(struct tracked_gpu *tracked, bool energy_wanted, bool load_wanted)
{
	const struct coverage *coverage = &tracked->coverage;
	const char *host = tracked->host ?: "the log";
	char seconds[NUMBER_SIZE];

	energy_total_finish(&tracked->energy);
	if (coverage->n_overlapping > 0)
		message_once(
			"%s: %" PRIu64
			" samples are left out, since others cover their time; '-g segment' keeps runs apart",
			host, coverage->n_overlapping);
	if (coverage->set_back)
		message_once(
			"%s: a run starts in an earlier one's time, and counts too, as if the wall clock was set back; if files were joined, name each instead",
			host);
	if (coverage->stepped)
		message_once(
			"%s: the wall clock was stepped; durations and energy do not follow it",
			host);
	if (energy_wanted)
		sharing_explain_energy(&tracked->sharing, host, tracked->index,
				       tracked->energy.sources);
	if (load_wanted)
		sharing_explain_load(&tracked->sharing, host, tracked->index);
	if (energy_wanted && tracked->energy.sources && tracked->energy.left_out > 0) {
		unit_format(seconds, unit_info(UNIT_SECONDS, false), tracked->energy.left_out);
		message_once("%s: the energy of GPU %" PRId64
			     " leaves out %s s, for which it gave neither a counter nor its power",
			     host, tracked->index, seconds);
	}
}

void tracked_gpus_finish(struct tracked_gpus *gpus, bool energy_wanted, bool load_wanted)
{
	for (size_t id = 0; id < gpus->count; id++)
		finish_gpu(gpus->by_id[id], energy_wanted, load_wanted);
}

void tracked_gpus_free(struct tracked_gpus *gpus)
{
	for (size_t id = 0; id < gpus->count; id++) {
		struct tracked_gpu *tracked = gpus->by_id[id];

		free(tracked->host);
		coverage_free(&tracked->coverage);
		free(tracked);
	}
	free(gpus->by_id);
	gpu_ids_free(&gpus->ids);
}
