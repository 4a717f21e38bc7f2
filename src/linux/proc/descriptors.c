/* SPDX-License-Identifier: MIT */
#include "linux/proc/descriptors.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <sys/stat.h>
#ifdef MAJOR_IN_SYSMACROS
#include <sys/sysmacros.h>
#endif

#include "linux/proc/procfs.h"
#include "linux/sysroot.h"
#include "model/gpu.h"
#include "util/alloc.h"
#include "util/parse.h"
#include "util/text.h"

#define NVIDIA_MAJOR 195
#define FIRST_RENDER_MINOR 128

/* The usual names under /dev. */
static const struct node_name {
	const char *name;
	enum node_kind kind;
	bool numbered;
} node_names[] = {
	{ "dri/renderD", NODE_RENDER, true },
	{ "dri/card", NODE_CARD, true },
	{ "accel/accel", NODE_ACCEL, true },
	{ "nvidia", NODE_NVIDIA, true },
	{ "kfd", NODE_KFD, false },
	{ "nvidia-uvm", NODE_NVIDIA_COMPUTE, false },
	{ "nvidiactl", NODE_NVIDIA_OTHER, false },
	{ "dxg", NODE_NVIDIA_OTHER, false },
};

/* A chip has one device of each of these drivers, so any of a driver's nodes stands for it. */
static const struct {
	const char *drivers;
	const char *name;
	const char *patterns[2]; /* of its other names */
} soc_nodes[] = {
	{ "gk20a nvgpu", "nvhost-ctrl-gpu", { "nvgpu/igpu0/*", "nvhost*-gpu" } },
	{ "mali mali-utgard", "mali0", { "mali" } },
	{ "RKNPU", "rknpu", { NULL } },
	{ "kgsl-3d", "kgsl-3d0", { NULL } },
	{ "galcore", "galcore", { NULL } },
};

struct device_node node_of_soc_driver(const char *driver)
{
	for (size_t i = 0; i < ARRAY_SIZE(soc_nodes); i++)
		if (text_has_word(soc_nodes[i].drivers, " ", driver))
			return (struct device_node){ NODE_SOC, (int)i };
	return (struct device_node){ 0, -1 };
}

static bool is_soc_node(size_t row, const char *name)
{
	const char *const *patterns = soc_nodes[row].patterns;

	for (size_t i = 0; i < ARRAY_SIZE(soc_nodes[row].patterns) && patterns[i]; i++)
		if (!strncmp(name, patterns[i], 2) && fnmatch(patterns[i], name, 0) == 0)
			return true;
	return text_equal(name, soc_nodes[row].name);
}

/* NAME is what follows /dev/. A node that was removed ends in " (deleted)", and has no number. */
static struct device_node node_from_name(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(node_names); i++) {
		const struct node_name *known = &node_names[i];
		const int number = known->numbered ? parse_numbered_name(name, known->name) : -1;

		if (known->numbered ? number >= 0 : text_equal(name, known->name))
			return (struct device_node){ known->kind, number };
	}
	for (size_t i = 0; i < ARRAY_SIZE(soc_nodes); i++)
		if (is_soc_node(i, name))
			return (struct device_node){ NODE_SOC, (int)i };
	return (struct device_node){ text_after(name, "nvidia") ? NODE_NVIDIA_OTHER : 0, -1 };
}

void node_path(char path[PATH_SIZE], struct device_node node)
{
	const struct node_name *known = node_names;

	if (node.kind == NODE_SOC) {
		path_format(path, "/dev/%s", soc_nodes[node.number].name);
		return;
	}
	while (known->kind != node.kind)
		known++;
	if (known->numbered)
		path_format(path, "/dev/%s%d", known->name, node.number);
	else
		path_format(path, "/dev/%s", known->name);
}

/* A container may have a node under another name, so its device number decides if it has one. */
static struct device_node node_from_device(int dir_fd, const char *link, struct device_node named)
{
	struct stat file;

	if (fstatat(dir_fd, link, &file, 0) < 0 || !S_ISCHR(file.st_mode))
		return sysroot_is_live() ? (struct device_node){ 0, -1 } : named;

	const int number = minor(file.st_rdev);
	switch (major(file.st_rdev)) {
	case DRM_MAJOR:
		/* From 192 up, both kinds draw on one range, and only the name tells. */
		if (number >= FIRST_RENDER_MINOR + 64 && named.kind & (NODE_CARD | NODE_RENDER))
			return (struct device_node){ named.kind, number };
		return (struct device_node){ number < FIRST_RENDER_MINOR ? NODE_CARD : NODE_RENDER,
					     number };
	case ACCEL_MAJOR:
		return (struct device_node){ NODE_ACCEL, number };
	case NVIDIA_MAJOR:
		return (struct device_node){ named.kind, named.kind == NODE_NVIDIA ? number : -1 };
	default:
		return named;
	}
}

/* A process in a chroot has /srv/jail/dev/kfd. Returns what follows the last /dev/, or NULL. */
static const char *after_dev(const char *path)
{
	const char *name = NULL;

	while ((path = strstr(path, "/dev/"))) {
		path += strlen("/dev");
		name = path + 1;
	}
	return name;
}

/* Only a link that names a GPU node is followed: stat() on any file can block on a dead mount. */
static int identify(int dir_fd, const char *link, struct device_node *node)
{
	char target[PATH_MAX];
	const ssize_t length = readlinkat(dir_fd, link, target, sizeof(target) - 1);

	*node = (struct device_node){ 0, -1 };
	if (length < 0)
		return errno == EINVAL || errno == ENAMETOOLONG ? 0 : -errno;
	target[length] = '\0';

	const char *name = after_dev(target);
	if (!name)
		return 0;

	const struct device_node named = node_from_name(name);
	if (name != target + strlen("/dev/")) {
		/* The path may be ~/dev/nvidia-notes, so only a node's exact name counts. */
		if (named.kind & ~(NODE_NVIDIA_OTHER | NODE_SOC))
			*node = node_from_device(dir_fd, link, named);
	} else if (named.kind == NODE_NVIDIA || text_after(name, "dri/") ||
		   text_after(name, "accel/")) {
		*node = node_from_device(dir_fd, link, named);
	} else {
		*node = named;
	}
	return 0;
}

static void add(struct descriptors *descriptors, int fd, struct device_node node)
{
	/* A CUDA process has dozens of descriptors on a node, and one says it all. */
	for (size_t i = 0; !(node.kind & NODES_DRM) && i < descriptors->count; i++)
		if (node_equal(descriptors->list[i].node, node))
			return;
	descriptors->list = xreserve(descriptors->list, &descriptors->capacity,
				     descriptors->count + 1, sizeof(*descriptors->list));
	descriptors->list[descriptors->count++] = (struct descriptor){ fd, node };
}

static int take_link(struct descriptors *descriptors, DIR *dir, const char *link)
{
	struct device_node node;
	const int error = identify(dirfd(dir), link, &node);
	const int fd = node.kind ? parse_numbered_name(link, "") : -1;

	if (fd >= 0)
		add(descriptors, fd, node);
	return error;
}

/* Cheaper than snprintf(), which would show in a scan. Returns the start of the digits. */
static const char *spell_number(char text[static 12], unsigned int number)
{
	char *start = text + 11;

	*start = '\0';
	do
		*--start = '0' + number % 10;
	while (number /= 10);
	return start;
}

/*
 * Most descriptors form a run from 0, and trying those numbers saves a tenth of the time that
 * listing them first would take. Returns the run's length, and leaves DIR just after the run.
 */
static ssize_t take_first_run(struct descriptors *descriptors, DIR *dir)
{
	char text[12];
	int error, fd = 0;

	while (!(error = take_link(descriptors, dir, spell_number(text, fd))))
		fd++;
	if (!procfs_is_gone(error))
		return error;
	/* In procfs a descriptor's place is its number, after those of . and .. */
	seekdir(dir, fd + 2);
	return fd;
}

ssize_t descriptors_list(struct descriptors *descriptors, pid_t pid, bool real_procfs)
{
	AUTO(closedirp) DIR *dir = sysroot_opendir(PATHF("/proc/%d/fd", pid));

	if (!dir)
		return -errno;
	descriptors->holder = pid;

	ssize_t n_open = real_procfs ? take_first_run(descriptors, dir) : 0;
	for (const struct dirent *entry; n_open >= 0 && (entry = readdir(dir));) {
		if (entry->d_name[0] == '.')
			continue;
		const int error = take_link(descriptors, dir, entry->d_name);
		n_open = error && !procfs_is_gone(error) ? error : n_open + 1;
	}
	return n_open;
}

ssize_t descriptors_list_threads(struct descriptors *descriptors, pid_t pid)
{
	AUTO(closedirp) DIR *dir = sysroot_opendir(PATHF("/proc/%d/task", pid));

	if (!dir)
		return -errno;
	for (const struct dirent *entry; (entry = readdir(dir));) {
		const pid_t thread = parse_numbered_name(entry->d_name, "");
		const ssize_t n_open = thread > 0 && thread != pid
					       ? descriptors_list(descriptors, thread, false)
					       : 0;

		if (n_open && !procfs_is_gone(n_open))
			return n_open;
	}
	return 0;
}

bool descriptor_is_open(pid_t holder, const struct descriptor *descriptor)
{
	const char *link = PATHF("/proc/%d/fd/%d", holder, descriptor->fd);
	struct device_node node;

	return identify(sysroot_fd(), sysroot_is_live() ? link : link + 1, &node) == 0 &&
	       node_equal(node, descriptor->node);
}

void descriptors_free(struct descriptors *descriptors)
{
	free(descriptors->list);
	*descriptors = (struct descriptors){ 0 };
}
