/* SPDX-License-Identifier: MIT */
/* -q: one tree of values, printed as indented text or, with -x, as XML. */
#include "smi/report.h"

#include <strings.h>

#include "smi/mode.h"
#include "smi/processes.h"
#include "smi/version.h"
#include "util/alloc.h"
#include "util/text.h"

#define TEXT_INDENT 4
#define LAST_DISPLAY_MODE_DRIVER 570
#define FIRST_V13_DRIVER 580
#define FIRST_WIDE_DRIVER 590

static const struct report_node nodes[] = {
#define VALUE(level, ...) { .kind = NODE_VALUE, .depth = (level), __VA_ARGS__ },
#define DETAIL(level, tag, label, ...) \
	{ .kind = NODE_DETAIL, .depth = (level), tag, label, "", __VA_ARGS__ },
#define GROUP(level, ...) { .kind = NODE_GROUP, .depth = (level), __VA_ARGS__ },
#define EACH(level, tag, label, what) { .kind = NODE_##what, .depth = (level), tag, label },
#include "smi/report.def"
};
#define NODES_END (nodes + ARRAY_SIZE(nodes))

const struct report_node *smi_report_nodes(size_t *count)
{
	*count = ARRAY_SIZE(nodes);
	return nodes;
}

struct report_writer {
	struct buffer *out;
	bool xml;
	int label_width;
	size_t level;
};

/* The node that follows NODE and all that is inside it. */
static const struct report_node *after(const struct report_node *node)
{
	const struct report_node *next = node + 1;

	while (next < NODES_END && next->depth > node->depth)
		next++;
	return next;
}

static bool is_chosen(const struct report_node *node, const char *sections)
{
	AUTO(freep) char *list = sections ? xstrdup(sections) : NULL;

	for (char *rest = list, *name; (name = smi_next_item(&rest));) {
		if (strcasecmp(name, node->section) == 0)
			return true;
	}
	return !sections;
}

static enum smi_exit check_sections(const char *sections)
{
	AUTO(freep) char *list = sections ? xstrdup(sections) : NULL;

	for (char *rest = list, *name; (name = smi_next_item(&rest));) {
		const struct report_node *node = nodes;

		while (node < NODES_END && !is_chosen(node, name))
			node++;
		if (node == NODES_END)
			return smi_complain(
				SMI_USAGE,
				"ERROR: Option -d takes MEMORY, UTILIZATION, ENCODER_STATS, ECC, TEMPERATURE, POWER, CLOCK, COMPUTE, PIDS, PERFORMANCE, ACCOUNTING, PAGE_RETIREMENT or ROW_REMAPPER, not \"%s\".",
				name);
	}
	return SMI_OK;
}

static enum smi_exit prepare(const struct smi_options *options, struct sampler_request *request,
			     UNUSED struct buffer *header)
{
	smi_versions_needs(&request->fields);
	for (const struct report_node *top = nodes; top < NODES_END; top = after(top)) {
		if (!is_chosen(top, options->sections))
			continue;
		for (const struct report_node *node = top; node < after(top); node++) {
			smi_cell_needs(node->source, &request->fields);
			request->partitions |= node->kind == NODE_INSTANCE;
			if (node->kind == NODE_PROCESS)
				smi_processes_needs(request);
		}
	}
	return check_sections(options->sections);
}

static void indent(const struct report_writer *writer)
{
	buffer_repeat(writer->out, writer->xml ? '\t' : ' ',
		      writer->level * (writer->xml ? 1 : TEXT_INDENT));
}

static void add_escaped(struct buffer *out, const char *text)
{
	for (; *text; text++) {
		if (*text == '&' || *text == '<' || *text == '>') {
			buffer_add_text(out, *text == '&'   ? "&amp;"
					     : *text == '<' ? "&lt;"
							    : "&gt;");
		} else if (text_after(text, "\xef\xbf\xbe") || text_after(text, "\xef\xbf\xbf")) {
			/* The two characters that are printable UTF-8 and yet not XML. */
			buffer_add_text(out, "\xef\xbf\xbd");
			text += 2;
		} else {
			buffer_add_char(out, *text);
		}
	}
}

static void write_value(const struct report_writer *writer, const char *tag, const char *label,
			const char *text)
{
	if (writer->xml) {
		indent(writer);
		buffer_printf(writer->out, "<%s>", tag);
		add_escaped(writer->out, text);
		buffer_printf(writer->out, "</%s>\n", tag);
	} else if (*label) {
		indent(writer);
		buffer_printf(writer->out, "%-*s: %s\n",
			      writer->label_width - (int)writer->level * TEXT_INDENT, label, text);
	}
}

static bool is_pci_number(enum smi_style style)
{
	return style == STYLE_PCI_ID || (style >= STYLE_DOMAIN && style <= STYLE_SUB_CLASS);
}

static const char *label_of(const struct report_node *node, const struct smi_subject *subject)
{
	return node->source.field == GPU_UTIL && smi_has_old_layout(subject->view) ? "Gpu"
										   : node->label;
}

static void print_value(struct report_writer writer, const struct report_node *node,
			const struct smi_subject *subject)
{
	AUTO(buffer_free) struct buffer whole = { 0 };
	struct smi_cell cell;
	const char *text = smi_cell(&cell, subject, node->source);
	const char *unit = smi_unit(node->source);

	if (text && writer.xml && is_pci_number(node->source.style))
		text += strlen("0x");
	if (text)
		buffer_printf(&whole, "%s%s%s%s", text, *unit ? " " : "", unit, node->unit);
	writer.level += node->kind == NODE_DETAIL && !writer.xml;
	write_value(&writer, node->tag, label_of(node, subject),
		    text ? buffer_text(&whole) : smi_cell_error(subject, node->source) ?: "N/A");
}

static void print_node(struct report_writer writer, const struct report_node *node,
		       const struct smi_subject *subject);

static void print_group(struct report_writer writer, const struct report_node *group,
			const struct smi_subject *subject)
{
	AUTO(buffer_free) struct buffer inside = { 0 };
	const bool shown = writer.xml || group->label[0];
	const struct report_writer inner = { &inside, writer.xml, writer.label_width,
					     writer.level + shown };

	for (const struct report_node *node = group + 1; node < after(group); node = after(node))
		print_node(inner, node, subject);
	if (!inside.length && group[1].kind == NODE_PROCESS &&
	    smi_processes_failure(subject->gpu)) {
		write_value(&writer, group->tag, group->label, "N/A");
		return;
	}
	if (!inside.length && !writer.xml) {
		write_value(&writer, group->tag, group->label, "None");
		return;
	}
	if (shown) {
		indent(&writer);
		buffer_printf(writer.out, writer.xml ? "<%s>\n" : "%s\n",
			      writer.xml ? group->tag : group->label);
	}
	buffer_add_text(writer.out, buffer_text(&inside));
	if (writer.xml) {
		indent(&writer);
		buffer_printf(writer.out, "</%s>\n", group->tag);
	}
}

static void print_node(struct report_writer writer, const struct report_node *node,
		       const struct smi_subject *subject)
{
	const long branch = subject->gpu->driver_branch;
	struct smi_subject part = *subject;
	struct smi_cell cell;

	if (branch < node->since || (node->until && branch > node->until))
		return;
	if (node->may_shrink && !smi_cell(&cell, subject, node[1].source)) {
		write_value(&writer, node->tag, node->label,
			    smi_cell_error(subject, node[1].source) ?: "N/A");
	} else if (node->kind == NODE_INSTANCE) {
		for (size_t n = 0; (part.instance = smi_instance(part.view, part.gpu, n)); n++)
			print_group(writer, node, &part);
	} else if (node->kind == NODE_PROCESS) {
		AUTO(smi_processes_free)
		struct smi_processes list = smi_processes(part.view, part.gpu, LIST_ALL);

		for (size_t n = 0; n < list.count; n++) {
			part.process = list.rows[n];
			print_group(writer, node, &part);
		}
	} else if (node->kind == NODE_GROUP) {
		print_group(writer, node, subject);
	} else {
		print_value(writer, node, subject);
	}
}

/* NODE as the nvidia-smi of driver BRANCH has it. */
static const struct report_node *for_driver(const struct report_node *node, long branch)
{
	static const struct report_node display_mode = {
		.tag = "display_mode",
		.label = "Display Mode",
		.source = STYLED(ENABLED, GPU_DISPLAY_ATTACHED),
	};

	if (node->source.field == GPU_DISPLAY_ATTACHED && branch &&
	    branch <= LAST_DISPLAY_MODE_DRIVER)
		return &display_mode;
	return node;
}

static void print_gpu(struct report_writer writer, const char *sections,
		      const struct smi_subject *subject)
{
	struct smi_cell cell;
	const char *id = smi_cell(&cell, subject, (struct smi_source)DERIVED(BUS_ID)) ?: "N/A";

	buffer_printf(writer.out, writer.xml ? "\t<gpu id=\"%s\">\n" : "GPU %s\n", id);
	writer.level++;
	for (const struct report_node *top = nodes; top < NODES_END; top = after(top)) {
		if (is_chosen(top, sections))
			print_node(writer, for_driver(top, subject->gpu->driver_branch), subject);
	}
	buffer_add_text(writer.out, writer.xml ? "\t</gpu>\n\n" : "\n");
}

static void print(const struct smi_options *options, const struct smi_view *view,
		  struct buffer *out)
{
	const long branch = view->gpus[0].driver_branch;
	const int label_width = branch && branch < FIRST_WIDE_DRIVER ? 42 : 55;
	const struct report_writer writer = { out, options->xml, label_width, options->xml };
	const struct smi_versions versions = smi_versions(view);
	struct smi_cell cell;

	/* Telegraf picks its parser by the name of the DTD. */
	if (writer.xml)
		buffer_printf(out,
			      "<?xml version=\"1.0\" ?>\n"
			      "<!DOCTYPE nvidia_smi_log SYSTEM \"nvsmi_device_v%d.dtd\">\n"
			      "<nvidia_smi_log>\n",
			      branch >= FIRST_V13_DRIVER ? 13 : 12);
	else
		buffer_add_text(out, "\n==============NVSMI LOG==============\n\n");
	write_value(&writer, "timestamp", "Timestamp", smi_time(&cell, view, SMI_CTIME));
	write_value(&writer, "driver_version", "Driver Version", versions.driver);
	write_value(&writer, "cuda_version", "CUDA Version", versions.cuda);
	buffer_add_text(out, writer.xml ? "" : "\n");
	snprintf(cell.text, sizeof(cell.text), "%zu", view->n_attached);
	write_value(&writer, "attached_gpus", "Attached GPUs", cell.text);

	for (size_t i = 0; i < view->n_gpus; i++)
		print_gpu(writer, options->sections,
			  &(struct smi_subject){ .view = view, .gpu = &view->gpus[i] });
	buffer_add_text(out, writer.xml ? "</nvidia_smi_log>\n" : "");
}

const struct smi_mode smi_report = { prepare, print };
