/* SPDX-License-Identifier: MIT */
#include "util/terminal.h"

#include <sys/ioctl.h>

#include "util/parse.h"
#include "util/text.h"
#include "util/utf8.h"

#define USUAL_WIDTH 80
#define USUAL_HEIGHT 24

static bool assumed;

static size_t chosen_size(const char *variable, size_t otherwise)
{
	const char *text = getenv(variable);
	int64_t size;

	if (text && parse_int(text, &size) == 0 && size > 0 && size <= UINT16_MAX)
		return size;
	return otherwise;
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
		terminal.redraws = !text_equal(getenv("TERM") ?: "", "dumb");
		terminal.colour = terminal.redraws;
	} else if (assumed) {
		/* A pager shows the text on the terminal that stderr still leads to. */
		ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
		terminal.colour = !text_equal(getenv("CLICOLOR_FORCE") ?: "0", "0") &&
				  is_set("CLICOLOR_FORCE");
	} else {
		return terminal;
	}
	terminal.width = chosen_size("COLUMNS", size.ws_col ?: USUAL_WIDTH);
	terminal.height = chosen_size("LINES", size.ws_row ?: USUAL_HEIGHT);
	terminal.colour &= !is_set("NO_COLOR");
	return terminal;
}
