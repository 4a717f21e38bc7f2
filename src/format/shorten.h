/* SPDX-License-Identifier: MIT */
/* Making printable text fit a width, so that what is left still tells the truth. */
#pragma once

#include <stdbool.h>

#include "util/buffer.h"

/* Whether TEXT is an address, a UUID, a version or a number: a part of one names something else. */
bool text_is_identifier(const char *text);

/* Cuts TEXT to at most WIDTH cells, with a mark. An identifier goes whole, unless it is first. */
void shorten_text(struct buffer *text, size_t width, bool utf8);
/* Drops the program's directory, then those of its arguments, and only then the end. */
void shorten_command(struct buffer *command, size_t width, bool utf8);
