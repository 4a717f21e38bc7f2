/* SPDX-License-Identifier: MIT */
/* The findings as a person reads them: the gravest first, and once for all GPUs that share one. */
#pragma once

#include "model/table.h"
#include "util/terminal.h"

void prose_print(struct buffer *out, const struct table *findings, const struct terminal *terminal);
