/* SPDX-License-Identifier: MIT */
/*
 * Apple's GPUs under macOS. apple.c puts questions to the helper of darwin/frameworks.h, or to a
 * snapshot, and counters.c and clients.c turn the larger answers into readings. A snapshot may
 * come from anyone, so every type is checked.
 */
#pragma once

#include <jansson.h>

#include "drivers/common/rate.h"
#include "drivers/driver.h"
#include "linux/helper.h"

#define CLOCK_LIMIT 64

struct apple_client {
	int32_t pid;
	size_t n_queues;
	struct value busy; /* nanoseconds */
	struct rate rate;
};

struct apple {
	struct helper helper;
	bool knows_clocks;
	enum value_state clocks_state;
	size_t n_clocks;
	int64_t clocks[CLOCK_LIMIT]; /* entry N is of state PN; not sorted */
	size_t n_clients;
	struct apple_client clients[VENDOR_PROCESS_LIMIT];
};

/* The answer, to be released. Without one, sets REASON and leaves a note in READING. */
json_t *apple_ask(struct apple *apple, struct reading *reading, const char *question,
		  enum value_state *reason);
/* Unsupported for NULL, and invalid for anything but a whole number that is not negative. */
struct value apple_number(const json_t *json);

void apple_read_clocks(struct apple *apple, struct reading *reading);
void apple_read_energy(struct apple *apple, struct reading *reading);
void apple_read_clients(struct apple *apple, struct reading *reading);
