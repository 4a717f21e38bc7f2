/* SPDX-License-Identifier: MIT */
/* What amdgpu says of a GPU without waking it. */
#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <pthread.h>

#include "drivers/amdgpu/amdgpu.h"
#include "drivers/common/pci-names.h"
#include "util/parse.h"
#include "util/text.h"

#define KFD_SOURCE KFD_DIRECTORY "/topology"

/* Every GPU needs the whole topology to find itself in it, so they share one reading. */
static struct {
	pthread_mutex_t lock;
	struct kfd_topology topology;
	struct value generation;
} shared = { .lock = PTHREAD_MUTEX_INITIALIZER };

void amd_find_nodes(struct device *device, struct amd_nodes *nodes)
{
	const struct value generation = device_read_number(device, KFD_SOURCE "/generation_id", 1);

	pthread_mutex_lock(&shared.lock);
	if (!value_ok(&generation) || !value_ok(&shared.generation) ||
	    generation.number != shared.generation.number) {
		kfd_topology_free(&shared.topology);
		kfd_topology_read(&shared.topology);
		shared.generation = generation;
	}
	nodes->count = 0;
	nodes->state = shared.topology.n_denied ? VALUE_DENIED : VALUE_UNSUPPORTED;
	for (size_t i = 0; i < shared.topology.n_nodes && nodes->count < PARTITION_LIMIT; i++)
		if (pci_address_compare(&shared.topology.nodes[i].address, &device->gpu.address) ==
		    0)
			nodes->at[nodes->count++] = shared.topology.nodes[i];
	pthread_mutex_unlock(&shared.lock);
}

const char *amd_format_uuid(char text[AMD_WORD_SIZE], uint64_t unique_id)
{
	snprintf(text, AMD_WORD_SIZE, "GPU-%016" PRIx64, unique_id);
	return text;
}

const char *amd_format_target(char text[AMD_WORD_SIZE], uint32_t target)
{
	snprintf(text, AMD_WORD_SIZE, "gfx%" PRIu32 "%" PRIx32 "%" PRIx32, target / 10000,
		 target / 100 % 100, target % 100);
	return text;
}

/* A board that has no such text leaves the file empty. */
static const char *read_text(struct device *device, struct reading *reading, enum gpu_field field,
			     const char *file)
{
	const char *text;
	int error;

	if (!reading_wants(reading, field))
		return NULL;
	error = device_read_text(device, file, &text);
	if (error < 0)
		reading_fail(reading, field, device_reason(error == -EBADMSG ? -ENOENT : error),
			     file);
	return error < 0 ? NULL : text;
}

static void peek_text(struct device *device, struct reading *reading, enum gpu_field field,
		      const char *file)
{
	const char *text = read_text(device, reading, field, file);

	if (!text)
		return;
	/* A blank or damaged EEPROM gives raw bytes. */
	for (const char *c = text; *c; c++) {
		if (!isprint((unsigned char)*c)) {
			reading_fail(reading, field, VALUE_INVALID, file);
			return;
		}
	}
	reading_set_text(reading, field,
			 field == GPU_NAME ? product_without_vendor(VENDOR_AMD, text) : text, file);
}

static void peek_topology(struct device *device, struct reading *reading)
{
	char word[AMD_WORD_SIZE];
	struct amd_nodes nodes;

	amd_find_nodes(device, &nodes);
	if (nodes.count > 0 && nodes.at[0].target)
		reading_set_text(reading, GPU_ARCH, amd_format_target(word, nodes.at[0].target),
				 KFD_SOURCE);
	else
		reading_fail(reading, GPU_ARCH, nodes.count ? VALUE_UNSUPPORTED : nodes.state,
			     KFD_SOURCE);
	/* A partition has the GPU's id only where all of them have. */
	if (nodes.count > 0 && nodes.at[0].unique_id &&
	    (nodes.at[0].partition < 0 ||
	     (nodes.count > 1 && nodes.at[0].unique_id == nodes.at[1].unique_id)))
		reading_set_text(reading, GPU_UUID, amd_format_uuid(word, nodes.at[0].unique_id),
				 KFD_SOURCE);
}

static void peek_unique_id(struct device *device, struct reading *reading)
{
	const char *text = read_text(device, reading, GPU_UUID, "unique_id");
	char word[AMD_WORD_SIZE];
	uint64_t id;

	if (!text)
		return;
	if (parse_hex(text, &id) < 0)
		reading_fail(reading, GPU_UUID, VALUE_INVALID, "unique_id");
	else if (id)
		reading_set_text(reading, GPU_UUID, amd_format_uuid(word, id), "unique_id");
}

void amd_peek_identity(struct device *device, struct reading *reading)
{
	if (reading_wants(reading, GPU_ARCH) || reading_wants(reading, GPU_UUID))
		peek_topology(device, reading);
	peek_unique_id(device, reading);
	peek_text(device, reading, GPU_SERIAL, "serial_number");
	peek_text(device, reading, GPU_NAME, "product_name");
	peek_text(device, reading, GPU_VBIOS, "vbios_version");
}
