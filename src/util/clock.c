/* SPDX-License-Identifier: MIT */
#include "util/clock.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static int64_t now(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return time.tv_sec * SECOND + time.tv_nsec / 1000;
}

int64_t clock_monotonic(void)
{
	return now(CLOCK_MONOTONIC);
}

int64_t clock_boot(void)
{
	return now(CLOCK_BOOTTIME);
}

int64_t clock_wall(void)
{
	return now(CLOCK_REALTIME);
}

/* Rather than gmtime_r(), which reads the time zone file first. */
static struct tm calendar_utc(int64_t seconds)
{
	const int64_t of_day = (seconds % 86400 + 86400) % 86400;
	/* Counted from 1 March of the year 0, so that a leap day ends its year. */
	const int64_t days = (seconds - of_day) / 86400 + 719468;
	const int64_t era = (days >= 0 ? days : days - 146096) / 146097;
	const int64_t of_era = days - era * 146097;
	const int64_t year = (of_era - of_era / 1460 + of_era / 36524 - of_era / 146096) / 365;
	const int64_t of_year = of_era - (365 * year + year / 4 - year / 100);
	const int64_t month = (5 * of_year + 2) / 153;

	return (struct tm){
		.tm_year = era * 400 + year + (month >= 10) - 1900,
		.tm_mon = (month + 2) % 12,
		.tm_mday = of_year - (153 * month + 2) / 5 + 1,
		.tm_hour = of_day / 3600,
		.tm_min = of_day / 60 % 60,
		.tm_sec = of_day % 60,
	};
}

static void spell(char text[TIMESTAMP_SIZE], int64_t wall, bool local)
{
	const int64_t fraction = (wall % SECOND + SECOND) % SECOND;
	const int64_t seconds = wall / SECOND - (wall % SECOND < 0);
	struct tm date;
	char zone[16] = "Z";

	if (local && localtime_r(&(time_t){ seconds }, &date))
		snprintf(zone, sizeof(zone), "%c%02d:%02d", date.tm_gmtoff < 0 ? '-' : '+',
			 (int)(labs(date.tm_gmtoff) / 3600 % 100),
			 (int)(labs(date.tm_gmtoff) / 60 % 60));
	else
		date = calendar_utc(seconds);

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
		spell(last.text, wall, local);
	last.wall = wall;
	last.local = local;
	return memcpy(text, last.text, TIMESTAMP_SIZE);
}
