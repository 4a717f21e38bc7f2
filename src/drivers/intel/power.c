/* SPDX-License-Identifier: MIT */
#include "drivers/intel/power.h"

#include <errno.h>

#include "linux/sysroot.h"
#include "util/clock.h"
#include "util/text.h"

#define POWERCAP "/sys/class/powercap"

/*
 * Behind every counter is a 32-bit register that holds about 262 kJ, and only a read notices that
 * it wrapped. The hungriest card takes this long to go round.
 */
#define SAFE_SPAN (7 * MINUTE)
#define REGISTER_JOULES 262144
/* A counter that stood still for longer was stuck, not just between two updates. */
#define UPDATE_SPAN SECOND

static const enum gpu_field domain_fields[DOMAIN_COUNT] = { GPU_POWER_CORE, GPU_POWER_PACKAGE };

static bool watts_wanted(const struct reading *reading, enum power_domain domain)
{
	return reading_wants(reading, domain_fields[domain]) ||
	       (domain == DOMAIN_GPU && reading_wants(reading, GPU_POWER));
}

/* All that RAPL counts for an integrated GPU is its graphics cores. */
static void report_rapl(struct reading *reading, enum power_domain domain, struct value watts,
			const char *source)
{
	if (domain == DOMAIN_GPU)
		reading_put(reading, GPU_POWER, watts, source);
	reading_put(reading, domain_fields[domain], watts, source);
}

/* Some boards have the file of a counter that they never feed. */
static void report_energy(struct reading *reading, struct value energy, const char *source)
{
	if (value_ok(&energy) && energy.number == 0)
		energy = value_missing(VALUE_UNSUPPORTED);
	reading_put(reading, GPU_ENERGY, energy, source);
}

/* Something that is powered draws more than nothing, so a counter that stands still is no 0 W. */
static struct value watts_of_powered(struct energy_rate *energy_rate, struct value energy)
{
	struct rate *rate = &energy_rate->rate;
	const int64_t now = clock_monotonic();

	if (sysroot_is_frozen() && value_ok(&energy) && energy.number > 0)
		return rate_update_at(rate, energy, 0, 1, now);
	/* The next step may hold this span's energy too, so the span's start is kept. */
	if (rate->started && value_ok(&energy) && energy.number == rate->count) {
		energy_rate->stuck = now - rate->time > UPDATE_SPAN;
		return value_missing(energy.number ? VALUE_INVALID : VALUE_UNSUPPORTED);
	}
	if (energy_rate->stuck)
		*energy_rate = (struct energy_rate){ 0 };
	return rate_update_at(rate, energy, 0, 1, now);
}

static int64_t span_of(const struct rate *rate)
{
	return rate->started ? clock_monotonic() - rate->time : 0;
}

struct value watts_over_safe_span(struct energy_rate *energy_rate, struct value energy)
{
	const int64_t span = span_of(&energy_rate->rate);
	const struct value watts = watts_of_powered(energy_rate, energy);

	return value_ok(&watts) && span > SAFE_SPAN ? value_missing(VALUE_INVALID) : watts;
}

static struct value read_channel(struct device *device, const char *kind, int channel,
				 const char *item, const char **path)
{
	const struct sensor sensor = { .file = PATHF("%s%d_%s", kind, channel, item),
				       .hwmon = true,
				       .zero_is_absent = text_equal(kind, "power") };

	return sensor_read(device, &sensor, path);
}

/* The sustained limit, or on a board without one the burst limit. */
static struct value read_limit(struct device *device, int channel, const char **path)
{
	const struct value sustained = read_channel(device, "power", channel, "max", path);

	return sustained.state == VALUE_UNSUPPORTED
		       ? read_channel(device, "power", channel, "cap", path)
		       : sustained;
}

static bool has_limit(struct device *device, int channel)
{
	return read_limit(device, channel, NULL).state != VALUE_UNSUPPORTED ||
	       read_channel(device, "power", channel, "rated_max", NULL).state != VALUE_UNSUPPORTED;
}

/* hwmon's channel 1 is the card, or all that there is. On xe, channel 2 is the chip on the card. */
static int whole_channel(struct device *device)
{
	const struct value card = read_channel(device, "energy", 1, "input", NULL);

	if (card.state != VALUE_UNSUPPORTED && !(value_ok(&card) && card.number == 0))
		return 1;
	if (read_channel(device, "energy", 2, "input", NULL).state != VALUE_UNSUPPORTED)
		return 2;
	/* Nothing is measured, so any limit will do. */
	return value_ok(&card) || has_limit(device, 1) ? 1 : 2;
}

/* Whether a card that keeps to LIMIT, give or take, could have gone round its register in SPAN. */
static bool could_wrap(struct value limit, int64_t span)
{
	return !value_ok(&limit) || 1.25 * limit.number / WATT * span / SECOND >= REGISTER_JOULES;
}

/* Offers the power of a CHANNEL as FIELD, and as power if it is the WHOLE one. */
static void read_watts(struct power *power, struct device *device, struct reading *reading,
		       int channel, int whole, enum gpu_field field)
{
	struct energy_rate *energy_rate = &power->energy_rates[channel - 1];
	const char *path;

	if (!reading_wants(reading, field) &&
	    !(channel == whole && reading_wants(reading, GPU_POWER)))
		return;

	const int64_t span = span_of(&energy_rate->rate);
	struct value watts = watts_of_powered(
		energy_rate, read_channel(device, "energy", channel, "input", &path));
	const char *source = *path ? PATHF("growth of %s", path) : NULL;

	if (value_ok(&watts) && span > SAFE_SPAN &&
	    could_wrap(read_limit(device, whole, NULL), span))
		watts = value_missing(VALUE_INVALID);
	if (channel == whole)
		reading_put(reading, GPU_POWER, watts, source);
	reading_put(reading, field, watts, source);
}

void power_read_card(struct power *power, struct device *device, struct reading *reading)
{
	const int whole = whole_channel(device);
	const bool first_is_card = reading_wants_any(reading, GPU_POWER_PACKAGE, GPU_POWER_CORE) &&
				   hwmon_path(device, "energy#_input", "card");
	struct value value;
	const char *path;

	read_watts(power, device, reading, 1, whole,
		   first_is_card ? GPU_POWER_PACKAGE : GPU_POWER_CORE);
	read_watts(power, device, reading, 2, whole, GPU_POWER_CORE);
	value = read_channel(device, "energy", whole, "input", &path);
	report_energy(reading, value, path);
	if (reading_wants(reading, GPU_POWER_LIMIT)) {
		value = read_limit(device, whole, &path);
		reading_put(reading, GPU_POWER_LIMIT, value, path);
	}
	if (reading_wants(reading, GPU_POWER_LIMIT_DEFAULT)) {
		value = read_channel(device, "power", whole, "rated_max", &path);
		reading_put(reading, GPU_POWER_LIMIT_DEFAULT, value, path);
	}
}

/* An integrated GPU is in the first package. Zones are numbered as they were found. */
static void find_powercap_zones(struct power *power)
{
	AUTO(closedirp) DIR *dir = sysroot_opendir(POWERCAP);
	const struct dirent *entry;

	while (dir && (entry = readdir(dir))) {
		const char *zone = PATHF(POWERCAP "/%s", entry->d_name);
		struct rapl_domain *domain;
		char name[32];

		if (!text_after(entry->d_name, "intel-rapl:") ||
		    sysroot_read(PATHF("%s/name", zone), name, sizeof(name)) < 0)
			continue;
		if (text_equal(name, "uncore"))
			domain = &power->rapl[DOMAIN_GPU];
		else if (text_equal(name, "package-0"))
			domain = &power->rapl[DOMAIN_PACKAGE];
		else
			continue;
		text_copy(domain->counter, sizeof(domain->counter), PATHF("%s/energy_uj", zone));
		if (sysroot_read_int(PATHF("%s/max_energy_range_uj", zone), &domain->range) < 0)
			domain->range = 0;
	}
}

/* The counter as it would be if it never wrapped. */
static struct value read_powercap(struct rapl_domain *rapl, struct device *device)
{
	if (!*rapl->counter)
		return value_missing(VALUE_UNSUPPORTED);

	const struct value count = device_read_number(device, rapl->counter, 1);
	int64_t energy;

	if (!value_ok(&count))
		return count;
	if (count.number < 0)
		return value_missing(VALUE_INVALID);
	/* A smaller fall is a reset, which the rate refuses. */
	if (rapl->range > 0 && rapl->last - count.number > rapl->range / 2 &&
	    __builtin_add_overflow(rapl->wrapped, rapl->range, &rapl->wrapped))
		rapl->wrapped = 0;
	rapl->last = count.number;
	if (__builtin_add_overflow(count.number, rapl->wrapped, &energy))
		return value_missing(VALUE_INVALID);
	return value_number(energy);
}

static int open_rapl_event(struct rapl_domain *rapl, const char *event)
{
	uint64_t config = 0;
	char scale[64];
	int error = pmu_find(&rapl->pmu, "power");

	if (error >= 0)
		error = pmu_event_config(&rapl->pmu, event, &config);
	if (error >= 0)
		error = sysroot_read(PATHF("%s/events/%s.scale", rapl->pmu.dir, event), scale,
				     sizeof(scale));
	if (error < 0)
		return error;
	rapl->perf_scale = strtod(scale, NULL);
	return rapl->perf_scale > 0 ? MIN(pmu_add(&rapl->pmu, config), 0) : -EBADMSG;
}

static struct value watts_by_perf(struct rapl_domain *rapl, const char *event)
{
	struct pmu_counts counts;

	if (!rapl->perf_tried)
		rapl->perf_error = open_rapl_event(rapl, event);
	rapl->perf_tried = true;

	const int error = rapl->perf_error ?: pmu_read(&rapl->pmu, &counts);

	if (error)
		return value_missing(device_reason(error));
	return rate_update_at(&rapl->perf_rate, value_number(counts.counts[0] & INT64_MAX), 0,
			      rapl->perf_scale * JOULE, counts.nanoseconds / 1000);
}

static struct value watts_by_powercap(struct energy_rate *energy_rate, enum power_domain domain,
				      struct value energy)
{
	const int64_t span = span_of(&energy_rate->rate);
	/* The GPU's rail is off while it idles, and then 0 W is true. */
	const bool may_be_off = domain == DOMAIN_GPU && value_ok(&energy) && energy.number > 0;
	const struct value watts = may_be_off ? rate_update(&energy_rate->rate, energy, 0, 1)
					      : watts_of_powered(energy_rate, energy);

	return value_ok(&watts) && span > SAFE_SPAN ? value_missing(VALUE_INVALID) : watts;
}

static void read_rapl_domain(struct power *power, enum power_domain domain, struct device *device,
			     struct reading *reading)
{
	struct rapl_domain *rapl = &power->rapl[domain];
	struct energy_rate *energy_rate = &power->energy_rates[domain];
	const char *event = domain == DOMAIN_GPU ? "energy-gpu" : "energy-pkg";
	const struct value energy = read_powercap(rapl, device);
	const char *source = *rapl->counter ? rapl->counter : NULL;

	/* perf counts from when it is opened, so it gives power but is not the device's counter. */
	if (domain == DOMAIN_GPU && source)
		report_energy(reading, energy, source);
	if (!watts_wanted(reading, domain))
		return;
	if (energy.state != VALUE_DENIED && energy.state != VALUE_UNSUPPORTED) {
		report_rapl(reading, domain, watts_by_powercap(energy_rate, domain, energy),
			    PATHF("growth of %s", rapl->counter));
		return;
	}

	const struct value watts = watts_by_perf(rapl, event);

	if (watts.state != VALUE_UNSUPPORTED)
		report_rapl(reading, domain, watts, PATHF("perf: power/%s", event));
	else if (source)
		report_rapl(reading, domain, energy, source);
}

void power_read_rapl(struct power *power, struct device *device, struct reading *reading)
{
	for (int domain = 0; domain < DOMAIN_COUNT; domain++) {
		if (!watts_wanted(reading, domain) &&
		    !(domain == DOMAIN_GPU && reading_wants(reading, GPU_ENERGY)))
			continue;
		if (!power->rapl_searched)
			find_powercap_zones(power);
		power->rapl_searched = true;
		read_rapl_domain(power, domain, device, reading);
	}
}

void power_close(struct power *power)
{
	for (int domain = 0; domain < DOMAIN_COUNT; domain++)
		pmu_close(&power->rapl[domain].pmu);
}
