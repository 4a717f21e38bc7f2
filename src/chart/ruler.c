/* SPDX-License-Identifier: MIT */
#include "chart/ruler.h"

#include <inttypes.h>
#include <time.h>

#include "util/clock.h"
#include "util/text.h"

#define YEAR (365 * DAY)
#define LABEL_GAP 3

static bool is_elapsed(struct time_range span)
{
	return span.from < YEAR;
}

static struct tm local_time(int64_t time)
{
	const time_t seconds = (time_t)(time / SECOND);
	struct tm tm = { 0 };

	localtime_r(&seconds, &tm);
	return tm;
}

static void label_elapsed(char *label, int64_t time)
{
	snprintf(label, RULER_TEXT_SIZE, "%" PRId64 ":%02d:%02d", time / HOUR,
		 (int)(time % HOUR / MINUTE), (int)(time % MINUTE / SECOND));
}

static void label_date(char *label, int64_t time, const struct ruler *ruler)
{
	const struct tm tm = local_time(time);

	if (ruler->step >= DAY)
		strftime(label, RULER_TEXT_SIZE, "%Y-%m-%d", &tm);
	else if (ruler->span.to - ruler->span.from > DAY)
		strftime(label, RULER_TEXT_SIZE, "%b %d %H:%M", &tm);
	else if (ruler->step >= MINUTE)
		strftime(label, RULER_TEXT_SIZE, "%H:%M", &tm);
	else
		strftime(label, RULER_TEXT_SIZE, "%H:%M:%S", &tm);
}

static void label_time(char *label, int64_t time, const struct ruler *ruler)
{
	if (is_elapsed(ruler->span))
		label_elapsed(label, time);
	else
		label_date(label, time, ruler);
	if (ruler->step < SECOND) {
		const size_t length = strlen(label);

		snprintf(label + length, RULER_TEXT_SIZE - length, ".%03d",
			 (int)(time % SECOND / MILLISECOND));
	}
}

/* The first multiple of the step on the local clock that is TIME or later. */
static int64_t align(const struct ruler *ruler, int64_t time)
{
	const int64_t offset = is_elapsed(ruler->span) ? 0 : local_time(time).tm_gmtoff * SECOND;

	return (time + offset + ruler->step - 1) / ruler->step * ruler->step - offset;
}

int64_t round_duration_after(int64_t step)
{
	static const int64_t steps[] = {
		2 * MILLISECOND,
		5 * MILLISECOND,
		10 * MILLISECOND,
		20 * MILLISECOND,
		50 * MILLISECOND,
		100 * MILLISECOND,
		200 * MILLISECOND,
		500 * MILLISECOND,
		SECOND,
		2 * SECOND,
		5 * SECOND,
		10 * SECOND,
		15 * SECOND,
		30 * SECOND,
		MINUTE,
		2 * MINUTE,
		5 * MINUTE,
		10 * MINUTE,
		15 * MINUTE,
		30 * MINUTE,
		HOUR,
		2 * HOUR,
		3 * HOUR,
		6 * HOUR,
		12 * HOUR,
		DAY,
		2 * DAY,
		7 * DAY,
	};

	for (size_t i = 0; i < ARRAY_SIZE(steps); i++)
		if (steps[i] > step)
			return steps[i];
	return 2 * step;
}

struct ruler ruler_start(struct time_range span, int width, int char_width)
{
	struct ruler ruler = { .span = span, .width = width, .step = MILLISECOND };
	const int64_t length = span.to - span.from;

	for (; ruler.step < length; ruler.step = round_duration_after(ruler.step)) {
		const double spacing = (double)ruler.step / (double)length * width;
		char label[RULER_TEXT_SIZE];

		if (spacing < LABEL_GAP * char_width)
			continue;
		label_time(label, span.to, &ruler);
		if (spacing >= (double)(strlen(label) + LABEL_GAP) * char_width)
			break;
	}
	ruler.next = align(&ruler, MAX(span.from, 0));
	return ruler;
}

bool ruler_next(struct ruler *ruler, struct ruler_mark *mark)
{
	const struct time_range span = ruler->span;
	int64_t time = ruler->next;

	if (time >= span.to)
		return false;
	const int x =
		(int)((double)(time - span.from) / (double)(span.to - span.from) * ruler->width);

	mark->x = MIN(x, ruler->width - 1);
	label_time(mark->label, time, ruler);
	/* Aligned twice, since the local clock may change between two marks. */
	time = align(ruler, time + ruler->step - ruler->step / 4);
	ruler->next = align(ruler, time - ruler->step / 4);
	return true;
}

const char *time_describe(char text[RULER_TEXT_SIZE], int64_t time)
{
	const struct tm tm = local_time(time);

	if (time < YEAR)
		label_elapsed(text, MAX(time, 0));
	else
		strftime(text, RULER_TEXT_SIZE, "%F %T", &tm);
	return text;
}

const char *time_range_describe(char text[RULER_TEXT_SIZE], struct time_range span)
{
	const struct tm first = local_time(span.from), last = local_time(span.to - 1);
	const bool same_day = first.tm_year == last.tm_year && first.tm_yday == last.tm_yday;
	char from[RULER_TEXT_SIZE], to[RULER_TEXT_SIZE];

	if (is_elapsed(span))
		label_elapsed(to, span.to - 1);
	else
		strftime(to, sizeof(to), same_day ? "%T %Z" : "%F %T %Z", &last);
	snprintf(text, RULER_TEXT_SIZE, "%.40s to %.40s", time_describe(from, span.from), to);
	return text;
}

const char *duration_describe(char text[RULER_TEXT_SIZE], int64_t duration)
{
	static const struct {
		int64_t length;
		const char *name;
	} units[] = {
		{ DAY, "d" }, { HOUR, "h" }, { MINUTE, "m" }, { SECOND, "s" }, { MILLISECOND, "ms" }
	};
	size_t i = 0;

	while (i + 1 < ARRAY_SIZE(units) && duration < units[i].length)
		i++;

	const int64_t tenths = (duration + units[i].length / 20) / (units[i].length / 10);

	if (tenths % 10)
		snprintf(text, RULER_TEXT_SIZE, "%" PRId64 ".%d%s", tenths / 10, (int)(tenths % 10),
			 units[i].name);
	else
		snprintf(text, RULER_TEXT_SIZE, "%" PRId64 "%s", tenths / 10, units[i].name);
	return text;
}
