/* SPDX-License-Identifier: MIT */
#include "events/record.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static void unescape(char *text)
{
	char *to = strchr(text, '\\');

	for (const char *from = to; to; to++) {
		if (from[0] == '\\' && from[1] == 'x' && isxdigit((unsigned char)from[2]) &&
		    isxdigit((unsigned char)from[3])) {
			*to = (char)(strtol((char[]){ from[2], from[3], '\0' }, NULL, 16) ?: ' ');
			from += 4;
		} else if (!(*to = *from++)) {
			return;
		}
	}
}

bool log_record_parse(char *line, struct log_record *record)
{
	int64_t numbers[3];

	for (size_t i = 0; i < 3; i++) {
		const size_t digits = strspn(line, "0123456789");

		if (!digits || digits > 17 || line[digits] != ',')
			return false;
		numbers[i] = strtoll(line, NULL, 10);
		line += digits + 1;
	}
	line += strcspn(line, "; ");
	if (*line++ != ';')
		return false;
	unescape(line);
	*record = (struct log_record){ numbers[0] < FIRST_USER_PRIORITY, numbers[1], numbers[2],
				       line };
	return true;
}
