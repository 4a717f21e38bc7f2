/* SPDX-License-Identifier: MIT */
/* A chart as one self-contained SVG picture. */
#pragma once

#include "chart/chart.h"

void svg_draw(const struct chart *chart, struct buffer *out);
