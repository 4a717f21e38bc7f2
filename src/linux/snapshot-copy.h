/* SPDX-License-Identifier: MIT */
/*
 * Copies paths of the machine into a directory, with the links and directories that lead to them.
 * No descriptor is kept and no lock taken, so any thread of any helper may copy.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Makes DIRECTORY, or takes an empty one. Returns 0 or a negative errno, such as -ENOTEMPTY. */
int snapshot_copy_open(const char *directory);
/* Returns the first failure to write, in whichever process, as a negative errno; else 0. */
int snapshot_copy_close(void);
bool snapshot_copy_is_open(void);

/* Without CONTENTS a file is left empty, since to read it could wake a GPU. */
void snapshot_copy_path(const char *path, bool contents);
/* These functions make PATH and its directories without reading the machine. */
void snapshot_copy_write(const char *path, const char *bytes, size_t length);
void snapshot_copy_link(const char *path, const char *target);
void snapshot_copy_rename(const char *from, const char *to);
