/* SPDX-License-Identifier: MIT */
#include "linux/proc/scan-answer.h"

#include <string.h>

#include "linux/helper.h"
#include "util/alloc.h"

struct answer {
	struct survey survey;
	struct holder *holders;
	size_t holder_capacity;
	struct handle *handles;
	size_t handle_capacity;
	struct buffer text;
};

static void add_handles(struct answer *answer, const struct scan *scan,
			const struct process *process, struct holder *holder)
{
	const struct probe *probe = process->usage;

	holder->first_handle = answer->survey.n_handles;
	answer->handles = xreserve(answer->handles, &answer->handle_capacity,
				   holder->first_handle + process->descriptors.count + 1,
				   sizeof(struct handle));
	struct handle *handles = answer->handles + holder->first_handle;

	if (probe) {
		holder->n_handles = probe->usage.n_handles;
		memcpy(handles, probe->usage.handles, holder->n_handles * sizeof(*handles));
	} else {
		holder->n_handles = scan_handles(scan, process, handles);
	}
	for (size_t i = 0; i < holder->n_handles; i++) {
		if (!probe)
			handles[i].state = VALUE_TIMEOUT;
		holder->nodes |= handles[i].descriptor.node.kind;
	}
	answer->survey.n_handles += holder->n_handles;
}

static void add_details(struct answer *answer, const struct process *process, struct holder *holder)
{
	const struct details *details = &process->details;
	/* Unless its last listing came back, it may be another process by now. */
	const bool current = !process->details_stale && !process->probes[PROBE_DESCRIPTORS];

	for (enum detail detail = 0; detail < DETAIL_COUNT; detail++) {
		holder->details[detail] =
			current ? details->values[detail] : value_missing(VALUE_TIMEOUT);
		if (detail != DETAIL_UID)
			holder->details[detail].number += answer->text.length;
	}
	buffer_add(&answer->text, buffer_text(&details->text), details->text.length);
}

static enum value_state access_to(const struct process *process)
{
	if (process->probes[PROBE_DESCRIPTORS])
		return VALUE_TIMEOUT;
	for (size_t i = 0; process->usage && i < process->usage->usage.n_handles; i++)
		if (process->usage->usage.handles[i].state == VALUE_DENIED)
			return VALUE_DENIED;
	return process->denied ? VALUE_DENIED : VALUE_OK;
}

static void add_holder(struct answer *answer, const struct scan *scan,
		       const struct process *process)
{
	const struct probe *probe = process->usage;

	answer->holders = xreserve(answer->holders, &answer->holder_capacity,
				   answer->survey.n_holders + 1, sizeof(struct holder));
	struct holder *holder = &answer->holders[answer->survey.n_holders++];
	*holder = (struct holder){
		.pid = process->pid,
		.access = access_to(process),
		.chosen = process->chosen,
		.ours = scan->view.native && helper_is_ours(process->pid),
		.stat = process->stat,
		.cpu_time = probe ? probe->usage.cpu_time : value_missing(VALUE_TIMEOUT),
		.time = probe ? probe->usage.time : 0,
	};
	add_handles(answer, scan, process, holder);
	add_details(answer, process, holder);
}

void answer_pack(const struct scan *scan, struct buffer *out)
{
	struct answer answer = { .survey = {
					 .error = scan->error,
					 .view = scan->view,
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
		answer.survey.n_processes++;
		answer.survey.n_denied += access_to(process) == VALUE_DENIED;
		answer.survey.n_stuck += access_to(process) == VALUE_TIMEOUT;
		for (enum probe_kind kind = 0; kind < PROBE_KIND_COUNT; kind++)
			if (process->probes[kind])
				answer.survey.stuck = process->pid;
		if (scan_concerns(scan, process))
			add_holder(&answer, scan, process);
	}
	answer.survey.holders = answer.holders;
	answer.survey.handles = answer.handles;
	answer.survey.text = answer.text.data;
	answer.survey.text_length = answer.text.length;
	survey_pack(&answer.survey, out);

	free(answer.holders);
	free(answer.handles);
	buffer_free(&answer.text);
}
