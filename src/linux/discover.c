/* SPDX-License-Identifier: MIT */
#include "linux/discover.h"

#include <limits.h>

#include "linux/sysroot.h"
#include "util/alloc.h"
#include "util/parse.h"
#include "util/platform.h"
#include "util/text.h"

#define PCI_DEVICES "/sys/bus/pci/devices"
#define PLATFORM_DRIVERS "/sys/bus/platform/drivers"
/* Chip makers' own drivers, whose devices need have neither a DRM node nor a PCI address. */
#define NODELESS_DRIVERS "gk20a nvgpu mali mali-utgard RKNPU kgsl-3d galcore"

struct found {
	struct gpu *gpus;
	size_t n_gpus;
	size_t capacity;
};

static bool is_one_of(const char *word, const char *words)
{
	return text_has_word(words, " ", word);
}

static bool is_gpu_maker(uint16_t vendor)
{
	return vendor == VENDOR_AMD || vendor == VENDOR_INTEL || vendor == VENDOR_NVIDIA;
}

static const char *platform_vendor(const char *driver)
{
	static const char *const vendors[][2] = {
		{ "arm", "lima panfrost panthor tyr ethosu mali mali-utgard" },
		{ "qualcomm", "adreno kgsl-3d msm msm_dpu msm_mdp mdp4" },
		{ "broadcom", "v3d vc4 vc4-drm vc4_v3d" },
		{ "apple", "asahi" },
		{ "vivante", "etnaviv etnaviv-gpu galcore" },
		{ "imagination", "powervr pvrsrvkm" },
		{ "nvidia", "gk20a nvgpu nouveau tegra-gr3d" },
		{ "rockchip", "rocket RKNPU" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(vendors); i++)
		if (is_one_of(driver, vendors[i][1]))
			return vendors[i][0];
	return NULL;
}

/* A device tree names a display controller for what it is, whichever vendor's driver takes it. */
static bool is_named_display(const struct gpu *gpu)
{
	return !gpu->on_pci && !gpu->vendor[0] &&
	       (strstr(path_basename(gpu->path), "disp") || strstr(gpu->driver, "-drm") ||
		strstr(gpu->driver, "_drm"));
}

static bool is_display_only(const struct gpu *gpu)
{
	/* Intel's chipsets had a second function for the second screen. */
	if (gpu->vendor_id == VENDOR_INTEL && !gpu->driver[0] && gpu->pci_class >> 8 == 0x0380 &&
	    pci_address_compare(&gpu->address, &(struct pci_address){ 0, 0, 2, 1 }) == 0)
		return !sysroot_exists(PATHF("%s/physfn", gpu->path));
	if (is_gpu_maker(gpu->vendor_id) || gpu->accel >= 0)
		return false;
	/* These drivers offer a render node without having a GPU behind it. */
	if (is_one_of(gpu->driver,
		      "drm evdi faux_driver loongson nv_platform omapdrm udl vgem vkms") ||
	    is_named_display(gpu))
		return true;
	if (gpu->card >= 0 || gpu->render >= 0)
		return !is_one_of(gpu->driver, NODELESS_DRIVERS) &&
		       (gpu->render < 0 || !gpu->driver[0]);
	/* With no node to go by: the makers of BMCs and of virtual screens. */
	return is_one_of(
		gpu->vendor,
		"amazon aspeed cirrus huawei matrox microsoft qemu redhat virtualbox vmware");
}

bool gpu_is_npu(const struct gpu *gpu)
{
	return gpu->accel >= 0 ||
	       (!gpu->on_pci && (text_equal(gpu->driver, "RKNPU") ||
				 text_has_word(path_basename(gpu->path), ".", "npu")));
}

static bool read_uevent(const char *directory, const char *key, char *value, size_t size)
{
	char text[1024];
	char *rest = text;

	if (sysroot_read(PATHF("%s/uevent", directory), text, sizeof(text)) < 0)
		return false;
	for (const char *line; (line = strsep(&rest, "\n"));)
		if (text_after(line, key))
			return text_copy(value, size, text_after(line, key));
	return false;
}

static void read_driver(struct gpu *gpu, const char *directory)
{
	char link[PATH_SIZE];

	gpu->driver_is_linked =
		sysroot_readlink(PATHF("%s/driver", directory), link, sizeof(link)) == 0;
	if (gpu->driver_is_linked)
		text_copy(gpu->driver, sizeof(gpu->driver), path_basename(link));
	else if (!sysroot_is_live())
		read_uevent(directory, "DRIVER=", gpu->driver, sizeof(gpu->driver));
}

static uint32_t read_id(const char *directory, const char *file, uint32_t limit)
{
	uint64_t id;

	return sysroot_read_hex(PATHF("%s/%s", directory, file), &id) == 0 && id <= limit ? id : 0;
}

static bool parse_slot_name(const char *name, struct pci_address *address)
{
	/* A platform device can be named like a short address: 1f.0. */
	return strlen(name) >= strlen("0000:00:00.0") && strchr(name, ':') &&
	       pci_address_parse(name, address);
}

/* Where the device at DIRECTORY sits, which is enough to tell whether it is known already. */
static struct gpu locate(const char *directory)
{
	struct gpu gpu = GPU_UNKNOWN;
	char slot[PCI_ADDRESS_SIZE];

	text_copy(gpu.path, sizeof(gpu.path), directory);
	/* virtio-gpu is a child of its PCI function. */
	if (parse_numbered_name(path_basename(directory), "virtio") >= 0)
		*strrchr(gpu.path, '/') = '\0';
	gpu.on_pci = parse_slot_name(path_basename(gpu.path), &gpu.address) ||
		     (!sysroot_is_live() &&
		      read_uevent(gpu.path, "PCI_SLOT_NAME=", slot, sizeof(slot)) &&
		      parse_slot_name(slot, &gpu.address));
	return gpu;
}

bool gpu_is_same(const struct gpu *a, const struct gpu *b)
{
	if (a->on_pci || b->on_pci)
		return a->on_pci == b->on_pci && pci_address_compare(&a->address, &b->address) == 0;
	return text_equal(a->path, b->path) && a->library_index == b->library_index;
}

struct gpu *gpu_find(struct gpu *gpus, size_t n_gpus, const struct gpu *gpu)
{
	for (size_t i = 0; i < n_gpus; i++)
		if (gpu_is_same(&gpus[i], gpu))
			return &gpus[i];
	return NULL;
}

static struct gpu *find_or_add(struct found *found, const char *directory)
{
	const struct gpu located = locate(directory);
	struct gpu *gpu = gpu_find(found->gpus, found->n_gpus, &located);

	if (gpu)
		return gpu;
	found->gpus = xreserve(found->gpus, &found->capacity, found->n_gpus + 1, sizeof(*gpu));
	gpu = &found->gpus[found->n_gpus++];
	*gpu = located;
	read_driver(gpu, directory);
	if (gpu->on_pci) {
		gpu->vendor_id = read_id(gpu->path, "vendor", UINT16_MAX);
		gpu->device_id = read_id(gpu->path, "device", UINT16_MAX);
		gpu->pci_class = read_id(gpu->path, "class", 0xffffff);
	}
	text_copy(gpu->vendor, sizeof(gpu->vendor),
		  (gpu->on_pci ? pci_vendor_word(gpu->vendor_id) : platform_vendor(gpu->driver))
			  ?: "");
	return gpu;
}

/* In real sysfs one step leads into /sys/devices; a copy may take a detour, or have no link. */
static bool resolve(const char *path, char directory[PATH_SIZE])
{
	for (int step = 0; step < 2; step++, path = directory) {
		if (sysroot_follow(path, directory) < 0)
			return false;
		if (text_after(directory, "/sys/devices/"))
			break;
	}
	return true;
}

static void scan_nodes(struct found *found, const char *class)
{
	AUTO(closedirp) DIR *dir = sysroot_opendir(class);

	for (const struct dirent *entry; dir && (entry = readdir(dir));) {
		const int card = parse_numbered_name(entry->d_name, "card");
		const int render = parse_numbered_name(entry->d_name, "renderD");
		const int accel = parse_numbered_name(entry->d_name, "accel");
		char node[PATH_SIZE], directory[PATH_SIZE];

		if ((card < 0 && render < 0 && accel < 0) ||
		    !resolve(PATHF("%s/%s", class, entry->d_name), node) ||
		    !resolve(PATHF("%s/device", node), directory))
			continue;
		/* The spare nodes of an Instinct's partitions: its own driver knows of them. */
		if (text_after(path_basename(directory), "amdgpu_xcp"))
			continue;

		struct gpu *gpu = find_or_add(found, directory);
		gpu->card = MAX(gpu->card, card);
		gpu->render = MAX(gpu->render, render);
		gpu->accel = MAX(gpu->accel, accel);
		/* The nodes hang off the transport, and only one virtio driver makes any. */
		if (is_one_of(gpu->driver, "virtio-pci virtio-mmio"))
			strcpy(gpu->driver, "virtio_gpu");
	}
}

/* A server has hundreds of functions, so this path is made without printf. */
static bool has_gpu_class(const char *name)
{
	char path[sizeof(PCI_DEVICES "//class") + NAME_MAX];
	uint64_t class;

	stpcpy(stpcpy(stpcpy(path, PCI_DEVICES "/"), name), "/class");
	switch (sysroot_read_hex(path, &class) == 0 ? class >> 8 : 0) {
	case 0x0300: /* VGA */
	case 0x0302: /* 3D */
	case 0x0380: /* other display */
		return true;
	case 0x1200: /* accelerators, such as an MI300; but also FPGAs */
		return is_gpu_maker(read_id(PATHF(PCI_DEVICES "/%s", name), "vendor", UINT16_MAX));
	default:
		return false;
	}
}

/* For GPUs with no node: NVIDIA's without nvidia-drm, those passed through, those with no driver.
 */
static void scan_pci(struct found *found)
{
	AUTO(closedirp) DIR *dir = sysroot_opendir(PCI_DEVICES);
	struct gpu candidate = { .on_pci = true };

	for (const struct dirent *entry; dir && (entry = readdir(dir));) {
		char directory[PATH_SIZE];

		if (entry->d_name[0] != '.' && has_gpu_class(entry->d_name) &&
		    parse_slot_name(entry->d_name, &candidate.address) &&
		    !gpu_find(found->gpus, found->n_gpus, &candidate) &&
		    resolve(PATHF(PCI_DEVICES "/%s", entry->d_name), directory))
			find_or_add(found, directory);
	}
}

/* Adds the devices that are bound to a platform DRIVER. Returns whether there is such a driver. */
static bool scan_platform_driver(struct found *found, const char *driver)
{
	char path[PATH_SIZE];
	AUTO(closedirp)
	DIR *dir = sysroot_opendir(path_format(path, PLATFORM_DRIVERS "/%s", driver));

	for (const struct dirent *entry; dir && (entry = readdir(dir));) {
		char directory[PATH_SIZE];

		if (entry->d_name[0] != '.' &&
		    resolve(PATHF("%s/%s", path, entry->d_name), directory) &&
		    text_after(directory, "/sys/devices/"))
			find_or_add(found, directory);
	}
	return dir;
}

static void scan_nodeless(struct found *found)
{
	char drivers[] = NODELESS_DRIVERS;

	for (char *rest = drivers; rest;)
		scan_platform_driver(found, strsep(&rest, " "));
}

/*
 * Some drivers hang their nodes off a display controller or a dummy device, which has a name and
 * a power state of its own. Returns the driver of the device that does the work, or NULL.
 */
static const char *core_driver_of(const struct gpu *host)
{
	static const char *const cores[][2] = {
		{ "adreno", "msm msm_dpu msm_mdp mdp4 msm-mdss" },
		{ "vc4_v3d", "vc4-drm" },
		{ "etnaviv-gpu", "etnaviv" },
		{ "tegra-gr3d", "drm" },
		{ "rocket", "rknn" },
	};

	for (size_t i = 0; !host->on_pci && i < ARRAY_SIZE(cores); i++)
		if (is_one_of(host->driver[0] ? host->driver : path_basename(host->path),
			      cores[i][1]))
			return cores[i][0];
	return NULL;
}

static bool has_other_gpu(const struct found *found, const struct gpu *host)
{
	for (const struct gpu *gpu = found->gpus; gpu < found->gpus + found->n_gpus; gpu++)
		if (gpu != host && !gpu->on_pci && !gpu_is_npu(gpu) && !is_display_only(gpu))
			return true;
	return false;
}

/* Of several cores behind one node, the first stands for all. Returns false if there is none. */
static bool move_to_core(struct found *found, struct gpu *host)
{
	const char *driver = core_driver_of(host);
	struct found cores = { 0 };

	if (!driver || (host->render < 0 && host->accel < 0))
		return true;

	const bool is_registered = scan_platform_driver(&cores, driver);
	AUTO(freep) struct gpu *core = cores.gpus;

	if (core)
		qsort(core, cores.n_gpus, sizeof(*core), gpu_compare);
	/* A partial copy of sysfs may lack the driver, and then the host is all that there is. */
	if (!core)
		return !is_registered && !has_other_gpu(found, host);
	if (gpu_find(found->gpus, found->n_gpus, core))
		return false;
	core->card = host->card;
	core->render = host->render;
	core->accel = host->accel;
	*host = *core;
	return true;
}

int gpu_compare(const void *a, const void *b)
{
	const struct gpu *first = a, *second = b;

	/* Last, so that -a renumbers nothing. */
	if (first->display_only != second->display_only)
		return first->display_only - second->display_only;
	if (first->on_pci != second->on_pci)
		return second->on_pci - first->on_pci;
	if (first->on_pci)
		return pci_address_compare(&first->address, &second->address);
	return strverscmp(first->path, second->path)
		       ?: first->library_index - second->library_index;
}

/* Every Apple Silicon chip has one, so no library need be started to find it. */
static struct gpu *discover_on_mac(size_t *n_gpus)
{
	struct gpu *gpu = xmalloc(sizeof(*gpu));

	*gpu = GPU_UNKNOWN;
	gpu->vendor_id = VENDOR_APPLE;
	text_copy(gpu->vendor, sizeof(gpu->vendor), "apple");
	text_copy(gpu->driver, sizeof(gpu->driver), "apple");
	*n_gpus = !sysroot_is_live() || platform_has_apple_gpu();
	return gpu;
}

struct gpu *discover_gpus(size_t *n_gpus)
{
	struct found found = { 0 };

	if (sysroot_is_mac())
		return discover_on_mac(n_gpus);
	scan_nodes(&found, "/sys/class/drm");
	scan_nodes(&found, "/sys/class/accel");
	scan_pci(&found);
	scan_nodeless(&found);

	for (struct gpu *gpu = found.gpus; gpu && gpu < found.gpus + found.n_gpus; gpu++)
		gpu->display_only = !move_to_core(&found, gpu) || is_display_only(gpu);
	if (found.n_gpus)
		qsort(found.gpus, found.n_gpus, sizeof(*found.gpus), gpu_compare);
	*n_gpus = found.n_gpus;
	return found.gpus;
}

bool runtime_pm_status_is_asleep(const char *status)
{
	return text_equal(status, "suspended") || text_equal(status, "suspending");
}
