/* SPDX-License-Identifier: MIT */
/* One thing that doctor looks at. Checks run in a helper, so they may block or load a library. */
#pragma once

#include "live/gpu-list.h"
#include "model/value.h"

enum result {
	RESULT_NONE, /* the check has nothing to say here, and gets no row */
	RESULT_OK,
	RESULT_UNKNOWN,
	RESULT_WARNING, /* a limit that may be intended, or that only a profiler meets */
	RESULT_FAULT,
};

/* It has no pointers, since it crosses from the helper. */
struct verdict {
	enum result result;
	char finding[640];
	char remedy[384];
};

/* What a check is given. One of the whole machine has neither MEMBER nor ROW. */
struct exam {
	const struct roster *roster;
	const struct member *member;
	const struct value *row;
	bool try_lock;
};

struct check {
	const char *name;
	void (*run)(const struct exam *exam, struct verdict *verdict);
	/* Whether it concerns that GPU; NULL for a check of the whole machine. Reads nothing. */
	bool (*concerns)(const struct gpu *gpu);
	bool loads_library;
};

PRINTF_LIKE(3, 4)
void verdict_set(struct verdict *verdict, enum result result, const char *format, ...);
PRINTF_LIKE(2, 3) void verdict_advise(struct verdict *verdict, const char *format, ...);
/* If the GPU is asleep, lost or silent, says that it was not examined and returns true. */
bool verdict_unless_active(struct verdict *verdict, const struct exam *exam);

/* machine.c */
void check_gpus(const struct exam *exam, struct verdict *verdict);
void check_proc(const struct exam *exam, struct verdict *verdict);
/* binding.c */
void check_driver(const struct exam *exam, struct verdict *verdict);
void check_kernel(const struct exam *exam, struct verdict *verdict);
/* nodes.c */
void check_node(const struct exam *exam, struct verdict *verdict);
void check_kfd_node(const struct exam *exam, struct verdict *verdict);
/* health.c */
void check_state(const struct exam *exam, struct verdict *verdict);
void check_pcie(const struct exam *exam, struct verdict *verdict);
void check_ecc(const struct exam *exam, struct verdict *verdict);
/* amd.c */
void check_amd_profiler(const struct exam *exam, struct verdict *verdict);
/* intel.c */
void check_perf(const struct exam *exam, struct verdict *verdict);
void check_rapl(const struct exam *exam, struct verdict *verdict);
void check_intel_profiler(const struct exam *exam, struct verdict *verdict);
void check_intel_libraries(const struct exam *exam, struct verdict *verdict);
/* mali.c */
void check_mali_profiling(const struct exam *exam, struct verdict *verdict);
/* nvidia.c */
void check_nvml(const struct exam *exam, struct verdict *verdict);
void check_nvidia_profiler(const struct exam *exam, struct verdict *verdict);
