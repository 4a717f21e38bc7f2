/* SPDX-License-Identifier: MIT */
/*
 * usage: read-loop SAMPLES FILE...
 * The baseline for a stream: one process that reads the files every 10 ms, and does nothing else.
 */
#include <fcntl.h>

#include "util/alloc.h"

int main(int argc, char **argv)
{
	AUTO(freep) int *fds = xcalloc(argc, sizeof(*fds));
	char bytes[4096];

	for (int i = 2; i < argc; i++)
		fds[i] = open(argv[i], O_RDONLY | O_CLOEXEC);
	for (long left = argc > 1 ? strtol(argv[1], NULL, 10) : 0; left > 0; left--) {
		for (int i = 2; i < argc; i++)
			if (pread(fds[i], bytes, sizeof(bytes), 0) < 0)
				return EXIT_FAILURE;
		usleep(10000);
	}
	return EXIT_SUCCESS;
}
