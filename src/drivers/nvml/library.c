/* SPDX-License-Identifier: MIT */
#include "drivers/nvml/library.h"

#include <pthread.h>

#include "drivers/nvml/install.h"
#include "sys/clock.h"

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
	code = NVML(nvmlInit_v2);
	if (code == NV_SUCCESS && NVML(nvmlDeviceGetCount_v2, &count) == NV_SUCCESS)
		library_gpus.counted = count;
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
	reading_set(reading, GPU_NVML_START_ERROR, failure, "NVML");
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
	else if (library_reason(failure) == VALUE_DENIED)
		reading_note(reading, "NVML was denied access to /dev/nvidia* (error %u)", failure);
	else if (failure == NV_ERROR_UNKNOWN)
		reading_note(
			reading,
			"NVML failed to start with an unknown error, as it does in a container that has lost access to /dev/nvidia*");
	else
		reading_note(reading, "NVML failed to start with error %u", failure);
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

enum value_state library_reason(enum nvml_code code)
{
	switch (code) {
	case NV_SUCCESS:
		return VALUE_OK;
	case NV_ERROR_NOT_SUPPORTED:
	case NV_ERROR_FUNCTION_NOT_FOUND:
	case NV_ERROR_VGPU_ECC_NOT_SUPPORTED:
	case NV_ERROR_ARGUMENT_VERSION_MISMATCH:
	case NV_ERROR_DEPRECATED:
	case NV_ERROR_NOT_FOUND:
		return VALUE_UNSUPPORTED;
	case NV_ERROR_NO_PERMISSION:
	case NV_ERROR_OPERATING_SYSTEM:
		return VALUE_DENIED;
	case NV_ERROR_GPU_IS_LOST:
	case NV_ERROR_RESET_REQUIRED:
	case NV_ERROR_IRQ_ISSUE:
	case NV_ERROR_INSUFFICIENT_POWER:
		return VALUE_LOST;
	case NV_ERROR_TIMEOUT:
	case NV_ERROR_NOT_READY:
		return VALUE_TIMEOUT;
	case NV_ERROR_NO_DATA:
		return VALUE_PENDING;
	default:
		return VALUE_INVALID;
	}
}
