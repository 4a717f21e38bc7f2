/* SPDX-License-Identifier: MIT */
#include "live/clients/clients.h"

#include <string.h>

#include "linux/proc/scanner.h"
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
	struct sites sites;
	/* Each has rates of its own, since one is taken just before the other. */
	struct tally for_rows;
	struct tally for_activity;
	bool said_partial;
	int64_t next_search;

	struct target *targets;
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
	sites_free(&clients->sites);
	tally_free(&clients->for_rows);
	tally_free(&clients->for_activity);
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

static void add_listed(struct clients *clients, struct question *question,
		       const struct reading *reading)
{
	clients->listed = xreserve(clients->listed, &clients->listed_capacity,
				   question->n_listed + reading->n_processes + 1, sizeof(pid_t));
	for (size_t i = 0; i < reading->n_processes; i++)
		clients->listed[question->n_listed++] = reading->processes[i].pid;
	question->listed = clients->listed;
}

/* Returns whether any site is to be surveyed. */
static bool frame_question(struct clients *clients, struct question *question)
{
	const struct sampler_request *request = clients->request;
	const struct sites *sites = &clients->sites;
	bool any = false;

	clients->targets = xreserve(clients->targets, &clients->target_capacity, sites->count + 1,
				    sizeof(struct target));
	*question = (struct question){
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
		const struct site *site = &sites->list[i];

		clients->targets[i] = site_target(site, request->wake);
		if (!site->surveyed)
			continue;
		any = true;
		question->other_nodes |= site->nvidia ? NODES_NVIDIA : site->amdgpu ? NODE_KFD : 0;
		if (site->vendor_list)
			add_listed(clients, question, site->vendor_list);
	}
	return any;
}

static void take_tally(struct clients *clients, struct tally *tally, struct question *question,
		       bool known_only)
{
	if (question_has_interest(question) || question->n_roots)
		question->scope = known_only ? SCOPE_KNOWN : SCOPE_ALL;
	else
		question->scope = SCOPE_LISTED;
	tally->state = scanner_ask(&clients->scanner, question, &tally->survey);
	tally_count(tally, &clients->sites, tally == &clients->for_activity);
}

/* So that no rate spans the samples in which there was no survey. */
static void skip_tally(struct clients *clients, struct tally *tally)
{
	tally->state = VALUE_OK;
	tally->survey = (struct survey){ 0 };
	tally_count(tally, &clients->sites, false);
}

static void explain_partial_view(struct clients *clients, const struct survey *survey)
{
	const char *const outcome = "so the view of GPU clients is partial";

	if (clients->said_partial || !survey_is_partial(survey))
		return;
	clients->said_partial = true;
	if (survey->error)
		message("cannot list %s/proc: %s", sysroot_name(), strerror(-survey->error));
	else if (survey->n_denied)
		message("%zu %s could not be inspected, %s%s", survey->n_denied,
			survey->n_denied == 1 ? "process" : "processes", outcome,
			geteuid() && !survey->view.namespaced ? "; root sees them all" : "");
	else if (survey->view.namespaced)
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
	return (clients->request->clients && clients->for_rows.survey.n_stuck) ||
	       has_timeout(&sample->gpus, SAMPLE_FIELD_COUNT) ||
	       has_timeout(&sample->clients, GPU_FIELD_COUNT);
}

static bool check_answered(const struct clients *clients, const struct sample *sample)
{
	const struct tally *tally = &clients->for_rows;

	if (signals_stopping())
		return tally->state == VALUE_OK;
	if (tally->state != VALUE_OK) {
		message_once(tally->state == VALUE_LOST
				     ? "the scan of /proc failed"
				     : "the scan of /proc did not answer in time");
		return false;
	}
	if (!tally->survey.stuck || !cost_anything(clients, sample))
		return true;
	message_once("reading process %d under /proc did not finish in time", tally->survey.stuck);
	return false;
}

static void choose_sites(struct clients *clients, const struct roster *roster,
			 const struct table *gpus)
{
	const struct sampler_request *request = clients->request;

	sites_update(&clients->sites, roster);
	for (size_t i = 0; i < roster->n_members; i++) {
		struct site *site = &clients->sites.list[i];

		if (!site->member->selected)
			continue;
		memset(site->sources, 0, sizeof(site->sources));
		site_take_reading(site);
		site->surveyed =
			site->member->present &&
			(request->clients || totals_need_survey(site, &request->fields, gpus));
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

bool clients_collect(struct clients *clients, const struct roster *roster, struct sample *sample,
		     bool known_only)
{
	const struct sampler_request *request = clients->request;
	struct tally *tally = &clients->for_rows;
	struct question question;

	if (!clients_reading_extras(clients) && !wants_any(request, GPU_UTIL, GPU_UTIL_ENHANCE))
		return true;
	choose_sites(clients, roster, &sample->gpus);
	if (frame_question(clients, &question))
		take_tally(clients, tally, &question, known_only || !search_is_due(clients));
	else
		skip_tally(clients, tally);

	const bool cost_totals = totals_fill(tally, &clients->sites, &request->fields,
					     request->clients, &sample->gpus);
	if (request->clients)
		rows_add(tally, &clients->sites, request, sample);

	if (cost_totals || (request->clients && question_has_interest(&question)))
		explain_partial_view(clients, &tally->survey);
	if (tally->survey.absent_root && !request->keep_others)
		message_once("there is no process %d", tally->survey.absent_root);
	return check_answered(clients, sample);
}

const char *clients_source(const struct clients *clients, size_t index, enum gpu_field field)
{
	return index < clients->sites.count ? clients->sites.list[index].sources[field] : NULL;
}

void clients_judge_activity(struct clients *clients, struct roster *roster, bool known_only)
{
	struct sites *sites = &clients->sites;
	struct tally *tally = &clients->for_activity;
	struct question question;

	sites_update(sites, roster);
	for (struct site *site = sites->list; site < sites->list + sites->count; site++)
		site->surveyed = site->member->selected && site->member->resting;
	if (!frame_question(clients, &question)) {
		skip_tally(clients, tally);
		return;
	}
	question.details = 0;
	take_tally(clients, tally, &question, known_only);
	for (size_t i = 0; i < sites->count; i++)
		if (sites->list[i].surveyed)
			roster->members[i].activity = activity_of(tally, i);
}
