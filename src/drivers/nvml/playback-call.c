/* SPDX-License-Identifier: MIT */
#include "drivers/nvml/playback-call.h"

#include <errno.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <pthread.h>

#include "util/alloc.h"
#include "util/clock.h"
#include "util/text.h"

/* A file's name holds 255 bytes, with the function and the mark of an unanswered call. */
#define INPUT_TEXT_LIMIT 64

/*
 * What types do not tell: a letter of enum argument_role for each parameter, or a dot. A function
 * needs a row if it takes an array. One whose struct holds a pointer needs a role of its own.
 */
static const struct {
	const char *pattern;
	char roles[ARGUMENT_LIMIT + 1];
} shapes[] = {
	{ "nvmlDeviceGetFieldValues", ".if" },
	{ "nvmlDeviceGetSupportedPerformanceStates", ".bi" },
	{ "nvmlDeviceGetRetiredPages", "..cl" },
	{ "nvmlDeviceGet*Affinity", ".iw" },
	{ "nvmlDeviceGetRetiredPages_v2", "..cll" },
	{ "nvmlDeviceGet*RunningProcesses_v[23]", ".cl" },
	{ "nvmlDeviceGetProcessUtilization", ".lci" },
};

/* The answers of these stay out of a snapshot. */
static const char *const private_words[] = { "Serial", "ProcessName", "Hostname" };

/*
 * In a snapshot a GPU is its index plus one, however it was looked up, and any other device is the
 * hash of the key that gave its handle. Played back, the handle is that number, and is never
 * dereferenced.
 */
static struct known_device {
	const void *handle;
	uint32_t number;
} * devices;
static size_t n_devices, device_capacity;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* The key of the call that took a sample for GPM, under which the metrics are kept. */
static _Thread_local char last_sample[PATH_SIZE];

/* The number that HANDLE has, or else PROPOSED from now on. */
static uint32_t device_number(const struct nvml_call *call, const void *handle, uint32_t proposed)
{
	size_t i = 0;

	if (!call->library)
		return (uint32_t)(uintptr_t)handle;
	pthread_mutex_lock(&lock);
	while (i < n_devices && devices[i].handle != handle)
		i++;
	if (i == n_devices) {
		devices = xreserve(devices, &device_capacity, ++n_devices, sizeof(*devices));
		devices[i] = (struct known_device){ handle, proposed ?: 1 };
	}

	const uint32_t number = devices[i].number;

	pthread_mutex_unlock(&lock);
	return number;
}

/* After a new start, the library may give an old handle to another device. */
static void forget_devices(void)
{
	pthread_mutex_lock(&lock);
	n_devices = 0;
	pthread_mutex_unlock(&lock);
}

static bool is_private(const struct nvml_call *call)
{
	for (size_t i = 0; i < ARRAY_SIZE(private_words); i++)
		if (strstr(call->name, private_words[i]))
			return true;
	return false;
}

static bool is_start(const struct nvml_call *call)
{
	return text_after(call->name, "nvmlInit");
}

static bool has_samples(const struct nvml_call *call)
{
	return text_equal(call->name, "nvmlDeviceGetProcessUtilization");
}

static void add_input(struct buffer *key, const uint8_t *bytes, size_t length)
{
	AUTO(buffer_free) struct buffer text = { 0 };

	while (length && !bytes[length - 1])
		length--;
	for (size_t i = 0; i < length; i++)
		buffer_printf(&text, "%02x", bytes[i]);
	if (text.length > INPUT_TEXT_LIMIT)
		buffer_printf(key, ",hash-%08" PRIx32, text_hash(text.data));
	else if (text.length)
		buffer_printf(key, ",%s", text.data);
}

static void apply_shape(struct nvml_call *call)
{
	for (size_t row = 0; row < ARRAY_SIZE(shapes); row++) {
		const char *roles = shapes[row].roles;

		if (fnmatch(shapes[row].pattern, call->name, 0) != 0)
			continue;
		for (size_t i = 0; roles[i]; i++)
			if (roles[i] != '.')
				call->arguments[i].role = (enum argument_role)roles[i];
	}
}

#define FOREACH_ARGUMENT(argument, call)                    \
	for (__auto_type(argument) = &(call)->arguments[0]; \
	     (argument) < (call)->arguments + ARGUMENT_LIMIT; (argument)++)

void nvml_call_begin(struct nvml_call *call)
{
	AUTO(buffer_free) struct buffer inputs = { 0 };
	char device[PATH_SIZE] = "system";

	apply_shape(call);
	FOREACH_ARGUMENT(argument, call)
	{
		switch (argument->role) {
		case PARAMETER_DEVICE: {
			const uint32_t number = device_number(call, argument->pointer, UINT32_MAX);

			if (argument == call->arguments)
				path_format(device, "device-%08" PRIx32, number);
			else
				buffer_printf(&inputs, ",device-%08" PRIx32, number);
			break;
		}
		case PARAMETER_NUMBER:
			buffer_printf(&inputs, ",%" PRIu64, argument->number);
			break;
		case PARAMETER_NAME:
			buffer_add_char(&inputs, ',');
			for (const char *c = argument->pointer; *c; c++)
				buffer_add_char(&inputs, *c == '/' ? '_' : *c);
			break;
		case PARAMETER_OUTPUT:
			if (argument->pointer)
				add_input(&inputs, argument->pointer, argument->input_size);
			break;
		case PARAMETER_TEXT:
		case PARAMETER_BYTES:
			argument->size = argument[1].number;
			argument[1].role = PARAMETER_IGNORED;
			break;
		case PARAMETER_WORDS:
			argument->size *= argument[-1].number;
			argument->role = PARAMETER_BYTES;
			break;
		case PARAMETER_COUNT:
			call->count = argument->pointer;
			call->room = *call->count;
			break;
		case PARAMETER_LIST:
			if (!argument->pointer)
				buffer_add_text(&inputs, ",count");
			else if (strstr(call->name, "RunningProcesses_v3"))
				argument->size = nvml_api.process_size_v3;
			break;
		case PARAMETER_FIELDS:
			call->fields = argument;
			call->n_fields = argument[-1].number;
			break;
		case PARAMETER_METRICS:
			call->fields = argument;
			call->n_fields = ((struct nvml_gpm_request *)argument->pointer)->count;
			break;
		case PARAMETER_NEW_SAMPLE:
			/* Played back, a sample only has to differ from NULL. */
			if (!call->library)
				*(void **)argument->pointer = last_sample;
			break;
		default:
			break;
		}
	}
	path_format(call->key, "nvml/%s/%s%s", device, call->name, buffer_text(&inputs));
	if (fnmatch("nvmlGpm*SampleGet", call->name, 0) == 0)
		text_copy(last_sample, sizeof(last_sample), call->key);
	if (!is_private(call) && !call->fields)
		answer_expect(call->key);
}

/*
 * Each field value or metric is an answer of its own, since callers ask for them in any
 * combination. CODE is set to the place of the entry's own return code.
 */
static struct nvml_call field_call(const struct nvml_call *call, size_t i, enum nvml_code **code)
{
	struct nvml_call one = { .name = call->name };

	if (call->fields->role == PARAMETER_METRICS) {
		struct nvml_gpm_metric *metric =
			&((struct nvml_gpm_request *)call->fields->pointer)->metrics[i];

		one.arguments[0] =
			(struct nvml_argument){ PARAMETER_OUTPUT, metric,
						.size = offsetof(struct nvml_gpm_metric, names) };
		path_format(one.key, "%s,metric-%u", last_sample, metric->id);
		*code = &metric->code;
	} else {
		struct nvml_field_value *field =
			(struct nvml_field_value *)call->fields->pointer + i;

		one.arguments[0] =
			(struct nvml_argument){ PARAMETER_OUTPUT, field, .size = sizeof(*field) };
		path_format(one.key, "%s,%u,%u", call->key, field->id, field->scope);
		*code = &field->code;
	}
	return one;
}

/* Whether a call that returned CODE has filled ARGUMENT. */
static bool is_filled(const struct nvml_argument *argument, int64_t code)
{
	switch (argument->role) {
	case PARAMETER_COUNT:
		return code == NV_SUCCESS || code == NV_ERROR_INSUFFICIENT_SIZE;
	case PARAMETER_NEW_DEVICE:
	case PARAMETER_OUTPUT:
	case PARAMETER_TEXT:
	case PARAMETER_BYTES:
	case PARAMETER_LIST:
		return code == NV_SUCCESS && argument->pointer;
	default:
		return false;
	}
}

static void add_output(struct answer *answer, const struct nvml_call *call,
		       const struct nvml_argument *argument)
{
	size_t length = argument->size;

	if (argument->role == PARAMETER_NEW_DEVICE) {
		const uint32_t number =
			device_number(call, *(void **)argument->pointer, text_hash(call->key));

		answer_add(answer, &number, sizeof(number));
		return;
	}
	if (argument->role == PARAMETER_TEXT)
		length = strnlen(argument->pointer, length);
	else if (argument->role == PARAMETER_LIST)
		length *= MIN(*call->count, call->room);
	answer_add(answer, argument->pointer, length);
}

static void keep(const struct nvml_call *call, enum nvml_code code)
{
	AUTO(answer_free) struct answer answer = { .code = code };
	const int64_t now = clock_wall();

	FOREACH_ARGUMENT(argument, call)
	if (is_filled(argument, code))
		add_output(&answer, call, argument);
	if (has_samples(call))
		answer_add(&answer, &now, sizeof(now));
	answer_keep(call->key, &answer);
}

/* Keeps a GPU's handle. Another command may look the GPU up by index, so that is kept too. */
static void keep_lookup(const struct nvml_call *call)
{
	struct nvml_device *handle = *(struct nvml_device **)call->arguments[1].pointer;
	const bool by_index = strstr(call->name, "ByIndex");
	unsigned int index = (unsigned int)call->arguments[0].number;
	const bool has_index =
		by_index || (call->library->nvmlDeviceGetIndex &&
			     call->library->nvmlDeviceGetIndex(handle, &index) == NV_SUCCESS);

	if (has_index)
		device_number(call, handle, index + 1);
	keep(call, NV_SUCCESS);
	if (has_index && !by_index &&
	    NVML(nvmlDeviceGetHandleByIndex_v2, index, &handle) == NV_SUCCESS)
		(void)NVML(nvmlDeviceGetPciInfo_v3, handle, &(struct nvml_pci_info){ 0 });
}

enum nvml_code nvml_call_end(const struct nvml_call *call, enum nvml_code code)
{
	if (!answer_is_wanted() || is_private(call))
		return code;
	if (is_start(call))
		forget_devices();
	if (call->library && code == NV_SUCCESS && text_after(call->name, "nvmlDeviceGetHandleBy"))
		keep_lookup(call);
	else if (!call->fields)
		keep(call, code);
	for (size_t i = 0; i < call->n_fields; i++) {
		enum nvml_code *own_code;
		const struct nvml_call one = field_call(call, i, &own_code);

		keep(&one, code);
	}
	return code;
}

/* A caller judges a process's sample by its age, so each is as old now as it was when it was kept.
 */
static void age_samples(const struct nvml_call *call, const struct buffer *time)
{
	struct nvml_process_sample *samples = call->arguments[1].pointer;
	uint64_t then;

	memcpy(&then, time->data, sizeof(then));
	for (size_t i = 0; samples && i < *call->count; i++)
		if (samples[i].timestamp)
			samples[i].timestamp += (uint64_t)clock_wall() - then;
}

/* Returns whether PART fits ARGUMENT. A list's length is compared with its count afterwards. */
static bool fill(const struct nvml_call *call, const struct nvml_argument *argument,
		 const struct buffer *part)
{
	size_t room = argument->size;
	uint32_t number;

	switch (argument->role) {
	case PARAMETER_NEW_DEVICE:
		if (part->length != sizeof(number))
			return false;
		memcpy(&number, part->data, sizeof(number));
		*(struct nvml_device **)argument->pointer = (struct nvml_device *)(uintptr_t)number;
		return number != 0;
	case PARAMETER_TEXT:
		return text_copy(argument->pointer, room, buffer_text(part));
	case PARAMETER_LIST:
		room = MIN(part->length, room * call->room);
		break;
	default:
		if (part->length != room)
			return false;
	}
	memcpy(argument->pointer, buffer_text(part), room);
	return true;
}

enum nvml_code nvml_call_fill(const struct nvml_call *call, const struct answer *answer)
{
	const struct buffer *part = answer->parts;
	size_t n_parts = has_samples(call), list_length = 0, entry_size = 0;

	FOREACH_ARGUMENT(argument, call)
	n_parts += is_filled(argument, answer->code);
	if (answer->code < 0 || answer->code > NV_ERROR_UNKNOWN || answer->n_parts != n_parts)
		return NVML_CODE_DAMAGED;

	FOREACH_ARGUMENT(argument, call)
	{
		if (!is_filled(argument, answer->code))
			continue;
		if (argument->role == PARAMETER_LIST) {
			if (entry_size && part->length != list_length)
				return NVML_CODE_DAMAGED;
			list_length = part->length;
			entry_size = argument->size;
		}
		if (!fill(call, argument, part++))
			return NVML_CODE_DAMAGED;
	}
	if (!entry_size)
		return (enum nvml_code)answer->code;
	if (list_length != (uint64_t)*call->count * entry_size ||
	    (has_samples(call) && part->length != sizeof(int64_t)))
		return NVML_CODE_DAMAGED;
	if (*call->count > call->room)
		return NV_ERROR_INSUFFICIENT_SIZE;
	if (has_samples(call))
		age_samples(call, part);
	return NV_SUCCESS;
}

static enum nvml_code play(const struct nvml_call *call)
{
	AUTO(answer_free) struct answer answer = { 0 };

	switch (answer_find(call->key, &answer)) {
	case 0:
		return nvml_call_fill(call, &answer);
	case -ENOENT:
		/* A list that is absent must not pass for one that this GPU cannot have. */
		return call->count && strstr(call->name, "Processes") ? NVML_CODE_DAMAGED
								      : NV_ERROR_NOT_SUPPORTED;
	case -ETIMEDOUT:
		return NV_ERROR_TIMEOUT;
	default:
		return NVML_CODE_DAMAGED;
	}
}

static enum nvml_code play_fields(const struct nvml_call *call)
{
	for (size_t i = 0; i < call->n_fields; i++) {
		enum nvml_code *own_code;
		const struct nvml_call one = field_call(call, i, &own_code);
		const enum nvml_code code = play(&one);

		if (code == NV_ERROR_NOT_SUPPORTED || code == NVML_CODE_DAMAGED)
			*own_code = code;
		else if (code != NV_SUCCESS)
			return code;
	}
	return NV_SUCCESS;
}

enum nvml_code nvml_call_play(const struct nvml_call *call, bool damaged)
{
	/* A start that fails makes readings unsupported, so a damaged one fails what follows it. */
	static atomic_bool start_is_damaged;
	enum nvml_code code = NVML_CODE_DAMAGED;

	if (!damaged && !start_is_damaged)
		code = call->fields ? play_fields(call) : play(call);
	if (!is_start(call) || code != NVML_CODE_DAMAGED)
		return code;
	start_is_damaged = true;
	return NV_SUCCESS;
}
