/* SPDX-License-Identifier: MIT */
/*
 * top and serve are programs of their own, so that no other command pays for loading their
 * libraries. Each program's own function takes the place of the weak one here, which runs it.
 */
#include <errno.h>
#include <limits.h>
#include <string.h>

#include "commands/commands.h"
#include "util/alloc.h"
#include "util/buffer.h"
#include "util/message.h"
#include "util/platform.h"

/* Returns only if there is no such program. */
static void try_to_run(const char *directory, const char *below, const char *command, char **argv)
{
	AUTO(freep) char *path = xasprintf("%s/%s/gpuq-%s", directory, below, command);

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

_Noreturn static void run_program(const char *command, const char *library, char **argv)
{
	AUTO(freep) char *own_directory = platform_own_path();
	AUTO(buffer_free) struct buffer relative = { 0 };

	/* In the build directory, or installed and then moved, before any other copy. */
	if (own_directory) {
		*strrchr(own_directory, '/') = '\0';
		add_relative_path(&relative, BINDIR, PKGLIBEXECDIR);
		try_to_run(own_directory, ".", command, argv);
		try_to_run(own_directory, buffer_text(&relative), command, argv);
	}
	try_to_run(PKGLIBEXECDIR, ".", command, argv);
	die(STATUS_IO,
	    "%s is not installed: there is no " PKGLIBEXECDIR
	    "/gpuq-%s, which is built only where configure finds %s",
	    command, command, library);
}

__attribute__((weak)) int top_run(const struct options *options)
{
	run_program("top", "ncursesw", options->argv);
}

__attribute__((weak)) int serve_run(const struct options *options)
{
	run_program("serve", "libmicrohttpd", options->argv);
}
