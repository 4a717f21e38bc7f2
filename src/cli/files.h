/* SPDX-License-Identifier: MIT */
/* Keeps a command's outputs away from its inputs, and from each other. */
#pragma once

#include "cli/options.h"

/* Dies, before anything is opened, if one of the files would destroy another. */
void files_check(const struct options *options);
