/* SPDX-License-Identifier: MIT */
#include "smi/columns.h"

#include <strings.h>

static const struct smi_column gpu_columns[] = {
#define COLUMN(...) { __VA_ARGS__ },
#include "smi/gpu-columns.def"
#undef COLUMN
};

static const struct smi_column app_columns[] = {
	{ "timestamp", "", "", 0, DERIVED(TIMESTAMP) },
	{ "gpu_name", "", "", 0, PLAIN(GPU_NAME) },
	{ "gpu_bus_id", "", "", 0, DERIVED(BUS_ID) },
	{ "gpu_serial", "", "", 0, PLAIN(GPU_SERIAL) },
	{ "gpu_uuid", "", "", 0, DERIVED(UUID) },
	{ "pid", "", "", 0, PLAIN(CLIENT_PID) },
	{ "process_name", "name", "", 0, PROCESS_NAME },
	{ "used_gpu_memory", "used_memory", "MiB", 0, PLAIN(CLIENT_MEM_USED) },
};

struct smi_catalog smi_gpu_catalog(void)
{
	return (struct smi_catalog){ gpu_columns, ARRAY_SIZE(gpu_columns) };
}

struct smi_catalog smi_app_catalog(void)
{
	return (struct smi_catalog){ app_columns, ARRAY_SIZE(app_columns) };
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
