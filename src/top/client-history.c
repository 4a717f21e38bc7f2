/* SPDX-License-Identifier: MIT */
#include "top/client-history.h"

#include "util/alloc.h"
#include "util/message.h"
#include "util/text.h"

/* How many clients are remembered after they have gone. */
#define GONE_LIMIT 256

static const size_t charted[] = {
	CLIENT_UTIL,	   CLIENT_UTIL_RENDER, CLIENT_UTIL_COMPUTE,
	CLIENT_UTIL_VIDEO, CLIENT_MEM_USED,    CLIENT_SYSMEM_USED,
};

void client_history_needs(struct field_set *fields)
{
	static const size_t labels[] = { CLIENT_PID, CLIENT_USER, CLIENT_KIND, CLIENT_COMMAND };

	for (size_t i = 0; i < ARRAY_SIZE(labels); i++)
		field_set_add(fields, labels[i]);
	for (size_t i = 0; i < ARRAY_SIZE(charted); i++)
		field_set_add(fields, charted[i]);
}

static void client_free(struct tracked_client *client)
{
	free(client->user);
	free(client->kind);
	free(client->command);
	track_free(&client->track);
}

/* A process may rename itself, but a pid that comes back under another name is a new process. */
static struct tracked_client *find_client(struct client_history *history, const struct value *row,
					  size_t gpu)
{
	for (size_t i = 0; i < history->n_clients; i++) {
		history->cursor = (history->cursor + 1) % history->n_clients;

		struct tracked_client *client = &history->clients[history->cursor];

		if (client->gpu == gpu && client->pid == value_number_or(&row[CLIENT_PID], -1) &&
		    (client->track.latest == history->previous ||
		     text_equal(client->command, text_or_empty(row, CLIENT_COMMAND))))
			return client;
	}
	return NULL;
}

static struct tracked_client *add_client(struct client_history *history, const struct value *row,
					 size_t gpu)
{
	const struct panel_list list = { client_schema(), charted, ARRAY_SIZE(charted) };
	struct tracked_client *client;

	history->clients = xreserve(history->clients, &history->capacity, history->n_clients + 1,
				    sizeof(*client));
	client = &history->clients[history->n_clients++];
	*client = (struct tracked_client){
		.serial = ++history->n_serials,
		.gpu = gpu,
		.pid = value_number_or(&row[CLIENT_PID], -1),
	};
	track_init(&client->track, &list, &history->retention);
	return client;
}

/* Live, the oldest client goes first; from a recording, the one that was there for the shortest
 * time. */
static int64_t keep_priority(const struct client_history *history,
			     const struct tracked_client *client)
{
	const struct time_range span = client->track.span;

	return history->retention.forgets ? span.to : span.to - span.from;
}

static void forget_one(struct client_history *history, int64_t now)
{
	struct tracked_client *least = NULL;

	for (size_t i = 0; i < history->n_clients; i++) {
		struct tracked_client *client = &history->clients[i];

		if (client->track.latest != now &&
		    (!least || keep_priority(history, client) < keep_priority(history, least)))
			least = client;
	}
	if (!least)
		return;
	if (!history->retention.forgets)
		message_once(
			"only the %d longest-lived past clients are listed; --since and --until show others",
			GONE_LIMIT);
	client_free(least);
	*least = history->clients[--history->n_clients];
}

void client_history_add(struct client_history *history, const struct sample *sample,
			const struct chart *chart)
{
	const struct table *clients = &sample->clients;

	for (size_t i = 0; i < clients->n_rows; i++) {
		const struct value *row = table_row(clients, i);
		const int gpu_row = gpu_row_of_client(&sample->gpus, row);

		if (gpu_row < 0)
			continue;

		const size_t gpu = chart->gpu_ids.of_row[gpu_row];
		struct tracked_client *client =
			find_client(history, row, gpu) ?: add_client(history, row, gpu);

		keep_text(&client->user, text_or_empty(row, CLIENT_USER));
		keep_text(&client->kind, text_or_empty(row, CLIENT_KIND));
		keep_text(&client->command, text_or_empty(row, CLIENT_COMMAND));
		track_add(&client->track, row, &chart->arrival);
	}
	for (size_t n = history->n_clients; n > clients->n_rows + GONE_LIMIT; n--)
		forget_one(history, chart->arrival.time);
	history->previous = chart->arrival.time;
}

void client_history_free(struct client_history *history)
{
	for (size_t i = 0; i < history->n_clients; i++)
		client_free(&history->clients[i]);
	free(history->clients);
}

const struct tracked_client *client_history_find(const struct client_history *history,
						 uint64_t serial)
{
	for (size_t i = 0; i < history->n_clients; i++)
		if (history->clients[i].serial == serial)
			return &history->clients[i];
	return NULL;
}
