/* SPDX-License-Identifier: MIT */
#pragma once

/* Asks KFD for its profiler ioctl, so that the snapshot being taken has the answer. May block. */
void amd_profiler_capture(void);
