/* SPDX-License-Identifier: MIT */
/* Whether a GPU has a driver, and one that is new enough. */
#include "doctor/check.h"
#include "doctor/host.h"
#include "drivers/common/identity.h"
#include "linux/sysroot.h"
#include "live/health-rules.h"
#include "util/text.h"

#define PCI_CLASS_ACCELERATOR 0x1200

/*
 * The module that should drive the GPU, or NULL. radeon and nouveau are left out, since the
 * vendors' packages blacklist them on purpose.
 */
static const char *usual_module(const struct gpu *gpu)
{
	/* The high byte of the device ids from Lunar Lake and Battlemage on. */
	static const uint8_t xe_only[] = { 0x64, 0x67, 0xb0, 0xd7, 0xe2, 0xfd };

	if (gpu->vendor_id == VENDOR_AMD)
		return "amdgpu";
	if (gpu->vendor_id == VENDOR_NVIDIA)
		return "nvidia";
	if (gpu->vendor_id != VENDOR_INTEL)
		return NULL;
	if (gpu->pci_class >> 8 == PCI_CLASS_ACCELERATOR)
		return "intel_vpu";
	return memchr(xe_only, gpu->device_id >> 8, sizeof(xe_only)) ? "xe" : "i915";
}

static bool is_loaded(const char *driver)
{
	return sysroot_exists(PATHF("/sys/bus/pci/drivers/%s", driver));
}

static bool blame_override(const struct gpu *gpu, struct finding *finding)
{
	const char *path = PATHF("%s/driver_override", gpu->path);
	char driver[64];

	if (sysroot_read(path, driver, sizeof(driver)) < 0 || !driver[0] ||
	    text_equal(driver, "(null)"))
		return false;
	finding_set(finding, RESULT_FAULT, "no driver is bound: driver_override reserves it for %s",
		    driver);
	finding_advise(finding, "%s; to give it to its own driver, first: echo >%s",
		       is_loaded(driver) ? PATHF("echo %s >/sys/bus/pci/drivers_probe",
						 path_basename(gpu->path))
					 : PATHF("modprobe %s", driver),
		       path);
	return true;
}

static bool blame_modeset(const char *module, struct finding *finding)
{
	const char *key = PATHF("%s.modeset", module);
	const char *word = host_booted_with("nomodeset", NULL) ? "nomodeset"
			   : host_booted_with(key, "0")	       ? PATHF("%s=0", key)
							       : NULL;

	/* These drivers bind regardless. */
	if (!word || text_equal(module, "nvidia") || text_equal(module, "intel_vpu"))
		return false;
	finding_set(finding, RESULT_FAULT, "no driver is bound: the kernel was started with %s",
		    word);
	finding_advise(finding, "remove %s from the kernel's command line", word);
	return true;
}

static bool blame_probe(const char *module, struct finding *finding)
{
	if (!is_loaded(module))
		return false;
	finding_set(finding, RESULT_FAULT,
		    "no driver is bound: %s is loaded, but did not take this GPU", module);
	finding_advise(
		finding,
		"look in the kernel log for missing firmware or a GPU newer than the driver: dmesg | grep -i %s",
		module);
	return true;
}

static bool blame_blacklist(const char *module, struct finding *finding)
{
	char place[PATH_SIZE] = "the kernel's command line";

	if (!host_booted_with("modprobe.blacklist", module) &&
	    !host_booted_with("module_blacklist", module) &&
	    !host_modprobe_has("blacklist", module, NULL, place))
		return false;
	finding_set(finding, RESULT_FAULT, "no driver is bound: %s is blacklisted in %s", module,
		    place);
	finding_advise(finding, "remove that entry, rebuild the initramfs and reboot");
	return true;
}

static void explain_unbound(const struct gpu *gpu, struct finding *finding)
{
	const char *module = usual_module(gpu);

	if (blame_override(gpu, finding))
		return;
	if (!module) {
		finding_set(finding, RESULT_FAULT, "no driver is bound");
	} else if (!blame_modeset(module, finding) && !blame_probe(module, finding) &&
		   !blame_blacklist(module, finding)) {
		finding_set(finding, RESULT_FAULT, "no driver is bound: %s is not loaded", module);
		finding_advise(finding, "install the driver if need be, and load it: modprobe %s",
			       module);
	}
}

void check_driver(const struct check_input *input, struct finding *finding)
{
	const struct gpu *gpu = &input->entry->gpu;
	const struct value *version = &input->row[GPU_DRIVER_VERSION];

	if (!gpu->driver[0]) {
		explain_unbound(gpu, finding);
	} else if (health_is_passed_through(input->row)) {
		finding_set(finding, RESULT_WARNING,
			    "bound to %s for passthrough, so this machine cannot read it",
			    gpu->driver);
		finding_advise(finding, "run gpuq in the guest, or bind the GPU to its own driver");
	} else {
		finding_set(finding, RESULT_OK, "bound to %s%s%s", gpu->driver,
			    value_ok(version) ? " " : "", value_ok(version) ? version->text : "");
	}
}

void check_readings(const struct check_input *input, struct finding *finding)
{
	if (text_equal(input->entry->gpu.driver, "asahi"))
		finding_set(
			finding, RESULT_WARNING,
			"the asahi driver gives no readings: no load, memory, power, temperature or current clock");
}

/* When mainline Linux began to give a field for cards. In order, for each driver. */
static const struct arrival {
	char driver[8];
	enum gpu_field field;
	char release[8];
} arrivals[] = {
	{ "amdgpu", GPU_MEM_USED, "5.2" }, { "i915", GPU_POWER, "6.2" },
	{ "i915", GPU_FAN_RPM, "6.12" },   { "i915", GPU_TEMP, "6.13" },
	{ "xe", GPU_TEMP, "6.15" },	   { "xe", GPU_FAN_RPM, "6.16" },
};

/* Drivers are backported, so the kernel's age is blamed only for a field that is really absent. */
void check_kernel(const struct check_input *input, struct finding *finding)
{
	const struct value *type = &input->row[GPU_TYPE];
	AUTO(buffer_free) struct buffer missing = { 0 };
	const char *needed = NULL;
	char release[128];

	if (!value_ok(type) || !text_equal(type->text, "discrete") ||
	    sysroot_read(KERNEL_RELEASE, release, sizeof(release)) < 0 || !release[0])
		return;
	for (const struct arrival *a = arrivals; a < arrivals + ARRAY_SIZE(arrivals); a++) {
		if (!text_equal(a->driver, input->entry->gpu.driver) ||
		    input->row[a->field].state != VALUE_UNSUPPORTED ||
		    strverscmp(release, a->release) >= 0)
			continue;
		buffer_printf(&missing, "%s%s (from %s)", needed ? ", " : "",
			      gpu_schema()->fields[a->field].name, a->release);
		needed = a->release;
	}
	if (!needed)
		return;
	finding_set(finding, RESULT_WARNING, "Linux %s is too old to give %s", release,
		    missing.data);
	finding_advise(finding, "run Linux %s or later", needed);
}
