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

struct host {
	struct tracked_gpu **tracked_gpus;
	size_t n_devices;
	size_t capacity;
};

void tracked_gpus_needs(struct field_set *fields)
{
	static const enum gpu_field ids[] = { GPU_INDEX,     GPU_PCI,	GPU_VENDOR,
					      GPU_PARTITION, GPU_STATE, GPU_UTIL };

	for (size_t i = 0; i < ARRAY_SIZE(ids); i++)
		field_set_add(fields, ids[i]);
}

static int64_t number_or(const struct value *value, int64_t fallback)
{
	return value_ok(value) ? value->number : fallback;
}

/* An index may name another card after a reboot, so it is the last thing to go by. */
static bool is_same_gpu(const struct tracked_gpu *tracked, const struct value *row, size_t place)
{
	const bool by_pci = tracked->pci && value_ok(&row[GPU_PCI]);
	const bool by_uuid = tracked->uuid && value_ok(&row[GPU_UUID]);

	if (tracked->partition != number_or(&row[GPU_PARTITION], -1) ||
	    (by_pci && !text_equal(tracked->pci, row[GPU_PCI].text)) ||
	    (by_uuid && !text_equal(tracked->uuid, row[GPU_UUID].text)))
		return false;
	return by_pci || by_uuid || tracked->index == number_or(&row[GPU_INDEX], (int64_t)place);
}

static struct tracked_gpu *add_device(struct host *host, const struct value *row)
{
	struct tracked_gpu *tracked = xcalloc(1, sizeof(*tracked));

	tracked->host = value_ok(&row[SAMPLE_HOST]) ? xstrdup(row[SAMPLE_HOST].text) : NULL;
	tracked->partition = number_or(&row[GPU_PARTITION], -1);
	host->tracked_gpus = xreserve(host->tracked_gpus, &host->capacity, host->n_devices + 1,
				      sizeof(struct tracked_gpu *));
	host->tracked_gpus[host->n_devices++] = tracked;
	return tracked;
}

static struct tracked_gpu *find_device(struct host *host, const struct value *row, size_t place)
{
	struct tracked_gpu *tracked = NULL;

	/* It is nearly always where it was in the first sample. */
	for (size_t i = 0; i < host->n_devices && !tracked; i++)
		if (is_same_gpu(host->tracked_gpus[(place + i) % host->n_devices], row, place))
			tracked = host->tracked_gpus[(place + i) % host->n_devices];
	if (!tracked)
		tracked = add_device(host, row);
	if (!tracked->pci && value_ok(&row[GPU_PCI]))
		tracked->pci = xstrdup(row[GPU_PCI].text);
	if (!tracked->uuid && value_ok(&row[GPU_UUID]))
		tracked->uuid = xstrdup(row[GPU_UUID].text);
	tracked->index = number_or(&row[GPU_INDEX], (int64_t)place);
	return tracked;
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

static void add_throttling(struct value *total, const struct value *throttle, int64_t length)
{
	if (!value_ok(throttle) || length == 0) {
		if (total->state == VALUE_UNSUPPORTED)
			total->state = value_ok(throttle) ? VALUE_PENDING : throttle->state;
		return;
	}
	total->state = VALUE_OK;
	if (!text_equal(throttle->text, "none"))
		total->number += length;
}

/* ROW's energy counter, unless it may have wrapped in a step of LENGTH. */
static struct value trusted_counter(const struct value *row, int64_t length)
{
	const int64_t limit = number_or(&row[GPU_POWER_LIMIT], 0) ?: INTEL_HIGHEST_LIMIT;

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
	add_throttling(&tracked->throttled, &row[GPU_THROTTLE], covered);

	const struct value counter = trusted_counter(row, covered);
	energy_total_add(&tracked->energy_total, &counter, &row[GPU_POWER], covered);
}

void tracked_gpus_add(struct tracked_gpus *tracked_gpus, const struct sample *sample,
		      const struct segment *segment)
{
	const struct sample_time now = sample_time_of(sample, segment);

	map_key_text(&tracked_gpus->hosts, sample->gpus.stamp.host);
	if (tracked_gpus->by_segment)
		map_key_number(&tracked_gpus->hosts, segment->number);

	struct host *host = map_get(&tracked_gpus->hosts, sizeof(*host));
	tracked_gpus->of_row = xreserve(tracked_gpus->of_row, &tracked_gpus->capacity,
					sample->gpus.n_rows + 1, sizeof(struct tracked_gpu *));
	for (size_t place = 0; place < sample->gpus.n_rows; place++) {
		const struct value *row = table_row(&sample->gpus, place);

		tracked_gpus->of_row[place] = find_device(host, row, place);
		advance(tracked_gpus->of_row[place], row, &now, segment);
	}
}

static void finish_device(struct tracked_gpu *tracked, bool energy_wanted)
{
	const struct coverage *coverage = &tracked->coverage;
	const char *host = tracked->host ?: "the log";
	char seconds[NUMBER_SIZE];

	energy_total_finish(&tracked->energy_total);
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
	if (energy_wanted && tracked->energy_total.sources && tracked->energy_total.left_out > 0) {
		unit_format(seconds, unit_info(UNIT_SECONDS, false),
			    tracked->energy_total.left_out);
		message_once("%s: the energy of GPU %" PRId64
			     " leaves out %s s, for which it gave neither a counter nor its power",
			     host, tracked->index, seconds);
	}
}

void tracked_gpus_finish(struct tracked_gpus *tracked_gpus, bool energy_wanted)
{
	for (size_t i = 0; i < tracked_gpus->hosts.n_items; i++) {
		const struct host *host = tracked_gpus->hosts.items[i];

		for (size_t j = 0; j < host->n_devices; j++)
			finish_device(host->tracked_gpus[j], energy_wanted);
	}
}

static void free_device(struct tracked_gpu *tracked)
{
	free(tracked->host);
	free(tracked->pci);
	free(tracked->uuid);
	coverage_free(&tracked->coverage);
	command_usage_free(&tracked->usage);
	free(tracked);
}

void tracked_gpus_free(struct tracked_gpus *tracked_gpus)
{
	for (size_t i = 0; i < tracked_gpus->hosts.n_items; i++) {
		struct host *host = tracked_gpus->hosts.items[i];

		for (size_t j = 0; j < host->n_devices; j++)
			free_device(host->tracked_gpus[j]);
		free(host->tracked_gpus);
	}
	map_free(&tracked_gpus->hosts);
	free(TAKE(tracked_gpus->of_row));
}
