/* SPDX-License-Identifier: MIT */
#include "linux/proc/scan.h"

#include <string.h>
#include <time.h>

#include "linux/helper.h"
#include "linux/sysroot.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/parse.h"

/* Repartitioning a GPU renumbers its nodes, and nothing tells us. */
#define TOPOLOGY_LIFE (10 * SECOND)

#define FIRST_PERSON 1000
/* systemd lends the ids from here on to services and greeters. */
#define FIRST_DYNAMIC_USER 60578
#define NOBODY 65534

static void note_queues(const struct rocm *rocm, pid_t pid, size_t first_use)
{
	AUTO(closedirp) DIR *dir = sysroot_opendir(PATHF(KFD_PROCESSES "/%d/queues", pid));

	for (const struct dirent *entry; dir && (entry = readdir(dir));) {
		const int queue = parse_numbered_name(entry->d_name, "");
		int64_t gpu_id;

		if (queue < 0 ||
		    sysroot_read_int(PATHF(KFD_PROCESSES "/%d/queues/%d/gpuid", pid, queue),
				     &gpu_id) < 0)
			continue;
		for (struct rocm_use *use = rocm->uses + first_use; use < rocm->uses + rocm->n_uses;
		     use++)
			use->has_queues |= rocm->topology.nodes[use->node].gpu_id == gpu_id;
	}
}

static struct value read_memory(pid_t pid, uint32_t gpu_id)
{
	int64_t bytes;
	const int error = sysroot_read_int(PATHF(KFD_PROCESSES "/%d/vram_%u", pid, gpu_id), &bytes);

	if (error)
		return value_missing(procfs_reason(error));
	return bytes < 0 || bytes > MEMORY_LIMIT ? value_missing(VALUE_INVALID)
						 : value_number(bytes);
}

static void read_process(struct rocm *rocm, pid_t pid)
{
	const size_t first_use = rocm->n_uses, n_nodes = rocm->topology.n_nodes;
	int64_t pasid = 0;

	sysroot_read_int(PATHF(KFD_PROCESSES "/%d/pasid", pid), &pasid);
	rocm->uses =
		xreserve(rocm->uses, &rocm->capacity, first_use + n_nodes, sizeof(*rocm->uses));
	for (size_t node = 0; node < n_nodes; node++)
		rocm->uses[rocm->n_uses++] = (struct rocm_use){
			.pid = pid,
			.node = node,
			.pasid = pasid,
			.memory = read_memory(pid, rocm->topology.nodes[node].gpu_id),
		};
	note_queues(rocm, pid, first_use);
}

/* Reads the accounts anew, if REQUEST is about any AMD GPU. */
static void rocm_read(struct rocm *rocm, const struct scan_request *request)
{
	const int64_t now = clock_monotonic();

	rocm->n_uses = 0;
	if (!(request->other_nodes & NODE_KFD))
		return;
	if (rocm->epoch != request->epoch || now >= rocm->topology_expires) {
		kfd_topology_free(&rocm->topology);
		kfd_topology_read(&rocm->topology);
		rocm->epoch = request->epoch;
		rocm->topology_expires = now + TOPOLOGY_LIFE;
	}

	AUTO(closedirp) DIR *dir = rocm->topology.n_nodes ? sysroot_opendir(KFD_PROCESSES) : NULL;
	for (const struct dirent *entry; dir && (entry = readdir(dir));) {
		const pid_t pid = parse_numbered_name(entry->d_name, "");

		if (pid > 0)
			read_process(rocm, pid);
	}
}

static enum scan_depth depth_in(const struct scan_request *request, struct device_node node)
{
	if (!(node.kind & NODES_DRM))
		return node.kind & request->other_nodes ? DEPTH_PROCESSES : DEPTH_NONE;

	const int gpu = scan_request_find_gpu(request, node);
	if (gpu >= 0)
		return request->gpus[gpu].depth;
	/* The nodes of amdgpu's partitions are linked to no GPU, but their fdinfo names it. */
	return node.kind != NODE_ACCEL && request->other_nodes & NODE_KFD ? DEPTH_FDINFO
									  : DEPTH_NONE;
}

/* Whether PROCESS belongs in the result. */
static bool scan_concerns(const struct scan *scan, const struct process *process)
{
	const struct descriptors *descriptors = &process->descriptors;

	if (!process->in_scope || process->gone)
		return false;
	for (size_t i = 0; i < descriptors->count; i++)
		if (depth_in(scan->request, descriptors->list[i].node))
			return true;
	return process->listed;
}

/* Fills in the descriptors that matter, unread. GPU_FDS has room for all; returns how many. */
static size_t scan_gpu_fds(const struct scan *scan, const struct process *process,
			   struct gpu_fd *gpu_fds)
{
	size_t count = 0;

	for (size_t i = 0; i < process->descriptors.count; i++) {
		const struct descriptor *descriptor = &process->descriptors.list[i];

		if (depth_in(scan->request, descriptor->node))
			gpu_fds[count++] = (struct gpu_fd){
				.descriptor = *descriptor,
				.gpu = scan_request_find_gpu(scan->request, descriptor->node),
				.info.id = -1,
			};
	}
	return count;
}

static void submit(struct scan *scan, struct process *process, struct scan_task *task)
{
	process->tasks[task->kind] = task;
	thread_pool_submit(scan->pool, &task->base);
}

static void submit_usage(struct scan *scan, struct process *process)
{
	struct scan_task *task = scan_task_new(TASK_USAGE, process->pid);
	const size_t room = process->descriptors.count + 1;

	task->usage.holder = process->descriptors.holder;
	task->usage.namespaced = scan->visibility.namespaced;
	task->usage.has_clock = process->has_clock;
	task->usage.clock = process->clock;
	task->usage.unchanged_at = scan->request->parents ? -1 : process->cpu_time;
	task->stat = process->stat;
	task->usage.gpu_fds = xcalloc(room, sizeof(struct gpu_fd));
	task->usage.gpus = xcalloc(room, sizeof(struct scan_gpu));
	task->usage.n_gpu_fds = scan_gpu_fds(scan, process, task->usage.gpu_fds);
	for (size_t i = 0; i < task->usage.n_gpu_fds; i++) {
		const struct gpu_fd *gpu_fd = &task->usage.gpu_fds[i];

		if (gpu_fd->gpu >= 0)
			task->usage.gpus[i] = scan->request->gpus[gpu_fd->gpu];
		else
			task->usage.gpus[i].depth =
				depth_in(scan->request, gpu_fd->descriptor.node);
	}
	submit(scan, process, task);
}

static void submit_details(struct scan *scan, struct process *process)
{
	struct scan_task *task = scan_task_new(TASK_DETAILS, process->pid);

	task->info.wanted = scan->request->details;
	process_info_copy(&task->info.details, &process->details);
	submit(scan, process, task);
}

/* The step after PROCESS's descriptors are known, from a new listing or a remembered one. */
static void submit_reads(struct scan *scan, struct process *process)
{
	if (!scan_concerns(scan, process))
		return;
	submit_usage(scan, process);
	if (scan->request->details && process->details_stale && !process->tasks[TASK_DETAILS])
		submit_details(scan, process);
}

/*
 * A process that has not run has opened nothing. Its clock is read before its descriptors, so
 * whatever it does meanwhile shows next time. The expiry catches what it gains without running,
 * through a table shared with another process; it differs by pid to spread the work.
 */
static bool may_have_changed(const struct scan *scan, struct process *process, int64_t now)
{
	if (!process->has_clock && scan->visibility.native)
		process->has_clock = clock_getcpuclockid(process->pid, &process->clock) == 0;

	const int64_t cpu_time = process->has_clock ? cpu_clock_read(process->clock) : -1;
	if (cpu_time >= 0 && cpu_time == process->cpu_time && now < process->listing_expires)
		return false;
	process->cpu_time = cpu_time;
	process->listing_expires = now + (MINUTE - process->pid % 128 * 100 * MILLISECOND) *
						 (scan->request->is_frugal ? 10 : 1);
	return true;
}

static bool must_list(const struct scan *scan, struct process *process, enum scope scope,
		      int64_t now)
{
	/* A list that is newer than what we remember of the process is a reason to look again. */
	if (process->listed && !process->descriptors.count)
		process->listing_expires = 0;
	if (scope == SCOPE_KNOWN && process->listing_expires)
		return false;
	return may_have_changed(scan, process, now);
}

static void visit(struct scan *scan, struct process *process, enum scope scope, int64_t now)
{
	process->in_scope = process->listed || scope != SCOPE_LISTED;
	if (!process->in_scope || process->tasks[TASK_DESCRIPTORS] || process->tasks[TASK_USAGE])
		return;
	if (!must_list(scan, process, scope, now)) {
		submit_reads(scan, process);
		return;
	}
	/* gpuq's own processes have always run since the last scan, and are never clients. */
	if (scan->visibility.native && !process->listed && helper_is_ours(process->pid))
		return;

	struct scan_task *task = scan_task_new(TASK_DESCRIPTORS, process->pid);
	task->listing.real_procfs = scan->visibility.native;
	task->listing.wants_descriptors = scan->lists_descriptors || process->listed;
	task->listing.wants_stat = process->listed || scan->request->n_roots;
	submit(scan, process, task);
}

static void take_listing(struct process *process, struct scan_task *task)
{
	if (!procfs_same_process(&process->stat, &task->stat)) {
		process->chosen &= !process->stat.known;
		process_info_free(&process->details);
	}
	process->stat = task->stat;
	process->denied = task->denied;
	process->details_stale = true;
	descriptors_free(&process->descriptors);
	process->descriptors = task->listing.descriptors;
	task->listing.descriptors = (struct descriptors){ 0 };
}

static void take_result(struct scan *scan, struct scan_task *finished, bool scanning)
{
	AUTO(scan_task_freep) struct scan_task *task = finished;
	struct process *process = process_table_find(&scan->processes, task->pid);

	if (!process || process->tasks[task->kind] != task)
		return;
	process->tasks[task->kind] = NULL;

	if (task->gone ||
	    (task->kind != TASK_DESCRIPTORS && !procfs_same_process(&process->stat, &task->stat))) {
		/* If another process has its pid now, the next scan finds that one. */
		process->gone = true;
	} else if (task->kind == TASK_DESCRIPTORS) {
		take_listing(process, task);
		if (scanning && !task->base.late)
			submit_reads(scan, process);
	} else if (task->kind == TASK_DETAILS) {
		process_info_free(&process->details);
		process->details = task->info.details;
		task->info.details = (struct process_info){ 0 };
		process->details_stale = task->base.late;
	} else if (!task->base.late) {
		process->stat = task->stat;
		process->usage = TAKE(task);
	}
}

static void take_results(struct scan *scan, bool scanning)
{
	for (struct task *task = thread_pool_take(scan->pool), *next; task; task = next) {
		next = task->next;
		take_result(scan, (struct scan_task *)task, scanning);
	}
}

static void mark_listed(struct scan *scan)
{
	const struct scan_request *request = scan->request;
	struct process_table *processes = &scan->processes;

	for (size_t i = 0; i < processes->count; i++) {
		processes->list[i]->listed = false;
		scan_task_free(TAKE(processes->list[i]->usage));
	}
	for (size_t i = 0; i < request->n_listed; i++)
		process_table_get(processes, request->listed[i])->listed = true;
	for (size_t i = 0; i < scan->rocm.n_uses; i++)
		process_table_get(processes, scan->rocm.uses[i].pid)->listed = true;
}

/* Without a listing of /proc, nothing else would ever remove a process. */
static void forget_unlisted(struct process_table *processes)
{
	for (size_t i = 0; i < processes->count; i++)
		processes->list[i]->gone |= !processes->list[i]->listed;
}

static enum scope apply_scope(struct scan *scan)
{
	enum scope scope = scan->request->scope;

	if (scope == SCOPE_KNOWN && !scan->scanned_all)
		scope = SCOPE_ALL;
	if (scope == SCOPE_ALL) {
		scan->error = process_table_enumerate(&scan->processes, scan->visibility.native);
		scan->scanned_all = true;
	} else if (!scan->scanned_all) {
		forget_unlisted(&scan->processes);
	}
	process_table_drop_gone(&scan->processes);
	return scope;
}

/* A listing that left out the descriptors must not pass for one that found none. */
static void expire_listings(struct process_table *processes)
{
	for (size_t i = 0; i < processes->count; i++)
		processes->list[i]->listing_expires = 0;
}

/*
 * Brings the processes up to date as far as REQUEST needs. Each process gets the whole deadline,
 * and heartbeats go out meanwhile, so that a big host is not taken for a stuck one.
 */
static void scan_run(struct scan *scan, const struct scan_request *request)
{
	const bool all_descriptors = scan_request_has_gpus(request);
	const int64_t now = clock_monotonic();

	if (!scan->pool) {
		scan->pool = thread_pool_new();
		proc_visibility_examine(&scan->visibility);
	}
	scan->request = request;
	take_results(scan, false);
	process_table_drop_gone(&scan->processes);
	if (all_descriptors && !scan->lists_descriptors)
		expire_listings(&scan->processes);
	scan->lists_descriptors |= all_descriptors;

	rocm_read(&scan->rocm, request);
	mark_listed(scan);
	const enum scope scope = apply_scope(scan);
	for (size_t i = 0; i < scan->processes.count; i++)
		visit(scan, scan->processes.list[i], scope, now);

	while (thread_pool_is_busy(scan->pool)) {
		thread_pool_wait(scan->pool, request->deadline);
		take_results(scan, true);
		helper_heartbeat();
	}
	process_table_drop_gone(&scan->processes);
	scan->absent_root =
		process_table_choose(&scan->processes, request->roots, request->n_roots);
}

/* A scan_result, and the arrays that it points to. */
struct result_builder {
	struct scan_result result;
	struct scanned_process *holders;
	size_t holder_capacity;
	struct gpu_fd *gpu_fds;
	size_t gpu_fd_capacity;
	struct buffer text;
};

static void add_gpu_fds(struct result_builder *builder, const struct scan *scan,
			const struct process *process, struct scanned_process *holder)
{
	const struct scan_task *task = process->usage;

	holder->first_gpu_fd = builder->result.n_gpu_fds;
	builder->gpu_fds = xreserve(builder->gpu_fds, &builder->gpu_fd_capacity,
				    holder->first_gpu_fd + process->descriptors.count + 1,
				    sizeof(struct gpu_fd));
	struct gpu_fd *gpu_fds = builder->gpu_fds + holder->first_gpu_fd;

	if (task) {
		holder->n_gpu_fds = task->usage.n_gpu_fds;
		memcpy(gpu_fds, task->usage.gpu_fds, holder->n_gpu_fds * sizeof(*gpu_fds));
	} else {
		holder->n_gpu_fds = scan_gpu_fds(scan, process, gpu_fds);
	}
	for (size_t i = 0; i < holder->n_gpu_fds; i++) {
		if (!task)
			gpu_fds[i].state = VALUE_TIMEOUT;
		holder->nodes |= gpu_fds[i].descriptor.node.kind;
	}
	builder->result.n_gpu_fds += holder->n_gpu_fds;
}

static void add_details(struct result_builder *builder, const struct process *process,
			struct scanned_process *holder)
{
	const struct process_info *details = &process->details;
	/* Unless the last listing came back, the pid may be another process's by now. */
	const bool current = !process->details_stale && !process->tasks[TASK_DESCRIPTORS];

	for (enum process_detail detail = 0; detail < DETAIL_COUNT; detail++) {
		holder->details[detail] =
			current ? details->values[detail] : value_missing(VALUE_TIMEOUT);
		if (detail != DETAIL_UID)
			holder->details[detail].number += builder->text.length;
	}
	buffer_add(&builder->text, buffer_text(&details->text), details->text.length);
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

/* By custom, the accounts of people start at 1000. Reading a process's status does not block. */
static bool is_of_other_user(pid_t pid)
{
	AUTO(process_info_free) struct process_info info = { 0 };
	const struct value *uid = &info.values[DETAIL_UID];

	process_info_read(&info, pid, DETAIL_BIT(DETAIL_UID));
	return value_ok(uid) && uid->number >= FIRST_PERSON && uid->number != getuid() &&
	       (uid->number < FIRST_DYNAMIC_USER || uid->number > NOBODY);
}

static void add_holder(struct result_builder *builder, const struct scan *scan,
		       const struct process *process)
{
	const struct scan_task *task = process->usage;

	builder->holders = xreserve(builder->holders, &builder->holder_capacity,
				    builder->result.n_holders + 1, sizeof(struct scanned_process));
	struct scanned_process *holder = &builder->holders[builder->result.n_holders++];
	*holder = (struct scanned_process){
		.pid = process->pid,
		.access = access_to(process),
		.chosen = process->chosen,
		.ours = scan->visibility.native && helper_is_ours(process->pid),
		.stat = process->stat,
		.cpu_time = task ? task->usage.cpu_time : value_missing(VALUE_TIMEOUT),
		.time = task ? task->usage.time : 0,
	};
	add_gpu_fds(builder, scan, process, holder);
	add_details(builder, process, holder);
}

static void scan_pack_result(const struct scan *scan, int64_t cost, struct buffer *out)
{
	struct result_builder builder = { .result = {
						  .error = scan->error,
						  .visibility = scan->visibility,
						  .absent_root = scan->absent_root,
						  .cost = cost,
						  .rocm = scan->rocm.uses,
						  .n_rocm = scan->rocm.n_uses,
						  .kfd_nodes = scan->rocm.topology.nodes,
						  .n_kfd_nodes = scan->rocm.topology.n_nodes,
					  } };

	for (size_t i = 0; i < scan->processes.count; i++) {
		const struct process *process = scan->processes.list[i];

		if (!process->in_scope)
			continue;
		builder.result.n_processes++;
		builder.result.n_denied += access_to(process) == VALUE_DENIED;
		if (scan->request->other_users && access_to(process) == VALUE_DENIED)
			builder.result.hides_other_user =
				builder.result.hides_other_user || is_of_other_user(process->pid);
		builder.result.n_stuck += access_to(process) == VALUE_TIMEOUT;
		for (enum scan_task_kind kind = 0; kind < TASK_KIND_COUNT; kind++)
			if (process->tasks[kind])
				builder.result.stuck = process->pid;
		if (scan_concerns(scan, process))
			add_holder(&builder, scan, process);
	}
	builder.result.holders = builder.holders;
	builder.result.gpu_fds = builder.gpu_fds;
	builder.result.text = builder.text.data;
	builder.result.text_length = builder.text.length;
	scan_result_pack(&builder.result, out);

	free(builder.holders);
	free(builder.gpu_fds);
	buffer_free(&builder.text);
}

void scan_answer(const struct scan_request *request, struct buffer *out)
{
	/* Never freed: threads that are stuck may outlive the last request. */
	static struct scan scan;
	const int64_t before = cpu_clock_read(CLOCK_PROCESS_CPUTIME_ID);

	scan_run(&scan, request);
	scan_pack_result(&scan, (cpu_clock_read(CLOCK_PROCESS_CPUTIME_ID) - before) / 1000, out);
}
