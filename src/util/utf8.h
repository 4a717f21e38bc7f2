/* SPDX-License-Identifier: MIT */
#pragma once

#include "util/buffer.h"

enum smi_cut { CUT_END, CUT_END_WITH_DOTS, CUT_START_WITH_DOTS };

/* Appends exactly WIDTH characters: TEXT, which is valid UTF-8, padded or cut. */
void smi_add_fitted(struct buffer *out, const char *text, size_t width, enum smi_cut cut);
