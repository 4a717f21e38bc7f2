/* SPDX-License-Identifier: MIT */
/* The client list: latest readings while the viewport follows them, and otherwise peaks in view. */
#pragma once

#include "top/state.h"

/* COLUMNS is as -o takes it and SORT is "[-]FIELD"; either may be NULL. A fault is a usage error.
 */
void client_list_init(struct client_list *list, const char *columns, const char *sort);
void client_list_free(struct client_list *list);
/* Finds and sorts the rows, for client_list_draw(). */
void client_list_collect(struct top_state *top);
void client_list_draw(struct top_state *top, struct canvas *canvas, struct box box);

/* Moves the selection by that many rows. */
void client_list_move(struct client_list *list, int rows);
/* Sorts by the next column, or with a DIRECTION of -1 by the one before. */
void client_list_shift_sort(struct client_list *list, int direction);
/* Moves the commands sideways; DIRECTION is -1 or 1. */
void client_list_scroll(struct client_list *list, int direction);
/* The serial of the selected client, or 0 if the list is empty. */
uint64_t client_list_selected(const struct client_list *list);
