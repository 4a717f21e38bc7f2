/* SPDX-License-Identifier: MIT */
/*
 * Makes a GPU of QEMU's "edu" device, with the bad habits of real drivers: opening a node or
 * reading a sensor wakes it and restarts its autosuspend timer, and unbinding waits until every
 * node is closed. Its sysfs directory has, for the tests:
 *
 *   resumes  how often it has woken
 *   hang     what sleeps uninterruptibly until this changes: none, sensors, fdinfo, or submit,
 *            which holds the client's mmap lock meanwhile and so blocks /proc/PID/cmdline
 *   stuck    how many threads sleep there now
 *   say      logs what is written, as a message of the device
 *   tell     sends the KEY=VALUE that is written, as a uevent of its card node
 *
 * Writing 1 to the parameter "released" ends every hang, even once those files are gone.
 */
#include <linux/hwmon.h>
#include <linux/module.h>
#include <linux/pci.h>
#include <linux/pm_runtime.h>

#include <drm/drm_drv.h>
#include <drm/drm_file.h>
#include <drm/drm_gem.h>
#include <drm/drm_ioctl.h>
#include <drm/drm_print.h>

#include "edugpu.h"

#define AUTOSUSPEND_MS 2000

enum hang { HANG_NONE, HANG_SENSORS, HANG_FDINFO, HANG_SUBMIT };
static const char *const hang_names[] = { "none", "sensors", "fdinfo", "submit" };

struct edugpu {
	struct drm_device drm;
	unsigned int slot;
	enum hang hang;
	atomic_t resumes;
	atomic_t stuck;
	atomic_t open_files;
};

struct edugpu_client {
	spinlock_t lock;
	u64 submitted_ns;
	u64 idle_from_ns;
	u64 bytes;
};

static DECLARE_WAIT_QUEUE_HEAD(changed);
static bool released;

static int set_released(const char *text, const struct kernel_param *parameter)
{
	const int error = param_set_bool(text, parameter);

	wake_up_all(&changed);
	return error;
}
module_param_call(released, set_released, param_get_bool, &released, 0644);

static struct edugpu *to_edugpu(struct drm_device *drm)
{
	return container_of(drm, struct edugpu, drm);
}

static void touch_hardware(struct edugpu *gpu)
{
	pm_runtime_get_sync(gpu->drm.dev);
	pm_runtime_mark_last_busy(gpu->drm.dev);
	pm_runtime_put_autosuspend(gpu->drm.dev);
}

static void hang_if(struct edugpu *gpu, enum hang place)
{
	if (READ_ONCE(gpu->hang) != place)
		return;
	atomic_inc(&gpu->stuck);
	wait_event(changed, READ_ONCE(released) || READ_ONCE(gpu->hang) != place);
	atomic_dec(&gpu->stuck);
}

static int edugpu_open(struct drm_device *drm, struct drm_file *file)
{
	struct edugpu_client *client = kzalloc(sizeof(*client), GFP_KERNEL);

	if (!client)
		return -ENOMEM;
	spin_lock_init(&client->lock);
	file->driver_priv = client;
	atomic_inc(&to_edugpu(drm)->open_files);
	touch_hardware(to_edugpu(drm));
	return 0;
}

static void edugpu_postclose(struct drm_device *drm, struct drm_file *file)
{
	kfree(file->driver_priv);
	atomic_dec(&to_edugpu(drm)->open_files);
	wake_up_all(&changed);
}

static int edugpu_submit(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct edugpu_client *client = file->driver_priv;
	const u64 length = *(u64 *)data;

	mmap_write_lock(current->mm);
	hang_if(to_edugpu(drm), HANG_SUBMIT);
	mmap_write_unlock(current->mm);
	touch_hardware(to_edugpu(drm));

	guard(spinlock)(&client->lock);
	client->idle_from_ns = max(client->idle_from_ns, ktime_get_ns()) + length;
	client->submitted_ns += length;
	return 0;
}

static int edugpu_allocate(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct edugpu_client *client = file->driver_priv;

	guard(spinlock)(&client->lock);
	client->bytes += *(u64 *)data;
	return 0;
}

static void edugpu_show_fdinfo(struct drm_printer *printer, struct drm_file *file)
{
	struct edugpu_client *client = file->driver_priv;
	struct drm_memory_stats memory = { 0 };
	u64 now, busy_ns;

	hang_if(to_edugpu(file->minor->dev), HANG_FDINFO);

	spin_lock(&client->lock);
	now = ktime_get_ns();
	busy_ns = client->submitted_ns - (max(client->idle_from_ns, now) - now);
	memory.private = memory.resident = client->bytes;
	spin_unlock(&client->lock);

	drm_printf(printer, "drm-engine-render:\t%llu ns\n", busy_ns);
	drm_print_memory_stats(printer, &memory, DRM_GEM_OBJECT_RESIDENT, "vram");
}

static const struct drm_ioctl_desc edugpu_ioctls[] = {
	DRM_IOCTL_DEF_DRV(EDUGPU_SUBMIT, edugpu_submit, DRM_RENDER_ALLOW),
	DRM_IOCTL_DEF_DRV(EDUGPU_ALLOCATE, edugpu_allocate, DRM_RENDER_ALLOW),
};

static const struct file_operations edugpu_file_operations = {
	.owner = THIS_MODULE,
	.open = drm_open,
	.release = drm_release,
	.unlocked_ioctl = drm_ioctl,
	.show_fdinfo = drm_show_fdinfo,
	.fop_flags = FOP_UNSIGNED_OFFSET,
};

static const struct drm_driver edugpu_drm_driver = {
	.driver_features = DRIVER_RENDER,
	.open = edugpu_open,
	.postclose = edugpu_postclose,
	.show_fdinfo = edugpu_show_fdinfo,
	.ioctls = edugpu_ioctls,
	.num_ioctls = ARRAY_SIZE(edugpu_ioctls),
	.fops = &edugpu_file_operations,
	.name = "edugpu",
	.desc = "gpuq's test GPU",
	.date = "0",
	.major = 1,
};

/* The device in slot N is at 40 + N degrees and draws 10 + N watts. */
static int edugpu_read_sensor(struct device *dev, enum hwmon_sensor_types type, u32 attribute,
			      int channel, long *value)
{
	struct edugpu *gpu = dev_get_drvdata(dev);

	touch_hardware(gpu);
	hang_if(gpu, HANG_SENSORS);
	*value = type == hwmon_temp ? (40 + gpu->slot) * 1000 : (10 + gpu->slot) * 1000000;
	return 0;
}

static umode_t edugpu_sensor_mode(const void *data, enum hwmon_sensor_types type, u32 attribute,
				  int channel)
{
	return 0444;
}

static const struct hwmon_ops edugpu_hwmon_operations = {
	.is_visible = edugpu_sensor_mode,
	.read = edugpu_read_sensor,
};

static const struct hwmon_channel_info *const edugpu_channels[] = {
	HWMON_CHANNEL_INFO(temp, HWMON_T_INPUT),
	HWMON_CHANNEL_INFO(power, HWMON_P_INPUT),
	NULL,
};

static const struct hwmon_chip_info edugpu_chip = {
	.ops = &edugpu_hwmon_operations,
	.info = edugpu_channels,
};

static ssize_t resumes_show(struct device *dev, struct device_attribute *attribute, char *text)
{
	struct edugpu *gpu = dev_get_drvdata(dev);

	return sysfs_emit(text, "%d\n", atomic_read(&gpu->resumes));
}

static ssize_t stuck_show(struct device *dev, struct device_attribute *attribute, char *text)
{
	struct edugpu *gpu = dev_get_drvdata(dev);

	return sysfs_emit(text, "%d\n", atomic_read(&gpu->stuck));
}

static ssize_t hang_store(struct device *dev, struct device_attribute *attribute, const char *text,
			  size_t length)
{
	struct edugpu *gpu = dev_get_drvdata(dev);
	const int place = sysfs_match_string(hang_names, text);

	if (place < 0)
		return place;
	WRITE_ONCE(gpu->hang, place);
	wake_up_all(&changed);
	return length;
}

static ssize_t say_store(struct device *dev, struct device_attribute *attribute, const char *text,
			 size_t length)
{
	dev_info(dev, "%s\n", text);
	return length;
}

static ssize_t tell_store(struct device *dev, struct device_attribute *attribute, const char *text,
			  size_t length)
{
	struct edugpu *gpu = dev_get_drvdata(dev);
	char *variables[] = { (char *)text, NULL };

	return kobject_uevent_env(&gpu->drm.primary->kdev->kobj, KOBJ_CHANGE, variables) ?: length;
}

static DEVICE_ATTR_WO(say);
static DEVICE_ATTR_WO(tell);
static DEVICE_ATTR_RO(resumes);
static DEVICE_ATTR_RO(stuck);
static DEVICE_ATTR_WO(hang);

static struct attribute *edugpu_attrs[] = {
	&dev_attr_resumes.attr, &dev_attr_stuck.attr, &dev_attr_hang.attr,
	&dev_attr_say.attr,	&dev_attr_tell.attr,  NULL,
};
ATTRIBUTE_GROUPS(edugpu);

static int edugpu_probe(struct pci_dev *pci, const struct pci_device_id *id)
{
	struct device *dev = &pci->dev;
	struct edugpu *gpu = devm_drm_dev_alloc(dev, &edugpu_drm_driver, struct edugpu, drm);
	int error;

	if (IS_ERR(gpu))
		return PTR_ERR(gpu);
	gpu->slot = PCI_SLOT(pci->devfn);
	pci_set_drvdata(pci, gpu);
	/* A real GPU is still one by its class when no driver is bound. */
	pci->class = PCI_CLASS_DISPLAY_3D << 8;

	/* As in real drivers, the nodes appear before the sensors do. */
	error = drm_dev_register(&gpu->drm, 0);
	if (error)
		return error;
	error = PTR_ERR_OR_ZERO(
		devm_hwmon_device_register_with_info(dev, "edugpu", gpu, &edugpu_chip, NULL));
	if (error) {
		drm_dev_unregister(&gpu->drm);
		return error;
	}

	/* It stays awake until "auto" is written to power/control. */
	pm_runtime_set_autosuspend_delay(dev, AUTOSUSPEND_MS);
	pm_runtime_use_autosuspend(dev);
	pm_runtime_mark_last_busy(dev);
	pm_runtime_put_autosuspend(dev);
	return 0;
}

static void edugpu_remove(struct pci_dev *pci)
{
	struct edugpu *gpu = pci_get_drvdata(pci);

	pm_runtime_get_sync(&pci->dev);
	pm_runtime_dont_use_autosuspend(&pci->dev);
	drm_dev_unplug(&gpu->drm);
	wait_event(changed, atomic_read(&gpu->open_files) == 0);
}

static int edugpu_suspend(struct device *dev)
{
	return 0;
}

static int edugpu_resume(struct device *dev)
{
	struct edugpu *gpu = dev_get_drvdata(dev);

	atomic_inc(&gpu->resumes);
	return 0;
}

static const struct dev_pm_ops edugpu_power_operations = {
	.runtime_suspend = edugpu_suspend,
	.runtime_resume = edugpu_resume,
};

static const struct pci_device_id edugpu_ids[] = {
	{ PCI_DEVICE(0x1234, 0x11e8) },
	{ 0 },
};

static struct pci_driver edugpu_pci_driver = {
	.name = "edugpu",
	.id_table = edugpu_ids,
	.probe = edugpu_probe,
	.remove = edugpu_remove,
	.dev_groups = edugpu_groups,
	.driver.pm = &edugpu_power_operations,
};
module_pci_driver(edugpu_pci_driver);

MODULE_DESCRIPTION("A GPU for gpuq's tests, on QEMU's edu device");
MODULE_LICENSE("Dual MIT/GPL");
