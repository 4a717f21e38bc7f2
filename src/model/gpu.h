/* SPDX-License-Identifier: MIT */
/* What discovery knows of a GPU without asking it. No pointers: helpers are sent copies. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "util/text.h"

#define GPU_LIMIT 1024

/* Of the device nodes. */
#define DRM_MAJOR 226
#define ACCEL_MAJOR 261

#define VENDOR_AMD 0x1002
#define VENDOR_APPLE 0x106b
#define VENDOR_INTEL 0x8086
#define VENDOR_NVIDIA 0x10de

struct pci_address {
	uint32_t domain;
	uint8_t bus;
	uint8_t device;
	uint8_t function;
};

/* Takes 0000:03:00.0, 00000000:03:00.0, 03:00.0, 03:00 and pci-0000_03_00_0, in either case. */
bool pci_address_parse(const char *text, struct pci_address *address);
int pci_address_compare(const struct pci_address *a, const struct pci_address *b);
#define PCI_ADDRESS_SIZE 24
/* As sysfs spells it. Returns TEXT. */
const char *pci_address_format(char text[PCI_ADDRESS_SIZE], const struct pci_address *address);

struct gpu {
	char path[PATH_SIZE]; /* /sys/devices/...; empty for a GPU that only a library shows */
	char driver[48]; /* empty if none is bound */
	bool driver_is_linked; /* as in real sysfs; a partial copy may name it in uevent alone */
	char vendor[24]; /* the field's word; empty if unknown */

	bool on_pci;
	struct pci_address address;
	uint16_t vendor_id; /* 0 if unknown */
	uint16_t device_id;
	uint32_t pci_class;

	/* The N of cardN, renderDN and accelN, or -1. */
	int card;
	int render;
	int accel;
	/* The place in its library's list, if only a library shows the GPU or its driver; else -1.
	 */
	int library_index;
	/* A BMC, a firmware framebuffer or the like: it shows pictures and computes nothing. */
	bool display_only;
};

#define GPU_UNKNOWN ((struct gpu){ .card = -1, .render = -1, .accel = -1, .library_index = -1 })

/* "amd" for 0x1002 and so on; NULL for a vendor that gpuq has no word for. */
const char *pci_vendor_word(uint16_t vendor_id);
