/* SPDX-License-Identifier: MIT */
/* The tree of values that -q prints, as report.def gives it. */
#pragma once

#include "smi/cell.h"

enum report_node_kind { NODE_VALUE, NODE_DETAIL, NODE_GROUP, NODE_INSTANCE, NODE_PROCESS };

/* Arrays, not pointers, for the same reason as in struct smi_column. */
struct report_node {
	uint8_t kind;
	uint8_t depth;
	char tag[56];
	char label[40];
	char section[24];
	struct smi_source source;
	char unit[10];
	uint16_t since, until; /* branches of NVIDIA's driver; 0 for no limit */
	bool may_shrink; /* a group that is one N/A if its first value is missing */
};

const struct report_node *smi_report_nodes(size_t *count);
