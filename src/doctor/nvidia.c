/* SPDX-License-Identifier: MIT */
/* Whether NVML works, and whether NVIDIA's counters are open to this user. */
#include <inttypes.h>
#include <linux/capability.h>

#include "doctor/check.h"
#include "doctor/host.h"
#include "drivers/nvml/abi.h"
#include "drivers/nvml/install.h"
#include "drivers/nvml/library.h"
#include "util/text.h"

#define PARAMS "/proc/driver/nvidia/params"
#define UNRESTRICTED "NVreg_RestrictProfilingToAdminUsers"

static void explain_absence(const struct nvml_install *install, struct verdict *verdict)
{
	verdict_set(verdict, RESULT_FAULT, "NVML cannot be loaded: %s", install->error);
	if (nvml_named_library())
		verdict_advise(verdict,
			       "set GPUQ_NVML to the driver's " NVML_SONAME ", or unset it");
	else if (host_is_container())
		verdict_advise(
			verdict,
			"start the container with --gpus all and the driver capability utility");
	else
		verdict_advise(verdict,
			       "install the package of NVIDIA's driver that has " NVML_SONAME);
}

static void explain_mismatch(const struct nvml_install *install, struct verdict *verdict)
{
	char module[NVML_VERSION_SIZE];
	const bool known = nvml_module_version(module);

	verdict_set(verdict, RESULT_FAULT,
		    "version mismatch: NVML is %s, but the loaded module is %s",
		    install->version[0] ? install->version : install->path,
		    known ? module : "another version");
	if (host_is_container() ||
	    (known && install->version[0] && strverscmp(install->version, module) < 0))
		verdict_advise(verdict, "use the module's own NVML instead of %s", install->path);
	else
		verdict_advise(verdict,
			       "reboot, or reload the nvidia modules, to finish the upgrade");
}

static bool is_withheld(int64_t code)
{
	return code == NV_ERROR_NOT_FOUND || nvml_code_reason((int)code) == VALUE_DENIED;
}

static void judge(const struct exam *exam, const struct nvml_install *install,
		  struct verdict *verdict)
{
	const struct value *start = &exam->row[GPU_NVML_START_ERROR];
	const struct value *handle = &exam->row[GPU_NVML_HANDLE_ERROR];
	const struct reading *reading = exam->member->reading;
	const char *note = reading ? reading_text(reading, reading->note) : NULL;

	if (install->is_stub) {
		verdict_set(verdict, RESULT_FAULT,
			    "%s is the CUDA toolkit's stub of NVML, which reads nothing",
			    install->path);
		verdict_advise(
			verdict,
			nvml_named_library()
				? "set GPUQ_NVML to the driver's " NVML_SONAME
				: "take the stub's directory out of LD_LIBRARY_PATH and ld.so.conf");
	} else if (value_ok(start) && start->number == NV_ERROR_LIB_RM_VERSION_MISMATCH) {
		explain_mismatch(install, verdict);
	} else if (value_ok(start)) {
		verdict_set(
			verdict, RESULT_FAULT, "%s",
			note ?: PATHF("NVML failed to start with error %" PRId64, start->number));
	} else if (value_ok(handle) && is_withheld(handle->number)) {
		verdict_set(verdict, RESULT_WARNING,
			    "NVML works, but does not show this GPU to this process");
		verdict_advise(verdict, "ask for this GPU when starting the container or job");
	} else if (value_ok(handle) && exam->member->state != GPU_IS_LOST) {
		verdict_set(verdict, RESULT_FAULT,
			    "NVML started, but does not give this GPU (error %" PRId64 ": %s)",
			    handle->number, nvml_code_text((int)handle->number));
	} else if (!verdict_unless_active(verdict, exam)) {
		verdict_set(verdict, RESULT_OK, "%s works", install->path);
	}
}

void check_nvml(const struct exam *exam, struct verdict *verdict)
{
	struct nvml_install install;

	if (!nvml_may_load()) {
		verdict_set(verdict, RESULT_UNKNOWN,
			    "under a sysroot, NVML is loaded only if GPUQ_NVML names it");
		return;
	}
	if (exam->member->state == GPU_IS_ASLEEP || exam->member->state == GPU_IS_TIMEOUT)
		verdict_unless_active(verdict, exam);
	else if (nvml_install_find(&install))
		judge(exam, &install, verdict);
	else
		explain_absence(&install, verdict);
}

/* 1 or 0, or -1 if the module does not say. */
static int counters_are_restricted(void)
{
	AUTO(fclosep) FILE *params = host_open(PARAMS);
	AUTO(freep) char *line = NULL;
	size_t size = 0;

	while (params && getline(&line, &size, params) > 0) {
		const char *setting = text_after(line, "RmProfilingAdminOnly: ");

		if (setting)
			return *setting != '0';
	}
	return -1;
}

/* Debian's packages call the module nvidia-current. */
static bool find_option(char file[PATH_SIZE])
{
	return host_modprobe_has("options", "nvidia", UNRESTRICTED "=0", file) ||
	       host_modprobe_has("options", "nvidia-current", UNRESTRICTED "=0", file);
}

void check_nvidia_profiler(UNUSED const struct exam *exam, struct verdict *verdict)
{
	const int restricted = counters_are_restricted();
	char file[PATH_SIZE];

	if (restricted < 0) {
		verdict_set(verdict, RESULT_UNKNOWN,
			    PARAMS " does not say who may use the counters");
	} else if (!restricted) {
		verdict_set(verdict, RESULT_OK, "the counters are open to all users");
	} else if (host_grants(CAP_SYS_ADMIN)) {
		verdict_set(
			verdict, RESULT_OK,
			"the counters are restricted to administrators, and this process is one");
	} else if (find_option(file)) {
		verdict_set(
			verdict, RESULT_WARNING,
			"the counters are restricted to administrators: %s opens them, but the module was loaded without it",
			file);
		verdict_advise(verdict, "rebuild the initramfs and reboot");
	} else {
		verdict_set(verdict, RESULT_WARNING,
			    "the counters are restricted to administrators");
		verdict_advise(verdict,
			       "%s, or put \"options nvidia " UNRESTRICTED
			       "=0\" in the host's /etc/modprobe.d and reboot",
			       WAY_TO("SYS_ADMIN"));
	}
}
