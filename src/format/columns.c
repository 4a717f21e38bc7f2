/* SPDX-License-Identifier: MIT */
#include "format/columns.h"

#include <ctype.h>
#include <fnmatch.h>

#include "sys/alloc.h"
#include "sys/message.h"
#include "sys/text.h"

static void append(struct columns *columns, size_t id)
{
	columns->ids = xreserve(columns->ids, &columns->capacity, columns->count + 1,
				sizeof(*columns->ids));
	columns->ids[columns->count++] = id;
	field_set_add(&columns->fields, id);
}

void columns_add(struct columns *columns, size_t id)
{
	if (!field_set_has(&columns->fields, id))
		append(columns, id);
}

/* A name that is typed twice is printed twice, since awk and cut count the columns typed. */
static void add_name(struct columns *columns, const struct schema *schema, const char *name)
{
	const size_t id = schema_require(schema, name);

	if (field_set_has(&columns->named, id))
		append(columns, id);
	else
		columns_add(columns, id);
	field_set_add(&columns->named, id);
}

static void add_pattern(struct columns *columns, const struct schema *schema, const char *typed)
{
	AUTO(freep) char *pattern = xstrdup(typed);
	bool matched = false;

	for (char *c = pattern; *c; c++)
		*c = *c == '_' ? '.' : tolower((unsigned char)*c);
	for (size_t id = 0; id < schema->n_fields; id++) {
		const struct field *field = &schema->fields[id];

		if (!(field->flags & INTERNAL) && fnmatch(pattern, field->name, 0) == 0) {
			columns_add(columns, id);
			matched = true;
		}
	}
	if (matched)
		return;

	size_t stem = strcspn(pattern, "*?[");
	while (stem && pattern[stem - 1] == '.')
		stem--;
	pattern[stem] = '\0';
	die(STATUS_USAGE, "no field matches '%s'; did you mean '%s'? 'gpuq fields' lists them",
	    typed, schema_suggest(schema, stem ? pattern : typed));
}

void columns_choose(struct columns *columns, const struct schema *schema, const char *list)
{
	if (!list)
		return;

	AUTO(freep) char *copy = xstrdup(list);
	char *rest = text_trim(copy);
	const bool adds = *rest == '+';

	if (!adds)
		columns_free(columns);
	for (char *item; (item = strsep(&rest, ","));) {
		item = text_trim(item);
		if (*item == '+' && !adds)
			die(STATUS_USAGE,
			    "'%s' in the middle of a field list; put the + first to add to the default fields",
			    item);
		item += *item == '+';

		if (!*item)
			die(STATUS_USAGE, "a field name is missing in '%s'", list);
		if (field_name_matches("all", item))
			add_pattern(columns, schema, "*");
		else if (strpbrk(item, "*?["))
			add_pattern(columns, schema, item);
		else
			add_name(columns, schema, item);
	}
}

struct columns columns_parse(const struct schema *schema, const char *list, const char *defaults)
{
	struct columns columns = { 0 };

	columns_choose(&columns, schema, defaults);
	columns.named = (struct field_set){ 0 };
	columns_choose(&columns, schema, list);
	return columns;
}

void columns_free(struct columns *columns)
{
	free(columns->ids);
	*columns = (struct columns){ 0 };
}
