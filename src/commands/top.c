/* SPDX-License-Identifier: MIT */
/* top is a program of its own, so that no other command pays for loading ncurses. */
#include <errno.h>
#include <limits.h>
#include <string.h>

#include "commands/commands.h"
#include "util/alloc.h"
#include "util/buffer.h"
#include "util/message.h"
#include "util/platform.h"

#define PROGRAM "gpuq-top"

/* Returns only if there is no such program. */
static void try_to_run(const char *directory, const char *below, char **argv)
{
	AUTO(freep) char *path = xasprintf("%s/%s/" PROGRAM, directory, below);

	execv(path, argv);
	if (errno != ENOENT && errno != ENOTDIR)
		die(STATUS_IO, "cannot run %s: %s", path, strerror(errno));
}

/* The relative path from directory FROM to directory TO, both absolute: "../libexec/gpuq". */
static void add_relative_path(struct buffer *relative, const char *from, const char *to)
{
	for (;;) {
		from += strspn(from, "/");
		to += strspn(to, "/");

		const size_t length = strcspn(from, "/");

		if (!length || length != strcspn(to, "/") || strncmp(from, to, length) != 0)
			break;
		from += length;
		to += length;
	}
	while (*from) {
		buffer_add_text(relative, "../");
		from += strcspn(from, "/");
		from += strspn(from, "/");
	}
	buffer_add_text(relative, to);
}

int top_run(const struct options *options)
{
	AUTO(freep) char *own_directory = platform_own_path();
	AUTO(buffer_free) struct buffer relative = { 0 };

	/* In the build directory, or installed and then moved, before any other copy. */
	if (own_directory) {
		*strrchr(own_directory, '/') = '\0';
		add_relative_path(&relative, BINDIR, PKGLIBEXECDIR);
		try_to_run(own_directory, ".", options->argv);
		try_to_run(own_directory, buffer_text(&relative), options->argv);
	}
	try_to_run(PKGLIBEXECDIR, ".", options->argv);
	die(STATUS_IO, "top is not installed: there is no " PKGLIBEXECDIR "/" PROGRAM
		       ", which is built only where configure finds ncursesw");
}
