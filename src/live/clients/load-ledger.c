/* SPDX-License-Identifier: MIT */
#include "live/clients/load-ledger.h"

#include "drivers/common/rate.h"
#include "linux/sysroot.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/text.h"

struct account {
	struct account_key key;
	int64_t time;
	size_t n_engines;
	struct engine engines[ENGINE_LIMIT]; /* BUSY is the highest seen */
};

struct cpu_account {
	pid_t pid;
	int64_t start;
	struct rate rate;
};

void ledger_turn(struct ledger *ledger)
{
	const struct ledger_page spare = ledger->last;

	ledger->last = ledger->current;
	ledger->current = spare;
	ledger->current.n_accounts = 0;
	ledger->current.n_cpus = 0;
}

static int compare_account(const void *key, const void *account)
{
	const struct account_key *a = key, *b = &((const struct account *)account)->key;

	return COMPARE(a->gpu, b->gpu) ?: COMPARE(a->client, b->client);
}

/* After a change of owner, part of the work was another process's. */
static const struct account *find_account(const struct ledger_page *page,
					  const struct account_key *key)
{
	const struct account *account = page->n_accounts
						? bsearch(key, page->accounts, page->n_accounts,
							  sizeof(*account), compare_account)
						: NULL;

	if (!account || account->key.generation != key->generation ||
	    account->key.owner != key->owner || account->key.owner_start != key->owner_start)
		return NULL;
	return account;
}

static const struct engine *find_engine(const struct account *account, const struct engine *like)
{
	for (size_t i = 0; account && i < account->n_engines; i++)
		if (account->engines[i].measure == like->measure &&
		    text_equal(account->engines[i].name, like->name))
			return &account->engines[i];
	return NULL;
}

/* How far one engine's counter would have gone if it had been busy all the time. */
static double full_advance(const struct engine *before, const struct engine *now, int64_t elapsed)
{
	if (now->measure == MEASURE_TIME)
		return elapsed * 1e3;
	if (now->measure == MEASURE_CYCLES_AT_PEAK)
		return (double)now->reference * elapsed / SECOND;
	return now->reference - before->reference;
}

/* Also makes NOW the base for the next time. */
static struct value share_of(const struct engine *before, struct engine *now, int64_t elapsed)
{
	if (now->measure == MEASURE_SHARE)
		return value_number(now->busy);
	if (now->measure == MEASURE_GARBLED ||
	    (now->measure == MEASURE_CYCLES_AT_PEAK && !now->reference))
		return value_missing(VALUE_INVALID);
	if (!before || (sysroot_is_frozen() && now->busy == before->busy &&
			now->reference == before->reference))
		return value_missing(VALUE_PENDING);
	if (now->measure == MEASURE_CYCLES && now->reference < before->reference)
		return value_missing(VALUE_INVALID);

	const double full = full_advance(before, now, elapsed) * now->capacity;
	if (full <= 0) {
		now->busy = before->busy;
		return value_missing(VALUE_PENDING);
	}
	/* The kernel lets a counter step back for a while. It counts again once it has caught up.
	 */
	now->busy = MAX(now->busy, before->busy);
	return value_number(MIN((now->busy - before->busy) / full, 1.0) * 100 * PERCENT + 0.5);
}

void ledger_charge(struct ledger *ledger, const struct account_key *key,
		   const struct handle *handle, struct load *load)
{
	const struct account *before = find_account(&ledger->last, key);
	struct ledger_page *page = &ledger->current;

	page->accounts = xreserve(page->accounts, &page->account_capacity, page->n_accounts + 1,
				  sizeof(struct account));
	struct account *account = &page->accounts[page->n_accounts++];
	account->key = *key;
	account->time = handle->time;
	account->n_engines = handle->info.n_engines;

	for (size_t i = 0; i < account->n_engines; i++) {
		struct engine *engine = &account->engines[i];

		*engine = handle->info.engines[i];
		load_add(load, engine->name, engine->class,
			 share_of(find_engine(before, engine), engine,
				  before ? handle->time - before->time : 0));
	}
}

static int compare_cpu(const void *pid, const void *account)
{
	return COMPARE(*(const pid_t *)pid, ((const struct cpu_account *)account)->pid);
}

struct value ledger_charge_cpu(struct ledger *ledger, const struct holder *holder)
{
	const struct ledger_page *last = &ledger->last;
	const struct cpu_account *before = last->n_cpus
						   ? bsearch(&holder->pid, last->cpus, last->n_cpus,
							     sizeof(*before), compare_cpu)
						   : NULL;
	struct ledger_page *page = &ledger->current;

	page->cpus = xreserve(page->cpus, &page->cpu_capacity, page->n_cpus + 1,
			      sizeof(struct cpu_account));
	struct cpu_account *account = &page->cpus[page->n_cpus++];
	*account = (struct cpu_account){ .pid = holder->pid, .start = holder->stat.start };
	if (before && before->start == account->start)
		account->rate = before->rate;
	return rate_update_at(&account->rate, holder->cpu_time, 0, 100.0 * PERCENT / SECOND,
			      holder->time);
}

static void free_page(struct ledger_page *page)
{
	free(page->accounts);
	free(page->cpus);
}

void ledger_free(struct ledger *ledger)
{
	free_page(&ledger->last);
	free_page(&ledger->current);
}
