#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# GPUs and NPUs that share a chip with the CPU: which device each is, its readings and its clients.
load common
load processes

# add_device NAME DRIVER COMPATIBLE [NODE]...: a device of a system on a chip; sets $D.
add_device() {
	local node
	D=$ROOT/sys/devices/platform/$1
	put "$D/uevent" "OF_COMPATIBLE_0=$3" "$D/power/runtime_status" active "$D/power/control" auto
	if [[ $2 ]]; then
		mkdir -p "$ROOT/sys/bus/platform/drivers/$2"
		ln -s "../../../bus/platform/drivers/$2" "$D/driver"
		ln -s "../../../../devices/platform/$1" "$ROOT/sys/bus/platform/drivers/$2/$1"
	fi
	for node in "${@:4}"; do add_node "$node"; done
}

# add_platform NAME DRIVER COMPATIBLE [NODE]: the same with the next render node.
add_platform() {
	add_device "$1" "$2" "$3" "${4:-renderD$((128 + NODES))}"
	NODES=$((NODES + 1))
}

add_zone() {
	put "$ROOT/sys/class/thermal/thermal_zone$1/type" "$2" \
		"$ROOT/sys/class/thermal/thermal_zone$1/temp" "$3"
}

last_is() { [[ $(tail -n 1 rows) == "$1" ]]; }

@test "a Mali has its clocks from devfreq and its temperature from the hottest GPU zone" {
	add_platform fb000000.gpu panthor rockchip,rk3588-mali
	for file in cur_freq:300000000 target_freq:400000000 min_freq:200000000 \
		max_freq:1000000000 load:37@300000000Hz; do
		put "$D/devfreq/fb000000.gpu/${file%:*}" "${file#*:}"
	done
	add_zone 0 cpu-thermal 80000
	add_zone 1 gpuss0-thermal 44000
	add_zone 2 GPU-therm 46000
	same "$(values name,type,freq,freq.req,freq.min,freq.max,util,temp)" \
		'"rockchip,rk3588-mali",integrated,300,400,200,1000,37,46'
}

@test "a thermal zone is not lent to a card or an NPU" {
	add_gpu 0000:01:00.0 nouveau 10de 1180
	add_platform fdab0000.npu rocket rockchip,rk3588-rknn-core accel0
	add_zone 0 gpu-thermal 44000
	add_zone 1 npu-thermal 39000
	same "$(values type,temp)" $'discrete,\nnpu,39'
}

@test "in a copy that lacks the Adreno, msm still finds its devfreq" {
	add_platform ae01000.display-controller msm_dpu qcom,sc7180-dpu
	put "$ROOT/sys/class/devfreq/5000000.gpu/cur_freq" 180000000 \
		"$ROOT/sys/class/devfreq/1d84000.ufs/cur_freq" 50000000
	same "$(values freq)" 180
}

@test "Tegra's load is in tenths of a percent" {
	add_platform 17000000.gpu gk20a nvidia,ga10b
	put "$D/load" 375
	same "$(values util)" 37.5
}

@test "v3d's load is that of its busiest queue, and never above 100" {
	stats() { printf 'queue\ttimestamp\tjobs\truntime\nbin\t9\t1\t5\nrender\t9\t1\t5\ntfu\t9\t0\t0\ncsd\t9\t1\t%s\n' "$1"; }
	add_platform 1002000000.v3d v3d brcm,2712-v3d
	stats 1000000000000000 >"$D/gpu_stats"
	start gpuq watch -n 20ms -f csv -o util,util.render,util.compute,util.copy >rows
	eventually grep -qx 0,0,0,0 rows
	stats 2000000000000000 1<>"$D/gpu_stats"
	eventually grep -qx 100,0,100,0 rows
}

@test "an Intel NPU gives its load, clock and memory" {
	add_pci 0000:00:0b.0 intel_vpu 8086 7d1d 120000
	add_node accel0
	put "$D/npu_busy_time_us" 1000000000 "$D/npu_current_frequency_mhz" 700 \
		"$D/npu_max_frequency_mhz" 1400 "$D/npu_memory_utilization" $((64 << 20))
	start gpuq watch -n 20ms -f csv -o util,freq,freq.max,sysmem.used >rows
	eventually grep -qx 0,700,1400,64 rows
	echo 2000000000 1<>"$D/npu_busy_time_us"
	eventually grep -qx 100,700,1400,64 rows
}

@test "on Rockchip's kernel the GPU has no node, and the NPU and the display have" {
	add_device display-subsystem rockchip-drm rockchip,display-subsystem card0 renderD128
	add_device fdab0000.npu RKNPU rockchip,rk3588-rknpu card1 renderD129
	put "$D/devfreq/fdab0000.npu/load" 100@1000000000Hz
	add_device fb000000.gpu mali arm,mali-bifrost
	put "$D/devfreq/fb000000.gpu/load" 22@300000000Hz "$D/gpuinfo" 'Mali-G610 4 cores r0p0 0x0A080607'
	add_zone 0 gpu-thermal 61000
	add_zone 1 npu-thermal 44000
	same "$(values name,vendor,type,util,temp)" 'Mali-G610,arm,integrated,22,61
"rockchip,rk3588-rknpu",rockchip,npu,,44'
}

@test "an RKNPU's load is the mean of its cores, also where it has no DRM node" {
	add_device fdab0000.npu RKNPU rockchip,rk3588-rknpu
	put "$ROOT/sys/kernel/debug/rknpu/load" 'NPU load:  Core0: 90%, Core1:  0%, Core2: 30%,'
	same "$(values type,util,util.compute)" npu,40,40
	put "$ROOT/proc/rknpu/load" 'NPU load:  7%'
	same "$(values util)" 7
	put "$ROOT/proc/rknpu/load" 'NPU load: 700%' "$ROOT/sys/kernel/debug/rknpu/load" 'NPU load:'
	same "$(values missing,util)" util:invalid,
}

@test "an Adreno has its own name and power state, and the nodes of the display controller" {
	add_device ae01000.display-controller msm_dpu qcom,sc7180-dpu card0 renderD128
	put "$D/power/runtime_status" suspended
	add_device 5000000.gpu adreno qcom,adreno-618.0
	put "$D/devfreq/5000000.gpu/cur_freq" 180000000
	same "$(values name,driver,card,render,state,freq -a)" \
		'"qcom,adreno-618.0",adreno,card0,renderD128,active,180'
}

@test "msm with no Adreno bound is a display controller" {
	add_device ae01000.display-controller msm_dpu qcom,sc7180-dpu card0 renderD128
	mkdir "$ROOT/sys/bus/platform/drivers/adreno"
	run -4 gpuq list
}

@test "an Adreno with nodes of its own is listed once" {
	add_device ae01000.display-controller msm_dpu qcom,sc7180-dpu card0 renderD129
	add_device 5000000.gpu adreno qcom,adreno-618.0 card1 renderD128
	same "$(values driver,render)" adreno,renderD128
}

@test "on Qualcomm's kernel the GPU is kgsl's" {
	add_device ae00000.qcom,mdss_mdp msm_drm qcom,sde-kms card0 renderD128
	add_device 3d00000.qcom,kgsl-3d0 kgsl-3d qcom,kgsl-3d0
	put "$D/kgsl/kgsl-3d0/gpu_busy_percentage" '12 %'
	same "$(values vendor,driver,util)" qualcomm,kgsl-3d,12
}

@test "a Raspberry Pi's GPU is its V3D, whichever device has the node" {
	add_device soc:gpu vc4-drm brcm,bcm2835-vc4 card0 renderD128
	add_device 3fc00000.v3d vc4_v3d brcm,vc4-v3d
	same "$(values name,render)" '"brcm,vc4-v3d",renderD128'
	rm -r "$ROOT" && common_setup
	add_device axi:gpu vc4-drm brcm,bcm2712-vc6 card1 renderD129
	add_device 1002000000.v3d v3d brcm,2712-v3d card0 renderD128
	same "$(values driver)" v3d
}

@test "the cores behind a dummy device's node are one GPU or NPU" {
	add_device etnaviv etnaviv '' card0 renderD128
	add_device ff100000.npu etnaviv-gpu vivante,gc
	add_device rknn '' '' accel0
	add_device fdac0000.npu rocket rockchip,rk3588-rknn-core
	add_device fdab0000.npu rocket rockchip,rk3588-rknn-core
	same "$(values vendor,driver,type,card)" $'rockchip,rocket,npu,accel0\nvivante,etnaviv-gpu,npu,card0'
}

@test "a Jetson has one GPU, whose clients hold nvgpu's nodes" {
	add_device 13800000.display nv_platform nvidia,tegra234-display card1 renderD129
	add_device drm drm '' card0 renderD128
	add_device 17000000.gpu gk20a nvidia,ga10b
	add_process 700 inference
	hold 700 3 nvgpu/igpu0/ctrl
	hold 700 4 nvhost-gpu
	add_process 701 older
	hold 701 3 nvhost-as-gpu
	add_process 702 camera
	hold 702 3 nvmap
	hold 702 4 nvhost-ctrl
	hold 702 5 dri/renderD128
	same "$(values driver,clients)" gk20a,2
	same "$(clients pid,comm)" $'700,inference\n701,older'
	gpuq snapshot copy
	same "$(values driver,clients --sysroot copy)" gk20a,2
}

@test "a Mali's and an RKNPU's own nodes each count on their device" {
	add_device fb000000.gpu mali arm,mali-bifrost
	add_device fdab0000.npu RKNPU rockchip,rk3588-rknpu
	add_process 700 game
	hold 700 3 mali0
	add_process 701 detector
	hold 701 3 rknpu
	same "$(clients index,pid,kind)" $'0,700,\n1,701,C'
}

@test "the clients of a GPU with no known node are not 0" {
	add_pci 0000:01:00.0 vfio-pci 10de 2704
	add_process 700 qemu
	same "$(values missing,clients)" clients:unsupported,
}

@test "an NPU keeps its rate across naps, and is active if it has worked" {
	add_pci 0000:00:0b.0 intel_vpu 8086 7d1d 120000
	add_node accel0
	put "$D/npu_busy_time_us" 1000000000
	start gpuq watch -n 20ms -f csv -H -o state,util >rows
	eventually last_is active,0
	put "$D/power/runtime_status" suspended
	eventually last_is asleep,0
	echo 2000000000 1<>"$D/npu_busy_time_us"
	eventually grep -qx active,100 rows
	run ! grep -x '.*,' rows
}

@test "a napping NPU's node, link and hwmon are left alone" {
	add_pci 0000:c5:00.1 amdxdna 1022 17f0 118000
	add_node accel0
	put "$D/power/runtime_status" suspended "$D/hwmon/hwmon1/power1_input" 5 \
		"$D/current_link_speed" '16.0 GT/s PCIe'
	same "$(values state,missing,power)" asleep,power:asleep,
	trace calls openat gpuq query -o all
	run ! grep -E 'power1_input|current_link|dev/(dri|accel)' calls
}

@test "a napping Mali has its clients' load, its temperature, and the state of the whole interval" {
	add_platform fb000000.gpu panfrost arm,mali-bifrost
	put "$D/power/runtime_status" suspended "$D/power/runtime_active_time" 1000
	add_zone 0 gpu-thermal 44000
	add_process 700 game
	hold 700 3 dri/renderD128 'drm-client-id: 4' 'drm-engine-fragment: 5000 ns'
	start gpuq watch -n 20ms -f csv -H -o state,util,temp >rows
	eventually last_is asleep,0,44
	hold 700 3 dri/renderD128 'drm-client-id: 4' 'drm-engine-fragment: 900000000000 ns'
	eventually grep -q ',100,44$' rows
	echo 2000 1<>"$D/power/runtime_active_time"
	eventually grep -q '^active,' rows
}

@test "what a switched-off GPU says in place of a reading is not shown" {
	add_device fb000000.gpu mali arm,mali-bifrost
	put "$D/power/runtime_status" suspended "$D/devfreq/fb000000.gpu/load" 100@300000000Hz
	add_zone 0 gpu-thermal -256000
	same "$(values missing,util,temp)" '"util:asleep,temp:asleep",,'
}

@test "Asahi gives the chip's name, its arch and the device tree's clock range" {
	local tree=$ROOT/sys/firmware/devicetree/base
	add_device soc:display-subsystem apple-drm apple,display-subsystem card1
	add_device 206400000.gpu asahi $'apple,agx-t8103\nOF_COMPATIBLE_1=apple,agx-g13g' card0 renderD128
	mkdir -p "$tree"/{soc/gpu@206400000,opp-table-0/opp01,opp-table-gpu/opp0{0,1,6,7}}
	ln -s ../../../firmware/devicetree/base/soc/gpu@206400000 "$D/of_node"
	printf '\0\0\1\2' | tee "$D/of_node/operating-points-v2" >"$tree/opp-table-gpu/phandle"
	printf '\0\0\0\2' >"$tree/opp-table-0/phandle"
	printf '\0\0\0\0\x23\xc3\x46\0' >"$tree/opp-table-0/opp01/opp-hz"
	printf '\0\0\0\0\0\0\0\0' >"$tree/opp-table-gpu/opp00/opp-hz"
	printf '\0\0\0\0\x17\x9a\x7b\0' >"$tree/opp-table-gpu/opp01/opp-hz"
	printf '\0\0\0\0\x4c\x2c\xbb\x80' >"$tree/opp-table-gpu/opp06/opp-hz"
	printf '\0\0\0\0\x5f\0\0\0' >"$tree/opp-table-gpu/opp07/opp-hz"
	printf 'disabled\0' >"$tree/opp-table-gpu/opp07/status"
	same "$(values name,vendor,arch,freq.min,freq.max,freq,util)" 'Apple M1,apple,g13g,396,1278,,'
	contains "$(gpuq doctor -f csv)" 'asahi driver gives no readings'
	gpuq snapshot copy
	same "$(values name,freq.min,freq.max --sysroot copy)" 'Apple M1,396,1278'
}

@test "an Apple chip that gpuq does not know is not named after an older one" {
	add_device 406400000.gpu asahi $'apple,agx-t9999\nOF_COMPATIBLE_1=apple,agx-g13s' renderD128
	same "$(values name)" '"apple,agx-t9999"'
}

@test "a stream finds a devfreq directory that appears after the driver" {
	add_device 17000000.gpu gk20a nvidia,ga10b
	start gpuq watch -n 20ms -f csv -o index,freq >rows
	eventually last_is 0,
	put late/17000000.gpu/cur_freq 306000000
	mv late "$D/devfreq"
	eventually last_is 0,306
}

@test "a Raspberry Pi's GPU has the temperature of the chip's one sensor, and a Mali does not" {
	add_platform 1002000000.v3d v3d brcm,2712-v3d
	add_platform fb000000.gpu panthor rockchip,rk3588-mali
	add_zone 0 cpu-thermal 51000
	same "$(values driver,temp)" $'v3d,51\npanthor,'
}

@test "an NPU in the processor has no link, and one on a card has" {
	local ids
	for ids in amdxdna:1022:1502 qaic:17cb:a100; do
		IFS=: read -r driver vendor device <<<"$ids"
		add_pci "0000:0$NODES:00.1" "$driver" "$vendor" "$device" 120000
		add_node "accel$((NODES++))"
		put "$D/current_link_speed" "16.0 GT/s PCIe" "$D/current_link_width" 8
	done
	same "$(values type,pcie.gen,pcie.width)" $'npu,,\nnpu,4,8'
}
