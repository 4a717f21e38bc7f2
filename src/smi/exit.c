/* SPDX-License-Identifier: MIT */
#include "smi/exit.h"

#include <stdarg.h>
#include <sys/stat.h>

#include "drivers/nvml/abi.h"
#include "util/text.h"

enum smi_exit smi_exit_for(int64_t nvml_code)
{
	switch (nvml_code) {
	case NV_ERROR_INVALID_ARGUMENT ... NV_ERROR_NO_PERMISSION:
	case NV_ERROR_NOT_FOUND:
	case NV_ERROR_INSUFFICIENT_POWER:
	case NV_ERROR_DRIVER_NOT_LOADED:
	case NV_ERROR_IRQ_ISSUE ... NV_ERROR_GPU_IS_LOST:
	case NV_ERROR_OPERATING_SYSTEM ... NV_ERROR_IN_USE:
	case NV_ERROR_INSUFFICIENT_RESOURCES:
		return (enum smi_exit)nvml_code;
	default:
		return SMI_OTHER;
	}
}

/* As on a terminal, or after 2>&1. */
static bool streams_are_one(void)
{
	struct stat out, err;

	return fstat(STDOUT_FILENO, &out) == 0 && fstat(STDERR_FILENO, &err) == 0 &&
	       out.st_dev == err.st_dev && out.st_ino == err.st_ino;
}

enum smi_exit smi_complain(enum smi_exit code, const char *format, ...)
{
	AUTO(buffer_free) struct buffer raw = { 0 };
	AUTO(buffer_free) struct buffer clean = { 0 };
	va_list arguments;

	va_start(arguments, format);
	buffer_vprintf(&raw, format, arguments);
	va_end(arguments);

	for (char *rest = raw.data; rest;) {
		const char *line = strsep(&rest, "\n");

		text_sanitize(&clean, line, strlen(line));
		buffer_add_char(&clean, '\n');
	}
	/* First, since stdout's reader may be gone. */
	if (!streams_are_one())
		write_all(STDERR_FILENO, clean.data, clean.length);
	write_all(STDOUT_FILENO, clean.data, clean.length);
	return code;
}
