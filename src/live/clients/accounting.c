/* SPDX-License-Identifier: MIT */
#include "live/clients/accounting.h"

#include <string.h>

#include "linux/discover.h"
#include "live/clients/activity.h"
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

/* Finds or adds a client. Pointers to other clients become invalid. */
static struct client *get_client(struct accounting *accounting, size_t gpu, pid_t pid,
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

/* The index of the scanned GPU at ADDRESS, or -1. */
static int scanned_gpu_at(const struct accounting *accounting, const struct pci_address *address)
{
	for (size_t i = 0; i < accounting->gpu_list->n_entries; i++) {
		const struct gpu_entry *entry = &accounting->gpu_list->entries[i];

		if (entry->clients->scanned && entry->gpu.on_pci &&
		    pci_address_compare(&entry->gpu.address, address) == 0)
			return i;
	}
	return -1;
}

static int compare_clients(const void *first, const void *second)
{
	const struct client *a = first, *b = second;

	return COMPARE(a->gpu, b->gpu) ?: COMPARE(a->pid, b->pid) ?: COMPARE(!a->holder, !b->holder);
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
	/* Where the driver does not say, the client may hold any amount. */
	return shows_memory;
}

struct value client_cpu(const struct accounting *accounting, const struct client *client)
{
	return accounting->holders[client->holder - accounting->result.holders].cpu;
}

/* A descriptor, as a claim to the open file behind it. */
struct fd_claim {
	size_t gpu;
	/* Where fdinfo gives no id this is negative, and stands for any file on that node. */
	int64_t client;
	int partition;
	bool by_broker;
	const struct scanned_process *holder;
	const struct gpu_fd *gpu_fd;
};

static const struct kfd_node *kfd_node_of(const struct scan_result *result, struct device_node node)
{
	for (size_t i = 0; node.kind == NODE_RENDER && i < result->n_kfd_nodes; i++)
		if (result->kfd_nodes[i].render == node.number)
			return &result->kfd_nodes[i];
	return NULL;
}

static void add_claim(struct accounting *accounting, int gpu, int partition,
		      const struct scanned_process *holder, const struct gpu_fd *gpu_fd)
{
	const struct device_node node = gpu_fd->descriptor.node;

	if (gpu < 0 || !accounting->gpu_list->entries[gpu].clients->scanned ||
	    gpu_clients_are_listed(&accounting->gpu_list->entries[gpu]))
		return;
	accounting->claims = xreserve(accounting->claims, &accounting->claim_capacity,
				      accounting->n_claims + 1, sizeof(struct fd_claim));
	accounting->claims[accounting->n_claims++] = (struct fd_claim){
		.gpu = gpu,
		.client = gpu_fd->info.id >= 0 ? gpu_fd->info.id
					       : -(((int64_t)node.kind << 32) + node.number),
		.partition = partition,
		.by_broker = role_is_broker(holder),
		.holder = holder,
		.gpu_fd = gpu_fd,
	};
}

static void claim_drm(struct accounting *accounting, const struct scanned_process *holder,
		      const struct gpu_fd *gpu_fd)
{
	const struct kfd_node *kfd = kfd_node_of(&accounting->result, gpu_fd->descriptor.node);
	int gpu = gpu_fd->info.has_address ? scanned_gpu_at(accounting, &gpu_fd->info.address) : -1;

	/* The node decides without an address, or for a GPU that sysfs does not show on PCI. */
	if (gpu < 0 && gpu_fd->gpu >= 0 &&
	    !(gpu_fd->info.has_address && accounting->gpu_list->entries[gpu_fd->gpu].gpu.on_pci))
		gpu = gpu_fd->gpu;
	if (gpu < 0 && kfd && !gpu_fd->info.has_address)
		gpu = scanned_gpu_at(accounting, &kfd->address);
	add_claim(accounting, gpu, kfd ? kfd->partition : -1, holder, gpu_fd);
}

static bool might_have_node(const struct gpu_entry *entry, struct device_node node)
{
	return entry->clients->driver->client_nodes & node.kind && entry->clients->minor < 0;
}

/* Only the library says which GPU is /dev/nvidiaN, and it may be absent or the GPU asleep. */
static void claim_by_minor(struct accounting *accounting, const struct scanned_process *holder,
			   const struct gpu_fd *gpu_fd, bool guess)
{
	const struct gpu_list *gpu_list = accounting->gpu_list;
	const struct device_node node = gpu_fd->descriptor.node;
	size_t n_candidates = 0;

	for (size_t i = 0; i < gpu_list->n_entries; i++) {
		if (gpu_list->entries[i].clients->minor == node.number) {
			add_claim(accounting, i, -1, holder, gpu_fd);
			return;
		}
		n_candidates += might_have_node(&gpu_list->entries[i], node);
	}
	for (size_t i = 0; i < gpu_list->n_entries && (guess || n_candidates == 1); i++)
		if (might_have_node(&gpu_list->entries[i], node))
			add_claim(accounting, i, -1, holder, gpu_fd);
}

static void claim_soc(struct accounting *accounting, const struct scanned_process *holder,
		      const struct gpu_fd *gpu_fd)
{
	for (size_t i = 0; i < accounting->gpu_list->n_entries; i++)
		if (node_equal(node_of_soc_driver(accounting->gpu_list->entries[i].gpu.driver),
			       gpu_fd->descriptor.node))
			add_claim(accounting, i, -1, holder, gpu_fd);
}

static void gather_claims(struct accounting *accounting, bool guess)
{
	const struct scan_result *result = &accounting->result;

	accounting->n_claims = 0;
	for (size_t i = 0; i < result->n_holders; i++) {
		const struct scanned_process *holder = &result->holders[i];

		for (size_t n = 0; n < holder->n_gpu_fds && !holder->ours; n++) {
			const struct gpu_fd *gpu_fd = &result->gpu_fds[holder->first_gpu_fd + n];

			if (gpu_fd->descriptor.node.kind & NODES_DRM)
				claim_drm(accounting, holder, gpu_fd);
			else if (gpu_fd->descriptor.node.kind == NODE_NVIDIA)
				claim_by_minor(accounting, holder, gpu_fd, guess);
			else if (gpu_fd->descriptor.node.kind == NODE_SOC)
				claim_soc(accounting, holder, gpu_fd);
		}
	}
}

/* The claims to one file come together, the best first. */
static int compare_claims(const void *first, const void *second)
{
	const struct fd_claim *a = first, *b = second;

	return COMPARE(a->gpu, b->gpu) ?: COMPARE(a->client, b->client) ?: COMPARE(a->by_broker, b->by_broker) ?:
	       COMPARE(a->holder->stat.start, b->holder->stat.start) ?: COMPARE(a->holder->pid, b->holder->pid) ?:
	       COMPARE(a->gpu_fd->descriptor.fd, b->gpu_fd->descriptor.fd);
}

static unsigned int kind_of(enum engine_class class)
{
	if (class & (ENGINES_VIDEO | ENGINE_ENHANCE))
		return KIND_VIDEO;
	return class == ENGINE_COMPUTE ? KIND_COMPUTE : class == ENGINE_RENDER ? KIND_GRAPHICS : 0;
}

static void add_figures(struct client *client, const struct fdinfo *info)
{
	for (enum memory_figure figure = 0; figure < MEMORY_FIGURE_COUNT; figure++)
		memory_add(&client->memory[figure], info->memory[figure]);
	client->shows_engines |= info->shows_engines;
	for (const struct engine *engine = info->engines; engine < info->engines + info->n_engines;
	     engine++) {
		client->worked |= engine->busy || engine->measure == MEASURE_GARBLED;
		if (engine->busy)
			client->kinds |= kind_of(engine->class);
	}
}

static void assign_file(struct accounting *accounting, const struct fd_claim *claim)
{
	const struct gpu_entry *entry = &accounting->gpu_list->entries[claim->gpu];
	const struct scanned_process *holder = claim->holder;
	const struct gpu_fd *gpu_fd = claim->gpu_fd;
	struct client *client = get_client(accounting, claim->gpu, holder->pid, holder);

	client->nodes |= gpu_fd->descriptor.node.kind;
	if (gpu_is_npu(&entry->gpu))
		client->kinds |= KIND_COMPUTE;
	client->partitions |= partition_bit(claim->partition);

	if (gpu_fd->state != VALUE_OK) {
		client->state = gpu_fd->state == VALUE_UNSUPPORTED ? entry->clients->readable
								   : gpu_fd->state;
		return;
	}
	add_figures(client, &gpu_fd->info);
	if (claim->client >= 0)
		last_counters_update(&accounting->last_counters,
				     &(struct fd_key){ claim->gpu, claim->client,
						       entry->clients->generation, holder->pid,
						       holder->stat.start },
				     gpu_fd, &client->load);
}

/* Without ids nothing says who shares a file, so each process counts, but brokers only alone. */
static bool claim_counts(const struct fd_claim *claim, const struct fd_claim *best)
{
	if (claim == best)
		return true;
	return claim->client < 0 && !claim->by_broker && claim->holder != claim[-1].holder;
}

/* Gives each open file to one process, however many descriptors and processes share the file. */
static void assign_files(struct accounting *accounting, bool guess)
{
	gather_claims(accounting, guess);
	if (!accounting->n_claims)
		return;
	qsort(accounting->claims, accounting->n_claims, sizeof(struct fd_claim), compare_claims);

	const struct fd_claim *best = accounting->claims, *end = best + accounting->n_claims;
	for (const struct fd_claim *claim = best; claim < end; claim++) {
		if (claim->gpu != best->gpu || claim->client != best->client)
			best = claim;
		if (claim_counts(claim, best))
			assign_file(accounting, claim);
	}
}

/*
 * The process that a driver's PID stands for, if we can see it. In a container the number may be
 * the host's and name a stranger here, so the process must hold one of the driver's NODES.
 */
static const struct scanned_process *find_listed(const struct scan_result *result, pid_t pid,
						 unsigned int nodes)
{
	const struct scanned_process *holder = scan_result_find(result, pid);

	if (!holder || holder->nodes & nodes)
		return holder;
	return holder->access != VALUE_OK && !result->visibility.namespaced ? holder : NULL;
}

/* KFD borrows the address space of a render node, and where both show the space's id, that links
 * them. */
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

static const struct scanned_process *find_rocm_process(const struct scan_result *result,
						       const struct rocm_use *use)
{
	const struct scanned_process *holder =
		result->visibility.namespaced ? find_by_pasid(result, use->pasid) : NULL;

	return holder
		       ?: find_listed(result, use->pid,
				      result->visibility.namespaced ? NODE_KFD
								    : NODE_KFD | NODES_DRM);
}

static bool is_in_use(const struct rocm_use *use)
{
	return use->has_queues || use->memory.state == VALUE_INVALID ||
	       (value_ok(&use->memory) && use->memory.number);
}

static void add_rocm_use(struct accounting *accounting, const struct rocm_use *use, int gpu,
			 const struct scanned_process *holder)
{
	const struct kfd_node *node = &accounting->result.kfd_nodes[use->node];
	struct client *client = get_client(accounting, gpu, use->pid, holder);

	client->in_kfd = true;
	client->kfd_in_system =
		gpu_clients_kfd_in_system(&accounting->gpu_list->entries[gpu], node);
	client->has_queues |= use->has_queues;
	client->kinds |= KIND_COMPUTE;
	client->partitions |= partition_bit(node->partition);
	memory_add(&client->kfd_memory, use->memory);
}

/* Adds the uses whose process we can see, or with UNNAMED the rest. */
static void add_rocm_uses(struct accounting *accounting, const bool *has_unmatched, bool unnamed)
{
	const struct scan_result *result = &accounting->result;

	for (size_t i = 0; i < result->n_rocm; i++) {
		const struct rocm_use *use = &result->rocm[i];
		const int gpu = scanned_gpu_at(accounting, &result->kfd_nodes[use->node].address);
		const struct scanned_process *holder = find_rocm_process(result, use);

		if (gpu < 0 || unnamed != !holder || (holder && holder->ours))
			continue;
		if (holder)
			accounting->holders[holder - result->holders].in_kfd = true;
		if (is_in_use(use) && !(unnamed && has_unmatched[gpu]))
			add_rocm_use(accounting, use, gpu, holder);
	}
}

/* A client is unmatched if it holds /dev/kfd, but no account of KFD's is known to be its own. */
static void find_unmatched(struct accounting *accounting, bool *has_unmatched)
{
	for (size_t i = 0; i < accounting->n_clients; i++) {
		struct client *client = &accounting->clients[i];

		if (!gpu_clients_use_kfd(&accounting->gpu_list->entries[client->gpu]) ||
		    !(client->holder->nodes & NODE_KFD) || !(client->nodes & NODE_RENDER) ||
		    accounting->holders[client->holder - accounting->result.holders].in_kfd)
			continue;
		client->has_queues = true;
		if (client_is_idle(client))
			continue;
		client->kinds |= KIND_COMPUTE;
		has_unmatched[client->gpu] = true;
	}
}

/* The same bytes may be in both accounts, so the larger figure counts and never the sum. */
static void raise_to(struct value *size, struct value other)
{
	if (size->state == VALUE_UNSUPPORTED || other.state == VALUE_INVALID ||
	    (value_ok(size) && value_ok(&other) && other.number > size->number))
		*size = other;
}

/* Adds what KFD lists to what the descriptors showed. */
static void merge_kfd_accounts(struct accounting *accounting)
{
	bool has_unmatched[GPU_LIMIT] = { false };

	add_rocm_uses(accounting, has_unmatched, false);
	find_unmatched(accounting, has_unmatched);
	/* An account that we cannot put a name to may be an unmatched client's, and count twice. */
	add_rocm_uses(accounting, has_unmatched, true);

	for (size_t i = 0; i < accounting->n_clients; i++) {
		struct client *client = &accounting->clients[i];
		struct value *allocated =
			&client->memory[client->kfd_in_system ? MEMORY_SYSTEM_ALLOCATED
							      : MEMORY_ALLOCATED];

		raise_to(&client->memory[client_kfd_figure(client)], client->kfd_memory);
		if (value_ok(allocated))
			raise_to(allocated, client->kfd_memory);
	}
}

static void add_listed(struct accounting *accounting, size_t gpu,
		       const struct vendor_process *process)
{
	const struct driver *driver = accounting->gpu_list->entries[gpu].clients->driver;
	const struct scanned_process *holder =
		find_listed(&accounting->result, process->pid, driver->client_nodes);

	if (holder && holder->ours)
		return;

	struct client *client = get_client(accounting, gpu, process->pid, holder);
	client->listed = process;
	client->state = VALUE_OK;
	client->kinds = process->kinds;
	client->partitions = partition_bit(process->partition);
	client->memory[MEMORY_USED] = process->memory;
}

static void merge_library_lists(struct accounting *accounting)
{
	for (size_t gpu = 0; gpu < accounting->gpu_list->n_entries; gpu++) {
		const struct gpu_entry *entry = &accounting->gpu_list->entries[gpu];
		const struct reading *reading =
			entry->clients->scanned ? entry->clients->library_list : NULL;

		for (size_t i = 0; reading && i < reading->n_processes; i++)
			add_listed(accounting, gpu, &reading->processes[i]);
	}
}

void accounting_count(struct accounting *accounting, const struct gpu_list *gpu_list, bool guess)
{
	const struct scan_result *result = &accounting->result;

	accounting->gpu_list = gpu_list;
	accounting->n_clients = 0;
	last_counters_swap(&accounting->last_counters);
	accounting->holders = xreserve(accounting->holders, &accounting->holder_capacity,
				       result->n_holders + 1, sizeof(*accounting->holders));
	for (size_t i = 0; i < result->n_holders; i++)
		accounting->holders[i] = (struct process_totals){
			.cpu = last_counters_update_cpu(&accounting->last_counters,
							&result->holders[i])
		};

	assign_files(accounting, guess);
	merge_kfd_accounts(accounting);
	merge_library_lists(accounting);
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
