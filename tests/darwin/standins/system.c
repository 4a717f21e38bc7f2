/* SPDX-License-Identifier: MIT */
/*
 * macOS's kernel on top of Linux's, with the ways in which it would trip a port. Linked into gpuq.
 *
 * STANDIN_INTEL    it is an Intel Mac
 * STANDIN_OTHER    that pid belongs to another user
 * STANDIN_SLEPT    once that file exists, the Mac has slept for an hour
 */
#include "darwin/system.h"

#include <sys/socket.h>

#include "linux/proc/procfs.h"
#include "util/parse.h"
#include "util/text.h"

/* NOLINTBEGIN(bugprone-reserved-identifier,readability-non-const-parameter) */
__typeof__(clock_gettime) __real_clock_gettime, __wrap_clock_gettime;
__typeof__(send) __real_send, __wrap_send;
int __real_socketpair(int domain, int type, int protocol, int ends[2]);
int __wrap_socketpair(int domain, int type, int protocol, int ends[2]);

static int refuse(int error)
{
	errno = error;
	return -1;
}

int __wrap_clock_gettime(clockid_t clock, struct timespec *time)
{
	const char *slept = getenv("STANDIN_SLEPT");

	if (clock == CLOCK_BOOTTIME)
		abort();

	const int result =
		__real_clock_gettime(clock == CLOCK_UPTIME_RAW ? CLOCK_MONOTONIC : clock, time);
	if (clock == CLOCK_MONOTONIC && slept && access(slept, F_OK) == 0)
		time->tv_sec += 3600;
	return result;
}

/* MSG_DONTWAIT would wait for room all the same. */
ssize_t __wrap_send(int fd, const void *bytes, size_t length, int flags)
{
	if (flags & MSG_DONTWAIT && length > 1 && !(fcntl(fd, F_GETFL, 0) & O_NONBLOCK))
		abort();
	return __real_send(fd, bytes, length, flags & ~MSG_DONTWAIT);
}

/* Only plain streams, and with little room, so that long messages arrive in pieces. */
int __wrap_socketpair(int domain, int type, int protocol, int ends[2])
{
	if (type != SOCK_STREAM)
		return refuse(EPROTONOSUPPORT);
	if (__real_socketpair(domain, type, protocol, ends) < 0)
		return -1;
	for (int i = 0; i < 2; i++)
		setsockopt(ends[i], SOL_SOCKET, SO_SNDBUF, &(int){ 4096 }, sizeof(int));
	return 0;
}

int _NSGetExecutablePath(char *path, uint32_t *size)
{
	return proc_pidpath(getpid(), path, *size) > 0 ? 0 : -1;
}

/* That of Apple Silicon. */
int mach_timebase_info(mach_timebase_info_data_t *tick)
{
	*tick = (mach_timebase_info_data_t){ 125, 3 };
	return 0;
}

static bool is_another_users(pid_t pid)
{
	return parse_numbered_name(getenv("STANDIN_OTHER") ?: "", "") == pid;
}

int proc_pid_rusage(int pid, UNUSED int flavor, rusage_info_t *usage)
{
	struct process_stat stat;

	if (is_another_users(pid) || !procfs_read_stat(pid, &stat))
		return refuse(is_another_users(pid) ? EPERM : ESRCH);
	*(struct rusage_info_v0 *)usage =
		(struct rusage_info_v0){ .ri_user_time = stat.cpu_time * 24,
					 .ri_proc_start_abstime = stat.start };
	return 0;
}

int proc_pidinfo(int pid, UNUSED int flavor, UNUSED uint64_t argument, void *info, int size)
{
	struct proc_bsdshortinfo *summary = info;
	struct process_stat stat;

	if (!procfs_read_stat(pid, &stat) || stat.zombie)
		return 0;
	summary->pbsi_ppid = stat.parent;
	summary->pbsi_uid = is_another_users(pid) ? 54321 : getuid();
	memcpy(summary->pbsi_comm, stat.name, sizeof(stat.name));
	return size;
}

int proc_pidpath(int pid, void *path, uint32_t size)
{
	memset(path, 0, size);
	return (int)MAX(readlink(PATHF("/proc/%d/exe", pid), path, size - 1), 0);
}

int pthread_threadid_np(UNUSED void *thread, uint64_t *id)
{
	*id = gettid();
	return 0;
}

int standin_fcntl(int fd, int command, intptr_t argument)
{
	if (command != F_GETPATH)
		return (fcntl)(fd, command, argument);
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	return realpath(PATHF("/dev/fd/%d", fd), (char *)argument) ? 0 : -1;
}

/* KERN_PROCARGS2. */
int sysctl(int *name, UNUSED unsigned int length, void *value, size_t *size, UNUSED void *new,
	   UNUSED size_t new_size)
{
	static const char program[] = "/a/program\0\0\0", environment[] = "SECRET=1";
	char *arguments = mempcpy((char *)value + sizeof(int), program, sizeof(program));
	const ssize_t n_bytes = procfs_read(name[2], "cmdline", arguments, 1 << 16);
	int count = 0;

	if (n_bytes < 0 || is_another_users(name[2]))
		return refuse(EINVAL);
	for (ssize_t i = 0; i < n_bytes; i++)
		count += !arguments[i];
	memcpy(value, &count, sizeof(count));
	*size = (char *)mempcpy(arguments + n_bytes, environment, sizeof(environment)) -
		(char *)value;
	return 0;
}

int sysctlbyname(const char *name, void *value, UNUSED size_t *size, UNUSED void *new,
		 UNUSED size_t new_size)
{
	if (text_equal(name, "hw.memsize"))
		*(int64_t *)value = INT64_C(16) << 30;
	else if (text_equal(name, "hw.optional.arm64") && !getenv("STANDIN_INTEL"))
		*(int *)value = 1;
	else
		return refuse(ENOENT);
	return 0;
}
/* NOLINTEND(bugprone-reserved-identifier,readability-non-const-parameter) */
