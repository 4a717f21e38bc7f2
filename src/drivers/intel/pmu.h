/* SPDX-License-Identifier: MIT */
/* A group of system-wide perf counters, read together. Failures are negative errnos. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define PMU_EVENT_LIMIT 96

/* A zeroed PMU is closed. */
struct pmu {
	char dir[80];
	uint32_t type;
	int cpu;
	int fds[PMU_EVENT_LIMIT];
	size_t n_events;
};

/* As the kernel lays out a group. COUNTS are in the order in which they were added. */
struct pmu_counts {
	uint64_t n_events;
	uint64_t nanoseconds;
	uint64_t counts[PMU_EVENT_LIMIT];
};

/* -ENOENT also for a copy of a PMU under a sysroot: its numbers mean something else here. */
int pmu_find(struct pmu *pmu, const char *name);
int pmu_event_config(const struct pmu *pmu, const char *event, uint64_t *config);
/* Puts NUMBER into the bits of CONFIG that the PMU calls TERM. */
int pmu_set_term(const struct pmu *pmu, const char *term, uint64_t number, uint64_t *config);
/* Starts a counter, and returns its place. */
int pmu_add(struct pmu *pmu, uint64_t config);
int pmu_read(const struct pmu *pmu, struct pmu_counts *counts);
void pmu_close(struct pmu *pmu);
