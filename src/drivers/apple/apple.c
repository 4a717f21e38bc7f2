/* SPDX-License-Identifier: MIT */
#include "drivers/apple/apple.h"

#include <ctype.h>
#include <errno.h>

#include "linux/answer.h"
#include "linux/proc/descriptors.h"
#include "linux/sysroot.h"

/* A GPU that is powered down shows -9 to 10 degrees, and a real one has been seen at 19. */
#define COLDEST 12

static int call_helper(struct apple *apple, const char *question, struct buffer *reply)
{
	AUTO(buffer_free) struct buffer request = { 0 };

	buffer_add_text(&request, question);
	apple->helper.is_executed = true;
	if (helper_call(&apple->helper, &request, reply, INT64_MAX) == 0)
		return 0;
	/* The main process keeps the deadline, reports a helper's death and paces the restarts. */
	helper_stop(&apple->helper);
	_exit(EXIT_FAILURE);
}

static void add_note(struct reading *reading, const char *cause)
{
	const char *before = reading_text(reading, reading->note) ?: "";

	if (!strstr(before, cause))
		reading_note(reading, "%s%s%s", before, *before ? "; " : "", cause);
}

json_t *apple_ask(struct apple *apple, struct reading *reading, const char *question,
		  enum value_state *reason)
{
	const char *key = PATHF("apple/%s", question);
	AUTO(answer_free) struct answer answer = { .n_parts = sysroot_is_live() };
	const char *word, *cause;

	answer_expect(key);

	const int error = sysroot_is_live() ? call_helper(apple, question, &answer.parts[0])
					    : answer_find(key, &answer);
	if (!error)
		answer_keep(key, &answer);

	json_auto_t *json = error ? NULL : json_loads(buffer_text(&answer.parts[0]), 0, NULL);
	*reason = error == -ENOENT	? VALUE_UNSUPPORTED
		  : error == -ETIMEDOUT ? VALUE_TIMEOUT
					: VALUE_INVALID;
	if (json_unpack(json, "{ss ss}", "failure", &word, "cause", &cause) == 0) {
		if (!value_state_parse(word, reason) || *reason == VALUE_OK)
			*reason = VALUE_INVALID;
		add_note(reading, cause);
		return NULL;
	}
	return json_is_object(json) ? json_incref(json) : NULL;
}

struct value apple_number(const json_t *json)
{
	if (json_is_integer(json) && json_integer_value(json) >= 0)
		return value_number(json_integer_value(json));
	return value_missing(json ? VALUE_INVALID : VALUE_UNSUPPORTED);
}

static void put_text(struct reading *reading, enum gpu_field field, const json_t *answer,
		     enum value_state reason, const char *key)
{
	const json_t *text = json_object_get(answer, key);

	if (json_is_string(text))
		reading_set_text(reading, field, json_string_value(text), key);
	else if (text || !answer)
		reading_fail(reading, field, reason, key);
}

static void read_identity(struct apple *apple, struct reading *reading)
{
	static const char source[] = "GPUConfigurationVariable";
	enum value_state reason;
	json_auto_t *answer = apple_ask(apple, reading, "identity", &reason);
	json_t *configuration = json_object_get(answer, source);
	const char *variant;
	int generation;

	put_text(reading, GPU_NAME, answer, reason, "model");
	put_text(reading, GPU_DRIVER_VERSION, answer, reason, "IOSourceVersion");
	if (json_unpack(configuration, "{si ss}", "gpu_gen", &generation, "gpu_var", &variant) ==
		    0 &&
	    isalpha((unsigned char)variant[0]) && !variant[1])
		reading_set_text(reading, GPU_ARCH,
				 PATHF("g%d%c", generation, tolower((unsigned char)variant[0])),
				 source);
	else if (json_object_get(configuration, "gpu_gen") || !answer)
		reading_fail(reading, GPU_ARCH, reason, source);
	if (answer || reason == VALUE_UNSUPPORTED)
		reading_set_text(reading, GPU_TYPE, answer ? "integrated" : "virtual",
				 "whether there is an AGXAccelerator");
}

static void read_memory(struct apple *apple, struct reading *reading)
{
	static const char used[] = "In use system memory", total[] = "hw.memsize";
	enum value_state reason;
	json_auto_t *answer = apple_ask(apple, reading, "memory", &reason);
	const json_t *statistics = json_object_get(answer, "PerformanceStatistics");

	reading_put(reading, GPU_SYSMEM_USED,
		    !answer || (statistics && !json_is_object(statistics))
			    ? value_missing(reason)
			    : apple_number(json_object_get(statistics, used)),
		    used);
	reading_put(reading, GPU_SYSMEM_TOTAL,
		    answer ? apple_number(json_object_get(answer, total)) : value_missing(reason),
		    total);
}

static const struct sensor_group {
	enum gpu_field field;
	const char *question, *source;
	int64_t scale;
	double lowest;
} sensor_groups[] = {
	{ GPU_TEMP, "temperatures", "the hottest of the SMC's keys Tg*", DEGREE, COLDEST },
	{ GPU_FAN_RPM, "fans", "the fastest of the SMC's keys F?Ac; they cool the whole Mac", 1,
	  0 },
};

static void read_highest(struct apple *apple, struct reading *reading,
			 const struct sensor_group *group)
{
	struct value highest = { 0 };
	json_auto_t *answer = apple_ask(apple, reading, group->question, &highest.state);
	const json_t *sensor;
	const char *key;

	if (answer && !json_object_size(answer))
		highest.state = VALUE_UNSUPPORTED;
	json_object_foreach(answer, key, sensor)
	{
		const double number = json_real_value(sensor);

		if (json_is_real(sensor) && number >= group->lowest && number < INT32_MAX)
			highest = value_number(MAX(highest.number,
						   (int64_t)(number * (double)group->scale + 0.5)));
		else if (json_is_real(sensor) && number < group->lowest && !value_ok(&highest))
			highest.error = ERROR_POWERED_DOWN;
	}
	reading_put(reading, group->field, highest, group->source);
}

static void apple_read(struct device *device, struct reading *reading)
{
	struct apple *apple = device->data;

	if (reading_wants_any(reading, GPU_NAME, GPU_TYPE) ||
	    reading_wants(reading, GPU_DRIVER_VERSION))
		read_identity(apple, reading);
	if (reading_wants(reading, GPU_UTIL) || reading_wants_any(reading, GPU_FREQ, GPU_FREQ_MAX))
		apple_read_clocks(apple, reading);
	if (reading_wants(reading, GPU_POWER) || reading_wants(reading, GPU_ENERGY))
		apple_read_energy(apple, reading);
	/* Only when asked: each read of the statistics may disturb other monitors. */
	if (reading_wants_any(reading, GPU_SYSMEM_USED, GPU_SYSMEM_TOTAL))
		read_memory(apple, reading);
	for (size_t i = 0; i < ARRAY_SIZE(sensor_groups); i++)
		if (reading_wants(reading, sensor_groups[i].field))
			read_highest(apple, reading, &sensor_groups[i]);
	if (reading->extras & WANT_PROCESSES)
		apple_read_clients(apple, reading);
}

static void apple_close(struct device *device)
{
	helper_stop(&((struct apple *)device->data)->helper);
}

/* Discovery has found the one GPU. */
static bool knows_no_more(void)
{
	return false;
}

static unsigned int heard_of_none(void)
{
	return 0;
}

static const struct vendor_library library = {
	.id = LIBRARY_APPLE,
	.name = "IOKit",
	.list_source = "the accelerator's AGXDeviceUserClient children",
	.list_too_long = -E2BIG,
	.may_know_more = knows_no_more,
	.gpus_heard_of = heard_of_none,
};

const struct driver apple_driver = {
	.name = "apple",
	.vendor = &(const struct vendor){ .id = VENDOR_APPLE },
	.library = &library,
	.data_size = sizeof(struct apple),
	.client_nodes = NODE_SOC,
	.read = apple_read,
	.close = apple_close,
};
