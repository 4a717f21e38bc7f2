#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# scripts/check-hardware. An honest `gpuq smi` plays nvidia-smi, and a wrapper makes gpuq lie.
# shellcheck disable=SC2016 # the text of scripts

load common
load nvidia
load processes

# tool NAME BODY: a program on PATH.
tool() {
	put "$PWD/bin/$1" "#!/usr/bin/env bash"$'\n'"$2"
	chmod +x "$PWD/bin/$1"
	PATH=$PWD/bin:$PATH
}

nvidia_machine() {
	add_nvidia 0000:41:00.0 "serial 1654922006536" "energy 5000000+631950/s" \
		"process 800 C 512MiB" "reasons 0x4"
	add_process 800 secretjob
	hold 800 5 nvidia0
	tool nvidia-smi '[[ $1 == --help ]] || exec "'"$BUILD"'/gpuq" smi "$@"'
}

amd_machine() {
	add_amd
	put "$D/unique_id" 719d230578348e8c "$D/serial_number" PCB052715-0065
	tool nvidia-smi 'exit 9'
	tool amd-smi 'exit 1'
}

check() { "$SOURCE/scripts/check-hardware" --gpuq "${CHECKED:-$BUILD/gpuq}" --output out.tar.gz --energy-time 1 "$@"; }

# archive_lacks WORD...
archive_lacks() {
	local word
	for word; do same "$(gzip -dc out.tar.gz | grep -aiF -- "$word")" ""; done
}

@test "an honest gpuq passes idle and under load; the load is ended, and the archive names nothing" {
	nvidia_machine
	nvml "util 0 0"
	tool uname '[[ $1 == -n ]] && echo secrethost || echo Linux'
	# Memory grows before and after each call, so gpuq never sees a figure that nvidia-smi did.
	tool nvidia-smi 'echo "warning for secretuser on secrethost in /home/secretdir" >&2
		grow() { echo "memory 81559MiB 479MiB $((9000 + 5 * $(wc -l <"$NVML_STANDIN")))MiB" >>"$NVML_STANDIN"; }
		trap grow EXIT
		grow
		[[ $1 == --help ]] || "'"$BUILD"'/gpuq" smi "$@"'
	USER=secretuser run -0 check --load 'echo "util 99 9" >>"$NVML_STANDIN"; echo $$ >load.pid; exec sleep 600 # secretload'
	contains "$output" "of 1 GPUs, 2 clients, 4 energies, 30 smi outputs"
	contains "$output" "No counterpart in nvidia-smi: index"
	run ! grep -s ') [RS] ' "/proc/$(cat load.pid)/stat"
	contains "$(tar tzf out.tar.gz)" gpuq-check/snapshot/sys/
	contains "$(tar xzOf out.tar.gz gpuq-check/load/smi-summary.nvidia.0)" "C   xxxx"
	archive_lacks secret 1654922006536 11111111-2222 ",$(hostname),"
}

@test "a gpuq that lies is caught in each of the things compared" {
	nvidia_machine
	tool liar 'real='"$BUILD"'/gpuq
		case $1 in
		query) "$real" "$@" | sed "s/,631.95,/,531.95,/; s/,59,/,,/; s/1654922006536/1654922006537/" ;;
		clients) "$real" "$@" | sed "s/,800,/,801,/" ;;
		smi) "$real" "$@" | sed "s/^GPU 0: /GPU 0:  /; s/, 700.00 W/, 700.0 W/" ;;
		record) sed "s/+631950/+400000/" "$NVML_STANDIN" >low.txt
			NVML_STANDIN=low.txt "$real" "${@:1:9}" env NVML_STANDIN="$NVML_STANDIN" "${@:10}" ;;
		*) exec "$real" "$@" ;;
		esac'
	CHECKED=bin/liar run -1 check
	contains "$output" "power (idle): 0000:41:00.0: gpuq 531.95, nvidia-smi 631.95"
	contains "$output" "temp (idle): 0000:41:00.0: gpuq has no value, nvidia-smi 59"
	contains "$output" "serial (idle): 0000:41:00.0: gpuq xxxxxxxxxxxxx"
	contains "$(tar xzOf out.tar.gz gpuq-check/findings.tsv)" $'pid 800\tonly nvidia-smi lists it'
	contains "$(tar xzOf out.tar.gz gpuq-check/findings.tsv)" $'pid 801\tonly gpuq lists it'
	contains "$output" 'gpuq smi    "GPU 0:  NVIDIA'
	contains "$output" 'gpuq smi    "700.0 W"'
	contains "$output" "energy against the counter (idle)"
	contains "$output" "energy against nvidia-smi (idle)"
	archive_lacks 165492200653
}

@test "an Xid that dmesg has and gpuq lacks is a difference, and the log's names stay out" {
	nvidia_machine
	local xid='NVRM: Xid (PCI:0000:41:00): 31, pid=800, name=secretjob, Ch 8'
	put "$ROOT/dev/kmsg" "3,0,5000000,-;$xid"
	tool dmesg "echo '[    5.000000] $xid'; echo '[    9.000000] ${xid/31/13}'"
	run -1 check
	contains "$output" "Xids: gpuq 31, dmesg 13 31"
	contains "$output" "health of 0000:41:00.0: ok"
	archive_lacks secretjob
}

@test "activity is compared with dmon's metrics, and modes as words" {
	nvidia_machine
	nvml "activity 900 400 600 40 100 0 300" "persistence 1" "compute_mode 3"
	tool nvidia-smi 'case $* in
		--help) ;;
		*gpm-metrics*) printf "%s\n" "# gpu sm" "# Idx %" "0 87 - - - - - - -" "0 87 90 41 20 30 0 10 4" ;;
		*) exec "'"$BUILD"'/gpuq" smi "$@" ;;
		esac'
	run -1 check
	contains "$output" "activity.tensor (idle): 0000:41:00.0: gpuq 60, nvidia-smi 20"
	contains "$output" "the differences above number 1."
}

@test "a reset status that nvidia-smi calls deprecated is no difference" {
	nvidia_machine
	nvml "recovery 0"
	sed "s/^recovery 0/&\nreset_required 77\ndrain_and_reset 77/" "$NVML_STANDIN" >vendor.txt
	tool nvidia-smi 'set -o pipefail
		[[ $1 == --help ]] || NVML_STANDIN='"$PWD"'/vendor.txt "'"$BUILD"'/gpuq" smi "$@" |
			sed "s/None, Yes, Yes/None, [deprecated], [deprecated]/"'
	run -0 check
	contains "$output" reset_status.reset_required
}

@test "rocm-smi is compared in gpuq's units, and a load that ends early is no pass" {
	amd_machine
	tool rocm-smi '[[ $1 == --showpids ]] || printf "GPU[0]\t\t: %s\n" "PCI Bus: 0000:03:00.0" \
		"Unique ID: 0x719d230578348e8c" "Serial Number: PCB052715-0065" "GPU use (%): 7" \
		"VRAM Total Used Memory (B): 851443712" "sclk clock level: 1: (1850Mhz)" \
		"Average Graphics Package Power (W): 41.0"'
	run -3 check --load 'exit 7'
	contains "$output" "Agreed: 12 values of 1 GPUs"
	contains "$output" "it ended too early, with status 7"
	archive_lacks 719d230578348e8c PCB052715
}

@test "amd-smi is matched by PCI address, and its clients are compared" {
	amd_machine
	add_amd 0000:07:00.0
	put "$M/temp1_input" 70000
	tool amd-smi 'case $1 in
		static) printf "GPU: %s\n    BUS:\n        BDF: %s\n\n" 0 0000:07:00.0 1 0000:03:00.0 ;;
		metric) printf "GPU: %s\n    TEMPERATURE:\n        EDGE: %s °C\n\n" 0 70 1 55 ;;
		process) printf "%s\n" "GPU: 0" "    PROCESS_INFO:" "        NAME: secretjob" "        PID: 900" \
			"        MEMORY_USAGE:" "            VRAM_MEM: 10.1 GB" ;;
		esac'
	run -1 check
	contains "$output" "temp (idle): 0000:03:00.0: gpuq 45, amd-smi 55"
	contains "$output" "0000:07:00.0 pid 900: only amd-smi lists it"
	archive_lacks secret
}

@test "a tool that hangs, or that is gpuq itself, compares nothing" {
	amd_machine
	rm bin/nvidia-smi
	ln -s "$BUILD/gpuq" bin/nvidia-smi
	tool rocm-smi 'exec sleep 600'
	run -3 check --time-limit 30
	contains "$output" "gpuq itself: nvidia-smi"
	contains "$output" "rocm-smi did not end in 4 s"
	contains "$output" "NOT CHECKED: nothing was compared."
}

@test "bad usage is named, and no file is overwritten" {
	run -2 check --time-limit soon
	contains "$output" "not 'soon'"
	put out.tar.gz mine
	run -2 check
	same "$(cat out.tar.gz)" mine
}
