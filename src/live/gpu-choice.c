/* SPDX-License-Identifier: MIT */
#include "live/gpu-choice.h"

#include "drivers/driver.h"
#include "linux/discover.h"
#include "linux/sysroot.h"
#include "live/own-gpus.h"
#include "select/device-filter.h"
#include "util/alloc.h"
#include "util/message.h"
#include "util/signals.h"

static bool needs_a_reading(const struct field_set *fields)
{
	FIELD_SET_FOREACH(field, fields)
		if (field >= SAMPLE_FIELD_COUNT && !discovery_gives(field))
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
		struct gpu_entry *entry = &sampler->gpu_list.entries[i];
		const struct table *gpus = &sampler->sample.gpus;
		const struct value *row = table_row(gpus, entry->row);
		/* A GPU that does not tell its type may have the asked one. */
		const bool whole = device_filter_matches(sampler->filter, row) ||
				   row[GPU_TYPE].state == VALUE_TIMEOUT ||
				   row[GPU_TYPE].state == VALUE_LOST;
		bool part = false;

		for (size_t n = 1; n <= entry->n_partition_rows; n++)
			part |= device_filter_matches(sampler->filter,
						      table_row(gpus, entry->row + n));
		entry->selected = whole || part;
		sampler->chose_partitions |= part && !whole;
	}
	if (sampler->chose_partitions) {
		sampler->extras |= WANT_PARTITIONS;
		field_set_merge(&sampler->fields, &fields);
	}
}

void choose_new_gpus(struct sampler *sampler)
{
	struct gpu_list *gpu_list = &sampler->gpu_list;
	AUTO(freep) bool *before = xcalloc(gpu_list->n_entries, sizeof(*before));
	bool is_first = true;

	dispatcher_reserve(sampler->dispatcher, gpu_list->n_entries);
	for (size_t i = 0; i < gpu_list->n_entries; i++) {
		struct gpu_entry *entry = &gpu_list->entries[i];

		before[i] = entry->selected;
		is_first &= !entry->selected;
		entry->selected = !entry->selected && entry->present &&
				  (!entry->gpu.display_only || sampler->request.display_adapters);
	}
	/* As for a program, the ordinals are those of the GPUs that were there at the start. */
	if (sampler->filter && is_first && device_filter_wants_own(sampler->filter))
		own_gpus_find(sampler, before);
	if (sampler->filter)
		apply_filter(sampler);
	for (size_t i = 0; i < gpu_list->n_entries; i++)
		gpu_list->entries[i].selected |= before[i];
}

/* A library's listing touches all of its GPUs, so none may be asleep, left alone or stuck. */
static bool may_list_library_gpus(struct sampler *sampler, const struct driver *driver)
{
	const struct gpu_list *gpu_list = &sampler->gpu_list;

	for (size_t i = 0; i < gpu_list->n_entries; i++) {
		const struct gpu_entry *entry = &gpu_list->entries[i];

		if (driver_for(&entry->gpu) != driver)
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

/* Whether sysfs shows none of DRIVER's GPUs, although there is a sign of some. */
static bool sysfs_has_no_gpus(const struct sampler *sampler, const struct driver *driver)
{
	return !gpu_list_count(&sampler->gpu_list, driver) && driver->library->may_know_more();
}

/* Whether the library, having been started for a reading, has turned out to know more than sysfs.
 */
static bool sysfs_lacks_gpus(const struct sampler *sampler, const struct driver *driver)
{
	return dispatcher_gpus_heard_of(sampler->dispatcher, driver) >
		       gpu_list_count(&sampler->gpu_list, driver) &&
	       driver->library->may_know_more();
}

/* Whether -d may mean a GPU that only the library shows. */
static bool filter_lacks_gpus(const struct sampler *sampler, const struct driver *driver)
{
	if (dispatcher_gpus_heard_of(sampler->dispatcher, driver))
		return sysfs_lacks_gpus(sampler, driver);
	return !device_filter_is_satisfied(sampler->filter) && driver->library->may_know_more();
}

/*
 * Adds the GPUs of each library that IS_NEEDED and has not been asked yet. If there is such a
 * library, chooses among all GPUs anew and returns true.
 */
static bool list_library_gpus(struct sampler *sampler,
			      bool (*is_needed)(const struct sampler *sampler,
						const struct driver *driver))
{
	bool any = false;

	for (enum library_id id = 0; id < LIBRARY_COUNT; id++) {
		const struct driver *driver = driver_of_library(id);

		if (sampler->has_listed[id] || !is_needed(sampler, driver))
			continue;
		any = sampler->has_listed[id] = true;
		if (may_list_library_gpus(sampler, driver) &&
		    !dispatcher_list_gpus(sampler->dispatcher, driver, &sampler->gpu_list))
			sampler->status = STATUS_UNANSWERED;
	}
	if (!any)
		return false;
	for (size_t i = 0; i < sampler->gpu_list.n_entries; i++)
		sampler->gpu_list.entries[i].selected = false;
	choose_new_gpus(sampler);
	return true;
}

static void require_gpus(const struct sampler *sampler)
{
	const char *root = sysroot_name();
	size_t n_eligible = 0;

	for (size_t i = 0; i < sampler->gpu_list.n_entries; i++)
		n_eligible += !sampler->gpu_list.entries[i].gpu.display_only ||
			      sampler->request.display_adapters;

	const bool lacks_gpus = !n_eligible && (!sampler->request.may_be_empty || sampler->filter);
	if (lacks_gpus && sysroot_is_mac())
		die(STATUS_NO_GPU, NO_APPLE_GPU);
	if (lacks_gpus)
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
	if (!list_library_gpus(sampler, sysfs_has_no_gpus))
		choose_new_gpus(sampler);
	if (sampler->filter)
		list_library_gpus(sampler, filter_lacks_gpus);
	if (!signals_stopping())
		require_gpus(sampler);
}

bool choose_library_gpus(struct sampler *sampler)
{
	return list_library_gpus(sampler, sysfs_lacks_gpus);
}
