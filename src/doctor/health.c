/* SPDX-License-Identifier: MIT */
/* Faults of the hardware, judged from the sample. */
#include <inttypes.h>

#include "doctor/check.h"
#include "drivers/amdgpu/dpm.h"
#include "drivers/common/pcie.h"
#include "drivers/nvml/abi.h"
#include "drivers/nvml/codes.h"
#include "util/text.h"

#define BUSY (50 * PERCENT)

static void explain_loss(const struct member *member, struct verdict *verdict)
{
	const struct gpu *gpu = &member->gpu;

	if (!member->reading && (!gpu->path[0] || sysroot_exists(gpu->path))) {
		verdict_set(verdict, RESULT_FAULT, "the process that was reading it died%s",
			    text_equal(gpu->driver, "nvidia") ? ", as when NVML crashes" : "");
		verdict_advise(verdict,
			       "look in the kernel log for a crash or an out-of-memory kill");
		return;
	}
	verdict_set(verdict, RESULT_FAULT, "lost: it has gone, or its driver cannot reach it");
	verdict_advise(verdict,
		       "look for the cause in the kernel log, then reset the GPU or reboot");
}

static int64_t number_or_zero(const struct value *value)
{
	return value_ok(value) ? value->number : 0;
}

/* Returns whether NVIDIA's driver asks for more than a reset, or for something else. */
static bool explain_recovery(const struct value *row, struct verdict *verdict)
{
	const int64_t action = number_or_zero(&row[GPU_NVML_RECOVERY]);

	if (action == NV_GPU_RECOVERY_ACTION_NODE_REBOOT) {
		verdict_set(verdict, RESULT_FAULT, "the driver asks for a reboot");
		verdict_advise(verdict, "look for the cause in the kernel log, then reboot");
		return true;
	}
	if (action != NV_GPU_RECOVERY_ACTION_DRAIN_P2P &&
	    action <= NV_GPU_RECOVERY_ACTION_DRAIN_AND_RESET)
		return false;
	verdict_set(verdict, RESULT_FAULT, "the driver asks for %s",
		    action == NV_GPU_RECOVERY_ACTION_DRAIN_P2P
			    ? "an end to the traffic between GPUs"
			    : "a recovery that gpuq does not know");
	verdict_advise(verdict, "stop its processes, and look for Xid 154 in the kernel log");
	return true;
}

/* NVML's code for what is wrong with the hardware, or 0. A GPU that needs a reset may still answer.
 */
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
static bool explain_fault(const struct value *row, struct verdict *verdict)
{
	const int code = fault_code(row);
	const struct nvml_fault *fault = nvml_code_fault(code);

	if (explain_recovery(row, verdict))
		return true;
	if (!fault)
		return false;
	/* A GPU goes on computing with a corrupt infoROM. */
	verdict_set(verdict, code == NV_ERROR_CORRUPTED_INFOROM ? RESULT_WARNING : RESULT_FAULT,
		    "the GPU %s", fault->finding);
	verdict_advise(verdict, "%s", fault->remedy);
	return true;
}

void check_state(const struct exam *exam, struct verdict *verdict)
{
	switch (exam->member->state) {
	case GPU_IS_ACTIVE:
		if (!explain_fault(exam->row, verdict))
			verdict_set(verdict, RESULT_OK, "awake");
		break;
	case GPU_IS_ERROR:
		if (explain_fault(exam->row, verdict) && verdict->result == RESULT_FAULT)
			break;
		verdict_set(verdict, RESULT_FAULT, "every reading failed with an error");
		verdict_advise(verdict, "look for the cause in the kernel log, then reset the GPU");
		break;
	case GPU_IS_ASLEEP:
		verdict_set(verdict, RESULT_OK, "asleep, and left so");
		break;
	case GPU_IS_LOST:
		explain_loss(exam->member, verdict);
		break;
	case GPU_IS_TIMEOUT:
		verdict_set(verdict, RESULT_FAULT, "it did not answer within the deadline");
		verdict_advise(verdict,
			       "look for a hang or a reset in the kernel log, or raise --deadline");
		break;
	}
}

/* Firmware drops lanes at idle. Only amdgpu says how far. */
static bool may_be_saving_power(const struct exam *exam, int64_t width, int64_t most)
{
	const struct gpu *gpu = &exam->member->gpu;
	const struct value *util = &exam->row[GPU_UTIL];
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

static bool has_own_hardware(const struct exam *exam)
{
	const struct value *type = &exam->row[GPU_TYPE];

	return value_ok(type) && text_equal(type->text, "discrete");
}

/* A link's speed says nothing, since every idle GPU lowers it. */
void check_pcie(const struct exam *exam, struct verdict *verdict)
{
	const struct value *width = &exam->row[GPU_PCIE_WIDTH],
			   *most = &exam->row[GPU_PCIE_WIDTH_MAX];

	if (!has_own_hardware(exam) || verdict_unless_active(verdict, exam) || !value_ok(width) ||
	    !value_ok(most))
		return;
	if (width->number >= most->number) {
		verdict_set(verdict, RESULT_OK,
			    "the link is x%" PRId64 ", as wide as card and slot allow",
			    width->number);
		return;
	}
	/* NVML's figure has the slot in it. */
	if (!text_equal(exam->member->gpu.driver, "nvidia") &&
	    !pcie_sees_slot(&exam->member->gpu)) {
		verdict_set(verdict, RESULT_WARNING,
			    "the link is x%" PRId64 " and the card allows x%" PRId64
			    ", but the slot cannot be seen from here",
			    width->number, most->number);
		return;
	}

	const bool idling = may_be_saving_power(exam, width->number, most->number);
	verdict_set(verdict, idling ? RESULT_WARNING : RESULT_FAULT,
		    "the link is x%" PRId64 ", but card and slot allow x%" PRId64 "%s",
		    width->number, most->number,
		    idling ? "; this card may drop lanes while it idles" : "");
	verdict_advise(
		verdict,
		idling ? "run doctor again while the GPU is busy"
		       : "reseat the card and its riser, and see whether the slot shares its lanes");
}

static bool is_set(const struct value *value)
{
	return value_ok(value) && value->number > 0;
}

void check_ecc(const struct exam *exam, struct verdict *verdict)
{
	const struct value *errors = &exam->row[GPU_ECC_UNCORRECTED];

	if (is_set(&exam->row[GPU_REMAP_FAILED])) {
		verdict_set(verdict, RESULT_FAULT, "bad memory could not be taken out of use");
		verdict_advise(verdict, "have the GPU replaced");
	} else if (is_set(errors)) {
		verdict_set(verdict, RESULT_FAULT,
			    "%" PRId64 " uncorrected memory error%s since the driver was loaded",
			    errors->number, errors->number == 1 ? "" : "s");
		verdict_advise(
			verdict,
			"distrust recent results and reset the GPU; if errors return, have it replaced");
	} else if (is_set(&exam->row[GPU_REMAP_PENDING])) {
		verdict_set(verdict, RESULT_WARNING,
			    "bad memory is waiting to be taken out of use");
		verdict_advise(verdict, "reset the GPU");
	} else if (value_ok(errors)) {
		verdict_set(verdict, RESULT_OK, "no uncorrected memory errors");
	} else if (errors->state != VALUE_UNSUPPORTED && has_own_hardware(exam) &&
		   !verdict_unless_active(verdict, exam)) {
		verdict_set(verdict, RESULT_UNKNOWN, "the count of memory errors is %s",
			    value_state_name(errors->state));
	}
}
