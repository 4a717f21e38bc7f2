/* SPDX-License-Identifier: MIT */
#include "select/expression.h"

#include "util/alloc.h"
#include "util/text.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static enum truth evaluate_on(const struct expression *expression, enum value_state state,
			      int64_t number)
{
	struct value row[CLIENT_FIELD_COUNT];

	for (size_t id = 0; id < CLIENT_FIELD_COUNT; id++) {
		row[id] = field_is_text(&client_schema()->fields[id])
				  ? value_text("power+thermal aaaaaaaaaaaaaaaaaaaaaaaa 535.104 é")
				  : value_number(number);
		row[id].state = state;
	}
	return expression_evaluate(expression, row).truth;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(freep) char *text = xstrndup((const char *)data, size);
	struct expression_fault fault;
	struct expression *expression = expression_parse(client_schema(), text, &fault);

	if (!expression) {
		if (fault.offset > strlen(text) || !*fault.text)
			abort();
		return 0;
	}
	/* Only a missing value leaves it undecided. */
	if (evaluate_on(expression, VALUE_OK, INT64_MIN) == TRUTH_UNKNOWN ||
	    evaluate_on(expression, VALUE_OK, INT64_MAX) == TRUTH_UNKNOWN)
		abort();
	evaluate_on(expression, VALUE_ASLEEP, 0);
	expression_free(expression);
	return 0;
}
