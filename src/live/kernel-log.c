/* SPDX-License-Identifier: MIT */
#include "live/kernel-log.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>

#include "events/patterns.h"
#include "events/record.h"
#include "linux/sysroot.h"
#include "util/clock.h"
#include "util/message.h"
#include "util/parse.h"

int kernel_log_open(struct kernel_log *log)
{
	const int fd =
		sysroot_is_mac() ? -ENOTSUP : sysroot_open(KERNEL_LOG_PATH, O_RDONLY | O_NONBLOCK);
	struct stat status;

	if (fd < 0)
		return log->error = fd;
	log->file = fdopen(fd, "r");
	if (!log->file) {
		log->error = -errno;
		close(fd);
		return log->error;
	}
	log->is_device = fstat(fd, &status) == 0 && S_ISCHR(status.st_mode);
	/* The device refuses a read that is too small for the next record. */
	setvbuf(log->file, log->block, _IOFBF, sizeof(log->block));
	return 0;
}

void kernel_log_close(struct kernel_log *log)
{
	fclosep(&log->file);
	free(log->line);
}

struct value kernel_log_failure(const struct kernel_log *log)
{
	if (sysroot_is_mac())
		return value_missing(VALUE_UNSUPPORTED);
	/* A container is kept from the log by having no node. A snapshot marks a log that it was
	 * denied. */
	if (log->error == -ENOENT)
		return value_missing(sysroot_is_live() ||
						     sysroot_exists(SYSROOT_ANSWERS KERNEL_LOG_PATH)
					     ? VALUE_DENIED
					     : VALUE_UNSUPPORTED);
	return value_failed(log->error == -EPERM || log->error == -EACCES ? VALUE_DENIED
									  : VALUE_INVALID,
			    log->error);
}

/* The log's clock stops during a suspend, as the monotonic one does. A sysroot may have its own. */
static void read_clocks(int64_t *uptime, int64_t *boot_time)
{
	char text[64];
	const char *rest;

	if (sysroot_is_live() ||
	    sysroot_read(sysroot_is_snapshot() ? KERNEL_LOG_UPTIME : "/proc/uptime", text,
			 sizeof(text)) < 0 ||
	    parse_decimal(text, SECOND, uptime, &rest) < 0 || *uptime < 0)
		*uptime = clock_monotonic();
	if (!sysroot_is_frozen() || sysroot_read_int(KERNEL_LOG_BOOT_TIME, boot_time) < 0 ||
	    *boot_time < 0 || *boot_time > INT64_MAX / 2)
		*boot_time = clock_wall() - *uptime;
}

void event_set_now(struct event *event)
{
	read_clocks(&event->uptime, &event->time);
	event->time += event->uptime;
	event->arrival = clock_monotonic();
}

static const char *device_name(const struct gpu *gpu, char text[PCI_ADDRESS_SIZE])
{
	return gpu->on_pci ? pci_address_format(text, &gpu->address) : path_basename(gpu->path);
}

void event_set_gpu(struct event *event, const struct gpu_list *gpu_list, size_t index)
{
	char text[PCI_ADDRESS_SIZE];

	event->gpu = (int)index;
	text_copy(event->device, sizeof(event->device),
		  device_name(&gpu_list->entries[index].gpu, text));
}

static bool may_be_of(const struct event *event, const struct gpu *gpu)
{
	char text[PCI_ADDRESS_SIZE];

	/* msm speaks for the GPU through the display controller. */
	if (!*event->device || text_equal(event->driver ?: "", "msm"))
		return event->driver &&
		       (text_equal(event->driver, gpu->driver) ||
			(text_equal(event->driver, "msm") &&
			 (text_after(gpu->driver, "msm") || text_equal(gpu->driver, "adreno"))));
	if (text_equal(event->device, device_name(gpu, text)))
		return true;
	/* The receiver reports a bus error, and that may be a port above the GPU. */
	return (event->kind == KIND_PCIE || event->flags & RECOVERS_BUS) &&
	       strstr(gpu->path, PATHF("/%s/", event->device));
}

/* Finds the event's GPU, unless it could be any of several. Returns whether it is of a GPU at all.
 */
static bool attribute(const struct gpu_list *gpu_list, struct event *event)
{
	size_t n_candidates = 0, last = 0;

	if (event->flags & NEEDS_GPU)
		return event->driver;
	for (size_t i = 0; i < gpu_list->n_entries; i++) {
		if (may_be_of(event, &gpu_list->entries[i].gpu)) {
			n_candidates++;
			last = i;
		}
	}
	if (n_candidates == 1)
		event_set_gpu(event, gpu_list, last);
	else if (!event->driver)
		event->device[0] = '\0';
	return n_candidates || event->driver;
}

/* The next line, without its end; NULL if there is none for now. */
static char *next_line(struct kernel_log *log)
{
	ssize_t length;

	/* EPIPE says that records were overwritten, and the next one's number says how many. */
	do {
		clearerr(log->file);
		length = getline(&log->line, &log->capacity, log->file);
	} while (length < 0 && ferror(log->file) && errno == EPIPE);
	if (length < 0 && !feof(log->file) && errno != EAGAIN && errno != EINTR)
		log->error = -errno;
	if (length <= 0)
		return NULL;
	if (log->line[length - 1] == '\n')
		log->line[length - 1] = '\0';
	else if (log->is_followed && fseeko(log->file, -(off_t)length, SEEK_CUR) == 0)
		return NULL;
	return log->line;
}

void kernel_log_read(struct kernel_log *log,
		     void (*take)(void *context, const struct event *event, size_t length),
		     void *context)
{
	const int64_t now = clock_monotonic();
	struct log_record record;

	if (log->error)
		return;
	read_clocks(&log->uptime, &log->boot_time);
	for (char *line; (line = next_line(log));) {
		if (!log_record_parse(line, &record))
			continue;
		log->n_lost += MIN(MAX(record.sequence - log->next_sequence, 0), INT32_MAX);
		log->next_sequence = record.sequence + 1;

		struct event event = EVENT_UNKNOWN;
		const size_t length = record.by_kernel ? patterns_match(record.text, &event) : 0;
		if (!length || !attribute(log->gpu_list, &event))
			continue;
		event.uptime = record.uptime;
		event.time = log->boot_time + record.uptime;
		event.arrival =
			now - (log->has_caught_up ? 0 : MAX(log->uptime - record.uptime, 0));
		take(context, &event, length);
	}
	log->has_caught_up = true;
}

void kernel_log_report_loss(struct kernel_log *log)
{
	if (log->n_lost)
		message("%" PRId64
			" records of the kernel's log were overwritten, so events may be missing; 'journalctl -k | gpuq events -' may have them",
			log->n_lost);
	log->n_lost = 0;
}
