/* SPDX-License-Identifier: MIT */
/* What several checks ask about the machine and about gpuq's own rights on it. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

#include "linux/sysroot.h"

/* A capability counts only in the initial user namespace: a rootless container's root has none. */
bool host_grants(unsigned int capability);
/* CAP_PERFMON or CAP_SYS_ADMIN, as the kernel asks of profilers. */
bool host_grants_perfmon(void);
bool host_is_container(void);
/* What it would take here to get a capability, such as "PERFMON". It lives as a PATHF() does. */
#define WAY_TO(capability) host_way_to((char[PATH_SIZE]){ 0 }, capability)
const char *host_way_to(char advice[PATH_SIZE], const char *capability);
/* Returns 0 if gpuq may use PATH as MODE says, or a negative errno. Opens nothing. */
int host_access(const char *path, int mode);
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
