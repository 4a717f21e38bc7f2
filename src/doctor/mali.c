/* SPDX-License-Identifier: MIT */
/* Mali's drivers count the time of jobs only when told to. */
#include "doctor/check.h"
#include "util/text.h"

void check_mali_profiling(const struct exam *exam, struct verdict *verdict)
{
	const struct gpu *gpu = &exam->member->gpu;
	const char *path = PATHF("%s/profiling", gpu->path);
	int64_t setting;

	if (sysroot_read_int(path, &setting) < 0)
		return;
	if (setting) {
		verdict_set(verdict, RESULT_OK, "the driver counts its clients' work");
		return;
	}
	verdict_set(verdict, RESULT_WARNING, "profiling is off, so the driver gives no load");
	/* panthor's is a mask: cycles and time. */
	verdict_advise(verdict, "echo %d >%s", text_equal(gpu->driver, "panthor") ? 3 : 1, path);
}
