/* SPDX-License-Identifier: MIT */
#include "smi/exit.h"

#include <stdarg.h>

#include "sys/text.h"

enum smi_exit smi_complain(enum smi_exit code, const char *format, ...)
{
	AUTO(buffer_free) struct buffer raw = { 0 };
	AUTO(buffer_free) struct buffer clean = { 0 };
	va_list arguments;

	va_start(arguments, format);
	buffer_vprintf(&raw, format, arguments);
	va_end(arguments);

	for (char *rest = raw.data; rest;) {
		const char *line = strsep(&rest, "\n");

		text_sanitize(&clean, line, strlen(line));
		buffer_add_char(&clean, '\n');
	}
	write_all(STDOUT_FILENO, clean.data, clean.length);
	return code;
}
