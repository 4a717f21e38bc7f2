/* SPDX-License-Identifier: MIT */
/* What is near a GPU: other GPUs, CPUs and NUMA nodes. */
#include <pthread.h>

#include "drivers/nvml/query.h"

#define WORD_BITS (sizeof(unsigned long) * CHAR_BIT)
#define MASK_BITS 4096
#define MASK_WORDS (MASK_BITS / WORD_BITS)

struct member {
	struct pci_address address;
	struct nvml_device *handle;
};

/*
 * The GPUs that have answered a reading. A call about a pair touches both, so only these are asked
 * about: one that sleeps is not woken, and one that hangs holds up no other.
 */
static struct members {
	struct member at[GPU_PEER_LIMIT];
	size_t count;
} members;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* Adds the GPU, and returns all the members. */
static struct members join(const struct query *query)
{
	size_t i = 0;

	pthread_mutex_lock(&lock);
	while (i < members.count &&
	       pci_address_compare(&members.at[i].address, &query->gpu->address) != 0)
		i++;
	if (i < GPU_PEER_LIMIT) {
		members.at[i] = (struct member){ query->gpu->address, query->handle };
		members.count = MAX(members.count, i + 1);
	}

	const struct members all = members;
	pthread_mutex_unlock(&lock);
	return all;
}

/* A failure may be the other GPU's, and so must not mark this one as lost. */
static struct value pair_value(enum nvml_code code, bool is_known, int64_t number)
{
	if (code != NV_SUCCESS)
		return value_failed(nvml_code_reason(code), MIN(code, NV_ERROR_UNKNOWN));
	return is_known ? value_number(number) : value_missing(VALUE_UNSUPPORTED);
}

static struct peer describe(const struct query *query, const struct member *other)
{
	struct peer peer = { .address = other->address };
	unsigned int level = 0, status = 0;
	enum nvml_code code;

	code = NVML(nvmlDeviceGetTopologyCommonAncestor, query->handle, other->handle, &level);
	peer.path = pair_value(code, level <= NV_TOPOLOGY_SYSTEM,
			       level <= NV_TOPOLOGY_SINGLE	 ? PATH_SWITCH
			       : level <= NV_TOPOLOGY_MULTIPLE	 ? PATH_SWITCHES
			       : level <= NV_TOPOLOGY_HOSTBRIDGE ? PATH_BRIDGE
			       : level <= NV_TOPOLOGY_NODE	 ? PATH_NUMA
								 : PATH_SYSTEM);
	code = NVML(nvmlDeviceGetP2PStatus, query->handle, other->handle, NV_P2P_CAPS_INDEX_READ,
		    &status);
	peer.p2p = pair_value(code, status < NV_P2P_STATUS_UNKNOWN, status == NV_P2P_STATUS_OK);
	return peer;
}

static void read_peers(struct query *query)
{
	struct reading *reading = query->reading;

	if (!query->gpu->on_pci || !query_wants(query, GPU_PEERS_LISTED) || query->lost)
		return;

	const struct members all = join(query);
	const bool is_first = !query->kept->has_joined;

	query->kept->has_joined = true;
	/* By the sampler's second reading, every GPU that is going to answer has joined. */
	if (is_first && all.count < library_gpus.counted) {
		reading_fail(reading, GPU_PEERS_LISTED, VALUE_PENDING, NULL);
		return;
	}
	for (size_t i = 0; i < all.count; i++)
		if (pci_address_compare(&all.at[i].address, &query->gpu->address) != 0)
			reading->peers[reading->n_peers++] = describe(query, &all.at[i]);
	reading_set(reading, GPU_PEERS_LISTED, reading->n_peers, NULL);
}

static bool has_bit(const unsigned long *mask, size_t bit)
{
	return bit < MASK_BITS && mask[bit / WORD_BITS] >> bit % WORD_BITS & 1;
}

/* As ranges, the way sysfs writes a list of CPUs. */
static void put_mask(struct query *query, enum gpu_field field, enum nvml_code code,
		     const unsigned long *mask, const char *source)
{
	AUTO(buffer_free) struct buffer list = { 0 };

	for (size_t bit = 0; bit < MASK_BITS; bit++) {
		if (!has_bit(mask, bit))
			continue;
		if (bit == 0 || !has_bit(mask, bit - 1))
			buffer_printf(&list, "%s%zu", list.length ? "," : "", bit);
		else if (!has_bit(mask, bit + 1))
			buffer_printf(&list, "-%zu", bit);
	}
	query_put_text(query, field, code, buffer_text(&list), source);
}

void nvml_read_topology(struct query *query)
{
	/* Where sysfs shows the GPU it has the CPUs too, and NVML need not be started. */
	if (!query->gpu->path[0] && query_wants(query, GPU_CPUS)) {
		unsigned long mask[MASK_WORDS] = { 0 };

		put_mask(query, GPU_CPUS,
			 NVML(nvmlDeviceGetCpuAffinity, query->handle, MASK_WORDS, mask), mask,
			 "nvmlDeviceGetCpuAffinity");
	}
	if (query_wants(query, GPU_NUMA_AFFINITY)) {
		unsigned long mask[MASK_WORDS] = { 0 };

		put_mask(query, GPU_NUMA_AFFINITY,
			 NVML(nvmlDeviceGetMemoryAffinity, query->handle, MASK_WORDS, mask,
			      NV_AFFINITY_SCOPE_NODE),
			 mask, "nvmlDeviceGetMemoryAffinity");
	}
	QUERY_UINT(query, GPU_NUMA_OWN, 1, nvmlDeviceGetNumaNodeId);
	read_peers(query);
}
