/* SPDX-License-Identifier: MIT */
#include "drivers/common/pci-names.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "drivers/driver.h"
#include "linux/sysroot.h"
#include "linux/udev.h"
#include "model/gpu.h"
#include "util/shortage.h"
#include "util/text.h"

static const char *const pci_id_files[] = { "/usr/share/hwdata/pci.ids", "/usr/share/misc/pci.ids",
					    "/usr/share/pci.ids" };

struct ids {
	uint16_t vendor;
	uint16_t device;
	int revision;
};

/* Some of a file, which does not end in a NUL. */
struct excerpt {
	const char *start;
	size_t length;
};

const char *product_without_vendor(uint16_t vendor, const char *name)
{
	return text_after(name, vendor_for(vendor)->product_prefix ?: "") ?: name;
}

/* Drops everything up to and including KEY. Returns whether it is there. */
static bool skip_past(struct excerpt *text, const char *key)
{
	/* ThreadSanitizer checks all the text at each memmem(), which is too slow for each line. */
	const char *found = key[1] ? memmem(text->start, text->length, key, strlen(key))
				   : memchr(text->start, key[0], text->length);

	if (!found)
		return false;
	found += strlen(key);
	text->length -= (size_t)(found - text->start);
	text->start = found;
	return true;
}

static bool copy_line(struct excerpt text, struct product *product)
{
	const char *end = memchr(text.start, '\n', text.length);

	snprintf(product->name, sizeof(product->name), "%.*s",
		 (int)MIN(end ? (size_t)(end - text.start) : text.length, sizeof(product->name)),
		 text.start);
	return product->name[0];
}

/* "Navi 21 [Radeon RX 6900 XT]" names the chip, and then the product. */
static void drop_chip(char *name)
{
	const char *open = strrchr(name, '[');
	const size_t length = open ? strcspn(open + 1, "]") : 0;

	if (length > 0 && text_equal(open + 1 + length, "]")) {
		memmove(name, open + 1, length);
		name[length] = '\0';
	}
}

static bool search_product_list(struct excerpt text, const struct ids *ids, struct product *product)
{
	if (!skip_past(&text,
		       PATHF("\n%04X,\t%02X,\t", ids->device, (unsigned int)ids->revision)) ||
	    !copy_line(text, product))
		return false;
	const char *name = product_without_vendor(ids->vendor, product->name);
	memmove(product->name, name, strlen(name) + 1);
	return true;
}

static bool search_pci_ids(struct excerpt text, const struct ids *ids, struct product *product)
{
	char key[16];

	if (!skip_past(&text, PATHF("\n%04x  ", ids->vendor)))
		return false;
	snprintf(key, sizeof(key), "\t%04x  ", ids->device);
	/* The vendor's devices are indented, and may have comments among them. */
	while (skip_past(&text, "\n") && text.length >= strlen(key) &&
	       strchr("\t#\n", *text.start)) {
		if (memcmp(text.start, key, strlen(key)) != 0)
			continue;
		if (!skip_past(&text, key) || !copy_line(text, product))
			return false;
		drop_chip(product->name);
		return true;
	}
	return false;
}

static bool search_file(const char *path, bool in_sysroot,
			bool (*search)(struct excerpt, const struct ids *, struct product *),
			const struct ids *ids, struct product *product)
{
	const int flags = O_RDONLY | O_NONBLOCK | O_CLOEXEC;
	AUTO(closep) int fd = in_sysroot ? sysroot_open(path, flags) : open(path, flags);

	if (fd < 0)
		shortage_note_open(errno);
	struct stat status;
	void *mapping;
	bool found;

	if (fd < 0 || fstat(fd, &status) < 0 || !S_ISREG(status.st_mode))
		return false;
	mapping = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	if (mapping == MAP_FAILED)
		return false;
	found = search((struct excerpt){ mapping, (size_t)status.st_size }, ids, product);
	munmap(mapping, (size_t)status.st_size);
	text_copy(product->source, sizeof(product->source), path);
	return found;
}

static bool search_hwdb(const struct ids *ids, struct product *product)
{
	const struct libudev *libudev = libudev_load();
	struct udev_hwdb *hwdb = libudev ? libudev->hwdb_new(NULL) : NULL;
	struct udev_list_entry *entry;
	const char *name;

	if (!hwdb)
		return false;
	/* With no subsystem in the key, the board maker's name for it is left out. */
	entry = libudev->hwdb_get_properties_list_entry(
		hwdb, PATHF("pci:v%08Xd%08Xsv", ids->vendor, ids->device), 0);
	entry = entry ? libudev->list_entry_get_by_name(entry, "ID_MODEL_FROM_DATABASE") : NULL;
	name = entry ? libudev->list_entry_get_value(entry) : NULL;
	text_copy(product->name, sizeof(product->name), name ?: "");
	text_copy(product->source, sizeof(product->source), "udev's hardware database");
	libudev->hwdb_unref(hwdb);
	drop_chip(product->name);
	return product->name[0];
}

static bool search_all(bool in_sysroot, const struct ids *ids, struct product *product)
{
	const char *list = vendor_for(ids->vendor)->product_list;

	/* libdrm's own lookup in this file needs the device open, which would wake it. */
	if (list && ids->revision >= 0 &&
	    search_file(list, in_sysroot, search_product_list, ids, product))
		return true;
	if (!in_sysroot && search_hwdb(ids, product))
		return true;
	for (size_t i = 0; i < ARRAY_SIZE(pci_id_files); i++)
		if (search_file(pci_id_files[i], in_sysroot, search_pci_ids, ids, product))
			return true;
	return false;
}

/* A sysroot may bring databases of its own; what they lack, this machine's may know. */
static void look_up(const struct ids *ids, struct product *product)
{
	if ((!sysroot_is_live() && search_all(true, ids, product)) ||
	    search_all(false, ids, product))
		return;
	snprintf(product->name, sizeof(product->name), "Device %04x:%04x", ids->vendor,
		 ids->device);
	text_copy(product->source, sizeof(product->source), "PCI ids; no database has them");
}

void product_find(uint16_t vendor, uint16_t device, int revision, struct product *product)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	static struct cached_product {
		struct ids ids;
		struct product product;
	} cache[4];
	static size_t n_cached;
	const struct ids ids = { vendor, device, revision };
	struct cached_product *cached = NULL;

	pthread_mutex_lock(&lock);
	for (size_t i = 0; i < MIN(n_cached, ARRAY_SIZE(cache)); i++)
		if (cache[i].ids.vendor == vendor && cache[i].ids.device == device &&
		    cache[i].ids.revision == revision)
			cached = &cache[i];
	if (!cached) {
		cached = &cache[n_cached++ % ARRAY_SIZE(cache)];
		cached->ids = ids;
		look_up(&ids, &cached->product);
	}
	*product = cached->product;
	pthread_mutex_unlock(&lock);
}
