/* SPDX-License-Identifier: MIT */
#include "smi/columns.h"

#include <strings.h>

static const struct smi_column gpu_columns[] = {
#define COLUMN(...) { __VA_ARGS__ },
#include "smi/gpu-columns.def"
#undef COLUMN
};

/* clang-format off */
#define IDENTITY_COLUMNS \
	{ "timestamp", "", "", 0, DERIVED(TIMESTAMP) }, \
	{ "gpu_name", "", "", 0, PLAIN(GPU_NAME) }, \
	{ "gpu_bus_id", "", "", 0, DERIVED(BUS_ID) }, \
	{ "gpu_serial", "", "", 0, PLAIN(GPU_SERIAL) }, \
	{ "gpu_uuid", "", "", 0, DERIVED(UUID) }
/* clang-format on */

static const struct smi_column app_columns[] = {
	IDENTITY_COLUMNS,
	{ "pid", "", "", 0, PLAIN(CLIENT_PID) },
	{ "process_name", "name", "", 0, PROCESS_NAME },
	{ "used_gpu_memory", "used_memory", "MiB", 0, PLAIN(CLIENT_MEM_USED) },
};

/* Unlike --query-gpu, this has 0 and 1 for No and Yes, and health checks compare them as numbers.
 */
static const struct smi_column remap_columns[] = {
	IDENTITY_COLUMNS,
	{ "remapped_rows.correctable", "", "", 0, PLAIN(GPU_REMAP_CORRECTED) },
	{ "remapped_rows.uncorrectable", "", "", 0, PLAIN(GPU_REMAP_UNCORRECTED) },
	{ "remapped_rows.pending", "", "", 0, PLAIN(GPU_REMAP_PENDING) },
	{ "remapped_rows.failure", "", "", 0, PLAIN(GPU_REMAP_FAILED) },
};

static const struct smi_column page_columns[] = {
	IDENTITY_COLUMNS,
	{ "retired_pages.address", "", "", 0, DERIVED(PAGE_ADDRESS) },
	{ "retired_pages.timestamp", "", "", 0, DERIVED(PAGE_TIME) },
	{ "retired_pages.cause", "", "", 0, DERIVED(PAGE_CAUSE) },
};

struct smi_catalog smi_gpu_catalog(void)
{
	return (struct smi_catalog){ gpu_columns, ARRAY_SIZE(gpu_columns) };
}

struct smi_catalog smi_app_catalog(void)
{
	return (struct smi_catalog){ app_columns, ARRAY_SIZE(app_columns) };
}

struct smi_catalog smi_remap_catalog(void)
{
	return (struct smi_catalog){ remap_columns, ARRAY_SIZE(remap_columns) };
}

struct smi_catalog smi_page_catalog(void)
{
	return (struct smi_catalog){ page_columns, ARRAY_SIZE(page_columns) };
}

const struct smi_column *smi_find_column(struct smi_catalog catalog, const char *name)
{
	for (size_t i = 0; i < catalog.count; i++) {
		const struct smi_column *column = &catalog.columns[i];

		if (strcasecmp(column->name, name) == 0 || strcasecmp(column->alias, name) == 0)
			return column;
	}
	return NULL;
}
