/* SPDX-License-Identifier: MIT */
/* Work comes in phases of a few seconds. Power follows the load at once, and heat slowly. */
#include "simulator.h"

#define ROOM_CELSIUS 32
#define SLOWDOWN_CELSIUS 80
#define SECONDS_TO_WARM 6
#define SPIKE_SECONDS 0.1
#define SECONDS_BETWEEN_SPIKES 8

const struct card_kind card_kinds[VENDOR_COUNT] = {
	[AMD] = { "amd", "amdgpu", "1002", "73bf", 18, 289, 500, 2475, 16368 },
	[INTEL] = { "intel", "xe", "8086", "e20b", 25, 190, 400, 2850, 12216 },
	[NVIDIA] = { "nvidia", "nvidia", "10de", "2702", 21, 320, 210, 2805, 16376 },
};

static double between(struct card *card, double low, double high)
{
	return low + (high - low) * rand_r(&card->seed) / RAND_MAX;
}

static double settled_celsius(const struct card *card)
{
	return ROOM_CELSIUS + 54 * MIN(card->watts / card_kinds[card->vendor].limit_watts, 1);
}

static void follow_load(struct card *card)
{
	const struct card_kind *kind = &card_kinds[card->vendor];
	const double wanted =
		kind->idle_watts + card->load * (1.1 * kind->limit_watts - kind->idle_watts);

	card->too_hot = card->celsius > SLOWDOWN_CELSIUS;
	card->watts = MIN(wanted, kind->limit_watts * (card->too_hot ? 0.9 : 1));
	card->power_capped = wanted > kind->limit_watts;
	card->megahertz = kind->lowest_mhz + (kind->highest_mhz - kind->lowest_mhz) *
						     MIN(1, 1.5 * card->load) * card->watts /
						     wanted;
}

void model_start(struct card *card, double steady_watts)
{
	card->seed = 1 + card->number;
	card->load = card->target = steady_watts ? 0.5 : between(card, 0.2, 0.8);
	card->phase_left = between(card, 1, 3);
	card->mebibytes = card_kinds[card->vendor].mebibytes / 2;
	card->joules = 5000;
	card->uptime = 600;
	card->idle = 400;
	follow_load(card);
	if (steady_watts)
		card->watts = steady_watts;
	card->celsius = settled_celsius(card);
}

static void choose_phase(struct card *card)
{
	const double dice = between(card, 0, 1);

	card->target = dice < 0.25 ? 0.02 : dice < 0.6 ? between(card, 0.2, 0.8) : 1;
	card->phase_left = between(card, 2, 9);
	card->mebibytes = card_kinds[card->vendor].mebibytes * (0.05 + 0.8 * card->target);
}

void model_step(struct card *card, double span)
{
	card->phase_left -= span;
	if (card->phase_left <= 0)
		choose_phase(card);
	card->spike_left -= span;
	if (between(card, 0, SECONDS_BETWEEN_SPIKES) < span)
		card->spike_left = SPIKE_SECONDS;

	const double load = card->load + (card->target - card->load) * MIN(1, 8 * span) +
			    between(card, -0.02, 0.02);

	card->load = card->spike_left > 0 ? 1 : MAX(0, MIN(1, load));
	follow_load(card);
	card->celsius += (settled_celsius(card) - card->celsius) * MIN(1, span / SECONDS_TO_WARM);
}

void model_count(struct card *card, double span)
{
	card->joules += card->watts * span;
	card->idle += (1 - card->load) * span;
	card->capped += card->power_capped * span;
	card->hot += card->too_hot * span;
	card->uptime += span;
	for (struct job *job = card->jobs; job < card->jobs + JOBS_A_CARD; job++) {
		job->busy += card->load * job->share * span;
		job->cpu += (0.1 + card->load) * job->share * span;
	}
}
