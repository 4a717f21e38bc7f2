/* SPDX-License-Identifier: MIT */
/* The fields of a GPU's row that are sums over its clients. */
#pragma once

#include "live/clients/accounting.h"
#include "model/table.h"

/* Whether SITE's clients must be scanned for any of the WANTED fields of its row. */
bool totals_need_scan(struct gpu_clients *site, const struct field_set *wanted,
		      const struct table *gpus);
/*
 * Fills them for every selected GPU. Returns whether a partial view of /proc cost any, or, with
 * LISTS_CLIENTS, may have cost a client's row.
 */
bool totals_fill(const struct accounting *accounting, struct gpu_clients_list *sites,
		 const struct field_set *wanted, bool lists_clients, struct table *gpus);
