/* SPDX-License-Identifier: MIT */
/* Who the processes are that the driver listed. Runs in the scan's helper. */
#include <pwd.h>
#include <sys/resource.h>

#include "darwin/system.h"
#include "linux/proc/scanner.h"
#include "linux/sysroot.h"
#include "util/alloc.h"

#define ANCESTOR_LIMIT 256

/* This much is open to every user. */
static bool read_summary(pid_t pid, struct proc_bsdshortinfo *info)
{
	return proc_pidinfo(pid, PROC_PIDT_SHORTBSDINFO, 0, info, sizeof(*info)) == sizeof(*info);
}

static bool is_chosen(const struct scan_request *request, pid_t pid)
{
	struct proc_bsdshortinfo info;

	for (int depth = 0; request->n_roots && pid > 0 && depth < ANCESTOR_LIMIT; depth++) {
		for (size_t i = 0; i < request->n_roots; i++)
			if (request->roots[i] == pid)
				return true;
		pid = read_summary(pid, &info) ? (pid_t)info.pbsi_ppid : 0;
	}
	return false;
}

static struct value add_text(struct buffer *text, const char *bytes, size_t length)
{
	const size_t start = text->length;

	text_sanitize(text, bytes, length);
	if (text->length > start + COMMAND_LIMIT)
		buffer_truncate(text, utf8_char_start(text->data, start + COMMAND_LIMIT));
	buffer_add_char(text, '\0');
	return value_number((int64_t)start);
}

/* The kernel gives a count, the program's path, padding, the arguments and then the environment. */
static bool read_arguments(struct scanned_process *process, struct buffer *text)
{
	int name[] = { CTL_KERN, KERN_PROCARGS2, process->pid }, count;
	size_t size = (size_t)sysconf(_SC_ARG_MAX);
	AUTO(freep) char *bytes = xmalloc(size + 1);

	if (sysctl(name, ARRAY_SIZE(name), bytes, &size, NULL, 0) < 0 || size < sizeof(count))
		return false;
	memcpy(&count, bytes, sizeof(count));
	bytes[size] = '\0';

	const char *const limit = bytes + size;
	const char *start = strchr(bytes + sizeof(count), '\0');

	while (start < limit && !*start)
		start++;

	const char *end = start;
	while (count-- > 0 && end < limit)
		end = strchr(end, '\0') + 1;
	while (end > start && !end[-1])
		end--;
	if (end == start)
		return false;
	process->details[DETAIL_COMMAND] = add_text(text, start, (size_t)(end - start));
	process->details[DETAIL_ARGV0] = add_text(text, start, strlen(start));
	return true;
}

/* Another user's arguments are refused, but not the path of the program. */
static void read_command(struct scanned_process *process, struct buffer *text)
{
	char path[PROC_PIDPATHINFO_MAXSIZE];

	if (!read_arguments(process, text))
		process->details[DETAIL_COMMAND] = process->details[DETAIL_ARGV0] =
			proc_pidpath(process->pid, path, sizeof(path)) > 0
				? add_text(text, path, strlen(path))
				: process->details[DETAIL_COMM];
}

static void read_cpu_time(struct scanned_process *process)
{
	struct rusage_info_v0 usage;
	mach_timebase_info_data_t tick;

	process->time = clock_monotonic();
	if (proc_pid_rusage(process->pid, RUSAGE_INFO_V0, (rusage_info_t *)&usage) < 0) {
		process->cpu_time = value_missing(errno == EPERM ? VALUE_DENIED : VALUE_INVALID);
		return;
	}
	mach_timebase_info(&tick);
	process->stat.start = (int64_t)usage.ri_proc_start_abstime;
	process->cpu_time = value_number((int64_t)((usage.ri_user_time + usage.ri_system_time) *
						   tick.numer / tick.denom / 1000));
}

static bool read_process(const struct scan_request *request, pid_t pid,
			 struct scanned_process *process, struct buffer *text)
{
	struct proc_bsdshortinfo info;

	if (!read_summary(pid, &info))
		return false;
	*process = (struct scanned_process){
		.pid = pid,
		.access = VALUE_OK,
		.chosen = is_chosen(request, pid),
		.nodes = NODE_SOC,
		.stat = { .known = true, .parent = (pid_t)info.pbsi_ppid },
		.details[DETAIL_UID] = value_number(info.pbsi_uid),
		.details[DETAIL_COMM] = add_text(text, info.pbsi_comm,
						 strnlen(info.pbsi_comm, sizeof(info.pbsi_comm))),
	};
	memcpy(process->stat.name, info.pbsi_comm, sizeof(process->stat.name) - 1);
	if (request->details & DETAIL_BIT(DETAIL_USER)) {
		const struct passwd *account = getpwuid(info.pbsi_uid);
		const char *user = account ? account->pw_name : PATHF("%u", info.pbsi_uid);

		process->details[DETAIL_USER] = add_text(text, user, strlen(user));
	}
	if (request->details & (DETAIL_BIT(DETAIL_COMMAND) | DETAIL_BIT(DETAIL_ARGV0)))
		read_command(process, text);
	read_cpu_time(process);
	return true;
}

static int compare_processes(const void *a, const void *b)
{
	return COMPARE(((const struct scanned_process *)a)->pid,
		       ((const struct scanned_process *)b)->pid);
}

void scan_answer(const struct scan_request *request, struct buffer *out)
{
	AUTO(freep)
	struct scanned_process *holders = xcalloc(request->n_listed + 1, sizeof(*holders));
	AUTO(buffer_free) struct buffer text = { 0 };
	static bool has_scanned;
	/* The pids of a sysroot are not this machine's, and a copy of Linux's /proc is not read. */
	const bool is_live = sysroot_is_live();
	struct scan_result result = { .holders = holders,
				      .error = sysroot_is_mac() ? 0 : -ENOTSUP };

	for (size_t i = 0; is_live && i < request->n_listed; i++) {
		result.n_holders += read_process(request, request->listed[i],
						 &holders[result.n_holders], &text);
		helper_heartbeat();
	}
	for (size_t i = 0; is_live && !has_scanned && i < request->n_roots; i++)
		if (kill(request->roots[i], 0) < 0 && errno == ESRCH)
			result.absent_root = request->roots[i];
	has_scanned = true;
	qsort(holders, result.n_holders, sizeof(*holders), compare_processes);
	result.text = buffer_text(&text);
	result.text_length = text.length;
	scan_result_pack(&result, out);
}
