/* SPDX-License-Identifier: MIT */
/*
 * Threads for work that may never return. A task that blocks keeps its thread, and others take
 * over the rest. One thread calls these functions, and it never waits past the deadline.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct task {
	void (*run)(struct task *task);
	bool late; /* it was given up on, and finished after all */
	struct task *next;
};

/* A pool lasts as long as its process, since its threads may never end. */
struct thread_pool *thread_pool_new(void);
/* TASK is the pool's until thread_pool_take() returns it. */
void thread_pool_submit(struct thread_pool *pool, struct task *task);
/* Waits for the tasks, for a moment at most, and gives up on any that has run for DEADLINE. */
void thread_pool_wait(struct thread_pool *pool, int64_t deadline);
/* The tasks that have finished since the last call, as a list. */
struct task *thread_pool_take(struct thread_pool *pool);
/* Whether any task has been neither taken nor given up on. */
bool thread_pool_is_busy(struct thread_pool *pool);
