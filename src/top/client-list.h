/* SPDX-License-Identifier: MIT */
/* The client list: latest readings while the viewport follows them, and otherwise peaks in view. */
#pragma once

#include "top/state.h"

/* SORT is "[-]FIELD" or NULL. A field that is not a column is a usage error. */
void client_list_init(struct client_list *list, const char *sort);
void client_list_free(struct client_list *list);
void client_list_draw(struct top_state *top, struct canvas *canvas, struct box box);

/* Moves the selection by that many rows. */
void client_list_move(struct client_list *list, int rows);
/* Sorts by the next column, or with a DIRECTION of -1 by the one before. */
void client_list_shift_sort(struct client_list *list, int direction);
/* The serial of the selected client, or 0 if the list is empty. */
uint64_t client_list_selected(const struct client_list *list);
