/* SPDX-License-Identifier: MIT */
#include "util/unpack.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>

#include "util/alloc.h"
#include "util/message.h"
#include "util/text.h"

/* Returns 0 or an errno. */
static int spawn(struct unpacker *unpacker, int from, const int ends[2])
{
	AUTO(freep) char *program = xstrdup(unpacker->program);
	char *const argv[] = { program, NULL };
	posix_spawn_file_actions_t actions;

	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, from, STDIN_FILENO);
	posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
	posix_spawn_file_actions_addclose(&actions, ends[0]);
	posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);

	const int error = posix_spawnp(&unpacker->pid, program, &actions, NULL, argv, environ);

	posix_spawn_file_actions_destroy(&actions);
	return error;
}

bool unpack_start(struct unpacker *unpacker, struct lines *input, const char *name)
{
	AUTO(lines_free) struct lines ahead = lines_fork(input);
	int ends[2] = { -1, -1 };

	/* What has been read of a pipe cannot be handed on. */
	*unpacker = (struct unpacker){ .program = ahead.pipe ? NULL : lines_unpacker(&ahead) };
	if (!unpacker->program)
		return true;
	/* An ignored SIGCHLD, which may be inherited, would hide the program's status. */
	signal(SIGCHLD, SIG_DFL);

	const int error = pipe(ends) < 0 ? errno : spawn(unpacker, input->fd, ends);

	if (error) {
		message("%s is compressed, and %s cannot be run: %s", name, unpacker->program,
			strerror(error));
		unpacker->pid = 0;
	} else {
		dup2(ends[0], input->fd);
	}
	closep(&ends[0]);
	closep(&ends[1]);
	return !error;
}

bool unpack_finish(const struct unpacker *unpacker, const char *name, bool read_whole)
{
	int status = 0;

	if (!unpacker->pid)
		return true;
	if (!read_whole)
		kill(unpacker->pid, SIGKILL);
	while (waitpid(unpacker->pid, &status, 0) < 0 && errno == EINTR)
		continue;
	if (!read_whole || status == 0)
		return true;
	message("%s is damaged or cut short, as %s finds, so some of it may be missing", name,
		unpacker->program);
	return false;
}
