/* SPDX-License-Identifier: MIT */
#include "live/clients/accounting-vendors.h"

/*
 * The process that a driver's PID stands for, if we can see it. In a container the number may be
 * the host's and name a stranger here, so it must hold one of the driver's NODES.
 */
static const struct scanned_process *identify(const struct scan_result *result, pid_t pid,
					      unsigned int nodes)
{
	const struct scanned_process *holder = scan_result_find(result, pid);

	if (!holder || holder->nodes & nodes)
		return holder;
	return holder->access != VALUE_OK && !result->visibility.namespaced ? holder : NULL;
}

/* KFD borrows the address space of a render node, and where both show its id, that links them. */
static const struct scanned_process *find_by_pasid(const struct scan_result *result, int64_t pasid)
{
	const struct scanned_process *found = NULL;

	for (size_t i = 0; pasid > 0 && i < result->n_holders; i++) {
		const struct scanned_process *holder = &result->holders[i];

		for (size_t n = 0; holder->nodes & NODE_KFD && n < holder->n_gpu_fds; n++)
			if (result->gpu_fds[holder->first_gpu_fd + n].info.pasid == pasid &&
			    (!found || holder->stat.start < found->stat.start))
				found = holder;
	}
	return found;
}

static const struct scanned_process *identify_rocm(const struct scan_result *result,
						   const struct rocm_use *use)
{
	const struct scanned_process *holder =
		result->visibility.namespaced ? find_by_pasid(result, use->pasid) : NULL;

	return holder
		       ?: identify(result, use->pid,
				   result->visibility.namespaced ? NODE_KFD : NODE_KFD | NODES_DRM);
}

static bool is_in_use(const struct rocm_use *use)
{
	return use->has_queues || use->memory.state == VALUE_INVALID ||
	       (value_ok(&use->memory) && use->memory.number);
}

static void add_rocm_use(struct accounting *accounting, const struct rocm_use *use, int gpu,
			 const struct scanned_process *holder)
{
	struct client *client = accounting_client(accounting, gpu, use->pid, holder);

	client->in_kfd = true;
	client->has_queues |= use->has_queues;
	client->kinds |= KIND_COMPUTE;
	client->partitions |= partition_bit(accounting->result.kfd_nodes[use->node].partition);
	memory_add(&client->kfd_memory, use->memory);
}

/* Adds the uses whose process we can see, or with UNNAMED the rest. */
static void add_rocm_uses(struct accounting *accounting, const bool *has_stray, bool unnamed)
{
	const struct scan_result *result = &accounting->result;

	for (size_t i = 0; i < result->n_rocm; i++) {
		const struct rocm_use *use = &result->rocm[i];
		const int gpu =
			accounting_site_at(accounting, &result->kfd_nodes[use->node].address);
		const struct scanned_process *holder = identify_rocm(result, use);

		if (gpu < 0 || unnamed != !holder || (holder && holder->ours))
			continue;
		if (holder)
			accounting->holders[holder - result->holders].in_kfd = true;
		if (is_in_use(use) && !(unnamed && has_stray[gpu]))
			add_rocm_use(accounting, use, gpu, holder);
	}
}

/* A stray holds /dev/kfd, but no account of KFD's is known to be its own. */
static void find_strays(struct accounting *accounting, bool *has_stray)
{
	for (size_t i = 0; i < accounting->n_clients; i++) {
		struct client *client = &accounting->clients[i];

		if (!accounting->sites->list[client->gpu].amdgpu ||
		    !(client->holder->nodes & NODE_KFD) || !(client->nodes & NODE_RENDER) ||
		    accounting->holders[client->holder - accounting->result.holders].in_kfd)
			continue;
		client->has_queues = true;
		if (client_is_idle(client))
			continue;
		client->kinds |= KIND_COMPUTE;
		has_stray[client->gpu] = true;
	}
}

/* The same bytes may be in both accounts, so it is the larger figure and never the sum. */
static void raise_to(struct value *size, struct value other)
{
	if (size->state == VALUE_UNSUPPORTED || other.state == VALUE_INVALID ||
	    (value_ok(size) && value_ok(&other) && other.number > size->number))
		*size = other;
}

void vendors_merge_kfd(struct accounting *accounting)
{
	bool has_stray[GPU_LIMIT] = { false };

	add_rocm_uses(accounting, has_stray, false);
	find_strays(accounting, has_stray);
	/* An account that we cannot put a name to may be a stray's, and would then count twice. */
	add_rocm_uses(accounting, has_stray, true);

	for (size_t i = 0; i < accounting->n_clients; i++) {
		struct client *client = &accounting->clients[i];

		raise_to(&client->memory[MEMORY_USED], client->kfd_memory);
		if (value_ok(&client->memory[MEMORY_ALLOCATED]))
			raise_to(&client->memory[MEMORY_ALLOCATED], client->kfd_memory);
	}
}

static void add_listed(struct accounting *accounting, size_t gpu,
		       const struct vendor_process *process)
{
	const struct scanned_process *holder =
		identify(&accounting->result, process->pid, NODES_NVIDIA);

	if (holder && holder->ours)
		return;

	struct client *client = accounting_client(accounting, gpu, process->pid, holder);
	client->listed = process;
	client->state = VALUE_OK;
	client->kinds = process->kinds;
	client->partitions = partition_bit(process->partition);
	client->memory[MEMORY_USED] = process->memory;
}

void vendors_merge_nvml(struct accounting *accounting)
{
	for (size_t gpu = 0; gpu < accounting->sites->count; gpu++) {
		const struct gpu_clients *site = &accounting->sites->list[gpu];
		const struct reading *reading = site->scanned ? site->vendor_list : NULL;

		for (size_t i = 0; reading && i < reading->n_processes; i++)
			add_listed(accounting, gpu, &reading->processes[i]);
	}
}
