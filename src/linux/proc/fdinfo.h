/* SPDX-License-Identifier: MIT */
/* The text of /proc/PID/fdinfo/N for a DRM or accel descriptor, on any driver. */
#pragma once

#include <stddef.h>

#include "model/gpu.h"
#include "model/value.h"

#define ENGINE_LIMIT 12
#define ENGINE_NAME_SIZE 28
/* Far beyond any real size, and small enough that sums cannot overflow. */
#define MEMORY_LIMIT (INT64_C(1) << 52)

enum engine_class {
	ENGINE_RENDER = 1 << 0,
	ENGINE_COMPUTE = 1 << 1,
	ENGINE_COPY = 1 << 2,
	ENGINE_DECODE = 1 << 3,
	ENGINE_ENCODE = 1 << 4,
	ENGINE_CODEC = 1 << 5, /* decodes and encodes */
	ENGINE_ENHANCE = 1 << 6,
	ENGINE_OTHER = 1 << 7,
};

#define ENGINES_VIDEO (ENGINE_DECODE | ENGINE_ENCODE | ENGINE_CODEC)
#define ENGINES_ALL (2 * ENGINE_OTHER - 1)

/* What an engine's BUSY is. */
enum engine_measure {
	MEASURE_NONE,
	MEASURE_SHARE, /* the load itself, as a percentage is stored */
	MEASURE_CYCLES_AT_PEAK, /* cycles; REFERENCE is the highest clock, in Hz */
	MEASURE_CYCLES, /* cycles; REFERENCE counts all cycles, busy or not */
	MEASURE_TIME, /* nanoseconds */
	MEASURE_GARBLED,
};

struct engine {
	char name[ENGINE_NAME_SIZE];
	enum engine_class class;
	enum engine_measure measure;
	uint32_t capacity; /* engines under this name; at least 1 */
	uint64_t busy;
	uint64_t reference;
};

enum memory_figure {
	MEMORY_USED,
	MEMORY_ALLOCATED,
	MEMORY_SHARED,
	MEMORY_SYSTEM_USED,
	MEMORY_SYSTEM_ALLOCATED,
	MEMORY_FIGURE_COUNT,
};

/* Has no pointers, so as to cross between processes. */
struct fdinfo {
	int64_t id; /* of the open file, unique on its device; -1 if there is none */
	int64_t pasid; /* amdgpu's name for the address space; 0 if there is none */
	bool has_address;
	struct pci_address address;
	bool shows_engines; /* not counting engines that amdgpu leaves out while at zero */
	struct value memory[MEMORY_FIGURE_COUNT];
	size_t n_engines;
	struct engine engines[ENGINE_LIMIT];
};

/* TEXT may be anything, and is overwritten. Unknown keys are skipped. */
void fdinfo_parse(char *text, struct fdinfo *info);
/* Adds a size to *SUM. An unsupported one changes nothing, and any other missing one spoils it. */
void memory_add(struct value *sum, struct value size);
