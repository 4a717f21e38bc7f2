/* SPDX-License-Identifier: MIT */
/* Gives each open DRM file to one process, however many descriptors and processes share it. */
#pragma once

#include "live/clients/accounting-tally.h"

/* Adds every file's figures to its owner's usage. GUESS is as for accounting_count(). */
void ownership_settle(struct accounting *accounting, bool guess);
