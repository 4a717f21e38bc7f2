/* SPDX-License-Identifier: MIT */
#include "linux/helper.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "linux/sysroot.h"
#include "util/macros.h"
#include "util/platform.h"
#include "util/shortage.h"
#include "util/signals.h"

#define EXIT_PATIENCE_MS 100
#define OWN_PID_LIMIT 64
#define FOREVER (-1)

/*
 * A request or a reply is MARK_MESSAGE, a length and that many bytes, after any heartbeats. Not
 * every platform's sockets keep packets apart, so nothing depends on how it is cut up.
 */
enum mark { MARK_HEARTBEAT, MARK_MESSAGE };
#define HEAD_SIZE (1 + sizeof(size_t))
#define PACKET_SIZE 32768

/* The main process, then the helpers that have not been reaped. */
static _Atomic pid_t private_pids[OWN_PID_LIMIT];
static _Atomic pid_t *own_pids = private_pids;
static bool abandoned[OWN_PID_LIMIT];

/* In a helper that serves helper_call(): its socket, and when the caller last heard of it. */
static int caller_fd = -1;
static int64_t last_heartbeat;

static void close_between(unsigned int first, unsigned int last)
{
	if (first > last || platform_close_range(first, last))
		return;
	/* gpuq's own descriptors and a shell's are all low. */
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
	/* These signals reach the whole process group, and only the parent should act. */
	static const int ignored[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT };

	platform_die_with_parent();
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

/* A free place in own_pids, or a negative errno. */
static int find_place(void)
{
	for (int place = 1; place < OWN_PID_LIMIT; place++)
		if (!own_pids[place] || (abandoned[place] && reap(place)))
			return place;
	return -EAGAIN;
}

/* Like fork(), but the child is gpuq anew, with SOCKET as its standard input. */
static pid_t execute(int socket)
{
	static char name[] = "gpuq", word[] = HELPER_WORD;
	AUTO(freep) char *path = platform_own_path();
	posix_spawn_file_actions_t actions;
	pid_t pid;

	if (!path)
		return -1;
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, socket, STDIN_FILENO);

	const int error =
		posix_spawn(&pid, path, &actions, NULL, (char *[]){ name, word, NULL }, environ);
	posix_spawn_file_actions_destroy(&actions);
	errno = error;
	return error ? -1 : pid;
}

static int fork_helper(struct helper *helper, void (*serve)(int fd, void *context), void *context)
{
	const pid_t parent = getpid();
	const int place = find_place();
	int ends[2];

	own_pids[0] = parent;
	if (place < 0)
		return place;
	if (platform_socket_pair(ends) < 0)
		return -errno;

	const pid_t pid = helper->is_executed ? execute(ends[1]) : fork();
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
	platform_allow_dontwait(ends[0]);
	own_pids[place] = pid;
	helper->pid = pid;
	helper->fd = ends[0];
	return 0;
}

int helper_start(struct helper *helper, void (*serve)(int fd, void *context), void *context)
{
	shortage_share();

	const int error = fork_helper(helper, serve, context);
	if (error)
		shortage_note_fork(-error);
	return error;
}

static void wait_for_exit(const struct helper *helper)
{
	AUTO(closep) int process = platform_watch_process(helper->pid);
	const int64_t give_up = clock_monotonic() + EXIT_PATIENCE_MS * MILLISECOND;
	siginfo_t end = { 0 };

	if (process >= 0) {
		poll(&(struct pollfd){ .fd = process, .events = POLLIN }, 1, EXIT_PATIENCE_MS);
		return;
	}
	/* The end of its socket would be no sign, since that comes before it can be reaped. */
	while (waitid(P_PID, (id_t)helper->pid, &end, WEXITED | WNOHANG | WNOWAIT) == 0 &&
	       !end.si_pid && clock_monotonic() < give_up)
		usleep(100);
}

void helper_stop(struct helper *helper)
{
	if (!helper->pid)
		return;
	kill(helper->pid, SIGKILL);
	wait_for_exit(helper);
	for (size_t place = 1; place < OWN_PID_LIMIT; place++)
		if (own_pids[place] == helper->pid)
			abandoned[place] = !reap(place);
	close(helper->fd);
	helper->pid = 0;
	helper->fd = -1;
	helper->overdue = false;
	buffer_free(&helper->inbox);
}

/* Returns 0 once FD is ready, -ETIMEDOUT after PATIENCE, or -EINTR when gpuq must stop. */
static int wait_ready(int fd, short events, int64_t patience)
{
	struct pollfd socket = { .fd = fd, .events = events };

	/* In slices, so that time in which gpuq was stopped uses up at most one. */
	for (int64_t left = patience; patience != FOREVER;) {
		const int64_t slice = MIN(left, HELPER_HEARTBEAT), began = clock_monotonic();

		if (signals_poll(&socket, 1, slice) > 0)
			break;
		if (signals_stopping())
			return -EINTR;
		left -= MIN(slice, clock_monotonic() - began);
		if (left <= 0)
			return -ETIMEDOUT;
	}
	return 0;
}

static int send_message(int fd, const struct buffer *message, int64_t patience)
{
	const int flags = MSG_NOSIGNAL | (patience == FOREVER ? 0 : MSG_DONTWAIT);
	AUTO(buffer_free) struct buffer whole = { 0 };
	int error = 0;

	buffer_add_char(&whole, MARK_MESSAGE);
	buffer_add(&whole, &message->length, sizeof(size_t));
	buffer_add(&whole, buffer_text(message), message->length);
	for (size_t at = 0; at < whole.length && !error;) {
		const ssize_t sent =
			send(fd, whole.data + at, MIN(whole.length - at, PACKET_SIZE), flags);

		if (sent >= 0)
			at += (size_t)sent;
		else
			error = errno == EAGAIN || errno == EINTR
					? wait_ready(fd, POLLOUT, patience)
					: -EPIPE;
	}
	return error;
}

static bool is_whole(const struct buffer *inbox)
{
	size_t length;

	if (inbox->length < HEAD_SIZE)
		return false;
	memcpy(&length, inbox->data + 1, sizeof(length));
	return inbox->length - HEAD_SIZE >= length;
}

/*
 * PATIENCE is for each packet, and INBOX keeps what came before it ran out. -EPIPE means that the
 * other side has died.
 */
static int receive_message(int fd, struct buffer *inbox, struct buffer *message, int64_t patience)
{
	char packet[PACKET_SIZE];

	while (!is_whole(inbox)) {
		const int error = wait_ready(fd, POLLIN, patience);
		if (error)
			return error;
		const ssize_t length = TEMP_FAILURE_RETRY(recv(fd, packet, sizeof(packet), 0));
		if (length <= 0)
			return -EPIPE;

		ssize_t start = 0;
		while (!inbox->length && start < length && packet[start] == MARK_HEARTBEAT)
			start++;
		buffer_add(inbox, packet + start, (size_t)(length - start));
	}
	buffer_truncate(message, 0);
	buffer_add(message, inbox->data + HEAD_SIZE, inbox->length - HEAD_SIZE);
	buffer_truncate(inbox, 0);
	return 0;
}

void helper_heartbeat(void)
{
	const int64_t now = clock_monotonic();

	if (now - last_heartbeat < HELPER_HEARTBEAT)
		return;
	last_heartbeat = now;
	send(caller_fd, &(char){ MARK_HEARTBEAT }, 1, MSG_NOSIGNAL);
}

void helper_serve(int fd, void *helper)
{
	const struct helper *own = helper;
	static struct buffer inbox, request, reply;

	caller_fd = fd;
	while (receive_message(fd, &inbox, &request, FOREVER) == 0) {
		last_heartbeat = clock_monotonic();
		buffer_truncate(&reply, 0);
		own->handle(own->context, &request, &reply);
		if (send_message(fd, &reply, FOREVER) < 0)
			return;
	}
}

int helper_call(struct helper *helper, const struct buffer *request, struct buffer *reply,
		int64_t patience)
{
	int error = helper->pid ? 0 : helper_start(helper, helper_serve, helper);

	if (!error && helper->overdue)
		error = receive_message(helper->fd, &helper->inbox, reply, 0);
	shortage_check();
	if (error)
		return error;
	/* After half a request, the helper is of no more use than a dead one. */
	if (send_message(helper->fd, request, patience) < 0)
		return -EPIPE;
	error = receive_message(helper->fd, &helper->inbox, reply, patience);
	helper->overdue = error;
	shortage_check();
	return error;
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
