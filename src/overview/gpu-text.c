/* SPDX-License-Identifier: MIT */
#include "overview/gpu-text.h"

#include <inttypes.h>

#include "format/human.h"
#include "format/table-layout.h"
#include "live/health-rules.h"
#include "util/text.h"

#define NEARLY_FULL (90 * PERCENT)
#define FULL (97 * PERCENT)
/* How far below the temperature at which it slows down a GPU is warm, and hot. */
#define WARM_MARGIN (12 * DEGREE)
#define HOT_MARGIN (4 * DEGREE)
#define USUAL_TEMP_LIMIT (95 * DEGREE)

void gpu_text_needs(struct field_set *fields)
{
	static const enum gpu_field shown[] = {
		GPU_INDEX,	  GPU_PCI,    GPU_NAME,	       GPU_TYPE,      GPU_STATE,
		GPU_DRIVER,	  GPU_UTIL,   GPU_MEM_USED,    GPU_MEM_TOTAL, GPU_SYSMEM_USED,
		GPU_SYSMEM_TOTAL, GPU_POWER,  GPU_POWER_LIMIT, GPU_TEMP,      GPU_TEMP_LIMIT,
		GPU_THROTTLE,	  GPU_HEALTH,
	};

	for (size_t i = 0; i < ARRAY_SIZE(shown); i++)
		field_set_add(fields, shown[i]);
}

static void set(struct phrase *phrase, const char *colour, const char *words)
{
	text_copy(phrase->text, sizeof(phrase->text), words);
	phrase->colour = colour;
}

static void note(struct gpu_text *text, const char *colour, const char *words)
{
	if (text->n_notes < NOTE_LIMIT)
		set(&text->notes[text->n_notes++], colour, words);
}

static int64_t whole(const struct value *value, int64_t one)
{
	return unit_round(&(struct unit_info){ .scale = one }, value->number);
}

bool gpu_shares_memory(const struct value *row)
{
	return value_text_is(&row[GPU_TYPE], "integrated") ||
	       (row[GPU_MEM_TOTAL].state == VALUE_UNSUPPORTED && value_ok(&row[GPU_SYSMEM_USED]));
}

static void word_pool(struct phrase *phrase, const struct value *used, const struct value *total)
{
	AUTO(buffer_free) struct buffer words = { 0 };

	if (value_ok(used) && value_is_set(total)) {
		human_add_share(&words, used->number, total->number);
		phrase->fill = value_number((double)used->number / total->number * 100 * PERCENT);
	} else if (value_ok(used)) {
		human_add(&words, UNIT_BYTES, used->number);
	} else if (value_is_set(total)) {
		buffer_add_text(&words, "-/");
		human_add(&words, UNIT_BYTES, total->number);
	} else {
		return;
	}

	const int64_t fill = value_number_or(&phrase->fill, 0);
	set(phrase,
	    fill >= FULL	  ? STYLE_RED
	    : fill >= NEARLY_FULL ? STYLE_YELLOW
				  : NULL,
	    words.data);
}

/* An APU fills the part that firmware reserved and goes on in the shared pool: the larger counts.
 */
static void word_memory(struct gpu_text *text)
{
	const struct value *row = text->row;
	struct phrase own = { 0 }, shared = { 0 };

	word_pool(&own, &row[GPU_MEM_USED], &row[GPU_MEM_TOTAL]);
	if (gpu_shares_memory(row))
		word_pool(&shared, &row[GPU_SYSMEM_USED], &row[GPU_SYSMEM_TOTAL]);

	if (*shared.text &&
	    value_number_or(&row[GPU_SYSMEM_TOTAL], 0) >= value_number_or(&row[GPU_MEM_TOTAL], 0)) {
		text->figures[FIGURE_MEMORY] = shared;
		note(text, STYLE_DIM,
		     *own.text ? PATHF("shared memory, plus %s reserved", own.text)
			       : "shared memory");
	} else if (*own.text) {
		text->figures[FIGURE_MEMORY] = own;
		if (*shared.text)
			note(text, STYLE_DIM, PATHF("plus %s of shared memory", shared.text));
	}
}

static void word_power(struct phrase *phrase, const struct value *power, const struct value *limit)
{
	const struct unit_info watts = { .scale = WATT,
					 .decimals = value_number_or(power, 0) < 10 * WATT };
	char drawn[NUMBER_SIZE] = "-";

	if (value_ok(power))
		unit_format(drawn, &watts, power->number);
	if (value_is_set(limit))
		set(phrase, NULL, PATHF("%s/%" PRId64 " W", drawn, whole(limit, WATT)));
	else if (value_ok(power))
		set(phrase, NULL, PATHF("%s W", drawn));
}

static void word_temp(struct gpu_text *text, bool utf8)
{
	const struct value *temp = &text->row[GPU_TEMP];

	if (!value_ok(temp))
		return;

	const int64_t margin =
		value_number_or(&text->row[GPU_TEMP_LIMIT], USUAL_TEMP_LIMIT) - temp->number;
	set(&text->figures[FIGURE_TEMP],
	    margin <= HOT_MARGIN    ? STYLE_RED
	    : margin <= WARM_MARGIN ? STYLE_YELLOW
				    : NULL,
	    PATHF("%" PRId64 "%sC", whole(temp, DEGREE), utf8 ? "\u00b0" : ""));
	if (margin <= HOT_MARGIN)
		note(text, STYLE_RED, "hot");
}

/* The rules and not the field, since the early view comes before that is filled. */
static void note_faults(struct gpu_text *text)
{
	AUTO(buffer_free) struct buffer causes = { 0 }, words = { 0 };

	FOREACH_HEALTH_RULE(rule) {
		if (!rule->brief || !health_rule_applies(rule, text->row) ||
		    text_has_word(buffer_text(&causes), "+", rule->cause))
			continue;
		buffer_printf(&causes, "%s+", rule->cause);
		buffer_truncate(&words, 0);
		health_word(&words, rule->brief, rule, text->row);
		note(text, rule->level == HEALTH_FAULT ? STYLE_RED : STYLE_YELLOW, words.data);
	}
	if (text->n_notes)
		set(&text->notes[text->n_notes - 1], text->notes[text->n_notes - 1].colour,
		    PATHF("%s; try 'gpuq doctor'", words.data));
}

static void note_throttle(struct gpu_text *text)
{
	const struct value *causes = &text->row[GPU_THROTTLE];

	if (value_ok(causes) && !value_text_is(causes, "none"))
		note(text, text_has_word(causes->text, "+", "thermal") ? STYLE_RED : STYLE_YELLOW,
		     PATHF("throttled: %s", causes->text));
}

void gpu_text_init(struct gpu_text *text, const struct value *row, bool utf8)
{
	const struct value *name = &row[value_ok(&row[GPU_NAME]) ? GPU_NAME : GPU_PCI];

	*text = (struct gpu_text){ .row = row };
	cell_set_text(&text->name, value_ok(name) ? name->text : "", utf8, false);

	note_faults(text);
	if (value_text_is(&row[GPU_STATE], "asleep")) {
		note(text, STYLE_DIM, "asleep; --wake reads it");
		return;
	}
	if (value_ok(&row[GPU_UTIL])) {
		set(&text->figures[FIGURE_LOAD], NULL,
		    PATHF("%" PRId64 "%%", whole(&row[GPU_UTIL], PERCENT)));
		text->figures[FIGURE_LOAD].fill = row[GPU_UTIL];
	}
	word_temp(text, utf8);
	note_throttle(text);
	word_memory(text);
	word_power(&text->figures[FIGURE_POWER], &row[GPU_POWER], &row[GPU_POWER_LIMIT]);

	for (enum figure figure = 0; figure < FIGURE_COUNT; figure++) {
		text->has_figures |= *text->figures[figure].text != '\0';
		if (!*text->figures[figure].text)
			set(&text->figures[figure], STYLE_DIM, "-");
	}
}

void gpu_text_explain_blank(struct gpu_text *text)
{
	if (!text->has_figures && !text->n_notes)
		note(text, STYLE_YELLOW, "no readings; try 'gpuq doctor'");
}
