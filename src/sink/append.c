/* SPDX-License-Identifier: MIT */
#include "sink/append.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "model/unit.h"
#include "sink/sink.h"
#include "sink/target.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/lines.h"
#include "util/message.h"
#include "util/signals.h"
#include "util/text.h"

#define HEAD_BLOCK 16384
#define BACKLOG_LIMIT ((size_t)64 << 20)
#define ROTATION_LIMIT 100
#define LONGEST_PAUSE (20 * MILLISECOND)

struct appender {
	struct append_spec spec;
	int fd;
	off_t accepted; /* the file's size when it was last known to be ours; 0 if never */
	off_t own_end; /* where our last lines ended; -1 if this file has none */
	bool crlf; /* as a spreadsheet saves it */
	bool was_locked_out; /* the last wait for the lock was in vain */
	struct buffer backlog; /* the lines that wait for the lock */
	struct buffer backlog_header;
	struct buffer scratch;
};

static bool fail(const struct appender *appender, const char *action, int error)
{
	message("cannot %s %s: %s", action, appender->spec.path, strerror(error));
	return false;
}

static bool open_file(struct appender *appender)
{
	const char *path = appender->spec.path;
	struct stat file;

	/* Looked at first, since merely opening a FIFO or a device has effects. */
	if (stat(path, &file) == 0 && !S_ISREG(file.st_mode)) {
		message("cannot append to %s: it is not a regular file", path);
		return false;
	}
	appender->fd = open(path, O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC | O_NOCTTY, 0666);
	appender->accepted = 0;
	appender->own_end = -1;
	return appender->fd >= 0 || fail(appender, "open", errno);
}

/* flock() has no timeout, and the alarm that could give it one belongs to the whole process. */
static bool wait_for_lock(struct appender *appender, int64_t limit)
{
	for (int64_t pause = MILLISECOND / 4;; pause = MIN(2 * pause, LONGEST_PAUSE)) {
		if (flock(appender->fd, LOCK_EX | LOCK_NB) == 0)
			return true;
		if (errno != EWOULDBLOCK && errno != EINTR)
			return fail(appender, "lock", errno);

		const int64_t left = limit - clock_monotonic();
		if (left <= 0 || signals_stopping())
			break;
		signals_poll(NULL, 0, MIN(pause, left));
	}
	appender->was_locked_out = true;
	return false;
}

static bool report_lock(const struct appender *appender, const char *result)
{
	char seconds[NUMBER_SIZE];

	unit_format(seconds, &(struct unit_info){ "s", SECOND, 3, .drops_zeros = true },
		    appender->spec.deadline);
	message_once("%s is locked by another process, so %s; --deadline (%ss) sets the wait",
		     appender->spec.path, result, seconds);
	return false;
}

/* Closing is not enough, since a child process may share the descriptor. */
static void unlock(const struct appender *appender)
{
	if (appender->fd >= 0)
		flock(appender->fd, LOCK_UN);
}

/* Locks the file that the path leads to now, which after a rotation is a new one. */
static bool lock_current(struct appender *appender, int64_t patience, off_t *size)
{
	const int64_t limit = clock_monotonic() + patience;

	appender->was_locked_out = false;
	for (int attempt = 0; attempt < ROTATION_LIMIT; attempt++) {
		struct stat ours, named;

		if ((appender->fd < 0 && !open_file(appender)) || !wait_for_lock(appender, limit))
			return false;
		if (fstat(appender->fd, &ours) < 0)
			return fail(appender, "examine", errno);
		*size = ours.st_size;
		if (stat(appender->spec.path, &named) == 0 && named.st_dev == ours.st_dev &&
		    named.st_ino == ours.st_ino)
			return true;
		unlock(appender);
		closep(&appender->fd);
	}
	message("cannot append to %s: it keeps being replaced", appender->spec.path);
	return false;
}

static bool read_head(const struct appender *appender, struct buffer *head)
{
	char block[HEAD_BLOCK];
	ssize_t length;

	do {
		length = pread(appender->fd, block, sizeof(block), head->length);
		if (length < 0)
			return fail(appender, "read", errno);
		buffer_add(head, block, length);
	} while (length && !memchr(block, '\n', length) &&
		 head->length < (*head->data == '[' ? JSON_LINE_LIMIT : LINE_LENGTH_LIMIT));
	return true;
}

/* A file that has shrunk was truncated, and someone else may have started it anew. */
static bool check_contents(struct appender *appender, off_t size)
{
	AUTO(buffer_free) struct buffer head = { 0 };

	if (!appender->accepted || size < appender->accepted) {
		if (!read_head(appender, &head))
			return false;

		const char *end = memchr(head.data, '\n', head.length);
		appender->crlf = end && end > head.data && end[-1] == '\r';
		if (size && !appender->spec.accepts(appender->spec.context, head.data, head.length))
			return false;
	}
	appender->accepted = size;
	return true;
}

/* Queues TEXT with the line ends that the file has. */
static void queue(struct appender *appender, const char *text)
{
	for (const char *end; appender->crlf && (end = strchr(text, '\n')); text = end + 1) {
		buffer_add(&appender->scratch, text, end - text);
		buffer_add_text(&appender->scratch, "\r\n");
	}
	buffer_add_text(&appender->scratch, text);
}

static bool add_lines(struct appender *appender, off_t size, const struct buffer *header,
		      const struct buffer *lines)
{
	const bool follows_own = size == appender->own_end;
	struct buffer *all = &appender->scratch;
	char last = '\n';

	if (size && !follows_own && pread(appender->fd, &last, 1, size - 1) < 0)
		return fail(appender, "read", errno);

	buffer_truncate(all, 0);
	if (last != '\n')
		queue(appender, "\n");
	if (!size || (appender->spec.repeats_header && !follows_own))
		queue(appender, buffer_text(header));
	queue(appender, buffer_text(lines));

	const int error = write_all(appender->fd, all->data, all->length);
	if (error) {
		fail(appender, "write", -error);
		if (ftruncate(appender->fd, size) < 0)
			fail(appender, "take an unfinished line back out of", errno);
		return false;
	}
	if (last != '\n')
		message("the last line of %s had no end and may be cut short; it was kept and ended",
			appender->spec.path);
	appender->accepted = appender->own_end = size + all->length;
	return true;
}

struct appender *append_open(const struct append_spec *spec)
{
	if (target_is_read_only(spec->path))
		return NULL;

	struct appender *appender = xmalloc(sizeof(*appender));
	off_t size;

	*appender = (struct appender){ .spec = *spec, .fd = -1 };
	sink_catch_write_signals();

	const bool usable =
		lock_current(appender, spec->deadline, &size) && check_contents(appender, size);
	unlock(appender);
	if (usable)
		return appender;
	if (appender->was_locked_out)
		report_lock(appender, "nothing was added");
	append_close(appender);
	return NULL;
}

/* Keeps the backlog only if the lock is in the way. */
static bool add_backlog(struct appender *appender, int64_t patience)
{
	off_t size;
	const bool written =
		lock_current(appender, patience, &size) && check_contents(appender, size) &&
		add_lines(appender, size, &appender->backlog_header, &appender->backlog);

	unlock(appender);
	if (!appender->was_locked_out)
		buffer_truncate(&appender->backlog, 0);
	return written;
}

bool append_write(struct appender *appender, const struct buffer *header,
		  const struct buffer *lines)
{
	/* A lock that has outlasted one deadline costs no further ticks. */
	const int64_t patience = appender->was_locked_out ? 0 : appender->spec.deadline;

	if (!appender->was_locked_out) {
		buffer_truncate(&appender->backlog_header, 0);
		buffer_add(&appender->backlog_header, buffer_text(header), header->length);
	}
	buffer_add(&appender->backlog, buffer_text(lines), lines->length);
	if (add_backlog(appender, patience))
		return true;
	if (!appender->was_locked_out || appender->backlog.length > BACKLOG_LIMIT)
		return false;
	report_lock(appender, "samples wait in memory");
	return true;
}

bool append_close(struct appender *appender)
{
	if (!appender)
		return true;

	const bool written =
		!appender->backlog.length || add_backlog(appender, appender->spec.deadline);

	if (!written && appender->was_locked_out)
		report_lock(appender, "the last samples were not added");
	closep(&appender->fd);
	buffer_free(&appender->backlog);
	buffer_free(&appender->backlog_header);
	buffer_free(&appender->scratch);
	free(appender);
	return written;
}
