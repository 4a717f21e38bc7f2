/* SPDX-License-Identifier: MIT */
/* Turns what the scan has found into a scan. */
#pragma once

#include "linux/proc/scan.h"

/* Appends the packed scan of SCAN's latest request to OUT. */
void answer_pack(const struct scan *scan, struct buffer *out);
