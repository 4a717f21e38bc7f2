/* SPDX-License-Identifier: MIT */
/* What the I/O registry says. Only the keys that are named here leave it. */
#include "darwin/frameworks.h"
#include "darwin/system.h"
#include "util/text.h"

#define ACCELERATOR "AGXAccelerator"
#define NO_ACCELERATOR "the registry has no " ACCELERATOR ", as on a virtual Mac"
#define KEYS(...) ((const char *const[]){ __VA_ARGS__, NULL })

io_ref registry_find(const char *class, const char *name)
{
	AUTO(io_release) io_ref services = 0;
	char own[IO_NAME_SIZE];

	/* This call uses up the dictionary. */
	if (apple.IOServiceGetMatchingServices(0, apple.IOServiceMatching(class), &services))
		return 0;
	for (io_ref service; services && (service = apple.IOIteratorNext(services));
	     io_release(&service))
		if (!name || (!apple.IORegistryEntryGetName(service, own) && text_equal(own, name)))
			return service;
	return 0;
}

json_t *absence(const char *cause)
{
	AUTO(io_release) io_ref accelerator = registry_find(ACCELERATOR, NULL);

	return failure(VALUE_UNSUPPORTED, accelerator ? cause : NO_ACCELERATOR);
}

static json_t *properties_of(io_ref entry, const char *const *keys)
{
	AUTO(cf_release) cf_ref properties = NULL;

	if (apple.IORegistryEntryCreateCFProperties(entry, &properties, NULL, 0))
		return NULL;
	return cf_to_json(properties, keys);
}

static json_t *describe(const char *class, const char *name, const char *lack,
			const char *const *keys)
{
	AUTO(io_release) io_ref service = registry_find(class, name);

	if (!service)
		return absence(lack);
	return properties_of(service, keys)
		       ?: failure(VALUE_DENIED, "the registry refused to give properties");
}

json_t *registry_identity(void)
{
	return describe(
		ACCELERATOR, NULL, NO_ACCELERATOR,
		KEYS("model", "IOSourceVersion", "GPUConfigurationVariable", "gpu_gen", "gpu_var"));
}

/* "Device Utilization %" is beside these, and is often 0 on a GPU at work. */
json_t *registry_memory(void)
{
	json_t *answer = describe(ACCELERATOR, NULL, NO_ACCELERATOR,
				  KEYS("PerformanceStatistics", "In use system memory"));
	int64_t total;

	if (sysctlbyname("hw.memsize", &total, &(size_t){ sizeof(total) }, NULL, 0) == 0)
		json_object_set_new(answer, "hw.memsize", json_integer(total));
	return answer;
}

json_t *registry_clocks(void)
{
	return describe("AppleARMIODevice", "pmgr",
			"the registry has no pmgr, which lists the GPU's clocks",
			KEYS("voltage-states9"));
}

/* Clients are not registered, so matching would not find them. */
json_t *registry_clients(void)
{
	static const char *const keys[] = { "IOUserClientCreator", "AppUsage", "accumulatedGPUTime",
					    NULL };
	AUTO(io_release) io_ref accelerator = registry_find(ACCELERATOR, NULL);
	AUTO(io_release) io_ref children = 0;
	char class[IO_NAME_SIZE];

	if (!accelerator)
		return failure(VALUE_UNSUPPORTED, NO_ACCELERATOR);
	if (apple.IORegistryEntryGetChildIterator(accelerator, "IOService", &children))
		return failure(VALUE_DENIED, "the registry refused to list the GPU's clients");

	json_t *clients = json_array();
	for (io_ref child; (child = apple.IOIteratorNext(children)); io_release(&child))
		if (!apple.IOObjectGetClass(child, class) &&
		    text_equal(class, "AGXDeviceUserClient"))
			json_array_append_new(clients, properties_of(child, keys));
	return json_pack("{so}", "clients", clients);
}
