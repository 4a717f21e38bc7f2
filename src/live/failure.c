/* SPDX-License-Identifier: MIT */
#include "live/failure.h"

#include <errno.h>
#include <string.h>

#include "drivers/driver.h"

/* What one reading shows of the GPU. The greatest decides. */
enum sign { SIGN_NONE, SIGN_TIMEOUT, SIGN_ERROR, SIGN_ANSWER };

/* What never changes may come from a cache, and some fields are about the library or the peers. */
static bool is_reading(size_t field, const struct vendor_library *library)
{
	return field < GPU_FIELD_COUNT && field != GPU_PEERS_LISTED &&
	       !(gpu_schema()->fields[field].flags & CONSTANT) &&
	       (!library || field < library->first_own_field || field > library->last_own_field);
}

/* A source starts with its file, whose outcome the device remembers until the next sample. */
static enum sign sign_of_source(struct device *device, const char *source)
{
	const uint8_t *bytes;

	if (!source || source[0] == '/')
		return SIGN_NONE;

	const ssize_t result = device_read_bytes(
		device, PATHF("%.*s", (int)strcspn(source, " ,"), source), &bytes);
	if (result >= 0 || result == -EFBIG)
		return SIGN_ANSWER;
	return device_reason((int)result) == VALUE_INVALID ? SIGN_ERROR : SIGN_NONE;
}

static enum sign sign_of_cell(struct device *device, const struct reading *reading,
			      const struct cell *cell)
{
	switch (cell->state) {
	case VALUE_OK:
	case VALUE_PENDING:
		return SIGN_ANSWER;
	case VALUE_TIMEOUT:
		return SIGN_TIMEOUT;
	case VALUE_INVALID:
		if (cell->error)
			return SIGN_ERROR;
		/* A library gives a code with every failure, so without one it gave nonsense. */
		if (driver_for(&device->gpu)->library)
			return SIGN_ANSWER;
		return sign_of_source(device, reading_text(reading, cell->source));
	default:
		return SIGN_NONE;
	}
}

static enum sign sign_of_cells(struct device *device, const struct reading *reading)
{
	const struct vendor_library *library = driver_for(&device->gpu)->library;
	enum sign sign = SIGN_NONE;

	FIELD_SET_FOREACH(field, &reading->wanted) {
		if (!is_reading(field, library))
			continue;

		const enum sign own = sign_of_cell(device, reading, &reading->cells[field]);
		sign = MAX(sign, own);
		if (sign == SIGN_ANSWER)
			break;
	}
	return sign;
}

static enum sign sign_of_processes(const struct device *device, const struct reading *reading)
{
	const struct vendor_library *library = driver_for(&device->gpu)->library;

	/* A list that is too long for gpuq is still an answer. */
	if (reading->processes_state == VALUE_OK ||
	    (library && reading->processes_error == library->list_too_long))
		return SIGN_ANSWER;
	if (reading->processes_state == VALUE_TIMEOUT)
		return SIGN_TIMEOUT;
	return reading->processes_state == VALUE_INVALID ? SIGN_ERROR : SIGN_NONE;
}

enum gpu_state failure_state(struct device *device, const struct job_slot *slot)
{
	enum sign sign = sign_of_cells(device, &slot->full);

	if (sign != SIGN_ANSWER) {
		const enum sign peeked = sign_of_cells(device, &slot->peek);
		const enum sign listed = sign_of_processes(device, &slot->full);

		sign = MAX(sign, MAX(peeked, listed));
	}
	return sign == SIGN_ERROR     ? GPU_IS_ERROR
	       : sign == SIGN_TIMEOUT ? GPU_IS_TIMEOUT
				      : GPU_IS_ACTIVE;
}
