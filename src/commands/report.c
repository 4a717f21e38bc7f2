/* SPDX-License-Identifier: MIT */
#include "cli/source.h"
#include "commands/commands.h"
#include "commands/report-chart.h"
#include "commands/report-total.h"
#include "select/selection.h"
#include "stats/summary.h"
#include "util/alloc.h"
#include "util/text.h"

#define STATISTICS(name) name ".min," name ".mean," name ".p95," name ".peak"
/* A table is for people, and has to fit a screen. */
#define TABLE_FIELDS \
	"duration,coverage,energy,util.mean,util.p95,power.mean,power.p95,power.peak,temp.peak,mem.used.peak"
#define RUN_FIELDS "duration,coverage,energy,util.mean,power.mean,power.peak"
#define DATA_FIELDS                                                                                \
	"start,duration,samples,coverage,energy,energy.source," STATISTICS("util") "," STATISTICS( \
		"mem.used") "," STATISTICS("power") "," STATISTICS("temp") "," STATISTICS("freq")
#define USAGE_FIELDS "gpu.seconds,busy.seconds,util.mean,mem.used.peak"
/* A finished row takes 5 kB, and short windows may make millions. */
#define PART_ROWS 2048

static char *default_fields(const struct options *options, const struct summary *summary)
{
	const bool of_clients = summary_is_of_clients(summary);
	const bool is_table =
		options->format ? text_equal(options->format, "table") : !options->append;
	const bool is_data = !of_clients && !is_table;
	const bool for_person = output_is_for_person(options);
	const char *usage = for_person ? USAGE_FIELDS ",energy,coverage" : USAGE_FIELDS;
	const bool by_segment = summary_is_by_segment(summary);
	const bool of_runs = for_person && (by_segment || summary_is_by_run(summary));
	const char *table = of_runs ? RUN_FIELDS : TABLE_FIELDS;
	const char *figures = of_clients ? usage : is_data ? DATA_FIELDS : table;
	const char *window = options->every && !is_data ? "start," : "";

	if (!summary_is_itemized(summary))
		return xasprintf("%s%s,%s%s", window, options->group_by,
				 of_runs && !by_segment ? "runs," : "", figures);

	const char *segment = of_runs ? "segment,label,cmd.status,start," : "segment,start,";
	const char *run = !by_segment ? window : is_data ? "segment," : segment;
	const char *partition = options->partitions ? "partition," : "";
	if (of_clients)
		return xasprintf("%shost,index,%spid,user,%s,command", run, partition, figures);
	/* A log may have no index, and two cards may have had the same. */
	return xasprintf("%shost,index,%s%s%s", run, partition, figures,
			 is_data ? ",pci,name" : "");
}

static struct pipeline *open_summary(const struct options *options, struct summary *summary)
{
	AUTO(freep) char *defaults = default_fields(options, summary);
	struct options own = *options;

	if (chart_report_takes_fields(options))
		own.fields = NULL;

	struct pipeline *pipeline =
		pipeline_open(&own, &(struct pipeline_spec){ .schema = summary_schema(),
							     .default_fields = defaults,
							     .already_grouped = true });

	summary_want(summary, pipeline_needs(pipeline), false);
	return pipeline;
}

static void check_filter(const struct summary *summary, const char *where)
{
	const struct selection_spec spec = { .where = where, .limit = -1 };
	struct selection *selection = selection_new(summary_schema(), &spec);
	struct field_set fields = { 0 };

	selection_needs(selection, &fields);
	summary_check_filter(summary, &fields);
	selection_free(selection);
}

int report_run(const struct options *options)
{
	struct summary *summary = summary_new(options->group_by, options->clients, options->every);
	struct history_request request = history_request(options);

	request.clients = summary_is_of_clients(summary);
	request.by_time = !summary_is_by_segment(summary);

	struct source *source = history_source_open(&request);
	struct chart_report *charts =
		options->chart || options->svg ? chart_report_open(options) : NULL;
	struct pipeline *pipeline =
		chart_report_takes_stdout(options) ? NULL : open_summary(options, summary);

	if (summary_is_by_status(summary))
		history_find_statuses(source, true);
	for (const struct sample *sample; (sample = source->next(source));) {
		if (charts)
			chart_report_add(charts, sample, &source->segment);
		if (pipeline)
			summary_add(summary, sample, &source->segment);
	}

	summary_renumber_segments(summary, source);

	const size_t at_once = options->every && output_takes_parts(options) ? PART_ROWS : SIZE_MAX;
	struct table *rows = summary_finish(summary, at_once);
	enum status status = source->close(source);
	if (pipeline) {
		check_filter(summary, options->where);
		/* What could not be read at all must not replace an earlier --write. */
		if (rows->n_rows > 0 || status == STATUS_OK)
			print_with_total(options, pipeline, rows, STDOUT_FILENO);
		while (summary_next_rows(summary, at_once) && pipeline_emit(pipeline, rows))
			continue;
		status = status_worst(status, pipeline_close(pipeline));
	}
	if (charts)
		status = status_worst(status, chart_report_close(charts));
	summary_free(summary);
	return status;
}
