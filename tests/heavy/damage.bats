#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
load ../cli/common
load ../cli/amdgpu

@test "on every captured machine, a damaged file costs only what depends on it" {
	need_shared
	for tree in "$SHARED"/machines/*.tree; do
		unpack_machine "$(basename "$tree" .tree)"
		without_privilege python3 "$SOURCE/tests/cli/damage.py" "$ROOT" || failed+=" ${tree##*/}"
	done
	same "${failed-}" ""
}
