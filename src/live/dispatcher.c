/* SPDX-License-Identifier: MIT */
#include "live/dispatcher.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include "drivers/driver.h"
#include "drivers/nvml/abi.h"
#include "linux/helper.h"
#include "live/reader-crew.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/message.h"
#include "util/signals.h"

#define FIRST_HURRY (3 * MILLISECOND)
/* Once a helper knows its slow GPUs there is less need, and a nearer timer is dearer to set. */
#define LATER_HURRY (20 * MILLISECOND)
#define LEARNING_ROUNDS 4
#define LONGEST_RESTART_DELAY (30 * SECOND)
/* How often a late job is looked at for progress, at least. */
#define LOOK_PERIOD (100 * MILLISECOND)
/* Until a library's start is this late, more threads would only queue up behind it. */
#define BRIEF_START (100 * MILLISECOND)
#define SLOW_START (2 * SECOND)

/* One helper, and the board that it shares with us. */
struct channel {
	const char *purpose;
	struct helper helper;
	struct board *board;
	size_t board_size;
	size_t n_slots; /* our own copy: the helper could overwrite the board's */
	bool has_new_jobs;
	/* One that keeps dying, as under a library that crashes, is restarted ever less often. */
	int64_t restart_delay;
	int64_t restart_at;
};

/* Where one GPU's last job stands. */
struct ticket {
	struct channel *channel; /* NULL if it has no job, or its helper is dead */
	unsigned int number;
	int64_t asked_at;
	size_t progress; /* as of the last look; SIZE_MAX before the first */
	int64_t moved_at; /* when it was asked, or last seen to make progress */
	int64_t usual; /* how long its last timely answer took */
	enum { TICKET_VOID, TICKET_AWAITED, TICKET_ANSWERED, TICKET_OVERDUE, TICKET_STUCK } stage;
	bool suspect;
};

struct collector {
	struct collector_config config;
	struct channel channels[2]; /* by a driver's "isolated" */
	struct ticket *tickets;
	size_t n_tickets;
	uint64_t n_rounds;
};

struct collector *collector_open(const struct collector_config *config)
{
	struct collector *collector = xmalloc(sizeof(*collector));

	*collector = (struct collector){
		.config = *config,
		.channels = { { .purpose = "reads the GPUs" }, { .purpose = "runs NVML" } },
	};
	return collector;
}

static void stop_channel(struct collector *collector, struct channel *channel)
{
	helper_stop(&channel->helper);
	if (channel->board)
		munmap(TAKE(channel->board), channel->board_size);
	channel->has_new_jobs = false;
	for (size_t i = 0; i < collector->n_tickets; i++)
		if (collector->tickets[i].channel == channel)
			collector->tickets[i] = (struct ticket){ 0 };
}

void collector_close(struct collector *collector)
{
	for (size_t i = 0; i < ARRAY_SIZE(collector->channels); i++)
		stop_channel(collector, &collector->channels[i]);
	free(collector->tickets);
	free(collector);
}

void collector_reserve(struct collector *collector, size_t n_gpus)
{
	if (n_gpus <= collector->n_tickets)
		return;
	/* A board cannot grow, so a helper whose board is too small is replaced. */
	collector->tickets = xreallocarray(collector->tickets, n_gpus, sizeof(struct ticket));
	memset(collector->tickets + collector->n_tickets, 0,
	       (n_gpus - collector->n_tickets) * sizeof(struct ticket));
	collector->n_tickets = n_gpus;
	for (size_t i = 0; i < ARRAY_SIZE(collector->channels); i++)
		if (n_gpus > collector->channels[i].n_slots)
			stop_channel(collector, &collector->channels[i]);
}

static int start_channel(struct collector *collector, struct channel *channel)
{
	const size_t census_offset =
		sizeof(struct board) + collector->n_tickets * sizeof(struct slot);

	channel->n_slots = collector->n_tickets;
	channel->board_size = census_offset + CENSUS_LIMIT * sizeof(struct gpu);

	/* Only the pages that are written ever exist. */
	char *shared = mmap(NULL, channel->board_size, PROT_READ | PROT_WRITE,
			    MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	if (shared == MAP_FAILED)
		return -errno;
	channel->board = (struct board *)shared;
	channel->board->n_slots = channel->n_slots;
	channel->board->isolated = channel == &collector->channels[true];
	channel->board->concurrent = collector->config.concurrent;
	channel->board->census = (struct gpu *)(shared + census_offset);
	return helper_start(&channel->helper, crew_serve, channel->board);
}

/* Its board stays mapped until the next round, for the answers that it did give. */
static void bury(struct collector *collector, struct channel *channel)
{
	message_once("the helper process that %s died; its GPUs are lost until another answers",
		     channel->purpose);
	helper_stop(&channel->helper);
	channel->restart_at = clock_monotonic() + channel->restart_delay;
	channel->restart_delay =
		MIN(2 * channel->restart_delay + 50 * MILLISECOND, LONGEST_RESTART_DELAY);
	for (size_t i = 0; i < collector->n_tickets; i++)
		collector->tickets[i].suspect &= collector->tickets[i].channel != channel;
}

static bool ensure_running(struct collector *collector, struct channel *channel)
{
	if (channel->helper.pid)
		return true;
	stop_channel(collector, channel);
	if (clock_monotonic() < channel->restart_at)
		return false;

	const int error = start_channel(collector, channel);
	if (error) {
		message_once("cannot start the helper process that %s: %s", channel->purpose,
			     strerror(-error));
		stop_channel(collector, channel);
	}
	return !error;
}

static struct slot *slot_of(const struct collector *collector, const struct ticket *ticket)
{
	return &ticket->channel->board->slots[ticket - collector->tickets];
}

static void ask(struct collector *collector, struct ticket *ticket, struct channel *channel,
		const struct job *job)
{
	const bool running = ensure_running(collector, channel);

	if (ticket->stage >= TICKET_OVERDUE && ticket->channel->helper.pid) {
		const struct slot *late = slot_of(collector, ticket);

		ticket->stage = TICKET_STUCK;
		if (late->answered != ticket->number)
			return;
		/* The answer is dropped, but it shows whether the GPU is well again. */
		ticket->suspect = late->answered_at - ticket->asked_at >
				  ticket->usual + collector->config.deadline;
	}
	if (!running || !channel->board) {
		*ticket = (struct ticket){ 0 };
		return;
	}

	ticket->channel = channel;
	ticket->stage = TICKET_AWAITED;
	ticket->asked_at = ticket->moved_at = clock_monotonic();
	ticket->progress = SIZE_MAX;
	channel->has_new_jobs = true;

	struct slot *slot = slot_of(collector, ticket);
	channel->board->n_used =
		MAX(channel->board->n_used, (size_t)(ticket - collector->tickets) + 1);
	slot->job = *job;
	ticket->number = slot->answered + 1;
	slot->asked = ticket->number;
}

void collector_ask(struct collector *collector, size_t index, const struct job *job)
{
	ask(collector, &collector->tickets[index],
	    &collector->channels[driver_for(&job->gpu)->isolated], job);
}

static int64_t due_time(const struct collector *collector, const struct ticket *ticket)
{
	const struct collector_config *config = &collector->config;
	const int64_t load_began = ticket->channel->board->load_began;
	const int64_t load_ended = ticket->channel->board->load_ended;
	const int64_t latest_start = ticket->asked_at + deadline_for_start();

	if (ticket->suspect)
		return ticket->asked_at + config->second_chance;

	const int64_t began = MAX(ticket->asked_at, MIN(load_ended, latest_start));
	const int64_t due = MIN(MAX(began, ticket->moved_at) + config->deadline,
				began + LOADING_FACTOR * config->deadline);
	const int64_t load_due =
		load_began > load_ended ? MIN(load_began + deadline_for_start(), latest_start) : 0;
	return MAX(due, load_due);
}

/* Changes as a driver's calls return, since it puts each result into the reading at once. */
static size_t progress_of(const volatile struct reading *reading)
{
	size_t progress = reading->n_partitions + reading->n_processes;

	for (size_t field = 0; field < GPU_FIELD_COUNT; field++)
		progress += reading->cells[field].tried;
	return progress;
}

static void look_at_late_jobs(struct collector *collector, int64_t now)
{
	for (struct ticket *ticket = collector->tickets;
	     ticket < collector->tickets + collector->n_tickets; ticket++) {
		if (ticket->stage != TICKET_AWAITED)
			continue;

		const struct board *board = ticket->channel->board;
		const size_t progress = progress_of(&slot_of(collector, ticket)->full);

		if (ticket->progress != SIZE_MAX && progress != ticket->progress)
			ticket->moved_at = now;
		ticket->progress = progress;
		if (board->load_began > board->load_ended &&
		    now - ticket->asked_at > MIN(SLOW_START, collector->config.deadline))
			message_once(
				"waiting up to %gs for NVIDIA's driver to start, which is slow without persistence mode; nvidia-persistenced turns that on",
				(double)deadline_for_start() / SECOND);
	}
}

/* Settles the tickets that are answered or overdue. Returns when the next is due; 0 for none. */
static int64_t settle(struct collector *collector, int64_t now)
{
	int64_t soonest = 0;

	for (struct ticket *ticket = collector->tickets;
	     ticket < collector->tickets + collector->n_tickets; ticket++) {
		if (ticket->stage != TICKET_AWAITED)
			continue;

		const int64_t due = due_time(collector, ticket);
		const struct slot *slot = slot_of(collector, ticket);
		if (slot->answered == ticket->number) {
			const int64_t began =
				MAX(ticket->asked_at, ticket->channel->board->load_ended);

			ticket->usual = MAX(slot->answered_at - began, 0);
			ticket->stage = TICKET_ANSWERED;
			ticket->suspect = false;
		} else if (!ticket->channel->helper.pid) {
			ticket->stage = TICKET_OVERDUE;
		} else if (now >= due || signals_stopping()) {
			ticket->stage = TICKET_OVERDUE;
			ticket->suspect = true;
		} else if (!soonest || due < soonest) {
			soonest = due;
		}
	}
	return soonest;
}

static bool has_just_begun_loading(const struct board *board)
{
	return board->load_began > board->load_ended &&
	       clock_monotonic() - board->load_began < BRIEF_START;
}

/* Returns whether a helper was told. */
static bool give_order(const struct collector *collector, uint8_t order)
{
	bool told = false;

	for (size_t i = 0; i < ARRAY_SIZE(collector->channels); i++) {
		const struct channel *channel = &collector->channels[i];

		if (!channel->has_new_jobs || !channel->helper.pid ||
		    (order == ORDER_HURRY && has_just_begun_loading(channel->board)))
			continue;
		send(channel->helper.fd, &order, 1, MSG_NOSIGNAL | MSG_DONTWAIT);
		told = true;
	}
	return told;
}

static void listen_to_helpers(struct collector *collector, int64_t timeout)
{
	struct pollfd fds[ARRAY_SIZE(collector->channels)];

	for (size_t i = 0; i < ARRAY_SIZE(fds); i++) {
		const struct helper *helper = &collector->channels[i].helper;

		fds[i] = (struct pollfd){ .fd = helper->pid ? helper->fd : -1, .events = POLLIN };
	}
	if (signals_poll(fds, ARRAY_SIZE(fds), timeout) <= 0)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(fds); i++) {
		if (fds[i].revents & (POLLHUP | POLLERR))
			bury(collector, &collector->channels[i]);
		else if (fds[i].revents)
			recv(fds[i].fd, &(char){ 0 }, 1, MSG_DONTWAIT);
	}
}

void collector_wait(struct collector *collector)
{
	const int64_t began = clock_monotonic();
	const int64_t patience = collector->n_rounds++ < LEARNING_ROUNDS
					 ? FIRST_HURRY
					 : MIN(LATER_HURRY, collector->config.deadline / 4);
	int64_t hurry_at = collector->config.concurrent ? began + patience : INT64_MAX;
	const int64_t look_period = MIN(LOOK_PERIOD, collector->config.deadline / 8);
	int64_t look_at = began + look_period;
	int64_t due = settle(collector, began);

	give_order(collector, ORDER_WORK);
	/* Even with nothing to wait for, see whether a helper with a stuck GPU has died. */
	for (int64_t now = began;;) {
		listen_to_helpers(collector, MIN(due, MIN(hurry_at, look_at)) - now);
		now = clock_monotonic();
		if (now >= MIN(due, look_at)) {
			look_at_late_jobs(collector, now);
			look_at = now + look_period;
		}
		due = settle(collector, now);
		if (!due)
			break;
		if (now >= hurry_at)
			hurry_at = now + (give_order(collector, ORDER_HURRY)
						  ? MIN(now - began, look_period)
						  : MIN(LATER_HURRY, look_period));
	}
	for (size_t i = 0; i < ARRAY_SIZE(collector->channels); i++) {
		struct channel *channel = &collector->channels[i];

		if (channel->helper.pid && began - channel->restart_at > LONGEST_RESTART_DELAY)
			channel->restart_delay = 0;
		channel->has_new_jobs = false;
	}
}

struct answer collector_answer(const struct collector *collector, size_t index)
{
	const struct ticket *ticket = &collector->tickets[index];

	if (ticket->stage == TICKET_VOID)
		return (struct answer){ .state = GPU_IS_LOST };

	const struct slot *slot = slot_of(collector, ticket);
	struct answer answer = {
		.state = ticket->channel->helper.pid ? GPU_IS_TIMEOUT : GPU_IS_LOST,
	};

	if (ticket->stage != TICKET_STUCK && slot->peeked == ticket->number)
		answer.peek = &slot->peek;
	if (ticket->stage == TICKET_ANSWERED) {
		answer.state = slot->state <= GPU_IS_ERROR ? slot->state : GPU_IS_LOST;
		answer.time = slot->answered_at;
		answer.could_suspend = slot->could_suspend;
		answer.full = slot->was_read ? &slot->full : NULL;
	}
	return answer;
}

int64_t collector_loaded_at(const struct collector *collector)
{
	const struct board *board = collector->channels[true].board;

	return board ? board->load_ended : 0;
}

size_t collector_nvidia_gpus(const struct collector *collector)
{
	const struct board *board = collector->channels[true].board;

	return board ? board->n_heard_of : 0;
}

bool collector_census(struct collector *collector, struct roster *roster)
{
	/* With room for all that it could find, so that NVML is loaded only once. */
	const size_t index = roster->n_members + CENSUS_LIMIT;
	struct channel *channel = &collector->channels[true];
	struct job job = { .kind = JOB_CENSUS };

	field_set_add(&job.read_fields, GPU_NVML_START_ERROR);
	collector->config.concurrent = true;
	collector_reserve(collector, index + 1);
	ask(collector, &collector->tickets[index], channel, &job);
	collector_wait(collector);

	const struct answer answer = collector_answer(collector, index);
	if (!answer.full) {
		roster->nvml_error = NV_ERROR_UNKNOWN;
		if (answer.state == GPU_IS_TIMEOUT && !signals_stopping())
			message("NVML did not list its GPUs in time");
		return false;
	}
	roster->nvml_error = (int)answer.full->cells[GPU_NVML_START_ERROR].number;
	if (reading_text(answer.full, answer.full->note))
		message_once("%s", reading_text(answer.full, answer.full->note));

	roster_add_foreign(roster, (struct gpu *)&channel->board->slots[channel->n_slots],
			   MIN(channel->board->n_census, CENSUS_LIMIT));
	return true;
}
