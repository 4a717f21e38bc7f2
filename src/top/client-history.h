/* SPDX-License-Identifier: MIT */
/* The history of the clients, those that have gone included. */
#pragma once

#include "chart/chart.h"

struct logged_client {
	uint64_t serial; /* from 1; never reused, unlike a pid */
	size_t gpu; /* its place in the chart */
	int64_t pid;
	char *user;
	char *kind;
	char *command;
	struct track track;
};

/* Zeroed, with RETENTION set, it is empty. */
struct client_history {
	struct retention retention;
	struct logged_client *clients;
	size_t n_clients;

	size_t capacity;
	size_t cursor;
	uint64_t n_serials;
	int64_t previous; /* the time of the sample before */
};

/* Adds the fields of the client schema that a source must give. */
void client_history_needs(struct field_set *fields);
/* SAMPLE is the one that CHART took last. */
void client_history_add(struct client_history *log, const struct sample *sample,
			const struct chart *chart);
void client_history_free(struct client_history *log);
/* NULL if it has been forgotten. The pointer lasts until the next sample. */
const struct logged_client *client_history_find(const struct client_history *log, uint64_t serial);
