/* SPDX-License-Identifier: MIT */
/*
 * A stand-in for NVML that plays the machine described in a text file.
 *
 *	GPUQ_NVML=.../libnvidia-ml.so NVML_STANDIN=FILE [NVML_STANDIN_LOG=FILE] gpuq ...
 *
 * The file is read again at every call, so a test may change it (by rename) while gpuq runs. The
 * log gets a line for each call: the function, and the address of its GPU. In bats, `load nvidia`
 * gives add_nvidia, which sets all this up.
 *
 *	driver 590.48.01		# the library exports only what this version does
 *	gpu 0000:41:00.0		# NVML's indexes follow the order of these lines
 *	name NVIDIA H100 80GB HBM3
 *	util 87 11
 *	memory 81559MiB 479MiB 19818MiB
 *	energy 5000000+630000/s		# any number may grow, from when the library was loaded
 *	fan !3				# the call returns that code
 *	process 4242 C+G 512MiB 80 10 0 0
 *	mig 0				# an instance of the GPU above, with lines of its own
 *
 * Of two lines with one key the later wins, and lines above the first GPU hold for every GPU. A
 * call whose key is absent returns NOT_SUPPORTED. Numbers are in NVML's units (mW, mJ, MHz, bytes)
 * and may be negative, in hex, or in MiB or GiB.
 *
 * Library:	driver, cuda (13010), banner TEXT (printed by init), without SYMBOL
 * Identity:	name, uuid, serial, vbios, minor, pci ID SUBSYSTEM, capability 9 0, architecture,
 *		class BASE SUB, inforom, inforom_oem, inforom_ecc, inforom_power
 * Modes:	pstate, persistence, compute_mode, display_attached, display_active, power_mode,
 *		accounting MODE SIZE, gsp NOW DEFAULT,
 *		ecc_mode NOW PENDING, mig_mode NOW PENDING (on by default if there are instances)
 * Load:	util GPU MEMORY, encoder, decoder, jpeg, ofa, sessions COUNT FPS LATENCY
 * GPM:		activity SM OCCUPANCY TENSOR FP16 FP32 FP64 MEMORY, in tenths of a percent,
 *		then PCIe TX RX in tenths of a MiB/s
 * Throttling:	held POWER THERMAL SYNC SW_THERMAL HW_THERMAL BRAKE, in nanoseconds
 * Memory:	memory TOTAL RESERVED USED [FREE], bar1 TOTAL USED
 * Power:	power, power_average, power_instant, power_module, power_limit, power_requested,
 *		power_default, power_range MIN MAX, energy
 * Heat:	temp, temp_memory, temp_slowdown, temp_margin, fan, fan_rpm RPM...
 * Clocks:	clocks, max_clocks, app_clocks and default_clocks GRAPHICS SM MEMORY VIDEO,
 *		min_clock, reasons, known_reasons
 * Link:	link GEN WIDTH, max_link GEN WIDTH [CARD_GEN], replays, throughput TX RX
 *		and for NVLink, the fabric and topology the lines in nvml-links.h
 * Errors:	ecc, ecc_dram and ecc_sram CORRECTED UNCORRECTED [and both for its whole life],
 *		remapped CORRECTED UNCORRECTED PENDING FAILED, retired SINGLE DOUBLE PENDING,
 *		banks MAX HIGH PARTIAL LOW NONE, repairs CHANNEL TPC UNREPAIRABLE,
 *		sram PARITY SECDED [and both for its life] L2 SM MCU PCIE OTHER EXCEEDED,
 *		recovery ACTION, reset_required, drain_and_reset
 * MIG:		instance GI CI, engines SM COPY DECODERS ENCODERS JPEG OFA
 * Processes:	process PID KINDS MEMORY [SM MEMORY ENCODER DECODER], with KINDS of C, G and M
 *		(MPS) and -1 for no memory figure; sample PID SM MEMORY ENCODER DECODER AGE_MS;
 *		padding N (samples of all zeros); growing N (a list shows N more at every call)
 * Events:	xid NUMBER, for each line that is added after the GPU was registered
 * Faults:	fail FUNCTION CODE, hang FUNCTION (until the line goes), slow FUNCTION MS,
 *		crash FUNCTION; FUNCTION may be a glob: `fail nvmlDevice* 15` loses that GPU
 */
#include <fnmatch.h>
#include <signal.h>
#include <stdint.h>

#include "drivers/nvml/abi.h"
#include "nvml-script.h"
#include "util/macros.h"

static int starts;

/* A handle holds a GPU's index and an instance's number, each plus one. */
static struct nvml_device *handle_of(int gpu, int instance)
{
	return (struct nvml_device *)(uintptr_t)((gpu + 1) << 8 | (instance + 1));
}

static struct scope scope_of(const struct nvml_device *device)
{
	const int number = (int)(uintptr_t)device;

	return (struct scope){ .gpu = (number >> 8) - 1, .instance = (number & 0xff) - 1 };
}

/* What follows the function's name on the last line with KEY that matches it. */
static const char *find_fault(const struct script *script, const char *key, const char *function)
{
	const char *found = NULL;

	for (size_t at = 0; script_next(script, key, true, &at); at++) {
		const char *line = script->lines[at].value;
		const int length = (int)strcspn(line, " \t");
		char pattern[96];

		snprintf(pattern, sizeof(pattern), "%.*s", length, line);
		if (fnmatch(pattern, function, 0) == 0)
			found = line + length;
	}
	return found;
}

static void log_call(const struct script *script, const char *function)
{
	const char *path = getenv("NVML_STANDIN_LOG");
	const char *address = script_gpu(script, script->scope.gpu);
	AUTO(fclosep) FILE *log = path ? fopen(path, "ae") : NULL;

	if (log)
		fprintf(log, "%s%s%s\n", function, address ? " " : "", address ? address : "");
}

/* Every call starts here. PLAYER is the name of the function that plays it. */
static enum nvml_code enter(struct script *script, const char *player, struct nvml_device *device)
{
	const char *function = strstr(player, "nvml"), *fault;

	script_load(script, scope_of(device));
	log_call(script, function);
	while (find_fault(script, "hang", function)) {
		usleep(20000);
		script_load(script, scope_of(device));
	}
	if (find_fault(script, "crash", function))
		raise(SIGKILL);
	fault = find_fault(script, "slow", function);
	if (fault)
		usleep((useconds_t)(1000 * strtol(fault, NULL, 10)));
	fault = find_fault(script, "fail", function);
	if (fault)
		return (enum nvml_code)strtol(fault, NULL, 10);
	if (!__atomic_load_n(&starts, __ATOMIC_SEQ_CST) && strcmp(function, "nvmlInit_v2") != 0)
		return NV_ERROR_UNINITIALIZED;
	return device && !script_gpu(script, script->scope.gpu) ? NV_ERROR_GPU_IS_LOST : NV_SUCCESS;
}

#define TRY(call)                                      \
	do {                                           \
		const enum nvml_code outcome = (call); \
		if (outcome != NV_SUCCESS)             \
			return outcome;                \
	} while (0)
#define ENTER(device)                                   \
	AUTO(script_free) struct script script = { 0 }; \
	TRY(enter(&script, __func__, device))
/* Stores the number at PLACE on KEY's line. */
#define ANSWER(target, key, place)                                \
	do {                                                      \
		long long number;                                 \
		TRY(script_number(&script, key, place, &number)); \
		(target) = (__typeof__(target))number;            \
	} while (0)

#define PLAY(symbol, ...) static enum nvml_code play_##symbol(__VA_ARGS__)
#define PLAY_GET(name, ...) PLAY(nvmlDeviceGet##name, struct nvml_device *device, __VA_ARGS__)
#define PLAY_NUMBER(name, type, key, place)      \
	PLAY_GET(name, __typeof__(type) *result) \
	{                                        \
		ENTER(device);                   \
		ANSWER(*result, key, place);     \
		return NV_SUCCESS;               \
	}
#define PLAY_PAIR(name, type, key)                                        \
	PLAY_GET(name, __typeof__(type) *first, __typeof__(type) *second) \
	{                                                                 \
		ENTER(device);                                            \
		ANSWER(*first, key, 0);                                   \
		ANSWER(*second, key, 1);                                  \
		return NV_SUCCESS;                                        \
	}
#define PLAY_CHOICE(name, key, offset)                            \
	PLAY_GET(name, unsigned int choice, unsigned int *result) \
	{                                                         \
		ENTER(device);                                    \
		ANSWER(*result, key, choice + (offset));          \
		return NV_SUCCESS;                                \
	}
#define PLAY_ENGINE(name, key)                                      \
	PLAY_GET(name, unsigned int *percent, unsigned int *period) \
	{                                                           \
		ENTER(device);                                      \
		ANSWER(*percent, key, 0);                           \
		*period = 200000;                                   \
		return NV_SUCCESS;                                  \
	}
#define PLAY_TEXT(name, key)                                  \
	PLAY_GET(name, char *text, unsigned int size)         \
	{                                                     \
		ENTER(device);                                \
		return script_text(&script, key, text, size); \
	}

PLAY(nvmlInit_v2, void)
{
	const char *banner;

	ENTER(NULL);
	banner = script_find(&script, "banner");
	if (banner) {
		dprintf(STDOUT_FILENO, "%s\n", banner);
		dprintf(STDERR_FILENO, "%s\n", banner);
	}
	__atomic_add_fetch(&starts, 1, __ATOMIC_SEQ_CST);
	return NV_SUCCESS;
}

PLAY(nvmlShutdown, void)
{
	ENTER(NULL);
	__atomic_sub_fetch(&starts, 1, __ATOMIC_SEQ_CST);
	return NV_SUCCESS;
}

PLAY(nvmlSystemGetDriverVersion, char *text, unsigned int size)
{
	ENTER(NULL);
	return script_text(&script, "driver", text, size);
}

PLAY(nvmlSystemGetCudaDriverVersion, int *version)
{
	ENTER(NULL);
	ANSWER(*version, "cuda", 0);
	return NV_SUCCESS;
}

PLAY(nvmlDeviceGetCount_v2, unsigned int *count)
{
	ENTER(NULL);
	for (*count = 0; script_gpu(&script, (int)*count);)
		++*count;
	return NV_SUCCESS;
}

PLAY(nvmlDeviceGetHandleByIndex_v2, unsigned int index, struct nvml_device **device)
{
	ENTER(handle_of((int)index, -1));
	*device = handle_of((int)index, -1);
	return NV_SUCCESS;
}

static void describe_address(const char *address, struct nvml_pci_info *pci)
{
	char *rest;

	pci->domain = (unsigned int)strtoul(address, &rest, 16);
	pci->bus = (unsigned int)strtoul(rest + !!*rest, &rest, 16);
	pci->device = (unsigned int)strtoul(rest + !!*rest, &rest, 16);
	snprintf(pci->bus_id, sizeof(pci->bus_id), "%08X:%02X:%02X%.2s", pci->domain, pci->bus,
		 pci->device, rest);
}

static struct nvml_device *find_gpu(const char *bus_id)
{
	AUTO(script_free) struct script script = { 0 };
	struct nvml_pci_info wanted, found;

	script_load(&script, scope_of(NULL));
	describe_address(bus_id, &wanted);
	for (int gpu = 0; script_gpu(&script, gpu); gpu++) {
		describe_address(script_gpu(&script, gpu), &found);
		if (strcmp(found.bus_id, wanted.bus_id) == 0)
			return handle_of(gpu, -1);
	}
	return NULL;
}

PLAY(nvmlDeviceGetHandleByPciBusId_v2, const char *bus_id, struct nvml_device **device)
{
	struct nvml_device *found = find_gpu(bus_id);

	ENTER(found);
	*device = found;
	return found ? NV_SUCCESS : NV_ERROR_NOT_FOUND;
}

PLAY_GET(Index, unsigned int *index)
{
	ENTER(device);
	*index = (unsigned int)script.scope.gpu;
	return NV_SUCCESS;
}

PLAY_GET(PciInfo_v3, struct nvml_pci_info *pci)
{
	ENTER(device);
	describe_address(script_gpu(&script, script.scope.gpu), pci);
	pci->id = (unsigned int)script_number_or(&script, "pci", 0, 0x233010de);
	pci->subsystem_id = (unsigned int)script_number_or(&script, "pci", 1, 0x16c110de);
	return NV_SUCCESS;
}

PLAY_GET(PciInfoExt, struct nvml_pci_details *pci)
{
	ENTER(device);
	if (pci->version != NV_VERSION(*pci, 1))
		return NV_ERROR_ARGUMENT_VERSION_MISMATCH;
	ANSWER(pci->base_class, "class", 0);
	ANSWER(pci->sub_class, "class", 1);
	return NV_SUCCESS;
}

PLAY_TEXT(Name, "name")
PLAY_TEXT(UUID, "uuid")
PLAY_TEXT(Serial, "serial")
PLAY_TEXT(VbiosVersion, "vbios")
PLAY_TEXT(InforomImageVersion, "inforom")
PLAY_PAIR(GspFirmwareMode, unsigned int, "gsp")
PLAY_PAIR(CudaComputeCapability, int, "capability")
PLAY_PAIR(EccMode, unsigned int, "ecc_mode")
PLAY_PAIR(PowerManagementLimitConstraints, unsigned int, "power_range")
PLAY_ENGINE(EncoderUtilization, "encoder")
PLAY_ENGINE(DecoderUtilization, "decoder")
PLAY_ENGINE(JpgUtilization, "jpeg")
PLAY_ENGINE(OfaUtilization, "ofa")
PLAY_CHOICE(Temperature, "temp", 0)
PLAY_CHOICE(TemperatureThreshold, "temp_slowdown", -NV_TEMPERATURE_THRESHOLD_SLOWDOWN)
PLAY_CHOICE(ClockInfo, "clocks", 0)
PLAY_CHOICE(MaxClockInfo, "max_clocks", 0)
PLAY_CHOICE(ApplicationsClock, "app_clocks", 0)
PLAY_CHOICE(DefaultApplicationsClock, "default_clocks", 0)
PLAY_CHOICE(PcieThroughput, "throughput", 0)
PLAY_NUMBER(MinorNumber, unsigned int, "minor", 0)
PLAY_NUMBER(Architecture, unsigned int, "architecture", 0)
PLAY_NUMBER(PerformanceState, unsigned int, "pstate", 0)
PLAY_NUMBER(PersistenceMode, unsigned int, "persistence", 0)
PLAY_NUMBER(DisplayMode, unsigned int, "display_attached", 0)
PLAY_NUMBER(DisplayActive, unsigned int, "display_active", 0)
PLAY_NUMBER(ComputeMode, unsigned int, "compute_mode", 0)
PLAY_NUMBER(AccountingMode, unsigned int, "accounting", 0)
PLAY_NUMBER(AccountingBufferSize, unsigned int, "accounting", 1)
PLAY_NUMBER(PowerManagementMode, unsigned int, "power_mode", 0)
PLAY_NUMBER(PowerUsage, unsigned int, "power", 0)
PLAY_NUMBER(EnforcedPowerLimit, unsigned int, "power_limit", 0)
PLAY_NUMBER(PowerManagementLimit, unsigned int, "power_requested", 0)
PLAY_NUMBER(PowerManagementDefaultLimit, unsigned int, "power_default", 0)
PLAY_NUMBER(TotalEnergyConsumption, unsigned long long, "energy", 0)
PLAY_NUMBER(FanSpeed, unsigned int, "fan", 0)
PLAY_NUMBER(CurrentClocksEventReasons, unsigned long long, "reasons", 0)
PLAY_NUMBER(CurrentClocksThrottleReasons, unsigned long long, "reasons", 0)
PLAY_NUMBER(SupportedClocksEventReasons, unsigned long long, "known_reasons", 0)
PLAY_NUMBER(SupportedClocksThrottleReasons, unsigned long long, "known_reasons", 0)
PLAY_NUMBER(CurrPcieLinkGeneration, unsigned int, "link", 0)
PLAY_NUMBER(CurrPcieLinkWidth, unsigned int, "link", 1)
PLAY_NUMBER(MaxPcieLinkGeneration, unsigned int, "max_link", 0)
PLAY_NUMBER(MaxPcieLinkWidth, unsigned int, "max_link", 1)
PLAY_NUMBER(GpuMaxPcieLinkGeneration, unsigned int, "max_link", 2)
PLAY_NUMBER(PcieReplayCounter, unsigned int, "replays", 0)
PLAY_NUMBER(RetiredPagesPendingStatus, unsigned int, "retired", 2)
PLAY_NUMBER(GpuInstanceId, unsigned int, "instance", 0)
PLAY_NUMBER(ComputeInstanceId, unsigned int, "instance", 1)

PLAY_GET(InforomVersion, unsigned int object, char *text, unsigned int size)
{
	static const char keys[][16] = { "inforom_oem", "inforom_ecc", "inforom_power" };

	ENTER(device);
	return script_text(&script, keys[object], text, size);
}

PLAY(nvmlDeviceValidateInforom, struct nvml_device *device)
{
	ENTER(device);
	return NV_SUCCESS;
}

PLAY_GET(EncoderStats, unsigned int *sessions, unsigned int *fps, unsigned int *latency)
{
	ENTER(device);
	ANSWER(*sessions, "sessions", 0);
	ANSWER(*fps, "sessions", 1);
	ANSWER(*latency, "sessions", 2);
	return NV_SUCCESS;
}

PLAY_GET(UtilizationRates, struct nvml_utilization *rates)
{
	ENTER(device);
	ANSWER(rates->gpu, "util", 0);
	rates->memory = (unsigned int)script_number_or(&script, "util", 1, 0);
	return NV_SUCCESS;
}

PLAY_GET(MemoryInfo_v2, struct nvml_memory_v2 *memory)
{
	ENTER(device);
	if (memory->version != NV_VERSION(*memory, 2))
		return NV_ERROR_ARGUMENT_VERSION_MISMATCH;
	ANSWER(memory->total, "memory", 0);
	ANSWER(memory->reserved, "memory", 1);
	ANSWER(memory->used, "memory", 2);
	memory->free = (unsigned long long)script_number_or(
		&script, "memory", 3, (long long)(memory->total - memory->reserved - memory->used));
	return NV_SUCCESS;
}

PLAY_GET(MemoryInfo, struct nvml_memory *memory)
{
	ENTER(device);
	ANSWER(memory->total, "memory", 0);
	ANSWER(memory->used, "memory", 2);
	memory->used += (unsigned long long)script_number_or(&script, "memory", 1, 0);
	memory->free = memory->total - memory->used;
	return NV_SUCCESS;
}

PLAY_GET(BAR1MemoryInfo, struct nvml_bar1_memory *memory)
{
	ENTER(device);
	ANSWER(memory->total, "bar1", 0);
	ANSWER(memory->used, "bar1", 1);
	memory->free = memory->total - memory->used;
	return NV_SUCCESS;
}

#include "nvml-links.h"

/* The place of a counter on the line `held`, or -1 if this driver has no counter with that ID. */
static int held_place(const struct script *script, unsigned int id)
{
	const unsigned int first_recent = script_driver(script) < DRIVER(590, 0) ? 251 : 269;

	if (id >= 74 && id <= 76)
		return (int)id - 74;
	if (script_driver(script) >= DRIVER(575, 0) && id >= first_recent && id < first_recent + 3)
		return (int)(id - first_recent) + 3;
	return -1;
}

static enum nvml_code answer_field(const struct script *script, struct nvml_field_value *entry)
{
	const bool has_power = script_driver(script) >= DRIVER(535, 0);
	const char *key;
	long long number;

	if (held_place(script, entry->id) >= 0) {
		entry->type = NV_VALUE_TYPE_UNSIGNED_LONG_LONG;
		return script_number(script, "held", (size_t)held_place(script, entry->id),
				     &entry->as_llong);
	}
	if (entry->id == NV_FI_DEV_MEMORY_TEMP)
		key = "temp_memory";
	else if (has_power && entry->id == NV_FI_DEV_POWER_AVERAGE)
		key = entry->scope == NV_POWER_SCOPE_MODULE ? "power_module" : "power_average";
	else if (has_power && entry->id == NV_FI_DEV_POWER_INSTANT)
		key = "power_instant";
	else if (entry->id == NV_FI_DEV_RESET_STATUS)
		key = "reset_required";
	else if (entry->id == NV_FI_DEV_DRAIN_AND_RESET_STATUS)
		key = "drain_and_reset";
	else if (entry->id == NV_FI_DEV_GET_GPU_RECOVERY_ACTION)
		key = "recovery";
	else
		return NV_ERROR_INVALID_ARGUMENT;
	TRY(script_number(script, key, 0, &number));
	/* The unused half of the union is not promised to be zero. */
	entry->as_llong = -1;
	entry->type = NV_VALUE_TYPE_UNSIGNED_INT;
	entry->as_uint = (unsigned int)number;
	return NV_SUCCESS;
}

PLAY_GET(FieldValues, int count, struct nvml_field_value *entries)
{
	ENTER(device);
	for (int i = 0; i < count; i++) {
		entries[i].code = answer_link_field(&script, &entries[i]);
		if (entries[i].code == NV_ERROR_INVALID_ARGUMENT)
			entries[i].code = answer_field(&script, &entries[i]);
	}
	return NV_SUCCESS;
}

PLAY_GET(TemperatureV, struct nvml_temperature *temperature)
{
	ENTER(device);
	if (temperature->version != NV_VERSION(*temperature, 1))
		return NV_ERROR_ARGUMENT_VERSION_MISMATCH;
	ANSWER(temperature->degrees, "temp", temperature->sensor);
	return NV_SUCCESS;
}

PLAY_GET(MarginTemperature, struct nvml_margin *margin)
{
	ENTER(device);
	if (margin->version != NV_VERSION(*margin, 1))
		return NV_ERROR_ARGUMENT_VERSION_MISMATCH;
	ANSWER(margin->degrees, "temp_margin", 0);
	return NV_SUCCESS;
}

PLAY_GET(NumFans, unsigned int *count)
{
	ENTER(device);
	for (*count = 0; script_number_or(&script, "fan_rpm", *count, -1) >= 0;)
		++*count;
	return NV_SUCCESS;
}

PLAY_GET(FanSpeedRPM, struct nvml_fan_speed *speed)
{
	ENTER(device);
	if (speed->version != NV_VERSION(*speed, 1))
		return NV_ERROR_ARGUMENT_VERSION_MISMATCH;
	ANSWER(speed->rpm, "fan_rpm", speed->fan);
	return NV_SUCCESS;
}

PLAY_GET(SupportedPerformanceStates, unsigned int *pstates, unsigned int size)
{
	ENTER(device);
	for (unsigned int i = 0; i < size / sizeof(*pstates); i++)
		pstates[i] = i < 2 ? 8 * i : NV_PSTATE_UNKNOWN;
	return NV_SUCCESS;
}

/* Only the slower of the two states goes down to min_clock. */
PLAY_GET(MinMaxClockOfPState, unsigned int clock, unsigned int pstate, unsigned int *low,
	 unsigned int *high)
{
	ENTER(device);
	ANSWER(*low, "min_clock", clock);
	*low *= pstate == 0 ? 2 : 1;
	*high = *low;
	return NV_SUCCESS;
}

PLAY_GET(TotalEccErrors, unsigned int type, unsigned int span, unsigned long long *count)
{
	ENTER(device);
	ANSWER(*count, "ecc", 2 * span + type);
	return NV_SUCCESS;
}

PLAY_GET(MemoryErrorCounter, unsigned int type, unsigned int span, unsigned int location,
	 unsigned long long *count)
{
	ENTER(device);
	ANSWER(*count, location == NV_MEMORY_LOCATION_DRAM ? "ecc_dram" : "ecc_sram",
	       2 * span + type);
	return NV_SUCCESS;
}

PLAY_GET(RemappedRows, unsigned int *corrected, unsigned int *uncorrected, unsigned int *pending,
	 unsigned int *failed)
{
	ENTER(device);
	ANSWER(*corrected, "remapped", 0);
	ANSWER(*uncorrected, "remapped", 1);
	ANSWER(*pending, "remapped", 2);
	ANSWER(*failed, "remapped", 3);
	return NV_SUCCESS;
}

PLAY_GET(RetiredPages, unsigned int cause, unsigned int *count, unsigned long long *addresses)
{
	const unsigned int capacity = *count;

	ENTER(device);
	ANSWER(*count, "retired", cause);
	if (*count > capacity)
		return NV_ERROR_INSUFFICIENT_SIZE;
	memset(addresses, 0, *count * sizeof(*addresses));
	return NV_SUCCESS;
}

/* Page N is 0x5c05e + N, or 0x1000 further for a double-bit error, retired at 1700000000 + N. */
PLAY_GET(RetiredPages_v2, unsigned int cause, unsigned int *count, unsigned long long *addresses,
	 unsigned long long *times)
{
	const unsigned int capacity = *count;

	ENTER(device);
	ANSWER(*count, "retired", cause);
	if (*count > capacity)
		return NV_ERROR_INSUFFICIENT_SIZE;
	for (unsigned int i = 0; i < *count; i++) {
		addresses[i] = 0x5c05e + 0x1000 * cause + i;
		times[i] = 1700000000 + i;
	}
	return NV_SUCCESS;
}

PLAY_GET(RowRemapperHistogram, struct nvml_banks *banks)
{
	ENTER(device);
	ANSWER(banks->max, "banks", 0);
	ANSWER(banks->high, "banks", 1);
	ANSWER(banks->partial, "banks", 2);
	ANSWER(banks->low, "banks", 3);
	ANSWER(banks->none, "banks", 4);
	return NV_SUCCESS;
}

PLAY_GET(SramEccErrorStatus, struct nvml_sram_errors *sram)
{
	ENTER(device);
	if (sram->version != NV_VERSION(*sram, 1))
		return NV_ERROR_ARGUMENT_VERSION_MISMATCH;
	ANSWER(sram->parity, "sram", 0);
	ANSWER(sram->secded, "sram", 1);
	ANSWER(sram->ever_parity, "sram", 2);
	ANSWER(sram->ever_secded, "sram", 3);
	ANSWER(sram->l2, "sram", 4);
	ANSWER(sram->sm, "sram", 5);
	ANSWER(sram->mcu, "sram", 6);
	ANSWER(sram->pcie, "sram", 7);
	ANSWER(sram->other, "sram", 8);
	ANSWER(sram->exceeded, "sram", 9);
	return NV_SUCCESS;
}

PLAY_GET(RepairStatus, struct nvml_repairs *repairs)
{
	ENTER(device);
	if (repairs->version != NV_VERSION(*repairs, 1))
		return NV_ERROR_ARGUMENT_VERSION_MISMATCH;
	ANSWER(repairs->channel, "repairs", 0);
	ANSWER(repairs->tpc, "repairs", 1);
	return NV_SUCCESS;
}

PLAY_GET(UnrepairableMemoryFlag_v1, struct nvml_unrepairable *memory)
{
	ENTER(device);
	ANSWER(memory->is_set, "repairs", 2);
	return NV_SUCCESS;
}

struct nvml_gpm_sample {
	struct nvml_device *device; /* the GPU, or the first instance within a GPU instance */
	long long time;
};

PLAY(nvmlGpmQueryDeviceSupport, struct nvml_device *device, struct nvml_gpm_support *support)
{
	size_t at = 0;

	ENTER(device);
	if (support->version != NV_GPM_SUPPORT_VERSION)
		return NV_ERROR_ARGUMENT_VERSION_MISMATCH;
	support->is_supported =
		script_find(&script, "activity") || script_next(&script, "activity", false, &at);
	return NV_SUCCESS;
}

PLAY(nvmlGpmSampleAlloc, struct nvml_gpm_sample **sample)
{
	ENTER(NULL);
	*sample = calloc(1, sizeof(**sample));
	return *sample ? NV_SUCCESS : NV_ERROR_MEMORY;
}

PLAY(nvmlGpmSampleFree, struct nvml_gpm_sample *sample)
{
	free(sample);
	ENTER(NULL);
	return NV_SUCCESS;
}

PLAY(nvmlGpmSampleGet, struct nvml_device *device, struct nvml_gpm_sample *sample)
{
	ENTER(device);
	*sample = (struct nvml_gpm_sample){ device, microseconds(CLOCK_MONOTONIC) };
	return NV_SUCCESS;
}

PLAY(nvmlGpmMigSampleGet, struct nvml_device *device, unsigned int gpu_instance,
     struct nvml_gpm_sample *sample)
{
	ENTER(device);
	for (size_t at = 0; script_next(&script, "instance", false, &at); at++) {
		const struct line *line = &script.lines[at];

		if (line_number_or(line, 0, -1) == gpu_instance) {
			sample->device = handle_of(line->scope.gpu, line->scope.instance);
			sample->time = microseconds(CLOCK_MONOTONIC);
			return NV_SUCCESS;
		}
	}
	return NV_ERROR_INVALID_ARGUMENT;
}

static enum nvml_code answer_metric(const struct script *script, struct nvml_gpm_metric *metric)
{
	static const unsigned int ids[] = { 2, 3, 5, 13, 12, 11, 10, 20, 21 };
	long long tenths;

	for (size_t place = 0; place < ARRAY_SIZE(ids); place++) {
		if (ids[place] == metric->id) {
			TRY(script_number(script, "activity", place, &tenths));
			metric->value = (double)tenths / 10;
			return NV_SUCCESS;
		}
	}
	return NV_ERROR_NOT_SUPPORTED;
}

PLAY(nvmlGpmMetricsGet, struct nvml_gpm_request *request)
{
	const struct nvml_gpm_sample *earlier = request->earlier, *later = request->later;

	ENTER(later->device);
	if (request->version != NV_GPM_METRICS_GET_VERSION)
		return NV_ERROR_ARGUMENT_VERSION_MISMATCH;
	if (earlier->device != later->device || later->time - earlier->time < 100000)
		return NV_ERROR_INVALID_ARGUMENT;
	for (unsigned int i = 0; i < request->count; i++)
		request->metrics[i].code = answer_metric(&script, &request->metrics[i]);
	return NV_SUCCESS;
}

PLAY_GET(MigMode, unsigned int *mode, unsigned int *pending)
{
	size_t at = 0;

	ENTER(device);
	*mode = *pending = NV_DEVICE_MIG_ENABLE;
	if (script_next(&script, "mig", false, &at))
		return NV_SUCCESS;
	ANSWER(*mode, "mig_mode", 0);
	ANSWER(*pending, "mig_mode", 1);
	return NV_SUCCESS;
}

PLAY_GET(MaxMigDeviceCount, unsigned int *count)
{
	ENTER(device);
	*count = 7;
	return NV_SUCCESS;
}

PLAY_GET(MigDeviceHandleByIndex, unsigned int index, struct nvml_device **instance)
{
	ENTER(device);
	for (size_t at = 0; script_next(&script, "mig", false, &at); at++) {
		if (script.lines[at].scope.instance == (int)index) {
			*instance = handle_of(script.scope.gpu, (int)index);
			return NV_SUCCESS;
		}
	}
	return NV_ERROR_NOT_FOUND;
}

PLAY_GET(Attributes_v2, struct nvml_attributes *attributes)
{
	ENTER(device);
	ANSWER(attributes->multiprocessors, "engines", 0);
	ANSWER(attributes->copy_engines, "engines", 1);
	ANSWER(attributes->decoders, "engines", 2);
	ANSWER(attributes->encoders, "engines", 3);
	ANSWER(attributes->jpeg_engines, "engines", 4);
	ANSWER(attributes->flow_engines, "engines", 5);
	return NV_SUCCESS;
}

static struct nvml_process describe_process(const struct script *script, const struct line *line)
{
	struct script own = *script;

	own.scope = line->scope;
	return (struct nvml_process){
		.pid = (unsigned int)line_number_or(line, 0, 0),
		.memory = (unsigned long long)line_number_or(line, 2, -1),
		.gpu_instance = (unsigned int)script_number_or(&own, "instance", 0, -1),
		.compute_instance = (unsigned int)script_number_or(&own, "instance", 1, -1),
	};
}

static enum nvml_code list_processes(const struct script *script, char kind, size_t stride,
				     unsigned int *count, void *entries)
{
	static long long calls;
	const long long growth = script_number_or(script, "growing", 0, 0);
	const long long shown =
		growth ? growth * __atomic_add_fetch(&calls, 1, __ATOMIC_SEQ_CST) : LLONG_MAX;
	const unsigned int capacity = *count;

	*count = 0;
	for (size_t at = 0; *count < shown && script_next(script, "process", false, &at); at++) {
		const struct nvml_process process = describe_process(script, &script->lines[at]);
		const char *kinds = line_word(&script->lines[at], 1);

		if (!memchr(kinds, kind, strcspn(kinds, " \t")))
			continue;
		if (*count < capacity) {
			memset((char *)entries + *count * stride, 0x55, stride);
			memcpy((char *)entries + *count * stride, &process, sizeof(process));
		}
		++*count;
	}
	return *count > capacity ? NV_ERROR_INSUFFICIENT_SIZE : NV_SUCCESS;
}

static size_t stride_v3(const struct script *script)
{
	const long version = script_driver(script);

	return version >= DRIVER(535, 43) && version < DRIVER(535, 98)
		       ? NV_WIDE_PROCESS_SIZE
		       : sizeof(struct nvml_process);
}

#define PLAY_LIST(name, kind, stride)                                         \
	PLAY_GET(name, unsigned int *count, struct nvml_process *entries)     \
	{                                                                     \
		ENTER(device);                                                \
		return list_processes(&script, kind, stride, count, entries); \
	}

PLAY_LIST(ComputeRunningProcesses_v2, 'C', sizeof(*entries))
PLAY_LIST(GraphicsRunningProcesses_v2, 'G', sizeof(*entries))
PLAY_LIST(MPSComputeRunningProcesses_v2, 'M', sizeof(*entries))
PLAY_LIST(ComputeRunningProcesses_v3, 'C', stride_v3(&script))
PLAY_LIST(GraphicsRunningProcesses_v3, 'G', stride_v3(&script))
PLAY_LIST(MPSComputeRunningProcesses_v3, 'M', stride_v3(&script))

/* The load starts at the word FIRST of LINE. A line without one has no timestamp. */
static struct nvml_process_sample describe_sample(const struct line *line, size_t first)
{
	if (!*line_word(line, first))
		return (struct nvml_process_sample){ 0 };
	return (struct nvml_process_sample){
		.pid = (unsigned int)line_number_or(line, 0, 0),
		.timestamp = (unsigned long long)(microseconds(CLOCK_REALTIME) -
						  1000 * line_number_or(line, first + 4, 0)),
		.sm = (unsigned int)line_number_or(line, first, 0),
		.memory = (unsigned int)line_number_or(line, first + 1, 0),
		.encoder = (unsigned int)line_number_or(line, first + 2, 0),
		.decoder = (unsigned int)line_number_or(line, first + 3, 0),
	};
}

PLAY_GET(ProcessUtilization, struct nvml_process_sample *samples, unsigned int *count,
	 unsigned long long since)
{
	const unsigned int capacity = samples ? *count : 0;

	ENTER(device);
	*count = 0;
	for (int extra = 0; extra <= 1; extra++) {
		const char *key = extra ? "sample" : "process";

		for (size_t at = 0; script_next(&script, key, false, &at); at++) {
			const struct nvml_process_sample sample =
				describe_sample(&script.lines[at], extra ? 1 : 3);

			if (sample.timestamp > since && (*count)++ < capacity)
				samples[*count - 1] = sample;
		}
	}
	for (long long n = script_number_or(&script, "padding", 0, 0); n > 0; n--) {
		if ((*count)++ < capacity)
			samples[*count - 1] = (struct nvml_process_sample){ 0 };
	}
	if (*count == 0)
		return NV_ERROR_NOT_FOUND;
	return *count > capacity ? NV_ERROR_INSUFFICIENT_SIZE : NV_SUCCESS;
}

/* For each registered GPU, one more than the number of its xid lines that are not news. */
static size_t xids_told[64];

/* Counts the scope's xid lines, and gives the number of the one at PLACE. */
static size_t count_xids(const struct script *script, size_t place, unsigned long long *xid)
{
	size_t count = 0;

	for (size_t at = 0; script_next(script, "xid", false, &at); at++)
		if (count++ == place)
			*xid = (unsigned long long)line_number_or(&script->lines[at], 0, 0);
	return count;
}

PLAY(nvmlEventSetCreate, struct nvml_event_set **set)
{
	static struct nvml_event_set only;

	ENTER(NULL);
	*set = &only;
	return NV_SUCCESS;
}

PLAY(nvmlDeviceRegisterEvents, struct nvml_device *device, unsigned long long types,
     UNUSED struct nvml_event_set *set)
{
	ENTER(device);
	if (types != NV_EVENT_TYPE_XID || script.scope.gpu >= (int)ARRAY_SIZE(xids_told))
		return NV_ERROR_NOT_SUPPORTED;
	xids_told[script.scope.gpu] = 1 + count_xids(&script, SIZE_MAX, NULL);
	return NV_SUCCESS;
}

PLAY(nvmlEventSetWait_v2, UNUSED struct nvml_event_set *set, struct nvml_event *event,
     UNUSED unsigned int milliseconds)
{
	ENTER(NULL);
	for (int gpu = 0; gpu < (int)ARRAY_SIZE(xids_told); gpu++) {
		script.scope.gpu = gpu;
		if (!xids_told[gpu] ||
		    count_xids(&script, xids_told[gpu] - 1, &event->data) < xids_told[gpu])
			continue;
		xids_told[gpu]++;
		event->device = handle_of(gpu, -1);
		event->type = NV_EVENT_TYPE_XID;
		return NV_SUCCESS;
	}
	usleep(50000);
	return NV_ERROR_TIMEOUT;
}

/* These two are only ever looked for. */
PLAY(nvmlDeviceGetConfComputeMemSizeInfo, void)
{
	return NV_ERROR_NOT_SUPPORTED;
}

PLAY(nvmlDeviceGetRunningProcessDetailList, void)
{
	return NV_ERROR_NOT_SUPPORTED;
}

static bool is_exported(const char *symbol)
{
	static const struct {
		char pattern[48];
		long from, until;
	} absent[] = {
		{ "*MemoryInfo_v2", 0, DRIVER(510, 0) },
		{ "*NumFans", 0, DRIVER(510, 0) },
		{ "*Processes_v3", 0, DRIVER(510, 0) },
		{ "*Processes_v3", DRIVER(535, 98), DRIVER(535, 104) },
		{ "*SupportedPerformanceStates", 0, DRIVER(515, 0) },
		{ "*MinMaxClockOfPState", 0, DRIVER(515, 0) },
		{ "*GpuMaxPcieLinkGeneration", 0, DRIVER(525, 0) },
		{ "*JpgUtilization", 0, DRIVER(535, 0) },
		{ "*OfaUtilization", 0, DRIVER(535, 0) },
		{ "*ClocksEventReasons", 0, DRIVER(535, 0) },
		{ "*ConfComputeMemSizeInfo", 0, DRIVER(535, 0) },
		{ "*RunningProcessDetailList", 0, DRIVER(535, 98) },
		{ "*PciInfoExt", 0, DRIVER(550, 0) },
		{ "*GpuFabricInfo", 0, DRIVER(525, 0) },
		{ "*GpuFabricInfoV", 0, DRIVER(550, 0) },
		{ "*NumaNodeId", 0, DRIVER(550, 0) },

		{ "*SramEccErrorStatus", 0, DRIVER(550, 0) },
		{ "*RepairStatus", 0, DRIVER(580, 0) },
		{ "*UnrepairableMemoryFlag_v1", 0, DRIVER(590, 0) },
		{ "nvmlGpm*", 0, DRIVER(520, 0) },
		{ "*TemperatureV", 0, DRIVER(565, 0) },
		{ "*FanSpeedRPM", 0, DRIVER(565, 0) },
		{ "*MarginTemperature", 0, DRIVER(570, 0) },
	};
	AUTO(script_free) struct script script = { 0 };

	script_load(&script, scope_of(NULL));
	for (size_t i = 0; i < ARRAY_SIZE(absent); i++) {
		if (fnmatch(absent[i].pattern, symbol, 0) == 0 &&
		    script_driver(&script) >= absent[i].from &&
		    script_driver(&script) < absent[i].until)
			return false;
	}
	return !find_fault(&script, "without", symbol);
}

/* dlsym() returns what the resolver of an indirect function does, so a symbol can be absent. */
#define FUNCTION(symbol, ...)                                                           \
	__attribute__((used)) static enum nvml_code (*find_##symbol(void))(__VA_ARGS__) \
	{                                                                               \
		return is_exported(#symbol) ? play_##symbol : NULL;                     \
	}                                                                               \
	enum nvml_code symbol(__VA_ARGS__) __attribute__((ifunc("find_" #symbol)));
#include "drivers/nvml/functions.def"
FUNCTION(nvmlDeviceGetConfComputeMemSizeInfo, void)
FUNCTION(nvmlDeviceGetRunningProcessDetailList, void)
