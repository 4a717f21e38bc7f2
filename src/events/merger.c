/* SPDX-License-Identifier: MIT */
#include "events/merger.h"

#include "util/alloc.h"
#include "util/text.h"

#define RING_SIZE 256
#define XID_OFF_THE_BUS 79
/* Lines closer than this may be of one event. Many logs have only whole seconds. */
#define BURST SECOND
#define CULPRIT_DELAY (2 * SECOND)
/* A storm that never pauses still gives a row this often. */
#define LONGEST_BURST MINUTE

struct entry {
	struct event event;
	int64_t last_stamp; /* of the latest line */
	int64_t last_arrival;
	uint64_t patterns; /* a bit for each of its lines' patterns; one driver has under 64 */
	bool given;
};

/* An event stays in the ring after it was given, so that its later lines make no row. */
struct merger {
	void (*give)(void *context, const struct event *event);
	void *context;
	struct event named; /* the last line that only named a GPU */
	size_t n_added;
	struct entry ring[RING_SIZE];
};

struct merger *merger_new(void (*give)(void *context, const struct event *event), void *context)
{
	struct merger *merger = xcalloc(1, sizeof(*merger));

	merger->named = EVENT_UNKNOWN;
	merger->give = give;
	merger->context = context;
	return merger;
}

static size_t oldest(const struct merger *merger)
{
	return merger->n_added - MIN(merger->n_added, RING_SIZE);
}

static void give(const struct merger *merger, struct entry *entry)
{
	if (!entry->given)
		merger->give(merger->context, &entry->event);
	entry->given = true;
}

static int64_t stamp_of(const struct event *event)
{
	if (event->uptime >= 0)
		return event->uptime;
	return event->time >= 0 ? event->time : event->time_of_day;
}

static uint64_t pattern_bit(const struct event *event)
{
	return event->pattern < 0 ? 0 : UINT64_C(1) << event->pattern % 64;
}

/* The kernel's log keeps a clock of its own, which drifts from those that gpuq can read. */
static int64_t time_since(const struct entry *entry, const struct event *event)
{
	return llabs(entry->event.origin == event->origin ? stamp_of(event) - entry->last_stamp
							  : event->arrival - entry->last_arrival);
}

static bool is_same_kind(const struct event *known, const struct event *event)
{
	if (known->code == XID_OFF_THE_BUS && event->kind == KIND_LOST)
		return true;
	if (event->code == XID_OFF_THE_BUS && known->kind == KIND_LOST)
		return true;
	return known->kind == event->kind && known->code == event->code;
}

/* Whether EVENT is more news of ENTRY, which is of the same GPU and kind. */
static bool continues(const struct entry *entry, const struct event *event)
{
	const struct event *known = &entry->event;
	const int64_t gap = time_since(entry, event);

	if (known->flags & UNFINISHED)
		return !entry->given && gap <= LONGEST_RESET;
	if ((entry->given && event->severity > known->severity && !(event->flags & UNFINISHED)) ||
	    (known->pid >= 0 && event->pid >= 0 && known->pid != event->pid))
		return false;
	if (known->origin != event->origin)
		return gap <= CULPRIT_DELAY;
	if (event->kind == KIND_RESET)
		return gap <= BURST && event->origin == FROM_LOG && !(event->flags & UNFINISHED) &&
		       event->severity >= known->severity &&
		       !(entry->patterns & pattern_bit(event));
	return gap < BURST && llabs(stamp_of(event) - stamp_of(known)) < LONGEST_BURST &&
	       (event->severity == known->severity || event->flags & ANY_SEVERITY) &&
	       (event->flags & REPEATS || !(entry->patterns & pattern_bit(event)) ||
		text_equal(known->message, event->message));
}

static bool has_culprit_line(const struct event *event)
{
	return event->kind == KIND_HANG || event->kind == KIND_PAGEFAULT;
}

static struct entry *find_entry(struct merger *merger, const struct event *event)
{
	const bool names_culprit = event->flags & NAMES_CULPRIT;

	for (size_t i = merger->n_added; i-- > oldest(merger);) {
		struct entry *entry = &merger->ring[i % RING_SIZE];
		const struct event *known = &entry->event;

		if (!text_equal(known->host, event->host))
			continue;
		if (known->origin == event->origin && time_since(entry, event) > 2 * LONGEST_RESET)
			break;
		/* Older kernels name the device in only some of an event's lines. */
		if (!text_equal(known->device, event->device) &&
		    (!names_culprit || (*known->device && *event->device)))
			continue;
		if (names_culprit && has_culprit_line(known))
			return time_since(entry, event) <= CULPRIT_DELAY ? entry : NULL;
		if (!names_culprit && is_same_kind(known, event))
			return continues(entry, event) ? entry : NULL;
		/* After a recovery, or in a log without times, what comes is new. */
		if (!names_culprit && known->origin == event->origin &&
		    (known->kind == KIND_RESET || known->flags & RECOVERS ||
		     (stamp_of(event) < 0 && event->kind != KIND_RESET) ||
		     (stamp_of(event) < 0 && known->kind == KIND_HANG &&
		      event->flags & UNFINISHED)))
			break;
	}
	return NULL;
}

/* Whether EVENT says better than KNOWN what happened. */
static bool supersedes(const struct event *known, const struct event *event)
{
	/* A reset that stalls halfway has failed, whatever its last line said. */
	if (known->flags & UNFINISHED)
		return !(event->flags & UNFINISHED) || event->severity >= known->severity;
	if (event->flags & UNFINISHED)
		return false;
	if (known->origin != event->origin)
		return event->origin == FROM_LOG;
	return event->severity > known->severity || event->code > known->code;
}

static void join(struct entry *entry, const struct event *event)
{
	struct event *known = &entry->event;

	if (!(event->flags & NAMES_CULPRIT) && supersedes(known, event)) {
		if (event->origin == FROM_LOG && known->origin != FROM_LOG) {
			known->origin = FROM_LOG;
			known->uptime = event->uptime;
		}
		known->kind = event->kind;
		known->code = event->code;
		known->severity = event->severity;
		known->flags = event->flags;
		known->action = event->action;
		text_copy(known->message, sizeof(known->message), event->message);
	} else if (known->severity != SEVERITY_FAULT) {
		known->flags |= event->flags & RECOVERS;
	}
	if (known->pid < 0 && !*known->comm) {
		known->pid = event->pid;
		text_copy(known->comm, sizeof(known->comm), event->comm);
	}
	if (known->origin == event->origin)
		entry->last_stamp = stamp_of(event);
	entry->last_arrival = event->arrival;
	entry->patterns |= pattern_bit(event);
}

/* Before Linux 6.12 amdgpu names no device in a hang, but does in the reset that follows at once.
 */
static void place_last_hang(struct merger *merger, const struct event *reset)
{
	struct entry *entry = &merger->ring[(merger->n_added - 1) % RING_SIZE];
	struct event *hang = &entry->event;

	if (hang->kind == KIND_HANG && !*hang->device && text_equal(hang->host, reset->host) &&
	    hang->origin == reset->origin && text_equal(hang->driver ?: "", reset->driver ?: "") &&
	    time_since(entry, reset) <= BURST) {
		hang->gpu = reset->gpu;
		text_copy(hang->device, sizeof(hang->device), reset->device);
	}
}

void merger_add(struct merger *merger, const struct event *event)
{
	struct event completed;

	if (event->flags & NAMES_GPU) {
		merger->named = *event;
		return;
	}
	if (event->flags & NEEDS_GPU && !*event->device) {
		completed = *event;
		completed.gpu = merger->named.gpu;
		text_copy(completed.device, sizeof(completed.device), merger->named.device);
		/* The lines are one record, and dmesg dates only the first. */
		if (stamp_of(event) < 0) {
			completed.time = merger->named.time;
			completed.uptime = merger->named.uptime;
			text_copy(completed.host, sizeof(completed.host), merger->named.host);
		}
		event = &completed;
	}
	if (event->kind == KIND_RESET && merger->n_added)
		place_last_hang(merger, event);

	/* Only the source knows whether a GPU has come or gone, and says each once. */
	struct entry *entry = event->kind < KIND_ADDED || event->flags & NAMES_CULPRIT
				      ? find_entry(merger, event)
				      : NULL;
	if (entry)
		join(entry, event);
	if (entry || event->flags & NAMES_CULPRIT)
		return;

	entry = &merger->ring[merger->n_added % RING_SIZE];
	if (merger->n_added++ >= RING_SIZE)
		give(merger, entry);
	*entry = (struct entry){ *event, stamp_of(event), event->arrival, pattern_bit(event),
				 false };
}

static bool is_under_way(const struct entry *entry, int64_t now)
{
	return entry->event.flags & UNFINISHED && now - entry->last_arrival < LONGEST_RESET;
}

bool merger_release(struct merger *merger, int64_t hold)
{
	const int64_t now = clock_monotonic();
	bool holds_any = false;

	for (size_t i = oldest(merger); i < merger->n_added; i++) {
		struct entry *entry = &merger->ring[i % RING_SIZE];

		if (now - entry->event.arrival >= hold && !is_under_way(entry, now))
			give(merger, entry);
		holds_any |= !entry->given;
	}
	return holds_any;
}

void merger_finish(struct merger *merger, bool goes_on)
{
	const int64_t now = clock_monotonic();

	for (size_t i = oldest(merger); i < merger->n_added; i++) {
		struct entry *entry = &merger->ring[i % RING_SIZE];

		if (goes_on && is_under_way(entry, now))
			entry->event.severity = SEVERITY_WARNING;
		give(merger, entry);
	}
	free(merger);
}
