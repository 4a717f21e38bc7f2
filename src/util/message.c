/* SPDX-License-Identifier: MIT */
#include "util/message.h"

#include <inttypes.h>

#include "util/buffer.h"
#include "util/text.h"

/* Bounds what a long stream remembers, and what it says. */
#define REMEMBERED_LINES 32768
#define WARNING_LIMIT 256

static void (*diversion)(const char *line, bool fatal);
static int forced_status;
static bool is_muted;
static uint64_t n_warnings; /* the lines of message_once(), said or withheld */

/* Once the table is half full, a line that repeats is counted each time. */
static bool is_new(const char *line)
{
	static uint32_t hashes[2 * REMEMBERED_LINES];
	const uint32_t hash = text_hash(line) ?: 1;
	size_t place = hash % ARRAY_SIZE(hashes);

	for (; hashes[place]; place = (place + 1) % ARRAY_SIZE(hashes))
		if (hashes[place] == hash)
			return false;
	if (n_warnings++ < REMEMBERED_LINES)
		hashes[place] = hash;
	return true;
}

PRINTF_LIKE(3, 0) static void say(bool once, bool fatal, const char *format, va_list arguments)
{
	static const char prefix[] = "gpuq: ";
	AUTO(buffer_free) struct buffer raw = { 0 };
	AUTO(buffer_free) struct buffer line = { 0 };

	if (is_muted && !fatal)
		return;
	buffer_vprintf(&raw, format, arguments);
	buffer_add_text(&line, prefix);
	text_sanitize(&line, raw.data, raw.length);
	if (once && (!is_new(line.data) || n_warnings > WARNING_LIMIT))
		return;
	if (diversion) {
		diversion(line.data + strlen(prefix), fatal);
		return;
	}
	buffer_add_char(&line, '\n');
	write_all(STDERR_FILENO, line.data, line.length);
}

void message(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	say(false, false, format, arguments);
	va_end(arguments);
}

void message_once(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	say(true, false, format, arguments);
	va_end(arguments);
}

void message_count_withheld(void)
{
	if (n_warnings > WARNING_LIMIT)
		message("%" PRIu64 " more warnings were withheld, after the first %d",
			n_warnings - WARNING_LIMIT, WARNING_LIMIT);
}

void die(enum status status, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	say(false, true, format, arguments);
	va_end(arguments);
	die_quietly(status);
}

/* Bytes shown on either side of a fault, so that the line does not wrap away from its caret. */
#define CONTEXT_BEFORE 44
#define CONTEXT_AFTER 24

/* Appends TEXT[FROM..TO) as it will be shown, and returns the cells that it takes. */
static size_t add_excerpt(struct buffer *line, const char *text, size_t from, size_t to)
{
	const size_t start = line->length;

	text_sanitize(line, text + from, to - from);
	return utf8_width(buffer_text(line) + start, line->length - start);
}

void die_at(const char *text, size_t offset, const char *reason)
{
	const size_t length = strlen(text);
	const size_t at = utf8_char_start(text, offset);
	const size_t from = utf8_char_start(text, at - MIN(at, CONTEXT_BEFORE));
	const size_t to = utf8_char_start(text, MIN(length, from + CONTEXT_BEFORE + CONTEXT_AFTER));
	struct buffer line = { 0 };
	size_t column;

	buffer_add_text(&line, from > 0 ? "..." : "");
	column = line.length;
	column += add_excerpt(&line, text, from, at);
	add_excerpt(&line, text, at, MAX(at, to));
	buffer_add_text(&line, to < length ? "..." : "");

	message("%s", reason);
	message("  %s", buffer_text(&line));
	buffer_free(&line);
	die(STATUS_USAGE, "  %*s^", (int)column, "");
}

void die_quietly(enum status status)
{
	message_count_withheld();
	exit(forced_status ?: (int)status);
}

void message_divert(void (*handler)(const char *line, bool fatal))
{
	diversion = handler;
}

void message_mute(bool muted)
{
	is_muted = muted;
}

void die_always_with(int status)
{
	forced_status = status;
}
