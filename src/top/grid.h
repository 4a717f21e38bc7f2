/* SPDX-License-Identifier: MIT */
/* Lays charts out in a grid, with as many fields as have room, from the one that f has chosen. */
#pragma once

#include "top/state.h"

/* The charts of N_GPUS GPUS, given by their places in the chart. */
void grid_draw_gpus(struct top_state *top, struct canvas *canvas, struct box box,
		    const size_t *gpus, int n_gpus);
void grid_draw_client(struct top_state *top, struct canvas *canvas, struct box box,
		      const struct tracked_client *client);
