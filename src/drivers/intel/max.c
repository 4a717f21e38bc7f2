/* SPDX-License-Identifier: MIT */
/* The files of intel-gpu-i915-backports, the driver of the Max and Flex GPUs. */
#include "drivers/intel/intel.h"
#include "linux/sysroot.h"
#include "util/text.h"

/* Each block has its counters. The others in the directory count resets and software's faults. */
static bool counts_for(const char *name, enum gpu_field field)
{
	return strstr(name, field == GPU_ECC_CORRECTED ? "correctable" : "fatal");
}

static void add_errors(struct device *device, const struct gt *gt, enum gpu_field field,
		       struct value *sum)
{
	const char *counters = PATHF("%s/error_counter", gt->dir);
	AUTO(closedirp) DIR *dir = sysroot_opendir(PATHF("%s/%s", device->gpu.path, counters));

	for (const struct dirent *entry; dir && (entry = readdir(dir));) {
		if (!counts_for(entry->d_name, field) ||
		    (!value_ok(sum) && sum->state != VALUE_UNSUPPORTED))
			continue;

		const struct value count =
			device_read_number(device, PATHF("%s/%s", counters, entry->d_name), 1);

		/* The counter that cannot be read may be the one that is not 0. */
		if (!value_ok(&count) || count.number < 0 || count.number > UINT32_MAX)
			*sum = value_missing(count.state == VALUE_DENIED ? VALUE_DENIED
									 : VALUE_INVALID);
		else
			*sum = value_number(sum->number + count.number);
	}
}

struct value max_count_errors(struct device *device, const struct gt *gt, enum gpu_field field)
{
	const struct gt_set *set = &((struct intel *)device->data)->gts;
	struct value sum = value_missing(VALUE_UNSUPPORTED);

	for (const struct gt *each = set->gts; each < set->gts + set->n_gts; each++)
		if (!gt || each == gt)
			add_errors(device, each, field, &sum);
	return sum;
}

void max_read_errors(struct device *device, struct reading *reading)
{
	for (enum gpu_field field = GPU_ECC_CORRECTED; field <= GPU_ECC_UNCORRECTED; field++)
		if (reading_wants(reading, field))
			reading_put(reading, field, max_count_errors(device, NULL, field),
				    "error_counter of each GT, summed over blocks");
}

/* Unlike the ioctl, these files tell anyone how much is in use. */
void max_read_memory(struct device *device, struct reading *reading)
{
	if ((!reading_wants(reading, GPU_MEM_USED) && !reading_wants(reading, GPU_MEM_TOTAL)) ||
	    intel_type(device) == INTEL_INTEGRATED)
		return;

	const char *total_path = PATHF("drm/card%d/lmem_total_bytes", device->gpu.card);
	const char *free_path = PATHF("drm/card%d/lmem_avail_bytes", device->gpu.card);
	const struct value total = device_read_number(device, total_path, 1);

	if (!value_ok(&total) || total.number <= 0)
		return;

	struct value used = device_read_number(device, free_path, 1);

	if (value_ok(&used))
		used = used.number < 0 ? value_missing(VALUE_INVALID)
				       : value_number(total.number - used.number);
	reading_put(reading, GPU_MEM_TOTAL, total, total_path);
	reading_put(reading, GPU_MEM_USED, used, free_path);
}
