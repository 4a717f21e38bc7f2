/* SPDX-License-Identifier: MIT */
#include "select/device-filter.h"

#include <ctype.h>
#include <inttypes.h>
#include <strings.h>

#include "model/gpu.h"
#include "select/visible-devices.h"
#include "util/alloc.h"
#include "util/message.h"
#include "util/parse.h"
#include "util/text.h"

/* Fewer hexadecimal digits than this could be the name of a driver. */
#define SHORTEST_UUID 16
#define LISTED_GPUS 16

enum item_kind {
	ITEM_INDEX,
	ITEM_PCI,
	ITEM_NODE,
	ITEM_UUID,
	ITEM_TYPE,
	ITEM_MINE,
	ITEM_VENDOR_OR_DRIVER
};

struct item {
	enum item_kind kind;
	const char *typed;
	int64_t index; /* of an ITEM_UUID: the whole GPU that last had it, or -1 */
	char pci[PCI_ADDRESS_SIZE];
	bool matched;
};

struct own_device {
	int64_t index;
	int64_t partition; /* -1 for the whole GPU */
};

struct device_filter {
	struct own_device *own;
	size_t n_own;
	char *list; /* cut up into the items' text */
	size_t n_items;
	struct item items[];
};

static bool is_node(const char *text)
{
	const char *name = path_basename(text);

	return parse_numbered_name(name, "card") >= 0 || parse_numbered_name(name, "accel") >= 0 ||
	       parse_numbered_name(name, "renderD") >= 0;
}

static const char *uuid_digits(const char *uuid)
{
	if (strncasecmp(uuid, "GPU-", 4) == 0 || strncasecmp(uuid, "MIG-", 4) == 0)
		return uuid + 4;
	return strncasecmp(uuid, "0x", 2) == 0 ? uuid + 2 : uuid;
}

static bool consists_of(const char *text, const char *characters)
{
	return text[strspn(text, characters)] == '\0';
}

static bool is_uuid(const char *text)
{
	return uuid_digits(text) != text ||
	       (strlen(text) >= SHORTEST_UUID && consists_of(text, "0123456789abcdefABCDEF-"));
}

static struct item parse_item(const char *typed)
{
	struct item item = { .kind = ITEM_VENDOR_OR_DRIVER, .typed = typed, .index = -1 };
	struct pci_address address;

	if (is_uuid(typed)) {
		item.kind = ITEM_UUID;
	} else if (consists_of(typed, "0123456789") && parse_int(typed, &item.index) == 0) {
		item.kind = ITEM_INDEX;
	} else if (pci_address_parse(typed, &address)) {
		item.kind = ITEM_PCI;
		pci_address_format(item.pci, &address);
	} else if (strchr(typed, ':')) {
		die(STATUS_USAGE, "device '%s' is not a PCI address such as 0000:03:00.0", typed);
	} else if (is_node(typed)) {
		item.kind = ITEM_NODE;
	} else if (field_has_word(&gpu_schema()->fields[GPU_TYPE], typed)) {
		item.kind = ITEM_TYPE;
	} else if (strcasecmp(typed, "mine") == 0) {
		item.kind = ITEM_MINE;
	}
	return item;
}

struct device_filter *device_filter_parse(const char *list)
{
	struct device_filter *filter;
	size_t n_items = 1;

	for (const char *c = list; *c; c++)
		n_items += *c == ',';
	filter = xcalloc(1, sizeof(*filter) + n_items * sizeof(filter->items[0]));
	filter->list = xstrdup(list);

	for (char *rest = filter->list; rest;) {
		const char *typed = text_trim(strsep(&rest, ","));

		if (!*typed)
			die(STATUS_USAGE, "the device list '%s' has an empty item", list);
		filter->items[filter->n_items++] = parse_item(typed);
	}
	return filter;
}

void device_filter_free(struct device_filter *filter)
{
	if (!filter)
		return;
	free(filter->own);
	free(filter->list);
	free(filter);
}

bool device_filter_wants_own(const struct device_filter *filter)
{
	for (size_t i = 0; i < filter->n_items; i++)
		if (filter->items[i].kind == ITEM_MINE)
			return true;
	return false;
}

static int64_t partition_of(const struct value *row)
{
	return value_ok(&row[GPU_PARTITION]) ? row[GPU_PARTITION].number : -1;
}

void device_filter_add_own(struct device_filter *filter, const struct value *row)
{
	filter->own = xreallocarray(filter->own, filter->n_own + 1, sizeof(*filter->own));
	filter->own[filter->n_own++] =
		(struct own_device){ row[GPU_INDEX].number, partition_of(row) };
	device_filter_matches(filter, row);
}

void device_filter_needs(const struct device_filter *filter, struct field_set *fields)
{
	/* These cost nothing, and device_filter_verify() shows them. */
	static const enum gpu_field always[] = { GPU_INDEX,  GPU_PCI,  GPU_VENDOR,
						 GPU_DRIVER, GPU_CARD, GPU_RENDER };

	for (size_t i = 0; i < ARRAY_SIZE(always); i++)
		field_set_add(fields, always[i]);
	for (size_t i = 0; i < filter->n_items; i++) {
		if (filter->items[i].kind == ITEM_UUID)
			field_set_add(fields, GPU_UUID);
		if (filter->items[i].kind == ITEM_TYPE)
			field_set_add(fields, GPU_TYPE);
	}
}

static bool has_index(const struct value *row, int64_t index)
{
	return value_ok(&row[GPU_INDEX]) && row[GPU_INDEX].number == index;
}

static bool uuid_equal(const char *a, const char *b)
{
	for (a = uuid_digits(a), b = uuid_digits(b);; a++, b++) {
		a += strspn(a, "-");
		b += strspn(b, "-");
		if (tolower((unsigned char)*a) != tolower((unsigned char)*b))
			return false;
		if (!*a)
			return true;
	}
}

/*
 * A GPU's UUID goes on naming it in rows that do not carry it: those of its partitions, which have
 * their own, and those from while it is lost.
 */
static bool uuid_matches(struct item *item, const struct value *row)
{
	const bool known = value_ok(&row[GPU_UUID]);
	const bool equal = known && uuid_equal(row[GPU_UUID].text, item->typed);

	if (known && !value_ok(&row[GPU_PARTITION]) && value_ok(&row[GPU_INDEX])) {
		if (equal)
			item->index = row[GPU_INDEX].number;
		else if (has_index(row, item->index))
			item->index = -1;
	}
	return equal || has_index(row, item->index);
}

/* A GPU that does not answer has no partitions' rows, so its own stands for them. */
static bool is_own(const struct device_filter *filter, const struct value *row)
{
	for (const struct own_device *own = filter->own; own && own < filter->own + filter->n_own;
	     own++)
		if (has_index(row, own->index) &&
		    (own->partition < 0 || own->partition == partition_of(row) ||
		     !value_text_is(&row[GPU_STATE], "active")))
			return true;
	return false;
}

static bool item_matches(const struct device_filter *filter, struct item *item,
			 const struct value *row)
{
	switch (item->kind) {
	case ITEM_INDEX:
		return has_index(row, item->index);
	case ITEM_PCI:
		return value_text_is(&row[GPU_PCI], item->pci);
	case ITEM_NODE:
		return value_text_is(&row[GPU_CARD], path_basename(item->typed)) ||
		       value_text_is(&row[GPU_RENDER], path_basename(item->typed));
	case ITEM_UUID:
		return uuid_matches(item, row);
	case ITEM_TYPE:
		return value_text_is(&row[GPU_TYPE], item->typed);
	case ITEM_MINE:
		return is_own(filter, row);
	case ITEM_VENDOR_OR_DRIVER:
		return value_text_is(&row[GPU_VENDOR], item->typed) ||
		       value_text_is(&row[GPU_DRIVER], item->typed);
	}
	return false;
}

bool device_filter_matches(struct device_filter *filter, const struct value *row)
{
	bool any = false;

	for (size_t i = 0; i < filter->n_items; i++)
		if (item_matches(filter, &filter->items[i], row))
			any = filter->items[i].matched = true;
	return any;
}

void device_filter_keep(struct device_filter *filter, struct table *table)
{
	size_t kept = 0;

	for (size_t row = 0; row < table->n_rows; row++)
		if (device_filter_matches(filter, table_row(table, row)))
			memmove(table_row(table, kept++), table_row(table, row),
				table->schema->n_fields * sizeof(struct value));
	table->n_rows = kept;
}

static void report_item(const struct item *item, const struct table *gpus)
{
	static const enum gpu_field worded[] = { GPU_VENDOR, GPU_DRIVER, GPU_CARD, GPU_RENDER };
	struct suggestion nearest = { .word = item->typed };

	if (item->kind == ITEM_MINE) {
		AUTO(buffer_free) struct buffer variables = { 0 };

		visible_devices_describe(&variables);
		message("this process may use no GPU%s%s",
			variables.length ? ", with" : "; 'gpuq doctor' tells why",
			buffer_text(&variables));
		return;
	}
	/* The neighbour of a number or an address is another GPU, not a better spelling. */
	if (item->kind != ITEM_VENDOR_OR_DRIVER) {
		message("no GPU matches '%s'", item->typed);
		return;
	}
	for (size_t row = 0; row < gpus->n_rows; row++)
		for (size_t i = 0; i < ARRAY_SIZE(worded); i++)
			if (value_ok(&table_row(gpus, row)[worded[i]]))
				suggestion_offer(&nearest, table_row(gpus, row)[worded[i]].text);
	FIELD_WORDS_FOREACH(type, &gpu_schema()->fields[GPU_TYPE])
		suggestion_offer(&nearest, type);
	suggestion_offer(&nearest, "mine");
	message("no GPU matches '%s'%s", item->typed, DID_YOU_MEAN(nearest.best, ""));
}

static void describe_gpu(const struct value *row)
{
	static const enum gpu_field shown[] = { GPU_PCI,    GPU_CARD, GPU_RENDER, GPU_VENDOR,
						GPU_DRIVER, GPU_TYPE, GPU_UUID };
	AUTO(buffer_free) struct buffer line = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(shown); i++) {
		const struct value *value = &row[shown[i]];

		if (value_ok(value))
			buffer_printf(&line, " %s", value->text);
		else if (value->state != VALUE_UNSUPPORTED)
			buffer_printf(&line, " (%s unknown: %s)",
				      gpu_schema()->fields[shown[i]].name,
				      value_state_name(value->state));
	}
	message("%sGPU %" PRId64 " is%s", value_ok(&row[GPU_PARTITION]) ? "a partition of " : "",
		row[GPU_INDEX].number, buffer_text(&line));
}

bool device_filter_is_satisfied(const struct device_filter *filter)
{
	for (size_t i = 0; i < filter->n_items; i++)
		if (!filter->items[i].matched)
			return false;
	return true;
}

bool device_filter_verify(const struct device_filter *filter, const struct table *gpus)
{
	if (device_filter_is_satisfied(filter))
		return true;

	for (size_t i = 0; i < filter->n_items; i++)
		if (!filter->items[i].matched)
			report_item(&filter->items[i], gpus);
	for (size_t row = 0; row < gpus->n_rows && row < LISTED_GPUS; row++)
		describe_gpu(table_row(gpus, row));
	if (gpus->n_rows > LISTED_GPUS)
		message("and there are %zu more", gpus->n_rows - LISTED_GPUS);
	return false;
}
