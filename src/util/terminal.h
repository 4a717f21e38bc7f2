/* SPDX-License-Identifier: MIT */
/* What a terminal can show, and how much room text takes on it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct terminal {
	size_t width; /* in cells; 0 for a pipe or a file */
	bool colour;
	bool utf8; /* the locale's, so it holds for pipes too */
};

/* What FD leads to; -1 stands for a file. Heeds COLUMNS, NO_COLOR and TERM=dumb. */
struct terminal terminal_probe(int fd);
/* The cells that a printable character takes: 0, 1 or 2. */
unsigned int terminal_char_width(uint32_t code);
