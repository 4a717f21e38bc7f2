/* SPDX-License-Identifier: MIT */
#include "drivers/intel/memory.h"

#include <errno.h>
#include <i915_drm.h>

#include "util/alloc.h"

/* Room for the regions of any card: one for the system, and one a tile. */
#define REPLY_SIZE 2048

/* From the kernel's xe_drm.h, which older releases of libdrm lack. */
#define XE_QUERY_MEMORY_REGIONS 1
#define XE_REGION_SYSTEM 0
#define XE_REGION_VRAM 1
#define XE_IOCTL_DEVICE_QUERY DRM_IOWR(DRM_COMMAND_BASE, struct xe_device_query)

struct xe_device_query {
	uint64_t extensions;
	uint32_t query;
	uint32_t size;
	uint64_t data;
	uint64_t reserved[2];
};

struct xe_region {
	uint16_t class;
	uint16_t instance;
	uint32_t page_size;
	uint64_t total;
	uint64_t used;
	uint64_t visible_total;
	uint64_t visible_used;
	uint64_t reserved[6];
};

struct xe_regions {
	uint32_t count;
	uint32_t pad;
	struct xe_region regions[];
};

_Static_assert(XE_IOCTL_DEVICE_QUERY == DRM_IOWR(0x40, uint8_t[40]), "the size of a query");
_Static_assert(sizeof(struct xe_region) == 88, "the size of a region");

static bool reply_holds(size_t length, size_t header, size_t count, size_t each)
{
	return length >= header && count <= (length - header) / each;
}

static void add_tile(struct memory_regions *out, uint64_t total, uint64_t used)
{
	out->device.total += total;
	out->device.used += used;
	if (out->n_tiles < TILE_LIMIT)
		out->tiles[out->n_tiles++] = (struct memory_use){ total, used };
}

/* The kernel takes any buffer that is large enough. */
static int ask_i915(int fd, void *reply, size_t size)
{
	struct drm_i915_query_item item = {
		.query_id = DRM_I915_QUERY_MEMORY_REGIONS,
		.length = (int32_t)size,
		.data_ptr = (uintptr_t)reply,
	};
	struct drm_i915_query query = { .num_items = 1, .items_ptr = (uintptr_t)&item };
	const int error = ioctl_call(fd, DRM_IOCTL_I915_QUERY, &query);

	/* A kernel before 5.14 does not know this query. */
	return error ?: item.length == -EINVAL ? -ENOTTY : MIN(item.length, (int32_t)size);
}

static int decode_i915(const void *reply, size_t length, struct memory_regions *out)
{
	const struct drm_i915_query_memory_regions *list = reply;

	if (!reply_holds(length, sizeof(*list), list->num_regions, sizeof(list->regions[0])))
		return -EBADMSG;

	for (uint32_t i = 0; i < list->num_regions; i++) {
		const struct drm_i915_memory_region_info *region = &list->regions[i];

		if (region->region.memory_class == I915_MEMORY_CLASS_SYSTEM) {
			out->system.total += region->probed_size;
		} else if (region->region.memory_class == I915_MEMORY_CLASS_DEVICE) {
			add_tile(out, region->probed_size,
				 region->probed_size - region->unallocated_size);
		}
	}
	return 0;
}

static int ask_xe(int fd, void *reply, size_t size)
{
	struct xe_device_query query = { .query = XE_QUERY_MEMORY_REGIONS };
	/* The kernel takes only the exact size, which a first call gives. */
	const int error = ioctl_call(fd, XE_IOCTL_DEVICE_QUERY, &query);
	const size_t length = query.size;

	if (error || length > size)
		return error ?: -EBADMSG;
	query.data = (uintptr_t)reply;
	return ioctl_call(fd, XE_IOCTL_DEVICE_QUERY, &query) ?: (int)length;
}

static int decode_xe(const void *reply, size_t length, struct memory_regions *out)
{
	const struct xe_regions *list = reply;

	if (!reply_holds(length, sizeof(*list), list->count, sizeof(struct xe_region)))
		return -EBADMSG;

	for (uint32_t i = 0; i < list->count; i++) {
		const struct xe_region *region = &list->regions[i];

		if (region->class == XE_REGION_VRAM) {
			add_tile(out, region->total, region->used);
		} else if (region->class == XE_REGION_SYSTEM) {
			out->system.total += region->total;
			out->system.used += region->used;
		}
	}
	out->tracks_system = true;
	return 0;
}

const struct memory_query i915_memory_query = { { "DRM_I915_QUERY_MEMORY_REGIONS", ask_i915 },
						decode_i915 };
const struct memory_query xe_memory_query = { { "DRM_XE_DEVICE_QUERY_MEM_REGIONS", ask_xe },
					      decode_xe };

void render_node_close(struct render_node *node)
{
	if (node->open)
		close(node->fd);
	node->open = false;
}

static int run_query(struct render_node *node, const struct memory_query *query,
		     const struct device *device, struct memory_regions *regions)
{
	if (node->lasting_error)
		return node->lasting_error;
	if (!node->open)
		node->fd = -1;

	AUTO(freep) void *reply = xcalloc(1, REPLY_SIZE);
	const int length = ioctl_ask(device, &query->ioctl, &node->fd, reply, REPLY_SIZE);
	int error = length < 0 ? length : query->decode(reply, (size_t)length, regions);

	node->open = node->fd >= 0;
	/* From a device cgroup, which is how a container is kept from a GPU. */
	if (error == -EPERM)
		error = -EACCES;
	if (error == -ENOENT || error == -EACCES || error == -ENOTTY)
		node->lasting_error = error;
	/* Closing it later, when the GPU has gone to sleep, would wake it. */
	if (error || device->may_sleep)
		render_node_close(node);
	return error;
}

static enum value_state reason_for(int error)
{
	if (error == -ENOTTY)
		return VALUE_UNSUPPORTED;
	/* xe has given up on a wedged GPU. */
	return error == -ECANCELED ? VALUE_LOST : device_reason(error);
}

struct value memory_used(const struct memory_use *use)
{
	/* The driver's own buffers take room, so an empty region is one that it will not show. */
	if (use->used == 0)
		return value_missing(VALUE_DENIED);
	return use->used > use->total ? value_missing(VALUE_INVALID) : value_number(use->used);
}

static void report_used(struct reading *reading, enum gpu_field field, const struct memory_use *use,
			const char *source)
{
	reading_put(reading, field, memory_used(use),
		    use->used ? source
			      : PATHF("%s, which shows use only with CAP_PERFMON", source));
}

static void report_regions(struct reading *reading, const struct memory_regions *regions,
			   const char *source)
{
	if (regions->device.total) {
		reading_set(reading, GPU_MEM_TOTAL, regions->device.total, source);
		report_used(reading, GPU_MEM_USED, &regions->device, source);
	}
	if (regions->system.total) {
		reading_set(reading, GPU_SYSMEM_TOTAL, regions->system.total, source);
		if (regions->tracks_system)
			report_used(reading, GPU_SYSMEM_USED, &regions->system, source);
	}
}

void memory_read(struct render_node *node, const struct memory_query *query, bool integrated,
		 struct device *device, struct reading *reading, struct memory_regions *regions)
{
	const enum gpu_field first = integrated ? GPU_SYSMEM_USED : GPU_MEM_USED;

	if (!reading_wants_any(reading, first, GPU_SYSMEM_TOTAL))
		return;

	const int error = run_query(node, query, device, regions);
	const char *source = PATHF("ioctl %s", query->ioctl.name);

	if (!error) {
		report_regions(reading, regions, source);
		return;
	}
	for (enum gpu_field field = first; field <= GPU_SYSMEM_TOTAL; field++)
		if (field != GPU_MEM_FREE && field != GPU_MEM_PERCENT)
			reading_fail(reading, field, reason_for(error), source);
}
