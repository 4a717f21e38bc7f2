/* SPDX-License-Identifier: MIT */
/* The vertical axis of a plot, which runs between round numbers. */
#pragma once

#include "chart/series.h"
#include "model/unit.h"

struct scale {
	int64_t low;
	int64_t high; /* above LOW */
	int n_steps; /* each of which ends at a round number */
};

/* The shortest such axis that holds RANGE. */
struct scale scale_around(struct range range, enum unit unit);
/* Where VALUE lies on a scale of STEPS + 1 levels; 0 is the top. */
int scale_level(struct scale scale, int64_t value, int steps);
/* Into how many equal parts, at least one and else at most MOST, round ticks can cut SCALE. */
int scale_parts(struct scale scale, int most);
/* The value at tick NUMBER, from the bottom, of a scale in N_PARTS. */
int64_t scale_tick(struct scale scale, int number, int n_parts);
/* "250", not "250.00"; memory as "512MiB" or "16GiB". Returns TEXT. */
const char *scale_label(char text[NUMBER_SIZE], enum unit unit, int64_t value);
