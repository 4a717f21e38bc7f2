/* SPDX-License-Identifier: MIT */
/* The two channels of IOReport. Each has its own subscription, since either may be refused. */
#include "darwin/frameworks.h"
#include "util/clock.h"
#include "util/text.h"

/* Counters are too coarse for less, so a quicker caller gets a new total with the last growth. */
#define SHORTEST_WINDOW (50 * MILLISECOND)

struct report {
	const char *group, *subgroup, *channel;
	json_t *(*copy)(cf_ref channel);

	cf_ref channels, subscribed, subscription;
	cf_ref sample;
	int64_t sampled_at;
	json_t *refusal, *growth;
};

static json_t *copy_states(cf_ref channel)
{
	json_t *states = json_array();

	for (int32_t i = 0; i < apple.IOReportStateGetCount(channel); i++)
		json_array_append_new(
			states,
			json_pack("[o? I]",
				  cf_to_json(apple.IOReportStateGetNameForIndex(channel, i), NULL),
				  (json_int_t)apple.IOReportStateGetResidency(channel, i)));
	return states;
}

static json_t *copy_number(cf_ref channel)
{
	return json_integer(apple.IOReportSimpleGetIntegerValue(channel, 0));
}

static struct report states = { "GPU Stats", "GPU Performance States", "GPUPH",
				.copy = copy_states };
/* Exactly this name: GPU0 and GPU SRAM0 count the same energy again, and lag. */
static struct report energy = { "Energy Model", NULL, "GPU Energy", .copy = copy_number };

/* The order of the channels can change from one sample to the next. */
static cf_ref find_channel(const struct report *report, cf_ref sample)
{
	cf_ref channels = cf_get_member(sample, "IOReportChannels");

	for (long i = 0; i < cf_count(channels); i++) {
		cf_ref channel = apple.CFArrayGetValueAtIndex(channels, i);
		json_auto_t *name = cf_to_json(apple.IOReportChannelGetChannelName(channel), NULL);

		if (text_equal(json_string_value(name) ?: "", report->channel))
			return channel;
	}
	return NULL;
}

/* Returns NULL, or the failure. */
static json_t *subscribe(struct report *report)
{
	AUTO(cf_release) cf_ref group = cf_create_string(report->group);
	AUTO(cf_release) cf_ref subgroup = cf_create_string(report->subgroup);
	AUTO(cf_release)
	cf_ref listed = apple.IOReportCopyChannelsInGroup(group, subgroup, 0, 0, 0);

	if (!find_channel(report, listed))
		return absence(PATHF("IOReport has no channel '%s'", report->channel));
	report->channels = apple.CFDictionaryCreateMutableCopy(NULL, 0, listed);
	report->subscription = apple.IOReportCreateSubscription(NULL, report->channels,
								&report->subscribed, 0, NULL);
	if (report->subscription)
		return NULL;
	return failure(VALUE_DENIED,
		       PATHF("IOReport refused a subscription to '%s'", report->group));
}

/* Ends the window before, and takes SAMPLE over. */
static void begin_window(struct report *report, cf_ref sample, int64_t now)
{
	AUTO(cf_release) cf_ref earlier = report->sample;

	if (earlier) {
		AUTO(cf_release)
		cf_ref delta = apple.IOReportCreateSamplesDelta(earlier, sample, NULL);
		cf_ref channel = find_channel(report, delta);

		json_decref(report->growth);
		report->growth =
			json_pack("{so? sI}", "delta", channel ? report->copy(channel) : NULL,
				  "microseconds", (json_int_t)(now - report->sampled_at));
	}
	report->sample = sample;
	report->sampled_at = now;
}

static json_t *take_sample(struct report *report)
{
	AUTO(cf_release)
	cf_ref sample = apple.IOReportCreateSamples(report->subscription,
						    report->subscribed ?: report->channels, NULL);
	const int64_t now = clock_monotonic();
	cf_ref channel = find_channel(report, sample);

	if (!channel)
		return failure(VALUE_INVALID,
			       PATHF("IOReport gave no sample of '%s'", report->channel));

	json_t *answer = json_pack("{so? so}", "unit",
				   cf_to_json(apple.IOReportChannelGetUnitLabel(channel), NULL),
				   "total", report->copy(channel));
	if (!report->sample || now - report->sampled_at >= SHORTEST_WINDOW)
		begin_window(report, TAKE(sample), now);
	json_object_update(answer, report->growth);
	return answer;
}

static json_t *answer(struct report *report)
{
	if (!report->subscription && !report->refusal)
		report->refusal = subscribe(report);
	return json_incref(report->refusal) ?: take_sample(report);
}

json_t *ioreport_states(void)
{
	return answer(&states);
}

json_t *ioreport_energy(void)
{
	return answer(&energy);
}

static void close_report(struct report *report)
{
	cf_release(&report->sample);
	cf_release(&report->subscription);
	cf_release(&report->subscribed);
	cf_release(&report->channels);
	json_decref(TAKE(report->refusal));
	json_decref(TAKE(report->growth));
}

void ioreport_close(void)
{
	close_report(&states);
	close_report(&energy);
}
