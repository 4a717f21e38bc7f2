/* SPDX-License-Identifier: MIT */
#include "doctor/host.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>

#include "linux/proc/procfs.h"
#include "linux/sysroot.h"
#include "util/parse.h"
#include "util/text.h"

#ifndef CAP_PERFMON
#define CAP_PERFMON 38
#endif

#define BLANKS " \t\n"

FILE *host_open(const char *path)
{
	AUTO(closep) int fd = sysroot_open(path, O_RDONLY);
	FILE *file = fd < 0 ? NULL : fdopen(fd, "r");

	if (file)
		fd = -1;
	return file;
}

int host_access(const char *path, int mode)
{
	return faccessat(sysroot_fd(), path + !sysroot_is_live(), mode, AT_EACCESS) < 0 ? -errno
											: 0;
}

static bool in_user_namespace(void)
{
	char map[256];
	const int error = sysroot_read("/proc/self/uid_map", map, sizeof(map));

	return error == -EFBIG || (error == 0 && !strstr(map, " 4294967295"));
}

bool host_grants(unsigned int capability)
{
	AUTO(fclosep) FILE *status = host_open("/proc/self/status");
	AUTO(freep) char *line = NULL;
	uint64_t effective;
	size_t size = 0;

	while (status && getline(&line, &size, status) > 0)
		if (text_after(line, "CapEff:") &&
		    parse_hex(text_after(line, "CapEff:"), &effective) == 0)
			return (effective >> capability & 1) && !in_user_namespace();
	return false;
}

bool host_grants_perfmon(void)
{
	return host_grants(CAP_PERFMON) || host_grants(CAP_SYS_ADMIN);
}

bool host_is_container(void)
{
	struct proc_visibility view;

	proc_visibility_examine(&view);
	return view.namespaced || sysroot_exists("/.dockerenv") ||
	       sysroot_exists("/run/.containerenv");
}

const char *host_way_to(char advice[PATH_SIZE], const char *capability)
{
	const bool root = host_grants(CAP_DAC_OVERRIDE);

	if (in_user_namespace())
		return path_format(advice, "leave this user namespace, where CAP_%s does not count",
				   capability);
	if (host_is_container())
		return path_format(advice, "start the container%s with --cap-add %s",
				   root ? "" : " as root", capability);
	return path_format(advice, "run %swith CAP_%s", root ? "" : "as root or ", capability);
}

bool host_booted_with(const char *key, const char *item)
{
	char line[4097];
	char *rest = line;

	if (sysroot_read("/proc/cmdline", line, sizeof(line)) < 0)
		return false;
	for (char *word; (word = strsep(&rest, BLANKS));)
		if (text_equal(strsep(&word, "="), key) &&
		    (!item || (word && text_has_word(word, ",", item))))
			return true;
	return false;
}

static bool file_has(const char *path, const char *command, const char *module, const char *word)
{
	AUTO(fclosep) FILE *file = host_open(path);
	AUTO(freep) char *line = NULL;
	size_t size = 0;

	while (file && getline(&line, &size, file) > 0) {
		char *rest;
		const char *first = strtok_r(line, BLANKS, &rest);
		const char *second = first ? strtok_r(NULL, BLANKS, &rest) : NULL;

		if (second && text_equal(first, command) && text_equal(second, module) &&
		    (!word || text_has_word(rest, BLANKS "\"", word)))
			return true;
	}
	return false;
}

bool host_modprobe_has(const char *command, const char *module, const char *word,
		       char file[PATH_SIZE])
{
	static const char directories[][24] = { "/etc/modprobe.d", "/run/modprobe.d",
						"/usr/lib/modprobe.d", "/lib/modprobe.d" };

	for (size_t i = 0; i < ARRAY_SIZE(directories); i++) {
		AUTO(closedirp) DIR *dir = sysroot_opendir(directories[i]);

		for (const struct dirent *entry; dir && (entry = readdir(dir));)
			if (text_equal(strrchr(entry->d_name, '.') ?: "", ".conf") &&
			    file_has(path_format(file, "%s/%s", directories[i], entry->d_name),
				     command, module, word))
				return true;
	}
	return false;
}
