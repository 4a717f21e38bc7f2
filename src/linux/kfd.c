/* SPDX-License-Identifier: MIT */
#include "linux/kfd.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>

#include "linux/discover.h"
#include "linux/sysroot.h"
#include "util/alloc.h"
#include "util/parse.h"
#include "util/text.h"

#define NODES KFD_DIRECTORY "/topology/nodes"
/* Of a whole GPU that can be split. */
#define FEWEST_DIES 4

bool kfd_property(const char *text, const char *name, uint64_t limit, uint64_t *number)
{
	for (const char *line = text; *line; line += strspn(line, "\n")) {
		const char *rest = text_after(line, name);
		char *end;

		line = strchrnul(line, '\n');
		if (!rest || rest[0] != ' ' || !isdigit((unsigned char)rest[1]))
			continue;
		errno = 0;
		*number = strtoull(rest + 1, &end, 10);
		return errno == 0 && end == line && *number <= limit;
	}
	return false;
}

static uint64_t property_or_zero(const char *text, const char *name, uint64_t limit)
{
	uint64_t number;

	return kfd_property(text, name, limit, &number) ? number : 0;
}

bool kfd_parse_properties(const char *text, struct kfd_node *node)
{
	const int render = (int)property_or_zero(text, "drm_render_minor", INT_MAX);
	uint64_t location;

	if (!property_or_zero(text, "simd_count", UINT32_MAX) ||
	    !kfd_property(text, "location_id", UINT16_MAX, &location))
		return false;
	*node = (struct kfd_node){
		.address = {
			.domain = (uint32_t)property_or_zero(text, "domain", UINT32_MAX),
			.bus = (uint8_t)(location >> 8),
			.device = (location >> 3) & 0x1f,
			.function = location & 0x7,
		},
		.partition = -1,
		.render = render ? render : -1,
		.target = (uint32_t)property_or_zero(text, "gfx_target_version", UINT32_MAX),
		.n_dies = (uint32_t)property_or_zero(text, "num_xcc", UINT32_MAX),
		.device_id = (uint16_t)property_or_zero(text, "device_id", UINT16_MAX),
		.unique_id = property_or_zero(text, "unique_id", UINT64_MAX),
	};
	return true;
}

static void add_node(struct kfd_topology *topology, size_t *capacity, int number)
{
	char text[4096];
	struct kfd_node node;
	int64_t id;
	const int error = sysroot_read(PATHF(NODES "/%d/properties", number), text, sizeof(text));

	if (error == -EPERM || error == -EACCES)
		topology->n_denied++;
	if (error < 0 || !kfd_parse_properties(text, &node))
		return;
	node.number = number;
	if (sysroot_read_int(PATHF(NODES "/%d/gpu_id", number), &id) == 0 && id > 0 &&
	    id <= UINT32_MAX)
		node.gpu_id = (uint32_t)id;
	if (sysroot_read(PATHF(NODES "/%d/mem_banks/0/properties", number), text, sizeof(text)) ==
	    0)
		node.memory = (int64_t)property_or_zero(text, "size_in_bytes", INT64_MAX);
	topology->nodes = xreserve(topology->nodes, capacity, topology->n_nodes + 1, sizeof(node));
	topology->nodes[topology->n_nodes++] = node;
}

static int compare_nodes(const void *a, const void *b)
{
	return ((const struct kfd_node *)a)->number - ((const struct kfd_node *)b)->number;
}

static bool same_slot(const struct pci_address *a, const struct pci_address *b)
{
	return a->domain == b->domain && a->bus == b->bus && a->device == b->device;
}

/*
 * KFD ORs a partition's number into the function of its address. Virtual functions differ in
 * those same bits, but each of them has the render node on a PCI device of its own.
 */
static bool is_later_partition(const struct kfd_node *node)
{
	char address[PCI_ADDRESS_SIZE];

	return !sysroot_exists(PATHF("/sys/bus/pci/devices/%s/drm/renderD%d",
				     pci_address_format(address, &node->address), node->render));
}

/* For a node that may be a first partition whose others are hidden. Only an MI300 or later splits.
 */
static bool is_part_of_gpu(const struct kfd_node *node)
{
	char address[PCI_ADDRESS_SIZE], text[32];
	const char *gpu =
		PATHF("/sys/bus/pci/devices/%s", pci_address_format(address, &node->address));
	const bool is_mi300 = (node->device_id & ~0x011f) == 0x74a0;

	/* The mode is read from a register, without waking the GPU. */
	if ((sysroot_read(PATHF("%s/power/runtime_status", gpu), text, sizeof(text)) < 0 ||
	     !runtime_pm_status_is_asleep(text)) &&
	    sysroot_read(PATHF("%s/current_compute_partition", gpu), text, sizeof(text)) == 0)
		return text[0] && text[0] != 'S' && text_equal(text + 1, "PX");
	return is_mi300 && node->n_dies && node->n_dies < FEWEST_DIES;
}

/*
 * A job may see any subset of a GPU's partitions, so their numbers come from their addresses.
 * Where those cannot tell, the order does: a GPU's partitions are registered one after another.
 */
static void number_partitions(struct kfd_topology *topology)
{
	for (size_t i = 0; i < topology->n_nodes; i++) {
		struct kfd_node *node = &topology->nodes[i];
		const uint8_t bits = node->address.function;

		if (i > 0 && same_slot(&node[-1].address, &node->address) &&
		    is_later_partition(node)) {
			node[-1].partition = MAX(node[-1].partition, 0);
			node->address = node[-1].address;
			node->partition =
				bits && !node->address.function ? bits : node[-1].partition + 1;
		} else if (bits && is_later_partition(node)) {
			node->address.function = 0;
			node->partition = bits;
		} else if (is_part_of_gpu(node)) {
			node->partition = 0;
		}
	}
}

int kfd_nodes_read(struct kfd_topology *topology)
{
	AUTO(closedirp) DIR *dir = sysroot_opendir(NODES);
	size_t capacity = 0;

	*topology = (struct kfd_topology){ 0 };
	if (!dir)
		return -errno;
	for (const struct dirent *entry; (entry = readdir(dir));) {
		const int number = parse_numbered_name(entry->d_name, "");

		if (number >= 0)
			add_node(topology, &capacity, number);
	}
	if (topology->n_nodes > 1)
		qsort(topology->nodes, topology->n_nodes, sizeof(*topology->nodes), compare_nodes);
	return 0;
}

int kfd_topology_read(struct kfd_topology *topology)
{
	const int error = kfd_nodes_read(topology);

	number_partitions(topology);
	return error;
}

void kfd_topology_free(struct kfd_topology *topology)
{
	free(topology->nodes);
	*topology = (struct kfd_topology){ 0 };
}

const struct kfd_node *kfd_find_address(const struct kfd_topology *topology,
					const struct pci_address *address)
{
	for (size_t i = 0; i < topology->n_nodes; i++)
		if (pci_address_compare(&topology->nodes[i].address, address) == 0)
			return &topology->nodes[i];
	return NULL;
}

int64_t kfd_memory_allocated(const struct kfd_node *node)
{
	AUTO(closedirp) DIR *dir = node->gpu_id ? sysroot_opendir(KFD_PROCESSES) : NULL;
	int64_t sum = 0;

	if (!dir)
		return node->gpu_id ? -errno : -ENOENT;
	for (const struct dirent *entry; (entry = readdir(dir));) {
		int64_t bytes;

		if (parse_numbered_name(entry->d_name, "") < 0)
			continue;

		const int error = sysroot_read_int(
			PATHF(KFD_PROCESSES "/%s/vram_%u", entry->d_name, node->gpu_id), &bytes);
		/* The process may not use the node, or has just ended. */
		if (error == -ENOENT || error == -ENODEV)
			continue;
		if (error)
			return error;
		if (bytes < 0 || __builtin_add_overflow(sum, bytes, &sum))
			return -EBADMSG;
	}
	return sum;
}
