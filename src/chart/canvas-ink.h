/* SPDX-License-Identifier: MIT */
/* The few colours and weights that charts use. Each kind of output has its own table for them. */
#pragma once

enum ink {
	INK_PLAIN,
	INK_FAINT,
	INK_BOLD,
	INK_INVERSE,
	INK_RED,
	INK_GREEN,
	INK_YELLOW,
	INK_BLUE,
	INK_MAGENTA,
	INK_CYAN,
	INK_COUNT,
};
