/* SPDX-License-Identifier: MIT */
/* The PCIe link between a card and its slot. */
#pragma once

#include "drivers/common/sysfs.h"
#include "model/schema.h"

/* From a speed in 0.1 GT/s, and from a count of lanes. In both, 0 stands for unknown. */
struct value pcie_generation(struct value speed);
struct value pcie_lanes(struct value width);

/* Sets PATH to the device that many STEPS above the GPU. Returns whether that is a PCI device. */
bool pcie_climb(const struct gpu *gpu, unsigned int steps, char path[PATH_SIZE]);
/* How many of the bridges above the GPU are on its own card. Wakes nothing. */
unsigned int pcie_card_bridges(struct device *device);
/* A FIELD from pcie.gen to pcie.width.max, by the files of the card's topmost visible port. */
struct value pcie_read_port(struct device *device, enum gpu_field field, char source[PATH_SIZE]);
/* The slot's lanes, or 0 if a virtual machine hides or emulates it. Reading them wakes the port. */
int64_t pcie_slot_width(const struct gpu *gpu);
