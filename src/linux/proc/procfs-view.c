/* SPDX-License-Identifier: MIT */
#include "linux/proc/procfs-view.h"

#include <fcntl.h>

#include "linux/proc/procfs.h"
#include "linux/sysroot.h"
#include "util/parse.h"
#include "util/text.h"

/* PROC_PID_INIT_INO, the same since Linux 3.8. */
#define INITIAL_NAMESPACE "pid:[4026531836]"
#define KTHREADD 2

static bool is_native(void)
{
	char self[16];

	return sysroot_readlink("/proc/self", self, sizeof(self)) == 0 &&
	       parse_numbered_name(self, "") == getpid();
}

static bool is_namespaced(void)
{
	struct process_stat stat;
	char name[64];

	if (sysroot_readlink("/proc/self/ns/pid", name, sizeof(name)) < 0 ||
	    text_equal(name, INITIAL_NAMESPACE))
		return false;
	/* A container may have been given the host's /proc, the only one with kernel threads. */
	return !procfs_read_stat(KTHREADD, &stat) || !stat.kernel_thread;
}

static bool mount_hides(char *line)
{
	const char *mount_point = NULL;

	for (int column = 0; column < 5; column++)
		mount_point = strsep(&line, " ");
	const char *option = line ? strstr(line, "hidepid=") : NULL;
	if (!option || !strstr(line, " - proc ") || !text_equal(path_basename(mount_point), "proc"))
		return false;
	option += strlen("hidepid=");
	return *option != '0' && !text_after(option, "off");
}

static bool is_hidden(void)
{
	AUTO(freep) char *line = NULL;
	size_t size = 0;

	/* Whoever is shown init is exempt, or is refused in a way that the scan notices. */
	if (sysroot_exists("/proc/1"))
		return false;
	const int fd = sysroot_open("/proc/self/mountinfo", O_RDONLY);
	AUTO(fclosep) FILE *file = fd < 0 ? NULL : fdopen(fd, "r");
	while (file && getline(&line, &size, file) > 0)
		if (mount_hides(line))
			return true;
	return false;
}

void proc_visibility_examine(struct proc_visibility *visibility)
{
	*visibility = (struct proc_visibility){ .native = is_native(),
						.namespaced = is_namespaced(),
						.hidden = is_hidden() };
}
