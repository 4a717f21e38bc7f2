/* SPDX-License-Identifier: MIT */
/* serve itself, which only gpuq-serve has: see separate.c. */
#include "cli/source.h"
#include "commands/commands.h"
#include "serve/server.h"
#include "util/clock.h"
#include "util/message.h"

#define DEFAULT_ADDRESS "127.0.0.1:9777"
#define DEFAULT_INTERVAL (5 * SECOND)

/* -o is for the GPUs, and -g for the clients. */
static struct pipeline *open_metrics(struct options options, enum row_kind kind,
				     struct buffer *text)
{
	const struct schema *schema = row_schema(kind);

	options.format = "prometheus";
	if (kind == ROWS_GPU)
		options.group_by = NULL;
	else
		options.fields = NULL;
	return pipeline_open(&options, &(struct pipeline_spec){
					       .schema = schema,
					       .default_fields = schema->default_fields,
					       .stream = true,
					       .into = text,
				       });
}

int serve_run(const struct options *options)
{
	struct ticker ticker = live_ticker(options, DEFAULT_INTERVAL);
	struct sampler_request request = live_request(options, &ticker);
	AUTO(buffer_free) struct buffer text = { 0 };
	enum status status = STATUS_OK;

	if (options->group_by && !options->clients)
		die(STATUS_USAGE, "serve's --group-by sums processes, so it needs --clients");

	struct pipeline *gpus = open_metrics(*options, ROWS_GPU, &text);
	struct pipeline *clients =
		options->clients ? open_metrics(*options, ROWS_CLIENT, &text) : NULL;

	request.fields = *pipeline_needs(gpus);
	if (clients)
		field_set_merge(&request.fields, pipeline_needs(clients));
	request.clients = clients;
	request.may_be_empty = true;

	/* A slow GPU may hold up a sample for five deadlines. */
	struct server *server = server_open(options->listen ?: DEFAULT_ADDRESS,
					    2 * ticker.interval + 5 * options->deadline);
	struct source *source = live_source_open(&request, &ticker);

	for (struct sample *sample; status == STATUS_OK && (sample = source->next(source));) {
		if (!sample->gpus.n_rows)
			message_once("no GPU found, so there are no metrics until one appears");
		buffer_truncate(&text, 0);
		pipeline_emit(gpus, &sample->gpus);
		if (clients)
			pipeline_emit(clients, &sample->clients);
		if (!server_publish(server, &text))
			status = STATUS_IO;
	}
	server_close(server);
	pipeline_close(gpus);
	if (clients)
		pipeline_close(clients);
	return status_worst(status, source->close(source));
}
