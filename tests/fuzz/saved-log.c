/* SPDX-License-Identifier: MIT */
#include "events/saved-log.h"

#include <sys/mman.h>

#include "util/message.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void ignore(UNUSED const char *line, UNUSED bool fatal)
{
}

static void take(void *table, const struct event *event)
{
	if (event->kind == KIND_NO_ROW)
		return;
	if (!event->action || !event->driver || !event->message[0] ||
	    (event->kind == KIND_XID) != (event->code >= 0))
		abort();
	event_add_row(table, event);
}

static bool go_on(UNUSED void *context)
{
	return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(closep) int file = memfd_create("log", MFD_CLOEXEC);
	AUTO(table_free) struct table table = { .schema = event_schema() };

	if (write_all(file, data, size) < 0 || lseek(file, 0, SEEK_SET) < 0)
		abort();
	message_divert(ignore);
	saved_log_read(file, "log", &(struct event_sink){ take, go_on, &(bool){ false }, &table });
	return 0;
}
