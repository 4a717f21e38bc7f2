/* SPDX-License-Identifier: MIT */
/* Which of an Apple GPU's readings macOS does not give. */
#include "doctor/check.h"
#include "util/text.h"

void check_apple(const struct check_input *input, struct finding *finding)
{
	static const enum gpu_field fields[] = { GPU_UTIL, GPU_FREQ, GPU_POWER, GPU_TEMP };
	const struct reading *reading = input->entry->reading;
	AUTO(buffer_free) struct buffer missing = { 0 };

	if (finding_unless_active(finding, input) || !reading)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		if (!value_ok(&input->row[fields[i]]) &&
		    input->row[fields[i]].error != ERROR_POWERED_DOWN)
			buffer_printf(&missing, "%s%s (%s)", missing.length ? ", " : "",
				      gpu_schema()->fields[fields[i]].name,
				      value_state_name(input->row[fields[i]].state));
	if (!missing.length) {
		finding_set(finding, RESULT_OK,
			    "macOS answers for load, clock, power and temperature");
		return;
	}
	finding_set(finding, RESULT_WARNING, "no %s: %s", missing.data,
		    reading_text(reading, reading->note)
			    ?: "macOS gave values that gpuq does not understand");
	finding_advise(finding, "if a real Mac lacks these, report it with a 'gpuq snapshot'");
}
