/* SPDX-License-Identifier: MIT */
#include "util/terminal.h"

#include <sys/ioctl.h>

#include "util/parse.h"
#include "util/text.h"
#include "util/utf8.h"

#define USUAL_WIDTH 80

static bool assumed;

static size_t chosen_width(size_t measured)
{
	const char *columns = getenv("COLUMNS");
	int64_t width;

	if (columns && parse_int(columns, &width) == 0 && width > 0 && width <= UINT16_MAX)
		return width;
	return measured ?: USUAL_WIDTH;
}

static bool is_set(const char *variable)
{
	const char *value = getenv(variable);

	return value && *value;
}

void terminal_assume(void)
{
	assumed = true;
}

struct terminal terminal_probe(int fd)
{
	struct terminal terminal = { .utf8 = utf8_is_locale() };
	struct winsize size = { 0 };

	if (fd >= 0 && ioctl(fd, TIOCGWINSZ, &size) == 0) {
		terminal.height = size.ws_row;
		terminal.colour = !text_equal(getenv("TERM") ?: "", "dumb");
	} else if (assumed) {
		/* A pager shows the text on the terminal that stderr still leads to. */
		ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
		terminal.colour = !text_equal(getenv("CLICOLOR_FORCE") ?: "0", "0") &&
				  is_set("CLICOLOR_FORCE");
	} else {
		return terminal;
	}
	terminal.width = chosen_width(size.ws_col);
	terminal.colour &= !is_set("NO_COLOR");
	return terminal;
}
