/* SPDX-License-Identifier: MIT */
#include "darwin/frameworks.h"

#include <dlfcn.h>

#include "util/text.h"

#define CF_UTF8 0x08000100
#define CF_INT64 4

enum library { CORE_FOUNDATION, IOKIT, IOREPORT };

struct frameworks apple;

/* Loads the libraries up to LAST. Returns NULL, or what went wrong. */
static const char *load(enum library last)
{
	/* These exist only in the loader's cache, and not as files. */
	static const char *const paths[] = {
		"/System/Library/Frameworks/CoreFoundation.framework/CoreFoundation",
		"/System/Library/Frameworks/IOKit.framework/IOKit",
		"/usr/lib/libIOReport.dylib",
	};
	static enum library next;

	for (; next <= last && next < ARRAY_SIZE(paths); next++) {
		void *handle = dlopen(secure_getenv("GPUQ_FRAMEWORKS") ?: paths[next], RTLD_LAZY);

		if (!handle)
			return dlerror();
#define FUNCTION(library, result, name, ...)                           \
	if ((library) == next && !(apple.name = dlsym(handle, #name))) \
		return "Apple's libraries lack " #name;
#include "darwin/functions.def"
#undef FUNCTION
	}
	return NULL;
}

json_t *failure(enum value_state reason, const char *cause)
{
	return json_pack("{ss ss}", "failure", value_state_name(reason), "cause", cause);
}

void frameworks_answer(UNUSED const void *context, const struct buffer *question,
		       struct buffer *reply)
{
	static const struct {
		const char *name;
		json_t *(*answer)(void);
		enum library last;
	} questions[] = {
		{ "identity", registry_identity, IOKIT },
		{ "memory", registry_memory, IOKIT },
		{ "clocks", registry_clocks, IOKIT },
		{ "clients", registry_clients, IOKIT },
		{ "temperatures", smc_temperatures, IOKIT },
		{ "fans", smc_fans, IOKIT },
		{ "states", ioreport_states, IOREPORT },
		{ "energy", ioreport_energy, IOREPORT },
	};

	for (size_t i = 0; i < ARRAY_SIZE(questions); i++) {
		if (!text_equal(buffer_text(question), questions[i].name))
			continue;

		const char *cause = load(questions[i].last);
		json_auto_t *answer =
			cause ? failure(VALUE_UNSUPPORTED, cause) : questions[i].answer();
		AUTO(freep) char *text = json_dumps(answer, JSON_COMPACT | JSON_ENSURE_ASCII);

		buffer_add_text(reply, text ?: "");
	}
}

void frameworks_close(void)
{
	ioreport_close();
	smc_close();
}

void cf_release(cf_ref *object)
{
	if (*object)
		apple.CFRelease(TAKE(*object));
}

void io_release(io_ref *object)
{
	if (*object)
		apple.IOObjectRelease(*object);
	*object = 0;
}

static bool has_type(cf_ref object, unsigned long type)
{
	return object && apple.CFGetTypeID(object) == type;
}

cf_ref cf_create_string(const char *text)
{
	return text ? apple.CFStringCreateWithCString(NULL, text, CF_UTF8) : NULL;
}

cf_ref cf_get_member(cf_ref dictionary, const char *key)
{
	AUTO(cf_release) cf_ref name = cf_create_string(key);

	return has_type(dictionary, apple.CFDictionaryGetTypeID())
		       ? apple.CFDictionaryGetValue(dictionary, name)
		       : NULL;
}

long cf_count(cf_ref array)
{
	return has_type(array, apple.CFArrayGetTypeID()) ? apple.CFArrayGetCount(array) : 0;
}

json_t *cf_to_json(cf_ref object, const char *const *keys)
{
	json_t *json = NULL;
	char text[256];
	int64_t number;

	if (!object)
		return NULL;
	if (has_type(object, apple.CFStringGetTypeID())) {
		if (apple.CFStringGetCString(object, text, sizeof(text), CF_UTF8))
			json = json_string(text);
	} else if (has_type(object, apple.CFNumberGetTypeID())) {
		if (apple.CFNumberGetValue(object, CF_INT64, &number))
			json = json_integer(number);
	} else if (has_type(object, apple.CFDataGetTypeID())) {
		json = json_array();
		for (long i = 0; i < apple.CFDataGetLength(object); i++)
			json_array_append_new(json,
					      json_integer(apple.CFDataGetBytePtr(object)[i]));
	} else if (has_type(object, apple.CFArrayGetTypeID())) {
		json = json_array();
		for (long i = 0; i < cf_count(object); i++)
			json_array_append_new(
				json, cf_to_json(apple.CFArrayGetValueAtIndex(object, i), keys));
	} else if (has_type(object, apple.CFDictionaryGetTypeID())) {
		json = json_object();
		for (const char *const *key = keys; key && *key; key++)
			json_object_set_new(json, *key,
					    cf_to_json(cf_get_member(object, *key), keys));
	}
	return json ?: json_null();
}
