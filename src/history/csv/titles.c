/* SPDX-License-Identifier: MIT */
#include "history/csv/titles.h"

#include <ctype.h>

#include "model/throttle.h"
#include "util/text.h"

#define NAME_SIZE 96

/* nvidia-smi's names, where they differ from gpuq's. For one field, the better comes first. */
static const struct smi_name {
	char name[40];
	uint16_t field;
	uint8_t form;
} smi_names[] = {
	{ "timestamp", SAMPLE_TIME, FORM_PLAIN },
	{ "hostname", SAMPLE_HOST, FORM_PLAIN },
	{ "count", GPU_INDEX, FORM_GPU_COUNT },
	{ "gpu.name", GPU_NAME, FORM_PLAIN },
	{ "gpu.uuid", GPU_UUID, FORM_PLAIN },
	{ "gpu.serial", GPU_SERIAL, FORM_PLAIN },
	{ "pci.bus.id", GPU_PCI, FORM_PCI_ADDRESS },
	{ "gpu.bus.id", GPU_PCI, FORM_PCI_ADDRESS },
	{ "pci.device.id", GPU_PCI_ID, FORM_DEVICE_ID },
	{ "kmd.version", GPU_DRIVER_VERSION, FORM_PLAIN },
	{ "vbios.version", GPU_VBIOS, FORM_PLAIN },
	{ "compute.cap", GPU_ARCH, FORM_CAPABILITY },
	{ "utilization.gpu", GPU_UTIL, FORM_PLAIN },
	{ "utilization.memory", GPU_UTIL_MEM, FORM_PLAIN },
	{ "utilization.encoder", GPU_UTIL_ENCODE, FORM_PLAIN },
	{ "utilization.decoder", GPU_UTIL_DECODE, FORM_PLAIN },
	{ "memory.used", GPU_MEM_USED, FORM_PLAIN },
	{ "memory.free", GPU_MEM_FREE, FORM_PLAIN },
	{ "memory.total", GPU_MEM_TOTAL, FORM_PLAIN },
	{ "power.draw", GPU_POWER, FORM_PLAIN },
	{ "power.draw.average", GPU_POWER, FORM_PLAIN },
	{ "power.draw.instant", GPU_POWER, FORM_PLAIN },
	{ "module.power.draw.average", GPU_POWER_PACKAGE, FORM_PLAIN },
	{ "module.power.draw.instant", GPU_POWER_PACKAGE, FORM_PLAIN },
	{ "enforced.power.limit", GPU_POWER_LIMIT, FORM_PLAIN },
	{ "temperature.gpu", GPU_TEMP, FORM_PLAIN },
	{ "temperature.memory", GPU_TEMP_MEM, FORM_PLAIN },
	{ "fan.speed", GPU_FAN, FORM_PLAIN },
	{ "clocks.current.graphics", GPU_FREQ, FORM_PLAIN },
	{ "clocks.gr", GPU_FREQ, FORM_PLAIN },
	{ "clocks.current.sm", GPU_FREQ_SM, FORM_PLAIN },
	{ "clocks.sm", GPU_FREQ_SM, FORM_PLAIN },
	{ "clocks.current.memory", GPU_FREQ_MEM, FORM_PLAIN },
	{ "clocks.mem", GPU_FREQ_MEM, FORM_PLAIN },
	{ "clocks.current.video", GPU_FREQ_VIDEO, FORM_PLAIN },
	{ "clocks.video", GPU_FREQ_VIDEO, FORM_PLAIN },
	{ "clocks.max.graphics", GPU_FREQ_MAX, FORM_PLAIN },
	{ "clocks.max.gr", GPU_FREQ_MAX, FORM_PLAIN },
	{ "clocks.max.memory", GPU_FREQ_MEM_MAX, FORM_PLAIN },
	{ "clocks.max.mem", GPU_FREQ_MEM_MAX, FORM_PLAIN },
	{ "pcie.link.gen.current", GPU_PCIE_GEN, FORM_PLAIN },
	{ "pcie.link.gen.gpucurrent", GPU_PCIE_GEN, FORM_PLAIN },
	{ "pcie.link.gen.max", GPU_PCIE_GEN_MAX, FORM_PLAIN },
	{ "pcie.link.width.current", GPU_PCIE_WIDTH, FORM_PLAIN },
	{ "pcie.link.width.max", GPU_PCIE_WIDTH_MAX, FORM_PLAIN },
	{ "ecc.errors.corrected.volatile.total", GPU_ECC_CORRECTED, FORM_PLAIN },
	{ "ecc.errors.uncorrected.volatile.total", GPU_ECC_UNCORRECTED, FORM_PLAIN },
	{ "remapped.rows.pending", GPU_REMAP_PENDING, FORM_YES_NO },
	{ "remapped.rows.failure", GPU_REMAP_FAILED, FORM_YES_NO },
	{ "process.name", CLIENT_COMMAND, FORM_PLAIN },
	{ "used.gpu.memory", CLIENT_MEM_USED, FORM_PLAIN },
	{ "used.memory", CLIENT_MEM_USED, FORM_PLAIN },
};

/* A cell such as "Memory Used [MiB]", as "memory.used" and "MiB". */
struct title {
	char name[NAME_SIZE];
	char unit[16];
};

static struct title parse_title(const char *cell)
{
	struct title title = { 0 };
	size_t length = 0;

	for (; *cell && *cell != '[' && *cell != '(' && length < NAME_SIZE - 1; cell++) {
		if (!strchr(" _.", *cell))
			title.name[length++] = tolower((unsigned char)*cell);
		else if (length && title.name[length - 1] != '.')
			title.name[length++] = '.';
	}
	if (length && title.name[length - 1] == '.')
		title.name[length - 1] = '\0';
	for (length = 0; *cell && length < sizeof(title.unit) - 1; cell++)
		if (!strchr("[]() ", *cell))
			title.unit[length++] = *cell;
	return title;
}

static bool find_reason_column(const char *name, struct column *column)
{
	const char *reason = text_after(name, "clocks.event.reasons.")
				     ?: text_after(name, "clocks.throttle.reasons.");

	if (!reason)
		return false;
	column->field = GPU_THROTTLE;
	column->form = text_equal(reason, "active") ? FORM_REASON_MASK : FORM_REASON;
	column->reason = nvml_reason_bit(reason);
	return column->form == FORM_REASON_MASK || column->reason;
}

static bool find_column(const struct schema *schema, const char *name, struct column *column)
{
	for (size_t i = 0; i < ARRAY_SIZE(smi_names); i++) {
		if (smi_names[i].field < schema->n_fields && text_equal(smi_names[i].name, name)) {
			column->field = smi_names[i].field;
			column->form = smi_names[i].form;
			column->of_smi = true;
			column->rank = i;
			return true;
		}
	}
	column->rank = ARRAY_SIZE(smi_names);
	if (find_reason_column(name, column))
		return true;

	const int id = schema_find(schema, name);

	column->field = id;
	column->form = id == GPU_PCI ? FORM_PCI_ADDRESS : FORM_PLAIN;
	return id >= 0;
}

/* Names that only a log of processes has, where util and mem.used are not the GPU's. */
static bool names_a_process(const char *name)
{
	struct column column;

	return find_column(client_schema(), name, &column) && column.field >= GPU_FIELD_COUNT &&
	       !find_column(gpu_schema(), name, &column);
}

static bool names_a_statistic(const char *name)
{
	const char *suffix = strrchr(name, '.') ?: name;

	return text_equal(suffix, ".mean") || text_equal(suffix, ".peak") ||
	       text_equal(suffix, ".p95") || text_equal(name, "coverage") ||
	       text_equal(name, "energy.source");
}

bool record_has_number(const struct csv_cells *csv)
{
	for (size_t i = 0; i < csv->n_cells; i++)
		if (isdigit((unsigned char)*record_cell(csv, i)))
			return true;
	return false;
}

static void add_column(struct log_header *header, size_t place, const struct title *title)
{
	struct column column = { .place = place };

	if (!find_column(header->schema, title->name, &column))
		return;

	const enum unit unit = column_field(header, &column)->unit;

	if (*title->unit && (unit != UNIT_NONE || column.field == SAMPLE_TIME)) {
		column.scale = unit_scale_in_log(unit, title->unit);
		if (!column.scale)
			header->bad_unit = place;
	}
	if (column.form != FORM_GPU_COUNT)
		field_set_add(&header->fields, column.field);
	if (column.form == FORM_REASON || column.form == FORM_REASON_MASK)
		field_set_add(&header->fields, GPU_THROTTLE_DETAIL);
	header->rows_stamped |= text_equal(title->name, "timestamp");

	size_t at = header->n_columns++;

	for (; at > 0 && header->columns[at - 1].rank > column.rank; at--)
		header->columns[at] = header->columns[at - 1];
	header->columns[at] = column;
}

size_t log_header_parse(struct log_header *header, const struct csv_cells *csv)
{
	if (csv->state != RECORD_OK || record_has_number(csv))
		return 0;
	header->schema = gpu_schema();
	header->n_columns = 0;
	header->width = csv->n_cells;
	header->n_given = csv->n_given;
	header->fields = (struct field_set){ 0 };
	header->rows_stamped = header->is_summary = false;
	header->bad_unit = -1;

	for (size_t i = 0; i < csv->n_cells; i++) {
		const struct title title = parse_title(record_cell(csv, i));

		if (names_a_process(title.name))
			header->schema = client_schema();
		header->is_summary |= names_a_statistic(title.name);
	}
	for (size_t i = 0; i < csv->n_cells; i++) {
		const struct title title = parse_title(record_cell(csv, i));

		add_column(header, i, &title);
	}
	return header->n_columns;
}

bool log_header_equal(const struct log_header *a, const struct log_header *b)
{
	return a->schema->kind == b->schema->kind &&
	       memcmp(&a->fields, &b->fields, sizeof(a->fields)) == 0;
}
