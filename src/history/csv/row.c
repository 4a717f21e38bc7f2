/* SPDX-License-Identifier: MIT */
#include "history/csv/row.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <strings.h>

#include "history/csv/ambiguity.h"
#include "model/gpu.h"
#include "model/throttle.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/parse.h"
#include "util/text.h"

#define TEXT_LIMIT (3 * 4096) /* a command of nothing but replacement characters */
#define ELAPSED_LIMIT (36500 * DAY)

struct row_reader {
	struct log_row *row;
	struct value *values;
	const char *missing;
	uint64_t reasons;
	uint64_t reasons_told; /* the reasons that the row has a column for */
};

/* VALUE_OK for a cell that claims to hold something. */
static enum value_state absence_in(const char *text, bool is_text)
{
	static const struct {
		char text[48];
		enum value_state reason;
		bool numbers_only;
	} absences[] = {
		{ "", VALUE_UNSUPPORTED, false },
		{ "[N/A]", VALUE_UNSUPPORTED, false },
		{ "N/A", VALUE_UNSUPPORTED, false },
		{ "#N/A", VALUE_UNSUPPORTED, false },
		{ "[Not Supported]", VALUE_UNSUPPORTED, false },
		{ "[Not Found]", VALUE_UNSUPPORTED, false },
		{ "[Function Not Found]", VALUE_UNSUPPORTED, false },
		{ "[Requested functionality has been deprecated]", VALUE_UNSUPPORTED, false },
		{ "[Insufficient Permissions]", VALUE_DENIED, false },
		{ "[Unknown Error]", VALUE_INVALID, false },
		{ "[GPU is lost]", VALUE_LOST, false },
		{ "[GPU requires reset]", VALUE_INVALID, false },
		{ "-", VALUE_UNSUPPORTED, true },
		{ "NA", VALUE_UNSUPPORTED, true },
		{ "NaN", VALUE_UNSUPPORTED, true },
		{ "null", VALUE_UNSUPPORTED, true },
		{ "ERR!", VALUE_INVALID, true },
	};

	if (*text >= '0' && *text <= '9')
		return VALUE_OK;
	for (size_t i = 0; i < ARRAY_SIZE(absences); i++)
		if (!(is_text && absences[i].numbers_only) &&
		    strcasecmp(text, absences[i].text) == 0)
			return absences[i].reason;
	/* nvidia-smi puts any of NVML's errors in brackets. */
	return !is_text && *text == '[' && strchr(text, ']') ? VALUE_INVALID : VALUE_OK;
}

static struct value keep_text(struct row_reader *reader, const char *text)
{
	/* gpuq's guard against a spreadsheet running the text as a formula. */
	if (*text == '\'') {
		const char first = text[1 + strspn(text + 1, " ")];

		text += first && strchr("=+-@", first);
	}
	return table_bytes(&reader->row->table, text, strnlen(text, TEXT_LIMIT));
}

/* A summary goes by these words: a throttle of "None" must not count as one. */
static struct value keep_word(struct row_reader *reader, const char *text)
{
	char word[THROTTLE_CAUSES_SIZE];

	if (!text_copy(word, sizeof(word), text))
		return keep_text(reader, text);
	for (char *at = word; *at; at++)
		*at = (char)tolower((unsigned char)*at);
	return keep_text(reader, word);
}

static int read_flag(const char *text, const char *yes, const char *no)
{
	if (strcasecmp(text, yes) == 0 || text_equal(text, "1"))
		return 1;
	return strcasecmp(text, no) == 0 || text_equal(text, "0") ? 0 : -EINVAL;
}

static int read_reason(struct row_reader *reader, const struct column *column, const char *text)
{
	uint64_t mask = 0;

	if (column->form == FORM_REASON_MASK) {
		if (parse_hex(text, &mask) < 0)
			return -EINVAL;
		reader->reasons_told = UINT64_MAX;
	} else {
		const int active = read_flag(text, "Active", "Not Active");

		if (active < 0)
			return active;
		mask = active ? column->reason : 0;
		reader->reasons_told |= column->reason;
	}
	reader->reasons |= mask;
	return 0;
}

/* Identity that nvidia-smi spells otherwise. Returns false if TEXT is no such thing. */
static bool respell(enum cell_form form, const char *text, char spelled[PCI_ADDRESS_SIZE])
{
	struct pci_address address;
	struct written_number written;
	int64_t tenths;
	uint64_t id;

	if (form == FORM_PCI_ADDRESS)
		return pci_address_parse(text, &address) && pci_address_format(spelled, &address);
	if (form == FORM_DEVICE_ID)
		return parse_hex(text, &id) == 0 && id <= UINT32_MAX &&
		       snprintf(spelled, PCI_ADDRESS_SIZE, "%04" PRIx64 ":%04" PRIx64, id & 0xffff,
				id >> 16) > 0;
	return written_number_scan(text, &written) && !*written.unit &&
	       written_number_value(&written, '.', 10, &tenths) == 0 &&
	       snprintf(spelled, PCI_ADDRESS_SIZE, "sm_%" PRId64, tenths) > 0;
}

/* A log holds whatever its writer was told, sentinels too. */
static bool is_possible(const struct field *field, const struct column *column, int64_t number)
{
	if (column->field == SAMPLE_ELAPSED)
		return number >= 0 && number <= ELAPSED_LIMIT;
	/* gpuq's own rows may be the sums of a group. */
	return unit_is_possible_in_log(field, number, column->of_smi ? 1 : GPU_LIMIT);
}

static int read_plain(struct row_reader *reader, const struct cell_at *cell, const char *text,
		      struct value *value)
{
	const struct field *field = column_field(cell->header, cell->column);
	const size_t id = cell->column->field;
	struct log_row *row = reader->row;
	int64_t number = 0;

	if (id == SAMPLE_TIME || id == SAMPLE_TIME_UNIX) {
		const int error = row->has_date ? 0 : ambiguities_read_date(cell, &row->date);

		row->has_date = !error;
		return error;
	}
	if (id == SAMPLE_MISSING) {
		reader->missing = text;
		return 0;
	}
	if (field_is_text(field)) {
		*value = id == GPU_STATE || id == GPU_THROTTLE ? keep_word(reader, text)
							       : keep_text(reader, text);
		return 0;
	}

	const int error = ambiguities_read_number(cell, &number);

	*value = is_possible(field, cell->column, number) ? value_number(number)
							  : value_missing(VALUE_INVALID);
	return error;
}

static int read_value(struct row_reader *reader, const struct cell_at *cell, const char *text,
		      struct value *value)
{
	char spelled[PCI_ADDRESS_SIZE];
	int flag;

	switch (cell->column->form) {
	case FORM_PLAIN:
		return read_plain(reader, cell, text, value);
	case FORM_GPU_COUNT:
		return ambiguities_read_number(cell, &reader->row->gpu_count);
	case FORM_REASON:
	case FORM_REASON_MASK:
		return read_reason(reader, cell->column, text);
	case FORM_YES_NO:
		flag = read_flag(text, "Yes", "No");
		*value = value_number(flag);
		return MIN(flag, 0);
	default:
		if (!respell(cell->column->form, text, spelled))
			return -EINVAL;
		*value = keep_text(reader, spelled);
		return 0;
	}
}

static int read_column(struct row_reader *reader, const struct cell_at *cell)
{
	const char *text = record_cell(cell->csv, cell->column->place);
	const struct field *field = column_field(cell->header, cell->column);
	struct value *kept = &reader->values[cell->column->field];
	struct value value = value_missing(absence_in(text, field_is_text(field)));

	if (value.state == VALUE_OK) {
		value = value_missing(VALUE_UNSUPPORTED);

		const int error = read_value(reader, cell, text, &value);

		if (error)
			return error;
	}
	if (kept->state == VALUE_UNSUPPORTED || (!value_ok(kept) && value_ok(&value)))
		*kept = value;
	return 0;
}

static void explain(struct buffer *why, const struct cell_at *cell, int error)
{
	const struct field *field = column_field(cell->header, cell->column);
	const char *text = record_cell(cell->csv, cell->column->place);
	const char *symbol = unit_info(field->unit, false)->symbol;
	const bool is_date = field->type == TYPE_TIME || cell->column->field == SAMPLE_TIME_UNIX;

	buffer_printf(why, "\"%.60s\" in column %zu (%s) ", text, cell->column->place + 1,
		      field->name);
	if (error == -EDOM && is_date)
		buffer_add_text(
			why,
			"may have the day or the month first; save the dates as year-month-day");
	else if (error == -EDOM)
		buffer_add_text(
			why,
			"may have a decimal mark or a thousands mark; save the numbers without thousands marks and with commas between cells");
	else if (error == -ERANGE)
		buffer_add_text(why, "is too large");
	else if (is_date)
		buffer_add_text(why, "is not a date and time");
	else if (cell->column->form != FORM_PLAIN)
		buffer_add_text(why, "is not a value of that field");
	else
		buffer_printf(why, *symbol ? "is not a number in %s" : "is not a whole number%s",
			      symbol);
}

static void report_throttle(struct row_reader *reader)
{
	/* "none" takes all the reasons; hw_slowdown stands for the hardware's other two. */
	const uint64_t needed = nvml_reason_bit("sw_power_cap") | nvml_reason_bit("hw_slowdown") |
				nvml_reason_bit("sw_thermal_slowdown");
	struct throttle throttle = { 0 };
	char causes[THROTTLE_CAUSES_SIZE];

	nvml_reasons_add(&throttle, reader->reasons);
	if (!throttle.causes && (reader->reasons_told & needed) != needed)
		return;
	reader->values[GPU_THROTTLE] = keep_text(reader, throttle_causes(&throttle, causes));
	reader->values[GPU_THROTTLE_DETAIL] =
		keep_text(reader, *throttle.detail ? throttle.detail : "none");
}

/* From a list such as power:asleep,fan:unsupported. */
static void restore_reasons(struct value *values, const struct schema *schema, const char *list)
{
	AUTO(freep) char *copy = xstrndup(list, TEXT_LIMIT);

	for (char *rest = copy, *item; (item = strsep(&rest, ","));) {
		const int id = schema_find(schema, strsep(&item, ":"));
		enum value_state reason;

		if (id >= 0 && item && !value_ok(&values[id]) && value_state_parse(item, &reason) &&
		    reason != VALUE_OK)
			values[id] = value_missing(reason);
	}
}

/* The state of a GPU that was not read is the reason for its empty cells. */
static void spread_state(struct value *values, const struct log_header *header)
{
	const struct value *state = &values[GPU_STATE];
	enum value_state reason = VALUE_INVALID;

	if (!value_ok(state))
		return;
	if (!text_equal(state->text, "error") &&
	    (!value_state_parse(state->text, &reason) || reason == VALUE_OK))
		return;
	FIELD_SET_FOREACH(id, &header->fields)
		if (id >= GPU_UTIL && id < GPU_FIELD_COUNT && values[id].state == VALUE_UNSUPPORTED)
			values[id] = value_missing(reason);
}

static bool has_right_shape(const struct csv_cells *csv, const struct log_header *header,
			    struct buffer *why)
{
	if (csv->state == RECORD_BAD_QUOTES)
		buffer_add_text(why, "a quote is out of place or never closed");
	else if (csv->state == RECORD_BINARY)
		buffer_add_text(why, csv->input->encoding == ENCODING_BYTES
					     ? "it holds NUL bytes"
					     : "it holds NUL bytes or invalid UTF-16");
	else if (csv->state != RECORD_OK || csv->n_cells > header->n_given ||
		 csv->n_given < header->width)
		buffer_printf(why, "it has %zu cell%s where the header has %zu", csv->n_given,
			      csv->n_given == 1 ? "" : "s", header->width);
	else
		return true;
	return false;
}

enum row_result row_parse(struct log_row *row, struct csv_cells *csv,
			  const struct log_header *header, struct ambiguities *ambiguities,
			  struct buffer *why)
{
	if (!has_right_shape(csv, header, why))
		return ROW_DAMAGED;
	if (row->table.schema != header->schema)
		table_free(&row->table);
	*row = (struct log_row){ .table = row->table };
	row->table.schema = header->schema;
	table_reset(&row->table, &(struct stamp){ 0 });

	struct row_reader reader = { .row = row, .values = table_add_row(&row->table) };

	memset(reader.values, 0, SAMPLE_FIELD_COUNT * sizeof(struct value));
	for (size_t i = 0; i < header->n_columns; i++) {
		const struct cell_at cell = { csv, header, &header->columns[i], ambiguities };
		const int error = read_column(&reader, &cell);

		if (error) {
			explain(why, &cell, error);
			return error == -EDOM ? ROW_AMBIGUOUS : ROW_DAMAGED;
		}
	}
	if ((log_header_has_date(header) && !row->has_date) ||
	    (field_set_has(&header->fields, SAMPLE_ELAPSED) && !row->has_date &&
	     !value_ok(&reader.values[SAMPLE_ELAPSED]))) {
		buffer_add_text(why, "it has no time");
		return ROW_DAMAGED;
	}
	if (reader.reasons_told)
		report_throttle(&reader);
	spread_state(reader.values, header);
	if (reader.missing)
		restore_reasons(reader.values, header->schema, reader.missing);
	return ROW_OK;
}
