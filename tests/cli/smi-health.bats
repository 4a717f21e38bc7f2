#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# What the health checks of clusters ask of nvidia-smi, and the exact forms that they parse.

load common
load nvidia

rows() { gpuq smi "$1" --format=csv,noheader "${@:2}"; }
in_xml() {
	gpuq smi -q -x | python3 -c '
import sys, xml.etree.ElementTree as tree
gpu = tree.parse(sys.stdin).find("gpu")
print(*(gpu.findtext(path) for path in sys.argv[1:]), sep=",")' "$@"
}

@test "--query-remapped-rows has numbers, which Azure's check compares with -gt" {
	add_nvidia 0000:41:00.0 "remapped 1 0 0 0"
	add_nvidia 0000:42:00.0 "remapped 0 3 1 1"
	add_nvidia 0000:43:00.0
	same "$(rows --query-remapped-rows=remapped_rows.pending,remapped_rows.failure,remapped_rows.uncorrectable)" \
		$'0, 0, 0\n1, 1, 3\n[N/A], [N/A], [N/A]'
	same "$(gpuq smi -i 0 --query-remapped-rows=gpu_bus_id,remapped_rows.correctable --format=csv)" \
		$'gpu_bus_id, remapped_rows.correctable\n00000000:41:00.0, 1'
	run -2 rows --query-remapped-rows=memory.used
	contains "$(gpuq smi --help-query-remapped-rows)" '"remapped_rows.failure"'
}

@test "ECC counts by memory and span, and the detail of SRAM" {
	add_nvidia 0000:41:00.0 "ecc_sram 1 2 3 4" "ecc_dram 5 6 7 8" "sram 11 12 13 14 15 16 17 18 19 1"
	local names
	names=$(printf 'ecc.errors.%s,' {uncorrected,corrected}.{volatile,aggregate}.{sram,dram})
	same "$(rows "--query-gpu=$names")" "2, 6, 4, 8, 1, 5, 3, 7"
	names=$(printf 'ecc.errors.uncorrected.%s,' {volatile,aggregate}.sram.{parity,secded} \
		aggregate.sram.{l2,sm,mcu,pcie,other,thresholdExceeded})
	same "$(rows "--query-gpu=$names")" "11, 12, 13, 14, 15, 16, 17, 18, 19, Yes"
}

@test "--query-retired-pages has a row for each page, or says why there is no list" {
	add_nvidia 0000:41:00.0 "retired 2 1 0"
	add_nvidia 0000:42:00.0 "retired 0 0 0"
	add_nvidia 0000:43:00.0
	add_nvidia 0000:44:00.0 "retired !4"
	same "$(rows --query-retired-pages=gpu_bus_id,retired_pages.address,retired_pages.timestamp,retired_pages.cause)" \
		"00000000:41:00.0, 0x000000000005c05e, 1700000000, Single Bit ECC
00000000:41:00.0, 0x000000000005c05f, 1700000001, Single Bit ECC
00000000:41:00.0, 0x000000000005d05e, 1700000000, Double Bit ECC
00000000:43:00.0, [N/A], [N/A], Single Bit ECC
00000000:43:00.0, [N/A], [N/A], Double Bit ECC
00000000:44:00.0, [Insufficient Permissions], [Insufficient Permissions], Single Bit ECC
00000000:44:00.0, [Insufficient Permissions], [Insufficient Permissions], Double Bit ECC"
}

@test "a full table of retired pages is listed whole, and -q counts it" {
	add_nvidia 0000:41:00.0 "retired 64 0 1"
	same "$(rows --query-retired-pages=retired_pages.address,retired_pages.timestamp | sed -n '64,$p')" \
		"0x000000000005c09d, 1700000063"
	same "$(gpuq smi -q -d PAGE_RETIREMENT | awk '/Bit ECC |Pending Page Blacklist / { print $NF }')" $'64\n0\nYes'
}

@test "the XML is of schema v13 from driver 580, whose ECC counts Telegraf reads" {
	need_program python3
	use_nvml 580.65.06
	add_nvidia 0000:41:00.0 "ecc_dram 5 6 7 8" "sram 11 12 13 14 15 16 17 18 19 1" "repairs 1 0 0" \
		"banks 2556 3 1 0 0" "held 7015662857000 0 0 0 0 0" "recovery 1" "fabric 3 0 7"
	contains "$(gpuq smi -q -x)" nvsmi_device_v13.dtd
	same "$(in_xml ecc_errors/{volatile,aggregate}/{dram_uncorrectable,sram_uncorrectable_parity} \
		ecc_errors/{aggregate_uncorrectable_sram_sources/sram_pcie,channel_repair_pending} \
		remapped_rows/row_remapper_histogram/row_remapper_histogram_max gpu_recovery_action \
		clocks_event_reasons_counters/clocks_event_reasons_counters_sw_power_cap)" \
		"6,11,8,13,18,Yes,2556 bank(s),Reset,7015662857 us"
	same "$(in_xml fabric/{state,status,cliqueId})" Completed,Success,7
	put "$NVML_STANDIN" "$(sed 's/^driver .*/driver 550.54.15/' "$NVML_STANDIN")"
	contains "$(gpuq smi -q -x)" nvsmi_device_v12.dtd
	same "$(in_xml ecc_errors/channel_repair_pending gpu_recovery_action gpu_reset_status/reset_required)" \
		None,None,Yes
}

@test "dmon's violations are the shares of time throttled" {
	nvml_gpu 0000:41:00.0 "held 0+9000000000/s 0+9000000000/s 0 !3 !3 !3"
	same "$(gpuq smi dmon -c 1 -s v | awk '!/#/ { print $2, $3 }')" "100 1"
}
