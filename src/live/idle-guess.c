/* SPDX-License-Identifier: MIT */
#include "live/idle-guess.h"

#include "live/gpu-list.h"
#include "util/clock.h"

/* Being read is itself a little work for some GPUs. */
#define IDLE_LOAD (2 * PERCENT)
/* Well past every driver's default delay. A GPU still awake then has an unseen client. */
#define LONGEST_QUIET (30 * SECOND)

bool idle_guess_is_due(const struct idle_guess *idle_guess, int64_t now)
{
	return !idle_guess->in_use &&
	       (!idle_guess->quiet_since || now - idle_guess->quiet_since < LONGEST_QUIET);
}

void idle_guess_observe(struct gpu_entry *entry, struct value util, int64_t now)
{
	struct idle_guess *idle_guess = &entry->idle_guess;

	if (entry->left_alone) {
		idle_guess->quiet_since = idle_guess->quiet_since ?: now;
		return;
	}
	idle_guess->quiet_since = 0;
	idle_guess->in_use =
		entry->state == GPU_IS_ACTIVE &&
		(util.state == VALUE_PENDING || (value_ok(&util) && util.number > IDLE_LOAD));
	idle_guess->was_idle = entry->state == GPU_IS_ACTIVE && !idle_guess->in_use;
}
