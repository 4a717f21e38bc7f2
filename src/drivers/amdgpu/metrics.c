/* SPDX-License-Identifier: MIT */
/* Layouts follow the kernel's kgd_pp_interface.h. A revision does not extend the one before it. */
#include "drivers/amdgpu/metrics.h"

#include <string.h>

#include "model/unit.h"
#include "util/macros.h"

#define HEADER_SIZE 4
#define PARTITION_BLOCKS 8

#define CENTIDEGREE (DEGREE / 100)
#define CENTIPERCENT (PERCENT / 100)
#define MILLIWATT (WATT / 1000)
#define KIBIBYTE 1024

struct placement {
	uint8_t format;
	uint8_t first_content;
	uint8_t last_content;
	uint8_t metric;
	struct metric_span span;
};

/* clang-format off */
#define BLOCKS(bits, at, n, step, unit) \
	{ .offset = (at), .count = (n), .stride = (step), .size = (bits) / 8, .scale = (unit) }
#define ARRAY(bits, at, n, unit) BLOCKS(bits, at, n, 0, unit)
#define ONE(bits, at, unit) ARRAY(bits, at, 1, unit)

static const struct placement placements[] = {
	/* Vega 12 and 20. Their 32-bit energy counter has no known unit. */
	{ 1, 0, 0, METRIC_TEMP_EDGE,      ONE(16, 16, DEGREE) },
	{ 1, 0, 0, METRIC_TEMP_HOTSPOT,   ONE(16, 18, DEGREE) },
	{ 1, 0, 0, METRIC_TEMP_MEM,       ONE(16, 20, DEGREE) },
	{ 1, 0, 0, METRIC_BUSY_GFX,       ONE(16, 28, PERCENT) },
	{ 1, 0, 0, METRIC_BUSY_MEM,       ONE(16, 30, PERCENT) },
	{ 1, 0, 0, METRIC_BUSY_VCN,       ONE(16, 32, PERCENT) },
	{ 1, 0, 0, METRIC_POWER,          ONE(16, 34, WATT) },
	{ 1, 0, 0, METRIC_LINK_WIDTH,     ONE(8, 74, 1) },
	{ 1, 0, 0, METRIC_LINK_SPEED,     ONE(8, 75, 1) },

	/* Navi, MI100 and MI200. Their mean memory clock may be twice the real one. */
	{ 1, 1, 3, METRIC_TEMP_EDGE,      ONE(16, 4, DEGREE) },
	{ 1, 1, 3, METRIC_TEMP_HOTSPOT,   ONE(16, 6, DEGREE) },
	{ 1, 1, 3, METRIC_TEMP_MEM,       ONE(16, 8, DEGREE) },
	{ 1, 1, 3, METRIC_BUSY_GFX,       ONE(16, 16, PERCENT) },
	{ 1, 1, 3, METRIC_BUSY_MEM,       ONE(16, 18, PERCENT) },
	{ 1, 1, 3, METRIC_BUSY_VCN,       ONE(16, 20, PERCENT) },
	{ 1, 1, 3, METRIC_POWER,          ONE(16, 22, WATT) },
	{ 1, 1, 4, METRIC_ENERGY,         ONE(64, 24, 1) },
	{ 1, 0, 3, METRIC_CLOCK_GFX_MEAN, ONE(16, 40, MEGAHERTZ) },
	{ 1, 0, 3, METRIC_CLOCK_GFX,      ONE(16, 54, MEGAHERTZ) },
	{ 1, 0, 3, METRIC_CLOCK_MEM,      ONE(16, 58, MEGAHERTZ) },
	{ 1, 0, 3, METRIC_CLOCK_VIDEO,    ONE(16, 60, MEGAHERTZ) },
	{ 1, 0, 3, METRIC_THROTTLE_CHIP,  ONE(32, 68, 1) },
	{ 1, 0, 3, METRIC_FAN,            ONE(16, 72, 1) },
	{ 1, 1, 3, METRIC_LINK_WIDTH,     ONE(16, 74, 1) },
	{ 1, 1, 3, METRIC_LINK_SPEED,     ONE(16, 76, 1) },
	{ 1, 3, 3, METRIC_VOLTAGE,        ONE(16, 106, 1) },
	{ 1, 3, 3, METRIC_THROTTLE,       ONE(64, 112, 1) },

	/* MI300 and later. The throttle status of 1.4 and 1.5 is a constant 0. */
	{ 1, 4, 8, METRIC_TEMP_HOTSPOT,   ONE(16, 4, DEGREE) },
	{ 1, 4, 8, METRIC_TEMP_MEM,       ONE(16, 6, DEGREE) },
	{ 1, 4, 8, METRIC_POWER,          ONE(16, 10, WATT) },
	{ 1, 4, 8, METRIC_BUSY_GFX,       ONE(16, 12, PERCENT) },
	{ 1, 4, 8, METRIC_BUSY_MEM,       ONE(16, 14, PERCENT) },
	{ 1, 4, 5, METRIC_BUSY_VCN,       ARRAY(16, 16, 4, PERCENT) },

	{ 1, 4, 4, METRIC_LINK_WIDTH,     ONE(16, 48, 1) },
	{ 1, 4, 4, METRIC_LINK_SPEED,     ONE(16, 50, 1) },
	{ 1, 4, 4, METRIC_REPLAYS,        ONE(64, 88, 1) },
	{ 1, 4, 4, METRIC_XGMI_WIDTH,     ONE(16, 52, 1) },
	{ 1, 4, 4, METRIC_XGMI_SPEED,     ONE(16, 54, 10) },
	{ 1, 4, 4, METRIC_XGMI_READ,      ARRAY(64, 104, 8, KIBIBYTE) },
	{ 1, 4, 4, METRIC_XGMI_WRITTEN,   ARRAY(64, 168, 8, KIBIBYTE) },
	{ 1, 4, 4, METRIC_CLOCK_GFX,      ARRAY(16, 240, 8, MEGAHERTZ) },
	{ 1, 4, 4, METRIC_CLOCK_VIDEO,    ARRAY(16, 264, 4, MEGAHERTZ) },
	{ 1, 4, 4, METRIC_CLOCK_MEM,      ONE(16, 280, MEGAHERTZ) },

	{ 1, 5, 5, METRIC_BUSY_JPEG,      ARRAY(16, 24, 32, PERCENT) },
	{ 1, 5, 5, METRIC_ENERGY,         ONE(64, 88, 1) },
	{ 1, 5, 5, METRIC_LINK_WIDTH,     ONE(16, 112, 1) },
	{ 1, 5, 5, METRIC_LINK_SPEED,     ONE(16, 114, 1) },
	{ 1, 5, 5, METRIC_REPLAYS,        ONE(64, 152, 1) },
	{ 1, 5, 5, METRIC_XGMI_WIDTH,     ONE(16, 116, 1) },
	{ 1, 5, 5, METRIC_XGMI_SPEED,     ONE(16, 118, 10) },
	{ 1, 5, 5, METRIC_XGMI_READ,      ARRAY(64, 176, 8, KIBIBYTE) },
	{ 1, 5, 5, METRIC_XGMI_WRITTEN,   ARRAY(64, 240, 8, KIBIBYTE) },
	{ 1, 5, 5, METRIC_CLOCK_GFX,      ARRAY(16, 312, 8, MEGAHERTZ) },
	{ 1, 5, 5, METRIC_CLOCK_VIDEO,    ARRAY(16, 336, 4, MEGAHERTZ) },
	{ 1, 5, 5, METRIC_CLOCK_MEM,      ONE(16, 352, MEGAHERTZ) },

	{ 1, 6, 6, METRIC_ENERGY,         ONE(64, 16, 1) },
	{ 1, 6, 6, METRIC_TICKS,          ONE(32, 32, 1) },
	{ 1, 6, 6, METRIC_HELD_PROCHOT,   ONE(32, 36, 1) },
	{ 1, 6, 6, METRIC_HELD_PPT,       ONE(32, 40, 1) },
	{ 1, 6, 6, METRIC_HELD_SOCKET,    ONE(32, 44, 1) },
	{ 1, 6, 6, METRIC_HELD_VR,        ONE(32, 48, 1) },
	{ 1, 6, 6, METRIC_HELD_HBM,       ONE(32, 52, 1) },
	{ 1, 6, 6, METRIC_LINK_WIDTH,     ONE(16, 60, 1) },
	{ 1, 6, 6, METRIC_LINK_SPEED,     ONE(16, 62, 1) },
	{ 1, 6, 6, METRIC_REPLAYS,        ONE(64, 104, 1) },
	{ 1, 6, 6, METRIC_XGMI_WIDTH,     ONE(16, 64, 1) },
	{ 1, 6, 6, METRIC_XGMI_SPEED,     ONE(16, 66, 10) },
	{ 1, 6, 6, METRIC_XGMI_READ,      ARRAY(64, 128, 8, KIBIBYTE) },
	{ 1, 6, 6, METRIC_XGMI_WRITTEN,   ARRAY(64, 192, 8, KIBIBYTE) },
	{ 1, 6, 6, METRIC_CLOCK_GFX,      ARRAY(16, 264, 8, MEGAHERTZ) },
	{ 1, 6, 6, METRIC_CLOCK_VIDEO,    ARRAY(16, 288, 4, MEGAHERTZ) },
	{ 1, 6, 6, METRIC_CLOCK_MEM,      ONE(16, 304, MEGAHERTZ) },
	{ 1, 6, 6, METRIC_BUSY_DIE,       BLOCKS(32, 312, 8, 168, PERCENT) },
	{ 1, 6, 6, METRIC_BUSY_JPEG,      BLOCKS(16, 344, 32, 168, PERCENT) },
	{ 1, 6, 6, METRIC_BUSY_VCN,       BLOCKS(16, 408, 4, 168, PERCENT) },

	{ 1, 7, 8, METRIC_ENERGY,         ONE(64, 24, 1) },
	{ 1, 7, 8, METRIC_TICKS,          ONE(32, 40, 1) },
	{ 1, 7, 8, METRIC_HELD_PROCHOT,   ONE(32, 44, 1) },
	{ 1, 7, 8, METRIC_HELD_PPT,       ONE(32, 48, 1) },
	{ 1, 7, 8, METRIC_HELD_SOCKET,    ONE(32, 52, 1) },
	{ 1, 7, 8, METRIC_HELD_VR,        ONE(32, 56, 1) },
	{ 1, 7, 8, METRIC_HELD_HBM,       ONE(32, 60, 1) },
	{ 1, 7, 8, METRIC_LINK_WIDTH,     ONE(16, 68, 1) },
	{ 1, 7, 8, METRIC_LINK_SPEED,     ONE(16, 70, 1) },
	{ 1, 7, 8, METRIC_REPLAYS,        ONE(64, 112, 1) },
	{ 1, 7, 8, METRIC_XGMI_WIDTH,     ONE(16, 72, 1) },
	{ 1, 7, 8, METRIC_XGMI_SPEED,     ONE(16, 74, 10) },
	{ 1, 7, 8, METRIC_XGMI_READ,      ARRAY(64, 136, 8, KIBIBYTE) },
	{ 1, 7, 8, METRIC_XGMI_WRITTEN,   ARRAY(64, 200, 8, KIBIBYTE) },
	{ 1, 7, 8, METRIC_XGMI_STATUS,    ARRAY(16, 264, 8, 1) },
	{ 1, 7, 8, METRIC_CLOCK_GFX,      ARRAY(16, 296, 8, MEGAHERTZ) },
	{ 1, 7, 8, METRIC_CLOCK_VIDEO,    ARRAY(16, 320, 4, MEGAHERTZ) },
	{ 1, 7, 8, METRIC_CLOCK_MEM,      ONE(16, 336, MEGAHERTZ) },
	{ 1, 7, 7, METRIC_BUSY_DIE,       BLOCKS(32, 344, 8, 232, PERCENT) },
	{ 1, 7, 7, METRIC_BUSY_JPEG,      BLOCKS(16, 376, 32, 232, PERCENT) },
	{ 1, 7, 7, METRIC_BUSY_VCN,       BLOCKS(16, 440, 4, 232, PERCENT) },
	{ 1, 8, 8, METRIC_BUSY_DIE,       BLOCKS(32, 344, 8, 440, PERCENT) },
	{ 1, 8, 8, METRIC_BUSY_JPEG,      BLOCKS(16, 376, 40, 440, PERCENT) },
	{ 1, 8, 8, METRIC_BUSY_VCN,       BLOCKS(16, 456, 4, 440, PERCENT) },

	/* APUs from Renoir to Phoenix. */
	{ 2, 0, 0, METRIC_TEMP_EDGE,      ONE(16, 16, CENTIDEGREE) },
	{ 2, 0, 0, METRIC_BUSY_GFX,       ONE(16, 40, CENTIPERCENT) },
	{ 2, 0, 0, METRIC_BUSY_VCN,       ONE(16, 42, CENTIPERCENT) },
	{ 2, 0, 0, METRIC_POWER,          ONE(16, 44, MILLIWATT) },
	{ 2, 0, 0, METRIC_POWER_GFX,      ONE(16, 50, MILLIWATT) },
	{ 2, 0, 0, METRIC_CLOCK_GFX_MEAN, ONE(16, 68, MEGAHERTZ) },
	{ 2, 0, 0, METRIC_CLOCK_MEM_MEAN, ONE(16, 72, MEGAHERTZ) },
	{ 2, 0, 0, METRIC_CLOCK_GFX,      ONE(16, 80, MEGAHERTZ) },
	{ 2, 0, 0, METRIC_CLOCK_MEM,      ONE(16, 84, MEGAHERTZ) },
	{ 2, 0, 0, METRIC_CLOCK_VIDEO,    ONE(16, 88, MEGAHERTZ) },
	{ 2, 0, 0, METRIC_THROTTLE_CHIP,  ONE(32, 112, 1) },

	{ 2, 1, 4, METRIC_TEMP_EDGE,      ONE(16, 4, CENTIDEGREE) },
	{ 2, 1, 4, METRIC_BUSY_GFX,       ONE(16, 28, CENTIPERCENT) },
	{ 2, 1, 4, METRIC_BUSY_VCN,       ONE(16, 30, CENTIPERCENT) },
	{ 2, 1, 4, METRIC_POWER,          ONE(16, 40, MILLIWATT) },
	{ 2, 1, 4, METRIC_POWER_GFX,      ONE(16, 46, MILLIWATT) },
	{ 2, 1, 1, METRIC_POWER_CPU_CORE, ARRAY(16, 48, 8, MILLIWATT) },
	{ 2, 1, 4, METRIC_CLOCK_GFX_MEAN, ONE(16, 64, MEGAHERTZ) },
	{ 2, 1, 4, METRIC_CLOCK_MEM_MEAN, ONE(16, 68, MEGAHERTZ) },
	{ 2, 1, 4, METRIC_CLOCK_GFX,      ONE(16, 76, MEGAHERTZ) },
	{ 2, 1, 4, METRIC_CLOCK_MEM,      ONE(16, 80, MEGAHERTZ) },
	{ 2, 1, 4, METRIC_CLOCK_VIDEO,    ONE(16, 84, MEGAHERTZ) },
	{ 2, 1, 4, METRIC_THROTTLE_CHIP,  ONE(32, 108, 1) },
	{ 2, 2, 4, METRIC_THROTTLE,       ONE(64, 120, 1) },

	/* Strix. The kernel divides its video load by 100, whatever the header says. */
	{ 3, 0, 0, METRIC_TEMP_EDGE,      ONE(16, 4, CENTIDEGREE) },
	{ 3, 0, 0, METRIC_BUSY_GFX,       ONE(16, 42, PERCENT) },
	{ 3, 0, 0, METRIC_BUSY_VCN,       ONE(16, 44, CENTIPERCENT) },
	{ 3, 0, 0, METRIC_POWER,          ONE(32, 112, MILLIWATT) },
	{ 3, 0, 0, METRIC_POWER_GFX,      ONE(32, 124, MILLIWATT) },
	{ 3, 0, 0, METRIC_CLOCK_GFX_MEAN, ONE(16, 174, MEGAHERTZ) },
	{ 3, 0, 0, METRIC_CLOCK_VIDEO,    ONE(16, 184, MEGAHERTZ) },
	{ 3, 0, 0, METRIC_CLOCK_MEM_MEAN, ONE(16, 186, MEGAHERTZ) },
	{ 3, 0, 0, METRIC_HELD_PROCHOT,   ONE(32, 228, 1) },
	{ 3, 0, 0, METRIC_HELD_SPL,       ONE(32, 232, 1) },
	{ 3, 0, 0, METRIC_HELD_FPPT,      ONE(32, 236, 1) },
	{ 3, 0, 0, METRIC_HELD_SPPT,      ONE(32, 240, 1) },
	{ 3, 0, 0, METRIC_HELD_CORE,      ONE(32, 244, 1) },
	{ 3, 0, 0, METRIC_HELD_GFX,       ONE(32, 248, 1) },
	{ 3, 0, 0, METRIC_HELD_SOC,       ONE(32, 252, 1) },
};
/* clang-format on */

/* Revision 1.9 describes itself: each entry is a tag, and then its elements, unaligned. */
#define TAG_SIZE 8
#define TAG_COUNT(tag) ((tag)&0x3ff)
#define TAG_ID(tag) ((tag) >> 10 & 0x3ff)
#define TAG_TYPE(tag) ((tag) >> 20 & 0xf)
#define TAG_UNIT(tag) ((tag) >> 24 & 0xff)
#define TAG_LAST_TYPE 7
#define TAG_UNIT_WHOLE_GT 6

static const struct attribute {
	uint8_t id;
	uint8_t metric;
	int32_t scale;
} attributes[] = {
	{ 0, METRIC_TEMP_HOTSPOT, DEGREE },
	{ 1, METRIC_TEMP_MEM, DEGREE },
	{ 3, METRIC_POWER, WATT },
	{ 4, METRIC_BUSY_GFX, PERCENT },
	{ 5, METRIC_BUSY_MEM, PERCENT },
	{ 7, METRIC_ENERGY, 1 },
	{ 9, METRIC_TICKS, 1 },
	{ 10, METRIC_HELD_PROCHOT, 1 },
	{ 11, METRIC_HELD_PPT, 1 },
	{ 12, METRIC_HELD_SOCKET, 1 },
	{ 13, METRIC_HELD_VR, 1 },
	{ 14, METRIC_HELD_HBM, 1 },
	{ 16, METRIC_LINK_WIDTH, 1 },
	{ 17, METRIC_LINK_SPEED, 1 },
	{ 18, METRIC_XGMI_WIDTH, 1 },
	{ 19, METRIC_XGMI_SPEED, 10 },
	{ 25, METRIC_REPLAYS, 1 },
	{ 29, METRIC_XGMI_READ, KIBIBYTE },
	{ 30, METRIC_XGMI_WRITTEN, KIBIBYTE },
	{ 31, METRIC_XGMI_STATUS, 1 },
	{ 33, METRIC_CLOCK_GFX, MEGAHERTZ },
	{ 35, METRIC_CLOCK_VIDEO, MEGAHERTZ },
	{ 37, METRIC_CLOCK_MEM, MEGAHERTZ },
	{ 40, METRIC_BUSY_DIE, PERCENT },
	{ 41, METRIC_BUSY_JPEG, PERCENT },
	{ 42, METRIC_BUSY_VCN, PERCENT },
};

/* The table has the machine's own byte order. */
static uint64_t load(const uint8_t *bytes, size_t size)
{
	union {
		uint8_t u8;
		uint16_t u16;
		uint32_t u32;
		uint64_t u64;
	} word = { .u64 = 0 };

	memcpy(&word, bytes, size);
	return size == 1 ? word.u8 : size == 2 ? word.u16 : size == 4 ? word.u32 : word.u64;
}

static enum value_state place_fixed(struct metrics *metrics)
{
	enum value_state state = VALUE_UNSUPPORTED;

	for (size_t i = 0; i < ARRAY_SIZE(placements); i++) {
		const struct placement *place = &placements[i];

		if (place->format == metrics->format && place->first_content <= metrics->content &&
		    metrics->content <= place->last_content) {
			metrics->spans[place->metric] = place->span;
			state = VALUE_OK;
		}
	}
	return state;
}

static void place_attribute(struct metrics *metrics, uint64_t tag, struct metric_span span)
{
	for (size_t i = 0; i < ARRAY_SIZE(attributes); i++) {
		if (attributes[i].id != TAG_ID(tag))
			continue;
		span.scale = TAG_UNIT(tag) == TAG_UNIT_WHOLE_GT ? 10 : attributes[i].scale;
		metrics->spans[attributes[i].metric] = span;
	}
}

static enum value_state place_tagged(struct metrics *metrics)
{
	size_t offset = HEADER_SIZE + sizeof(int32_t);
	int32_t n_entries;

	if (metrics->length < offset)
		return VALUE_INVALID;
	n_entries = (int32_t)load(metrics->bytes + HEADER_SIZE, sizeof(int32_t));
	if (n_entries < 0)
		return VALUE_INVALID;
	for (; n_entries > 0 && offset + TAG_SIZE <= metrics->length; n_entries--) {
		const uint64_t tag = load(metrics->bytes + offset, TAG_SIZE);
		const struct metric_span span = {
			.offset = (uint16_t)(offset + TAG_SIZE),
			.count = TAG_COUNT(tag),
			.size = (uint8_t)(1 << TAG_TYPE(tag) / 2),
			.is_signed = TAG_TYPE(tag) % 2,
		};

		/* Without its size there is no telling where the next entry starts. */
		if (TAG_TYPE(tag) > TAG_LAST_TYPE)
			break;
		place_attribute(metrics, tag, span);
		offset += TAG_SIZE + span.count * span.size;
	}
	return VALUE_OK;
}

enum value_state metrics_parse(struct metrics *metrics, const uint8_t *bytes, size_t length)
{
	*metrics = (struct metrics){ .bytes = bytes };
	if (length < HEADER_SIZE)
		return VALUE_INVALID;
	metrics->length = MIN(length, (size_t)load(bytes, 2));
	metrics->format = bytes[2];
	metrics->content = bytes[3];
	if (metrics->length < HEADER_SIZE)
		return VALUE_INVALID;
	if (metrics->format == 1 && metrics->content == 9)
		return place_tagged(metrics);
	return place_fixed(metrics);
}

static size_t element_count(const struct metric_span *span)
{
	return span->stride ? span->count * PARTITION_BLOCKS : span->count;
}

struct value metrics_get(const struct metrics *metrics, enum metric metric, size_t index)
{
	const struct metric_span *span = &metrics->spans[metric];
	uint64_t raw, ones;
	int64_t number;
	size_t offset;

	if (index >= element_count(span))
		return value_missing(VALUE_UNSUPPORTED);
	offset = span->offset + index / span->count * span->stride +
		 index % span->count * span->size;
	if (offset + span->size > metrics->length)
		return value_missing(VALUE_INVALID);

	/* The kernel fills the table with ones before it writes what the firmware reported. */
	raw = load(metrics->bytes + offset, span->size);
	ones = UINT64_MAX >> (64 - 8 * span->size);
	if (raw == ones)
		return value_missing(VALUE_UNSUPPORTED);
	if (span->is_signed && raw > ones / 2)
		raw |= ~ones;
	else if (raw > INT64_MAX)
		return value_missing(VALUE_INVALID);
	if (__builtin_mul_overflow((int64_t)raw, (int64_t)span->scale, &number))
		return value_missing(VALUE_INVALID);
	return value_number(number);
}

struct metric_range metrics_block(const struct metrics *metrics, enum metric metric,
				  size_t partition)
{
	const struct metric_span *span = &metrics->spans[metric];

	return (struct metric_range){ partition * span->count, span->stride ? span->count : 0 };
}

struct metric_sum {
	enum value_state state;
	int64_t count;
	int64_t sum;
	int64_t highest;
};

static struct metric_sum sum(const struct metrics *metrics, enum metric metric,
			     struct metric_range range)
{
	const size_t end = MIN(range.first + range.count, element_count(&metrics->spans[metric]));
	struct metric_sum sum = { .highest = INT64_MIN };

	for (size_t i = range.first; i < end; i++) {
		const struct value value = metrics_get(metrics, metric, i);

		if (value.state == VALUE_UNSUPPORTED)
			continue;
		if (!value_ok(&value) || __builtin_add_overflow(sum.sum, value.number, &sum.sum))
			return (struct metric_sum){ .state = VALUE_INVALID };
		sum.state = VALUE_OK;
		sum.count++;
		sum.highest = MAX(sum.highest, value.number);
	}
	return sum;
}

struct value metrics_highest(const struct metrics *metrics, enum metric metric,
			     struct metric_range range)
{
	const struct metric_sum all = sum(metrics, metric, range);

	return all.count ? value_number(all.highest) : value_missing(all.state);
}

struct value metrics_total(const struct metrics *metrics, enum metric metric,
			   struct metric_range range)
{
	const struct metric_sum all = sum(metrics, metric, range);

	return all.count ? value_number(all.sum) : value_missing(all.state);
}

struct value metrics_mean(const struct metrics *metrics, enum metric metric,
			  struct metric_range range)
{
	const struct metric_sum all = sum(metrics, metric, range);

	return all.count ? value_number(all.sum / all.count) : value_missing(all.state);
}
