/* SPDX-License-Identifier: MIT */
#include "serve/server.h"

#include <errno.h>

#include "linux/helper.h"
#include "serve/http.h"
#include "util/alloc.h"
#include "util/message.h"
#include "util/parse.h"
#include "util/signals.h"
#include "util/text.h"

#define PATIENCE (10 * SECOND)

struct server {
	struct helper helper;
	struct addrinfo *address;
	int64_t lifetime;
};

static struct addrinfo *resolve(const char *address)
{
	const struct addrinfo hints = { .ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV };
	const char *colon = strrchr(address, ':');
	const size_t length = colon ? (size_t)(colon - address) : 0;
	const bool bracketed = length > 2 && address[0] == '[' && colon[-1] == ']';
	AUTO(freep) char *host = xstrndup(address + bracketed, length - 2 * bracketed);
	struct addrinfo *found;
	int64_t port;

	if (!colon || strpbrk(host, bracketed ? "[]" : "[]:/") || parse_int(colon + 1, &port) < 0 ||
	    port < 0 || port > UINT16_MAX)
		die(STATUS_USAGE,
		    "--listen takes ADDRESS:PORT, such as 127.0.0.1:9777 or [::1]:9777, not '%s'",
		    address);

	const int error = getaddrinfo(*host ? host : "0.0.0.0", colon + 1, &hints, &found);
	if (error)
		die(STATUS_IO, "cannot listen on %s: %s", address, gai_strerror(error));
	return found;
}

/* In the helper. The reply to the first request is what http_start() returned. */
static void handle(const void *context, const struct buffer *request, struct buffer *reply)
{
	const struct server *server = context;
	static bool started;

	if (started) {
		http_publish(request, clock_boot() + server->lifetime);
		return;
	}

	const int port = http_start(server->address);
	buffer_add(reply, &port, sizeof(port));
	started = true;
}

struct server *server_open(const char *address, int64_t lifetime)
{
	struct addrinfo *found = resolve(address);
	struct server *server = xmalloc(sizeof(*server));
	AUTO(buffer_free) struct buffer reply = { 0 };

	*server = (struct server){
		.helper = { .handle = handle, .context = server },
		.address = found,
		.lifetime = lifetime,
	};

	int port = helper_call(&server->helper, &(struct buffer){ 0 }, &reply, PATIENCE);
	if (!port)
		memcpy(&port, reply.data, sizeof(port));
	if (port < 0) {
		server_close(server);
		die(STATUS_IO, "cannot listen on %s: %s", address, strerror(-port));
	}

	const int length = strrchr(address, ':') - address;
	message("serving http://%.*s%s:%d/metrics", length, address, length ? "" : "0.0.0.0", port);
	return server;
}

bool server_publish(struct server *server, const struct buffer *metrics)
{
	AUTO(buffer_free) struct buffer reply = { 0 };

	if (helper_call(&server->helper, metrics, &reply, PATIENCE) != -EPIPE || signals_stopping())
		return true;
	message("the process that answers requests has ended");
	return false;
}

void server_close(struct server *server)
{
	helper_stop(&server->helper);
	freeaddrinfo(server->address);
	free(server);
}
