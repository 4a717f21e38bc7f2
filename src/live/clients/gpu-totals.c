/* SPDX-License-Identifier: MIT */
#include "live/clients/gpu-totals.h"

#include <errno.h>

#include "drivers/generic.h"

#define LOAD_SOURCE "/proc/PID/fdinfo, summed over clients"
#define COUNT_SOURCE "/proc/PID/fd"

/* One GPU and its part of the accounting. */
struct total {
	const struct accounting *accounting;
	const struct gpu_entry *entry;
	const struct client *clients;
	size_t n_clients;
	const struct field_set *wanted;
	enum value_state state; /* VALUE_OK, or why a sum over CLIENTS would be too small */
};

static bool wants_counts(const struct field_set *wanted)
{
	return field_set_has(wanted, GPU_CLIENTS) || field_set_has(wanted, GPU_CLIENTS_COMPUTE);
}

static bool was_read(const struct gpu_entry *entry)
{
	if (entry->state == GPU_IS_ASLEEP)
		return generic_naps(&entry->gpu);
	return (entry->state == GPU_IS_ACTIVE || entry->state == GPU_IS_ERROR) &&
	       !entry->left_alone;
}

/* The classes to sum for FIELD; none if the driver has given the field, or fdinfo could not. */
static unsigned int classes_needed(const struct gpu_entry *entry, const struct field_set *wanted,
				   const struct value *row, enum gpu_field field)
{
	if (!field_set_has(wanted, field) || !entry->clients->engines || !was_read(entry) ||
	    (row[field].state != VALUE_UNSUPPORTED && row[field].state != VALUE_DENIED))
		return 0;

	const unsigned int classes = gpu_clients_load_classes(entry, field);
	return classes & entry->clients->engines ? classes : 0;
}

bool gpu_totals_need_scan(const struct gpu_entry *entry, const struct field_set *wanted,
			  const struct table *gpus)
{
	if (entry->clients->readable != VALUE_OK)
		return false;
	for (enum gpu_field field = GPU_UTIL; field <= GPU_UTIL_ENHANCE; field++)
		if (classes_needed(entry, wanted, table_row(gpus, entry->row), field))
			return true;
	return wants_counts(wanted);
}

/* Recent drivers leave out the processes of other namespaces. Older ones show the host's pids. */
static enum value_state list_state(const struct total *total)
{
	if (total->accounting->state != VALUE_OK)
		return total->accounting->state;
	for (size_t i = 0; i < total->n_clients; i++)
		if (!total->clients[i].holder &&
		    !scan_result_find(&total->accounting->result, total->clients[i].pid))
			return VALUE_OK;
	return total->accounting->result.visibility.namespaced ? VALUE_DENIED : VALUE_OK;
}

static enum value_state total_state(const struct total *total)
{
	const struct scan_result *result = &total->accounting->result;
	enum value_state state = VALUE_OK;

	if (total->entry->clients->readable != VALUE_OK)
		return total->entry->clients->readable;
	if (total->entry->clients->driver->library)
		return list_state(total);
	if (total->accounting->state != VALUE_OK)
		return total->accounting->state;
	if (result->n_stuck)
		return VALUE_TIMEOUT;
	for (size_t i = 0; i < total->n_clients && state != VALUE_TIMEOUT; i++)
		if (total->clients[i].state != VALUE_OK)
			state = total->clients[i].state;
	if (state != VALUE_OK)
		return state;
	if (result->error == -ENOENT)
		return VALUE_UNSUPPORTED;
	return scan_result_is_partial(result) ? VALUE_DENIED : VALUE_OK;
}

static void put_total(const struct total *total, struct value *row, enum gpu_field field,
		      struct value value, const char *source)
{
	if (!field_set_has(total->wanted, field))
		return;
	row[field] = value;
	total->entry->clients->sources[field] = source;
}

/* PARTITIONS has a bit for each partition to count on; 0 stands for the whole GPU. */
static void fill_counts(const struct total *total, struct value *row, uint64_t partitions)
{
	const struct vendor_library *library = total->entry->clients->driver->library;
	const char *source = library ? library->list_source : COUNT_SOURCE;
	struct value all = value_number(0), computing = value_number(0);

	for (size_t i = 0; i < total->n_clients; i++) {
		const struct client *client = &total->clients[i];

		if (client_is_idle(client) || (partitions && !(client->partitions & partitions)))
			continue;
		all.number++;
		if (client->kinds & (KIND_COMPUTE | KIND_MPS))
			computing.number++;
		else if (client->listed ? !client->kinds : !client->load.n_engines)
			computing.state = VALUE_UNSUPPORTED;
	}
	if (total->state != VALUE_OK)
		all = computing = value_missing(total->state);
	put_total(total, row, GPU_CLIENTS, all, source);
	put_total(total, row, GPU_CLIENTS_COMPUTE, computing, source);
}

/* With no client the load is 0, wherever a client's work would have shown. */
static struct value load_of_none(const struct total *total, unsigned int classes)
{
	const struct gpu_entry *entry = total->entry;
	/* ROCm's work would not show, and an empty proc is a copy that lacks the processes. */
	const bool counts_all = entry->clients->engines_certain && !gpu_clients_use_kfd(entry) &&
				total->accounting->result.n_processes;

	if (classes & entry->clients->engines_seen || (classes == ENGINES_ALL && counts_all))
		return value_number(0);
	return value_missing(VALUE_UNSUPPORTED);
}

static bool has_bound(const struct gpu_entry *entry)
{
	return entry->reading && value_ok(&entry->reading->load_bound);
}

static void fill_bound(const struct total *total, struct value *row)
{
	if (has_bound(total->entry) &&
	    (row[GPU_UTIL].state == VALUE_UNSUPPORTED || row[GPU_UTIL].state == VALUE_DENIED))
		put_total(total, row, GPU_UTIL,
			  value_number(total->entry->reading->load_bound.number),
			  "time out of the idle state, an upper bound");
}

/* Returns whether any load was filled. */
static bool fill_loads(const struct total *total, struct value *row)
{
	bool shows_engines = false, has_queues = false, filled = false;
	struct load load = { 0 };

	for (size_t i = 0; i < total->n_clients; i++) {
		load_merge(&load, &total->clients[i].load);
		shows_engines |= total->clients[i].shows_engines;
		has_queues |= total->clients[i].has_queues;
	}
	for (size_t i = 0; shows_engines && i < load.n_engines; i++)
		total->entry->clients->engines_seen |= load.engines[i].class;
	/* With no counter in sight yet, the driver may have none or have them switched off. */
	if (!total->entry->clients->engines_seen &&
	    (total->state == VALUE_OK ? total->n_clients : !total->entry->clients->engines_certain))
		return false;

	for (enum gpu_field field = GPU_UTIL; field <= GPU_UTIL_ENHANCE; field++) {
		const unsigned int classes =
			classes_needed(total->entry, total->wanted, row, field);
		struct value sum = value_missing(total->state);

		if (total->state == VALUE_OK)
			sum = total->n_clients ? load_busiest(&load, classes)
					       : load_of_none(total, classes);
		if (!classes || sum.state == VALUE_UNSUPPORTED ||
		    (has_queues && classes & ENGINES_OF_KFD))
			continue;
		if (field == GPU_UTIL && sum.state == VALUE_DENIED && has_bound(total->entry))
			continue;
		put_total(total, row, field, sum, LOAD_SOURCE);
		filled = true;
	}
	return filled;
}

/* Returns whether any field was filled. */
static bool fill_gpu(const struct total *total, struct table *gpus)
{
	const struct gpu_entry *entry = total->entry;

	fill_counts(total, table_row(gpus, entry->row), 0);
	for (size_t i = 1; i <= entry->n_partition_rows; i++) {
		struct value *row = table_row(gpus, entry->row + i);

		if (value_ok(&row[GPU_PARTITION]))
			fill_counts(total, row, partition_bit(row[GPU_PARTITION].number));
	}
	return (total->entry->clients->scanned && fill_loads(total, table_row(gpus, entry->row))) ||
	       wants_counts(total->wanted);
}

bool gpu_totals_fill(const struct accounting *accounting, const struct field_set *wanted,
		     bool lists_clients, struct table *gpus)
{
	const struct gpu_list *gpu_list = accounting->gpu_list;
	bool partial = false;

	for (size_t gpu = 0, next = 0; gpu < gpu_list->n_entries; gpu++) {
		struct total total = { .accounting = accounting,
				       .entry = &gpu_list->entries[gpu],
				       .wanted = wanted };

		for (; next < accounting->n_clients && accounting->clients[next].gpu == gpu; next++)
			if (!total.n_clients++)
				total.clients = &accounting->clients[next];
		if (!total.entry->selected)
			continue;
		total.state = total_state(&total);
		if (fill_gpu(&total, gpus) || lists_clients)
			partial |= total.state == VALUE_DENIED && total.entry->clients->scanned;
		fill_bound(&total, table_row(gpus, total.entry->row));
	}
	return partial;
}
