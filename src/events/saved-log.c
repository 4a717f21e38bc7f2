/* SPDX-License-Identifier: MIT */
#include "events/saved-log.h"

#include <errno.h>
#include <jansson.h>

#include "events/merger.h"
#include "events/patterns.h"
#include "events/prefix.h"
#include "events/record.h"
#include "util/lines.h"
#include "util/message.h"
#include "util/parse.h"
#include "util/signals.h"
#include "util/text.h"
#include "util/unpack.h"

/* Longer than any of the kernel's lines, even in the journal's JSON. */
#define LONGEST_LINE 8192

struct saved_log {
	struct merger *merger;
	int64_t now;
};

/* Copies LINE without its colours, and with plain blanks for the no-break ones of a web page. */
static void copy_plain(char text[LONGEST_LINE], const char *line, size_t length)
{
	const char *const end = line + MIN(length, LONGEST_LINE - 1);

	for (; line < end; line++) {
		if (*line == '\xc2' && line + 1 < end && line[1] == '\xa0') {
			*text++ = ' ';
			line++;
			continue;
		}
		if (*line != '\033' || line + 1 == end || line[1] != '[') {
			*text++ = *line;
			continue;
		}
		for (line += 2; line < end && *line < '@';)
			line++;
	}
	*text = '\0';
}

static int64_t journal_number(const json_t *entry, const char *key)
{
	const char *text = json_string_value(json_object_get(entry, key));
	int64_t number;

	return text && parse_int(text, &number) == 0 && number >= 0 && number < INT64_MAX / 64
		       ? number
		       : -1;
}

/* A line of journalctl -o json. */
static bool parse_journal_entry(const json_t *entry, struct event *event)
{
	const char *text = json_string_value(json_object_get(entry, "MESSAGE"));
	const char *transport = json_string_value(json_object_get(entry, "_TRANSPORT"));

	event->time = journal_number(entry, "__REALTIME_TIMESTAMP");
	event->uptime = journal_number(entry, "_SOURCE_MONOTONIC_TIMESTAMP");
	text_copy(event->host, sizeof(event->host),
		  json_string_value(json_object_get(entry, "_HOSTNAME")) ?: "");
	return text && text_equal(transport ?: "kernel", "kernel") &&
	       journal_number(entry, "SYSLOG_FACILITY") <= 0 && patterns_match(text, event);
}

static bool parse_line(const struct saved_log *log, char *line, struct event *event)
{
	json_auto_t *entry = *line == '{' ? json_loads(line, 0, NULL) : NULL;
	struct log_record record;

	if (json_object_get(entry, "MESSAGE"))
		return parse_journal_entry(entry, event);
	if (log_record_parse(line, &record)) {
		event->uptime = record.uptime;
		return record.by_kernel && patterns_match(record.text, event);
	}

	const char *start = patterns_find_start(line, strlen(line));
	if (!start || !patterns_match(start, event))
		return false;
	line[start - line] = '\0';
	return prefix_parse(line, log->now, event);
}

static void take_line(const struct saved_log *log, const char *line, size_t length)
{
	char text[LONGEST_LINE];
	struct event event = EVENT_UNKNOWN;

	copy_plain(text, line, length);

	char *plain = text_trim(text + (text_after(text, "\xef\xbb\xbf") ? 3 : 0));
	/* A file cannot show that any other driver's device is a GPU. */
	if (!parse_line(log, plain, &event) || !event.driver)
		return;
	event.arrival = clock_monotonic();
	merger_add(log->merger, &event);
}

/* A crash leaves a run of NULs in a log, between a cut line and the next boot's first. */
static void take_bytes(const struct saved_log *log, struct byte_span line)
{
	const char *const end = line.bytes + line.length;

	for (const char *at = line.bytes; at < end;) {
		const size_t length = strnlen(at, (size_t)(end - at));

		if (patterns_find_start(at, length) || memchr(at, '\xa0', length))
			take_line(log, at, length);
		at += length + (at + length < end);
	}
}

/* Before a read that would block, as on journalctl -f, lets out the events so far. */
static bool await_input(const struct saved_log *log, struct lines *input,
			const struct event_sink *sink)
{
	struct pollfd readable = { .fd = input->fd, .events = POLLIN };
	struct byte_span ahead;

	if (lines_peek(input, 0, &ahead) < 0 || ahead.length)
		return true;
	for (int64_t wait = 0; signals_poll(&readable, 1, wait) == 0;) {
		wait = merger_release(log->merger, MERGER_HOLD) ? MERGER_HOLD : SECOND;
		if (!sink->pause(sink->context))
			return false;
	}
	return true;
}

enum status saved_log_read(int fd, const char *name, const struct event_sink *sink)
{
	AUTO(lines_free) struct lines input = { .fd = fd, .any_text = true };
	struct unpacker unpacker;
	struct byte_span line;
	int result = 1;

	if (!unpack_start(&unpacker, &input, name))
		return STATUS_IO;
	if (!unpacker.pid && lines_unpacker(&input)) {
		message("%s is compressed; pipe it through %s, and name - as the file", name,
			lines_unpacker(&input));
		return STATUS_IO;
	}

	const struct saved_log log = { merger_new(sink->take, sink->context), clock_wall() };
	while (result && !*sink->has_ended && await_input(&log, &input, sink)) {
		result = lines_next(&input, &line);
		if (result > 0)
			take_bytes(&log, line);
		else if (result == -E2BIG)
			lines_skip_long_line(&input);
		else if (result != -EILSEQ)
			break;
	}
	merger_finish(log.merger, signals_stopping());
	if (!unpack_finish(&unpacker, name, input.ended))
		return STATUS_IO;
	if (result >= 0 || result == -EINTR)
		return STATUS_OK;
	message("cannot read %s: %s", name, strerror(-result));
	return STATUS_IO;
}
