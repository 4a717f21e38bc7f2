/* SPDX-License-Identifier: MIT */
/* As much of macOS's own headers as gpuq uses. The cross build checks it against the real ones. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#define CLOCK_UPTIME_RAW CLOCK_MONOTONIC_RAW
#define CTL_KERN 1
#define F_GETPATH 50
#define KERN_PROCARGS2 49
#define PROC_PIDPATHINFO_MAXSIZE 4096
#define PROC_PIDT_SHORTBSDINFO 13
#define RUSAGE_INFO_V0 0
#define mach_task_self() 0x203U
#define fcntl(fd, command, argument) standin_fcntl(fd, command, (intptr_t)(argument))

struct proc_bsdshortinfo {
	uint32_t pbsi_ppid;
	char pbsi_comm[16];
	uid_t pbsi_uid;
};

struct rusage_info_v0 {
	uint64_t ri_user_time, ri_system_time, ri_proc_start_abstime;
};

typedef void *rusage_info_t;
typedef struct {
	uint32_t numer, denom;
} mach_timebase_info_data_t;

/* NOLINTNEXTLINE(bugprone-reserved-identifier) */
int _NSGetExecutablePath(char *path, uint32_t *size);
int mach_timebase_info(mach_timebase_info_data_t *tick);
int proc_pid_rusage(int pid, int flavor, rusage_info_t *usage);
int proc_pidinfo(int pid, int flavor, uint64_t argument, void *info, int size);
int proc_pidpath(int pid, void *path, uint32_t size);
int pthread_threadid_np(void *thread, uint64_t *id);
int standin_fcntl(int fd, int command, intptr_t argument);
int sysctl(int *name, unsigned int length, void *value, size_t *size, void *new, size_t new_size);
int sysctlbyname(const char *name, void *value, size_t *size, void *new, size_t new_size);
