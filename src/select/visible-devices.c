/* SPDX-License-Identifier: MIT */
#include "select/visible-devices.h"

#include <ctype.h>
#include <inttypes.h>
#include <strings.h>

#include "util/alloc.h"
#include "util/message.h"
#include "util/text.h"

#define CUDA "CUDA_VISIBLE_DEVICES"
#define ROCR "ROCR_VISIBLE_DEVICES"
#define HIP "HIP_VISIBLE_DEVICES"
#define LEVEL_ZERO "ZE_AFFINITY_MASK"

struct variable {
	const char *name;
	const char *drivers; /* whose GPUs it chooses among */
	bool counts_partitions; /* else an ordinal is a whole GPU's */
	bool takes_tiles; /* as GPU.TILE */
	bool skips_bad_items; /* else the first one ends the list */
	bool ignores_suffix; /* "0-3" and "0 1" are 0 */
	enum { REPEAT_IS_SKIPPED, REPEAT_ENDS_LIST, REPEAT_HIDES_ALL } on_repeat;
	bool order_is_known; /* also among different models */
	const char *remedy; /* for when it is not */
};

static bool is_set_to(const char *name, const char *value)
{
	return text_equal(getenv(name) ?: "", value);
}

static bool concerns(const struct variable *variable, const struct usable_device *device)
{
	const struct value *driver = &device->gpu[GPU_DRIVER];

	return value_ok(driver) && text_has_word(variable->drivers, " ", driver->text);
}

static bool is_uuid(const char *item)
{
	return strncasecmp(item, "GPU-", 4) == 0 || text_after(item, "MIG-");
}

static bool uuid_starts_with(const struct value *row, const char *item)
{
	return value_ok(&row[GPU_UUID]) && strncasecmp(row[GPU_UUID].text, item, strlen(item)) == 0;
}

static bool names(const struct variable *variable, const char *item,
		  const struct usable_device *device, size_t ordinal)
{
	const struct value *tile = &device->row[GPU_PARTITION];

	if (is_uuid(item))
		return uuid_starts_with(device->row, item) || uuid_starts_with(device->gpu, item);
	if (variable->ignores_suffix)
		return isdigit((unsigned char)*item) && strtoul(item, NULL, 10) == ordinal;
	return text_equal(item, PATHF("%zu", ordinal)) ||
	       (variable->takes_tiles &&
		text_equal(item,
			   PATHF("%zu.%" PRId64, ordinal, value_ok(tile) ? tile->number : 0)));
}

static bool holds(const struct device_list *list, const struct usable_device *device)
{
	for (size_t i = 0; i < list->count; i++)
		if (list->devices[i].row == device->row)
			return true;
	return false;
}

/* Adds to CHOSEN what ITEM names among OFFERED. False if that is nothing, or several GPUs. */
static bool choose(const struct variable *variable, const char *item,
		   const struct device_list *offered, struct device_list *chosen)
{
	const size_t before = chosen->count;
	const struct value *gpu = NULL;

	for (size_t i = 0, ordinal = 0; i < offered->count; i++) {
		const struct usable_device *device = &offered->devices[i];

		ordinal += i && (variable->counts_partitions || device->gpu != device[-1].gpu);
		if (!names(variable, item, device, ordinal))
			continue;
		if (gpu && gpu != device->gpu) {
			chosen->count = before;
			return false;
		}
		gpu = device->gpu;
		if (!holds(chosen, device))
			chosen->devices[chosen->count++] = *device;
	}
	return gpu;
}

/* To leave out a GPU because it hangs would hide just that. */
static void require_uuids(const struct variable *variable, const struct device_list *offered)
{
	for (size_t i = 0; i < offered->count; i++) {
		const struct value *gpu = offered->devices[i].gpu;

		if (!value_text_is(&gpu[GPU_STATE], "active") &&
		    (!value_ok(&gpu[GPU_UUID]) || !value_text_is(&gpu[GPU_STATE], "asleep")))
			die(STATUS_UNANSWERED,
			    "cannot tell whether %s names GPU %" PRId64 ", whose state is %s",
			    variable->name, gpu[GPU_INDEX].number, gpu[GPU_STATE].text);
	}
}

static bool is_one_model(const struct device_list *list)
{
	for (size_t i = 1; i < list->count; i++) {
		const struct value *id = &list->devices[i].gpu[GPU_PCI_ID];

		if (value_ok(id) && !value_text_is(&list->devices[0].gpu[GPU_PCI_ID], id->text))
			return false;
	}
	return true;
}

/* The chosen devices take the variable's order, in which a later variable counts them. */
static void apply(const struct variable *variable, struct device_list *list)
{
	const char *value = getenv(variable->name);
	AUTO(freep) char *copy = xstrdup(value ?: "");
	AUTO(freep) struct usable_device *room = xcalloc(2 * list->count, sizeof(*room));
	struct device_list offered = { .devices = room },
			   chosen = { .devices = room + list->count };
	size_t n_others = 0;
	bool by_ordinal = false;

	if (!value)
		return;
	for (size_t i = 0; i < list->count; i++)
		if (concerns(variable, &list->devices[i]))
			offered.devices[offered.count++] = list->devices[i];
		else
			list->devices[n_others++] = list->devices[i];

	for (char *rest = copy, *item; offered.count && (item = strsep(&rest, ","));) {
		const size_t before = chosen.count;

		item = text_trim(item);
		if (choose(variable, item, &offered, &chosen)) {
			by_ordinal |= !is_uuid(item);
			if (chosen.count > before || variable->on_repeat == REPEAT_IS_SKIPPED)
				continue;
			if (variable->on_repeat == REPEAT_HIDES_ALL)
				chosen.count = 0;
			message_once("%s names '%s' twice, which %s", variable->name, item,
				     chosen.count ? "ends the list" : "hides every GPU");
			break;
		}
		if (is_uuid(item))
			require_uuids(variable, &offered);
		/* Those two are the usual ways to hide every GPU. */
		if (*item && !text_equal(item, "-1"))
			message_once("'%s' in %s names no GPU that this process may use%s", item,
				     variable->name,
				     rest && !variable->skips_bad_items ? ", and ends the list"
									: "");
		if (!variable->skips_bad_items)
			break;
	}
	if (by_ordinal && chosen.count && chosen.count < offered.count &&
	    !variable->order_is_known && !is_one_model(&offered))
		die(STATUS_USAGE,
		    "cannot tell which GPUs %s=%s means, since they are of different models; %s",
		    variable->name, value, variable->remedy);

	for (size_t i = 0; i < chosen.count; i++)
		list->devices[n_others + i] = chosen.devices[i];
	list->count = n_others + chosen.count;
}

/* What KFD does not list goes last, and otherwise keeps its order. */
static int compare_for_rocm(const void *a, const void *b)
{
	const struct usable_device *first = a, *second = b;
	const unsigned int one = first->kfd_place, other = second->kfd_place;

	if (one != other)
		return one < other ? -1 : 1;
	return (first->row > second->row) - (first->row < second->row);
}

/* Unless told, Level Zero counts tiles only on the cards that have several. */
static bool is_composite(const struct device_list *list)
{
	static const char *const name = "ZE_FLAT_DEVICE_HIERARCHY";

	for (size_t i = 0; i < list->count; i++) {
		const struct usable_device *device = &list->devices[i];

		if (device->row != device->gpu && value_text_is(&device->gpu[GPU_VENDOR], "intel"))
			return is_set_to(name, "COMPOSITE");
	}
	return !is_set_to(name, "FLAT") && !is_set_to(name, "COMBINED");
}

void visible_devices_apply(struct device_list *list)
{
	const bool composite = is_composite(list);

	if (!list->count)
		return;
	qsort(list->devices, list->count, sizeof(*list->devices), compare_for_rocm);

	struct variable rocm = { .name = ROCR,
				 .drivers = "amdgpu",
				 .counts_partitions = true,
				 .on_repeat = REPEAT_ENDS_LIST,
				 .order_is_known = list->devices[0].kfd_place >= 0,
				 .remedy = "name them by UUID" };
	apply(&rocm, list);
	/* HIP falls back on CUDA's variable, which beside an NVIDIA GPU is not meant for it. */
	rocm.name = getenv(HIP) || list->machine_has_nvidia ? HIP : CUDA;
	rocm.on_repeat = REPEAT_IS_SKIPPED;
	apply(&rocm, list);

	apply(
		&(struct variable){
			.name = CUDA,
			.drivers = "nvidia",
			.ignores_suffix = true,
			.on_repeat = REPEAT_HIDES_ALL,
			.order_is_known = is_set_to("CUDA_DEVICE_ORDER", "PCI_BUS_ID"),
			.remedy = "name them by UUID, or set CUDA_DEVICE_ORDER=PCI_BUS_ID" },
		list);
	if (is_set_to(LEVEL_ZERO, "default"))
		return;
	apply(&(struct variable){ .name = LEVEL_ZERO,
				  .drivers = "i915 xe",
				  .counts_partitions = !composite,
				  .takes_tiles = composite,
				  .skips_bad_items = true,
				  .order_is_known = is_set_to("ZE_ENABLE_PCI_ID_DEVICE_ORDER", "1"),
				  .remedy = "set ZE_ENABLE_PCI_ID_DEVICE_ORDER=1" },
	      list);
}

void visible_devices_describe(struct buffer *out)
{
	static const char *const all[] = { CUDA, ROCR, HIP, LEVEL_ZERO };

	for (size_t i = 0; i < ARRAY_SIZE(all); i++)
		if (getenv(all[i]))
			buffer_printf(out, " %s='%s'", all[i], getenv(all[i]));
}
