/* SPDX-License-Identifier: MIT */
/* One GPU inside a helper: its driver's state, and the order in which it is read. */
#pragma once

#include "drivers/driver.h"
#include "live/job.h"

/* Zeroed, it has seen no GPU yet. */
struct gpu_reader {
	const struct driver *driver;
	struct device device;
	unsigned int generation;
	bool was_lost;
	bool is_reading; /* the driver may hold what keeps the GPU awake */
	int64_t time_suspended; /* by the whole machine, as of the last job */
};

/* Does the slot's job, and may block for ever. Leaves ANSWERED to the caller. */
void gpu_reader_serve(struct gpu_reader *reader, struct job_slot *slot);
