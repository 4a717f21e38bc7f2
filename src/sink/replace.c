/* SPDX-License-Identifier: MIT */
#include "sink/replace.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "sink/sink.h"
#include "sink/target.h"
#include "util/alloc.h"
#include "util/message.h"
#include "util/text.h"

#define NAME_ATTEMPTS 1000

/* The next version of a file, beside it. Unless it has been put in place, it is removed. */
struct draft {
	char *target;
	char *path;
	int fd;
};

static void draft_discard(struct draft *draft)
{
	closep(&draft->fd);
	if (draft->path)
		unlink(draft->path);
	free(draft->path);
	free(draft->target);
}

/* The name matches no *.prom or *.csv, so that a reader of the directory passes it by. */
static int create_beside_target(struct draft *draft)
{
	for (int attempt = 0; attempt < NAME_ATTEMPTS; attempt++) {
		AUTO(freep)
		char *path =
			xasprintf("%.*s.gpuq-%d-%d.tmp", target_directory_length(draft->target),
				  draft->target, (int)getpid(), attempt);

		draft->fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
		if (draft->fd >= 0) {
			draft->path = TAKE(path);
			return 0;
		}
		if (errno != EEXIST)
			return -errno;
	}
	return -EEXIST;
}

/* Only root may give a file away, but an owner may still be able to keep its group. */
static int copy_permissions(int fd, const struct stat *old)
{
	if (fchown(fd, old->st_uid, old->st_gid) < 0 && fchown(fd, -1, old->st_gid) < 0 &&
	    errno == EDQUOT)
		return -errno;
	/* Some file systems have no modes to keep. */
	if (fchmod(fd, old->st_mode & 0777) < 0 && errno != EPERM && errno != EOPNOTSUPP)
		return -errno;
	return 0;
}

static bool fail(const char *path, int error)
{
	message("cannot write %s: %s", path, strerror(-error));
	return false;
}

static bool draft_start(struct draft *draft, const char *path)
{
	struct stat old;
	const bool exists = stat(path, &old) == 0;

	if (!exists && (errno != ENOENT || !*path))
		return fail(path, -errno);
	if (exists && !S_ISREG(old.st_mode)) {
		message("cannot replace %s: it is not a regular file", path);
		return false;
	}
	draft->target = target_follow_links(path);

	int error = create_beside_target(draft);
	if (error == -EACCES) {
		message("cannot write %s: replacing it needs permission to write to its directory",
			path);
		return false;
	}
	if (!error && exists)
		error = copy_permissions(draft->fd, &old);
	return !error || fail(path, error);
}

bool replace_check(const char *path)
{
	AUTO(draft_discard) struct draft draft = { .fd = -1 };

	sink_catch_write_signals();
	return !target_is_read_only(path) && draft_start(&draft, path);
}

bool replace_file(const char *path, const void *bytes, size_t length)
{
	AUTO(draft_discard) struct draft draft = { .fd = -1 };

	if (!draft_start(&draft, path))
		return false;

	int error = write_all(draft.fd, bytes, length);
	/* NFS reports a full disk only now. */
	if (close(draft.fd) < 0 && !error)
		error = -errno;
	draft.fd = -1;
	if (!error && rename(draft.path, draft.target) < 0)
		error = -errno;
	if (error)
		return fail(path, error);
	free(TAKE(draft.path));
	return true;
}
