/* SPDX-License-Identifier: MIT */
/* The link and the error counters. */
#include <errno.h>
#include <fnmatch.h>

#include "drivers/amdgpu/amdgpu.h"
#include "drivers/amdgpu/dpm.h"
#include "drivers/amdgpu/ras.h"
#include "drivers/common/pcie.h"
#include "linux/sysroot.h"
#include "util/text.h"

#define BAD_PAGES "ras/gpu_vram_bad_pages"

/* One side of the link: its generation or its width. */
struct link_figures {
	struct value firmware;
	struct value marked; /* in pp_dpm_pcie */
	struct value top;
	int64_t ceiling; /* what the chip's outer port can do at best */
};

static void put_link(struct device *device, struct reading *reading, enum gpu_field current,
		     enum gpu_field limit, const struct link_figures *figures)
{
	const int64_t most = value_ok(&figures->top) ? figures->top.number : figures->ceiling;
	char source[PATH_SIZE];

	reading_put(reading, current, figures->firmware, METRICS_FILE);
	reading_put(reading, current, figures->marked, "pp_dpm_pcie");
	if (reading_wants(reading, current)) {
		const struct value inner = pcie_read_port(device, current, source);

		reading_put(reading, current,
			    value_ok(&inner) && inner.number > most ? value_missing(VALUE_INVALID)
								    : inner,
			    source);
	}
	reading_put(reading, limit, figures->top, "pp_dpm_pcie");
	if (reading_wants(reading, limit)) {
		const struct value inner = pcie_read_port(device, limit, source);

		reading_put(reading, limit,
			    value_ok(&inner) ? value_number(MIN(inner.number, most)) : inner,
			    source);
	}
}

/*
 * From Vega on, the GPU's own link files describe a link inside the chip. The real one ends at
 * the card's switch, which a virtual machine does not see: then only the firmware knows it, and
 * the inner link is the last resort.
 */
void amd_read_link(struct device *device, struct reading *reading)
{
	const enum amd_family family = amd_family(&device->gpu);
	struct link_figures generation = { .ceiling = family == AMD_MI200 ? 4 : INT64_MAX };
	struct link_figures width = { .ceiling = INT64_MAX };
	struct metrics metrics;
	const char *text;

	if (!reading_wants_any(reading, GPU_PCIE_GEN, GPU_PCIE_WIDTH_MAX) || family == AMD_OTHER ||
	    amd_is_apu(device) || pcie_card_bridges(device) > 0)
		return;
	device->driver_reads_link = true;
	if (reading_wants_any(reading, GPU_PCIE_GEN, GPU_PCIE_WIDTH) &&
	    amd_load_metrics(device, &metrics) == VALUE_OK) {
		generation.firmware = pcie_generation(metrics_get(&metrics, METRIC_LINK_SPEED, 0));
		width.firmware = pcie_lanes(metrics_get(&metrics, METRIC_LINK_WIDTH, 0));
	}
	if (device_read_text(device, "pp_dpm_pcie", &text) == 0) {
		const struct dpm_link link = dpm_parse_link(text);

		generation.marked = link.generation;
		generation.top = link.top_generation;
		width.marked = link.width;
		width.top = link.top_width;
	}
	put_link(device, reading, GPU_PCIE_GEN, GPU_PCIE_GEN_MAX, &generation);
	put_link(device, reading, GPU_PCIE_WIDTH, GPU_PCIE_WIDTH_MAX, &width);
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

/* A block's counts are in BLOCK_err_count, or in aca_BLOCK where the driver gathers them by ACA. */
static bool counts_errors(const struct gpu *gpu, const char *name)
{
	const char *block = text_after(name, "aca_");

	return block ? !sysroot_exists(PATHF("%s/ras/%s_err_count", gpu->path, block))
		     : fnmatch("*_err_count", name, 0) == 0;
}

/* A block that cannot be read spoils the sum. */
static void add_count(struct reading *reading, enum gpu_field field, struct value *sum,
		      struct value count, const char *file)
{
	if (count.state == VALUE_UNSUPPORTED || (sum->state != VALUE_UNSUPPORTED && !value_ok(sum)))
		return;
	if (value_ok(&count) && value_ok(sum) &&
	    __builtin_add_overflow(count.number, sum->number, &count.number))
		count = value_missing(VALUE_INVALID);
	if (!value_ok(&count))
		reading_put(reading, field, count, file);
	*sum = count;
}

static void read_ecc(struct device *device, struct reading *reading)
{
	static const char source[] = "ras/; the sum of all blocks";
	AUTO(closedirp) DIR *dir = sysroot_opendir(PATHF("%s/ras", device->gpu.path));
	struct ras_counts sum = { 0 };

	if (!dir && errno != ENOENT)
		sum.corrected = sum.uncorrected = value_missing(device_reason(-errno));
	for (const struct dirent *entry; dir && (entry = readdir(dir));) {
		if (!counts_errors(&device->gpu, entry->d_name))
			continue;

		const char *file = PATHF("ras/%s", entry->d_name), *text;
		const int error = device_read_text(device, file, &text);
		const struct value reason =
			value_missing(error < 0 ? device_reason(error) : VALUE_INVALID);
		const struct ras_counts counts =
			error < 0 ? (struct ras_counts){ reason, reason } : ras_parse_counts(text);

		add_count(reading, GPU_ECC_CORRECTED, &sum.corrected, counts.corrected, file);
		add_count(reading, GPU_ECC_UNCORRECTED, &sum.uncorrected, counts.uncorrected, file);
	}
	reading_put(reading, GPU_ECC_CORRECTED, sum.corrected, source);
	reading_put(reading, GPU_ECC_UNCORRECTED, sum.uncorrected, source);
}

/* The lowest bit of "feature mask: 0x3fff" is the memory controller's. */
static void read_ecc_mode(struct device *device, struct reading *reading)
{
	const char *source = "ras/features", *text;
	const int error = device_read_text(device, source, &text);
	const char *mask = error < 0 ? NULL : text_after(text, "feature mask: 0x");

	if (mask)
		reading_set_text(reading, GPU_MODE_ECC, strtoull(mask, NULL, 16) & 1 ? "on" : "off",
				 source);
	else
		reading_fail(reading, GPU_MODE_ECC,
			     error < 0 ? device_reason(error) : VALUE_INVALID, source);
}

static void read_bad_pages(struct device *device, struct reading *reading)
{
	const uint8_t *bytes;
	const ssize_t length = device_read_bytes(device, BAD_PAGES, &bytes);
	const struct value reason =
		value_missing(length < 0 ? device_reason((int)length) : VALUE_INVALID);
	const struct ras_pages pages = length < 0 ? (struct ras_pages){ reason, reason, reason }
						  : ras_parse_pages((const char *)bytes);

	reading_put(reading, GPU_REMAP_PENDING, pages.pending, BAD_PAGES);
	reading_put(reading, GPU_REMAP_FAILED, pages.failed, BAD_PAGES);
	reading_put(reading, GPU_REMAP_UNCORRECTED, pages.count, BAD_PAGES);
}

void amd_read_health(struct device *device, struct reading *reading)
{
	if (reading_wants(reading, GPU_PCIE_REPLAYS) && !amd_is_apu(device))
		read_replays(device, reading);
	if (reading_wants_any(reading, GPU_ECC_CORRECTED, GPU_ECC_UNCORRECTED))
		read_ecc(device, reading);
	if (reading_wants_any(reading, GPU_REMAP_UNCORRECTED, GPU_REMAP_FAILED))
		read_bad_pages(device, reading);
	if (reading_wants(reading, GPU_MODE_ECC))
		read_ecc_mode(device, reading);
}
