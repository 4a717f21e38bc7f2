/* SPDX-License-Identifier: MIT */
#include "linux/answer.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>

#include "linux/snapshot-copy.h"
#include "linux/sysroot.h"
#include "util/alloc.h"
#include "util/parse.h"
#include "util/platform.h"
#include "util/text.h"

#define FILE_LIMIT (16 << 20)
#define UNANSWERED ".unanswered-"

#define ANSWER_PATH(key) PATHF(SYSROOT_ANSWERS "/%s", key)
/* Two threads may make the same call at once. */
#define UNANSWERED_PATH(key) PATHF("%s" UNANSWERED "%ld", ANSWER_PATH(key), platform_thread_id())

void answer_add(struct answer *answer, const void *bytes, size_t length)
{
	buffer_add(&answer->parts[answer->n_parts++], bytes, length);
}

void answer_free(struct answer *answer)
{
	while (answer->n_parts)
		buffer_free(&answer->parts[--answer->n_parts]);
}

bool answer_is_wanted(void)
{
	return snapshot_copy_is_open();
}

void answer_expect(const char *key)
{
	if (answer_is_wanted())
		snapshot_copy_write(UNANSWERED_PATH(key), "", 0);
}

void answer_keep(const char *key, const struct answer *answer)
{
	AUTO(buffer_free) struct buffer text = { 0 };

	if (!answer_is_wanted())
		return;
	buffer_printf(&text, "%" PRId64 "\n", answer->code);
	for (size_t i = 0; i < answer->n_parts; i++) {
		const struct buffer *part = &answer->parts[i];

		if (text_plain_length(buffer_text(part), part->length) == part->length)
			buffer_printf(&text, "\"%s", buffer_text(part));
		else
			for (size_t n = 0; n < part->length; n++)
				buffer_printf(&text, "%02x", (uint8_t)part->data[n]);
		buffer_add_char(&text, '\n');
	}
	snapshot_copy_write(UNANSWERED_PATH(key), text.data, text.length);
	snapshot_copy_rename(UNANSWERED_PATH(key), ANSWER_PATH(key));
}

static bool parse_part(const char *line, size_t length, struct buffer *part)
{
	if (line[0] == '"') {
		buffer_add(part, line + 1, length - 1);
		return text_plain_length(line, length) == length;
	}
	for (size_t i = 0; i + 1 < length; i += 2) {
		if (!isxdigit((unsigned char)line[i]) || !isxdigit((unsigned char)line[i + 1]))
			return false;
		buffer_add_char(part, (char)strtol((char[]){ line[i], line[i + 1], 0 }, NULL, 16));
	}
	return length > 0 && length % 2 == 0;
}

int answer_parse(const char *text, size_t length, struct answer *answer)
{
	const char *end = memchr(text, '\n', length);

	if (!end || text[length - 1] != '\n' || memchr(text, '\0', length) ||
	    parse_int(PATHF("%.*s", (int)(end - text), text), &answer->code) < 0)
		return -EBADMSG;
	for (const char *line = end + 1; line < text + length; line = end + 1) {
		end = memchr(line, '\n', (size_t)(text + length - line));
		if (answer->n_parts == ANSWER_PART_LIMIT ||
		    !parse_part(line, (size_t)(end - line), &answer->parts[answer->n_parts++]))
			return -EBADMSG;
	}
	return 0;
}

static int explain_absence(const char *path)
{
	AUTO(closedirp)
	DIR *dir = sysroot_opendir(PATHF("%.*s", (int)(path_basename(path) - path), path));

	for (const struct dirent *entry; dir && (entry = readdir(dir));)
		if (strstr(entry->d_name, UNANSWERED))
			return -ETIMEDOUT;
	return -ENOENT;
}

bool answer_exists(const char *key)
{
	return sysroot_is_frozen() && sysroot_exists(ANSWER_PATH(key));
}

int answer_find(const char *key, struct answer *answer)
{
	const char *path = ANSWER_PATH(key);
	struct stat file;

	if (!sysroot_is_frozen())
		return -ENOENT;
	/* Looked at first, since to open a device node can have effects. */
	if (fstatat(sysroot_fd(), path + 1, &file, 0) < 0)
		return errno == ENOENT ? explain_absence(path) : -EBADMSG;
	if (!S_ISREG(file.st_mode) || file.st_size > FILE_LIMIT)
		return -EBADMSG;

	AUTO(closep) int fd = sysroot_open(path, O_RDONLY | O_NONBLOCK);
	AUTO(freep) char *text = xmalloc((size_t)file.st_size + 1);
	const ssize_t length = fd < 0 ? -1 : read(fd, text, (size_t)file.st_size);

	return length < 0 ? -EBADMSG : answer_parse(text, (size_t)length, answer);
}
