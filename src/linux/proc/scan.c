/* SPDX-License-Identifier: MIT */
#include "linux/proc/scan.h"

#include <time.h>

#include "linux/helper.h"
#include "util/alloc.h"
#include "util/clock.h"

static enum interest interest_in(const struct question *question, struct node node)
{
	if (!(node.kind & NODES_DRM))
		return node.kind & question->other_nodes ? INTEREST_HOLDERS : INTEREST_NONE;

	const int target = question_find_target(question, node);
	if (target >= 0)
		return question->targets[target].interest;
	/* The nodes of amdgpu's partitions are linked to no GPU, but their fdinfo names it. */
	return node.kind != NODE_ACCEL && question->other_nodes & NODE_KFD ? INTEREST_FDINFO
									   : INTEREST_NONE;
}

bool scan_concerns(const struct scan *scan, const struct process *process)
{
	const struct descriptors *descriptors = &process->descriptors;

	if (!process->in_scope || process->gone)
		return false;
	for (size_t i = 0; i < descriptors->count; i++)
		if (interest_in(scan->question, descriptors->list[i].node))
			return true;
	return process->listed;
}

size_t scan_handles(const struct scan *scan, const struct process *process, struct handle *handles)
{
	size_t count = 0;

	for (size_t i = 0; i < process->descriptors.count; i++) {
		const struct descriptor *descriptor = &process->descriptors.list[i];

		if (interest_in(scan->question, descriptor->node))
			handles[count++] = (struct handle){
				.descriptor = *descriptor,
				.target = question_find_target(scan->question, descriptor->node),
				.info.id = -1,
			};
	}
	return count;
}

static void launch(struct scan *scan, struct process *process, struct probe *probe)
{
	process->probes[probe->kind] = probe;
	pool_submit(scan->pool, &probe->task);
}

static void probe_usage(struct scan *scan, struct process *process)
{
	struct probe *probe = probe_new(PROBE_USAGE, process->pid);
	const size_t room = process->descriptors.count + 1;

	probe->usage.holder = process->descriptors.holder;
	probe->usage.has_clock = process->has_clock;
	probe->usage.clock = process->clock;
	probe->usage.unchanged_at = scan->question->parents ? -1 : process->cpu_time;
	probe->stat = process->stat;
	probe->usage.handles = xcalloc(room, sizeof(struct handle));
	probe->usage.targets = xcalloc(room, sizeof(struct target));
	probe->usage.n_handles = scan_handles(scan, process, probe->usage.handles);
	for (size_t i = 0; i < probe->usage.n_handles; i++) {
		const struct handle *handle = &probe->usage.handles[i];

		if (handle->target >= 0)
			probe->usage.targets[i] = scan->question->targets[handle->target];
		else
			probe->usage.targets[i].interest =
				interest_in(scan->question, handle->descriptor.node);
	}
	launch(scan, process, probe);
}

static void probe_details(struct scan *scan, struct process *process)
{
	struct probe *probe = probe_new(PROBE_DETAILS, process->pid);

	probe->naming.wanted = scan->question->details;
	details_copy(&probe->naming.details, &process->details);
	launch(scan, process, probe);
}

/* Follows the listing of its descriptors, new or remembered. */
static void examine(struct scan *scan, struct process *process)
{
	if (!scan_concerns(scan, process))
		return;
	probe_usage(scan, process);
	if (scan->question->details && process->details_stale && !process->probes[PROBE_DETAILS])
		probe_details(scan, process);
}

/*
 * A process that has not run has opened nothing. Its clock is read before its descriptors, so
 * whatever it does meanwhile shows next time. The expiry catches what it gains without running,
 * through a table shared with another process; it differs by pid to spread the work.
 */
static bool may_have_changed(const struct scan *scan, struct process *process, int64_t now)
{
	if (!process->has_clock && scan->view.native)
		process->has_clock = clock_getcpuclockid(process->pid, &process->clock) == 0;

	const int64_t cpu_time = process->has_clock ? cpu_clock_read(process->clock) : -1;
	if (cpu_time >= 0 && cpu_time == process->cpu_time && now < process->listing_expires)
		return false;
	process->cpu_time = cpu_time;
	process->listing_expires = now + MINUTE - process->pid % 128 * 100 * MILLISECOND;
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
	if (!process->in_scope || process->probes[PROBE_DESCRIPTORS] ||
	    process->probes[PROBE_USAGE])
		return;
	if (!must_list(scan, process, scope, now)) {
		examine(scan, process);
		return;
	}
	/* Ours have always run since the last scan, and are never clients. */
	if (scan->view.native && !process->listed && helper_is_ours(process->pid))
		return;

	struct probe *probe = probe_new(PROBE_DESCRIPTORS, process->pid);
	probe->listing.real_procfs = scan->view.native;
	probe->listing.wants_descriptors = scan->lists_descriptors || process->listed;
	probe->listing.wants_stat = process->listed || scan->question->n_roots;
	launch(scan, process, probe);
}

static void take_listing(struct process *process, struct probe *probe)
{
	if (!procfs_same_process(&process->stat, &probe->stat)) {
		process->chosen &= !process->stat.known;
		details_free(&process->details);
	}
	process->stat = probe->stat;
	process->denied = probe->denied;
	process->details_stale = true;
	descriptors_free(&process->descriptors);
	process->descriptors = probe->listing.descriptors;
	probe->listing.descriptors = (struct descriptors){ 0 };
}

static void take_result(struct scan *scan, struct probe *finished, bool scanning)
{
	AUTO(probe_freep) struct probe *probe = finished;
	struct process *process = processes_find(&scan->processes, probe->pid);

	if (!process || process->probes[probe->kind] != probe)
		return;
	process->probes[probe->kind] = NULL;

	if (probe->gone || (probe->kind != PROBE_DESCRIPTORS &&
			    !procfs_same_process(&process->stat, &probe->stat))) {
		/* If another process has its pid now, the next scan finds that one. */
		process->gone = true;
	} else if (probe->kind == PROBE_DESCRIPTORS) {
		take_listing(process, probe);
		if (scanning && !probe->task.late)
			examine(scan, process);
	} else if (probe->kind == PROBE_DETAILS) {
		details_free(&process->details);
		process->details = probe->naming.details;
		probe->naming.details = (struct details){ 0 };
		process->details_stale = probe->task.late;
	} else if (!probe->task.late) {
		process->stat = probe->stat;
		process->usage = TAKE(probe);
	}
}

static void take_results(struct scan *scan, bool scanning)
{
	for (struct task *task = pool_take(scan->pool), *next; task; task = next) {
		next = task->next;
		take_result(scan, (struct probe *)task, scanning);
	}
}

static void mark_listed(struct scan *scan)
{
	const struct question *question = scan->question;
	struct processes *processes = &scan->processes;

	for (size_t i = 0; i < processes->count; i++) {
		processes->list[i]->listed = false;
		probe_free(TAKE(processes->list[i]->usage));
	}
	for (size_t i = 0; i < question->n_listed; i++)
		processes_get(processes, question->listed[i])->listed = true;
	for (size_t i = 0; i < scan->rocm.n_uses; i++)
		processes_get(processes, scan->rocm.uses[i].pid)->listed = true;
}

/* Without a listing of /proc, nothing else would ever remove them. */
static void forget_unlisted(struct processes *processes)
{
	for (size_t i = 0; i < processes->count; i++)
		processes->list[i]->gone |= !processes->list[i]->listed;
}

static enum scope settle_scope(struct scan *scan)
{
	enum scope scope = scan->question->scope;

	if (scope == SCOPE_KNOWN && !scan->surveyed_all)
		scope = SCOPE_ALL;
	if (scope == SCOPE_ALL) {
		scan->error = processes_enumerate(&scan->processes, scan->view.native);
		scan->surveyed_all = true;
	} else if (!scan->surveyed_all) {
		forget_unlisted(&scan->processes);
	}
	processes_drop_gone(&scan->processes);
	return scope;
}

/* A listing that left out the descriptors must not pass for one that found none. */
static void expire_listings(struct processes *processes)
{
	for (size_t i = 0; i < processes->count; i++)
		processes->list[i]->listing_expires = 0;
}

void scan_run(struct scan *scan, const struct question *question, void (*progress)(void *context),
	      void *context)
{
	const bool all_descriptors = question_has_interest(question);
	const int64_t now = clock_monotonic();

	if (!scan->pool) {
		scan->pool = pool_new();
		view_examine(&scan->view);
	}
	scan->question = question;
	take_results(scan, false);
	processes_drop_gone(&scan->processes);
	if (all_descriptors && !scan->lists_descriptors)
		expire_listings(&scan->processes);
	scan->lists_descriptors |= all_descriptors;

	rocm_read(&scan->rocm, question);
	mark_listed(scan);
	const enum scope scope = settle_scope(scan);
	for (size_t i = 0; i < scan->processes.count; i++)
		visit(scan, scan->processes.list[i], scope, now);

	while (pool_is_busy(scan->pool)) {
		pool_wait(scan->pool, question->deadline);
		take_results(scan, true);
		progress(context);
	}
	processes_drop_gone(&scan->processes);
	scan->absent_root = processes_choose(&scan->processes, question->roots, question->n_roots);
}
