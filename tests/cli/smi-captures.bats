#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# gpuq smi against captures of the real nvidia-smi, byte for byte. The stand-in NVML plays each.

load common
load nvidia
load processes

setup() {
	common_setup
	need_shared
	need_program python3
	CAPTURES=$SHARED/samples/nvidia-smi
}

# play FILE: makes a new machine like the one that printed it.
play() {
	local address pid name
	echo "playing $1"
	new_machine "$(mktemp -d "$BATS_TEST_TMPDIR/machine.XXXX")"
	use_nvml
	python3 "$SOURCE/tests/cli/smi-capture.py" "$1" >"$NVML_STANDIN"
	address=$(sed -n 's/^gpu 0000\(.*\)/\L\1/p' "$NVML_STANDIN")
	read -r _ id subsystem < <(grep '^pci ' "$NVML_STANDIN" | tr A-F a-f)
	add_pci "$address" nvidia 10de "${id:2:4}" "$([[ $1 == */rtx* ]] && echo 030000 || echo 030200)"
	put "$D/subsystem_device" "${subsystem:0:6}" "$D/subsystem_vendor" "0x${subsystem:6}"
	while read -r _ pid name; do
		add_process "$pid" "$name"
		hold "$pid" 4 nvidia0
	done < <(grep '^#proc' "$NVML_STANDIN")
}

names_in() { sed '1!d; s/ \[[^]]*\]//g; s/ //g' "$1"; }
without_time() { sed -E 's/^[0-9/]{10} [0-9:.]{12},/TIME,/; s/^\w{3} \w{3} [ 0-9]{2} [0-9:]{8} [0-9]{4}/TIME/'; }
# Drivers differ in the width of the processes' labels.
labels() { sed '/^$/d; s/: .*/:/; /^    Processes/,$s/ *:/:/'; }
cells() { sed "$1!d; s/, /\n/g" | without_time; }

@test "-L and --version" {
	local list
	for list in "$CAPTURES"/*/list.txt; do
		play "$list"
		gpuq smi -L | diff "$list" -
		gpuq smi --version | diff "${list%/*}/version.txt" -
	done
}

@test "--query-gpu: the whole header, and every cell that gpuq reads or that is missing" {
	local capture
	sed -n 's/^COLUMN("\([^"]*\)".*ABSENT)$/\1/p' "$SOURCE/src/smi/gpu-columns.def" >unread
	for capture in "$CAPTURES"/*/*-query-gpu.csv; do
		play "$capture"
		gpuq smi "--query-gpu=$(names_in "$capture")" --format=csv >ours
		diff <(head -n 1 "$capture") <(head -n 1 ours)
		paste <(names_in "$capture" | tr , '\n') <(without_time <"$capture" | cells 2) \
			<(without_time <ours | cells 2) >compared
		same "$(awk -F '\t' 'NR == FNR { unread[$1]; next }
			$2 "" != $3 "" && !($1 in unread && $2 !~ /N\/A|deprecated/ && $3 ~ /N\/A/)' unread compared)" ""
	done
}

@test "--help-query-gpu has every name and alias" {
	gpuq smi --help-query-gpu >ours
	same "$(grep -vxFf ours "$CAPTURES/h100-590/help-query-gpu-names.txt")" ""
}

@test "--query-compute-apps" {
	local capture
	for capture in "$CAPTURES"/*/*-compute-apps.csv; do
		play "$capture"
		gpuq smi "--query-compute-apps=$(names_in "$capture")" --format=csv | without_time |
			diff <(without_time <"$capture") -
	done
}

@test "the summary table" {
	local capture
	for capture in "$CAPTURES"/*/*-table.txt; do
		play "$capture"
		gpuq smi | without_time | diff <(without_time <"$capture") -
	done
}

@test "dmon" {
	local capture
	for capture in "$CAPTURES"/*/*-dmon.txt; do
		play "$capture"
		gpuq smi dmon -c 1 | diff <(head -n 3 "$capture") -
	done
}

@test "pmon, but for a load of 0, which NVML's samples do not tell from none" {
	local capture
	for capture in "$CAPTURES"/*/*-pmon.txt; do
		play "$capture"
		gpuq smi pmon -c 1 |
			diff <(head -n $((2 + ($(wc -l <"$capture") - 2) / 5)) "$capture" | sed 's/      0/      -/g') -
	done
}

@test "-q: its labels have the real ones' order, indentation and width" {
	local capture
	for capture in "$CAPTURES"/*/load-q.txt; do
		play "$capture"
		gpuq smi -q | labels >ours
		# Newer drivers split the first count, rename the threshold, and fold a group of N/A.
		same "$(labels <"$capture" | diff --minimal - ours | grep '^>' |
			grep -vE 'SRAM Uncorrectable|Slowdown Temp|Remapp|orrectable Error|Pending  |Bank Remap|^> {13}(Max|High|Partial|Low|None) ')" ""
	done
}

@test "-q -x: every element is where some real driver has it" {
	play "$CAPTURES/h100-mig-590/load-q.txt"
	gpuq smi -q -x >ours.xml
	python3 - ours.xml "$CAPTURES"/xml/*.xml "$SHARED"/servers/nvidia/*.xml <<-'EOF'
		import sys, xml.etree.ElementTree as tree
		def paths(node, above=""):
		    here = f"{above}/{node.tag}"
		    return {here}.union(*(paths(child, here) for child in node))
		ours, *real = (paths(tree.parse(name).getroot()) for name in sys.argv[1:])
		assert len(ours) > 100 and not ours.difference(*real), ours.difference(*real)
	EOF
}

@test "no captured NVIDIA GPU has a fault or a warning" {
	local capture
	for capture in "$CAPTURES"/*/*-query-gpu.csv; do
		play "$capture"
		same "$(values health,health.detail)" ok,none
	done
}
