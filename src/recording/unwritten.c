/* SPDX-License-Identifier: MIT */
/* Placeholders. Whoever writes the real functions deletes these. */
#include "chart/report.h"
#include "recording/csvlog/csvlog.h"
#include "sys/message.h"

struct csvlog *csvlog_open(UNUSED FILE *file, const char *name)
{
	die(STATUS_IO, "%s is not a recording", name);
}

bool csvlog_next(UNUSED struct csvlog *log, UNUSED struct sample *sample,
		 UNUSED struct segment *segment)
{
	return false;
}

enum status csvlog_close(UNUSED struct csvlog *log)
{
	return STATUS_IO;
}

struct chart_report *chart_report_open(UNUSED const struct options *options)
{
	die(STATUS_USAGE, "charts are not written yet");
}

void chart_report_add(UNUSED struct chart_report *report, UNUSED const struct sample *sample,
		      UNUSED const struct segment *segment)
{
}

enum status chart_report_close(UNUSED struct chart_report *report)
{
	return STATUS_IO;
}
