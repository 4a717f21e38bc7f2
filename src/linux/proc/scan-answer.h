/* SPDX-License-Identifier: MIT */
/* Turns what the scan has found into a survey. */
#pragma once

#include "linux/proc/scan.h"

/* Appends the packed survey of SCAN's latest question to OUT. */
void answer_pack(const struct scan *scan, struct buffer *out);
