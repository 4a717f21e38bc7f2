/* SPDX-License-Identifier: MIT */
/*
 * The events of this machine. The kernel's log has those since boot. A source that follows also
 * takes uevents, and what a vendor's library tells in a helper, since those need no privilege.
 */
#pragma once

#include "events/event.h"
#include "live/sampler.h"

/*
 * REQUEST says which GPUs, and which of their identity fields are wanted. With an interval the
 * source follows. Dies as sampler_open() does.
 */
struct event_source *event_source_open(const struct sampler_request *request);
/* The row of EVENT's GPU, until the sink's next call; NULL if that is unknown or was not chosen. */
const struct value *event_source_gpu(const struct event_source *source, const struct event *event);
/* Gives SINK the events, and frees SOURCE. A failure has been reported. */
enum status event_source_run(struct event_source *source, const struct event_sink *sink);
