/* SPDX-License-Identifier: MIT */
#include "model/schema.h"

#include <ctype.h>

#include "util/message.h"
#include "util/text.h"

#define FIELD FIELD_INITIALIZER
static const struct field gpu_fields[GPU_FIELD_COUNT] = {
#include "model/sample-fields.def"

#include "model/identity-fields.def"

#include "model/gpu-fields.def"

#include "model/smi-fields.def"
};

static const struct field client_fields[CLIENT_FIELD_COUNT] = {
#include "model/sample-fields.def"

#include "model/identity-fields.def"
#undef FIELD

#define FIELD(id, name, type, unit, role, flags, ...)             \
	{ (flags) & (IDENTITY | INTERNAL) ? (name) : "gpu." name, \
	  TYPE_##type,                                            \
	  UNIT_##unit,                                            \
	  ROLE_##role,                                            \
	  flags,                                                  \
	  .help = __VA_ARGS__ },
#include "model/gpu-fields.def"

#include "model/smi-fields.def"
#undef FIELD

#define FIELD FIELD_INITIALIZER
#include "model/client-fields.def"
};
#undef FIELD

#define CLIENT_DEFAULTS "index,pid,user,kind,util,mem.used,sysmem.used,command"

static const struct schema schemas[ROW_KIND_COUNT] = {
	[ROWS_GPU] = {
		.name = "gpu",
		.fields = gpu_fields,
		.n_fields = GPU_FIELD_COUNT,
		.n_gpu_fields = GPU_FIELD_COUNT,
		.kind = ROWS_GPU,
		.default_fields = "time,index,util,mem.used,power,temp,freq",
		.partition_fields = "time,index,partition,util,mem.used,power,temp,freq",
		.series_name = "gpuq",
		.metric_labels = "pci.id,vendor,name,arch,type,driver,driver.version,cuda.version,vbios,throttle",
		.cuts_text = true,
		.listed_by_fields = true,
	},
	[ROWS_CLIENT] = {
		.name = "client",
		.fields = client_fields,
		.n_fields = CLIENT_FIELD_COUNT,
		.n_gpu_fields = GPU_FIELD_COUNT,
		/* A client's row names its partition even with the figures of the whole GPU. */
		.sliced_field = CLIENT_SLICED,
		.parent = &schemas[ROWS_GPU],
		.kind = ROWS_CLIENT,
		.default_fields = CLIENT_DEFAULTS,
		.partition_fields = CLIENT_DEFAULTS,
		/* One process can use two MIG instances of a GPU. */
		.series_keys = "mig.gi,mig.ci",
		/* Not the command line, which is long and may hold secrets. */
		.metric_labels = "user,comm,kind,container,pod,unit,job",
		.cuts_text = true,
		.listed_by_fields = true,
	},
};

const struct schema *row_schema(enum row_kind kind)
{
	return &schemas[kind];
}

const struct schema *gpu_schema(void)
{
	return &schemas[ROWS_GPU];
}

const struct schema *client_schema(void)
{
	return &schemas[ROWS_CLIENT];
}

bool field_name_matches(const char *name, const char *typed)
{
	for (; *name; name++, typed++)
		if (*name != (*typed == '_' ? '.' : tolower((unsigned char)*typed)))
			return false;
	return !*typed;
}

int schema_find(const struct schema *schema, const char *typed)
{
	for (size_t id = 0; id < schema->n_fields; id++)
		if (!(schema->fields[id].flags & INTERNAL) &&
		    field_name_matches(schema->fields[id].name, typed))
			return id;
	return -1;
}

/* What nvidia-smi's users will type, and what it is called here. */
static const char *translate(const char *typed)
{
	static const char *const words[][2] = {
		{ "timestamp", "time" },
		{ "pci.bus.id", "pci" },
		{ "utilization.gpu", "util" },
		{ "utilization.memory", "util.mem" },
		{ "temperature.memory", "temp.mem" },
		{ "memory", "mem.used" },
		{ "clock", "freq" },
		{ "clocks.gr", "freq" },
		{ "clocks.sm", "freq.sm" },
		{ "clocks.mem", "freq.mem" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		if (field_name_matches(words[i][0], typed))
			return words[i][1];
	return typed;
}

/* In a summary, the nearest spelling to power and to power.max is power.min. */
static int find_statistic(const struct schema *schema, const char *typed)
{
	const char *suffix = strrchr(typed, '.') ?: "";
	const bool highest = field_name_matches(".max", suffix);
	const size_t dropped = highest || field_name_matches(".avg", suffix) ? strlen(suffix) : 0;
	char name[64];

	snprintf(name, sizeof(name), "%.*s.%s", (int)(strlen(typed) - dropped), typed,
		 highest ? "peak" : "mean");
	return schema_find(schema, name);
}

const char *schema_suggest(const struct schema *schema, const char *typed)
{
	struct suggestion suggestion = { .word = translate(typed) };
	const int statistic = find_statistic(schema, typed);

	if (statistic >= 0)
		return schema->fields[statistic].name;
	for (size_t id = 0; id < schema->n_fields; id++)
		if (!(schema->fields[id].flags & INTERNAL))
			suggestion_offer(&suggestion, schema->fields[id].name);
	return suggestion.best;
}

size_t schema_require(const struct schema *schema, const char *typed)
{
	const int id = schema_find(schema, typed);

	if (id >= 0)
		return id;
	if (schema == client_schema()->parent &&
	    schema_find(client_schema(), typed) >= GPU_FIELD_COUNT)
		die(STATUS_USAGE, "'%s' is a field of clients, not of GPUs; see 'gpuq clients'",
		    typed);
	if (!schema->listed_by_fields)
		die(STATUS_USAGE, "unknown field '%s'; did you mean '%s'? '-o all' shows them",
		    typed, schema_suggest(schema, typed));
	die(STATUS_USAGE, "unknown field '%s'; did you mean '%s'? 'gpuq fields' lists them", typed,
	    schema_suggest(schema, typed));
}
