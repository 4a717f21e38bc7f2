/* SPDX-License-Identifier: MIT */
#include "live/clients/accounting-tally.h"

#include <string.h>

#include "live/clients/accounting-ownership.h"
#include "live/clients/accounting-vendors.h"
#include "util/alloc.h"

static struct usage *add_usage(struct tally *tally, size_t gpu, pid_t pid,
			       const struct holder *holder)
{
	tally->usages = xreserve(tally->usages, &tally->usage_capacity, tally->n_usages + 1,
				 sizeof(struct usage));
	struct usage *usage = &tally->usages[tally->n_usages++];

	*usage = (struct usage){ .gpu = gpu, .pid = pid, .holder = holder, .state = VALUE_OK };
	return usage;
}

static struct usage *unnamed_usage(struct tally *tally, size_t gpu, pid_t pid)
{
	for (size_t i = 0; i < tally->n_usages; i++) {
		struct usage *usage = &tally->usages[i];

		if (usage->pid == pid && usage->gpu == gpu && !usage->holder)
			return usage;
	}
	return add_usage(tally, gpu, pid, NULL);
}

struct usage *tally_usage(struct tally *tally, size_t gpu, pid_t pid, const struct holder *holder)
{
	if (!holder)
		return unnamed_usage(tally, gpu, pid);

	size_t *latest = &tally->holders[holder - tally->survey.holders].latest_usage;
	for (size_t at = *latest; at; at = tally->usages[at - 1].previous)
		if (tally->usages[at - 1].gpu == gpu)
			return &tally->usages[at - 1];

	struct usage *usage = add_usage(tally, gpu, holder->pid, holder);
	usage->previous = *latest;
	*latest = tally->n_usages;
	return usage;
}

int tally_site_at(const struct tally *tally, const struct pci_address *address)
{
	for (size_t i = 0; i < tally->sites->count; i++) {
		const struct site *site = &tally->sites->list[i];

		if (site->surveyed && site->member->gpu.on_pci &&
		    pci_address_compare(&site->member->gpu.address, address) == 0)
			return i;
	}
	return -1;
}

static int compare_usages(const void *first, const void *second)
{
	const struct usage *a = first, *b = second;

	return COMPARE(a->gpu, b->gpu) ?: COMPARE(a->pid, b->pid) ?: COMPARE(!a->holder, !b->holder);
}

void tally_count(struct tally *tally, const struct sites *sites, bool guess)
{
	const struct survey *survey = &tally->survey;

	tally->sites = sites;
	tally->n_usages = 0;
	ledger_turn(&tally->ledger);
	tally->holders = xreserve(tally->holders, &tally->holder_capacity, survey->n_holders + 1,
				  sizeof(*tally->holders));
	for (size_t i = 0; i < survey->n_holders; i++)
		tally->holders[i] =
			(struct account_of_holder){ .cpu = ledger_charge_cpu(&tally->ledger,
									     &survey->holders[i]) };

	ownership_settle(tally, guess);
	vendors_merge_kfd(tally);
	vendors_merge_nvml(tally);
	if (tally->n_usages)
		qsort(tally->usages, tally->n_usages, sizeof(struct usage), compare_usages);
}

void tally_free(struct tally *tally)
{
	ledger_free(&tally->ledger);
	free(tally->usages);
	free(tally->holders);
	free(tally->claims);
}

bool usage_is_idle(const struct usage *usage)
{
	bool shows_memory = false;

	if (usage->state != VALUE_OK || usage->listed || usage->worked ||
	    (usage->in_kfd && usage->has_queues))
		return false;
	for (const struct value *size = usage->memory; size < usage->memory + MEMORY_FIGURE_COUNT;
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

struct value usage_cpu(const struct tally *tally, const struct usage *usage)
{
	return tally->holders[usage->holder - tally->survey.holders].cpu;
}
