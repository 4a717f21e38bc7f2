/* SPDX-License-Identifier: MIT */
/* topo: a row for each ordered pair of GPUs, or for a person a matrix. */
#include <inttypes.h>

#include "cli/source.h"
#include "commands/commands.h"
#include "live/topology.h"
#include "sink/sink.h"
#include "util/alloc.h"
#include "util/signals.h"

#define CELL_ROOM 32

enum topo_field {
	TOPO_FIELDS_FOLLOW = GPU_IDENTITY_END - 1,
#define FIELD(id, ...) TOPO_##id,
#include "model/topo-fields.def"
#undef FIELD
	TOPO_FIELD_COUNT
};

#define FIELD FIELD_INITIALIZER
static const struct field topo_fields[TOPO_FIELD_COUNT] = {
#include "model/sample-fields.def"

#include "model/identity-fields.def"

#include "model/topo-fields.def"
};
#undef FIELD

static const struct {
	const char *word, *in_matrix, *meaning;
} paths[] = {
	[PATH_NVLINK] = { "nvlink", "nv", "NVLink, and the number of links" },
	[PATH_XGMI] = { "xgmi", "xgmi", "xGMI, and the number of links if that is known" },
	[PATH_SWITCH] = { "switch", "switch", "PCIe, through one switch" },
	[PATH_SWITCHES] = { "switches", "switches", "PCIe, through several switches" },
	[PATH_BRIDGE] = { "bridge", "bridge", "PCIe, through one host bridge" },
	[PATH_NUMA] = { "numa", "numa", "PCIe, between host bridges of one NUMA node" },
	[PATH_SYSTEM] = { "system", "system",
			  "PCIe, between NUMA nodes or where those are unknown" },
};

const struct schema *topo_schema(void)
{
	static const struct schema schema = {
		.name = "topo",
		.fields = topo_fields,
		.n_fields = TOPO_FIELD_COUNT,
		.n_gpu_fields = GPU_IDENTITY_END,
		.default_fields = "index,peer,path,path.links,path.speed,p2p",
		.cuts_text = true,
		.listed_by_fields = true,
	};

	return &schema;
}

static void add_rows(struct table *table, const struct sampled_gpu *gpus, size_t n_gpus)
{
	for (const struct sampled_gpu *from = gpus; from < gpus + n_gpus; from++) {
		for (const struct sampled_gpu *to = gpus; to < gpus + n_gpus; to++) {
			if (to == from)
				continue;

			const struct peer route = topology_route(*from, *to);
			struct value *row = table_add_row(table);

			memcpy(row, from->row, GPU_IDENTITY_END * sizeof(*row));
			row[TOPO_PEER] = to->row[GPU_INDEX];
			row[TOPO_PATH] = value_ok(&route.path)
						 ? value_text(paths[route.path.number].word)
						 : route.path;
			row[TOPO_LINKS] = route.n_links;
			row[TOPO_SPEED] = route.speed;
			row[TOPO_P2P] = route.p2p;
		}
	}
}

/* Returns the bit of the path that CELL names, or 0. */
static unsigned int spell_cell(char cell[CELL_ROOM], struct sampled_gpu from, struct sampled_gpu to)
{
	if (from.entry == to.entry) {
		text_copy(cell, CELL_ROOM, ".");
		return 0;
	}

	const struct peer route = topology_route(from, to);
	if (!value_ok(&route.path)) {
		text_copy(cell, CELL_ROOM,
			  route.path.state == VALUE_UNSUPPORTED
				  ? "-"
				  : value_state_name(route.path.state));
		return 0;
	}
	/* A precision of 0 prints no digit for a count of 0. */
	snprintf(cell, CELL_ROOM, "%s%.0" PRId64, paths[route.path.number].in_matrix,
		 value_number_or(&route.n_links, 0));
	return 1U << route.path.number;
}

static void draw_matrix(struct buffer *out, const struct sampled_gpu *gpus, size_t n_gpus)
{
	char cell[CELL_ROOM];
	unsigned int seen = 0;
	int width = 4;

	for (size_t i = 0; i < n_gpus * n_gpus; i++) {
		seen |= spell_cell(cell, gpus[i / n_gpus], gpus[i % n_gpus]);
		width = MAX(width, (int)strlen(cell));
	}
	buffer_add_text(out, "index");
	for (size_t to = 0; to < n_gpus; to++)
		buffer_printf(out, " %*" PRId64, width, gpus[to].row[GPU_INDEX].number);
	buffer_add_text(out, "  numa  cpus\n");
	for (const struct sampled_gpu *from = gpus; from < gpus + n_gpus; from++) {
		const struct value *numa = &from->row[GPU_NUMA], *cpus = &from->row[GPU_CPUS];

		buffer_printf(out, "%5" PRId64, from->row[GPU_INDEX].number);
		for (size_t to = 0; to < n_gpus; to++) {
			spell_cell(cell, *from, gpus[to]);
			buffer_printf(out, " %*s", width, cell);
		}
		buffer_printf(out, "  %4s  %s\n",
			      value_ok(numa) ? PATHF("%" PRId64, numa->number) : "-",
			      value_ok(cpus) ? cpus->text : "-");
	}
	if (seen)
		buffer_add_char(out, '\n');
	for (size_t i = 0; i < ARRAY_SIZE(paths); i++)
		if (seen & 1U << i)
			buffer_printf(out, "%-8s  %s\n", paths[i].in_matrix, paths[i].meaning);
}

static enum status print_matrix(const struct sampled_gpu *gpus, size_t n_gpus)
{
	AUTO(buffer_free) struct buffer text = { 0 };
	struct sink *sink = sink_open(&(struct sink_spec){ .fd = STDOUT_FILENO });

	draw_matrix(&text, gpus, n_gpus);

	const enum sink_result result = sink_write(sink, &(struct buffer){ 0 }, &text);
	sink_close(sink);
	return result == SINK_FAILED ? STATUS_IO : STATUS_OK;
}

int topo_run(const struct options *options)
{
	struct ticker ticker = { 0 };
	struct sampler_request request = live_request(options, &ticker);
	const struct pipeline_spec spec = { .schema = topo_schema(),
					    .default_fields = topo_schema()->default_fields };
	struct pipeline *pipeline = pipeline_open(options, &spec);
	const bool as_matrix = output_is_free_form(options);
	AUTO(table_free) struct table table = { .schema = spec.schema };
	enum status status = STATUS_OK;

	FIELD_SET_FOREACH(id, pipeline_needs(pipeline))
		if (id < GPU_IDENTITY_END)
			field_set_add(&request.fields, id);
	topology_needs(&request.fields,
		       !as_matrix && field_set_has(pipeline_needs(pipeline), TOPO_SPEED));
	if (as_matrix)
		field_set_add(&request.fields, GPU_CPUS);
	signals_catch_stop();

	struct sampler *sampler = sampler_open(&request);
	const struct sample *sample = sampler_next(sampler, &ticker);
	if (sample) {
		AUTO(freep)
		struct sampled_gpu *gpus = topology_gpus(sampler_gpu_list(sampler), &sample->gpus);
		size_t n_gpus = 0;

		while (gpus[n_gpus].entry)
			n_gpus++;
		if (as_matrix) {
			status = print_matrix(gpus, n_gpus);
		} else {
			table_reset(&table, &sample->gpus.stamp);
			add_rows(&table, gpus, n_gpus);
			pipeline_emit(pipeline, &table);
		}
	}
	status = status_worst(status, pipeline_close(pipeline));
	return status_worst(status, sampler_close(sampler));
}
