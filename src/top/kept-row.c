/* SPDX-License-Identifier: MIT */
#include "top/kept-row.h"

#include "util/alloc.h"
#include "util/text.h"

static bool has_text(const struct value *value, size_t id)
{
	return value_ok(value) && field_is_text(&client_schema()->fields[id]);
}

static void release(const struct value *value, size_t id)
{
	if (has_text(value, id))
		free((void *)(uintptr_t)value->text);
}

static bool describes(size_t id)
{
	const struct field *field = &client_schema()->fields[id];

	return field->flags & CONSTANT || (id >= GPU_FIELD_COUNT && field->role != ROLE_GAUGE);
}

void kept_row_update(struct value **kept, const struct columns *columns, const struct value *row)
{
	if (!*kept)
		*kept = xcalloc(columns->count, sizeof(**kept));
	for (size_t i = 0; i < columns->count; i++) {
		const size_t id = columns->ids[i];
		struct value *value = &(*kept)[i];

		if (!value_ok(&row[id]) && value_ok(value) && describes(id))
			continue;
		if (has_text(value, id) && value_ok(&row[id]) &&
		    text_equal(value->text, row[id].text))
			continue;
		release(value, id);
		*value = has_text(&row[id], id) ? value_text(xstrdup(row[id].text)) : row[id];
	}
}

void kept_row_free(struct value *kept, const struct columns *columns)
{
	for (size_t i = 0; kept && i < columns->count; i++)
		release(&kept[i], columns->ids[i]);
	free(kept);
}
