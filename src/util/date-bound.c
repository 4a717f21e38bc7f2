/* SPDX-License-Identifier: MIT */
#include "util/date-bound.h"

#include <time.h>

#include "util/alloc.h"
#include "util/clock.h"
#include "util/date.h"
#include "util/message.h"
#include "util/parse.h"
#include "util/text.h"

/* A smaller bare number is more likely a duration without its unit than a time before 1973. */
#define LEAST_BARE_TIME (100000000 * SECOND)

static bool parse_unix_time(const char *text, int64_t *time)
{
	const bool marked = text[0] == '@';
	const char *rest;

	return parse_decimal(text + marked, SECOND, time, &rest) == 0 && *rest == '\0' &&
	       *time >= (marked ? 0 : LEAST_BARE_TIME);
}

static bool parse_age(const char *text, int64_t *age)
{
	char copy[64];

	if (!text_copy(copy, sizeof(copy), text + (text[0] == '-')))
		return false;

	char *ago = strstr(copy, " ago");
	if (ago && text_equal(ago, " ago"))
		*ago = '\0';
	return parse_duration(copy, 0, age) == 0 && *age >= 0;
}

/* Spells out the day of "14:30", "today" or "yesterday 22:00". Other text is copied. */
static char *with_day(const char *text, int64_t now)
{
	const char *yesterday = text_after(text, "yesterday");
	const char *rest = yesterday ?: text_after(text, "today");
	const time_t seconds = (time_t)(now / SECOND);
	struct tm day;

	if (!rest && text[strspn(text, "0123456789")] != ':')
		return xstrdup(text);
	localtime_r(&seconds, &day);
	day.tm_mday -= yesterday != NULL;
	timegm(&day);
	return xasprintf("%d-%02d-%02d%s%s", day.tm_year + 1900, day.tm_mon + 1, day.tm_mday,
			 rest ? "" : " ", rest ?: text);
}

static bool parse_date(const char *text, int64_t now, int64_t *time)
{
	AUTO(freep) char *whole = with_day(text, now);
	int64_t moments[2];
	struct date date;

	if (date_parse(whole, ORDER_UNKNOWN, &date) < 0 || date_moments(&date, moments) == 0)
		return false;
	*time = moments[0];
	return true;
}

bool time_limit_parse(const char *text, int64_t now, struct time_limit *limit)
{
	int64_t age = 0;

	*limit = (struct time_limit){ .given = true, .elapsed = text[0] == '+' };
	if (limit->elapsed)
		return parse_duration(text + 1, 0, &limit->time) == 0 && limit->time >= 0;
	if (text_equal(text, "now") || parse_age(text, &age)) {
		limit->time = MAX(now - age, 0);
		return true;
	}
	return parse_unix_time(text, &limit->time) || parse_date(text, now, &limit->time);
}

struct time_limit time_limit_require(const char *option, const char *text, int64_t now)
{
	struct time_limit limit = { 0 };

	if (text && !time_limit_parse(text, now, &limit))
		die(STATUS_USAGE,
		    "%s: '%s' is not a time; write 2025-03-01T14:30:00Z, '2025-03-01 14:30', 14:30, yesterday, 2h (ago), +30s (into the run) or @1740839400",
		    option, text);
	return limit;
}

int64_t time_limit_compare(const struct time_limit *limit, const struct stamp *stamp)
{
	if (!limit->given)
		return 0;
	if (limit->elapsed)
		return (stamp->elapsed + MILLISECOND / 2) / MILLISECOND - limit->time / MILLISECOND;
	return stamp->time / MILLISECOND - limit->time / MILLISECOND;
}
