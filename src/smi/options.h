/* SPDX-License-Identifier: MIT */
/* nvidia-smi's command line. getopt cannot parse it: -lms is one option. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "smi/exit.h"

/* The texts point into the command line. What was not given is NULL, false or 0. */
struct smi_options {
	const struct smi_mode *mode;
	void (*help)(void); /* to run instead of any mode */

	const char *ids;
	const char *file;
	int64_t interval;
	int64_t count;

	const char *fields; /* of --query-gpu and its like */
	bool no_header;
	bool no_units;

	bool xml;
	const char *sections; /* of -q */

	const char *groups; /* of dmon and pmon */
	bool with_date;
	bool with_time;

	char link_report; /* of topo and nvlink: the letter of -m, -s, -e or -gt */
};

/* Complains of whatever is wrong. */
enum smi_exit smi_options_parse(struct smi_options *options, int n_words, char **words);
/* Cuts the next item that is not blank off a list with commas. NULL at the end. */
char *smi_next_item(char **rest);
