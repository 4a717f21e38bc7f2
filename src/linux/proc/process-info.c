/* SPDX-License-Identifier: MIT */
#include "linux/proc/process-info.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pwd.h>

#include "linux/proc/cgroup.h"
#include "linux/proc/procfs.h"
#include "linux/sysroot.h"
#include "util/parse.h"
#include "util/text.h"

#define FROM_STATUS (DETAIL_BIT(DETAIL_UID) | DETAIL_BIT(DETAIL_USER))
#define FROM_CMDLINE (DETAIL_BIT(DETAIL_COMMAND) | DETAIL_BIT(DETAIL_ARGV0))
#define FROM_POD_LOGS (DETAIL_BIT(DETAIL_POD_NAME) | DETAIL_BIT(DETAIL_POD_NAMESPACE))
#define FROM_CGROUP                                                                        \
	(DETAIL_BIT(DETAIL_CONTAINER) | DETAIL_BIT(DETAIL_POD) | DETAIL_BIT(DETAIL_UNIT) | \
	 DETAIL_BIT(DETAIL_JOB) | FROM_POD_LOGS)

static void set_bytes(struct process_info *details, enum process_detail detail, const char *bytes,
		      size_t length)
{
	struct buffer *text = &details->text;
	const size_t start = text->length;

	text_sanitize(text, bytes, length);
	if (text->length > start + COMMAND_LIMIT) {
		size_t end = start + COMMAND_LIMIT;

		/* Not in the middle of a character. */
		while ((text->data[end] & 0xc0) == 0x80)
			end--;
		buffer_truncate(text, end);
	}
	buffer_add_char(text, '\0');
	details->values[detail] = value_number(start);
}

static void set_name(struct process_info *details, enum process_detail detail, const char *name)
{
	if (*name)
		set_bytes(details, detail, name, strlen(name));
}

static void set_failure(struct process_info *details, unsigned int which, enum value_state reason)
{
	for (enum process_detail detail = 0; detail < DETAIL_COUNT; detail++)
		if (which & DETAIL_BIT(detail))
			details->values[detail] = value_missing(reason);
}

/* The machine that a sysroot shows has other users than this one. */
static struct passwd *find_in_sysroot(uid_t uid, struct passwd *entry, char *strings, size_t size)
{
	const int fd = sysroot_open("/etc/passwd", O_RDONLY);
	AUTO(fclosep) FILE *file = fd < 0 ? NULL : fdopen(fd, "r");
	struct passwd *found;

	while (file && fgetpwent_r(file, entry, strings, size, &found) == 0)
		if (found->pw_uid == uid)
			return found;
	return NULL;
}

static void name_user(struct process_info *details, uid_t uid)
{
	struct passwd entry, *found = NULL;
	char strings[16384], number[16];

	if (sysroot_is_live())
		getpwuid_r(uid, &entry, strings, sizeof(strings), &found);
	else
		found = find_in_sysroot(uid, &entry, strings, sizeof(strings));
	snprintf(number, sizeof(number), "%" PRIu32, (uint32_t)uid);
	set_name(details, DETAIL_USER, found && *found->pw_name ? found->pw_name : number);
}

/* The effective one, as ps shows. The directory's owner is root for a process that cannot dump. */
static struct value read_uid(pid_t pid)
{
	char text[2048];
	const ssize_t length = procfs_read(pid, "status", text, sizeof(text));
	int64_t uid = -1;

	if (length < 0)
		return value_missing(procfs_reason(length));
	const char *at = text_after(text, "Uid:") ? text : strstr(text, "\nUid:");
	if (at)
		at = strchr(at, ':') + 1;
	for (int column = 0; at && column < 2; column++)
		if (parse_decimal(at + strspn(at, " \t"), 1, &uid, &at) < 0)
			break;
	return uid < 0 || uid > UINT32_MAX ? value_missing(VALUE_INVALID) : value_number(uid);
}

static void read_user(struct process_info *details, pid_t pid, bool by_name,
		      const struct process_info *before)
{
	const struct value uid = read_uid(pid), *old_name = &before->values[DETAIL_USER];

	details->values[DETAIL_UID] = uid;
	if (!value_ok(&uid))
		details->values[DETAIL_USER] = uid;
	else if (value_ok(old_name) && before->values[DETAIL_UID].number == uid.number)
		set_name(details, DETAIL_USER, before->text.data + old_name->number);
	else if (by_name)
		name_user(details, uid.number);
}

/* Sets each of the details in WHICH to the short name. */
static void read_comm(struct process_info *details, pid_t pid, unsigned int which)
{
	char text[256];
	ssize_t length = procfs_read(pid, "comm", text, sizeof(text));

	if (length < 0) {
		set_failure(details, which, procfs_reason(length));
		return;
	}
	length -= length && text[length - 1] == '\n';
	for (enum process_detail detail = 0; detail < DETAIL_COUNT; detail++)
		if (which & DETAIL_BIT(detail))
			set_bytes(details, detail, text, length);
}

/* Returns false if there is none, as for a process that is exiting. */
static bool read_command(struct process_info *details, pid_t pid)
{
	/* A little more than is kept, so that the last character is whole. */
	char text[COMMAND_LIMIT + 8];
	ssize_t length = procfs_read(pid, "cmdline", text, sizeof(text));

	/* A program that rewrites its title pads it with NULs. */
	while (length > 0 && !text[length - 1])
		length--;
	if (length <= 0)
		return false;
	set_bytes(details, DETAIL_COMMAND, text, length);
	set_bytes(details, DETAIL_ARGV0, text, strlen(text));
	return true;
}

/* The kubelet names a pod's log directory NAMESPACE_NAME_UID, and none of the three may hold a _.
 */
static void name_pod(struct process_info *details, const char *uid)
{
	AUTO(closedirp) DIR *dir = sysroot_opendir("/var/log/pods");

	if (!dir && errno != ENOENT)
		set_failure(details, FROM_POD_LOGS, procfs_reason(-errno));
	for (const struct dirent *entry; dir && (entry = readdir(dir));) {
		const char *first = strchr(entry->d_name, '_');
		const char *second = first ? strchr(first + 1, '_') : NULL;

		if (!second || !text_equal(second + 1, uid))
			continue;
		set_bytes(details, DETAIL_POD_NAMESPACE, entry->d_name, first - entry->d_name);
		set_bytes(details, DETAIL_POD_NAME, first + 1, second - first - 1);
		return;
	}
}

static void read_cgroup(struct process_info *details, pid_t pid, unsigned int wanted)
{
	char text[32768];
	const ssize_t length = procfs_read(pid, "cgroup", text, sizeof(text));
	struct cgroup cgroup;

	if (length < 0) {
		set_failure(details, FROM_CGROUP, procfs_reason(length));
		return;
	}
	cgroup_parse(text, &cgroup);
	set_name(details, DETAIL_CONTAINER, cgroup.container);
	set_name(details, DETAIL_POD, cgroup.pod);
	set_name(details, DETAIL_UNIT, cgroup.unit);
	set_name(details, DETAIL_JOB, cgroup.job);
	if (*cgroup.pod && wanted & FROM_POD_LOGS)
		name_pod(details, cgroup.pod);
}

void process_info_read(struct process_info *details, pid_t pid, unsigned int wanted)
{
	AUTO(process_info_free) struct process_info before = *details;
	unsigned int from_comm = wanted & DETAIL_BIT(DETAIL_COMM);

	*details = (struct process_info){ 0 };
	if (wanted & FROM_STATUS)
		read_user(details, pid, wanted & DETAIL_BIT(DETAIL_USER), &before);
	if (wanted & FROM_CGROUP)
		read_cgroup(details, pid, wanted);
	if (wanted & FROM_CMDLINE && !read_command(details, pid))
		from_comm |= FROM_CMDLINE;
	if (from_comm)
		read_comm(details, pid, from_comm);
}

void process_info_copy(struct process_info *to, const struct process_info *from)
{
	memcpy(to->values, from->values, sizeof(to->values));
	to->text = (struct buffer){ 0 };
	buffer_add(&to->text, buffer_text(&from->text), from->text.length);
}

void process_info_free(struct process_info *details)
{
	buffer_free(&details->text);
	*details = (struct process_info){ 0 };
}
