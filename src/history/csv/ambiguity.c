/* SPDX-License-Identifier: MIT */
#include "history/csv/ambiguity.h"

#include <ctype.h>
#include <errno.h>

#include "util/clock.h"
#include "util/parse.h"
#include "util/text.h"

#define DIGITS "0123456789"
#define MARKS ".,' "
#define EXPONENT_LIMIT 30
#define MINUS_SIGN "\u2212"

static char other_mark(char mark)
{
	return mark == '.' ? ',' : '.';
}

static void find_decimal_mark(struct written_number *written, bool has_exponent)
{
	const char *digits = written->digits;
	const char *last = NULL;

	for (const char *at = digits; *at; at++)
		if (*at == '.' || *at == ',')
			last = at;
	if (!last)
		return;

	const size_t leading = strspn(digits, DIGITS);

	if (strchr(digits, *last) != last)
		written->decimal = other_mark(*last);
	else if (digits + leading == last && leading >= 1 && leading <= 3 && *digits != '0' &&
		 strlen(last + 1) == 3 && !has_exponent)
		written->ambiguous = true;
	else
		written->decimal = *last;
}

bool written_number_scan(const char *text, struct written_number *written)
{
	const char *rest = text_after(text, "-") ?: text_after(text, MINUS_SIGN);
	size_t length = 0;
	bool has_exponent = false;

	*written = (struct written_number){ .negative = rest };
	text = rest ?: text + (*text == '+');
	while (isdigit((unsigned char)text[length]) ||
	       (text[length] && strchr(MARKS, text[length]) &&
		isdigit((unsigned char)text[length + 1])))
		length++;
	if (length == 0 || length >= sizeof(written->digits))
		return false;
	memcpy(written->digits, text, length);
	text += length;

	if (*text == 'e' || *text == 'E') {
		char *end;
		const long exponent = strtol(text + 1, &end, 10);

		if (end == text + 1 || exponent < -EXPONENT_LIMIT || exponent > EXPONENT_LIMIT)
			return false;
		written->exponent = exponent;
		has_exponent = true;
		text = end;
	}
	written->unit = text + strspn(text, " ");
	find_decimal_mark(written, has_exponent);
	return true;
}

/* Copies the bare digits. Returns how many come before the DECIMAL mark, or -1 if ill grouped. */
static int strip_marks(const char *digits, char decimal, char *bare)
{
	int whole = -1, count = 0;

	for (const char *at = digits; *at; at++) {
		if (isdigit((unsigned char)*at))
			bare[count++] = *at;
		else if (whole < 0 && *at == decimal)
			whole = count;
		else if (whole >= 0 || count == 0 || strspn(digits, DIGITS) > 3 ||
			 strspn(at + 1, DIGITS) != 3)
			return -1;
	}
	return whole < 0 ? count : whole;
}

int written_number_value(const struct written_number *written, char decimal, int64_t scale,
			 int64_t *number)
{
	/* The digits go between zeros, so that the exponent only has to move the point. */
	char text[1 + EXPONENT_LIMIT + sizeof(written->digits) + EXPONENT_LIMIT + 2];
	char *digits = text + 1 + EXPONENT_LIMIT;

	memset(text, '0', sizeof(text));

	const int whole = strip_marks(written->digits, written->decimal ?: decimal, digits);

	if (whole < 0)
		return -EINVAL;

	char *point = digits + whole + written->exponent;
	/* No stored unit is finer than a billionth of a written one. */
	const size_t decimals = MIN((size_t)(text + sizeof(text) - 2 - point), 12);

	memmove(point + 1, point, decimals);
	*point = '.';
	point[1 + decimals] = '\0';
	*text = written->negative ? '-' : '+';
	return parse_decimal(text, scale, number, NULL);
}

/* Spreadsheets count days from the end of 1899. */
#define SPREADSHEET_EPOCH_DAYS 25569
#define SPREADSHEET_LAST_DAY 100000
/* 1973 and 5138: between them a number counts seconds, and above them milliseconds. */
#define FIRST_EPOCH_SECOND INT64_C(100000000)
#define LAST_EPOCH_SECOND INT64_C(100000000000)

static int learn_from_cell(const struct cell_at *cell);

static const char *text_of(const struct cell_at *cell)
{
	return record_cell(cell->csv, cell->column->place);
}

static void learn(struct ambiguities *ambiguities, enum ambiguity ambiguity, int answer)
{
	if (!answer)
		return;
	if (ambiguities->answers[ambiguity] && ambiguities->answers[ambiguity] != answer)
		ambiguities->contradicted[ambiguity] = true;
	ambiguities->answers[ambiguity] = answer;
}

/* Reads on until some cell answers AMBIGUITY, and leaves the file as it was. */
static void search(const struct cell_at *cell, enum ambiguity ambiguity)
{
	AUTO(csv_cells_closep) struct csv_cells *ahead = csv_cells_look_ahead(cell->csv);
	struct ambiguities found = *cell->ambiguities;
	const struct log_header *header = cell->header;

	/* So that a cell which is in doubt too starts no search of its own. */
	for (int i = 0; i < AMBIGUITY_COUNT; i++)
		found.searched[i] = true;
	while (!found.answers[ambiguity] && csv_cells_next(ahead)) {
		if (ahead->state != RECORD_OK || ahead->n_cells > header->width ||
		    ahead->n_given < header->width)
			continue;
		for (size_t i = 0; i < header->n_columns; i++)
			learn_from_cell(
				&(struct cell_at){ ahead, header, &header->columns[i], &found });
	}
	cell->ambiguities->answers[ambiguity] = found.answers[ambiguity];
	cell->ambiguities->contradicted[ambiguity] = found.contradicted[ambiguity];
}

static int find_answer(const struct cell_at *cell, enum ambiguity ambiguity)
{
	struct ambiguities *ambiguities = cell->ambiguities;

	if (!ambiguities->answers[ambiguity] && !ambiguities->searched[ambiguity]) {
		ambiguities->searched[ambiguity] = true;
		search(cell, ambiguity);
	}
	return ambiguities->answers[ambiguity];
}

static int scale_written_number(const struct cell_at *cell, const struct written_number *written,
				int64_t scale, int64_t *number)
{
	char mark = '.';

	if (written->ambiguous) {
		mark = find_answer(cell, AMBIGUITY_DECIMAL_MARK);
		/* Both programs write points, and so does whoever parts cells with commas. */
		if (!mark && strchr(", ", cell->csv->delimiter))
			mark = '.';
		if (!mark || cell->ambiguities->contradicted[AMBIGUITY_DECIMAL_MARK])
			return -EDOM;
	}

	const int error = written_number_value(written, mark, scale, number);

	if (!error)
		learn(cell->ambiguities, AMBIGUITY_DECIMAL_MARK, written->decimal);
	return error;
}

/* No GPU has 2 TiB, nor any machine 64 TiB; and memory is handed out in whole KiB. */
static int memory_unit_of(int64_t count, size_t field)
{
	if (count >= (field == GPU_SYSMEM_TOTAL ? 64 : 2) * MEBIBYTE)
		return 1;
	return count % 1024 ? MEBIBYTE : 0;
}

static int read_bare_memory(const struct cell_at *cell, const struct written_number *written,
			    int64_t *number)
{
	int64_t count;
	const int error = scale_written_number(cell, written, 1, &count);

	if (error)
		return error;

	int unit = memory_unit_of(count, cell->column->field);

	learn(cell->ambiguities, AMBIGUITY_MEMORY_UNIT, unit);
	if (!unit && count)
		unit = find_answer(cell, AMBIGUITY_MEMORY_UNIT);
	return scale_written_number(cell, written, unit ?: MEBIBYTE, number);
}

int ambiguities_read_number(const struct cell_at *cell, int64_t *number)
{
	const enum unit unit = column_field(cell->header, cell->column)->unit;
	int64_t scale = cell->column->scale;
	struct written_number written;

	if (!written_number_scan(text_of(cell), &written))
		return -EINVAL;
	if (*written.unit) {
		scale = unit_scale_in_log(unit, written.unit);
		return scale ? scale_written_number(cell, &written, scale, number) : -EINVAL;
	}
	if (unit == UNIT_BYTES && !scale)
		return read_bare_memory(cell, &written, number);
	if (unit != UNIT_NONE)
		return scale_written_number(cell, &written, scale ?: unit_info(unit, false)->scale,
					    number);

	/* A count may be written 12.0, but not 12.5. */
	int64_t thousandths;
	const int error = scale_written_number(cell, &written, 1000, &thousandths);

	if (error || thousandths % 1000)
		return error ?: -EINVAL;
	*number = thousandths / 1000;
	return 0;
}

static int read_numeric_date(const struct cell_at *cell, struct date *date)
{
	struct written_number written;
	int64_t whole, time;

	if (!written_number_scan(text_of(cell), &written) || *written.unit ||
	    scale_written_number(cell, &written, 1, &whole) < 0)
		return -EINVAL;

	const bool in_days = whole > SPREADSHEET_EPOCH_DAYS && whole < SPREADSHEET_LAST_DAY;
	const int64_t unit = in_days ? DAY : whole < LAST_EPOCH_SECOND ? SECOND : MILLISECOND;

	if ((!in_days && whole < FIRST_EPOCH_SECOND) || whole >= 1000 * LAST_EPOCH_SECOND ||
	    scale_written_number(cell, &written, unit, &time) < 0)
		return -EINVAL;
	/* A fraction of a day is never exact. */
	time = (time + MILLISECOND / 2) / MILLISECOND * MILLISECOND;
	*date = (struct date){
		.clock = time - (in_days ? SPREADSHEET_EPOCH_DAYS * DAY : 0),
		.has_offset = !in_days,
		.has_fraction = time % SECOND != 0,
	};
	return 0;
}

int ambiguities_read_date(const struct cell_at *cell, struct date *date)
{
	int error = date_parse(text_of(cell), ORDER_UNKNOWN, date);

	if (error == -EINVAL)
		return read_numeric_date(cell, date);
	if (!error) {
		learn(cell->ambiguities, AMBIGUITY_DATE_ORDER, date->order);
		return 0;
	}

	const enum date_order order = find_answer(cell, AMBIGUITY_DATE_ORDER);

	if (cell->ambiguities->contradicted[AMBIGUITY_DATE_ORDER])
		return -EDOM;
	return date_parse(text_of(cell), order, date);
}

/* Reads a cell only for the ambiguities that its spelling settles. */
static int learn_from_cell(const struct cell_at *cell)
{
	const struct column *column = cell->column;
	struct date date;
	int64_t number;

	if (column->field == SAMPLE_TIME || column->field == SAMPLE_TIME_UNIX)
		return ambiguities_read_date(cell, &date);
	if (column->form == FORM_PLAIN && column_field(cell->header, column)->type == TYPE_NUMBER)
		return ambiguities_read_number(cell, &number);
	return 0;
}
