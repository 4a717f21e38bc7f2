/* SPDX-License-Identifier: MIT */
/* Says why a text is not read as a log, from its first line. */
#pragma once

#include <stdbool.h>

#include "util/buffer.h"

/* LINE may be cut short. MAY_BE_HEADER tells that none of its cells starts with a digit. */
void foreign_explain(struct buffer *why, const char *line, bool may_be_header);
