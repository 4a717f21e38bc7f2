/* SPDX-License-Identifier: MIT */
#include "events/patterns.h"

#include <ctype.h>

#include "events/xids.h"
#include "model/gpu.h"
#include "util/macros.h"

#define DIGITS "0123456789"
#define LONGEST_COMM 15

static const struct pattern {
	const char *driver;
	const char *text;
	const char *action;
	enum event_kind kind;
	enum severity severity;
	unsigned int flags;
} patterns[] = {
#define PATTERN(driver, text, kind, severity, action, flags) \
	{ driver, text, action, KIND_##kind, SEVERITY_##severity, flags },
#include "events/patterns.def"
#undef PATTERN
};

/* The names under which the drivers of GPUs print, and what the patterns call those drivers. */
static const struct speaker {
	char name[15];
	uint8_t length;
	char driver[12];
} speakers[] = {
#define SPEAKER(name, driver)                  \
	{                                      \
		name, sizeof(name) - 1, driver \
	}
	SPEAKER("amdgpu", "amdgpu"),	 SPEAKER("nvidia", "nvidia"),
	SPEAKER("i915", "i915"),	 SPEAKER("xe", "xe"),
	SPEAKER("radeon", "radeon"),	 SPEAKER("nouveau", "nouveau"),
	SPEAKER("panfrost", "panfrost"), SPEAKER("panthor", "panthor"),
	SPEAKER("msm", "msm"),		 SPEAKER("msm_dpu", "msm"),
	SPEAKER("msm_mdp", "msm"),	 SPEAKER("adreno", "msm"),
	SPEAKER("v3d", "v3d"),		 SPEAKER("etnaviv-gpu", "etnaviv"),
	SPEAKER("lima", "lima"),
#undef SPEAKER
};

/* What the kernel's macros put between the device and a driver's own words. */
static const char *const decorations[] = {
	" ",
	"amdgpu: ",
	"[drm] ",
	"[drm:%w [%w]] ",
	"[drm:%w] ",
	"*ERROR* ",
	"Tile%d: ",
	"GT%d: ",
	"AER: ",
	"{%d}",
	"socket: %d, die: %d,",
	"socket: %d, die: %d ",
};

static bool ends_with(const char *line, const char *end, const char *word, size_t length)
{
	return (size_t)(end - line) >= length && end[-1] == word[length - 1] &&
	       memcmp(end - length, word, length) == 0;
}

static const struct speaker *speaker_before(const char *line, const char *end)
{
	for (size_t i = 0; i < ARRAY_SIZE(speakers); i++)
		if (ends_with(line, end, speakers[i].name, speakers[i].length))
			return &speakers[i];
	return NULL;
}

/* The start of "amdgpu 0000:03:00.0:" or "v3d fec00000.v3d:", if such words end at COLON. */
static const char *device_prefix(const char *line, const char *colon)
{
	const char *at = colon;
	bool dotted = false;

	while (at > line && colon - at < DEVICE_NAME_SIZE && *--at != ' ')
		dotted |= *at == '.';

	const struct speaker *speaker = dotted && *at == ' ' ? speaker_before(line, at) : NULL;
	return speaker ? at - speaker->length : NULL;
}

const char *patterns_find_start(const char *line, size_t length)
{
	static const char old_hang[] = "[drm] GPU HANG";
	const char *const end = line + length;

	for (const char *at = line; (at = memchr(at, ':', (size_t)(end - at))); at++) {
		if (ends_with(line, at, "NVRM", 4) || ends_with(line, at, "[drm", 4))
			return at - 4;
		if (ends_with(line, at, old_hang, strlen(old_hang)))
			return at - strlen(old_hang);

		const char *start = at + 1 < end && at[1] == ' ' ? device_prefix(line, at) : NULL;
		if (start)
			return start;
	}
	return NULL;
}

struct span {
	const char *start;
	size_t length;
};

struct captures {
	struct span device, code, pid, comm;
};

static const char *match(const char *pattern, const char *text, struct captures *found);

/* Tries each length from FIRST to LAST for what a wildcard stands for. */
/* NOLINTNEXTLINE(misc-no-recursion): as deep as a pattern has wildcards */
static const char *match_lengths(const char *pattern, const char *text, size_t first, size_t last,
				 struct span *span, struct captures *found)
{
	for (size_t length = first;; length += first < last ? 1 : (size_t)-1) {
		const char *end = match(pattern, text + length, found);

		if (end && span)
			*span = (struct span){ text, length };
		if (end || length == last)
			return end;
	}
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static const char *match_wildcard(char letter, const char *pattern, const char *text,
				  struct captures *found)
{
	const size_t digits = strspn(text, DIGITS);
	size_t length;

	switch (letter) {
	case '$':
		return *text ? NULL : text;
	case '*':
		return match_lengths(pattern, text, 0, strlen(text), NULL, found);
	case 'w':
		length = strcspn(text, " ");
		return length ? match_lengths(pattern, text, length, 1, NULL, found) : NULL;
	case 'a':
		text = text_after(text, "PCI:") ?: text;
		length = strspn(text, DIGITS "abcdefghijklmnopqrstuvwxyzABCDEF.:-_@");
		return length && length < DEVICE_NAME_SIZE
			       ? match_lengths(pattern, text, length, 1, &found->device, found)
			       : NULL;
	case 'c':
	case 'n':
		/* A name is longer than the kernel's limit only where a program has escaped it. */
		length = strnlen(text, sizeof(EVENT_UNKNOWN.comm) - 1);
		return (letter == 'c' ? match_lengths(pattern, text, MIN(length, LONGEST_COMM), 0,
						      &found->comm, found)
				      : NULL)
			       ?: match_lengths(pattern, text, 0, length, &found->comm, found);
	default:
		if (!digits || (letter == '+' && *text == '0') ||
		    (digits > 9 && (letter == 'p' || letter == 'x')))
			return NULL;
		return match_lengths(pattern, text, digits, digits,
				     letter == 'p'   ? &found->pid
				     : letter == 'x' ? &found->code
						     : NULL,
				     found);
	}
}

/* The end of the match at the start of TEXT, or NULL. Only a match changes FOUND. */
/* NOLINTNEXTLINE(misc-no-recursion) */
static const char *match(const char *pattern, const char *text, struct captures *found)
{
	for (; *pattern && *pattern != '%'; pattern++, text++)
		if (*pattern != *text)
			return NULL;
	return *pattern ? match_wildcard(pattern[1], pattern + 2, text, found) : text;
}

static const char *driver_named(const char *name, size_t length)
{
	const struct speaker *speaker = speaker_before(name, name + length);

	return speaker && speaker->length == length ? speaker->driver : NULL;
}

bool patterns_know_driver(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(speakers); i++)
		if (strcasecmp(speakers[i].driver, name) == 0)
			return true;
	return false;
}

/* Takes who is speaking off the start of TEXT. Returns the rest, or NULL if no driver is. */
static const char *take_speaker(const char *text, struct event *event, struct captures *found)
{
	const char *rest = text_after(text, "NVRM: ");

	if (rest) {
		event->driver = "nvidia";
		return rest;
	}
	if (text_after(text, "[drm")) {
		struct captures module = { 0 };

		if (match("[drm:%w [%a]]", text, &module))
			event->driver = driver_named(module.device.start, module.device.length);
		else if (text_after(text, "[drm:amdgpu_"))
			event->driver = "amdgpu";
		else if (text_after(text, "[drm] GPU HANG"))
			event->driver = "i915";
		return text;
	}

	const size_t length = strcspn(text, " ");

	event->driver = driver_named(text, length);
	rest = match(" %a: ", text + length, found);
	/* A real driver and device are longer than a process's name, which starts some messages. */
	return rest && rest - text > LONGEST_COMM ? rest : NULL;
}

static const char *skip_decorations(const char *text)
{
	for (size_t i = 0; i < ARRAY_SIZE(decorations);) {
		const char *rest = match(decorations[i], text, NULL);

		text = rest ?: text;
		i = rest ? 0 : i + 1;
	}
	return text;
}

static void copy_span(char *to, size_t size, struct span span)
{
	snprintf(to, size, "%.*s", (int)span.length, span.start ?: "");
}

static void take_captures(const struct captures *found, struct event *event)
{
	struct pci_address address;

	copy_span(event->device, sizeof(event->device), found->device);
	/* NVIDIA leaves the function out. */
	if (pci_address_parse(event->device, &address))
		pci_address_format(event->device, &address);
	if (found->code.start)
		event->code = (int32_t)strtol(found->code.start, NULL, 10);
	if (found->pid.start)
		event->pid = (int32_t)strtol(found->pid.start, NULL, 10) ?: -1;
	copy_span(event->comm, sizeof(event->comm), found->comm);
}

size_t patterns_match(const char *text, struct event *event)
{
	struct captures found = { 0 };
	const char *words = take_speaker(text, event, &found);

	if (!words)
		return 0;
	words = skip_decorations(words);
	for (size_t i = 0; i < ARRAY_SIZE(patterns); i++) {
		const struct pattern *pattern = &patterns[i];

		if (event->driver && *pattern->driver &&
		    !text_equal(event->driver, pattern->driver))
			continue;

		const char *end = match(pattern->text, words, &found);
		if (!end)
			continue;
		/* What follows the number: a cut 13 must not pass for a 1. */
		if (pattern->kind == KIND_XID && end[-1] != ' ' && *end != ',')
			return 0;
		if (pattern->kind == KIND_XID && !match(", pid=%p, name=%n, ", end, &found) &&
		    !match(", pid=%p, name=%n%$", end, &found))
			match(", pid=%p, ", end, &found);
		take_captures(&found, event);
		text_copy(event->message, sizeof(event->message), text);
		event->pattern = (int)i;
		event->kind = pattern->kind;
		event->severity = pattern->severity;
		event->action = pattern->action;
		event->flags = pattern->flags;
		if (pattern->kind == KIND_XID)
			xid_judge(event);
		return (size_t)(end - text);
	}
	return 0;
}
