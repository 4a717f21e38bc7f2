/* SPDX-License-Identifier: MIT */
#include "live/reader-crew.h"

#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include "drivers/nvml/nvml-census.h"
#include "live/reader-station.h"
#include "util/alloc.h"
#include "util/clock.h"

#define SLOW_JOB (2 * MILLISECOND)
#define SPARE_LISTENERS 2
#define LIBRARY_DESCRIPTORS 4096
#define SENSOR_DESCRIPTORS 65536

struct post {
	unsigned int claimed; /* the number of the last job that a thread took */
	int64_t busy_since; /* 0 while no thread has it */
	bool slow;
	struct gpu_reader *reader;
};

/* A helper has one set of reader threads. The lock guards the posts and the counts. */
static struct {
	int fd;
	struct shared_jobs *shared_jobs;
	pthread_mutex_t lock;
	struct post *posts;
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
	return !reader_threads.posts[i].busy_since &&
	       reader_threads.shared_jobs->slots[i].asked != reader_threads.posts[i].claimed;
}

/* Whether its job had been going on for long at NOW, not counting a library's start. */
static bool is_slow(const struct post *post, int64_t now)
{
	return post->busy_since &&
	       now - MAX(post->busy_since, reader_threads.shared_jobs->load_ended) > SLOW_JOB;
}

static void do_job(struct post *post, struct job_slot *slot)
{
	if (slot->job.kind == JOB_LIST_GPUS) {
		reading_start(&slot->full, &slot->job.read_fields, 0);
		reader_threads.shared_jobs->n_library_gpus = nvml_list_gpus(
			reader_threads.shared_jobs->library_gpus, LIBRARY_GPU_LIMIT, &slot->full);
		slot->state = GPU_IS_ACTIVE;
		slot->was_read = true;
		return;
	}
	if (!post->reader)
		post->reader = xcalloc(1, sizeof(*post->reader));
	gpu_reader_serve(post->reader, slot);
}

static void *work(UNUSED void *unused)
{
	pthread_mutex_lock(&reader_threads.lock);
	for (size_t i = 0; i < reader_threads.shared_jobs->n_used; i++) {
		struct post *post = &reader_threads.posts[i];
		struct job_slot *slot = &reader_threads.shared_jobs->slots[i];

		if (!is_queued(i))
			continue;
		post->claimed = slot->asked;
		post->busy_since = clock_monotonic();
		pthread_mutex_unlock(&reader_threads.lock);

		do_job(post, slot);
		slot->answered_at = clock_monotonic();

		pthread_mutex_lock(&reader_threads.lock);
		post->slow = is_slow(post, slot->answered_at);
		post->busy_since = 0;
		reader_threads.shared_jobs->n_heard_of = nvml_gpus_heard_of();
		slot->answered = post->claimed;
	}
	pthread_mutex_unlock(&reader_threads.lock);
	send(reader_threads.fd, "", 1, MSG_NOSIGNAL | MSG_DONTWAIT);
	return NULL;
}

static bool start_thread(void *(*body)(void *))
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, body, NULL) != 0)
		return false;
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
		const struct post *post = &reader_threads.posts[i];

		held_up |= is_slow(post, now);
		if (is_queued(i)) {
			n_queued++;
			n_slow += post->slow;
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
		/* This thread may never come back, and someone must hear the next order. */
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
	if (reader_threads.shared_jobs->isolated) {
		/* NVML allocates in proportion to the limit, and has taken 52 GB at 2^30. */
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
	reader_threads.posts =
		xcalloc(reader_threads.shared_jobs->n_slots, sizeof(*reader_threads.posts));
	reader_threads.n_listeners = 1;
	driver_on_loading(note_loading);
	/* An arena of its own costs each thread more than it will ever allocate. */
	mallopt(M_ARENA_MAX, 1);
	if (reader_threads.shared_jobs->isolated || reader_threads.shared_jobs->concurrent)
		set_descriptor_limit();

	listen_for_messages(NULL);
	/* Other threads have taken over, and the process must outlive this one's job. */
	for (;;)
		pause();
}
