/* SPDX-License-Identifier: MIT */
/* The fields of a GPU's row that are sums over its clients. */
#pragma once

#include "live/clients/accounting.h"
#include "model/table.h"

/* Whether ENTRY's clients must be scanned for any of the WANTED fields of its row. */
bool gpu_totals_need_scan(const struct gpu_entry *entry, const struct field_set *wanted,
			  const struct table *gpus);
/*
 * Fills the WANTED totals of every selected GPU. Returns whether a partial view of /proc cost a
 * total, or, with LISTS_CLIENTS, may have cost a client's row.
 */
bool gpu_totals_fill(const struct accounting *accounting, const struct field_set *wanted,
		     bool lists_clients, struct table *gpus);
