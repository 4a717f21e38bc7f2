/* SPDX-License-Identifier: MIT */
/* What several checks ask about the machine and about gpuq's own rights on it. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

#include "linux/privilege.h"
#include "linux/sysroot.h"

bool host_is_container(void);
/* How to get a capability, such as "PERFMON", here. The text lives as a PATHF() does. */
#define WAY_TO(capability) host_way_to((char[PATH_SIZE]){ 0 }, capability)
const char *host_way_to(char advice[PATH_SIZE], const char *capability);
/* NULL on failure. */
FILE *host_open(const char *path);

/* Whether a word on the kernel's command line is KEY, or KEY=A,B with ITEM among A and B. */
bool host_booted_with(const char *key, const char *item);
/*
 * Looks in modprobe.d for a line that starts with COMMAND and MODULE and has WORD, if that is not
 * NULL. Returns whether there is one, and then its FILE.
 */
bool host_modprobe_has(const char *command, const char *module, const char *word,
		       char file[PATH_SIZE]);
