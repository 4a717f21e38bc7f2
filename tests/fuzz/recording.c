/* SPDX-License-Identifier: MIT */
/* Whatever a file holds goes through the reader, and on into the summaries and --every. */
#include <sys/mman.h>

#include "history/history.h"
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

static void report(const struct history_request *request, const char *group_by)
{
	const struct field_set fields = all_fields(summary_schema());
	struct summary *summary = summary_new(group_by, request->clients, 0);
	struct source *source = history_source_open(request);

	summary_want(summary, &fields, false);
	for (const struct sample *sample; (sample = source->next(source));)
		summary_add(summary, sample, &source->segment);
	summary_finish(summary, SIZE_MAX);
	source->close(source);
	summary_free(summary);
}

static void downsample(const struct history_request *request, const struct schema *schema)
{
	const struct field_set fields = all_fields(schema);
	struct source *source =
		downsampler_open(history_source_open(request), 2 * SECOND,
				 request->clients ? ROWS_CLIENT : ROWS_GPU, &fields);

	while (source->next(source))
		continue;
	source->close(source);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(closep) int fd = memfd_create("recording", 0);
	char path[32];
	const struct history_request request = {
		.files = (char *[]){ path },
		.n_files = 1,
		.clients_optional = true,
		.needs_intervals = true,
		.clients = size % 2,
	};

	if (fd < 0 || write_all(fd, data, size) < 0)
		abort();
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	message_divert(ignore);
	report(&request, size % 3 ? NULL : "host,segment");
	downsample(&request, request.clients ? client_schema() : gpu_schema());
	return 0;
}
