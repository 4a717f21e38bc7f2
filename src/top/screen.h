/* SPDX-License-Identifier: MIT */
/* The terminal. However the program ends, short of SIGKILL, the terminal is left as it was found.
 */
#pragma once

#include "chart/canvas.h"

/* Dies unless there is a terminal to draw on. From here, messages are kept for the screen. */
void screen_prepare(void);
void screen_open(void);
/* Gives the terminal back, and then prints the messages that were kept. */
void screen_close(void);

/* A blank canvas of the terminal's size, which screen_show() then shows. */
struct canvas *screen_canvas(void);
void screen_show(void);
/* The latest message, for a few seconds after it came; else NULL. */
const char *screen_notice(void);

/* Readable when a key has been pressed. */
int screen_fd(void);
/* A character or an enum key, without waiting. If the terminal has gone, the key is 'q'. */
int screen_key(void);
