/* SPDX-License-Identifier: MIT */
/* The file that drives the stand-in NVML; libnvidia-ml.c describes it. */
#pragma once

#include <stdbool.h>
#include <string.h>
#include <time.h>

#include "drivers/nvml/abi.h"

#pragma GCC visibility push(hidden)

#define DRIVER(major, minor) ((major)*1000L + (minor))

/* Each is -1 for none. */
struct scope {
	int gpu;
	int instance;
};

struct line {
	struct scope scope;
	const char *key;
	const char *value;
};

struct script {
	struct scope scope; /* of the call that is being answered */
	char *text;
	struct line *lines;
	size_t n_lines;
};

/* SCRIPT is zeroed, or was loaded before. */
void script_load(struct script *script, struct scope scope);
void script_free(struct script *script);

/*
 * Moves AT on to a line with KEY: with INHERITED one that holds for the scope, and without it one
 * that lies within the scope, as an instance's processes lie within its GPU.
 */
bool script_next(const struct script *script, const char *key, bool inherited, size_t *at);
const char *script_find(const struct script *script, const char *key);
/* The address of the GPU with that index, or NULL. */
const char *script_gpu(const struct script *script, int index);
/* As DRIVER() gives it; the newest if the script names none. */
long script_driver(const struct script *script);

enum nvml_code script_text(const struct script *script, const char *key, char *text, size_t size);
enum nvml_code script_number(const struct script *script, const char *key, size_t place,
			     long long *number);
long long script_number_or(const struct script *script, const char *key, size_t place,
			   long long fallback);

/* The line from the word at PLACE on; empty past its end. */
const char *line_word(const struct line *line, size_t place);
long long line_number_or(const struct line *line, size_t place, long long fallback);

long long microseconds(clockid_t clock);

#pragma GCC visibility pop
