/* SPDX-License-Identifier: MIT */
/* The permissions behind Intel's engine loads and power, and what its profilers need. */
#include <dlfcn.h>
#include <errno.h>
#include <inttypes.h>

#include "doctor/check.h"
#include "doctor/host.h"
#include "linux/sysroot.h"
#include "util/text.h"

#define PERF_PARANOID "/proc/sys/kernel/perf_event_paranoid"
#define PMU_DIRECTORY "/sys/bus/event_source/devices"
#define RAPL_COUNTER "/sys/class/powercap/intel-rapl:0/energy_uj"

/* At this level Debian's and Ubuntu's kernels no longer take CAP_PERFMON. */
#define ADMIN_ONLY_LEVEL 3

static bool perf_is_allowed(int64_t level)
{
	return level <= 0 || capability_held(CAP_SYS_ADMIN) ||
	       (level < ADMIN_ONLY_LEVEL && capability_held_for_perf());
}

/* In a snapshot the link may lead nowhere. */
static bool pmu_exists(const char *name)
{
	char link[PATH_SIZE];

	return sysroot_readlink(PATHF(PMU_DIRECTORY "/%s", name), link, sizeof(link)) != -ENOENT;
}

static bool has_pmu(const struct gpu *gpu, bool integrated)
{
	const struct pci_address *at = &gpu->address;

	return (integrated && pmu_exists(gpu->driver)) ||
	       pmu_exists(PATHF("%s_%04" PRIx32 "_%02x_%02x.%x", gpu->driver, at->domain, at->bus,
				at->device, at->function));
}

/* xe's counters would keep the GPU awake, so no permission makes gpuq open them then. */
static bool is_spared(const struct gpu *gpu)
{
	char control[16];

	return text_equal(gpu->driver, "xe") &&
	       sysroot_read(PATHF("%s/power/control", gpu->path), control, sizeof(control)) == 0 &&
	       text_equal(control, "auto");
}

static bool is_integrated(const struct check_input *input)
{
	return value_ok(&input->row[GPU_TYPE]) &&
	       text_equal(input->row[GPU_TYPE].text, "integrated");
}

void check_perf(const struct check_input *input, struct finding *finding)
{
	const struct gpu *gpu = &input->entry->gpu;
	int64_t level;

	if (sysroot_read_int(PERF_PARANOID, &level) < 0) {
		finding_set(finding, RESULT_UNKNOWN, "cannot read " PERF_PARANOID);
	} else if (!has_pmu(gpu, is_integrated(input))) {
		finding_set(finding, RESULT_WARNING,
			    "%s has no perf counters here, so util is only an upper bound",
			    gpu->driver);
		if (text_equal(gpu->driver, "xe"))
			finding_advise(finding,
				       "xe has them from Linux 6.15, except on virtual functions");
	} else if (is_spared(gpu)) {
		finding_set(
			finding, RESULT_OK,
			"the engines' counters are left closed so that the GPU can sleep; util is an upper bound, and the engines' loads are the clients'");
	} else if (perf_is_allowed(level)) {
		finding_set(finding, RESULT_OK, "the engines' perf counters may be read");
	} else {
		finding_set(finding, RESULT_WARNING,
			    "kernel.perf_event_paranoid is %" PRId64
			    ", so the engines' counters are closed and util is only an upper bound",
			    level);
		finding_advise(finding, "sysctl kernel.perf_event_paranoid=0, or %s",
			       WAY_TO(level < ADMIN_ONLY_LEVEL ? "PERFMON" : "SYS_ADMIN"));
	}
}

void check_rapl(const struct check_input *input, struct finding *finding)
{
	const int error = sysroot_access(RAPL_COUNTER, R_OK);
	int64_t level;

	if (!is_integrated(input))
		return;
	if (!error || value_ok(&input->row[GPU_POWER]) ||
	    (pmu_exists("power") && sysroot_read_int(PERF_PARANOID, &level) == 0 &&
	     perf_is_allowed(level))) {
		finding_set(finding, RESULT_OK, "RAPL's energy counters may be read");
	} else if (error == -ENOENT) {
		finding_set(finding, RESULT_WARNING,
			    "there are no RAPL counters to read, so power is missing");
		if (!sysroot_exists("/sys/module/intel_rapl_msr"))
			finding_advise(finding, "modprobe intel_rapl_msr");
		else if (host_is_container())
			finding_advise(finding,
				       "unmask /sys/devices/virtual/powercap for the container");
	} else {
		finding_set(finding, RESULT_WARNING,
			    "only root may read RAPL's energy counters, so power is missing");
		finding_advise(
			finding,
			"run as the host's root, or have a udev rule make /sys/class/powercap/*/energy_uj readable");
	}
}

/* Both settings exist when both modules are loaded, but only the bound driver's matters. */
void check_intel_profiler(const struct check_input *input, struct finding *finding)
{
	const char *driver = input->entry->gpu.driver;
	const char *setting =
		text_equal(driver, "xe") ? "observation_paranoid" : "perf_stream_paranoid";
	const char *path = PATHF("/proc/sys/dev/%s/%s", driver, setting);
	int64_t paranoid;

	if (sysroot_read_int(path, &paranoid) < 0) {
		finding_set(finding, RESULT_UNKNOWN,
			    "cannot read %s; the driver may have no counter streams", path);
	} else if (!paranoid) {
		finding_set(finding, RESULT_OK,
			    "dev.%s.%s is 0, so anyone may open counter streams", driver, setting);
	} else if (capability_held_for_perf()) {
		finding_set(finding, RESULT_OK,
			    "dev.%s.%s is %" PRId64 ", but this process is privileged", driver,
			    setting, paranoid);
	} else {
		finding_set(finding, RESULT_WARNING,
			    "dev.%s.%s is %" PRId64 ", so counter streams need privilege", driver,
			    setting, paranoid);
		finding_advise(finding, "sysctl dev.%s.%s=0, or %s", driver, setting,
			       WAY_TO("PERFMON"));
	}
}

/* Without these libraries, Intel's tracer fails and blames the setting above. */
void check_intel_libraries(UNUSED const struct check_input *input, struct finding *finding)
{
	static const struct {
		const char *file;
		const char *package;
	} libraries[] = {
		{ "libigdmd.so.1", "intel-metrics-discovery" },
		{ "libigdml.so.1", "intel-metrics-library" },
	};
	AUTO(buffer_free) struct buffer causes = { 0 };
	AUTO(buffer_free) struct buffer packages = { 0 };
	bool broken = false;

	for (size_t i = 0; i < ARRAY_SIZE(libraries); i++) {
		const char *file = libraries[i].file;

		if (dlopen(file, RTLD_LAZY | RTLD_LOCAL))
			continue;

		/* The loader names the file that it could not find, which may be a dependency. */
		const char *error = dlerror();
		buffer_printf(&causes, "%s%s ", causes.length ? "; " : "", file);
		if (text_after(error, file)) {
			buffer_add_text(&causes, "is not installed");
		} else {
			buffer_printf(&causes, "does not load (%s)", error);
			broken = true;
		}
		buffer_printf(&packages, " %s", libraries[i].package);
	}
	if (!causes.length) {
		finding_set(finding, RESULT_OK,
			    "the metrics libraries that profilers need are installed");
		return;
	}
	finding_set(finding, RESULT_WARNING, "profilers cannot collect metrics: %s", causes.data);
	finding_advise(finding, "%s%s", broken ? "reinstall, with their dependencies," : "install",
		       packages.data);
}
