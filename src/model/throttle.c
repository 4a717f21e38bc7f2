/* SPDX-License-Identifier: MIT */
#include "model/throttle.h"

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
	static const char names[][8] = {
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

void throttle_report(const struct throttle *throttle, struct reading *reading, const char *source)
{
	char causes[THROTTLE_CAUSES_SIZE];

	reading_set_text(reading, GPU_THROTTLE, throttle_causes(throttle, causes), source);
	reading_set_text(reading, GPU_THROTTLE_DETAIL, throttle->causes ? throttle->detail : "none",
			 source);
}
