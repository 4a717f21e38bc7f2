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
#define LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
#define DAY_SIZE 32

/* These match what join_words() gives. A date of three numbers with the year last has two orders.
 */
static const char *const day_formats[] = { "%Y-%m-%d-", "%Y-%b-%d-", "%d-%b-%Y-", "%b-%d-%Y-" };

/*
 * Appends the numbers and names in TEXT to DAY, each followed by a dash, so that one format serves
 * every separator. A name keeps three letters, and the T before a time goes.
 */
static bool join_words(char day[DAY_SIZE], const char *text, const char *end)
{
	while ((text += strspn(text, "-/., _")) < end) {
		const size_t digits = strspn(text, DIGITS), letters = strspn(text, LETTERS);
		const size_t used = strlen(day), kept = digits ?: MIN(letters, 3);

		if (!kept || used + kept + 2 > DAY_SIZE)
			return false;
		if (strspn(text, "Tt") != kept)
			snprintf(day + used, DAY_SIZE - used, "%.*s-", (int)kept, text);
		text += digits + letters;
	}
	return true;
}

static bool match_day(const char *day, const char *format, struct tm *tm)
{
	const char *end = strptime(day, format, tm);

	if (!end || *end)
		return false;
	if (format[1] != 'Y' && end[-4] == '-' && isdigit((unsigned char)end[-3]))
		tm->tm_year += 2000;
	return tm->tm_year >= 70;
}

/* Sets DATE's order if DAY can be read in only one. */
static int parse_day(const char *day, enum date_order order, bool dotted, struct tm *tm,
		     struct date *date)
{
	struct tm swapped = *tm;

	day = strptime(day, "%a-", tm) ?: day;
	for (size_t i = 0; i < ARRAY_SIZE(day_formats); i++)
		if (match_day(day, day_formats[i], tm))
			return 0;

	const bool day_first = match_day(day, "%d-%m-%Y-", tm);

	/* Nobody who writes dots puts the month first. */
	if (dotted)
		return day_first ? 0 : -EINVAL;

	const bool month_first = match_day(day, "%m-%d-%Y-", &swapped);

	if (!day_first && !month_first)
		return -EINVAL;
	if (day_first != month_first)
		order = date->order = day_first ? ORDER_DAY_FIRST : ORDER_MONTH_FIRST;
	if (order == ORDER_MONTH_FIRST)
		*tm = swapped;
	return order == ORDER_UNKNOWN && tm->tm_mon != swapped.tm_mon ? -EDOM : 0;
}

/* Each take_ function returns what follows the part that it took, or NULL if that is malformed. */

static const char *take_word(const char *text, const char *word)
{
	return strncasecmp(text, word, strlen(word)) == 0 ? text + strlen(word) : NULL;
}

/* Alone, strptime() would take the 5 of a cut 53 for the seconds. */
static const char *take_two_digits(const char *text, const char *format, struct tm *tm)
{
	return text && strspn(text, DIGITS) == 2 ? strptime(text, format, tm) : NULL;
}

static const char *take_offset(const char *text, struct date *date)
{
	const char *zone = take_word(text, "z") ?: take_word(text, "utc") ?: take_word(text, "gmt");
	struct tm tm = { 0 };

	text = zone ?: text;
	date->has_offset = zone || *text == '+' || *text == '-';
	if (*text != '+' && *text != '-')
		return text;

	const char *end = strptime(text + 1, "%H", &tm);

	if (end && (*end == ':' || isdigit((unsigned char)*end)))
		end = take_two_digits(end + (*end == ':'), "%M", &tm);
	date->offset = (tm.tm_hour * HOUR + tm.tm_min * MINUTE) * (*text == '-' ? -1 : 1);
	return end;
}

/* Sets DATE's clock to the time of day. */
static const char *take_time(const char *text, struct date *date)
{
	struct tm tm = { 0 };

	text = take_two_digits(strptime(text, "%H:", &tm), "%M", &tm);
	if (text && *text == ':') {
		text = take_two_digits(text + 1, "%S", &tm);
		date->has_fraction = text && strspn(text, ".,") == 1 && strspn(text + 1, DIGITS);
	}
	if (!text || tm.tm_sec > 60)
		return NULL;
	if (date->has_fraction)
		for (int64_t worth = SECOND / 10; isdigit((unsigned char)*++text); worth /= 10)
			date->clock += (*text - '0') * worth;
	text += strspn(text, " ");

	const bool afternoon = take_word(text, "pm");

	if (afternoon || take_word(text, "am")) {
		if (tm.tm_hour < 1 || tm.tm_hour > 12)
			return NULL;
		tm.tm_hour = tm.tm_hour % 12 + (afternoon ? 12 : 0);
		text += 2 + strspn(text + 2, " ");
	}
	date->clock += tm.tm_hour * HOUR + tm.tm_min * MINUTE + tm.tm_sec * SECOND;
	return take_offset(text, date);
}

int date_parse(const char *text, enum date_order order, struct date *date)
{
	const char *time = text + strcspn(text, ":"), *rest = time;
	struct date parsed = { 0 };
	struct tm tm = { 0 };
	char day[DAY_SIZE] = "";

	while (*rest && time > text && isdigit((unsigned char)time[-1]))
		time--;
	if (*rest)
		rest = take_time(time, &parsed);
	/* date(1) prints the year after the time. */
	if (!rest || (*rest && strlen(rest + strspn(rest, " ")) != strlen("2026")) ||
	    !join_words(day, text, time) || !join_words(day, rest, rest + strlen(rest)))
		return -EINVAL;

	const char *number = text + strcspn(text, DIGITS);
	const int error =
		parse_day(day, order, number[strspn(number, DIGITS)] == '.', &tm, &parsed);
	if (error)
		return error;

	struct tm noted = { .tm_year = tm.tm_year, .tm_mon = tm.tm_mon, .tm_mday = tm.tm_mday };
	const time_t midnight = timegm(&noted);

	/* timegm() takes 30 February for a day in March. */
	if (midnight < 0 || noted.tm_mon != tm.tm_mon)
		return -EINVAL;
	*date = parsed;
	date->clock += midnight * SECOND;
	return 0;
}

static int64_t local_offset(int64_t moment)
{
	const time_t seconds = moment / SECOND;
	struct tm tm;

	return localtime_r(&seconds, &tm) ? tm.tm_gmtoff * SECOND : 0;
}

/* The first moment at which the local clock shows CLOCK or, if it skips that, a later time. */
static int64_t first_moment(int64_t clock)
{
	int64_t moments[2];

	return date_moments(&(struct date){ .clock = clock }, moments)
		       ? moments[0]
		       : clock - local_offset(clock - DAY);
}

int64_t date_window(int64_t moment, int64_t length, int64_t *end)
{
	const int64_t a_monday = -3 * DAY, offset = local_offset(moment);
	const int64_t into = ((moment + offset - a_monday) % length + length) % length;
	const int64_t clock = moment + offset - into;

	if (length > HOUR && first_moment(clock) <= moment) {
		int64_t start = first_moment(clock), next = clock + length;

		/* In the hour that summer time repeats, the next window may have begun already. */
		for (; (*end = first_moment(next)) <= moment; next += length)
			start = *end;
		return start;
	}
	*end = moment - into + length;
	return moment - into;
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

	if (date_parse(whole, ORDER_UNKNOWN, &date) != 0 || date_moments(&date, moments) == 0)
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
