/* SPDX-License-Identifier: MIT */
/* The files under ras/, which count the errors of each block of the chip. */
#pragma once

#include "model/value.h"

struct ras_counts {
	struct value corrected;
	struct value uncorrected; /* with the deferred ones, which ECC could not correct either */
};

struct ras_pages {
	/* Each of these two is 1 if any bad page is in that state, else 0. */
	struct value pending;
	struct value failed;
	struct value count; /* of the pages that are out of use, or will be */
};

/* Lines such as "ue: 0". */
struct ras_counts ras_parse_counts(const char *text);
/* Lines such as "0x00000001 : 0x00001000 : R". */
struct ras_pages ras_parse_pages(const char *text);
