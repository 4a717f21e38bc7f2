/* SPDX-License-Identifier: MIT */
/* The things that nvidia-smi prints, each a translation of one sample's rows. */
#pragma once

#include "smi/gpus.h"
#include "smi/options.h"
#include "util/buffer.h"

struct smi_mode {
	/* Checks the options, adds to REQUEST what it will print, and gives the header, if any. */
	enum smi_exit (*prepare)(const struct smi_options *options, struct sampler_request *request,
				 struct buffer *header);
	void (*print)(const struct smi_options *options, const struct smi_view *view,
		      struct buffer *out);
};

extern const struct smi_mode smi_summary;
extern const struct smi_mode smi_list;
extern const struct smi_mode smi_version;
extern const struct smi_mode smi_gpu_query;
extern const struct smi_mode smi_app_query;
extern const struct smi_mode smi_report;
extern const struct smi_mode smi_dmon;
extern const struct smi_mode smi_pmon;

void smi_help(void);
void smi_help_gpu_query(void);
void smi_help_app_query(void);
