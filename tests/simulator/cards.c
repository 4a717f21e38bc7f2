/* SPDX-License-Identifier: MIT */
/* Each card's files, as its driver lays them out. */
#include <string.h>

#include "simulator.h"
#include "util/buffer.h"

#define MIB 1048576.0

/* gpu_metrics 1.3, in which all ones is "not reported". */
#define METRICS_SIZE 120
#define METRICS_THROTTLE_OFFSET 112
#define THROTTLE_PPT0 (UINT64_C(1) << 0)
#define THROTTLE_HOTSPOT (UINT64_C(1) << 36)

#define IN_DEVICE(card, name) PATHF("%s/%s", (card)->dir, name)
#define IN_HWMON(card, name) PATHF("%s/hwmon/hwmon%d/%s", (card)->dir, (card)->number, name)
#define IN_GT(card, name) IN_DEVICE(card, "tile0/gt0/" name)

static void create_node(const struct card *card, const char *kind, int minor)
{
	const char *name = PATHF("%s%d", kind, minor);

	tree_print(PATHF("%s/drm/%s/dev", card->dir, name), "226:%d", minor);
	tree_link(PATHF("%s/drm/%s/device", card->dir, name), PATHF("../../../%s", card->address));
	tree_link(PATHF("sys/class/drm/%s", name), PATHF("../../../%s/drm/%s", card->dir, name));
}

static void create_pci_device(const struct card *card)
{
	const struct card_kind *kind = &card_kinds[card->vendor];

	tree_print(IN_DEVICE(card, "vendor"), "0x%s", kind->pci_vendor);
	tree_print(IN_DEVICE(card, "device"), "0x%s", kind->pci_device);
	tree_print(IN_DEVICE(card, "class"), "0x030000");
	tree_print(IN_DEVICE(card, "numa_node"), "0");
	tree_print(IN_DEVICE(card, "local_cpulist"), "0-15");
	tree_print(IN_DEVICE(card, "aer_dev_correctable"), "TOTAL_ERR_COR 0");
	tree_print(IN_DEVICE(card, "aer_dev_nonfatal"), "TOTAL_ERR_NONFATAL 0");
	tree_print(IN_DEVICE(card, "aer_dev_fatal"), "TOTAL_ERR_FATAL 0");
	tree_print(IN_DEVICE(card, "power/control"), "on");
	tree_print(IN_DEVICE(card, "power/runtime_status"), "active");
	tree_print(IN_DEVICE(card, "current_link_speed"), "16.0 GT/s PCIe");
	tree_print(IN_DEVICE(card, "max_link_speed"), "16.0 GT/s PCIe");
	tree_print(IN_DEVICE(card, "current_link_width"), "16");
	tree_print(IN_DEVICE(card, "max_link_width"), "16");
	tree_link(IN_DEVICE(card, "driver"), PATHF("../../../bus/pci/drivers/%s", kind->driver));
	tree_link(PATHF("sys/bus/pci/devices/%s", card->address),
		  PATHF("../../../../%s", card->dir));
	tree_link(PATHF("sys/bus/pci/drivers/%s/%s", kind->driver, card->address),
		  PATHF("../../../../../%s", card->dir));
	create_node(card, "card", card->number);
	create_node(card, "renderD", 128 + card->number);
}

static void create_amd(const struct card *card)
{
	const struct card_kind *kind = &card_kinds[AMD];

	tree_print(IN_DEVICE(card, "product_name"), "Simulated Radeon RX 6900 XT");
	tree_print(IN_DEVICE(card, "unique_id"), "5111a7ed%08x", card->number);
	tree_print(IN_DEVICE(card, "pp_dpm_sclk"), "0: %.0fMhz \n1: %.0fMhz ", kind->lowest_mhz,
		   kind->highest_mhz);
	tree_number(IN_DEVICE(card, "mem_info_vram_total"), kind->mebibytes * MIB);
	if (card->is_sick)
		tree_print(IN_DEVICE(card, "ras/umc_err_count"), "ue: 2\nce: 31");
	tree_print(IN_HWMON(card, "name"), "amdgpu");
	tree_print(IN_HWMON(card, "temp1_label"), "edge");
	tree_print(IN_HWMON(card, "temp2_label"), "junction");
	tree_print(IN_HWMON(card, "temp1_crit"), "100000");
	tree_print(IN_HWMON(card, "freq1_label"), "sclk");
	tree_print(IN_HWMON(card, "freq2_label"), "mclk");
	tree_print(IN_HWMON(card, "freq2_input"), "1000000000");
	tree_print(IN_HWMON(card, "power1_label"), "PPT");
	tree_number(IN_HWMON(card, "power1_cap"), kind->limit_watts * 1e6);
}

static void create_intel(const struct card *card)
{
	const struct card_kind *kind = &card_kinds[INTEL];

	tree_number(IN_GT(card, "freq0/rpn_freq"), kind->lowest_mhz);
	tree_number(IN_GT(card, "freq0/rp0_freq"), kind->highest_mhz);
	tree_print(IN_GT(card, "gtidle/name"), "gt0-rc");
	tree_print(IN_GT(card, "gtidle/idle_status"), "gt-c0");
	tree_print(IN_HWMON(card, "name"), "xe");
	tree_print(IN_HWMON(card, "energy1_label"), "card");
	tree_print(IN_HWMON(card, "power1_label"), "card");
	tree_number(IN_HWMON(card, "power1_max"), kind->limit_watts * 1e6);
	tree_print(IN_HWMON(card, "temp2_label"), "pkg");
	tree_print(IN_HWMON(card, "temp2_crit"), "100000");
	tree_print(IN_HWMON(card, "temp3_label"), "vram");
}

void card_create(const struct card *card)
{
	create_pci_device(card);
	if (card->vendor == AMD)
		create_amd(card);
	else if (card->vendor == INTEL)
		create_intel(card);
}

static double fan_share(const struct card *card)
{
	return MAX(0, (card->celsius - 40) / 55);
}

static void write_amd_metrics(const struct card *card)
{
	const uint16_t size = METRICS_SIZE;
	const uint64_t throttle =
		(card->power_capped ? THROTTLE_PPT0 : 0) | (card->too_hot ? THROTTLE_HOTSPOT : 0);
	uint8_t table[METRICS_SIZE];

	memset(table, 0xff, sizeof(table));
	memcpy(table, &size, sizeof(size));
	table[2] = 1;
	table[3] = 3;
	memcpy(table + METRICS_THROTTLE_OFFSET, &throttle, sizeof(throttle));
	tree_write(IN_DEVICE(card, "gpu_metrics"), table, sizeof(table));
}

static void write_amd_gauges(const struct card *card)
{
	tree_number(IN_DEVICE(card, "gpu_busy_percent"), 100 * card->load);
	tree_number(IN_DEVICE(card, "mem_busy_percent"), 40 * card->load);
	tree_number(IN_DEVICE(card, "mem_info_vram_used"), (int)card->mebibytes * MIB);
	tree_number(IN_HWMON(card, "power1_average"), card->watts * 1e6);
	tree_number(IN_HWMON(card, "temp1_input"), (int)card->celsius * 1000);
	tree_number(IN_HWMON(card, "temp2_input"), (int)(card->celsius + 14 * card->load) * 1000);
	tree_number(IN_HWMON(card, "freq1_input"), (int)card->megahertz * 1e6);
	tree_number(IN_HWMON(card, "pwm1"), 255 * fan_share(card));
	tree_number(IN_HWMON(card, "fan1_input"), 3000 * fan_share(card));
	write_amd_metrics(card);
}

static void write_intel_gauges(const struct card *card)
{
	const bool throttled = card->power_capped || card->too_hot;

	tree_number(IN_GT(card, "freq0/act_freq"), card->megahertz);
	tree_number(IN_GT(card, "freq0/cur_freq"),
		    throttled ? card_kinds[INTEL].highest_mhz : card->megahertz);
	tree_number(IN_GT(card, "freq0/throttle/reason_pl1"), card->power_capped);
	tree_number(IN_GT(card, "freq0/throttle/reason_thermal"), card->too_hot);
	tree_number(IN_GT(card, "freq0/throttle/status"), throttled);
	tree_number(IN_HWMON(card, "temp2_input"), (int)card->celsius * 1000);
	tree_number(IN_HWMON(card, "temp3_input"), (int)(card->celsius + 3) * 1000);
	tree_number(IN_HWMON(card, "fan1_input"), 2160 * fan_share(card));
}

void card_write_gauges(const struct card *card)
{
	if (card->vendor == AMD)
		write_amd_gauges(card);
	else if (card->vendor == INTEL)
		write_intel_gauges(card);
}

void card_write_counters(const struct card *card)
{
	if (card->vendor != INTEL)
		return;
	tree_number(IN_HWMON(card, "energy1_input"), card->joules * 1e6);
	tree_number(IN_GT(card, "gtidle/idle_residency_ms"), card->idle * 1000);
}

static void describe_nvidia(struct buffer *text, const struct card *card, int minor)
{
	const struct card_kind *kind = &card_kinds[NVIDIA];

	buffer_printf(text,
		      "gpu %s\nname Simulated GeForce RTX 4080 SUPER\nminor %d\n"
		      "uuid GPU-5111a7ed-0000-0000-0000-%012d\npower_limit %.0f\n"
		      "max_clocks %.0f %.0f 11501 2415\nmin_clock %.0f\n",
		      card->address, minor, card->number, kind->limit_watts * 1000,
		      kind->highest_mhz, kind->highest_mhz, kind->lowest_mhz);
	buffer_printf(
		text,
		"pstate %d\nutil %3.0f %3.0f\nmemory %.0fMiB 0 %5.0fMiB\npower %8.0f\n"
		"energy %16.0f\ntemp %3.0f\nfan %3.0f\nclocks %4.0f %4.0f 11251 2190\nreasons %2d\n",
		card->load < 0.1 ? 8 : 2, 100 * card->load, 40 * card->load, kind->mebibytes,
		card->mebibytes, card->watts * 1000, card->joules * 1000, card->celsius,
		100 * fan_share(card), card->megahertz, card->megahertz,
		(card->power_capped ? 0x4 : 0) | (card->too_hot ? 0x20 : 0));
	buffer_printf(text, "activity %4.0f %4.0f %4.0f %4.0f %4.0f 0 %4.0f\n", 900 * card->load,
		      400 * card->load, 600 * card->load, 40 * card->load, 100 * card->load,
		      300 * card->load);
	buffer_printf(text, "held %19.0f %19.0f 0 %19.0f 0 0\ntemp_margin %3.0f\n",
		      card->capped * 1e9, card->hot * 1e9, card->hot * 1e9, 90 - card->celsius);
	buffer_printf(
		text,
		"power_default %.0f\npower_range 150000 %.0f\npersistence 1\ncompute_mode 0\n",
		kind->limit_watts * 1000, kind->limit_watts * 1100);
	/* Traffic follows the energy: each link sends 10,000 KiB a joule, and receives half that.
	 */
	buffer_printf(text, "nvlink_data 0-3 %16.0f %16.0f\nthroughput %8.0f %8.0f\n",
		      card->joules * 10000, card->joules * 5000, 2e5 * card->load,
		      4e6 * card->load);
	if (card->is_sick)
		buffer_add_text(text, "recovery 1\nnvlink 3 0\n");
	for (const struct job *job = card->jobs; job < card->jobs + JOBS_A_CARD; job++)
		buffer_printf(text, "process %d %s %5.0fMiB %3.0f %3.0f 0 0\n", job->pid,
			      job == card->jobs ? "C" : "G", card->mebibytes * job->share,
			      100 * card->load * job->share, 40 * card->load * job->share);
}

/* The script that the stand-in NVML plays. */
void nvml_write(const struct card *cards, int n_cards)
{
	AUTO(buffer_free) struct buffer text = { 0 };
	int minor = 0;

	buffer_add_text(&text, "driver 590.48.01\ncuda 13010\ncapability 8 9\ntemp_slowdown 90\n"
			       "link 4 16\nmax_link 4 16\nencoder 0\ndecoder 0\n");
	buffer_add_text(
		&text,
		"nvlink 0-3 1 switch 25000\nnvlink_errors 0-3 0 0 0\nfabric 3 0\npeer * 30 0\n");
	for (int i = 0; i < n_cards; i++)
		if (cards[i].vendor == NVIDIA)
			describe_nvidia(&text, &cards[i], minor++);
	tree_write("nvml", text.data, text.length);
}
