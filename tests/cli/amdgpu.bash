# shellcheck shell=bash
# SPDX-License-Identifier: MIT
# Pieces of AMD machines, for the GPU in $D.

# put_metrics FORMAT CONTENT SIZE [OFFSET:BITS=VALUE]...: all else in the table is unreported.
put_metrics() {
	perl -e '
		my ($format, $content, $size, @fields) = @ARGV;
		my %code = (8 => "C", 16 => "S", 32 => "L", 64 => "Q");
		my $table = pack("SCC", $size, $format, $content) . "\xff" x ($size - 4);
		for (@fields) {
			my ($offset, $bits, $value) = split /[:=]/;
			substr($table, $offset, $bits / 8) = pack $code{$bits}, $value;
		}
		print $table' "$@" 1<>"$D/gpu_metrics"
}

# add_kfd_node N GPU_ID LOCATION RENDER TARGET UNIQUE_ID [DIES]: sets $K.
add_kfd_node() {
	K=$ROOT/sys/class/kfd/kfd/topology/nodes/$1
	put "$K/gpu_id" "$2" "$K/properties" "cpu_cores_count 0
simd_count 160
gfx_target_version $5
location_id $3
domain 0
drm_render_minor $4
unique_id $6
num_xcc ${7:-1}"
}

# add_mi300: an MI300X at 0000:05:00.0 in two partitions of four dies.
add_mi300() {
	add_gpu 0000:05:00.0 amdgpu 1002 74a1
	put "$M/name" amdgpu "$M/power1_input" 140000000 \
		"$M/temp2_label" junction "$M/temp2_input" 47000 "$M/temp2_crit" 100000 \
		"$M/temp3_label" mem "$M/temp3_input" 40000 \
		"$D/unique_id" 00000000000000ff "$D/product_name" "AMD Instinct MI300X OAM" \
		"$D/serial_number" 692251001124 "$D/ras/umc_err_count" $'ue: 0\nce: 4\nde: 0' \
		"$ROOT/sys/class/kfd/kfd/topology/nodes/0/properties" $'simd_count 0\nlocation_id 0'
	add_kfd_node 1 4100 $((0x500)) $((127 + NODES)) 90402 16 4
	put "$K/mem_banks/0/properties" "size_in_bytes $((96 << 30))"
	add_kfd_node 2 4200 $((0x501)) 200 90402 17 4
	put "$K/mem_banks/0/properties" "size_in_bytes $((96 << 30))" \
		"$K/mem_banks/0/used_memory" $((1 << 30))
}

# add_apu: a Phoenix at 0000:c4:00.0 that draws 9 W.
add_apu() {
	add_gpu 0000:c4:00.0 amdgpu 1002 15bf 0000:00:08.1
	put "$M/name" amdgpu "$M/power1_input" 9000000 "$M/in1_label" vddnb "$M/in1_input" 600
	put_link "$D" 16.0 16
}

# put_link DIRECTORY SPEED WIDTH [MAX_SPEED MAX_WIDTH]
put_link() {
	put "$1/current_link_speed" "$2 GT/s PCIe" "$1/current_link_width" "$3" \
		"$1/max_link_speed" "${4:-$2} GT/s PCIe" "$1/max_link_width" "${5:-$3}"
}

# without_privilege COMMAND...: file modes apply to it, even if the tests run as root.
without_privilege() {
	if ((EUID == 0)); then
		setpriv --bounding-set=-dac_override,-dac_read_search --inh-caps=-all "$@"
	else
		"$@"
	fi
}

# add_full_card: a Radeon at 0000:03:00.0 behind its switch, with every file that gpuq reads.
add_full_card() {
	add_gpu 0000:03:00.0 amdgpu 1002 73bf 0000:00:01.1/0000:01:00.0/0000:02:01.0
	put "$D/../vendor" 0x1002 "$D/../../vendor" 0x1002 "$D/revision" 0xc0 "$D/numa_node" 0 \
		"$D/unique_id" 12ab "$D/vbios_version" 113-X "$D/pcie_replay_count" 3 \
		"$D/gpu_busy_percent" 7 "$D/mem_busy_percent" 2 \
		"$D/mem_info_vram_used" $((1 << 30)) "$D/mem_info_vram_total" $((16 << 30)) \
		"$D/mem_info_gtt_used" $((1 << 20)) "$D/mem_info_gtt_total" $((8 << 30)) \
		"$D/pp_dpm_sclk" $'0: 500Mhz *\n1: 2660Mhz' "$D/pp_dpm_mclk" $'0: 96Mhz\n1: 1000Mhz *' \
		"$M/name" amdgpu "$M/power1_average" 36000000 "$M/power1_cap" 289000000 \
		"$M/in0_input" 775 "$M/pwm1" 51 "$M/fan1_input" 900 \
		"$M/freq1_input" 510000000 "$M/freq2_input" 1000000000 \
		"$M/temp1_label" edge "$M/temp1_input" 45000 "$M/temp1_crit" 100000 \
		"$M/temp2_label" junction "$M/temp2_input" 59000 "$M/temp2_crit" 110000 \
		"$M/temp3_label" mem "$M/temp3_input" 54000 "$ROOT/proc/sys/kernel/osrelease" 6.12.1
	put_link "$D" 16.0 16
	put_link "$D/../.." 8.0 8 16.0 16
	put_link "$D/../../.." 8.0 8
	put_metrics 1 3 120 4:16=46 16:16=8 20:16=5 22:16=37 54:16=520 60:16=1100 112:64=1
}
