/* SPDX-License-Identifier: MIT */
#include "linux/proc/scan-answer.h"

#include <string.h>

#include "linux/helper.h"
#include "util/alloc.h"

struct answer {
	struct scan_result result;
	struct scanned_process *holders;
	size_t holder_capacity;
	struct gpu_fd *gpu_fds;
	size_t gpu_fd_capacity;
	struct buffer text;
};

static void add_gpu_fds(struct answer *answer, const struct scan *scan,
			const struct process *process, struct scanned_process *holder)
{
	const struct scan_task *scan_task = process->usage;

	holder->first_gpu_fd = answer->result.n_gpu_fds;
	answer->gpu_fds = xreserve(answer->gpu_fds, &answer->gpu_fd_capacity,
				   holder->first_gpu_fd + process->descriptors.count + 1,
				   sizeof(struct gpu_fd));
	struct gpu_fd *gpu_fds = answer->gpu_fds + holder->first_gpu_fd;

	if (scan_task) {
		holder->n_gpu_fds = scan_task->usage.n_gpu_fds;
		memcpy(gpu_fds, scan_task->usage.gpu_fds, holder->n_gpu_fds * sizeof(*gpu_fds));
	} else {
		holder->n_gpu_fds = scan_gpu_fds(scan, process, gpu_fds);
	}
	for (size_t i = 0; i < holder->n_gpu_fds; i++) {
		if (!scan_task)
			gpu_fds[i].state = VALUE_TIMEOUT;
		holder->nodes |= gpu_fds[i].descriptor.node.kind;
	}
	answer->result.n_gpu_fds += holder->n_gpu_fds;
}

static void add_details(struct answer *answer, const struct process *process,
			struct scanned_process *holder)
{
	const struct process_info *details = &process->details;
	/* Unless its last listing came back, it may be another process by now. */
	const bool current = !process->details_stale && !process->tasks[TASK_DESCRIPTORS];

	for (enum process_detail detail = 0; detail < DETAIL_COUNT; detail++) {
		holder->details[detail] =
			current ? details->values[detail] : value_missing(VALUE_TIMEOUT);
		if (detail != DETAIL_UID)
			holder->details[detail].number += answer->text.length;
	}
	buffer_add(&answer->text, buffer_text(&details->text), details->text.length);
}

static enum value_state access_to(const struct process *process)
{
	if (process->tasks[TASK_DESCRIPTORS])
		return VALUE_TIMEOUT;
	for (size_t i = 0; process->usage && i < process->usage->usage.n_gpu_fds; i++)
		if (process->usage->usage.gpu_fds[i].state == VALUE_DENIED)
			return VALUE_DENIED;
	return process->denied ? VALUE_DENIED : VALUE_OK;
}

static void add_holder(struct answer *answer, const struct scan *scan,
		       const struct process *process)
{
	const struct scan_task *scan_task = process->usage;

	answer->holders = xreserve(answer->holders, &answer->holder_capacity,
				   answer->result.n_holders + 1, sizeof(struct scanned_process));
	struct scanned_process *holder = &answer->holders[answer->result.n_holders++];
	*holder = (struct scanned_process){
		.pid = process->pid,
		.access = access_to(process),
		.chosen = process->chosen,
		.ours = scan->visibility.native && helper_is_ours(process->pid),
		.stat = process->stat,
		.cpu_time = scan_task ? scan_task->usage.cpu_time : value_missing(VALUE_TIMEOUT),
		.time = scan_task ? scan_task->usage.time : 0,
	};
	add_gpu_fds(answer, scan, process, holder);
	add_details(answer, process, holder);
}

void answer_pack(const struct scan *scan, struct buffer *out)
{
	struct answer answer = { .result = {
					 .error = scan->error,
					 .visibility = scan->visibility,
					 .absent_root = scan->absent_root,
					 .rocm = scan->rocm.uses,
					 .n_rocm = scan->rocm.n_uses,
					 .kfd_nodes = scan->rocm.topology.nodes,
					 .n_kfd_nodes = scan->rocm.topology.n_nodes,
				 } };

	for (size_t i = 0; i < scan->processes.count; i++) {
		const struct process *process = scan->processes.list[i];

		if (!process->in_scope)
			continue;
		answer.result.n_processes++;
		answer.result.n_denied += access_to(process) == VALUE_DENIED;
		answer.result.n_stuck += access_to(process) == VALUE_TIMEOUT;
		for (enum scan_task_kind kind = 0; kind < TASK_KIND_COUNT; kind++)
			if (process->tasks[kind])
				answer.result.stuck = process->pid;
		if (scan_concerns(scan, process))
			add_holder(&answer, scan, process);
	}
	answer.result.holders = answer.holders;
	answer.result.gpu_fds = answer.gpu_fds;
	answer.result.text = answer.text.data;
	answer.result.text_length = answer.text.length;
	scan_result_pack(&answer.result, out);

	free(answer.holders);
	free(answer.gpu_fds);
	buffer_free(&answer.text);
}
