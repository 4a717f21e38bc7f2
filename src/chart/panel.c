/* SPDX-License-Identifier: MIT */
#include "chart/panel.h"

#include "util/text.h"

/* The other fields that go into a panel. 0, which is the time, stands for none. */
struct panel_rule {
	size_t id;
	size_t ceiling;
	const char *ceiling_name;
	size_t floor;
	size_t requested;
	size_t throttle;
};

static const struct panel_rule rules[] = {
	{ .id = GPU_MEM_USED, .ceiling = GPU_MEM_TOTAL, .ceiling_name = "total" },
	{ .id = GPU_MEM_FREE, .ceiling = GPU_MEM_TOTAL, .ceiling_name = "total" },
	{ .id = GPU_SYSMEM_USED, .ceiling = GPU_SYSMEM_TOTAL, .ceiling_name = "total" },
	{ .id = GPU_POWER, .ceiling = GPU_POWER_LIMIT, .ceiling_name = "limit" },
	{ .id = GPU_TEMP, .ceiling = GPU_TEMP_LIMIT, .ceiling_name = "limit" },
	{ .id = GPU_FREQ,
	  .ceiling = GPU_FREQ_MAX,
	  .ceiling_name = "max",
	  .floor = GPU_FREQ_MIN,
	  .requested = GPU_FREQ_REQ,
	  .throttle = GPU_THROTTLE },
	{ .id = GPU_FREQ_REQ,
	  .ceiling = GPU_FREQ_MAX,
	  .ceiling_name = "max",
	  .floor = GPU_FREQ_MIN },
	{ .id = GPU_FREQ_MEM, .ceiling = GPU_FREQ_MEM_MAX, .ceiling_name = "max" },
	{ .id = GPU_PCIE_GEN, .ceiling = GPU_PCIE_GEN_MAX, .ceiling_name = "max" },
	{ .id = GPU_PCIE_WIDTH, .ceiling = GPU_PCIE_WIDTH_MAX, .ceiling_name = "max" },
};

static const struct panel_rule *find_rule(size_t id)
{
	static const struct panel_rule alone;

	for (size_t i = 0; i < ARRAY_SIZE(rules); i++)
		if (rules[i].id == id)
			return &rules[i];
	return &alone;
}

void panel_needs(size_t id, struct field_set *fields)
{
	const struct panel_rule *rule = find_rule(id);
	const size_t ids[] = { id, rule->ceiling, rule->floor, rule->requested, rule->throttle };

	for (size_t i = 0; i < ARRAY_SIZE(ids); i++)
		if (ids[i])
			field_set_add(fields, ids[i]);
}

void panel_init(struct panel *panel, const struct schema *schema, size_t id,
		const struct retention *retention)
{
	*panel = (struct panel){
		.id = id,
		.field = &schema->fields[id],
		.rule = find_rule(id),
		.actual.retention = *retention,
		.requested.retention = *retention,
		.throttled.retention = *retention,
		.floors = RANGE_EMPTY,
		.ceilings = RANGE_EMPTY,
	};
}

static bool has(const struct value *row, size_t id)
{
	return id && value_ok(&row[id]);
}

static void note_limit(struct range *limits, const struct value *row, size_t id)
{
	if (has(row, id))
		*limits = range_join(*limits, (struct range){ row[id].number, row[id].number });
}

void panel_add(struct panel *panel, const struct value *row, struct reach reach)
{
	const struct panel_rule *rule = panel->rule;

	panel->latest = row[panel->id];
	if (has(row, panel->id))
		series_add(&panel->actual, reach, row[panel->id].number);
	if (has(row, rule->requested))
		series_add(&panel->requested, reach, row[rule->requested].number);
	if (has(row, rule->throttle) && !text_equal(row[rule->throttle].text, "none"))
		series_add(&panel->throttled, reach, 1);
	note_limit(&panel->floors, row, rule->floor);
	note_limit(&panel->ceilings, row, rule->ceiling);
}

void panel_free(struct panel *panel)
{
	series_free(&panel->actual);
	series_free(&panel->requested);
	series_free(&panel->throttled);
}

static const struct unit_info *unit_of(const struct panel *panel)
{
	return unit_of_field(panel->field, false);
}

static int64_t natural_top(const struct panel *panel)
{
	if (panel->field->unit == UNIT_PERCENT)
		return 100 * PERCENT;
	if (panel->ceilings.high > 0)
		return panel->ceilings.high;
	return panel->field->unit == UNIT_CELSIUS ? 100 * DEGREE : 0;
}

struct scale panel_scale(const struct panel *panel, struct time_range span)
{
	const struct range seen = range_join(series_range(&panel->actual, span),
					     series_range(&panel->requested, span));
	struct range range = { range_is_empty(panel->floors) ? 0 : panel->floors.low,
			       natural_top(panel) };

	range = range_join(range, seen);
	if (range.low >= range.high)
		range.low = 0;
	return scale_around(range, panel->field->unit);
}

enum ink panel_ink(const struct panel *panel)
{
	switch (panel->field->unit) {
	case UNIT_PERCENT:
		return INK_GREEN;
	case UNIT_BYTES:
		return INK_MAGENTA;
	case UNIT_WATTS:
	case UNIT_JOULES:
		return INK_YELLOW;
	case UNIT_HERTZ:
		return INK_BLUE;
	default:
		return INK_CYAN;
	}
}

const char *panel_ceiling_name(const struct panel *panel)
{
	return panel->rule->ceiling_name;
}

size_t panel_ceiling_id(const struct panel *panel)
{
	return panel->rule->ceiling;
}

const char *panel_unit(const struct panel *panel)
{
	return unit_of(panel)->symbol;
}

const char *panel_quantity(char text[PANEL_TEXT_SIZE], const struct panel *panel,
			   struct range range)
{
	const char *symbol = panel_unit(panel), *blank = *symbol ? " " : "";
	char low[NUMBER_SIZE], high[NUMBER_SIZE];

	unit_format(low, unit_of(panel), range.low);
	unit_format(high, unit_of(panel), range.high);
	if (text_equal(low, high))
		snprintf(text, PANEL_TEXT_SIZE, "%s%s%s", low, blank, symbol);
	else
		snprintf(text, PANEL_TEXT_SIZE, "%s to %s%s%s", low, high, blank, symbol);
	return text;
}

const char *panel_summary(char text[PANEL_TEXT_SIZE], const struct panel *panel,
			  struct time_range span)
{
	const struct range range = series_range(&panel->actual, span);

	if (!range_is_empty(range))
		return panel_quantity(text, panel, range);
	return series_is_empty(&panel->actual) ? value_state_name(panel->latest.state) : "no data";
}

const char *panel_mean(char text[PANEL_TEXT_SIZE], const struct panel *panel,
		       struct time_range span)
{
	const struct range range = series_range(&panel->actual, span);
	char quantity[PANEL_TEXT_SIZE];
	int64_t mean;

	if (range_is_empty(range) ||
	    unit_round(unit_of(panel), range.low) == unit_round(unit_of(panel), range.high))
		return "";
	series_mean(&panel->actual, span, &mean);
	snprintf(text, PANEL_TEXT_SIZE, "mean %.80s",
		 panel_quantity(quantity, panel, (struct range){ mean, mean }));
	return text;
}
