/* SPDX-License-Identifier: MIT */
#include "doctor/doctor.h"

#include "cli/source.h"
#include "commands/commands.h"
#include "doctor/prose.h"
#include "sink/sink.h"
#include "util/signals.h"

static enum status print_prose(const struct options *options, const struct table *findings)
{
	const struct terminal terminal = output_terminal(options);
	struct sink *sink = sink_open(&(struct sink_spec){ .fd = STDOUT_FILENO });
	AUTO(buffer_free) struct buffer out = { 0 };

	if (!sink)
		return STATUS_IO;
	prose_print(&out, findings, &terminal);

	const bool failed = sink_write(sink, &(struct buffer){ 0 }, &out) == SINK_FAILED;
	return sink_close(sink) && !failed ? STATUS_OK : STATUS_IO;
}

int doctor_run(const struct options *options)
{
	const struct pipeline_spec spec = {
		.schema = doctor_schema(),
		.default_fields = "check,index,result,finding,remedy",
	};
	struct pipeline *pipeline = pipeline_open(options, &spec);
	struct ticker ticker = { 0 };
	struct sampler_request request = live_request(options, &ticker);
	AUTO(table_free) struct table findings = { .schema = spec.schema };
	enum status status = STATUS_OK;

	request.may_be_empty = true;
	request.sources = true;
	doctor_needs(&request.fields);
	signals_catch_stop();

	struct sampler *sampler = sampler_open(&request);
	const struct sample *sample = sampler_next(sampler, &ticker);
	if (sample) {
		const struct doctor_request input = {
			.gpu_list = sampler_gpu_list(sampler),
			.gpus = &sample->gpus,
			.deadline = options->deadline,
			.try_lock = options->try_lock,
		};

		table_reset(&findings, &sample->gpus.stamp);
		status = doctor_examine(&input, &findings);
	}
	if (sample && !signals_stopping() && output_is_free_form(options))
		status = status_worst(status, print_prose(options, &findings));
	else if (sample && !signals_stopping())
		pipeline_emit(pipeline, &findings);
	status = status_worst(status, sampler_close(sampler));
	return status_worst(status, pipeline_close(pipeline));
}
