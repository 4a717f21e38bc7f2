/* SPDX-License-Identifier: MIT */
/*
 * usage: class-loop DIRECTORY
 * The baseline for discovery: it reads the class of every PCI function, and does nothing else.
 */
#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	DIR *dir = argc == 2 ? opendir(argv[1]) : NULL;
	char path[NAME_MAX + sizeof("/class")], text[32];

	if (!dir)
		return EXIT_FAILURE;
	for (const struct dirent *entry; (entry = readdir(dir));) {
		if (entry->d_name[0] == '.')
			continue;
		stpcpy(stpcpy(path, entry->d_name), "/class");

		const int fd = openat(dirfd(dir), path, O_RDONLY | O_CLOEXEC);
		if (fd < 0 || read(fd, text, sizeof(text)) < 0 || close(fd) < 0)
			exit(EXIT_FAILURE);
	}
	return closedir(dir) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
