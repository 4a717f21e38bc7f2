/* SPDX-License-Identifier: MIT */
/* Replacing a file so that a reader sees all of the old one or all of the new. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Whether PATH could be replaced now; it is left as it is. A failure is reported. */
bool replace_check(const char *path);
/* Follows a link, and keeps the file's mode. A failure is reported, and leaves the old file. */
bool replace_file(const char *path, const void *bytes, size_t length);
