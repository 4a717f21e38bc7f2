/* SPDX-License-Identifier: MIT */
/* Writes an accounting's clients into a sample. */
#pragma once

#include "live/clients/accounting.h"
#include "live/sampler.h"

/* Adds a row for each client that REQUEST asks for. The GPU rows must be complete. */
void client_rows_add(const struct accounting *accounting, const struct sampler_request *request,
		     struct sample *sample);
/* The DETAIL_BITs that the client fields in FIELDS come from. */
unsigned int client_rows_details(const struct field_set *fields);
