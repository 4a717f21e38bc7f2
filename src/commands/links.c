/* SPDX-License-Identifier: MIT */
/* links: a row for each GPU's PCIe link, and for each of its NVLink or xGMI links. */
#include "cli/source.h"
#include "commands/commands.h"
#include "live/topology.h"
#include "util/alloc.h"
#include "util/signals.h"

#define DEFAULTS "index,link.kind,link,link.state,link.peer,link.speed,link.tx,link.rx,link.errors"

enum link_field {
	ROW_FIELDS_FOLLOW = GPU_IDENTITY_END - 1,
#define FIELD(id, ...) ROW_##id,
#include "model/link-fields.def"
#undef FIELD
	ROW_FIELD_COUNT
};

#define FIELD FIELD_INITIALIZER
static const struct field link_fields[ROW_FIELD_COUNT] = {
#include "model/sample-fields.def"

#include "model/identity-fields.def"

#include "model/link-fields.def"
};
#undef FIELD

const struct schema *link_schema(void)
{
	static const struct schema schema = {
		.name = "link",
		.fields = link_fields,
		.n_fields = ROW_FIELD_COUNT,
		.n_gpu_fields = GPU_IDENTITY_END,
		.default_fields = "time," DEFAULTS,
		.cuts_text = true,
		.listed_by_fields = true,
	};

	return &schema;
}

/* The GPU fields to sample for the link fields in NEEDS. */
static struct field_set gpu_fields_for(const struct field_set *needs)
{
	static const struct {
		enum link_field field;
		enum gpu_field pcie, others;
	} sources[] = {
		{ ROW_PEER, GPU_PCIE_BRIDGES, GPU_LINKS_LISTED },
		{ ROW_STATE, GPU_PCIE_WIDTH, GPU_LINKS_LISTED },
		{ ROW_SPEED, GPU_PCIE_WIDTH, GPU_LINKS_SPEED },
		{ ROW_SPEED, GPU_PCIE_GEN, GPU_LINKS_SPEED },
		{ ROW_TX, GPU_PCIE_TX, GPU_LINKS_TX },
		{ ROW_RX, GPU_PCIE_RX, GPU_LINKS_RX },
		{ ROW_ERRORS, GPU_PCIE_ERRORS, GPU_LINKS_ERRORS },
	};
	struct field_set fields = { 0 };

	field_set_add(&fields, GPU_TYPE);
	field_set_add(&fields, GPU_LINKS_LISTED);
	FIELD_SET_FOREACH(id, needs)
		if (id < GPU_IDENTITY_END)
			field_set_add(&fields, id);
	for (size_t i = 0; i < ARRAY_SIZE(sources); i++) {
		if (field_set_has(needs, sources[i].field)) {
			field_set_add(&fields, sources[i].pcie);
			field_set_add(&fields, sources[i].others);
		}
	}
	return fields;
}

static struct value *add_row(struct table *table, struct sampled_gpu gpu)
{
	struct value *row = table_add_row(table);

	memcpy(row, gpu.row, GPU_IDENTITY_END * sizeof(*row));
	return row;
}

/* A GPU that discovery has not found goes by its address. */
static struct value name_end(struct table *table, const struct gpu_list *gpu_list, struct value end,
			     const struct pci_address *address)
{
	char text[PCI_ADDRESS_SIZE];

	if (!value_ok(&end))
		return end;
	if (end.number != END_GPU)
		return value_text(end.number == END_CPU ? "cpu" : "switch");
	for (size_t i = 0; i < gpu_list->n_entries; i++) {
		const struct gpu *gpu = &gpu_list->entries[i].gpu;

		if (gpu->on_pci && pci_address_compare(&gpu->address, address) == 0)
			return table_text(table, PATHF("%zu", i));
	}
	return table_text(table, pci_address_format(text, address));
}

static void add_pcie_row(struct table *table, const struct gpu_list *gpu_list,
			 struct sampled_gpu gpu)
{
	struct value *row = add_row(table, gpu);

	row[ROW_KIND] = value_text("pcie");
	row[ROW_NUMBER] = value_number(0);
	row[ROW_STATE] = gpu.row[GPU_PCIE_WIDTH];
	if (value_ok(&row[ROW_STATE]) || gpu.entry->state == GPU_IS_ASLEEP)
		row[ROW_STATE] = value_text(gpu.entry->state == GPU_IS_ASLEEP ? "asleep" : "up");
	row[ROW_PEER] = name_end(table, gpu_list, topology_pcie_end(gpu), &gpu.entry->gpu.address);
	row[ROW_SPEED] = topology_pcie_speed(gpu.row[GPU_PCIE_GEN], gpu.row[GPU_PCIE_WIDTH]);
	row[ROW_TX] = gpu.row[GPU_PCIE_TX];
	row[ROW_RX] = gpu.row[GPU_PCIE_RX];
	row[ROW_ERRORS] = gpu.row[GPU_PCIE_ERRORS];
}

static void add_rows(struct table *table, const struct gpu_list *gpu_list, struct sampled_gpu gpu)
{
	static const char *const states[] = {
		[LINK_DOWN] = "down", [LINK_UP] = "up", [LINK_ASLEEP] = "asleep", [LINK_OFF] = "off"
	};
	const struct value listed = gpu.row[GPU_LINKS_LISTED];
	const struct link *links;
	const size_t n_links = topology_links(gpu, &links);

	if (gpu.entry->gpu.on_pci && !value_text_is(&gpu.row[GPU_TYPE], "integrated"))
		add_pcie_row(table, gpu_list, gpu);
	for (size_t i = 0; i < n_links; i++) {
		const struct link *link = &links[i];
		struct value *row = add_row(table, gpu);

		row[ROW_KIND] = value_text(link->kind == PATH_NVLINK ? "nvlink" : "xgmi");
		row[ROW_NUMBER] = value_number((int64_t)i);
		row[ROW_STATE] =
			value_ok(&link->state)
				? value_text(
					  states[(uint64_t)link->state.number % ARRAY_SIZE(states)])
				: link->state;
		row[ROW_PEER] = name_end(table, gpu_list, link->end, &link->peer);
		row[ROW_SPEED] = link->speed;
		row[ROW_TX] = link->tx;
		row[ROW_RX] = link->rx;
		row[ROW_ERRORS] = link_errors(link);
	}
	/* Links that could not be listed must not pass for none. */
	if (gpu.entry->state == GPU_IS_ACTIVE &&
	    (listed.state == VALUE_DENIED || listed.state == VALUE_INVALID)) {
		struct value *row = add_row(table, gpu);

		for (size_t id = GPU_IDENTITY_END; id < ROW_FIELD_COUNT; id++)
			row[id] = listed;
	}
}

int links_run(const struct options *options)
{
	struct ticker ticker = live_ticker(options, 0);
	struct sampler_request request = live_request(options, &ticker);
	const struct pipeline_spec spec = {
		.schema = link_schema(),
		.default_fields = ticker.interval ? link_schema()->default_fields : DEFAULTS,
		.stream = ticker.interval,
	};
	struct pipeline *pipeline = pipeline_open(options, &spec);
	AUTO(table_free) struct table table = { .schema = spec.schema };

	request.fields = gpu_fields_for(pipeline_needs(pipeline));
	signals_catch_stop();

	struct sampler *sampler = sampler_open(&request);
	for (const struct sample *sample; (sample = sampler_next(sampler, &ticker));) {
		const struct gpu_list *gpu_list = sampler_gpu_list(sampler);
		AUTO(freep) struct sampled_gpu *gpus = topology_gpus(gpu_list, &sample->gpus);

		table_reset(&table, &sample->gpus.stamp);
		for (const struct sampled_gpu *gpu = gpus; gpu->entry; gpu++)
			add_rows(&table, gpu_list, *gpu);
		if (!pipeline_emit(pipeline, &table))
			break;
	}

	const enum status status = pipeline_close(pipeline);
	return status_worst(status, sampler_close(sampler));
}
