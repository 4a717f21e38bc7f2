/* SPDX-License-Identifier: MIT */
#include "drivers/amdgpu/amdgpu.h"
#include "drivers/common/hwmon.h"
#include "drivers/common/runtime-pm.h"
#include "linux/sysroot.h"
#include "util/text.h"

/* PCI device ids. The first range that holds one decides. */
static const struct {
	uint16_t first;
	uint16_t last;
	enum amd_family family;
} families[] = {
	{ 0x1435, 0x1435, AMD_VAN_GOGH }, { 0x163f, 0x163f, AMD_VAN_GOGH },
	{ 0x66a0, 0x66af, AMD_VEGA20 },	  { 0x6860, 0x687f, AMD_VEGA10 },
	{ 0x69a0, 0x69af, AMD_VEGA12 },	  { 0x7388, 0x7390, AMD_MI100 },
	{ 0x7408, 0x7410, AMD_MI200 },	  { 0x74a0, 0x74a0, AMD_MI300A },
	{ 0x74a1, 0x74bf, AMD_MI300 },	  { 0x75a0, 0x75bf, AMD_MI300 },
	{ 0x7310, 0x759f, AMD_NAVI },	  { 0x164e, 0x164e, AMD_RAPHAEL },
	{ 0x13c0, 0x13c0, AMD_RAPHAEL },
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
	case AMD_RAPHAEL:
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

	/* The graphics of the chipsets from RS480 to RS880 sat at 01:05.0. */
	if (text_equal(device->gpu.driver, "radeon") && address->bus == 1 && address->device == 5)
		return true;
	/* Before Raven, an APU's graphics sat at 00:01.0. */
	return (address->domain == 0 && address->bus == 0 && address->device == 1 &&
		amd_family(&device->gpu) == AMD_OTHER) ||
	       amd_is_apu(device);
}

/* The switch of a Vega 10, and of an Instinct from the MI200 on, has the vendor id of AMD's CPUs.
 */
static bool is_own_switch(const struct gpu *gpu, uint64_t bridge_vendor)
{
	const enum amd_family family = amd_family(gpu);

	return bridge_vendor == VENDOR_AMD_CPU &&
	       (family == AMD_VEGA10 || family == AMD_MI200 || family == AMD_MI300);
}

/*
 * From Linux 6.10 KFD puts an APU's "VRAM" in system memory, and later kernels do unless the
 * carve-out is the larger. The size of KFD's memory bank tells which it is.
 */
bool amd_kfd_uses_system_memory(const struct gpu *gpu, const struct kfd_node *node)
{
	struct device device = { .gpu = *gpu };
	const bool integrated = is_integrated(&device);
	int64_t own = 0, system = 0;

	device_close_files(&device);
	if (!integrated || amd_family(gpu) == AMD_MI300A)
		return integrated;
	sysroot_read_int(PATHF("%s/mem_info_vram_total", gpu->path), &own);
	if (own <= 0)
		return true;
	if (node->memory > 0)
		return llabs(node->memory - own) > own / 16;
	sysroot_read_int(PATHF("%s/mem_info_gtt_total", gpu->path), &system);
	return own < system;
}

const struct vendor amd_vendor = {
	.id = VENDOR_AMD,
	.npu_id = VENDOR_AMD_CPU,
	.product_list = "/usr/share/libdrm/amdgpu.ids",
	.product_prefix = "AMD ",
	.stacks_switches = true,
	.is_integrated = is_integrated,
	.is_own_switch = is_own_switch,
};
