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
	struct station *station;
};

/* A helper has one crew. The lock guards the posts and the counts. */
static struct {
	int fd;
	struct board *board;
	pthread_mutex_t lock;
	struct post *posts;
	unsigned int n_listeners;
	unsigned int n_loading;
} crew = { .lock = PTHREAD_MUTEX_INITIALIZER };

static void note_loading(bool loading)
{
	pthread_mutex_lock(&crew.lock);
	if (loading && !crew.n_loading++)
		crew.board->load_began = clock_monotonic();
	if (!loading && !--crew.n_loading)
		crew.board->load_ended = clock_monotonic();
	pthread_mutex_unlock(&crew.lock);
}

static bool is_queued(size_t i)
{
	return !crew.posts[i].busy_since && crew.board->slots[i].asked != crew.posts[i].claimed;
}

/* Whether its job had been going on for long at NOW, not counting a library's start. */
static bool is_slow(const struct post *post, int64_t now)
{
	return post->busy_since && now - MAX(post->busy_since, crew.board->load_ended) > SLOW_JOB;
}

static void do_job(struct post *post, struct slot *slot)
{
	if (slot->job.kind == JOB_CENSUS) {
		reading_start(&slot->full, &slot->job.read_fields, 0);
		crew.board->n_census = nvml_census(crew.board->census, CENSUS_LIMIT, &slot->full);
		slot->state = GPU_IS_ACTIVE;
		slot->was_read = true;
		return;
	}
	if (!post->station)
		post->station = xcalloc(1, sizeof(*post->station));
	station_serve(post->station, slot);
}

static void *work(UNUSED void *unused)
{
	pthread_mutex_lock(&crew.lock);
	for (size_t i = 0; i < crew.board->n_used; i++) {
		struct post *post = &crew.posts[i];
		struct slot *slot = &crew.board->slots[i];

		if (!is_queued(i))
			continue;
		post->claimed = slot->asked;
		post->busy_since = clock_monotonic();
		pthread_mutex_unlock(&crew.lock);

		do_job(post, slot);
		slot->answered_at = clock_monotonic();

		pthread_mutex_lock(&crew.lock);
		post->slow = is_slow(post, slot->answered_at);
		post->busy_since = 0;
		crew.board->n_heard_of = nvml_gpus_heard_of();
		slot->answered = post->claimed;
	}
	pthread_mutex_unlock(&crew.lock);
	send(crew.fd, "", 1, MSG_NOSIGNAL | MSG_DONTWAIT);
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
static size_t threads_needed(enum order order)
{
	const int64_t now = clock_monotonic();
	size_t n_queued = 0, n_slow = 0;
	bool held_up = false;

	for (size_t i = 0; i < crew.board->n_used; i++) {
		const struct post *post = &crew.posts[i];

		held_up |= is_slow(post, now);
		if (is_queued(i)) {
			n_queued++;
			n_slow += post->slow;
		}
	}
	if (order == ORDER_HURRY)
		return held_up ? n_queued : 0;
	return MIN(n_slow + 1, n_queued);
}

static void *listen_for_orders(UNUSED void *unused)
{
	for (bool needed = true; needed;) {
		uint8_t order;
		const ssize_t length = recv(crew.fd, &order, 1, 0);

		if (length < 0 && errno == EINTR)
			continue;
		if (length <= 0)
			_exit(EXIT_SUCCESS);

		pthread_mutex_lock(&crew.lock);
		const size_t n_threads = threads_needed(order);
		/* This thread may never come back, and someone must hear the next order. */
		if (n_threads && !--crew.n_listeners && crew.board->concurrent)
			crew.n_listeners += start_thread(listen_for_orders);
		pthread_mutex_unlock(&crew.lock);
		if (!n_threads)
			continue;

		for (size_t i = 1; i < n_threads && start_thread(work); i++)
			;
		work(NULL);

		pthread_mutex_lock(&crew.lock);
		needed = crew.n_listeners < SPARE_LISTENERS;
		crew.n_listeners += needed;
		pthread_mutex_unlock(&crew.lock);
	}
	return NULL;
}

static void set_descriptor_limit(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) < 0)
		return;
	if (crew.board->isolated) {
		/* NVML allocates in proportion to the limit, and has taken 52 GB at 2^30. */
		limit.rlim_max = MIN(limit.rlim_max, LIBRARY_DESCRIPTORS);
		limit.rlim_cur = MIN(limit.rlim_cur, limit.rlim_max);
	} else {
		/* Every sensor file stays open, and a large machine has thousands. */
		limit.rlim_cur = MAX(limit.rlim_cur, MIN(limit.rlim_max, SENSOR_DESCRIPTORS));
	}
	setrlimit(RLIMIT_NOFILE, &limit);
}

void crew_serve(int fd, void *board)
{
	crew.fd = fd;
	crew.board = board;
	crew.posts = xcalloc(crew.board->n_slots, sizeof(*crew.posts));
	crew.n_listeners = 1;
	driver_on_loading(note_loading);
	/* An arena of its own costs each thread more than it will ever allocate. */
	mallopt(M_ARENA_MAX, 1);
	if (crew.board->isolated || crew.board->concurrent)
		set_descriptor_limit();

	listen_for_orders(NULL);
	/* Other threads have taken over, and the process must outlive this one's job. */
	for (;;)
		pause();
}
