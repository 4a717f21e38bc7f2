/* SPDX-License-Identifier: MIT */
#include "drivers/reading.h"

#include <stdarg.h>

#include "util/clock.h"
#include "util/text.h"

#define SOURCE_SIZE 200

void reading_start(struct reading *reading, const struct field_set *wanted, unsigned int extras)
{
	const struct field_set fields = *wanted;

	/* Only the cells that can have been filled: in a stream, the rest are out of the cache. */
	FIELD_SET_FOREACH(field, &reading->wanted)
		if (field < GPU_FIELD_COUNT)
			reading->cells[field] = (struct cell){ 0 };
	reading->cells[GPU_TEMP_HOTSPOT] = (struct cell){ 0 };
	memset(reading, 0, offsetof(struct reading, cells));
	reading->wanted = fields;
	reading->extras = extras;
	reading->outcome = VALUE_OK;
	reading->text_length = 1;
}

bool reading_wants(const struct reading *reading, enum gpu_field field)
{
	if (reading->cells[field].state == VALUE_OK)
		return false;
	/* The hotspot stands in for a temp that there is no sensor for, and is read only then. */
	if (field == GPU_TEMP_HOTSPOT && field_set_has(&reading->wanted, GPU_TEMP) &&
	    reading->cells[GPU_TEMP].state == VALUE_UNSUPPORTED)
		return true;
	return field_set_has(&reading->wanted, field);
}

bool reading_wants_any(const struct reading *reading, enum gpu_field first, enum gpu_field last)
{
	for (enum gpu_field field = first; field <= last; field++)
		if (reading_wants(reading, field))
			return true;
	return false;
}

/* Returns the offset of a copy, or 0 if there is no room. */
static uint16_t keep_text(struct reading *reading, const char *text, size_t limit)
{
	const size_t length = strnlen(text, limit);
	const uint16_t offset = reading->text_length;

	if (length >= sizeof(reading->text) - offset)
		return 0;
	memcpy(reading->text + offset, text, length);
	reading->text[offset + length] = '\0';
	reading->text_length += length + 1;
	return offset;
}

/* Wide enough for any real GPU, and too narrow for the all-ones that stand for "no value". */
static bool is_plausible(enum gpu_field field, int64_t number)
{
	switch (gpu_schema()->fields[field].unit) {
	case UNIT_PERCENT:
		/* NVIDIA drives fans past their nominal full speed. */
		return number >= 0 && number <= (field == GPU_FAN ? 200 : 100) * PERCENT;
	case UNIT_BYTES:
		return number >= 0 && number < INT64_C(1) << 48;
	case UNIT_WATTS:
		return number >= 0 && number < 4000 * WATT;
	case UNIT_VOLTS:
		return number >= 0 && number <= 15 * VOLT;
	case UNIT_CELSIUS:
		return number >= -200 * DEGREE && number <= 200 * DEGREE;
	case UNIT_HERTZ:
		return number >= 0 && number <= 50000 * MEGAHERTZ && number != UINT32_MAX;
	case UNIT_RPM:
		return number >= 0 && number <= 50000;
	default:
		/* Internal fields include bit masks and margins. */
		return number >= 0 || (gpu_schema()->fields[field].flags & INTERNAL);
	}
}

static struct cell make_cell(struct reading *reading, enum gpu_field field, struct value value)
{
	struct cell cell = { .state = value.state, .error = (int16_t)value.error, .tried = true };

	if (!value_ok(&value))
		return cell;
	if (field_is_text(&gpu_schema()->fields[field])) {
		cell.number = value.text[0] ? keep_text(reading, value.text, CELL_TEXT_LIMIT) : 0;
		cell.state = cell.number ? VALUE_OK : VALUE_INVALID;
	} else {
		cell.number = value.number;
		cell.state = is_plausible(field, value.number) ? VALUE_OK : VALUE_INVALID;
	}
	return cell;
}

void reading_put(struct reading *reading, enum gpu_field field, struct value value,
		 const char *source)
{
	struct cell *cell = &reading->cells[field];

	if (!reading_wants(reading, field))
		return;

	struct cell offered = make_cell(reading, field, value);
	/* A rate that is on its way beats any failure: it is why the sampler comes back. */
	const bool better = offered.state == VALUE_OK || offered.state == VALUE_PENDING ||
			    (cell->state == VALUE_UNSUPPORTED &&
			     (offered.state != VALUE_UNSUPPORTED || !cell->source));
	if (!better)
		return;
	/* The source of an invalid value tells a failed read from a file that holds nonsense. */
	if ((reading->extras & WANT_SOURCES || offered.state == VALUE_INVALID) && source &&
	    source[0])
		offered.source = keep_text(reading, source, SOURCE_SIZE);
	*cell = offered;
	if (offered.state == VALUE_OK &&
	    (field == GPU_ENERGY || (field == GPU_POWER && !reading->energy_time)))
		reading->energy_time = clock_monotonic();
}

void reading_set(struct reading *reading, enum gpu_field field, int64_t number, const char *source)
{
	reading_put(reading, field, value_number(number), source);
}

void reading_set_text(struct reading *reading, enum gpu_field field, const char *text,
		      const char *source)
{
	reading_put(reading, field, value_text(text), source);
}

void reading_fail(struct reading *reading, enum gpu_field field, enum value_state reason,
		  const char *source)
{
	reading_put(reading, field, value_missing(reason), source);
}

void reading_give_up(struct reading *reading, enum value_state reason)
{
	reading->outcome = reason;
}

void reading_note(struct reading *reading, const char *format, ...)
{
	char note[1024];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(note, sizeof(note), format, arguments);
	va_end(arguments);
	reading->note = keep_text(reading, note, sizeof(note));
}

int reading_add_partition(struct reading *reading, int number)
{
	if (reading->n_partitions == PARTITION_LIMIT)
		return -1;

	const int place = reading->n_partitions++;
	memset(reading->partitions[place], 0, sizeof(reading->partitions[place]));
	reading_put_partition(reading, place, GPU_PARTITION, value_number(number));
	return place;
}

void reading_put_partition(struct reading *reading, int place, enum gpu_field field,
			   struct value value)
{
	if (place >= 0)
		reading->partitions[place][field] = make_cell(reading, field, value);
}

const char *reading_text(const struct reading *reading, int64_t offset)
{
	/* A vendor's library could have scribbled here, so nothing is taken on trust. */
	if (offset <= 0 || offset >= (int64_t)sizeof(reading->text) ||
	    !memchr(reading->text + offset, '\0', sizeof(reading->text) - offset))
		return NULL;
	return reading->text + offset;
}

struct value reading_value(const struct reading *reading, const struct cell *cells,
			   enum gpu_field field)
{
	const struct cell *cell = &cells[field];
	const unsigned int state = cell->tried			  ? cell->state
				   : reading->outcome == VALUE_OK ? VALUE_UNSUPPORTED
								  : reading->outcome;

	if (state != VALUE_OK)
		return value_failed(state < VALUE_STATE_COUNT ? state : VALUE_INVALID, cell->error);
	if (!field_is_text(&gpu_schema()->fields[field]))
		return value_number(cell->number);

	const char *text = reading_text(reading, cell->number);
	return text ? value_text(text) : value_missing(VALUE_INVALID);
}

void reading_set_throttle(struct reading *reading, const struct throttle *throttle,
			  const char *source)
{
	char causes[THROTTLE_CAUSES_SIZE];

	reading_set_text(reading, GPU_THROTTLE, throttle_causes(throttle, causes), source);
	reading_set_text(reading, GPU_THROTTLE_DETAIL, throttle->causes ? throttle->detail : "none",
			 source);
}
