/* SPDX-License-Identifier: MIT */
#include "live/clients/accounting-vendors.h"

/*
 * The process that a driver's PID stands for, if we can see it. In a container the number may be
 * the host's and name a stranger here, so it must hold one of the driver's NODES.
 */
static const struct holder *identify(const struct survey *survey, pid_t pid, unsigned int nodes)
{
	const struct holder *holder = survey_find(survey, pid);

	if (!holder || holder->nodes & nodes)
		return holder;
	return holder->access != VALUE_OK && !survey->view.namespaced ? holder : NULL;
}

/* KFD borrows the address space of a render node, and where both show its id, that links them. */
static const struct holder *find_by_pasid(const struct survey *survey, int64_t pasid)
{
	const struct holder *found = NULL;

	for (size_t i = 0; pasid > 0 && i < survey->n_holders; i++) {
		const struct holder *holder = &survey->holders[i];

		for (size_t n = 0; holder->nodes & NODE_KFD && n < holder->n_handles; n++)
			if (survey->handles[holder->first_handle + n].info.pasid == pasid &&
			    (!found || holder->stat.start < found->stat.start))
				found = holder;
	}
	return found;
}

static const struct holder *identify_rocm(const struct survey *survey, const struct rocm_use *use)
{
	const struct holder *holder =
		survey->view.namespaced ? find_by_pasid(survey, use->pasid) : NULL;

	return holder
		       ?: identify(survey, use->pid,
				   survey->view.namespaced ? NODE_KFD : NODE_KFD | NODES_DRM);
}

static bool is_in_use(const struct rocm_use *use)
{
	return use->has_queues || use->memory.state == VALUE_INVALID ||
	       (value_ok(&use->memory) && use->memory.number);
}

static void add_rocm_use(struct tally *tally, const struct rocm_use *use, int gpu,
			 const struct holder *holder)
{
	struct usage *usage = tally_usage(tally, gpu, use->pid, holder);

	usage->in_kfd = true;
	usage->has_queues |= use->has_queues;
	usage->kinds |= KIND_COMPUTE;
	usage->partitions |= partition_bit(tally->survey.kfd_nodes[use->node].partition);
	memory_add(&usage->kfd_memory, use->memory);
}

/* Adds the uses whose process we can see, or with UNNAMED the rest. */
static void add_rocm_uses(struct tally *tally, const bool *has_stray, bool unnamed)
{
	const struct survey *survey = &tally->survey;

	for (size_t i = 0; i < survey->n_rocm; i++) {
		const struct rocm_use *use = &survey->rocm[i];
		const int gpu = tally_site_at(tally, &survey->kfd_nodes[use->node].address);
		const struct holder *holder = identify_rocm(survey, use);

		if (gpu < 0 || unnamed != !holder || (holder && holder->ours))
			continue;
		if (holder)
			tally->holders[holder - survey->holders].in_kfd = true;
		if (is_in_use(use) && !(unnamed && has_stray[gpu]))
			add_rocm_use(tally, use, gpu, holder);
	}
}

/* A stray holds /dev/kfd, but no account of KFD's is known to be its own. */
static void find_strays(struct tally *tally, bool *has_stray)
{
	for (size_t i = 0; i < tally->n_usages; i++) {
		struct usage *usage = &tally->usages[i];

		if (!tally->sites->list[usage->gpu].amdgpu || !(usage->holder->nodes & NODE_KFD) ||
		    !(usage->nodes & NODE_RENDER) ||
		    tally->holders[usage->holder - tally->survey.holders].in_kfd)
			continue;
		usage->has_queues = true;
		if (usage_is_idle(usage))
			continue;
		usage->kinds |= KIND_COMPUTE;
		has_stray[usage->gpu] = true;
	}
}

/* The same bytes may be in both accounts, so it is the larger figure and never the sum. */
static void raise_to(struct value *size, struct value other)
{
	if (size->state == VALUE_UNSUPPORTED || other.state == VALUE_INVALID ||
	    (value_ok(size) && value_ok(&other) && other.number > size->number))
		*size = other;
}

void vendors_merge_kfd(struct tally *tally)
{
	bool has_stray[GPU_LIMIT] = { false };

	add_rocm_uses(tally, has_stray, false);
	find_strays(tally, has_stray);
	/* An account that we cannot put a name to may be a stray's, and would then count twice. */
	add_rocm_uses(tally, has_stray, true);

	for (size_t i = 0; i < tally->n_usages; i++) {
		struct usage *usage = &tally->usages[i];

		raise_to(&usage->memory[MEMORY_USED], usage->kfd_memory);
		if (value_ok(&usage->memory[MEMORY_ALLOCATED]))
			raise_to(&usage->memory[MEMORY_ALLOCATED], usage->kfd_memory);
	}
}

static void add_listed(struct tally *tally, size_t gpu, const struct vendor_process *process)
{
	const struct holder *holder = identify(&tally->survey, process->pid, NODES_NVIDIA);

	if (holder && holder->ours)
		return;

	struct usage *usage = tally_usage(tally, gpu, process->pid, holder);
	usage->listed = process;
	usage->state = VALUE_OK;
	usage->kinds = process->kinds;
	usage->partitions = partition_bit(process->partition);
	usage->memory[MEMORY_USED] = process->memory;
}

void vendors_merge_nvml(struct tally *tally)
{
	for (size_t gpu = 0; gpu < tally->sites->count; gpu++) {
		const struct site *site = &tally->sites->list[gpu];
		const struct reading *reading = site->surveyed ? site->vendor_list : NULL;

		for (size_t i = 0; reading && i < reading->n_processes; i++)
			add_listed(tally, gpu, &reading->processes[i]);
	}
}
