/* SPDX-License-Identifier: MIT */
#include "history/damage.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "util/message.h"

void damage_report(struct damage *damage, uint64_t line, const char *format, ...)
{
	char text[1024];
	va_list arguments;

	if (++damage->n_lines > damage->report_limit)
		return;
	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	message("%s: line %" PRIu64 "%s", damage->file_name, line, text);
}

void damage_report_rest(const struct damage *damage, const char *text)
{
	if (damage->n_lines > damage->report_limit)
		message("%s: %" PRIu64 " %s", damage->file_name,
			damage->n_lines - damage->report_limit, text);
}
