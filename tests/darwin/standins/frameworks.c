/* SPDX-License-Identifier: MIT */
/*
 * CoreFoundation, IOKit and IOReport in one library. It plays the Mac that the JSON file
 * STANDIN_MAC describes, read anew for each call, and aborts at any misuse.
 *
 * services  each with a class, a name, properties and children. In properties, {"words": [...]} is
 *           data, and {"per_second": N} a number that grows.
 * channels  each with a group, a subgroup, a name and a unit; and either states, as pairs of name
 *           and growth per sample, or a rate per second, or a value.
 * smc       keys in order, each with a float or the name of another type
 * refuse, hang, crash   the name of a function that does so
 *
 * STANDIN_LOG gets a line for each read of properties, and at exit the count of objects left.
 */
#include <jansson.h>
#include <math.h>
#include <signal.h>
#include <time.h>

#include "darwin/frameworks.h"
#include "util/text.h"

#define FUNCTION(library, result, name, ...) result name(__VA_ARGS__);
#include "darwin/functions.def"
#undef FUNCTION

#define REQUIRE(condition) ((condition) ? (void)0 : abort())
#define GET json_object_get
#define REFUSED 0x2e2

enum type { TYPE_ARRAY = 1, TYPE_DATA, TYPE_DICTIONARY, TYPE_NUMBER, TYPE_STRING, TYPE_OTHER };

struct object {
	json_t *json;
	bool is_owned, is_mutable;
	struct object *lent, *next; /* what Get calls have given out of this one */
	uint32_t words[256];
};

static struct handle {
	json_t *json;
	size_t at;
} handles[64];
static int n_objects;
static pid_t loaded_in;

static void log_line(const char *what, const char *detail)
{
	FILE *log = getenv("STANDIN_LOG") ? fopen(getenv("STANDIN_LOG"), "a") : NULL;

	if (log)
		fprintf(log, "%s %s\n", what, detail);
	fclosep(&log);
}

__attribute__((constructor)) static void note_load(void)
{
	char pid[16];

	loaded_in = getpid();
	snprintf(pid, sizeof(pid), "%d", loaded_in);
	log_line("loaded", pid);
}

__attribute__((destructor)) static void count_leaks(void)
{
	char count[16];

	snprintf(count, sizeof(count), "%d", n_objects);
	log_line("left", count);
}

static bool says(const json_t *json, const char *key, const char *text)
{
	return text_equal(json_string_value(GET(json, key)) ?: "", text ?: "");
}

/* NULL if FUNCTION is to refuse. */
static json_t *load_mac(const char *function)
{
	json_auto_t *mac = json_load_file(getenv("STANDIN_MAC"), 0, NULL);

	REQUIRE(mac && getpid() == loaded_in);
	if (says(mac, "crash", function))
		raise(SIGKILL);
	while (says(mac, "hang", function))
		pause();
	return says(mac, "refuse", function) ? NULL : json_incref(mac);
}

static json_int_t grown(const json_t *per_second)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (json_int_t)(json_number_value(per_second) *
			    ((double)now.tv_sec + (double)now.tv_nsec / 1e9));
}

static struct object *own(cf_ref reference)
{
	REQUIRE(reference);
	return (struct object *)(uintptr_t)reference;
}

/* Takes JSON over. */
static struct object *create(json_t *json)
{
	struct object *object = calloc(1, sizeof(*object));

	n_objects++;
	*object = (struct object){ .json = json, .is_owned = true };
	return object;
}

static cf_ref lend(cf_ref from, json_t *json)
{
	if (!json)
		return NULL;

	struct object *object = create(json_incref(json));
	object->is_owned = false;
	object->next = own(from)->lent;
	return own(from)->lent = object;
}

static void destroy(struct object *object)
{
	for (struct object *lent = object->lent, *next; lent; lent = next) {
		next = lent->next;
		destroy(lent);
	}
	json_decref(object->json);
	free(object);
	n_objects--;
}

void CFRelease(cf_ref object)
{
	REQUIRE(own(object)->is_owned);
	destroy(own(object));
}

unsigned long CFGetTypeID(cf_ref object)
{
	const json_t *json = own(object)->json;

	if (json_is_integer(json) || GET(json, "per_second"))
		return TYPE_NUMBER;
	if (json_is_object(json))
		return GET(json, "words") ? TYPE_DATA : TYPE_DICTIONARY;
	return json_is_array(json) ? TYPE_ARRAY : json_is_string(json) ? TYPE_STRING : TYPE_OTHER;
}

static json_t *as(cf_ref object, enum type type)
{
	REQUIRE(CFGetTypeID(object) == type);
	return own(object)->json;
}

/* clang-format off */
unsigned long CFArrayGetTypeID(void) { return TYPE_ARRAY; }
unsigned long CFDataGetTypeID(void) { return TYPE_DATA; }
unsigned long CFDictionaryGetTypeID(void) { return TYPE_DICTIONARY; }
unsigned long CFNumberGetTypeID(void) { return TYPE_NUMBER; }
unsigned long CFStringGetTypeID(void) { return TYPE_STRING; }
/* clang-format on */

long CFArrayGetCount(cf_ref array)
{
	return (long)json_array_size(as(array, TYPE_ARRAY));
}

cf_ref CFArrayGetValueAtIndex(cf_ref array, long index)
{
	return own(lend(array, json_array_get(as(array, TYPE_ARRAY), index)));
}

long CFDataGetLength(cf_ref data)
{
	return 4 * (long)json_array_size(GET(as(data, TYPE_DATA), "words"));
}

const uint8_t *CFDataGetBytePtr(cf_ref data)
{
	for (long i = 0; i < CFDataGetLength(data) / 4; i++)
		own(data)->words[i] =
			json_integer_value(json_array_get(GET(own(data)->json, "words"), i));
	return (const uint8_t *)own(data)->words;
}

cf_ref CFDictionaryCreateMutableCopy(UNUSED cf_ref allocator, UNUSED long room, cf_ref dictionary)
{
	struct object *copy = create(json_incref(as(dictionary, TYPE_DICTIONARY)));

	copy->is_mutable = true;
	return copy;
}

cf_ref CFDictionaryGetValue(cf_ref dictionary, cf_ref key)
{
	return lend(dictionary,
		    GET(as(dictionary, TYPE_DICTIONARY), json_string_value(as(key, TYPE_STRING))));
}

uint8_t CFNumberGetValue(cf_ref number, long type, void *value)
{
	const json_t *json = as(number, TYPE_NUMBER);

	REQUIRE(type == 4);
	*(int64_t *)value =
		json_is_integer(json) ? json_integer_value(json) : grown(GET(json, "per_second"));
	return true;
}

cf_ref CFStringCreateWithCString(UNUSED cf_ref allocator, const char *text, uint32_t encoding)
{
	REQUIRE(encoding == 0x08000100);
	return create(json_string(text));
}

uint8_t CFStringGetCString(cf_ref string, char *text, long size, UNUSED uint32_t encoding)
{
	return snprintf(text, size, "%s", json_string_value(as(string, TYPE_STRING))) < size;
}

/* Takes JSON over. */
static io_ref open_handle(json_t *json)
{
	io_ref id = 1;

	while (handles[id].json)
		REQUIRE(++id < ARRAY_SIZE(handles));
	handles[id] = (struct handle){ .json = json };
	n_objects++;
	return id;
}

static json_t *held(io_ref id)
{
	REQUIRE(id < ARRAY_SIZE(handles) && handles[id].json);
	return handles[id].json;
}

int IOObjectRelease(io_ref object)
{
	json_decref(held(object));
	handles[object].json = NULL;
	n_objects--;
	return 0;
}

cf_ref IOServiceMatching(const char *class)
{
	return create(json_string(class));
}

int IOServiceGetMatchingServices(UNUSED io_ref port, cf_ref class, io_ref *iterator)
{
	json_auto_t *mac = load_mac(__func__);
	json_t *found = json_array(), *service;
	size_t i;

	json_array_foreach(GET(mac, "services"), i,
			   service) if (says(service, "class", json_string_value(own(class)->json)))
		json_array_append(found, service);
	CFRelease(class);
	*iterator = open_handle(found);
	return 0;
}

io_ref IOIteratorNext(io_ref iterator)
{
	json_t *next = json_array_get(held(iterator), handles[iterator].at++);

	return next ? open_handle(json_incref(next)) : 0;
}

int IOObjectGetClass(io_ref object, char *class)
{
	return snprintf(class, IO_NAME_SIZE, "%s", json_string_value(GET(held(object), "class"))) <
	       0;
}

int IORegistryEntryGetName(io_ref entry, char *name)
{
	return snprintf(name, IO_NAME_SIZE, "%s", json_string_value(GET(held(entry), "name"))) < 0;
}

int IORegistryEntryCreateCFProperties(io_ref entry, cf_ref *properties, UNUSED cf_ref allocator,
				      UNUSED uint32_t options)
{
	json_auto_t *mac = load_mac(__func__);

	log_line("properties", json_string_value(GET(held(entry), "class")));
	if (mac)
		*properties = create(json_incref(GET(held(entry), "properties")));
	return mac ? 0 : REFUSED;
}

int IORegistryEntryGetChildIterator(io_ref entry, const char *plane, io_ref *iterator)
{
	json_auto_t *mac = load_mac(__func__);

	REQUIRE(text_equal(plane, "IOService"));
	if (mac)
		*iterator = open_handle(json_incref(GET(held(entry), "children")) ?: json_array());
	return mac ? 0 : REFUSED;
}

int IOServiceOpen(io_ref service, UNUSED uint32_t task, UNUSED uint32_t type, io_ref *connection)
{
	json_auto_t *mac = load_mac(__func__);

	REQUIRE(says(held(service), "name", "AppleSMCKeysEndpoint"));
	if (mac)
		*connection = open_handle(json_object());
	return mac ? 0 : REFUSED;
}

int IOServiceClose(io_ref connection)
{
	return IOObjectRelease(connection);
}

/* A code is a little-endian word whose highest byte is the first letter. */
static void copy_reversed(void *to, const void *from)
{
	for (int i = 0; i < 4; i++)
		((char *)to)[i] = ((const char *)from)[3 - i];
}

int IOConnectCallStructMethod(io_ref connection, uint32_t selector, const void *request,
			      size_t size, void *reply,
			      size_t *reply_size) /* NOLINT(readability-non-const-parameter) */
{
	json_auto_t *mac = load_mac(__func__);
	const uint8_t *in = request;
	uint8_t *out = reply;
	json_t *keys = GET(mac, "smc");
	char name[5] = "";

	REQUIRE(held(connection) && selector == 2 && size == 80 && *reply_size == 80);
	REQUIRE(in[42] == 5 || in[42] == 8 || in[42] == 9);
	copy_reversed(name, in);
	memset(out, 0, 80);

	const json_t *value = GET(keys, name);
	if (in[42] == 8) {
		void *at = json_object_iter(keys);

		for (int i = 0; i < in[44]; i++)
			at = json_object_iter_next(keys, at);
		REQUIRE(at);
		copy_reversed(out, json_object_iter_key(at));
	} else if (!value) {
		out[40] = 132;
	} else if (in[42] == 9) {
		out[28] = 4;
		copy_reversed(out + 32, json_string_value(value) ?: "flt ");
	} else if (text_equal(name, "#KEY")) {
		out[51] = json_object_size(keys);
	} else {
		REQUIRE(in[28] == 4);
		memcpy(out + 48,
		       &(float){ json_is_number(value) ? (float)json_number_value(value) : NAN },
		       4);
	}
	return 0;
}

static cf_ref create_report(json_t *channels)
{
	return create(json_pack("{so}", "IOReportChannels", channels));
}

static json_t *channels_of(cf_ref report)
{
	return GET(as(report, TYPE_DICTIONARY), "IOReportChannels");
}

cf_ref IOReportCopyChannelsInGroup(cf_ref group, cf_ref subgroup, UNUSED uint64_t a,
				   UNUSED uint64_t b, UNUSED uint64_t c)
{
	json_auto_t *mac = load_mac(__func__), *found = json_array();
	json_t *channel;
	size_t i;

	json_array_foreach(
		GET(mac, "channels"), i,
		channel) if (says(channel, "group", json_string_value(as(group, TYPE_STRING))) &&
			     (!subgroup || says(channel, "subgroup",
						json_string_value(as(subgroup, TYPE_STRING)))))
		json_array_append(found, channel);
	return json_array_size(found) ? create_report(json_incref(found)) : NULL;
}

cf_ref IOReportCreateSubscription(UNUSED void *unused, cf_ref channels, cf_ref *subscribed,
				  UNUSED uint64_t id, UNUSED cf_ref options)
{
	json_auto_t *mac = load_mac(__func__);

	REQUIRE(own(channels)->is_mutable);
	if (!mac)
		return NULL;
	*subscribed = create_report(json_incref(channels_of(channels)));
	return create(json_null());
}

/* Each sample has its channels in the order opposite to the last. */
cf_ref IOReportCreateSamples(cf_ref subscription, cf_ref channels, UNUSED cf_ref options)
{
	json_auto_t *mac = load_mac(__func__);
	const uint32_t n_samples = ++own(subscription)->words[0];
	json_t *state, *channel;
	size_t i, n;

	if (!mac)
		return NULL;

	json_t *sample = json_array();
	json_array_foreach(channels_of(channels), i, channel)
	{
		channel = json_deep_copy(channel);
		json_array_foreach(GET(channel, "states"), n, state) json_integer_set(
			json_array_get(state, 1),
			(json_int_t)1e12 +
				n_samples * json_integer_value(json_array_get(state, 1)));
		if (GET(channel, "rate"))
			json_object_set_new(channel, "value",
					    json_integer(grown(GET(channel, "rate"))));
		json_array_insert_new(sample, n_samples % 2 ? i : 0, channel);
	}
	return create_report(sample);
}

static void subtract(json_t *number, const json_t *earlier)
{
	json_integer_set(number, json_integer_value(number) - json_integer_value(earlier));
}

cf_ref IOReportCreateSamplesDelta(cf_ref earlier, cf_ref later, UNUSED cf_ref options)
{
	json_t *delta = json_deep_copy(channels_of(later)), *channel, *before, *state;
	size_t i, k, n;

	json_array_foreach(delta, i, channel)
	{
		json_array_foreach(channels_of(earlier), k, before)
		{
			if (!json_equal(GET(channel, "name"), GET(before, "name")))
				continue;
			subtract(GET(channel, "value"), GET(before, "value"));
			json_array_foreach(GET(channel, "states"), n, state) subtract(
				json_array_get(state, 1),
				json_array_get(json_array_get(GET(before, "states"), n), 1));
		}
	}
	return create_report(delta);
}

cf_ref IOReportChannelGetChannelName(cf_ref channel)
{
	return lend(channel, GET(as(channel, TYPE_DICTIONARY), "name"));
}

cf_ref IOReportChannelGetUnitLabel(cf_ref channel)
{
	return lend(channel, GET(as(channel, TYPE_DICTIONARY), "unit"));
}

int64_t IOReportSimpleGetIntegerValue(cf_ref channel, UNUSED int32_t index)
{
	const json_t *value = GET(as(channel, TYPE_DICTIONARY), "value");

	return json_is_integer(value) ? json_integer_value(value) : INT64_MIN;
}

int32_t IOReportStateGetCount(cf_ref channel)
{
	return (int32_t)json_array_size(GET(as(channel, TYPE_DICTIONARY), "states"));
}

static json_t *part_of_state(cf_ref channel, int32_t index, size_t part)
{
	REQUIRE(index < IOReportStateGetCount(channel));
	return json_array_get(json_array_get(GET(own(channel)->json, "states"), index), part);
}

cf_ref IOReportStateGetNameForIndex(cf_ref channel, int32_t index)
{
	return lend(channel, part_of_state(channel, index, 0));
}

int64_t IOReportStateGetResidency(cf_ref channel, int32_t index)
{
	return json_integer_value(part_of_state(channel, index, 1));
}
