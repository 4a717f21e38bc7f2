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
		.metric_labels = "pci.id,vendor,name,arch,type,driver,driver.version,cuda.version,vbios,throttle,health,health.detail",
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
		.metric_labels = "user,comm,kind,container,pod,pod.name,pod.namespace,unit,job",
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

const struct schema *recorded_schema(enum row_kind kind)
{
	static struct field fields[ROW_KIND_COUNT][CLIENT_FIELD_COUNT];
	static struct schema recorded[ROW_KIND_COUNT];

	if (!recorded[kind].fields) {
		recorded[kind] = schemas[kind];
		recorded[kind].fields = memcpy(fields[kind], schemas[kind].fields,
					       schemas[kind].n_fields * sizeof(struct field));
		for (size_t id = SAMPLE_LABEL; id <= SAMPLE_CMD_STATUS; id++)
			fields[kind][id].flags &= ~(unsigned int)INTERNAL;
	}
	return &recorded[kind];
}

const struct schema *replay_schema(void)
{
	return recorded_schema(ROWS_GPU);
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

static const struct synonyms synonyms[] = {
	{ "time", "timestamp date" },
	{ "index", "gpu id" },
	{ "pci", "pci.bus.id gpu.bus.id bus bdf address" },
	{ "name", "gpu.name model product" },
	{ "uuid", "gpu.uuid" },
	{ "util", "utilization.gpu load busy usage" },
	{ "util.mem", "utilization.memory" },
	{ "util.encode", "utilization.encoder enc encoder" },
	{ "util.decode", "utilization.decoder dec decoder" },
	{ "mem.used", "mem memory vram vram.used memory.used used.memory used.gpu.memory" },
	{ "mem.free", "free vram.free memory.free" },
	{ "mem.total", "total vram.total memory.total" },
	{ "sysmem.used", "gtt ram" },
	{ "power", "watts watt draw" },
	{ "power.limit", "tdp tgp cap power.cap enforced.power.limit" },
	{ "energy", "kwh wh joules" },
	{ "temp", "heat edge" },
	{ "temp.hotspot", "hotspot junction" },
	{ "temp.mem", "temperature.memory" },
	{ "fan.rpm", "rpm" },
	{ "freq", "clock clocks clocks.gr clocks.current.graphics sclk mhz" },
	{ "freq.sm", "clocks.sm clocks.current.sm" },
	{ "freq.mem", "clocks.mem clocks.current.memory mclk" },
	{ "command", "cmd cmdline args process process.name" },
	{ 0 },
};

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
	struct suggestion suggestion = { .word = synonym_resolve(synonyms, typed) };
	int id = schema_find(schema, suggestion.word);

	if (id < 0)
		id = find_statistic(schema, suggestion.word);
	if (id < 0)
		id = schema_find(schema, PATHF("gpu.%s", suggestion.word));
	if (id >= 0)
		return schema->fields[id].name;
	for (size_t i = 0; i < schema->n_fields; i++)
		if (!(schema->fields[i].flags & INTERNAL))
			suggestion_offer(&suggestion, schema->fields[i].name);
	return suggestion.best;
}

const char *schema_explain_unknown(struct buffer *out, const struct schema *schema,
				   const char *typed)
{
	const char *nearest = schema_suggest(schema, typed);

	if (schema_is_gpu(schema) && schema_find(client_schema(), typed) >= GPU_FIELD_COUNT)
		buffer_printf(out, "'%s' is a field of clients, not of GPUs; see 'gpuq clients'",
			      typed);
	else
		buffer_printf(out, "unknown field '%s'%s %s", typed, DID_YOU_MEAN(nearest, ";"),
			      schema->listed_by_fields ? "'gpuq fields' lists them"
						       : "'-o all' shows them");
	return out->data;
}

size_t schema_require(const struct schema *schema, const char *typed)
{
	const int id = schema_find(schema, typed);
	struct buffer why = { 0 };

	if (id >= 0)
		return id;
	message("%s", schema_explain_unknown(&why, schema, typed));
	buffer_free(&why);
	die_quietly(STATUS_USAGE);
}
