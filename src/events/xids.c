/* SPDX-License-Identifier: MIT */
/* The numbers are those of nverror.h in NVIDIA's open modules. The actions follow its catalogue. */
#include "events/xids.h"

#include "util/macros.h"
#include "util/text.h"

#define XID_RECOVERY_ACTION 154
#define ACTION_SERVICE "reset the GPU, and tell its vendor"
#define ACTION_LINK "reset the GPU; check the link if it returns"

struct verdict {
	enum severity severity;
	const char *action;
};

static const struct {
	uint8_t first, last;
	struct verdict verdict;
} xids[] = {
	{ 8, 8, { SEVERITY_WARNING, ACTION_RESTART } }, /* a channel stalled */
	{ 13, 13, { SEVERITY_WARNING, ACTION_RESTART } }, /* an engine's exception */
	{ 31, 32, { SEVERITY_WARNING, ACTION_RESTART } }, /* a bad address or command stream */
	{ 39, 41, { SEVERITY_WARNING, ACTION_RESTART } }, /* a copy engine's exception */
	{ 43, 43, { SEVERITY_WARNING, ACTION_NONE } }, /* a channel was stopped after its fault */
	{ 45, 45, { SEVERITY_WARNING, "see the event before it, if any" } }, /* channels removed */
	{ 46, 46, { SEVERITY_FAULT, ACTION_RESET } }, /* the GPU stopped */
	{ 48, 48, { SEVERITY_FAULT, ACTION_RESET } }, /* an uncorrectable memory error */
	{ 54, 54, { SEVERITY_FAULT, "check the power cables" } },
	{ 62, 62, { SEVERITY_FAULT, ACTION_RESET } }, /* a microcontroller halted */
	{ 63,
	  63,
	  { SEVERITY_WARNING, "reset the GPU when convenient" } }, /* a row will be remapped */
	{ 64, 64, { SEVERITY_FAULT, ACTION_SERVICE } }, /* remapping failed */
	{ 68, 69, { SEVERITY_WARNING, ACTION_RESTART } }, /* a decoder's or a class's error */
	{ 74, 74, { SEVERITY_FAULT, ACTION_LINK } }, /* NVLink before Blackwell */
	{ 79, 79, { SEVERITY_FAULT, ACTION_REBOOT } }, /* off the bus */
	{ 92, 92, { SEVERITY_WARNING, "tell the GPU's vendor" } }, /* many corrected errors */
	{ 94, 94, { SEVERITY_WARNING, ACTION_RESTART } }, /* a contained memory error */
	{ 95, 95, { SEVERITY_FAULT, ACTION_RESET } }, /* an uncontained one */
	/* A context switch timed out. A program can cause that, and must not drain a node. */
	{ 109, 109, { SEVERITY_WARNING, "restart the program; reset the GPU if it returns" } },
	{ 110, 110, { SEVERITY_FAULT, ACTION_RESET } }, /* a security fault */
	{ 119, 120, { SEVERITY_FAULT, ACTION_RESET } }, /* the GSP firmware timed out or failed */
	{ 121, 121, { SEVERITY_INFO, ACTION_NONE } }, /* a corrected error on the link to Grace */
	{ 136, 136, { SEVERITY_FAULT, ACTION_LINK } }, /* NVLink's training failed */
	{ 140, 140, { SEVERITY_FAULT, ACTION_RESET } }, /* an unrecovered ECC error */
	{ 143, 143, { SEVERITY_FAULT, ACTION_RESET } }, /* the GPU failed to start */
	{ 144, 150, { SEVERITY_WARNING, "check the link if it returns" } }, /* NVLink 5 */
	{ 151, 151, { SEVERITY_FAULT, "restart the virtual machine" } }, /* key rotation failed */
	{ 154, 154, { SEVERITY_WARNING, "see what 'gpuq doctor' says" } },
	{ 155, 155, { SEVERITY_FAULT, ACTION_LINK } }, /* software raised an NVLink fault */
	{ 156, 156, { SEVERITY_FAULT, ACTION_RESET } }, /* a unit was retired */
	{ 157, 157, { SEVERITY_FAULT, ACTION_SERVICE } }, /* retiring it failed */
	{ 158, 158, { SEVERITY_FAULT, ACTION_RESET } }, /* a fatal timeout */
	{ 171, 172, { SEVERITY_FAULT, ACTION_RESET } }, /* uncorrectable, in DRAM and in SRAM */
};

/* What some Xids' own text says. The last word counts, since a process's name comes before. */
static const struct {
	uint8_t first, last;
	const char *word;
	struct verdict verdict;
} details[] = {
	{ 144, 150, " Nonfatal ", { SEVERITY_WARNING, "check the link if it returns" } },
	{ 144, 150, " Fatal ", { SEVERITY_FAULT, ACTION_LINK } },
	{ 154, 154, ") to 0x", { SEVERITY_FAULT, "do what the message says" } },
	{ 154, 154, ") to 0x0 ", { SEVERITY_INFO, ACTION_NONE } },
	{ 154, 154, ") to 0x1 ", { SEVERITY_FAULT, ACTION_RESET } },
	{ 154, 154, ") to 0x2 ", { SEVERITY_FAULT, ACTION_REBOOT } },
	{ 154, 154, ") to 0x3 ", { SEVERITY_FAULT, "stop traffic between the GPUs" } },
	{ 154, 154, ") to 0x4 ", { SEVERITY_FAULT, "let the jobs end, and reset the GPU" } },
};

void xid_judge(struct event *event)
{
	struct verdict verdict = { SEVERITY_WARNING, "look the Xid up in NVIDIA's catalogue" };
	const char *rest = event->message;
	const int code = event->code;

	for (size_t i = 0; i < ARRAY_SIZE(xids); i++)
		if (code >= xids[i].first && code <= xids[i].last)
			verdict = xids[i].verdict;
	for (size_t i = 0; i < ARRAY_SIZE(details); i++) {
		if (code < details[i].first || code > details[i].last)
			continue;
		for (const char *at = rest; (at = strstr(at, details[i].word)); rest = at++)
			verdict = details[i].verdict;
	}
	event->kind = KIND_XID;
	event->severity = verdict.severity;
	event->action = verdict.action;
	if (code != XID_RECOVERY_ACTION)
		event->flags = REPEATS;
	else if (verdict.severity == SEVERITY_INFO)
		event->flags = RECOVERS;
}
