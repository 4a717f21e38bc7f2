/* SPDX-License-Identifier: MIT */
#include "live/clients/load.h"

#include "util/text.h"

_Static_assert(CLIENT_UTIL_ENHANCE - CLIENT_UTIL + 1 == LOAD_FIELD_COUNT, "the load fields differ");

/* Of two values, the one whose state ranks higher decides. */
static int rank(struct value value)
{
	switch (value.state) {
	case VALUE_UNSUPPORTED:
		return 0;
	case VALUE_PENDING:
		return 1;
	case VALUE_OK:
		return 2;
	default:
		return 3;
	}
}

void load_add(struct load *load, const char *name, enum engine_class class, struct value share)
{
	struct engine_load *engine = load->engines, *end = engine + load->n_engines;

	while (engine < end && !text_equal(engine->name, name))
		engine++;
	if (engine == load->engines + ENGINE_LIMIT)
		return;
	if (engine == end) {
		*engine = (struct engine_load){ .class = class };
		text_copy(engine->name, sizeof(engine->name), name);
		load->n_engines++;
	}
	if (value_ok(&engine->share) && value_ok(&share))
		engine->share.number += share.number;
	else if (rank(share) > rank(engine->share))
		engine->share = share;
}

void load_merge(struct load *load, const struct load *other)
{
	for (const struct engine_load *engine = other->engines;
	     engine < other->engines + other->n_engines; engine++)
		load_add(load, engine->name, engine->class, engine->share);
}

struct value load_higher(struct value a, struct value b)
{
	if (value_ok(&a) && value_ok(&b))
		return a.number > b.number ? a : b;
	return rank(b) > rank(a) ? b : a;
}

struct value load_busiest(const struct load *load, unsigned int classes)
{
	struct value busiest = value_missing(VALUE_UNSUPPORTED);

	for (size_t i = 0; i < load->n_engines; i++)
		if (load->engines[i].class & classes)
			busiest = load_higher(busiest, load->engines[i].share);
	/* amdgpu's rings overlap, and some drivers count a job only when it ends. */
	if (value_ok(&busiest))
		busiest.number = MIN(busiest.number, 100 * PERCENT);
	return busiest;
}

unsigned int load_classes(enum gpu_field field)
{
	static const uint8_t classes[LOAD_FIELD_COUNT] = {
		[LOAD_FIELD(GPU_UTIL)] = ENGINES_ALL,
		[LOAD_FIELD(GPU_UTIL_RENDER)] = ENGINE_RENDER,
		[LOAD_FIELD(GPU_UTIL_COMPUTE)] = ENGINE_COMPUTE,
		[LOAD_FIELD(GPU_UTIL_COPY)] = ENGINE_COPY,
		[LOAD_FIELD(GPU_UTIL_VIDEO)] = ENGINES_VIDEO,
		[LOAD_FIELD(GPU_UTIL_DECODE)] = ENGINE_DECODE,
		[LOAD_FIELD(GPU_UTIL_ENCODE)] = ENGINE_ENCODE,
		[LOAD_FIELD(GPU_UTIL_ENHANCE)] = ENGINE_ENHANCE,
	};

	return classes[LOAD_FIELD(field)];
}
