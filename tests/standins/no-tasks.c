/* SPDX-License-Identifier: MIT */
/* Preloaded, it refuses a new process or thread, as $NO_TASKS says. RLIMIT_NPROC spares root. */
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool refuses(const char *kind)
{
	return strcmp(getenv("NO_TASKS") ?: "", kind) == 0;
}

pid_t fork(void)
{
	__typeof__(fork) *real = dlsym(RTLD_NEXT, "fork");

	errno = EAGAIN;
	return refuses("fork") ? -1 : real();
}

int pthread_create(pthread_t *thread, const pthread_attr_t *attr, void *(*routine)(void *),
		   void *arg)
{
	__typeof__(pthread_create) *real = dlsym(RTLD_NEXT, "pthread_create");

	return refuses("thread") ? EAGAIN : real(thread, attr, routine, arg);
}
