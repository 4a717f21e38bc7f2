/* SPDX-License-Identifier: MIT */
#include "model/gpu.h"

#include <ctype.h>
#include <inttypes.h>

#include "util/text.h"

#define HEX_DIGITS "0123456789abcdefABCDEF"

bool pci_address_parse(const char *text, struct pci_address *address)
{
	uint32_t parts[4];
	char separators[4];
	size_t n_parts = 0;

	if (strncasecmp(text, "pci", 3) == 0 && text[3] && strchr("-_:@", text[3]))
		text += 4;
	do {
		const size_t digits = strspn(text, HEX_DIGITS);

		if (!digits || digits > 8 || n_parts == ARRAY_SIZE(parts))
			return false;
		parts[n_parts] = strtoul(text, NULL, 16);
		text += digits;
		separators[n_parts++] = *text;
	} while (*text && strchr(":._", *text) && text++);
	if (*text || n_parts < 2 || separators[0] == '.')
		return false;

	/* Three parts are 03:00.0 or 0000:03:00. */
	const bool has_function = n_parts == 4 || (n_parts == 3 && separators[1] != ':');
	const bool has_domain = n_parts - has_function == 3;
	const uint32_t bus = parts[has_domain], device = parts[has_domain + 1];
	const uint32_t function = has_function ? parts[n_parts - 1] : 0;

	if (bus > 0xff || device > 0x1f || function > 7)
		return false;
	*address = (struct pci_address){ has_domain ? parts[0] : 0, bus, device, function };
	return true;
}

static uint64_t rank(const struct pci_address *address)
{
	return (uint64_t)address->domain << 24 | address->bus << 16 | address->device << 8 |
	       address->function;
}

int pci_address_compare(const struct pci_address *a, const struct pci_address *b)
{
	return (rank(a) > rank(b)) - (rank(a) < rank(b));
}

const char *pci_address_format(char text[PCI_ADDRESS_SIZE], const struct pci_address *address)
{
	snprintf(text, PCI_ADDRESS_SIZE, "%04" PRIx32 ":%02x:%02x.%x", address->domain,
		 address->bus, address->device, address->function);
	return text;
}

const char *pci_vendor_word(uint16_t vendor_id)
{
	static const struct {
		uint16_t id;
		const char *word;
	} vendors[] = {
		{ VENDOR_AMD, "amd" },	     { 0x1022, "amd" },		 { VENDOR_INTEL, "intel" },
		{ VENDOR_NVIDIA, "nvidia" }, { 0x1013, "cirrus" },	 { 0x102b, "matrox" },
		{ VENDOR_APPLE, "apple" },   { 0x1234, "qemu" },	 { 0x13b5, "arm" },
		{ 0x1414, "microsoft" },     { 0x14e4, "broadcom" },	 { 0x15ad, "vmware" },
		{ 0x17cb, "qualcomm" },	     { 0x19e5, "huawei" },	 { 0x1a03, "aspeed" },
		{ 0x1af4, "redhat" },	     { 0x1b36, "redhat" },	 { 0x1d0f, "amazon" },
		{ 0x1da3, "habana" },	     { 0x1ed5, "moorethreads" }, { 0x80ee, "virtualbox" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(vendors); i++)
		if (vendors[i].id == vendor_id)
			return vendors[i].word;
	return NULL;
}
