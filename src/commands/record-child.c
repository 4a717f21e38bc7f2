/* SPDX-License-Identifier: MIT */
#include "commands/record-child.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "util/clock.h"
#include "util/message.h"
#include "util/platform.h"
#include "util/signals.h"
#include "util/text.h"

static const int forwarded_signals[] = {
	SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM
};

/* For the signal handlers. */
static pid_t parent_pid;
static volatile sig_atomic_t child_pid;
static struct wake wake;
static volatile int64_t ended_at;
static volatile sig_atomic_t told_to_stop;

/* Once the command has obeyed a stop signal, a stalled reader must not keep gpuq either. */
static void hurry_if_over(void)
{
	if (told_to_stop && (ended_at || !child_pid))
		signals_hurry();
}

/* WNOWAIT keeps the pid from being reused while forward() may still signal it. */
static bool has_exited(pid_t pid, int flags)
{
	siginfo_t info = { 0 };

	TEMP_FAILURE_RETRY(waitid(P_PID, (id_t)pid, &info, WEXITED | WNOWAIT | flags));
	/* macOS also tells of a child that is only stopped. */
	return info.si_pid && info.si_code != CLD_STOPPED;
}

static void on_child_signal(UNUSED int number)
{
	const int saved = errno;

	/* A slow sample may keep gpuq from asking for a long time. */
	if (child_pid > 0 && !ended_at && has_exited(child_pid, WNOHANG))
		ended_at = clock_boot();
	wake_send(&wake);
	hurry_if_over();
	errno = saved;
}

static void forward(int number, siginfo_t *info, UNUSED void *context)
{
	const int saved = errno;
	/* A terminal's keys signal the whole process group, the command included. */
	const bool from_keys =
		(number == SIGINT || number == SIGQUIT) && platform_signal_is_from_keys(info);

	if (child_pid > 0 && getpid() == parent_pid && !from_keys && info->si_pid != child_pid)
		kill(child_pid, number);
	if (number == SIGHUP || number == SIGINT || number == SIGTERM)
		told_to_stop = true;
	hurry_if_over();
	errno = saved;
}

static _Noreturn void run_when_released(int fd, char **argv)
{
	char marks[PATH_SIZE + 1] = "";

	if (TEMP_FAILURE_RETRY(read(fd, marks, PATH_SIZE)) <= 0 ||
	    setenv("GPUQ_MARKS", marks, 1) < 0)
		_exit(EXIT_WRAPPER_FAILED);
	execvp(argv[0], argv);

	const int error = errno;
	send(fd, &error, sizeof(error), MSG_NOSIGNAL);
	_exit(error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN);
}

void child_prepare(struct child *child, char **argv)
{
	const struct sigaction action = { .sa_handler = on_child_signal,
					  .sa_flags = SA_RESTART | SA_NOCLDSTOP };
	sigset_t exits;
	int pair[2] = { -1, -1 };

	*child = (struct child){ .argv = argv, .pid = -1, .wake = &wake };
	if (wake_open(&wake) && platform_socket_pair(pair) == 0)
		child->pid = fork();
	if (child->pid < 0)
		die(STATUS_IO, "cannot start %s: %s", argv[0], strerror(errno));
	if (child->pid == 0) {
		close(pair[0]);
		run_when_released(pair[1], argv);
	}
	close(pair[1]);
	child->socket = pair[0];

	sigaction(SIGCHLD, &action, NULL);
	sigemptyset(&exits);
	sigaddset(&exits, SIGCHLD);
	sigprocmask(SIG_UNBLOCK, &exits, NULL);
}

static void reap(struct child *child, int flags)
{
	if (child->ended || (!has_exited(child->pid, flags) && flags & WNOHANG))
		return;
	child_pid = 0;
	child->ended = true;
	child->ended_at = ended_at ?: clock_boot();
	if (waitpid(child->pid, &child->wait_status, 0) < 0)
		child->wait_status = W_EXITCODE(EXIT_WRAPPER_FAILED, 0);
}

bool child_release(struct child *child, const char *marks)
{
	const struct sigaction action = { .sa_sigaction = forward,
					  .sa_flags = SA_SIGINFO | SA_RESTART };
	AUTO(closep) int fd = child->socket;
	int error;

	parent_pid = getpid();
	child_pid = child->pid;
	for (size_t i = 0; i < ARRAY_SIZE(forwarded_signals); i++)
		sigaction(forwarded_signals[i], &action, NULL);

	/* A successful exec closes the other end. */
	child->started_at = clock_boot();
	send(fd, marks, strlen(marks), MSG_NOSIGNAL);
	if (TEMP_FAILURE_RETRY(read(fd, &error, sizeof(error))) != sizeof(error))
		return true;
	message("cannot run %s: %s", child->argv[0], strerror(error));
	reap(child, 0);
	return false;
}

bool child_has_ended(struct child *child)
{
	wake_clear(&wake);
	reap(child, WNOHANG);
	return child->ended;
}

int child_status(const struct child *child)
{
	return WIFEXITED(child->wait_status) ? WEXITSTATUS(child->wait_status)
					     : 128 + WTERMSIG(child->wait_status);
}

int child_finish(struct child *child)
{
	reap(child, 0);
	if (WIFEXITED(child->wait_status))
		return child_status(child);

	const int number = WTERMSIG(child->wait_status);
	sigset_t only;

	/* The only core dump of interest is the command's. */
	platform_forbid_core_dump();
	signal(number, SIG_DFL);
	sigemptyset(&only);
	sigaddset(&only, number);
	sigprocmask(SIG_UNBLOCK, &only, NULL);
	raise(number);
	/* As pid 1 of a container, gpuq survives raise(). */
	return child_status(child);
}
