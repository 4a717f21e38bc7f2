/* SPDX-License-Identifier: MIT */
/* The clock and link tables, the RAS files, KFD's properties, and v3d's statistics. */
#include "drivers/amdgpu/dpm.h"
#include "drivers/amdgpu/ras.h"
#include "drivers/soc/soc.h"
#include "linux/kfd.h"
#include "util/alloc.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(freep) char *text = xstrndup(size ? (const char *)data : "", size);
	const struct dpm_clock clock = dpm_parse_clock(text);
	struct kfd_node node;

	if (value_ok(&clock.lowest) && clock.lowest.number > clock.highest.number)
		abort();
	dpm_parse_link(text);
	ras_parse_counts(text);
	ras_parse_pages(text);
	kfd_parse_properties(text, &node);
	v3d_parse_busy(text, "render");
	rknpu_parse_load(text);
	return 0;
}
