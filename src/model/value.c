/* SPDX-License-Identifier: MIT */
#include "model/value.h"

#include "util/text.h"

static const char state_names[VALUE_STATE_COUNT][12] = {
	[VALUE_UNSUPPORTED] = "unsupported",
	[VALUE_OK] = "ok",
	[VALUE_DENIED] = "denied",
	[VALUE_ASLEEP] = "asleep",
	[VALUE_IDLE] = "idle",
	[VALUE_LOST] = "lost",
	[VALUE_TIMEOUT] = "timeout",
	[VALUE_INVALID] = "invalid",
	[VALUE_PENDING] = "pending",
};

const char *value_state_name(enum value_state state)
{
	return state_names[state];
}

bool value_state_parse(const char *name, enum value_state *state)
{
	for (enum value_state each = 0; each < VALUE_STATE_COUNT; each++) {
		if (text_equal(name, state_names[each])) {
			*state = each;
			return true;
		}
	}
	return false;
}

struct value value_busier(struct value a, struct value b)
{
	if (a.state == VALUE_UNSUPPORTED || b.state == VALUE_UNSUPPORTED)
		return a.state == VALUE_UNSUPPORTED ? b : a;
	if (!value_ok(&a) || !value_ok(&b))
		return value_ok(&a) ? b : a;
	return a.number > b.number ? a : b;
}

void value_add(struct value *sum, const struct value *addend)
{
	if (!value_ok(sum))
		return;
	if (!value_ok(addend))
		*sum = *addend;
	else if (__builtin_add_overflow(sum->number, addend->number, &sum->number))
		*sum = value_missing(VALUE_INVALID);
}
