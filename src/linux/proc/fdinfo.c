/* SPDX-License-Identifier: MIT */
#include "linux/proc/fdinfo.h"

#include <ctype.h>
#include <errno.h>

#include "model/unit.h"
#include "util/parse.h"
#include "util/text.h"

#define DIGITS "0123456789"
#define CAPACITY_LIMIT 4096

enum place { PLACE_DEVICE, PLACE_SYSTEM, PLACE_STOLEN, PLACE_COUNT };
enum size_kind {
	SIZE_RESIDENT,
	SIZE_OLD_RESIDENT,
	SIZE_TOTAL,
	SIZE_REQUESTED,
	SIZE_SHARED,
	SIZE_COUNT
};
enum figure {
	FIGURE_CAPACITY,
	FIGURE_TIME,
	FIGURE_CYCLES,
	FIGURE_ALL_CYCLES,
	FIGURE_PEAK,
	FIGURE_SHARE,
	FIGURE_COUNT
};

/* The lines about one engine, which may come in any order. */
struct engine_lines {
	const char *name;
	unsigned int seen;
	unsigned int garbled;
	uint64_t figures[FIGURE_COUNT];
};

struct parser {
	struct fdinfo *info;
	const char *driver;
	bool old_amdgpu; /* Linux 5.14 to 5.18, whose keys have no drm- */
	struct value sizes[PLACE_COUNT][SIZE_COUNT];
	size_t n_engines;
	struct engine_lines engines[ENGINE_LIMIT];
};

struct scale {
	char unit[4];
	uint32_t factor; /* 0 ends a list */
};

static const struct scale counts[] = { { "", 1 }, { "", 0 } };
static const struct scale times[] = { { "ns", 1 }, { "", 1 }, { "", 0 } };
static const struct scale clocks[] = {
	{ "Hz", 1 }, { "KHz", 1000 }, { "MHz", 1000000 }, { "", 1 }, { "", 0 },
};
static const struct scale sizes[] = {
	{ "", 1 },	    { "KiB", 1 << 10 }, { "kB", 1 << 10 },
	{ "MiB", 1 << 20 }, { "GiB", 1 << 30 }, { "", 0 },
};

static bool parse_quantity(const char *text, const struct scale *scales, uint64_t *quantity)
{
	char *unit;

	if (!isdigit((unsigned char)*text))
		return false;
	errno = 0;
	const uint64_t number = strtoull(text, &unit, 10);
	if (errno)
		return false;
	unit += strspn(unit, " \t");
	for (; scales->factor; scales++)
		if (text_equal(unit, scales->unit))
			return !__builtin_mul_overflow(number, scales->factor, quantity);
	return false;
}

static int64_t parse_id(const char *text, int64_t otherwise)
{
	int64_t id;

	return parse_int(text, &id) == 0 && id >= 0 ? id : otherwise;
}

/* Whether NAME is STEM, with or without a number after it. */
static bool has_stem(const char *name, const char *stem)
{
	const char *rest = text_after(name, stem);

	return rest && !rest[strspn(rest, DIGITS)];
}

/* 0 for a queue that is not part of the GPU's load. */
static enum engine_class classify_engine(const char *name)
{
	static const struct {
		const char *stem;
		enum engine_class class;
	} known[] = {
		/* amdgpu */
		{ "gfx", ENGINE_RENDER },
		{ "compute", ENGINE_COMPUTE },
		{ "dma", ENGINE_COPY },
		{ "dec", ENGINE_DECODE },
		{ "jpeg", ENGINE_DECODE },
		{ "enc", ENGINE_ENCODE },
		{ "enc_", ENGINE_ENCODE },
		{ "vpe", ENGINE_ENHANCE },
		/* i915 */
		{ "render", ENGINE_RENDER },
		{ "copy", ENGINE_COPY },
		{ "video", ENGINE_CODEC },
		{ "video-enhance", ENGINE_ENHANCE },
		/* xe */
		{ "rcs", ENGINE_RENDER },
		{ "ccs", ENGINE_COMPUTE },
		{ "bcs", ENGINE_COPY },
		{ "vcs", ENGINE_CODEC },
		{ "vecs", ENGINE_ENHANCE },
		/* panfrost, panthor and msm */
		{ "fragment", ENGINE_RENDER },
		{ "vertex-tiler", ENGINE_RENDER },
		{ "panthor", ENGINE_RENDER },
		{ "gpu", ENGINE_RENDER },
		/* v3d */
		{ "bin", ENGINE_RENDER },
		{ "csd", ENGINE_COMPUTE },
		{ "tfu", ENGINE_COPY },
		{ "cache_clean", 0 },
		{ "cpu", 0 },
		/* amdxdna */
		{ "npu", ENGINE_COMPUTE },
		{ "npu-amdxdna", ENGINE_COMPUTE },
		{ "amdxdna_accel_driver", ENGINE_COMPUTE },
	};

	for (size_t i = 0; i < ARRAY_SIZE(known); i++)
		if (name[0] == known[i].stem[0] && has_stem(name, known[i].stem))
			return known[i].class;
	return ENGINE_OTHER;
}

static struct engine_lines *engine_named(struct parser *parser, const char *name)
{
	for (size_t i = 0; i < parser->n_engines; i++)
		if (text_equal(parser->engines[i].name, name))
			return &parser->engines[i];
	if (parser->n_engines == ENGINE_LIMIT || !*name || strlen(name) >= ENGINE_NAME_SIZE ||
	    !classify_engine(name))
		return NULL;
	parser->engines[parser->n_engines].name = name;
	return &parser->engines[parser->n_engines++];
}

/* Old amdgpu does not pad the hundredths: 12.5% is 12.05. */
static bool parse_share(char *text, uint64_t *share)
{
	const char *whole = strsep(&text, "."), *fraction = strsep(&text, "%");
	uint64_t percent, hundredths;

	if (!text || *text || !parse_quantity(whole, counts, &percent) || percent > 1000 ||
	    !parse_quantity(fraction, counts, &hundredths) || hundredths > 99)
		return false;
	*share = percent * PERCENT + hundredths * PERCENT / 100;
	return true;
}

static void take_figure(struct parser *parser, const char *name, enum figure figure, char *text)
{
	const struct scale *scales = figure == FIGURE_TIME   ? times
				     : figure == FIGURE_PEAK ? clocks
							     : counts;
	struct engine_lines *engine = engine_named(parser, name);

	if (!engine)
		return;
	engine->seen |= 1U << figure;
	if (figure == FIGURE_SHARE ? !parse_share(text, &engine->figures[figure])
				   : !parse_quantity(text, scales, &engine->figures[figure]))
		engine->garbled |= 1U << figure;
}

/* PLACE_COUNT for a region that is not memory, such as amdgpu's doorbells. */
static enum place classify_region(const char *region)
{
	static const struct {
		const char *stem;
		enum place place;
	} known[] = {
		{ "vram", PLACE_DEVICE },	  { "local", PLACE_DEVICE },
		{ "stolen-local", PLACE_DEVICE }, { "gtt", PLACE_SYSTEM },
		{ "cpu", PLACE_SYSTEM },	  { "system", PLACE_SYSTEM },
		{ "memory", PLACE_SYSTEM },	  { "stolen-system", PLACE_SYSTEM },
		{ "stolen", PLACE_STOLEN },
	};

	for (size_t i = 0; i < ARRAY_SIZE(known); i++)
		if (has_stem(region, known[i].stem))
			return known[i].place;
	return PLACE_COUNT;
}

void memory_add(struct value *sum, struct value size)
{
	if (size.state == VALUE_UNSUPPORTED)
		return;
	if (sum->state == VALUE_UNSUPPORTED || (value_ok(sum) && !value_ok(&size)))
		*sum = size;
	else if (value_ok(sum))
		sum->number += size.number;
	if (value_ok(sum) && sum->number > MEMORY_LIMIT)
		*sum = value_missing(VALUE_INVALID);
}

static void take_size(struct parser *parser, const char *region, enum size_kind kind,
		      const char *text)
{
	const enum place place = classify_region(region);
	uint64_t bytes;

	if (place == PLACE_COUNT)
		return;
	const bool sane = parse_quantity(text, sizes, &bytes) && bytes <= MEMORY_LIMIT;
	memory_add(&parser->sizes[place][kind],
		   sane ? value_number(bytes) : value_missing(VALUE_INVALID));
}

/* Each prefix is tested before any shorter one that it starts with. */
static void take_drm_line(struct parser *parser, const char *key, char *text)
{
	const char *name;

	if (text_equal(key, "driver"))
		parser->driver = text;
	else if (text_equal(key, "client-id"))
		parser->info->id = parse_id(text, -1);
	else if (text_equal(key, "pdev"))
		parser->info->has_address = pci_address_parse(text, &parser->info->address);
	else if ((name = text_after(key, "engine-capacity-")))
		take_figure(parser, name, FIGURE_CAPACITY, text);
	else if ((name = text_after(key, "engine-")))
		take_figure(parser, name, FIGURE_TIME, text);
	else if ((name = text_after(key, "cycles-")))
		take_figure(parser, name, FIGURE_CYCLES, text);
	else if ((name = text_after(key, "total-cycles-")))
		take_figure(parser, name, FIGURE_ALL_CYCLES, text);
	else if ((name = text_after(key, "maxfreq-")))
		take_figure(parser, name, FIGURE_PEAK, text);
	else if ((name = text_after(key, "resident-")))
		take_size(parser, name, SIZE_RESIDENT, text);
	else if ((name = text_after(key, "memory-")))
		take_size(parser, name, SIZE_OLD_RESIDENT, text);
	else if ((name = text_after(key, "total-")))
		take_size(parser, name, SIZE_TOTAL, text);
	else if ((name = text_after(key, "shared-")))
		take_size(parser, name, SIZE_SHARED, text);
}

/* "vram mem: 131072 kB" or "gfx0: 12.50%" */
static void take_old_amdgpu_line(struct parser *parser, char *key, char *text)
{
	const char *word = strsep(&key, " ");

	if (key && text_equal(key, "mem"))
		take_size(parser, word, SIZE_OLD_RESIDENT, text);
	else if (!key && strchr(text, '%'))
		take_figure(parser, word, FIGURE_SHARE, text);
}

static void take_line(struct parser *parser, char *key, char *text)
{
	const char *rest;

	if ((rest = text_after(key, "drm-"))) {
		take_drm_line(parser, rest, text);
	} else if ((rest = text_after(key, "amd-requested-"))) {
		take_size(parser, rest, SIZE_REQUESTED, text);
	} else if (text_equal(key, "pasid")) {
		parser->info->pasid = parse_id(text, 0);
	} else if (text_equal(key, "pdev")) {
		take_drm_line(parser, key, text);
		parser->old_amdgpu = true;
	} else if (parser->old_amdgpu) {
		take_old_amdgpu_line(parser, key, text);
	}
}

static void settle_engine(const struct engine_lines *lines, struct engine *engine)
{
	static const struct {
		enum engine_measure measure;
		enum figure busy, reference;
	} best_first[] = {
		{ MEASURE_TIME, FIGURE_TIME, FIGURE_TIME },
		{ MEASURE_CYCLES, FIGURE_CYCLES, FIGURE_ALL_CYCLES },
		{ MEASURE_CYCLES_AT_PEAK, FIGURE_CYCLES, FIGURE_PEAK },
		{ MEASURE_SHARE, FIGURE_SHARE, FIGURE_SHARE },
	};
	const uint64_t capacity = lines->figures[FIGURE_CAPACITY];

	*engine = (struct engine){ .class = classify_engine(lines->name),
				   .capacity = MAX(capacity, 1) };
	text_copy(engine->name, sizeof(engine->name), lines->name);
	for (size_t i = 0; i < ARRAY_SIZE(best_first) && !engine->measure; i++) {
		const unsigned int needed =
			1U << best_first[i].busy | 1U << best_first[i].reference;

		if ((lines->seen & needed) != needed)
			continue;
		if (lines->garbled & (needed | 1U << FIGURE_CAPACITY) ||
		    capacity > CAPACITY_LIMIT) {
			engine->measure = MEASURE_GARBLED;
			engine->capacity = 1;
			return;
		}
		engine->measure = best_first[i].measure;
		engine->busy = lines->figures[best_first[i].busy];
		engine->reference = lines->figures[best_first[i].reference];
	}
}

/* amdgpu prints an engine only once it has been used, so the first use has a base of 0. */
static void imply_unused_engines(struct parser *parser)
{
	static const char *const names[] = {
		"gfx", "compute", "dma", "dec", "jpeg", "enc", "enc_1"
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		struct engine_lines *engine = engine_named(parser, names[i]);

		if (engine && !(engine->seen & ~(1U << FIGURE_CAPACITY)))
			engine->seen |= 1U << FIGURE_TIME;
	}
}

static void settle_engines(struct parser *parser)
{
	struct fdinfo *info = parser->info;
	const size_t n_printed = parser->n_engines;

	if (text_equal(parser->driver, "amdgpu"))
		imply_unused_engines(parser);
	for (size_t i = 0; i < parser->n_engines; i++) {
		settle_engine(&parser->engines[i], &info->engines[info->n_engines]);
		if (!info->engines[info->n_engines].measure)
			continue;
		info->n_engines++;
		info->shows_engines |= i < n_printed;
	}
}

static struct value either(struct value first, struct value second)
{
	return first.state == VALUE_UNSUPPORTED ? second : first;
}

static void settle_memory(struct parser *parser)
{
	struct value *device = parser->sizes[PLACE_DEVICE], *system = parser->sizes[PLACE_SYSTEM];
	struct value *memory = parser->info->memory;
	/* xe's stolen region is carved out of the card's memory, where it has any. */
	const bool discrete =
		either(device[SIZE_RESIDENT], device[SIZE_TOTAL]).state != VALUE_UNSUPPORTED;

	for (enum size_kind kind = 0; kind < SIZE_COUNT; kind++)
		memory_add(discrete ? &device[kind] : &system[kind],
			   parser->sizes[PLACE_STOLEN][kind]);

	/* Where amdgpu prints both the old key and the new, they count the same bytes. */
	memory[MEMORY_USED] = either(device[SIZE_RESIDENT], device[SIZE_OLD_RESIDENT]);
	memory[MEMORY_ALLOCATED] = either(device[SIZE_TOTAL], device[SIZE_REQUESTED]);
	memory[MEMORY_SHARED] = device[SIZE_SHARED];
	memory[MEMORY_SYSTEM_USED] = either(system[SIZE_RESIDENT], system[SIZE_OLD_RESIDENT]);
	memory[MEMORY_SYSTEM_ALLOCATED] = either(system[SIZE_TOTAL], system[SIZE_REQUESTED]);
}

void fdinfo_parse(char *text, struct fdinfo *info)
{
	struct parser parser = { .info = info, .driver = "" };

	*info = (struct fdinfo){ .id = -1 };
	for (char *line; (line = strsep(&text, "\n"));) {
		char *key = strsep(&line, ":");

		if (line)
			take_line(&parser, key, text_trim(line));
	}
	if (info->id < 0 && info->pasid)
		info->id = info->pasid;
	settle_engines(&parser);
	settle_memory(&parser);
}
