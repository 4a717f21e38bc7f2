/* SPDX-License-Identifier: MIT */
#include "live/topology.h"

#include "util/alloc.h"
#include "util/text.h"

struct sampled_gpu *topology_gpus(const struct gpu_list *gpu_list, const struct table *rows)
{
	struct sampled_gpu *gpus = xcalloc(rows->n_rows + 1, sizeof(*gpus));

	for (size_t i = 0, n = 0; i < rows->n_rows; i++) {
		const struct value *row = table_row(rows, i);

		if (!value_ok(&row[GPU_PARTITION]))
			gpus[n++] = (struct sampled_gpu){ &gpu_list->entries[row[GPU_INDEX].number],
							  row };
	}
	return gpus;
}

size_t topology_links(struct sampled_gpu gpu, const struct link **links)
{
	const struct reading *reading = gpu.entry->reading;

	*links = reading ? reading->links : NULL;
	return reading && value_ok(&gpu.row[GPU_LINKS_LISTED])
		       ? MIN(reading->n_links, GPU_LINK_LIMIT)
		       : 0;
}

struct value topology_pcie_speed(struct value generation, struct value lanes)
{
	/* The line codes are 8b/10b, then 128b/130b, and from generation 6 flits of 242 in 256. */
	static const int64_t lane_speeds[] = { 250000000,  500000000,  984615385,  1969230769,
					       3938461538, 7562500000, 15125000000 };

	if (!value_ok(&generation) || !value_ok(&lanes))
		return value_ok(&generation) ? lanes : generation;
	if (generation.number < 1 || generation.number > (int64_t)ARRAY_SIZE(lane_speeds) ||
	    lanes.number < 1 || lanes.number > 32)
		return value_missing(VALUE_INVALID);
	return value_number(lane_speeds[generation.number - 1] * lanes.number);
}

/* The card's place, without the switch on the card: /sys/devices/pci0000:00/PORT/.../CARD/ */
static bool card_path(struct sampled_gpu gpu, char path[PATH_SIZE])
{
	if (!gpu.entry->gpu.on_pci || !strstr(gpu.entry->gpu.path, "/pci"))
		return false;
	text_copy(path, PATH_SIZE - 1, gpu.entry->gpu.path);
	for (int64_t n = value_number_or(&gpu.row[GPU_PCIE_BRIDGES], 0); n > 0 && *path; n--)
		*(strrchr(path, '/') ?: path) = '\0';
	memcpy(path + strlen(path), "/", 2);
	return true;
}

static size_t count_steps(const char *path)
{
	size_t count = 0;

	for (; *path; path++)
		count += *path == '/';
	return count;
}

/* What follows the last host bridge in PATH, or NULL if there is none. */
static const char *below_host_bridge(const char *path)
{
	const char *below = NULL;

	for (const char *at = path; (at = strstr(at, "/pci")); at++)
		if (memchr(at, ':', strcspn(at + 1, "/") + 1))
			below = strchr(at + 1, '/') + 1;
	return below;
}

struct value topology_pcie_end(struct sampled_gpu gpu)
{
	char path[PATH_SIZE];
	const char *below = card_path(gpu, path) ? below_host_bridge(path) : NULL;

	if (!below)
		return value_missing(VALUE_UNSUPPORTED);
	/* A root port, and the card. */
	return value_number(count_steps(below) <= 2 ? END_CPU : END_SWITCH);
}

static struct value path_in_sysfs(struct sampled_gpu from, struct sampled_gpu to)
{
	const struct value *numa = &from.row[GPU_NUMA];
	char first[PATH_SIZE], second[PATH_SIZE];

	if (!from.entry->gpu.path[0] || !to.entry->gpu.path[0])
		return value_missing(VALUE_UNSUPPORTED);
	if (card_path(from, first) && card_path(to, second)) {
		size_t shared = 0;

		for (size_t i = 0; first[i] && first[i] == second[i]; i++)
			shared = first[i] == '/' ? i + 1 : shared;

		/* Below one switch, each has a port of that switch and then the card. */
		const size_t steps = MAX(count_steps(first + shared), count_steps(second + shared));
		first[shared] = '\0';

		const char *ports = below_host_bridge(first);
		if (ports)
			return value_number(!*ports	 ? PATH_BRIDGE
					    : steps <= 2 ? PATH_SWITCH
							 : PATH_SWITCHES);
	}
	return value_number(value_ok(numa) && value_same_number(numa, &to.row[GPU_NUMA])
				    ? PATH_NUMA
				    : PATH_SYSTEM);
}

/* What the driver of FROM says of TO. KFD's graph is peeked at, and NVML's is read. */
static struct peer listed_peer(struct sampled_gpu from, struct sampled_gpu to)
{
	const struct reading *const readings[] = { from.entry->result.peek, from.entry->reading };

	for (size_t r = 0; r < ARRAY_SIZE(readings) && to.entry->gpu.on_pci; r++)
		for (size_t i = 0; readings[r] && i < MIN(readings[r]->n_peers, GPU_PEER_LIMIT);
		     i++)
			if (pci_address_compare(&readings[r]->peers[i].address,
						&to.entry->gpu.address) == 0)
				return readings[r]->peers[i];
	return (struct peer){ 0 };
}

/* The NVLinks that work and lead to END, which for END_GPU is the GPU at ADDRESS. */
static struct peer bundle(struct sampled_gpu gpu, enum link_end end,
			  const struct pci_address *address)
{
	struct peer sum = { .n_links = value_number(0), .speed = value_number(0) };
	const struct link *links;
	const size_t n_links = topology_links(gpu, &links);

	for (size_t i = 0; i < n_links; i++) {
		if (links[i].kind == PATH_NVLINK && link_works(&links[i]) &&
		    link_ends_at(&links[i], end) &&
		    (end != END_GPU || pci_address_compare(&links[i].peer, address) == 0)) {
			sum.n_links.number++;
			value_add(&sum.speed, &links[i].speed);
		}
	}
	return sum;
}

static struct value lower(struct value a, struct value b)
{
	return !value_ok(&a) || (value_ok(&b) && a.number < b.number) ? a : b;
}

static bool is_failure(const struct value *value)
{
	return !value_ok(value) && value->state != VALUE_UNSUPPORTED;
}

/* Why the GPU may have a better way to its own kind than PCIe, or NULL if all of that is known. */
static const struct value *doubt(struct sampled_gpu gpu)
{
	const struct value *peers = &gpu.row[GPU_PEERS_LISTED];
	const struct link *links;
	const size_t n_links = topology_links(gpu, &links);

	/* What the kernel knows of peers, it tells of a sleeping GPU too. */
	if (!driver_for(&gpu.entry->gpu)->library)
		return is_failure(peers) && peers->state != VALUE_ASLEEP &&
				       peers->state != VALUE_IDLE
			       ? peers
			       : NULL;
	if (is_failure(&gpu.row[GPU_LINKS_LISTED]) || value_ok(&gpu.row[GPU_NVML_START_ERROR]))
		return &gpu.row[GPU_LINKS_LISTED];
	for (size_t i = 0; i < n_links; i++) {
		if (!value_ok(&links[i].state))
			return &links[i].state;
		if (link_works(&links[i]) && !value_ok(&links[i].end))
			return &links[i].end;
	}
	return NULL;
}

void topology_needs(struct field_set *fields, bool with_speed)
{
	field_set_add(fields, GPU_NUMA);
	field_set_add(fields, GPU_PCIE_BRIDGES);
	field_set_add(fields, GPU_LINKS_LISTED);
	field_set_add(fields, GPU_PEERS_LISTED);
	field_set_add(fields, GPU_NVML_START_ERROR);
	if (with_speed) {
		field_set_add(fields, GPU_LINKS_SPEED);
		field_set_add(fields, GPU_PCIE_GEN_MAX);
		field_set_add(fields, GPU_PCIE_WIDTH_MAX);
	}
}

static struct value top_pcie_speed(struct sampled_gpu gpu)
{
	return topology_pcie_speed(gpu.row[GPU_PCIE_GEN_MAX], gpu.row[GPU_PCIE_WIDTH_MAX]);
}

struct peer topology_route(struct sampled_gpu from, struct sampled_gpu to)
{
	const bool alike = text_equal(from.entry->gpu.driver, to.entry->gpu.driver);
	const struct value *unknown = alike ? doubt(from) ?: doubt(to) : NULL;
	const struct peer direct = bundle(from, END_GPU, &to.entry->gpu.address);
	const struct peer up = bundle(from, END_SWITCH, NULL), down = bundle(to, END_SWITCH, NULL);
	struct peer route = listed_peer(from, to);

	if (unknown && !value_ok(&route.p2p))
		route.p2p = *unknown;
	if (value_number_or(&route.path, -1) == PATH_XGMI)
		return route;
	if (direct.n_links.number || (up.n_links.number && down.n_links.number)) {
		route.path = value_number(PATH_NVLINK);
		route.n_links =
			direct.n_links.number ? direct.n_links : lower(up.n_links, down.n_links);
		route.speed = direct.n_links.number ? direct.speed : lower(up.speed, down.speed);
	} else if (unknown) {
		route.path = route.n_links = route.speed = *unknown;
	} else {
		if (value_number_or(&route.path, -1) < 0 || route.path.number > PATH_SYSTEM)
			route.path = path_in_sysfs(from, to);
		route.speed = lower(top_pcie_speed(from), top_pcie_speed(to));
	}
	return route;
}
