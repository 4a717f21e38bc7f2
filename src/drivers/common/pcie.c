/* SPDX-License-Identifier: MIT */
#include "drivers/common/pcie.h"

#include "drivers/common/identity.h"
#include "drivers/driver.h"
#include "linux/sysroot.h"
#include "util/parse.h"
#include "util/text.h"

#define MOST_LANES 32

struct value pcie_generation(struct value speed)
{
	static const int64_t speeds[] = { 25, 50, 80, 160, 320, 640, 1280 };

	if (!value_ok(&speed))
		return speed;
	for (size_t i = 0; i < ARRAY_SIZE(speeds); i++)
		if (speeds[i] == speed.number)
			return value_number((int64_t)i + 1);
	return value_missing(speed.number ? VALUE_INVALID : VALUE_UNSUPPORTED);
}

struct value pcie_lanes(struct value width)
{
	if (!value_ok(&width) || (width.number >= 1 && width.number <= MOST_LANES))
		return width;
	return value_missing(width.number ? VALUE_INVALID : VALUE_UNSUPPORTED);
}

bool pcie_climb(const struct gpu *gpu, unsigned int steps, char path[PATH_SIZE])
{
	struct pci_address address;

	text_copy(path, PATH_SIZE, gpu->path);
	for (; steps > 0; steps--)
		*(strrchr(path, '/') ?: path) = '\0';
	return strchr(path_basename(path), '.') && pci_address_parse(path_basename(path), &address);
}

static bool is_card_bridge(const struct gpu *gpu, unsigned int steps)
{
	const struct vendor *vendor = vendor_for(gpu->vendor_id);
	char path[PATH_SIZE];
	uint64_t id;

	if (!pcie_climb(gpu, steps, path) || sysroot_read_hex(PATHF("%s/vendor", path), &id) < 0)
		return false;
	return id == gpu->vendor_id ||
	       (steps <= 2 && vendor->is_own_switch && vendor->is_own_switch(gpu, id));
}

/*
 * A switch is two bridges, so a root port from the GPU's vendor is never taken for one. Unless
 * the vendor stacks switches, a second one above the card is a Thunderbolt controller.
 */
static unsigned int count_card_bridges(const struct gpu *gpu)
{
	unsigned int count = 0;

	while ((count == 0 || vendor_for(gpu->vendor_id)->stacks_switches) &&
	       is_card_bridge(gpu, count + 1) && is_card_bridge(gpu, count + 2))
		count += 2;
	return count;
}

unsigned int pcie_card_bridges(struct device *device)
{
	if (!device->link_depth)
		device->link_depth = (uint8_t)(count_card_bridges(&device->gpu) + 1);
	return device->link_depth - 1u;
}

/* The port that a hypervisor puts above a card has made-up limits, which the link may exceed. */
static bool is_emulated(const char *slot, const char *card)
{
	int64_t most, width;
	uint64_t vendor = 0, id = 0;

	sysroot_read_hex(PATHF("%s/vendor", slot), &vendor);
	sysroot_read_hex(PATHF("%s/device", slot), &id);
	/* The root ports of QEMU, VMware and Amazon, and the Intel 5520 port that QEMU also plays.
	 */
	if (vendor == 0x1b36 || vendor == 0x15ad || vendor == 0x1d0f ||
	    (vendor == VENDOR_INTEL && id == 0x3420))
		return true;
	return sysroot_read_int(PATHF("%s/max_link_width", slot), &most) == 0 &&
	       sysroot_read_int(PATHF("%s/current_link_width", card), &width) == 0 && most > 0 &&
	       width > most && width <= MOST_LANES;
}

int64_t pcie_slot_width(const struct gpu *gpu)
{
	const unsigned int bridges = count_card_bridges(gpu);
	char card[PATH_SIZE], slot[PATH_SIZE];
	int64_t width;

	pcie_climb(gpu, bridges, card);
	if (!pcie_climb(gpu, bridges + 1, slot) ||
	    sysroot_read_int(PATHF("%s/max_link_width", slot), &width) < 0 ||
	    is_emulated(slot, card))
		return 0;
	return MAX(width, 0);
}

static struct value read_generation(struct device *device, const char *path)
{
	const char *text;
	const int error = device_read_text(device, path, &text);
	int64_t speed;

	if (error < 0)
		return value_missing(device_reason(error));
	if (text_after(text, "Unknown"))
		return value_missing(VALUE_UNSUPPORTED);
	if (parse_decimal(text, 10, &speed, &text) < 0 || !text_after(text, " GT/s"))
		return value_missing(VALUE_INVALID);
	return pcie_generation(value_number(speed));
}

static struct value read_lanes(struct device *device, const char *path)
{
	return pcie_lanes(device_read_number(device, path, 1));
}

/* In the order of the fields, from pcie.gen. */
static const struct link_field {
	const char *file;
	bool is_speed;
	bool is_limit;
} link_fields[] = {
	{ "current_link_speed", true, false },
	{ "current_link_width", false, false },
	{ "max_link_speed", true, true },
	{ "max_link_width", false, true },
};
_Static_assert(GPU_PCIE_WIDTH_MAX - GPU_PCIE_GEN + 1 == ARRAY_SIZE(link_fields),
	       "fields of the link");

static struct value read_port(struct device *device, const char *port, const struct link_field *of)
{
	const char *path = PATHF("%s/%s", port, of->file);

	return of->is_speed ? read_generation(device, path) : read_lanes(device, path);
}

/* A GPU's own placeholder for a link is all there is if its switch is hidden. */
static bool is_placeholder(struct device *device)
{
	if (!vendor_for(device->gpu.vendor_id)->has_placeholder_link ||
	    pcie_card_bridges(device) > 0)
		return false;

	const struct value width = read_port(device, device->gpu.path, &link_fields[1]);
	return !value_ok(&width) || width.number == 1;
}

struct value pcie_read_port(struct device *device, enum gpu_field field, char source[PATH_SIZE])
{
	const struct link_field *of = &link_fields[field - GPU_PCIE_GEN];
	char card[PATH_SIZE], slot[PATH_SIZE];

	pcie_climb(&device->gpu, pcie_card_bridges(device), card);
	path_format(source, "%s/%s", card, of->file);

	const struct value value = read_port(device, card, of);
	if (!value_ok(&value) || !of->is_limit ||
	    !pcie_climb(&device->gpu, pcie_card_bridges(device) + 1, slot) ||
	    is_emulated(slot, card))
		return value;

	const struct value other = read_port(device, slot, of);
	if (value_ok(&other))
		return value_number(MIN(value.number, other.number));
	return other.state == VALUE_UNSUPPORTED ? value : other;
}

/* The link of a GPU or NPU inside a processor is made up. */
static bool is_in_processor(struct device *device)
{
	const enum device_type type = identity_type(device);

	return type == DEVICE_INTEGRATED ||
	       (type == DEVICE_NPU && vendor_makes_npus(device->gpu.vendor_id));
}

void pcie_read(struct device *device, struct reading *reading)
{
	char source[PATH_SIZE];

	if (!reading_wants_any(reading, GPU_PCIE_GEN, GPU_PCIE_WIDTH_MAX) || !device->gpu.on_pci ||
	    !device->gpu.path[0] || device->driver_reads_link || is_in_processor(device) ||
	    is_placeholder(device))
		return;
	for (enum gpu_field field = GPU_PCIE_GEN; field <= GPU_PCIE_WIDTH_MAX; field++)
		if (reading_wants(reading, field))
			reading_put(reading, field, pcie_read_port(device, field, source), source);
}
