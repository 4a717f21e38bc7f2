/* SPDX-License-Identifier: MIT */
/*
 * Apple's libraries, in a helper that was started by exec. The apple driver sends a question, and
 * frameworks.c has registry.c, ioreport.c or smc.c answer it in JSON. They copy and do not judge:
 * a value of an unexpected type is passed on as it is, or as null.
 *
 * Outside that helper, platform.c and libc.c serve every process, and scan.c names the clients.
 */
#pragma once

#include <jansson.h>
#include <stdint.h>

#include "model/value.h"
#include "util/buffer.h"

typedef const void *cf_ref; /* what Create or Copy returns must be released, and nothing else */
typedef uint32_t io_ref; /* 0 is none */

#define IO_NAME_SIZE 128

extern struct frameworks {
/* NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define FUNCTION(library, result, name, ...) result (*name)(__VA_ARGS__);
#include "darwin/functions.def"
#undef FUNCTION
} apple;

/* For struct helper. */
void frameworks_answer(const void *context, const struct buffer *question, struct buffer *reply);
void frameworks_close(void);
/* The answer that there is none. */
json_t *failure(enum value_state reason, const char *cause);
/* The failure of a source that this Mac lacks. On a virtual Mac, all have the same cause. */
json_t *absence(const char *cause);

/* These take NULL, and objects of any type. */
void cf_release(cf_ref *object);
void io_release(io_ref *object);
cf_ref cf_create_string(const char *text);
cf_ref cf_get_member(cf_ref dictionary, const char *key);
long cf_count(cf_ref array);
/* Of dictionaries, only the KEYS are kept. Data becomes an array of bytes. NULL stays NULL. */
json_t *cf_to_json(cf_ref object, const char *const *keys);

/* The first service of CLASS, with that NAME unless it is NULL. */
io_ref registry_find(const char *class, const char *name);
json_t *registry_identity(void);
json_t *registry_memory(void);
json_t *registry_clocks(void);
json_t *registry_clients(void);

json_t *ioreport_states(void);
json_t *ioreport_energy(void);
void ioreport_close(void);

json_t *smc_temperatures(void);
json_t *smc_fans(void);
void smc_close(void);
