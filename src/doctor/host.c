/* SPDX-License-Identifier: MIT */
#include "doctor/host.h"

#include <fcntl.h>

#include "linux/proc/procfs.h"
#include "linux/sysroot.h"
#include "util/text.h"

#define BLANKS " \t\n"

FILE *host_open(const char *path)
{
	AUTO(closep) int fd = sysroot_open(path, O_RDONLY);
	FILE *file = fd < 0 ? NULL : fdopen(fd, "r");

	if (file)
		fd = -1;
	return file;
}

bool host_is_container(void)
{
	struct proc_visibility visibility;

	proc_visibility_examine(&visibility);
	return visibility.namespaced || sysroot_exists("/.dockerenv") ||
	       sysroot_exists("/run/.containerenv");
}

const char *host_way_to(char advice[PATH_SIZE], const char *capability)
{
	const bool root = capability_held(CAP_DAC_OVERRIDE);

	if (capability_is_namespaced())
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
	static const char *const directories[] = { "/etc/modprobe.d", "/run/modprobe.d",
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
