/* SPDX-License-Identifier: MIT */
/* A record as /dev/kmsg gives it: "priority,sequence,microseconds,flags;text". */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* A priority is the facility times 8 plus the level. No program can write facility 0. */
#define FIRST_USER_PRIORITY 8

struct log_record {
	bool by_kernel; /* else a program wrote the record, and may say anything in it */
	int64_t sequence;
	int64_t uptime;
	char *text; /* within the line */
};

/* Returns false, and changes nothing, if LINE starts no record. Else undoes the text's escapes. */
bool log_record_parse(char *line, struct log_record *record);
