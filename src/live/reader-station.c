/* SPDX-License-Identifier: MIT */
#include "live/reader-station.h"

#include <errno.h>

#include "drivers/common/runtime-pm.h"
#include "live/failure.h"
#include "util/alloc.h"
#include "util/clock.h"

/* Forgets the driver's counters too, so that no rate spans a sleep, a reset or a rebind. */
static void release_driver(struct station *station)
{
	struct device *device = &station->device;

	if (!station->driver || !device->data)
		return;
	if (station->driver->close)
		station->driver->close(device);
	free(TAKE(device->data));
}

static void start_afresh(struct station *station)
{
	release_driver(station);
	device_close_files(&station->device);
}

static void prepare(struct station *station, const struct job *job)
{
	const int64_t time_suspended = clock_boot() - clock_monotonic();

	if (!station->driver || station->generation != job->generation) {
		start_afresh(station);
		station->driver = driver_for(&job->gpu);
		station->device = (struct device){ .gpu = job->gpu };
		station->generation = job->generation;
	} else if (time_suspended - station->time_suspended > SECOND / 2) {
		release_driver(station);
	}
	station->time_suspended = time_suspended;
	device_next_sample(&station->device);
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
static bool check_lost(struct station *station)
{
	struct device *device = &station->device;
	const bool lost_a_file = device_lost_a_file(device);

	if (lost_a_file || station->was_lost || device_needs_recheck(device))
		station->was_lost = is_gone(&device->gpu);
	if (lost_a_file || station->was_lost)
		start_afresh(station);
	return station->was_lost;
}

/* Returns the fields that are left for the driver to read. */
static struct field_set peek(struct station *station, struct slot *slot)
{
	struct device *device = &station->device;
	struct field_set left = slot->job.read_fields;

	if (!device->data)
		device->data = xcalloc(1, station->driver->data_size);
	if (station->driver->peek)
		station->driver->peek(device, &slot->peek);
	FIELD_SET_FOREACH(field, &slot->peek.wanted)
		if (field != GPU_NAME && slot->peek.cells[field].state == VALUE_OK)
			field_set_remove(&left, field);
	identity_peek(device, &slot->peek);
	slot->peeked = slot->asked;
	return left;
}

/* A driver refuses reads both while it suspends and while it resets the GPU. */
static void explain_refusals(struct station *station, struct slot *slot)
{
	bool looked_again = false;

	FIELD_SET_FOREACH(field, &slot->full.wanted) {
		struct cell *cell = &slot->full.cells[field];

		if (cell->state != VALUE_ASLEEP)
			continue;
		if (!looked_again)
			device_next_sample(&station->device);
		looked_again = true;
		if (power_is_suspended(&station->device)) {
			slot->state = GPU_IS_ASLEEP;
		} else {
			cell->state = VALUE_INVALID;
			cell->error = -EBUSY;
		}
	}
}

static void read_awake(struct station *station, struct slot *slot, const struct field_set *fields)
{
	struct reading *reading = &slot->full;

	reading_start(reading, fields, slot->job.extras);
	slot->was_read = true;
	if (field_set_is_empty(fields) && !(slot->job.extras & ~WANT_SOURCES))
		return;

	/* From Linux 6.13 amdgpu's files refuse instead of waking it, as nouveau's always did. */
	AUTO(closep)
	int alarm = power_is_suspended(&station->device) && !station->driver->isolated
			    ? device_open_render(&station->device)
			    : -1;

	station->device.may_sleep =
		station->driver->holds_resources && power_may_suspend(&station->device);
	if (station->driver->read)
		station->driver->read(&station->device, reading);
	if (reading->outcome == VALUE_LOST || reading->outcome == VALUE_TIMEOUT) {
		slot->state = reading->outcome == VALUE_LOST ? GPU_IS_LOST : GPU_IS_TIMEOUT;
		return;
	}
	explain_refusals(station, slot);
	/* Before the link is read: the bus knows it, whether or not the GPU works. */
	if (slot->state == GPU_IS_ACTIVE)
		slot->state = failure_state(&station->device, slot);
	pcie_read(&station->device, reading);
	explain_refusals(station, slot);
}

void station_serve(struct station *station, struct slot *slot)
{
	const struct job *job = &slot->job;

	if (job->kind == JOB_RELEASE) {
		start_afresh(station);
		return;
	}
	prepare(station, job);
	reading_start(&slot->peek, &job->peek_fields, job->extras);
	slot->was_read = false;
	slot->could_suspend = false;

	const bool asleep = power_is_suspended(&station->device) && !job->wake;
	slot->state = check_lost(station) ? GPU_IS_LOST : asleep ? GPU_IS_ASLEEP : GPU_IS_ACTIVE;
	if (slot->state == GPU_IS_LOST)
		return;
	if (job->kind == JOB_PROBE) {
		slot->could_suspend = !asleep && power_could_suspend(&station->device);
		return;
	}

	const bool leave_alone = asleep || job->kind == JOB_REST;
	if (leave_alone && station->is_reading)
		release_driver(station);
	station->is_reading = !leave_alone;

	const struct field_set left = peek(station, slot);
	if (!leave_alone)
		read_awake(station, slot, &left);
	if (device_lost_a_file(&station->device) && check_lost(station)) {
		slot->state = GPU_IS_LOST;
		slot->was_read = false;
	}
}
