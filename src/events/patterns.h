/* SPDX-License-Identifier: MIT */
/* Tells events from the kernel's words. patterns.def is the table. */
#pragma once

#include "events/event.h"

bool patterns_know_driver(const char *name);
/* Where a driver of GPUs first seems to start a message in LINE, or NULL. This is quick. */
const char *patterns_find_start(const char *line, size_t length);
/*
 * Fills in what the kernel's TEXT, which starts with the name of the driver, says of EVENT. Returns
 * how much of TEXT the pattern needed, or 0 if there is no event. If EVENT gets no driver, whether
 * its device is a GPU is for the caller to find out.
 */
size_t patterns_match(const char *text, struct event *event);
