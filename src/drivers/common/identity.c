/* SPDX-License-Identifier: MIT */
/* What sysfs says of any device, whatever its driver. None of it wakes one. */
#include "drivers/common/identity.h"

#include <ctype.h>

#include "drivers/common/device-tree.h"
#include "drivers/common/pci-names.h"
#include "drivers/driver.h"
#include "linux/discover.h"
#include "linux/sysroot.h"
#include "util/text.h"

#define PCI_CLASS_DISPLAY 0x03

/* virtio, QEMU (two), VMware, Hyper-V, VirtualBox and Parallels. */
static const uint16_t hypervisors[] = { 0x1af4, 0x1b36, 0x1234, 0x15ad, 0x1414, 0x80ee, 0x1ab8 };

/* In a guest a virtual function has no physfn link. AMD gives each an id of its own. */
static const uint16_t amd_functions[] = {
	0x686c, 0x692f, 0x7362, 0x73ae, 0x73ce, 0x7410, 0x7461,
	0x74b5, 0x74b6, 0x74b9, 0x74bc, 0x74bd, 0x75b0, 0x75b3,
};

static bool is_virtual(const struct gpu *gpu)
{
	for (size_t i = 0; gpu->vendor_id == VENDOR_AMD && i < ARRAY_SIZE(amd_functions); i++)
		if (gpu->device_id == amd_functions[i])
			return true;
	for (size_t i = 0; i < ARRAY_SIZE(hypervisors); i++)
		if (gpu->vendor_id == hypervisors[i])
			return true;
	if (gpu->on_pci)
		return gpu->path[0] && sysroot_exists(PATHF("%s/physfn", gpu->path));
	return text_after(gpu->driver, "virtio") || text_equal(gpu->driver, "vgem") ||
	       text_equal(gpu->driver, "vkms");
}

/* Some GPUs for compute have the class of an accelerator too, so the vendor id decides. */
static bool is_npu(const struct gpu *gpu)
{
	return gpu_is_npu(gpu) ||
	       (gpu->on_pci && gpu->pci_class >> 16 != PCI_CLASS_DISPLAY &&
		vendor_makes_npus(gpu->vendor_id) && gpu->pci_class && gpu->card < 0);
}

static bool is_integrated(struct device *device)
{
	const struct vendor *vendor = vendor_for(device->gpu.vendor_id);

	return !device->gpu.on_pci || (vendor->is_integrated && vendor->is_integrated(device));
}

static enum device_type work_out_type(struct device *device)
{
	if (is_virtual(&device->gpu))
		return DEVICE_VIRTUAL;
	if (is_npu(&device->gpu))
		return DEVICE_NPU;
	if (device->gpu.display_only || !device->gpu.path[0])
		return DEVICE_UNTYPED;
	return is_integrated(device) ? DEVICE_INTEGRATED : DEVICE_DISCRETE;
}

enum device_type identity_type(struct device *device)
{
	if (!device->type)
		device->type = work_out_type(device);
	return device->type;
}

static void peek_type(struct device *device, struct reading *reading)
{
	static const char *const words[] = {
		[DEVICE_DISCRETE] = "discrete",
		[DEVICE_INTEGRATED] = "integrated",
		[DEVICE_VIRTUAL] = "virtual",
		[DEVICE_NPU] = "npu",
	};
	const enum device_type type = identity_type(device);

	if (type != DEVICE_UNTYPED)
		reading_set_text(reading, GPU_TYPE, words[type], "its bus, address and ids");
}

/* These files are read once, so they bypass the device's cache of open files. */
static int read_id(const struct gpu *gpu, const char *file)
{
	uint64_t id;

	if (sysroot_read_hex(PATHF("%s/%s", gpu->path, file), &id) < 0 || id > UINT16_MAX)
		return -1;
	return (int)id;
}

static void peek_platform_name(const struct gpu *gpu, struct reading *reading)
{
	char name[256];

	if (device_tree_compatible(gpu, 0, name, sizeof(name)))
		reading_set_text(reading, GPU_NAME, name, "uevent");
	else
		reading_set_text(reading, GPU_NAME, path_basename(gpu->path), "its name in sysfs");
}

static void peek_name(const struct gpu *gpu, struct reading *reading)
{
	struct product product;

	if (!gpu->on_pci) {
		peek_platform_name(gpu, reading);
	} else if (gpu->vendor_id) {
		product_find(gpu->vendor_id, gpu->device_id,
			     vendor_for(gpu->vendor_id)->product_list ? read_id(gpu, "revision")
								      : -1,
			     &product);
		reading_set_text(reading, GPU_NAME, product.name, product.source);
	}
}

static void peek_numa(struct device *device, struct reading *reading)
{
	struct value node = device_read_number(device, "numa_node", 1);

	if (value_ok(&node) && node.number == -1)
		node = value_missing(VALUE_UNSUPPORTED);
	reading_put(reading, GPU_NUMA, node, "numa_node");
}

static void peek_version(struct reading *reading, const char *path)
{
	char text[128];

	if (sysroot_read(path, text, sizeof(text)) < 0)
		return;
	if (isalnum((unsigned char)text[0]))
		reading_set_text(reading, GPU_DRIVER_VERSION, text, path);
	else
		reading_fail(reading, GPU_DRIVER_VERSION, VALUE_INVALID, path);
}

static void peek_driver_version(const struct gpu *gpu, struct reading *reading)
{
	char taint[32];
	const bool knows_taint =
		sysroot_read(PATHF("/sys/module/%s/taint", gpu->driver), taint, sizeof(taint)) == 0;
	const bool out_of_tree = knows_taint && strchr(taint, 'O');

	/* The few modules in the kernel's tree that have a version never change it. */
	if (out_of_tree || !knows_taint)
		peek_version(reading, PATHF("/sys/module/%s/version", gpu->driver));
	if (!out_of_tree)
		peek_version(reading, KERNEL_RELEASE);
}

static void peek_subsystem(const struct gpu *gpu, struct reading *reading)
{
	const int vendor = read_id(gpu, "subsystem_vendor");
	const int device = read_id(gpu, "subsystem_device");

	if (vendor >= 0 && device >= 0)
		reading_set_text(reading, GPU_PCI_SUBSYSTEM,
				 PATHF("%04x:%04x", (unsigned int)vendor, (unsigned int)device),
				 "subsystem_vendor and subsystem_device");
}

void identity_peek(struct device *device, struct reading *reading)
{
	const struct gpu *gpu = &device->gpu;

	if (!gpu->path[0])
		return;
	if (reading_wants(reading, GPU_NAME))
		peek_name(gpu, reading);
	if (reading_wants(reading, GPU_TYPE))
		peek_type(device, reading);
	if (reading_wants(reading, GPU_NUMA))
		peek_numa(device, reading);
	/* A driver with a library has read its module's version already. */
	if (reading_wants(reading, GPU_DRIVER_VERSION) && gpu->driver[0] &&
	    !driver_for(gpu)->library)
		peek_driver_version(gpu, reading);
	if (reading_wants(reading, GPU_PCI_SUBSYSTEM) && gpu->on_pci)
		peek_subsystem(gpu, reading);
}
