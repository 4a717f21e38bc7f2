/* SPDX-License-Identifier: MIT */
/* What comparing and adding must know of a field, beyond its type and unit. */
#pragma once

#include "model/field.h"
#include "util/text.h"

struct traits {
	char name[16];
	bool numbered; /* text whose digits are numbers: 535.54 comes before 535.104 */
	bool any_case;
	bool no_sum; /* its unit would allow one, but a sum means nothing */
	char words[40]; /* all that it can say, each ended by a NUL; empty if that is open */
};

/* Never NULL. Also answers for the field's other forms, such as gpu.fan and fan.peak. */
const struct traits *traits_of(const char *name);

bool words_include(const char *words, const char *word);
void words_offer(const char *words, struct suggestion *suggestion);
