/* SPDX-License-Identifier: MIT */
/* --query-gpu and its like: cells joined by a comma and a blank, never quoted. */
#include "smi/columns.h"
#include "smi/mode.h"
#include "smi/processes.h"
#include "util/alloc.h"
#include "util/text.h"

struct query {
	const struct smi_column **columns;
	size_t count;
	bool no_units;
};

static void query_free(struct query *query)
{
	free(query->columns);
}

static enum smi_exit invalid_field(const char *name)
{
	return smi_complain(SMI_USAGE, "Field \"%s\" is not a valid field to query.\n", name);
}

static enum smi_exit query_parse(struct query *query, const struct smi_options *options,
				 struct smi_catalog catalog)
{
	AUTO(freep) char *list = xstrdup(options->fields);

	query->columns = xcalloc(strlen(list) + 1, sizeof(void *));
	query->no_units = options->no_units;
	for (char *rest = list, *name; (name = smi_next_item(&rest));) {
		query->columns[query->count] = smi_find_column(catalog, name);
		if (!query->columns[query->count++])
			return invalid_field(name);
	}
	return query->count ? SMI_OK : invalid_field("");
}

static enum smi_exit prepare(const struct smi_options *options, struct smi_catalog catalog,
			     struct sampler_request *request, struct buffer *header)
{
	AUTO(query_free) struct query query = { 0 };

	if (query_parse(&query, options, catalog) != SMI_OK)
		return SMI_USAGE;
	for (size_t i = 0; i < query.count; i++) {
		const struct smi_column *column = query.columns[i];

		smi_cell_needs(column->source, &request->fields);
		if (options->no_header)
			continue;
		buffer_add_text(header, column->name);
		if (column->unit[0])
			buffer_printf(header, " [%s]", column->unit);
		buffer_add_text(header, i + 1 < query.count ? ", " : "\n");
	}
	return SMI_OK;
}

static bool is_deprecated(const struct smi_column *column, long driver_branch)
{
	return (column->flags & GONE_IN_580 && driver_branch >= 580) ||
	       (column->flags & GONE_IN_590 && driver_branch >= 590);
}

static void print_cell(const struct query *query, const struct smi_column *column,
		       const struct smi_subject *subject, struct buffer *out)
{
	struct smi_cell cell;
	const char *text = smi_cell(&cell, subject, column->source);
	const char *error = text ? NULL : smi_cell_error(subject, column->source);

	if (is_deprecated(column, subject->gpu->driver_branch)) {
		buffer_add_text(out, "[Requested functionality has been deprecated]");
	} else if (error) {
		buffer_printf(out, "[%s]", error);
	} else if (!text) {
		buffer_add_text(out, column->flags & BARE_NA ? "N/A" : "[N/A]");
	} else {
		for (; *text; text++)
			buffer_add_char(out, *text == ',' ? '?' : *text);
		if (column->unit[0] && !query->no_units)
			buffer_printf(out, " %s", column->unit);
	}
}

static void print_row(const struct query *query, const struct smi_subject *subject,
		      struct buffer *out)
{
	for (size_t i = 0; i < query->count; i++) {
		print_cell(query, query->columns[i], subject, out);
		buffer_add_text(out, i + 1 < query->count ? ", " : "\n");
	}
}

static enum smi_exit prepare_gpus(const struct smi_options *options,
				  struct sampler_request *request, struct buffer *header)
{
	return prepare(options, smi_gpu_catalog(), request, header);
}

static void print_each_gpu(const struct smi_options *options, struct smi_catalog catalog,
			   const struct smi_view *view, struct buffer *out)
{
	AUTO(query_free) struct query query = { 0 };

	query_parse(&query, options, catalog);
	for (size_t i = 0; i < view->n_gpus; i++)
		print_row(&query, &(struct smi_subject){ .view = view, .gpu = &view->gpus[i] },
			  out);
}

static void print_gpus(const struct smi_options *options, const struct smi_view *view,
		       struct buffer *out)
{
	print_each_gpu(options, smi_gpu_catalog(), view, out);
}

static enum smi_exit prepare_remaps(const struct smi_options *options,
				    struct sampler_request *request, struct buffer *header)
{
	return prepare(options, smi_remap_catalog(), request, header);
}

static void print_remaps(const struct smi_options *options, const struct smi_view *view,
			 struct buffer *out)
{
	print_each_gpu(options, smi_remap_catalog(), view, out);
}

static const struct page_list {
	const char *cause;
	enum gpu_field addresses, times;
} page_lists[] = {
	{ "Single Bit ECC", GPU_RETIRED_CORRECTED_PAGES, GPU_RETIRED_CORRECTED_TIMES },
	{ "Double Bit ECC", GPU_RETIRED_UNCORRECTED_PAGES, GPU_RETIRED_UNCORRECTED_TIMES },
};

static enum smi_exit prepare_pages(const struct smi_options *options,
				   struct sampler_request *request, struct buffer *header)
{
	for (size_t i = 0; i < ARRAY_SIZE(page_lists); i++) {
		field_set_add(&request->fields, page_lists[i].addresses);
		field_set_add(&request->fields, page_lists[i].times);
	}
	return prepare(options, smi_page_catalog(), request, header);
}

/* The word that follows the next blank of TEXT, or NULL. */
static const char *next_word(const char *text)
{
	const char *blank = text ? strchr(text, ' ') : NULL;

	return blank && blank[1] ? blank + 1 : NULL;
}

/* A GPU that has no such list gets one row that says so. */
static void print_page_list(const struct query *query, const struct page_list *list,
			    struct smi_subject subject, struct buffer *out)
{
	const struct value *addresses = &subject.gpu->row[list->addresses];
	const struct value *times = &subject.gpu->row[list->times];
	struct smi_page page = { .cause = list->cause, .list = list->addresses };

	subject.page = &page;
	if (!value_ok(addresses)) {
		print_row(query, &subject, out);
		return;
	}
	page.time = value_ok(times) ? times->text : NULL;
	for (page.address = addresses->text; (page.address = next_word(page.address));) {
		page.time = next_word(page.time);
		print_row(query, &subject, out);
	}
}

static void print_pages(const struct smi_options *options, const struct smi_view *view,
			struct buffer *out)
{
	AUTO(query_free) struct query query = { 0 };

	query_parse(&query, options, smi_page_catalog());
	for (size_t i = 0; i < view->n_gpus; i++)
		for (size_t n = 0; n < ARRAY_SIZE(page_lists); n++)
			print_page_list(&query, &page_lists[n],
					(struct smi_subject){ .view = view, .gpu = &view->gpus[i] },
					out);
}

static enum smi_exit prepare_apps(const struct smi_options *options,
				  struct sampler_request *request, struct buffer *header)
{
	smi_processes_needs(request);
	return prepare(options, smi_app_catalog(), request, header);
}

static void print_apps(const struct smi_options *options, const struct smi_view *view,
		       struct buffer *out)
{
	AUTO(query_free) struct query query = { 0 };

	query_parse(&query, options, smi_app_catalog());
	for (size_t i = 0; i < view->n_gpus; i++) {
		struct smi_subject subject = { .view = view, .gpu = &view->gpus[i] };
		AUTO(smi_processes_free)
		struct smi_processes list = smi_processes(view, subject.gpu, LIST_COMPUTE);

		for (size_t n = 0; n < list.count; n++) {
			subject.process = list.rows[n];
			print_row(&query, &subject, out);
		}
	}
}

const struct smi_mode smi_gpu_query = { prepare_gpus, print_gpus };
const struct smi_mode smi_app_query = { prepare_apps, print_apps };
const struct smi_mode smi_remap_query = { prepare_remaps, print_remaps };
const struct smi_mode smi_page_query = { prepare_pages, print_pages };
