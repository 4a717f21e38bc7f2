/* SPDX-License-Identifier: MIT */
/* Debian's libmicrohttpd needs GnuTLS and its many libraries, so the portable gpuq goes without. */
#include "commands/commands.h"
#include "util/message.h"

int serve_run(UNUSED const struct options *options)
{
	die(STATUS_IO,
	    "the portable gpuq has no serve: build gpuq with libmicrohttpd, or give node_exporter the file from 'gpuq watch -f prometheus --write FILE'");
}
