/* SPDX-License-Identifier: MIT */
/* The line of numbers for each GPU, in the overview's words, and the details of one GPU. */
#pragma once

#include "top/state.h"

/* A line for each GPU from FIRST, as many as BOX is high. */
void gpu_lines_draw(struct top_state *top, struct canvas *canvas, struct box box, size_t first);
/* The driver, link, fan, clocks and engines of GPU. Returns how many lines of BOX they took. */
int gpu_details_draw(const struct top_state *top, struct canvas *canvas, struct box box,
		     size_t gpu);
/* Whether GPU gets its line alone: it sleeps, or has no reading in view. */
bool gpu_is_folded(const struct top_state *top, size_t gpu);
