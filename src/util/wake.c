/* SPDX-License-Identifier: MIT */
#include "util/wake.h"

#include <fcntl.h>

#include "util/macros.h"

bool wake_open(struct wake *wake)
{
	int ends[2] = { -1, -1 };
	const bool opened = pipe2(ends, O_CLOEXEC | O_NONBLOCK) == 0;

	*wake = (struct wake){ ends[0], ends[1] };
	return opened;
}

void wake_send(const struct wake *wake)
{
	UNUSED const ssize_t written = write(wake->write_fd, "", 1);
}

void wake_clear(const struct wake *wake)
{
	char bytes[64];

	while (read(wake->fd, bytes, sizeof(bytes)) == sizeof(bytes))
		continue;
}

void wake_close(struct wake *wake)
{
	closep(&wake->fd);
	closep(&wake->write_fd);
}
