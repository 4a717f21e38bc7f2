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

	damage->n_lines++;
	if (damage->n_reported == damage->report_limit)
		return;
	damage->n_reported++;
	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	message("%s: line %" PRIu64 "%s", damage->file_name, line, text);
}

void damage_report_rest(const struct damage *damage, const char *text)
{
	if (damage->n_lines > damage->n_reported)
		message("%s: %" PRIu64 " %s", damage->file_name,
			damage->n_lines - damage->n_reported, text);
}
