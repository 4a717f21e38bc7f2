/* SPDX-License-Identifier: MIT */
#include "history/csv/foreign.h"

#include <fnmatch.h>

#define USE_QUERY "log with --query-gpu and --format=csv"
#define USE_CSV "log with -f csv, or use 'gpuq record'"

static const struct {
	const char *pattern; /* of the first line */
	const char *kind;
	const char *remedy;
} kinds[] = {
	{ "#*gpu*[ ,]pid[ ,]*", "a log of nvidia-smi pmon",
	  "log with --query-compute-apps and --format=csv" },
	{ "# HELP *", "in the Prometheus format", USE_CSV },
	{ "#*gpu[ ,]*", "a log of nvidia-smi dmon", USE_QUERY },
	{ "=*NVSMI LOG*", "the report of nvidia-smi -q", USE_QUERY },
	{ "??? ??? ?? ??:??:?? ????*", "the table of nvidia-smi, or other text under a date",
	  USE_QUERY },
	{ "<*", "XML or HTML", USE_CSV },
	{ "gpuq*[, ]*=*", "in the InfluxDB format", USE_CSV },
	{ "[a-z]*=*", "made of key=value pairs", USE_CSV },
	{ "[[]]", "JSON", USE_CSV },
};

void foreign_explain(struct buffer *why, const char *line, bool may_be_header)
{
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		if (fnmatch(kinds[i].pattern, line, 0) == 0) {
			buffer_printf(why, "it is %s, which gpuq does not read; %s", kinds[i].kind,
				      kinds[i].remedy);
			return;
		}
	}
	buffer_printf(
		why,
		may_be_header
			? "none of its first 100 lines, which start with \"%.60s\", names a reading of gpuq's or nvidia-smi's; 'gpuq fields' lists the names"
			: "none of its first 100 lines names gpuq's or nvidia-smi's fields, and it starts with \"%.60s\" (a log written without its header needs one put above it)",
		line);
}
