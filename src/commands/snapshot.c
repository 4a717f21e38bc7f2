/* SPDX-License-Identifier: MIT */
/* Takes one sample while every path is copied, then reads the copy to see what it lacks. */
#include <errno.h>

#include "cli/source.h"
#include "commands/commands.h"
#include "linux/discover.h"
#include "linux/snapshot-copy.h"
#include "linux/sysroot.h"
#include "snapshot/capture.h"
#include "util/alloc.h"
#include "util/message.h"
#include "util/signals.h"
#include "util/text.h"

/* The fields of each GPU that have a value, by index. */
struct library_listing {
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

static struct library_listing list_library_gpus(const struct gpu_list *gpu_list,
						const struct sample *sample)
{
	const struct library_listing library_listing = { xcalloc(gpu_list->n_entries + 1,
								 sizeof(*library_listing.fields)),
							 gpu_list->n_entries };

	for (size_t i = 0; i < library_listing.n_gpus; i++) {
		const struct value *row = table_row(&sample->gpus, gpu_list->entries[i].row);

		/* A rate may be pending in the copy although its file is there. */
		for (size_t field = SAMPLE_FIELD_COUNT; field < GPU_FIELD_COUNT; field++)
			if (value_ok(&row[field]) || row[field].state == VALUE_PENDING)
				field_set_add(&library_listing.fields[i], field);
	}
	return library_listing;
}

static enum status capture(const struct options *options, struct library_listing *library_listing)
{
	enum status status = STATUS_OK;

	/* The version of the layout of the answers. */
	snapshot_copy_write(SYSROOT_ANSWERS "/version", "1\n", 2);
	sysroot_observe(capture_path);

	struct sampler *sampler = open_sampler(options);
	const struct sample *sample = sampler_next(sampler, &(struct ticker){ 0 });
	const struct gpu_list *gpu_list = sampler_gpu_list(sampler);

	sysroot_observe(NULL);
	if (sample) {
		*library_listing = list_library_gpus(gpu_list, sample);
		if (!capture_rest(gpu_list, sample, options->deadline) && !signals_stopping()) {
			message("a read did not end in time, so some clients may not be in the copy");
			status = STATUS_UNANSWERED;
		}
	}
	for (size_t i = 0; i < library_listing->n_gpus; i++) {
		if (gpu_list->entries[i].state == GPU_IS_ASLEEP)
			message("GPU %zu is asleep, so its sensors were not copied; --wake copies them",
				i);
		else if (gpu_list->entries[i].state == GPU_IS_ERROR)
			message("every reading of GPU %zu failed, so its copy has no sensor values",
				i);
		else if (gpu_list->entries[i].state != GPU_IS_ACTIVE)
			message("GPU %zu did not answer, so its copy is incomplete", i);
	}
	return status_worst(status, sampler_close(sampler));
}

static void ignore(UNUSED const char *line, UNUSED bool fatal)
{
}

static struct library_listing read_copy(const struct options *options, const char *directory)
{
	struct library_listing library_listing = { 0 };

	unsetenv("GPUQ_NVML");
	if (sysroot_set(directory) < 0)
		return library_listing;
	message_divert(ignore);

	struct sampler *sampler = open_sampler(options);
	const struct sample *sample = sampler_next(sampler, &(struct ticker){ 0 });

	if (sample)
		library_listing = list_library_gpus(sampler_gpu_list(sampler), sample);
	sampler_close(sampler);
	message_divert(NULL);
	return library_listing;
}

static void report_losses(const struct library_listing *machine, const struct library_listing *copy)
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
	struct library_listing machine = { 0 }, copy = { 0 };
	int error = snapshot_copy_open(directory);

	if (error == -ENOTEMPTY)
		die(STATUS_IO, "%s is not empty; name a new or empty directory", directory);
	if (error)
		die(STATUS_IO, "cannot use %s: %s", directory, strerror(-error));
	signals_catch_stop();

	enum status status = capture(options, &machine);
	error = snapshot_copy_close();
	if (error) {
		message("cannot write in %s: %s; the snapshot is incomplete", directory,
			strerror(-error));
		status = STATUS_IO;
	} else if (signals_stopping()) {
		message("stopped; the snapshot in %s is incomplete", directory);
	} else if (!machine.n_gpus && sysroot_is_mac()) {
		die(STATUS_NO_GPU, NO_APPLE_GPU);
	} else if (!machine.n_gpus) {
		message("no GPU found; %s has what was looked at in /sys/class and /sys/bus/pci",
			directory);
		status = STATUS_NO_GPU;
	} else {
		copy = read_copy(options, directory);
		if (!signals_stopping())
			report_losses(&machine, &copy);
		message("left out serial numbers, host and user names and command lines; UUIDs, the GPUs' events and the clients' short names are in");
		message("its counters stand still, so %srates are missing; read it with: gpuq --sysroot %s",
			sysroot_is_mac() ? "the clients' " : "", directory);
	}
	free(machine.fields);
	free(copy.fields);
	return status;
}
