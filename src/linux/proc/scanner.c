/* SPDX-License-Identifier: MIT */
#include "linux/proc/scanner.h"

#include <errno.h>
#include <string.h>

#include "util/clock.h"
#include "util/message.h"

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

void scan_request_pack(const struct scan_request *request, struct buffer *out)
{
	pack(out, request, 1, offsetof(struct scan_request, gpus));
	pack(out, request->gpus, request->n_gpus, sizeof(struct scan_gpu));
	pack(out, request->listed, request->n_listed, sizeof(pid_t));
	pack(out, request->roots, request->n_roots, sizeof(pid_t));
}

bool scan_request_unpack(struct scan_request *request, const struct buffer *in)
{
	struct unpacker unpacker = { .in = in };

	if (!unpack_head(&unpacker, request, offsetof(struct scan_request, gpus)))
		return false;
	request->gpus = unpack(&unpacker, request->n_gpus, sizeof(struct scan_gpu));
	request->listed = unpack(&unpacker, request->n_listed, sizeof(pid_t));
	request->roots = unpack(&unpacker, request->n_roots, sizeof(pid_t));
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

bool scan_request_has_gpus(const struct scan_request *request)
{
	for (size_t i = 0; i < request->n_gpus; i++)
		if (request->gpus[i].depth)
			return true;
	return false;
}

int scan_request_find_gpu(const struct scan_request *request, struct device_node node)
{
	for (size_t i = 0; node.kind & NODES_DRM && i < request->n_gpus; i++) {
		const struct scan_gpu *gpu = &request->gpus[i];
		const int number = node.kind == NODE_CARD     ? gpu->card
				   : node.kind == NODE_RENDER ? gpu->render
							      : gpu->accel;

		if (number == node.number)
			return i;
	}
	return -1;
}

/* The helper keeps the deadline itself, and its heartbeats show that it is still doing so. */
#define GRACE (4 * HELPER_HEARTBEAT)

static void handle_request(UNUSED const void *context, const struct buffer *in, struct buffer *out)
{
	/* Never freed: threads that are stuck may outlive the last request. */
	static struct scan_request request;

	if (!scan_request_unpack(&request, in))
		_exit(EXIT_FAILURE);
	scan_answer(&request, out);
}

enum value_state scanner_scan(struct scanner *scanner, const struct scan_request *request,
			      struct scan_result *result)
{
	int error;

	helper_share_own_pids();
	scanner->helper.handle = handle_request;
	buffer_truncate(&scanner->request, 0);
	scan_request_pack(request, &scanner->request);
	/* A helper that has died is replaced at once, but only once. */
	for (int attempt = 0; attempt < 2; attempt++) {
		error = helper_call(&scanner->helper, &scanner->request, &scanner->reply,
				    request->deadline + GRACE);
		if (!error && scan_result_unpack(result, &scanner->reply))
			return VALUE_OK;
		if (error == -ETIMEDOUT || error == -EINTR)
			break;
		helper_stop(&scanner->helper);
	}
	*result = (struct scan_result){ 0 };
	return error == -ETIMEDOUT || error == -EINTR ? VALUE_TIMEOUT : VALUE_LOST;
}

void scanner_close(struct scanner *scanner)
{
	helper_stop(&scanner->helper);
	buffer_free(&scanner->request);
	buffer_free(&scanner->reply);
}
