/* SPDX-License-Identifier: MIT */
#include "linux/proc/scanner.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>

#include "linux/proc/scan-answer.h"
#include "util/clock.h"
#include "util/message.h"
#include "util/signals.h"

/* A message is any number of packets, each a mark and up to this many bytes. */
#define PAYLOAD_SIZE 32768
enum mark { MARK_MORE, MARK_LAST };

/* The helper keeps the deadline itself. Empty packets show that it is still doing so. */
#define HEARTBEAT (100 * MILLISECOND)
#define GRACE (4 * HEARTBEAT)
#define FOREVER (-1)

/* Returns 0 once FD is ready, -ETIMEDOUT after PATIENCE, or -EINTR when gpuq must stop. */
static int await(int fd, short events, int64_t patience)
{
	struct pollfd socket = { .fd = fd, .events = events };
	const int64_t limit = clock_monotonic() + patience;

	while (patience != FOREVER) {
		const int ready = signals_poll(&socket, 1, limit - clock_monotonic());

		if (ready >= 0)
			return ready ? 0 : -ETIMEDOUT;
		if (signals_stopping())
			return -EINTR;
	}
	return 0;
}

static int send_packet(int fd, enum mark mark, const char *bytes, size_t length, int64_t patience)
{
	char head = mark;
	struct iovec parts[] = { { &head, 1 }, { (void *)(uintptr_t)bytes, length } };
	const struct msghdr packet = { .msg_iov = parts, .msg_iovlen = ARRAY_SIZE(parts) };
	const int flags = MSG_NOSIGNAL | (patience == FOREVER ? 0 : MSG_DONTWAIT);

	while (sendmsg(fd, &packet, flags) < 0) {
		const int error =
			errno == EAGAIN || errno == EINTR ? await(fd, POLLOUT, patience) : -EPIPE;

		if (error)
			return error;
	}
	return 0;
}

static int send_message(int fd, const struct buffer *message, int64_t patience)
{
	int error = 0;

	for (size_t at = 0; at < message->length && !error; at += PAYLOAD_SIZE) {
		const size_t left = message->length - at;

		error = send_packet(fd, left > PAYLOAD_SIZE ? MARK_MORE : MARK_LAST,
				    message->data + at, MIN(left, PAYLOAD_SIZE), patience);
	}
	return error;
}

/* PATIENCE is for each packet. -EPIPE means that the other side has died. */
static int receive_message(int fd, struct buffer *message, int64_t patience)
{
	char packet[1 + PAYLOAD_SIZE];

	buffer_truncate(message, 0);
	do {
		const int error = await(fd, POLLIN, patience);
		if (error)
			return error;
		const ssize_t length = TEMP_FAILURE_RETRY(recv(fd, packet, sizeof(packet), 0));
		if (length <= 0)
			return -EPIPE;
		buffer_add(message, packet + 1, length - 1);
	} while (packet[0] != MARK_LAST);
	return 0;
}

struct pulse {
	int fd;
	int64_t last;
};

static void beat(void *context)
{
	struct pulse *pulse = context;
	const int64_t now = clock_monotonic();

	if (now - pulse->last < HEARTBEAT)
		return;
	pulse->last = now;
	send_packet(pulse->fd, MARK_MORE, "", 0, FOREVER);
}

static void serve(int fd, UNUSED void *context)
{
	/* Never freed: threads that are stuck may outlive this function. */
	static struct scan scan;
	static struct buffer in, out;
	static struct scan_request scan_request;

	while (receive_message(fd, &in, FOREVER) == 0 && scan_request_unpack(&scan_request, &in)) {
		scan_run(&scan, &scan_request, beat, &(struct pulse){ fd, clock_monotonic() });
		buffer_truncate(&out, 0);
		answer_pack(&scan, &out);
		if (send_message(fd, &out, FOREVER) < 0)
			return;
	}
}

static void dismiss(struct scanner *scanner)
{
	if (scanner->helper.pid)
		helper_stop(&scanner->helper);
	scanner->helper.pid = 0;
	scanner->overdue = false;
}

static int exchange(struct scanner *scanner, const struct scan_request *scan_request,
		    struct scan_result *result)
{
	const int64_t patience = scan_request->deadline + GRACE;
	struct buffer *message = &scanner->message;
	int error;

	helper_share_own_pids();
	if (!scanner->helper.pid && (error = helper_start(&scanner->helper, serve, NULL))) {
		message_once("cannot start a process to scan /proc: %s", strerror(-error));
		return -EPIPE;
	}
	const int fd = scanner->helper.fd;
	if (scanner->overdue && (error = receive_message(fd, message, 0)))
		return error;

	buffer_truncate(message, 0);
	scan_request_pack(scan_request, message);
	if (send_message(fd, message, patience) < 0)
		return -EPIPE;
	error = receive_message(fd, message, patience);
	scanner->overdue = error;
	return error ?: scan_result_unpack(result, message) ? 0 : -EPIPE;
}

enum value_state scanner_ask(struct scanner *scanner, const struct scan_request *scan_request,
			     struct scan_result *result)
{
	int error = -EPIPE;

	/* A helper that has died is replaced at once, but only once. */
	for (int attempt = 0; attempt < 2 && error == -EPIPE; attempt++) {
		error = exchange(scanner, scan_request, result);
		if (error == -EPIPE)
			dismiss(scanner);
	}
	if (!error)
		return VALUE_OK;
	*result = (struct scan_result){ 0 };
	return error == -EPIPE ? VALUE_LOST : VALUE_TIMEOUT;
}

void scanner_close(struct scanner *scanner)
{
	dismiss(scanner);
	buffer_free(&scanner->message);
}
