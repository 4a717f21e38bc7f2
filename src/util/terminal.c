/* SPDX-License-Identifier: MIT */
#include "util/terminal.h"

#include <sys/ioctl.h>

#include "util/parse.h"
#include "util/text.h"
#include "util/utf8.h"

#define USUAL_WIDTH 80

static size_t chosen_width(size_t measured)
{
	const char *columns = getenv("COLUMNS");
	int64_t width;

	if (columns && parse_int(columns, &width) == 0 && width > 0 && width <= UINT16_MAX)
		return width;
	return measured ?: USUAL_WIDTH;
}

struct terminal terminal_probe(int fd)
{
	struct terminal terminal = { .utf8 = utf8_is_locale() };
	struct winsize size;

	if (fd < 0 || ioctl(fd, TIOCGWINSZ, &size) < 0)
		return terminal;

	const char *no_colour = getenv("NO_COLOR"), *type = getenv("TERM");
	terminal.width = chosen_width(size.ws_col);
	terminal.colour = !(no_colour && *no_colour) && !(type && text_equal(type, "dumb"));
	return terminal;
}
