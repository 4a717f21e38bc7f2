#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# links, topo, the links.* fields, and smi's topo and nvlink.

load common
load amdgpu
load nvidia

links() { gpuq links -H -f csv -o "$@"; }
topo() { gpuq topo -H -f csv -o "$@"; }
lines_of() { printf '%s\n' "$@"; }

unpack_server() {
	need_shared
	rm -rf "$ROOT"
	python3 "$SHARED/tools/unpack-machine" "$SHARED/servers/$1.tree" "$ROOT"
}

# add_switched COUNT: that many NVIDIA GPUs with four links each to a switch.
add_switched() {
	local n
	use_nvml
	nvml "nvlink 0-3 1 switch 26562" "fabric 3 0" "peer * 40 0" "link 5 16" "max_link 5 16"
	for ((n = 1; n <= $1; n++)); do add_nvidia "0000:4$n:00.0"; done
}

# add_edge NODE PLACE TYPE TO WEIGHT MIN MAX [FLAGS]
add_edge() {
	put "$ROOT/sys/class/kfd/kfd/topology/nodes/$1/$2/properties" \
		"$(lines_of "type $3" "node_to $4" "weight $5" "min_bandwidth $6" "max_bandwidth $7" "flags ${8:-1}")"
}

# Two AMD GPUs with two links between them. The first also has one to its CPU. Sets $D to the second.
add_hive() {
	put "$ROOT/sys/class/kfd/kfd/topology/nodes/0/properties" "simd_count 0"
	add_amd 0000:03:00.0
	add_kfd_node 1 11 $((0x300)) 128 90010 1
	add_amd 0000:04:00.0
	add_kfd_node 2 12 $((0x400)) 129 90010 2
	add_edge 1 io_links/0 11 0 13 36000 36000
	add_edge 1 io_links/1 11 2 15 50000 100000
	add_edge 2 io_links/0 11 1 15 50000 100000
}

# add_placed HOST PARENTS ADDRESS NUMA: an AMD GPU below that host bridge.
add_placed() {
	local path=devices/pci0000:$1/$2/$3
	D=$ROOT/sys/$path
	put "$D/vendor" 0x1002 "$D/device" 0x73bf "$D/class" 0x030000 "$D/numa_node" "$4" \
		"$D/local_cpulist" "$(($4 * 8))-$(($4 * 8 + 7))"
	ln -s "$ROOT/sys/bus/pci/drivers/amdgpu" "$D/driver"
	ln -s "../../../$path" "$ROOT/sys/bus/pci/devices/$3"
	put_link "$D" 16.0 16
}

add_every_distance() {
	local switch=0000:00:01.0/0000:01:00.0
	add_placed 00 $switch/0000:02:00.0 0000:03:00.0 0
	# This card has a switch of its own, which is no step of the way.
	add_placed 00 $switch/0000:02:01.0/0000:04:00.0/0000:05:00.0 0000:06:00.0 0
	put "$D/../vendor" 0x1002 "$D/../../vendor" 0x1002
	put_link "$D/../.." 8.0 8
	add_placed 00 $switch/0000:02:02.0/0000:07:00.0/0000:08:00.0 0000:09:00.0 0
	add_placed 00 0000:00:02.0 0000:0a:00.0 0
	add_placed 40 0000:40:01.0 0000:41:00.0 0
	add_placed 80 0000:80:01.0 0000:81:00.0 1
}

@test "eight MI210s form two xGMI groups, with peer access between them" {
	unpack_server mi210-8
	same "$(topo peer,path,path.links,path.speed,p2p -w 'index = 0 and peer >= 3 and peer <= 4')" \
		$'3,xgmi,1,50,1\n4,system,,,1'
	same "$(topo path | sort | uniq -c | xargs)" "32 system 24 xgmi"
	same "$(links link.peer,link.speed -d 5 -w 'link.kind = xgmi' -s link.peer | xargs)" "4,50 6,50 7,50"
	same "$(values links.up,links.down | sort -u)" "3,"
}

@test "partitions of an MI308X are neither peers nor further links" {
	unpack_server mi308x-8
	same "$(topo path,path.speed,p2p | uniq -c | xargs)" "56 xgmi,,1"
	same "$(values links.up | sort -u)" 7
}

@test "the PCIe path follows the bus, and leaves out a card's own switch" {
	add_every_distance
	same "$(topo peer,path,path.speed -w 'index = 0')" \
		"$(lines_of 1,switch,7.877 2,switches,31.508 3,bridge,31.508 4,numa,31.508 5,system,31.508)"
	same "$(topo path -w 'peer = 0' | xargs)" "switch switches bridge numa system"
	same "$(links index,link.state,link.peer,link.speed -d 1,3)" $'1,up,switch,7.877\n3,up,cpu,31.508'
	same "$(values cpus -d 0,5)" $'0-7\n8-15'
}

@test "a person gets a matrix, unless rows are asked for" {
	add_every_distance
	same "$(gpuq topo --human -d 0,1,5)" "index      0      1      5  numa  cpus
    0      . switch system     0  0-7
    1 switch      . system     0  0-7
    5 system system      .     1  8-15

switch    PCIe, through one switch
system    PCIe, between NUMA nodes or where those are unknown"
	contains "$(gpuq topo --human -w 'index = 0')" PEER
	same "$(gpuq topo -f csv | wc -l)" 31
}

@test "bus errors add up the GPU, its card and its slot, and no port above" {
	add_full_card
	local port
	for port in "$D" "$D/.." "$D/../.." "$D/../../.." "$D/../../../.."; do
		put "$port/aer_dev_correctable" $'RxErr 9\nTOTAL_ERR_COR 10' \
			"$port/aer_dev_nonfatal" "TOTAL_ERR_NONFATAL 0" "$port/aer_dev_fatal" "TOTAL_ERR_FATAL 1"
	done
	same "$(links link.errors)" 44
	put "$D/aer_dev_fatal" "TOTAL_ERR_FATAL many"
	same "$(values pcie.errors,missing)" ",pcie.errors:invalid"
}

@test "xGMI to the CPU is a link, but not one between GPUs" {
	add_hive
	same "$(links link,link.peer,link.speed -d 0 -w 'link.kind = xgmi')" $'0,cpu,36\n1,1,50\n2,1,50'
	same "$(values links.up)" $'2\n2'
	same "$(topo path,path.links,path.speed,p2p -w 'index = 0')" xgmi,2,100,1
	rm -r "$K/io_links"
	same "$(topo path,p2p -w 'index = 1')" bridge,0
	add_edge 2 p2p_links/0 2 1 40 0 0 17
	same "$(topo p2p -w 'index = 1')" 0
}

@test "a damaged graph gives no path and no count of links" {
	add_hive
	put "$K/io_links/0/properties" "node_to x"
	same "$(topo path,missing -w 'index = 1')" ,path:invalid
	same "$(values util,links.up,missing -d 1)" 7,,links.up:invalid
}

@test "gpu_metrics gives each port's state, speed and traffic" {
	add_hive
	local ports=("72:16=16" "74:16=32" "266:16=1" "268:16=0" "144:64=1000" "208:64=1000")
	put_metrics 1 7 2208 "${ports[@]}"
	same "$(links link,link.state,link.speed -d 1 -w 'link.kind = xgmi and link < 3')" \
		$'0,off,\n1,up,64\n2,down,'
	same "$(values links.up,links.down -d 1)" 1,1
	start gpuq links -d 1 -n 20ms -H -f csv -w 'link = 1' -o link.tx,link.rx >log
	eventually has_lines log 1
	put_metrics 1 7 2208 "${ports[@]}" 208:64=900000000
	eventually grep -qE '^[1-9][0-9.]*,0$' log
}

@test "firmware without a status leaves the count of links to the graph" {
	add_hive
	put_metrics 1 6 1664 64:16=16 66:16=32 128:64=0 192:64=0
	same "$(values links.up,links.down,links.tx -d 1)" 2,,0
	same "$(links link.state,link.speed -d 1 -w 'link.kind = xgmi and link = 0')" ,64
}

@test "xgmi_error and pcie_bw are never opened, nor a sleeping GPU's sensors" {
	add_hive
	put "$D/xgmi_error" 0 "$D/pcie_bw" "1 1 256"
	trace calls openat,open gpuq links -o all
	run -1 grep -E 'xgmi_error|pcie_bw' calls
	put "$D/power/runtime_status" suspended
	trace calls openat,open bash -c 'gpuq links -d 1 -o all; gpuq topo -o all'
	run -1 grep -E '04:00.0/(gpu_metrics|current_link|max_link_width)' calls
	same "$(links link.kind,link.state -d 1)" pcie,asleep
	same "$(topo path,path.links)" $'xgmi,2\nxgmi,2'
}

@test "a link that is down shows, and narrows the path; one that sleeps does not" {
	add_switched 2
	nvml "nvlink 1 0 switch 0" "nvlink 2 2 switch 26562"
	same "$(links index,link -w 'link.state = down')" 1,1
	same "$(links link.state,link.peer -d 1 -w 'link = 2')" asleep,switch
	same "$(values links.up,links.down,fabric)" $'4,0,ready\n3,1,ready'
	same "$(topo path,path.links,path.speed,p2p)" $'nvlink,3,79.686,1\nnvlink,3,79.686,1'
}

@test "links are off without a bridge, down in a fabric, and not counted under MIG" {
	add_nvidia 0000:41:00.0 "nvlink 0-1 0 switch 0"
	add_nvidia 0000:42:00.0 "nvlink 0-1 0 switch 0" "fabric 2 0"
	add_nvidia 0000:43:00.0 "nvlink 0-1 0 switch 0" "fabric 3 0" "mig_mode 1 1"
	add_nvidia 0000:44:00.0
	same "$(values links.up,links.down,fabric)" $'0,0,\n0,2,starting\n,,ready\n,,'
	same "$(links index,link.state -w 'link.kind = nvlink' | xargs)" "0,off 0,off 1,down 1,down"
}

@test "a bridge joins only its own pair, on old drivers too" {
	local driver
	for driver in 470.256.02 590.48.01; do
		use_nvml $driver
		nvml "peer * 50 1" "nvlink_errors 0-1 1 20 300"
		nvml_gpu 0000:41:00.0 "nvlink 0-1 1 0000:42:00.0 14062" "peer 0000:42:00.0 30 0"
		nvml_gpu 0000:42:00.0 "nvlink 0-1 1 0000:41:00.0 14062"
		nvml_gpu 0000:43:00.0
		same "$(topo peer,path,path.links,p2p -w 'index = 0')" $'1,nvlink,2,1\n2,system,,0'
		same "$(links link.peer,link.speed,link.errors -w 'link = 1')" $'1,14.062,321\n0,14.062,321'
	done
}

@test "traffic and errors come from either generation's counters" {
	add_switched 1
	nvml "nvlink_data 0-3 5000000000+1000000000/s 77" "nvlink_errors 2 1 2 4" "throughput 1000 2000"
	same "$(values links.rx,links.errors,pcie.tx,pcie.rx)" 0,7,1,2
	gpuq check 'links.tx > 100GB/s'
	nvml "nvlink_generation 5"
	gpuq check 'links.tx > 100 and links.tx < 100GB/s and links.errors = 7'
	contains "$(gpuq smi nvlink -e)" $'\t Link 2: Symbol Errors: 4'
}

@test "a stream's PCIe traffic is the mean over the interval where the GPU keeps one" {
	add_nvidia 0000:41:00.0 "throughput 1000 2000" "activity 0 0 0 0 0 0 0 10000 20000"
	same "$(gpuq watch -n 150ms -c 3 -H -f csv -o pcie.tx,pcie.rx | tail -n 1)" 1048.6,2097.2
}

@test "links that cannot be read are not taken for none" {
	add_switched 2
	nvml "fail nvmlDeviceGetFieldValues 4"
	same "$(links link.kind,missing -d 1)" $'pcie,\n,link.kind:denied'
	same "$(topo path,missing | uniq)" ,path:denied
	run -4 gpuq smi nvlink -s
}

@test "the fabric has failed if its status or the driver's verdict says so" {
	add_nvidia 0000:41:00.0 "fabric 3 10"
	add_nvidia 0000:42:00.0 "fabric 3 0 2 0xa9 2"
	add_nvidia 0000:43:00.0 "fabric 3 0 2 0xaa 1 1"
	same "$(values fabric | xargs)" "failed failed ready"
	same "$(gpuq smi -i 2 --format=csv,noheader --query-gpu="$(echo fabric.{state,status,cliqueId,clusterUuid} \
		fabric.health.{summary,bandwidth,route_unhealthy,incorrect_configuration} | tr ' ' ,)")" \
		"Completed, Success, 2, 00000000-0000-0000-0000-000000000001, Healthy, Full, False, N/A"
	for driver in 535.104.05 550.54.15; do
		nvml_drop '^driver'
		put "$NVML_STANDIN" "driver $driver"$'\n'"$(cat "$NVML_STANDIN")"
		same "$(values fabric | xargs)" "failed ready ready"
	done
}

@test "a GPU that hangs costs the other pairs nothing" {
	add_switched 3
	nvml "hang nvmlDeviceGet[FPTM]*"
	run -3 --separate-stderr topo index,peer,path,p2p,missing --deadline 1s -w 'index = 0'
	same "$output" $'0,1,nvlink,1,\n0,2,,,"path:timeout,p2p:timeout"'
	run -3 --separate-stderr links index,link.state,missing --deadline 1s -w 'link = 0 and index > 0'
	same "$output" $'1,up,\n1,up,\n2,,link.state:timeout'
}

@test "no pair call touches a GPU that sleeps" {
	add_switched 3
	put "$D/power/runtime_status" suspended
	same "$(topo path,missing -w 'index = 0')" $'nvlink,\n,path:asleep'
	run -1 grep 0000:43 "$NVML_STANDIN_LOG"
}

@test "a query that asks for no link reads none, and the metrics only what health needs" {
	add_switched 1
	gpuq query -o util,cpus >/dev/null
	run -1 grep -E 'FieldValues|Affinity|Fabric' "$NVML_STANDIN_LOG"
	run -0 gpuq query -f prometheus
	[[ $output != *gpuq_links* ]]
	run -1 grep -E 'NvLink|Throughput' "$NVML_STANDIN_LOG"
}

@test "the rows of links take every format, and can be grouped and streamed" {
	add_switched 2
	same "$(links link.kind,link.speed -g link.kind)" $'nvlink,212.496\npcie,126.031'
	same "$(gpuq links -n 10ms -c 2 -f jsonl | grep -c '"time"')" 20
	contains "$(gpuq links -f prometheus)" 'link_kind="nvlink",link="3"} 26562000000'
	contains "$(gpuq topo -f prometheus)" 'gpuq_topo_path_links{index="0"'
	local format
	for format in table csv json kv influx; do
		contains "$(gpuq links -f $format)" nvlink
		contains "$(gpuq topo -f $format)" nvlink
	done
	gpuq links --append log.csv && gpuq links --append log.csv
	same "$(wc -l <log.csv)" 21
}

@test "a snapshot has the links and the topology" {
	add_hive
	add_switched 2
	nvml "nvlink 1 0 switch 0" "nvlink 3 1 0000:41:00.0 26562" "node_mask 0 2" "nvlink_errors 0 1 2 3"
	show() { links index,link,link.state,link.peer,link.speed,link.errors && gpuq topo && gpuq smi topo -m && values fabric; }
	show >before
	gpuq snapshot copy 2>/dev/null
	unset GPUQ_NVML
	GPUQ_SYSROOT=$PWD/copy show | diff before -
}

@test "smi prints what nvidia-smi printed on an H200, an L40S, an RTX 2080 SUPER and under MIG" {
	need_shared
	local captures=$SHARED/servers/nvidia
	play() {
		use_nvml
		nvml_gpu 0000:41:00.0 "uuid GPU-00000000-0000-0000-0000-000000000000" "name NVIDIA $2" "${@:3}"
		gpuq smi nvlink -s | diff "$captures/$1-nvlink.txt" -
	}
	play l40s L40S
	play rtx2080super "GeForce RTX 2080 SUPER" "nvlink 0 0 switch 0"
	play h100-mig "H100 80GB HBM3" "nvlink 0-17 1 switch 26562" "mig_mode 1 1"
	play h200 H200 "nvlink 0-17 1 switch 26562" "cpu_mask 0xffffff" "node_mask 1"
	gpuq smi topo -m | diff "$captures/h200-topo.txt" -
}

@test "smi nvlink shows an inactive link, errors and data, and refuses the rest" {
	add_switched 1
	nvml "nvlink 1 0 switch 0" "nvlink 2 1 switch 25000" "nvlink_errors 0 1 2 3" "nvlink_data 0 5000000000 6"
	contains "$(gpuq smi nvlink --status -i 0)" $'\t Link 1: <inactive>\n\t Link 2: 25 GB/s\n'
	contains "$(gpuq smi nvlink -e)" \
		$'\t Link 0: Replay Errors: 1\n\t Link 0: Recovery Errors: 2\n\t Link 0: CRC Errors: 3\n\n'
	contains "$(gpuq smi nvlink -gt d)" $'\t Link 0: Data Tx: 5000000000 KiB\n\t Link 0: Data Rx: 6 KiB\n'
	run -3 gpuq smi nvlink -re
	run -2 gpuq smi nvlink
	run -2 gpuq smi nvlink -s -e
}

@test "smi topo -m places Mellanox adapters too" {
	add_every_distance
	local nic name=9
	mkdir "$ROOT/sys/class/infiniband"
	for nic in pci0000:00/0000:00:01.0/0000:01:00.0/0000:02:03.0/0000:0b:00.0 pci0000:90/0000:90:01.0/0000:91:00.0; do
		put "$ROOT/sys/devices/$nic/vendor" 0x15b3 "$ROOT/sys/devices/$nic/numa_node" $((name - 9))
		mkdir -p "$ROOT/sys/devices/$nic/infiniband/mlx5_$name"
		ln -s "../../devices/$nic/infiniband/mlx5_$name" "$ROOT/sys/class/infiniband/"
		name=$((name + 1))
	done
	run -0 env GPUQ_DEVICE=0,5 gpuq smi topo -m
	contains "$output" $'GPU0\t X \tSYS\tPIX\tSYS\t0-7\t0\t\tN/A\n'
	contains "$output" $'NIC1\tSYS\tNODE\tSYS\t X \t\t\t\t\n'
	contains "$output" $'\n\nNIC Legend:\n\n  NIC0: mlx5_9\n  NIC1: mlx5_10'
}

@test "the simulator's NVIDIA cards have links that carry traffic" {
	run -0 "$BUILD/tests/simulator/simulate" --vendor nvidia --gpus 2 -- bash -c \
		'gpuq topo -H -f csv -o path,path.links && gpuq wait -t 30s "links.tx > 0" >/dev/null'
	same "$output" $'nvlink,4\nnvlink,4'
}
