/* SPDX-License-Identifier: MIT */
#include "live/event-source.h"

#include <errno.h>
#include <sys/socket.h>

#include "events/merger.h"
#include "events/xids.h"
#include "linux/helper.h"
#include "linux/hotplug.h"
#include "live/kernel-log.h"
#include "util/alloc.h"
#include "util/message.h"
#include "util/parse.h"
#include "util/signals.h"

struct presence {
	bool listed; /* by the sampler, when it last looked */
	bool told; /* by the last event, which a uevent may bring sooner */
};

struct library_watch {
	struct helper helper;
	const struct driver *driver;
	const struct event_source *source;
	bool has_explained;
	bool is_stale; /* one of its GPUs has come or gone */
};

struct event_source {
	struct sampler_request request;
	struct sampler *sampler;
	struct ticker ticker;
	const struct gpu_list *gpu_list;
	const struct table *gpus;
	struct merger *merger;

	struct kernel_log log;
	struct hotplug *hotplug;
	struct library_watch watches[LIBRARY_COUNT];
	size_t n_known;
	struct presence presence[GPU_LIMIT];
};

/* What the uevents of a DRM device say. amdgpu sends WEDGED=none after a reset that worked. */
static const struct {
	const char *key;
	const char *value; /* NULL for any */
	enum event_kind kind;
	enum severity severity;
	const char *action;
	unsigned int flags;
} uevent_meanings[] = {
	{ "WEDGED", "none", KIND_RESET, SEVERITY_WARNING, ACTION_RESTART, RECOVERS },
	{ "WEDGED", NULL, KIND_WEDGED, SEVERITY_FAULT, ACTION_REBIND, 0 },
	{ "ERROR", "1", KIND_HANG, SEVERITY_WARNING, ACTION_RESTART, 0 },
	{ "RESET", "1", KIND_RESET, SEVERITY_FAULT, ACTION_AWAIT_RESET, UNFINISHED },
	{ "ERROR", "0", KIND_RESET, SEVERITY_WARNING, ACTION_RESTART, RECOVERS },
};

static struct event new_event(const struct event_source *source, size_t index,
			      enum event_origin origin)
{
	struct event event = EVENT_UNKNOWN;

	event.origin = origin;
	event_set_gpu(&event, source->gpu_list, index);
	event_set_now(&event);
	return event;
}

static void serve_library(int fd, void *context)
{
	const struct library_watch *watch = context;
	const struct gpu_list *gpu_list = watch->source->gpu_list;
	AUTO(freep) const struct gpu **gpus = xcalloc(gpu_list->n_entries, sizeof(struct gpu *));

	for (size_t i = 0; i < gpu_list->n_entries; i++) {
		const struct gpu_entry *entry = &gpu_list->entries[i];

		if (entry->selected && entry->present && driver_for(&entry->gpu) == watch->driver)
			gpus[i] = &entry->gpu;
	}
	watch->driver->library->watch_events(gpus, gpu_list->n_entries, watch->source->request.wake,
					     fd);
}

static void start_library(struct event_source *source, enum library_id id)
{
	struct library_watch *watch = &source->watches[id];

	helper_stop(&watch->helper);
	watch->driver = driver_of_library(id);
	watch->source = source;
	if (!watch->driver->library->watch_events ||
	    !gpu_list_count(source->gpu_list, watch->driver) || sysroot_is_frozen())
		return;

	const int error = helper_start(&watch->helper, serve_library, watch);
	if (error)
		message("cannot follow %s's events: %s", watch->driver->library->name,
			strerror(-error));
}

static void read_library(struct event_source *source, struct library_watch *watch)
{
	const char *name = watch->driver->library->name;
	struct library_event told;
	ssize_t length;

	while ((length = recv(watch->helper.fd, &told, sizeof(told), MSG_DONTWAIT)) ==
	       sizeof(told)) {
		told.note[sizeof(told.note) - 1] = '\0';
		if (told.note[0] || told.place >= source->gpu_list->n_entries) {
			message_once("%s", told.note);
			watch->has_explained = true;
			continue;
		}

		struct event event = new_event(source, told.place, FROM_LIBRARY);

		event.code = told.xid;
		xid_judge(&event);
		snprintf(event.message, sizeof(event.message), "%s: Xid %d", name, told.xid);
		merger_add(source->merger, &event);
	}
	if (length < 0 && (errno == EAGAIN || errno == EINTR))
		return;
	if (!watch->has_explained)
		message("%s gives no more events, since its helper has died", name);
	helper_stop(&watch->helper);
}

static void tell_presence(struct event_source *source, size_t index, bool present)
{
	const struct vendor_library *library =
		driver_for(&source->gpu_list->entries[index].gpu)->library;

	if (source->presence[index].told == present)
		return;
	source->presence[index].told = present;

	struct event event = new_event(source, index, FROM_UEVENT);

	event.kind = present ? KIND_ADDED : KIND_REMOVED;
	event.severity = present ? SEVERITY_INFO : SEVERITY_WARNING;
	event.action = present ? ACTION_NONE : "none, if that was meant";
	text_copy(event.message, sizeof(event.message),
		  present ? "the GPU has come, or has a driver again"
			  : "the GPU has gone, or has lost its driver");
	merger_add(source->merger, &event);
	if (library)
		source->watches[library->id].is_stale = true;
}

static void take_uevent(const struct uevent *uevent, void *context)
{
	struct event_source *source = context;

	for (size_t i = 0; i < source->n_known; i++) {
		const struct gpu_entry *entry = &source->gpu_list->entries[i];
		const char *below = text_after(uevent->path, entry->gpu.path);

		if (!entry->gpu.path[0] || !below || (*below && !text_after(below, "/drm/")))
			continue;
		if (!*below && text_has_word("bind,unbind,remove", ",", uevent->action))
			tell_presence(
				source, i,
				text_equal(uevent->action, "bind") &&
					!strstr(uevent_value(uevent, "DRIVER") ?: "", "vfio"));
		for (size_t m = 0; m < ARRAY_SIZE(uevent_meanings) && *below; m++) {
			const char *value = uevent_value(uevent, uevent_meanings[m].key);
			int64_t pid;

			if (!value || !text_equal(value, uevent_meanings[m].value ?: value))
				continue;

			struct event event = new_event(source, i, FROM_UEVENT);

			event.kind = uevent_meanings[m].kind;
			event.severity = uevent_meanings[m].severity;
			event.action = uevent_meanings[m].action;
			event.flags = uevent_meanings[m].flags;
			if (parse_int(uevent_value(uevent, "PID") ?: "", &pid) == 0 && pid > 0)
				event.pid = (int32_t)pid;
			text_copy(event.comm, sizeof(event.comm),
				  uevent_value(uevent, "TASK") ?: "");
			snprintf(event.message, sizeof(event.message), "uevent: %s=%s",
				 uevent_meanings[m].key, value);
			merger_add(source->merger, &event);
			break;
		}
	}
}

/* Returns false after a stop signal. */
static bool look_at_gpus(struct event_source *source)
{
	const struct sample *sample = sampler_take(source->sampler, &source->ticker);

	source->gpus = sample ? &sample->gpus : source->gpus;
	for (size_t i = 0; sample && i < source->gpu_list->n_entries; i++) {
		const bool present = source->gpu_list->entries[i].present;

		if (!source->merger)
			source->presence[i].told = present;
		else if (source->presence[i].listed != present)
			tell_presence(source, i, present);
		source->presence[i].listed = present;
		source->n_known = i + 1;
	}
	return sample;
}

static bool has_other_sources(const struct event_source *source)
{
	for (enum library_id id = 0; id < LIBRARY_COUNT; id++)
		if (source->watches[id].helper.pid)
			return true;
	return source->hotplug && hotplug_fd(source->hotplug) >= 0;
}

static void explain_no_log(const struct event_source *source)
{
	const bool denied = kernel_log_failure(&source->log).state == VALUE_DENIED;

	if (sysroot_is_mac()) {
		message("macOS tells of no GPU events; 'gpuq events FILE' reads a log saved on Linux");
		return;
	}
	message("cannot read the kernel's log, %s" KERNEL_LOG_PATH ": %s%s", sysroot_name(),
		strerror(-source->log.error),
		denied ? "; that takes root or kernel.dmesg_restrict=0, and a container must be given the device"
		       : "");
	if (has_other_sources(source))
		message("without the log, only new events are seen: Xids, resets, wedged GPUs, and GPUs that come or go");
	else if (sysroot_is_live())
		message("'journalctl -k | gpuq events -' may work, and --follow has other sources for new events");
}

struct event_source *event_source_open(const struct sampler_request *request)
{
	struct event_source *source = xcalloc(1, sizeof(*source));

	source->request = *request;
	source->request.may_be_empty = true;
	if (request->interval)
		source->hotplug = hotplug_open();
	source->sampler = sampler_open(&source->request);
	source->gpu_list = source->log.gpu_list = sampler_gpu_list(source->sampler);
	source->log.is_followed = request->interval;
	look_at_gpus(source);
	for (enum library_id id = 0; id < LIBRARY_COUNT && request->interval; id++)
		start_library(source, id);
	kernel_log_open(&source->log);
	return source;
}

const struct value *event_source_gpu(const struct event_source *source, const struct event *event)
{
	for (size_t r = 0; source->gpus && r < source->gpus->n_rows; r++)
		if (table_row(source->gpus, r)[GPU_INDEX].number == event->gpu)
			return table_row(source->gpus, r);
	return NULL;
}

static void merge(void *merger, const struct event *event, UNUSED size_t length)
{
	merger_add(merger, event);
}

/* Returns whether there is still anything to read. */
static bool read_sources(struct event_source *source, bool *explained)
{
	kernel_log_read(&source->log, merge, source->merger);
	kernel_log_report_loss(&source->log);
	if (source->log.error && !*explained)
		explain_no_log(source);
	*explained = source->log.error;
	if (source->hotplug)
		hotplug_take_uevents(source->hotplug, take_uevent, source);
	for (enum library_id id = 0; id < LIBRARY_COUNT; id++)
		if (source->watches[id].helper.pid)
			read_library(source, &source->watches[id]);
	return !source->log.error || has_other_sources(source);
}

/* A sysroot's plain file is always ready to be read, so only the timeout serves there. */
static void await_sources(struct event_source *source, int64_t timeout)
{
	struct pollfd fds[2 + LIBRARY_COUNT] = {
		{ source->log.is_device && !source->log.error ? fileno(source->log.file) : -1,
		  POLLIN, 0 },
		{ hotplug_fd(source->hotplug), POLLIN, 0 },
	};

	for (enum library_id id = 0; id < LIBRARY_COUNT; id++) {
		struct library_watch *watch = &source->watches[id];

		if (watch->is_stale)
			start_library(source, id);
		watch->is_stale = false;
		fds[2 + id] =
			(struct pollfd){ watch->helper.pid ? watch->helper.fd : -1, POLLIN, 0 };
	}
	signals_poll(fds, ARRAY_SIZE(fds), sysroot_is_live() ? timeout : MIN(timeout, MERGER_HOLD));
}

enum status event_source_run(struct event_source *source, const struct event_sink *sink)
{
	const int64_t interval = source->request.interval;
	int64_t looked_at = clock_monotonic();
	bool explained = false, can_read;

	source->merger = merger_new(sink->take, sink->context);
	while ((can_read = read_sources(source, &explained)) && interval && !signals_stopping()) {
		const bool holds_any = merger_release(source->merger, MERGER_HOLD);

		if (!sink->pause(sink->context))
			break;
		await_sources(source, holds_any ? MERGER_HOLD : interval);
		if (!signals_stopping() && clock_monotonic() - looked_at >= interval) {
			look_at_gpus(source);
			looked_at = clock_monotonic();
		}
	}
	merger_finish(source->merger, true);
	for (enum library_id id = 0; id < LIBRARY_COUNT; id++)
		helper_stop(&source->watches[id].helper);
	kernel_log_close(&source->log);
	hotplug_close(source->hotplug);
	sampler_close(source->sampler);
	free(source);
	return can_read ? STATUS_OK : STATUS_IO;
}
