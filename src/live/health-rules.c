/* SPDX-License-Identifier: MIT */
#include "live/health-rules.h"

#include <errno.h>
#include <inttypes.h>

#include "drivers/nvml/abi.h"
#include "linux/sysroot.h"
#include "util/text.h"

#define BUSY (50 * PERCENT)
/* In a slower state, a desktop alone keeps the clocks of an NVIDIA GPU half busy. */
#define SLOWEST_WORKING_PSTATE "P2"
#define NOTICEABLE_SHARE PERCENT
#define COOL (50 * DEGREE)

static bool is_number(const struct value *value, int64_t number)
{
	return value_ok(value) && value->number == number;
}

static bool is_below(const struct value *value, const struct value *limit)
{
	return value_ok(value) && value_ok(limit) && value->number < limit->number;
}

bool health_is_passed_through(const struct value *row)
{
	const struct value *driver = &row[GPU_DRIVER];

	return value_ok(driver) &&
	       (strstr(driver->text, "vfio") || text_equal(driver->text, "pci-stub"));
}

static bool has_no_driver(const struct value *row)
{
	return !value_ok(&row[GPU_DRIVER]) && !value_text_is(&row[GPU_STATE], "lost");
}

const enum gpu_field health_sensors[HEALTH_SENSOR_COUNT] = { GPU_MEM_USED, GPU_POWER, GPU_TEMP,
							     GPU_FREQ };

static bool has_failed(const struct value *value)
{
	return (value->state == VALUE_INVALID && value->error != ERROR_POWERED_DOWN) ||
	       value->state == VALUE_TIMEOUT;
}

/*
 * The driver counts memory and errors itself, so those may answer, and keep the state active, when
 * the GPU does not. One odd sensor is no failure, and nor is the reset after a program's hang.
 */
static bool fails_readings(const struct value *row)
{
	size_t n_failed = 0, n_read = 0;

	if (!value_text_is(&row[GPU_STATE], "active"))
		return value_text_is(&row[GPU_STATE], "error");
	for (size_t i = 0; i < HEALTH_SENSOR_COUNT; i++) {
		const struct value *sensor = &row[health_sensors[i]];

		if (sensor->error == -EBUSY && value_is_set(&row[GPU_EVENT_RECOVERED]))
			return false;
		n_read += value_ok(sensor) && health_sensors[i] != GPU_MEM_USED;
		n_failed += has_failed(sensor);
	}
	return !n_read && n_failed > 1;
}

/* A reset makes the counts unreadable for some seconds, and is a warning already. */
enum value_state health_memory_failure(const struct value *row)
{
	const struct value *errors = &row[GPU_ECC_UNCORRECTED];
	const struct value *check = value_ok(errors) ? &row[GPU_REMAP_FAILED] : errors;

	return has_failed(check) && !value_is_set(&row[GPU_EVENT_RECOVERED]) ? check->state
									     : VALUE_OK;
}

static bool may_use_node(const struct value *row)
{
	return value_ok(&row[GPU_MINOR]) && sysroot_access("/dev/nvidiactl", R_OK | W_OK) == 0 &&
	       sysroot_access(PATHF("/dev/nvidia%" PRId64, row[GPU_MINOR].number), R_OK | W_OK) ==
		       0;
}

/* A container that has no access to the nodes gets the unknown error too. */
static bool library_fails(const struct value *row)
{
	switch (value_number_or(&row[GPU_NVML_START_ERROR], NV_SUCCESS)) {
	case NV_SUCCESS:
	case NV_ERROR_NO_PERMISSION:
	case NV_ERROR_OPERATING_SYSTEM:
		return false;
	case NV_ERROR_UNKNOWN:
		return may_use_node(row);
	case NV_ERROR_LIBRARY_NOT_FOUND:
		return !value_is_set(&row[GPU_NVML_UNTRIED]);
	default:
		return true;
	}
}

static bool library_omits_gpu(const struct value *row)
{
	return is_number(&row[GPU_NVML_HANDLE_ERROR], NV_ERROR_NOT_FOUND) && may_use_node(row);
}

static bool asks_for_unknown_recovery(const struct value *row)
{
	return value_number_or(&row[GPU_NVML_RECOVERY], 0) > NV_GPU_RECOVERY_ACTION_DRAIN_AND_RESET;
}

/* A GPU that needs a reset may still answer. */
static bool asks_for_reset(const struct value *row)
{
	return value_is_set(&row[GPU_NVML_RECOVERY]) || value_is_set(&row[GPU_NVML_RESET]) ||
	       value_is_set(&row[GPU_NVML_DRAIN]) ||
	       is_number(&row[GPU_NVML_FAULT], NV_ERROR_RESET_REQUIRED);
}

static bool has_corrupt_inforom(const struct value *row)
{
	return value_is_set(&row[GPU_INFOROM_CORRUPT]) ||
	       is_number(&row[GPU_NVML_FAULT], NV_ERROR_CORRUPTED_INFOROM);
}

/* A card without a bridge has no link up, whatever its neighbours have. */
static bool lacks_links(const struct value *row)
{
	return value_is_set(&row[GPU_LINKS_UP]) &&
	       is_below(&row[GPU_LINKS_UP], &row[GPU_LINKS_USUAL]);
}

static bool is_cut_off_from_fabric(const struct value *row)
{
	return is_number(&row[GPU_LINKS_UP], 0) && value_ok(&row[GPU_FABRIC]);
}

/* NVIDIA's driver logs no reset, so its word that it needs none stands in, except for the bus. */
static bool has_open_fault(const struct value *row)
{
	const struct value *fault = &row[GPU_EVENT_FAULT];

	return value_ok(fault) && !value_text_is(fault, "none") &&
	       (value_text_is(fault, "pcie") || !is_number(&row[GPU_NVML_RECOVERY], 0));
}

/* Healthy GB200s at 27 C have seconds on their counter of thermal slowdown. */
static bool is_throttled_by_heat(const struct value *row)
{
	if (value_number_or(&row[GPU_THROTTLE_THERMAL], 0) >= NOTICEABLE_SHARE &&
	    value_number_or(&row[GPU_TEMP], COOL) >= COOL)
		return true;
	return value_ok(&row[GPU_THROTTLE]) &&
	       text_has_word(row[GPU_THROTTLE].text, "+", "thermal");
}

bool health_is_under_load(const struct value *row)
{
	return value_number_or(&row[GPU_UTIL], 0) >= BUSY &&
	       (!value_ok(&row[GPU_PSTATE]) ||
		strverscmp(row[GPU_PSTATE].text, SLOWEST_WORKING_PSTATE) <= 0);
}

/* Idle links slow down, and a hypervisor makes up the limits of its slots. */
static bool can_judge_slot(const struct value *row)
{
	return value_is_set(&row[GPU_PCIE_WIDTH_DUE]) && health_is_under_load(row);
}

/* NVML's maximum may be the card's alone, so the slot's lanes are taken from sysfs. */
static bool is_narrow(const struct value *row)
{
	return can_judge_slot(row) && value_ok(&row[GPU_PCIE_WIDTH_MAX]) &&
	       is_below(&row[GPU_PCIE_WIDTH], &row[GPU_PCIE_WIDTH_DUE]);
}

static bool is_slow(const struct value *row)
{
	return can_judge_slot(row) && is_below(&row[GPU_PCIE_GEN], &row[GPU_PCIE_GEN_MAX]);
}

#define FAULT(cause, check, ...)    \
	cause, check, HEALTH_FAULT, \
	{                           \
		__VA_ARGS__         \
	}
#define WARNING(cause, check, ...)    \
	cause, check, HEALTH_WARNING, \
	{                             \
		__VA_ARGS__           \
	}
#define COOL_IT "check the fans, the airflow and the temperature of the room"
#define SEE_LINKS \
	"see which with 'gpuq links', then reset the GPUs; if it returns, have the board serviced"

/* clang-format off */
const struct health_rule health_rules[] = {
	{ FAULT("lost", "state", GPU_STATE), .word = "lost", .brief = "lost" },
	{ FAULT("timeout", "state", GPU_STATE), .word = "timeout", .brief = "no answer",
	  .finding = "it did not answer within the deadline",
	  .remedy = "look for a hang or a reset in the kernel log, or raise --deadline" },

	{ FAULT("driver", "driver", GPU_DRIVER), .holds = has_no_driver, .brief = "no driver" },
	{ FAULT("driver", "nvml", GPU_NVML_START_ERROR, GPU_NVML_UNTRIED, GPU_MINOR),
	  .holds = library_fails, .brief = "NVML does not start" },
	{ FAULT("driver", "nvml", GPU_NVML_HANDLE_ERROR, GPU_MINOR), .holds = library_omits_gpu,
	  .brief = "not listed by NVML",
	  .finding = "NVML does not list this GPU, although this process may use /dev/nvidia$2",
	  .remedy = "look for RmInitAdapter in the kernel log, then reboot" },

	{ FAULT("reset", "state", GPU_NVML_RECOVERY), .number = NV_GPU_RECOVERY_ACTION_NODE_REBOOT,
	  .brief = "needs a reboot",
	  .finding = "the driver asks for a reboot",
	  .remedy = "look for the cause in the kernel log, then reboot" },
	{ FAULT("reset", "state", GPU_NVML_RECOVERY), .number = NV_GPU_RECOVERY_ACTION_DRAIN_P2P,
	  .brief = "needs recovery",
	  .finding = "the driver asks for an end to the traffic between GPUs",
	  .remedy = "stop its processes, and look for Xid 154 in the kernel log" },
	{ FAULT("reset", "state", GPU_NVML_RECOVERY), .holds = asks_for_unknown_recovery,
	  .brief = "needs recovery",
	  .finding = "the driver asks for a recovery that gpuq does not know",
	  .remedy = "stop its processes, and look for Xid 154 in the kernel log" },
	{ FAULT("reset", "state", GPU_NVML_RECOVERY, GPU_NVML_RESET, GPU_NVML_DRAIN, GPU_NVML_FAULT),
	  .holds = asks_for_reset, .brief = "needs a reset",
	  .finding = "the GPU needs a reset",
	  .remedy = "stop its processes and run NVIDIA's nvidia-smi --gpu-reset" },

	{ FAULT("error", "state", GPU_NVML_FAULT), .number = NV_ERROR_INSUFFICIENT_POWER,
	  .brief = "lacks power",
	  .finding = "the GPU does not get enough power",
	  .remedy = "check that all its power cables are attached and seated" },
	{ FAULT("error", "state", GPU_NVML_FAULT), .number = NV_ERROR_IRQ_ISSUE,
	  .brief = "no interrupts",
	  .finding = "the GPU does not deliver its interrupts",
	  .remedy = "look for the cause in the kernel log" },
	{ FAULT("error", "state", GPU_STATE), .holds = fails_readings, .brief = "reads fail",
	  .finding = "every sensor failed with an error",
	  .remedy = "look for the cause in the kernel log, then reset the GPU" },

	{ FAULT("remap", "ecc", GPU_REMAP_FAILED), .brief = "bad memory",
	  .finding = "bad memory could not be taken out of use",
	  .remedy = "have the GPU replaced" },
	{ FAULT("remap", "ecc", GPU_REPAIR_IMPOSSIBLE), .brief = "bad memory",
	  .finding = "the memory has a fault that cannot be repaired",
	  .remedy = "have the GPU replaced" },
	{ FAULT("ecc", "ecc", GPU_ECC_UNCORRECTED), .brief = "$1 uncorrected memory error$s",
	  .finding = "$1 uncorrected memory error$s since the driver was loaded",
	  .remedy = "distrust recent results and reset the GPU; if errors return, have it replaced" },
	{ FAULT("ecc", "ecc", GPU_SRAM_EXCEEDED), .brief = "bad SRAM",
	  .finding = "the uncorrected errors of SRAM have passed NVIDIA's threshold",
	  .remedy = "have the GPU replaced" },
	{ FAULT("reset", "ecc", GPU_REMAP_PENDING), .brief = "needs a reset",
	  .finding = "bad memory is waiting to be taken out of use", .remedy = "reset the GPU" },
	{ FAULT("reset", "ecc", GPU_RETIRED_PENDING), .brief = "needs a reset",
	  .finding = "bad memory is waiting to be taken out of use", .remedy = "reset the GPU" },
	{ FAULT("reset", "ecc", GPU_REPAIR_CHANNEL), .brief = "needs a reset",
	  .finding = "a memory channel is waiting to be replaced by a spare", .remedy = "reset the GPU" },
	{ FAULT("reset", "ecc", GPU_REPAIR_TPC), .brief = "needs a reset",
	  .finding = "some multiprocessors are waiting to be replaced by spares", .remedy = "reset the GPU" },

	{ FAULT("slowdown", "slowdown", GPU_SLOWDOWN_THERMAL), .brief = "overheated",
	  .finding = "the hardware cuts the clock to protect itself from heat", .remedy = COOL_IT },
	{ FAULT("slowdown", "slowdown", GPU_SLOWDOWN_BRAKE), .brief = "power brake",
	  .finding = "the machine's power brake cuts the clock",
	  .remedy = "check the power supplies and their cables, and read the BMC's log" },

	{ FAULT("link", "link", GPU_FABRIC), .word = "failed", .brief = "fabric failed",
	  .finding = "the GPU has failed to join its fabric",
	  .remedy = "read the fabric manager's log, then reset the GPUs and start it again" },
	{ FAULT("link", "link", GPU_LINKS_UP, GPU_FABRIC), .holds = is_cut_off_from_fabric,
	  .brief = "no link up",
	  .finding = "no link is up, although the GPU belongs to a fabric",
	  .remedy = "see that the fabric manager runs, then reset the GPUs" },
	{ FAULT("link", "link", GPU_LINKS_UP, GPU_LINKS_USUAL), .holds = lacks_links,
	  .brief = "$1 of $2 links up",
	  .finding = "the GPU has $1 link$s up, but another of its model has $2", .remedy = SEE_LINKS },

	{ FAULT("event", "event", GPU_EVENT_FAULT, GPU_EVENT_ACTION, GPU_NVML_RECOVERY),
	  .holds = has_open_fault, .brief = "logged: $1",
	  .finding = "the kernel has logged a fault ($1), and no recovery since",
	  .remedy = "$2; 'gpuq events' shows what happened" },

	{ WARNING("thermal", "thermal", GPU_THROTTLE, GPU_THROTTLE_THERMAL), .holds = is_throttled_by_heat,
	  .finding = "heat holds the clock down", .remedy = COOL_IT },
	{ WARNING("pcie", "pcie", GPU_PCIE_ERRORS_FATAL), .brief = "$1 fatal bus error$s",
	  .finding = "the bus has had $1 fatal error$s since boot",
	  .remedy = "reseat the card and its riser" },
	{ WARNING("pcie", "pcie", GPU_PCIE_WIDTH, GPU_PCIE_WIDTH_DUE, GPU_PCIE_WIDTH_MAX, GPU_UTIL, GPU_PSTATE),
	  .holds = is_narrow, .brief = "PCIe x$1 of x$2",
	  .finding = "the link is x$1, but card and slot allow x$2",
	  .remedy = "reseat the card and its riser, and see whether the slot shares its lanes" },
	{ WARNING("pcie", "pcie", GPU_PCIE_GEN, GPU_PCIE_GEN_MAX), .holds = is_slow,
	  .brief = "PCIe generation $1 of $2",
	  .finding = "under load the link runs at generation $1, but card and slot allow $2",
	  .remedy = "reseat the card and its riser, and look at the slot's speed in the firmware's setup" },
	{ WARNING("link", "link", GPU_FABRIC), .word = "starting", .brief = "fabric starting",
	  .finding = "the GPU has not joined its fabric yet",
	  .remedy = "if that lasts, see that the fabric manager runs" },
	/* A GPU goes on computing with a corrupt infoROM. */
	{ WARNING("inforom", "state", GPU_INFOROM_CORRUPT, GPU_NVML_FAULT), .holds = has_corrupt_inforom,
	  .brief = "corrupt infoROM",
	  .finding = "the GPU has a corrupt infoROM",
	  .remedy = "ask the card's vendor to repair or replace it" },
	{ WARNING("event", "event", GPU_EVENT_RECOVERED), .brief = "hung or reset lately",
	  .finding = "the GPU hung or was reset in the last hour, and has recovered",
	  .remedy = "see which program caused it with 'gpuq events'" },
	{ 0 },
};
/* clang-format on */

static bool rule_holds(const struct health_rule *rule, const struct value *row)
{
	const struct value *value = &row[rule->inputs[0]];

	if (rule->holds)
		return rule->holds(row);
	if (rule->word)
		return value_text_is(value, rule->word);
	return rule->number ? is_number(value, rule->number) : value_is_set(value);
}

bool health_rule_applies(const struct health_rule *rule, const struct value *row)
{
	if (!rule_holds(rule, row))
		return false;
	for (const struct health_rule *earlier = health_rules; earlier < rule; earlier++)
		if (text_equal(earlier->cause, rule->cause) &&
		    text_equal(earlier->check, rule->check) && rule_holds(earlier, row))
			return false;
	return true;
}

void health_word(struct buffer *out, const char *text, const struct health_rule *rule,
		 const struct value *row)
{
	for (; *text; text++) {
		if (*text != '$') {
			buffer_add_char(out, *text);
		} else if (*++text == 's') {
			buffer_add_text(out, row[rule->inputs[0]].number == 1 ? "" : "s");
		} else {
			const enum gpu_field field = rule->inputs[*text - '1'];

			if (field_is_text(&gpu_schema()->fields[field]))
				buffer_add_text(out, row[field].text);
			else
				buffer_printf(out, "%" PRId64, row[field].number);
		}
	}
}
