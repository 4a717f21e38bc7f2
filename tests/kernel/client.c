/* SPDX-License-Identifier: MIT */
/*
 * usage: client NODE PERCENT MEBIBYTES [shared]
 * Loads the test driver's GPU until it is killed, and prints "ready" once it has begun. With
 * "shared", a second descriptor and a child process hold the same client.
 */
#include <err.h>
#include <fcntl.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "driver/edugpu.h"

#define PERIOD_NS 2000000

static void command(int fd, unsigned long request, uint64_t argument)
{
	if (ioctl(fd, request, &argument) < 0)
		err(EXIT_FAILURE, "ioctl");
}

static void share(int fd)
{
	const pid_t child = dup(fd) < 0 ? -1 : fork();

	if (child < 0)
		err(EXIT_FAILURE, "dup and fork");
	if (child > 0)
		return;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	for (;;)
		pause();
}

/* A job for every period, including those that it slept through. */
static _Noreturn void load(int fd, uint64_t percent)
{
	const struct itimerspec schedule = { { 0, PERIOD_NS }, { 0, PERIOD_NS } };
	const int timer = timerfd_create(CLOCK_MONOTONIC, 0);
	uint64_t periods;

	if (timer < 0 || timerfd_settime(timer, 0, &schedule, NULL) < 0)
		err(EXIT_FAILURE, "timer");
	if (percent == 0)
		pause();
	while (read(timer, &periods, sizeof(periods)) == sizeof(periods))
		command(fd, DRM_IOCTL_EDUGPU_SUBMIT, periods * PERIOD_NS * percent / 100);
	err(EXIT_FAILURE, "timer");
}

int main(int argc, char **argv)
{
	int fd;

	if (argc < 4)
		errx(EXIT_FAILURE, "usage: client NODE PERCENT MEBIBYTES [shared]");
	fd = open(argv[1], O_RDWR);
	if (fd < 0)
		err(EXIT_FAILURE, "%s", argv[1]);
	command(fd, DRM_IOCTL_EDUGPU_ALLOCATE, strtoull(argv[3], NULL, 10) << 20);
	if (argc > 4)
		share(fd);
	puts("ready");
	fflush(stdout);
	load(fd, strtoull(argv[2], NULL, 10));
}
