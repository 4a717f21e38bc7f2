/* SPDX-License-Identifier: MIT */
#include "live/reader.h"

#include <errno.h>
#include <pthread.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include "drivers/common/runtime-pm.h"
#include "drivers/generic.h"
#include "linux/sysroot.h"
#include "live/failure.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/platform.h"
#include "util/shortage.h"

#define SLOW_JOB (2 * MILLISECOND)
#define SPARE_LISTENERS 2
#define LIBRARY_DESCRIPTORS 4096
#define SENSOR_DESCRIPTORS 65536

/* One GPU inside the helper. Zeroed before its first job. */
struct gpu_reader {
	/* Guarded by the lock of reader_threads. */
	unsigned int claimed; /* the number of the last job that a thread took */
	int64_t busy_since; /* 0 while no thread has the job */
	bool slow;

	/* The rest belongs to the thread that has the job. */
	const struct driver *driver;
	struct device device;
	unsigned int generation;
	bool was_lost;
	bool is_reading; /* the driver may hold what keeps the GPU awake */
	int64_t active_ms; /* of a device that naps, as of the last job */
	int64_t time_suspended; /* by the whole machine, as of the last job */
};

/* Forgets the driver's counters too, so that no rate spans a sleep, a reset or a rebind. */
static void release_driver(struct gpu_reader *reader)
{
	struct device *device = &reader->device;

	if (!reader->driver || !device->data)
		return;
	if (reader->driver->close)
		reader->driver->close(device);
	free(TAKE(device->data));
}

static void start_afresh(struct gpu_reader *reader)
{
	release_driver(reader);
	device_close_files(&reader->device);
}

static void prepare(struct gpu_reader *reader, const struct job *job)
{
	const int64_t time_suspended = clock_boot() - clock_monotonic();

	if (!reader->driver || reader->generation != job->generation) {
		start_afresh(reader);
		reader->driver = driver_for(&job->gpu);
		reader->device = (struct device){ .gpu = job->gpu };
		reader->generation = job->generation;
	} else if (time_suspended - reader->time_suspended > SECOND / 2) {
		release_driver(reader);
	}
	reader->time_suspended = time_suspended;
	device_next_sample(&reader->device, job->kind == JOB_PROBE);
}

static bool is_gone(const struct gpu *gpu)
{
	char link[PATH_SIZE];

	if (!gpu->path[0])
		return false;
	if (!gpu->driver_is_linked)
		return !sysroot_exists(gpu->path);
	return sysroot_readlink(PATHF("%s/driver", gpu->path), link, sizeof(link)) < 0;
}

/* Real sysfs fails the reads of a device that has gone, so there this is seldom asked. */
static bool check_lost(struct gpu_reader *reader)
{
	struct device *device = &reader->device;
	const bool lost_a_file = device_lost_a_file(device);

	if (lost_a_file || reader->was_lost || device_needs_recheck(device))
		reader->was_lost = is_gone(&device->gpu);
	if (lost_a_file || reader->was_lost)
		start_afresh(reader);
	return reader->was_lost;
}

/* Returns the fields that are left for the driver to read. */
static struct field_set peek(struct gpu_reader *reader, struct job_slot *slot)
{
	struct device *device = &reader->device;
	struct field_set left = slot->job.read_fields;

	if (!device->data)
		device->data = xcalloc(1, reader->driver->data_size);
	if (reader->driver->peek)
		reader->driver->peek(device, &slot->peek);
	FIELD_SET_FOREACH(field, &slot->peek.wanted)
		if (field != GPU_NAME && slot->peek.cells[field].state == VALUE_OK)
			field_set_remove(&left, field);
	identity_peek(device, &slot->peek);
	bus_peek(device, &slot->peek);
	slot->peeked = slot->asked;
	return left;
}

/* A driver refuses reads both while it suspends and while it resets the GPU. */
static void explain_refusals(struct gpu_reader *reader, struct job_slot *slot)
{
	bool looked_again = false;

	FIELD_SET_FOREACH(field, &slot->full.wanted) {
		struct cell *cell = &slot->full.cells[field];

		if (cell->state != VALUE_ASLEEP)
			continue;
		if (!looked_again)
			device_next_sample(&reader->device, false);
		looked_again = true;
		if (power_is_suspended(&reader->device)) {
			slot->state = GPU_IS_ASLEEP;
		} else {
			cell->state = VALUE_INVALID;
			cell->error = -EBUSY;
		}
	}
}

static void read_awake(struct gpu_reader *reader, struct job_slot *slot,
		       const struct field_set *fields)
{
	struct reading *reading = &slot->full;

	reading_start(reading, fields, slot->job.extras);
	slot->was_read = true;
	if (field_set_is_empty(fields) && !(slot->job.extras & ~WANT_SOURCES))
		return;

	/* From Linux 6.13 amdgpu's files refuse instead of waking it, as nouveau's always did. */
	AUTO(closep)
	int waking_node = power_is_suspended(&reader->device) && !reader->driver->library
				  ? device_open_render(&reader->device)
				  : -1;

	reader->device.may_sleep =
		reader->driver->holds_resources && power_may_suspend(&reader->device);
	if (reader->driver->read)
		reader->driver->read(&reader->device, reading);
	if (reading->outcome == VALUE_LOST || reading->outcome == VALUE_TIMEOUT) {
		slot->state = reading->outcome == VALUE_LOST ? GPU_IS_LOST : GPU_IS_TIMEOUT;
		return;
	}
	explain_refusals(reader, slot);
	/* Before the link is read: the bus knows it, whether or not the GPU works. */
	if (slot->state == GPU_IS_ACTIVE)
		slot->state = failure_state(&reader->device, slot);
	pcie_read(&reader->device, reading);
	bus_read(&reader->device, reading);
	explain_refusals(reader, slot);
}

/* A device that has worked since the last sample is active, though caught between two jobs. */
static void read_napping(struct gpu_reader *reader, struct job_slot *slot,
			 const struct field_set *fields)
{
	const bool was_active = power_was_active(&reader->device, &reader->active_ms);
	const struct cell *load = &slot->full.cells[GPU_UTIL];

	if (slot->state == GPU_IS_ACTIVE) {
		read_awake(reader, slot, fields);
		return;
	}
	reading_start(&slot->full, fields, slot->job.extras);
	slot->was_read = true;
	reader->driver->read(&reader->device, &slot->full);
	if (was_active || (load->state == VALUE_OK && load->number > 0))
		slot->state = GPU_IS_ACTIVE;
}

/* Does the slot's job, and may block for ever. Leaves ANSWERED to the caller. */
static void read_gpu(struct gpu_reader *reader, struct job_slot *slot)
{
	const struct job *job = &slot->job;

	if (job->kind == JOB_RELEASE) {
		start_afresh(reader);
		return;
	}
	prepare(reader, job);
	reading_start(&slot->peek, &job->peek_fields, job->extras);
	slot->was_read = false;
	slot->could_suspend = false;

	const bool asleep = power_is_suspended(&reader->device) && !job->wake;
	slot->state = check_lost(reader) ? GPU_IS_LOST : asleep ? GPU_IS_ASLEEP : GPU_IS_ACTIVE;
	if (slot->state == GPU_IS_LOST)
		return;
	if (job->kind == JOB_PROBE) {
		slot->could_suspend = !asleep && power_could_suspend(&reader->device);
		return;
	}

	const bool naps = generic_naps(&job->gpu);
	const bool leave_alone = (asleep && !naps) || job->kind == JOB_LEAVE_ALONE;
	if (leave_alone && reader->is_reading)
		release_driver(reader);
	reader->is_reading = !leave_alone;

	const struct field_set left = peek(reader, slot);
	if (!leave_alone && naps)
		read_napping(reader, slot, &left);
	else if (!leave_alone)
		read_awake(reader, slot, &left);
	if (device_lost_a_file(&reader->device) && check_lost(reader)) {
		slot->state = GPU_IS_LOST;
		slot->was_read = false;
	}
}

/* A helper has one set of reader threads. The lock also guards the counts. */
static struct {
	int fd;
	struct shared_jobs *shared_jobs;
	pthread_mutex_t lock;
	struct gpu_reader *readers;
	unsigned int n_listeners;
	unsigned int n_loading;
} reader_threads = { .lock = PTHREAD_MUTEX_INITIALIZER };

static void note_loading(bool loading)
{
	pthread_mutex_lock(&reader_threads.lock);
	if (loading && !reader_threads.n_loading++)
		reader_threads.shared_jobs->load_began = clock_monotonic();
	if (!loading && !--reader_threads.n_loading)
		reader_threads.shared_jobs->load_ended = clock_monotonic();
	pthread_mutex_unlock(&reader_threads.lock);
}

static bool is_queued(size_t i)
{
	return !reader_threads.readers[i].busy_since &&
	       reader_threads.shared_jobs->slots[i].asked != reader_threads.readers[i].claimed;
}

/* Whether READER's job had been going on for long at NOW, not counting a library's start. */
static bool is_slow(const struct gpu_reader *reader, int64_t now)
{
	return reader->busy_since &&
	       now - MAX(reader->busy_since, reader_threads.shared_jobs->load_ended) > SLOW_JOB;
}

static void list_gpus(struct shared_jobs *shared_jobs, struct job_slot *slot)
{
	reading_start(&slot->full, &slot->job.read_fields, 0);
	shared_jobs->n_library_gpus = shared_jobs->library->list_gpus(
		shared_jobs->library_gpus, LIBRARY_GPU_LIMIT, &slot->full);
	slot->state = GPU_IS_ACTIVE;
	slot->was_read = true;
}

static void *work(UNUSED void *unused)
{
	const struct vendor_library *library = reader_threads.shared_jobs->library;

	pthread_mutex_lock(&reader_threads.lock);
	for (size_t i = 0; i < reader_threads.shared_jobs->n_used; i++) {
		struct gpu_reader *reader = &reader_threads.readers[i];
		struct job_slot *slot = &reader_threads.shared_jobs->slots[i];

		if (!is_queued(i))
			continue;
		reader->claimed = slot->asked;
		reader->busy_since = clock_monotonic();
		pthread_mutex_unlock(&reader_threads.lock);

		if (slot->job.kind == JOB_LIST_GPUS)
			list_gpus(reader_threads.shared_jobs, slot);
		else
			read_gpu(reader, slot);
		slot->answered_at = clock_monotonic();

		pthread_mutex_lock(&reader_threads.lock);
		reader->slow = is_slow(reader, slot->answered_at);
		reader->busy_since = 0;
		if (library)
			reader_threads.shared_jobs->n_heard_of = library->gpus_heard_of();
		slot->answered = reader->claimed;
	}
	pthread_mutex_unlock(&reader_threads.lock);
	send(reader_threads.fd, "", 1, MSG_NOSIGNAL | MSG_DONTWAIT);
	return NULL;
}

static bool start_thread(void *(*body)(void *))
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, body, NULL) != 0) {
		shortage_note_thread();
		return false;
	}
	pthread_detach(thread);
	return true;
}

/* How many threads the queued jobs should have. */
static size_t threads_needed(enum reader_message wakeup)
{
	const int64_t now = clock_monotonic();
	size_t n_queued = 0, n_slow = 0;
	bool held_up = false;

	for (size_t i = 0; i < reader_threads.shared_jobs->n_used; i++) {
		const struct gpu_reader *reader = &reader_threads.readers[i];

		held_up |= is_slow(reader, now);
		if (is_queued(i)) {
			n_queued++;
			n_slow += reader->slow;
		}
	}
	if (wakeup == READER_HURRY)
		return held_up ? n_queued : 0;
	return MIN(n_slow + 1, n_queued);
}

static void *listen_for_messages(UNUSED void *unused)
{
	for (bool needed = true; needed;) {
		uint8_t wakeup;
		const ssize_t length = recv(reader_threads.fd, &wakeup, 1, 0);

		if (length < 0 && errno == EINTR)
			continue;
		if (length <= 0)
			_exit(EXIT_SUCCESS);

		pthread_mutex_lock(&reader_threads.lock);
		const size_t n_threads = threads_needed(wakeup);
		/* This thread may never come back, and someone must hear the next message. */
		if (n_threads && !--reader_threads.n_listeners &&
		    reader_threads.shared_jobs->concurrent)
			reader_threads.n_listeners += start_thread(listen_for_messages);
		pthread_mutex_unlock(&reader_threads.lock);
		if (!n_threads)
			continue;

		for (size_t i = 1; i < n_threads && start_thread(work); i++)
			;
		work(NULL);

		pthread_mutex_lock(&reader_threads.lock);
		needed = reader_threads.n_listeners < SPARE_LISTENERS;
		reader_threads.n_listeners += needed;
		pthread_mutex_unlock(&reader_threads.lock);
	}
	return NULL;
}

static void set_descriptor_limit(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) < 0)
		return;
	if (reader_threads.shared_jobs->library) {
		/* A library may allocate in proportion to the limit: one took 52 GB at 2^30. */
		limit.rlim_max = MIN(limit.rlim_max, LIBRARY_DESCRIPTORS);
		limit.rlim_cur = MIN(limit.rlim_cur, limit.rlim_max);
	} else {
		/* Every sensor file stays open, and a large machine has thousands. */
		limit.rlim_cur = MAX(limit.rlim_cur, MIN(limit.rlim_max, SENSOR_DESCRIPTORS));
	}
	setrlimit(RLIMIT_NOFILE, &limit);
}

void reader_serve(int fd, void *shared_jobs)
{
	reader_threads.fd = fd;
	reader_threads.shared_jobs = shared_jobs;
	reader_threads.readers =
		xcalloc(reader_threads.shared_jobs->n_slots, sizeof(*reader_threads.readers));
	reader_threads.n_listeners = 1;
	driver_on_loading(note_loading);
	/* An arena of its own costs each thread more than it will ever allocate. */
	platform_use_one_arena();
	if (reader_threads.shared_jobs->library || reader_threads.shared_jobs->concurrent)
		set_descriptor_limit();

	listen_for_messages(NULL);
	/* Other threads have taken over, and the process must outlive this one's job. */
	for (;;)
		pause();
}
