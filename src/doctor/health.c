/* SPDX-License-Identifier: MIT */
/* What is left to say of the hardware when none of the rules of health has a finding. */
#include <inttypes.h>

#include "doctor/check.h"
#include "doctor/host.h"
#include "drivers/amdgpu/dpm.h"
#include "linux/sysroot.h"
#include "live/health-rules.h"
#include "util/text.h"

static void explain_loss(const struct gpu_entry *entry, struct finding *finding)
{
	const struct gpu *gpu = &entry->gpu;

	if (!entry->reading && (!gpu->path[0] || sysroot_exists(gpu->path))) {
		finding_set(finding, RESULT_FAULT, "the process that was reading it died%s",
			    text_equal(gpu->driver, "nvidia") ? ", as when NVML crashes" : "");
		finding_advise(finding,
			       "look in the kernel log for a crash or an out-of-memory kill");
		return;
	}
	finding_set(finding, RESULT_FAULT, "lost: it has gone, or its driver cannot reach it");
	finding_advise(finding,
		       "look for the cause in the kernel log, then reset the GPU or reboot");
}

void check_state(const struct check_input *input, struct finding *finding)
{
	if (input->entry->state == GPU_IS_LOST)
		explain_loss(input->entry, finding);
	else
		finding_set(finding, RESULT_OK, "%s",
			    input->entry->state == GPU_IS_ASLEEP ? "asleep, and left so" : "awake");
}

/* Firmware drops lanes at idle. Only amdgpu says how far. */
static bool may_be_saving_power(const struct check_input *input, int64_t width, int64_t most)
{
	const struct gpu *gpu = &input->entry->gpu;
	char table[1024];

	if (health_is_under_load(input->row))
		return false;
	if (text_equal(gpu->driver, "radeon") || text_equal(gpu->driver, "nvidia"))
		return true;
	if (!text_equal(gpu->driver, "amdgpu") ||
	    sysroot_read(PATHF("%s/pp_dpm_pcie", gpu->path), table, sizeof(table)) < 0)
		return false;

	const struct dpm_link link = dpm_parse_link(table);
	return value_ok(&link.lowest_width) && link.lowest_width.number == width &&
	       link.top_width.number >= most;
}

static bool has_own_hardware(const struct check_input *input)
{
	const struct value *type = &input->row[GPU_TYPE];

	return value_ok(type) && text_equal(type->text, "discrete");
}

/* A narrow link gets this far if the GPU idles, or its slot is hidden. */
void check_pcie(const struct check_input *input, struct finding *finding)
{
	const struct value *width = &input->row[GPU_PCIE_WIDTH],
			   *most = &input->row[GPU_PCIE_WIDTH_MAX],
			   *due = &input->row[GPU_PCIE_WIDTH_DUE];

	if (!has_own_hardware(input) || finding_unless_active(finding, input) || !value_ok(width) ||
	    !value_ok(most))
		return;
	if (value_is_set(due))
		most = due;
	if (width->number >= most->number) {
		finding_set(finding, RESULT_OK,
			    "the link is x%" PRId64 ", as wide as card and slot allow",
			    width->number);
		return;
	}
	/* NVML's figure allows for the slot. */
	if (!text_equal(input->entry->gpu.driver, "nvidia") && !value_is_set(due)) {
		finding_set(finding, RESULT_WARNING,
			    "the link is x%" PRId64 " and the card allows x%" PRId64
			    ", but the slot cannot be seen from here",
			    width->number, most->number);
		return;
	}

	const bool idling = may_be_saving_power(input, width->number, most->number);
	finding_set(finding, RESULT_WARNING,
		    "the link is x%" PRId64 ", but card and slot allow x%" PRId64 "%s",
		    width->number, most->number,
		    idling ? "; this card may drop lanes while it idles" : "");
	finding_advise(
		finding,
		idling ? "run doctor again while the GPU is busy"
		       : "reseat the card and its riser, and see whether the slot shares its lanes");
}

void check_ecc(const struct check_input *input, struct finding *finding)
{
	const struct value *errors = &input->row[GPU_ECC_UNCORRECTED];

	if (value_ok(errors))
		finding_set(finding, RESULT_OK, "no uncorrected memory errors");
	else if (errors->state != VALUE_UNSUPPORTED && has_own_hardware(input) &&
		 !finding_unless_active(finding, input))
		finding_set(finding, RESULT_UNKNOWN, "the count of memory errors is %s",
			    value_state_name(errors->state));
}

/* Of the supported inputs of CHECK's rules, one that is missing, or else any; NULL if none. */
static const struct value *find_evidence(const char *check, const struct value *row)
{
	const struct value *evidence = NULL;

	FOREACH_HEALTH_RULE(rule) {
		const struct value *value = &row[rule->inputs[0]];

		if (text_equal(rule->check, check) && value->state != VALUE_UNSUPPORTED &&
		    (!evidence || value_ok(evidence)))
			evidence = value;
	}
	return evidence;
}

static void say_if_checked(const struct check_input *input, struct finding *finding,
			   const char *check, const char *all_well)
{
	const struct value *evidence = find_evidence(check, input->row);

	if (evidence && value_ok(evidence))
		finding_set(finding, RESULT_OK, "%s", all_well);
	else if (evidence && !finding_unless_active(finding, input))
		finding_set(finding, RESULT_UNKNOWN, "not examined, since its reading is %s",
			    value_state_name(evidence->state));
}

void check_slowdown(const struct check_input *input, struct finding *finding)
{
	say_if_checked(input, finding, "slowdown", "the hardware does not cut the clock");
}

void check_thermal(const struct check_input *input, struct finding *finding)
{
	say_if_checked(input, finding, "thermal", "heat does not hold the clock down");
}

void check_link(const struct check_input *input, struct finding *finding)
{
	say_if_checked(input, finding, "link", "no link to another GPU is missing");
}

void check_event(const struct check_input *input, struct finding *finding)
{
	const enum value_state log = input->row[GPU_EVENT_FAULT].state;

	if (log == VALUE_OK) {
		finding_set(finding, RESULT_OK, "the kernel's log has no fault without a recovery");
	} else if (log == VALUE_DENIED) {
		finding_set(finding, RESULT_UNKNOWN,
			    "this process may not read the kernel's log, so health leaves it out");
		finding_advise(finding, "%s%s", WAY_TO("SYSLOG"),
			       host_is_container() ? " --device /dev/kmsg"
						   : ", or sysctl kernel.dmesg_restrict=0");
	} else if (log != VALUE_UNSUPPORTED) {
		finding_set(finding, RESULT_UNKNOWN, "the kernel's log could not be read");
	}
}

/* Says what the field health leaves out. */
void check_health(const struct check_input *input, struct finding *finding)
{
	static const char *const optional[] = { "ecc",	"slowdown", "thermal",
						"link", "pcie",	    "event" };
	const struct value *health = &input->row[GPU_HEALTH];
	AUTO(buffer_free) struct buffer names = { 0 };

	if (!value_ok(health) && health->state == health_memory_failure(input->row) &&
	    !value_is_set(&input->row[GPU_NVML_HANDLE_ERROR])) {
		finding_set(
			finding, RESULT_UNKNOWN,
			"there is no health, since the counts of memory errors could not be read");
		finding_advise(finding, "look for the cause in the kernel log");
		return;
	}
	if (!value_ok(health)) {
		finding_set(finding, RESULT_UNKNOWN, "there is no health, since %s",
			    health->state == VALUE_DENIED ? "this process is refused the GPU"
			    : health_is_passed_through(input->row) ? "the GPU is passed through"
								   : "NVML does not reach the GPU");
		return;
	}
	if (text_has_word(input->row[GPU_HEALTH_DETAIL].text, "+", "driver"))
		return;
	for (size_t i = 0; i < ARRAY_SIZE(optional); i++)
		if (!find_evidence(optional[i], input->row))
			buffer_printf(&names, "%s%s", names.length ? ", " : "", optional[i]);
	if (names.length)
		finding_set(finding, RESULT_OK, "these health checks are not supported here: %s",
			    names.data);
}
