/* SPDX-License-Identifier: MIT */
#include "serve/http.h"

#include <errno.h>
#include <fcntl.h>
#include <microhttpd.h>
#include <netinet/in.h>
#include <pthread.h>

#include "util/clock.h"
#include "util/text.h"

/* Within the usual limit of 1,024 descriptors. No one host can take them all. */
#define CONNECTION_LIMIT 512U
#define CONNECTIONS_PER_HOST 256U
#define REQUEST_LIMIT ((size_t)16384)
#define IDLE_SECONDS 10U

/* All connections share one response, so a slow reader costs no copy of it. */
static struct {
	pthread_mutex_t lock;
	struct MHD_Response *response;
	int64_t expiry;
} latest = { .lock = PTHREAD_MUTEX_INITIALIZER };

static struct MHD_Response *make_response(const char *text, size_t length, const char *type)
{
	struct MHD_Response *response = MHD_create_response_from_buffer(
		length, (void *)(uintptr_t)text, MHD_RESPMEM_MUST_COPY);

	if (!response || MHD_add_response_header(response, "Content-Type", type) != MHD_YES)
		abort();
	return response;
}

static enum MHD_Result say(struct MHD_Connection *connection, unsigned int status, const char *text)
{
	struct MHD_Response *response = make_response(text, strlen(text), "text/plain");

	if (status == MHD_HTTP_METHOD_NOT_ALLOWED)
		MHD_add_response_header(response, "Allow", "GET, HEAD");

	const enum MHD_Result result = MHD_queue_response(connection, status, response);
	MHD_destroy_response(response);
	return result;
}

/* Answering at the first call makes the library skip any body, and close the connection after. */
static enum MHD_Result answer(UNUSED void *context, struct MHD_Connection *connection,
			      const char *path, const char *method, UNUSED const char *version,
			      UNUSED const char *body, UNUSED size_t *length, UNUSED void **state)
{
	const bool wants_metrics = text_equal(path, "/metrics");
	enum MHD_Result result;

	if (!wants_metrics && !text_equal(path, "/healthz"))
		return say(connection, MHD_HTTP_NOT_FOUND, "gpuq serves /metrics and /healthz\n");
	if (!text_equal(method, "GET") && !text_equal(method, "HEAD"))
		return say(connection, MHD_HTTP_METHOD_NOT_ALLOWED, "only GET and HEAD work\n");

	pthread_mutex_lock(&latest.lock);
	if (!latest.response)
		result = say(connection, MHD_HTTP_SERVICE_UNAVAILABLE, "no sample yet\n");
	else if (clock_boot() > latest.expiry)
		result = say(connection, MHD_HTTP_SERVICE_UNAVAILABLE, "samples have stopped\n");
	else if (wants_metrics)
		result = MHD_queue_response(connection, MHD_HTTP_OK, latest.response);
	else
		result = say(connection, MHD_HTTP_OK, "ok\n");
	pthread_mutex_unlock(&latest.lock);
	return result;
}

/* The library could make the socket too, but would not say why it failed. */
int http_start(const struct addrinfo *address)
{
	AUTO(closep) int fd = socket(address->ai_family, SOCK_STREAM, 0);
	union {
		struct sockaddr any;
		struct sockaddr_in v4;
		struct sockaddr_in6 v6;
	} bound = { 0 };

	if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)) < 0 ||
	    bind(fd, address->ai_addr, address->ai_addrlen) < 0 || listen(fd, SOMAXCONN) < 0 ||
	    getsockname(fd, &bound.any, &(socklen_t){ sizeof(bound) }) < 0 ||
	    fcntl(fd, F_SETFL, O_NONBLOCK) < 0)
		return -errno;
	/* clang-format off */
	if (!MHD_start_daemon(MHD_USE_AUTO_INTERNAL_THREAD, 0, NULL, NULL, answer, NULL,
			      MHD_OPTION_LISTEN_SOCKET, fd,
			      MHD_OPTION_CONNECTION_LIMIT, CONNECTION_LIMIT,
			      MHD_OPTION_PER_IP_CONNECTION_LIMIT, CONNECTIONS_PER_HOST,
			      MHD_OPTION_CONNECTION_MEMORY_LIMIT, REQUEST_LIMIT,
			      MHD_OPTION_CONNECTION_TIMEOUT, IDLE_SECONDS,
			      MHD_OPTION_END))
		return -EAGAIN;
	/* clang-format on */
	fd = -1;
	return ntohs(address->ai_family == AF_INET6 ? bound.v6.sin6_port : bound.v4.sin_port);
}

void http_publish(const struct buffer *metrics, int64_t expiry)
{
	struct MHD_Response *response = make_response(buffer_text(metrics), metrics->length,
						      "text/plain; version=0.0.4; charset=utf-8");

	pthread_mutex_lock(&latest.lock);
	if (latest.response)
		MHD_destroy_response(latest.response);
	latest.response = response;
	latest.expiry = expiry;
	pthread_mutex_unlock(&latest.lock);
}
