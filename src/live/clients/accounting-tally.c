/* SPDX-License-Identifier: MIT */
#include "live/clients/accounting-tally.h"

#include <string.h>

#include "live/clients/accounting-ownership.h"
#include "live/clients/accounting-vendors.h"
#include "util/alloc.h"

static struct client *add_client(struct accounting *accounting, size_t gpu, pid_t pid,
				 const struct scanned_process *holder)
{
	accounting->clients = xreserve(accounting->clients, &accounting->client_capacity,
				       accounting->n_clients + 1, sizeof(struct client));
	struct client *client = &accounting->clients[accounting->n_clients++];

	*client = (struct client){ .gpu = gpu, .pid = pid, .holder = holder, .state = VALUE_OK };
	return client;
}

static struct client *unnamed_client(struct accounting *accounting, size_t gpu, pid_t pid)
{
	for (size_t i = 0; i < accounting->n_clients; i++) {
		struct client *client = &accounting->clients[i];

		if (client->pid == pid && client->gpu == gpu && !client->holder)
			return client;
	}
	return add_client(accounting, gpu, pid, NULL);
}

struct client *accounting_client(struct accounting *accounting, size_t gpu, pid_t pid,
				 const struct scanned_process *holder)
{
	if (!holder)
		return unnamed_client(accounting, gpu, pid);

	size_t *latest = &accounting->holders[holder - accounting->result.holders].latest_client;
	for (size_t at = *latest; at; at = accounting->clients[at - 1].previous)
		if (accounting->clients[at - 1].gpu == gpu)
			return &accounting->clients[at - 1];

	struct client *client = add_client(accounting, gpu, holder->pid, holder);
	client->previous = *latest;
	*latest = accounting->n_clients;
	return client;
}

int accounting_site_at(const struct accounting *accounting, const struct pci_address *address)
{
	for (size_t i = 0; i < accounting->sites->count; i++) {
		const struct gpu_clients *site = &accounting->sites->list[i];

		if (site->scanned && site->entry->gpu.on_pci &&
		    pci_address_compare(&site->entry->gpu.address, address) == 0)
			return i;
	}
	return -1;
}

static int compare_clients(const void *first, const void *second)
{
	const struct client *a = first, *b = second;

	return COMPARE(a->gpu, b->gpu) ?: COMPARE(a->pid, b->pid) ?: COMPARE(!a->holder, !b->holder);
}

void accounting_count(struct accounting *accounting, const struct gpu_clients_list *sites,
		      bool guess)
{
	const struct scan_result *result = &accounting->result;

	accounting->sites = sites;
	accounting->n_clients = 0;
	last_counters_swap(&accounting->last_counters);
	accounting->holders = xreserve(accounting->holders, &accounting->holder_capacity,
				       result->n_holders + 1, sizeof(*accounting->holders));
	for (size_t i = 0; i < result->n_holders; i++)
		accounting->holders[i] = (struct process_totals){
			.cpu = last_counters_update_cpu(&accounting->last_counters,
							&result->holders[i])
		};

	ownership_settle(accounting, guess);
	vendors_merge_kfd(accounting);
	vendors_merge_nvml(accounting);
	if (accounting->n_clients)
		qsort(accounting->clients, accounting->n_clients, sizeof(struct client),
		      compare_clients);
}

void accounting_free(struct accounting *accounting)
{
	last_counters_free(&accounting->last_counters);
	free(accounting->clients);
	free(accounting->holders);
	free(accounting->claims);
}

bool client_is_idle(const struct client *client)
{
	bool shows_memory = false;

	if (client->state != VALUE_OK || client->listed || client->worked ||
	    (client->in_kfd && client->has_queues))
		return false;
	for (const struct value *size = client->memory; size < client->memory + MEMORY_FIGURE_COUNT;
	     size++) {
		if (size->state == VALUE_UNSUPPORTED)
			continue;
		if (!value_ok(size) || size->number)
			return false;
		shows_memory = true;
	}
	/* Where the driver does not say, it may hold any amount. */
	return shows_memory;
}

struct value client_cpu(const struct accounting *accounting, const struct client *client)
{
	return accounting->holders[client->holder - accounting->result.holders].cpu;
}
