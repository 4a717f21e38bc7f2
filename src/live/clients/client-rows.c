/* SPDX-License-Identifier: MIT */
#include "live/clients/client-rows.h"

#include "linux/sysroot.h"
#include "live/clients/activity.h"
#include "util/clock.h"
#include "util/parse.h"
#include "util/text.h"

static const uint16_t detail_fields[DETAIL_COUNT] = {
	[DETAIL_UID] = CLIENT_UID,	     [DETAIL_USER] = CLIENT_USER,
	[DETAIL_COMM] = CLIENT_COMM,	     [DETAIL_COMMAND] = CLIENT_COMMAND,
	[DETAIL_ARGV0] = CLIENT_ARGV0,	     [DETAIL_CONTAINER] = CLIENT_CONTAINER,
	[DETAIL_POD] = CLIENT_POD,	     [DETAIL_UNIT] = CLIENT_UNIT,
	[DETAIL_POD_NAME] = CLIENT_POD_NAME, [DETAIL_POD_NAMESPACE] = CLIENT_POD_NAMESPACE,
	[DETAIL_JOB] = CLIENT_JOB,
};

static const uint16_t memory_fields[MEMORY_FIGURE_COUNT] = {
	[MEMORY_USED] = CLIENT_MEM_USED,
	[MEMORY_ALLOCATED] = CLIENT_MEM_ALLOC,
	[MEMORY_SHARED] = CLIENT_MEM_SHARED,
	[MEMORY_SYSTEM_USED] = CLIENT_SYSMEM_USED,
	[MEMORY_SYSTEM_ALLOCATED] = CLIENT_SYSMEM_ALLOC,
};

struct row_writer {
	const struct accounting *accounting;
	const struct sampler_request *request;
	struct sample *sample;
	int64_t n_cpus;

	const struct gpu_entry *entry;
	const struct client *client;
	struct value *row;
};

unsigned int client_rows_details(const struct field_set *fields)
{
	unsigned int details = 0;

	for (enum process_detail detail = 0; detail < DETAIL_COUNT; detail++)
		if (field_set_has(fields, detail_fields[detail]))
			details |= DETAIL_BIT(detail);
	return details;
}

/* The file holds ranges: 0-3,8. */
static int64_t count_online_cpus(void)
{
	int64_t count = 0, first, last;
	char text[1024];
	const char *at = text;

	if (sysroot_read("/sys/devices/system/cpu/online", text, sizeof(text)) < 0)
		text[0] = '\0';
	for (; parse_decimal(at, 1, &first, &at) == 0; at += *at == ',') {
		last = first;
		if ((*at == '-' && parse_decimal(at + 1, 1, &last, &at) < 0) || first < 0 ||
		    last < first || last > INT32_MAX)
			break;
		count += last - first + 1;
	}
	return count ?: MAX(sysconf(_SC_NPROCESSORS_ONLN), 1);
}

/* A rate that nobody asked for must not be pending, or a one-shot would wait for it. */
static void put(const struct row_writer *writer, size_t field, struct value value)
{
	if (field_set_has(&writer->request->fields, field))
		writer->row[field] = value;
}

static struct value optional_number(int64_t number)
{
	return number < 0 ? value_missing(VALUE_UNSUPPORTED) : value_number(number);
}

static void put_gpu(const struct row_writer *writer)
{
	const struct gpu_entry *entry = writer->entry;
	const struct table *gpus = &writer->sample->gpus;
	const uint64_t partitions = writer->client->partitions;
	const struct value *source = table_row(gpus, entry->row);

	for (size_t i = 1; i <= entry->n_partition_rows; i++) {
		const struct value *row = table_row(gpus, entry->row + i);

		if (value_ok(&row[GPU_PARTITION]) &&
		    partitions == partition_bit(row[GPU_PARTITION].number)) {
			source = row;
			writer->row[CLIENT_SLICED] = value_number(1);
		}
	}
	memcpy(writer->row + SAMPLE_FIELD_COUNT, source + SAMPLE_FIELD_COUNT,
	       (GPU_FIELD_COUNT - SAMPLE_FIELD_COUNT) * sizeof(*source));
	if (__builtin_popcountll(partitions) == 1)
		writer->row[GPU_PARTITION] = value_number(__builtin_ctzll(partitions));
}

static void put_unnamed(const struct row_writer *writer)
{
	const struct accounting *accounting = writer->accounting;
	const struct proc_visibility *visibility = &accounting->result.visibility;
	struct value unknown = value_missing(accounting->state);

	if (accounting->state == VALUE_OK) {
		const bool hidden = visibility->hidden && !visibility->namespaced &&
				    !scan_result_find(&accounting->result, writer->client->pid);

		unknown = value_missing(hidden ? VALUE_DENIED : VALUE_UNSUPPORTED);
		writer->row[CLIENT_FOREIGN] = value_number(!hidden);
	}
	for (enum process_detail detail = 0; detail < DETAIL_COUNT; detail++)
		put(writer, detail_fields[detail], unknown);
	put(writer, CLIENT_PPID, unknown);
	put(writer, CLIENT_CPU, unknown);
}

static void put_process(const struct row_writer *writer, const struct scanned_process *holder)
{
	struct value cpu = client_cpu(writer->accounting, writer->client);

	for (enum process_detail detail = 0; detail < DETAIL_COUNT; detail++) {
		struct value value = holder->details[detail];

		if (!field_set_has(&writer->request->fields, detail_fields[detail]))
			continue;
		if (value_ok(&value) && detail != DETAIL_UID)
			value = table_text(&writer->sample->clients,
					   writer->accounting->result.text + value.number);
		put(writer, detail_fields[detail], value);
	}
	if (holder->stat.known)
		put(writer, CLIENT_PPID, value_number(holder->stat.parent));
	else if (holder->access != VALUE_OK)
		put(writer, CLIENT_PPID, value_missing(holder->access));
	/* A process's CPU clock is only brought up to date every few milliseconds. */
	if (value_ok(&cpu))
		cpu.number = MIN(cpu.number / writer->n_cpus, 100 * PERCENT);
	put(writer, CLIENT_CPU, cpu);
	writer->row[CLIENT_FOREIGN] = value_number(0);
}

static struct value spell_kinds(struct table *table, unsigned int kinds)
{
	char text[16];

	if (!kinds)
		return value_missing(VALUE_UNSUPPORTED);
	snprintf(text, sizeof(text), "%s%s%s%s", kinds & KIND_COMPUTE ? "+C" : "",
		 kinds & KIND_GRAPHICS ? "+G" : "", kinds & KIND_VIDEO ? "+V" : "",
		 kinds & KIND_MPS ? "+MPS" : "");
	return table_text(table, text + 1);
}

/* Scripts kill the clients that this is true of, and compositors use compute queues too. */
static bool surely_computes(const struct client *client)
{
	if (!(client->kinds & (KIND_COMPUTE | KIND_MPS)) ||
	    (client->holder && role_is_display_server(client->holder)))
		return false;
	return client->listed || client->in_kfd ||
	       !(client->nodes & NODE_CARD && client->kinds & KIND_GRAPHICS);
}

static void put_listed_load(const struct row_writer *writer, const struct vendor_process *listed)
{
	const struct scanned_process *holder = writer->client->holder;
	struct vendor_process process = *listed;

	/* A new process may not have had its turn to be sampled. */
	if (listed->unsampled && holder && procfs_is_younger(&holder->stat, LOAD_SPAN))
		process.util = process.util_mem = process.util_encode = process.util_decode =
			value_missing(VALUE_PENDING);

	const struct value video = load_higher(process.util_encode, process.util_decode);

	put(writer, CLIENT_UTIL,
	    value_ok(&process.util) && value_ok(&video) ? load_higher(process.util, video)
							: process.util);
	put(writer, CLIENT_UTIL_SM, process.util);
	put(writer, CLIENT_UTIL_MEM, process.util_mem);
	put(writer, CLIENT_UTIL_VIDEO, video);
	put(writer, CLIENT_UTIL_DECODE, process.util_decode);
	put(writer, CLIENT_UTIL_ENCODE, process.util_encode);
	put(writer, CLIENT_MIG_GI, optional_number(process.mig_gi));
	put(writer, CLIENT_MIG_CI, optional_number(process.mig_ci));
}

static void put_load(const struct row_writer *writer, enum value_state unread)
{
	const struct client *client = writer->client;

	for (enum gpu_field field = GPU_UTIL; field <= GPU_UTIL_ENHANCE; field++) {
		const size_t own = CLIENT_UTIL + LOAD_FIELD(field);
		const unsigned int classes =
			field_set_has(&writer->request->fields, own)
				? gpu_clients_load_classes(writer->entry, field)
				: 0;

		if (!classes || (client->has_queues && classes & ENGINES_OF_KFD))
			continue;
		if (unread == VALUE_OK)
			put(writer, own, load_busiest(&client->load, classes));
		else if (classes & writer->entry->clients->engines ||
			 writer->entry->clients->driver->library)
			put(writer, own, value_missing(unread));
	}
}

static void put_figures(const struct row_writer *writer)
{
	const struct client *client = writer->client;
	const struct scanned_process *holder = client->holder;
	/* KFD shows other users' processes, whose fdinfo is closed to us. */
	const enum value_state unread =
		holder && !client->nodes && !client->listed ? holder->access : client->state;

	for (enum memory_figure figure = 0; figure < MEMORY_FIGURE_COUNT; figure++) {
		const bool known = unread == VALUE_OK || (client->state == VALUE_OK &&
							  figure == client_kfd_figure(client));

		put(writer, memory_fields[figure],
		    known ? client->memory[figure] : value_missing(unread));
	}
	if (client->listed)
		put_listed_load(writer, client->listed);
	else
		put_load(writer, unread);

	put(writer, CLIENT_KIND,
	    client->kinds || unread == VALUE_OK
		    ? spell_kinds(&writer->sample->clients, client->kinds)
		    : value_missing(unread));
	writer->row[CLIENT_COMPUTES] = value_number(surely_computes(client));
}

static bool is_chosen(const struct row_writer *writer)
{
	const struct client *client = writer->client;

	if (client->holder)
		return client->holder->chosen;
	/* The caller may know a process by the number that the driver gives it. */
	for (size_t i = 0; i < writer->request->n_pids; i++)
		if (writer->request->pids[i] == client->pid)
			return true;
	return false;
}

static void add_row(struct row_writer *writer)
{
	const struct sampler_request *request = writer->request;
	const struct client *client = writer->client;
	const bool chosen = is_chosen(writer);

	if ((request->n_pids && !chosen && !request->keep_others) ||
	    (!request->idle_clients && client_is_idle(client)))
		return;
	writer->row = table_add_row(&writer->sample->clients);
	writer->row[CLIENT_PID] = value_number(client->pid);
	writer->row[CLIENT_CHOSEN] = value_number(chosen);
	put_gpu(writer);
	if (client->holder)
		put_process(writer, client->holder);
	else
		put_unnamed(writer);
	put_figures(writer);
}

void client_rows_add(const struct accounting *accounting, const struct sampler_request *request,
		     struct sample *sample)
{
	struct row_writer writer = {
		.accounting = accounting, .request = request, .sample = sample, .n_cpus = 1
	};

	if (accounting->n_clients && field_set_has(&request->fields, CLIENT_CPU))
		writer.n_cpus = count_online_cpus();
	for (size_t i = 0; i < accounting->n_clients; i++) {
		writer.client = &accounting->clients[i];
		writer.entry = &accounting->gpu_list->entries[writer.client->gpu];
		add_row(&writer);
	}
}
