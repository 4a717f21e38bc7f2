/* SPDX-License-Identifier: MIT */
#include "linux/proc/scanner.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>

#include "linux/proc/scan.h"
#include "util/clock.h"
#include "util/message.h"
#include "util/signals.h"

#define ALIGNMENT 8

struct unpacker {
	const struct buffer *in;
	size_t at;
	bool failed;
};

static void pack(struct buffer *out, const void *items, size_t count, size_t size)
{
	if (count)
		buffer_add(out, items, count * size);
	buffer_repeat(out, '\0', -out->length % ALIGNMENT);
}

static const void *unpack(struct unpacker *unpacker, size_t count, size_t size)
{
	const size_t start = unpacker->at;

	if (start > unpacker->in->length || count > (unpacker->in->length - start) / size) {
		unpacker->failed = true;
		return NULL;
	}
	unpacker->at = roundup(start + count * size, ALIGNMENT);
	return buffer_text(unpacker->in) + start;
}

static bool unpack_head(struct unpacker *unpacker, void *head, size_t size)
{
	const void *packed = unpack(unpacker, 1, size);

	if (packed)
		memcpy(head, packed, size);
	return packed;
}

void scan_request_pack(const struct scan_request *scan_request, struct buffer *out)
{
	pack(out, scan_request, 1, offsetof(struct scan_request, targets));
	pack(out, scan_request->targets, scan_request->n_targets, sizeof(struct scan_gpu));
	pack(out, scan_request->listed, scan_request->n_listed, sizeof(pid_t));
	pack(out, scan_request->roots, scan_request->n_roots, sizeof(pid_t));
}

bool scan_request_unpack(struct scan_request *scan_request, const struct buffer *in)
{
	struct unpacker unpacker = { .in = in };

	if (!unpack_head(&unpacker, scan_request, offsetof(struct scan_request, targets)))
		return false;
	scan_request->targets = unpack(&unpacker, scan_request->n_targets, sizeof(struct scan_gpu));
	scan_request->listed = unpack(&unpacker, scan_request->n_listed, sizeof(pid_t));
	scan_request->roots = unpack(&unpacker, scan_request->n_roots, sizeof(pid_t));
	return !unpacker.failed;
}

void scan_result_pack(const struct scan_result *result, struct buffer *out)
{
	pack(out, result, 1, offsetof(struct scan_result, holders));
	pack(out, result->holders, result->n_holders, sizeof(struct scanned_process));
	pack(out, result->gpu_fds, result->n_gpu_fds, sizeof(struct gpu_fd));
	pack(out, result->rocm, result->n_rocm, sizeof(struct rocm_use));
	pack(out, result->kfd_nodes, result->n_kfd_nodes, sizeof(struct kfd_node));
	pack(out, result->text, result->text_length, 1);
}

bool scan_result_unpack(struct scan_result *result, const struct buffer *in)
{
	struct unpacker unpacker = { .in = in };

	if (!unpack_head(&unpacker, result, offsetof(struct scan_result, holders)))
		return false;
	result->holders = unpack(&unpacker, result->n_holders, sizeof(struct scanned_process));
	result->gpu_fds = unpack(&unpacker, result->n_gpu_fds, sizeof(struct gpu_fd));
	result->rocm = unpack(&unpacker, result->n_rocm, sizeof(struct rocm_use));
	result->kfd_nodes = unpack(&unpacker, result->n_kfd_nodes, sizeof(struct kfd_node));
	result->text = unpack(&unpacker, result->text_length, 1);
	return !unpacker.failed;
}

static int compare_pid(const void *key, const void *holder)
{
	return COMPARE(*(const pid_t *)key, ((const struct scanned_process *)holder)->pid);
}

const struct scanned_process *scan_result_find(const struct scan_result *result, pid_t pid)
{
	if (!result->n_holders)
		return NULL;
	return bsearch(&pid, result->holders, result->n_holders, sizeof(struct scanned_process),
		       compare_pid);
}

bool scan_request_has_gpus(const struct scan_request *scan_request)
{
	for (size_t i = 0; i < scan_request->n_targets; i++)
		if (scan_request->targets[i].depth)
			return true;
	return false;
}

int scan_request_find_target(const struct scan_request *scan_request, struct device_node node)
{
	for (size_t i = 0; node.kind & NODES_DRM && i < scan_request->n_targets; i++) {
		const struct scan_gpu *target = &scan_request->targets[i];
		const int number = node.kind == NODE_CARD     ? target->card
				   : node.kind == NODE_RENDER ? target->render
							      : target->accel;

		if (number == node.number)
			return i;
	}
	return -1;
}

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
