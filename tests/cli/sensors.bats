#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# What holds for the sensors of every driver.

load common

setup() {
	common_setup
	add_amd
}

@test "a sensor that is empty, garbled, huge or a sentinel costs that value alone" {
	for text in '' 'hot' '45000 C' 99999999999999999999 4294967295 "$(printf '%0600000d' 1)"; do
		put "$M/temp1_input" "$text"
		run -0 --separate-stderr values temp,power,missing
		same "$output$stderr" ,41.25,temp:invalid
	done
}

@test "without hwmon the GPU is still listed" {
	rm -r "$D/hwmon"
	same "$(values mem.total,temp,missing)" 16368,,temp:unsupported
}

@test "free memory and its share are worked out, unless they would be nonsense" {
	same "$(values mem.free,mem.percent)" 15556,5
	put "$D/mem_info_vram_used" $((20000 << 20))
	same "$(values mem.percent,missing)" ,mem.percent:invalid
}

@test "the hotspot stands in for an edge sensor that is absent, not for one that fails" {
	put "$M/temp2_label" junction "$M/temp2_input" 71000 "$M/temp1_input" x
	same "$(values temp,missing)" ,temp:invalid
	rm "$M"/temp1_*
	same "$(values temp)" 71
}

@test "only the files that the asked fields need are opened" {
	trace calls openat gpuq query -o power
	grep -q power1_average calls
	run ! grep -E 'temp1|freq1|gpu_busy|mem_info|/dev/dri|proc/[0-9]' calls
}

@test "a stream reads each file once a sample, opens none, and writes once" {
	trace few openat,pread64,write gpuq watch -n 10 -c 2
	trace many openat,pread64,write gpuq watch -n 10 -c 12
	same "$(grep -c 'openat(' many)" "$(grep -c 'openat(' few)"
	same "$(grep -c 'pread64(.*power1_average' many)" 12
	same "$(grep -c 'write(1<' many)" 12
}

@test "a clock of all ones, and more memory in use than there is, are invalid" {
	put "$M/freq1_input" 4294967295 "$D/mem_info_vram_used" $((20000 << 20))
	same "$(values freq,mem.used,mem.total,missing)" ',,16368,"freq:invalid,mem.used:invalid"'
}
