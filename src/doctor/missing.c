/* SPDX-License-Identifier: MIT */
/* Why a GPU lacks a reading of the plain query. */
#include "doctor/check.h"
#include "live/clients/clients.h"
#include "live/gpu-rows.h"
#include "util/text.h"

static const enum gpu_field readings[] = { GPU_UTIL,  GPU_MEM_USED, GPU_MEM_TOTAL,
					   GPU_POWER, GPU_TEMP,	    GPU_FREQ };

static void explain(struct buffer *out, const struct check_input *input, enum gpu_field field)
{
	const struct value *row = input->row;
	const char *source = clients_source(input->entry, field)
				     ?: gpu_rows_source(&input->entry->result, field);
	const bool is_memory = field == GPU_MEM_USED || field == GPU_MEM_TOTAL;

	buffer_truncate(out, 0);
	if (input->entry->state == GPU_IS_ASLEEP && row[field].state == VALUE_ASLEEP)
		buffer_add_text(out, "the GPU is asleep, and only --wake reads it");
	else if (input->entry->state != GPU_IS_ACTIVE && input->entry->state != GPU_IS_ASLEEP)
		buffer_add_text(out, "the GPU does not answer");
	else if (!value_ok(&row[GPU_DRIVER]))
		buffer_add_text(out, "no driver is bound");
	else if (value_ok(&row[GPU_NVML_START_ERROR]) || value_ok(&row[GPU_NVML_HANDLE_ERROR]))
		buffer_add_text(out, "NVML does not reach the GPU");
	else if (row[field].state == VALUE_DENIED)
		buffer_printf(out, "this process may not read the source (%s)", source ?: "/proc");
	else if (row[field].error == ERROR_POWERED_DOWN)
		buffer_add_text(out, "the GPU is powered down between jobs");
	else if (row[field].state == VALUE_PENDING)
		buffer_add_text(out, "a rate needs a counter that moves, which a copy lacks");
	else if (row[field].state != VALUE_UNSUPPORTED)
		buffer_printf(out, "the source (%s) is %s", source ?: row[GPU_DRIVER].text,
			      value_state_name(row[field].state));
	else if (is_memory && value_text_is(&row[GPU_TYPE], "integrated"))
		buffer_add_text(out, "the GPU shares the machine's memory, which is sysmem.used");
	else if (source)
		buffer_printf(out, "the source (%s) has none for this GPU", source);
	else
		buffer_printf(out, "this machine has no source for that under %s",
			      row[GPU_DRIVER].text);
}

void check_fields(const struct check_input *input, struct finding *finding)
{
	AUTO(buffer_free) struct buffer text = { 0 }, reason = { 0 }, other = { 0 };
	struct field_set told = { 0 };
	enum result result = RESULT_OK;

	for (size_t i = 0; i < ARRAY_SIZE(readings); i++) {
		AUTO(buffer_free) struct buffer names = { 0 };
		size_t count = 0;

		if (value_ok(&input->row[readings[i]]) || field_set_has(&told, readings[i]))
			continue;
		if (input->row[readings[i]].state != VALUE_UNSUPPORTED &&
		    input->row[readings[i]].error != ERROR_POWERED_DOWN)
			result = RESULT_UNKNOWN;
		explain(&reason, input, readings[i]);
		for (size_t n = i; n < ARRAY_SIZE(readings); n++) {
			if (value_ok(&input->row[readings[n]]))
				continue;
			explain(&other, input, readings[n]);
			if (!text_equal(reason.data, other.data))
				continue;
			field_set_add(&told, readings[n]);
			buffer_printf(&names, "%s%s", count++ ? ", " : "",
				      gpu_schema()->fields[readings[n]].name);
		}
		buffer_printf(&text, "%s%s %s missing because %s", text.length ? "; " : "",
			      names.data, count == 1 ? "is" : "are", reason.data);
	}
	if (text.length)
		finding_set(finding, result, "%s", text.data);
}
