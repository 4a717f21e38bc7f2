/* SPDX-License-Identifier: MIT */
#include "history/csv/samples.h"

#include <fcntl.h>
#include <sys/mman.h>

#include "util/alloc.h"
#include "util/message.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void ignore(UNUSED const char *line, UNUSED bool fatal)
{
}

/* Returns the number of rows. */
static size_t read_log(int fd)
{
	AUTO(lines_free) struct lines input = { .fd = fd };
	struct csvlog *log = csvlog_open(&input, "log");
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
	/* A pipe holds this much without a reader. */
	if (size == 0 || size > 64 << 10)
		return 0;

	AUTO(closep) int file = memfd_create("log", MFD_CLOEXEC);
	int ends[2];

	if (write_all(file, data, size) < 0 || lseek(file, 0, SEEK_SET) < 0 ||
	    pipe2(ends, O_CLOEXEC) < 0 || write_all(ends[1], data, size) < 0)
		abort();
	close(ends[1]);
	message_divert(ignore);
	if (read_log(file) != read_log(ends[0]))
		abort();
	close(ends[0]);
	return 0;
}
