/* SPDX-License-Identifier: MIT */
#include "live/dispatcher.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include "drivers/driver.h"
#include "linux/helper.h"
#include "live/reader.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/message.h"
#include "util/shortage.h"
#include "util/signals.h"

#define FIRST_HURRY (3 * MILLISECOND)
/* Once a helper knows its slow GPUs there is less need, and a nearer timer is dearer to set. */
#define LATER_HURRY (20 * MILLISECOND)
#define LEARNING_ROUNDS 4
#define LONGEST_RESTART_DELAY (30 * SECOND)
/* How often a late job is looked at for progress, at least. */
#define LOOK_PERIOD (100 * MILLISECOND)
/* Until a library's start is this late, more threads would only queue up behind it. */
#define BRIEF_START (100 * MILLISECOND)
#define SLOW_START (2 * SECOND)
#define PURPOSE_SIZE 48

/* One helper, and the memory that it shares with the main process. */
struct reader_process {
	const struct vendor_library
		*library; /* NULL for the helper that reads the kernel's files */
	struct helper helper;
	struct shared_jobs *shared_jobs;
	size_t shared_jobs_size;
	size_t n_slots; /* our own copy: the helper could overwrite the shared one */
	bool has_new_jobs;
	/* A helper that keeps dying, as in a library that crashes, is restarted ever less often. */
	int64_t restart_delay;
	int64_t restart_at;
};

/* Where one GPU's last job stands. */
struct pending_job {
	struct reader_process
		*reader_process; /* NULL if the GPU has no job, or its helper is dead */
	unsigned int number;
	int64_t asked_at;
	size_t progress; /* as of the last look; SIZE_MAX before the first */
	int64_t moved_at; /* when the job was asked, or last seen to make progress */
	int64_t usual; /* how long the GPU's last timely answer took */
	enum {
		PENDING_VOID,
		PENDING_AWAITED,
		PENDING_ANSWERED,
		PENDING_OVERDUE,
		PENDING_STUCK
	} stage;
	bool suspect; /* the GPU has missed the deadline, and gets only a second chance */
};

struct dispatcher {
	struct dispatcher_config config;
	struct reader_process reader_processes[1 + LIBRARY_COUNT]; /* by process_of() */
	struct pending_job *pending_jobs;
	size_t n_pending_jobs;
	uint64_t n_rounds;
	int64_t stopped; /* for how long gpuq itself did not run, in the last round */
};

static size_t process_of(const struct driver *driver)
{
	return driver->library ? 1 + driver->library->id : 0;
}

/* Ends "the helper process that ". May use TEXT. */
static const char *purpose_of(const struct reader_process *reader_process, char text[PURPOSE_SIZE])
{
	if (!reader_process->library)
		return "reads the GPUs";
	snprintf(text, PURPOSE_SIZE, "runs %s", reader_process->library->name);
	return text;
}

struct dispatcher *dispatcher_open(const struct dispatcher_config *config)
{
	struct dispatcher *dispatcher = xmalloc(sizeof(*dispatcher));

	*dispatcher = (struct dispatcher){ .config = *config };
	for (enum library_id id = 0; id < LIBRARY_COUNT; id++)
		dispatcher->reader_processes[1 + id].library = driver_of_library(id)->library;
	return dispatcher;
}

static void stop_reader_process(struct dispatcher *dispatcher,
				struct reader_process *reader_process)
{
	helper_stop(&reader_process->helper);
	if (reader_process->shared_jobs)
		munmap(TAKE(reader_process->shared_jobs), reader_process->shared_jobs_size);
	reader_process->has_new_jobs = false;
	for (size_t i = 0; i < dispatcher->n_pending_jobs; i++)
		if (dispatcher->pending_jobs[i].reader_process == reader_process)
			dispatcher->pending_jobs[i] = (struct pending_job){ 0 };
}

void dispatcher_close(struct dispatcher *dispatcher)
{
	for (size_t i = 0; i < ARRAY_SIZE(dispatcher->reader_processes); i++)
		stop_reader_process(dispatcher, &dispatcher->reader_processes[i]);
	free(dispatcher->pending_jobs);
	free(dispatcher);
}

void dispatcher_reserve(struct dispatcher *dispatcher, size_t n_gpus)
{
	if (n_gpus <= dispatcher->n_pending_jobs)
		return;
	n_gpus += dispatcher->config.spare_slots;
	dispatcher->pending_jobs =
		xreallocarray(dispatcher->pending_jobs, n_gpus, sizeof(struct pending_job));
	memset(dispatcher->pending_jobs + dispatcher->n_pending_jobs, 0,
	       (n_gpus - dispatcher->n_pending_jobs) * sizeof(struct pending_job));
	dispatcher->n_pending_jobs = n_gpus;
	/* Shared memory cannot grow, so a helper with too few slots is replaced. */
	for (size_t i = 0; i < ARRAY_SIZE(dispatcher->reader_processes); i++)
		if (n_gpus > dispatcher->reader_processes[i].n_slots)
			stop_reader_process(dispatcher, &dispatcher->reader_processes[i]);
}

static int start_reader_process(struct dispatcher *dispatcher,
				struct reader_process *reader_process)
{
	const size_t library_gpus_offset =
		sizeof(struct shared_jobs) + dispatcher->n_pending_jobs * sizeof(struct job_slot);

	reader_process->n_slots = dispatcher->n_pending_jobs;
	reader_process->shared_jobs_size =
		library_gpus_offset + LIBRARY_GPU_LIMIT * sizeof(struct gpu);

	/* Only the pages that are written ever exist. */
	char *shared = mmap(NULL, reader_process->shared_jobs_size, PROT_READ | PROT_WRITE,
			    MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	if (shared == MAP_FAILED) {
		shortage_note_fork(ENOMEM);
		return -ENOMEM;
	}
	reader_process->shared_jobs = (struct shared_jobs *)shared;
	reader_process->shared_jobs->n_slots = reader_process->n_slots;
	reader_process->shared_jobs->library = reader_process->library;
	reader_process->shared_jobs->concurrent = dispatcher->config.concurrent;
	reader_process->shared_jobs->library_gpus = (struct gpu *)(shared + library_gpus_offset);
	return helper_start(&reader_process->helper, reader_serve, reader_process->shared_jobs);
}

/* A dead helper's memory stays mapped until the next round, for the answers that it did give. */
static void note_death(struct dispatcher *dispatcher, struct reader_process *reader_process)
{
	message_once("the helper process that %s died; its GPUs are lost until another answers",
		     purpose_of(reader_process, (char[PURPOSE_SIZE]){ 0 }));
	helper_stop(&reader_process->helper);
	reader_process->restart_at = clock_monotonic() + reader_process->restart_delay;
	reader_process->restart_delay =
		MIN(2 * reader_process->restart_delay + 50 * MILLISECOND, LONGEST_RESTART_DELAY);
	for (size_t i = 0; i < dispatcher->n_pending_jobs; i++)
		dispatcher->pending_jobs[i].suspect &=
			dispatcher->pending_jobs[i].reader_process != reader_process;
}

static bool ensure_running(struct dispatcher *dispatcher, struct reader_process *reader_process)
{
	if (reader_process->helper.pid)
		return true;
	stop_reader_process(dispatcher, reader_process);
	if (clock_monotonic() < reader_process->restart_at)
		return false;

	const int error = start_reader_process(dispatcher, reader_process);
	if (error)
		stop_reader_process(dispatcher, reader_process);
	return !error;
}

static struct job_slot *slot_of(const struct dispatcher *dispatcher,
				const struct pending_job *pending_job)
{
	return &pending_job->reader_process->shared_jobs
			->slots[pending_job - dispatcher->pending_jobs];
}

static void ask(struct dispatcher *dispatcher, struct pending_job *pending_job,
		struct reader_process *reader_process, const struct job *job)
{
	const bool running = ensure_running(dispatcher, reader_process);

	if (pending_job->stage >= PENDING_OVERDUE && pending_job->reader_process->helper.pid) {
		const struct job_slot *late = slot_of(dispatcher, pending_job);

		pending_job->stage = PENDING_STUCK;
		if (late->answered != pending_job->number)
			return;
		/* The answer is dropped, but it shows whether the GPU is well again. */
		pending_job->suspect = late->answered_at - pending_job->asked_at >
				       pending_job->usual + dispatcher->config.deadline;
	}
	if (!running || !reader_process->shared_jobs) {
		*pending_job = (struct pending_job){ 0 };
		return;
	}

	pending_job->reader_process = reader_process;
	pending_job->stage = PENDING_AWAITED;
	pending_job->progress = SIZE_MAX;
	reader_process->has_new_jobs = true;

	struct job_slot *slot = slot_of(dispatcher, pending_job);
	reader_process->shared_jobs->n_used =
		MAX(reader_process->shared_jobs->n_used,
		    (size_t)(pending_job - dispatcher->pending_jobs) + 1);
	slot->job = *job;
	pending_job->number = slot->answered + 1;
	slot->asked = pending_job->number;
}

void dispatcher_ask(struct dispatcher *dispatcher, size_t index, const struct job *job)
{
	ask(dispatcher, &dispatcher->pending_jobs[index],
	    &dispatcher->reader_processes[process_of(driver_for(&job->gpu))], job);
}

static int64_t due_time(const struct dispatcher *dispatcher, const struct pending_job *pending_job)
{
	const struct dispatcher_config *config = &dispatcher->config;
	const int64_t load_began = pending_job->reader_process->shared_jobs->load_began;
	const int64_t load_ended = pending_job->reader_process->shared_jobs->load_ended;
	const int64_t latest_start = pending_job->asked_at + deadline_for_start();

	if (pending_job->suspect)
		return pending_job->asked_at + config->second_chance;

	const int64_t began = MAX(pending_job->asked_at, MIN(load_ended, latest_start));
	const int64_t due = MIN(MAX(began, pending_job->moved_at) + config->deadline,
				began + LOADING_FACTOR * config->deadline);
	const int64_t load_due =
		load_began > load_ended ? MIN(load_began + deadline_for_start(), latest_start) : 0;
	return MAX(due, load_due);
}

/* Changes as a driver's calls return, since it puts each result into the reading at once. */
static size_t progress_of(const volatile struct reading *reading)
{
	size_t progress = reading->n_partitions + reading->n_processes;

	for (size_t field = 0; field < GPU_FIELD_COUNT; field++)
		progress += reading->cells[field].tried;
	return progress;
}

static void look_at_late_jobs(struct dispatcher *dispatcher, int64_t now)
{
	for (struct pending_job *pending_job = dispatcher->pending_jobs;
	     pending_job < dispatcher->pending_jobs + dispatcher->n_pending_jobs; pending_job++) {
		if (pending_job->stage != PENDING_AWAITED)
			continue;

		const struct shared_jobs *shared_jobs = pending_job->reader_process->shared_jobs;
		const struct vendor_library *library = pending_job->reader_process->library;
		const size_t progress = progress_of(&slot_of(dispatcher, pending_job)->full);

		if (pending_job->progress != SIZE_MAX && progress != pending_job->progress)
			pending_job->moved_at = now - dispatcher->stopped;
		pending_job->progress = progress;
		if (library && shared_jobs->load_began > shared_jobs->load_ended &&
		    now - dispatcher->stopped - pending_job->asked_at >
			    MIN(SLOW_START, dispatcher->config.deadline))
			message_once("waiting up to %gs for %s",
				     (double)deadline_for_start() / SECOND, library->slow_start);
	}
}

/* Marks the jobs that are answered or overdue. Returns when the next is due; 0 for none. */
static int64_t settle(struct dispatcher *dispatcher, int64_t now)
{
	int64_t soonest = 0;

	for (struct pending_job *pending_job = dispatcher->pending_jobs;
	     pending_job < dispatcher->pending_jobs + dispatcher->n_pending_jobs; pending_job++) {
		if (pending_job->stage != PENDING_AWAITED)
			continue;

		const int64_t due = due_time(dispatcher, pending_job) + dispatcher->stopped;
		const struct job_slot *slot = slot_of(dispatcher, pending_job);
		if (slot->answered == pending_job->number) {
			const int64_t began =
				MAX(pending_job->asked_at,
				    pending_job->reader_process->shared_jobs->load_ended);

			pending_job->usual = MAX(slot->answered_at - began, 0);
			pending_job->stage = PENDING_ANSWERED;
			pending_job->suspect = false;
		} else if (!pending_job->reader_process->helper.pid) {
			pending_job->stage = PENDING_OVERDUE;
		} else if (now >= due || signals_stopping()) {
			pending_job->stage = PENDING_OVERDUE;
			pending_job->suspect = true;
		} else if (!soonest || due < soonest) {
			soonest = due;
		}
	}
	return soonest;
}

static bool has_just_begun_loading(const struct shared_jobs *shared_jobs)
{
	return shared_jobs->load_began > shared_jobs->load_ended &&
	       clock_monotonic() - shared_jobs->load_began < BRIEF_START;
}

/* Returns whether a helper was told. */
static bool notify_readers(const struct dispatcher *dispatcher, uint8_t wakeup)
{
	bool told = false;

	for (size_t i = 0; i < ARRAY_SIZE(dispatcher->reader_processes); i++) {
		const struct reader_process *reader_process = &dispatcher->reader_processes[i];

		if (!reader_process->has_new_jobs || !reader_process->helper.pid ||
		    (wakeup == READER_HURRY && has_just_begun_loading(reader_process->shared_jobs)))
			continue;
		send(reader_process->helper.fd, &wakeup, 1, MSG_NOSIGNAL | MSG_DONTWAIT);
		told = true;
	}
	return told;
}

static void listen_to_helpers(struct dispatcher *dispatcher, int64_t timeout)
{
	struct pollfd fds[ARRAY_SIZE(dispatcher->reader_processes)];

	for (size_t i = 0; i < ARRAY_SIZE(fds); i++) {
		const struct helper *helper = &dispatcher->reader_processes[i].helper;

		fds[i] = (struct pollfd){ .fd = helper->pid ? helper->fd : -1, .events = POLLIN };
	}
	if (signals_poll(fds, ARRAY_SIZE(fds), timeout) <= 0)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(fds); i++) {
		if (fds[i].revents & (POLLHUP | POLLERR))
			note_death(dispatcher, &dispatcher->reader_processes[i]);
		else if (fds[i].revents)
			recv(fds[i].fd, &(char){ 0 }, 1, MSG_DONTWAIT);
	}
}

void dispatcher_wait(struct dispatcher *dispatcher)
{
	const int64_t began = clock_monotonic();
	const int64_t patience = dispatcher->n_rounds++ < LEARNING_ROUNDS
					 ? FIRST_HURRY
					 : MIN(LATER_HURRY, dispatcher->config.deadline / 4);
	int64_t hurry_at = dispatcher->config.concurrent ? began + patience : INT64_MAX;
	const int64_t look_period = MIN(LOOK_PERIOD, dispatcher->config.deadline / 8);
	int64_t look_at = began + look_period;

	dispatcher->stopped = 0;
	for (size_t i = 0; i < dispatcher->n_pending_jobs; i++) {
		struct pending_job *pending_job = &dispatcher->pending_jobs[i];

		if (pending_job->stage == PENDING_AWAITED)
			pending_job->asked_at = pending_job->moved_at = began;
	}

	int64_t due = settle(dispatcher, began);
	notify_readers(dispatcher, READER_WORK);
	/* Even with nothing to wait for, see whether a helper with a stuck GPU has died. */
	for (int64_t now = began;;) {
		const int64_t wake_at = MAX(MIN(due, MIN(hurry_at, look_at)), now);

		listen_to_helpers(dispatcher, wake_at - now);
		now = clock_monotonic();
		if (now - wake_at > OVERRUN)
			dispatcher->stopped += now - wake_at;
		if (now >= MIN(due, look_at)) {
			look_at_late_jobs(dispatcher, now);
			look_at = now + look_period;
		}
		due = settle(dispatcher, now);
		if (!due)
			break;
		if (now >= hurry_at)
			hurry_at = now + (notify_readers(dispatcher, READER_HURRY)
						  ? MIN(now - began, look_period)
						  : MIN(LATER_HURRY, look_period));
	}
	for (size_t i = 0; i < ARRAY_SIZE(dispatcher->reader_processes); i++) {
		struct reader_process *reader_process = &dispatcher->reader_processes[i];

		if (reader_process->helper.pid &&
		    began - reader_process->restart_at > LONGEST_RESTART_DELAY)
			reader_process->restart_delay = 0;
		reader_process->has_new_jobs = false;
	}
	shortage_check();
}

struct job_result dispatcher_result(const struct dispatcher *dispatcher, size_t index)
{
	const struct pending_job *pending_job = &dispatcher->pending_jobs[index];

	if (pending_job->stage == PENDING_VOID)
		return (struct job_result){ .state = GPU_IS_LOST };

	const struct job_slot *slot = slot_of(dispatcher, pending_job);
	struct job_result result = {
		.state = pending_job->reader_process->helper.pid ? GPU_IS_TIMEOUT : GPU_IS_LOST,
	};

	if (pending_job->stage != PENDING_STUCK && slot->peeked == pending_job->number)
		result.peek = &slot->peek;
	if (pending_job->stage == PENDING_ANSWERED) {
		result.state = slot->state <= GPU_IS_ERROR ? slot->state : GPU_IS_LOST;
		result.time = slot->answered_at;
		result.could_suspend = slot->could_suspend;
		result.full = slot->was_read ? &slot->full : NULL;
	}
	return result;
}

int64_t dispatcher_loaded_at(const struct dispatcher *dispatcher)
{
	int64_t latest = 0;

	for (size_t i = 0; i < ARRAY_SIZE(dispatcher->reader_processes); i++) {
		const struct shared_jobs *shared_jobs = dispatcher->reader_processes[i].shared_jobs;
		const int64_t load_ended = shared_jobs ? shared_jobs->load_ended : 0;

		latest = MAX(latest, load_ended);
	}
	return latest;
}

size_t dispatcher_gpus_heard_of(const struct dispatcher *dispatcher, const struct driver *driver)
{
	const struct shared_jobs *shared_jobs =
		dispatcher->reader_processes[process_of(driver)].shared_jobs;

	return shared_jobs ? shared_jobs->n_heard_of : 0;
}

bool dispatcher_list_gpus(struct dispatcher *dispatcher, const struct driver *driver,
			  struct gpu_list *gpu_list)
{
	const struct vendor_library *library = driver->library;
	/* A slot of its own, after all that the library could find, so that it is loaded only once.
	 */
	const size_t index = gpu_list->n_entries + LIBRARY_GPU_LIMIT + library->id;
	struct reader_process *reader_process = &dispatcher->reader_processes[process_of(driver)];
	struct job job = { .kind = JOB_LIST_GPUS };

	field_set_add(&job.read_fields, library->start_error_field);
	dispatcher->config.concurrent = true;
	dispatcher_reserve(dispatcher, index + 1);
	ask(dispatcher, &dispatcher->pending_jobs[index], reader_process, &job);
	dispatcher_wait(dispatcher);

	const struct job_result result = dispatcher_result(dispatcher, index);
	if (!result.full) {
		gpu_list->start_errors[library->id] = library->unknown_error;
		if (result.state == GPU_IS_TIMEOUT && !signals_stopping())
			message("%s did not list its GPUs in time", library->name);
		return false;
	}
	gpu_list->start_errors[library->id] =
		(int)result.full->cells[library->start_error_field].number;
	if (reading_text(result.full, result.full->note))
		message_once("%s", reading_text(result.full, result.full->note));

	gpu_list_add_library_gpus(
		gpu_list, driver,
		(struct gpu *)&reader_process->shared_jobs->slots[reader_process->n_slots],
		MIN(reader_process->shared_jobs->n_library_gpus, LIBRARY_GPU_LIMIT));
	return true;
}
