/* SPDX-License-Identifier: MIT */
/* Faults of the hardware, judged from the sample. */
#include <inttypes.h>

#include "doctor/check.h"
#include "drivers/amdgpu/dpm.h"
#include "drivers/common/pcie.h"
#include "drivers/nvml/abi.h"
#include "drivers/nvml/codes.h"
#include "linux/sysroot.h"
#include "util/text.h"

#define BUSY (50 * PERCENT)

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

static int64_t number_or_zero(const struct value *value)
{
	return value_ok(value) ? value->number : 0;
}

/* Returns whether NVIDIA's driver asks for more than a reset, or for something else. */
static bool explain_recovery(const struct value *row, struct finding *finding)
{
	const int64_t action = number_or_zero(&row[GPU_NVML_RECOVERY]);

	if (action == NV_GPU_RECOVERY_ACTION_NODE_REBOOT) {
		finding_set(finding, RESULT_FAULT, "the driver asks for a reboot");
		finding_advise(finding, "look for the cause in the kernel log, then reboot");
		return true;
	}
	if (action != NV_GPU_RECOVERY_ACTION_DRAIN_P2P &&
	    action <= NV_GPU_RECOVERY_ACTION_DRAIN_AND_RESET)
		return false;
	finding_set(finding, RESULT_FAULT, "the driver asks for %s",
		    action == NV_GPU_RECOVERY_ACTION_DRAIN_P2P
			    ? "an end to the traffic between GPUs"
			    : "a recovery that gpuq does not know");
	finding_advise(finding, "stop its processes, and look for Xid 154 in the kernel log");
	return true;
}

/* NVML's code for a fault of the hardware, or 0. A GPU that needs a reset may still answer. */
static int fault_code(const struct value *row)
{
	const int named = (int)number_or_zero(&row[GPU_NVML_FAULT]);

	if (named && named != NV_ERROR_CORRUPTED_INFOROM)
		return named;
	if (number_or_zero(&row[GPU_NVML_RECOVERY]) || number_or_zero(&row[GPU_NVML_RESET]) ||
	    number_or_zero(&row[GPU_NVML_DRAIN]))
		return NV_ERROR_RESET_REQUIRED;
	return number_or_zero(&row[GPU_INFOROM_CORRUPT]) ? NV_ERROR_CORRUPTED_INFOROM : named;
}

/* Returns whether NVML has named a fault of the hardware. */
static bool explain_fault(const struct value *row, struct finding *finding)
{
	const int code = fault_code(row);
	const struct nvml_fault *fault = nvml_code_fault(code);

	if (explain_recovery(row, finding))
		return true;
	if (!fault)
		return false;
	/* A GPU goes on computing with a corrupt infoROM. */
	finding_set(finding, code == NV_ERROR_CORRUPTED_INFOROM ? RESULT_WARNING : RESULT_FAULT,
		    "the GPU %s", fault->finding);
	finding_advise(finding, "%s", fault->remedy);
	return true;
}

void check_state(const struct check_input *input, struct finding *finding)
{
	switch (input->entry->state) {
	case GPU_IS_ACTIVE:
		if (!explain_fault(input->row, finding))
			finding_set(finding, RESULT_OK, "awake");
		break;
	case GPU_IS_ERROR:
		if (explain_fault(input->row, finding) && finding->result == RESULT_FAULT)
			break;
		finding_set(finding, RESULT_FAULT, "every reading failed with an error");
		finding_advise(finding, "look for the cause in the kernel log, then reset the GPU");
		break;
	case GPU_IS_ASLEEP:
		finding_set(finding, RESULT_OK, "asleep, and left so");
		break;
	case GPU_IS_LOST:
		explain_loss(input->entry, finding);
		break;
	case GPU_IS_TIMEOUT:
		finding_set(finding, RESULT_FAULT, "it did not answer within the deadline");
		finding_advise(finding,
			       "look for a hang or a reset in the kernel log, or raise --deadline");
		break;
	}
}

/* Firmware drops lanes at idle. Only amdgpu says how far. */
static bool may_be_saving_power(const struct check_input *input, int64_t width, int64_t most)
{
	const struct gpu *gpu = &input->entry->gpu;
	const struct value *util = &input->row[GPU_UTIL];
	char table[1024];

	if (value_ok(util) && util->number >= BUSY)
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

/* A link's speed says nothing, since every idle GPU lowers it. */
void check_pcie(const struct check_input *input, struct finding *finding)
{
	const struct value *width = &input->row[GPU_PCIE_WIDTH],
			   *most = &input->row[GPU_PCIE_WIDTH_MAX];

	if (!has_own_hardware(input) || finding_unless_active(finding, input) || !value_ok(width) ||
	    !value_ok(most))
		return;
	if (width->number >= most->number) {
		finding_set(finding, RESULT_OK,
			    "the link is x%" PRId64 ", as wide as card and slot allow",
			    width->number);
		return;
	}
	/* NVML's figure allows for the slot. */
	if (!text_equal(input->entry->gpu.driver, "nvidia") &&
	    !pcie_sees_slot(&input->entry->gpu)) {
		finding_set(finding, RESULT_WARNING,
			    "the link is x%" PRId64 " and the card allows x%" PRId64
			    ", but the slot cannot be seen from here",
			    width->number, most->number);
		return;
	}

	const bool idling = may_be_saving_power(input, width->number, most->number);
	finding_set(finding, idling ? RESULT_WARNING : RESULT_FAULT,
		    "the link is x%" PRId64 ", but card and slot allow x%" PRId64 "%s",
		    width->number, most->number,
		    idling ? "; this card may drop lanes while it idles" : "");
	finding_advise(
		finding,
		idling ? "run doctor again while the GPU is busy"
		       : "reseat the card and its riser, and see whether the slot shares its lanes");
}

static bool is_set(const struct value *value)
{
	return value_ok(value) && value->number > 0;
}

void check_ecc(const struct check_input *input, struct finding *finding)
{
	const struct value *errors = &input->row[GPU_ECC_UNCORRECTED];

	if (is_set(&input->row[GPU_REMAP_FAILED])) {
		finding_set(finding, RESULT_FAULT, "bad memory could not be taken out of use");
		finding_advise(finding, "have the GPU replaced");
	} else if (is_set(errors)) {
		finding_set(finding, RESULT_FAULT,
			    "%" PRId64 " uncorrected memory error%s since the driver was loaded",
			    errors->number, errors->number == 1 ? "" : "s");
		finding_advise(
			finding,
			"distrust recent results and reset the GPU; if errors return, have it replaced");
	} else if (is_set(&input->row[GPU_REMAP_PENDING])) {
		finding_set(finding, RESULT_WARNING,
			    "bad memory is waiting to be taken out of use");
		finding_advise(finding, "reset the GPU");
	} else if (value_ok(errors)) {
		finding_set(finding, RESULT_OK, "no uncorrected memory errors");
	} else if (errors->state != VALUE_UNSUPPORTED && has_own_hardware(input) &&
		   !finding_unless_active(finding, input)) {
		finding_set(finding, RESULT_UNKNOWN, "the count of memory errors is %s",
			    value_state_name(errors->state));
	}
}
