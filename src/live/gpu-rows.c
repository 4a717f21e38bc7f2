/* SPDX-License-Identifier: MIT */
#include "live/gpu-rows.h"

#include <inttypes.h>

#include "drivers/driver.h"
#include "linux/sysroot.h"
#include "live/event-counts.h"
#include "live/health.h"
#include "util/message.h"

static const struct {
	const char *name;
	enum value_state reason;
} states[] = {
	[GPU_IS_ACTIVE] = { "active", VALUE_IDLE },
	[GPU_IS_ASLEEP] = { "asleep", VALUE_ASLEEP },
	[GPU_IS_LOST] = { "lost", VALUE_LOST },
	[GPU_IS_TIMEOUT] = { "timeout", VALUE_TIMEOUT },
	[GPU_IS_ERROR] = { "error", VALUE_INVALID },
};

bool discovery_gives(enum gpu_field field)
{
	return field == GPU_INDEX || field == GPU_PCI || field == GPU_PCI_ID ||
	       field == GPU_VENDOR || field == GPU_DRIVER || field == GPU_CARD ||
	       field == GPU_RENDER;
}

static bool is_asked_of_drivers(size_t field)
{
	return field >= SAMPLE_FIELD_COUNT && field < GPU_FIELD_COUNT && !discovery_gives(field) &&
	       field != GPU_STATE && field != GPU_PARTITION && field != GPU_CLIENTS &&
	       field != GPU_CLIENTS_COMPUTE && !is_log_field(field) && !is_health_field(field);
}

static bool has_flag(size_t field, enum field_flag flag)
{
	return gpu_schema()->fields[field].flags & flag;
}

void gpu_rows_add_inputs(struct field_set *fields)
{
	if (field_set_has(fields, GPU_MEM_FREE) || field_set_has(fields, GPU_MEM_PERCENT)) {
		field_set_add(fields, GPU_MEM_USED);
		field_set_add(fields, GPU_MEM_TOTAL);
	}
}

static void open_cache(struct gpu_entry *entry, size_t index)
{
	const struct gpu *gpu = &entry->gpu;
	struct table *known = &entry->cache.known;
	const bool first = !known->schema;
	char text[PCI_ADDRESS_SIZE];

	entry->cache.is_open = true;
	entry->cache.generation = entry->generation;
	entry->cache.peeked = entry->cache.settled = (struct field_set){ 0 };
	/* A GPU that has gone keeps its name. */
	if (!first && !entry->present)
		return;
	known->schema = gpu_schema();
	table_reset(known, &(struct stamp){ 0 });

	struct value *row = table_add_row(known);
	row[GPU_INDEX] = value_number(index);
	if (gpu->on_pci)
		row[GPU_PCI] = table_text(known, pci_address_format(text, &gpu->address));
	if (gpu->vendor_id && gpu->device_id) {
		snprintf(text, sizeof(text), "%04x:%04x", gpu->vendor_id, gpu->device_id);
		row[GPU_PCI_ID] = table_text(known, text);
	}
	if (gpu->vendor[0])
		row[GPU_VENDOR] = table_text(known, gpu->vendor);
	if (gpu->driver[0])
		row[GPU_DRIVER] = table_text(known, gpu->driver);
	if (gpu->card >= 0 || gpu->accel >= 0) {
		snprintf(text, sizeof(text), "%s%d", gpu->card >= 0 ? "card" : "accel",
			 gpu->card >= 0 ? gpu->card : gpu->accel);
		row[GPU_CARD] = table_text(known, text);
	}
	if (gpu->render >= 0) {
		snprintf(text, sizeof(text), "renderD%d", gpu->render);
		row[GPU_RENDER] = table_text(known, text);
	}
}

struct job gpu_rows_job(struct gpu_entry *entry, size_t index, const struct field_set *fields)
{
	struct job job = { .kind = JOB_READ, .generation = entry->generation, .gpu = entry->gpu };

	if (!entry->cache.is_open || entry->cache.generation != entry->generation)
		open_cache(entry, index);
	FIELD_SET_FOREACH(field, fields) {
		if (!is_asked_of_drivers(field))
			continue;
		if (!field_set_has(&entry->cache.peeked, field))
			field_set_add(&job.peek_fields, field);
		if (!field_set_has(&entry->cache.settled, field))
			field_set_add(&job.read_fields, field);
	}
	/* Only a reading shows that a GPU which sysfs calls active has fallen off the bus. */
	if (field_set_has(fields, GPU_STATE))
		field_set_add(&job.read_fields, GPU_STATE);
	return job;
}

static struct value peeked_value(const struct job_result *result, enum gpu_field field)
{
	return result->peek ? reading_value(result->peek, result->peek->cells, field)
			    : value_missing(VALUE_UNSUPPORTED);
}

static struct value read_value(const struct job_result *result, enum gpu_field field)
{
	return result->full ? reading_value(result->full, result->full->cells, field)
			    : value_missing(states[result->state].reason);
}

static struct value with_own_text(struct table *table, enum gpu_field field, struct value value)
{
	return value_ok(&value) && field_is_text(&gpu_schema()->fields[field])
		       ? table_text(table, value.text)
		       : value;
}

static struct value live_value(const struct job_result *result, enum gpu_field field)
{
	const struct value peeked = peeked_value(result, field), read = read_value(result, field);

	if (value_ok(&read) || (read.error && read.state == states[result->state].reason))
		return read;
	if (result->state == GPU_IS_LOST || result->state == GPU_IS_TIMEOUT)
		return value_missing(states[result->state].reason);
	return value_ok(&peeked) || (read.state == VALUE_UNSUPPORTED && !read.error) ? peeked
										     : read;
}

static struct value constant_value(struct gpu_entry *entry, enum gpu_field field)
{
	const struct job_result *result = &entry->result;
	struct value *known = &table_row(&entry->cache.known, 0)[field];

	if (result->peek && !field_set_has(&entry->cache.peeked, field)) {
		field_set_add(&entry->cache.peeked, field);
		*known = with_own_text(&entry->cache.known, field, peeked_value(result, field));
	}
	if (field_set_has(&entry->cache.settled, field))
		return *known;

	const struct value read = read_value(result, field);
	if (value_ok(&read))
		*known = with_own_text(&entry->cache.known, field, read);
	if (value_ok(&read) ||
	    (read.state == VALUE_UNSUPPORTED && result->full->outcome == VALUE_OK))
		field_set_add(&entry->cache.settled, field);
	if (value_ok(known) || read.state == VALUE_UNSUPPORTED)
		return *known;

	/* What sysfs does not say of a GPU's identity, waking it would not either. */
	const bool sysfs_only = !driver_for(&entry->gpu)->library || field == GPU_NUMA;
	if (!result->full && has_flag(field, IDENTITY) && sysfs_only &&
	    field_set_has(&entry->cache.peeked, field))
		return *known;
	return read;
}

static void derive_memory(struct value *row)
{
	const struct value used = row[GPU_MEM_USED], total = row[GPU_MEM_TOTAL];
	struct value unused = value_ok(&used) ? total : used, percent = unused;

	if (value_ok(&used) && value_ok(&total)) {
		unused = percent = value_missing(VALUE_INVALID);
		if (total.number > 0 && used.number <= total.number) {
			unused = value_number(total.number - used.number);
			percent = value_number(100.0 * PERCENT * used.number / total.number);
		}
	}
	if (value_ok(&used) && value_ok(&total) && used.number > total.number)
		row[GPU_MEM_USED] = value_missing(VALUE_INVALID);
	if (!value_ok(&row[GPU_MEM_FREE]))
		row[GPU_MEM_FREE] = unused;
	if (!value_ok(&row[GPU_MEM_PERCENT]))
		row[GPU_MEM_PERCENT] = percent;
}

/* A link that runs at some speed or width shows that card and slot allow as much. */
static void raise_limit(struct value *limit, struct value current)
{
	if (value_ok(limit) && value_ok(&current))
		limit->number = MAX(limit->number, current.number);
}

/* A partition has its GPU's identity, but none of the readings that are of the whole. */
static void add_partition_row(const struct gpu_entry *entry, const struct cell *cells,
			      struct table *table)
{
	struct value *row = table_add_row(table);
	const struct value *whole = table_row(table, entry->row);

	for (size_t field = SAMPLE_FIELD_COUNT; field < GPU_FIELD_COUNT; field++) {
		if (cells[field].tried)
			row[field] = with_own_text(table, field,
						   reading_value(entry->reading, cells, field));
		else if (has_flag(field, IDENTITY) && field != GPU_UUID)
			row[field] = whole[field];
	}
	derive_memory(row);
}

static void pass_on_note(const struct reading *reading)
{
	const char *note = reading ? reading_text(reading, reading->note) : NULL;

	if (note)
		message_once("%s", note);
}

void gpu_rows_add(struct gpu_entry *entry, const struct field_set *fields, struct table *table)
{
	const struct job_result *result = &entry->result;
	const struct value *known = table_row(&entry->cache.known, 0);

	entry->state = result->state;
	entry->reading = result->full;
	entry->row = table->n_rows;
	pass_on_note(result->peek);
	pass_on_note(result->full);
	if (result->state == GPU_IS_ERROR && !(result->full && result->full->note))
		message_once("every reading of GPU %" PRId64
			     " failed with an error; look for the cause in the kernel log",
			     known[GPU_INDEX].number);

	struct value *row = table_add_row(table);
	for (size_t field = SAMPLE_FIELD_COUNT; field < GPU_STATE; field++)
		if (discovery_gives(field))
			row[field] = known[field];
	row[GPU_STATE] = value_text(states[result->state].name);
	FIELD_SET_FOREACH(field, fields) {
		if (!is_asked_of_drivers(field))
			continue;
		row[field] = has_flag(field, CONSTANT)
				     ? constant_value(entry, field)
				     : with_own_text(table, field, live_value(result, field));
	}
	if (row[GPU_TEMP].state == VALUE_UNSUPPORTED && field_set_has(fields, GPU_TEMP) &&
	    !row[GPU_TEMP].error)
		row[GPU_TEMP] = read_value(result, GPU_TEMP_HOTSPOT);
	derive_memory(row);
	raise_limit(&row[GPU_PCIE_GEN_MAX], row[GPU_PCIE_GEN]);
	raise_limit(&row[GPU_PCIE_WIDTH_MAX], row[GPU_PCIE_WIDTH]);
	if (value_ok(&row[GPU_PCIE_WIDTH_DUE]) && value_ok(&row[GPU_PCIE_WIDTH_MAX]))
		row[GPU_PCIE_WIDTH_DUE].number =
			MIN(row[GPU_PCIE_WIDTH_DUE].number, row[GPU_PCIE_WIDTH_MAX].number);

	const bool partitioned = result->full && (result->full->extras & WANT_PARTITIONS);
	entry->n_partition_rows =
		partitioned ? MIN(result->full->n_partitions, PARTITION_LIMIT) : 0;
	for (size_t i = 0; i < entry->n_partition_rows; i++)
		add_partition_row(entry, result->full->partitions[i], table);
}

static const char *source_in(const struct reading *reading, enum gpu_field field)
{
	return reading ? reading_text(reading, reading->cells[field].source) : NULL;
}

const char *gpu_rows_source(const struct job_result *result, enum gpu_field field)
{
	const struct value peeked = peeked_value(result, field), read = read_value(result, field);

	if (sysroot_is_mac())
		return source_in(result->full, field);
	if (discovery_gives(field))
		return "sysfs";
	if (is_log_field(field))
		return "/dev/kmsg";
	if (is_health_field(field))
		return "the other fields; 'gpuq doctor' shows each check";
	if (field == GPU_STATE)
		return "power/runtime_status";
	if (value_ok(&peeked) && !value_ok(&read))
		return source_in(result->peek, field);
	if ((field == GPU_MEM_FREE || field == GPU_MEM_PERCENT) && !value_ok(&read))
		return "mem.used and mem.total";
	if (field == GPU_TEMP && read.state == VALUE_UNSUPPORTED &&
	    read_value(result, GPU_TEMP_HOTSPOT).state == VALUE_OK)
		return "temp.hotspot, as there is no edge sensor";
	return source_in(result->full, field) ?: source_in(result->peek, field);
}
