/* SPDX-License-Identifier: MIT */
/*
 * The one interface to every kind of GPU. Drivers run in a helper process and never print.
 * For each sample, live/reader.c calls the driver's peek(), then identity_peek(), and on an awake
 * GPU the driver's read(), then pcie_read(). All four fill a struct reading, through common/.
 * A rate is pending on its first reading, and the sampler then comes back after --window.
 * Left to the sampler: index, pci, pci.id, vendor, driver, card, render and state; mem.free and
 * mem.percent; temp from the hotspot; and load summed over clients.
 */
#pragma once

#include "drivers/common/sysfs.h"
#include "drivers/reading.h"

struct kfd_node;

/* The sampler loops over these, so a new library needs only an id here and a driver. */
enum library_id { LIBRARY_NVML, LIBRARY_APPLE, LIBRARY_COUNT };

/* A packet from a library's watch_events(). */
struct library_event {
	uint32_t place; /* among the GPUs */
	int32_t xid;
	char note[512]; /* if not empty, the packet is only this message */
};

/* A library may crash or hang, so each runs in a helper process of its own. */
struct vendor_library {
	enum library_id id;
	const char *name; /* for messages */
	const char *slow_start; /* ends the message "waiting up to 10s for " */
	const char *list_source; /* the source that is shown for counts of clients */

	/* The fields that tell of the library, and so are no sign that a GPU works. */
	enum gpu_field first_own_field, last_own_field;
	enum gpu_field start_error_field; /* the library's code, if it did not start */
	int unknown_error; /* the code that stands for no answer at all */
	int list_too_long; /* the code for more processes than a reading holds */

	/* Whether there is a sign of GPUs outside sysfs. Loads and wakes nothing. */
	bool (*may_know_more)(void);
	/* In the helper: the GPUs that the library counted, plus those asked for that it lacks. */
	unsigned int (*gpus_heard_of)(void);
	/* In the helper, after such a sign: lists the GPUs. A failure is a note in READING. */
	size_t (*list_gpus)(struct gpu *gpus, size_t limit, struct reading *reading);
	/*
	 * In a helper of its own: sends the events of GPUS, of which any may be NULL, to the socket
	 * FD. Returns only if none can come. Without WAKE, keeps no GPU from sleeping. May be NULL.
	 */
	void (*watch_events)(const struct gpu *const *gpus, size_t n_gpus, bool wake, int fd);
};

/* What holds for a vendor's PCI devices whichever driver is bound. Any member may be zero. */
struct vendor {
	uint16_t id;
	uint16_t npu_id; /* the vendor id on its NPUs */
	/* libdrm's file of product names by device id and revision, and what they start with. */
	const char *product_list;
	const char *product_prefix;
	bool stacks_switches; /* a card may have more than one PCIe switch */
	bool has_placeholder_link; /* a GPU's own link files say x1, and its switch has the truth */

	/* Wakes nothing. */
	bool (*is_integrated)(struct device *device);
	/* Whether a bridge of the switch right above GPU is on the card, despite its vendor id. */
	bool (*is_own_switch)(const struct gpu *gpu, uint64_t bridge_vendor);
};

struct driver {
	const char *name; /* the kernel's */
	const struct vendor *vendor; /* NULL for the generic driver */
	const struct vendor_library *library; /* NULL if the driver reads only the kernel's files */
	size_t data_size;
	/* The driver keeps device nodes or perf events open, and so must be told may_sleep. */
	bool holds_resources;

	unsigned int fdinfo_engines; /* the enum engine_class bits that fdinfo gives a load for */
	bool fdinfo_wakes; /* reading a client's fdinfo wakes the GPU */
	unsigned int client_nodes; /* the enum node_kind bits that clients open besides DRM's */

	/* Each may be NULL. peek() runs first and always, so it must not wake or hold the GPU. */
	void (*peek)(struct device *device, struct reading *reading);
	/* Runs only on an awake GPU, for what peek() left. It may give a better name. */
	void (*read)(struct device *device, struct reading *reading);
	/* The GPU sleeps, is left alone or is gone: release everything, without waking it. */
	void (*close)(struct device *device);
	/* Whether the kernel's driver takes part in runtime suspend, if sysfs does not tell. */
	bool (*can_suspend)(struct device *device);
	/* Whether fdinfo cannot tell decoding from encoding. Runs in the main process. */
	bool (*shares_video_ring)(const struct gpu *gpu);
	/* Whether what KFD books as NODE's VRAM is system memory. Runs in the main process. */
	bool (*kfd_uses_system_memory)(const struct gpu *gpu, const struct kfd_node *node);
	/* The sysfs file with the bytes of device memory in use, if reading it wakes nothing. */
	const char *memory_used_file;
};

extern const struct driver amdgpu_driver;
extern const struct driver apple_driver;
extern const struct driver i915_driver;
extern const struct driver xe_driver;
extern const struct driver nvml_driver;
extern const struct driver generic_driver;

const struct driver *driver_for(const struct gpu *gpu);
const struct driver *driver_of_library(enum library_id id);
/* Never NULL: a vendor that has no driver here gives an empty struct. */
const struct vendor *vendor_for(uint16_t vendor_id);
bool vendor_makes_npus(uint16_t vendor_id);

/*
 * Sets ENGINES to the classes that the GPU's fdinfo gives a load for. Returns false for a kernel
 * driver that gpuq does not know, which might have any class.
 */
bool driver_fdinfo_engines(const struct gpu *gpu, unsigned int *engines);

/*
 * What sysfs says of any device. These run after the driver's own, for the fields that it left:
 * name, type, numa, driver.version and pci.subsystem; and the PCIe link of an awake GPU.
 */
void identity_peek(struct device *device, struct reading *reading);
void pcie_read(struct device *device, struct reading *reading);
/* The same for the nearest CPUs and the place on the bus, and for the errors counted there. */
void bus_peek(struct device *device, struct reading *reading);
void bus_read(struct device *device, struct reading *reading);

/* A driver brackets the loading of a library with this, which lengthens the deadline. */
void driver_loading(bool loading);
void driver_on_loading(void (*handler)(bool loading));
