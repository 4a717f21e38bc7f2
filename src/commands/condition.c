/* SPDX-License-Identifier: MIT */
#include "commands/condition.h"

#include <inttypes.h>

#include "select/selection.h"
#include "util/buffer.h"
#include "util/message.h"
#include "util/text.h"

/* Which GPU a row is of, and the values that decided. */
static char *default_fields(const struct expression *expression)
{
	struct field_set named = { 0 };
	struct buffer list = { 0 };

	expression_needs(expression, &named);
	if (field_set_has(&named, GPU_HEALTH))
		field_set_add(&named, GPU_HEALTH_DETAIL);
	buffer_add_text(&list, "index,pci,state");
	FIELD_SET_FOREACH(id, &named)
		if (id != GPU_INDEX && id != GPU_PCI && id != GPU_STATE && id != GPU_NAME)
			buffer_printf(&list, ",%s", gpu_schema()->fields[id].name);
	buffer_add_text(&list, ",name");
	return list.data;
}

void condition_open(struct condition *condition, const struct options *options, int64_t interval)
{
	const struct schema *schema = gpu_schema();
	const struct selection_spec candidates = { .where = options->where,
						   .sort = options->sort,
						   .limit = -1 };
	struct pipeline_spec spec = { .schema = schema };
	struct field_set tested = { 0 };
	struct sampler_request request;

	*condition = (struct condition){
		.expression = expression_require(schema, options->operands[0]),
		.candidates = selection_new(schema, &candidates),
		.ticker = live_ticker(options, interval),
		.picked.schema = schema,
		.output = *options,
	};
	expression_needs(condition->expression, &tested);
	selection_needs(condition->candidates, &tested);
	if (field_set_has(&tested, SAMPLE_MISSING))
		die(STATUS_USAGE,
		    "the field 'missing' describes the output; here use 'FIELD is missing'");

	spec.default_fields = condition->default_fields = default_fields(condition->expression);
	condition->output.where = NULL;
	condition->pipeline = pipeline_open(&condition->output, &spec);

	request = live_request(options, &condition->ticker);
	request.fields = *pipeline_needs(condition->pipeline);
	request.may_be_empty = options->need == 0 && !options->device;
	field_set_merge(&request.fields, &tested);
	condition->tests_memory = field_set_next(&tested, GPU_MEM_USED) <= GPU_MEM_PERCENT &&
				  field_set_next(&tested, GPU_SYSMEM_USED) > GPU_SYSMEM_TOTAL;
	if (condition->tests_memory)
		field_set_add(&request.fields, GPU_TYPE);
	condition->source = live_source_open(&request, &condition->ticker);
}

/* An integrated GPU's own memory is small or none, however much a job can have. */
static void point_to_sysmem(const struct condition *condition, const struct table *gpus)
{
	for (size_t i = 0; i < gpus->n_rows; i++) {
		const struct value *row = table_row(gpus, i);

		if (value_ok(&row[GPU_TYPE]) && text_equal(row[GPU_TYPE].text, "integrated") &&
		    expression_evaluate(condition->expression, row).truth != TRUTH_TRUE)
			message_once(
				"GPU %" PRId64
				" shares the CPU's memory, of which mem.* is only what is set aside for it; see sysmem.used and sysmem.total",
				row[GPU_INDEX].number);
	}
}

const struct table *condition_next(struct condition *condition)
{
	struct sample *sample = condition->source->next(condition->source);

	if (!sample)
		return NULL;
	table_reset(&condition->picked, &sample->gpus.stamp);

	const struct table *gpus = selection_apply(condition->candidates, &sample->gpus);
	if (condition->tests_memory)
		point_to_sysmem(condition, gpus);
	return gpus;
}

enum status condition_close(struct condition *condition, bool held)
{
	enum status status = held ? STATUS_OK : STATUS_NOT_HELD;

	status = status_worst(status, pipeline_close(condition->pipeline));
	status = status_worst(status, condition->source->close(condition->source));
	selection_free(condition->candidates);
	expression_free(condition->expression);
	table_free(&condition->picked);
	free(condition->default_fields);
	return status;
}
