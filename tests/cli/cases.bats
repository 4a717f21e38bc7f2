#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# The shared cases: small machines and files on which a release went wrong, with the right answers.
load common

# Some cases time a moving counter, which a loaded machine can upset.
# shellcheck disable=SC2034
BATS_TEST_RETRIES=3

check_cases() {
	need_shared
	python3 "$SHARED/tools/check-cases" "$BUILD/gpuq" "$STANDINS/libnvidia-ml.so" "$1"
}

@test "the shared cases for drivers pass" { check_cases drivers; }
@test "the shared cases for time, energy and files pass" { check_cases history; }
