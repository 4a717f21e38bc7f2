/* SPDX-License-Identifier: MIT */
#include "drivers/nvml/library.h"

#include <pthread.h>
#include <string.h>

#include "drivers/nvml/install.h"
#include "util/clock.h"

/* A start that fails can take seconds, and some try to load the kernel module. */
#define FIRST_RETRY SECOND
#define LONGEST_RETRY MINUTE

struct nvml_api nvml_api;
struct library_gpus library_gpus;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct nvml_install install;
static bool running;
static unsigned int users;
static enum nvml_code failure;
static char driver_version[NV_TEXT_SIZE + 1];
static int64_t retry_interval, retry_time;

static enum nvml_code start(void)
{
	unsigned int count = 0;
	enum nvml_code code;

	if (!install.handle && !nvml_install_load(&install))
		return NV_ERROR_LIBRARY_NOT_FOUND;
	/* The stub would give the same answer, after running lsof. */
	if (install.is_stub)
		return NV_ERROR_DRIVER_NOT_LOADED;
	driver_version[0] = '\0';
	for (size_t i = 0; i < ARRAY_SIZE(library_gpus.handles); i++)
		library_gpus.handles[i] = NULL;
	code = NVML(nvmlInit_v2);
	if (code != NV_SUCCESS)
		return code;
	library_gpus.count_failure = NVML(nvmlDeviceGetCount_v2, &count);
	library_gpus.counted = library_gpus.count_failure == NV_SUCCESS ? count : 0;
	return code;
}

static void explain_mismatch(struct reading *reading)
{
	char module[NVML_VERSION_SIZE];

	reading_note(
		reading,
		"NVML version mismatch: the library is %s but the loaded NVIDIA module is %s; reboot to finish the upgrade",
		install.version[0] ? install.version : install.path,
		nvml_module_version(module) ? module : "another version");
	if (install.version[0])
		reading_set_text(reading, GPU_NVML_VERSION, install.version, install.path);
}

static void explain_failure(struct reading *reading)
{
	const struct nvml_fault *fault = nvml_code_fault(failure);

	reading_set(reading, GPU_NVML_START_ERROR, failure, "NVML");
	reading_set(reading, GPU_NVML_UNTRIED, !nvml_may_load(), "NVML");
	if (!install.handle)
		reading_note(reading, "NVIDIA's readings need NVML, which was not loaded: %s",
			     install.error);
	else if (install.is_stub)
		reading_note(
			reading,
			"%s is the CUDA toolkit's stub of NVML, which reads nothing; set GPUQ_NVML to the driver's " NVML_SONAME,
			install.path);
	else if (failure == NV_ERROR_LIB_RM_VERSION_MISMATCH)
		explain_mismatch(reading);
	else if (failure == NV_ERROR_FUNCTION_NOT_FOUND)
		reading_note(reading, "%s is not NVML: it has no nvmlInit_v2", install.path);
	else if (failure == NV_ERROR_DRIVER_NOT_LOADED)
		reading_note(
			reading,
			"NVML cannot reach NVIDIA's driver: its module is not loaded, or /dev/nvidiactl is missing");
	else if (nvml_code_reason(failure) == VALUE_DENIED)
		reading_note(reading, "NVML was denied access to /dev/nvidia* (error %u)", failure);
	else if (failure == NV_ERROR_UNKNOWN)
		reading_note(
			reading,
			"NVML failed to start with an unknown error, as it does in a container that has lost access to /dev/nvidia*");
	else if (fault)
		reading_note(reading, "NVML failed to start, since a GPU %s; %s", fault->finding,
			     fault->remedy);
	else
		reading_note(reading, "NVML failed to start with error %u: %s", failure,
			     nvml_code_text(failure));
}

enum nvml_code library_acquire(struct reading *reading)
{
	enum nvml_code code;

	pthread_mutex_lock(&lock);
	if (!running && clock_monotonic() >= retry_time) {
		failure = start();
		running = failure == NV_SUCCESS;
		retry_interval =
			running ? 0 : MIN(MAX(2 * retry_interval, FIRST_RETRY), LONGEST_RETRY);
		retry_time = clock_monotonic() + retry_interval;
	}
	code = failure;
	if (code == NV_SUCCESS)
		users++;
	else
		explain_failure(reading);
	pthread_mutex_unlock(&lock);
	return code;
}

enum nvml_code library_driver_version(char *text)
{
	enum nvml_code code = NV_SUCCESS;

	pthread_mutex_lock(&lock);
	if (!driver_version[0])
		code = NVML(nvmlSystemGetDriverVersion, driver_version, NV_TEXT_SIZE);
	if (code != NV_SUCCESS)
		driver_version[0] = '\0';
	memcpy(text, driver_version, sizeof(driver_version));
	pthread_mutex_unlock(&lock);
	return code;
}

void library_release(void)
{
	pthread_mutex_lock(&lock);
	if (--users == 0) {
		(void)NVML(nvmlShutdown);
		running = false;
	}
	pthread_mutex_unlock(&lock);
}

void library_hand_over(void)
{
	pthread_mutex_lock(&lock);
	users--;
	pthread_mutex_unlock(&lock);
}
