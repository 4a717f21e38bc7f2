/* SPDX-License-Identifier: MIT */
/* Whether a GPU has a driver, and one that is new enough. */
#include "doctor/check.h"
#include "doctor/host.h"
#include "drivers/generic/identity.h"
#include "sys/text.h"

/* The modules that could drive a vendor's GPUs. */
static const struct candidate {
	uint16_t vendor;
	char module[8];
} candidates[] = {
	{ VENDOR_AMD, "amdgpu" }, { VENDOR_AMD, "radeon" },    { VENDOR_INTEL, "i915" },
	{ VENDOR_INTEL, "xe" },	  { VENDOR_NVIDIA, "nvidia" }, { VENDOR_NVIDIA, "nouveau" },
};

static bool blame_override(const struct gpu *gpu, struct verdict *verdict)
{
	const char *path = PATHF("%s/driver_override", gpu->path);
	char driver[64];

	if (sysroot_read(path, driver, sizeof(driver)) < 0 || !driver[0] ||
	    text_equal(driver, "(null)"))
		return false;
	verdict_set(verdict, RESULT_FAULT, "no driver is bound: driver_override reserves it for %s",
		    driver);
	verdict_advise(verdict, "load %s, or write an empty line to %s", driver, path);
	return true;
}

static bool blame_nomodeset(const struct gpu *gpu, struct verdict *verdict)
{
	/* NVIDIA's own driver binds regardless. */
	if (gpu->vendor_id == VENDOR_NVIDIA || !host_booted_with("nomodeset", NULL))
		return false;
	verdict_set(verdict, RESULT_FAULT,
		    "no driver is bound: the kernel was started with nomodeset");
	verdict_advise(verdict, "remove nomodeset from the kernel's command line");
	return true;
}

static bool blame_blacklist(const char *module, struct verdict *verdict)
{
	char place[PATH_SIZE] = "the kernel's command line";

	/* NVIDIA's packages blacklist nouveau on purpose. */
	if (text_equal(module, "nouveau") || !(host_booted_with("modprobe.blacklist", module) ||
					       host_booted_with("module_blacklist", module) ||
					       host_modprobe_has("blacklist", module, NULL, place)))
		return false;
	verdict_set(verdict, RESULT_FAULT, "no driver is bound: %s is blacklisted in %s", module,
		    place);
	verdict_advise(verdict, "remove that entry, rebuild the initramfs and reboot");
	return true;
}

static bool blame_probe(const char *module, struct verdict *verdict)
{
	if (!sysroot_exists(PATHF("/sys/bus/pci/drivers/%s", module)))
		return false;
	verdict_set(verdict, RESULT_FAULT,
		    "no driver is bound: %s is loaded, but did not take this GPU", module);
	verdict_advise(
		verdict,
		"look in the kernel log for missing firmware or a GPU newer than the driver: dmesg | grep -i %s",
		module);
	return true;
}

static void explain_unbound(const struct gpu *gpu, struct verdict *verdict)
{
	const char *usual = NULL;

	if (blame_override(gpu, verdict) || blame_nomodeset(gpu, verdict))
		return;
	for (const struct candidate *c = candidates; c < candidates + ARRAY_SIZE(candidates); c++) {
		if (c->vendor != gpu->vendor_id)
			continue;
		if (blame_probe(c->module, verdict) || blame_blacklist(c->module, verdict))
			return;
		usual = usual ?: c->module;
	}
	verdict_set(verdict, RESULT_FAULT, "no driver is bound%s",
		    usual ? ", and none for it is loaded" : "");
	if (usual)
		verdict_advise(verdict, "install the driver if need be, and load it: modprobe %s",
			       usual);
}

void check_driver(const struct exam *exam, struct verdict *verdict)
{
	const struct gpu *gpu = &exam->member->gpu;
	const struct value *version = &exam->row[GPU_DRIVER_VERSION];

	if (!gpu->driver[0]) {
		explain_unbound(gpu, verdict);
	} else if (strstr(gpu->driver, "vfio") || text_equal(gpu->driver, "pci-stub")) {
		verdict_set(verdict, RESULT_WARNING,
			    "bound to %s for passthrough, so this machine cannot read it",
			    gpu->driver);
		verdict_advise(verdict, "run gpuq in the guest, or bind the GPU to its own driver");
	} else {
		verdict_set(verdict, RESULT_OK, "bound to %s%s%s", gpu->driver,
			    value_ok(version) ? " " : "", value_ok(version) ? version->text : "");
	}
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
void check_kernel(const struct exam *exam, struct verdict *verdict)
{
	const struct value *type = &exam->row[GPU_TYPE];
	AUTO(buffer_free) struct buffer missing = { 0 };
	const char *needed = NULL;
	char release[128];

	if (!value_ok(type) || !text_equal(type->text, "discrete") ||
	    sysroot_read(KERNEL_RELEASE, release, sizeof(release)) < 0 || !release[0])
		return;
	for (const struct arrival *a = arrivals; a < arrivals + ARRAY_SIZE(arrivals); a++) {
		if (!text_equal(a->driver, exam->member->gpu.driver) ||
		    exam->row[a->field].state != VALUE_UNSUPPORTED ||
		    strverscmp(release, a->release) >= 0)
			continue;
		buffer_printf(&missing, "%s%s (from %s)", needed ? ", " : "",
			      gpu_schema()->fields[a->field].name, a->release);
		needed = a->release;
	}
	if (!needed)
		return;
	verdict_set(verdict, RESULT_WARNING, "Linux %s is too old to give %s", release,
		    missing.data);
	verdict_advise(verdict, "run Linux %s or later", needed);
}
