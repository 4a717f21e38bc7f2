/* SPDX-License-Identifier: MIT */
/* report --chart and --svg. */
#pragma once

#include "cli/options.h"
#include "model/source.h"

/* Whether charts are printed instead of the summary: with --chart, or --svg -. */
bool chart_report_takes_stdout(const struct options *options);
/* Whether -o chooses the charts, and not the columns of the summary. */
bool chart_report_takes_fields(const struct options *options);
/* Dies on bad usage. If charts take stdout, -o names the GPU fields to draw. */
struct chart_report *chart_report_open(const struct options *options);
/* Takes every sample of the history in turn, in bounded memory. */
void chart_report_add(struct chart_report *report, const struct sample *sample,
		      const struct segment *segment);
/* Draws to stdout, to the SVG file or both, and frees REPORT. */
enum status chart_report_close(struct chart_report *report);
