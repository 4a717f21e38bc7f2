/* SPDX-License-Identifier: MIT */
#include "live/reader-station.h"

#include <errno.h>

#include "drivers/common/runtime-pm.h"
#include "live/failure.h"
#include "util/alloc.h"
#include "util/clock.h"

/* Forgets the driver's counters too, so that no rate spans a sleep, a reset or a rebind. */
static void release_driver(struct gpu_reader *reader)
{
	struct device *device = &reader->device;

	if (!reader->driver || !device->data)
		return;
	if (reader->driver->close)
		reader->driver->close(device);
	free(TAKE(device->data));
}

static void start_afresh(struct gpu_reader *reader)
{
	release_driver(reader);
	device_close_files(&reader->device);
}

static void prepare(struct gpu_reader *reader, const struct job *job)
{
	const int64_t time_suspended = clock_boot() - clock_monotonic();

	if (!reader->driver || reader->generation != job->generation) {
		start_afresh(reader);
		reader->driver = driver_for(&job->gpu);
		reader->device = (struct device){ .gpu = job->gpu };
		reader->generation = job->generation;
	} else if (time_suspended - reader->time_suspended > SECOND / 2) {
		release_driver(reader);
	}
	reader->time_suspended = time_suspended;
	device_next_sample(&reader->device);
}

static bool is_gone(const struct gpu *gpu)
{
	char link[PATH_SIZE];

	if (!gpu->path[0])
		return false;
	if (!gpu->driver_is_linked)
		return !sysroot_exists(gpu->path);
	return sysroot_readlink(PATHF("%s/driver", gpu->path), link, sizeof(link)) < 0;
}

/* Real sysfs fails the reads of a device that has gone, so there this is seldom asked. */
static bool check_lost(struct gpu_reader *reader)
{
	struct device *device = &reader->device;
	const bool lost_a_file = device_lost_a_file(device);

	if (lost_a_file || reader->was_lost || device_needs_recheck(device))
		reader->was_lost = is_gone(&device->gpu);
	if (lost_a_file || reader->was_lost)
		start_afresh(reader);
	return reader->was_lost;
}

/* Returns the fields that are left for the driver to read. */
static struct field_set peek(struct gpu_reader *reader, struct job_slot *slot)
{
	struct device *device = &reader->device;
	struct field_set left = slot->job.read_fields;

	if (!device->data)
		device->data = xcalloc(1, reader->driver->data_size);
	if (reader->driver->peek)
		reader->driver->peek(device, &slot->peek);
	FIELD_SET_FOREACH(field, &slot->peek.wanted)
		if (field != GPU_NAME && slot->peek.cells[field].state == VALUE_OK)
			field_set_remove(&left, field);
	identity_peek(device, &slot->peek);
	slot->peeked = slot->asked;
	return left;
}

/* A driver refuses reads both while it suspends and while it resets the GPU. */
static void explain_refusals(struct gpu_reader *reader, struct job_slot *slot)
{
	bool looked_again = false;

	FIELD_SET_FOREACH(field, &slot->full.wanted) {
		struct cell *cell = &slot->full.cells[field];

		if (cell->state != VALUE_ASLEEP)
			continue;
		if (!looked_again)
			device_next_sample(&reader->device);
		looked_again = true;
		if (power_is_suspended(&reader->device)) {
			slot->state = GPU_IS_ASLEEP;
		} else {
			cell->state = VALUE_INVALID;
			cell->error = -EBUSY;
		}
	}
}

static void read_awake(struct gpu_reader *reader, struct job_slot *slot,
		       const struct field_set *fields)
{
	struct reading *reading = &slot->full;

	reading_start(reading, fields, slot->job.extras);
	slot->was_read = true;
	if (field_set_is_empty(fields) && !(slot->job.extras & ~WANT_SOURCES))
		return;

	/* From Linux 6.13 amdgpu's files refuse instead of waking it, as nouveau's always did. */
	AUTO(closep)
	int alarm = power_is_suspended(&reader->device) && !reader->driver->isolated
			    ? device_open_render(&reader->device)
			    : -1;

	reader->device.may_sleep =
		reader->driver->holds_resources && power_may_suspend(&reader->device);
	if (reader->driver->read)
		reader->driver->read(&reader->device, reading);
	if (reading->outcome == VALUE_LOST || reading->outcome == VALUE_TIMEOUT) {
		slot->state = reading->outcome == VALUE_LOST ? GPU_IS_LOST : GPU_IS_TIMEOUT;
		return;
	}
	explain_refusals(reader, slot);
	/* Before the link is read: the bus knows it, whether or not the GPU works. */
	if (slot->state == GPU_IS_ACTIVE)
		slot->state = failure_state(&reader->device, slot);
	pcie_read(&reader->device, reading);
	explain_refusals(reader, slot);
}

void gpu_reader_serve(struct gpu_reader *reader, struct job_slot *slot)
{
	const struct job *job = &slot->job;

	if (job->kind == JOB_RELEASE) {
		start_afresh(reader);
		return;
	}
	prepare(reader, job);
	reading_start(&slot->peek, &job->peek_fields, job->extras);
	slot->was_read = false;
	slot->could_suspend = false;

	const bool asleep = power_is_suspended(&reader->device) && !job->wake;
	slot->state = check_lost(reader) ? GPU_IS_LOST : asleep ? GPU_IS_ASLEEP : GPU_IS_ACTIVE;
	if (slot->state == GPU_IS_LOST)
		return;
	if (job->kind == JOB_PROBE) {
		slot->could_suspend = !asleep && power_could_suspend(&reader->device);
		return;
	}

	const bool leave_alone = asleep || job->kind == JOB_LEAVE_ALONE;
	if (leave_alone && reader->is_reading)
		release_driver(reader);
	reader->is_reading = !leave_alone;

	const struct field_set left = peek(reader, slot);
	if (!leave_alone)
		read_awake(reader, slot, &left);
	if (device_lost_a_file(&reader->device) && check_lost(reader)) {
		slot->state = GPU_IS_LOST;
		slot->was_read = false;
	}
}
