/* SPDX-License-Identifier: MIT */
#include "overview/process-lines.h"

#include <inttypes.h>

#include "format/human.h"
#include "format/shorten.h"
#include "format/table-layout.h"
#include "overview/gpu-text.h"
#include "util/alloc.h"
#include "util/text.h"

#define LOAD_WIDTH (sizeof("100%") - 1)

struct process {
	const struct value *row;
	struct value memory;
	struct buffer user, pid, memory_text;
};

void processes_need(struct field_set *fields)
{
	static const enum client_field shown[] = {
		CLIENT_PID,  CLIENT_USER,     CLIENT_COMM,	  CLIENT_COMMAND,
		CLIENT_UTIL, CLIENT_MEM_USED, CLIENT_SYSMEM_USED,
	};

	for (size_t i = 0; i < ARRAY_SIZE(shown); i++)
		field_set_add(fields, shown[i]);
}

static struct value memory_of(const struct value *row)
{
	struct value memory = row[CLIENT_MEM_USED];

	if (memory.state == VALUE_UNSUPPORTED && row[GPU_MEM_TOTAL].state == VALUE_UNSUPPORTED)
		return row[CLIENT_SYSMEM_USED];
	if (gpu_shares_memory(row) && value_ok(&row[CLIENT_SYSMEM_USED]))
		value_add(&memory, &row[CLIENT_SYSMEM_USED]);
	return memory;
}

static int compare(const struct value *a, const struct value *b)
{
	const int64_t first = value_number_or(a, -1), second = value_number_or(b, -1);

	return (first > second) - (first < second);
}

static int by_size(const void *first, const void *second)
{
	const struct process *a = first, *b = second;

	return compare(&a->row[GPU_INDEX], &b->row[GPU_INDEX]) ?: compare(&b->memory, &a->memory) ?:
	       compare(&b->row[CLIENT_UTIL], &a->row[CLIENT_UTIL]) ?:
	       compare(&a->row[CLIENT_PID], &b->row[CLIENT_PID]);
}

/* In a container, a driver may list a process that /proc does not show. */
static const char *text_of(const struct value *value)
{
	return value_ok(value) ? value->text : "?";
}

struct processes processes_new(const struct table *clients, bool utf8)
{
	struct processes all = { xcalloc(clients->n_rows + 1, sizeof(*all.items)),
				 .count = clients->n_rows };

	for (size_t i = 0; i < all.count; i++) {
		const struct value *row = table_row(clients, i), *pid = &row[CLIENT_PID];
		struct process *process = &all.items[i];

		*process = (struct process){ row, .memory = memory_of(row) };
		buffer_add_text(&process->pid,
				value_ok(pid) ? PATHF("%" PRId64, pid->number) : "-");
		if (value_ok(&process->memory))
			human_add(&process->memory_text, UNIT_BYTES, process->memory.number);
		else
			buffer_add_char(&process->memory_text, '-');

		const size_t width =
			cell_set_text(&process->user, text_of(&row[CLIENT_USER]), utf8, false);
		all.user_width = MAX(all.user_width, width);
		all.pid_width = MAX(all.pid_width, process->pid.length);
		all.memory_width = MAX(all.memory_width, process->memory_text.length);
	}
	qsort(all.items, all.count, sizeof(*all.items), by_size);
	return all;
}

void processes_free(struct processes *processes)
{
	for (size_t i = 0; i < processes->count; i++) {
		buffer_free(&processes->items[i].user);
		buffer_free(&processes->items[i].pid);
		buffer_free(&processes->items[i].memory_text);
	}
	free(processes->items);
}

static bool same_user(const struct process *a, const struct process *b)
{
	return text_equal(a->user.data, b->user.data);
}

static bool is_first_of_user(const struct process *items, size_t place)
{
	for (size_t i = 0; i < place; i++)
		if (same_user(&items[i], &items[place]))
			return false;
	return true;
}

static void print_process(const struct processes *all, const struct process *process,
			  struct line *line)
{
	const struct terminal *terminal = line->terminal;
	const struct value *load = &process->row[CLIENT_UTIL];
	AUTO(buffer_free) struct buffer command = { 0 };
	size_t end = OVERVIEW_INDENT + all->user_width + OVERVIEW_GAP + all->pid_width;

	line_put(line, OVERVIEW_INDENT, styled(process->user.data, STYLE_CYAN));
	line_put_right(line, end, styled(process->pid.data, STYLE_DIM));
	end += OVERVIEW_GAP + LOAD_WIDTH;
	line_put_right(line, end,
		       value_ok(load) ? styled(PATHF("%" PRId64 "%%",
						     (load->number + PERCENT / 2) / PERCENT),
					       NULL)
				      : styled("-", STYLE_DIM));
	end += OVERVIEW_GAP + all->memory_width;
	line_put_right(line, end, styled(process->memory_text.data, NULL));
	end += OVERVIEW_GAP;

	cell_set_text(&command, text_of(&process->row[CLIENT_COMMAND]), terminal->utf8, false);
	shorten_command(&command, terminal->width - MIN(end, terminal->width), terminal->utf8);
	line_put(line, end, styled(command.data, NULL));
	line_end(line);
}

/* "12.0 GiB (python +2)", for the user of the first of ITEMS. */
static void word_share(struct buffer *words, const struct process *items, size_t count, bool utf8)
{
	AUTO(buffer_free) struct buffer program = { 0 };
	struct value memory = value_number(0);
	size_t n_own = 0;

	for (size_t i = 0; i < count; i++) {
		if (same_user(&items[i], items)) {
			value_add(&memory, &items[i].memory);
			n_own++;
		}
	}
	buffer_truncate(words, 0);
	if (value_ok(&memory)) {
		human_add(words, UNIT_BYTES, memory.number);
		buffer_add_char(words, ' ');
	}
	if (value_ok(&items->row[CLIENT_COMM]))
		cell_set_text(&program, items->row[CLIENT_COMM].text, utf8, false);
	else
		buffer_printf(&program, "pid %s", items->pid.data);
	buffer_printf(words, "(%s%s)", program.data, n_own > 1 ? PATHF(" +%zu", n_own - 1) : "");
}

static size_t next_place(const struct line *line)
{
	return line->used ? line->used + OVERVIEW_GAP : OVERVIEW_INDENT;
}

/* Adds each user's share to LINE while they fit, and counts the users who do not. */
static void put_shares(const struct process *items, size_t count, struct line *line)
{
	const size_t width = line->terminal->width;
	AUTO(buffer_free) struct buffer words = { 0 };
	size_t n_left = 0;

	for (size_t i = 0; i < count; i++)
		n_left += is_first_of_user(items, i);
	for (size_t i = 0; i < count; i++) {
		if (!is_first_of_user(items, i))
			continue;
		word_share(&words, items + i, count - i, line->terminal->utf8);

		const struct styled_text user = styled(items[i].user.data, STYLE_CYAN);
		const struct styled_text share = styled(words.data, NULL);
		const size_t kept = n_left > 1 ? strlen("  +10 users") : 0;
		if (next_place(line) + user.width + 1 + share.width + kept > width)
			break;
		line_put(line, next_place(line), user);
		line_put(line, 0, share);
		n_left--;
	}
	if (!n_left)
		return;

	const struct styled_text rest =
		styled(PATHF("+%zu user%s", n_left, n_left == 1 ? "" : "s"), STYLE_DIM);
	if (next_place(line) + rest.width > width)
		line_end(line);
	line_put(line, next_place(line), rest);
}

void processes_print(const struct processes *processes, int64_t index, size_t quota,
		     struct line *line)
{
	const struct process *items = processes->items, *end = items + processes->count;
	size_t count = 0;

	while (items < end && items->row[GPU_INDEX].number != index)
		items++;
	while (items + count < end && items[count].row[GPU_INDEX].number == index)
		count++;
	if (quota && line->used)
		line_end(line);

	const size_t n_listed = count <= quota ? count : quota - !!quota;
	for (size_t first = 0; first < n_listed; first++) {
		if (!is_first_of_user(items, first))
			continue;
		for (size_t i = first; i < n_listed; i++)
			if (same_user(&items[first], &items[i]))
				print_process(processes, &items[i], line);
	}
	if (n_listed && n_listed < count)
		line_put(line, OVERVIEW_INDENT,
			 styled(PATHF("%zu more:", count - n_listed), STYLE_DIM));
	put_shares(items + n_listed, count - n_listed, line);
	if (line->used)
		line_end(line);
}
