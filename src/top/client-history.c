/* SPDX-License-Identifier: MIT */
#include "top/client-history.h"

#include "top/kept-row.h"
#include "util/alloc.h"
#include "util/message.h"
#include "util/text.h"

/* How many clients are remembered after they have gone. */
#define GONE_LIMIT 256

#define ALWAYS_KEPT "pid,user,command,util,util.render,util.compute,util.video,mem.used,sysmem.used"

void client_history_init(struct client_history *history, const struct columns *shown,
			 const char *where)
{
	*history = (struct client_history){
		.where = where ? expression_require(client_schema(), where) : NULL,
		.kept = columns_parse(client_schema(), NULL, ALWAYS_KEPT),
	};
	for (size_t i = 0; i < shown->count; i++)
		columns_add(&history->kept, shown->ids[i]);
	for (size_t i = 0; i < history->kept.count; i++)
		if (chart_can_draw(&client_schema()->fields[history->kept.ids[i]]))
			columns_add(&history->charted, history->kept.ids[i]);
}

void client_history_needs(const struct client_history *history, struct field_set *fields)
{
	field_set_merge(fields, &history->kept.fields);
	if (history->where)
		expression_needs(history->where, fields);
}

const struct value *client_value(const struct client_history *history,
				 const struct tracked_client *client, size_t id)
{
	size_t place = 0;

	while (history->kept.ids[place] != id)
		place++;
	return &client->latest[place];
}

static void client_free(const struct client_history *history, struct tracked_client *client)
{
	kept_row_free(client->latest, &history->kept);
	track_free(&client->track);
}

static bool same_text(const struct value *a, const struct value *b)
{
	return value_ok(a) == value_ok(b) && (!value_ok(a) || text_equal(a->text, b->text));
}

/* A process may rename itself, but a pid that comes back under another name is a new process. */
static struct tracked_client *find_client(struct client_history *history, const struct value *row,
					  size_t gpu)
{
	for (size_t i = 0; i < history->n_clients; i++) {
		history->cursor = (history->cursor + 1) % history->n_clients;

		struct tracked_client *client = &history->clients[history->cursor];

		if (client->gpu == gpu && client->pid == value_number_or(&row[CLIENT_PID], -1) &&
		    (client->track.latest.time == history->previous ||
		     same_text(client_value(history, client, CLIENT_COMMAND),
			       &row[CLIENT_COMMAND])))
			return client;
	}
	return NULL;
}

static struct tracked_client *add_client(struct client_history *history, const struct value *row,
					 size_t gpu)
{
	const struct panel_list list = { client_schema(), history->charted.ids,
					 history->charted.count };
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

		if (client->track.latest.time != now &&
		    (!least || keep_priority(history, client) < keep_priority(history, least)))
			least = client;
	}
	if (!least)
		return;
	if (!history->retention.forgets)
		message_once(
			"only the %d longest-lived past clients are listed; --since and --until show others",
			GONE_LIMIT);
	client_free(history, least);
	*least = history->clients[--history->n_clients];
}

void client_history_add(struct client_history *history, const struct sample *sample,
			const struct chart *chart)
{
	const struct table *clients = &sample->clients;
	const struct time_range now = { chart->arrival.time, chart->arrival.time + 1 };

	if (chart->left_out)
		return;
	for (size_t i = 0; i < clients->n_rows; i++) {
		const struct value *row = table_row(clients, i);
		const int gpu_row = gpu_row_of_client(&sample->gpus, row);

		if (gpu_row < 0)
			continue;

		const size_t gpu = chart->gpu_ids.of_row[gpu_row];
		struct tracked_client *client =
			find_client(history, row, gpu) ?: add_client(history, row, gpu);

		kept_row_update(&client->latest, &history->kept, row);
		if (!history->where || expression_evaluate(history->where, row).truth == TRUTH_TRUE)
			client->matched = time_range_join(client->matched, now);
		track_add(&client->track, row, &chart->arrival);
	}
	for (size_t n = history->n_clients; n > clients->n_rows + GONE_LIMIT; n--)
		forget_one(history, chart->arrival.time);
	history->previous = chart->arrival.time;
}

void client_history_free(struct client_history *history)
{
	for (size_t i = 0; i < history->n_clients; i++)
		client_free(history, &history->clients[i]);
	if (history->where)
		expression_free(history->where);
	columns_free(&history->kept);
	columns_free(&history->charted);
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
