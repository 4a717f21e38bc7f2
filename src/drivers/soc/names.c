/* SPDX-License-Identifier: MIT */
#include "drivers/soc/soc.h"
#include "util/text.h"

/* The device tree names the chip and then its GPU, or only the GPU. */
static void peek_apple(const struct gpu *gpu, struct reading *reading)
{
	static const char *const chips[][2] = {
		{ "Apple M1", "t8103 g13g" },	  { "Apple M1 Pro", "t6000 g13s" },
		{ "Apple M1 Max", "t6001 g13c" }, { "Apple M1 Ultra", "t6002 g13d" },
		{ "Apple M2", "t8112 g14g" },	  { "Apple M2 Pro", "t6020 g14s" },
		{ "Apple M2 Max", "t6021 g14c" }, { "Apple M2 Ultra", "t6022 g14d" },
	};
	char compatible[64];

	for (int n = 0; device_tree_compatible(gpu, n, compatible, sizeof(compatible)); n++) {
		const char *model = text_after(compatible, "apple,agx-");

		if (model && model[0] == 'g')
			reading_set_text(reading, GPU_ARCH, model, "uevent");
		/* A later string may name an older chip that this one is like. */
		for (size_t i = 0; model && n == 0 && i < ARRAY_SIZE(chips); i++)
			if (text_has_word(chips[i][1], " ", model))
				reading_set_text(reading, GPU_NAME, chips[i][0], "uevent");
	}
}

/* Arm's own driver says "Mali-G610 4 cores r0p0 0x0A080607". */
static void peek_mali(struct device *device, struct reading *reading)
{
	const char *text;

	if (device_read_text(device, "gpuinfo", &text) == 0 && text_after(text, "Mali"))
		reading_set_text(reading, GPU_NAME, PATHF("%.*s", (int)strcspn(text, " "), text),
				 "gpuinfo");
}

void soc_peek(struct device *device, struct reading *reading)
{
	if (!reading_wants_any(reading, GPU_NAME, GPU_ARCH))
		return;
	if (text_equal(device->gpu.driver, "asahi"))
		peek_apple(&device->gpu, reading);
	else if (text_equal(device->gpu.driver, "mali"))
		peek_mali(device, reading);
}
