/* SPDX-License-Identifier: MIT */
/* Product names of PCI devices, from the databases that the machine has. */
#pragma once

#include <stdint.h>

struct product {
	char name[128];
	char source[48];
};

/*
 * The name that the product is sold under, or failing that of its chip, or else "Device" and the
 * ids. REVISION is -1 if unknown. Touches no device, and remembers its answers.
 */
void product_find(uint16_t vendor, uint16_t device, int revision, struct product *product);

/* NAME without the vendor at its start, since the vendor has a field of its own. */
const char *product_without_vendor(uint16_t vendor, const char *name);
