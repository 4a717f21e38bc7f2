#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# The time that gpuq spends waiting for one GPU is no gap, and a late reading has its own time.

load common
load nvidia
load recording

# tape LINE...: a recording of two GPUs' counters at 100 ms. A line is "SECONDS JOULES JOULES [KEYS]".
tape() {
	local line at first second keys
	echo '{"format":"gpuq-recording","version":1,"id":1,"segment":1,"host":"h","interval":100000,"gpus":{"fields":{"index":"integer","state":"text","energy":"microjoules"},"columns":["energy"],"rows":[{"index":0,"state":"active"},{"index":1,"state":"active"}]}}'
	for line; do
		read -r at first second keys <<<"$line"
		echo "{\"header\":1,\"time\":$((1790000000 + at))000000,\"elapsed\":$((at * 1000000)),\"missed\":0,$keys\"gpus\":[[${first}000000],[${second}000000]]}"
	done
}

@test "a step that gpuq spent waiting counts, and one that it cannot explain is a gap" {
	tape '0 100 100' '2 300 500 "waited":2000000,' '9 1000 1900 "waited":2000000,' >run
	same "$(reported energy,duration run)" "200.000,9.000 400.000,9.000"
}

@test "a late reading is timed by its own moment" {
	tape '0 100 100' '1 200 700 "waited":1000000,"delays":[0,2000000],' >run
	same "$(reported energy,duration run)" "100.000,1.000 600.000,3.000"
}

@test "a slow GPU is recorded with its delay, and no GPU loses coverage" {
	add_nvidia 0000:41:00.0
	add_nvidia 0000:42:00.0 "slow nvmlDeviceGetUtil* 600"
	gpuq record -c 3 -o util,power run
	(($(grep -c '"waited":[0-9]\{6,\},"delays":\[[0-9]*,[0-9]\{6,\}\]' run) == 2))
	same "$(reported coverage run)" "100 100"
}
