#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# How `gpuq report` shares a GPU's energy and load among its clients.

load common
load recording

GPU_UNITS=${GPU_UNITS%\}}',"clients":"integer","vendor":"text","type":"text"}'
CLIENT_UNITS=${CLIENT_UNITS%\}}',"mig.gi":"integer"}'
GIB=$((1 << 30))

# stretch SECONDS JOB:LOAD[:BYTES]...: the next seconds of a GPU at 100 W and 98 %, with those
# clients. LOAD is in %, or ? if it is unknown. Uses $GPU, $COUNT and $MORE.
stretch() {
	local client job load bytes names=() values=() i
	for client in "${@:2}"; do
		IFS=: read -r job load bytes <<<"$client"
		[[ $load == '?' ]] && load=null || load=$((load * 1000))
		names+=("{\"index\":0,\"pid\":$((${#names[@]} + 1)),\"job\":\"$job\"${MORE-}}")
		values+=("[$load,${bytes:-$GIB},0]")
	done
	local IFS=,
	SEGMENT=1 header $((${NOW:=0} + 1)) 1000 power,util,clients "${GPU:-$ONE_GPU}" "${names[*]}"
	for ((i = NOW ? 1 : 0; i <= $1; i++)); do
		sample $(((NOW + i) * 1000)) $(((NOW + i) * 1000)) "[100000000,98000,${COUNT:-${#names[@]}}]" "${values[*]}"
	done
	NOW=$((NOW + $1))
}

billed() { run -0 --separate-stderr reported "job,$1" a -g job "${@:2}"; }

@test "a job has all the energy while it is alone, else its share of the loads" {
	{ stretch 2 1:10 && stretch 4 1:30 2:10 && stretch 3; } >a
	billed energy,energy.source,coverage
	same "$output|$stderr" "1,500.000,attributed,100 2,100.000,attributed,100|"
	same "$(reported energy a)" 900.000
}

@test "a job that is alone has the GPU's load, where its own is unknown" {
	stretch 10 1:? 1:? 1:2 >a
	billed energy,busy.seconds,util.mean,coverage
	same "$output|$stderr" "1,1000.000,9.800,98,100|"
}

@test "steps with unknown loads are left out, and show in the coverage and on stderr" {
	{ stretch 3 1:? && stretch 1 1:? 2:50; } >a
	billed energy,busy.seconds,coverage
	same "$output" "1,300.000,2.940,75 2,,0.500,0"
	contains "$stderr" "not shared out for 1.000 s: several used it"
	contains "$stderr" "busy.seconds and util leave out up to 1.000 s"
}

@test "nothing is shared out from a partial view, or among idle jobs" {
	{ stretch 1 1:50 && COUNT='["denied"]' stretch 1 1:50 2:50 && stretch 2 1:0 3:0; } >a
	billed energy,coverage,missing -w 'job < 3'
	same "$output" "1,100.000,25, 2,,0,energy:denied"
	contains "$stderr" "could not see every process"
	contains "$stderr" "none had any load"
}

@test "a process that only holds the GPU open is not billed, and is no rival" {
	stretch 4 1:? 2:0:2097152 3:?:12288 >a
	billed energy,gpu.seconds
	same "$output|$stderr" "1,400.000,4.000 2,0.000,0.000 3,0.000,0.000|"
}

@test "clients have no energy under MIG, or where the power includes the CPU" {
	MORE=',"mig.gi":1' stretch 2 1:? >a
	billed energy,busy.seconds
	same "$output" 1,,
	contains "$stderr" MIG
	NOW=0 GPU='{"index":0,"vendor":"amd","type":"integrated"}' stretch 2 1:? >a
	billed energy,busy.seconds
	same "$output" 1,,1.960
	contains "$stderr" "includes the CPU"
}

@test "a GPU that gives no power is named, and stderr keeps to what was asked" {
	stretch 2 1:50 | sed 's/\[100000000,/[null,/' >a
	billed energy
	contains "$output|$stderr" "1,|gpuq: alpha: the energy of GPU 0 is not shared out for 2.000 s: it gave neither"
	stretch 2 1:? 2:? >a
	billed gpu.seconds
	same "$stderr" ""
}

@test "a counter that is stuck or slow still gives each job its own time's energy" {
	{ stretch 3 1:50 && stretch 1 2:50; } | sed 's/"util","clients"\]/"util","clients","energy"]/; s/\(98000,1\)/\1,7/' >a
	billed energy
	same "$output" "1,300.000 2,100.000"
}

@test "a job's energy is divided among windows, and a gap lowers its coverage" {
	{ stretch 3 1:50 && NOW=7 && stretch 1 1:50; } >a
	billed energy --every 2s -w 'energy > 0'
	same "$output" "1,200.000 1,100.000"
	billed energy,coverage
	same "$output" 1,300.000,37.5
}
