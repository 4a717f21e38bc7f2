/* SPDX-License-Identifier: MIT */
#include <csv.h>
#include <jansson.h>

#include "format/format.h"
#include "format/table-layout.h"
#include "select/selection.h"
#include "unit.h"
#include "util/text.h"

/* 2026-03-01T12:00:00.250Z */
static const struct stamp stamp = { .time = INT64_C(1772366400250000), .host = "node1" };

/* A format in use, and all that it has printed. */
struct run {
	const struct format *format;
	struct printer printer;
	struct table table;
	struct buffer out;
	bool opened;
};

static struct run start(const char *format, const struct schema *schema, const char *fields)
{
	return (struct run){
		.format = format_require(format),
		.printer = { .schema = schema,
			     .columns = columns_parse(schema, fields, NULL),
			     .terminal.utf8 = true },
		.table = { .schema = schema, .stamp = stamp },
	};
}

static void finish(struct run *run)
{
	if (run->opened && run->format->close)
		run->format->close(&run->printer);
	columns_free(&run->printer.columns);
	table_free(&run->table);
	buffer_free(&run->out);
}

/* Prints the rows added since the last call, and returns all the output so far. */
static const char *print(struct run *run)
{
	AUTO(buffer_free) struct buffer rows = { 0 };

	if (!run->opened && run->format->open)
		run->format->open(&run->printer, &(struct field_set){ 0 });
	run->format->rows(&run->printer, &run->table, &rows);
	if (!run->opened && run->format->header && !run->printer.no_header)
		run->format->header(&run->printer, &run->out);
	run->opened = true;
	buffer_add(&run->out, rows.data, rows.length);
	table_reset(&run->table, &stamp);
	return buffer_text(&run->out);
}

static struct value *add_gpu(struct run *run, int index, int64_t power, const char *name)
{
	struct value *row = table_add_row(&run->table);

	row[GPU_INDEX] = value_number(index);
	row[GPU_POWER] = value_number(power);
	row[GPU_NAME] = table_text(&run->table, name);
	return row;
}

static struct value *add_client(struct run *run, int pid, const char *command)
{
	struct value *row = add_gpu(run, 0, WATT, "GPU");

	row[CLIENT_PID] = value_number(pid);
	row[CLIENT_COMM] = row[CLIENT_COMMAND] = table_text(&run->table, command);
	return row;
}

static void assert_contains(const char *text, const char *part)
{
	if (!strstr(text, part))
		fail_msg("no '%s' in:\n%s", part, text);
}

TEST(stream_columns_stay_put_as_values_grow)
{
	AUTO(finish) struct run run = start("table", client_schema(), "pid,mem.used,comm,util");

	run.printer.stream = run.printer.exact_bytes = true;
	add_client(&run, 7, "a")[CLIENT_MEM_USED] = value_number(0);
	print(&run);
	add_client(&run, 4194304, "trainer")[CLIENT_MEM_USED] = value_number(INT64_C(192) << 30);
	assert_string_equal(print(&run), "    PID   MEM.USED[B] COMM      UTIL[%]\n"
					 "      7             0 a               -\n"
					 "4194304  206158430208 trainer         -\n");
}

TEST(overlong_text_in_a_pipe_is_kept_and_later_columns_catch_up)
{
	AUTO(finish) struct run run = start("table", client_schema(), "comm,util,pid");

	run.printer.stream = run.printer.no_header = true;
	add_client(&run, 1, "a");
	print(&run);
	add_client(&run, 2, "twelve bytes");
	assert_string_equal(print(&run), "a               -       1\n"
					 "twelve_bytes    -       2\n");
}

TEST(wide_and_combining_characters_line_up)
{
	AUTO(finish) struct run run = start("table", client_schema(), "comm,pid");

	if (utf8_char_width(0x8a13) != 2)
		skip(); /* this C library has no C.UTF-8 locale */
	add_client(&run, 1, "\u8a13\u7df4\u3000");
	add_client(&run, 2, "cafe\u0301");
	assert_string_equal(print(&run), "COMM  PID\n\u8a13\u7df4_   1\ncafe\u0301    2\n");
}

TEST(terminal_cuts_the_widest_text_and_never_a_number)
{
	AUTO(finish) struct run run = start("table", gpu_schema(), "name,power");

	run.printer.terminal.width = 20;
	add_gpu(&run, 0, 41250000, "Radeon RX 6900 XT");
	assert_string_equal(print(&run), "NAME           POWER\n"
					 "                   W\n"
					 "Radeon RX \u2026    41.25\n");
}

TEST(terminal_shortens_times_before_it_cuts_text)
{
	AUTO(finish) struct run run = start("table", gpu_schema(), "time,name");

	run.printer.terminal.width = 30;
	add_gpu(&run, 0, 0, "Radeon RX 6900 XT");
	assert_string_equal(print(&run), "TIME         NAME\n12:00:00.250 Radeon RX 6900 XT\n");
}

TEST(terminal_too_narrow_for_any_table_gets_a_field_a_line)
{
	AUTO(finish) struct run run = start("table", gpu_schema(), "index,power,temp,name");

	run.printer.terminal.width = 20;
	add_gpu(&run, 0, 41250000, "Radeon RX 6900 XT");
	add_gpu(&run, 1, 0, "Arc");
	assert_string_equal(print(&run), "INDEX    0\nPOWER[W] 41.25\nTEMP[C]  -\n"
					 "NAME     Radeon RX\n         6900 XT\n\n"
					 "INDEX    1\nPOWER[W] 0.00\nTEMP[C]  -\nNAME     Arc\n");
}

TEST(such_a_list_has_rows_side_by_side_as_they_fit)
{
	AUTO(finish) struct run run = start("table", gpu_schema(), "index,power,temp,name");

	run.printer.terminal.width = 23;
	add_gpu(&run, 0, 41250000, "Radeon");
	add_gpu(&run, 1, 0, "Arc");
	add_gpu(&run, 2, 100 * WATT, "H100");
	assert_string_equal(print(&run),
			    "INDEX    0       1\nPOWER[W] 41.25   0.00\n"
			    "TEMP[C]  -       -\nNAME     Radeon  Arc\n\n"
			    "INDEX    2\nPOWER[W] 100.00\nTEMP[C]  -\nNAME     H100\n");
}

TEST(terminal_wraps_sentences_instead_of_cutting_them)
{
	static const struct field fields[SAMPLE_FIELD_COUNT + 2] = {
#define FIELD FIELD_INITIALIZER
#include "model/sample-fields.def"
#include "util/utf8.h"
		{ "check", TYPE_TEXT, .role = ROLE_KEY },
		{ "remedy", TYPE_TEXT, .role = ROLE_LABEL },
	};
	static const struct schema schema = { .name = "doctor",
					      .fields = fields,
					      .n_fields = ARRAY_SIZE(fields) };
	AUTO(finish) struct run run = start("table", &schema, "check,remedy");
	struct value *row = table_add_row(&run.table);

	run.printer.terminal.width = 26;
	row[SAMPLE_FIELD_COUNT] = value_text("node");
	row[SAMPLE_FIELD_COUNT + 1] = value_text("join the group render and log in again");
	assert_string_equal(print(&run), "CHECK REMEDY\nnode  join the group\n"
					 "      render and log in\n      again\n");
}

TEST(json_numbers_are_rounded_and_have_no_exponent)
{
	AUTO(finish)
	struct run run = start("jsonl", gpu_schema(), "power,energy,temp,util,time.unix");
	struct value *row = add_gpu(&run, 0, 41254999, "");

	row[GPU_ENERGY] = value_number(INT64_MAX);
	row[GPU_TEMP] = value_number(-5000);
	row[GPU_UTIL] = value_number(33333);
	add_gpu(&run, 1, 0, "")[GPU_ENERGY] = value_number(1000);
	assert_string_equal(
		print(&run),
		"{\"power\":41.25,\"energy\":9223372036854.78,\"temp\":-5,\"util\":33.3,\"time.unix\":1772366400.25}\n"
		"{\"power\":0.0,\"energy\":0.001,\"temp\":null,\"util\":null,\"time.unix\":1772366400.25}\n");
}

TEST(csv_disarms_formulas_but_not_negative_numbers)
{
	AUTO(finish) struct run run = start("csv", gpu_schema(), "name,temp");

	add_gpu(&run, 0, 0, "=1+1")[GPU_TEMP] = value_number(-5000);
	add_gpu(&run, 0, 0, "-bash");
	add_gpu(&run, 0, 0, "\t@SUM(1,2)");
	add_gpu(&run, 0, 0, "a=b");
	assert_string_equal(print(&run), "name,temp\n'=1+1,-5\n'-bash,\n\"' @SUM(1,2)\",\na=b,\n");
}

TEST(prometheus_keeps_every_digit_in_base_units)
{
	AUTO(finish)
	struct run run =
		start("prometheus", gpu_schema(), "util,mem.used,energy,voltage,freq,fan.rpm,time");
	struct value *row = add_gpu(&run, 3, 0, "");

	row[GPU_UTIL] = value_number(12345);
	row[GPU_MEM_USED] = value_number(MEBIBYTE + 1);
	row[GPU_ENERGY] = value_number(INT64_MAX);
	row[GPU_VOLTAGE] = value_number(850);
	row[GPU_FREQ] = value_number(1850 * MEGAHERTZ);
	row[GPU_FAN_RPM] = value_number(900);

	const char *text = print(&run);
	assert_contains(text, "\ngpuq_util_ratio{index=\"3\"} 0.12345\n");
	assert_contains(text, "\ngpuq_mem_used_bytes{index=\"3\"} 1048577\n");
	assert_contains(text, "\n# TYPE gpuq_energy_joules_total counter\n"
			      "gpuq_energy_joules_total{index=\"3\"} 9223372036854.775807\n");
	assert_contains(text, "\ngpuq_voltage_volts{index=\"3\"} 0.85\n");
	assert_contains(text, "\ngpuq_freq_hertz{index=\"3\"} 1850000000\n");
	assert_contains(text, "\ngpuq_fan_rpm{index=\"3\"} 900\n");
	assert_contains(text, "\ngpuq_time_seconds{index=\"3\"} 1772366400.25\n");
}

TEST(rows_with_equal_keys_get_series_of_their_own)
{
	AUTO(finish) struct run metrics = start("prometheus", client_schema(), "gpu.power");
	AUTO(finish) struct run points = start("influx", client_schema(), "comm");

	for (int i = 0; i < 3; i++) {
		add_client(&metrics, i % 2, "a");
		add_client(&points, i % 2, "a");
	}
	assert_contains(print(&metrics),
			"gpuq_client_gpu_power_watts{index=\"0\",pid=\"0\"} 1\n"
			"gpuq_client_gpu_power_watts{index=\"0\",pid=\"1\"} 1\n"
			"gpuq_client_gpu_power_watts{index=\"0\",pid=\"0\",row=\"2\"} 1\n");
	assert_contains(print(&points), "\ngpuq_client,host=node1,index=0,pid=0,row=2 comm=");
}

TEST(influx_escapes_tags_and_strings_each_in_their_way)
{
	AUTO(finish) struct run run = start("influx", client_schema(), "command");

	field_set_add(&run.printer.groups, CLIENT_COMM);
	run.printer.only_groups = true;
	add_client(&run, 1, "a b,c=\"d\\e\\");
	assert_string_equal(print(&run), "gpuq_client,host=node1,comm=a\\ b\\,c\\=\"d\\e\uFFFD "
					 "command=\"a b,c=\\\"d\\\\e\\\\\" 1772366400250000000\n");
}

TEST(influx_row_without_values_is_still_a_point)
{
	AUTO(finish) struct run run = start("influx", client_schema(), "pid,util");

	add_client(&run, 1, "a")[SAMPLE_TIME] = value_missing(VALUE_UNSUPPORTED);
	assert_string_equal(print(&run), "gpuq_client,host=node1,index=0,pid=1 present=true\n");
}

static const char *random_text(struct buffer *text, unsigned int *seed)
{
	static const char pieces[][4] = { "a",	  " ",	  ",",	    "\"",     "'",	 "\\",
					  "=",	  "\n",	  "\033",   "\xf8",   "\u00e9",	 "\u8a13",
					  "\x7f", "word", "\u0301", "\u00a0", "\xc2\x9b" };

	buffer_truncate(text, 0);
	for (int n = rand_r(seed) % 30; n > 0; n--) {
		const char *piece = pieces[rand_r(seed) % ARRAY_SIZE(pieces)];

		buffer_add(text, piece, strnlen(piece, sizeof(pieces[0])));
	}
	return buffer_text(text);
}

static void keep_cell(void *cell, size_t length, void *context)
{
	struct buffer *cells = context;

	buffer_add(cells, cell, length);
	buffer_add_char(cells, '\n');
}

TEST(any_text_comes_back_from_csv_and_json)
{
	AUTO(buffer_free) struct buffer text = { 0 };

	for (unsigned int round = 0, seed = 1; round < 2000; round++) {
		AUTO(finish) struct run csv = start("csv", client_schema(), "comm,pid");
		AUTO(finish) struct run json = start("jsonl", client_schema(), "comm");
		AUTO(buffer_free) struct buffer cells = { 0 }, expected = { 0 };
		const char *clean =
			add_client(&csv, 7, random_text(&text, &seed))[CLIENT_COMM].text;
		struct csv_parser parser;

		add_client(&json, 7, clean);
		json_auto_t *object = json_loads(print(&json), 0, NULL);
		assert_string_equal(json_string_value(json_object_get(object, "comm")), clean);

		buffer_printf(&expected, "comm\npid\n%s%s\n7\n",
			      clean[strspn(clean, " ")] == '=' ? "'" : "", clean);
		print(&csv);
		assert_int_equal(csv_init(&parser, CSV_STRICT), 0);
		csv_parse(&parser, csv.out.data, csv.out.length, keep_cell, NULL, &cells);
		csv_free(&parser);
		assert_string_equal(cells.data, expected.data);
	}
}

TEST(any_text_leaves_awk_its_columns_in_plain_ascii)
{
	AUTO(buffer_free) struct buffer text = { 0 };

	for (unsigned int round = 0, seed = 2; round < 2000; round++) {
		AUTO(finish) struct run run = start("table", client_schema(), "comm,command,pid");
		char pid[8] = "";

		run.printer.no_header = true;
		run.printer.terminal.utf8 = false;
		add_client(&run, 7, random_text(&text, &seed));
		assert_int_equal(sscanf(print(&run), "%*s %*s %7s", pid), 1);
		assert_string_equal(pid, "7");
		assert_int_equal(text_plain_length(run.out.data, run.out.length),
				 run.out.length - 1);
	}
}

TEST(any_text_fits_any_terminal)
{
	AUTO(buffer_free) struct buffer text = { 0 };

	for (unsigned int round = 0, seed = 3; round < 2000; round++) {
		AUTO(finish)
		struct run run = start("table", client_schema(), "comm,pid,util,command");

		run.printer.terminal.width = 16 + rand_r(&seed) % 70;
		run.printer.terminal.utf8 = round % 2;
		run.printer.stream = round % 3;
		for (int sample = 0; sample <= run.printer.stream; sample++) {
			for (int rows = rand_r(&seed) % 4; rows > 0; rows--)
				add_client(&run, 1 + rand_r(&seed) % 4194304,
					   random_text(&text, &seed));
			print(&run);
		}
		for (char *rest = run.out.data, *line; (line = strsep(&rest, "\n"));)
			assert_in_range(utf8_width(line, strlen(line)), 0,
					run.printer.terminal.width);
	}
}

TEST(each_log_format_knows_its_own_rows_and_no_others)
{
	static const char *const names[] = { "table", "csv", "json", "jsonl", "kv" };

	for (size_t i = 0; i < 2 * ARRAY_SIZE(names); i++) {
		AUTO(finish) struct run run = start(names[i / 2], gpu_schema(), "time,power,name");

		run.printer.no_header = i % 2;
		add_gpu(&run, 0, WATT, "it's \"a\", b");
		print(&run);
		*strchr(run.out.data, '\n') = '\0';
		for (size_t j = 0; j < ARRAY_SIZE(names); j++) {
			AUTO(finish)
			struct run same = start(names[j], gpu_schema(), "time,power,name");
			AUTO(finish)
			struct run more = start(names[j], gpu_schema(), "time,power,temp,name");
			AUTO(finish) struct run fewer = start(names[j], gpu_schema(), "time,power");

			same.printer.no_header = more.printer.no_header = i % 2;
			fewer.printer.no_header = i % 2;
			assert_int_equal(same.format->match(&same.printer, run.out.data),
					 j == i / 2 ? LOG_SAME : LOG_OTHER);
			assert_int_equal(more.format->match(&more.printer, run.out.data),
					 LOG_OTHER);
			assert_int_equal(fewer.format->match(&fewer.printer, run.out.data),
					 LOG_OTHER);
		}
	}
}

/* A kind of row that only this file knows, and that starts with a GPU's identity. */
enum { PORT_NUMBER = GPU_IDENTITY_END, PORT_DRAW, PORT_FIELD_COUNT };
static const struct field port_fields[PORT_FIELD_COUNT] = {
#include "model/sample-fields.def"

#include "model/identity-fields.def"
	{ "port", TYPE_NUMBER, .role = ROLE_KEY },
	{ "draw", TYPE_NUMBER, UNIT_WATTS, .role = ROLE_GAUGE },
};

TEST(a_new_kind_of_row_needs_only_its_schema)
{
	static const struct schema schema = { .name = "port",
					      .fields = port_fields,
					      .n_fields = PORT_FIELD_COUNT,
					      .n_gpu_fields = GPU_IDENTITY_END };
	AUTO(finish) struct run run = start("prometheus", &schema, "draw");
	struct selection *by_gpu = selection_new(
		&schema, &(struct selection_spec){ .group_by = "index", .limit = -1 });

	for (int port = 0; port < 2; port++) {
		struct value *row = table_add_row(&run.table);

		row[GPU_INDEX] = value_number(3);
		row[PORT_NUMBER] = value_number(port);
		row[PORT_DRAW] = value_number((port + 1) * WATT);
	}
	assert_int_equal(table_row(selection_apply(by_gpu, &run.table), 0)[PORT_DRAW].number,
			 3 * WATT);
	assert_non_null(strstr(print(&run), "\ngpuq_port_draw_watts{index=\"3\",port=\"1\"} 2\n"));
	selection_free(by_gpu);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(stream_columns_stay_put_as_values_grow),
		cmocka_unit_test(overlong_text_in_a_pipe_is_kept_and_later_columns_catch_up),
		cmocka_unit_test(wide_and_combining_characters_line_up),
		cmocka_unit_test(terminal_cuts_the_widest_text_and_never_a_number),
		cmocka_unit_test(terminal_shortens_times_before_it_cuts_text),
		cmocka_unit_test(terminal_too_narrow_for_any_table_gets_a_field_a_line),
		cmocka_unit_test(such_a_list_has_rows_side_by_side_as_they_fit),
		cmocka_unit_test(terminal_wraps_sentences_instead_of_cutting_them),
		cmocka_unit_test(json_numbers_are_rounded_and_have_no_exponent),
		cmocka_unit_test(csv_disarms_formulas_but_not_negative_numbers),
		cmocka_unit_test(prometheus_keeps_every_digit_in_base_units),
		cmocka_unit_test(rows_with_equal_keys_get_series_of_their_own),
		cmocka_unit_test(influx_escapes_tags_and_strings_each_in_their_way),
		cmocka_unit_test(influx_row_without_values_is_still_a_point),
		cmocka_unit_test(any_text_comes_back_from_csv_and_json),
		cmocka_unit_test(any_text_leaves_awk_its_columns_in_plain_ascii),
		cmocka_unit_test(any_text_fits_any_terminal),
		cmocka_unit_test(each_log_format_knows_its_own_rows_and_no_others),
		cmocka_unit_test(a_new_kind_of_row_needs_only_its_schema),
	};

	setenv("TZ", "UTC", 1);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
