/* SPDX-License-Identifier: MIT */
/* Whether this user could open a GPU's device nodes. None is opened: that would wake the GPU. */
#include <errno.h>
#include <grp.h>
#include <pwd.h>
#include <sys/stat.h>

#include "doctor/check.h"
#include "doctor/host.h"
#include "linux/kfd.h"
#include "linux/proc/descriptors.h"
#include "linux/sysroot.h"
#include "util/text.h"

#define READ_WRITE (S_IRGRP | S_IWGRP)
#define NVIDIA_CONTROL "/dev/nvidiactl"

/* The machine that a sysroot shows has other groups than this one. */
static const struct group *find_group(gid_t gid)
{
	AUTO(fclosep) FILE *file = sysroot_is_live() ? NULL : host_open("/etc/group");
	const struct group *group = NULL;

	if (sysroot_is_live())
		return getgrgid(gid);
	while (file && (group = fgetgrent(file)) && group->gr_gid != gid)
		;
	return group;
}

static bool lists_user(const struct group *group, const char *user)
{
	for (char *const *entry = group->gr_mem; *entry; entry++)
		if (text_equal(*entry, user))
			return true;
	return false;
}

static void explain_refusal(const char *path, const struct stat *node, struct finding *finding)
{
	const struct passwd *account = getpwuid(geteuid());
	const char *user = account ? account->pw_name : "$USER";
	const struct group *group = find_group(node->st_gid);
	const unsigned int gid = node->st_gid, mode = node->st_mode & ACCESSPERMS;

	if ((mode & READ_WRITE) != READ_WRITE || gid == 0) {
		finding_set(finding, RESULT_FAULT,
			    "%s has mode %04o and group %s, which admits no ordinary user", path,
			    mode, group ? group->gr_name : PATHF("%u", gid));
		finding_advise(
			finding,
			text_after(path, "/dev/nvidia")
				? "look at the nvidia module's options NVreg_DeviceFileMode and NVreg_DeviceFileGID"
				: "have a udev rule give it mode 0660 and the group render");
	} else if (gid == getegid() || group_member(gid)) {
		finding_set(finding, RESULT_FAULT,
			    "%s is refused although this process has its group", path);
		finding_advise(finding,
			       "look at its owner and ACL, and at the SELinux or AppArmor policy");
	} else if (!group || host_is_container()) {
		finding_set(finding, RESULT_FAULT,
			    "%s belongs to group %u, which this process lacks", path, gid);
		finding_advise(finding,
			       "give the process that group; for a container, --group-add %u", gid);
	} else if (lists_user(group, user)) {
		finding_set(finding, RESULT_FAULT,
			    "%s belongs to group %s, which %s joined after this login", path,
			    group->gr_name, user);
		finding_advise(finding, "log in again");
	} else {
		finding_set(finding, RESULT_FAULT, "%s belongs to group %s, which %s is not in",
			    path, group->gr_name, user);
		finding_advise(finding, "usermod -aG %s %s, and log in again", group->gr_name,
			       user);
	}
}

static void explain_absence(const char *path, struct finding *finding)
{
	const bool is_nvidia = text_after(path, "/dev/nvidia");

	if (host_is_container()) {
		/* sysfs shows all of the host's GPUs to one that was meant to get only some. */
		const bool has_others = sysroot_exists(is_nvidia ? NVIDIA_CONTROL : "/dev/dri");

		finding_set(finding, has_others ? RESULT_WARNING : RESULT_FAULT,
			    "this container was not given %s", path);
		finding_advise(finding, "start it with %s",
			       is_nvidia ? "--gpus all" : PATHF("--device %s", path));
	} else {
		finding_set(finding, RESULT_FAULT,
			    "%s does not exist, although the driver is bound", path);
		finding_advise(
			finding,
			is_nvidia ? "run nvidia-modprobe -c 0, or start nvidia-persistenced"
				  : "mount devtmpfs at /dev, or pass the node into this sandbox");
	}
}

/* A snapshot has no device nodes, but may have the kernel's log among them. */
static bool sysroot_has_nodes(void)
{
	AUTO(closedirp) DIR *dir = sysroot_opendir("/dev");

	for (const struct dirent *entry; dir && (entry = readdir(dir));)
		if (entry->d_name[0] != '.' && !text_equal(entry->d_name, "kmsg"))
			return true;
	return false;
}

static void examine(const char *path, struct finding *finding)
{
	const int error = sysroot_access(path, R_OK | W_OK);
	struct stat node;

	if (!error) {
		finding_set(finding, RESULT_OK, "%s can be opened", path);
	} else if (error == -ENOENT && !sysroot_is_live() && !sysroot_has_nodes()) {
		finding_set(finding, RESULT_UNKNOWN, "the sysroot has no device nodes");
	} else if (error == -ENOENT) {
		explain_absence(path, finding);
	} else if (error == -EPERM) {
		finding_set(finding,
			    text_equal(path, NVIDIA_CONTROL) ? RESULT_FAULT : RESULT_WARNING,
			    "the device cgroup forbids %s", path);
		finding_advise(finding,
			       "ask for this GPU when starting the container, job or unit");
	} else if (error == -EACCES &&
		   fstatat(sysroot_fd(), path + !sysroot_is_live(), &node, 0) == 0) {
		explain_refusal(path, &node, finding);
	} else {
		finding_set(finding, RESULT_FAULT, "cannot use %s: %s", path, strerror(-error));
	}
}

void check_node(const struct check_input *input, struct finding *finding)
{
	const struct gpu *gpu = &input->entry->gpu;
	const struct value *minor = &input->row[GPU_MINOR];

	if (!gpu->path[0])
		return;
	if (text_equal(gpu->driver, "nvidia")) {
		examine(NVIDIA_CONTROL, finding);
		if (finding->result == RESULT_OK && value_ok(minor))
			examine(PATHF("/dev/nvidia%d", (int)minor->number), finding);
	} else if (gpu->render >= 0) {
		examine(PATHF("/dev/dri/renderD%d", gpu->render), finding);
	} else if (gpu->accel >= 0) {
		examine(PATHF("/dev/accel/accel%d", gpu->accel), finding);
	} else if (node_of_soc_driver(gpu->driver).kind) {
		char path[PATH_SIZE];

		/* The name varies between releases of such a driver, so its absence is no fault. */
		node_path(path, node_of_soc_driver(gpu->driver));
		if (sysroot_exists(path))
			examine(path, finding);
	}
}

void check_kfd_node(UNUSED const struct check_input *input, struct finding *finding)
{
	if (!sysroot_exists(KFD_DIRECTORY))
		return;
	examine("/dev/kfd", finding);
	/* Only ROCm needs /dev/kfd. */
	finding->result = MIN(finding->result, RESULT_WARNING);
}
