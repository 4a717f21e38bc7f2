/* SPDX-License-Identifier: MIT */
/*
 * What a driver found out about one GPU at one moment. It has no pointers, since it crosses
 * from a helper to the main process in shared memory.
 *
 * A driver tries its sources for a field from best to worst. The first value stays; until there
 * is one, the first reason other than "unsupported" does. SOURCE is what `gpuq fields -d` shows:
 * the file or call, and any caveat.
 */
#pragma once

#include "drivers/link.h"
#include "model/schema.h"
#include "model/throttle.h"
#include "model/value.h"
#include "util/macros.h"

#define PARTITION_LIMIT 16
#define CELL_TEXT_LIMIT 1024 /* longer text is cut */
#define VENDOR_PROCESS_LIMIT 1024

/* For a text field, NUMBER is an offset into the reading's TEXT. */
struct cell {
	int64_t number;
	uint16_t source; /* an offset into TEXT; 0 for none */
	int16_t error; /* as in struct value */
	uint8_t state; /* an enum value_state */
	bool tried;
};

enum process_kind {
	KIND_COMPUTE = 1 << 0,
	KIND_GRAPHICS = 1 << 1,
	KIND_VIDEO = 1 << 2,
	KIND_MPS = 1 << 3,
};

/* NVIDIA samples one process at a time, so on a shared GPU a busy one's turn can be 9 s ago. */
#define LOAD_SPAN (10 * SECOND)

/* A process as a vendor's library lists it, once. Its pid may be from another namespace. */
struct vendor_process {
	int32_t pid;
	uint32_t kinds;
	int32_t partition; /* -1 without MIG, as are the next two */
	int32_t mig_gi;
	int32_t mig_ci;
	bool unsampled; /* its loads are 0 because a GPU at work had no sample of it in LOAD_SPAN */
	/* Numbers only, so these values hold no pointers. */
	struct value memory;
	struct value util;
	struct value util_mem;
	struct value util_encode;
	struct value util_decode;
};

enum reading_extra {
	WANT_SOURCES = 1 << 0,
	WANT_PARTITIONS = 1 << 1,
	WANT_PROCESSES = 1 << 2,
	WANT_PROCESS_LOAD = 1 << 3,
};

struct reading {
	struct field_set wanted;
	unsigned int extras;

	/* VALUE_OK, or the reason for every field that was not tried. */
	enum value_state outcome;
	uint16_t note; /* an offset into TEXT; 0 for none */
	uint16_t text_length;
	uint32_t n_partitions;
	uint32_t n_processes;
	uint32_t n_links;
	uint32_t n_peers;
	/* VALUE_OK if PROCESSES is the whole list; unsupported where /proc is the only source. */
	enum value_state processes_state;
	/* The library's code, if it listed neither the GPU's processes nor every partition's. */
	int processes_error;
	int64_t energy_time; /* when the energy, or else the power, came; on the monotonic clock */
	/* An upper bound that stands for util if neither the driver nor the clients give it. */
	struct value load_bound;
	bool load_began; /* a source of load was opened only in this reading */

	struct cell cells[GPU_FIELD_COUNT];
	char text[16384];
	struct cell partitions[PARTITION_LIMIT][GPU_FIELD_COUNT];
	struct vendor_process processes[VENDOR_PROCESS_LIMIT];
	struct link links[GPU_LINK_LIMIT]; /* filled for the links.* fields */
	struct peer peers[GPU_PEER_LIMIT]; /* filled for GPU_PEERS_LISTED */
};

/* A reading must be zeroed at first. It is too large for a stack, but little of it is touched. */
void reading_start(struct reading *reading, const struct field_set *wanted, unsigned int extras);

/* Whether FIELD was asked for and has no value yet. Read nothing for a field that was not. */
bool reading_wants(const struct reading *reading, enum gpu_field field);
/* The same for any field from FIRST to LAST. */
bool reading_wants_any(const struct reading *reading, enum gpu_field first, enum gpu_field last);

/* These ignore a field that is not wanted. A number that no GPU could give becomes invalid. */
void reading_set(struct reading *reading, enum gpu_field field, int64_t number, const char *source);
void reading_set_text(struct reading *reading, enum gpu_field field, const char *text,
		      const char *source);
void reading_fail(struct reading *reading, enum gpu_field field, enum value_state reason,
		  const char *source);
/* reading_set() or reading_fail(), as a numeric VALUE says. */
void reading_put(struct reading *reading, enum gpu_field field, struct value value,
		 const char *source);
/* Sets both throttle and throttle.detail. */
void reading_set_throttle(struct reading *reading, const struct throttle *throttle,
			  const char *source);

/* The whole GPU cannot be read: REASON stands for every field not yet tried. */
void reading_give_up(struct reading *reading, enum value_state reason);
/* A cause that the user should hear of. It goes to stderr once. */
PRINTF_LIKE(2, 3) void reading_note(struct reading *reading, const char *format, ...);

/* Adds the partition with that NUMBER. Returns its place, or -1 past the limit. */
int reading_add_partition(struct reading *reading, int number);
/* Sets a field of it, wanted or not. Text is copied. */
void reading_put_partition(struct reading *reading, int place, enum gpu_field field,
			   struct value value);

/* For whoever receives the reading. Text points into it, and is not yet printable. */
struct value reading_value(const struct reading *reading, const struct cell *cells,
			   enum gpu_field field);
/* The text at OFFSET, or NULL for none. */
const char *reading_text(const struct reading *reading, int64_t offset);
