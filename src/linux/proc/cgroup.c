/* SPDX-License-Identifier: MIT */
#include "linux/proc/cgroup.h"

#include "util/macros.h"
#include "util/parse.h"
#include "util/text.h"

#define HEX_DIGITS "0123456789abcdef"

/* The path of one hierarchy, as it is walked from the root. */
struct walk {
	struct cgroup found;
	const char *parent;
	bool under_slurm;
	bool under_kubernetes;
};

/* The length of TEXT before SUFFIX; 0 if it does not end in it. */
static size_t length_before(const char *text, const char *suffix)
{
	const size_t length = strlen(text), tail = strlen(suffix);

	return length > tail && text_equal(text + length - tail, suffix) ? length - tail : 0;
}

/* Copies LENGTH bytes of a unit's name, undoing systemd's \x2d. */
static void copy_unescaped(char to[CGROUP_NAME_SIZE], const char *from, size_t length)
{
	size_t n = 0;

	for (size_t i = 0; i < length && n < CGROUP_NAME_SIZE - 1; i++) {
		uint64_t byte = (unsigned char)from[i];

		if (length - i >= 4 && text_after(from + i, "\\x") &&
		    strspn(from + i + 2, HEX_DIGITS) >= 2 && !text_after(from + i, "\\x00")) {
			parse_hex((char[]){ from[i + 2], from[i + 3], '\0' }, &byte);
			i += 3;
		}
		to[n++] = byte;
	}
	to[n] = '\0';
}

/* Whether the LENGTH bytes before an id say that it is a container's, and not its monitor's. */
static bool names_runtime(const char *name, size_t length)
{
	static const char *const prefixes[] = {
		"", "docker-", "libpod-", "libpod-payload-", "cri-containerd-", "nerdctl-", "crio-",
	};

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (strlen(prefixes[i]) == length && text_after(name, prefixes[i]))
			return true;
	/* A runtime that does not speak to systemd takes SLICE:RUNTIME:ID as a directory's name. */
	return length && name[length - 1] == ':';
}

static void find_container(struct walk *walk, const char *name)
{
	const size_t scope = length_before(name, ".scope"), end = scope ?: strlen(name);
	char *container = walk->found.container;
	const char *rest;

	if (end >= CONTAINER_ID_LENGTH) {
		const size_t start = end - CONTAINER_ID_LENGTH;

		if (strspn(name + start, HEX_DIGITS) == CONTAINER_ID_LENGTH &&
		    names_runtime(name, start))
			text_copy(container, CONTAINER_ID_LENGTH + 1, name + start);
	}
	if ((rest = text_after(name, "lxc.payload.")))
		text_copy(container, CGROUP_NAME_SIZE, rest);
	else if (text_equal(walk->parent, "lxc") || text_equal(walk->parent, "lxc.payload"))
		text_copy(container, CGROUP_NAME_SIZE, name);
	else if (scope && (rest = text_after(name, "machine-")) && !text_after(rest, "qemu\\x2d"))
		copy_unescaped(container, rest, length_before(rest, ".scope"));
}

/* podUID, or kubepods-burstable-podUID.slice with _ for each - of the UID. */
static void find_pod(struct walk *walk, const char *name)
{
	const char *uid = text_after(name, "pod");

	/* From another pod's cgroup namespace, the path goes up and not through kubepods. */
	walk->under_kubernetes |= strstr(name, "kubepods") || text_equal(name, "..");
	for (const char *at = name; (at = strstr(at, "-pod")); at++)
		uid = at + strlen("-pod");
	if (!uid || !walk->under_kubernetes)
		return;

	/* A static pod has a plain hash. */
	const size_t length = strspn(uid, HEX_DIGITS "-_");
	if ((length != 36 && length != 32) || (uid[length] && uid[length] != '.'))
		return;
	text_copy(walk->found.pod, length + 1, uid);
	for (char *at = walk->found.pod; (at = strchr(at, '_'));)
		*at = '-';
}

/* From Slurm 26.05 the path has this in place of the job's number. */
static bool is_sluid(const char *name)
{
	return name[0] == 's' && strlen(name) == 14 &&
	       strspn(name + 1, "0123456789ABCDEFGHJKMNPQRSTVWXYZ") == 13;
}

static void find_job(struct walk *walk, const char *name)
{
	char *job = walk->found.job;

	/* The outermost stands: a job may make directories of any name below its own. */
	if (walk->under_slurm && !*job) {
		if (parse_numbered_name(name, "job_") >= 0)
			text_copy(job, sizeof(walk->found.job), name + strlen("job_"));
		else if (is_sluid(name))
			text_copy(job, sizeof(walk->found.job), name);
	}
	walk->under_slurm |= text_equal(name, "slurm") || text_after(name, "slurm_") ||
			     strstr(name, "slurmstepd.scope");
}

static void walk_path(char *path, struct walk *walk)
{
	*walk = (struct walk){ .parent = "" };
	for (const char *name; (name = strsep(&path, "/")); walk->parent = name) {
		find_container(walk, name);
		find_pod(walk, name);
		find_job(walk, name);
		if (length_before(name, ".service") || length_before(name, ".scope"))
			copy_unescaped(walk->found.unit, name, strlen(name));
	}
}

static void adopt(char *known, size_t size, const char *found, bool overrules)
{
	if (*found && (overrules || !*known))
		text_copy(known, size, found);
}

void cgroup_parse(char *text, struct cgroup *cgroup)
{
	*cgroup = (struct cgroup){ 0 };
	for (char *line; (line = strsep(&text, "\n"));) {
		struct walk walk;

		strsep(&line, ":");
		const char *controllers = strsep(&line, ":");
		if (!line)
			continue;
		walk_path(line, &walk);

		/* Other version 1 hierarchies may stop short of the unit. */
		const bool systemds = !*controllers || text_equal(controllers, "name=systemd");
		adopt(cgroup->unit, sizeof(cgroup->unit), walk.found.unit, systemds);
		adopt(cgroup->container, sizeof(cgroup->container), walk.found.container, false);
		adopt(cgroup->pod, sizeof(cgroup->pod), walk.found.pod, false);
		adopt(cgroup->job, sizeof(cgroup->job), walk.found.job, false);
	}
}
