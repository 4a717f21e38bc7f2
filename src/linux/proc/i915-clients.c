/* SPDX-License-Identifier: MIT */
#include "linux/proc/i915-clients.h"

#include <errno.h>
#include <inttypes.h>

#include "linux/sysroot.h"
#include "util/alloc.h"
#include "util/parse.h"
#include "util/text.h"

#define MEMORY "total_device_memory_buffer_objects/"

/* Which files make up each key of fdinfo. ENGINE starts the names of a class's engines. */
static const struct figure {
	const char *key;
	const char *engine;
	const char *files[2];
} figures[] = {
	{ "render", "rcs", { "busy/0" } },
	{ "copy", "bcs", { "busy/1" } },
	{ "video", "vcs", { "busy/2" } },
	{ "video-enhance", "vecs", { "busy/3" } },
	{ "compute", "ccs", { "busy/4" } },
	{ "total-local", NULL, { MEMORY "created_bytes", MEMORY "imported_bytes" } },
	{ "shared-local", NULL, { MEMORY "imported_bytes" } },
	{ "resident-local",
	  NULL,
	  { MEMORY "prelim_resident_created_bytes", MEMORY "prelim_resident_imported_bytes" } },
};

struct sum {
	bool found;
	bool garbled;
	uint64_t number;
};

/* The driver names the thread that last made a context, and a closed client's in brackets. */
static bool belongs_to(const char *client, pid_t pid)
{
	int64_t thread;

	return sysroot_read_int(PATHF("%s/pid", client), &thread) == 0 &&
	       (thread == pid || sysroot_exists(PATHF("/proc/%d/task/%" PRId64, pid, thread)));
}

static void add_figure(struct sum *sum, const char *client, const struct figure *figure)
{
	for (size_t i = 0; i < ARRAY_SIZE(figure->files) && figure->files[i]; i++) {
		int64_t number = -1;

		if (sysroot_read_int(PATHF("%s/%s", client, figure->files[i]), &number) == -ENOENT)
			continue;
		sum->found = true;
		sum->garbled |=
			number < 0 || __builtin_add_overflow(sum->number, number, &sum->number);
	}
}

static unsigned int count_engines(int card, const char *prefix)
{
	AUTO(closedirp) DIR *dir = sysroot_opendir(PATHF("/sys/class/drm/card%d/engine", card));
	unsigned int count = 0;

	for (const struct dirent *entry; dir && (entry = readdir(dir));)
		count += parse_numbered_name(entry->d_name, prefix) >= 0;
	return count;
}

static void print_figure(struct buffer *text, int card, const struct figure *figure,
			 const struct sum *sum)
{
	if (figure->engine)
		buffer_printf(text, "drm-engine-capacity-%s: %u\n", figure->key,
			      count_engines(card, figure->engine));
	buffer_printf(text, "drm-%s%s: %s%" PRIu64 "\n", figure->engine ? "engine-" : "",
		      figure->key, sum->garbled ? "?" : "", sum->number);
}

void i915_clients_read(int card, pid_t pid, struct fdinfo *info)
{
	const char *clients = PATHF("/sys/class/drm/card%d/clients", card);
	AUTO(closedirp) DIR *dir = sysroot_opendir(clients);
	AUTO(buffer_free) struct buffer text = { 0 };
	struct sum sums[ARRAY_SIZE(figures)] = { 0 };
	uint32_t ids = 0;

	for (const struct dirent *entry; dir && (entry = readdir(dir));) {
		const char *client = PATHF("%s/%s", clients, entry->d_name);

		if (entry->d_name[0] == '.' || !belongs_to(client, pid))
			continue;
		ids += text_hash(entry->d_name);
		for (size_t i = 0; i < ARRAY_SIZE(figures); i++)
			add_figure(&sums[i], client, &figures[i]);
	}
	for (size_t i = 0; i < ARRAY_SIZE(figures); i++)
		if (sums[i].found)
			print_figure(&text, card, &figures[i], &sums[i]);
	if (!text.length)
		return;
	fdinfo_parse(text.data, info);
	/* The id changes with the set of clients, so that no rate spans a step in the sums. */
	info->id = (int64_t)pid << 32 | ids;
	/* Older releases do not say what is resident. */
	if (info->memory[MEMORY_USED].state == VALUE_UNSUPPORTED)
		info->memory[MEMORY_USED] = info->memory[MEMORY_ALLOCATED];
}
