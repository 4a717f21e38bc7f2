/* SPDX-License-Identifier: MIT */
#include "util/thread-pool.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <time.h>

#include "util/alloc.h"
#include "util/clock.h"
#include "util/shortage.h"

#define WORKER_LIMIT 256
/* More threads than this spend their time on the kernel's directory cache locks. */
#define PARALLEL_LIMIT 4
/* A thread is worth starting for this many tasks. */
#define TASKS_PER_WORKER 32
/* A task that takes longer is probably blocked, and must not hold up the queue. */
#define STALL (25 * MILLISECOND)
#define STACK_SIZE (512 << 10)

struct worker {
	struct thread_pool *pool; /* NULL while the place is free */
	struct task *task;
	int64_t since;
};

struct thread_pool {
	pthread_mutex_t lock;
	pthread_cond_t work_came;
	pthread_cond_t work_done;

	struct task *queue, **queue_end, *finished;
	size_t n_queued;
	size_t n_awaited; /* queued or running, and not late */

	int64_t supervised_at;
	size_t n_parallel;
	size_t n_workers, n_idle;
	struct worker workers[WORKER_LIMIT];
};

static struct task *dequeue(struct thread_pool *pool)
{
	while (!pool->queue) {
		/* Those that were started to get past a stall are no longer needed. */
		if (pool->n_idle >= pool->n_parallel)
			return NULL;
		pool->n_idle++;
		pthread_cond_wait(&pool->work_came, &pool->lock);
		pool->n_idle--;
	}

	struct task *task = pool->queue;
	pool->queue = task->next;
	if (!pool->queue)
		pool->queue_end = &pool->queue;
	pool->n_queued--;
	return task;
}

static void *work(void *context)
{
	struct worker *worker = context;
	struct thread_pool *pool = worker->pool;

	pthread_mutex_lock(&pool->lock);
	for (struct task *task; (task = dequeue(pool));) {
		worker->task = task;
		worker->since = clock_monotonic();
		pthread_mutex_unlock(&pool->lock);
		task->run(task);
		pthread_mutex_lock(&pool->lock);
		worker->task = NULL;
		task->next = pool->finished;
		pool->finished = task;
		if (!task->late && --pool->n_awaited == 0)
			pthread_cond_signal(&pool->work_done);
	}
	worker->pool = NULL;
	pool->n_workers--;
	pthread_mutex_unlock(&pool->lock);
	return NULL;
}

static bool start_worker(struct thread_pool *pool)
{
	struct worker *worker = pool->workers;
	pthread_attr_t attributes;
	pthread_t thread;

	if (pool->n_workers == WORKER_LIMIT)
		return false;
	while (worker->pool)
		worker++;
	worker->pool = pool;

	pthread_attr_init(&attributes);
	pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
	pthread_attr_setstacksize(&attributes, STACK_SIZE);
	const bool started = pthread_create(&thread, &attributes, work, worker) == 0;
	pthread_attr_destroy(&attributes);
	if (started) {
		pool->n_workers++;
	} else {
		worker->pool = NULL;
		shortage_note_thread();
	}
	return started;
}

struct thread_pool *thread_pool_new(void)
{
	struct thread_pool *pool = xcalloc(1, sizeof(*pool));
	pthread_condattr_t attributes;
	cpu_set_t cpus;

	pthread_mutex_init(&pool->lock, NULL);
	pthread_cond_init(&pool->work_came, NULL);
	pthread_condattr_init(&attributes);
	pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
	pthread_cond_init(&pool->work_done, &attributes);
	pthread_condattr_destroy(&attributes);

	pool->queue_end = &pool->queue;
	pool->n_parallel = PARALLEL_LIMIT;
	if (sched_getaffinity(0, sizeof(cpus), &cpus) == 0)
		pool->n_parallel = MIN(CPU_COUNT(&cpus), PARALLEL_LIMIT);
	return pool;
}

void thread_pool_submit(struct thread_pool *pool, struct task *task)
{
	task->next = NULL;
	task->late = false;
	pthread_mutex_lock(&pool->lock);
	*pool->queue_end = task;
	pool->queue_end = &task->next;
	pool->n_queued++;
	pool->n_awaited++;
	pthread_mutex_unlock(&pool->lock);
}

static void give_up(struct thread_pool *pool, struct task *task)
{
	pool->n_awaited -= !task->late;
	task->late = true;
}

/* Gives up on overdue tasks, and sees to it that the queue has threads that are not blocked. */
static void supervise(struct thread_pool *pool, int64_t deadline)
{
	const int64_t now = clock_monotonic();
	/* Time in which the whole process was stopped counts against no task. */
	const int64_t stopped = MAX(now - pool->supervised_at - 2 * STALL, 0);
	size_t n_late = 0, n_stalled = 0;

	pool->supervised_at = now;
	for (struct worker *worker = pool->workers; worker < pool->workers + WORKER_LIMIT;
	     worker++) {
		if (!worker->task)
			continue;
		worker->since = MIN(worker->since + stopped, now);
		if (now - worker->since >= deadline)
			give_up(pool, worker->task);
		if (worker->task->late)
			n_late++;
		else if (now - worker->since >= STALL)
			n_stalled++;
	}
	if (!pool->queue)
		return;

	/* A hung GPU blocks all its clients. Doubling finds them all in a few steps. */
	const size_t useful = MIN(pool->n_parallel, 1 + pool->n_queued / TASKS_PER_WORKER);
	const size_t wanted = MIN(MAX(useful, n_stalled), pool->n_queued);
	for (size_t i = 0; i < MIN(wanted, pool->n_idle); i++)
		pthread_cond_signal(&pool->work_came);
	while (pool->n_workers - n_late - n_stalled < wanted && start_worker(pool))
		continue;
	if (!pool->n_workers)
		shortage_note_fork(EAGAIN);
	if (pool->n_workers == n_late)
		for (struct task *task = pool->queue; task; task = task->next)
			give_up(pool, task);
}

void thread_pool_wait(struct thread_pool *pool, int64_t deadline)
{
	const int64_t end = clock_monotonic() + MIN(deadline, STALL);
	const struct timespec limit = { .tv_sec = end / SECOND, .tv_nsec = end % SECOND * 1000 };

	pthread_mutex_lock(&pool->lock);
	supervise(pool, deadline);
	while (pool->n_awaited &&
	       pthread_cond_timedwait(&pool->work_done, &pool->lock, &limit) == 0)
		continue;
	pthread_mutex_unlock(&pool->lock);
}

struct task *thread_pool_take(struct thread_pool *pool)
{
	pthread_mutex_lock(&pool->lock);
	struct task *finished = TAKE(pool->finished);
	pthread_mutex_unlock(&pool->lock);
	return finished;
}

bool thread_pool_is_busy(struct thread_pool *pool)
{
	pthread_mutex_lock(&pool->lock);
	const bool busy = pool->n_awaited || pool->finished;
	pthread_mutex_unlock(&pool->lock);
	return busy;
}
