/* SPDX-License-Identifier: MIT */
#include "live/idle-guess.h"

#include "util/clock.h"

/* Being read is itself a little work for some GPUs. */
#define IDLE_LOAD (2 * PERCENT)
/* Well past every driver's default delay. One that is still awake is held by someone unseen. */
#define LONGEST_QUIET (30 * SECOND)

bool rest_is_due(const struct rest *rest, int64_t now)
{
	return !rest->in_use && (!rest->quiet_since || now - rest->quiet_since < LONGEST_QUIET);
}

void rest_observe(struct rest *rest, const struct member *member, struct value util, int64_t now)
{
	if (member->resting) {
		rest->quiet_since = rest->quiet_since ?: now;
		return;
	}
	rest->quiet_since = 0;
	rest->in_use =
		member->state == GPU_IS_ACTIVE &&
		(util.state == VALUE_PENDING || (value_ok(&util) && util.number > IDLE_LOAD));
}
