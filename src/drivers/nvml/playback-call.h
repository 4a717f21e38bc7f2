/* SPDX-License-Identifier: MIT */
/* One call to NVML, whatever its function: the key of its answer, and the bytes that it fills. */
#pragma once

#include "drivers/nvml/library.h"
#include "linux/answer.h"
#include "linux/sysroot.h"

#define ARGUMENT_LIMIT 8
/* What a damaged answer returns. NVML has no such code, so the reason is "invalid". */
#define NVML_CODE_DAMAGED ((enum nvml_code)1000)

enum argument_role {
	PARAMETER_NONE,
	/* These follow from the parameter's type. */
	PARAMETER_NUMBER,
	PARAMETER_NAME,
	PARAMETER_DEVICE,
	PARAMETER_NEW_DEVICE,
	PARAMETER_NEW_SAMPLE, /* of GPM, whose contents only the library knows */
	PARAMETER_METRICS, /* a request to GPM, about the sample that this thread took last */
	PARAMETER_OUTPUT,
	PARAMETER_TEXT, /* the next argument is its size */
	/* These come from the table of shapes, by these letters. */
	PARAMETER_IGNORED = 'i',
	PARAMETER_BYTES = 'b', /* an array; the next argument is its size in bytes */
	PARAMETER_WORDS = 'w', /* an array; the argument before is its number of entries */
	PARAMETER_COUNT = 'c', /* the room in the list, and afterwards the number of its entries */
	PARAMETER_LIST = 'l',
	PARAMETER_FIELDS = 'f', /* field values; the argument before is their number */
};

struct nvml_argument {
	enum argument_role role;
	void *pointer;
	uint64_t number;
	size_t size; /* of what POINTER points to, or of one entry */
	size_t input_size; /* how much of that the caller fills */
};

/* Set the first three, and zero the rest. */
struct nvml_call {
	const char *name;
	struct nvml_argument arguments[ARGUMENT_LIMIT];
	const struct nvml_api *library; /* the functions that answer; NULL if a snapshot does */

	char key[PATH_SIZE];
	unsigned int *count;
	unsigned int room; /* *COUNT before the call */
	/* The field values or GPM metrics that are asked for, if any. */
	const struct nvml_argument *fields;
	size_t n_fields;
};

void nvml_call_begin(struct nvml_call *call);
/* Fills the outputs from the sysroot's answer, and returns its code. */
enum nvml_code nvml_call_play(const struct nvml_call *call, bool damaged);
/* The same from ANSWER. */
enum nvml_code nvml_call_fill(const struct nvml_call *call, const struct answer *answer);
/* Keeps the answer if a snapshot is being taken. Returns CODE. */
enum nvml_code nvml_call_end(const struct nvml_call *call, enum nvml_code code);
