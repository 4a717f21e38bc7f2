/* SPDX-License-Identifier: MIT */
/* top itself. Only gpuq-top and the portable gpuq have it: see separate.c. */
#include <errno.h>
#include <signal.h>
#include <time.h>

#include "cli/source.h"
#include "commands/commands.h"
#include "history/recording/writer.h"
#include "linux/sysroot.h"
#include "sink/target.h"
#include "top/client-list.h"
#include "top/screen.h"
#include "util/clock.h"
#include "util/message.h"
#include "util/signals.h"

#define DEFAULT_INTERVAL (500 * MILLISECOND)
#define LEAST_INTERVAL (10 * MILLISECOND)
#define LIVE_MEMORY (10 * MINUTE)
/* At long intervals more than LIVE_MEMORY is kept, enough to fill a wide screen. */
#define LEAST_SAMPLES 600
/* And more than a minute is shown at first. */
#define FIRST_SAMPLES 30

#define RECORDED_GPU_BUCKETS 32768
#define RECORDED_CLIENT_BUCKETS 2048

/* After a drawing, top waits this many times as long as the drawing took, up to a second. */
#define PAUSE_FACTOR 500

/* Static, since keys are also taken from inside the sampler's waits. */
static struct top_state top;

static int64_t cpu_time(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * SECOND + now.tv_nsec / 1000;
}

/* Returns the time before which new samples are not worth another drawing. */
static int64_t redraw(void)
{
	const int64_t before = cpu_time();

	top_draw(&top, screen_canvas(), screen_notice());
	screen_show();

	const int64_t delay = (cpu_time() - before) * PAUSE_FACTOR;

	return clock_monotonic() + MIN(delay, SECOND);
}

/* Each key acts on what the key before it drew. Returns false if a key quits. */
static bool take_keys(void)
{
	for (int key; (key = screen_key()) != PRESS_NONE;) {
		if (!top_press(&top, key))
			return false;
		redraw();
	}
	return true;
}

static void add_sample(const struct sample *sample, const struct segment *segment)
{
	const size_t n_before = top.chart.n_gpus;

	if (chart_add(&top.chart, sample, segment)) {
		gpu_history_add(&top.gpus, sample, &top.chart);
		client_history_add(&top.history, sample, &top.chart);
	}
	top.has_clients |= segment->has_clients;
	top.shows_all |= n_before <= 1 && top.chart.n_gpus > 1;
}

static struct retention live_retention(int64_t width, int64_t memory)
{
	return (struct retention){ width, (size_t)(memory / width), .forgets = true };
}

/* A process that has ended but has not been waited for still takes signals. */
static bool is_running(pid_t pid)
{
	char stat[2048];

	if (sysroot_read(PATHF("/proc/%d/stat", pid), stat, sizeof(stat)) >= 0)
		return !text_after(strrchr(stat, ')') ?: "", ") Z");
	return sysroot_is_live() && (kill(pid, 0) == 0 || errno == EPERM);
}

static bool chosen_have_ended(const struct options *options)
{
	for (size_t i = 0; i < options->n_pids; i++)
		if (is_running(options->pids[i]))
			return false;
	return options->n_pids > 0;
}

struct live_run {
	struct ticker ticker;
	struct segment segment;
	struct sampler *sampler;
	struct writer *writer; /* NULL without --record */
};

static void follow(struct live_run *run, const struct options *options)
{
	int64_t next_drawing = 0;

	for (enum ticker_event event;
	     (event = ticker_wait(&run->ticker, screen_fd())) != TICKER_ENDED;) {
		if (event == TICKER_DUE) {
			const struct sample *sample = sampler_take(run->sampler, &run->ticker);

			if (!sample)
				return;
			add_sample(sample, &run->segment);
			if (top.recording && !writer_add(run->writer, sample))
				top.recording = NULL;
			if (chosen_have_ended(options))
				return;
			if (clock_monotonic() < next_drawing)
				continue;
			next_drawing = redraw();
		}
		/* Also after a drawing, since a resize may have come outside any wait. */
		if (!take_keys())
			return;
	}
}

static void check_live_usage(const struct options *options, int64_t interval)
{
	const char *file = options->record;

	if (interval < LEAST_INTERVAL)
		die(STATUS_USAGE, "top's interval is at least 10ms; 'gpuq record' samples faster");
	if (options->since || options->until)
		die(STATUS_USAGE, "--since and --until need a recording: gpuq top FILE");
	if (file && (text_equal(file, "-") || target_is_open_as(file, STDOUT_FILENO)))
		die(STATUS_USAGE, "top draws on standard output; name a file for --record");
	if (chosen_have_ended(options))
		die(STATUS_USAGE, "there is no process %d", options->pids[0]);
}

static struct sampler_request make_request(struct live_run *run, const struct options *options)
{
	struct sampler_request request = live_request(options, &run->ticker);

	request.clients = true;
	request.let_sleep = !options->wake;
	request.quiet_log = true;
	/* On a busy machine the search would cost more than all the rest. */
	request.search_interval = SECOND;
	chart_needs(&top.chart, &run->segment.fields);
	/* Health takes many slow calls. */
	FIELD_SET_FOREACH(id, &top.gpus.shown)
		if (run->ticker.interval >= SECOND || !(gpu_schema()->fields[id].flags & COSTLY))
			field_set_add(&run->segment.fields, id);
	if (options->record) {
		encoder_default_fields(&run->segment.fields);
		field_set_add(&run->segment.fields, GPU_CLIENTS);
		encoder_client_fields(&request.fields);
	}
	field_set_merge(&request.fields, &run->segment.fields);
	client_history_needs(&top.history, &request.fields);
	return request;
}

static enum status show_live(const struct options *options)
{
	struct live_run run = { .ticker = live_ticker(options, DEFAULT_INTERVAL) };
	const int64_t interval = run.ticker.interval;
	const int64_t memory = MAX(LIVE_MEMORY, LEAST_SAMPLES * interval);
	const struct retention retention = live_retention(interval, memory);
	AUTO(buffer_free) struct buffer file = { 0 };

	check_live_usage(options, interval);
	chart_init(&top.chart, options->fields, &retention);
	gpu_history_init(&top.gpus, &top.chart, false);
	top.history.retention = live_retention(MAX(interval, DEFAULT_INTERVAL), memory);
	top.viewport = (struct viewport){
		.grain = interval,
		.memory = memory,
		.length = MAX(MINUTE, FIRST_SAMPLES * interval),
		.follows = true,
	};
	run.segment = (struct segment){ .number = 1, .interval = interval, .has_clients = true };

	const struct sampler_request request = make_request(&run, options);
	screen_prepare();
	signals_catch_stop();
	screen_open();
	redraw();
	signals_attend(screen_fd(), take_keys);
	run.sampler = sampler_open(&request);
	if (options->record) {
		run.writer = writer_open(options->record, &run.segment, options->deadline);
		if (!run.writer)
			die_quietly(STATUS_IO);
		text_sanitize(&file, options->record, strlen(options->record));
		top.recording = file.data;
	}
	follow(&run, options);
	signals_attend(-1, NULL);
	screen_close();

	const enum status status = run.writer ? writer_close(run.writer) : STATUS_OK;
	return status_worst(status, sampler_close(run.sampler));
}

static enum status load(const struct options *options)
{
	struct history_request request = history_request(options);
	int64_t finest = SECOND;

	request.clients = request.clients_optional = true;
	request.suggests_key = false;

	struct source *source = history_source_open(&request);
	const struct segment *segment = &source->segment;

	for (const struct sample *sample; (sample = source->next(source));) {
		add_sample(sample, segment);
		finest = MIN(finest, segment->interval ?: finest);
	}
	top.viewport = (struct viewport){ .grain = finest, .length = VIEWPORT_WHOLE };
	return source->close(source);
}

static enum status show_recorded(const struct options *options)
{
	const struct retention retention = { MILLISECOND, RECORDED_GPU_BUCKETS, false };
	const char *live_option = options->interval ? "--interval"
				  : options->n_pids ? "--pid"
				  : options->record ? "--record"
						    : NULL;

	if (live_option)
		die(STATUS_USAGE, "%s is for live GPUs, and not for a recording", live_option);
	chart_init(&top.chart, options->fields, &retention);
	gpu_history_init(&top.gpus, &top.chart, true);
	top.history.retention = (struct retention){ MILLISECOND, RECORDED_CLIENT_BUCKETS, false };
	screen_prepare();

	const enum status status = load(options);

	if (status != STATUS_OK && !top.chart.n_gpus)
		return status;
	if (!top.chart.n_gpus)
		die(STATUS_NO_GPU, "no samples to draw");
	signals_catch_stop();
	screen_open();
	redraw();
	while (!signals_stopping() && take_keys()) {
		struct pollfd keyboard = { .fd = screen_fd(), .events = POLLIN };

		if (signals_poll(&keyboard, 1, SECOND) == 0)
			redraw();
	}
	return status;
}

int top_run(const struct options *options)
{
	client_list_init(&top.list, options->columns, options->sort);
	client_history_init(&top.history, &top.list.columns, options->where);

	const enum status status =
		options->n_operands ? show_recorded(options) : show_live(options);

	screen_close();
	client_list_free(&top.list);
	client_history_free(&top.history);
	gpu_history_free(&top.gpus);
	chart_free(&top.chart);
	return (int)status;
}
