/* SPDX-License-Identifier: MIT */
/* The events in saved text: that of dmesg, journalctl, a syslog or /dev/kmsg. */
#pragma once

#include "events/event.h"
#include "util/status.h"

/* Reads FD to its end, or until SINK or a signal stops it. A failure has been reported, with NAME.
 */
enum status saved_log_read(int fd, const char *name, const struct event_sink *sink);
