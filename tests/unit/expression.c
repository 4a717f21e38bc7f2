/* SPDX-License-Identifier: MIT */
#include "unit.h"

#include <time.h>

#include "select/expression.h"
#include "util/buffer.h"
#include "util/clock.h"
#include "util/text.h"

static struct value row[CLIENT_FIELD_COUNT];

static struct verdict verdict_in(const struct schema *schema, const char *text)
{
	struct expression_fault fault;
	struct expression *expression = expression_parse(schema, text, &fault);
	struct verdict verdict;

	if (!expression)
		fail_msg("%s: %s", text, fault.text);
	verdict = expression_evaluate(expression, row);
	expression_free(expression);
	return verdict;
}

#define assert_truth(text, expected) \
	assert_int_equal(verdict_in(gpu_schema(), text).truth, expected)
#define assert_holds(text) assert_truth(text, TRUTH_TRUE)
#define assert_fails(text) assert_truth(text, TRUTH_FALSE)
#define assert_unknown(text) assert_truth(text, TRUTH_UNKNOWN)

static void assert_fault(const char *text, size_t offset, const char *part)
{
	struct expression_fault fault;

	if (expression_parse(gpu_schema(), text, &fault))
		fail_msg("%s was accepted", text);
	if (fault.offset != offset || !strstr(fault.text, part))
		fail_msg("%s: at %zu: %s", text, fault.offset, fault.text);
}

static int clear_row(UNUSED void **state)
{
	memset(row, 0, sizeof(row));
	row[GPU_INDEX] = value_number(1);
	return 0;
}

TEST(test_numbers_compare_as_they_are_printed)
{
	row[GPU_POWER] = value_number(41254000);
	row[GPU_TEMP] = value_number(84960);
	row[GPU_MEM_USED] = value_number(811 * MEBIBYTE + 1);
	assert_holds("power = 41.25");
	assert_fails("power > 41.25");
	assert_fails("power = 41.254");
	assert_fails("temp < 85");
	assert_holds("mem.used = 812");
}

TEST(test_bytes_and_kilobytes_compare_exactly)
{
	row[GPU_MEM_USED] = value_number(4096);
	assert_holds("mem.used = 4096B and mem.used = 4KiB and mem.used < 5kB");
	assert_holds("mem.used = 1MiB");
}

TEST(test_units_scale_the_number)
{
	row[GPU_MEM_FREE] = value_number(20480 * MEBIBYTE);
	row[GPU_ENERGY] = value_number(1800000 * JOULE);
	row[GPU_FREQ] = value_number(1850 * MEGAHERTZ);
	row[GPU_TEMP] = value_number(-5 * DEGREE);
	row[SAMPLE_ELAPSED] = value_number(90 * SECOND);
	assert_holds("mem.free = 20GiB and mem.free = 20 gib and mem.free = 20G");
	assert_holds("mem.free > 21GB and mem.free < '22 GB'");
	assert_holds("energy = .5kWh and energy = 1.8MJ and energy > 1.8mJ");
	assert_holds("freq = 1.85GHz and elapsed = 1.5m");
	assert_holds("temp = -5°C and temp > -5.00001 and temp < -4.99999C");
}

TEST(test_a_fraction_is_never_rounded_onto_a_count)
{
	assert_fails("index = 1.4 or index = 0.6 or index >= 1.0000000000000000000001");
	assert_holds("index < 1.4 and index > 0.6 and index = 1.000");
}

TEST(test_two_fields_of_one_unit_compare)
{
	row[GPU_TEMP] = value_number(60 * DEGREE);
	assert_unknown("temp < temp.limit");
	row[GPU_TEMP_LIMIT] = value_number(60010);
	assert_holds("temp = temp.limit");
	assert_fault("temp < power", 7, "same unit");
}

TEST(test_times_compare_in_any_zone)
{
	row[SAMPLE_TIME] = value_number(INT64_C(1740839400250999));
	assert_holds("time = 2025-03-01T14:30:00.250Z and time = 2025-03-01T15:30:00.25+01:00");
	setenv("TZ", "XXX5", 1);
	tzset();
	assert_holds("time > '2025-03-01 09:30' and time < 2025-03-01T09:31 and time > 2025-03-01");
	assert_fault("time > 2025-02-30", 7, "not a time");
	assert_fault("time > 12", 7, "not a time");
}

TEST(test_text_is_bare_or_in_either_quote)
{
	row[GPU_NAME] = value_text("it's (a) \"GPU\"");
	row[GPU_VENDOR] = value_text("amd");
	row[GPU_PCI] = value_text("0000:0a:00.0");
	assert_holds("name = 'it''s (a) \"GPU\"' and name = \"it's (a) \"\"GPU\"\"\"");
	assert_holds("(vendor=amd)AND(VENDOR == AMD) and vendor != '' and pci = 0A:00.0");
	assert_holds("name ~ '\\(a\\)' and name ~ ^it and name !~ gpu");
}

TEST(test_versions_compare_by_their_numbers)
{
	row[GPU_DRIVER_VERSION] = value_text("535.104.05");
	assert_holds("driver_version > 535.54.03 and driver.version < 1000");
}

TEST(test_has_takes_whole_members)
{
	row[GPU_THROTTLE_DETAIL] = value_text("pl1+sw_power_cap");
	assert_holds("throttle.detail has pl1 and throttle.detail has sw_power_cap+pl1");
	assert_fails("throttle.detail has pl or throttle.detail has power");
	assert_holds("throttle.detail = sw_power_cap+pl1 and throttle.detail != pl1");
}

TEST(test_a_missing_value_is_neither_true_nor_false)
{
	assert_unknown("temp < 85");
	assert_unknown("not temp < 85");
	assert_unknown("not throttle has thermal");
	assert_unknown("name != x and index = 1");
	assert_fails("temp < 85 and index = 0");
	assert_holds("temp < 85 or index = 1");
	assert_holds("temp is missing and index is not missing");
}

TEST(test_the_cause_is_a_value_that_mattered)
{
	row[GPU_TEMP] = value_missing(VALUE_ASLEEP);
	assert_int_equal(verdict_in(gpu_schema(), "fan > 1 and temp < 85").field, GPU_TEMP);
	assert_int_equal(verdict_in(gpu_schema(), "temp < 85 and index = 0 or fan > 1").reason,
			 VALUE_UNSUPPORTED);
}

TEST(test_a_client_row_tells_its_own_figure_from_its_gpus)
{
	row[GPU_UTIL] = value_number(90 * PERCENT);
	row[CLIENT_UTIL] = value_number(10 * PERCENT);
	assert_int_equal(verdict_in(client_schema(), "util = 10% and gpu.util = 90").truth,
			 TRUTH_TRUE);
}

TEST(test_a_fault_is_placed_and_named)
{
	assert_fault("", 0, "expected a field");
	assert_fault("util > 1 and tmep < 85", 13, "did you mean 'temp'");
	assert_fault("temp", 4, "expression ends");
	assert_fault("temp => 85", 5, "one of =");
	assert_fault("temp <", 6, "expected a value");
	assert_fault("temp < hot", 7, "is a number");
	assert_fault("temp < 85W", 7, "which takes C");
	assert_fault("temp < 85 W", 10, "expected 'and' or 'or'");
	assert_fault("power < 1MW", 8, "no unit of power");
	assert_fault("index < 1e3", 8, "takes no unit");
	assert_fault("mem.free > 9999999999TiB", 11, "too large");
	assert_fault("temp < 85 && util > 1", 10, "expected 'and' or 'or'");
	assert_fault("not (temp < 85", 4, "never closed");
	assert_fault("temp < 85)", 9, "not ')'");
	assert_fault("name = 'x", 7, "never closed");
	assert_fault("name = and temp < 85", 7, "expected a value");
	assert_fault("name has x", 5, "for sets");
	assert_fault("temp ~ 8", 5, "for text");
	assert_fault("throttle > none", 9, "no order");
	assert_fault("state is asleep", 9, "'missing'");
	assert_fault("name ~ '[a'", 7, "bad regular expression");
	assert_fault("partition.gi = 1", 0, "unknown field");
}

TEST(test_length_and_depth_are_limited)
{
	AUTO(buffer_free) struct buffer text = { 0 };

	buffer_repeat(&text, '(', EXPRESSION_DEPTH_LIMIT + 1);
	buffer_add_text(&text, "index=1");
	buffer_repeat(&text, ')', EXPRESSION_DEPTH_LIMIT);
	assert_holds(text.data + 1);
	assert_fault(text.data, EXPRESSION_DEPTH_LIMIT, "limit of 32");

	buffer_truncate(&text, 0);
	while (text.length < EXPRESSION_LENGTH_LIMIT - 20)
		buffer_add_text(&text, "index=0 or ");
	buffer_add_text(&text, "index=1");
	buffer_repeat(&text, ' ', EXPRESSION_LENGTH_LIMIT - text.length);
	assert_holds(text.data);
	buffer_add_char(&text, ' ');
	assert_fault(text.data, EXPRESSION_LENGTH_LIMIT, "limit of 4096");
}

TEST(test_patterns_that_would_take_for_ever_are_refused)
{
	assert_fault("name ~ '((a{255}){255}){255}'", 7, "limit of 2048");
	assert_fault("name ~ a++++++++++++++++++++++++", 7, "limit of 2048");
	assert_fault("name ~ 'a{1\\,9999}'", 7, "braces");
	assert_fault("name ~ a{2000} or name ~ b{2000}", 25, "those before it");
	assert_fault("name ~ '(\\b|\\B|^|$){30}'", 7, "limit of 6");
	assert_fault("name ~ '(a*)\\1b'", 7, "back-references");
	assert_fault("name ~ '(a{0,200}|b)*'", 7, "can be empty");

	row[GPU_NAME] = value_text("RTX 4090 [a{9999}]");
	assert_holds("name ~ '^(RTX|GTX) [[:digit:]]{3,4}( .*)?$' and name ~ '[]{9999}]'");
	assert_fails("name ~ '^a$|^b$|^c$|^d$|^e$|^f$|^g$|^h$|(x+)*y'");
}

/* The model reads the printed text as a person would, and takes a half for "unknown". */
static const enum gpu_field modelled[] = { GPU_TEMP, GPU_POWER, GPU_MEM_USED, GPU_FREQ };

static unsigned int roll(unsigned int sides)
{
	static unsigned int seed = 20250301;

	return (unsigned int)rand_r(&seed) % sides;
}

static double model_comparison(struct buffer *text)
{
	static const char *const signs[] = { "<", "<=", "=", "!=", ">=", ">" };
	const enum gpu_field id = modelled[roll(ARRAY_SIZE(modelled))];
	const struct field *field = &gpu_schema()->fields[id];
	const struct unit_info *unit = unit_of_field(field, false);
	const unsigned int sign = roll(ARRAY_SIZE(signs) + 1);
	const double b = (roll(17) - 8.0) / 4;
	const char *blank = roll(2) ? " " : "";
	char printed[NUMBER_SIZE];

	if (sign == ARRAY_SIZE(signs)) {
		buffer_printf(text, "%s is missing", field->name);
		return !value_ok(&row[id]);
	}
	buffer_printf(text, "%s%s%s%s%g%s", field->name, blank, signs[sign], blank, b,
		      roll(2) ? unit->symbol : "");
	if (!value_ok(&row[id]))
		return 0.5;
	unit_format(printed, unit, row[id].number);

	const double a = strtod(printed, NULL);
	const bool results[] = { (a < b), (a <= b), (a == b), (a != b), (a >= b), (a > b) };

	return results[sign];
}

/* Writes parentheses only where an operator that binds as tightly as CONTEXT needs them. */
static double model(struct buffer *text, unsigned int depth, unsigned int context)
{
	enum { OR, AND, NOT, COMPARISON };
	const unsigned int kind = depth ? roll(COMPARISON + 1) : COMPARISON;
	const bool wrapped = kind < context || roll(8) == 0;
	double result;

	buffer_add_text(text, wrapped ? "(" : "");
	if (kind == COMPARISON) {
		result = model_comparison(text);
	} else if (kind == NOT) {
		buffer_add_text(text, "not ");
		result = 1 - model(text, depth - 1, kind);
	} else {
		const double left = model(text, depth - 1, kind);

		buffer_add_text(text, kind == OR ? " or " : " and ");
		result = model(text, depth - 1, kind);
		result = kind == OR ? MAX(left, result) : MIN(left, result);
	}
	buffer_add_text(text, wrapped ? ")" : "");
	return result;
}

/* Near the model's quarters, so that rounding often decides. */
static void randomize_row(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(modelled); i++) {
		const enum unit unit = gpu_schema()->fields[modelled[i]].unit;
		const int64_t scale = unit_info(unit, false)->scale;
		const int64_t quarters = (int64_t)roll(17) - 8;
		const int64_t nudge = ((int64_t)roll(15) - 7) * scale / 1000;

		row[modelled[i]] = roll(4) ? value_number(quarters * scale / 4 + nudge)
					   : value_missing(VALUE_DENIED);
	}
}

TEST(test_random_expressions_agree_with_a_model)
{
	AUTO(buffer_free) struct buffer text = { 0 };
	unsigned int seen[TRUTH_TRUE + 1] = { 0 };

	for (unsigned int i = 0; i < 20000; i++) {
		randomize_row();
		buffer_truncate(&text, 0);

		const enum truth expected = (enum truth)(2 * model(&text, roll(6), 0));

		if (verdict_in(gpu_schema(), text.data).truth != expected)
			fail_msg("round %u: %s should be %d", i, text.data, expected);
		seen[expected]++;
	}
	for (size_t i = 0; i < ARRAY_SIZE(seen); i++)
		assert_true(seen[i] > 2000);
}

#define CASE(name) cmocka_unit_test_setup(name, clear_row)

int main(void)
{
	const struct CMUnitTest tests[] = {
		CASE(test_numbers_compare_as_they_are_printed),
		CASE(test_bytes_and_kilobytes_compare_exactly),
		CASE(test_units_scale_the_number),
		CASE(test_a_fraction_is_never_rounded_onto_a_count),
		CASE(test_two_fields_of_one_unit_compare),
		CASE(test_times_compare_in_any_zone),
		CASE(test_text_is_bare_or_in_either_quote),
		CASE(test_versions_compare_by_their_numbers),
		CASE(test_has_takes_whole_members),
		CASE(test_a_missing_value_is_neither_true_nor_false),
		CASE(test_the_cause_is_a_value_that_mattered),
		CASE(test_a_client_row_tells_its_own_figure_from_its_gpus),
		CASE(test_a_fault_is_placed_and_named),
		CASE(test_length_and_depth_are_limited),
		CASE(test_patterns_that_would_take_for_ever_are_refused),
		CASE(test_random_expressions_agree_with_a_model),
	};

	return cmocka_run_group_tests_name("expression", tests, NULL, NULL);
}
