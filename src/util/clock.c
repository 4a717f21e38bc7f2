/* SPDX-License-Identifier: MIT */
#include "util/clock.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "util/platform.h"

static int64_t now(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return time.tv_sec * SECOND + time.tv_nsec / 1000;
}

int64_t clock_monotonic(void)
{
	return now(platform.awake_clock);
}

int64_t clock_boot(void)
{
	return now(platform.boot_clock);
}

int64_t clock_wall(void)
{
	return now(CLOCK_REALTIME);
}

static void format_timestamp(char text[TIMESTAMP_SIZE], int64_t wall, bool local)
{
	const int64_t fraction = (wall % SECOND + SECOND) % SECOND;
	const int64_t seconds = wall / SECOND - (wall % SECOND < 0);
	struct tm date = { 0 };
	char zone[16] = "Z";

	if (local && localtime_r(&(time_t){ seconds }, &date))
		snprintf(zone, sizeof(zone), "%c%02d:%02d", date.tm_gmtoff < 0 ? '-' : '+',
			 (int)(labs(date.tm_gmtoff) / 3600 % 100),
			 (int)(labs(date.tm_gmtoff) / 60 % 60));
	else
		gmtime_r(&(time_t){ seconds }, &date);

	if (snprintf(text, TIMESTAMP_SIZE, "%04d-%02d-%02dT%02d:%02d:%02d.%03d%s",
		     date.tm_year + 1900, date.tm_mon + 1, date.tm_mday, date.tm_hour, date.tm_min,
		     date.tm_sec, (int)(fraction / MILLISECOND), zone) < 0)
		text[0] = '\0';
}

const char *clock_format(char text[TIMESTAMP_SIZE], int64_t wall, bool local)
{
	/* Every row of a sample has the same time. */
	static _Thread_local struct {
		int64_t wall;
		bool local;
		char text[TIMESTAMP_SIZE];
	} last;

	if (!last.text[0] || last.wall != wall || last.local != local)
		format_timestamp(last.text, wall, local);
	last.wall = wall;
	last.local = local;
	return memcpy(text, last.text, TIMESTAMP_SIZE);
}
