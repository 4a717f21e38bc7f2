/* SPDX-License-Identifier: MIT */
/* Compiles only if gpuq's declarations of NVML agree with NVIDIA's nvml.h. See nvml-abi.bats. */
#include <stddef.h>

#include "drivers/nvml/abi.h"

#if __has_include(<nvml.h>)
#define NVML_NO_UNVERSIONED_FUNC_DEFS
#include <nvml.h>
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

#define SAME(ours, theirs) _Static_assert((long long)(ours) == (long long)(theirs), #ours);
#define SAME_TYPE(a, b) __builtin_types_compatible_p(__typeof__(a), __typeof__(b))
#define CONSTANT(name) SAME(NV_##name, NVML_##name)
#define STRUCT(ours, theirs)                      \
	typedef theirs ours;                      \
	SAME(sizeof(struct ours), sizeof(theirs)) \
	SAME(__alignof__(struct ours), __alignof__(theirs))
#define PLACE(type, ours, theirs)                                 \
	SAME(offsetof(struct type, ours), offsetof(type, theirs)) \
	SAME(sizeof(((struct type *)0)->ours), sizeof(((type *)0)->theirs))
#define MEMBER(type, ours, theirs) \
	PLACE(type, ours, theirs)  \
	_Static_assert(SAME_TYPE(((struct type *)0)->ours, ((type *)0)->theirs), #ours);

/* clang-format off */
CONSTANT(SUCCESS)
CONSTANT(ERROR_UNINITIALIZED)
CONSTANT(ERROR_INVALID_ARGUMENT)
CONSTANT(ERROR_NOT_SUPPORTED)
CONSTANT(ERROR_NO_PERMISSION)
CONSTANT(ERROR_NOT_FOUND)
CONSTANT(ERROR_INSUFFICIENT_SIZE)
CONSTANT(ERROR_INSUFFICIENT_POWER)
CONSTANT(ERROR_DRIVER_NOT_LOADED)
CONSTANT(ERROR_TIMEOUT)
CONSTANT(ERROR_IRQ_ISSUE)
CONSTANT(ERROR_LIBRARY_NOT_FOUND)
CONSTANT(ERROR_FUNCTION_NOT_FOUND)
CONSTANT(ERROR_GPU_IS_LOST)
CONSTANT(ERROR_RESET_REQUIRED)
CONSTANT(ERROR_OPERATING_SYSTEM)
CONSTANT(ERROR_LIB_RM_VERSION_MISMATCH)
CONSTANT(ERROR_NO_DATA)
CONSTANT(ERROR_VGPU_ECC_NOT_SUPPORTED)
CONSTANT(ERROR_ARGUMENT_VERSION_MISMATCH)
CONSTANT(ERROR_DEPRECATED)
CONSTANT(ERROR_NOT_READY)
CONSTANT(ERROR_GPU_NOT_FOUND)
CONSTANT(ERROR_ALREADY_INITIALIZED)
CONSTANT(ERROR_CORRUPTED_INFOROM)
CONSTANT(ERROR_IN_USE)
CONSTANT(ERROR_MEMORY)
CONSTANT(ERROR_INSUFFICIENT_RESOURCES)
CONSTANT(ERROR_FREQ_NOT_SUPPORTED)
CONSTANT(ERROR_INVALID_STATE)
CONSTANT(ERROR_UNKNOWN)
CONSTANT(CLOCK_GRAPHICS)
CONSTANT(CLOCK_SM)
CONSTANT(CLOCK_MEM)
CONSTANT(CLOCK_VIDEO)
CONSTANT(TEMPERATURE_GPU)
CONSTANT(TEMPERATURE_THRESHOLD_SLOWDOWN)
CONSTANT(PSTATE_15)
CONSTANT(MAX_GPU_PERF_PSTATES)
CONSTANT(PSTATE_UNKNOWN)
CONSTANT(PCIE_UTIL_TX_BYTES)
CONSTANT(PCIE_UTIL_RX_BYTES)
CONSTANT(MEMORY_ERROR_TYPE_CORRECTED)
CONSTANT(MEMORY_ERROR_TYPE_UNCORRECTED)
CONSTANT(VOLATILE_ECC)
CONSTANT(AGGREGATE_ECC)
CONSTANT(MEMORY_LOCATION_DRAM)
CONSTANT(MEMORY_LOCATION_SRAM)
CONSTANT(INFOROM_OEM)
CONSTANT(INFOROM_ECC)
CONSTANT(INFOROM_POWER)
CONSTANT(DEVICE_MIG_ENABLE)
CONSTANT(POWER_SCOPE_GPU)
CONSTANT(POWER_SCOPE_MODULE)
CONSTANT(FI_DEV_MEMORY_TEMP)
CONSTANT(FI_DEV_POWER_AVERAGE)
CONSTANT(FI_DEV_POWER_INSTANT)
CONSTANT(FI_DEV_RESET_STATUS)
CONSTANT(FI_DEV_DRAIN_AND_RESET_STATUS)
CONSTANT(FI_DEV_GET_GPU_RECOVERY_ACTION)
CONSTANT(GPU_RECOVERY_ACTION_NONE)
CONSTANT(GPU_RECOVERY_ACTION_GPU_RESET)
CONSTANT(GPU_RECOVERY_ACTION_NODE_REBOOT)
CONSTANT(GPU_RECOVERY_ACTION_DRAIN_P2P)
CONSTANT(GPU_RECOVERY_ACTION_DRAIN_AND_RESET)
CONSTANT(PAGE_RETIREMENT_CAUSE_MULTIPLE_SINGLE_BIT_ECC_ERRORS)
CONSTANT(PAGE_RETIREMENT_CAUSE_DOUBLE_BIT_ECC_ERROR)
CONSTANT(VALUE_TYPE_DOUBLE)
CONSTANT(VALUE_TYPE_UNSIGNED_INT)
CONSTANT(VALUE_TYPE_UNSIGNED_LONG)
CONSTANT(VALUE_TYPE_UNSIGNED_LONG_LONG)
CONSTANT(VALUE_TYPE_SIGNED_LONG_LONG)
CONSTANT(VALUE_TYPE_SIGNED_INT)
CONSTANT(VALUE_TYPE_UNSIGNED_SHORT)
SAME(NV_REASON_IDLE, nvmlClocksEventReasonGpuIdle)
SAME(NV_REASON_APPLICATION_CLOCKS, nvmlClocksEventReasonApplicationsClocksSetting)
SAME(NV_REASON_SW_POWER_CAP, nvmlClocksEventReasonSwPowerCap)
SAME(NV_REASON_HW_SLOWDOWN, nvmlClocksThrottleReasonHwSlowdown)
SAME(NV_REASON_SYNC_BOOST, nvmlClocksEventReasonSyncBoost)
SAME(NV_REASON_SW_THERMAL, nvmlClocksEventReasonSwThermalSlowdown)
SAME(NV_REASON_HW_THERMAL, nvmlClocksThrottleReasonHwThermalSlowdown)
SAME(NV_REASON_HW_POWER_BRAKE, nvmlClocksThrottleReasonHwPowerBrakeSlowdown)
SAME(NV_REASON_DISPLAY_CLOCK, nvmlClocksEventReasonDisplayClockSetting)
SAME(NV_TEXT_SIZE, NVML_DEVICE_NAME_V2_BUFFER_SIZE)
SAME(NV_TEXT_SIZE, NVML_DEVICE_UUID_V2_BUFFER_SIZE)
SAME(NV_VERSION(struct nvml_memory_v2, 2), nvmlMemory_v2)
SAME(NV_VERSION(struct nvml_temperature, 1), nvmlTemperature_v1)
SAME(NV_VERSION(struct nvml_margin, 1), nvmlMarginTemperature_v1)
SAME(NV_VERSION(struct nvml_fan_speed, 1), nvmlFanSpeedInfo_v1)

STRUCT(nvml_pci_info, nvmlPciInfo_t)
MEMBER(nvml_pci_info, short_bus_id, busIdLegacy)
MEMBER(nvml_pci_info, domain, domain)
MEMBER(nvml_pci_info, bus, bus)
MEMBER(nvml_pci_info, device, device)
MEMBER(nvml_pci_info, id, pciDeviceId)
MEMBER(nvml_pci_info, subsystem_id, pciSubSystemId)
MEMBER(nvml_pci_info, bus_id, busId)

STRUCT(nvml_pci_details, nvmlPciInfoExt_t)
MEMBER(nvml_pci_details, version, version)
MEMBER(nvml_pci_details, base_class, baseClass)
MEMBER(nvml_pci_details, sub_class, subClass)

STRUCT(nvml_utilization, nvmlUtilization_t)
MEMBER(nvml_utilization, gpu, gpu)
MEMBER(nvml_utilization, memory, memory)

STRUCT(nvml_memory, nvmlMemory_t)
MEMBER(nvml_memory, total, total)
MEMBER(nvml_memory, free, free)
MEMBER(nvml_memory, used, used)

STRUCT(nvml_memory_v2, nvmlMemory_v2_t)
MEMBER(nvml_memory_v2, version, version)
MEMBER(nvml_memory_v2, total, total)
MEMBER(nvml_memory_v2, reserved, reserved)
MEMBER(nvml_memory_v2, free, free)
MEMBER(nvml_memory_v2, used, used)

STRUCT(nvml_bar1_memory, nvmlBAR1Memory_t)
MEMBER(nvml_bar1_memory, total, bar1Total)
MEMBER(nvml_bar1_memory, free, bar1Free)
MEMBER(nvml_bar1_memory, used, bar1Used)

STRUCT(nvml_temperature, nvmlTemperature_t)
MEMBER(nvml_temperature, version, version)
MEMBER(nvml_temperature, sensor, sensorType)
MEMBER(nvml_temperature, degrees, temperature)

STRUCT(nvml_margin, nvmlMarginTemperature_t)
MEMBER(nvml_margin, version, version)
MEMBER(nvml_margin, degrees, marginTemperature)

STRUCT(nvml_fan_speed, nvmlFanSpeedInfo_t)
MEMBER(nvml_fan_speed, version, version)
MEMBER(nvml_fan_speed, fan, fan)
MEMBER(nvml_fan_speed, rpm, speed)

STRUCT(nvml_field_value, nvmlFieldValue_t)
MEMBER(nvml_field_value, id, fieldId)
MEMBER(nvml_field_value, scope, scopeId)
MEMBER(nvml_field_value, timestamp, timestamp)
MEMBER(nvml_field_value, latency, latencyUsec)
MEMBER(nvml_field_value, type, valueType)
PLACE(nvml_field_value, code, nvmlReturn)
MEMBER(nvml_field_value, as_double, value.dVal)
MEMBER(nvml_field_value, as_int, value.siVal)
MEMBER(nvml_field_value, as_uint, value.uiVal)
MEMBER(nvml_field_value, as_ulong, value.ulVal)
MEMBER(nvml_field_value, as_ullong, value.ullVal)
MEMBER(nvml_field_value, as_llong, value.sllVal)
MEMBER(nvml_field_value, as_ushort, value.usVal)

STRUCT(nvml_process, nvmlProcessInfo_v2_t)
MEMBER(nvml_process, pid, pid)
MEMBER(nvml_process, memory, usedGpuMemory)
MEMBER(nvml_process, gpu_instance, gpuInstanceId)
MEMBER(nvml_process, compute_instance, computeInstanceId)

STRUCT(nvml_process_sample, nvmlProcessUtilizationSample_t)
MEMBER(nvml_process_sample, pid, pid)
MEMBER(nvml_process_sample, timestamp, timeStamp)
MEMBER(nvml_process_sample, sm, smUtil)
MEMBER(nvml_process_sample, memory, memUtil)
MEMBER(nvml_process_sample, encoder, encUtil)
MEMBER(nvml_process_sample, decoder, decUtil)

STRUCT(nvml_attributes, nvmlDeviceAttributes_t)
MEMBER(nvml_attributes, multiprocessors, multiprocessorCount)
MEMBER(nvml_attributes, copy_engines, sharedCopyEngineCount)
MEMBER(nvml_attributes, decoders, sharedDecoderCount)
MEMBER(nvml_attributes, encoders, sharedEncoderCount)
MEMBER(nvml_attributes, jpeg_engines, sharedJpegCount)
MEMBER(nvml_attributes, flow_engines, sharedOfaCount)
MEMBER(nvml_attributes, gpu_slices, gpuInstanceSliceCount)
MEMBER(nvml_attributes, compute_slices, computeInstanceSliceCount)
MEMBER(nvml_attributes, memory_mib, memorySizeMB)
/* clang-format on */

/* With the keyword gone, each of our struct names is the typedef that STRUCT gave NVIDIA's. */
typedef struct nvmlDevice_st nvml_device;
#define struct
#define FUNCTION(symbol, ...) _Static_assert(SAME_TYPE(symbol, nvmlReturn_t(__VA_ARGS__)), #symbol);
#include "drivers/nvml/functions.def"
SAME(sizeof(enum nvml_code), sizeof(nvmlReturn_t))
#elif defined(NEED_NVML_H)
#error "nvml.h was not found"
#endif
