/* SPDX-License-Identifier: MIT */
/* Programs that hold a GPU for reasons of their own. A process can take any name it likes. */
#pragma once

#include "linux/proc/scanner-survey.h"

/* It keeps descriptors on behalf of others: init and the seat managers. */
bool role_is_broker(const struct scanned_process *holder);
bool role_is_display_server(const struct scanned_process *holder);
/* It watches the GPU or keeps it initialised, and gives it no work. */
bool role_is_caretaker(const struct scanned_process *holder);
