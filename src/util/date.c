/* SPDX-License-Identifier: MIT */
#include "util/date.h"

#include <ctype.h>
#include <errno.h>
#include <strings.h>
#include <time.h>

#include "util/alloc.h"
#include "util/clock.h"
#include "util/message.h"
#include "util/parse.h"
#include "util/text.h"

struct civil {
	int year, month, day;
	int64_t time_of_day;
	bool either_order; /* DAY and MONTH may be the other way round */
};

static const char month_names[][10] = { "january",   "february", "march",    "april",
					"may",	     "june",	 "july",     "august",
					"september", "october",	 "november", "december" };
static const char day_names[][10] = { "monday", "tuesday",  "wednesday", "thursday",
				      "friday", "saturday", "sunday" };

/* Each take_ function moves *AT past what it took, and only then returns other than 0. */

static bool take_word(const char **at, const char *word)
{
	const size_t length = strlen(word);

	if (strncasecmp(*at, word, length) != 0)
		return false;
	*at += length;
	return true;
}

static void skip_any(const char **at, const char *characters)
{
	*at += strspn(*at, characters);
}

/* Returns the number of digits, which is at most LIMIT. */
static int take_digits(const char **at, int limit, int *number)
{
	int count = 0;

	for (*number = 0; count < limit && isdigit((unsigned char)**at); count++)
		*number = *number * 10 + *(*at)++ - '0';
	return count;
}

/* One of NAMES, whole or cut to three letters or more. Returns its place from 1. */
static int take_name(const char **at, const char names[][10], size_t n_names)
{
	size_t length = 0;

	while (isalpha((unsigned char)(*at)[length]))
		length++;
	for (size_t i = 0; i < n_names && length >= 3; i++) {
		if (strncasecmp(*at, names[i], length) == 0) {
			*at += length;
			return i + 1;
		}
	}
	return 0;
}

static bool take_year(const char **at, int *year)
{
	const int digits = take_digits(at, 4, year);

	if (digits == 2)
		*year += 2000;
	return digits == 2 || digits == 4;
}

static bool take_fraction(const char **at, int64_t *fraction)
{
	if ((**at != '.' && **at != ',') || !isdigit((unsigned char)(*at)[1]))
		return false;
	(*at)++;
	for (int64_t worth = SECOND / 10; isdigit((unsigned char)**at); worth /= 10)
		*fraction += (*(*at)++ - '0') * worth;
	return true;
}

static bool take_time(const char **at, struct civil *civil, struct date *date)
{
	int hour, minute, second = 0;

	if (!take_digits(at, 2, &hour) || !take_word(at, ":") || take_digits(at, 2, &minute) != 2)
		return false;
	if (take_word(at, ":")) {
		if (take_digits(at, 2, &second) != 2)
			return false;
		date->has_fraction = take_fraction(at, &civil->time_of_day);
	}
	skip_any(at, " ");

	const bool afternoon = take_word(at, "pm");

	if (afternoon || take_word(at, "am")) {
		if (hour < 1 || hour > 12)
			return false;
		hour = hour % 12 + (afternoon ? 12 : 0);
	}
	civil->time_of_day += hour * HOUR + minute * MINUTE + second * SECOND;
	return hour < 24 && minute < 60 && second <= 60;
}

/* Returns false only for one that is malformed. */
static bool take_any_offset(const char **at, struct date *date)
{
	int hours, minutes = 0;

	skip_any(at, " ");
	date->has_offset = take_word(at, "z") || take_word(at, "utc") || take_word(at, "gmt");

	const bool west = take_word(at, "-");

	if (!west && !take_word(at, "+"))
		return true;
	if (!take_digits(at, 2, &hours))
		return false;
	if ((take_word(at, ":") || isdigit((unsigned char)**at)) &&
	    take_digits(at, 2, &minutes) != 2)
		return false;
	date->has_offset = true;
	date->offset = (hours * HOUR + minutes * MINUTE) * (west ? -1 : 1);
	return hours < 24 && minutes < 60;
}

static bool take_any_time(const char **at, struct civil *civil, struct date *date)
{
	if (!**at)
		return true;
	if (!strchr("Tt ,_", **at))
		return false;
	skip_any(at, "Tt ,_");
	return take_time(at, civil, date) && take_any_offset(at, date);
}

/* After the month's name: "14, 2026 8:12", or date(1)'s "14 08:12:53 UTC 2026". */
static bool take_rest_after_month(const char **at, struct civil *civil, struct date *date)
{
	skip_any(at, " .-");
	if (!take_digits(at, 2, &civil->day))
		return false;
	skip_any(at, " ,-");
	if ((*at)[strspn(*at, "0123456789")] != ':')
		return take_year(at, &civil->year) && take_any_time(at, civil, date);
	if (!take_time(at, civil, date) || !take_any_offset(at, date))
		return false;
	skip_any(at, " ");
	return take_digits(at, 4, &civil->year) == 4;
}

static bool take_day_from_number(const char **at, struct civil *civil)
{
	int first;
	const int digits = take_digits(at, 4, &first);
	const char separator[] = { **at, '\0' };

	if (!digits || digits == 3 || !*separator || !strchr("-/. ", *separator))
		return false;
	(*at)++;
	skip_any(at, " ");

	const int named = take_name(at, month_names, ARRAY_SIZE(month_names));

	civil->month = named;
	if (named)
		skip_any(at, "-/. ");
	else if (!take_digits(at, 2, &civil->month) || !take_word(at, separator))
		return false;
	skip_any(at, " ");
	if (digits == 4) {
		civil->year = first;
		return take_digits(at, 2, &civil->day);
	}
	civil->day = first;
	/* Nobody who writes dots puts the month first. */
	civil->either_order = !named && *separator != '.';
	return take_year(at, &civil->year);
}

static bool take_date(const char **at, struct civil *civil, struct date *date)
{
	if (take_name(at, day_names, ARRAY_SIZE(day_names)))
		skip_any(at, " ,.");
	civil->month = take_name(at, month_names, ARRAY_SIZE(month_names));
	if (civil->month)
		return take_rest_after_month(at, civil, date);
	return take_day_from_number(at, civil) && take_any_time(at, civil, date);
}

static int settle_order(struct civil *civil, enum date_order order, struct date *date)
{
	const int first = civil->day, second = civil->month;

	if (!civil->either_order || first == second)
		return 0;
	if (first > 12 || second > 12)
		order = date->order = first > 12 ? ORDER_DAY_FIRST : ORDER_MONTH_FIRST;
	if (order == ORDER_MONTH_FIRST) {
		civil->month = first;
		civil->day = second;
	}
	return order == ORDER_UNKNOWN ? -ENOTUNIQ : 0;
}

int date_parse(const char *text, enum date_order order, struct date *date)
{
	struct civil civil = { 0 };
	struct date parsed = { 0 };

	if (!take_date(&text, &civil, &parsed) || *text || civil.year < 1970 || !civil.day ||
	    !civil.month)
		return -EINVAL;

	const int error = settle_order(&civil, order, &parsed);

	if (error)
		return error;

	struct tm tm = { .tm_year = civil.year - 1900,
			 .tm_mon = civil.month - 1,
			 .tm_mday = civil.day };
	const time_t midnight = timegm(&tm);

	/* timegm() takes 30 February for a day in March. */
	if (midnight < 0 || tm.tm_mon != civil.month - 1)
		return -EINVAL;
	parsed.clock = midnight * SECOND + civil.time_of_day;
	*date = parsed;
	return 0;
}

static int64_t local_offset(int64_t moment)
{
	const time_t seconds = moment / SECOND;
	struct tm tm;

	return localtime_r(&seconds, &tm) ? tm.tm_gmtoff * SECOND : 0;
}

int date_moments(const struct date *date, int64_t moments[2])
{
	if (date->has_offset) {
		moments[0] = date->clock - date->offset;
		return 1;
	}

	/* mktime() would pick one in silence, and looks at the zone's file on every call. */
	const int64_t before = local_offset(date->clock - DAY);
	const int64_t after = local_offset(date->clock + DAY);
	int count = 0;

	if (before == after || local_offset(date->clock - before) == before)
		moments[count++] = date->clock - before;
	if (before != after && local_offset(date->clock - after) == after)
		moments[count++] = date->clock - after;
	return count;
}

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
