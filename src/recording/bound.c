/* SPDX-License-Identifier: MIT */
#include "recording/bound.h"

#include <ctype.h>
#include <strings.h>
#include <time.h>

#include "sys/clock.h"
#include "sys/message.h"
#include "sys/parse.h"
#include "sys/text.h"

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

/* Each of these returns what follows its part of a date, or NULL. */

static const char *parse_day(const char *text, struct tm *tm)
{
	const char *rest = text_after(text, "today");
	struct tm day = { 0 };

	if (rest)
		return rest;
	rest = text_after(text, "yesterday");
	if (rest) {
		tm->tm_mday--;
		return rest;
	}
	rest = strptime(text, "%Y-%m-%d", &day) ?: strptime(text, "%Y/%m/%d", &day);
	if (!rest || day.tm_year < 70)
		return NULL;
	*tm = day;
	/* This makes February 30 a day in March. */
	timegm(&day);
	return day.tm_mon == tm->tm_mon ? rest : NULL;
}

static const char *parse_time_of_day(const char *text, struct tm *tm, int64_t *seconds)
{
	const char *rest = strptime(text, "%H:%M", tm);

	if (!rest || *rest != ':')
		return rest;
	if (!isdigit((unsigned char)rest[1]) || parse_decimal(rest + 1, SECOND, seconds, &rest) < 0)
		return NULL;
	return *seconds < 61 * SECOND ? rest : NULL;
}

static bool parse_zone(const char *text, int64_t *offset)
{
	struct tm zone = { 0 };

	text += *text == ' ';
	if (strcasecmp(text, "Z") != 0 && strcasecmp(text, "UTC") != 0) {
		const char *rest = strptime(text, "%z", &zone);

		if (!rest || *rest)
			return false;
	}
	*offset = zone.tm_gmtoff;
	return true;
}

static bool parse_date(const char *text, int64_t now, int64_t *time)
{
	const time_t today = (time_t)(now / SECOND);
	int64_t seconds = 0, offset = 0;
	struct tm tm;

	localtime_r(&today, &tm);
	tm.tm_hour = tm.tm_min = tm.tm_sec = 0;

	const char *rest = parse_day(text, &tm);
	if (!rest)
		rest = parse_time_of_day(text, &tm, &seconds);
	else if (*rest && strchr("Tt _", *rest))
		rest = parse_time_of_day(rest + 1, &tm, &seconds) ?: rest;
	if (!rest || (*rest && !parse_zone(rest, &offset)))
		return false;
	tm.tm_isdst = -1;
	*time = ((*rest ? timegm(&tm) : mktime(&tm)) - offset) * SECOND + seconds;
	return true;
}

bool bound_parse(const char *text, int64_t now, struct bound *bound)
{
	int64_t age = 0;

	*bound = (struct bound){ .given = true, .elapsed = text[0] == '+' };
	if (bound->elapsed)
		return parse_duration(text + 1, 0, &bound->time) == 0 && bound->time >= 0;
	if (text_equal(text, "now") || parse_age(text, &age)) {
		bound->time = MAX(now - age, 0);
		return true;
	}
	return parse_unix_time(text, &bound->time) || parse_date(text, now, &bound->time);
}

struct bound bound_require(const char *option, const char *text, int64_t now)
{
	struct bound bound = { 0 };

	if (text && !bound_parse(text, now, &bound))
		die(STATUS_USAGE,
		    "%s: '%s' is not a time; write 2025-03-01T14:30:00Z, '2025-03-01 14:30', 14:30, yesterday, 2h (ago), +30s (into the run) or @1740839400",
		    option, text);
	return bound;
}

int64_t bound_compare(const struct bound *bound, const struct stamp *stamp)
{
	if (!bound->given)
		return 0;
	if (bound->elapsed)
		return (stamp->elapsed + MILLISECOND / 2) / MILLISECOND - bound->time / MILLISECOND;
	return stamp->time / MILLISECOND - bound->time / MILLISECOND;
}
