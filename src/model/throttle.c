/* SPDX-License-Identifier: MIT */
#include "model/throttle.h"

#include <inttypes.h>

#include "util/macros.h"
#include "util/text.h"

static void add_word(char *set, size_t size, const char *word)
{
	const size_t length = strlen(set);

	if (length + 1 + strlen(word) < size)
		stpcpy(stpcpy(set + length, length ? "+" : ""), word);
}

void throttle_add(struct throttle *throttle, enum throttle_cause cause, const char *vendor_name)
{
	throttle->causes |= 1U << cause;
	add_word(throttle->detail, sizeof(throttle->detail), vendor_name);
}

const char *throttle_causes(const struct throttle *throttle, char text[THROTTLE_CAUSES_SIZE])
{
	static const char *const names[] = {
		[THROTTLE_POWER] = "power",
		[THROTTLE_THERMAL] = "thermal",
		[THROTTLE_CURRENT] = "current",
		[THROTTLE_OTHER] = "other",
	};

	text[0] = '\0';
	for (size_t cause = 0; cause < ARRAY_SIZE(names); cause++)
		if (throttle->causes & (1U << cause))
			add_word(text, THROTTLE_CAUSES_SIZE, names[cause]);
	return throttle->causes ? text : "none";
}

/* Idleness and clocks that someone has set are reasons too, but nothing is held down by them. */
static const struct reason {
	const char *name;
	uint64_t bit;
	enum throttle_cause cause;
} throttling[] = {
	{ "sw_power_cap", NV_REASON_SW_POWER_CAP, THROTTLE_POWER },
	{ "hw_slowdown", NV_REASON_HW_SLOWDOWN, THROTTLE_OTHER },
	{ "sw_thermal_slowdown", NV_REASON_SW_THERMAL, THROTTLE_THERMAL },
	{ "hw_thermal_slowdown", NV_REASON_HW_THERMAL, THROTTLE_THERMAL },
	{ "hw_power_brake_slowdown", NV_REASON_HW_POWER_BRAKE, THROTTLE_POWER },
};

uint64_t nvml_reason_bit(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(throttling); i++) {
		const char *known = throttling[i].name, *typed = name;

		while (*known && (*typed == *known || (*typed == '.' && *known == '_')))
			known++, typed++;
		if (!*known && !*typed)
			return throttling[i].bit;
	}
	return 0;
}

static enum throttle_cause cause_of(const struct reason *reason, uint64_t reasons)
{
	/* The hardware's slowdown comes with a second bit that says why. */
	if (reason->bit == NV_REASON_HW_SLOWDOWN && (reasons & NV_REASON_HW_THERMAL))
		return THROTTLE_THERMAL;
	if (reason->bit == NV_REASON_HW_SLOWDOWN && (reasons & NV_REASON_HW_POWER_BRAKE))
		return THROTTLE_POWER;
	return reason->cause;
}

void nvml_reasons_add(struct throttle *throttle, uint64_t reasons)
{
	const uint64_t unknown = reasons & ~(uint64_t)NV_REASONS_KNOWN;

	for (size_t i = 0; i < ARRAY_SIZE(throttling); i++)
		if (reasons & throttling[i].bit)
			throttle_add(throttle, cause_of(&throttling[i], reasons),
				     throttling[i].name);
	if (unknown) {
		/* An unknown bit may be as harmless as idleness, so it shows in the detail alone.
		 */
		const unsigned int causes = throttle->causes;
		char name[24];

		snprintf(name, sizeof(name), "%#" PRIx64, unknown);
		throttle_add(throttle, THROTTLE_OTHER, name);
		throttle->causes = causes;
	}
}
