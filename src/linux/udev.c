/* SPDX-License-Identifier: MIT */
#include "linux/udev.h"

#include <dlfcn.h>
#include <libudev.h>
#include <pthread.h>
#include <stdbool.h>

static struct libudev functions;
static bool is_loaded;

static void load(void)
{
	void *library = dlopen("libudev.so.1", RTLD_LAZY | RTLD_LOCAL);

	is_loaded = library;
#define BIND(result, name, ...)  \
	is_loaded = is_loaded && \
		    (functions.name = (__typeof__(&udev_##name))dlsym(library, "udev_" #name));
	LIBUDEV_FUNCTIONS(BIND)
#undef BIND
}

const struct libudev *libudev_load(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, load);
	return is_loaded ? &functions : NULL;
}
