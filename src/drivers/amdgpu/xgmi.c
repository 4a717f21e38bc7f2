/* SPDX-License-Identifier: MIT */
/*
 * xGMI and peer access. KFD's graph has the links as the driver found them when it loaded, and
 * wakes nothing. From the MI300 on, gpu_metrics has each port as it is now, but not its far end.
 * The file xgmi_error is never read, since that clears the count for everyone.
 */
#include <errno.h>

#include "drivers/amdgpu/amdgpu.h"
#include "linux/sysroot.h"

#define GRAPH_SOURCE KFD_DIRECTORY "/topology; as when the driver was loaded"
#define EDGE_XGMI 11
#define EDGE_ENABLED 0x1
#define EDGE_NO_PEER_DMA 0x10
#define WEIGHT_OF_HOP 15
#define WEIGHT_BETWEEN_PARTITIONS 41

static uint64_t property(const char *text, const char *name)
{
	uint64_t number;

	return kfd_property(text, name, UINT32_MAX, &number) ? number : 0;
}

static const struct kfd_node *find_node(const struct kfd_topology *topology, uint64_t number)
{
	for (size_t i = 0; i < topology->n_nodes; i++)
		if ((uint64_t)topology->nodes[i].number == number)
			return &topology->nodes[i];
	return NULL;
}

static struct peer *find_peer(struct amd_graph *graph, const struct pci_address *address)
{
	for (size_t i = 0; i < graph->n_peers; i++)
		if (pci_address_compare(&graph->peers[i].address, address) == 0)
			return &graph->peers[i];
	return NULL;
}

/* A node that is not in the topology is a CPU, or a GPU that the device cgroup hides. */
static struct value end_of_unlisted(uint64_t number)
{
	char text[4096];
	const int error = sysroot_read(
		PATHF(KFD_DIRECTORY "/topology/nodes/%u/properties", (unsigned int)number), text,
		sizeof(text));

	if (error == -EPERM || error == -EACCES)
		return value_missing(VALUE_DENIED);
	return error < 0 ? value_missing(VALUE_INVALID) : value_number(END_CPU);
}

/* An edge's least bandwidth is that of one link, in MB/s. Between partitions both are 0. */
static void add_xgmi(struct amd_graph *graph, const char *edge, struct peer *peer)
{
	const uint64_t one = property(edge, "min_bandwidth"), all = property(edge, "max_bandwidth");
	const uint64_t weight = property(edge, "weight");
	const bool is_direct = weight <= WEIGHT_OF_HOP || weight == WEIGHT_BETWEEN_PARTITIONS;
	const uint64_t count = one ? MAX(all / one, 1) : 1;
	struct amd_edge link = {
		.end = peer ? value_number(END_GPU) : end_of_unlisted(property(edge, "node_to")),
		.speed = one ? value_number((int64_t)one * MEGABYTE) : (struct value){ 0 },
	};

	if (peer) {
		link.peer = peer->address;
		peer->path = value_number(PATH_XGMI);
		if (one && is_direct) {
			peer->n_links = value_number((int64_t)count);
			peer->speed = value_number((int64_t)all * MEGABYTE);
		}
	} else if (!value_ok(&link.end) && (!one || weight < WEIGHT_OF_HOP)) {
		/* There is no telling which hidden nodes are partitions of one GPU. */
		graph->outcome = link.end;
		return;
	}
	for (uint64_t i = 0; is_direct && i < count && graph->n_links < GPU_LINK_LIMIT; i++)
		graph->links[graph->n_links++] = link;
}

static void add_edges(struct amd_graph *graph, const struct kfd_topology *topology,
		      const struct kfd_node *own, const char *directory)
{
	char edge[1024];

	for (int i = 0;; i++) {
		const int error =
			sysroot_read(PATHF(KFD_DIRECTORY "/topology/nodes/%d/%s/%d/properties",
					   own->number, directory, i),
				     edge, sizeof(edge));
		uint64_t to;

		if (error == -ENOENT)
			return;
		if (error < 0 || !kfd_property(edge, "node_to", UINT32_MAX, &to)) {
			graph->outcome = value_missing(
				error == -EPERM || error == -EACCES ? VALUE_DENIED : VALUE_INVALID);
			return;
		}

		const struct kfd_node *node = find_node(topology, to);
		struct peer *peer = node ? find_peer(graph, &node->address) : NULL;
		/* The GPU's own partitions are no peers, and another GPU's count once. */
		if (node && (!peer || value_ok(&peer->path)))
			continue;
		if (peer)
			peer->p2p =
				value_number((property(edge, "flags") &
					      (EDGE_ENABLED | EDGE_NO_PEER_DMA)) == EDGE_ENABLED);
		if (property(edge, "type") == EDGE_XGMI)
			add_xgmi(graph, edge, peer);
	}
}

static void read_graph(struct amd_graph *graph, const struct pci_address *address)
{
	AUTO(kfd_topology_free) struct kfd_topology topology = { 0 };

	kfd_topology_read(&topology);

	const struct kfd_node *own = kfd_find_address(&topology, address);
	if (!own) {
		graph->outcome =
			value_missing(topology.n_denied ? VALUE_DENIED : VALUE_UNSUPPORTED);
		return;
	}
	graph->outcome = value_number(0);
	/* KFD has no edge to a GPU whose memory this one cannot reach. */
	for (size_t i = 0; i < topology.n_nodes && graph->n_peers < GPU_PEER_LIMIT; i++) {
		const struct pci_address *other = &topology.nodes[i].address;

		if (pci_address_compare(other, address) != 0 && !find_peer(graph, other))
			graph->peers[graph->n_peers++] =
				(struct peer){ .address = *other, .p2p = value_number(0) };
	}
	add_edges(graph, &topology, own, "io_links");
	add_edges(graph, &topology, own, "p2p_links");
}

/* Read again only when KFD says that its topology has changed. */
static const struct amd_graph *load_graph(struct device *device)
{
	struct amdgpu *amdgpu = device->data;
	const struct value generation =
		device_read_number(device, KFD_DIRECTORY "/topology/generation_id", 1);

	if (!amdgpu->graph.was_read || !value_same_number(&generation, &amdgpu->graph.generation)) {
		amdgpu->graph = (struct amd_graph){ .was_read = true, .generation = generation };
		read_graph(&amdgpu->graph, &device->gpu.address);
	}
	return &amdgpu->graph;
}

void amd_peek_peers(struct device *device, struct reading *reading)
{
	if (!reading_wants(reading, GPU_PEERS_LISTED))
		return;

	const struct amd_graph *graph = load_graph(device);
	if (!value_ok(&graph->outcome)) {
		reading_put(reading, GPU_PEERS_LISTED, graph->outcome, GRAPH_SOURCE);
		return;
	}
	reading->n_peers = graph->n_peers;
	memcpy(reading->peers, graph->peers, graph->n_peers * sizeof(*graph->peers));
	reading_set(reading, GPU_PEERS_LISTED, graph->n_peers, GRAPH_SOURCE);
}

static void put_graph_count(struct reading *reading, const struct amd_graph *graph)
{
	int64_t count = 0;

	for (size_t i = 0; i < graph->n_links; i++)
		count += value_number_or(&graph->links[i].end, END_GPU) != END_CPU;
	if (!value_ok(&graph->outcome))
		reading_put(reading, GPU_LINKS_UP, graph->outcome, GRAPH_SOURCE);
	else if (count)
		reading_set(reading, GPU_LINKS_UP, count, GRAPH_SOURCE);
}

static void list_graph(struct reading *reading, const struct amd_graph *graph)
{
	if (!value_ok(&graph->outcome) || !graph->n_links) {
		links_fail(reading,
			   value_ok(&graph->outcome) ? (struct value){ 0 } : graph->outcome,
			   GRAPH_SOURCE);
		return;
	}
	for (size_t i = 0; i < graph->n_links; i++) {
		struct link *link = links_add(reading, PATH_XGMI);

		link->state = value_number(LINK_UP);
		link->end = graph->links[i].end;
		link->peer = graph->links[i].peer;
		link->speed = graph->links[i].speed;
	}
	/* A link that has failed since stays in the graph, so there is no count of those down. */
	put_graph_count(reading, graph);
	reading_set(reading, GPU_LINKS_LISTED, reading->n_links, GRAPH_SOURCE);
}

static bool has_metric(const struct metrics *metrics, enum metric metric)
{
	return metrics_highest(metrics, metric, METRIC_ALL).state != VALUE_UNSUPPORTED;
}

static struct value port_speed(const struct metrics *metrics)
{
	const struct value lanes = metrics_get(metrics, METRIC_XGMI_WIDTH, 0);
	const struct value speed = metrics_get(metrics, METRIC_XGMI_SPEED, 0);

	if (!value_is_set(&lanes) || !value_is_set(&speed))
		return value_missing(VALUE_UNSUPPORTED);
	if (lanes.number < 0 || lanes.number > 64 || speed.number < 0 || speed.number > 10000)
		return value_missing(VALUE_INVALID);
	return value_number(lanes.number * speed.number * (GIGABYTE / 10 / 8));
}

/* The status is 0 for down, 1 for up, 2 where a virtual function may not know, else all ones. */
static struct value port_state(const struct metrics *metrics, size_t port)
{
	const struct value status = metrics_get(metrics, METRIC_XGMI_STATUS, port);

	if (!value_ok(&status))
		return status.state == VALUE_UNSUPPORTED ? value_number(LINK_OFF) : status;
	if (status.number == 0 || status.number == 1)
		return value_number(status.number ? LINK_UP : LINK_DOWN);
	return value_missing(status.number == 2 ? VALUE_UNSUPPORTED : VALUE_INVALID);
}

static void list_ports(struct device *device, struct reading *reading,
		       const struct metrics *metrics)
{
	struct amdgpu *amdgpu = device->data;
	const bool has_status = has_metric(metrics, METRIC_XGMI_STATUS);
	const size_t n_counters = metrics->spans[METRIC_XGMI_READ].count;
	const size_t n_ports = has_status ? metrics->spans[METRIC_XGMI_STATUS].count : n_counters;
	bool knows_state = false;
	struct link *link;

	for (size_t i = 0; i < n_ports && (link = links_add(reading, PATH_XGMI)); i++) {
		if (has_status)
			link->state = port_state(metrics, i);
		if (value_number_or(&link->state, LINK_UP) == LINK_OFF)
			continue;
		knows_state |= link->state.state != VALUE_UNSUPPORTED;
		if (link_works(link) || !value_ok(&link->state))
			link->speed = port_speed(metrics);
		if (n_counters == n_ports) {
			link->sent = metrics_get(metrics, METRIC_XGMI_WRITTEN, i);
			link->received = metrics_get(metrics, METRIC_XGMI_READ, i);
		}
	}
	if (!knows_state) {
		/* Ports that are off would otherwise add up to no link that works. */
		for (size_t i = 0; i < reading->n_links; i++)
			reading->links[i].state = value_missing(VALUE_UNSUPPORTED);
		if (reading_wants(reading, GPU_LINKS_UP))
			put_graph_count(reading, load_graph(device));
	}
	links_finish(reading, &amdgpu->link_rates, METRICS_FILE);
	/* Some firmware has one pair of counters for all the ports. */
	if (n_counters == 1 && n_ports > 1) {
		reading_put(reading, GPU_LINKS_TX,
			    rate_update(&amdgpu->all_tx,
					metrics_get(metrics, METRIC_XGMI_WRITTEN, 0), 0, 1),
			    METRICS_FILE);
		reading_put(reading, GPU_LINKS_RX,
			    rate_update(&amdgpu->all_rx, metrics_get(metrics, METRIC_XGMI_READ, 0),
					0, 1),
			    METRICS_FILE);
	}
}

void amd_read_xgmi(struct device *device, struct reading *reading)
{
	struct metrics metrics;

	if (!links_wanted(reading))
		return;

	const enum value_state state = amd_load_metrics(device, &metrics);
	if (state == VALUE_OK &&
	    (has_metric(&metrics, METRIC_XGMI_STATUS) || has_metric(&metrics, METRIC_XGMI_READ))) {
		list_ports(device, reading, &metrics);
		return;
	}

	const struct amd_graph *graph = load_graph(device);
	/* The graph would call links up whose present state could not be read. */
	if (state != VALUE_OK && state != VALUE_UNSUPPORTED && graph->n_links)
		links_fail(reading, value_missing(state), METRICS_FILE);
	else
		list_graph(reading, graph);
}
