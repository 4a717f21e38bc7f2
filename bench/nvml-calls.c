/* SPDX-License-Identifier: MIT */
/*
 * For LD_AUDIT: adds a line to the file NVML_CALLS for each call of a function that a program has
 * looked up in NVML, and makes the library's start take a fifth of a second longer.
 */
#include <fcntl.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* NVML's functions take only integers and pointers, and none takes more than these. */
#define PARAMETERS long a, long b, long c, long d, long e, long f, long g, long h
#define ARGUMENTS a, b, c, d, e, f, g, h
typedef long function(PARAMETERS);

static struct {
	const char *name;
	function *real;
} bound[512];
static _Atomic size_t n_bound;

static function *note_call(size_t number)
{
	const int log = open(getenv("NVML_CALLS") ?: "", O_WRONLY | O_APPEND | O_CLOEXEC);

	if (log < 0)
		abort();
	dprintf(log, "%s\n", bound[number].name);
	close(log);
	if (strncmp(bound[number].name, "nvmlInit", strlen("nvmlInit")) == 0)
		usleep(200000);
	return bound[number].real;
}

/* Applies M to the octal numbers from 0000 to 0777. */
#define EIGHT(M, n) M(n##0) M(n##1) M(n##2) M(n##3) M(n##4) M(n##5) M(n##6) M(n##7)
#define HALF(M, n, p, q, r, s) EIGHT(M, n##p) EIGHT(M, n##q) EIGHT(M, n##r) EIGHT(M, n##s)
#define BLOCK(M, n) HALF(M, n, 0, 1, 2, 3) HALF(M, n, 4, 5, 6, 7)
#define FOUR(M, p, q, r, s) BLOCK(M, p) BLOCK(M, q) BLOCK(M, r) BLOCK(M, s)
#define EACH(M) FOUR(M, 00, 01, 02, 03) FOUR(M, 04, 05, 06, 07)

#define DEFINE(n)                               \
	static long wrapper_##n(PARAMETERS)     \
	{                                       \
		return note_call(n)(ARGUMENTS); \
	}
#define NAME(n) wrapper_##n,

EACH(DEFINE)
static function *const wrappers[] = { EACH(NAME) };

/* NOLINTBEGIN(readability-*): <link.h> declares these. */
unsigned int la_version(unsigned int version)
{
	return version;
}

unsigned int la_objopen(struct link_map *map, Lmid_t namespace, uintptr_t *cookie)
{
	(void)namespace, (void)cookie;
	/* Only the program has no name. The library's calls of itself are not counted. */
	return map->l_name[0] ? LA_FLG_BINDTO : LA_FLG_BINDFROM;
}

uintptr_t la_symbind64(Elf64_Sym *symbol, unsigned int index, uintptr_t *from, uintptr_t *to,
		       unsigned int *flags, const char *name)
{
	(void)index, (void)to, (void)flags;
	/* A cookie is the object's link map unless la_objopen() has changed it. */
	if (strncmp(name, "nvml", strlen("nvml")) != 0 || ((struct link_map *)*from)->l_name[0])
		return symbol->st_value;

	const size_t number = n_bound++;
	if (number >= sizeof(bound) / sizeof(*bound))
		abort();
	bound[number].name = strdup(name);
	bound[number].real = (function *)symbol->st_value;
	return (uintptr_t)wrappers[number];
}
/* NOLINTEND(readability-*) */
