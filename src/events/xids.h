/* SPDX-License-Identifier: MIT */
#pragma once

#include "events/event.h"

/* Gives an Xid its kind, severity, action and flags, from its code and any message that it has. */
void xid_judge(struct event *event);
