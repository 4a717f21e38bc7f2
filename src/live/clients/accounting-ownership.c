/* SPDX-License-Identifier: MIT */
#include "live/clients/accounting-ownership.h"

#include "live/clients/activity-roles.h"
#include "util/alloc.h"

/* A descriptor, as a claim to the open file behind it. */
struct claim {
	size_t gpu;
	/* Where fdinfo gives no id this is negative, and stands for any file on that node. */
	int64_t client;
	int partition;
	bool by_broker;
	const struct holder *holder;
	const struct handle *handle;
};

static const struct kfd_node *kfd_node_of(const struct survey *survey, struct node node)
{
	for (size_t i = 0; node.kind == NODE_RENDER && i < survey->n_kfd_nodes; i++)
		if (survey->kfd_nodes[i].render == node.number)
			return &survey->kfd_nodes[i];
	return NULL;
}

static void add_claim(struct tally *tally, int gpu, int partition, const struct holder *holder,
		      const struct handle *handle)
{
	const struct node node = handle->descriptor.node;

	if (gpu < 0 || !tally->sites->list[gpu].surveyed ||
	    site_is_listed(&tally->sites->list[gpu]))
		return;
	tally->claims = xreserve(tally->claims, &tally->claim_capacity, tally->n_claims + 1,
				 sizeof(struct claim));
	tally->claims[tally->n_claims++] = (struct claim){
		.gpu = gpu,
		.client = handle->info.id >= 0 ? handle->info.id
					       : -(((int64_t)node.kind << 32) + node.number),
		.partition = partition,
		.by_broker = role_is_broker(holder),
		.holder = holder,
		.handle = handle,
	};
}

static void claim_drm(struct tally *tally, const struct holder *holder, const struct handle *handle)
{
	const struct kfd_node *kfd = kfd_node_of(&tally->survey, handle->descriptor.node);
	int gpu = handle->info.has_address ? tally_site_at(tally, &handle->info.address) : -1;

	/* The node decides without an address, or for a GPU that sysfs does not show on PCI. */
	if (gpu < 0 && handle->target >= 0 &&
	    !(handle->info.has_address && tally->sites->list[handle->target].member->gpu.on_pci))
		gpu = handle->target;
	if (gpu < 0 && kfd && !handle->info.has_address)
		gpu = tally_site_at(tally, &kfd->address);
	add_claim(tally, gpu, kfd ? kfd->partition : -1, holder, handle);
}

/* Only NVML says which GPU is /dev/nvidiaN, and it may be absent or the GPU asleep. */
static void claim_nvidia(struct tally *tally, const struct holder *holder,
			 const struct handle *handle, bool guess)
{
	const struct sites *sites = tally->sites;
	size_t n_candidates = 0;

	for (size_t i = 0; i < sites->count; i++) {
		if (sites->list[i].minor == handle->descriptor.node.number) {
			add_claim(tally, i, -1, holder, handle);
			return;
		}
		n_candidates += sites->list[i].nvidia && sites->list[i].minor < 0;
	}
	for (size_t i = 0; i < sites->count && (guess || n_candidates == 1); i++)
		if (sites->list[i].nvidia && sites->list[i].minor < 0)
			add_claim(tally, i, -1, holder, handle);
}

static void gather_claims(struct tally *tally, bool guess)
{
	const struct survey *survey = &tally->survey;

	tally->n_claims = 0;
	for (size_t i = 0; i < survey->n_holders; i++) {
		const struct holder *holder = &survey->holders[i];

		for (size_t n = 0; n < holder->n_handles && !holder->ours; n++) {
			const struct handle *handle = &survey->handles[holder->first_handle + n];

			if (handle->descriptor.node.kind & NODES_DRM)
				claim_drm(tally, holder, handle);
			else if (handle->descriptor.node.kind == NODE_NVIDIA)
				claim_nvidia(tally, holder, handle, guess);
		}
	}
}

/* The claims to one file come together, the best first. */
static int compare_claims(const void *first, const void *second)
{
	const struct claim *a = first, *b = second;

	return COMPARE(a->gpu, b->gpu) ?: COMPARE(a->client, b->client) ?: COMPARE(a->by_broker, b->by_broker) ?:
	       COMPARE(a->holder->stat.start, b->holder->stat.start) ?: COMPARE(a->holder->pid, b->holder->pid) ?:
	       COMPARE(a->handle->descriptor.fd, b->handle->descriptor.fd);
}

static unsigned int kind_of(enum engine_class class)
{
	if (class & (ENGINES_VIDEO | ENGINE_ENHANCE))
		return KIND_VIDEO;
	return class == ENGINE_COMPUTE ? KIND_COMPUTE : class == ENGINE_RENDER ? KIND_GRAPHICS : 0;
}

static void add_figures(struct usage *usage, const struct fdinfo *info)
{
	for (enum memory_figure figure = 0; figure < MEMORY_FIGURE_COUNT; figure++)
		memory_add(&usage->memory[figure], info->memory[figure]);
	usage->shows_engines |= info->shows_engines;
	for (const struct engine *engine = info->engines; engine < info->engines + info->n_engines;
	     engine++) {
		usage->worked |= engine->busy || engine->measure == MEASURE_GARBLED;
		if (engine->busy)
			usage->kinds |= kind_of(engine->class);
	}
}

static void grant(struct tally *tally, const struct claim *claim)
{
	const struct site *site = &tally->sites->list[claim->gpu];
	const struct holder *holder = claim->holder;
	const struct handle *handle = claim->handle;
	struct usage *usage = tally_usage(tally, claim->gpu, holder->pid, holder);

	usage->nodes |= handle->descriptor.node.kind;
	if (handle->descriptor.node.kind == NODE_ACCEL)
		usage->kinds |= KIND_COMPUTE;
	usage->partitions |= partition_bit(claim->partition);

	if (handle->state != VALUE_OK) {
		usage->state = handle->state == VALUE_UNSUPPORTED ? site->readable : handle->state;
		return;
	}
	add_figures(usage, &handle->info);
	if (claim->client >= 0)
		ledger_charge(&tally->ledger,
			      &(struct account_key){ claim->gpu, claim->client, site->generation,
						     holder->pid, holder->stat.start },
			      handle, &usage->load);
}

/* Without ids nothing says who shares a file, so each process counts, but brokers only alone. */
static bool prevails(const struct claim *claim, const struct claim *best)
{
	if (claim == best)
		return true;
	return claim->client < 0 && !claim->by_broker && claim->holder != claim[-1].holder;
}

void ownership_settle(struct tally *tally, bool guess)
{
	gather_claims(tally, guess);
	if (!tally->n_claims)
		return;
	qsort(tally->claims, tally->n_claims, sizeof(struct claim), compare_claims);

	const struct claim *best = tally->claims, *end = best + tally->n_claims;
	for (const struct claim *claim = best; claim < end; claim++) {
		if (claim->gpu != best->gpu || claim->client != best->client)
			best = claim;
		if (prevails(claim, best))
			grant(tally, claim);
	}
}
