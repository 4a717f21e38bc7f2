/* SPDX-License-Identifier: MIT */
/* Bare `gpuq`, for a person. */
#pragma once

#include "cli/options.h"

/* Whether no command was named, a person reads the output, and no option asks for a table. */
bool overview_is_wanted(const struct options *options);
int overview_run(const struct options *options);
