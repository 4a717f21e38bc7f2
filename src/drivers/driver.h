/* SPDX-License-Identifier: MIT */
/*
 * The one interface to every kind of GPU. Drivers run in a helper process and never print.
 * A rate is pending on its first reading, and the sampler then comes back after --window.
 * Left to the sampler: index, pci, pci.id, vendor, driver, card, render and state; mem.free and
 * mem.percent; temp from the hotspot; and load summed over clients.
 */
#pragma once

#include "drivers/common/sysfs.h"
#include "drivers/reading.h"

struct driver {
	const char *name; /* the kernel's */
	size_t data_size;
	/* It loads a vendor's library, and so gets a helper process of its own. */
	bool isolated;
	/* It keeps device nodes or perf events open, and so must be told may_sleep. */
	bool holds_resources;

	/* Each may be NULL. This one runs first and always, so it must not wake or hold the GPU. */
	void (*peek)(struct device *device, struct reading *reading);
	/* Runs only on an awake GPU, for what peek() left. It may give a better name. */
	void (*read)(struct device *device, struct reading *reading);
	/* The GPU sleeps, rests or is gone: release everything, without waking it. */
	void (*close)(struct device *device);
};

extern const struct driver amdgpu_driver;
extern const struct driver i915_driver;
extern const struct driver xe_driver;
extern const struct driver nvml_driver;
extern const struct driver generic_driver;

const struct driver *driver_for(const struct gpu *gpu);

/*
 * What sysfs says of any device. These run after the driver's own, for the fields that it left:
 * name, type, numa, driver.version and pci.subsystem; and the PCIe link of an awake GPU.
 */
void identity_peek(struct device *device, struct reading *reading);
void pcie_read(struct device *device, struct reading *reading);

/* A driver brackets the loading of a library with this, which lengthens the deadline. */
void driver_loading(bool loading);
void driver_on_loading(void (*handler)(bool loading));
