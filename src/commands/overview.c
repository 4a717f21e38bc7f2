/* SPDX-License-Identifier: MIT */
#include "commands/overview.h"

#include <errno.h>
#include <signal.h>
#include <sys/time.h>

#include "cli/source.h"
#include "format/missing.h"
#include "overview/overview.h"
#include "sink/sink.h"
#include "util/message.h"
#include "util/text.h"

/* If the scan of /proc takes longer, the GPUs are shown alone, and drawn again when it ends. */
#define PATIENCE (300 * MILLISECOND)
/* For the command that was typed, and the next prompt. */
#define PROMPT_LINES 2

/* A signal prints the early view, since the process is then waiting inside the sampler. */
static struct {
	struct terminal terminal;
	struct buffer text;
	volatile sig_atomic_t shown;
	/* Messages would come between the early view and the cursor, so they wait. */
	struct buffer messages;
} early;

bool overview_is_wanted(const struct options *options)
{
	const bool shapes_table = options->fields || options->format || options->where ||
				  options->sort || options->group_by || options->limit >= 0 ||
				  options->no_header || options->bytes || options->partitions;

	return !options->has_command && !shapes_table && output_is_for_person(options);
}

static void show_early_view(UNUSED int number)
{
	const int error = errno;

	early.shown = write(STDOUT_FILENO, early.text.data, early.text.length) > 0;
	errno = error;
}

static void set_timer(int64_t time)
{
	setitimer(ITIMER_REAL, &(struct itimerval){ .it_value.tv_usec = time }, NULL);
}

static void release_messages(void)
{
	set_timer(0);
	message_divert(NULL);
	for (char *rest = early.messages.data, *line; (line = strsep(&rest, "\n")) && *line;)
		message("%s", line);
	buffer_free(&early.messages);
}

static void hold_message(const char *line, bool fatal)
{
	buffer_printf(&early.messages, "%s\n", line);
	if (fatal)
		release_messages();
}

/* The sampler calls this before each scan; a first sample with rates has two. */
static void prepare_early_view(const struct sample *sample)
{
	set_timer(0);
	if (early.shown)
		return;
	buffer_truncate(&early.text, 0);
	overview_print(&early.text, sample, &early.terminal, 0, true);
	/* The cursor could not return to a line that has scrolled away. */
	if (text_count_lines(early.text.data) >= early.terminal.height)
		return;
	message_divert(hold_message);
	sigaction(SIGALRM,
		  &(struct sigaction){ .sa_handler = show_early_view, .sa_flags = SA_RESTART },
		  NULL);
	set_timer(PATIENCE);
}

/* The lines that the overview may take, so that it stays on the screen with its messages. */
static size_t room_for_overview(const struct terminal *terminal)
{
	const size_t taken = PROMPT_LINES + text_count_lines(buffer_text(&early.messages)) +
			     early.messages.length / terminal->width;

	return terminal->height - MIN(taken, terminal->height);
}

static void advise(const struct sample *sample)
{
	struct printer printer = { .schema = gpu_schema() };

	printer.columns = columns_parse(printer.schema, NULL, "util,mem.used,power,temp");
	missing_advise_denied(&printer, &sample->gpus);
	columns_free(&printer.columns);
}

int overview_run(const struct options *options)
{
	const struct terminal terminal = early.terminal = output_terminal(options);
	struct sink *sink =
		sink_open(&(struct sink_spec){ .fd = STDOUT_FILENO, .write = options->write });
	struct ticker ticker = live_ticker(options, 0);
	struct sampler_request request = live_request(options, &ticker);
	AUTO(buffer_free) struct buffer out = { 0 };
	enum status status = STATUS_OK;

	if (!sink)
		return STATUS_IO;
	request.clients = true;
	request.quiet_log = true;
	request.before_scan = terminal.redraws ? prepare_early_view : NULL;
	overview_needs(&request.fields);

	struct source *source = live_source_open(&request, &ticker);
	const struct sample *sample = source->next(source);
	set_timer(0);
	if (sample) {
		advise(sample);
		if (early.shown)
			buffer_printf(&out, "\r\033[%zuA\033[J", text_count_lines(early.text.data));
		overview_print(&out, sample, &terminal,
			       options->all ? SIZE_MAX : room_for_overview(&terminal), false);
		if (sink_write(sink, &(struct buffer){ 0 }, &out) == SINK_FAILED)
			status = STATUS_IO;
	}
	release_messages();
	buffer_free(&early.text);
	sink_close(sink);
	return status_worst(status, source->close(source));
}
