/* SPDX-License-Identifier: MIT */
#include "events/prefix.h"

#include <ctype.h>
#include <time.h>

#include "events/record.h"
#include "util/clock.h"
#include "util/date.h"
#include "util/macros.h"
#include "util/parse.h"
#include "util/text.h"

#define DIGITS "0123456789"
/* A number of seconds that is larger counts from the epoch, and not from boot. */
#define LONGEST_UPTIME (1000000000 * SECOND)

/* Whether TEXT starts as SHAPE does, in which 9 is any digit. */
static bool has_shape(const char *text, const char *shape)
{
	for (; *shape; shape++, text++)
		if (*shape == '9' ? !isdigit((unsigned char)*text) : *shape != *text)
			return false;
	return true;
}

static const char *find_clock(const char *text)
{
	for (const char *at = text; (at = strchr(at, ':')); at++)
		if (at - text >= 2 && has_shape(at - 2, "99:99:99"))
			return at - 2;
	return NULL;
}

static int two_digits(const char *text)
{
	return (text[0] - '0') * 10 + text[1] - '0';
}

static int64_t moment_of(const char *text)
{
	int64_t moments[2];
	struct date date;

	return date_parse(text, ORDER_UNKNOWN, &date) == 0 && date_moments(&date, moments)
		       ? moments[0]
		       : -1;
}

/* Takes 2026-03-01T14:30:00+01:00, 2026-03-01 14:30:00 UTC, Mar  1 14:30:00 2026 and the like. */
static int64_t parse_date(const char *prefix, const char *clock, int64_t now)
{
	const int length = (int)strspn(clock, DIGITS ":.,+-Z");
	const char *after = clock + length, *day = clock;
	char text[96];

	if (clock - prefix >= 11 &&
	    (has_shape(clock - 11, "9999-99-99") || has_shape(clock - 11, "9999/99/99"))) {
		const int zone = has_shape(after, " UTC")				    ? 4
				 : has_shape(after, " +9999") || has_shape(after, " -9999") ? 6
											    : 0;

		snprintf(text, sizeof(text), "%.*s", 11 + length + zone, clock - 11);
		return moment_of(text);
	}
	while (day > prefix && clock - day < 5 &&
	       (day[-1] == ' ' || isdigit((unsigned char)day[-1])))
		day--;
	if (day - prefix < 3)
		return -1;
	day -= 3;

	const bool has_year = has_shape(after, " 9999]") || has_shape(after, " 9999 ");
	const time_t seconds = (time_t)(now / SECOND);
	struct tm today;
	const int year = has_year ? (int)strtol(after, NULL, 10)
				  : gmtime_r(&seconds, &today)->tm_year + 1900 + 1;

	/* 29 February may be four years back. */
	for (int back = 0; back <= (has_year ? 0 : 5); back++) {
		snprintf(text, sizeof(text), "%.*s%d %.*s", (int)(clock - day), day, year - back,
			 length, clock);

		const int64_t moment = moment_of(text);
		if (moment >= 0 && (has_year || moment <= now + DAY))
			return moment;
	}
	return -1;
}

/* Takes "  12.345678]" or "1772375400.123456 ". */
static bool take_seconds(const char *text, struct event *event)
{
	const char *rest;
	int64_t seconds;

	text += strspn(text, " ");
	if (!has_shape(text + strspn(text, DIGITS), ".9") || *text == '.' ||
	    parse_decimal(text, SECOND, &seconds, &rest) < 0 || (*rest != ']' && *rest != ' '))
		return false;
	if (seconds < LONGEST_UPTIME)
		event->uptime = seconds;
	else if (seconds < 100 * LONGEST_UPTIME)
		event->time = seconds;
	return true;
}

/* What follows the brackets at AT if they hold a time in any of dmesg's forms; else NULL. */
static const char *take_stamp(const char *at, struct event *event)
{
	const char *end = *at == '[' ? strchr(at, ']') : NULL;

	if (!end)
		return NULL;
	if (take_seconds(at + 1, event))
		return end + 1;
	for (; at < end; at++)
		if (has_shape(at, "99:99") || has_shape(at, "9.999999"))
			return end + 1;
	return NULL;
}

static const char *take_kernel_tag(const char *at)
{
	return text_after(at, "kernel: ")
		       ?: text_after(at, "kernel[0]: ")
		       ?: text_after(at, "kernel - - - ");
}

/* Whether the word from AT to END is "sshd[812]:" or, AFTER_TIME, "root:" or "audit:". */
static bool is_other_tag(const char *at, const char *end, bool after_time)
{
	return end - at > 1 && end[-1] == ':' && !isdigit((unsigned char)*at) &&
	       (after_time || end[-2] == ']');
}

/* dmesg -r and dmesg -x show the facility, which is all that tells a program's record. */
static bool shows_other_facility(const char *prefix)
{
	if (has_shape(prefix, "<9>[") || has_shape(prefix, "<99>[") || has_shape(prefix, "<999>["))
		return strtol(prefix + 1, NULL, 10) >= FIRST_USER_PRIORITY;
	return strnlen(prefix, 15) == 15 && prefix[6] == ':' && prefix[13] == ':' &&
	       islower((unsigned char)prefix[7]) && !text_after(prefix, "kern ");
}

static void take_host(const char *word, struct event *event)
{
	const size_t length = strcspn(word, " :[");

	if (length && !strchr("<>", *word) &&
	    !find_clock(PATHF("%.*s", (int)strcspn(word, " "), word)))
		snprintf(event->host, sizeof(event->host), "%.*s", (int)length, word);
}

/* After the kernel's tag only brackets may come: the uptime, and the caller's [ T812]. */
static bool is_only_stamps(const char *at, struct event *event)
{
	while (*(at += strspn(at, " :\t")) == '[' && strchr(at, ']'))
		at = take_stamp(at, event) ?: strchr(at, ']') + 1;
	return !*at;
}

bool prefix_parse(const char *prefix, int64_t now, struct event *event)
{
	const char *const clock = find_clock(prefix);
	const char *stamp_end = NULL, *word = NULL, *tag_end = NULL;

	if (shows_other_facility(prefix))
		return false;
	if (take_seconds(prefix, event))
		word = prefix;

	const bool starts_with_time = word;
	for (const char *at = prefix;
	     *(at += strspn(at, " \t")) && !(tag_end = take_kernel_tag(at));) {
		const char *end = at + strcspn(at, " \t");
		const char *bracket = memchr(at, '[', (size_t)(end - at));
		const char *after = bracket ? take_stamp(bracket, event) : NULL;

		if (after) {
			/* pdsh and clush start each line with the node's name. */
			if (word == prefix && at - prefix > 2 && at[-2] == ':')
				take_host(word, event);
			stamp_end = stamp_end ?: after;
			end = after;
		} else if (is_other_tag(at, end,
					starts_with_time || stamp_end || (clock && clock < at))) {
			return false;
		}
		word = after ? NULL : at;
		at = end;
	}
	if (tag_end && word && !(starts_with_time && word == prefix))
		take_host(word, event);
	if (clock) {
		event->time = parse_date(prefix, clock, now);
		event->time_of_day = two_digits(clock) * HOUR + two_digits(clock + 3) * MINUTE +
				     two_digits(clock + 6) * SECOND;
	}
	if (tag_end || stamp_end)
		return is_only_stamps(tag_end ?: stamp_end, event);

	/* With neither, only a value such as audit's name="..." is surely a quotation. */
	const size_t length = strlen(prefix);
	if (length && (isalnum((unsigned char)prefix[length - 1]) || prefix[length - 1] == '_'))
		return false;
	return !strchr(prefix, '=') || text_equal(prefix + strspn(prefix, " "), "MESSAGE=");
}
