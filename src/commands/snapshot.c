/* SPDX-License-Identifier: MIT */
/* Takes one sample while every path is copied, then reads the copy to see what it lacks. */
#include <errno.h>

#include "cli/source.h"
#include "commands/commands.h"
#include "linux/snapshot-copy.h"
#include "snapshot/capture.h"
#include "util/alloc.h"
#include "util/message.h"
#include "util/signals.h"
#include "util/text.h"

/* The fields of each GPU that have a value, by index. */
struct census {
	struct field_set *fields;
	size_t n_gpus;
};

static struct sampler *open_sampler(const struct options *options)
{
	struct sampler_request request = live_request(options, &(struct ticker){ 0 });

	for (size_t field = SAMPLE_FIELD_COUNT; field < GPU_FIELD_COUNT; field++)
		field_set_add(&request.fields, field);
	field_set_remove(&request.fields, GPU_SERIAL);
	field_set_add(&request.fields, CLIENT_PID);
	field_set_add(&request.fields, CLIENT_USER);
	field_set_add(&request.fields, CLIENT_FOREIGN);
	field_set_add(&request.fields, CLIENT_MEM_USED);
	field_set_add(&request.fields, CLIENT_UTIL);
	request.devices = NULL;
	request.clients = request.idle_clients = true;
	request.display_adapters = request.partitions = request.may_be_empty = true;
	return sampler_open(&request);
}

static struct census take_census(const struct roster *roster, const struct sample *sample)
{
	const struct census census = { xcalloc(roster->n_members + 1, sizeof(*census.fields)),
				       roster->n_members };

	for (size_t i = 0; i < census.n_gpus; i++) {
		const struct value *row = table_row(&sample->gpus, roster->members[i].row);

		/* A rate may be pending in the copy although its file is there. */
		for (size_t field = SAMPLE_FIELD_COUNT; field < GPU_FIELD_COUNT; field++)
			if (value_ok(&row[field]) || row[field].state == VALUE_PENDING)
				field_set_add(&census.fields[i], field);
	}
	return census;
}

static enum status capture(const struct options *options, struct census *census)
{
	enum status status = STATUS_OK;

	/* The version of the layout of the answers. */
	mirror_write(SYSROOT_ANSWERS "/version", "1\n", 2);
	sysroot_observe(capture_path);

	struct sampler *sampler = open_sampler(options);
	const struct sample *sample = sampler_next(sampler, &(struct ticker){ 0 });
	const struct roster *roster = sampler_roster(sampler);

	sysroot_observe(NULL);
	if (sample) {
		*census = take_census(roster, sample);
		if (!capture_rest(roster, sample, options->deadline) && !signals_stopping()) {
			message("a read did not end in time, so some clients may not be in the copy");
			status = STATUS_UNANSWERED;
		}
	}
	for (size_t i = 0; i < census->n_gpus; i++) {
		if (roster->members[i].state == GPU_IS_ASLEEP)
			message("GPU %zu is asleep, so its sensors were not copied; --wake copies them",
				i);
		else if (roster->members[i].state == GPU_IS_ERROR)
			message("every reading of GPU %zu failed, so its copy has no sensor values",
				i);
		else if (roster->members[i].state != GPU_IS_ACTIVE)
			message("GPU %zu did not answer, so its copy is incomplete", i);
	}
	return status_worst(status, sampler_close(sampler));
}

static void ignore(UNUSED const char *line, UNUSED bool fatal)
{
}

static struct census read_copy(const struct options *options, const char *directory)
{
	struct census census = { 0 };

	unsetenv("GPUQ_NVML");
	if (sysroot_set(directory) < 0)
		return census;
	message_divert(ignore);

	struct sampler *sampler = open_sampler(options);
	const struct sample *sample = sampler_next(sampler, &(struct ticker){ 0 });

	if (sample)
		census = take_census(sampler_roster(sampler), sample);
	sampler_close(sampler);
	message_divert(NULL);
	return census;
}

static void report_losses(const struct census *machine, const struct census *copy)
{
	for (size_t i = 0; i < machine->n_gpus; i++) {
		AUTO(buffer_free) struct buffer lost = { 0 };

		FIELD_SET_FOREACH(field, &machine->fields[i])
			if (!(gpu_schema()->fields[field].flags & INTERNAL) &&
			    (i >= copy->n_gpus || !field_set_has(&copy->fields[i], field)))
				buffer_printf(&lost, "%s%s", lost.length ? "," : "",
					      gpu_schema()->fields[field].name);
		if (lost.length)
			message("GPU %zu: the copy cannot give %s", i, lost.data);
	}
}

int snapshot_run(const struct options *options)
{
	const char *directory = options->operands[0];
	struct census machine = { 0 }, copy = { 0 };
	int error = mirror_open(directory);

	if (error == -ENOTEMPTY)
		die(STATUS_IO, "%s is not empty; name a new or empty directory", directory);
	if (error)
		die(STATUS_IO, "cannot use %s: %s", directory, strerror(-error));
	signals_catch_stop();

	enum status status = capture(options, &machine);
	error = mirror_close();
	if (error) {
		message("cannot write in %s: %s; the snapshot is incomplete", directory,
			strerror(-error));
		status = STATUS_IO;
	} else if (signals_stopping()) {
		message("stopped; the snapshot in %s is incomplete", directory);
	} else if (!machine.n_gpus) {
		message("no GPU found; %s has what was looked at in /sys/class and /sys/bus/pci",
			directory);
		status = STATUS_NO_GPU;
	} else {
		copy = read_copy(options, directory);
		if (!signals_stopping())
			report_losses(&machine, &copy);
		message("left out serial numbers, host and user names and command lines; UUIDs and the clients' short names are in");
		message("its counters stand still, so rates are missing; read it with: gpuq --sysroot %s",
			directory);
	}
	free(machine.fields);
	free(copy.fields);
	return status;
}
