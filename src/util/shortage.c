/* SPDX-License-Identifier: MIT */
#include "util/shortage.h"

#include <errno.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>

#include "util/message.h"

#define SHORT_OF "out of %s (%s), which is no fault of a GPU; see %s"
#define TASK_LIMITS "'ulimit -u' and the cgroup's pids.max"

struct notes {
	atomic_int error;
	atomic_bool lacked_thread;
};

static struct notes private_notes, *notes = &private_notes;
static bool tolerated, reported;

void shortage_share(void)
{
	if (notes != &private_notes)
		return;

	struct notes *shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE,
				    MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (shared == MAP_FAILED)
		return;
	shared->error = private_notes.error;
	notes = shared;
}

void shortage_note_open(int error)
{
	if (error == EMFILE || error == ENFILE)
		notes->error = error;
}

void shortage_note_fork(int error)
{
	notes->error = error;
}

void shortage_note_thread(void)
{
	notes->lacked_thread = true;
}

void shortage_check(void)
{
	const int error = atomic_exchange(&notes->error, 0);
	const char *what = error == EAGAIN   ? "processes"
			   : error == ENOMEM ? "memory"
					     : "descriptors";
	const char *limit = error == EAGAIN   ? TASK_LIMITS
			    : error == ENOMEM ? "'ulimit -v'"
			    : error == ENFILE ? "'sysctl fs.file-max'"
					      : "'ulimit -n'";

	if (!error)
		return;
	if (!tolerated)
		die(STATUS_IO, SHORT_OF, what, strerror(error), limit);
	message_once(SHORT_OF, what, strerror(error), limit);
	reported = true;
}

void shortage_tolerate(void)
{
	tolerated = true;
}

bool shortage_take(void)
{
	const bool was_reported = reported;

	reported = false;
	return was_reported;
}

void shortage_explain_timeout(void)
{
	if (notes->lacked_thread)
		message_once(
			"out of threads, so one GPU or process that hangs makes the others time out too; see " TASK_LIMITS);
}
