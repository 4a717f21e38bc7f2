/* SPDX-License-Identifier: MIT */
#include "drivers/amdgpu/amdgpu.h"
#include "drivers/common/hwmon.h"
#include "drivers/common/runtime-pm.h"
#include "linux/sysroot.h"
#include "util/text.h"

/* Vega 10's switch, alone among those of AMD's cards, has the vendor id of its CPUs. */
#define VEGA10_UPSTREAM 0x1470
#define VEGA10_DOWNSTREAM 0x1471

/* PCI device ids. The first range that holds one decides. */
static const struct {
	uint16_t first;
	uint16_t last;
	enum amd_family family;
} families[] = {
	{ 0x1435, 0x1435, AMD_VAN_GOGH }, { 0x163f, 0x163f, AMD_VAN_GOGH },
	{ 0x66a0, 0x66af, AMD_VEGA },	  { 0x6860, 0x687f, AMD_VEGA },
	{ 0x69a0, 0x69af, AMD_VEGA },	  { 0x7388, 0x7390, AMD_MI100 },
	{ 0x7408, 0x7410, AMD_MI200 },	  { 0x74a0, 0x74a0, AMD_MI300A },
	{ 0x74a1, 0x74bf, AMD_MI300 },	  { 0x75a0, 0x75bf, AMD_MI300 },
	{ 0x7310, 0x759f, AMD_NAVI },
};

enum amd_family amd_family(const struct gpu *gpu)
{
	for (size_t i = 0; i < ARRAY_SIZE(families); i++)
		if (families[i].first <= gpu->device_id && gpu->device_id <= families[i].last)
			return families[i].family;
	return AMD_OTHER;
}

/* From Raven on, the CPU's own functions share the slot of the graphics. */
static bool shares_slot_with_cpu(struct device *device)
{
	struct pci_address sibling = device->gpu.address;
	char address[PCI_ADDRESS_SIZE];
	const char *vendor;

	sibling.function = 2;
	return device_read_text(device,
				PATHF("../%s/vendor", pci_address_format(address, &sibling)),
				&vendor) == 0 &&
	       strtoul(vendor, NULL, 16) == VENDOR_AMD_CPU;
}

/* Only an APU has this voltage. It never suspends, so a sleeping GPU's hwmon is left alone. */
static bool has_northbridge(struct device *device)
{
	return !power_is_suspended(device) && hwmon_path(device, "in#_input", "vddnb");
}

bool amd_is_apu(struct device *device)
{
	switch (amd_family(&device->gpu)) {
	case AMD_VAN_GOGH:
	case AMD_MI300A:
		return true;
	case AMD_OTHER:
		return has_northbridge(device) || shares_slot_with_cpu(device);
	default:
		return false;
	}
}

static bool is_integrated(struct device *device)
{
	const struct pci_address *address = &device->gpu.address;

	/* Before Raven, an APU's graphics sat at 00:01.0. */
	return (address->domain == 0 && address->bus == 0 && address->device == 1 &&
		amd_family(&device->gpu) == AMD_OTHER) ||
	       amd_is_apu(device);
}

static bool is_vega10_bridge(const char *path, uint64_t bridge_vendor)
{
	uint64_t id;

	return bridge_vendor == VENDOR_AMD_CPU &&
	       sysroot_read_hex(PATHF("%s/device", path), &id) == 0 &&
	       (id == VEGA10_UPSTREAM || id == VEGA10_DOWNSTREAM);
}

const struct vendor amd_vendor = {
	.id = VENDOR_AMD,
	.npu_id = VENDOR_AMD_CPU,
	.product_list = "/usr/share/libdrm/amdgpu.ids",
	.product_prefix = "AMD ",
	.stacks_switches = true,
	.is_integrated = is_integrated,
	.is_card_bridge = is_vega10_bridge,
};
