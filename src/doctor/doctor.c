/* SPDX-License-Identifier: MIT */
#include "doctor/doctor.h"

#include <errno.h>

#include "doctor/check.h"
#include "linux/helper.h"
#include "live/dispatcher.h"
#include "live/health-rules.h"
#include "util/signals.h"
#include "util/text.h"

static bool any_gpu(UNUSED const struct gpu *gpu)
{
	return true;
}

static bool on_amdgpu(const struct gpu *gpu)
{
	return text_equal(gpu->driver, "amdgpu");
}

static bool on_intel(const struct gpu *gpu)
{
	return text_equal(gpu->driver, "i915") || text_equal(gpu->driver, "xe");
}

static bool on_nvidia(const struct gpu *gpu)
{
	return text_equal(gpu->driver, "nvidia");
}

static bool on_apple(const struct gpu *gpu)
{
	return driver_for(gpu) == &apple_driver;
}

static bool on_mali(const struct gpu *gpu)
{
	return text_equal(gpu->driver, "panfrost") || text_equal(gpu->driver, "panthor");
}

/* In the order of their rows. The machine's checks come first, then each GPU's. */
static const struct check checks[] = {
	{ "gpus", check_gpus, NULL, false },
	{ "proc", check_proc, NULL, false },
	{ "driver", check_driver, any_gpu, false },
	{ "state", check_state, any_gpu, false },
	{ "node", check_node, any_gpu, false },
	{ "kfd", check_kfd_node, on_amdgpu, false },
	{ "nvml", check_nvml, on_nvidia, true },
	{ "kernel", check_kernel, any_gpu, false },
	{ "readings", check_readings, any_gpu, false },
	{ "readings", check_apple, on_apple, false },
	{ "perf", check_perf, on_intel, false },
	{ "rapl", check_rapl, on_intel, false },
	{ "profiling", check_mali_profiling, on_mali, false },
	{ "pcie", check_pcie, any_gpu, false },
	{ "ecc", check_ecc, any_gpu, false },
	{ "profiler", check_amd_profiler, on_amdgpu, false },
	{ "profiler", check_intel_profiler, on_intel, false },
	{ "profiler", check_nvidia_profiler, on_nvidia, false },
	{ "libraries", check_intel_libraries, on_intel, true },
	{ "slowdown", check_slowdown, any_gpu, false },
	{ "thermal", check_thermal, any_gpu, false },
	{ "link", check_link, any_gpu, false },
	{ "event", check_event, any_gpu, false },
	{ "health", check_health, any_gpu, false },
	{ "fields", check_fields, any_gpu, false },
};

const struct schema *doctor_schema(void)
{
	static const struct field fields[] = {
#define FIELD FIELD_INITIALIZER
#include "model/sample-fields.def"

#include "doctor/fields.def"
#undef FIELD
	};
	static const struct schema schema = { .name = "doctor",
					      .fields = fields,
					      .n_fields = ARRAY_SIZE(fields) };

	return &schema;
}

/* Health brings the inputs of its rules along. */
void doctor_needs(struct field_set *fields)
{
	static const enum gpu_field needed[] = {
		GPU_INDEX,	    GPU_PCI,  GPU_STATE,    GPU_TYPE,	    GPU_MINOR,
		GPU_DRIVER_VERSION, GPU_UTIL, GPU_MEM_USED, GPU_MEM_TOTAL,  GPU_POWER,
		GPU_TEMP,	    GPU_FREQ, GPU_FAN_RPM,  GPU_NVML_INDEX, GPU_HEALTH,
	};

	for (size_t i = 0; i < ARRAY_SIZE(needed); i++)
		field_set_add(fields, needed[i]);
}

/* Steps go through every check for the machine, and then through every check for each GPU. */
static const struct check *check_of_step(const struct doctor_request *request, size_t step,
					 struct check_input *input)
{
	const struct check *check = &checks[step % ARRAY_SIZE(checks)];
	const size_t gpu_number = step / ARRAY_SIZE(checks);

	*input = (struct check_input){ .gpu_list = request->gpu_list,
				       .try_lock = request->try_lock };
	if (gpu_number == 0)
		return check->concerns ? NULL : check;
	input->entry = &request->gpu_list->entries[gpu_number - 1];
	if (!input->entry->selected || !check->concerns || !check->concerns(&input->entry->gpu))
		return NULL;
	input->row = table_row(request->gpus, input->entry->row);
	return check;
}

/* In the helper. IN has the number of a step, and OUT gets its finding. */
static void handle_step(const void *request, const struct buffer *in, struct buffer *out)
{
	struct check_input input;
	struct finding finding = { 0 };
	size_t step;

	memcpy(&step, in->data, sizeof(step));
	check_of_step(request, step, &input)->run(&input, &finding);
	buffer_add(out, &finding, sizeof(finding));
}

/* Returns 0 or a negative errno. After a failure the next step gets a new helper. */
static int run_step(struct helper *helper, size_t step, struct finding *finding, int64_t deadline)
{
	AUTO(buffer_free) struct buffer request = { 0 };
	AUTO(buffer_free) struct buffer reply = { 0 };

	buffer_add(&request, &step, sizeof(step));

	const int error = helper_call(helper, &request, &reply, deadline);
	if (error || reply.length != sizeof(*finding)) {
		helper_stop(helper);
		return error ?: -EPIPE;
	}
	memcpy(finding, reply.data, sizeof(*finding));
	return 0;
}

static void add_row(struct table *findings, const struct check *check,
		    const struct check_input *input, const struct finding *finding,
		    const char *cause)
{
	static const char *const results[] = { "ok", "unknown", "warning", "fault" };
	const size_t severity = MIN((size_t)finding->result - RESULT_OK, ARRAY_SIZE(results) - 1);
	struct value *row = table_add_row(findings);

	row[DOCTOR_CHECK] = value_text(check->name);
	if (input->row) {
		row[DOCTOR_INDEX] = input->row[GPU_INDEX];
		row[DOCTOR_PCI] = input->row[GPU_PCI];
	}
	row[DOCTOR_CAUSE] = value_optional_text(cause);
	row[DOCTOR_RESULT] = value_text(results[severity]);
	row[DOCTOR_SEVERITY] = value_number((int64_t)severity);
	row[DOCTOR_FINDING] =
		table_bytes(findings, finding->text, strnlen(finding->text, sizeof(finding->text)));
	if (finding->remedy[0])
		row[DOCTOR_REMEDY] = table_bytes(findings, finding->remedy,
						 strnlen(finding->remedy, sizeof(finding->remedy)));
}

/*
 * Adds a row for each rule of CHECK that applies. Returns whether CHECK is still to run, and sets
 * *CAUSE if that is to explain a rule.
 */
static bool add_causes(struct table *findings, const struct check *check,
		       const struct check_input *input, const char **cause)
{
	const size_t n_rows = findings->n_rows;

	FOREACH_HEALTH_RULE(rule) {
		AUTO(buffer_free) struct buffer text = { 0 }, remedy = { 0 };
		struct finding finding;

		if (!text_equal(rule->check, check->name) || !health_rule_applies(rule, input->row))
			continue;
		if (!rule->finding) {
			*cause = rule->cause;
			continue;
		}
		health_word(&text, rule->finding, rule, input->row);
		health_word(&remedy, rule->remedy, rule, input->row);
		finding_set(&finding, rule->level == HEALTH_FAULT ? RESULT_FAULT : RESULT_WARNING,
			    "%s", text.data);
		finding_advise(&finding, "%s", remedy.data);
		add_row(findings, check, input, &finding, rule->cause);
	}
	return *cause || findings->n_rows == n_rows;
}

static enum status status_of_faults(const struct table *findings)
{
	enum status status = STATUS_OK;

	for (size_t r = 0; r < findings->n_rows; r++) {
		const struct value *row = table_row(findings, r);

		if (value_text_is(&row[DOCTOR_RESULT], "fault"))
			status = status_worst(status, value_text_is(&row[DOCTOR_CHECK], "gpus")
							      ? STATUS_NO_GPU
							      : STATUS_NOT_HELD);
	}
	return status;
}

static enum status explain_failure(struct finding *finding, int error)
{
	*finding = (struct finding){ 0 };
	if (error == -ETIMEDOUT) {
		finding_set(finding, RESULT_UNKNOWN, "the check got no answer within the deadline");
		finding_advise(finding,
			       "look for a hung driver in the kernel log, or raise --deadline");
	} else if (error == -EPIPE) {
		finding_set(finding, RESULT_UNKNOWN, "the check crashed");
	} else {
		finding_set(finding, RESULT_UNKNOWN, "the check could not be run: %s",
			    strerror(-error));
	}
	return STATUS_UNANSWERED;
}

enum status doctor_examine(const struct doctor_request *request, struct table *findings)
{
	struct helper helper = { .handle = handle_step, .context = request };
	const size_t n_steps = (request->gpu_list->n_entries + 1) * ARRAY_SIZE(checks);
	/* What a check hangs on is shared by the GPUs, so it costs the deadline only once. */
	bool hung[ARRAY_SIZE(checks)] = { false };
	enum status status = STATUS_OK;

	for (size_t step = 0; step < n_steps && !signals_stopping(); step++) {
		struct check_input input;
		struct finding finding;
		const struct check *check = check_of_step(request, step, &input);
		const char *cause = NULL;

		if (!check || (input.row && !add_causes(findings, check, &input, &cause)))
			continue;

		const int64_t deadline =
			check->loads_library ? deadline_for_start() : request->deadline;
		const int error = hung[check - checks]
					  ? -ETIMEDOUT
					  : run_step(&helper, step, &finding, deadline);
		hung[check - checks] = error == -ETIMEDOUT;
		if (error)
			status = status_worst(status, explain_failure(&finding, error));
		if (finding.result != RESULT_NONE)
			add_row(findings, check, &input, &finding, cause);
	}
	helper_stop(&helper);
	return status_worst(status, status_of_faults(findings));
}
