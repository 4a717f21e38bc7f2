/* SPDX-License-Identifier: MIT */
/* gpu_metrics, the binary table of the power firmware, decoded the same way for every revision. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "model/value.h"

enum metric {
	METRIC_TEMP_EDGE,
	METRIC_TEMP_HOTSPOT,
	METRIC_TEMP_MEM,
	METRIC_BUSY_GFX,
	METRIC_BUSY_MEM,
	METRIC_BUSY_DIE, /* one for each graphics die */
	METRIC_BUSY_VCN,
	METRIC_BUSY_JPEG,
	METRIC_POWER,
	METRIC_POWER_GFX,
	METRIC_POWER_CPU_CORE, /* one for each core, where they share the graphics' rail */
	METRIC_ENERGY, /* in 2^-16 J */
	METRIC_VOLTAGE,
	METRIC_CLOCK_GFX,
	METRIC_CLOCK_GFX_MEAN,
	METRIC_CLOCK_MEM,
	METRIC_CLOCK_MEM_MEAN,
	METRIC_CLOCK_VIDEO,
	METRIC_FAN,
	METRIC_LINK_WIDTH,
	METRIC_LINK_SPEED, /* in 0.1 GT/s */
	METRIC_REPLAYS,
	METRIC_XGMI_WIDTH,
	METRIC_XGMI_SPEED, /* of a lane, in 0.1 Gbit/s */
	METRIC_XGMI_READ, /* bytes so far; this and the next two have an element for each port */
	METRIC_XGMI_WRITTEN,
	METRIC_XGMI_STATUS,
	METRIC_THROTTLE_CHIP, /* bits that differ from chip to chip */
	METRIC_THROTTLE, /* bits that do not */
	METRIC_TICKS, /* what the residencies count up against */

	/* How long each limit has held the clock down. */
	METRIC_HELD_PROCHOT,
	METRIC_HELD_PPT,
	METRIC_HELD_SPL,
	METRIC_HELD_FPPT,
	METRIC_HELD_SPPT,
	METRIC_HELD_SOCKET,
	METRIC_HELD_VR,
	METRIC_HELD_HBM,
	METRIC_HELD_CORE,
	METRIC_HELD_GFX,
	METRIC_HELD_SOC,
	METRIC_COUNT,
};

#define RESIDENCY_COUNT (METRIC_COUNT - METRIC_HELD_PROCHOT)

/* Where the elements of a metric lie. Zeroed, the table does not have it. */
struct metric_span {
	uint16_t offset;
	uint16_t count;
	uint16_t stride; /* if not 0, the elements repeat this far on for each partition */
	uint8_t size;
	bool is_signed;
	int32_t scale; /* gpuq's stored units in one of the table's */
};

struct metrics {
	const uint8_t *bytes;
	size_t length;
	uint8_t format; /* 1 for cards, 2 and 3 for APUs */
	uint8_t content;
	struct metric_span spans[METRIC_COUNT];
};

/* BYTES must outlive METRICS. Unsupported for an unknown revision, invalid for a broken table. */
enum value_state metrics_parse(struct metrics *metrics, const uint8_t *bytes, size_t length);

/* An element, in gpuq's stored units; unsupported if the firmware did not report it. */
struct value metrics_get(const struct metrics *metrics, enum metric metric, size_t index);

/* Some of the elements of a metric. Those that it does not have are ignored. */
struct metric_range {
	size_t first;
	size_t count;
};

#define METRIC_ALL ((struct metric_range){ 0, 1024 })

/* The elements of one partition; none if the table does not group them so. */
struct metric_range metrics_block(const struct metrics *metrics, enum metric metric,
				  size_t partition);
struct value metrics_highest(const struct metrics *metrics, enum metric metric,
			     struct metric_range range);
struct value metrics_total(const struct metrics *metrics, enum metric metric,
			   struct metric_range range);
struct value metrics_mean(const struct metrics *metrics, enum metric metric,
			  struct metric_range range);
