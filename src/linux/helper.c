/* SPDX-License-Identifier: MIT */
#include "linux/helper.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "linux/sysroot.h"
#include "util/macros.h"

#define EXIT_PATIENCE_MS 100
#define OWN_PID_LIMIT 64

/* The main process, then the helpers that have not been reaped. */
static _Atomic pid_t private_pids[OWN_PID_LIMIT];
static _Atomic pid_t *own_pids = private_pids;
static bool abandoned[OWN_PID_LIMIT];

static void close_between(unsigned int first, unsigned int last)
{
	if (first > last)
		return;
#ifdef SYS_close_range
	if (syscall(SYS_close_range, first, last, 0) == 0)
		return;
#endif
	/* Before Linux 5.9. gpuq's own descriptors and a shell's are all low. */
	for (unsigned int fd = first; fd <= MIN(last, 1023); fd++)
		close(fd);
}

/* A stuck helper must not keep a pipe or a lock of its parent's alive. */
static void drop_descriptors(int socket)
{
	const int root = sysroot_is_live() ? socket : sysroot_fd();
	const int low = MIN(socket, root), high = MAX(socket, root);

	close_between(0, low - 1);
	close_between(low + 1, high - 1);
	close_between(high + 1, ~0U);
	/* Whatever a library prints goes nowhere. */
	const int null = open("/dev/null", O_RDWR);
	if (null == STDIN_FILENO) {
		dup2(null, STDOUT_FILENO);
		dup2(null, STDERR_FILENO);
	}
}

static void become_helper(int socket, pid_t parent)
{
	/* These reach the whole process group, and it is for the parent to act on them. */
	static const int ignored[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT };

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (getppid() != parent)
		_exit(EXIT_SUCCESS);
	for (size_t i = 0; i < ARRAY_SIZE(ignored); i++)
		signal(ignored[i], SIG_IGN);
	drop_descriptors(socket);
}

static bool reap(size_t place)
{
	if (waitpid(own_pids[place], NULL, WNOHANG) == 0)
		return false;
	own_pids[place] = 0;
	abandoned[place] = false;
	return true;
}

/* A free place in the family, or a negative errno. */
static int find_place(void)
{
	for (int place = 1; place < OWN_PID_LIMIT; place++)
		if (!own_pids[place] || (abandoned[place] && reap(place)))
			return place;
	return -EAGAIN;
}

int helper_start(struct helper *helper, void (*serve)(int fd, void *context), void *context)
{
	const pid_t parent = getpid();
	const int place = find_place();
	int ends[2];

	own_pids[0] = parent;
	if (place < 0)
		return place;
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
		return -errno;

	const pid_t pid = fork();
	if (pid == 0) {
		become_helper(ends[1], parent);
		serve(ends[1], context);
		_exit(EXIT_SUCCESS);
	}

	const int error = pid < 0 ? -errno : 0;
	close(ends[1]);
	if (error) {
		close(ends[0]);
		return error;
	}
	own_pids[place] = pid;
	*helper = (struct helper){ .pid = pid, .fd = ends[0] };
	return 0;
}

static void await_exit(const struct helper *helper)
{
	AUTO(closep) int process = -1;

#ifdef SYS_pidfd_open
	process = syscall(SYS_pidfd_open, helper->pid, 0);
#endif
	/* Before Linux 5.3, the end of its socket is the nearest sign. */
	struct pollfd sign = { process >= 0 ? process : helper->fd, process >= 0 ? POLLIN : 0, 0 };
	poll(&sign, 1, EXIT_PATIENCE_MS);
}

void helper_stop(struct helper *helper)
{
	if (!helper->pid)
		return;
	kill(helper->pid, SIGKILL);
	await_exit(helper);
	for (size_t place = 1; place < OWN_PID_LIMIT; place++)
		if (own_pids[place] == helper->pid)
			abandoned[place] = !reap(place);
	close(helper->fd);
	*helper = (struct helper){ .fd = -1 };
}

void helper_share_own_pids(void)
{
	if (own_pids != private_pids)
		return;

	_Atomic pid_t *shared = mmap(NULL, sizeof(private_pids), PROT_READ | PROT_WRITE,
				     MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (shared == MAP_FAILED)
		return;
	for (size_t place = 0; place < OWN_PID_LIMIT; place++)
		shared[place] = own_pids[place];
	own_pids = shared;
}

bool helper_is_ours(pid_t pid)
{
	for (size_t place = 0; place < OWN_PID_LIMIT; place++)
		if (own_pids[place] == pid)
			return pid > 0;
	return pid == getpid();
}
