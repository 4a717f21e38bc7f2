/* SPDX-License-Identifier: MIT */
/* What kernels do differently. configure links either linux/platform.c or darwin/platform.c. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <sys/types.h>
#include <time.h>

extern const struct platform {
	bool is_mac;
	clockid_t awake_clock; /* stops while the machine sleeps */
	clockid_t boot_clock; /* goes on */
} platform;

/* Called first. Does not return in a process that was executed as a helper. */
void platform_start(int argc, char **argv);
bool platform_has_apple_gpu(void);
/* The real path of this program, to be freed; or NULL. */
char *platform_own_path(void);
/* A path by which FD's file can be opened anew, to be freed; or NULL. */
char *platform_descriptor_path(int fd);
/* The file behind a HANDLE of dlopen()'s, or NULL. */
const char *platform_library_path(void *handle);

/* Two connected sockets, closed at exec, that may or may not keep messages apart. 0 or -1. */
int platform_socket_pair(int ends[2]);
/* Sees to it that a send with MSG_DONTWAIT never waits. Other calls may then not wait either. */
void platform_allow_dontwait(int socket);
/* Returns false if the descriptors must be closed one by one. */
bool platform_close_range(unsigned int first, unsigned int last);

/* Makes this helper end with its parent, whatever it is doing then. */
void platform_die_with_parent(void);
/* A descriptor that is readable once the process has ended, or -1. */
int platform_watch_process(pid_t pid);
/* Tells this thread from all others that are running, in any process. */
long platform_thread_id(void);
/* Whether a SIGINT or SIGQUIT came from the terminal's keys. Safe in a signal handler. */
bool platform_signal_is_from_keys(const siginfo_t *info);
void platform_forbid_core_dump(void);
void platform_use_one_arena(void);

enum filesystem { FILESYSTEM_OTHER, FILESYSTEM_SYSFS, FILESYSTEM_PROCFS };
enum filesystem platform_filesystem(int fd);
/* A descriptor that never blocks, and is readable after a write to PATH; or -1. */
int platform_watch_file(const char *path);
/* Gives back the storage of a file's first LENGTH bytes, if it can. */
void platform_punch_hole(int fd, off_t length);
