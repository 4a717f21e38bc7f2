/* SPDX-License-Identifier: MIT */
/* A pipe by which a thread or a signal handler ends another's poll(). Nothing here blocks. */
#pragma once

#include <stdbool.h>

struct wake {
	int fd; /* readable from wake_send() until wake_clear() */
	int write_fd;
};

/* Returns false with errno set, and both descriptors -1. */
bool wake_open(struct wake *wake);
void wake_send(const struct wake *wake);
void wake_clear(const struct wake *wake);
void wake_close(struct wake *wake);
