/* SPDX-License-Identifier: MIT */
/* Whatever a file holds goes through the reader, and on into the summaries and --every. */
#include <sys/mman.h>

#include "cli/source.h"
#include "stats/downsample.h"
#include "stats/summary.h"
#include "util/buffer.h"
#include "util/clock.h"
#include "util/message.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void ignore(UNUSED const char *line, UNUSED bool fatal)
{
}

static struct field_set all_fields(const struct schema *schema)
{
	struct field_set fields = { 0 };

	for (size_t id = 0; id < schema->n_fields; id++)
		field_set_add(&fields, id);
	return fields;
}

static void report(const struct options *options, const char *group_by)
{
	const struct field_set fields = all_fields(summary_schema());
	struct summary *summary = summary_new(group_by, options->clients);
	struct history *history = history_open(options);

	summary_want(summary, &fields, false);
	for (const struct sample *sample; (sample = history_next(history));)
		summary_add(summary, sample, history_segment(history));
	summary_finish(summary);
	history_close(history);
	summary_free(summary);
}

static void downsample(const struct options *options, const struct schema *schema)
{
	const struct field_set fields = all_fields(schema);
	struct history *history = history_open(options);
	struct downsampler *downsampler = downsampler_new(history, 2 * SECOND, schema, &fields);

	while (downsampler_next(downsampler))
		continue;
	downsampler_free(downsampler);
	history_close(history);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(closep) int fd = memfd_create("recording", 0);
	char path[32];
	struct options options = {
		.command = COMMAND_REPORT,
		.operands = (char *[]){ path },
		.n_operands = 1,
		.clients = size % 2,
	};

	if (fd < 0 || write_all(fd, data, size) < 0)
		abort();
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	message_divert(ignore);
	report(&options, size % 3 ? NULL : "host,segment");
	downsample(&options, options.clients ? client_schema() : gpu_schema());
	return 0;
}
