/* SPDX-License-Identifier: MIT */
#include "drivers/amdgpu/amdgpu.h"
#include "drivers/common/hwmon.h"
#include "util/text.h"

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
	const char *status;

	if (device_read_text(device, "power/runtime_status", &status) == 0 &&
	    text_after(status, "suspend"))
		return false;
	return hwmon_path(device, "in#_input", "vddnb");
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
