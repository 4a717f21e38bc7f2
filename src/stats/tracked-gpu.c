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
	struct device **devices;
	size_t n_devices;
	size_t capacity;
};

void devices_needs(struct field_set *fields)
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
static bool is_same_gpu(const struct device *device, const struct value *row, size_t place)
{
	const bool by_pci = device->pci && value_ok(&row[GPU_PCI]);
	const bool by_uuid = device->uuid && value_ok(&row[GPU_UUID]);

	if (device->partition != number_or(&row[GPU_PARTITION], -1) ||
	    (by_pci && !text_equal(device->pci, row[GPU_PCI].text)) ||
	    (by_uuid && !text_equal(device->uuid, row[GPU_UUID].text)))
		return false;
	return by_pci || by_uuid || device->index == number_or(&row[GPU_INDEX], (int64_t)place);
}

static struct device *add_device(struct host *host, const struct value *row)
{
	struct device *device = xcalloc(1, sizeof(*device));

	device->host = value_ok(&row[SAMPLE_HOST]) ? xstrdup(row[SAMPLE_HOST].text) : NULL;
	device->partition = number_or(&row[GPU_PARTITION], -1);
	host->devices = xreserve(host->devices, &host->capacity, host->n_devices + 1,
				 sizeof(struct device *));
	host->devices[host->n_devices++] = device;
	return device;
}

static struct device *find_device(struct host *host, const struct value *row, size_t place)
{
	struct device *device = NULL;

	/* It is nearly always where it was in the first sample. */
	for (size_t i = 0; i < host->n_devices && !device; i++)
		if (is_same_gpu(host->devices[(place + i) % host->n_devices], row, place))
			device = host->devices[(place + i) % host->n_devices];
	if (!device)
		device = add_device(host, row);
	if (!device->pci && value_ok(&row[GPU_PCI]))
		device->pci = xstrdup(row[GPU_PCI].text);
	if (!device->uuid && value_ok(&row[GPU_UUID]))
		device->uuid = xstrdup(row[GPU_UUID].text);
	device->index = number_or(&row[GPU_INDEX], (int64_t)place);
	return device;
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

static void advance(struct device *device, const struct value *row, const struct moment *now,
		    const struct segment *segment)
{
	const bool dated = value_ok(&row[SAMPLE_TIME]);
	const bool timed = dated || value_ok(&row[SAMPLE_ELAPSED]);
	const int64_t length = timed ? timeline_add(&device->timeline, now, segment, dated) : 0;

	device->counts = length >= 0;
	if (!device->counts)
		return;
	device->timed |= timed;
	device->length = length;
	device->weight = length ?: MAX(segment->interval, 1);

	const bool is_read = has_readings(row);
	const int64_t covered = is_read && device->was_read ? length : 0;
	device->was_read = is_read;
	device->covered += covered;
	add_throttling(&device->throttled, &row[GPU_THROTTLE], covered);

	const struct value counter = trusted_counter(row, covered);
	meter_add(&device->meter, &counter, &row[GPU_POWER], covered);
}

void devices_add(struct devices *devices, const struct sample *sample,
		 const struct segment *segment)
{
	const struct moment now = moment_of(sample, segment);

	catalog_key_text(&devices->hosts, sample->gpus.stamp.host);
	if (devices->by_segment)
		catalog_key_number(&devices->hosts, segment->number);

	struct host *host = catalog_get(&devices->hosts, sizeof(*host));
	devices->of_row = xreserve(devices->of_row, &devices->capacity, sample->gpus.n_rows + 1,
				   sizeof(struct device *));
	for (size_t place = 0; place < sample->gpus.n_rows; place++) {
		const struct value *row = table_row(&sample->gpus, place);

		devices->of_row[place] = find_device(host, row, place);
		advance(devices->of_row[place], row, &now, segment);
	}
}

static void finish_device(struct device *device, bool energy_wanted)
{
	const struct timeline *timeline = &device->timeline;
	const char *host = device->host ?: "the log";
	char seconds[NUMBER_SIZE];

	meter_finish(&device->meter);
	if (timeline->n_overlapping > 0)
		message_once(
			"%s: %" PRIu64
			" samples are left out, since others cover their time; '-g segment' keeps runs apart",
			host, timeline->n_overlapping);
	if (timeline->set_back)
		message_once(
			"%s: a run starts in an earlier one's time, and counts too, as if the wall clock was set back; if files were joined, name each instead",
			host);
	if (timeline->stepped)
		message_once(
			"%s: the wall clock was stepped; durations and energy do not follow it",
			host);
	if (energy_wanted && device->meter.sources && device->meter.left_out > 0) {
		unit_format(seconds, unit_info(UNIT_SECONDS, false), device->meter.left_out);
		message_once("%s: the energy of GPU %" PRId64
			     " leaves out %s s, for which it gave neither a counter nor its power",
			     host, device->index, seconds);
	}
}

void devices_finish(struct devices *devices, bool energy_wanted)
{
	for (size_t i = 0; i < devices->hosts.n_items; i++) {
		const struct host *host = devices->hosts.items[i];

		for (size_t j = 0; j < host->n_devices; j++)
			finish_device(host->devices[j], energy_wanted);
	}
}

static void free_device(struct device *device)
{
	free(device->host);
	free(device->pci);
	free(device->uuid);
	timeline_free(&device->timeline);
	share_free(&device->share);
	free(device);
}

void devices_free(struct devices *devices)
{
	for (size_t i = 0; i < devices->hosts.n_items; i++) {
		struct host *host = devices->hosts.items[i];

		for (size_t j = 0; j < host->n_devices; j++)
			free_device(host->devices[j]);
		free(host->devices);
	}
	catalog_free(&devices->hosts);
	free(TAKE(devices->of_row));
}
