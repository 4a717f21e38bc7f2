/* SPDX-License-Identifier: MIT */
/* What a terminal can show. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "util/utf8.h"

struct terminal {
	size_t width; /* in cells; 0 for a pipe or a file */
	size_t height; /* in lines; 0 for a pipe or a file */
	bool redraws; /* the cursor can be moved back over what was printed */
	bool colour;
	bool utf8; /* the locale's, so it holds for pipes too */
};

/* What FD leads to; -1 stands for a file. Heeds COLUMNS, LINES, NO_COLOR and TERM=dumb. */
struct terminal terminal_probe(int fd);
/* For --human: from now on pipes and files have a width too, and colour under CLICOLOR_FORCE. */
void terminal_assume(void);
