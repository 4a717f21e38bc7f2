/* SPDX-License-Identifier: MIT */
#include "events/event.h"

#include "model/gpu.h"

#define FIELD FIELD_INITIALIZER
static const struct field fields[EVENT_FIELD_COUNT] = {
#include "model/sample-fields.def"

#include "model/identity-fields.def"

#include "events/fields.def"
};
#undef FIELD

const struct schema *event_schema(void)
{
	static const struct schema schema = {
		.name = "event",
		.fields = fields,
		.n_fields = EVENT_FIELD_COUNT,
		.n_gpu_fields = GPU_IDENTITY_END,
		.metric_labels = "index,pci",
		.listed_by_fields = true,
	};

	return &schema;
}

static const char *word_at(enum event_field field, unsigned int place)
{
	const char *word = fields[field].words;

	while (place--)
		word += strlen(word) + 1;
	return word;
}

const char *event_kind_name(enum event_kind kind)
{
	return word_at(EVENT_KIND, kind);
}

static struct value known_number(int64_t number)
{
	return number < 0 ? value_missing(VALUE_UNSUPPORTED) : value_number(number);
}

static struct value known_text(struct table *table, const char *text)
{
	return *text ? table_text(table, text) : value_missing(VALUE_UNSUPPORTED);
}

struct value *event_add_row(struct table *table, const struct event *event)
{
	struct value *row = table_add_row(table);
	struct pci_address address;

	row[SAMPLE_TIME] = row[SAMPLE_TIME_UNIX] = known_number(event->time);
	row[SAMPLE_ELAPSED] = row[SAMPLE_MISSED] = value_missing(VALUE_UNSUPPORTED);
	row[SAMPLE_HOST] = known_text(table, event->host);
	if (pci_address_parse(event->device, &address))
		row[GPU_PCI] = table_text(table, event->device);
	row[EVENT_UPTIME] = known_number(event->uptime);
	row[EVENT_KIND] = value_text(event_kind_name(event->kind));
	row[EVENT_CODE] = known_number(event->code);
	row[EVENT_SEVERITY] = value_text(word_at(EVENT_SEVERITY, event->severity));
	row[EVENT_PID] = known_number(event->pid);
	row[EVENT_COMM] = known_text(table, event->comm);
	row[EVENT_ACTION] = value_text(event->action);
	row[EVENT_MESSAGE] = known_text(table, event->message);
	row[EVENT_COUNT] = value_number(1);
	return row;
}
