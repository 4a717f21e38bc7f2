/* SPDX-License-Identifier: MIT */
/* Placeholders. Whoever writes the real functions deletes these. */
#include "recording/csvlog/csvlog.h"
#include "sys/message.h"

struct csvlog *csvlog_open(UNUSED FILE *file, const char *name)
{
	die(STATUS_IO, "%s is not a recording", name);
}

bool csvlog_next(UNUSED struct csvlog *log, UNUSED struct sample *sample,
		 UNUSED struct segment *segment)
{
	return false;
}

enum status csvlog_close(UNUSED struct csvlog *log)
{
	return STATUS_IO;
}
