/* SPDX-License-Identifier: MIT */
#include "drivers/common/pcie.h"

#include "drivers/common/identity.h"
#include "drivers/driver.h"
#include "linux/sysroot.h"
#include "util/parse.h"
#include "util/text.h"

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
	if (!value_ok(&width) || (width.number >= 1 && width.number <= 32))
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
	return id == gpu->vendor_id || (vendor->is_card_bridge && vendor->is_card_bridge(path, id));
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

bool pcie_sees_slot(const struct gpu *gpu)
{
	char slot[PATH_SIZE];

	return pcie_climb(gpu, count_card_bridges(gpu) + 1, slot) &&
	       sysroot_exists(PATHF("%s/max_link_width", slot));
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

static const struct link_field {
	const char *file;
	enum gpu_field field;
	bool is_speed;
	bool is_limit;
} link_fields[] = {
	{ "current_link_speed", GPU_PCIE_GEN, true, false },
	{ "current_link_width", GPU_PCIE_WIDTH, false, false },
	{ "max_link_speed", GPU_PCIE_GEN_MAX, true, true },
	{ "max_link_width", GPU_PCIE_WIDTH_MAX, false, true },
};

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

void pcie_read(struct device *device, struct reading *reading)
{
	char card[PATH_SIZE], slot[PATH_SIZE];
	bool has_slot;

	if (!reading_wants_any(reading, GPU_PCIE_GEN, GPU_PCIE_WIDTH_MAX) || !device->gpu.on_pci ||
	    !device->gpu.path[0] || identity_type(device) == DEVICE_INTEGRATED ||
	    is_placeholder(device))
		return;
	pcie_climb(&device->gpu, pcie_card_bridges(device), card);
	has_slot = pcie_climb(&device->gpu, pcie_card_bridges(device) + 1, slot);

	for (const struct link_field *of = link_fields; of < link_fields + ARRAY_SIZE(link_fields);
	     of++) {
		struct value value;

		if (!reading_wants(reading, of->field))
			continue;
		value = read_port(device, card, of);
		if (value_ok(&value) && of->is_limit && has_slot) {
			const struct value other = read_port(device, slot, of);

			if (value_ok(&other))
				value.number = MIN(value.number, other.number);
			else if (other.state != VALUE_UNSUPPORTED)
				value = other;
		}
		reading_put(reading, of->field, value, PATHF("%s/%s", card, of->file));
	}
}
