/* SPDX-License-Identifier: MIT */
#include "live/clients/accounting-ownership.h"

#include "live/clients/activity-roles.h"
#include "util/alloc.h"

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

	if (gpu < 0 || !accounting->sites->list[gpu].scanned ||
	    gpu_clients_is_listed(&accounting->sites->list[gpu]))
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
	int gpu = gpu_fd->info.has_address ? accounting_site_at(accounting, &gpu_fd->info.address)
					   : -1;

	/* The node decides without an address, or for a GPU that sysfs does not show on PCI. */
	if (gpu < 0 && gpu_fd->target >= 0 &&
	    !(gpu_fd->info.has_address &&
	      accounting->sites->list[gpu_fd->target].entry->gpu.on_pci))
		gpu = gpu_fd->target;
	if (gpu < 0 && kfd && !gpu_fd->info.has_address)
		gpu = accounting_site_at(accounting, &kfd->address);
	add_claim(accounting, gpu, kfd ? kfd->partition : -1, holder, gpu_fd);
}

/* Only NVML says which GPU is /dev/nvidiaN, and it may be absent or the GPU asleep. */
static void claim_nvidia(struct accounting *accounting, const struct scanned_process *holder,
			 const struct gpu_fd *gpu_fd, bool guess)
{
	const struct gpu_clients_list *sites = accounting->sites;
	size_t n_candidates = 0;

	for (size_t i = 0; i < sites->count; i++) {
		if (sites->list[i].minor == gpu_fd->descriptor.node.number) {
			add_claim(accounting, i, -1, holder, gpu_fd);
			return;
		}
		n_candidates += sites->list[i].nvidia && sites->list[i].minor < 0;
	}
	for (size_t i = 0; i < sites->count && (guess || n_candidates == 1); i++)
		if (sites->list[i].nvidia && sites->list[i].minor < 0)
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
				claim_nvidia(accounting, holder, gpu_fd, guess);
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

static void grant(struct accounting *accounting, const struct fd_claim *claim)
{
	const struct gpu_clients *site = &accounting->sites->list[claim->gpu];
	const struct scanned_process *holder = claim->holder;
	const struct gpu_fd *gpu_fd = claim->gpu_fd;
	struct client *client = accounting_client(accounting, claim->gpu, holder->pid, holder);

	client->nodes |= gpu_fd->descriptor.node.kind;
	if (gpu_fd->descriptor.node.kind == NODE_ACCEL)
		client->kinds |= KIND_COMPUTE;
	client->partitions |= partition_bit(claim->partition);

	if (gpu_fd->state != VALUE_OK) {
		client->state = gpu_fd->state == VALUE_UNSUPPORTED ? site->readable : gpu_fd->state;
		return;
	}
	add_figures(client, &gpu_fd->info);
	if (claim->client >= 0)
		last_counters_update(&accounting->last_counters,
				     &(struct fd_key){ claim->gpu, claim->client, site->generation,
						       holder->pid, holder->stat.start },
				     gpu_fd, &client->load);
}

/* Without ids nothing says who shares a file, so each process counts, but brokers only alone. */
static bool prevails(const struct fd_claim *claim, const struct fd_claim *best)
{
	if (claim == best)
		return true;
	return claim->client < 0 && !claim->by_broker && claim->holder != claim[-1].holder;
}

void ownership_settle(struct accounting *accounting, bool guess)
{
	gather_claims(accounting, guess);
	if (!accounting->n_claims)
		return;
	qsort(accounting->claims, accounting->n_claims, sizeof(struct fd_claim), compare_claims);

	const struct fd_claim *best = accounting->claims, *end = best + accounting->n_claims;
	for (const struct fd_claim *claim = best; claim < end; claim++) {
		if (claim->gpu != best->gpu || claim->client != best->client)
			best = claim;
		if (prevails(claim, best))
			grant(accounting, claim);
	}
}
