/* SPDX-License-Identifier: MIT */
/* smi: nvidia-smi's command line and output, on the same sampler as every other command. */
#include <errno.h>
#include <fcntl.h>

#include "commands/commands.h"
#include "sink/sink.h"
#include "sink/target.h"
#include "smi/errors.h"
#include "smi/mode.h"
#include "util/clock.h"
#include "util/message.h"
#include "util/shortage.h"
#include "util/signals.h"
#include "util/text.h"

#define FULL_REPORT_FIELDS 64

struct smi_run {
	struct smi_options options;
	struct sampler_request request;
	struct smi_choice choice;
	bool chose_wrongly;
	struct buffer header;
	struct sink *sink;
};

/* Some callers read stderr together with stdout, so only a person hears gpuq's remarks. */
static void print_if_fatal(const char *line, bool fatal)
{
	if (fatal)
		dprintf(STDERR_FILENO, "gpuq: %s\n", line);
}

static void set_remarks(bool wanted)
{
	message_divert(wanted || isatty(STDERR_FILENO) ? NULL : print_if_fatal);
}

static enum smi_exit print_samples(struct smi_run *run, struct sampler *sampler)
{
	const struct smi_options *options = &run->options;
	struct ticker ticker = { .interval = options->interval, .count = options->count };
	AUTO(smi_view_free) struct smi_view view = { 0 };
	AUTO(buffer_free) struct buffer rows = { 0 };
	enum smi_exit health = SMI_OK;
	const struct sample *sample;

	while ((sample = sampler_next(sampler, &ticker))) {
		const struct gpu_list *gpu_list = sampler_gpu_list(sampler);
		enum sink_result result;

		run->chose_wrongly = run->choice.needs_check && !smi_choice_holds(sample, gpu_list);
		run->choice.needs_check = false;
		if (run->chose_wrongly)
			break;

		const enum smi_exit code =
			smi_view_build(&view, sample, gpu_list, options->ids, &run->choice);
		if (code != SMI_OK)
			return code;
		buffer_truncate(&rows, 0);
		options->mode->print(options, &view, &rows);
		set_remarks(true);
		result = sink_write(run->sink, &run->header, &rows);
		set_remarks(false);
		if (result != SINK_WRITTEN)
			return result == SINK_FAILED ? SMI_OTHER : health;
		health = health
				 ?: smi_check_gpus(&view, options->mode == &smi_app_query ||
								  options->mode == &smi_pmon);
		if (options->mode == &smi_nvlink)
			health = health ?: smi_check_links(&view);
	}
	return health;
}

/* IDS may narrow the choice of GPUs; -i applies to what is printed in any case. */
static enum smi_exit sample_gpus(struct smi_run *run, const char *ids)
{
	AUTO(gpu_list_free) struct gpu_list gpu_list = { 0 };
	struct sampler_request request = run->request;
	struct sampler *sampler;
	enum smi_exit code;

	signals_catch_stop();
	set_remarks(request.devices);
	run->chose_wrongly = false;
	request.gpu_list = &gpu_list;
	run->choice = request.devices ? (struct smi_choice){ .any_vendor = true }
				      : smi_choose(&request, ids);
	request.devices = request.devices ?: run->choice.devices;

	die_always_with(SMI_OTHER);
	shortage_check();
	die_always_with(SMI_NOT_FOUND);
	sampler = sampler_open(&request);
	die_always_with(SMI_OTHER);
	set_remarks(false);
	code = print_samples(run, sampler);
	sampler_close(sampler);
	free(run->choice.devices);
	return code;
}

/* Opening /dev/stdout anew would empty the file behind it. To nvidia-smi, "-" is a file's name. */
static int open_output(const char *path)
{
	const int own = text_equal(path, "-") ? -1 : target_descriptor(path);

	return own >= 0 ? fcntl(own, F_DUPFD_CLOEXEC, 0)
			: open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
}

static enum smi_exit open_and_sample(struct smi_run *run)
{
	const char *path = run->options.file;
	AUTO(closep) int file = path ? open_output(path) : -1;
	enum smi_exit code;

	if (path && file < 0)
		return smi_complain(SMI_OTHER, "ERROR: Cannot write to %s: %s", path,
				    strerror(errno));
	run->sink = sink_open(&(struct sink_spec){ .fd = path ? file : STDOUT_FILENO });
	code = sample_gpus(run, run->options.ids);
	if (run->chose_wrongly)
		code = sample_gpus(run, NULL);
	sink_close(run->sink);
	return code;
}

int smi_run(int n_words, char **words)
{
	AUTO(options_free) struct options environment = { 0 };
	struct smi_run run = { 0 };
	enum smi_exit code = smi_options_parse(&run.options, n_words, words);

	if (code != SMI_OK)
		return code;
	if (run.options.help) {
		run.options.help();
		return fflush(stdout) == 0 ? SMI_OK : SMI_OTHER;
	}

	die_always_with(SMI_USAGE);
	options_from_environment(&environment);
	run.request = (struct sampler_request){
		.devices = environment.device,
		.may_be_empty = true,
		.interval = run.options.interval,
		.window = environment.window,
		.deadline = environment.deadline,
	};
	smi_view_needs(run.options.ids, &run.request.fields);
	code = run.options.mode->prepare(&run.options, &run.request, &run.header);
	/*
	 * A full report of eight GPUs is hundreds of calls that queue in the driver. Twice the
	 * usual deadline is still within the 5 s that Telegraf waits.
	 */
	if (field_set_count(&run.request.fields) > FULL_REPORT_FIELDS &&
	    !*(getenv("GPUQ_DEADLINE") ?: ""))
		run.request.deadline *= 2;
	code = code ?: open_and_sample(&run);
	buffer_free(&run.header);
	return code;
}
