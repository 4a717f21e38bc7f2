/* SPDX-License-Identifier: MIT */
#include "nvml-script.h"

#include "util/macros.h"

#define BLANKS " \t"

static long long load_time;

long long microseconds(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * 1000000LL + now.tv_nsec / 1000;
}

__attribute__((constructor)) static void note_load_time(void)
{
	load_time = microseconds(CLOCK_MONOTONIC);
}

static void add_line(struct script *script, char *text, struct scope *scope)
{
	char *end = text + strcspn(text, "#");
	struct line line;

	while (end > text && strchr(BLANKS, end[-1]))
		end--;
	*end = '\0';
	text += strspn(text, BLANKS);
	line.key = strsep(&text, BLANKS);
	line.value = text ? text + strspn(text, BLANKS) : "";

	if (strcmp(line.key, "gpu") == 0)
		*scope = (struct scope){ .gpu = scope->gpu + 1, .instance = -1 };
	else if (strcmp(line.key, "mig") == 0)
		scope->instance = (int)strtol(line.value, NULL, 10);
	line.scope = *scope;
	script->lines[script->n_lines++] = line;
}

void script_load(struct script *script, struct scope scope)
{
	const char *path = getenv("NVML_STANDIN");
	AUTO(fclosep) FILE *file = path ? fopen(path, "re") : NULL;
	struct scope current = { .gpu = -1, .instance = -1 };
	size_t capacity = 0, n_lines = 1;

	script_free(script);
	script->scope = scope;
	if (!file || getdelim(&script->text, &capacity, '\0', file) < 0)
		return;
	for (const char *c = script->text; *c; c++)
		n_lines += *c == '\n';
	script->lines = calloc(n_lines, sizeof(*script->lines));
	for (char *rest = script->text; rest && script->lines;)
		add_line(script, strsep(&rest, "\n"), &current);
}

void script_free(struct script *script)
{
	free(script->text);
	free(script->lines);
	*script = (struct script){ 0 };
}

static bool applies(struct scope line, struct scope call, bool inherited)
{
	if (line.gpu == call.gpu && line.instance == call.instance)
		return true;
	return inherited ? line.gpu < 0 : line.gpu == call.gpu && call.instance < 0;
}

bool script_next(const struct script *script, const char *key, bool inherited, size_t *at)
{
	for (; *at < script->n_lines; ++*at) {
		const struct line *line = &script->lines[*at];

		if (applies(line->scope, script->scope, inherited) && strcmp(line->key, key) == 0)
			return true;
	}
	return false;
}

const char *script_find(const struct script *script, const char *key)
{
	const char *value = NULL;

	for (size_t at = 0; script_next(script, key, true, &at); at++)
		value = script->lines[at].value;
	return value;
}

const char *script_gpu(const struct script *script, int index)
{
	for (size_t at = 0; index >= 0 && at < script->n_lines; at++) {
		if (script->lines[at].scope.gpu == index)
			return script->lines[at].value;
	}
	return NULL;
}

long script_driver(const struct script *script)
{
	const char *version = script_find(script, "driver");
	char *rest;
	long major;

	if (!version)
		return LONG_MAX;
	major = strtol(version, &rest, 10);
	return DRIVER(major, *rest ? strtol(rest + 1, NULL, 10) : 0);
}

static enum nvml_code code_of(const char *value)
{
	if (!value || !*value)
		return NV_ERROR_NOT_SUPPORTED;
	return *value == '!' ? (enum nvml_code)strtol(value + 1, NULL, 10) : NV_SUCCESS;
}

enum nvml_code script_text(const struct script *script, const char *key, char *text, size_t size)
{
	const char *value = script_find(script, key);

	if (!value || code_of(value) != NV_SUCCESS)
		return code_of(value);
	return (size_t)snprintf(text, size, "%s", value) < size ? NV_SUCCESS
								: NV_ERROR_INSUFFICIENT_SIZE;
}

const char *line_word(const struct line *line, size_t place)
{
	const char *word = line->value;

	for (; place > 0 && *word; place--) {
		word += strcspn(word, BLANKS);
		word += strspn(word, BLANKS);
	}
	return word;
}

static long long parse_amount(const char *text, char **rest)
{
	const long long number = (long long)strtoull(text, rest, 0);
	const bool mebibytes = strncmp(*rest, "MiB", 3) == 0;

	if (!mebibytes && strncmp(*rest, "GiB", 3) != 0)
		return number;
	*rest += 3;
	return number << (mebibytes ? 20 : 30);
}

long long line_number_or(const struct line *line, size_t place, long long fallback)
{
	const char *word = line_word(line, place);
	long long number;
	char *rest;

	if (code_of(word) != NV_SUCCESS)
		return fallback;
	number = parse_amount(word, &rest);
	if (*rest == '+')
		number += parse_amount(rest + 1, &rest) *
			  (microseconds(CLOCK_MONOTONIC) - load_time) / 1000000;
	return number;
}

enum nvml_code script_number(const struct script *script, const char *key, size_t place,
			     long long *number)
{
	const struct line line = { .value = script_find(script, key) };

	if (!line.value || code_of(line.value) != NV_SUCCESS)
		return code_of(line.value);
	*number = line_number_or(&line, place, 0);
	return code_of(line_word(&line, place));
}

long long script_number_or(const struct script *script, const char *key, size_t place,
			   long long fallback)
{
	long long number = 0;

	return script_number(script, key, place, &number) == NV_SUCCESS ? number : fallback;
}
