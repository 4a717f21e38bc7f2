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

/* Has no pointers, so as to cross from the helper. */
struct finding {
	enum result result;
	char text[640];
	char remedy[384];
};

/* What a check is given. A check of the whole machine has neither ENTRY nor ROW. */
struct check_input {
	const struct gpu_list *gpu_list;
	const struct gpu_entry *entry;
	const struct value *row;
	bool try_lock;
};

struct check {
	const char *name;
	void (*run)(const struct check_input *input, struct finding *finding);
	/* Whether the check concerns GPU; NULL for a check of the whole machine. Reads nothing. */
	bool (*concerns)(const struct gpu *gpu);
	bool loads_library;
};

PRINTF_LIKE(3, 4)
void finding_set(struct finding *finding, enum result result, const char *format, ...);
PRINTF_LIKE(2, 3) void finding_advise(struct finding *finding, const char *format, ...);
/* If the GPU is asleep, lost or silent, says that it was not examined and returns true. */
bool finding_unless_active(struct finding *finding, const struct check_input *input);

/* machine.c */
void check_gpus(const struct check_input *input, struct finding *finding);
void check_proc(const struct check_input *input, struct finding *finding);
/* binding.c */
void check_driver(const struct check_input *input, struct finding *finding);
void check_readings(const struct check_input *input, struct finding *finding);
void check_kernel(const struct check_input *input, struct finding *finding);
/* nodes.c */
void check_node(const struct check_input *input, struct finding *finding);
void check_kfd_node(const struct check_input *input, struct finding *finding);
/* health.c */
void check_state(const struct check_input *input, struct finding *finding);
void check_pcie(const struct check_input *input, struct finding *finding);
void check_ecc(const struct check_input *input, struct finding *finding);
void check_slowdown(const struct check_input *input, struct finding *finding);
void check_thermal(const struct check_input *input, struct finding *finding);
void check_link(const struct check_input *input, struct finding *finding);
void check_event(const struct check_input *input, struct finding *finding);
void check_health(const struct check_input *input, struct finding *finding);
/* missing.c */
void check_fields(const struct check_input *input, struct finding *finding);
/* amd.c */
void check_amd_profiler(const struct check_input *input, struct finding *finding);
/* apple.c */
void check_apple(const struct check_input *input, struct finding *finding);
/* intel.c */
void check_perf(const struct check_input *input, struct finding *finding);
void check_rapl(const struct check_input *input, struct finding *finding);
void check_intel_profiler(const struct check_input *input, struct finding *finding);
void check_intel_libraries(const struct check_input *input, struct finding *finding);
/* mali.c */
void check_mali_profiling(const struct check_input *input, struct finding *finding);
/* nvidia.c */
void check_nvml(const struct check_input *input, struct finding *finding);
void check_nvidia_profiler(const struct check_input *input, struct finding *finding);
