/* SPDX-License-Identifier: MIT */
#include "drivers/common/ioctl.h"

#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>

#include "linux/answer.h"
#include "linux/sysroot.h"

#define ERRNO_LIMIT 4095

int ioctl_call(int fd, unsigned long request, void *argument)
{
	while (ioctl(fd, request, argument) < 0)
		if (errno != EINTR && errno != EAGAIN)
			return -errno;
	return 0;
}

static int play(const struct answer *answer, void *reply, size_t size)
{
	const struct buffer *bytes = &answer->parts[0];

	if (answer->code < 0 && answer->code >= -ERRNO_LIMIT && answer->n_parts == 0)
		return (int)answer->code;
	if (answer->code != 0 || answer->n_parts != 1 || bytes->length > size)
		return -EBADMSG;
	memcpy(reply, buffer_text(bytes), bytes->length);
	return (int)bytes->length;
}

static int ask(const struct device *device, const struct ioctl_query *query, int *fd,
	       const char *key, void *reply, size_t size)
{
	AUTO(answer_free) struct answer answer = { 0 };
	const int error = answer_find(key, &answer);

	if (error != -ENOENT)
		return error ?: play(&answer, reply, size);
	if (*fd < 0)
		*fd = device_open_render(device);
	return *fd < 0 ? *fd : query->ask(*fd, reply, size);
}

int ioctl_ask(const struct device *device, const struct ioctl_query *query, int *fd, void *reply,
	      size_t size)
{
	const char *key = PATHF("ioctl/renderD%d/%s", device->gpu.render, query->name);

	answer_expect(key);

	const int length = ask(device, query, fd, key, reply, size);
	AUTO(answer_free) struct answer answer = { .code = MIN(length, 0) };

	if (length >= 0 && answer_is_wanted())
		answer_add(&answer, reply, (size_t)length);
	answer_keep(key, &answer);
	return length;
}
