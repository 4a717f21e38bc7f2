/* SPDX-License-Identifier: MIT */
#include "doctor/check.h"

#include <stdarg.h>

void finding_set(struct finding *finding, enum result result, const char *format, ...)
{
	va_list arguments;

	finding->result = result;
	va_start(arguments, format);
	vsnprintf(finding->text, sizeof(finding->text), format, arguments);
	va_end(arguments);
}

void finding_advise(struct finding *finding, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(finding->remedy, sizeof(finding->remedy), format, arguments);
	va_end(arguments);
}

bool finding_unless_active(struct finding *finding, const struct check_input *input)
{
	const enum gpu_state state = input->entry->state;

	if (state == GPU_IS_ASLEEP) {
		finding_set(finding, RESULT_UNKNOWN, "not examined, since that could wake the GPU");
		finding_advise(finding, "run doctor with --wake");
	} else if (state != GPU_IS_ACTIVE) {
		finding_set(finding, RESULT_UNKNOWN, "not examined, since the GPU does not answer");
	}
	return state != GPU_IS_ACTIVE;
}
