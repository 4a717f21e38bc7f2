/* SPDX-License-Identifier: MIT */
/* Mali's drivers count the time of jobs only when told to. */
#include "doctor/check.h"
#include "linux/sysroot.h"
#include "util/text.h"

void check_mali_profiling(const struct check_input *input, struct finding *finding)
{
	const struct gpu *gpu = &input->entry->gpu;
	const char *path = PATHF("%s/profiling", gpu->path);
	int64_t setting;

	if (sysroot_read_int(path, &setting) < 0)
		return;
	if (setting) {
		finding_set(finding, RESULT_OK, "the driver counts its clients' work");
		return;
	}
	finding_set(finding, RESULT_WARNING, "profiling is off, so the driver gives no load");
	/* panthor's is a mask: cycles and time. */
	finding_advise(finding, "echo %d >%s", text_equal(gpu->driver, "panthor") ? 3 : 1, path);
}
