/* SPDX-License-Identifier: MIT */
#include "util/alloc.h"

#include <stdarg.h>
#include <string.h>

#include "util/status.h"

static void *checked(void *memory)
{
	if (memory)
		return memory;
	/* Not die(), which allocates. */
	fputs("gpuq: out of memory\n", stderr);
	exit(STATUS_IO);
}

void *xmalloc(size_t size)
{
	return checked(malloc(size ?: 1));
}

void *xcalloc(size_t count, size_t size)
{
	return checked(calloc(count ?: 1, size ?: 1));
}

void *xreallocarray(void *old, size_t count, size_t size)
{
	return checked(reallocarray(old, count ?: 1, size ?: 1));
}

char *xstrdup(const char *text)
{
	return checked(strdup(text));
}

char *xstrndup(const char *text, size_t length)
{
	return checked(strndup(text, length));
}

char *xasprintf(const char *format, ...)
{
	char *text;
	va_list arguments;

	va_start(arguments, format);
	const int length = vasprintf(&text, format, arguments);
	va_end(arguments);
	return checked(length < 0 ? NULL : text);
}

void *xreserve(void *array, size_t *capacity, size_t needed, size_t size)
{
	if (array && needed <= *capacity)
		return array;
	*capacity = MAX(needed, *capacity * 2);
	return xreallocarray(array, *capacity, size);
}
