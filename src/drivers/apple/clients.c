/* SPDX-License-Identifier: MIT */
/* The processes that have the GPU open. Each may have several connections, and each of those
 * queues. */
#include <errno.h>
#include <signal.h>

#include "drivers/apple/apple.h"
#include "linux/sysroot.h"
#include "util/alloc.h"
#include "util/parse.h"

/* The kernel writes "pid N, name". */
static int32_t pid_of(const json_t *connection)
{
	const char *creator = json_string_value(json_object_get(connection, "IOUserClientCreator"));
	const char *number = text_after(creator ?: "", "pid ");

	return number ? parse_numbered_name(PATHF("p%.*s", (int)strcspn(number, ","), number), "p")
		      : -1;
}

/* A connection outlasts its process for a moment, and would pass for another namespace's. */
static bool has_ended(int32_t pid)
{
	return sysroot_is_live() && pid > 0 && kill(pid, 0) < 0 && errno == ESRCH;
}

static struct apple_client *find(struct apple_client *clients, size_t n_clients, int32_t pid)
{
	for (size_t i = 0; i < n_clients; i++)
		if (clients[i].pid == pid)
			return &clients[i];
	return NULL;
}

static void add_queues(struct apple_client *client, const json_t *queues)
{
	if (!queues)
		return;
	if (client->busy.state == VALUE_UNSUPPORTED)
		client->busy = value_number(0);
	if (!json_is_array(queues))
		client->busy = value_missing(VALUE_INVALID);
	for (size_t i = 0; i < json_array_size(queues); i++, client->n_queues++) {
		const struct value busy = apple_number(
			json_object_get(json_array_get(queues, i), "accumulatedGPUTime")
				?: json_null());

		value_add(&client->busy, &busy);
	}
}

static struct value load_of(struct apple_client *client, const struct apple_client *before)
{
	if (before)
		client->rate = before->rate;

	struct value load = rate_update(&client->rate, client->busy, 0, 100.0 * PERCENT / 1e9);

	/* A queue that closes takes its time out of the sum, which need not fall for that. */
	if (before && client->n_queues < before->n_queues)
		return value_missing(VALUE_INVALID);
	/* Queues overlap, and a job may be counted only when it ends. */
	if (value_ok(&load))
		load.number = MIN(load.number, 100 * PERCENT);
	return load;
}

void apple_read_clients(struct apple *apple, struct reading *reading)
{
	json_auto_t *answer = apple_ask(apple, reading, "clients", &reading->processes_state);
	const json_t *connections = json_object_get(answer, "clients");
	AUTO(freep) struct apple_client *clients = xcalloc(VENDOR_PROCESS_LIMIT, sizeof(*clients));
	size_t n_clients = 0;

	if (json_is_array(connections))
		reading->processes_state = VALUE_OK;
	for (size_t i = 0; i < json_array_size(connections); i++) {
		const json_t *connection = json_array_get(connections, i);
		const int32_t pid = pid_of(connection);
		struct apple_client *client = find(clients, n_clients, pid);

		if (has_ended(pid))
			continue;
		if (pid < 0 || (!client && n_clients == VENDOR_PROCESS_LIMIT)) {
			reading->processes_state = VALUE_INVALID;
			reading->processes_error = -E2BIG;
			reading_note(reading, "some of the GPU's clients cannot be listed");
			continue;
		}
		client = client ?: &clients[n_clients++];
		client->pid = pid;
		add_queues(client, json_object_get(connection, "AppUsage"));
	}
	for (size_t i = 0; i < n_clients; i++)
		reading->processes[reading->n_processes++] = (struct vendor_process){
			.pid = clients[i].pid,
			.partition = -1,
			.mig_gi = -1,
			.mig_ci = -1,
			.util = load_of(&clients[i],
					find(apple->clients, apple->n_clients, clients[i].pid)),
		};
	memcpy(apple->clients, clients, n_clients * sizeof(*clients));
	apple->n_clients = n_clients;
}
