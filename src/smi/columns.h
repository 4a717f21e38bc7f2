/* SPDX-License-Identifier: MIT */
/* The names that --query-gpu and the other --query options take. */
#pragma once

#include "smi/cell.h"

enum smi_column_flag {
	BARE_NA = 1 << 0, /* a missing value has no brackets */
	/* From that driver of NVIDIA's on, the column reads as deprecated. */
	GONE_IN_580 = 1 << 1,
	GONE_IN_590 = 1 << 2,
};

/*
 * Arrays, not pointers, so that no other command pays for relocating hundreds of names. C lets a
 * text fill its array and lose its NUL, so tests/unit/smi.c checks that none does.
 */
struct smi_column {
	char name[80];
	char alias[64];
	char unit[8];
	uint16_t flags;
	struct smi_source source;
};

struct smi_catalog {
	const struct smi_column *columns;
	size_t count;
};

struct smi_catalog smi_gpu_catalog(void);
struct smi_catalog smi_app_catalog(void);
struct smi_catalog smi_remap_catalog(void);
struct smi_catalog smi_page_catalog(void);
/* By name or alias; NULL if there is none. */
const struct smi_column *smi_find_column(struct smi_catalog catalog, const char *name);
