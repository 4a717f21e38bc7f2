/* SPDX-License-Identifier: MIT */
#include "drivers/nvml/nvml-procfs.h"

#include <ctype.h>

#include "util/parse.h"
#include "util/text.h"

static void take_entry(struct reading *reading, const char *key, char *text, const char *source)
{
	int64_t minor;

	/* Until the GPU has been used, the module has only placeholders. */
	if (!*text || strchr(text, '?') || text_equal(text, "Unknown") || text_equal(text, "N/A"))
		return;

	if (text_equal(key, "Model")) {
		reading_set_text(reading, GPU_NAME, text, source);
	} else if (text_equal(key, "GPU UUID")) {
		reading_set_text(reading, GPU_UUID, text, source);
	} else if (text_equal(key, "Video BIOS") && text[strspn(text, "0.")]) {
		/* As NVML spells it. */
		for (char *c = text; *c; c++)
			*c = (char)toupper((unsigned char)*c);
		reading_set_text(reading, GPU_VBIOS, text, source);
	} else if (text_equal(key, "Device Minor") && parse_int(text, &minor) == 0) {
		reading_set(reading, GPU_MINOR, minor, source);
	}
}

void nvml_procfs_parse(char *text, struct reading *reading, const char *source)
{
	while (text) {
		char *line = strsep(&text, "\n");
		const char *key = strsep(&line, ":");

		if (line)
			take_entry(reading, key, text_trim(line), source);
	}
}

bool nvml_procfs_is_wanted(const struct reading *reading)
{
	return reading_wants(reading, GPU_NAME) || reading_wants(reading, GPU_UUID) ||
	       reading_wants(reading, GPU_VBIOS) || reading_wants(reading, GPU_MINOR);
}

void nvml_procfs_read(const struct gpu *gpu, struct reading *reading)
{
	char address[PCI_ADDRESS_SIZE], path[PATH_SIZE], text[2048];

	if (!gpu->on_pci || !nvml_procfs_is_wanted(reading))
		return;

	/* Not kept open like a sensor: while it is, the module holds a lock against suspend. */
	path_format(path, "/proc/driver/nvidia/gpus/%s/information",
		    pci_address_format(address, &gpu->address));
	if (sysroot_read(path, text, sizeof(text)) >= 0)
		nvml_procfs_parse(text, reading, path);
}
