/* SPDX-License-Identifier: MIT */
#include "util/platform.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <linux/magic.h>
#include <malloc.h>
#include <sys/inotify.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/vfs.h>

#include "util/alloc.h"
#include "util/macros.h"

const struct platform platform = { .awake_clock = CLOCK_MONOTONIC, .boot_clock = CLOCK_BOOTTIME };

void platform_start(UNUSED int argc, UNUSED char **argv)
{
}

/* Under Asahi Linux it is a DRM device like any other. */
bool platform_has_apple_gpu(void)
{
	return false;
}

char *platform_own_path(void)
{
	return realpath("/proc/self/exe", NULL);
}

char *platform_descriptor_path(int fd)
{
	return xasprintf("/dev/fd/%d", fd);
}

const char *platform_library_path(void *handle)
{
	const struct link_map *map;

	return dlinfo(handle, RTLD_DI_LINKMAP, &map) == 0 ? map->l_name : NULL;
}

int platform_socket_pair(int ends[2])
{
	return socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends);
}

void platform_allow_dontwait(UNUSED int socket)
{
}

bool platform_close_range(UNUSED unsigned int first, UNUSED unsigned int last)
{
#ifdef SYS_close_range /* from Linux 5.9 */
	return syscall(SYS_close_range, first, last, 0) == 0;
#else
	return false;
#endif
}

void platform_die_with_parent(void)
{
	prctl(PR_SET_PDEATHSIG, SIGKILL);
}

int platform_watch_process(UNUSED pid_t pid)
{
#ifdef SYS_pidfd_open /* from Linux 5.3 */
	return (int)syscall(SYS_pidfd_open, pid, 0);
#else
	return -1;
#endif
}

long platform_thread_id(void)
{
	return syscall(SYS_gettid);
}

bool platform_signal_is_from_keys(const siginfo_t *info)
{
	return info->si_code == SI_KERNEL;
}

void platform_forbid_core_dump(void)
{
	prctl(PR_SET_DUMPABLE, 0);
}

void platform_use_one_arena(void)
{
	mallopt(M_ARENA_MAX, 1);
}

enum filesystem platform_filesystem(int fd)
{
	struct statfs store;

	if (fstatfs(fd, &store) < 0)
		return FILESYSTEM_OTHER;
	return store.f_type == SYSFS_MAGIC	  ? FILESYSTEM_SYSFS
	       : store.f_type == PROC_SUPER_MAGIC ? FILESYSTEM_PROCFS
						  : FILESYSTEM_OTHER;
}

int platform_watch_file(const char *path)
{
	int fd = inotify_init1(IN_CLOEXEC | IN_NONBLOCK);

	if (inotify_add_watch(fd, path, IN_MODIFY) < 0)
		closep(&fd);
	return fd;
}

void platform_punch_hole(int fd, off_t length)
{
	fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, length);
}
