/* SPDX-License-Identifier: MIT */
#include "util/platform.h"

#include <limits.h>
#include <pthread.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include "darwin/frameworks.h"
#include "darwin/system.h"
#include "linux/helper.h"
#include "linux/udev.h"
#include "util/text.h"

/* Here CLOCK_MONOTONIC goes on during sleep. */
const struct platform platform = { .is_mac = true,
				   .awake_clock = CLOCK_UPTIME_RAW,
				   .boot_clock = CLOCK_MONOTONIC };

void platform_start(int argc, char **argv)
{
	if (argc != 2 || !text_equal(argv[1], HELPER_WORD))
		return;
	platform_die_with_parent();
	helper_serve(STDIN_FILENO, &(struct helper){ .handle = frameworks_answer });
	frameworks_close();
	exit(EXIT_SUCCESS);
}

/* An Intel Mac has no such name. A virtual Mac has it, and its GPU gives no readings. */
bool platform_has_apple_gpu(void)
{
	int is_arm = 0;

	sysctlbyname("hw.optional.arm64", &is_arm, &(size_t){ sizeof(is_arm) }, NULL, 0);
	return is_arm;
}

char *platform_own_path(void)
{
	char path[PATH_MAX];

	return _NSGetExecutablePath(path, &(uint32_t){ sizeof(path) }) == 0 ? realpath(path, NULL)
									    : NULL;
}

/* To open /dev/fd/N only copies the descriptor, and so cannot read what is open for writing. */
char *platform_descriptor_path(int fd)
{
	char path[PATH_MAX];

	return fcntl(fd, F_GETPATH, path) == 0 ? strdup(path) : NULL;
}

/* Local sockets have no SOCK_SEQPACKET, and datagrams stop at 2 KiB. */
int platform_socket_pair(int ends[2])
{
	if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) < 0)
		return -1;
	fcntl(ends[0], F_SETFD, FD_CLOEXEC);
	fcntl(ends[1], F_SETFD, FD_CLOEXEC);
	return 0;
}

void platform_allow_dontwait(int socket)
{
	fcntl(socket, F_SETFL, O_NONBLOCK);
}

static void *watch_parent(void *parent)
{
	while (getppid() == (intptr_t)parent)
		sleep(1);
	/* A helper that is not stuck has seen its socket end, and is leaving by itself. */
	sleep(1);
	_exit(EXIT_SUCCESS);
}

/* There is no signal for a parent's death. */
void platform_die_with_parent(void)
{
	pthread_t thread;

	/* A helper has helpers here, and the handler that record set is not for those. */
	signal(SIGCHLD, SIG_DFL);
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	if (pthread_create(&thread, NULL, watch_parent, (void *)(intptr_t)getppid()) == 0)
		pthread_detach(thread);
}

long platform_thread_id(void)
{
	uint64_t id = 0;

	pthread_threadid_np(NULL, &id);
	return (long)id;
}

/* INFO does not tell, so in the terminal's foreground the signal is taken for a key's. */
bool platform_signal_is_from_keys(UNUSED const siginfo_t *info)
{
	AUTO(closep) int terminal = open("/dev/tty", O_RDONLY | O_NONBLOCK | O_CLOEXEC);

	return terminal >= 0 && tcgetpgrp(terminal) == getpgrp();
}

void platform_forbid_core_dump(void)
{
	setrlimit(RLIMIT_CORE, &(struct rlimit){ 0 });
}

/* The rest are Linux's alone, and their callers can do without. */

const char *platform_library_path(UNUSED void *handle)
{
	return NULL;
}

bool platform_close_range(UNUSED unsigned int first, UNUSED unsigned int last)
{
	return false;
}

int platform_watch_process(UNUSED pid_t pid)
{
	return -1;
}

void platform_use_one_arena(void)
{
}

enum filesystem platform_filesystem(UNUSED int fd)
{
	return FILESYSTEM_OTHER;
}

int platform_watch_file(UNUSED const char *path)
{
	return -1;
}

void platform_punch_hole(UNUSED int fd, UNUSED off_t length)
{
}

const struct libudev *libudev_load(void)
{
	return NULL;
}
