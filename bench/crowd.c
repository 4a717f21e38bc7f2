/* SPDX-License-Identifier: MIT */
/*
 * usage: crowd PROCESSES DESCRIPTORS FILE CLIENTS NODE
 * Starts idle processes with that many descriptors each, open on FILE. The first CLIENTS of them
 * also open NODE, as does any that gets SIGUSR1. Prints the last pid when all are there.
 */
#include <err.h>
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static void must_open(const char *path)
{
	if (open(path, O_RDONLY) < 0)
		err(EXIT_FAILURE, "%s", path);
}

static void idle(const char *node, bool is_client)
{
	sigset_t wanted;
	int number;

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	sigemptyset(&wanted);
	sigaddset(&wanted, SIGUSR1);
	if (is_client)
		must_open(node);
	while (sigwait(&wanted, &number) == 0)
		must_open(node);
	_exit(EXIT_FAILURE);
}

int main(int argc, char **argv)
{
	if (argc != 6)
		errx(EXIT_FAILURE, "usage: crowd PROCESSES DESCRIPTORS FILE CLIENTS NODE");

	const long n_processes = strtol(argv[1], NULL, 10), n_clients = strtol(argv[4], NULL, 10);
	pid_t *children = calloc(n_processes + 1, sizeof(*children));
	sigset_t blocked;
	int number;

	sigemptyset(&blocked);
	sigaddset(&blocked, SIGUSR1);
	sigaddset(&blocked, SIGTERM);
	sigprocmask(SIG_BLOCK, &blocked, NULL);
	for (long n_open = strtol(argv[2], NULL, 10); n_open > STDERR_FILENO + 1; n_open--)
		must_open(argv[3]);
	for (long i = 0; i < n_processes; i++) {
		if (!children || (children[i] = fork()) < 0)
			err(EXIT_FAILURE, "cannot start process %ld", i + 1);
		if (!children[i])
			idle(argv[5], i < n_clients);
	}
	printf("%d\n", n_processes > 0 ? children[n_processes - 1] : 0);
	fflush(stdout);

	sigwait(&blocked, &number);
	for (long i = 0; i < n_processes; i++)
		kill(children[i], SIGKILL);
	while (wait(NULL) > 0)
		continue;
	return EXIT_SUCCESS;
}
