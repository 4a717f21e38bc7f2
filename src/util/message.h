/* SPDX-License-Identifier: MIT */
/* Lines for people, on stderr. They get the "gpuq: " prefix and the newline, and are made
 * printable. */
#pragma once

#include <stdbool.h>

#include "util/macros.h"
#include "util/status.h"

PRINTF_LIKE(1, 2) void message(const char *format, ...);
/* Says nothing if the same line has been said before, or hundreds of others have. */
PRINTF_LIKE(1, 2) void message_once(const char *format, ...);
/* At the end: says how many such lines were withheld, if any were. */
void message_count_withheld(void);
PRINTF_LIKE(2, 3) _Noreturn void die(enum status status, const char *format, ...);
/* A usage error in an expression or template: REASON, then TEXT with a caret under OFFSET. */
_Noreturn void die_at(const char *text, size_t offset, const char *reason);
/* For when the cause has been reported already. */
_Noreturn void die_quietly(enum status status);

/* Sends lines to HANDLER instead, for a full-screen or silent command. NULL undoes it. */
void message_divert(void (*handler)(const char *line, bool fatal));
/* While MUTED, only die() speaks: for a first look at a file that is read again. */
void message_mute(bool muted);
/* Makes die() exit with STATUS whatever it is given, as `record -- CMD` must. 0 undoes it. */
void die_always_with(int status);
