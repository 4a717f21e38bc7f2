/* SPDX-License-Identifier: MIT */
#include "linux/proc/process-table.h"

#include <errno.h>
#include <string.h>

#include "linux/sysroot.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/parse.h"

/* The place of PID, or where it belongs. */
static size_t place_of(const struct process_table *processes, pid_t pid)
{
	size_t low = 0, high = processes->count;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (processes->list[middle]->pid < pid)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static bool is_at(const struct process_table *processes, size_t place, pid_t pid)
{
	return place < processes->count && processes->list[place]->pid == pid;
}

struct process *process_table_find(const struct process_table *processes, pid_t pid)
{
	const size_t place = place_of(processes, pid);

	return is_at(processes, place, pid) ? processes->list[place] : NULL;
}

/* GUESS saves the search when it is right. */
static size_t find_or_add(struct process_table *processes, pid_t pid, size_t guess)
{
	const size_t place = is_at(processes, guess, pid) ? guess : place_of(processes, pid);

	if (is_at(processes, place, pid))
		return place;
	processes->list = xreserve(processes->list, &processes->capacity, processes->count + 1,
				   sizeof(struct process *));
	memmove(processes->list + place + 1, processes->list + place,
		(processes->count - place) * sizeof(struct process *));
	processes->count++;
	processes->list[place] = xcalloc(1, sizeof(struct process));
	processes->list[place]->pid = pid;
	return place;
}

struct process *process_table_get(struct process_table *processes, pid_t pid)
{
	const size_t place = find_or_add(processes, pid, 0);

	return processes->list[place];
}

/*
 * Listing /proc is half the cost of a quiet sample, and finds nothing new unless a pid has been
 * handed out. That happens a moment before its process shows, so each change earns two listings.
 */
static bool may_have_grown(struct process_table *processes)
{
	const int64_t now = clock_monotonic();
	int64_t last_pid;

	if (sysroot_read_int("/proc/sys/kernel/ns_last_pid", &last_pid) < 0)
		return true;
	if (last_pid == processes->last_pid && now < processes->enumeration_expires)
		return false;
	processes->enumeration_expires = last_pid == processes->last_pid ? now + SECOND : 0;
	processes->last_pid = last_pid;
	return true;
}

int process_table_enumerate(struct process_table *processes, bool native)
{
	if (native && !may_have_grown(processes))
		return 0;

	AUTO(closedirp) DIR *dir = sysroot_opendir("/proc");
	const int error = dir ? 0 : -errno;
	size_t next = 0;

	for (size_t i = 0; i < processes->count; i++)
		processes->list[i]->gone = true;
	for (const struct dirent *entry; dir && (entry = readdir(dir));) {
		const pid_t pid = parse_numbered_name(entry->d_name, "");

		if (pid <= 0)
			continue;
		next = find_or_add(processes, pid, next);
		struct process *process = processes->list[next++];
		/*
		 * A new process gets a new inode, even under an old pid; but so do all when memory
		 * runs short. A clock that counts single nanoseconds tells them apart by itself.
		 */
		if (process->inode != entry->d_ino && process->cpu_time % 1000 == 0)
			process->listing_expires = 0;
		process->inode = entry->d_ino;
		process->gone = false;
	}
	return error;
}

void process_table_drop_gone(struct process_table *processes)
{
	size_t kept = 0;

	for (size_t i = 0; i < processes->count; i++) {
		struct process *process = processes->list[i];

		if (!process->gone) {
			processes->list[kept++] = process;
			continue;
		}
		descriptors_free(&process->descriptors);
		process_info_free(&process->details);
		scan_task_free(process->usage);
		free(process);
	}
	processes->count = kept;
}

static bool has_chosen_parent(const struct process_table *processes, const struct process *process)
{
	const struct process *parent =
		process->stat.known ? process_table_find(processes, process->stat.parent) : NULL;

	/* A process that is younger than its child has only taken over the parent's pid. */
	return parent && parent->chosen && parent->stat.start <= process->stat.start;
}

static void choose_descendants(struct process_table *processes)
{
	/* Children mostly follow their parents, so this takes few rounds. */
	for (bool grew = true; grew;) {
		grew = false;
		for (size_t i = 0; i < processes->count; i++) {
			struct process *process = processes->list[i];

			if (!process->chosen && has_chosen_parent(processes, process))
				grew = process->chosen = true;
		}
	}
}

pid_t process_table_choose(struct process_table *processes, const pid_t *roots, size_t n_roots)
{
	pid_t absent = 0;

	if (!n_roots)
		return 0;
	if (n_roots != processes->n_roots) {
		free(processes->roots);
		processes->roots = xcalloc(n_roots, sizeof(struct root));
		processes->n_roots = n_roots;
	}
	for (size_t i = 0; i < n_roots; i++) {
		struct process *process = process_table_find(processes, roots[i]);
		struct root *root = &processes->roots[i];

		if (root->pid != roots[i])
			*root = (struct root){ .pid = roots[i] };
		if (process && !root->seen)
			root->seen = process->chosen = true;
		if (!root->seen)
			absent = root->pid;
	}
	choose_descendants(processes);
	return absent;
}
