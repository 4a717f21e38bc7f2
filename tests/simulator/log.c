/* SPDX-License-Identifier: MIT */
/* The kernel's log, in which a program has crashed on each card some time ago. */
#include "simulator.h"
#include "util/clock.h"

static void add_record(struct buffer *log, int64_t uptime, const char *text)
{
	static unsigned int sequence;

	buffer_printf(log, "3,%u,%lld,-;%s\n", sequence++, (long long)uptime, text);
}

void log_create(const struct card *cards, int n_cards)
{
	AUTO(buffer_free) struct buffer log = { 0 };

	for (int i = 0; i < n_cards; i++) {
		const char *address = cards[i].address;
		const int64_t uptime = (i + 1) * SECOND;

		if (cards[i].vendor == AMD) {
			add_record(
				&log, uptime,
				PATHF("amdgpu %s: [gfxhub] page fault (src_id:0 ring:24 vmid:3 pasid:32771)",
				      address));
			add_record(
				&log, uptime,
				PATHF("amdgpu %s:  Process blender pid 1800 thread blender:cs0 pid 1807",
				      address));
		} else if (cards[i].vendor == INTEL) {
			add_record(
				&log, uptime,
				PATHF("xe %s: [drm] GT0: Engine memory CAT error: class=rcs, logical_mask: 0x1, guc_id=4",
				      address));
			if (cards[i].is_sick)
				add_record(&log, uptime,
					   PATHF("xe %s: [drm] device wedged, needs recovery",
						 address));
		} else {
			add_record(
				&log, uptime,
				PATHF("NVRM: Xid (PCI:%.10s): 31, pid=1820, name=python3, Ch 00000008, MMU Fault",
				      address));
		}
	}
	tree_write("dev/kmsg", log.data, log.length);
}
