/* SPDX-License-Identifier: MIT */
#include "snapshot/capture.h"

#include <ctype.h>
#include <inttypes.h>

#include "drivers/common/runtime-pm.h"
#include "drivers/driver.h"
#include "linux/answer.h"
#include "linux/discover.h"
#include "linux/helper.h"
#include "linux/kfd-profiler.h"
#include "linux/proc/descriptors.h"
#include "linux/proc/procfs.h"
#include "linux/snapshot-copy.h"
#include "linux/sysroot.h"
#include "live/kernel-log.h"
#include "util/text.h"

/* The rest of proc names the host and its users, or is of processes that never touch a GPU. */
static const char *const public_trees[] = {
	"/sys/", "/proc/driver/nvidia/", "/proc/rknpu/", "/proc/sys/dev/", "/proc/self/ns/",
};

static const char *const settings[] = {
	"/proc/sys/kernel/osrelease",
	"/proc/sys/kernel/perf_event_paranoid",
	"/proc/sys/dev/i915/perf_stream_paranoid",
	"/proc/sys/dev/xe/observation_paranoid",
	"/proc/driver/nvidia/params",
	"/sys/bus/event_source/devices",
	"/sys/bus/pci/drivers",
	"/sys/module/intel_rapl_msr",
};

void capture_path(const char *path, bool opening)
{
	if (strstr(path_basename(path), "serial"))
		return;
	/* Under WSL2 and gVisor, a node is all that tells of NVIDIA's GPUs. */
	if (!opening && text_after(path, "/dev/") &&
	    (faccessat(sysroot_fd(), path + !sysroot_is_live(), F_OK, 0) == 0 ||
	     answer_exists(path + 1)))
		snapshot_copy_write(PATHF(SYSROOT_ANSWERS "%s", path), "", 0);
	/* A driver may name a client by one of its threads. */
	if (!opening && text_after(path, "/proc/") && strstr(path, "/task/"))
		snapshot_copy_path(path, false);
	for (size_t i = 0; i < ARRAY_SIZE(public_trees); i++)
		if (text_after(path, public_trees[i]))
			snapshot_copy_path(path, opening);
}

struct capture {
	const struct gpu_list *gpu_list;
	const struct sample *sample;
};

/* With some drivers, reading the fdinfo of a sleeping GPU wakes the GPU. */
static bool may_read_fdinfo(const struct gpu_list *gpu_list, const char *node)
{
	for (size_t i = 0; i < gpu_list->n_entries; i++) {
		const struct gpu *gpu = &gpu_list->entries[i].gpu;
		char status[32];

		if (driver_for(gpu)->fdinfo_wakes &&
		    sysroot_read(PATHF("%s/power/runtime_status", gpu->path), status,
				 sizeof(status)) == 0 &&
		    runtime_pm_status_is_asleep(status) &&
		    (text_equal(node, PATHF("renderD%d", gpu->render)) ||
		     text_equal(node, PATHF("card%d", gpu->card)) ||
		     !sysroot_exists(PATHF("/sys/class/drm/%s", node))))
			return false;
	}
	return true;
}

/* Each link gets its node's usual path, which says nothing of a chroot or a container. */
static void capture_descriptors(const struct gpu_list *gpu_list, pid_t pid)
{
	AUTO(descriptors_free) struct descriptors descriptors = { 0 };

	descriptors_list(&descriptors, pid, false);
	for (size_t i = 0; i < descriptors.count; i++) {
		const struct descriptor *descriptor = &descriptors.list[i];
		char path[PATH_SIZE];

		node_path(path, descriptor->node);
		snapshot_copy_link(PATHF("/proc/%d/fd/%d", pid, descriptor->fd), path);
		if (descriptor->node.kind == NODE_ACCEL ||
		    (descriptor->node.kind & NODES_DRM &&
		     may_read_fdinfo(gpu_list, path_basename(path))))
			snapshot_copy_path(PATHF("/proc/%d/fdinfo/%d", pid, descriptor->fd), true);
	}
}

/* Where a unit such as jupyter-alice.service or code-server@alice.service has USER, or NULL. */
static const char *find_user(const char *part, size_t length, const char *user)
{
	const char *const end = part + length;

	if (!user[strspn(user, "0123456789")])
		return NULL;
	for (const char *at = part + 1; at < end; at++)
		if (strchr("-@_", at[-1]) && text_after(at, user) && at + strlen(user) <= end &&
		    !isalnum((unsigned char)at[strlen(user)]))
			return at;
	return NULL;
}

/* Slurm puts the name of the node before or after a word of its own. */
static void add_cgroup_part(struct buffer *out, const char *part, size_t length, const char *user)
{
	const char *const end = part + length;
	const char *slurmstepd = memmem(part, length, "_slurmstepd", strlen("_slurmstepd"));

	if (text_after(part, "slurm_")) {
		buffer_add_text(out, "slurm");
		return;
	}
	if (slurmstepd)
		part = slurmstepd + 1;
	for (const char *name; (name = find_user(part, (size_t)(end - part), user));
	     part = name + strlen(user))
		buffer_printf(out, "%.*suser", (int)(name - part), part);
	buffer_add(out, part, (size_t)(end - part));
}

static void capture_cgroup(pid_t pid, const char *user)
{
	AUTO(buffer_free) struct buffer out = { 0 };
	char text[32768];

	if (procfs_read(pid, "cgroup", text, sizeof(text)) <= 0)
		return;
	for (const char *part = text; *part;) {
		const size_t length = strcspn(part, "/\n");
		const size_t gap = strspn(part + length, "/\n");

		add_cgroup_part(&out, part, length, user);
		buffer_add(&out, part + length, gap);
		part += length + gap;
	}
	snapshot_copy_write(PATHF("/proc/%d/cgroup", pid), buffer_text(&out), out.length);
}

static void capture_process(const struct gpu_list *gpu_list, pid_t pid, const struct value *user)
{
	static const char *const files[] = { "stat", "comm", "status" };

	for (size_t i = 0; i < ARRAY_SIZE(files); i++)
		snapshot_copy_path(PATHF("/proc/%d/%s", pid, files[i]), true);
	if (value_ok(user))
		capture_cgroup(pid, user->text);
	capture_descriptors(gpu_list, pid);
}

/* A count of the clients that could be seen must not pass for the whole in the copy either. */
static void capture_partial_view(const struct gpu_list *gpu_list, const struct table *gpus)
{
	static const char mount[] = "1 1 0:1 / /proc rw - proc proc rw,hidepid=invisible\n";

	for (size_t i = 0; i < gpu_list->n_entries; i++) {
		const struct gpu_entry *entry = &gpu_list->entries[i];

		/* A library's refusal is among the answers. */
		if (table_row(gpus, entry->row)[GPU_CLIENTS].state == VALUE_DENIED &&
		    !(entry->reading && entry->reading->processes_state == VALUE_DENIED))
			snapshot_copy_write("/proc/self/mountinfo", mount, strlen(mount));
	}
}

/* What --let-sleep goes by, which a plain sample does not read. */
static void capture_sleep_settings(const struct gpu_list *gpu_list)
{
	sysroot_observe(capture_path);
	for (size_t i = 0; i < gpu_list->n_entries; i++) {
		struct device device = { .gpu = gpu_list->entries[i].gpu };

		if (gpu_list->entries[i].state == GPU_IS_ACTIVE)
			power_could_suspend(&device);
		device_close_files(&device);
	}
	sysroot_observe(NULL);
}

/* As in doctor, KFD is left alone while one of its GPUs sleeps or hangs. */
static void capture_kfd(const struct gpu_list *gpu_list)
{
	bool any = false;

	for (size_t i = 0; i < gpu_list->n_entries; i++) {
		if (!(driver_for(&gpu_list->entries[i].gpu)->client_nodes & NODE_KFD))
			continue;
		if (gpu_list->entries[i].state != GPU_IS_ACTIVE)
			return;
		any = true;
	}
	if (any)
		kfd_profiler_capture();
}

struct log_copy {
	struct kernel_log log;
	struct buffer records;
	int64_t n_records;
};

/* The numbers keep a gap only where the kernel had lost records. */
static void copy_record(void *context, const struct event *event, size_t length)
{
	struct log_copy *copy = context;
	/* A command line, or the host that built the driver, may follow what the pattern needed. */
	const size_t kept = event->kind == KIND_NO_ROW ? length : SIZE_MAX;

	buffer_printf(&copy->records, "3,%" PRId64 ",%" PRId64 ",-;",
		      copy->log.n_lost + copy->n_records++, event->uptime);
	for (size_t i = 0; i < kept && event->message[i]; i++) {
		const unsigned char byte = (unsigned char)event->message[i];

		buffer_printf(&copy->records,
			      byte < ' ' || byte > '~' || byte == '\\' ? "\\x%02x" : "%c", byte);
	}
	buffer_add_char(&copy->records, '\n');
}

/* Copies only the records that tell of events: the others have addresses, paths and serial numbers.
 */
static void capture_kernel_log(const struct gpu_list *gpu_list)
{
	struct log_copy copy = { .log.gpu_list = gpu_list };

	kernel_log_open(&copy.log);
	kernel_log_read(&copy.log, copy_record, &copy);
	if (!copy.log.error) {
		const char *boot = PATHF("%" PRId64 "\n", copy.log.boot_time);
		const char *uptime = PATHF("%" PRId64 ".00\n", copy.log.uptime / SECOND);

		if (copy.log.n_lost)
			buffer_printf(&copy.records, "6,%" PRId64 ",%" PRId64 ",-;\n",
				      copy.log.n_lost + copy.n_records, copy.log.uptime);
		snapshot_copy_write(KERNEL_LOG_PATH, buffer_text(&copy.records),
				    copy.records.length);
		snapshot_copy_write(KERNEL_LOG_BOOT_TIME, boot, strlen(boot));
		snapshot_copy_write(KERNEL_LOG_UPTIME, uptime, strlen(uptime));
	} else if (kernel_log_failure(&copy.log).state == VALUE_DENIED) {
		snapshot_copy_write(SYSROOT_ANSWERS KERNEL_LOG_PATH, "", 0);
	}
	kernel_log_close(&copy.log);
	buffer_free(&copy.records);
}

/* In the helper. Step 0 is the machine, the last KFD, and each of the others a client. */
static void capture_step(const void *context, const struct buffer *request,
			 UNUSED struct buffer *reply)
{
	const struct capture *capture = context;
	size_t step;

	memcpy(&step, request->data, sizeof(step));
	if (step > capture->sample->clients.n_rows) {
		capture_kfd(capture->gpu_list);
		return;
	}
	if (step == 0) {
		for (size_t i = 0; i < ARRAY_SIZE(settings); i++)
			snapshot_copy_path(settings[i], true);
		capture_partial_view(capture->gpu_list, &capture->sample->gpus);
		capture_sleep_settings(capture->gpu_list);
		capture_kernel_log(capture->gpu_list);
		return;
	}

	const struct value *row = table_row(&capture->sample->clients, step - 1);
	if (value_ok(&row[CLIENT_PID]) && !value_is_set(&row[CLIENT_FOREIGN]))
		capture_process(capture->gpu_list, (pid_t)row[CLIENT_PID].number,
				&row[CLIENT_USER]);
}

bool capture_rest(const struct gpu_list *gpu_list, const struct sample *sample, int64_t deadline)
{
	const struct capture capture = { gpu_list, sample };
	struct helper helper = { .handle = capture_step, .context = &capture };
	AUTO(buffer_free) struct buffer request = { 0 };
	AUTO(buffer_free) struct buffer reply = { 0 };
	int error = 0;

	/* All that a Mac gives is among the answers. */
	if (sysroot_is_mac())
		return true;
	/* After a step that hangs, the others would too, each for the whole deadline. */
	for (size_t step = 0; step <= sample->clients.n_rows + 1 && !error; step++) {
		buffer_truncate(&request, 0);
		buffer_add(&request, &step, sizeof(step));
		error = helper_call(&helper, &request, &reply, deadline);
	}
	helper_stop(&helper);
	return !error;
}
