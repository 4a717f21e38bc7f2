/* SPDX-License-Identifier: MIT */
#include "live/gpu-choice.h"

#include "drivers/driver.h"
#include "drivers/nvml/nvml.h"
#include "linux/sysroot.h"
#include "select/device-filter.h"
#include "util/alloc.h"
#include "util/message.h"
#include "util/signals.h"

static bool needs_a_reading(const struct field_set *fields)
{
	FIELD_SET_FOREACH(field, fields)
		if (field >= SAMPLE_FIELD_COUNT && !gpu_cache_knows_unasked(field))
			return true;
	return false;
}

static void apply_filter(struct sampler *sampler)
{
	struct field_set fields = { 0 };

	device_filter_needs(sampler->filter, &fields);

	const bool ask = needs_a_reading(&fields);
	if (ask && sampler->request.let_sleep)
		sampler_choose_left_alone(sampler, true);
	sampler_run_jobs(sampler, JOB_READ, &fields,
			 field_set_has(&fields, GPU_UUID) ? WANT_PARTITIONS : 0, ask);
	sampler_make_rows(sampler, &fields, &(struct stamp){ 0 });
	FOREACH_SELECTED(i, sampler) {
		struct entry *entry = &sampler->gpu_list.entries[i];
		const struct table *gpus = &sampler->sample.gpus;
		const struct value *row = table_row(gpus, entry->row);
		/* One that does not tell its type may have the asked one. */
		const bool whole = device_filter_matches(sampler->filter, row) ||
				   row[GPU_TYPE].state == VALUE_TIMEOUT ||
				   row[GPU_TYPE].state == VALUE_LOST;
		bool part = false;

		for (size_t n = 1; n <= entry->n_partition_rows; n++)
			part |= device_filter_matches(sampler->filter,
						      table_row(gpus, entry->row + n));
		entry->selected = whole || part;
		if (part && !whole) {
			sampler->chose_partitions = true;
			sampler->extras |= WANT_PARTITIONS;
			field_set_merge(&sampler->fields, &fields);
		}
	}
}

void choose_new_gpus(struct sampler *sampler)
{
	struct gpu_list *gpu_list = &sampler->gpu_list;
	AUTO(freep) bool *before = xcalloc(gpu_list->n_entries, sizeof(*before));

	sampler_make_room(sampler);
	for (size_t i = 0; i < gpu_list->n_entries; i++) {
		struct entry *entry = &gpu_list->entries[i];

		before[i] = entry->selected;
		entry->selected = !entry->selected && entry->present &&
				  (!entry->gpu.display_only || sampler->request.display_adapters);
	}
	if (sampler->filter)
		apply_filter(sampler);
	for (size_t i = 0; i < gpu_list->n_entries; i++)
		gpu_list->entries[i].selected |= before[i];
}

/* A library's listing touches every NVIDIA GPU, so none may be asleep, left alone or stuck. */
static bool may_list_library_gpus(struct sampler *sampler)
{
	const struct gpu_list *gpu_list = &sampler->gpu_list;

	for (size_t i = 0; i < gpu_list->n_entries; i++) {
		const struct entry *entry = &gpu_list->entries[i];

		if (!driver_for(&entry->gpu)->library)
			continue;
		dispatcher_ask(sampler->dispatcher, i,
			       &(struct job){ .kind = JOB_PROBE,
					      .generation = entry->generation,
					      .wake = sampler->request.wake,
					      .gpu = entry->gpu });
		dispatcher_wait(sampler->dispatcher);

		const struct job_result result = dispatcher_result(sampler->dispatcher, i);
		if (result.state == GPU_IS_ASLEEP || result.state == GPU_IS_TIMEOUT ||
		    (result.could_suspend && sampler->request.let_sleep))
			return false;
	}
	return true;
}

/* Adds the GPUs that only NVML shows, and chooses among all anew. */
static void list_library_gpus(struct sampler *sampler)
{
	sampler->library_has_listed = true;
	if (may_list_library_gpus(sampler) &&
	    !dispatcher_list_gpus(sampler->dispatcher, &sampler->gpu_list))
		sampler->status = STATUS_UNANSWERED;
	for (size_t i = 0; i < sampler->gpu_list.n_entries; i++)
		sampler->gpu_list.entries[i].selected = false;
	choose_new_gpus(sampler);
}

/* Whether NVML, having been started for a reading, has turned out to know more than sysfs. */
static bool sysfs_lacks_gpus(const struct sampler *sampler)
{
	return !sampler->library_has_listed &&
	       dispatcher_nvidia_gpus(sampler->dispatcher) >
		       gpu_list_count_nvidia(&sampler->gpu_list) &&
	       nvml_may_know_more();
}

/* Whether -d may mean a GPU that only NVML shows. */
static bool filter_needs_library_listing(const struct sampler *sampler)
{
	if (!sampler->filter || sampler->library_has_listed)
		return false;
	if (dispatcher_nvidia_gpus(sampler->dispatcher))
		return sysfs_lacks_gpus(sampler);
	return !device_filter_is_satisfied(sampler->filter) && nvml_may_know_more();
}

static void require_gpus(const struct sampler *sampler)
{
	const char *root = sysroot_name();
	size_t n_eligible = 0;

	for (size_t i = 0; i < sampler->gpu_list.n_entries; i++)
		n_eligible += !sampler->gpu_list.entries[i].gpu.display_only ||
			      sampler->request.display_adapters;
	if (!n_eligible && (!sampler->request.may_be_empty || sampler->filter))
		die(STATUS_NO_GPU,
		    "no GPU found in %s/sys/class/drm, %s/sys/class/accel or %s/sys/bus/pci/devices%s",
		    root, root, root,
		    sampler->gpu_list.n_entries ? "; -a shows the display-only adapters there"
						: "");
	if (sampler->filter && !device_filter_verify(sampler->filter, &sampler->sample.gpus))
		die_quietly(STATUS_NO_GPU);
}

void choose_gpus(struct sampler *sampler)
{
	if (!gpu_list_count_nvidia(&sampler->gpu_list) && nvml_may_know_more())
		list_library_gpus(sampler);
	else
		choose_new_gpus(sampler);
	if (filter_needs_library_listing(sampler))
		list_library_gpus(sampler);
	if (!signals_stopping())
		require_gpus(sampler);
}

bool choose_library_gpus(struct sampler *sampler)
{
	if (!sysfs_lacks_gpus(sampler))
		return false;
	list_library_gpus(sampler);
	return true;
}
