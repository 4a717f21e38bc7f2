/* SPDX-License-Identifier: MIT */
/* The headers that only macOS has. A build on stand-ins finds another file of this name first. */
#pragma once

#include <libproc.h>
#include <mach-o/dyld.h>
#include <mach/mach.h>
#include <mach/mach_time.h>
#include <sys/sysctl.h>
