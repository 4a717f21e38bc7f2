/* SPDX-License-Identifier: MIT */
#include "history/csv/samples.h"

#include "util/message.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void ignore(UNUSED const char *line, UNUSED bool fatal)
{
}

static ssize_t read_piece(void *file, char *bytes, size_t size)
{
	return fread(bytes, 1, MIN(size, 7), file);
}

/* Returns the number of rows. */
static size_t read_log(FILE *file)
{
	struct csvlog *log = csvlog_open(file, "log");
	struct segment segment;
	struct sample sample;
	size_t n_rows = 0;

	sample_init(&sample);
	while (csvlog_next(log, &sample, &segment)) {
		if (sample.gpus.n_rows == 0 || segment.number < 1 || sample.gpus.stamp.elapsed < 0)
			abort();
		n_rows += sample.gpus.n_rows + sample.clients.n_rows;
	}
	csvlog_close(log);
	sample_free(&sample);
	return n_rows;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	/* Past what the reader looks ahead in a pipe, the two may rightly differ. */
	if (size == 0 || size > 256 << 10)
		return 0;

	AUTO(fclosep) FILE *file = fmemopen((void *)(uintptr_t)data, size, "r");
	AUTO(fclosep)
	FILE *pipe = fopencookie(file, "r", (cookie_io_functions_t){ .read = read_piece });

	message_divert(ignore);

	const size_t n_rows = read_log(file);

	rewind(file);
	if (read_log(pipe) != n_rows)
		abort();
	return 0;
}
