/* SPDX-License-Identifier: MIT */
/* The baseline of the client scan: one thread that stats every descriptor of every process. */
#include <ctype.h>
#include <dirent.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#define DRM_MAJOR 226

static long count_gpu_descriptors(const char *pid)
{
	char path[NAME_MAX + 16];
	struct stat file;
	long count = 0;

	snprintf(path, sizeof(path), "/proc/%s/fd", pid);
	DIR *dir = opendir(path);
	if (!dir)
		return 0;
	for (const struct dirent *entry; (entry = readdir(dir));)
		if (isdigit((unsigned char)entry->d_name[0]) &&
		    fstatat(dirfd(dir), entry->d_name, &file, 0) == 0)
			count += S_ISCHR(file.st_mode) && major(file.st_rdev) == DRM_MAJOR;
	closedir(dir);
	return count;
}

int main(void)
{
	DIR *proc = opendir("/proc");
	long count = 0;

	if (!proc)
		return EXIT_FAILURE;
	for (const struct dirent *entry; (entry = readdir(proc));)
		if (isdigit((unsigned char)entry->d_name[0]))
			count += count_gpu_descriptors(entry->d_name);
	closedir(proc);
	printf("%ld\n", count);
	return EXIT_SUCCESS;
}
