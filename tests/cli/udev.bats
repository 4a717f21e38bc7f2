#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# libudev is loaded only when it is needed, and may be absent.

load common

@test "libudev is not loaded for a query that needs no name" {
	add_amd
	trace calls openat gpuq query -o power,freq
	contains "$(<calls)" libc.so
	[[ $(<calls) != *libudev* ]]

	add_pci 0000:01:00.0 '' 10de 1b80
	trace calls openat gpuq query -o name
	contains "$(<calls)" libudev.so.1
}

@test "with a libudev that cannot be loaded, or lacks a function, a name comes from elsewhere" {
	local expected="Device 10de:1b80" library
	[[ ! -e /usr/share/misc/pci.ids && ! -e /usr/share/hwdata/pci.ids ]] || expected="GeForce GTX 1080"
	add_pci 0000:01:00.0 '' 10de 1b80
	for library in "$SOURCE/LICENSE" "$STANDINS/libnvidia-ml.so"; do
		ln -sf "$library" libudev.so.1
		same "$(LD_LIBRARY_PATH=$PWD values name)" "$expected"
		[[ $(LD_LIBRARY_PATH=$PWD gpuq fields -d 0) != *"hardware database"* ]]
	done
}
