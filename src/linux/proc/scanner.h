/* SPDX-License-Identifier: MIT */
/*
 * The scan of /proc. The main process calls scanner_scan(), and the rest of this folder runs in a
 * helper. There scan.c brings process-table.c up to date, and gives each process that may have
 * changed to a worker thread as a scan-task.c. A task reads descriptors.c, then fdinfo.c and
 * process-info.c, which uses cgroup.c; procfs.c serves them all. scan.c then packs the result.
 */
#pragma once

#include "linux/helper.h"
#include "linux/kfd.h"
#include "linux/proc/descriptors.h"
#include "linux/proc/fdinfo.h"
#include "linux/proc/process-info.h"
#include "linux/proc/procfs.h"

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

enum scan_depth {
	DEPTH_NONE,
	DEPTH_PROCESSES, /* who has the GPU's nodes open, and no more */
	DEPTH_FDINFO_IF_AWAKE, /* reading fdinfo would wake the GPU */
	DEPTH_FDINFO,
};

/* A GPU, in its place in the GPU list. */
struct scan_gpu {
	enum scan_depth depth;
	struct pci_address address;
	int card, render, accel;
};

enum scope {
	SCOPE_LISTED, /* the processes that a library lists */
	SCOPE_KNOWN, /* and the clients that the last scan found */
	SCOPE_ALL,
};

/* In both structures, everything before the arrays crosses between the processes as it is. */
struct scan_request {
	enum scope scope;
	unsigned int details; /* a mask of DETAIL_BITs */
	bool parents; /* keep parents up to date: a process can be orphaned without running */
	bool is_frugal; /* processes that do not run are looked at less often */
	bool other_users; /* find out hides_other_user */
	unsigned int other_nodes; /* kinds that matter besides DRM's; NODE_KFD adds ROCm */
	unsigned int epoch; /* changes with the set of GPUs */
	int64_t deadline;

	size_t n_gpus, n_listed, n_roots;
	const struct scan_gpu *gpus;
	const pid_t *listed;
	const pid_t *roots; /* these processes and their descendants are chosen */
};

/* One open descriptor. */
struct gpu_fd {
	struct descriptor descriptor;
	int gpu; /* the place of the node's GPU in the request, or -1 */
	enum value_state state; /* of INFO; unsupported if it was not asked for */
	int64_t time; /* when INFO was read */
	struct fdinfo info;
};

/* A process that holds a node, or that a library or KFD lists. */
struct scanned_process {
	pid_t pid;
	enum value_state access; /* to the descriptors: ok, denied or timeout */
	bool chosen;
	bool ours; /* gpuq itself */
	unsigned int nodes; /* the kinds of node held */
	struct process_stat stat;
	struct value cpu_time;
	int64_t time; /* when CPU_TIME was read */
	size_t first_gpu_fd, n_gpu_fds;
	struct value details[DETAIL_COUNT]; /* offsets are into the scan's text */
};

/* What KFD says of one process on one GPU or partition that the process may use. */
struct rocm_use {
	pid_t pid; /* in the initial namespace */
	bool has_queues;
	size_t node; /* among the scan's KFD nodes */
	int64_t pasid; /* 0 if unknown */
	struct value memory;
};

struct scan_result {
	int error; /* a negative errno if /proc could not be listed */
	struct proc_visibility visibility;
	int64_t cost; /* the CPU time that the scan took; 0 if unknown */
	size_t n_processes;
	size_t n_denied; /* processes that may hold any GPU, for all we know */
	bool hides_other_user; /* one of those belongs to another person, and not to the system */
	size_t n_stuck; /* the same, because they did not answer */
	pid_t stuck; /* any process that did not answer, or 0 */
	pid_t absent_root; /* a root that never existed, or 0 */

	size_t n_holders, n_gpu_fds, n_rocm, n_kfd_nodes, text_length;
	const struct scanned_process *holders; /* by pid */
	const struct gpu_fd *gpu_fds;
	const struct rocm_use *rocm;
	const struct kfd_node *kfd_nodes;
	const char *text;
};

/* Packing appends to OUT. What is unpacked points into IN; false means that IN is malformed. */
void scan_request_pack(const struct scan_request *request, struct buffer *out);
bool scan_request_unpack(struct scan_request *request, const struct buffer *in);
void scan_result_pack(const struct scan_result *result, struct buffer *out);
bool scan_result_unpack(struct scan_result *result, const struct buffer *in);

/* Whether there may be clients that the scan was not allowed to see. */
static inline bool scan_result_is_partial(const struct scan_result *result)
{
	return result->error || result->n_denied || result->visibility.namespaced ||
	       result->visibility.hidden;
}

const struct scanned_process *scan_result_find(const struct scan_result *result, pid_t pid);
/* Whether REQUEST asks who holds any GPU, and not just about listed processes. */
bool scan_request_has_gpus(const struct scan_request *request);
/* The place of the GPU that NODE belongs to, or -1. */
int scan_request_find_gpu(const struct scan_request *request, struct device_node node);

/* In the helper, by the platform's scan.c: scans, and appends the packed result to OUT. */
void scan_answer(const struct scan_request *request, struct buffer *out);

/* A zeroed struct has no helper yet. */
struct scanner {
	struct helper helper;
	struct buffer request, reply;
};

/*
 * Returns VALUE_OK and a RESULT that lasts until the next call. Otherwise RESULT is empty,
 * and the reason is timeout, or lost if no helper would stay alive.
 */
enum value_state scanner_scan(struct scanner *scanner, const struct scan_request *request,
			      struct scan_result *result);
void scanner_close(struct scanner *scanner);
