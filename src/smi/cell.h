/* SPDX-License-Identifier: MIT */
/* One value of a row, spelled as nvidia-smi spells it. */
#pragma once

#include "drivers/nvml/abi.h"
#include "smi/gpus.h"

enum smi_style {
	STYLE_ABSENT, /* gpuq does not read the value */
	STYLE_PLAIN, /* as the field's type and unit say */
	STYLE_WHOLE, /* a power with its fraction cut off */
	STYLE_KILOBYTES, /* of 1024 bytes */
	STYLE_MEGABYTES,
	STYLE_ENABLED,
	STYLE_YES,
	STYLE_FLAG, /* 1 for any number but 0 */
	STYLE_MASK,
	STYLE_REASON,
	STYLE_COMPUTE_MODE,
	STYLE_GENERATION,
	STYLE_RECOVERY,
	STYLE_CHECKSUM,
	STYLE_CAPABILITY,
	STYLE_PCI_ID,
	STYLE_PROCESS_NAME,
	STYLE_PROCESS_TYPE,
	/* The styles from here on have no field. */
	STYLE_TIMESTAMP,
	STYLE_INDEX,
	STYLE_COUNT,
	STYLE_PAGE_ADDRESS,
	STYLE_PAGE_TIME,
	STYLE_PAGE_CAUSE,
	STYLE_UUID,
	STYLE_BUS_ID,
	STYLE_DOMAIN,
	STYLE_BUS,
	STYLE_DEVICE,
	STYLE_BASE_CLASS,
	STYLE_SUB_CLASS,
};

struct smi_source {
	uint16_t style; /* an enum smi_style */
	uint16_t field; /* of the client schema, which includes the GPU's; 0 for none */
	/* The nearest field on other vendors, and on NVIDIA's drivers from before the first. */
	uint16_t fallback;
	uint16_t bit; /* of STYLE_REASON */
};

/* clang-format off */
#define PLAIN(id) { .style = STYLE_PLAIN, .field = (id) }
#define EITHER(id, other) { .style = STYLE_PLAIN, .field = (id), .fallback = (other) }
#define STYLED(name, id) { .style = STYLE_##name, .field = (id) }
#define DERIVED(name) { .style = STYLE_##name }
#define REASON(name) { STYLE_REASON, GPU_CLOCK_REASONS, GPU_THROTTLE, NV_REASON_##name }
#define REASONS(id) { .style = STYLE_MASK, .field = (id), .fallback = GPU_THROTTLE }
#define PROCESS_NAME { .style = STYLE_PROCESS_NAME, .field = CLIENT_ARGV0 }
#define ABSENT { .style = STYLE_ABSENT }
/* clang-format on */

/* A retired page. The texts are hexadecimal up to a blank, or NULL if they are not known. */
struct smi_page {
	const char *cause;
	const char *address;
	const char *time;
	enum gpu_field list; /* that it comes from */
};

/* What a line is about. */
struct smi_subject {
	const struct smi_view *view;
	const struct smi_gpu *gpu;
	const struct value *instance; /* a partition's row in place of the GPU's, or NULL */
	const struct value *process; /* a client's row, or NULL */
	const struct smi_page *page; /* or NULL */
};

/* Holds a whole command line. */
struct smi_cell {
	char text[4096 + 64];
};

void smi_cell_needs(struct smi_source source, struct field_set *fields);
/* The value without its unit, or NULL if there is none. The result may point into CELL. */
const char *smi_cell(struct smi_cell *cell, const struct smi_subject *subject,
		     struct smi_source source);
/* For a cell with no value: NVML's words for the failure behind that, or NULL for a plain N/A. */
const char *smi_cell_error(const struct smi_subject *subject, struct smi_source source);
/* Whether a mode is on, be its field a word or a number. */
bool smi_is_on(enum gpu_field field, struct value value);
/* "MiB", "W" and so on, or "". */
const char *smi_unit(struct smi_source source);

/* The sample's local time. */
const char *smi_time(struct smi_cell *cell, const struct smi_view *view, const char *format);
#define SMI_CTIME "%a %b %e %H:%M:%S %Y"
/* The length of 590.48 in 590.48.01. */
int smi_short_version_length(const char *version);
