/* SPDX-License-Identifier: MIT */
/* The main process's line to the helper that scans /proc. */
#pragma once

#include "linux/helper.h"
#include "linux/proc/scanner-survey.h"

/* Zeroed, it has no helper yet. */
struct scanner {
	struct helper helper;
	bool overdue; /* it still owes an answer, which will be of no use */
	struct buffer message;
};

/*
 * Returns VALUE_OK and a scan that lasts until the next call. Otherwise the scan is empty,
 * and the reason is timeout, or lost if no helper would stay alive.
 */
enum value_state scanner_ask(struct scanner *scanner, const struct scan_request *scan_request,
			     struct scan_result *result);
void scanner_close(struct scanner *scanner);
