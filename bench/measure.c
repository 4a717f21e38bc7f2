/* SPDX-License-Identifier: MIT */
/*
 * usage: measure RUNS COMMAND... [::: COMMAND...]...
 * Runs the commands in turn, RUNS times over, so that all meet the same noise. Prints a line for
 * each: median CPU ms, median wall ms, peak resident KiB. The figures include every descendant,
 * also those that the command left behind; but the peak is of the largest process, not a sum.
 */
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "util/alloc.h"
#include "util/clock.h"
#include "util/text.h"

struct subject {
	char **argv;
	int64_t *cpu;
	int64_t *wall;
	long peak;
};

static int64_t microseconds(struct timeval time)
{
	return time.tv_sec * SECOND + time.tv_usec;
}

static pid_t spawn(char **argv, int output)
{
	/* fork() would charge the command for tearing down a copy of this process. */
	const pid_t pid = vfork(); /* NOLINT(clang-analyzer-security.insecureAPI.vfork) */

	if (pid == 0) {
		dup2(output, STDOUT_FILENO); /* NOLINT(clang-analyzer-unix.Vfork) */
		execvp(argv[0], argv);
		_exit(127);
	}
	return pid;
}

static void run_once(struct subject *subject, size_t run, int output)
{
	const int64_t began = clock_monotonic();
	const pid_t pid = spawn(subject->argv, output);
	struct rusage usage;
	int status;

	for (pid_t ended; (ended = wait4(-1, &status, 0, &usage)) > 0;) {
		subject->cpu[run] += microseconds(usage.ru_utime) + microseconds(usage.ru_stime);
		subject->peak = MAX(subject->peak, usage.ru_maxrss);
		if (ended != pid)
			continue;
		subject->wall[run] = clock_monotonic() - began;
		if (status) {
			fprintf(stderr, "measure: %s failed (wait status %#x)\n", subject->argv[0],
				(unsigned int)status);
			exit(EXIT_FAILURE);
		}
	}
}

static int compare(const void *a, const void *b)
{
	const int64_t first = *(const int64_t *)a, second = *(const int64_t *)b;

	return (first > second) - (first < second);
}

static double median_ms(int64_t *times, size_t count)
{
	qsort(times, count, sizeof(*times), compare);

	const int64_t median = times[count / 2];
	return (double)median / MILLISECOND;
}

int main(int argc, char **argv)
{
	const size_t runs = argc > 2 ? strtoul(argv[1], NULL, 10) : 0;
	const int output = open(getenv("MEASURE_OUTPUT") ?: "/dev/null",
				O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
	size_t n_subjects = 0;

	if (!runs || output < 0) {
		fputs("usage: [MEASURE_OUTPUT=FILE] measure RUNS COMMAND... [::: COMMAND...]...\n",
		      stderr);
		return 2;
	}

	struct subject *subjects = xcalloc(argc, sizeof(*subjects));
	for (int i = 1; i < argc - 1; i++) {
		if (i > 1 && !text_equal(argv[i], ":::"))
			continue;
		argv[i] = NULL;
		subjects[n_subjects++] = (struct subject){ .argv = argv + i + 1,
							   .cpu = xcalloc(runs, sizeof(int64_t)),
							   .wall = xcalloc(runs, sizeof(int64_t)) };
	}

	prctl(PR_SET_CHILD_SUBREAPER, 1);
	for (size_t run = 0; run < runs; run++)
		for (size_t i = 0; i < n_subjects; i++)
			run_once(&subjects[i], run, output);
	for (size_t i = 0; i < n_subjects; i++)
		printf("%.3f %.3f %ld\n", median_ms(subjects[i].cpu, runs),
		       median_ms(subjects[i].wall, runs), subjects[i].peak);
	return 0;
}
