/* SPDX-License-Identifier: MIT */
/* NVML's event set, which tells any user of the Xids that come while it is open. */
#include <sys/socket.h>

#include "drivers/common/runtime-pm.h"
#include "drivers/driver.h"
#include "drivers/nvml/query.h"
#include "util/alloc.h"

#define WAIT_MS 1000

PRINTF_LIKE(2, 3) static void send_note(int fd, const char *format, ...)
{
	struct library_event event = { 0 };
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(event.note, sizeof(event.note), format, arguments);
	va_end(arguments);
	send(fd, &event, sizeof(event), MSG_NOSIGNAL);
}

/* NVML wakes all of its GPUs when it starts, and keeps them awake. */
static bool any_could_sleep(const struct gpu *const *gpus, size_t n_gpus)
{
	bool any = false;

	for (size_t i = 0; i < n_gpus && !any; i++) {
		if (!gpus[i] || !gpus[i]->path[0])
			continue;

		struct device device = { .gpu = *gpus[i] };

		any = power_is_suspended(&device) || power_could_suspend(&device);
		device_close_files(&device);
	}
	return any;
}

static struct nvml_device *subscribe(const struct gpu *gpu, size_t place,
				     struct nvml_event_set *set, int fd)
{
	struct nvml_device *handle = NULL;
	const enum nvml_code code =
		nvml_find_handle(gpu, &handle)
			?: NVML(nvmlDeviceRegisterEvents, handle, NV_EVENT_TYPE_XID, set);

	if (code == NV_SUCCESS)
		return handle;
	send_note(fd, "NVML gives no events of GPU %zu: %s", place, nvml_code_text(code));
	return NULL;
}

static void pass_events(struct nvml_event_set *set, struct nvml_device *const *handles,
			size_t n_handles, int fd)
{
	for (enum nvml_code last = NV_SUCCESS, code;; last = code) {
		struct nvml_event data = { 0 };

		code = NVML(nvmlEventSetWait_v2, set, &data, WAIT_MS);
		for (size_t i = 0; i < n_handles && code == NV_SUCCESS; i++) {
			const struct library_event event = { .place = (uint32_t)i,
							     .xid = data.data & INT32_MAX };

			if (handles[i] && handles[i] == data.device &&
			    data.type & NV_EVENT_TYPE_XID)
				send(fd, &event, sizeof(event), MSG_NOSIGNAL);
		}
		if (code == NV_SUCCESS || code == NV_ERROR_TIMEOUT)
			continue;
		/* One GPU that is lost fails the wait, and the others may still have news. */
		if (code != last)
			send_note(fd, "waiting for NVML's events failed: %s", nvml_code_text(code));
		sleep(1);
	}
}

void nvml_watch_events(const struct gpu *const *gpus, size_t n_gpus, bool wake, int fd)
{
	AUTO(freep) struct reading *reading = xcalloc(1, sizeof(*reading));
	AUTO(freep) struct nvml_device **handles = xcalloc(n_gpus, sizeof(struct nvml_device *));
	struct nvml_event_set *set;
	bool any = false;

	if (!wake && any_could_sleep(gpus, n_gpus)) {
		send_note(fd,
			  "NVML would keep a GPU from sleeping; --wake takes its events anyway");
		return;
	}
	reading_start(reading, &(struct field_set){ 0 }, 0);
	if (library_acquire(reading) != NV_SUCCESS) {
		send_note(fd, "%s", reading_text(reading, reading->note) ?: "NVML did not start");
		return;
	}

	const enum nvml_code code = NVML(nvmlEventSetCreate, &set);
	if (code != NV_SUCCESS)
		send_note(fd, "NVML gives no events: %s", nvml_code_text(code));
	for (size_t i = 0; i < n_gpus && code == NV_SUCCESS; i++) {
		handles[i] = gpus[i] ? subscribe(gpus[i], i, set, fd) : NULL;
		any |= handles[i] != NULL;
	}
	if (any)
		pass_events(set, handles, n_gpus, fd);
}
