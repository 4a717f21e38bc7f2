/* SPDX-License-Identifier: MIT */
#include "stats/summary-schema.h"

#include "stats/summary.h"
#include "util/alloc.h"
#include "util/text.h"

/* model/field.h works FIELD_SET_LIMIT out from the .def files, so that these are long enough. */
static struct field fields[FIELD_SET_LIMIT];
static struct summary_column columns[FIELD_SET_LIMIT];
static struct schema schema;

static void add(struct field field, enum summary_kind kind, int gpu_id, int client_id)
{
	fields[schema.n_fields] = field;
	columns[schema.n_fields++] = (struct summary_column){ kind, gpu_id, client_id };
}

static void add_sample_fields(void)
{
	static const enum summary_kind kinds[SAMPLE_FIELD_COUNT] = {
		[SAMPLE_TIME] = SUMMARY_END,	     [SAMPLE_TIME_UNIX] = SUMMARY_END,
		[SAMPLE_ELAPSED] = SUMMARY_DURATION, [SAMPLE_HOST] = SUMMARY_LABEL,
		[SAMPLE_MISSED] = SUMMARY_MISSED,    [SAMPLE_MISSING] = SUMMARY_NOTHING,
	};

	for (int id = 0; id < SAMPLE_FIELD_COUNT; id++)
		add(gpu_schema()->fields[id], id < SAMPLE_LABEL ? kinds[id] : SUMMARY_NOTHING, id,
		    id);
	/* Here, the rows of several hosts stand side by side. */
	fields[SAMPLE_HOST].role = ROLE_KEY;
}

static void add_labels(void)
{
	for (int id = SAMPLE_FIELD_COUNT; id < CLIENT_FIELD_COUNT; id++) {
		const struct field *field = &client_schema()->fields[id];
		const bool of_gpu = id < GPU_FIELD_COUNT;

		if (field->flags & INTERNAL)
			continue;
		if (of_gpu ? field->flags & IDENTITY : field->role != ROLE_GAUGE)
			add(*field, SUMMARY_LABEL, of_gpu ? id : -1, id);
	}
}

static void add_own_fields(void)
{
	static const struct field own[] = {
#define FIELD FIELD_INITIALIZER
#include "stats/summary-fields.def"
#undef FIELD
	};

	_Static_assert(ARRAY_SIZE(own) <= SUMMARY_OWN_FIELD_LIMIT, "raise SUMMARY_OWN_FIELD_LIMIT");
	for (size_t i = 0; i < ARRAY_SIZE(own); i++)
		add(own[i], SUMMARY_NOTHING + 1 + i, -1, -1);
}

static void add_statistics(const struct field *gauge, int gpu_id, int client_id)
{
	static const struct {
		enum summary_kind kind;
		const char *suffix;
		const char *help;
	} statistics[] = {
		{ SUMMARY_MIN, "min", "Lowest" },
		{ SUMMARY_MEAN, "mean", "Time-weighted mean of" },
		{ SUMMARY_P95, "p95", "Time-weighted 95th percentile of" },
		{ SUMMARY_PEAK, "peak", "Highest" },
	};

	_Static_assert(ARRAY_SIZE(statistics) == STATISTICS_PER_GAUGE,
		       "adjust STATISTICS_PER_GAUGE");
	if (gauge->role != ROLE_GAUGE || gauge->flags & INTERNAL)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(statistics); i++) {
		struct field field = *gauge;

		field.name = xasprintf("%s.%s", gauge->name, statistics[i].suffix);
		field.help = xasprintf("%s %s", statistics[i].help, gauge->name);
		/* These say how a driver reads a field, and no driver reads a statistic. */
		field.flags &= ~(unsigned int)(CONSTANT | COSTLY);
		add(field, statistics[i].kind, gpu_id, client_id);
	}
}

static void add_gauges(void)
{
	const struct schema *gpus = gpu_schema(), *clients = client_schema();

	for (int id = 0; id < GPU_FIELD_COUNT; id++)
		add_statistics(&gpus->fields[id], id, schema_find(clients, gpus->fields[id].name));
	for (int id = GPU_FIELD_COUNT; id < CLIENT_FIELD_COUNT; id++)
		if (schema_find(gpus, clients->fields[id].name) < 0)
			add_statistics(&clients->fields[id], -1, id);
}

const struct schema *summary_schema(void)
{
	if (!schema.fields) {
		schema = (struct schema){ .name = "summary",
					  .fields = fields,
					  .listed_by_fields = true };
		add_sample_fields();
		add_labels();
		add_own_fields();
		add_gauges();
	}
	return &schema;
}

const struct summary_column *summary_column(size_t id)
{
	summary_schema();
	return &columns[id];
}

bool summary_can_group_by(size_t id)
{
	const struct summary_column *column = summary_column(id);

	if (column->kind == SUMMARY_LABEL)
		return column->gpu_id != GPU_STATE && column->gpu_id != GPU_PSTATE;
	return column->kind == SUMMARY_SEGMENT ||
	       (column->kind >= SUMMARY_RUN_LABEL && column->kind <= SUMMARY_CMD_STATUS);
}
