/* SPDX-License-Identifier: MIT */
#include "cli/files.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "cli/command.h"
#include "history/recording/codec.h"
#include "sink/target.h"
#include "util/alloc.h"
#include "util/message.h"
#include "util/text.h"

#define HEAD_SIZE 64

/* Returns "" if PATH is not a file that would be replaced. */
static const char *replaced_head(const char *path, char head[HEAD_SIZE])
{
	struct stat status;

	if (!path || target_is_stream(path) || stat(path, &status) < 0 || !S_ISREG(status.st_mode))
		return "";

	AUTO(closep) int fd = open(path, O_RDONLY | O_CLOEXEC);
	const ssize_t length = fd < 0 ? 0 : read(fd, head, HEAD_SIZE - 1);

	head[MAX(length, 0)] = '\0';
	return length > 0 && !*head ? "binary" : text_trim(head);
}

/* With the output's name left out, `report --svg a.jsonl b.jsonl` would destroy a recording. */
static void check_contents(const struct options *options)
{
	char head[HEAD_SIZE];
	const char *picture = replaced_head(options->svg, head);

	if (*picture && *picture != '<')
		die(STATUS_USAGE, "--svg would replace %s, which is not an SVG file", options->svg);
	if (text_after(replaced_head(options->write, head), RECORDING_MAGIC))
		die(STATUS_IO, "--write would replace %s, which is a recording; name another file",
		    options->write);
}

static void keep_apart(const char *output_name, const char *output, const char *path,
		       const char *role)
{
	if (!output || !path)
		return;
	if (target_is_same(text_equal(output, "-") ? "/dev/stdout" : output, path))
		die(STATUS_IO, "%s leads to %s, which is also %s; name another file", output_name,
		    path, role);
}

/* Streams may share a file, since they only add to it. */
static const char *unless_stream(const char *path)
{
	return path && !target_is_stream(path) ? path : NULL;
}

static void check_operand(const struct options *options, const char *path, const char *role)
{
	keep_apart("--write", options->write, path, role);
	keep_apart("--append", options->append, path, role);
	keep_apart("--svg", options->svg, path, role);
}

static void check_recording(const struct options *options, const char *path)
{
	check_operand(options, path, "the recording");
	if (options->child &&
	    (target_is_open_as(path, STDOUT_FILENO) || target_is_open_as(path, STDERR_FILENO)))
		die(STATUS_IO, "the command's output goes to %s, which is also the recording",
		    path);
}

static void check_input(const struct options *options, const char *path)
{
	check_operand(options, path, "an input");
	if (!options->write && !options->append && target_is_open_as(path, STDOUT_FILENO))
		die(STATUS_IO, "standard output leads to %s, which is also an input", path);
}

void files_check(const struct options *options)
{
	const char *operands = commands[options->command].operands;

	check_contents(options);
	keep_apart("--write", options->write, unless_stream(options->svg), "the picture");
	keep_apart("--append", options->append, unless_stream(options->svg), "the picture");
	for (size_t i = 0; i < options->n_operands && strstr(operands, "FILE"); i++) {
		const char *path = options->operands[i];

		if (options->command != COMMAND_RECORD)
			check_input(options, text_equal(path, "-") ? "/dev/stdin" : path);
		else if (!text_equal(path, "-"))
			check_recording(options, path);
	}
}
