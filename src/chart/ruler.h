/* SPDX-License-Identifier: MIT */
/* The marks of a time axis. Times within a year of the epoch count as elapsed, and not as dates. */
#pragma once

#include "chart/series.h"

#define RULER_TEXT_SIZE 96

struct ruler {
	struct time_range span;
	int width;
	int64_t step;
	int64_t next;
};

struct ruler_mark {
	int x;
	char label[RULER_TEXT_SIZE];
};

/* Chooses round local times whose labels fit in WIDTH, where a character takes CHAR_WIDTH. */
struct ruler ruler_start(struct time_range span, int width, int char_width);
/* Gives the marks from left to right, and false after the last. */
bool ruler_next(struct ruler *ruler, struct ruler_mark *mark);

/* The next of 2 ms, 5 ms, ... 15 s, 30 s, 1 min and so on. */
int64_t round_duration_after(int64_t step);

/* "2025-03-01 14:00:00". Returns TEXT. */
const char *time_describe(char text[RULER_TEXT_SIZE], int64_t time);
/* "2025-03-01 14:00:00 to 14:10:00 CET". Returns TEXT. */
const char *time_range_describe(char text[RULER_TEXT_SIZE], struct time_range span);
/* "250ms", "1.5s", "10m" or "2.5h". Returns TEXT. */
const char *duration_describe(char text[RULER_TEXT_SIZE], int64_t duration);
