/* SPDX-License-Identifier: MIT */
#include "history/csv/ambiguity-spelling.h"

#include <errno.h>

#include "history/csv/ambiguity-numeral.h"
#include "util/clock.h"

/* Spreadsheets count days from the end of 1899. */
#define SPREADSHEET_EPOCH_DAYS 25569
#define SPREADSHEET_LAST_DAY 100000
/* 1973 and 5138: between them a number counts seconds, and above them milliseconds. */
#define FIRST_EPOCH_SECOND INT64_C(100000000)
#define LAST_EPOCH_SECOND INT64_C(100000000000)

static int read_cell(const struct cell_at *cell);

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
			read_cell(&(struct cell_at){ ahead, header, &header->columns[i], &found });
	}
	cell->ambiguities->answers[ambiguity] = found.answers[ambiguity];
	cell->ambiguities->contradicted[ambiguity] = found.contradicted[ambiguity];
}

static int ask(const struct cell_at *cell, enum ambiguity ambiguity)
{
	struct ambiguities *ambiguities = cell->ambiguities;

	if (!ambiguities->answers[ambiguity] && !ambiguities->searched[ambiguity]) {
		ambiguities->searched[ambiguity] = true;
		search(cell, ambiguity);
	}
	return ambiguities->answers[ambiguity];
}

static int scale_written_number(const struct cell_at *cell,
				const struct written_number *written_number, int64_t scale,
				int64_t *number)
{
	char mark = '.';

	if (written_number->ambiguous) {
		mark = ask(cell, AMBIGUITY_DECIMAL_MARK);
		/* Both programs write points, and so does whoever parts cells with commas. */
		if (!mark && cell->csv->delimiter == ',')
			mark = '.';
		if (!mark || cell->ambiguities->contradicted[AMBIGUITY_DECIMAL_MARK])
			return -ENOTUNIQ;
	}

	const int error = written_number_value(written_number, mark, scale, number);

	if (!error)
		learn(cell->ambiguities, AMBIGUITY_DECIMAL_MARK, written_number->decimal);
	return error;
}

/* No GPU has 2 TiB, nor any machine 64 TiB; and memory is handed out in whole KiB. */
static int memory_unit_of(int64_t count, size_t field)
{
	if (count >= (field == GPU_SYSMEM_TOTAL ? 64 : 2) * MEBIBYTE)
		return 1;
	return count % 1024 ? MEBIBYTE : 0;
}

static int read_bare_memory(const struct cell_at *cell, const struct written_number *written_number,
			    int64_t *number)
{
	int64_t count;
	const int error = scale_written_number(cell, written_number, 1, &count);

	if (error)
		return error;

	int unit = memory_unit_of(count, cell->column->field);

	learn(cell->ambiguities, AMBIGUITY_MEMORY_UNIT, unit);
	if (!unit && count)
		unit = ask(cell, AMBIGUITY_MEMORY_UNIT);
	return scale_written_number(cell, written_number, unit ?: MEBIBYTE, number);
}

int ambiguities_read_number(const struct cell_at *cell, int64_t *number)
{
	const enum unit unit = column_field(cell->header, cell->column)->unit;
	int64_t scale = cell->column->scale;
	struct written_number written_number;

	if (!written_number_scan(text_of(cell), &written_number))
		return -EINVAL;
	if (*written_number.unit) {
		scale = unit_symbol_scale(unit, written_number.unit);
		return scale ? scale_written_number(cell, &written_number, scale, number) : -EINVAL;
	}
	if (unit == UNIT_BYTES && !scale)
		return read_bare_memory(cell, &written_number, number);
	if (unit != UNIT_NONE)
		return scale_written_number(cell, &written_number,
					    scale ?: unit_info(unit, false)->scale, number);

	/* A count may be written 12.0, but not 12.5. */
	int64_t thousandths;
	const int error = scale_written_number(cell, &written_number, 1000, &thousandths);

	if (error || thousandths % 1000)
		return error ?: -EINVAL;
	*number = thousandths / 1000;
	return 0;
}

static int read_numeric_date(const struct cell_at *cell, struct date *date)
{
	struct written_number written_number;
	int64_t whole, time;

	if (!written_number_scan(text_of(cell), &written_number) || *written_number.unit ||
	    scale_written_number(cell, &written_number, 1, &whole) < 0)
		return -EINVAL;

	const bool in_days = whole > SPREADSHEET_EPOCH_DAYS && whole < SPREADSHEET_LAST_DAY;
	const int64_t unit = in_days ? DAY : whole < LAST_EPOCH_SECOND ? SECOND : MILLISECOND;

	if ((!in_days && whole < FIRST_EPOCH_SECOND) || whole >= 1000 * LAST_EPOCH_SECOND ||
	    scale_written_number(cell, &written_number, unit, &time) < 0)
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

	const enum date_order order = ask(cell, AMBIGUITY_DATE_ORDER);

	if (cell->ambiguities->contradicted[AMBIGUITY_DATE_ORDER])
		return -ENOTUNIQ;
	return date_parse(text_of(cell), order, date);
}

/* For what it teaches. */
static int read_cell(const struct cell_at *cell)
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
