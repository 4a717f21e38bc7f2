/* SPDX-License-Identifier: MIT */
/* Load, power, heat and clocks. */
#include "drivers/nvml/query.h"
#include "model/throttle.h"

#define MILLIWATT (WATT / 1000)
#define MILLIJOULE (JOULE / 1000)
#define FAN_LIMIT 16

/*
 * Some laptop GPUs report hundreds of watts on waking. A true reading stays within this multiple
 * of the limit, even in the second after the limit was lowered as far as it goes.
 */
#define POWER_OVERSHOOT 4

static void read_utilization(struct query *query)
{
	const char *source = "nvmlDeviceGetUtilizationRates";
	struct nvml_utilization rates = { 0 };
	const enum nvml_code code = NVML(nvmlDeviceGetUtilizationRates, query->handle, &rates);

	query_put(query, GPU_UTIL, code, rates.gpu, PERCENT, source);
	query_put(query, GPU_UTIL_MEM, code, rates.memory, PERCENT, source);
}

static struct value engine_load(struct query *query,
				__typeof__(nvml_api.nvmlDeviceGetEncoderUtilization) get)
{
	unsigned int percent = 0, period = 0;
	enum nvml_code code;

	if (!get)
		return value_missing(VALUE_UNSUPPORTED);
	code = get(query->handle, &percent, &period);
	return query_value(query, code, percent, PERCENT);
}

static void read_engines(struct query *query)
{
	struct reading *reading = query->reading;
	const bool video = query_wants(query, GPU_UTIL_VIDEO);
	struct value encode = { 0 }, decode = { 0 };

	if (video || query_wants(query, GPU_UTIL_ENCODE)) {
		encode = engine_load(query, nvml_api.nvmlDeviceGetEncoderUtilization);
		reading_put(reading, GPU_UTIL_ENCODE, encode, "nvmlDeviceGetEncoderUtilization");
	}
	if (video || query_wants(query, GPU_UTIL_DECODE)) {
		decode = engine_load(query, nvml_api.nvmlDeviceGetDecoderUtilization);
		reading_put(reading, GPU_UTIL_DECODE, decode, "nvmlDeviceGetDecoderUtilization");
	}
	if (video)
		reading_put(reading, GPU_UTIL_VIDEO, value_busier(encode, decode),
			    "the busier of NVML's encoder and decoder");
	if (query_wants(query, GPU_UTIL_JPEG))
		reading_put(reading, GPU_UTIL_JPEG,
			    engine_load(query, nvml_api.nvmlDeviceGetJpgUtilization),
			    "nvmlDeviceGetJpgUtilization");
	if (query_wants(query, GPU_UTIL_FLOW))
		reading_put(reading, GPU_UTIL_FLOW,
			    engine_load(query, nvml_api.nvmlDeviceGetOfaUtilization),
			    "nvmlDeviceGetOfaUtilization");
}

static void read_encoder_sessions(struct query *query)
{
	const char *source = "nvmlDeviceGetEncoderStats";
	unsigned int sessions = 0, fps = 0, latency = 0;
	const enum nvml_code code =
		NVML(nvmlDeviceGetEncoderStats, query->handle, &sessions, &fps, &latency);

	query_put(query, GPU_ENCODER_SESSIONS, code, sessions, 1, source);
	query_put(query, GPU_ENCODER_FPS, code, fps, 1, source);
	query_put(query, GPU_ENCODER_LATENCY, code, latency, 1, source);
}

static enum nvml_code get_field(struct query *query, unsigned int id, unsigned int scope,
				unsigned int *number)
{
	const enum nvml_code code = query_field(query, id, scope, number);

	/* A sensor that is not fitted reads 0. */
	return code == NV_SUCCESS && *number == 0 ? NV_ERROR_NOT_SUPPORTED : code;
}

static void read_field(struct query *query, enum gpu_field field, unsigned int id,
		       unsigned int scope, int64_t scale, const char *source)
{
	unsigned int number;
	enum nvml_code code;

	if (!query_wants(query, field))
		return;
	code = get_field(query, id, scope, &number);
	query_put(query, field, code, number, scale, source);
}

/* The limit is read only when the one last seen does not account for the reading. */
static bool is_plausible_power(struct query *query, unsigned int milliwatts)
{
	/* A model's PCI id above its limit: on a machine with eight alike, one call does for all.
	 */
	static _Atomic uint64_t last_seen;
	const uint64_t model = query->gpu->device_id, seen = last_seen;
	unsigned int *limit = &query->kept->power_limit;

	if (!*limit && model && seen >> 32 == model)
		*limit = (unsigned int)seen;
	if (milliwatts / POWER_OVERSHOOT <= *limit)
		return true;
	if (NVML(nvmlDeviceGetEnforcedPowerLimit, query->handle, limit) != NV_SUCCESS || !*limit)
		*limit = UINT_MAX;
	else
		last_seen = model << 32 | *limit;
	return milliwatts / POWER_OVERSHOOT <= *limit;
}

static void put_power(struct query *query, enum gpu_field field, enum nvml_code code,
		      unsigned int milliwatts, const char *source)
{
	if (code == NV_SUCCESS && !is_plausible_power(query, milliwatts))
		reading_fail(query->reading, field, VALUE_INVALID, source);
	else
		query_put(query, field, code, milliwatts, MILLIWATT, source);
}

static void read_power_field(struct query *query, enum gpu_field field, unsigned int id)
{
	unsigned int milliwatts;
	enum nvml_code code;

	if (!query_wants(query, field))
		return;
	code = get_field(query, id, NV_POWER_SCOPE_GPU, &milliwatts);
	put_power(query, field, code, milliwatts, "nvmlDeviceGetFieldValues");
}

static void read_power(struct query *query)
{
	if (query_wants(query, GPU_POWER)) {
		unsigned int milliwatts = 0;
		const enum nvml_code code =
			NVML(nvmlDeviceGetPowerUsage, query->handle, &milliwatts);

		put_power(
			query, GPU_POWER, code, milliwatts,
			"nvmlDeviceGetPowerUsage (the whole board; a 1 s mean on GPUs after the A100)");
	}
	/* Some drivers refuse that call on GPUs that have the sensor. */
	if (query->reading->cells[GPU_POWER].state == VALUE_UNSUPPORTED)
		read_power_field(query, GPU_POWER, NV_FI_DEV_POWER_INSTANT);
	read_power_field(query, GPU_POWER_AVERAGE, NV_FI_DEV_POWER_AVERAGE);
	read_power_field(query, GPU_POWER_INSTANT, NV_FI_DEV_POWER_INSTANT);
	read_field(query, GPU_POWER_PACKAGE, NV_FI_DEV_POWER_AVERAGE, NV_POWER_SCOPE_MODULE,
		   MILLIWATT, "nvmlDeviceGetFieldValues (the module, with its CPU; a 1 s mean)");

	QUERY_UINT(query, GPU_POWER_LIMIT, MILLIWATT, nvmlDeviceGetEnforcedPowerLimit);
	QUERY_UINT(query, GPU_POWER_LIMIT_REQUESTED, MILLIWATT, nvmlDeviceGetPowerManagementLimit);
	QUERY_UINT(query, GPU_POWER_LIMIT_DEFAULT, MILLIWATT,
		   nvmlDeviceGetPowerManagementDefaultLimit);
	QUERY_PAIR(query, GPU_POWER_LIMIT_MIN, GPU_POWER_LIMIT_MAX, MILLIWATT,
		   nvmlDeviceGetPowerManagementLimitConstraints);
	QUERY_ULLONG(query, GPU_ENERGY, MILLIJOULE, nvmlDeviceGetTotalEnergyConsumption);
}

static void put_degrees(struct query *query, enum gpu_field field, enum nvml_code code, int degrees,
			const char *source)
{
	if (code == NV_SUCCESS)
		reading_set(query->reading, field, degrees * DEGREE, source);
	else
		reading_put(query->reading, field, query_failure(query, code), source);
}

static void read_temperature(struct query *query)
{
	struct nvml_temperature temperature = {
		.version = NV_VERSION(temperature, 1),
		.sensor = NV_TEMPERATURE_GPU,
	};
	const enum nvml_code code = NVML(nvmlDeviceGetTemperatureV, query->handle, &temperature);

	if (nvml_code_reason(code) != VALUE_UNSUPPORTED && code != NV_ERROR_INVALID_ARGUMENT)
		put_degrees(query, GPU_TEMP, code, temperature.degrees,
			    "nvmlDeviceGetTemperatureV");
	else
		QUERY_UINT(query, GPU_TEMP, DEGREE, nvmlDeviceGetTemperature, NV_TEMPERATURE_GPU);
}

static void read_slowdown_temperature(struct query *query)
{
	/* Newer GPUs state their thresholds as margins of a few degrees either way. */
	const int lowest_threshold = 40;
	unsigned int degrees = 0;
	enum nvml_code code = NVML(nvmlDeviceGetTemperatureThreshold, query->handle,
				   NV_TEMPERATURE_THRESHOLD_SLOWDOWN, &degrees);

	if (code == NV_SUCCESS && (int)degrees < lowest_threshold)
		code = NV_ERROR_NOT_SUPPORTED;
	query_put(query, GPU_TEMP_LIMIT, code, degrees, DEGREE,
		  "nvmlDeviceGetTemperatureThreshold");
}

static void read_margin(struct query *query)
{
	struct nvml_margin margin = { .version = NV_VERSION(margin, 1) };
	const enum nvml_code code = NVML(nvmlDeviceGetMarginTemperature, query->handle, &margin);

	put_degrees(query, GPU_TEMP_MARGIN, code, margin.degrees, "nvmlDeviceGetMarginTemperature");
}

static void read_fan_rpm(struct query *query)
{
	unsigned int n_fans = 0, fastest = 0;
	enum nvml_code code = NVML(nvmlDeviceGetNumFans, query->handle, &n_fans);

	if (code == NV_SUCCESS && n_fans == 0)
		code = NV_ERROR_NOT_SUPPORTED;
	for (unsigned int fan = 0; fan < MIN(n_fans, FAN_LIMIT) && code == NV_SUCCESS; fan++) {
		struct nvml_fan_speed speed = { .version = NV_VERSION(speed, 1), .fan = fan };

		code = NVML(nvmlDeviceGetFanSpeedRPM, query->handle, &speed);
		fastest = MAX(fastest, speed.rpm);
	}
	query_put(query, GPU_FAN_RPM, code, fastest, 1,
		  "nvmlDeviceGetFanSpeedRPM (the target, so a blocked fan does not show)");
}

static void read_heat(struct query *query)
{
	if (query_wants(query, GPU_TEMP))
		read_temperature(query);
	if (query_wants(query, GPU_TEMP_LIMIT))
		read_slowdown_temperature(query);
	if (query_wants(query, GPU_TEMP_MARGIN))
		read_margin(query);
	read_field(query, GPU_TEMP_MEM, NV_FI_DEV_MEMORY_TEMP, 0, DEGREE,
		   "nvmlDeviceGetFieldValues (memory temperature)");
	QUERY_UINT(query, GPU_FAN, PERCENT, nvmlDeviceGetFanSpeed);
	if (query_wants(query, GPU_FAN_RPM))
		read_fan_rpm(query);
}

static enum nvml_code get_lowest_clock(struct query *query, unsigned int *lowest)
{
	unsigned int pstates[NV_MAX_GPU_PERF_PSTATES], found = UINT_MAX;
	enum nvml_code code;

	for (size_t i = 0; i < ARRAY_SIZE(pstates); i++)
		pstates[i] = NV_PSTATE_UNKNOWN;
	code = NVML(nvmlDeviceGetSupportedPerformanceStates, query->handle, pstates,
		    sizeof(pstates));
	for (size_t i = 0; i < ARRAY_SIZE(pstates) && code == NV_SUCCESS; i++) {
		unsigned int low = 0, high = 0;

		if (pstates[i] > NV_PSTATE_15)
			break;
		code = NVML(nvmlDeviceGetMinMaxClockOfPState, query->handle, NV_CLOCK_GRAPHICS,
			    pstates[i], &low, &high);
		found = MIN(found, low);
	}
	if (code != NV_SUCCESS)
		return code;
	if (found == 0 || found == UINT_MAX)
		return NV_ERROR_NOT_SUPPORTED;
	*lowest = found;
	return NV_SUCCESS;
}

static void read_clocks(struct query *query)
{
	QUERY_UINT(query, GPU_FREQ, MEGAHERTZ, nvmlDeviceGetClockInfo, NV_CLOCK_GRAPHICS);
	QUERY_UINT(query, GPU_FREQ_SM, MEGAHERTZ, nvmlDeviceGetClockInfo, NV_CLOCK_SM);
	QUERY_UINT(query, GPU_FREQ_MEM, MEGAHERTZ, nvmlDeviceGetClockInfo, NV_CLOCK_MEM);
	QUERY_UINT(query, GPU_FREQ_VIDEO, MEGAHERTZ, nvmlDeviceGetClockInfo, NV_CLOCK_VIDEO);
	QUERY_UINT(query, GPU_FREQ_MAX, MEGAHERTZ, nvmlDeviceGetMaxClockInfo, NV_CLOCK_GRAPHICS);
	QUERY_UINT(query, GPU_FREQ_SM_MAX, MEGAHERTZ, nvmlDeviceGetMaxClockInfo, NV_CLOCK_SM);
	QUERY_UINT(query, GPU_FREQ_MEM_MAX, MEGAHERTZ, nvmlDeviceGetMaxClockInfo, NV_CLOCK_MEM);
	QUERY_UINT(query, GPU_FREQ_VIDEO_MAX, MEGAHERTZ, nvmlDeviceGetMaxClockInfo, NV_CLOCK_VIDEO);
	QUERY_UINT(query, GPU_FREQ_APP, MEGAHERTZ, nvmlDeviceGetApplicationsClock,
		   NV_CLOCK_GRAPHICS);
	QUERY_UINT(query, GPU_FREQ_MEM_APP, MEGAHERTZ, nvmlDeviceGetApplicationsClock,
		   NV_CLOCK_MEM);
	QUERY_UINT(query, GPU_FREQ_DEFAULT, MEGAHERTZ, nvmlDeviceGetDefaultApplicationsClock,
		   NV_CLOCK_GRAPHICS);
	QUERY_UINT(query, GPU_FREQ_MEM_DEFAULT, MEGAHERTZ, nvmlDeviceGetDefaultApplicationsClock,
		   NV_CLOCK_MEM);
	if (query_wants(query, GPU_FREQ_MIN)) {
		unsigned int *lowest = &query->kept->lowest_clock;
		const enum nvml_code code = *lowest ? NV_SUCCESS : get_lowest_clock(query, lowest);

		query_put(query, GPU_FREQ_MIN, code, *lowest, MEGAHERTZ,
			  "nvmlDeviceGetMinMaxClockOfPState");
	}
}

static void read_clock_reasons(struct query *query)
{
	const char *source = "nvmlDeviceGetCurrentClocksEventReasons";
	unsigned long long reasons = 0;
	enum nvml_code code = NVML(nvmlDeviceGetCurrentClocksEventReasons, query->handle, &reasons);

	if (code == NV_ERROR_FUNCTION_NOT_FOUND) {
		source = "nvmlDeviceGetCurrentClocksThrottleReasons";
		code = NVML(nvmlDeviceGetCurrentClocksThrottleReasons, query->handle, &reasons);
	}
	query_put(query, GPU_CLOCK_REASONS, code, reasons, 1, source);
	query_put(query, GPU_SLOWDOWN_THERMAL, code, !!(reasons & NV_REASON_HW_THERMAL), 1, source);
	query_put(query, GPU_SLOWDOWN_BRAKE, code, !!(reasons & NV_REASON_HW_POWER_BRAKE), 1,
		  source);
	if (code == NV_SUCCESS) {
		struct throttle throttle = { 0 };

		nvml_reasons_add(&throttle, reasons);
		/* An unknown bit has no cause, and reading_set_throttle() would then drop it. */
		if (throttle.detail[0])
			reading_set_text(query->reading, GPU_THROTTLE_DETAIL, throttle.detail,
					 source);
		reading_set_throttle(query->reading, &throttle, source);
	} else {
		reading_put(query->reading, GPU_THROTTLE, query_failure(query, code), source);
		reading_put(query->reading, GPU_THROTTLE_DETAIL, query_failure(query, code),
			    source);
	}
}

void nvml_read_sensors(struct query *query)
{
	if (QUERY_WANTS_ANY(query, GPU_UTIL, GPU_UTIL_MEM))
		read_utilization(query);
	read_engines(query);
	if (QUERY_WANTS_ANY(query, GPU_ENCODER_SESSIONS, GPU_ENCODER_FPS, GPU_ENCODER_LATENCY))
		read_encoder_sessions(query);
	read_power(query);
	read_heat(query);
	read_clocks(query);
	if (QUERY_WANTS_ANY(query, GPU_THROTTLE, GPU_THROTTLE_DETAIL, GPU_CLOCK_REASONS,
			    GPU_SLOWDOWN_THERMAL, GPU_SLOWDOWN_BRAKE))
		read_clock_reasons(query);
	QUERY_ULLONG(query, GPU_CLOCK_REASONS_KNOWN, 1, nvmlDeviceGetSupportedClocksEventReasons);
	QUERY_ULLONG(query, GPU_CLOCK_REASONS_KNOWN, 1,
		     nvmlDeviceGetSupportedClocksThrottleReasons);
}
