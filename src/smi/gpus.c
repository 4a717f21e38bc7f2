/* SPDX-License-Identifier: MIT */
#include "smi/gpus.h"

#include <inttypes.h>
#include <strings.h>

#include "drivers/driver.h"
#include "drivers/nvml/nvml.h"
#include "linux/discover.h"
#include "linux/sysroot.h"
#include "smi/errors.h"
#include "smi/options.h"
#include "util/alloc.h"
#include "util/parse.h"
#include "util/text.h"

static bool is_nvidia(const struct gpu *gpu)
{
	return driver_for(gpu) == &nvml_driver;
}

/* NPUs, and cards that are unbound or kept for a guest, have no ordinal in any GPU runtime. */
static bool has_ordinal(const struct gpu *gpu)
{
	if (gpu_is_npu(gpu))
		return false;
	if (is_nvidia(gpu) || gpu->card >= 0 || gpu->render >= 0)
		return !gpu->display_only;
	return !gpu->on_pci;
}

static char *first_discrete_vendor(const struct sampler_request *request)
{
	struct sampler_request types_only = { .deadline = request->deadline, .may_be_empty = true };
	struct ticker ticker = { 0 };
	const struct sample *sample;
	struct sampler *sampler;
	char *vendor = NULL;

	field_set_add(&types_only.fields, GPU_TYPE);
	sampler = sampler_open(&types_only);
	sample = sampler_next(sampler, &ticker);
	for (size_t i = 0; sample && !vendor && i < sampler_gpu_list(sampler)->n_entries; i++) {
		const struct gpu_entry *entry = &sampler_gpu_list(sampler)->entries[i];

		if (entry->selected && has_ordinal(&entry->gpu) && entry->gpu.vendor[0] &&
		    value_text_is(&table_row(&sample->gpus, entry->row)[GPU_TYPE], "discrete"))
			vendor = xstrdup(entry->gpu.vendor);
	}
	sampler_close(sampler);
	return vendor;
}

static bool is_same_kind(const struct gpu *a, const struct gpu *b)
{
	return text_equal(a->vendor, b->vendor) && is_nvidia(a) == is_nvidia(b);
}

static int64_t ordinal_of(const struct gpu_entry *entry, const struct gpu_list *gpu_list)
{
	int64_t ordinal = 0;

	for (const struct gpu_entry *other = gpu_list->entries; other < entry; other++)
		ordinal += has_ordinal(&other->gpu) && is_same_kind(&other->gpu, &entry->gpu);
	return ordinal;
}

/* Negative if ID is no index. A serial number is all digits too, but longer. */
static int64_t index_in(const char *id)
{
	int64_t index;

	return strlen(id) <= 4 && parse_int(id, &index) == 0 ? index : -1;
}

static char *choose_vendor(const struct sampler_request *request, const struct gpu_list *gpu_list)
{
	const char *vendor = NULL;
	bool mixed = false;

	for (size_t i = 0; i < gpu_list->n_entries; i++) {
		const struct gpu *gpu = &gpu_list->entries[i].gpu;

		if (!has_ordinal(gpu))
			continue;
		if (is_nvidia(gpu))
			return xstrdup(gpu->driver);
		mixed |= vendor && !text_equal(vendor, gpu->vendor);
		vendor = gpu->vendor;
	}
	return mixed ? first_discrete_vendor(request) : NULL;
}

/* In a container or job that lacks some, NVML's numbers are known not to be the bus's. */
static bool may_use_all_nodes(size_t n_gpus)
{
	if (!sysroot_exists("/dev/nvidiactl"))
		return true;
	for (size_t minor = 0; minor < n_gpus; minor++) {
		const char *node = PATHF("/dev/nvidia%zu", minor);

		if (sysroot_is_live() ? access(node, R_OK) < 0 : !sysroot_exists(node))
			return false;
	}
	return true;
}

static const struct gpu *find_nvidia(const struct gpu_list *gpu_list, const char *id)
{
	struct pci_address address;
	const bool is_address = pci_address_parse(id, &address);

	for (size_t i = 0; i < gpu_list->n_entries; i++) {
		const struct gpu *gpu = &gpu_list->entries[i].gpu;

		if (is_nvidia(gpu) && has_ordinal(gpu) && gpu->on_pci &&
		    (is_address ? pci_address_compare(&address, &gpu->address) == 0
				: index_in(id) == ordinal_of(&gpu_list->entries[i], gpu_list)))
			return gpu;
	}
	return NULL;
}

/* The addresses of the NVIDIA GPUs that IDS probably names, or NULL if sysfs cannot tell. */
static char *addresses_of(const struct gpu_list *gpu_list, const char *ids)
{
	AUTO(freep) char *list = xstrdup(ids);
	AUTO(buffer_free) struct buffer addresses = { 0 };

	for (char *rest = list, *id; (id = smi_next_item(&rest));) {
		const struct gpu *gpu = find_nvidia(gpu_list, id);
		char text[PCI_ADDRESS_SIZE];

		if (!gpu)
			return NULL;
		buffer_printf(&addresses, "%s%s", addresses.length ? "," : "",
			      pci_address_format(text, &gpu->address));
	}
	return addresses.length ? xstrdup(addresses.data) : NULL;
}

struct smi_choice smi_choose(const struct sampler_request *request, const char *ids)
{
	struct gpu_list *gpu_list = request->gpu_list;
	struct smi_choice choice = { 0 };

	gpu_list_discover(gpu_list);

	const size_t n_nvidia = gpu_list_count(gpu_list, &nvml_driver);
	if (ids && n_nvidia && may_use_all_nodes(n_nvidia))
		choice.devices = addresses_of(gpu_list, ids);
	choice.is_narrow = choice.needs_check = choice.devices;
	if (ids && !n_nvidia && index_in(ids) >= 0) {
		nvml_list_gpus_narrow((unsigned int)index_in(ids));
		choice.is_narrow = true;
	}
	choice.devices = choice.devices ?: choose_vendor(request, gpu_list);
	return choice;
}

bool smi_choice_holds(const struct sample *sample, const struct gpu_list *gpu_list)
{
	for (size_t i = 0; i < gpu_list->n_entries; i++) {
		const struct gpu_entry *entry = &gpu_list->entries[i];

		if (!entry->selected)
			continue;

		const struct value *row = table_row(&sample->gpus, entry->row);
		/* Asking again would only take as long to fail again. */
		if (entry->state == GPU_IS_TIMEOUT || value_ok(&row[GPU_NVML_START_ERROR]))
			continue;
		if (!value_ok(&row[GPU_NVML_INDEX]) ||
		    row[GPU_NVML_INDEX].number != ordinal_of(entry, gpu_list))
			return false;
	}
	return true;
}

void smi_view_needs(const char *ids, struct field_set *fields)
{
	AUTO(freep) char *list = xstrdup(ids ?: "");
	struct pci_address address;

	field_set_add(fields, GPU_NVML_INDEX);
	field_set_add(fields, GPU_DRIVER_VERSION);
	smi_errors_needs(fields);
	for (char *rest = list, *id; (id = smi_next_item(&rest));) {
		if (index_in(id) < 0 && !pci_address_parse(id, &address)) {
			field_set_add(fields, GPU_UUID);
			field_set_add(fields, GPU_SERIAL);
		}
	}
}

const char *smi_uuid(char text[SMI_UUID_SIZE], const struct smi_gpu *gpu)
{
	const struct gpu *device = &gpu->entry->gpu;
	const struct pci_address *at = &device->address;

	if (gpu->is_nvidia)
		return value_ok(&gpu->row[GPU_UUID]) ? gpu->row[GPU_UUID].text : NULL;
	/* Not from the GPU's own id, which cannot be read while it sleeps, and so would change. */
	snprintf(text, SMI_UUID_SIZE, "GPU-%04x%04x-0000-8000-8%03x-%08" PRIx32 "%02x%02x",
		 device->vendor_id, device->device_id, at->function,
		 device->on_pci ? at->domain : text_hash(device->path), at->bus, at->device);
	return text;
}

static bool has_id(const struct smi_gpu *gpu, const char *id)
{
	char text[SMI_UUID_SIZE];
	struct pci_address address;

	if (pci_address_parse(id, &address))
		return gpu->entry->gpu.on_pci &&
		       pci_address_compare(&address, &gpu->entry->gpu.address) == 0;
	if (index_in(id) >= 0)
		return index_in(id) == gpu->index;
	if (!gpu->is_nvidia && strcasecmp(smi_uuid(text, gpu), id) == 0)
		return true;
	return value_text_is(&gpu->row[GPU_UUID], id) || value_text_is(&gpu->row[GPU_SERIAL], id);
}

/* Keeps the GPUs that IDS names. Returns whether each id named one. */
static bool keep_named(struct smi_view *view, const char *ids)
{
	AUTO(freep) bool *named = xcalloc(view->n_gpus, sizeof(*named));
	AUTO(freep) char *list = xstrdup(ids);
	size_t kept = 0;

	for (char *rest = list, *id; (id = smi_next_item(&rest));) {
		bool found = false;

		for (size_t i = 0; i < view->n_gpus; i++) {
			if (has_id(&view->gpus[i], id))
				found = named[i] = true;
		}
		if (!found)
			return false;
	}
	for (size_t i = 0; i < view->n_gpus; i++) {
		if (named[i])
			view->gpus[kept++] = view->gpus[i];
	}
	view->n_gpus = kept;
	return kept > 0;
}

static void add_gpu(struct smi_view *view, const struct gpu_entry *entry)
{
	struct smi_gpu gpu = {
		.entry = entry,
		.row = table_row(&view->sample->gpus, entry->row),
		.index = -1,
		.is_nvidia = is_nvidia(&entry->gpu),
	};

	if (gpu.is_nvidia && value_ok(&gpu.row[GPU_DRIVER_VERSION]))
		gpu.driver_branch = strtol(gpu.row[GPU_DRIVER_VERSION].text, NULL, 10);
	view->gpus = xreserve(view->gpus, &view->capacity, view->n_gpus + 1, sizeof(gpu));
	view->gpus[view->n_gpus++] = gpu;
}

static void gather_gpus(struct smi_view *view, const struct gpu_list *gpu_list, bool any_vendor)
{
	bool any_nvidia = false;

	for (size_t i = 0; i < gpu_list->n_entries; i++)
		any_nvidia |= gpu_list->entries[i].selected && is_nvidia(&gpu_list->entries[i].gpu);
	for (size_t i = 0; i < gpu_list->n_entries; i++) {
		const struct gpu_entry *entry = &gpu_list->entries[i];
		const bool fits = any_nvidia ? is_nvidia(&entry->gpu) : has_ordinal(&entry->gpu);

		if (entry->selected && (any_vendor || fits))
			add_gpu(view, entry);
	}
}

/* A container's sysfs has all the host's GPUs, but NVML and CUDA count only those it was given. */
static void drop_withheld(struct smi_view *view)
{
	size_t kept = 0;

	for (size_t i = 0; i < view->n_gpus; i++) {
		if (!view->gpus[i].is_nvidia ||
		    view->gpus[i].row[GPU_NVML_INDEX].state != VALUE_DENIED)
			view->gpus[kept++] = view->gpus[i];
	}
	view->n_gpus = kept;
}

static bool is_taken(const struct smi_view *view, int64_t index)
{
	for (size_t i = 0; i < view->n_gpus; i++) {
		if (view->gpus[i].index == index)
			return true;
	}
	return false;
}

static int compare_indexes(const void *a, const void *b)
{
	const struct smi_gpu *first = a, *second = b;

	return (first->index > second->index) - (first->index < second->index);
}

/* GPUs of several vendors have no common ordinals, and are simply counted. */
static void number_gpus(struct smi_view *view, const struct gpu_list *gpu_list, bool is_narrow)
{
	struct smi_gpu *const end = view->gpus + view->n_gpus;
	bool one_kind = true;
	int64_t unused = 0;

	for (const struct smi_gpu *gpu = view->gpus; gpu < end; gpu++)
		one_kind &= has_ordinal(&gpu->entry->gpu) &&
			    is_same_kind(&gpu->entry->gpu, &view->gpus[0].entry->gpu);
	for (struct smi_gpu *gpu = view->gpus; gpu < end && one_kind; gpu++) {
		if (gpu->is_nvidia && value_ok(&gpu->row[GPU_NVML_INDEX]))
			gpu->index = gpu->row[GPU_NVML_INDEX].number;
		else if (is_narrow && gpu->entry->gpu.library_index >= 0)
			gpu->index = gpu->entry->gpu.library_index;
		else if (is_narrow || !gpu->is_nvidia)
			gpu->index = ordinal_of(gpu->entry, gpu_list);
	}
	/* That leaves the NVIDIA GPUs that are asleep or lost too, which fill the gaps. */
	for (struct smi_gpu *gpu = view->gpus; gpu < end; gpu++) {
		if (gpu->index >= 0)
			continue;
		while (is_taken(view, unused))
			unused++;
		gpu->index = unused;
	}
	qsort(view->gpus, view->n_gpus, sizeof(*view->gpus), compare_indexes);
}

enum smi_exit smi_view_build(struct smi_view *view, const struct sample *sample,
			     const struct gpu_list *gpu_list, const char *ids,
			     const struct smi_choice *choice)
{
	enum smi_exit code;

	view->sample = sample;
	view->n_gpus = 0;
	gather_gpus(view, gpu_list, choice->any_vendor);
	code = smi_check_nvml(view);
	if (code != SMI_OK)
		return code;
	if (view->n_gpus == 0)
		return smi_no_devices(gpu_list);

	const struct value *first = view->gpus[0].row;
	drop_withheld(view);
	if (view->n_gpus == 0)
		return smi_all_withheld(first);

	number_gpus(view, gpu_list, choice->is_narrow);
	view->n_attached = view->n_gpus;
	if (choice->is_narrow && view->gpus[0].is_nvidia)
		view->n_attached = value_ok(&first[GPU_NVML_COUNT])
					   ? (size_t)first[GPU_NVML_COUNT].number
					   : gpu_list_count(gpu_list, &nvml_driver);
	return !ids || keep_named(view, ids) ? SMI_OK : smi_no_devices(&(struct gpu_list){ 0 });
}

void smi_view_free(struct smi_view *view)
{
	free(view->gpus);
}

const struct value *smi_instance(const struct smi_view *view, const struct smi_gpu *gpu,
				 size_t place)
{
	if (!gpu->is_nvidia || place >= gpu->entry->n_partition_rows)
		return NULL;
	return table_row(&view->sample->gpus, gpu->entry->row + 1 + place);
}
