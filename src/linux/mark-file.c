/* SPDX-License-Identifier: MIT */
#include "linux/mark-file.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>

#include "util/alloc.h"
#include "util/message.h"
#include "util/platform.h"
#include "util/text.h"
#include "util/wake.h"

/* In milliseconds: the pause that gathers a flood of marks, and the period without a watch. */
#define PAUSE 1
#define POLL_PERIOD 5
#define TAIL_SIZE 256
#define CHUNK_SIZE (64 << 10)
/* Bounds one turn, so that a writer that never stops cannot hold up the samples. */
#define CHUNK_LIMIT 256
#define HOLE_SIZE (1 << 20)

struct mark_file {
	char path[PATH_SIZE];
	int fd, watch_fd;
	struct wake stop;
	pthread_t thread;
	bool has_thread;
	pthread_mutex_t *lock;
	void (*take)(void *context, const char *line, size_t length);
	void *context;

	off_t offset;
	off_t freed; /* the file has a hole up to here */
	char tail[TAIL_SIZE]; /* the bytes before OFFSET */
	size_t tail_length;
	char line[MARK_LINE_LIMIT];
	size_t line_length;
};

static void split_lines(struct mark_file *file, const char *bytes, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (bytes[i] == '\n') {
			file->take(file->context, file->line, file->line_length);
			file->line_length = 0;
		} else if (file->line_length < sizeof(file->line)) {
			file->line[file->line_length++] = bytes[i];
		}
	}
}

/* Returns whether there may be more. */
static bool read_chunk(struct mark_file *file)
{
	char bytes[CHUNK_SIZE];
	const size_t known = file->tail_length;
	const ssize_t count = pread(file->fd, bytes, sizeof(bytes), file->offset - (off_t)known);

	if (count < 0)
		return false;
	/* A writer that used > and not >> has begun the file anew. */
	if ((size_t)count < known || memcmp(bytes, file->tail, known) != 0) {
		file->offset = file->freed = 0;
		file->tail_length = file->line_length = 0;
		return true;
	}
	split_lines(file, bytes + known, (size_t)count - known);
	file->offset += count - (ssize_t)known;
	file->tail_length = MIN((size_t)count, sizeof(file->tail));
	memcpy(file->tail, bytes + count - file->tail_length, file->tail_length);
	return (size_t)count == sizeof(bytes);
}

void mark_file_read(struct mark_file *file)
{
	for (int i = 0; i < CHUNK_LIMIT && read_chunk(file); i++)
		continue;
	/* /tmp is often memory. */
	if (file->offset - file->freed > HOLE_SIZE) {
		file->freed = file->offset - TAIL_SIZE;
		platform_punch_hole(file->fd, file->freed);
	}
}

static void *follow(void *argument)
{
	struct mark_file *file = argument;
	struct pollfd fds[] = { { .fd = file->stop.fd, .events = POLLIN },
				{ .fd = file->watch_fd, .events = POLLIN } };
	char events[4096];

	while (poll(fds, ARRAY_SIZE(fds), file->watch_fd < 0 ? POLL_PERIOD : -1) < 0 ||
	       !fds[0].revents) {
		while (read(file->watch_fd, events, sizeof(events)) == sizeof(events))
			continue;
		pthread_mutex_lock(file->lock);
		mark_file_read(file);
		pthread_mutex_unlock(file->lock);
		poll(fds, 1, PAUSE);
	}
	return NULL;
}

/* Without the thread, a mark has the time of the sample that finds it. */
static void start_thread(struct mark_file *file)
{
	sigset_t all, before;

	file->watch_fd = platform_watch_file(file->path);
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	file->has_thread =
		wake_open(&file->stop) && pthread_create(&file->thread, NULL, follow, file) == 0;
	pthread_sigmask(SIG_SETMASK, &before, NULL);
}

struct mark_file *mark_file_open(pthread_mutex_t *lock,
				 void (*take)(void *context, const char *line, size_t length),
				 void *context)
{
	const char *const folders[] = { getenv("TMPDIR") ?: "", "/tmp", "/dev/shm" };
	struct mark_file *file = xmalloc(sizeof(*file));

	*file = (struct mark_file){ .fd = -1,
				    .watch_fd = -1,
				    .stop = { -1, -1 },
				    .lock = lock,
				    .take = take,
				    .context = context };
	/* The command may change its directory, so the path is absolute. */
	for (size_t i = 0; i < ARRAY_SIZE(folders) && file->fd < 0; i++) {
		path_format(file->path, "%s/gpuq-marks.XXXXXX", folders[i]);
		if (folders[i][0] == '/')
			file->fd = mkostemp(file->path, O_CLOEXEC);
	}
	if (file->fd >= 0)
		start_thread(file);
	else
		message("cannot make a file for GPUQ_MARKS, so phases are lost; set TMPDIR: %s",
			strerror(errno));
	return file;
}

const char *mark_file_path(const struct mark_file *file)
{
	return file->fd >= 0 ? file->path : "/dev/null";
}

void mark_file_close(struct mark_file *file)
{
	if (file->has_thread) {
		wake_send(&file->stop);
		pthread_join(file->thread, NULL);
	}
	if (file->line_length)
		message("the last mark did not end in a newline, so it began no phase");
	if (file->fd >= 0)
		unlink(file->path);
	closep(&file->fd);
	closep(&file->watch_fd);
	wake_close(&file->stop);
	free(file);
}
