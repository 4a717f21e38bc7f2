/* SPDX-License-Identifier: MIT */
/* The fields health and health.detail, which health-rules.c works out from the others. */
#pragma once

#include "model/field.h"
#include "model/schema.h"

struct sampler;

static inline bool is_health_field(size_t field)
{
	return field >= GPU_HEALTH && field <= GPU_LINKS_USUAL;
}

/* If the request has one of those, adds the fields that they need. */
void health_add_inputs(struct sampler *sampler);
/* Fills the rows of the GPUs, their partitions and their clients, once all else is in them. */
void health_fill(struct sampler *sampler, bool first);
