/* SPDX-License-Identifier: MIT */
#include "util/buffer.h"

#include <errno.h>
#include <poll.h>
#include <string.h>

#include "util/alloc.h"
#include "util/signals.h"

/* Lengthens the buffer by LENGTH bytes, and returns where they start. */
static char *extend(struct buffer *buffer, size_t length)
{
	const size_t start = buffer->length;

	buffer->length += length;
	if (buffer->length >= buffer->capacity)
		buffer->data =
			xreserve(buffer->data, &buffer->capacity, MAX(buffer->length + 1, 64), 1);
	buffer->data[buffer->length] = '\0';
	return buffer->data + start;
}

void buffer_add(struct buffer *buffer, const void *bytes, size_t length)
{
	char *end = extend(buffer, length);

	if (length)
		memcpy(end, bytes, length);
}

void buffer_add_text(struct buffer *buffer, const char *text)
{
	buffer_add(buffer, text, strlen(text));
}

void buffer_add_char(struct buffer *buffer, char c)
{
	*extend(buffer, 1) = c;
}

void buffer_repeat(struct buffer *buffer, char c, size_t count)
{
	memset(extend(buffer, count), c, count);
}

void buffer_vprintf(struct buffer *buffer, const char *format, va_list arguments)
{
	char brief[256];
	va_list again;

	va_copy(again, arguments);
	const int length = vsnprintf(brief, sizeof(brief), format, arguments);
	if (length >= (int)sizeof(brief))
		vsnprintf(extend(buffer, length), length + 1, format, again);
	else if (length >= 0)
		buffer_add(buffer, brief, length);
	va_end(again);
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	buffer_vprintf(buffer, format, arguments);
	va_end(arguments);
}

void buffer_truncate(struct buffer *buffer, size_t length)
{
	if (length >= buffer->length)
		return;
	buffer->length = length;
	buffer->data[length] = '\0';
}

void buffer_free(struct buffer *buffer)
{
	free(buffer->data);
	*buffer = (struct buffer){ 0 };
}

int write_all(int fd, const void *bytes, size_t length)
{
	const char *next = bytes;

	while (length) {
		const ssize_t written = write(fd, next, length);

		if (written >= 0) {
			next += written;
			length -= written;
		} else if (signals_hurried() && errno == EINTR) {
			return -EINTR;
		} else if (errno == EAGAIN) {
			/* Some parents hand down a non-blocking stdout. */
			poll(&(struct pollfd){ .fd = fd, .events = POLLOUT }, 1, -1);
		} else if (errno != EINTR) {
			return -errno;
		}
	}
	return 0;
}
