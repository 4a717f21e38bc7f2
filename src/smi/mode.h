/* SPDX-License-Identifier: MIT */
/*
 * `gpuq smi`, in the main process. commands/smi.c has options.c parse the command line, which picks
 * a mode: table.c, list.c, version.c, query.c, report.c or monitor.c. The mode says which fields to
 * sample. For each sample, gpus.c picks and numbers the GPUs as nvidia-smi would, and the mode
 * prints them, with cell.c spelling each value and processes.c choosing the processes. errors.c
 * then turns failures into nvidia-smi's words, and exit.c into its exit codes.
 */
#pragma once

#include "smi/gpus.h"
#include "smi/options.h"
#include "util/buffer.h"

/* One thing that nvidia-smi prints, as a translation of a sample's rows. */
struct smi_mode {
	/* Checks the options, adds to REQUEST what will be printed, and gives the header, if any.
	 */
	enum smi_exit (*prepare)(const struct smi_options *options, struct sampler_request *request,
				 struct buffer *header);
	void (*print)(const struct smi_options *options, const struct smi_view *view,
		      struct buffer *out);
};

extern const struct smi_mode smi_table;
extern const struct smi_mode smi_list;
extern const struct smi_mode smi_version;
extern const struct smi_mode smi_gpu_query;
extern const struct smi_mode smi_app_query;
extern const struct smi_mode smi_remap_query;
extern const struct smi_mode smi_page_query;
extern const struct smi_mode smi_report;
extern const struct smi_mode smi_dmon;
extern const struct smi_mode smi_pmon;
extern const struct smi_mode smi_topo;
extern const struct smi_mode smi_nvlink;

/* A link whose state could not be read must not end in status 0, which checks take for health. */
enum smi_exit smi_check_links(const struct smi_view *view);

void smi_help(void);
void smi_help_gpu_query(void);
void smi_help_app_query(void);
void smi_help_remap_query(void);
void smi_help_page_query(void);
