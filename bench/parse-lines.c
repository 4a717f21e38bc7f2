/* SPDX-License-Identifier: MIT */
/* usage: parse-lines FILE. Parses each line with jansson, and does nothing with it. */
#include <jansson.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
	FILE *file = argc == 2 ? fopen(argv[1], "r") : NULL;
	char *line = NULL;
	size_t size = 0;

	if (!file)
		return EXIT_FAILURE;
	for (ssize_t length; (length = getline(&line, &size, file)) > 0;) {
		json_t *json = json_loadb(line, (size_t)length, 0, NULL);

		if (!json)
			return EXIT_FAILURE;
		json_decref(json);
	}
	free(line);
	return fclose(file) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
