/* SPDX-License-Identifier: MIT */
/* The table for no arguments. Scripts count its words and cut its columns. */
#include "smi/cell.h"
#include "smi/errors.h"
#include "smi/mode.h"
#include "smi/processes.h"
#include "smi/version.h"
#include "util/text.h"
#include "util/utf8.h"

#define GPU_NAME_WIDTH 27
#define PROCESS_NAME_WIDTH 35
#define MEMORY_WIDTH 22
/* The old layout gives these columns to a process's name, and not to its pid. */
#define OLD_LAYOUT_SHIFT 6

/* clang-format off */
#define FRAME \
	"+-----------------------------------------------------------------------------------------+\n"
#define GPU_RULE \
	"+-----------------------------------------+------------------------+----------------------+\n"
#define GPU_HEADER \
	"| GPU  Name                 Persistence-M | Bus-Id          Disp.A | Volatile Uncorr. ECC |\n" \
	"| Fan  Temp   Perf          Pwr:Usage/Cap |           Memory-Usage | GPU-Util  Compute M. |\n" \
	"|                                         |                        |               MIG M. |\n" \
	"|=========================================+========================+======================|\n"
#define MIG_RULE \
	"+------------------+----------------------------------+-----------+-----------------------+\n"
#define MIG_HEADER "\n" FRAME \
	"| MIG devices:                                                                            |\n" \
	MIG_RULE \
	"| GPU  GI  CI  MIG |              Shared Memory-Usage |        Vol|        Shared         |\n" \
	"|      ID  ID  Dev |                Shared BAR1-Usage | SM     Unc| CE ENC  DEC  OFA  JPG |\n" \
	"|                  |                                  |        ECC|                       |\n" \
	"|==================+==================================+===========+=======================|\n"
#define PROCESS_TITLE FRAME \
	"| Processes:                                                                              |\n"
#define PROCESS_COLUMNS \
	"|  GPU   GI   CI              PID   Type   Process name                        GPU Memory |\n"
#define OLD_PROCESS_COLUMNS \
	"|  GPU   GI   CI        PID   Type   Process name                              GPU Memory |\n"
#define PROCESS_RULE \
	"|        ID   ID                                                               Usage      |\n" \
	"|=========================================================================================|\n"
#define NO_PROCESSES \
	"|  No running processes found                                                             |\n"
#define UNREAD_PROCESSES \
	"|  Processes could not be listed                                                          |\n"
/* clang-format on */

/* A value with its unit glued on, right-aligned in WIDTH, and the text that follows it. */
struct slot {
	struct smi_source source;
	uint8_t width;
	const char *after;
};

static const struct slot reading_slots[] = {
	{ PLAIN(GPU_FAN), 4, "" },
	{ PLAIN(GPU_TEMP), 6, "" },
	{ PLAIN(GPU_PSTATE), 6, "" },
	{ STYLED(WHOLE, GPU_POWER), 16, " / " },
	{ STYLED(WHOLE, GPU_POWER_LIMIT), 5, " | " },
};

static const struct slot memory_slots[] = {
	{ PLAIN(GPU_MEM_USED), 10, " / " },
	{ PLAIN(GPU_MEM_TOTAL), 9, " | " },
};

static const struct slot load_slot = { PLAIN(GPU_UTIL), 7, " " };

static const struct slot instance_slots[] = {
	{ DERIVED(INDEX), 3, " " },
	{ PLAIN(GPU_MIG_GI), 4, " " },
	{ PLAIN(GPU_MIG_CI), 3, " " },
	{ PLAIN(GPU_PARTITION), 3, "  | " },
	{ PLAIN(GPU_MEM_USED), 18, " / " },
	{ PLAIN(GPU_MEM_TOTAL), 8, "    |" },
	{ PLAIN(GPU_MIG_SMS), 3, " " },
	{ PLAIN(GPU_ECC_UNCORRECTED_SRAM), 6, " |" },
	{ PLAIN(GPU_MIG_COPY), 3, " " },
	{ PLAIN(GPU_MIG_ENCODERS), 3, " " },
	{ PLAIN(GPU_MIG_DECODERS), 4, " " },
	{ PLAIN(GPU_MIG_FLOW), 4, " " },
	{ PLAIN(GPU_MIG_JPEG), 4, " |\n|                  | " },
	{ PLAIN(GPU_BAR1_USED), 18, " / " },
	{ PLAIN(GPU_BAR1_TOTAL), 8, "    |           |" },
};

static const struct slot process_slots[] = {
	{ DERIVED(INDEX), 5, "  " },	     { PLAIN(CLIENT_MIG_GI), 4, " " },
	{ PLAIN(CLIENT_MIG_CI), 4, " " },    { PLAIN(CLIENT_PID), 15, " " },
	{ DERIVED(PROCESS_TYPE), 6, "   " },
};

static const struct slot process_memory = { PLAIN(CLIENT_MEM_USED), 11, " |\n" };

static void slots_need(const struct slot *slots, size_t count, struct field_set *fields)
{
	for (size_t i = 0; i < count; i++)
		smi_cell_needs(slots[i].source, fields);
}

static enum smi_exit prepare(UNUSED const struct smi_options *options,
			     struct sampler_request *request, UNUSED struct buffer *header)
{
	static const uint16_t others[] = {
		GPU_NAME,     GPU_MODE_PERSISTENCE, GPU_DISPLAY_ACTIVE,	 GPU_MODE_COMPUTE,
		GPU_MODE_MIG, GPU_MODE_ECC,	    GPU_ECC_UNCORRECTED, CLIENT_ARGV0,
		GPU_UTIL,     GPU_MEM_USED,	    GPU_MEM_TOTAL,	 GPU_INFOROM_CORRUPT,
	};

	for (size_t i = 0; i < ARRAY_SIZE(others); i++)
		field_set_add(&request->fields, others[i]);
	slots_need(reading_slots, ARRAY_SIZE(reading_slots), &request->fields);
	/* This field brings all of an instance's details, and reads nothing of a GPU without any.
	 */
	field_set_add(&request->fields, GPU_MIG_SMS);
	slots_need(process_slots, ARRAY_SIZE(process_slots), &request->fields);
	slots_need(&process_memory, 1, &request->fields);
	smi_versions_needs(&request->fields);
	smi_processes_needs(request);
	request->partitions = true;
	return SMI_OK;
}

static const char *absence(const struct smi_subject *subject, size_t field)
{
	return smi_cell_error(subject, (struct smi_source)PLAIN(field)) ? "ERR!" : "N/A";
}

static const char *suffix(const struct slot *slot)
{
	/* MIG ids stand under the middle of N/A. */
	if (slot->source.field == CLIENT_MIG_GI || slot->source.field == CLIENT_MIG_CI)
		return " ";
	return slot->source.style == STYLE_WHOLE ? "W" : smi_unit(slot->source);
}

static void print_slots(const struct slot *slots, size_t count, const struct smi_subject *subject,
			struct buffer *out)
{
	for (const struct slot *slot = slots; slot < slots + count; slot++) {
		struct smi_cell cell;
		const char *text = smi_cell(&cell, subject, slot->source);
		const size_t field = slot->source.field;
		/* Where these two are missing, nvidia-smi ends them a column early. */
		const char *unit = text						     ? suffix(slot)
				   : field == GPU_PSTATE || field == GPU_POWER_LIMIT ? " "
										     : "";
		const int shift = field == CLIENT_PID && smi_has_old_layout(subject->view)
					  ? OLD_LAYOUT_SHIFT
					  : 0;

		buffer_printf(out, "%*s%s%s", slot->width - shift - (int)strlen(unit),
			      text ?: absence(subject, field), unit, slot->after);
	}
}

static void print_title(const struct smi_view *view, struct buffer *out)
{
	const struct smi_versions versions = smi_versions(view);
	struct smi_cell cell;

	buffer_printf(out, "%s       \n" FRAME, smi_time(&cell, view, SMI_CTIME));
	buffer_printf(out, "| NVIDIA-SMI %-22s ", versions.program);
	buffer_add_text(out, versions.renamed ? "KMD Version: " : "Driver Version: ");
	smi_add_fitted(out, versions.driver, versions.renamed ? 13 : 14, CUT_END);
	buffer_printf(out, " CUDA %sVersion: %-8s |\n", versions.renamed ? "UMD " : "",
		      versions.cuda);
}

static const char *on_or_off(const struct smi_subject *subject, enum gpu_field field)
{
	const struct value *mode = &subject->gpu->row[field];

	return !value_ok(mode) ? absence(subject, field) : smi_is_on(field, *mode) ? "On" : "Off";
}

/* The count of errors, or where there is none to give, whether ECC is on. */
static const char *ecc_state(struct smi_cell *cell, const struct smi_subject *subject)
{
	const struct value *row = subject->gpu->row;
	const char *count = smi_cell(cell, subject, (struct smi_source)PLAIN(GPU_ECC_UNCORRECTED));

	if (!count && row[GPU_ECC_UNCORRECTED].state == VALUE_INVALID)
		return absence(subject, GPU_ECC_UNCORRECTED);
	return count && !value_text_is(&row[GPU_MODE_MIG], "on") ? count
								 : on_or_off(subject, GPU_MODE_ECC);
}

static const char *compute_mode(struct smi_cell *cell, const struct smi_subject *subject)
{
	const char *mode =
		smi_cell(cell, subject, (struct smi_source)STYLED(COMPUTE_MODE, GPU_MODE_COMPUTE));
	const char *sharer = mode ? text_after(mode, "Exclusive_") : NULL;

	if (!sharer)
		return mode ?: absence(subject, GPU_MODE_COMPUTE);
	return text_equal(sharer, "Process") ? "E. Process" : "E. Thread";
}

static void print_memory(const struct smi_subject *subject, struct buffer *out)
{
	const struct value *total = &subject->gpu->row[GPU_MEM_TOTAL];
	const char *error = smi_cell_error(subject, (struct smi_source)PLAIN(GPU_MEM_TOTAL));

	if (total->error == NV_ERROR_NO_PERMISSION) {
		buffer_printf(out, "%*s   | ", MEMORY_WIDTH - 2, "N/A");
	} else if (error || (subject->gpu->is_nvidia && total->state == VALUE_UNSUPPORTED)) {
		smi_add_fitted(out, error ?: "Not Supported", MEMORY_WIDTH, CUT_END_WITH_DOTS);
		buffer_add_text(out, " | ");
	} else {
		print_slots(memory_slots, ARRAY_SIZE(memory_slots), subject, out);
	}
}

static void print_gpu(const struct smi_subject *subject, struct buffer *out)
{
	const struct value *row = subject->gpu->row;
	const struct smi_source bus_id = DERIVED(BUS_ID), mig = STYLED(ENABLED, GPU_MODE_MIG);
	struct smi_cell cell;

	buffer_printf(out, "| %3d  ", (int)subject->gpu->index);
	smi_add_fitted(out, value_ok(&row[GPU_NAME]) ? row[GPU_NAME].text : "N/A", GPU_NAME_WIDTH,
		       CUT_END_WITH_DOTS);
	buffer_printf(out, value_ok(&row[GPU_MODE_PERSISTENCE]) ? "    %-3s | " : "   %-4s | ",
		      on_or_off(subject, GPU_MODE_PERSISTENCE));
	buffer_printf(out, "%18s%4s | ", smi_cell(&cell, subject, bus_id) ?: "N/A",
		      on_or_off(subject, GPU_DISPLAY_ACTIVE));
	buffer_printf(out, "%20s |\n|", ecc_state(&cell, subject));
	print_slots(reading_slots, ARRAY_SIZE(reading_slots), subject, out);
	print_memory(subject, out);
	print_slots(&load_slot, 1, subject, out);
	buffer_printf(out, "%12s |\n", compute_mode(&cell, subject));
	buffer_printf(out, "|%41s|%24s| %20s |\n" GPU_RULE, "", "",
		      smi_cell(&cell, subject, mig) ?: absence(subject, GPU_MODE_MIG));
}

static void print_instances(const struct smi_view *view, struct buffer *out)
{
	bool any = false;

	for (size_t i = 0; i < view->n_gpus; i++) {
		struct smi_subject subject = { .view = view, .gpu = &view->gpus[i] };

		for (size_t n = 0; (subject.instance = smi_instance(view, subject.gpu, n)); n++) {
			buffer_add_text(out, any ? "|" : MIG_HEADER "|");
			print_slots(instance_slots, ARRAY_SIZE(instance_slots), &subject, out);
			buffer_printf(out, "%23s|\n" MIG_RULE, "");
			any = true;
		}
	}
}

static void print_processes(const struct smi_view *view, struct buffer *out)
{
	const bool old = smi_has_old_layout(view);
	bool any = false, unread = false;

	buffer_printf(out, "%*s\n" PROCESS_TITLE "%s" PROCESS_RULE, old ? 89 : 0, "",
		      old ? OLD_PROCESS_COLUMNS : PROCESS_COLUMNS);
	for (size_t i = 0; i < view->n_gpus; i++) {
		struct smi_subject subject = { .view = view, .gpu = &view->gpus[i] };
		AUTO(smi_processes_free)
		struct smi_processes list = smi_processes(view, subject.gpu, LIST_MONITORED);

		unread |= smi_processes_failure(subject.gpu) != NV_SUCCESS;
		for (size_t n = 0; n < list.count; n++) {
			struct smi_cell cell;

			subject.process = list.rows[n];
			buffer_add_char(out, '|');
			print_slots(process_slots, ARRAY_SIZE(process_slots), &subject, out);
			smi_add_fitted(out,
				       smi_cell(&cell, &subject, (struct smi_source)PROCESS_NAME),
				       PROCESS_NAME_WIDTH + (old ? OLD_LAYOUT_SHIFT : 0),
				       CUT_START_WITH_DOTS);
			print_slots(&process_memory, 1, &subject, out);
			any = true;
		}
	}
	buffer_add_text(out, unread ? UNREAD_PROCESSES FRAME : any ? FRAME : NO_PROCESSES FRAME);
}

static void print_warnings(const struct smi_view *view, struct buffer *out)
{
	for (const struct smi_gpu *gpu = view->gpus; gpu < view->gpus + view->n_gpus; gpu++) {
		const struct pci_address *at = &gpu->entry->gpu.address;

		if (smi_inforom_is_corrupt(gpu))
			buffer_printf(out,
				      "WARNING: infoROM is corrupted at gpu %04X:%02X:%02X.%X\n",
				      at->domain, at->bus, at->device, at->function);
	}
}

static void print(UNUSED const struct smi_options *options, const struct smi_view *view,
		  struct buffer *out)
{
	print_title(view, out);
	buffer_add_char(out, smi_has_old_layout(view) ? '|' : '+');
	buffer_printf(out, "%s" GPU_HEADER, &GPU_RULE[1]);
	for (size_t i = 0; i < view->n_gpus; i++)
		print_gpu(&(struct smi_subject){ .view = view, .gpu = &view->gpus[i] }, out);
	print_instances(view, out);
	print_processes(view, out);
	print_warnings(view, out);
}

const struct smi_mode smi_table = { prepare, print };
