/* SPDX-License-Identifier: MIT */
#include "model/field-traits.h"

#include <strings.h>

/* The first that fits counts, and a name also fits those that continue it after a dot. */
static const struct traits known_traits[] = {
	{ .name = "pci", .any_case = true },
	{ .name = "uuid", .any_case = true },
	{ .name = "vendor", .any_case = true },
	{ .name = "type", .any_case = true, .words = "discrete\0integrated\0virtual\0npu\0" },
	{ .name = "state", .any_case = true, .words = "active\0asleep\0lost\0timeout\0error\0" },
	{ .name = "throttle.detail" },
	{ .name = "throttle", .words = "none\0power\0thermal\0current\0other\0" },
	{ .name = "kind", .words = "C\0G\0V\0MPS\0" },

	{ .name = "arch", .numbered = true },
	{ .name = "driver.version", .numbered = true },
	{ .name = "cuda.version", .numbered = true },
	{ .name = "card", .numbered = true },
	{ .name = "render", .numbered = true },
	{ .name = "pstate", .numbered = true },
	{ .name = "job", .numbered = true },

	{ .name = "mem.percent", .no_sum = true },
	{ .name = "fan", .no_sum = true },
	{ .name = "pcie.gen", .no_sum = true },
	{ .name = "pcie.width", .no_sum = true },
	{ .name = "coverage", .no_sum = true },
};

const struct traits *traits_of(const char *name)
{
	static const struct traits plain;
	const char *own = text_after(name, "gpu.");

	for (size_t i = 0; i < ARRAY_SIZE(known_traits); i++) {
		const char *rest = text_after(own ? own : name, known_traits[i].name);

		if (rest && (*rest == '\0' || *rest == '.'))
			return &known_traits[i];
	}
	return &plain;
}

bool words_include(const char *words, const char *word)
{
	for (; *words; words += strlen(words) + 1)
		if (strcasecmp(words, word) == 0)
			return true;
	return false;
}

void words_offer(const char *words, struct suggestion *suggestion)
{
	for (; *words; words += strlen(words) + 1)
		suggestion_offer(suggestion, words);
}
