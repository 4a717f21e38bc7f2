/* SPDX-License-Identifier: MIT */
#include "live/clients/load.h"

#include "drivers/common/rate.h"
#include "linux/sysroot.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/text.h"

_Static_assert(CLIENT_UTIL_ENHANCE - CLIENT_UTIL + 1 == LOAD_FIELD_COUNT, "the load fields differ");

/* Of two values, the one whose state ranks higher decides. */
static int rank(struct value value)
{
	switch (value.state) {
	case VALUE_UNSUPPORTED:
		return 0;
	case VALUE_PENDING:
		return 1;
	case VALUE_OK:
		return 2;
	default:
		return 3;
	}
}

void load_add(struct load *load, const char *name, enum engine_class class, struct value share)
{
	struct engine_load *engine = load->engines, *end = engine + load->n_engines;

	while (engine < end && !text_equal(engine->name, name))
		engine++;
	if (engine == load->engines + ENGINE_LIMIT)
		return;
	if (engine == end) {
		*engine = (struct engine_load){ .class = class };
		text_copy(engine->name, sizeof(engine->name), name);
		load->n_engines++;
	}
	if (value_ok(&engine->share) && value_ok(&share))
		engine->share.number += share.number;
	else if (rank(share) > rank(engine->share))
		engine->share = share;
}

void load_merge(struct load *load, const struct load *other)
{
	for (const struct engine_load *engine = other->engines;
	     engine < other->engines + other->n_engines; engine++)
		load_add(load, engine->name, engine->class, engine->share);
}

struct value load_higher(struct value a, struct value b)
{
	if (value_ok(&a) && value_ok(&b))
		return a.number > b.number ? a : b;
	return rank(b) > rank(a) ? b : a;
}

struct value load_busiest(const struct load *load, unsigned int classes)
{
	struct value busiest = value_missing(VALUE_UNSUPPORTED);

	for (size_t i = 0; i < load->n_engines; i++)
		if (load->engines[i].class & classes)
			busiest = load_higher(busiest, load->engines[i].share);
	/* amdgpu's rings overlap, and some drivers count a job only when it ends. */
	if (value_ok(&busiest))
		busiest.number = MIN(busiest.number, 100 * PERCENT);
	return busiest;
}

unsigned int load_classes(enum gpu_field field)
{
	static const uint8_t classes[LOAD_FIELD_COUNT] = {
		[LOAD_FIELD(GPU_UTIL)] = ENGINES_ALL,
		[LOAD_FIELD(GPU_UTIL_RENDER)] = ENGINE_RENDER,
		[LOAD_FIELD(GPU_UTIL_COMPUTE)] = ENGINE_COMPUTE,
		[LOAD_FIELD(GPU_UTIL_COPY)] = ENGINE_COPY,
		[LOAD_FIELD(GPU_UTIL_VIDEO)] = ENGINES_VIDEO,
		[LOAD_FIELD(GPU_UTIL_DECODE)] = ENGINE_DECODE,
		[LOAD_FIELD(GPU_UTIL_ENCODE)] = ENGINE_ENCODE,
		[LOAD_FIELD(GPU_UTIL_ENHANCE)] = ENGINE_ENHANCE,
	};

	return classes[LOAD_FIELD(field)];
}

struct fd_counters {
	struct fd_key key;
	int64_t time;
	size_t n_engines;
	struct engine engines[ENGINE_LIMIT]; /* BUSY is the highest seen */
};

struct cpu_counter {
	pid_t pid;
	int64_t start;
	struct rate rate;
};

void last_counters_swap(struct last_counters *last_counters)
{
	const struct counter_set spare = last_counters->last;

	last_counters->last = last_counters->current;
	last_counters->current = spare;
	last_counters->current.n_fds = 0;
	last_counters->current.n_cpus = 0;
}

static int compare_fd_counters(const void *key, const void *fd_counters)
{
	const struct fd_key *a = key, *b = &((const struct fd_counters *)fd_counters)->key;

	return COMPARE(a->gpu, b->gpu) ?: COMPARE(a->client, b->client);
}

/* After a change of owner, part of the work was another process's. */
static const struct fd_counters *find_fd_counters(const struct counter_set *set,
						  const struct fd_key *key)
{
	const struct fd_counters *fd_counters =
		set->n_fds ? bsearch(key, set->fds, set->n_fds, sizeof(*fd_counters),
				     compare_fd_counters)
			   : NULL;

	if (!fd_counters || fd_counters->key.generation != key->generation ||
	    fd_counters->key.owner != key->owner ||
	    fd_counters->key.owner_start != key->owner_start)
		return NULL;
	return fd_counters;
}

static const struct engine *find_engine(const struct fd_counters *fd_counters,
					const struct engine *like)
{
	for (size_t i = 0; fd_counters && i < fd_counters->n_engines; i++)
		if (fd_counters->engines[i].measure == like->measure &&
		    text_equal(fd_counters->engines[i].name, like->name))
			return &fd_counters->engines[i];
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
	/* The kernel lets a counter step back, and the counter must then catch up. */
	now->busy = MAX(now->busy, before->busy);
	return value_number(MIN((now->busy - before->busy) / full, 1.0) * 100 * PERCENT + 0.5);
}

void last_counters_update(struct last_counters *last_counters, const struct fd_key *key,
			  const struct gpu_fd *gpu_fd, struct load *load)
{
	const struct fd_counters *before = find_fd_counters(&last_counters->last, key);
	struct counter_set *set = &last_counters->current;

	set->fds =
		xreserve(set->fds, &set->fd_capacity, set->n_fds + 1, sizeof(struct fd_counters));
	struct fd_counters *fd_counters = &set->fds[set->n_fds++];
	fd_counters->key = *key;
	fd_counters->time = gpu_fd->time;
	fd_counters->n_engines = gpu_fd->info.n_engines;

	for (size_t i = 0; i < fd_counters->n_engines; i++) {
		struct engine *engine = &fd_counters->engines[i];

		*engine = gpu_fd->info.engines[i];
		load_add(load, engine->name, engine->class,
			 share_of(find_engine(before, engine), engine,
				  before ? gpu_fd->time - before->time : 0));
	}
}

static int compare_cpu(const void *pid, const void *counter)
{
	return COMPARE(*(const pid_t *)pid, ((const struct cpu_counter *)counter)->pid);
}

struct value last_counters_update_cpu(struct last_counters *last_counters,
				      const struct scanned_process *holder)
{
	const struct counter_set *last = &last_counters->last;
	const struct cpu_counter *before = last->n_cpus
						   ? bsearch(&holder->pid, last->cpus, last->n_cpus,
							     sizeof(*before), compare_cpu)
						   : NULL;
	struct counter_set *set = &last_counters->current;

	set->cpus = xreserve(set->cpus, &set->cpu_capacity, set->n_cpus + 1,
			     sizeof(struct cpu_counter));
	struct cpu_counter *counter = &set->cpus[set->n_cpus++];
	*counter = (struct cpu_counter){ .pid = holder->pid, .start = holder->stat.start };
	if (before && before->start == counter->start)
		counter->rate = before->rate;
	return rate_update_at(&counter->rate, holder->cpu_time, 0, 100.0 * PERCENT / SECOND,
			      holder->time);
}

static void counter_set_free(struct counter_set *set)
{
	free(set->fds);
	free(set->cpus);
}

void last_counters_free(struct last_counters *last_counters)
{
	counter_set_free(&last_counters->last);
	counter_set_free(&last_counters->current);
}
