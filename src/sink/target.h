/* SPDX-License-Identifier: MIT */
/* What the path of an output leads to: a file of its own, or a stream that is only written to. */
#pragma once

#include <stdbool.h>

/* The length of PATH up to and with its last slash. */
int target_directory_length(const char *path);
/* Unlike realpath(), also follows a link to a file that does not exist yet. Free the result. */
char *target_follow_links(const char *start);
/* Whether two paths lead to one regular file, which need not exist yet. */
bool target_is_same(const char *a, const char *b);
/* Whether PATH leads to the regular file that FD has open. */
bool target_is_open_as(const char *path, int fd);

/* The descriptor of gpuq's own that START names, as "-", /dev/stdout and /dev/fd/3 do; or -1. */
int target_descriptor(const char *start);
/* Whether START names a descriptor of any process, a pipe or a character device. */
bool target_is_stream(const char *start);
/* Returns a new descriptor, or -1, which is reported. WAITS is for the reader of a named pipe. */
int target_open_stream(const char *path, bool waits);
/* Reports a file that is read-only. Its mode holds for root too. */
bool target_is_read_only(const char *path);
