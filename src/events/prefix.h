/* SPDX-License-Identifier: MIT */
#pragma once

#include "events/event.h"

/*
 * Reads the PREFIX that dmesg, journalctl, a syslog or a person put before what looks like a
 * driver's words, and gives EVENT its times and host. Returns false if the words are only quoted:
 * by another program, or within another of the kernel's messages. A date with no year is at most a
 * day after NOW.
 */
bool prefix_parse(const char *prefix, int64_t now, struct event *event);
