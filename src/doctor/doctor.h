/* SPDX-License-Identifier: MIT */
/*
 * Runs every check, and makes rows of the findings. commands/doctor.c takes one sample with the
 * fields of doctor_needs(), then calls doctor_examine() in the main process. doctor.c goes through
 * its table of checks, first for the machine and then for each GPU, and runs each in a helper,
 * within a deadline. Where a rule of health has a finding, that takes the check's place. prose.c
 * words the rows for a terminal. The other files hold the checks; check.c and host.c serve them.
 */
#pragma once

#include "live/gpu-list.h"
#include "model/table.h"
#include "util/status.h"

enum doctor_field {
	DOCTOR_FIELDS_FOLLOW = SAMPLE_FIELD_COUNT - 1,
#define FIELD(id, ...) DOCTOR_##id,
#include "doctor/fields.def"
#undef FIELD
	DOCTOR_FIELD_COUNT
};

struct doctor_request {
	const struct gpu_list *gpu_list;
	const struct table *gpus; /* a sample with the fields of doctor_needs() */
	int64_t deadline;
	bool try_lock;
};

const struct schema *doctor_schema(void);
/* Adds the GPU fields that the checks look at. */
void doctor_needs(struct field_set *fields);
/* Adds rows to FINDINGS. Returns the status that the findings call for. */
enum status doctor_examine(const struct doctor_request *request, struct table *findings);
