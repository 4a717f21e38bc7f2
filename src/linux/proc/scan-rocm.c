/* SPDX-License-Identifier: MIT */
#include "linux/proc/scan-rocm.h"

#include "util/alloc.h"
#include "util/clock.h"
#include "util/parse.h"

#define KFD_PROCESSES KFD_DIRECTORY "/proc"
/* Repartitioning a GPU renumbers its nodes, and nothing tells us. */
#define TOPOLOGY_LIFE (10 * SECOND)

static void note_queues(const struct rocm *rocm, pid_t pid, size_t first_use)
{
	AUTO(closedirp) DIR *dir = sysroot_opendir(PATHF(KFD_PROCESSES "/%d/queues", pid));

	for (const struct dirent *entry; dir && (entry = readdir(dir));) {
		const int queue = parse_numbered_name(entry->d_name, "");
		int64_t gpu_id;

		if (queue < 0 ||
		    sysroot_read_int(PATHF(KFD_PROCESSES "/%d/queues/%d/gpuid", pid, queue),
				     &gpu_id) < 0)
			continue;
		for (struct rocm_use *use = rocm->uses + first_use; use < rocm->uses + rocm->n_uses;
		     use++)
			use->has_queues |= rocm->topology.nodes[use->node].gpu_id == gpu_id;
	}
}

static struct value read_memory(pid_t pid, uint32_t gpu_id)
{
	int64_t bytes;
	const int error = sysroot_read_int(PATHF(KFD_PROCESSES "/%d/vram_%u", pid, gpu_id), &bytes);

	if (error)
		return value_missing(procfs_reason(error));
	return bytes < 0 || bytes > MEMORY_LIMIT ? value_missing(VALUE_INVALID)
						 : value_number(bytes);
}

static void read_process(struct rocm *rocm, pid_t pid)
{
	const size_t first_use = rocm->n_uses, n_nodes = rocm->topology.n_nodes;
	int64_t pasid = 0;

	sysroot_read_int(PATHF(KFD_PROCESSES "/%d/pasid", pid), &pasid);
	rocm->uses =
		xreserve(rocm->uses, &rocm->capacity, first_use + n_nodes, sizeof(*rocm->uses));
	for (size_t node = 0; node < n_nodes; node++)
		rocm->uses[rocm->n_uses++] = (struct rocm_use){
			.pid = pid,
			.node = node,
			.pasid = pasid,
			.memory = read_memory(pid, rocm->topology.nodes[node].gpu_id),
		};
	note_queues(rocm, pid, first_use);
}

void rocm_read(struct rocm *rocm, const struct scan_request *scan_request)
{
	const int64_t now = clock_monotonic();

	rocm->n_uses = 0;
	if (!(scan_request->other_nodes & NODE_KFD))
		return;
	if (rocm->epoch != scan_request->epoch || now >= rocm->topology_expires) {
		kfd_topology_free(&rocm->topology);
		kfd_topology_read(&rocm->topology);
		rocm->epoch = scan_request->epoch;
		rocm->topology_expires = now + TOPOLOGY_LIFE;
	}

	AUTO(closedirp) DIR *dir = rocm->topology.n_nodes ? sysroot_opendir(KFD_PROCESSES) : NULL;
	for (const struct dirent *entry; dir && (entry = readdir(dir));) {
		const pid_t pid = parse_numbered_name(entry->d_name, "");

		if (pid > 0)
			read_process(rocm, pid);
	}
}
