#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
load common
load amdgpu

@test "a file that is empty, garbled, unreadable or absent costs only what depends on it" {
	need_program python3
	add_full_card
	add_mi300
	add_apu
	without_privilege python3 "$SOURCE/tests/cli/damage.py" "$ROOT"
}
