/* SPDX-License-Identifier: MIT */
/* The client list: latest readings while the view follows them, and otherwise peaks in view. */
#pragma once

#include "top/state.h"

/* SORT is "[-]FIELD" or NULL. One that is not a column is a usage error. */
void list_init(struct client_list *list, const char *sort);
void list_free(struct client_list *list);
void list_draw(struct top_state *top, struct canvas *canvas, struct box box);

/* Moves the selection by that many rows. */
void list_move(struct client_list *list, int rows);
/* Sorts by the next column, or with a DIRECTION of -1 by the one before. */
void list_shift_sort(struct client_list *list, int direction);
/* The serial of the selected client, or 0 if the list is empty. */
uint64_t list_selected(const struct client_list *list);
