/* SPDX-License-Identifier: MIT */
/* /metrics and /healthz, answered by a thread of libmicrohttpd's until the process ends. */
#pragma once

#include <netdb.h>
#include <stdint.h>

#include "util/buffer.h"

/* Returns the port, which the kernel chooses if ADDRESS has 0; or a negative errno. */
int http_start(const struct addrinfo *address);
/* Serves a copy of METRICS until EXPIRY, on the boot clock. */
void http_publish(const struct buffer *metrics, int64_t expiry);
