/* SPDX-License-Identifier: MIT */
/* Reads a compressed file, as logrotate leaves it, through zcat or its like. */
#pragma once

#include <sys/types.h>

#include "util/lines.h"

struct unpacker {
	const char *program;
	pid_t pid; /* 0 if none runs */
};

/* Before any read: puts a pipe in a compressed file's place. False if that fails, as reported. */
bool unpack_start(struct unpacker *unpacker, struct lines *input, const char *name);
/* False if the file was READ_WHOLE and is damaged, which is reported. */
bool unpack_finish(const struct unpacker *unpacker, const char *name, bool read_whole);
