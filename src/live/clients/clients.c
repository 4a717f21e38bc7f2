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

struct clients {
	const struct sampler_request *request;
	struct scanner scanner;
	struct gpu_clients_list sites;
	/* Each has rates of its own, since one is taken just before the other. */
	struct accounting for_rows;
	struct accounting for_activity;
	bool said_partial;
	int64_t next_search;

	struct scan_gpu *targets;
	pid_t *listed;
	size_t target_capacity, listed_capacity;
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
	gpu_clients_list_free(&clients->sites);
	accounting_free(&clients->for_rows);
	accounting_free(&clients->for_activity);
	free(clients->targets);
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

/* Returns whether any site is to be scanned. */
static bool frame_scan_request(struct clients *clients, struct scan_request *scan_request)
{
	const struct sampler_request *request = clients->request;
	const struct gpu_clients_list *sites = &clients->sites;
	bool any = false;

	clients->targets = xreserve(clients->targets, &clients->target_capacity, sites->count + 1,
				    sizeof(struct scan_gpu));
	*scan_request = (struct scan_request){
		.details = request->clients ? rows_details(&request->fields) : 0,
		.parents = request->clients && field_set_has(&request->fields, CLIENT_PPID),
		.epoch = sites->epoch,
		.deadline = request->deadline,
		.targets = clients->targets,
		.n_targets = sites->count,
		.roots = request->pids,
		.n_roots = request->n_pids,
	};
	for (size_t i = 0; i < sites->count; i++) {
		const struct gpu_clients *site = &sites->list[i];

		clients->targets[i] = gpu_clients_target(site, request->wake);
		if (!site->scanned)
			continue;
		any = true;
		scan_request->other_nodes |= site->nvidia   ? NODES_NVIDIA
					     : site->amdgpu ? NODE_KFD
							    : 0;
		if (site->vendor_list)
			add_listed(clients, scan_request, site->vendor_list);
	}
	return any;
}

static void take_accounting(struct clients *clients, struct accounting *accounting,
			    struct scan_request *scan_request, bool known_only)
{
	if (scan_request_has_gpus(scan_request) || scan_request->n_roots)
		scan_request->scope = known_only ? SCOPE_KNOWN : SCOPE_ALL;
	else
		scan_request->scope = SCOPE_LISTED;
	accounting->state = scanner_scan(&clients->scanner, scan_request, &accounting->result);
	accounting_count(accounting, &clients->sites, accounting == &clients->for_activity);
}

/* So that no rate spans the samples in which there was no scan. */
static void skip_accounting(struct clients *clients, struct accounting *accounting)
{
	accounting->state = VALUE_OK;
	accounting->result = (struct scan_result){ 0 };
	accounting_count(accounting, &clients->sites, false);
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
static bool cost_anything(const struct clients *clients, const struct sample *sample)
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
	if (!accounting->result.stuck || !cost_anything(clients, sample))
		return true;
	message_once("reading process %d under /proc did not finish in time",
		     accounting->result.stuck);
	return false;
}

static void choose_sites(struct clients *clients, const struct gpu_list *gpu_list,
			 const struct table *gpus)
{
	const struct sampler_request *request = clients->request;

	gpu_clients_list_update(&clients->sites, gpu_list);
	for (size_t i = 0; i < gpu_list->n_entries; i++) {
		struct gpu_clients *site = &clients->sites.list[i];

		if (!site->entry->selected)
			continue;
		memset(site->sources, 0, sizeof(site->sources));
		gpu_clients_take_reading(site);
		site->scanned =
			site->entry->present &&
			(request->clients || totals_need_scan(site, &request->fields, gpus));
	}
}

static bool search_is_due(struct clients *clients)
{
	const struct sampler_request *request = clients->request;
	const int64_t now = clock_monotonic();

	/* A sample may come a little early. */
	if (now + request->interval / 2 < clients->next_search)
		return false;
	clients->next_search = now + request->search_interval;
	return true;
}

bool clients_collect(struct clients *clients, const struct gpu_list *gpu_list,
		     struct sample *sample, bool known_only)
{
	const struct sampler_request *request = clients->request;
	struct accounting *accounting = &clients->for_rows;
	struct scan_request scan_request;

	if (!clients_reading_extras(clients) && !wants_any(request, GPU_UTIL, GPU_UTIL_ENHANCE))
		return true;
	choose_sites(clients, gpu_list, &sample->gpus);
	if (frame_scan_request(clients, &scan_request))
		take_accounting(clients, accounting, &scan_request,
				known_only || !search_is_due(clients));
	else
		skip_accounting(clients, accounting);

	const bool cost_totals = totals_fill(accounting, &clients->sites, &request->fields,
					     request->clients, &sample->gpus);
	if (request->clients)
		rows_add(accounting, &clients->sites, request, sample);

	if (cost_totals || (request->clients && scan_request_has_gpus(&scan_request)))
		explain_partial_view(clients, &accounting->result);
	if (accounting->result.absent_root && !request->keep_others)
		message_once("there is no process %d", accounting->result.absent_root);
	return check_answered(clients, sample);
}

const char *clients_source(const struct clients *clients, size_t index, enum gpu_field field)
{
	return index < clients->sites.count ? clients->sites.list[index].sources[field] : NULL;
}

void clients_judge_activity(struct clients *clients, struct gpu_list *gpu_list, bool known_only)
{
	struct gpu_clients_list *sites = &clients->sites;
	struct accounting *accounting = &clients->for_activity;
	struct scan_request scan_request;

	gpu_clients_list_update(sites, gpu_list);
	for (struct gpu_clients *site = sites->list; site < sites->list + sites->count; site++)
		site->scanned = site->entry->selected && site->entry->left_alone;
	if (!frame_scan_request(clients, &scan_request)) {
		skip_accounting(clients, accounting);
		return;
	}
	scan_request.details = 0;
	take_accounting(clients, accounting, &scan_request, known_only);
	for (size_t i = 0; i < sites->count; i++)
		if (sites->list[i].scanned)
			gpu_list->entries[i].activity = activity_of(accounting, i);
}
