/* SPDX-License-Identifier: MIT */
/* The readings of each client over time, kept also after the client has gone. */
#pragma once

#include "chart/chart.h"
#include "format/columns.h"
#include "select/expression.h"

struct tracked_client {
	uint64_t serial; /* from 1; never reused, unlike a pid */
	size_t gpu; /* its GPU's place in the chart */
	int64_t pid;
	struct value *latest; /* a kept row */
	struct time_range matched; /* from the first sample to the last in which WHERE held */
	struct track track;
};

struct client_history {
	struct retention retention;
	struct expression *where; /* or NULL */
	struct columns kept;
	struct columns charted;
	struct tracked_client *clients;
	size_t n_clients;

	size_t capacity;
	size_t cursor; /* where the last search ended; clients mostly come in the same order */
	uint64_t n_serials;
	int64_t previous; /* the time of the sample before */
};

/* Keeps the SHOWN fields among others. WHERE is as -w takes it, or NULL. The caller sets RETENTION.
 */
void client_history_init(struct client_history *history, const struct columns *shown,
			 const char *where);
/* Adds the fields of the client schema that a source must give. */
void client_history_needs(const struct client_history *history, struct field_set *fields);
/* SAMPLE must be the last that CHART took. */
void client_history_add(struct client_history *history, const struct sample *sample,
			const struct chart *chart);
void client_history_free(struct client_history *history);
/* NULL if the client has been forgotten. The pointer lasts until the next sample. */
const struct tracked_client *client_history_find(const struct client_history *history,
						 uint64_t serial);
/* The latest value of field ID, which must be one of those kept. */
const struct value *client_value(const struct client_history *history,
				 const struct tracked_client *client, size_t id);
