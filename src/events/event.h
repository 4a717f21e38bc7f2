/* SPDX-License-Identifier: MIT */
/*
 * What has happened to a GPU. This folder runs in the main process, and is portable. saved-log.c
 * finds the kernel's words in a file, with prefix.c for whatever precedes them. patterns.c, helped
 * by xids.c, turns those words into an event. merger.c makes one event of the lines and sources
 * that tell of the same, and event.c makes the row. The sources of a running machine are in live/.
 */
#pragma once

#include "model/table.h"

enum event_field {
	EVENT_FIELDS_FOLLOW = GPU_IDENTITY_END - 1,
#define FIELD(id, ...) EVENT_##id,
#include "events/fields.def"
#undef FIELD
	EVENT_FIELD_COUNT
};

/* These two are in the order of their fields' words. */
enum event_kind {
	KIND_XID,
	KIND_HANG,
	KIND_PAGEFAULT,
	KIND_RESET,
	KIND_WEDGED,
	KIND_ECC,
	KIND_THERMAL,
	KIND_PCIE,
	KIND_LOST,
	KIND_ADDED,
	KIND_REMOVED,
	KIND_NO_ROW, /* tells only of a recovery, or of another event's culprit or GPU */
};

enum severity { SEVERITY_INFO, SEVERITY_WARNING, SEVERITY_FAULT };

enum event_flag {
	RECOVERS = 1 << 0, /* the GPU's earlier faults are over */
	RECOVERS_BUS = 1 << 1, /* its earlier faults of kind pcie are over */
	UNFINISHED = 1 << 2, /* a reset whose outcome a later line should give */
	REPEATS = 1 << 3, /* one event may print many such lines, which differ */
	NAMES_CULPRIT = 1 << 4, /* of the GPU's last hang or page fault */
	NAMES_GPU = 1 << 5, /* that the driver's next lines are about */
	NEEDS_GPU = 1 << 6, /* is such a next line */
	ANY_SEVERITY = 1 << 7, /* may be of an event that other lines judge differently */
};

enum event_origin { FROM_LOG, FROM_UEVENT, FROM_LIBRARY };

#define ACTION_NONE "none"
#define ACTION_RESTART "restart the program"
#define ACTION_RESET "reset the GPU"
#define ACTION_REBOOT "reboot the machine"
#define ACTION_REBIND "rebind the driver, or reboot"
#define ACTION_AWAIT_RESET "reboot unless the reset ends"

#define DEVICE_NAME_SIZE 64
#define EVENT_MESSAGE_SIZE 1024

/* A number is -1 if it is unknown, and a text empty. No text has been made printable. */
struct event {
	enum event_kind kind;
	enum severity severity;
	unsigned int flags;
	const char *action;
	int32_t code;
	int32_t pid;

	enum event_origin origin;
	int pattern; /* the place in the table of patterns */
	int64_t time;
	int64_t uptime;
	int64_t time_of_day; /* tells events apart where the date is absent, or in another language
			      */
	int64_t arrival; /* on the monotonic clock; the only time that all origins agree on */

	int gpu; /* its index on a running machine */
	const char *driver; /* NULL unless the event is from a known driver of GPUs */
	char device[DEVICE_NAME_SIZE]; /* as the kernel names it: 0000:03:00.0, fb000000.gpu */
	char host[65];
	char comm[64];
	char message[EVENT_MESSAGE_SIZE];
};

#define EVENT_UNKNOWN                       \
	((struct event){ .code = -1,        \
			 .pid = -1,         \
			 .pattern = -1,     \
			 .time = -1,        \
			 .uptime = -1,      \
			 .time_of_day = -1, \
			 .gpu = -1 })

/* Where a source puts its events. */
struct event_sink {
	void (*take)(void *context, const struct event *event);
	/* The source is about to wait. Returns false to end the source. */
	bool (*pause)(void *context);
	const bool *has_ended; /* the same, for a source that never has to wait */
	void *context;
};

const struct schema *event_schema(void);
const char *event_kind_name(enum event_kind kind);
/* Adds a row, which has only pci of a GPU's identity. */
struct value *event_add_row(struct table *table, const struct event *event);
