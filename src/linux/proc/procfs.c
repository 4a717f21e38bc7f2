/* SPDX-License-Identifier: MIT */
#include "linux/proc/procfs.h"

#include <errno.h>
#include <fcntl.h>

#include "linux/sysroot.h"
#include "util/clock.h"
#include "util/parse.h"
#include "util/text.h"

#define PF_KTHREAD 0x00200000

/* The fields of stat, as proc(5) numbers them. */
enum stat_column {
	STAT_STATE = 3,
	STAT_PARENT = 4,
	STAT_FLAGS = 9,
	STAT_USER_TIME = 14,
	STAT_SYSTEM_TIME = 15,
	STAT_THREADS = 20,
	STAT_START = 22,
	STAT_EXIT_SIGNAL = 38,
};

ssize_t procfs_read(pid_t pid, const char *file, char *text, size_t size)
{
	AUTO(closep) int fd = sysroot_open(PATHF("/proc/%d/%s", pid, file), O_RDONLY);

	if (fd < 0)
		return fd;
	/* One read gives all that fits. A second would make the kernel write the text again. */
	const ssize_t length = TEMP_FAILURE_RETRY(read(fd, text, size - 1));
	if (length < 0)
		return -errno;
	text[length] = '\0';
	return length;
}

bool procfs_is_gone(int error)
{
	return error == -ENOENT || error == -ESRCH || error == -ENOTDIR;
}

enum value_state procfs_reason(int error)
{
	if (error == -EACCES || error == -EPERM)
		return VALUE_DENIED;
	return procfs_is_gone(error) ? VALUE_UNSUPPORTED : VALUE_INVALID;
}

static bool is_tick_count(int64_t ticks)
{
	return ticks >= 0 && ticks < INT64_MAX / SECOND / 2;
}

/* REST follows the start time. Only a process signals its parent when it ends. */
static bool is_later_thread(const char *rest)
{
	for (int column = STAT_START + 1; column < STAT_EXIT_SIGNAL && rest && *rest; column++)
		rest = strchr(rest + 1, ' ');
	return rest && text_after(rest, " -1 ");
}

bool procfs_parse_stat(const char *text, struct process_stat *stat)
{
	/* The name between the brackets may hold anything, brackets too. */
	const char *open = strchr(text, '('), *close = strrchr(text, ')');
	int64_t columns[STAT_START + 1];

	*stat = (struct process_stat){ 0 };
	if (!open || !close || close < open || close[1] != ' ' || !close[2])
		return false;
	const char *at = close + 3;
	for (int column = STAT_STATE + 1; column <= STAT_START; column++)
		if (*at != ' ' || parse_decimal(at + 1, 1, &columns[column], &at) < 0)
			return false;
	if (!is_tick_count(columns[STAT_USER_TIME]) || !is_tick_count(columns[STAT_SYSTEM_TIME]) ||
	    columns[STAT_PARENT] < 0 || columns[STAT_PARENT] > INT32_MAX)
		return false;

	*stat = (struct process_stat){
		.known = true,
		.zombie = close[2] == 'Z' || close[2] == 'X',
		.kernel_thread = columns[STAT_FLAGS] & PF_KTHREAD,
		.later_thread = is_later_thread(at),
		.has_threads = columns[STAT_THREADS] > 1,
		.parent = columns[STAT_PARENT],
		.start = columns[STAT_START],
		.cpu_time = (columns[STAT_USER_TIME] + columns[STAT_SYSTEM_TIME]) * SECOND /
			    sysconf(_SC_CLK_TCK),
	};
	memcpy(stat->name, open + 1, MIN((size_t)(close - open - 1), sizeof(stat->name) - 1));
	return true;
}

bool procfs_read_stat(pid_t pid, struct process_stat *stat)
{
	char text[1024];
	const ssize_t length = procfs_read(pid, "stat", text, sizeof(text));

	*stat = (struct process_stat){ 0 };
	if (length >= 0)
		procfs_parse_stat(text, stat);
	else if (procfs_read(pid, "comm", stat->name, sizeof(stat->name)) > 0)
		stat->name[strcspn(stat->name, "\n")] = '\0';
	return !procfs_is_gone(length) || sysroot_exists(PATHF("/proc/%d", pid));
}

bool procfs_same_process(const struct process_stat *earlier, const struct process_stat *later)
{
	return earlier->known == later->known && earlier->start == later->start;
}

bool procfs_is_younger(const struct process_stat *stat, int64_t age)
{
	char text[64];
	const char *rest;
	int64_t uptime;

	return stat->known && sysroot_read("/proc/uptime", text, sizeof(text)) == 0 &&
	       parse_decimal(text, SECOND, &uptime, &rest) == 0 &&
	       (uptime - age) / (SECOND / sysconf(_SC_CLK_TCK)) < stat->start;
}

/* PROC_PID_INIT_INO, the same since Linux 3.8. */
#define INITIAL_NAMESPACE "pid:[4026531836]"
#define KTHREADD 2

static bool is_native(void)
{
	char self[16];

	return sysroot_readlink("/proc/self", self, sizeof(self)) == 0 &&
	       parse_numbered_name(self, "") == getpid();
}

static bool is_namespaced(void)
{
	struct process_stat stat;
	char name[64];

	if (sysroot_readlink("/proc/self/ns/pid", name, sizeof(name)) < 0 ||
	    text_equal(name, INITIAL_NAMESPACE))
		return false;
	/* A container may have been given the host's /proc, the only one with kernel threads. */
	return !procfs_read_stat(KTHREADD, &stat) || !stat.kernel_thread;
}

static bool mount_hides(char *line)
{
	const char *mount_point = NULL;

	for (int column = 0; column < 5; column++)
		mount_point = strsep(&line, " ");
	const char *option = line ? strstr(line, "hidepid=") : NULL;
	if (!option || !strstr(line, " - proc ") || !text_equal(path_basename(mount_point), "proc"))
		return false;
	option += strlen("hidepid=");
	return *option != '0' && !text_after(option, "off");
}

static bool is_hidden(void)
{
	AUTO(freep) char *line = NULL;
	size_t size = 0;

	/* Whoever is shown init is exempt, or is refused in a way that the scan notices. */
	if (sysroot_exists("/proc/1"))
		return false;
	const int fd = sysroot_open("/proc/self/mountinfo", O_RDONLY);
	AUTO(fclosep) FILE *file = fd < 0 ? NULL : fdopen(fd, "r");
	while (file && getline(&line, &size, file) > 0)
		if (mount_hides(line))
			return true;
	return false;
}

void proc_visibility_examine(struct proc_visibility *visibility)
{
	*visibility = (struct proc_visibility){ .native = is_native(),
						.namespaced = is_namespaced(),
						.hidden = is_hidden() };
}
