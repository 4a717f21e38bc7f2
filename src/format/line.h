/* SPDX-License-Identifier: MIT */
/* A line of text for people, made of spans that stand at given cells and may have a colour. */
#pragma once

#include "util/buffer.h"
#include "util/terminal.h"

#define STYLE_BOLD "\033[1m"
#define STYLE_DIM "\033[2m"
#define STYLE_RED "\033[31m"
#define STYLE_GREEN "\033[32m"
#define STYLE_YELLOW "\033[33m"
#define STYLE_CYAN "\033[36m"

/* Gaps are filled only when text follows, so that none trails. */
struct line {
	const struct terminal *terminal;
	struct buffer *out;
	size_t used;
};

struct styled_text {
	const char *text;
	size_t length;
	size_t width;
	const char *colour; /* or NULL */
};

/* Puts SPAN at cell AT, or as soon after as a value that overran its column allows. */
void line_put(struct line *line, size_t at, struct styled_text span);
/* The same, so that SPAN ends at cell END. */
void line_put_right(struct line *line, size_t end, struct styled_text span);
void line_end(struct line *line);

/* The whole of printable TEXT. */
struct styled_text styled(const char *text, const char *colour);
/* Line NUMBER, from 0, of SPAN when it is wrapped at ROOM. Empty past the last. */
struct styled_text wrapped_line(struct styled_text span, size_t room, size_t number);
