/* SPDX-License-Identifier: MIT */
/*
 * The HTTP side of `gpuq serve`. In the main process, server.c starts a helper and hands it the
 * text of each sample. In that helper, http.c answers requests from the last text. So no client can
 * use up the sampler's time or descriptors, and the process that forks has no threads.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "util/buffer.h"

/*
 * Listens on ADDRESS:PORT, and says so. A text is served for LIFETIME, unless another comes.
 * Dies with STATUS_USAGE if the address is malformed, and STATUS_IO if it cannot be used.
 */
struct server *server_open(const char *address, int64_t lifetime);
/* False if the helper has died, which is reported. */
bool server_publish(struct server *server, const struct buffer *metrics);
void server_close(struct server *server);
