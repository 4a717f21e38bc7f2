/* SPDX-License-Identifier: MIT */
/* The link and the error counters. */
#include "drivers/amdgpu/amdgpu.h"
#include "drivers/amdgpu/dpm.h"
#include "drivers/amdgpu/ras.h"
#include "drivers/common/pcie.h"

#define BAD_PAGES "ras/gpu_vram_bad_pages"

/*
 * From Vega on, the GPU's own link files describe a link inside the chip. The real one ends at
 * the card's switch, which a virtual machine does not see: then only the firmware knows it.
 */
void amd_read_link(struct device *device, struct reading *reading)
{
	struct metrics metrics;
	const char *text;

	if (!reading_wants_any(reading, GPU_PCIE_GEN, GPU_PCIE_WIDTH_MAX) ||
	    amd_family(&device->gpu) == AMD_OTHER || amd_is_apu(device) ||
	    pcie_card_bridges(device) > 0)
		return;
	if (reading_wants_any(reading, GPU_PCIE_GEN, GPU_PCIE_WIDTH) &&
	    amd_load_metrics(device, &metrics) == VALUE_OK) {
		reading_put(reading, GPU_PCIE_GEN,
			    pcie_generation(metrics_get(&metrics, METRIC_LINK_SPEED, 0)),
			    METRICS_FILE);
		reading_put(reading, GPU_PCIE_WIDTH,
			    pcie_lanes(metrics_get(&metrics, METRIC_LINK_WIDTH, 0)), METRICS_FILE);
	}
	if (reading_wants_any(reading, GPU_PCIE_GEN, GPU_PCIE_WIDTH_MAX) &&
	    device_read_text(device, "pp_dpm_pcie", &text) == 0) {
		const struct dpm_link link = dpm_parse_link(text);

		reading_put(reading, GPU_PCIE_GEN, link.generation, "pp_dpm_pcie");
		reading_put(reading, GPU_PCIE_WIDTH, link.width, "pp_dpm_pcie");
		reading_put(reading, GPU_PCIE_GEN_MAX, link.top_generation, "pp_dpm_pcie");
		reading_put(reading, GPU_PCIE_WIDTH_MAX, link.top_width, "pp_dpm_pcie");
	}
}

static void read_replays(struct device *device, struct reading *reading)
{
	const struct value count = device_read_number(device, "pcie_replay_count", 1);

	if (value_ok(&count) && count.number == 0 && amd_family(&device->gpu) == AMD_NAVI)
		reading_fail(reading, GPU_PCIE_REPLAYS, VALUE_UNSUPPORTED,
			     "pcie_replay_count; a constant 0 on this chip");
	else
		reading_put(reading, GPU_PCIE_REPLAYS, count, "pcie_replay_count");
}

static void read_ecc(struct device *device, struct reading *reading, const char *file)
{
	const char *text;
	const int error = device_read_text(device, file, &text);
	const struct value reason = value_missing(error < 0 ? device_reason(error) : VALUE_INVALID);
	const struct ras_counts counts =
		error < 0 ? (struct ras_counts){ reason, reason } : ras_parse_counts(text);

	reading_put(reading, GPU_ECC_CORRECTED, counts.corrected, file);
	reading_put(reading, GPU_ECC_UNCORRECTED, counts.uncorrected, file);
}

static void read_bad_pages(struct device *device, struct reading *reading)
{
	const uint8_t *bytes;
	const ssize_t length = device_read_bytes(device, BAD_PAGES, &bytes);
	const struct value reason =
		value_missing(length < 0 ? device_reason((int)length) : VALUE_INVALID);
	const struct ras_pages pages = length < 0 ? (struct ras_pages){ reason, reason }
						  : ras_parse_pages((const char *)bytes);

	reading_put(reading, GPU_REMAP_PENDING, pages.pending, BAD_PAGES);
	reading_put(reading, GPU_REMAP_FAILED, pages.failed, BAD_PAGES);
}

void amd_read_health(struct device *device, struct reading *reading)
{
	if (reading_wants(reading, GPU_PCIE_REPLAYS) && !amd_is_apu(device))
		read_replays(device, reading);
	if (reading_wants_any(reading, GPU_ECC_CORRECTED, GPU_ECC_UNCORRECTED))
		read_ecc(device, reading, "ras/umc_err_count");
	if (reading_wants_any(reading, GPU_ECC_CORRECTED, GPU_ECC_UNCORRECTED))
		read_ecc(device, reading, "ras/aca_umc");
	if (reading_wants_any(reading, GPU_REMAP_PENDING, GPU_REMAP_FAILED))
		read_bad_pages(device, reading);
}
