/* SPDX-License-Identifier: MIT */
#include "format/columns.h"

#include <ctype.h>
#include <fnmatch.h>

#include "util/alloc.h"
#include "util/message.h"
#include "util/text.h"

#define WILDCARDS "*?["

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
static bool add_name(struct columns *columns, const struct schema *schema, const char *name)
{
	const int id = schema_find(schema, name);

	if (id < 0)
		return false;
	if (field_set_has(&columns->named, id))
		append(columns, id);
	else
		columns_add(columns, id);
	field_set_add(&columns->named, id);
	return true;
}

static bool add_pattern(struct columns *columns, const struct schema *schema, const char *typed)
{
	AUTO(freep) char *pattern = xstrdup(typed);
	bool matched = false;

	for (char *c = pattern; *c; c++)
		*c = *c == '_' ? '.' : tolower((unsigned char)*c);
	for (size_t id = 0; id < schema->n_fields; id++) {
		const struct field *field = &schema->fields[id];

		if (!(field->flags & INTERNAL) && fnmatch(pattern, field->name, 0) == 0) {
			if (!field_set_has(&columns->fields, id))
				field_set_add(&columns->by_pattern, id);
			columns_add(columns, id);
			matched = true;
		}
	}
	return matched;
}

static bool add_item(struct columns *columns, const struct schema *schema, const char *item)
{
	if (field_name_matches("all", item))
		return add_pattern(columns, schema, "*");
	if (strpbrk(item, WILDCARDS))
		return add_pattern(columns, schema, item);
	return add_name(columns, schema, item);
}

const char *columns_try(struct columns *columns, const struct schema *schema, char *list)
{
	list = text_trim(list);

	const bool adds = *list == '+';
	if (!adds)
		columns_free(columns);
	for (char *item; (item = strsep(&list, ","));) {
		item = text_trim(item);
		item += adds && *item == '+';
		if (!add_item(columns, schema, item))
			return item;
	}
	return NULL;
}

static _Noreturn void refuse_item(const struct schema *schema, const char *list, const char *item)
{
	size_t length = strcspn(item, WILDCARDS);

	if (!*item)
		die(STATUS_USAGE, "a field name is missing in '%s'", list);
	if (*item == '+')
		die(STATUS_USAGE,
		    "'%s' is in the middle of a field list; put the + first to add to the default fields",
		    item);
	if (!item[length])
		schema_require(schema, item);

	while (length && strchr("._", item[length - 1]))
		length--;
	AUTO(freep) char *stem = xstrndup(item, length ?: strlen(item));
	const char *nearest = schema_suggest(schema, stem);
	die(STATUS_USAGE, "no field matches '%s'%s 'gpuq fields' lists them", item,
	    DID_YOU_MEAN(nearest, ";"));
}

void columns_choose(struct columns *columns, const struct schema *schema, const char *list)
{
	if (!list)
		return;

	AUTO(freep) char *copy = xstrdup(list);
	const char *bad = columns_try(columns, schema, copy);
	if (bad)
		refuse_item(schema, list, bad);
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
