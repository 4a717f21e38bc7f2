/* SPDX-License-Identifier: MIT */
#include "doctor/check.h"

#include <stdarg.h>

void verdict_set(struct verdict *verdict, enum result result, const char *format, ...)
{
	va_list arguments;

	verdict->result = result;
	va_start(arguments, format);
	vsnprintf(verdict->finding, sizeof(verdict->finding), format, arguments);
	va_end(arguments);
}

void verdict_advise(struct verdict *verdict, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(verdict->remedy, sizeof(verdict->remedy), format, arguments);
	va_end(arguments);
}

bool verdict_unless_active(struct verdict *verdict, const struct exam *exam)
{
	const enum gpu_state state = exam->member->state;

	if (state == GPU_IS_ASLEEP) {
		verdict_set(verdict, RESULT_UNKNOWN, "not examined, since that could wake the GPU");
		verdict_advise(verdict, "run doctor with --wake");
	} else if (state != GPU_IS_ACTIVE) {
		verdict_set(verdict, RESULT_UNKNOWN, "not examined, since the GPU does not answer");
	}
	return state != GPU_IS_ACTIVE;
}
