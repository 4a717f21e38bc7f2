/* SPDX-License-Identifier: MIT */
#include "model/value.h"

#include "util/text.h"

static const char *const state_names[VALUE_STATE_COUNT] = {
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

struct value value_max(struct value a, struct value b)
{
	if (!value_ok(&a))
		return a;
	return !value_ok(&b) || b.number > a.number ? b : a;
}

struct value value_max_supported(struct value a, struct value b)
{
	if (a.state == VALUE_UNSUPPORTED || b.state == VALUE_UNSUPPORTED)
		return a.state == VALUE_UNSUPPORTED ? b : a;
	return value_max(a, b);
}

struct value value_max_measured(struct value a, struct value b)
{
	if (a.state == VALUE_PENDING && b.state != VALUE_UNSUPPORTED)
		return b;
	if (b.state == VALUE_PENDING && a.state != VALUE_UNSUPPORTED)
		return a;
	return value_max_supported(a, b);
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
