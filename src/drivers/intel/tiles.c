/* SPDX-License-Identifier: MIT */
#include "drivers/intel/intel.h"
#include "linux/sysroot.h"
#include "util/text.h"

/* i915 gives each tile a hwmon directory of its own. */
static void find_counter(const struct device *device, const struct gt *gt, struct tile *tile)
{
	AUTO(closedirp) DIR *dir = sysroot_opendir(PATHF("%s/hwmon", device->gpu.path));

	tile->sought = true;
	for (const struct dirent *entry; dir && (entry = readdir(dir));) {
		char name[32];

		if (sysroot_read(PATHF("%s/hwmon/%s/name", device->gpu.path, entry->d_name), name,
				 sizeof(name)) == 0 &&
		    text_equal(name, PATHF("i915_gt%d", gt->number)))
			text_copy(tile->counter, sizeof(tile->counter),
				  PATHF("hwmon/%s/energy1_input", entry->d_name));
	}
}

/* Unlike reading_wants(), this still holds once the whole GPU has its value. */
static bool is_asked(const struct reading *reading, enum gpu_field field)
{
	return field_set_has(&reading->wanted, field);
}

static void read_power(struct device *device, struct reading *reading, int place,
		       const struct gt *gt, struct tile *tile)
{
	if (!tile->sought)
		find_counter(device, gt, tile);
	if (!tile->counter[0])
		return;

	const struct value energy = device_read_number(device, tile->counter, 1);

	if (!value_ok(&energy) || energy.number)
		reading_put_partition(reading, place, GPU_ENERGY, energy);
	if (is_asked(reading, GPU_POWER))
		reading_put_partition(reading, place, GPU_POWER,
				      watts_over_safe_span(&tile->energy_rate, energy));
}

static void read_tile(struct device *device, struct reading *reading, int number,
		      const struct gt *gt, const struct memory_use *memory)
{
	struct intel *intel = device->data;
	const struct gt_files *files = intel->gts.files;
	const char *const clocks[] = { files->actual, files->requested, files->lowest,
				       files->highest };
	const int place = reading_add_partition(reading, number);

	reading_put_partition(reading, place, GPU_UTIL, gt->awake);
	for (enum gpu_field field = GPU_FREQ; field <= GPU_FREQ_MAX; field++)
		if (is_asked(reading, field))
			reading_put_partition(reading, place, field,
					      gt_clock(device, gt, clocks[field - GPU_FREQ]));
	if (memory->total) {
		reading_put_partition(reading, place, GPU_MEM_TOTAL, value_number(memory->total));
		reading_put_partition(reading, place, GPU_MEM_USED, memory_used(memory));
	}
	if (is_asked(reading, GPU_POWER) || is_asked(reading, GPU_ENERGY))
		read_power(device, reading, place, gt, &intel->tiles[number]);
	for (enum gpu_field field = GPU_ECC_CORRECTED; field <= GPU_ECC_UNCORRECTED; field++)
		if (is_asked(reading, field))
			reading_put_partition(reading, place, field,
					      max_count_errors(device, gt, field));
}

void tiles_read(struct device *device, struct reading *reading,
		const struct memory_regions *regions)
{
	const struct gt_set *set = &((struct intel *)device->data)->gts;
	const struct gt *tiles[TILE_LIMIT];
	int n_tiles = 0;

	for (size_t i = 0; i < set->n_gts && n_tiles < TILE_LIMIT; i++)
		if (!set->gts[i].media)
			tiles[n_tiles++] = &set->gts[i];
	for (int i = 0; n_tiles > 1 && i < n_tiles; i++)
		read_tile(device, reading, i, tiles[i], &regions->tiles[i]);
}
