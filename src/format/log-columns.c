/* SPDX-License-Identifier: MIT */
#include "format/log-columns.h"

#include <fcntl.h>
#include <jansson.h>
#include <sys/stat.h>

#include "util/alloc.h"
#include "util/lines.h"
#include "util/text.h"
#include "util/utf8.h"

/* Each name is followed by a comma. */
static void add_keys(struct buffer *names, const char *line)
{
	json_auto_t *json = json_loads(line, 0, NULL);
	json_t *row = json_is_array(json) ? json_array_get(json, 0) : json;

	for (void *key = json_object_iter(row); key; key = json_object_iter_next(row, key))
		buffer_printf(names, "%s,", json_object_iter_key(key));
}

/* The names in a header of csv or of a table, or in a row of kv. */
static void add_words(struct buffer *names, const char *line)
{
	while (*(line += strspn(line, ", \""))) {
		const int length = (int)strcspn(line, ", \"[=");
		const char *ends = line[length] == '=' ? " " : ", ";

		buffer_printf(names, "%.*s,", length, line);
		line += length;
		for (char quote = 0; *line && (quote || !strchr(ends, *line)); line++)
			if (*ends == ' ' &&
			    (quote ? *line == quote : *line == '\'' || *line == '"'))
				quote = quote ? 0 : *line;
	}
}

/* From the first line that is neither blank nor a sample without rows. */
static void read_names(struct buffer *names, const char *path)
{
	struct stat status;

	if (stat(path, &status) < 0 || !S_ISREG(status.st_mode))
		return;

	AUTO(closep) int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct lines input = { .fd = fd, .long_start = "[{" };

	for (struct byte_span span; fd >= 0 && lines_next(&input, &span) > 0;) {
		AUTO(freep) char *copy = xstrndup(span.bytes, span.length);
		const char *line = text_trim(copy);

		line = text_after(line, UTF8_BYTE_ORDER_MARK) ?: line;
		if (!*line || text_equal(line, "[]"))
			continue;
		(*line == '{' || *line == '[' ? add_keys : add_words)(names, line);
		break;
	}
	lines_free(&input);
}

void columns_keep_to_log(struct columns *columns, const struct schema *schema, const char *path)
{
	AUTO(buffer_free) struct buffer names = { 0 };
	AUTO(columns_free) struct columns kept = { 0 };

	if (field_set_is_empty(&columns->by_pattern))
		return;
	read_names(&names, path);
	if (!names.length)
		return;
	buffer_truncate(&names, names.length - 1);
	if (columns_try(&kept, schema, names.data))
		return;
	FIELD_SET_FOREACH(id, &kept.fields)
		if (!field_set_has(&columns->fields, id))
			return;
	FIELD_SET_FOREACH(id, &columns->fields)
		if (!field_set_has(&kept.fields, id) && (!field_set_has(&columns->by_pattern, id) ||
							 field_set_has(&columns->named, id)))
			return;

	const struct columns asked = *columns;

	kept.named = asked.named;
	*columns = kept;
	kept = asked;
}
