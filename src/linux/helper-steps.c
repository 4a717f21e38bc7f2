/* SPDX-License-Identifier: MIT */
#include "linux/helper-steps.h"

#include <errno.h>
#include <sys/socket.h>

#include "util/alloc.h"
#include "util/clock.h"
#include "util/signals.h"

static void serve(int fd, void *context)
{
	const struct errand *errand = context;
	size_t number;

	while (TEMP_FAILURE_RETRY(recv(fd, &number, sizeof(number), 0)) == sizeof(number)) {
		AUTO(freep) void *answer = xcalloc(1, errand->answer_size);

		errand->step(errand->context, number, answer);
		if (send(fd, answer, errand->answer_size, MSG_NOSIGNAL) < 0)
			return;
	}
}

static int await_answer(const struct errand *errand, void *answer, int64_t deadline)
{
	const int64_t end = clock_monotonic() + deadline;
	struct pollfd reply = { .fd = errand->helper.fd, .events = POLLIN };
	int ready;

	do
		ready = signals_poll(&reply, 1, MAX(end - clock_monotonic(), 0));
	while (ready == -EINTR && !signals_stopping());
	if (ready <= 0)
		return ready ?: -ETIMEDOUT;
	return recv(reply.fd, answer, errand->answer_size, 0) == (ssize_t)errand->answer_size
		       ? 0
		       : -EPIPE;
}

int errand_do(struct errand *errand, size_t number, void *answer, int64_t deadline)
{
	int error = errand->helper.pid ? 0 : helper_start(&errand->helper, serve, errand);

	if (error)
		return error;
	if (send(errand->helper.fd, &number, sizeof(number), MSG_NOSIGNAL) < 0)
		error = -errno;
	else
		error = await_answer(errand, answer, deadline);
	if (error)
		errand_end(errand);
	return error;
}

void errand_end(struct errand *errand)
{
	helper_stop(&errand->helper);
}
