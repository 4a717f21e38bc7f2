/* SPDX-License-Identifier: MIT */
/* Loading and starting NVML. Any thread of the helper may call these. */
#pragma once

#include <stdatomic.h>

#include "drivers/nvml/abi.h"
#include "drivers/nvml/codes.h"
#include "drivers/reading.h"

/* Filled by the first library_acquire(). What this driver's library lacks is NULL. */
struct nvml_api {
#define FUNCTION(symbol, ...) enum nvml_code (*symbol)(__VA_ARGS__);
#include "drivers/nvml/functions.def"
#undef FUNCTION
	size_t process_size_v3; /* of an entry in the _v3 process lists */
};

extern struct nvml_api nvml_api;

struct library_gpus {
	atomic_uint counted; /* when NVML last started */
	atomic_int count_failure; /* NVML's code, if it did not count them then */
	atomic_uint not_found; /* in sysfs, but not among those */
	/* By NVML's index: those that the library's listing got, each until a reading takes it. */
	_Atomic(struct nvml_device *) handles[64];
};

extern struct library_gpus library_gpus;

#define NVML(symbol, ...) \
	(nvml_api.symbol ? nvml_api.symbol(__VA_ARGS__) : NV_ERROR_FUNCTION_NOT_FOUND)

/*
 * Starts NVML unless it is running, which is slow: call it within driver_loading(). On failure
 * READING gets a note, and nothing is held.
 */
enum nvml_code library_acquire(struct reading *reading);
/* The driver's version, which is asked once after each start. TEXT holds NV_TEXT_SIZE + 1. */
enum nvml_code library_driver_version(char *text);
/* The last release shuts NVML down, which lets the GPUs sleep. */
void library_release(void);
/* Lets go, but leaves NVML running for whoever acquires it next. */
void library_hand_over(void);
