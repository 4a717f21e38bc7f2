/* SPDX-License-Identifier: MIT */
/* Intel GPUs have no power sensor: watts come from how fast an energy counter grows. */
#pragma once

#include "drivers/common/hwmon.h"
#include "drivers/common/rate.h"
#include "drivers/intel/pmu.h"

enum power_domain {
	DOMAIN_GPU,
	DOMAIN_PACKAGE, /* the CPU package around it */
	DOMAIN_COUNT,
};

struct energy_rate {
	struct rate rate;
	bool stuck;
};

struct rapl_domain {
	char counter[80]; /* powercap's energy_uj; empty if there is none */
	int64_t range; /* at which it wraps */
	int64_t last;
	int64_t wrapped; /* what the wraps so far took off it */
	bool perf_tried;
	int perf_error;
	double perf_scale; /* joules a count */
	struct rate perf_rate;
	struct pmu pmu;
};

/* Zeroed before the first reading. */
struct power {
	struct energy_rate energy_rates[DOMAIN_COUNT]; /* on a card, by hwmon's channel */
	bool rapl_searched;
	struct rapl_domain rapl[DOMAIN_COUNT];
};

/* The growth of a counter of ENERGY, unless it stands still or could have wrapped unseen. */
struct value watts_over_safe_span(struct energy_rate *energy_rate, struct value energy);
/* These fill power, power.package, power.core and energy; the first also the limits. */
void power_read_card(struct power *power, struct device *device, struct reading *reading);
void power_read_rapl(struct power *power, struct device *device, struct reading *reading);
void power_close(struct power *power);
