/* SPDX-License-Identifier: MIT */
/* Numbered steps that may block, done one after another in a helper, each within a deadline. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "linux/helper.h"

/* Set the first three, and zero the rest. The helper sees CONTEXT as it was when it started. */
struct errand {
	void (*step)(const void *context, size_t number, void *answer);
	const void *context;
	size_t answer_size; /* above 0; STEP gets that many bytes, zeroed */

	struct helper helper;
};

/*
 * Returns 0 and the step's ANSWER, or a negative errno: -ETIMEDOUT, or -EPIPE if the helper died.
 * After a failure the next step gets a new helper.
 */
int errand_do(struct errand *errand, size_t number, void *answer, int64_t deadline);
void errand_end(struct errand *errand);
