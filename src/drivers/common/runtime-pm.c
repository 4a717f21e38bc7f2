/* SPDX-License-Identifier: MIT */
#include "drivers/common/runtime-pm.h"

#include <errno.h>

#include "drivers/driver.h"
#include "linux/discover.h"
#include "linux/sysroot.h"
#include "util/text.h"

static bool file_says(struct device *device, const char *path, const char *word)
{
	const char *text;

	return device_read_text(device, path, &text) == 0 && text_equal(text, word);
}

bool power_is_suspended(struct device *device)
{
	const char *text;

	return device_read_text(device, "power/runtime_status", &text) == 0 &&
	       runtime_pm_status_is_asleep(text);
}

bool power_was_active(struct device *device, int64_t *active_ms)
{
	const struct value active = device_read_number(device, "power/runtime_active_time", 1);
	const int64_t before = *active_ms;

	*active_ms = value_ok(&active) ? active.number : 0;
	return before && *active_ms > before;
}

bool power_may_suspend(struct device *device)
{
	return !file_says(device, "power/runtime_status", "unsupported") &&
	       file_says(device, "power/control", "auto");
}

static bool connector_is_lit(struct device *device, const char *name)
{
	const int card = device->gpu.card;
	const char *enabled;

	if (device_read_text(device, PATHF("drm/card%d/%s/enabled", card, name), &enabled) < 0)
		return file_says(device, PATHF("drm/card%d/%s/status", card, name), "connected");
	return text_equal(enabled, "enabled") &&
	       !file_says(device, PATHF("drm/card%d/%s/dpms", card, name), "Off");
}

static bool drives_a_display(struct device *device)
{
	AUTO(closedirp)
	DIR *dir = sysroot_opendir(PATHF("%s/drm/card%d", device->gpu.path, device->gpu.card));

	for (const struct dirent *entry; dir && (entry = readdir(dir));)
		if (text_after(entry->d_name, "card") && connector_is_lit(device, entry->d_name))
			return true;
	return false;
}

/* "auto" only allows it: the driver has to take part too. */
static bool driver_suspends(struct device *device)
{
	const struct driver *driver = driver_for(&device->gpu);
	const char *text;

	if (driver->can_suspend)
		return driver->can_suspend(device);
	return device_read_text(device, "power/autosuspend_delay_ms", &text) != -EIO;
}

bool power_could_suspend(struct device *device)
{
	return power_may_suspend(device) && driver_suspends(device) && !drives_a_display(device);
}
