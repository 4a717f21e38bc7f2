/* SPDX-License-Identifier: MIT */
/* dmon and pmon: right-aligned whole numbers under two header lines. */
#include <inttypes.h>

#include "smi/cell.h"
#include "smi/mode.h"
#include "smi/processes.h"
#include "util/text.h"
#include "util/utf8.h"

#define COMMAND_WIDTH 15

/* A table of columns ends in one with no GROUP. */
struct monitor_column {
	char group; /* its letter for -s */
	const char *name;
	const char *unit;
	struct smi_source source;
};

static const struct monitor_column gpu_columns[] = {
	{ 'p', "pwr", "W", STYLED(WHOLE, GPU_POWER) },
	{ 'p', "gtemp", "C", PLAIN(GPU_TEMP) },
	{ 'p', "mtemp", "C", PLAIN(GPU_TEMP_MEM) },
	{ 'u', "sm", "%", PLAIN(GPU_UTIL) },
	{ 'u', "mem", "%", PLAIN(GPU_UTIL_MEM) },
	{ 'u', "enc", "%", PLAIN(GPU_UTIL_ENCODE) },
	{ 'u', "dec", "%", PLAIN(GPU_UTIL_DECODE) },
	{ 'u', "jpg", "%", PLAIN(GPU_UTIL_JPEG) },
	{ 'u', "ofa", "%", PLAIN(GPU_UTIL_FLOW) },
	{ 'c', "mclk", "MHz", PLAIN(GPU_FREQ_MEM) },
	{ 'c', "pclk", "MHz", PLAIN(GPU_FREQ) },
	{ 'v', "pviol", "%", PLAIN(GPU_THROTTLE_POWER) },
	{ 'v', "tviol", "bool", STYLED(FLAG, GPU_THROTTLE_THERMAL) },
	{ 'm', "fb", "MB", PLAIN(GPU_MEM_USED) },
	{ 'm', "bar1", "MB", PLAIN(GPU_BAR1_USED) },
	{ 'm', "ccpm", "MB", ABSENT },
	{ 'e', "sbecc", "errs", PLAIN(GPU_ECC_CORRECTED) },
	{ 'e', "dbecc", "errs", PLAIN(GPU_ECC_UNCORRECTED) },
	{ 'e', "pci", "errs", PLAIN(GPU_PCIE_REPLAYS) },
	{ 't', "rxpci", "MB/s", STYLED(MEGABYTES, GPU_PCIE_RX) },
	{ 't', "txpci", "MB/s", STYLED(MEGABYTES, GPU_PCIE_TX) },
	{ 0 },
};

static const struct monitor_column process_columns[] = {
	{ 'u', "sm", "%", EITHER(CLIENT_UTIL_SM, CLIENT_UTIL) },
	{ 'u', "mem", "%", PLAIN(CLIENT_UTIL_MEM) },
	{ 'u', "enc", "%", PLAIN(CLIENT_UTIL_ENCODE) },
	{ 'u', "dec", "%", PLAIN(CLIENT_UTIL_DECODE) },
	{ 'u', "jpg", "%", ABSENT },
	{ 'u', "ofa", "%", ABSENT },
	{ 'm', "fb", "MB", PLAIN(CLIENT_MEM_USED) },
	{ 'm', "ccpm", "MB", ABSENT },
	{ 0 },
};

/* The columns that -s asks for, in the order of its letters. */
struct monitor_layout {
	const struct monitor_column *columns[ARRAY_SIZE(gpu_columns)];
	size_t count;
	char unknown; /* a letter that names no group */
};

static bool is_pmon(const struct smi_options *options)
{
	return options->mode == &smi_pmon;
}

static struct monitor_layout choose_columns(const struct smi_options *options)
{
	const char *letters = options->groups ?: is_pmon(options) ? "u" : "puc";
	struct monitor_layout layout = { 0 };

	for (const char *letter = letters; *letter; letter++) {
		const size_t before = layout.count;

		if (strchr(letters, *letter) < letter)
			continue;
		for (const struct monitor_column *column = is_pmon(options) ? process_columns
									    : gpu_columns;
		     column->group; column++) {
			if (column->group == *letter)
				layout.columns[layout.count++] = column;
		}
		if (layout.count == before)
			layout.unknown = *letter;
	}
	return layout;
}

static void print_header(const struct smi_options *options, const struct monitor_layout *layout,
			 bool units, struct buffer *out)
{
	buffer_add_char(out, '#');
	if (options->with_date)
		buffer_printf(out, "%-11s", units ? "YYYYMMDD" : "Date");
	if (options->with_time)
		buffer_printf(out, "%-11s", units ? "HH:MM:SS" : "Time");
	buffer_add_text(out, units ? " Idx " : " gpu ");
	if (is_pmon(options))
		buffer_printf(out, "%11s %6s ", units ? "#" : "pid", units ? "C/G" : "type");
	for (size_t i = 0; i < layout->count; i++)
		buffer_printf(out, "%6s ",
			      units ? layout->columns[i]->unit : layout->columns[i]->name);
	if (is_pmon(options))
		buffer_add_text(out, units ? "   name " : "   command ");
	buffer_add_char(out, '\n');
}

static enum smi_exit prepare(const struct smi_options *options, struct sampler_request *request,
			     struct buffer *header)
{
	const struct monitor_layout layout = choose_columns(options);

	if (layout.unknown)
		return smi_complain(SMI_USAGE, "ERROR: Option -s takes letters of %s, not \"%c\".",
				    is_pmon(options) ? "um" : "pucvmet", layout.unknown);
	for (size_t i = 0; i < layout.count; i++)
		smi_cell_needs(layout.columns[i]->source, &request->fields);
	if (is_pmon(options)) {
		smi_processes_needs(request);
		field_set_add(&request->fields, CLIENT_ARGV0);
	}
	print_header(options, &layout, false, header);
	print_header(options, &layout, true, header);
	return SMI_OK;
}

static void print_start(const struct smi_options *options, const struct smi_subject *subject,
			struct buffer *out)
{
	struct smi_cell cell;

	buffer_add_char(out, ' ');
	if (options->with_date)
		buffer_printf(out, "%-11s", smi_time(&cell, subject->view, "%Y%m%d"));
	if (options->with_time)
		buffer_printf(out, "%-11s", smi_time(&cell, subject->view, "%H:%M:%S"));
	buffer_printf(out, "%4" PRId64 " ", subject->gpu->index);
}

static void print_columns(const struct monitor_layout *layout, const struct smi_subject *subject,
			  struct buffer *out)
{
	for (size_t i = 0; i < layout->count; i++) {
		struct smi_cell cell;
		const char *text = smi_cell(&cell, subject, layout->columns[i]->source);
		const bool is_idle_process = subject->process && layout->columns[i]->group == 'u' &&
					     text && text_equal(text, "0");

		buffer_printf(out, "%6s ", text && !is_idle_process ? text : "-");
	}
}

static void print_gpus(const struct smi_options *options, const struct smi_view *view,
		       struct buffer *out)
{
	const struct monitor_layout layout = choose_columns(options);

	for (size_t i = 0; i < view->n_gpus; i++) {
		const struct smi_subject subject = { .view = view, .gpu = &view->gpus[i] };

		print_start(options, &subject, out);
		print_columns(&layout, &subject, out);
		buffer_add_char(out, '\n');
	}
}

/* A subject with no process gives the row of dashes that stands for none. */
static void print_process(const struct smi_options *options, const struct monitor_layout *layout,
			  const struct smi_subject *subject, struct buffer *out)
{
	const struct value *process = subject->process;
	const bool is_named = process && value_ok(&process[CLIENT_ARGV0]);
	struct smi_cell cell;

	print_start(options, subject, out);
	buffer_printf(out, "%10s %5s ",
		      smi_cell(&cell, subject, (struct smi_source)PLAIN(CLIENT_PID)) ?: "-",
		      process ? smi_process_type(subject->gpu, process) : "-");
	print_columns(layout, subject, out);
	buffer_add_text(out, "   ");
	smi_add_fitted(out, is_named ? path_basename(process[CLIENT_ARGV0].text) : "-",
		       COMMAND_WIDTH, CUT_END);
	buffer_add_char(out, '\n');
}

static void print_processes(const struct smi_options *options, const struct smi_view *view,
			    struct buffer *out)
{
	const struct monitor_layout layout = choose_columns(options);

	for (size_t i = 0; i < view->n_gpus; i++) {
		struct smi_subject subject = { .view = view, .gpu = &view->gpus[i] };
		AUTO(smi_processes_free)
		struct smi_processes list = smi_processes(view, subject.gpu, LIST_MONITORED);

		if (list.count == 0)
			print_process(options, &layout, &subject, out);
		for (size_t n = 0; n < list.count; n++) {
			subject.process = list.rows[n];
			print_process(options, &layout, &subject, out);
		}
	}
}

const struct smi_mode smi_dmon = { prepare, print_gpus };
const struct smi_mode smi_pmon = { prepare, print_processes };
