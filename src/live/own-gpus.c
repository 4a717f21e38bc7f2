/* SPDX-License-Identifier: MIT */
#include "live/own-gpus.h"

#include <inttypes.h>

#include "linux/kfd.h"
#include "linux/proc/descriptors.h"
#include "linux/sysroot.h"
#include "select/device-filter.h"
#include "select/visible-devices.h"
#include "util/alloc.h"
#include "util/message.h"
#include "util/signals.h"

#define NVIDIA_MINORS 255

static bool is_nvidia(const struct gpu *gpu)
{
	return text_equal(gpu->driver, "nvidia");
}

/* A device cgroup refuses access() as it would open(), but only if it asks to read or write. */
static bool may_use(const char *node)
{
	return sysroot_access(node, R_OK | W_OK) == 0;
}

static bool may_use_minor(int64_t minor)
{
	return may_use(PATHF("/dev/nvidia%" PRId64, minor));
}

static void read_rows(struct sampler *sampler, const struct field_set *fields, unsigned int extras,
		      bool ask)
{
	sampler_run_jobs(sampler, JOB_READ, fields, extras, ask);
	sampler_make_rows(sampler, fields, &(struct stamp){ 0 });
}

static const struct value *row_of(const struct sampler *sampler, size_t index)
{
	return table_row(&sampler->sample.gpus, sampler->gpu_list.entries[index].row);
}

static bool has_nvidia_node(const struct gpu *gpu)
{
	/* What only NVML shows, as in WSL2, NVML has let this process see. */
	return is_nvidia(gpu) && gpu->path[0];
}

/*
 * Only the driver knows which GPU is /dev/nvidiaN. A GPU that does not tell may well be this
 * process's, and to leave it out would hide its fault. So the nodes that no other GPU has decide.
 */
static void drop_closed_nvidia_gpus(struct sampler *sampler)
{
	struct gpu_entry *entries = sampler->gpu_list.entries;
	size_t n_gpus = 0, n_nodes = 0, n_silent = 0;
	struct field_set fields = { 0 };

	FOREACH_SELECTED(i, sampler)
		n_gpus += has_nvidia_node(&entries[i].gpu);
	for (int minor = 0; minor < NVIDIA_MINORS && n_nodes < n_gpus; minor++)
		n_nodes += may_use_minor(minor);
	if (n_nodes == n_gpus)
		return;

	field_set_add(&fields, GPU_MINOR);
	/* What the drivers say of other people's GPUs is of no use here. */
	message_mute(true);
	read_rows(sampler, &fields, 0, n_nodes);
	message_mute(false);
	FOREACH_SELECTED(i, sampler) {
		const struct value *minor = &row_of(sampler, i)[GPU_MINOR];

		if (!has_nvidia_node(&entries[i].gpu))
			continue;
		if (value_ok(minor)) {
			entries[i].selected = may_use_minor(minor->number);
			n_nodes -= entries[i].selected && n_nodes;
		} else {
			entries[i].selected = entries[i].state != GPU_IS_ACTIVE;
			n_silent += entries[i].selected;
		}
	}
	FOREACH_SELECTED(i, sampler) {
		const struct value *minor = &row_of(sampler, i)[GPU_MINOR];

		if (!has_nvidia_node(&entries[i].gpu) || value_ok(minor))
			continue;
		if (n_nodes && n_nodes < n_silent && !signals_stopping())
			die(STATUS_UNANSWERED,
			    "cannot tell whether this process may use GPU %zu, whose state is %s",
			    i, row_of(sampler, i)[GPU_STATE].text);
		entries[i].selected = n_nodes;
	}
}

/* ROW is the GPU's or a partition's, which on AMD has a render node of its own. */
static bool is_open_to_us(const struct gpu *gpu, const struct value *row)
{
	char path[PATH_SIZE];

	if (is_nvidia(gpu))
		return true;
	if (value_ok(&row[GPU_RENDER]))
		return may_use(PATHF("/dev/dri/%s", row[GPU_RENDER].text));
	if (value_ok(&row[GPU_CARD]))
		return may_use(
			PATHF("/dev/%s/%s", gpu->card >= 0 ? "dri" : "accel", row[GPU_CARD].text));
	if (!node_of_soc_driver(gpu->driver).kind)
		return !gpu->on_pci && gpu->driver[0];
	node_path(path, node_of_soc_driver(gpu->driver));
	return may_use(path);
}

/* KFD's order need not be the bus's. Returns -1 if KFD does not list ROW. */
static int kfd_place(const struct kfd_topology *kfd, const struct value *row)
{
	for (size_t i = 0; i < kfd->n_nodes; i++)
		if (value_text_is(&row[GPU_RENDER], PATHF("renderD%d", kfd->nodes[i].render)))
			return (int)i;
	return -1;
}

static void add_devices(struct device_list *list, const struct sampler *sampler, size_t index,
			const struct kfd_topology *kfd)
{
	const struct gpu_entry *entry = &sampler->gpu_list.entries[index];

	for (size_t n = entry->n_partition_rows > 0; n <= entry->n_partition_rows; n++) {
		const struct value *row = table_row(&sampler->sample.gpus, entry->row + n);

		if (is_open_to_us(&entry->gpu, row))
			list->devices[list->count++] = (struct usable_device){
				.row = row,
				.gpu = row_of(sampler, index),
				.kfd_place = kfd_place(kfd, row),
			};
	}
}

/* Intel's tiles share one node, so all of them are simply the GPU. */
static bool has_every_tile(const struct device_list *list, const struct gpu_entry *entry,
			   const struct value *gpu)
{
	size_t count = 0;

	for (size_t i = 0; i < list->count; i++)
		count += list->devices[i].gpu == gpu;
	return entry->gpu.vendor_id == VENDOR_INTEL && count == entry->n_partition_rows;
}

void own_gpus_find(struct sampler *sampler, bool *is_own)
{
	struct gpu_entry *entries = sampler->gpu_list.entries;
	AUTO(freep) bool *before = xcalloc(sampler->gpu_list.n_entries, sizeof(*before));
	AUTO(kfd_topology_free) struct kfd_topology kfd;
	struct field_set fields = { 0 };
	struct device_list list = { 0 };

	FOREACH_SELECTED(i, sampler) {
		before[i] = true;
		list.machine_has_nvidia |= is_nvidia(&entries[i].gpu);
	}
	if (sampler->request.let_sleep)
		sampler_choose_left_alone(sampler, true);
	drop_closed_nvidia_gpus(sampler);
	field_set_add(&fields, GPU_UUID);
	read_rows(sampler, &fields, WANT_PARTITIONS, true);
	kfd_nodes_read(&kfd);

	list.devices = xcalloc(sampler->sample.gpus.n_rows, sizeof(*list.devices));
	FOREACH_SELECTED(i, sampler)
		add_devices(&list, sampler, i, &kfd);
	if (!signals_stopping())
		visible_devices_apply(&list);
	for (size_t i = 0; i < list.count; i++) {
		const struct usable_device *own = &list.devices[i];
		const size_t index = own->gpu[GPU_INDEX].number;
		const bool whole =
			own->row == own->gpu || has_every_tile(&list, &entries[index], own->gpu);

		device_filter_add_own(sampler->filter, whole ? own->gpu : own->row);
		sampler->chose_partitions |= !whole;
		is_own[index] = true;
	}
	free(list.devices);
	for (size_t i = 0; i < sampler->gpu_list.n_entries; i++)
		entries[i].selected = before[i];
}
