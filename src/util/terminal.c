/* SPDX-License-Identifier: MIT */
#include "util/terminal.h"

#include <locale.h>
#include <sys/ioctl.h>
#include <wchar.h>

#include "util/parse.h"
#include "util/text.h"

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
	struct terminal terminal = { .utf8 = text_locale_is_utf8() };
	struct winsize size;

	if (fd < 0 || ioctl(fd, TIOCGWINSZ, &size) < 0)
		return terminal;

	const char *no_colour = getenv("NO_COLOR"), *type = getenv("TERM");
	terminal.width = chosen_width(size.ws_col);
	terminal.colour = !(no_colour && *no_colour) && !(type && text_equal(type, "dumb"));
	return terminal;
}

/* Loading a locale costs more than a whole query, so it waits for a character that needs one. */
unsigned int terminal_char_width(uint32_t code)
{
	static const uint32_t first_combining_mark = 0x300;
	static locale_t unicode;
	static bool tried;

	if (code < first_combining_mark)
		return 1;
	if (!tried)
		unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
	tried = true;
	if (!unicode)
		return 1;

	locale_t before = uselocale(unicode);
	const int width = wcwidth(code);
	uselocale(before);
	return width < 0 ? 1 : width;
}
