/* SPDX-License-Identifier: MIT */
#include "live/clients/clients.h"

#include <string.h>

#include "linux/proc/scanner.h"
#include "linux/sysroot.h"
#include "live/clients/activity.h"
#include "live/clients/client-rows.h"
#include "live/clients/gpu-totals.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/message.h"
#include "util/signals.h"

/* Rationed searches take 1/SEARCH_SHARE of a core, unless that would leave too long a gap. */
#define SEARCH_SHARE 250
#define LONGEST_SEARCH_INTERVAL (30 * SECOND)

struct clients {
	const struct sampler_request *request;
	struct scanner scanner;
	unsigned int epoch; /* grows whenever a GPU comes or changes */
	/* Each accounting has rates of its own, since one is taken just before the other. */
	struct accounting for_rows;
	struct accounting for_activity;
	bool said_partial;
	int64_t next_search;

	struct scan_gpu *scan_gpus;
	pid_t *listed;
	size_t scan_gpu_capacity, listed_capacity;
};

struct clients *clients_open(const struct sampler_request *request)
{
	struct clients *clients = xcalloc(1, sizeof(*clients));

	clients->request = request;
	return clients;
}

void clients_close(struct clients *clients)
{
	if (!clients)
		return;
	scanner_close(&clients->scanner);
	accounting_free(&clients->for_rows);
	accounting_free(&clients->for_activity);
	free(clients->scan_gpus);
	free(clients->listed);
	free(clients);
}

static bool wants_any(const struct sampler_request *request, size_t first, size_t last)
{
	return field_set_next(&request->fields, first) <= last;
}

unsigned int clients_reading_extras(const struct clients *clients)
{
	const struct sampler_request *request = clients->request;

	if (request->clients && (wants_any(request, CLIENT_UTIL, CLIENT_UTIL_ENHANCE) ||
				 field_set_has(&request->fields, CLIENT_UTIL_SM)))
		return WANT_PROCESSES | WANT_PROCESS_LOAD;
	return request->clients || wants_any(request, GPU_CLIENTS, GPU_CLIENTS_COMPUTE)
		       ? WANT_PROCESSES
		       : 0;
}

static void add_listed(struct clients *clients, struct scan_request *scan_request,
		       const struct reading *reading)
{
	clients->listed =
		xreserve(clients->listed, &clients->listed_capacity,
			 scan_request->n_listed + reading->n_processes + 1, sizeof(pid_t));
	for (size_t i = 0; i < reading->n_processes; i++)
		clients->listed[scan_request->n_listed++] = reading->processes[i].pid;
	scan_request->listed = clients->listed;
}

/* Returns whether any GPU is to be scanned. */
static bool make_scan_request(struct clients *clients, const struct gpu_list *gpu_list,
			      struct scan_request *scan_request)
{
	const struct sampler_request *request = clients->request;
	bool any = false;

	clients->scan_gpus = xreserve(clients->scan_gpus, &clients->scan_gpu_capacity,
				      gpu_list->n_entries + 1, sizeof(struct scan_gpu));
	*scan_request = (struct scan_request){
		.details = request->clients ? client_rows_details(&request->fields) : 0,
		.parents = request->clients && field_set_has(&request->fields, CLIENT_PPID),
		.is_frugal = request->search_interval,
		.epoch = clients->epoch,
		.deadline = request->deadline,
		.gpus = clients->scan_gpus,
		.n_gpus = gpu_list->n_entries,
		.roots = request->pids,
		.n_roots = request->n_pids,
	};
	for (size_t i = 0; i < gpu_list->n_entries; i++) {
		const struct gpu_entry *entry = &gpu_list->entries[i];

		clients->scan_gpus[i] = gpu_clients_scan_gpu(entry, request->wake);
		if (!entry->clients->scanned)
			continue;
		any = true;
		scan_request->other_nodes |= entry->clients->driver->client_nodes;
		if (entry->clients->library_list)
			add_listed(clients, scan_request, entry->clients->library_list);
	}
	return any;
}

static void take_accounting(struct clients *clients, const struct gpu_list *gpu_list,
			    struct accounting *accounting, struct scan_request *scan_request,
			    bool known_only)
{
	if (scan_request_has_gpus(scan_request) || scan_request->n_roots)
		scan_request->scope = known_only ? SCOPE_KNOWN : SCOPE_ALL;
	else
		scan_request->scope = SCOPE_LISTED;
	accounting->state = scanner_scan(&clients->scanner, scan_request, &accounting->result);
	accounting_count(accounting, gpu_list, accounting == &clients->for_activity);
}

/* Counts an empty scan, so that no rate spans a sample that had none. */
static void skip_accounting(const struct gpu_list *gpu_list, struct accounting *accounting)
{
	accounting->state = VALUE_OK;
	accounting->result = (struct scan_result){ 0 };
	accounting_count(accounting, gpu_list, false);
}

static void explain_partial_view(struct clients *clients, const struct scan_result *result)
{
	const char *const outcome = "so the view of GPU clients is partial";

	if (clients->said_partial || !scan_result_is_partial(result))
		return;
	clients->said_partial = true;
	if (result->error)
		message("cannot list %s/proc: %s", sysroot_name(), strerror(-result->error));
	else if (result->n_denied)
		message("%zu %s could not be inspected, %s%s", result->n_denied,
			result->n_denied == 1 ? "process" : "processes", outcome,
			geteuid() && !result->visibility.namespaced ? "; root sees them all" : "");
	else if (result->visibility.namespaced)
		message("processes outside this PID namespace cannot be inspected, %s", outcome);
	else
		message("/proc is mounted with hidepid, %s; root sees every process", outcome);
}

static bool has_timeout(const struct table *table, size_t first)
{
	for (size_t row = 0; row < table->n_rows; row++)
		for (size_t field = first; field < table->schema->n_fields; field++)
			if (table_row(table, row)[field].state == VALUE_TIMEOUT)
				return true;
	return false;
}

/* A process that blocks, but that no value or row depends on, is no failure. */
static bool stuck_process_matters(const struct clients *clients, const struct sample *sample)
{
	return (clients->request->clients && clients->for_rows.result.n_stuck) ||
	       has_timeout(&sample->gpus, SAMPLE_FIELD_COUNT) ||
	       has_timeout(&sample->clients, GPU_FIELD_COUNT);
}

static bool check_answered(const struct clients *clients, const struct sample *sample)
{
	const struct accounting *accounting = &clients->for_rows;

	if (signals_stopping())
		return accounting->state == VALUE_OK;
	if (accounting->state != VALUE_OK) {
		message_once(accounting->state == VALUE_LOST
				     ? "the scan of /proc failed"
				     : "the scan of /proc did not answer in time");
		return false;
	}
	if (!accounting->result.stuck || !stuck_process_matters(clients, sample))
		return true;
	message_once("reading process %d under /proc did not finish in time",
		     accounting->result.stuck);
	return false;
}

static void update_gpus(struct clients *clients, struct gpu_list *gpu_list)
{
	for (size_t i = 0; i < gpu_list->n_entries; i++)
		clients->epoch += gpu_clients_update(&gpu_list->entries[i]);
}

static void choose_scanned_gpus(struct clients *clients, struct gpu_list *gpu_list,
				const struct table *gpus)
{
	const struct sampler_request *request = clients->request;

	update_gpus(clients, gpu_list);
	for (size_t i = 0; i < gpu_list->n_entries; i++) {
		const struct gpu_entry *entry = &gpu_list->entries[i];

		if (!entry->selected)
			continue;
		memset(entry->clients->sources, 0, sizeof(entry->clients->sources));
		gpu_clients_take_reading(entry);
		entry->clients->scanned =
			entry->present &&
			(request->clients || gpu_totals_need_scan(entry, &request->fields, gpus));
	}
}

/* Takes the accounting for the rows, with a search for new clients if one is due. */
static void scan_for_rows(struct clients *clients, const struct gpu_list *gpu_list,
			  struct scan_request *scan_request, bool known_only)
{
	const struct sampler_request *request = clients->request;
	const int64_t now = clock_monotonic();

	/* A sample may come a little early. */
	known_only |= now + request->interval / 2 < clients->next_search;
	take_accounting(clients, gpu_list, &clients->for_rows, scan_request, known_only);
	if (known_only || !request->search_interval)
		return;

	/* The first search lists every process, and later ones only those that have run. */
	const int64_t cost = clients->next_search ? clients->for_rows.result.cost : 0;
	clients->next_search = now + MAX(request->search_interval,
					 MIN(cost * SEARCH_SHARE, LONGEST_SEARCH_INTERVAL));
}

bool clients_collect(struct clients *clients, struct gpu_list *gpu_list, struct sample *sample,
		     bool known_only)
{
	const struct sampler_request *request = clients->request;
	struct accounting *accounting = &clients->for_rows;
	struct scan_request scan_request;

	if (!clients_reading_extras(clients) && !wants_any(request, GPU_UTIL, GPU_UTIL_ENHANCE))
		return true;
	choose_scanned_gpus(clients, gpu_list, &sample->gpus);
	if (make_scan_request(clients, gpu_list, &scan_request))
		scan_for_rows(clients, gpu_list, &scan_request, known_only);
	else
		skip_accounting(gpu_list, accounting);

	const bool totals_are_partial =
		gpu_totals_fill(accounting, &request->fields, request->clients, &sample->gpus);
	if (request->clients)
		client_rows_add(accounting, request, sample);

	if (totals_are_partial || (request->clients && scan_request_has_gpus(&scan_request)))
		explain_partial_view(clients, &accounting->result);
	if (accounting->result.absent_root && !request->keep_others)
		message_once("there is no process %d", accounting->result.absent_root);
	return check_answered(clients, sample);
}

bool clients_load_began(const struct gpu_list *gpu_list)
{
	for (size_t i = 0; i < gpu_list->n_entries; i++) {
		const struct gpu_entry *entry = &gpu_list->entries[i];

		if (entry->selected &&
		    ((entry->reading && entry->reading->load_began) ||
		     (entry->clients && entry->clients->scanned && !entry->clients->was_scanned)))
			return true;
	}
	return false;
}

const char *clients_source(const struct gpu_entry *entry, enum gpu_field field)
{
	return entry->clients ? entry->clients->sources[field] : NULL;
}

void clients_judge_activity(struct clients *clients, struct gpu_list *gpu_list, bool known_only)
{
	struct accounting *accounting = &clients->for_activity;
	struct scan_request scan_request;

	update_gpus(clients, gpu_list);
	for (size_t i = 0; i < gpu_list->n_entries; i++) {
		const struct gpu_entry *entry = &gpu_list->entries[i];

		entry->clients->scanned = entry->selected && entry->left_alone;
	}
	if (!make_scan_request(clients, gpu_list, &scan_request)) {
		skip_accounting(gpu_list, accounting);
		return;
	}
	scan_request.details = 0;
	scan_request.other_users = !clients->request->interval;
	/* Where searches are rationed, those for the rows find the new clients. */
	known_only |= clients->next_search > 0;
	take_accounting(clients, gpu_list, accounting, &scan_request, known_only);
	for (size_t i = 0; i < gpu_list->n_entries; i++)
		if (gpu_list->entries[i].clients->scanned)
			gpu_list->entries[i].activity =
				activity_may_be_hidden(accounting, i, clients->request->interval)
					? ACTIVITY_BUSY
					: activity_of(accounting, i);
}
