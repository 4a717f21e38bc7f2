/* SPDX-License-Identifier: MIT */
/* Where a GPU sits on the PCI bus, and the errors that the kernel has counted there. */
#include <errno.h>

#include "drivers/common/links.h"
#include "drivers/common/pcie.h"
#include "drivers/driver.h"
#include "util/parse.h"

static void peek_cpus(struct device *device, struct reading *reading)
{
	const char *list;
	const int error = device_read_text(device, "local_cpulist", &list);

	/* The file is empty beside a NUMA node that has no CPU. */
	if (error < 0)
		reading_fail(reading, GPU_CPUS,
			     error == -EBADMSG ? VALUE_UNSUPPORTED : device_reason(error),
			     "local_cpulist");
	else if (list[strspn(list, "0123456789,-")])
		reading_fail(reading, GPU_CPUS, VALUE_INVALID, "local_cpulist");
	else
		reading_set_text(reading, GPU_CPUS, list, "local_cpulist");
}

void bus_peek(struct device *device, struct reading *reading)
{
	if (!device->gpu.on_pci || !device->gpu.path[0])
		return;
	if (reading_wants(reading, GPU_CPUS))
		peek_cpus(device, reading);
	if (reading_wants(reading, GPU_PCIE_BRIDGES))
		reading_set(reading, GPU_PCIE_BRIDGES, pcie_card_bridges(device), NULL);
}

/* The last line of each file is its total, as in TOTAL_ERR_COR 3. */
static struct value read_total(struct device *device, const char *path)
{
	const char *text;
	const int error = device_read_text(device, path, &text);
	int64_t total;

	if (error < 0)
		return value_missing(device_reason(error));
	text = strstr(text, "TOTAL_ERR_");
	if (!text || parse_int(text + strcspn(text, " "), &total) < 0 || total < 0)
		return value_missing(VALUE_INVALID);
	return value_number(total);
}

/* Whoever receives an error counts it: the GPU, a bridge of its card, or the slot's port. */
static void read_errors(struct device *device, struct reading *reading, enum gpu_field field,
			size_t n_files)
{
	static const char *const files[] = { "aer_dev_fatal", "aer_dev_nonfatal",
					     "aer_dev_correctable" };
	struct value sum = { 0 };
	char port[PATH_SIZE];

	if (!reading_wants(reading, field))
		return;
	for (unsigned int steps = 0;
	     steps <= pcie_card_bridges(device) + 1 && pcie_climb(&device->gpu, steps, port);
	     steps++)
		for (size_t i = 0; i < n_files; i++)
			add_counted(&sum, read_total(device, PATHF("%s/%s", port, files[i])));
	reading_put(reading, field, sum,
		    PATHF("%s/aer_dev_*, and those of the slot", device->gpu.path));
}

void bus_read(struct device *device, struct reading *reading)
{
	if (!device->gpu.on_pci || !device->gpu.path[0])
		return;
	read_errors(device, reading, GPU_PCIE_ERRORS, 3);
	read_errors(device, reading, GPU_PCIE_ERRORS_FATAL, 1);
	if (reading_wants(reading, GPU_PCIE_WIDTH_DUE))
		reading_set(reading, GPU_PCIE_WIDTH_DUE, pcie_slot_width(&device->gpu), NULL);
}
