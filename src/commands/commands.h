/* SPDX-License-Identifier: MIT */
/* Each command takes the parsed options and returns the exit status. */
#pragma once

#include "cli/options.h"
#include "model/schema.h"

#define WATCH_FIELDS "time,index,util,mem.used,power,temp,freq"
#define WATCH_PARTITION_FIELDS "time,index,partition,util,mem.used,power,temp,freq"
#define CLIENTS_FIELDS "index,pid,user,kind,util,mem.used,sysmem.used,command"

int list_run(const struct options *options);
int query_run(const struct options *options);
int watch_run(const struct options *options);
int clients_run(const struct options *options);
int record_run(const struct options *options);
int replay_run(const struct options *options);
int report_run(const struct options *options);
int check_run(const struct options *options);
int wait_run(const struct options *options);
int top_run(const struct options *options);
int fields_run(const struct options *options);
int doctor_run(const struct options *options);
int snapshot_run(const struct options *options);
int help_run(const struct options *options);

/* These have options of their own, and take the words after the command's name. */
int smi_run(int n_words, char **words);
int complete_run(int n_words, char **words);

/* The rows of `gpuq fields`. */
const struct schema *fields_schema(void);
