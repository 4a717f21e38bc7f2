/* SPDX-License-Identifier: MIT */
/* Whether NVML works, and whether NVIDIA's counters are open to this user. */
#include <inttypes.h>

#include "doctor/check.h"
#include "doctor/host.h"
#include "drivers/nvml/abi.h"
#include "drivers/nvml/install.h"
#include "drivers/nvml/library.h"
#include "util/text.h"

#define PARAMS "/proc/driver/nvidia/params"
#define UNRESTRICTED "NVreg_RestrictProfilingToAdminUsers"

static void explain_absence(const struct nvml_install *install, struct finding *finding)
{
	finding_set(finding, RESULT_FAULT, "NVML cannot be loaded: %s", install->error);
	if (nvml_named_library())
		finding_advise(finding,
			       "set GPUQ_NVML to the driver's " NVML_SONAME ", or unset it");
	else if (host_is_container())
		finding_advise(
			finding,
			"start the container with --gpus all and the driver capability utility");
	else
		finding_advise(finding,
			       "install the package of NVIDIA's driver that has " NVML_SONAME);
}

static void explain_mismatch(const struct nvml_install *install, struct finding *finding)
{
	char module[NVML_VERSION_SIZE];
	const bool known = nvml_module_version(module);

	finding_set(finding, RESULT_FAULT,
		    "version mismatch: NVML is %s, but the loaded module is %s",
		    install->version[0] ? install->version : install->path,
		    known ? module : "another version");
	if (host_is_container() ||
	    (known && install->version[0] && strverscmp(install->version, module) < 0))
		finding_advise(finding, "use the module's own NVML instead of %s", install->path);
	else
		finding_advise(finding,
			       "reboot, or reload the nvidia modules, to finish the upgrade");
}

static bool is_withheld(int64_t code)
{
	return code == NV_ERROR_NOT_FOUND || nvml_code_reason((int)code) == VALUE_DENIED;
}

static void judge(const struct check_input *input, const struct nvml_install *install,
		  struct finding *finding)
{
	const struct value *start = &input->row[GPU_NVML_START_ERROR];
	const struct value *handle = &input->row[GPU_NVML_HANDLE_ERROR];
	const struct reading *reading = input->entry->reading;
	const char *note = reading ? reading_text(reading, reading->note) : NULL;

	if (install->is_stub) {
		finding_set(finding, RESULT_FAULT,
			    "%s is the CUDA toolkit's stub of NVML, which reads nothing",
			    install->path);
		finding_advise(
			finding,
			nvml_named_library()
				? "set GPUQ_NVML to the driver's " NVML_SONAME
				: "take the stub's directory out of LD_LIBRARY_PATH and ld.so.conf");
	} else if (value_ok(start) && start->number == NV_ERROR_LIB_RM_VERSION_MISMATCH) {
		explain_mismatch(install, finding);
	} else if (value_ok(start)) {
		finding_set(
			finding, RESULT_FAULT, "%s",
			note ?: PATHF("NVML failed to start with error %" PRId64, start->number));
	} else if (value_ok(handle) && is_withheld(handle->number)) {
		finding_set(finding, RESULT_WARNING,
			    "NVML works, but does not show this GPU to this process");
		finding_advise(finding, "ask for this GPU when starting the container or job");
	} else if (value_ok(handle) && input->entry->state != GPU_IS_LOST) {
		finding_set(finding, RESULT_FAULT,
			    "NVML started, but does not give this GPU (error %" PRId64 ": %s)",
			    handle->number, nvml_code_text((int)handle->number));
	} else if (!finding_unless_active(finding, input)) {
		finding_set(finding, RESULT_OK, "%s works", install->path);
	}
}

void check_nvml(const struct check_input *input, struct finding *finding)
{
	struct nvml_install install;

	if (!nvml_may_load()) {
		finding_set(finding, RESULT_UNKNOWN,
			    "under a sysroot, NVML is loaded only if GPUQ_NVML names it");
		return;
	}
	if (input->entry->state == GPU_IS_ASLEEP || input->entry->state == GPU_IS_TIMEOUT)
		finding_unless_active(finding, input);
	else if (nvml_install_find(&install))
		judge(input, &install, finding);
	else
		explain_absence(&install, finding);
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

void check_nvidia_profiler(UNUSED const struct check_input *input, struct finding *finding)
{
	const int restricted = counters_are_restricted();
	char file[PATH_SIZE];

	if (restricted < 0) {
		finding_set(finding, RESULT_UNKNOWN,
			    PARAMS " does not say who may use the counters");
	} else if (!restricted) {
		finding_set(finding, RESULT_OK, "the counters are open to all users");
	} else if (capability_held(CAP_SYS_ADMIN)) {
		finding_set(
			finding, RESULT_OK,
			"the counters are restricted to administrators, and this process is one");
	} else if (find_option(file)) {
		finding_set(
			finding, RESULT_WARNING,
			"the counters are restricted to administrators: %s opens them, but the module was loaded without it",
			file);
		finding_advise(finding, "rebuild the initramfs and reboot");
	} else {
		finding_set(finding, RESULT_WARNING,
			    "the counters are restricted to administrators");
		finding_advise(finding,
			       "%s, or put \"options nvidia " UNRESTRICTED
			       "=0\" in the host's /etc/modprobe.d and reboot",
			       WAY_TO("SYS_ADMIN"));
	}
}
