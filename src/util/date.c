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

#define DIGITS "0123456789"

/*
 * The fields are strptime()'s, but %T stands for any time with its offset. '-' is one of "-/. ",
 * the same one both times, and brackets hold characters that may come in any number.
 */
static const char *const formats[] = {
	"%Y-%m-%d",	    "%Y-%b[-/. ]%d",	     "%d-%b[-/. ]%Y",
	"%b[ .-]%d[ ,-]%Y", "%b[ .-]%d[ ,-]%T[ ]%Y", /* date(1) */
};

struct parsed_date {
	struct tm tm;
	int64_t fraction;
	char separator;
	bool has_time;
	struct date date;
};

/* Each take_ function moves *AT past what it took. */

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

/* From LEAST to MOST digits. Alone, strptime() would take the 5 of a cut 53 for the seconds. */
static bool take_number(const char **at, const char *field, size_t least, size_t most,
			struct tm *tm)
{
	const char *start = *at;

	while ((size_t)(*at - start) < most && isdigit((unsigned char)**at))
		(*at)++;
	return (size_t)(*at - start) >= least && strptime(start, field, tm) == *at;
}

/* The name of a month or a weekday, whole or cut to three letters or more: "Sept". */
static bool take_name(const char **at, bool of_month, struct tm *tm)
{
	size_t length = 0;
	char whole[16];

	while (isalpha((unsigned char)(*at)[length]))
		length++;
	if (!length || !strptime(*at, of_month ? "%B" : "%A", tm) ||
	    !strftime(whole, sizeof(whole), of_month ? "%B" : "%A", tm) ||
	    strncasecmp(*at, whole, length) != 0)
		return false;
	*at += length;
	return true;
}

static bool take_year(const char **at, bool may_be_short, struct tm *tm)
{
	if (!may_be_short || strspn(*at, DIGITS) != 2)
		return take_number(at, "%Y", 4, 4, tm) && tm->tm_year >= 70;
	take_number(at, "%y", 2, 2, tm);
	tm->tm_year = 100 + tm->tm_year % 100;
	return true;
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

/* Returns false only for an offset that is malformed. */
static bool take_any_offset(const char **at, struct date *date)
{
	struct tm tm = { 0 };

	skip_any(at, " ");
	date->has_offset = take_word(at, "z") || take_word(at, "utc") || take_word(at, "gmt");

	const bool west = take_word(at, "-");

	if (!west && !take_word(at, "+"))
		return true;
	if (!take_number(at, "%H", 1, 2, &tm) ||
	    ((take_word(at, ":") || isdigit((unsigned char)**at)) &&
	     !take_number(at, "%M", 2, 2, &tm)))
		return false;
	date->has_offset = true;
	date->offset = (tm.tm_hour * HOUR + tm.tm_min * MINUTE) * (west ? -1 : 1);
	return true;
}

static bool take_time(const char **at, struct parsed_date *parsed)
{
	struct tm *tm = &parsed->tm;

	parsed->has_time = true;
	if (!take_number(at, "%H", 1, 2, tm) || !take_word(at, ":") ||
	    !take_number(at, "%M", 2, 2, tm))
		return false;
	if (take_word(at, ":")) {
		if (!take_number(at, "%S", 2, 2, tm) || tm->tm_sec > 60)
			return false;
		parsed->date.has_fraction = take_fraction(at, &parsed->fraction);
	}
	skip_any(at, " ");

	const bool afternoon = take_word(at, "pm");

	if (afternoon || take_word(at, "am")) {
		if (tm->tm_hour < 1 || tm->tm_hour > 12)
			return false;
		tm->tm_hour = tm->tm_hour % 12 + (afternoon ? 12 : 0);
	}
	return take_any_offset(at, &parsed->date);
}

/* Takes the first part of *FORMAT too. */
static bool take_part(const char **at, const char **format, bool is_first,
		      struct parsed_date *parsed)
{
	const char *part = *format;

	if (*part == '[') {
		*format = strchr(part, ']') + 1;
		while (**at && memchr(part + 1, **at, (size_t)(*format - part - 2)))
			(*at)++;
		return true;
	}
	if (*part == '-') {
		(*format)++;
		parsed->separator = parsed->separator ?: **at;
		if (!**at || **at != parsed->separator || !strchr("-/. ", *(*at)++))
			return false;
		skip_any(at, " ");
		return true;
	}
	*format += 2;
	switch (part[1]) {
	case 'Y':
		return take_year(at, !is_first && !parsed->has_time, &parsed->tm);
	case 'b':
		return take_name(at, true, &parsed->tm);
	case 'T':
		return take_time(at, parsed);
	default:
		return take_number(at, (char[]){ '%', part[1], '\0' }, 1, 2, &parsed->tm);
	}
}

/* Whether the whole of TEXT is in FORMAT, after which a time may come. */
static bool matches(const char *text, const char *format, struct parsed_date *parsed)
{
	*parsed = (struct parsed_date){ 0 };
	for (const char *part = format; *part;)
		if (!take_part(&text, &part, part == format, parsed))
			return false;
	if (!*text || parsed->has_time)
		return !*text;

	const char *time = text + strspn(text, "Tt ,_");
	return time > text && take_time(&time, parsed) && !*time;
}

/* For a date of three numbers, with the year last. */
static int match_either_order(const char *text, enum date_order order, struct parsed_date *parsed)
{
	struct parsed_date swapped;
	const bool day_first = matches(text, "%d-%m-%Y", parsed);

	/* Nobody who writes dots puts the month first. */
	if (parsed->separator == '.')
		return day_first ? 0 : -EINVAL;

	const bool month_first = matches(text, "%m-%d-%Y", &swapped);

	if (!day_first && !month_first)
		return -EINVAL;
	if (day_first != month_first)
		order = parsed->date.order = swapped.date.order =
			day_first ? ORDER_DAY_FIRST : ORDER_MONTH_FIRST;
	if (order == ORDER_MONTH_FIRST)
		*parsed = swapped;
	return order == ORDER_UNKNOWN && parsed->tm.tm_mon != swapped.tm.tm_mon ? -ENOTUNIQ : 0;
}

int date_parse(const char *text, enum date_order order, struct date *date)
{
	struct parsed_date parsed = { 0 };
	size_t format = 0;

	if (take_name(&text, false, &parsed.tm))
		skip_any(&text, " ,.");
	while (format < ARRAY_SIZE(formats) && !matches(text, formats[format], &parsed))
		format++;

	const int error =
		format < ARRAY_SIZE(formats) ? 0 : match_either_order(text, order, &parsed);
	if (error)
		return error;

	const struct tm *tm = &parsed.tm;
	struct tm day = { .tm_year = tm->tm_year, .tm_mon = tm->tm_mon, .tm_mday = tm->tm_mday };
	const time_t midnight = timegm(&day);

	/* timegm() takes 30 February for a day in March. */
	if (midnight < 0 || day.tm_mon != tm->tm_mon)
		return -EINVAL;
	*date = parsed.date;
	date->clock = (midnight + tm->tm_sec) * SECOND + tm->tm_hour * HOUR + tm->tm_min * MINUTE +
		      parsed.fraction;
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

	if (!rest && text[strspn(text, DIGITS)] != ':')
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
