#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Energy against a simulated machine. Its counters lag on a busy host, so the run is long.

load ../cli/common

@test "a command's energy is within 1% of the truth, from a power sensor and from counters" {
	run -0 --separate-stderr "$BUILD/tests/simulator/simulate" --steady 200 -- \
		gpuq record -f csv -H -o energy,gpu.seconds,coverage,energy.source --write summary -- sleep 30
	cat summary
	same "$(cut -d , -f 4 summary | cut -d + -f 1 | paste -sd ' ')" "integrated counter counter"
	awk -F , '$3 < 50 || ($1 / $2 / 200 - 1) ^ 2 > 0.01 ^ 2 { exit 1 }' summary
}
