/* SPDX-License-Identifier: MIT */
#include "smi/cell.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdarg.h>
#include <time.h>

#include "drivers/nvml/codes.h"
#include "smi/processes.h"
#include "util/clock.h"
#include "util/parse.h"
#include "util/text.h"

/* From this driver on, NVML gives each of its finer fields for every GPU that has the sensor. */
#define FIRST_COMPLETE_DRIVER 535
/* Up to this driver MiB are rounded down, and scripts there know a free GPU by its 0 MiB. */
#define LAST_TRUNCATING_DRIVER 535

PRINTF_LIKE(2, 3) static const char *print(struct smi_cell *cell, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(cell->text, sizeof(cell->text), format, arguments);
	va_end(arguments);
	return cell->text;
}

static const struct field *field_of(size_t id)
{
	return id < GPU_FIELD_COUNT ? &gpu_schema()->fields[id] : &client_schema()->fields[id];
}

static struct value value_of(const struct smi_subject *subject, size_t field)
{
	if (field >= GPU_FIELD_COUNT)
		return subject->process ? subject->process[field]
					: value_missing(VALUE_UNSUPPORTED);
	return (subject->instance ?: subject->gpu->row)[field];
}

void smi_cell_needs(struct smi_source source, struct field_set *fields)
{
	if (source.field)
		field_set_add(fields, source.field);
	if (source.fallback)
		field_set_add(fields, source.fallback);
	if (source.style == STYLE_UUID)
		field_set_add(fields, GPU_UUID);
	if (source.style == STYLE_BASE_CLASS || source.style == STYLE_SUB_CLASS)
		field_set_add(fields, GPU_PCI_CLASS);
}

const char *smi_unit(struct smi_source source)
{
	return source.style == STYLE_PLAIN ? unit_info(field_of(source.field)->unit, false)->symbol
					   : "";
}

const char *smi_time(struct smi_cell *cell, const struct smi_view *view, const char *format)
{
	const time_t seconds = view->sample->gpus.stamp.time / SECOND;
	struct tm local = { 0 };

	localtime_r(&seconds, &local);
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
	strftime(cell->text, sizeof(cell->text), format, &local);
#pragma GCC diagnostic pop
	return cell->text;
}

int smi_short_version_length(const char *version)
{
	const char *dot = strchr(version, '.');

	return (int)(dot ? (size_t)(dot + 1 - version) + strcspn(dot + 1, ".") : strlen(version));
}

static const char *spell_timestamp(struct smi_cell *cell, const struct smi_view *view)
{
	const size_t length = strlen(smi_time(cell, view, "%Y/%m/%d %H:%M:%S"));

	snprintf(cell->text + length, sizeof(cell->text) - length, ".%03d",
		 (int)(view->sample->gpus.stamp.time % SECOND / MILLISECOND));
	return cell->text;
}

static const char *spell_number(struct smi_cell *cell, enum unit unit, int64_t number)
{
	struct unit_info shown = *unit_info(unit, false);

	/* Only powers have a fraction. */
	if (unit != UNIT_WATTS)
		shown.decimals = 0;
	unit_format(cell->text, &shown, number);
	return cell->text;
}

static const char *spell_location(struct smi_cell *cell, const struct smi_gpu *shown,
				  enum smi_style style)
{
	const struct gpu *gpu = &shown->entry->gpu;
	const struct value *told = &shown->row[GPU_PCI_CLASS];
	const uint32_t class = value_ok(told) ? (uint32_t)told->number : gpu->pci_class;
	const struct pci_address *at = &gpu->address;

	if (!gpu->on_pci)
		return NULL;
	if (style == STYLE_BUS_ID)
		return print(cell, "%08" PRIX32 ":%02X:%02X.%X", at->domain, at->bus, at->device,
			     at->function);
	if (style == STYLE_DOMAIN)
		return print(cell, "0x%04" PRIX32, at->domain);
	if (style == STYLE_BUS || style == STYLE_DEVICE)
		return print(cell, "0x%02X", style == STYLE_BUS ? at->bus : at->device);
	if (!class)
		return NULL;
	return print(cell, "0x%" PRIX32, (class >> (style == STYLE_BASE_CLASS ? 16 : 8)) & 0xff);
}

/* From vendor:device. */
static const char *spell_pci_id(struct smi_cell *cell, const char *text)
{
	char *rest;
	const unsigned long vendor = strtoul(text, &rest, 16);

	return *rest == ':' ? print(cell, "0x%04lX%04lX", strtoul(rest + 1, NULL, 16), vendor)
			    : NULL;
}

/* From sm_90. Other vendors' targets have no counterpart. */
static const char *spell_capability(struct smi_cell *cell, const char *arch)
{
	const int number = parse_numbered_name(arch, "sm_");

	return number < 0 ? NULL : print(cell, "%d.%d", number / 10, number % 10);
}

/* Exclusive_Process from exclusive_process. */
static const char *spell_capitalized(struct smi_cell *cell, const char *words)
{
	print(cell, "%s", words);
	for (char *c = cell->text; *c; c++)
		if (c == cell->text || c[-1] == '_')
			*c = (char)toupper((unsigned char)*c);
	return cell->text;
}

bool smi_is_on(enum gpu_field field, struct value value)
{
	return field_is_text(field_of(field)) ? value_text_is(&value, "on") : value_is_set(&value);
}

static const char *spell_choice(enum smi_style style, int64_t number)
{
	static const char *const generations[] = {
		[2] = "Kepler", "Maxwell",	"Pascal", "Volta",     "Turing",
		"Ampere",	"Ada Lovelace", "Hopper", "Blackwell",
	};
	static const char *const actions[] = { "None", "Reset", "Reboot", "Drain P2P",
					       "Drain and Reset" };

	/* N/A would pass for a GPU that needs nothing. */
	if (style == STYLE_RECOVERY)
		return (uint64_t)number < ARRAY_SIZE(actions) ? actions[number] : "Unknown";
	return (uint64_t)number < ARRAY_SIZE(generations) ? generations[number] : NULL;
}

/* Of NVIDIA's reasons, two mean something on every vendor. */
static const char *spell_throttle(struct smi_cell *cell, struct smi_source source,
				  const char *throttle)
{
	const unsigned int known = NV_REASON_SW_POWER_CAP | NV_REASON_SW_THERMAL;
	const unsigned int active = (strstr(throttle, "power") ? NV_REASON_SW_POWER_CAP : 0) |
				    (strstr(throttle, "thermal") ? NV_REASON_SW_THERMAL : 0);

	if (source.style == STYLE_MASK)
		return print(cell, "0x%016X", source.field == GPU_CLOCK_REASONS ? active : known);
	if (!(source.bit & known))
		return NULL;
	return source.bit & active ? "Active" : "Not Active";
}

static const char *spell_value(struct smi_cell *cell, struct smi_source source, size_t field,
			       struct value value)
{
	if (field == GPU_THROTTLE)
		return spell_throttle(cell, source, value.text);

	switch (source.style) {
	case STYLE_WHOLE:
		return print(cell, "%" PRId64, value.number / WATT);
	case STYLE_KILOBYTES:
		return print(cell, "%" PRId64, value.number / 1024);
	case STYLE_MEGABYTES:
		return print(cell, "%" PRId64, value.number / MEBIBYTE);
	case STYLE_ENABLED:
		return smi_is_on(field, value) ? "Enabled" : "Disabled";
	case STYLE_YES:
		return value.number ? "Yes" : "No";
	case STYLE_FLAG:
		return value.number ? "1" : "0";
	case STYLE_CHECKSUM:
		return value.number ? "corrupted" : "valid";
	case STYLE_MASK:
		return print(cell, "0x%016" PRIX64, (uint64_t)value.number);
	case STYLE_REASON:
		return value.number & source.bit ? "Active" : "Not Active";
	case STYLE_COMPUTE_MODE:
		return spell_capitalized(cell, value.text);
	case STYLE_GENERATION:
	case STYLE_RECOVERY:
		return spell_choice(source.style, value.number);
	case STYLE_CAPABILITY:
		return spell_capability(cell, value.text);
	case STYLE_PCI_ID:
		return spell_pci_id(cell, value.text);
	default:
		return field_is_text(field_of(field))
			       ? value.text
			       : spell_number(cell, field_of(field)->unit, value.number);
	}
}

static const char *spell_field(struct smi_cell *cell, const struct smi_subject *subject,
			       struct smi_source source)
{
	const long branch = subject->gpu->driver_branch;
	size_t field = source.field;

	if (source.fallback && value_of(subject, field).state == VALUE_UNSUPPORTED &&
	    branch < FIRST_COMPLETE_DRIVER)
		field = source.fallback;

	struct value value = value_of(subject, field);

	if (value_ok(&value) && field_of(field)->unit == UNIT_BYTES && branch &&
	    branch <= LAST_TRUNCATING_DRIVER)
		value.number -= value.number % MEBIBYTE;
	return value_ok(&value) ? spell_value(cell, source, field, value) : NULL;
}

const char *smi_cell_error(const struct smi_subject *subject, struct smi_source source)
{
	size_t field = source.style == STYLE_UUID ? GPU_UUID : source.field;

	if (source.style == STYLE_PAGE_ADDRESS || source.style == STYLE_PAGE_TIME)
		field = subject->page->list;
	if (!field)
		return NULL;

	struct value value = value_of(subject, field);

	if (value.state == VALUE_UNSUPPORTED && source.fallback && !subject->gpu->is_nvidia)
		value = value_of(subject, source.fallback);
	if (value.error > 0 &&
	    (value.state != VALUE_UNSUPPORTED || value.error == NV_ERROR_DEPRECATED))
		return nvml_code_text(value.error);
	return value.state == VALUE_INVALID && subject->gpu->entry->state == GPU_IS_ERROR
		       ? nvml_code_text(NV_ERROR_UNKNOWN)
		       : NULL;
}

const char *smi_cell(struct smi_cell *cell, const struct smi_subject *subject,
		     struct smi_source source)
{
	switch (source.style) {
	case STYLE_ABSENT:
		return NULL;
	case STYLE_TIMESTAMP:
		return spell_timestamp(cell, subject->view);
	case STYLE_INDEX:
		return print(cell, "%" PRId64, subject->gpu->index);
	case STYLE_COUNT:
		return print(cell, "%zu", subject->view->n_attached);
	case STYLE_PAGE_ADDRESS:
		return subject->page->address ? print(cell, "0x%016llx",
						      strtoull(subject->page->address, NULL, 16))
					      : NULL;
	case STYLE_PAGE_TIME:
		return subject->page->time
			       ? print(cell, "%llu", strtoull(subject->page->time, NULL, 16))
			       : NULL;
	case STYLE_PAGE_CAUSE:
		return subject->page->cause;
	case STYLE_UUID:
		return smi_uuid(cell->text, subject->gpu);
	case STYLE_BUS_ID ... STYLE_SUB_CLASS:
		return spell_location(cell, subject->gpu, source.style);
	case STYLE_PROCESS_NAME:
		return spell_field(cell, subject, source) ?: "[Not Found]";
	case STYLE_PROCESS_TYPE:
		return smi_process_type(subject->gpu, subject->process);
	default:
		return spell_field(cell, subject, source);
	}
}
