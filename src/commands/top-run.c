/* SPDX-License-Identifier: MIT */
/* top itself. Only gpuq-top and the portable gpuq have it: see separate.c. */
#include <time.h>

#include "cli/source.h"
#include "commands/commands.h"
#include "top/client-list.h"
#include "top/screen.h"
#include "util/clock.h"
#include "util/message.h"
#include "util/signals.h"

#define DEFAULT_INTERVAL (100 * MILLISECOND)
#define LEAST_INTERVAL (10 * MILLISECOND)
#define LIVE_MEMORY (10 * MINUTE)
/* At long intervals more than LIVE_MEMORY is kept, enough to fill a wide screen. */
#define LEAST_SAMPLES 600

#define RECORDED_GPU_BUCKETS 32768
#define RECORDED_CLIENT_BUCKETS 2048

/* After a drawing, top waits this many times as long as the drawing took, up to a second. */
#define PAUSE_FACTOR 500

static int64_t cpu_time(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * SECOND + now.tv_nsec / 1000;
}

/* Returns the time before which new samples are not worth another drawing. */
static int64_t redraw(struct top_state *top)
{
	const int64_t before = cpu_time();

	top_draw(top, screen_canvas(), screen_notice());
	screen_show();

	const int64_t delay = (cpu_time() - before) * PAUSE_FACTOR;

	return clock_monotonic() + MIN(delay, SECOND);
}

/* Each key acts on what the key before it drew. Returns false if a key quits. */
static bool take_keys(struct top_state *top)
{
	for (int key; (key = screen_key()) != PRESS_NONE;) {
		if (!top_press(top, key))
			return false;
		redraw(top);
	}
	return true;
}

static void add_sample(struct top_state *top, const struct sample *sample,
		       const struct segment *segment)
{
	if (chart_add(&top->chart, &sample->gpus, segment))
		client_history_add(&top->history, sample, &top->chart);
	top->has_clients |= segment->has_clients;
}

static void open_screen(struct top_state *top)
{
	if (!top->chart.n_gpus)
		die(STATUS_NO_GPU, "no samples to draw");
	top->shows_all = top->chart.n_gpus > 1;
	screen_open();
	redraw(top);
}

static struct retention live_retention(int64_t width, int64_t memory)
{
	return (struct retention){ width, (size_t)(memory / width) + 2, .forgets = true };
}

static void follow(struct top_state *top, struct sampler *sampler, struct ticker *ticker)
{
	struct segment segment = { .number = 1, .interval = ticker->interval, .has_clients = true };
	const struct sample *sample = sampler_next(sampler, ticker);
	int64_t next_drawing = 0;

	if (!sample)
		return;
	chart_needs(&top->chart, &segment.fields);
	add_sample(top, sample, &segment);
	open_screen(top);
	for (enum ticker_event event; (event = ticker_wait(ticker, screen_fd())) != TICKER_ENDED;) {
		if (event == TICKER_DUE) {
			sample = sampler_take(sampler, ticker);
			if (!sample)
				return;
			add_sample(top, sample, &segment);
			if (clock_monotonic() < next_drawing)
				continue;
			next_drawing = redraw(top);
		}
		/* Also after a drawing: a resize, or a sampler that is never idle, interrupts no
		 * wait. */
		if (!take_keys(top))
			return;
	}
}

static enum status show_live(struct top_state *top, const struct options *options)
{
	struct ticker ticker = live_ticker(options, DEFAULT_INTERVAL);
	struct sampler_request request = live_request(options, &ticker);
	const int64_t memory = MAX(LIVE_MEMORY, LEAST_SAMPLES * ticker.interval);
	const struct retention retention = live_retention(ticker.interval, memory);

	if (ticker.interval < LEAST_INTERVAL)
		die(STATUS_USAGE, "top's interval is at least 10ms; 'gpuq record' samples faster");
	if (options->since || options->until)
		die(STATUS_USAGE, "--since and --until need a recording: gpuq top FILE");
	chart_init(&top->chart, options->fields, &retention);
	top->history.retention = live_retention(MAX(ticker.interval, DEFAULT_INTERVAL), memory);
	top->viewport = (struct viewport){
		.grain = ticker.interval,
		.memory = memory,
		.step = ticker.interval,
		.follows = true,
	};
	request.clients = true;
	/* On a busy machine the search would cost more than all the rest. */
	request.search_interval = SECOND;
	chart_needs(&top->chart, &request.fields);
	client_history_needs(&request.fields);
	screen_prepare();
	signals_catch_stop();

	struct sampler *sampler = sampler_open(&request);

	follow(top, sampler, &ticker);
	screen_close();
	return sampler_close(sampler);
}

static enum status load(struct top_state *top, const struct options *options)
{
	struct history_request request = history_request(options);
	int64_t finest = SECOND;

	request.clients = request.clients_optional = true;
	request.suggests_key = false;

	struct source *source = history_source_open(&request);
	const struct segment *segment = &source->segment;

	for (const struct sample *sample; (sample = source->next(source));) {
		add_sample(top, sample, segment);
		finest = MIN(finest, segment->interval ?: finest);
	}
	top->viewport =
		(struct viewport){ .grain = MAX(finest / 4, MILLISECOND), .step = VIEWPORT_WHOLE };
	return source->close(source);
}

static enum status show_recorded(struct top_state *top, const struct options *options)
{
	const struct retention retention = { MILLISECOND, RECORDED_GPU_BUCKETS, false };

	if (options->interval || options->n_pids)
		die(STATUS_USAGE, "%s is for live GPUs, and not for a recording",
		    options->interval ? "--interval" : "--pid");
	chart_init(&top->chart, options->fields, &retention);
	top->history.retention = (struct retention){ MILLISECOND, RECORDED_CLIENT_BUCKETS, false };
	screen_prepare();

	const enum status status = load(top, options);

	if (status != STATUS_OK && !top->chart.n_gpus)
		return status;
	signals_catch_stop();
	open_screen(top);
	while (!signals_stopping() && take_keys(top)) {
		struct pollfd keyboard = { .fd = screen_fd(), .events = POLLIN };

		if (signals_poll(&keyboard, 1, SECOND) == 0)
			redraw(top);
	}
	return status;
}

int top_run(const struct options *options)
{
	struct top_state top = { 0 };

	client_list_init(&top.list, options->sort);

	const enum status status =
		options->n_operands ? show_recorded(&top, options) : show_live(&top, options);

	screen_close();
	client_list_free(&top.list);
	client_history_free(&top.history);
	chart_free(&top.chart);
	return (int)status;
}
