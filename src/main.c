/* SPDX-License-Identifier: MIT */
#include <fcntl.h>

#include "commands/commands.h"
#include "linux/sysroot.h"
#include "util/message.h"
#include "util/platform.h"
#include "util/signals.h"
#include "util/text.h"

static int count_words(char **words)
{
	int count = 0;

	while (words[count])
		count++;
	return count;
}

int smi_command_run(const struct options *options)
{
	return smi_run(count_words(options->child), options->child);
}

static int (*const runners[COMMAND_COUNT])(const struct options *options) = {
#define COMMAND(id, run, ...) run,
#include "cli/commands.def"
#undef COMMAND
};

/* A closed stdout must fail when written to, not turn into the next file that is opened. */
static void reserve_standard_descriptors(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0)
			open("/", O_PATH | O_CLOEXEC);
}

static int dispatch(int argc, char **argv)
{
	if (argc > 0 && text_equal(path_basename(argv[0]), "nvidia-smi"))
		return smi_run(argc - 1, argv + 1);
	if (argc > 1 && text_equal(argv[1], "__complete"))
		return complete_run(argc - 2, argv + 2);

	AUTO(options_free) struct options options;
	options_parse(&options, argc, argv);
	return options.help || options.version ? help_run(&options)
					       : runners[options.command](&options);
}

int main(int argc, char **argv)
{
	platform_start(argc, argv);
	reserve_standard_descriptors();

	const int status = dispatch(argc, argv);
	message_count_withheld();
	signals_finish();
#ifndef SANITIZED
	/* The libraries' destructors do nothing for us, and are a twentieth of a query's cost. */
	fflush(NULL);
	_exit(status);
#endif
	return status;
}
