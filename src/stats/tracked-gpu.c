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

/*
 * The share of the step before ROW in which the clock was held down. A cause that has no counter
 * holds for the whole step, and so does the hardware's slowdown, which not every driver counts.
 */
static struct value throttled_share(const struct value *row)
{
	static const struct {
		const char *cause;
		enum gpu_field share;
	} counted[] = { { "power", GPU_THROTTLE_POWER }, { "thermal", GPU_THROTTLE_THERMAL } };
	const struct value *throttle = &row[GPU_THROTTLE], *detail = &row[GPU_THROTTLE_DETAIL];
	struct value share = value_ok(throttle) ? value_number(0) : *throttle;
	size_t n_explained = 0, n_causes = 0;

	if (value_ok(throttle) && !text_equal(throttle->text, "none"))
		for (const char *c = throttle->text; *c; c++)
			n_causes += c == throttle->text || *c == '+';
	for (size_t i = 0; i < ARRAY_SIZE(counted); i++) {
		const struct value *own = &row[counted[i].share];

		if (!value_ok(own))
			continue;
		share = value_number(MAX(value_number_or(&share, 0), own->number));
		n_explained += n_causes && text_has_word(throttle->text, "+", counted[i].cause);
	}
	if (n_explained < n_causes || (n_causes && value_ok(detail) && strstr(detail->text, "hw_")))
		return value_number(100 * PERCENT);
	return share;
}

static void add_throttling(struct value *total, const struct value *row, int64_t length)
{
	const struct value share = throttled_share(row);

	if (!value_ok(&share) || length == 0) {
		if (total->state == VALUE_UNSUPPORTED)
			total->state = value_ok(&share) ? VALUE_PENDING : share.state;
		return;
	}
	total->state = VALUE_OK;
	total->number += (int64_t)((double)length * (double)MIN(share.number, 100 * PERCENT) /
				   (100 * PERCENT));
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

static void advance(struct tracked_gpu *tracked, const struct value *row,
		    const struct sample_time *now, const struct segment *segment)
{
	const bool dated = value_ok(&row[SAMPLE_TIME]);
	const bool timed = dated || value_ok(&row[SAMPLE_ELAPSED]);
	const int64_t length = timed ? coverage_add(&tracked->coverage, now, segment, dated) : 0;

	tracked->counts = length >= 0;
	if (!tracked->counts)
		return;
	tracked->timed |= timed;
	tracked->length = length;
	tracked->weight = length ?: MAX(segment->interval, 1);

	const bool is_read = has_readings(row);
	const int64_t covered = is_read && tracked->was_read ? length : 0;
	tracked->was_read = is_read;
	tracked->covered += covered;
	add_throttling(&tracked->throttled, row, covered);

	const struct value counter = trusted_counter(row, covered);
	energy_total_add(&tracked->energy, &counter, &row[GPU_POWER], covered);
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
		      const struct segment *segment)
{
	const struct sample_time now = sample_time_of(sample, segment);

	gpu_ids_assign(&gpus->ids, &sample->gpus, segment->number);
	for (size_t place = 0; place < sample->gpus.n_rows; place++) {
		const struct value *row = table_row(&sample->gpus, place);

		if (gpus->ids.of_row[place] == gpus->count)
			add_gpu(gpus, row);

		struct tracked_gpu *tracked = tracked_gpu_at(gpus, place);
		const struct sample_time read_at = sample_time_of_row(now, row);

		tracked->index = value_number_or(&row[GPU_INDEX], (int64_t)place);
		advance(tracked, row, &read_at, segment);
	}
}

static void finish_gpu(struct tracked_gpu *tracked, bool energy_wanted)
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
	if (energy_wanted && tracked->energy.sources && tracked->energy.left_out > 0) {
		unit_format(seconds, unit_info(UNIT_SECONDS, false), tracked->energy.left_out);
		message_once("%s: the energy of GPU %" PRId64
			     " leaves out %s s, for which it gave neither a counter nor its power",
			     host, tracked->index, seconds);
	}
}

void tracked_gpus_finish(struct tracked_gpus *gpus, bool energy_wanted)
{
	for (size_t id = 0; id < gpus->count; id++)
		finish_gpu(gpus->by_id[id], energy_wanted);
}

void tracked_gpus_free(struct tracked_gpus *gpus)
{
	for (size_t id = 0; id < gpus->count; id++) {
		struct tracked_gpu *tracked = gpus->by_id[id];

		free(tracked->host);
		coverage_free(&tracked->coverage);
		command_usage_free(&tracked->usage);
		free(tracked);
	}
	free(gpus->by_id);
	gpu_ids_free(&gpus->ids);
}
