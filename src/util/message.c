/* SPDX-License-Identifier: MIT */
#include "util/message.h"

#include "util/buffer.h"
#include "util/text.h"

/* Bounds what a long stream remembers, and what it says. */
#define REMEMBERED_LINES 256

static void (*diversion)(const char *line, bool fatal);
static int forced_status;

static bool said_before(const char *line)
{
	static uint32_t said[REMEMBERED_LINES];
	static size_t n_said;
	const uint32_t hash = text_hash(line);

	for (size_t i = 0; i < n_said; i++)
		if (said[i] == hash)
			return true;
	if (n_said == REMEMBERED_LINES)
		return true;
	said[n_said++] = hash;
	return false;
}

PRINTF_LIKE(3, 0) static void say(bool once, bool fatal, const char *format, va_list arguments)
{
	static const char prefix[] = "gpuq: ";
	AUTO(buffer_free) struct buffer raw = { 0 };
	AUTO(buffer_free) struct buffer line = { 0 };

	buffer_vprintf(&raw, format, arguments);
	buffer_add_text(&line, prefix);
	text_sanitize(&line, raw.data, raw.length);
	if (once && said_before(line.data))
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

void die(enum status status, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	say(false, true, format, arguments);
	va_end(arguments);
	die_quietly(status);
}

void die_quietly(enum status status)
{
	exit(forced_status ?: (int)status);
}

void message_divert(void (*handler)(const char *line, bool fatal))
{
	diversion = handler;
}

void die_always_with(int status)
{
	forced_status = status;
}
