/* SPDX-License-Identifier: MIT */
/* Writes a accounting into a sample. */
#pragma once

#include "live/clients/accounting.h"
#include "live/sampler.h"

/* Adds a row for each usage that REQUEST asks for. The GPU rows must be complete. */
void rows_add(const struct accounting *accounting, struct gpu_clients_list *sites,
	      const struct sampler_request *request, struct sample *sample);
/* The DETAIL_BITs that the client fields in FIELDS come from. */
unsigned int rows_details(const struct field_set *fields);
