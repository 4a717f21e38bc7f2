/* SPDX-License-Identifier: MIT */
/* What holds the clock down, from gpu_metrics: status bits, or counters of time spent held. */
#include <inttypes.h>

#include "drivers/amdgpu/amdgpu.h"
#include "drivers/common/hwmon.h"
#include "model/throttle.h"

#define HOTSPOT_BIT 36
#define HOTSPOT_MARGIN (10 * DEGREE)
#define USUAL_HOTSPOT_LIMIT (100 * DEGREE)

/* The bits of indep_throttle_status come in groups of 16, one for each cause. */
static const enum throttle_cause bit_causes[] = {
	THROTTLE_POWER, THROTTLE_CURRENT, THROTTLE_THERMAL,
	THROTTLE_OTHER, THROTTLE_THERMAL, /* Vega's, which have no common bit */
};

/* clang-format off */
static const char bit_names[66][12] = {
	[0] = "ppt0", "ppt1", "ppt2", "ppt3", "spl", "fppt", "sppt", "sppt_apu",
	[16] = "tdc_gfx", "tdc_soc", "tdc_mem", "tdc_vdd", "tdc_cvip", "edc_cpu", "edc_gfx", "apcc",
	[32] = "temp_gpu", "temp_core", "temp_mem", "temp_edge", "hotspot", "temp_soc",
	"vr_gfx", "vr_soc", "vr_mem0", "vr_mem1", "liquid0", "liquid1", "vrhot0", "vrhot1",
	"prochot_cpu", "prochot_gfx",
	[56] = "ppm", "fit",
	[64] = "temp_plx", "temp_skin",
};
/* clang-format on */

/* A chip's own status bits from bit 0, as places in bit_names. Vega's bit 0 is padding. */
#define UNUSED_BIT UINT8_MAX
static const uint8_t apu_bits[] = { 4, 5, 6, 7, 33, 32, 37, 19, 17, 46, 47, 21, 22 };
static const uint8_t van_gogh_bits[] = { 4, 5, 6, 7, 33, 32, 37, 19, 17, 16, 20 };
static const uint8_t vega12_bits[] = {
	UNUSED_BIT, 35, 36, 34, 38, 40, 42, 64, 65, 16, 17, 0, 57, 56
};
static const uint8_t vega20_bits[] = { UNUSED_BIT, 35, 36, 34, 38, 39, 40, 41,
				       42,	   64, 65, 16, 17, 0,  57, 56 };

struct bit_map {
	const uint8_t *places;
	size_t count;
};

#define BIT_MAP(array) ((struct bit_map){ array, ARRAY_SIZE(array) })

/* In the order of enum metric. */
static const struct {
	const char *name;
	enum throttle_cause cause;
} residency_kinds[RESIDENCY_COUNT] = {
	{ "prochot", THROTTLE_THERMAL },  { "ppt", THROTTLE_POWER },
	{ "spl", THROTTLE_POWER },	  { "fppt", THROTTLE_POWER },
	{ "sppt", THROTTLE_POWER },	  { "socket_thm", THROTTLE_THERMAL },
	{ "vr_thm", THROTTLE_THERMAL },	  { "hbm_thm", THROTTLE_THERMAL },
	{ "thm_core", THROTTLE_THERMAL }, { "thm_gfx", THROTTLE_THERMAL },
	{ "thm_soc", THROTTLE_THERMAL },
};

static void fail(struct reading *reading, enum value_state reason)
{
	reading_fail(reading, GPU_THROTTLE, reason, METRICS_FILE);
	reading_fail(reading, GPU_THROTTLE_DETAIL, reason, METRICS_FILE);
}

static void report_bits(struct reading *reading, uint64_t bits)
{
	struct throttle throttle = { 0 };

	for (unsigned int bit = 0; bit < 64; bit++)
		if (bits >> bit & 1)
			throttle_add(&throttle, bit_causes[bit / 16],
				     bit_names[bit][0] ? bit_names[bit] : PATHF("bit%u", bit));
	reading_set_throttle(reading, &throttle, METRICS_FILE);
}

/* RDNA 3 sets the hotspot bit even on a cold and idle chip. */
static bool hotspot_is_far_from_limit(struct device *device, const struct metrics *metrics)
{
	static const struct sensor limit_sensor = {
		.file = "temp#_crit", .hwmon = true, .label = "junction", .zero_is_absent = true
	};
	const struct value hotspot = metrics_get(metrics, METRIC_TEMP_HOTSPOT, 0);
	const struct value limit = sensor_read(device, &limit_sensor, NULL);

	return value_ok(&hotspot) &&
	       hotspot.number + HOTSPOT_MARGIN <
		       (value_ok(&limit) ? limit.number : USUAL_HOTSPOT_LIMIT);
}

static void report_common_bits(struct device *device, struct reading *reading,
			       const struct metrics *metrics, uint64_t bits)
{
	if ((bits >> HOTSPOT_BIT & 1) && hotspot_is_far_from_limit(device, metrics))
		bits &= ~(UINT64_C(1) << HOTSPOT_BIT);
	report_bits(reading, bits);
}

static struct bit_map chip_bit_map(enum amd_family family, const struct metrics *metrics)
{
	switch (family) {
	case AMD_VEGA12:
		return BIT_MAP(vega12_bits);
	case AMD_VEGA20:
		return BIT_MAP(vega20_bits);
	case AMD_VAN_GOGH:
		return BIT_MAP(van_gogh_bits);
	default:
		/* Of later revisions only Cyan Skillfish lacks the common bits, and its own are
		 * unknown. */
		return metrics->format == 2 && metrics->content <= 1 ? BIT_MAP(apu_bits)
								     : (struct bit_map){ 0 };
	}
}

static void report_chip_bits(struct reading *reading, struct bit_map map, uint64_t bits)
{
	struct throttle throttle = { 0 };
	uint64_t unknown = bits;

	for (size_t bit = 0; bit < map.count; bit++) {
		const uint8_t place = map.places[bit];

		if (!(bits >> bit & 1) || place == UNUSED_BIT)
			continue;
		throttle_add(&throttle, bit_causes[place / 16], bit_names[place]);
		unknown &= ~(UINT64_C(1) << bit);
	}
	if (unknown && !throttle.causes) {
		reading_fail(reading, GPU_THROTTLE, VALUE_UNSUPPORTED,
			     METRICS_FILE "; its status bits are this chip's own");
		reading_set_text(reading, GPU_THROTTLE_DETAIL, PATHF("0x%" PRIx64, bits),
				 METRICS_FILE);
		return;
	}
	if (unknown)
		throttle_add(&throttle, THROTTLE_OTHER, PATHF("0x%" PRIx64, unknown));
	reading_set_throttle(reading, &throttle, METRICS_FILE);
}

static enum value_state compare_residencies(const struct amd_residencies *before,
					    const struct amd_residencies *now,
					    struct throttle *throttle)
{
	if (!before->started)
		return VALUE_PENDING;
	if (value_ok(&before->ticks) && value_ok(&now->ticks) &&
	    now->ticks.number <= before->ticks.number)
		return now->ticks.number == before->ticks.number ? VALUE_PENDING : VALUE_INVALID;
	for (size_t i = 0; i < RESIDENCY_COUNT; i++) {
		if (!value_ok(&before->held[i]) || !value_ok(&now->held[i]))
			continue;
		if (now->held[i].number < before->held[i].number)
			return VALUE_INVALID;
		if (now->held[i].number > before->held[i].number)
			throttle_add(throttle, residency_kinds[i].cause, residency_kinds[i].name);
	}
	return VALUE_OK;
}

/* Limits of one kind overlap, so the share of the kind is that of its longest. */
static struct value held_share(const struct amd_residencies *before,
			       const struct amd_residencies *now, enum throttle_cause cause)
{
	const double ticks = (double)now->ticks.number - (double)before->ticks.number;
	struct value longest = value_missing(VALUE_UNSUPPORTED);

	for (size_t i = 0; i < RESIDENCY_COUNT; i++) {
		if (residency_kinds[i].cause != cause || !value_ok(&before->held[i]) ||
		    !value_ok(&now->held[i]))
			continue;

		const double share =
			((double)now->held[i].number - (double)before->held[i].number) / ticks;

		longest = value_max_supported(
			longest, value_number((int64_t)(MIN(share, 1.0) * 100 * PERCENT + 0.5)));
	}
	return longest;
}

/* Only an Instinct has the ticks. An APU counts against nothing known, and its PROCHOT is routine.
 */
static void report_shares(struct reading *reading, const struct amd_residencies *before,
			  const struct amd_residencies *now, enum value_state state)
{
	const char *source = METRICS_FILE "; since the reading before";
	struct value power, thermal, prochot;

	if (now->ticks.state == VALUE_UNSUPPORTED)
		return;
	if (state == VALUE_OK && !(value_ok(&before->ticks) && value_ok(&now->ticks)))
		state = VALUE_INVALID;
	power = thermal = prochot = value_missing(state);
	if (state == VALUE_OK) {
		power = held_share(before, now, THROTTLE_POWER);
		thermal = held_share(before, now, THROTTLE_THERMAL);
		prochot = value_ok(&before->held[0]) ? now->held[0] : before->held[0];
		prochot.number = prochot.number > before->held[0].number;
	}
	reading_put(reading, GPU_THROTTLE_POWER, power, source);
	reading_put(reading, GPU_THROTTLE_THERMAL, thermal, source);
	reading_put(reading, GPU_SLOWDOWN_THERMAL, prochot, source);
}

static void report_residencies(struct amd_residencies *before, struct reading *reading,
			       const struct metrics *metrics)
{
	struct amd_residencies now = { .ticks = metrics_get(metrics, METRIC_TICKS, 0) };
	struct throttle throttle = { 0 };
	enum value_state state = VALUE_UNSUPPORTED;

	for (size_t i = 0; i < RESIDENCY_COUNT; i++) {
		now.held[i] = metrics_get(metrics, METRIC_HELD_PROCHOT + i, 0);
		now.started |= value_ok(&now.held[i]);
		if (now.held[i].state == VALUE_INVALID)
			state = VALUE_INVALID;
	}
	now.started &= state != VALUE_INVALID;
	if (now.started)
		state = compare_residencies(before, &now, &throttle);
	report_shares(reading, before, &now, state);
	*before = now;
	if (state == VALUE_OK)
		reading_set_throttle(reading, &throttle, METRICS_FILE "; since the reading before");
	else
		fail(reading, state);
}

void amd_read_throttle(struct device *device, struct reading *reading,
		       const struct metrics *metrics)
{
	const struct value common = metrics_get(metrics, METRIC_THROTTLE, 0);
	const struct value own = metrics_get(metrics, METRIC_THROTTLE_CHIP, 0);
	struct amdgpu *amdgpu = device->data;

	if (value_ok(&common))
		report_common_bits(device, reading, metrics, (uint64_t)common.number);
	else if (common.state == VALUE_INVALID || own.state == VALUE_INVALID)
		fail(reading, VALUE_INVALID);
	else if (value_ok(&own))
		report_chip_bits(reading, chip_bit_map(amd_family(&device->gpu), metrics),
				 (uint64_t)own.number);
	else
		report_residencies(&amdgpu->residencies, reading, metrics);
}
