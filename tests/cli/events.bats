# SPDX-License-Identifier: MIT
# The events command, on saved text and on a machine's log, and the fields that come from that log.

load common
load nvidia

LOG=$SOURCE/tests/data/kernel.txt
XID='NVRM: Xid (PCI:0000:41:00): 31, pid=77, name=train, Ch 00000008'
AMD='amdgpu 0000:03:00.0:'

events() { gpuq events -f csv -H -o "$@"; }
rows() { printf '%s\n' "$@"; }

# told FIELDS LINE...: the events of those lines, a millisecond apart.
told() {
	local line n=100
	for line in "${@:2}"; do
		printf '[   50.%d000] %s\n' $((n++)) "$line"
	done | events "$1" -
}

# kmsg SECONDS TEXT [PRIORITY]: adds a record to the machine's log.
kmsg() {
	touch "$ROOT/dev/kmsg"
	printf '%d,%d,%d,-;%s\n' "${3:-3}" "$(grep -c '^[0-9]' "$ROOT/dev/kmsg")" $(($1 * 1000000)) \
		"$2" >>"$ROOT/dev/kmsg"
}

@test "an event is one row, however many lines tell of it, and needs no GPU" {
	run -0 events uptime,pci,kind,code,severity,pid,comm,action "$LOG"
	same "$output" "812.100,0000:03:00.0,pagefault,,warning,4242,blender,restart the program
822.300,0000:03:00.0,hang,,warning,4242,blender,restart the program
822.300,0000:03:00.0,reset,,warning,,,restart the program
2000.000,0000:41:00.0,xid,13,warning,7001,python3,restart the program
3600.500,0000:41:00.0,xid,79,fault,,,reboot the machine"
	same "$(gpuq events -f csv "$LOG" | head -n 1)" time,uptime,pci,kind,code,severity,pid,comm,message
	same "$(sed 's/^[^]]*] //' "$LOG" | events kind,pid -)" "$(events kind,pid "$LOG")"
}

@test "whatever precedes the kernel's words gives its times and host" {
	local prefix expected
	while IFS='|' read -r prefix expected; do
		same "$prefix$(echo "$prefix$XID" | events time.unix,uptime,host,code -)" "$prefix$expected,31"
	done <<-'EOF'
		|,,
		[   12.500000] |,12.500,
		<4>[   12.500000][ T4242] |,12.500,
		> [12.500000 <    0.100000>] |,12.500,
		kern  :warn  : [   12.500000] |,12.500,
		[  +0.000012] |,,
		[Mar 1 14:30] |,,
		[Sun Mar  1 14:30:00 2026] |1772375400.000,,
		2026-03-01T15:30:00,250000+01:00 |1772375400.250,,
		2026-03-01T15:30:00+0100 n1 kernel: |1772375400.000,,n1
		Sun 2026-03-01 14:30:00 UTC n1 kernel: |1772375400.000,,n1
		kern.log.1:2026-03-01T14:30:00.5Z n1 kernel: [   12.500000] |1772375400.500,12.500,n1
		<4>1 2026-03-01T14:30:00Z n1 kernel - - - |1772375400.000,,n1
		1772375400.000000 n1 kernel: |1772375400.000,,n1
		[   12.500000] n1 kernel: |,12.500,n1
		n1: [   12.500000] |,12.500,n1
		14:30:00 kernel: |,,
		Mär 01 14:30:00 n1 kernel: |,,n1
		4,9,12500000,-;|,12.500,
		    MESSAGE=|,,
	EOF
	same "$(echo "{\"__REALTIME_TIMESTAMP\":\"1772375400000000\",\"_TRANSPORT\":\"kernel\",\"MESSAGE\":\"$XID\"}" |
		events time.unix,comm -)" 1772375400.000,train
	same "$(printf '\e[32m[   12.500000] \e[0m\e[33mNVRM: \e[0m%s\e[0m\n' "${XID#* }" | events uptime,code -)" 12.500,31
}

@test "a date without a year is the latest that is not still to come" {
	local ago
	for ago in 2 300; do
		same "$(date -d "-$ago days" "+%b %e 01:02:03 n1 kernel: $XID" | events time -)" \
			"$(date -d "-$ago days" +%FT01:02:03.000Z)"
	done
}

@test "words that another program or message only quotes are no event" {
	local prefix
	for prefix in 'Mar  1 14:30:00 n1 sshd[9]: ' 'Mar  1 14:30:00 n1 alice: ' '12,9,1000,-;' \
		'Mar  1 14:30:00 n1 bash[9]: kernel: ' 'Mar  1 14:30:00 n1 a[9]: [ 1.000000] ' \
		'<12>[ 1.000000] ' 'user  :warn  : [ 1.000000] ' '[ 1.000000] n1 systemd[1]: ' \
		'[ 1.000000] audit: type=1400 name="' 'audit: type=1400 name="' \
		'[ 1.000000] audit: name="x kernel: ' '[ 1.000000] a[9]: segfault at 0 in '; do
		same "$prefix$(echo "$prefix$XID" | events code -)" "$prefix"
	done
}

@test "a process's name stays text, and forges neither an event nor a pid" {
	same "$(told kind,pid,comm "$AMD ring gfx timeout, signaled seq=1" \
		"$AMD  Process x pid 1 thread  pid 500 thread GPU reset begin pid 501")" 'hang,500,"x pid 1 thread "'
	same "$(told kind 'i915 0000:00:02.0: [drm] reset failed (x[9] context reset due to GPU hang')" ""
	same "$(told code,severity 'NVRM: Xid (PCI:0000:41:00): 145, pid=5, name=a Fatal b, RLW Nonfatal XC0')" 145,warning
	same "$(told code,pid,comm $'NVRM: Xid (PCI:0000:41:00): 13, pid=5, name=): 79\t"\xff, Ch 1')" '13,5,"): 79 ""�"'
}

@test "a crashing program forges no event with its own name and its file's" {
	add_pci 0000:41:00.0 nvidia 10de 2330 030200
	local name file
	while IFS='|' read -r name file; do
		kmsg 1 "${name}[9]: segfault at 0 ip 1 sp 2 error 4 in ${file}[400000+1000]"
	done <<-'EOF'
		NVRM: Xid (41:0|): 79, x
		a b: Xid (41:00|): 48, x
		a 41:00.0: |: hangcheck detected gpu lockup
		amdgpu .: [a] |page fault (src_id:
	EOF
	kmsg 1 'nouveau 0000:01:00.0: gsp: Xid:79 [9]: validate: -22'
	same "$(events kind)$(values xid)" 0
	same "$(told kind "$AMD  Process "$'\nNVRM: Xid (1 pid 9 thread ): 79, pid 9')" ""
}

@test "lines that lack a device, a time or a severity take them from their event's others" {
	local port='pcieport 0000:40:01.1: AER:' gpu='nvidia 0000:41:00.0: AER:'
	same "$(told pci,kind '[drm:amdgpu_job_timedout [amdgpu]] *ERROR* ring gfx timeout, signaled seq=1' \
		"$AMD GPU reset begin!")" "$(rows 0000:03:00.0,{hang,reset})"
	same "$(told uptime,kind $'NVRM: The NVIDIA GPU 0000:b3:00.0\n   NVRM: fallen off the bus and is not')" 50.100,lost
	same "$(told severity "$gpu aer_status: 0x00004000" "$gpu aer_uncor_severity: 0x00462030" \
		"$gpu aer_status: 0x00004000")" warning

	add_pci 0000:41:00.0 nvidia 10de 2330 030200 0000:40:01.1
	kmsg 1 "$port PCIe Bus Error: severity=Uncorrected (Fatal), type=Transaction Layer"
	kmsg 1 "$gpu can't recover (no error_detected callback)"
	same "$(events pci,severity)" 0000:41:00.0,fault
	same "$(events pci,severity "$ROOT/dev/kmsg")" 0000:41:00.0,warning
}

@test "events minutes apart are two, also where their date cannot be read" {
	same "$(printf 'Mär 01 %s n1 kernel: %s\n' 14:30:00 "$XID" 14:30:00 "$XID" 14:39:00 "$XID" |
		events code -)" "$(rows 31 31)"
}

@test "each driver's lines have their kind, severity and culprit" {
	local expected line
	while IFS='|' read -r expected line; do
		same "$(told kind,severity,pid,comm "$line") $line" "$expected $line"
	done <<-EOF
		xid,warning,,|NVRM: Xid (PCI:0000:41:00): 250, something new
		xid,fault,9,a|NVRM: Xid (PCI:0000:41:00 GPU-I:01 GPU-CI:00): 95, pid=9, name=a, Uncontained
		xid,warning,9,|NVRM: Xid (0000:41:00): 31, pid=9, Ch 00000008
		xid,fault,,|NVRM: Xid (PCI:0000:41:00): 149, NETIR_LINK_EVT Fatal XC0 i0 Link 02
		xid,fault,,|NVRM: Xid (PCI:0000:41:00): 154, GPU recovery action changed from 0x0 (None) to 0x1 (GPU Reset Required)
		xid,info,,|NVRM: Xid (PCI:0000:41:00): 154, GPU recovery action changed from 0x1 (GPU Reset Required) to 0x0 (None)
		hang,warning,,|[drm:amdgpu_job_timedout [amdgpu]] *ERROR* ring gfx timeout, but soft recovered
		pagefault,warning,9,a b|$AMD amdgpu: [gfxhub0] no-retry page fault (src_id:0 ring:0 vmid:1 pasid:2, for process a b pid 9 thread c pid 10)
		reset,fault,,|$AMD GPU reset begin!. Source:  1
		ecc,info,,|$AMD amdgpu: {3}socket: 0, die: 1, 2 new correctable hardware errors detected in umc block
		ecc,fault,,|$AMD amdgpu: 1 uncorrectable hardware errors detected in umc block
		|$AMD amdgpu: socket: 0, die: 1, 2 uncorrectable hardware errors detected in total in umc block
		|$AMD amdgpu: 0 uncorrectable hardware errors detected in umc block
		thermal,fault,,|$AMD amdgpu: ERROR: GPU over temperature range(SW CTF) detected!
		lost,fault,,|$AMD device lost from bus!
		hang,warning,9,ffmpeg|i915 0000:00:02.0: [drm] GPU HANG: ecode 12:4:28fffffd, in ffmpeg [9]
		hang,warning,9,Xorg|[drm] GPU HANG: ecode 9:0:0x85dffffb, in Xorg [9], reason: Hang on rcs0, action: reset
		wedged,fault,,|i915 0000:00:02.0: [drm] *ERROR* GT0: intel_gt_reset_global timed out, cancelling all in-flight rendering.
		reset,fault,,|i915 0000:00:02.0: [drm] *ERROR* GT0: Failed to initialise HW following reset (-5)
		reset,warning,,|i915 0000:00:02.0: Resetting chip after gpu hang
		xid,fault,,|nouveau 0000:01:00.0: gsp: Xid:79 GPU has fallen off the bus
		hang,warning,9,a|xe 0000:03:00.0: [drm] Tile0: GT0: Timedout job: seqno=7, lrc_seqno=7, guc_id=2, flags=0x0 in a [9]
		wedged,fault,,|xe 0000:03:00.0: [drm] *ERROR* CRITICAL: Xe has declared device 0000:03:00.0 as wedged.
		hang,warning,,|radeon 0000:01:00.0: ring 0 stalled for more than 10000msec
		hang,warning,9,Xorg|nouveau 0000:01:00.0: Xorg[9]: channel 2 killed!
		hang,warning,,|panfrost ff9a0000.gpu: gpu sched timeout, js=1, config=0x3300
		hang,warning,9,a|panthor fb000000.gpu: [drm] job timeout: pid=9, comm=a, seqno=4
		hang,warning,,|msm_dpu ae01000.display-controller: [drm:hangcheck_handler [msm]] *ERROR* A618: hangcheck detected gpu lockup rb 0!
		hang,warning,,|v3d fec00000.v3d: [drm:v3d_reset [v3d]] *ERROR* Resetting GPU for hang.
		pcie,info,,|nvidia 0000:41:00.0: PCIe Bus Error: severity=Corrected, type=Physical Layer, (Receiver ID)
		|nvme 0000:02:00.0: PCIe Bus Error: severity=Uncorrectable (Fatal), type=Transaction Layer
		|mlx5_core 0000:05:00.0: reset done
	EOF
}

@test "a reset has its last line's outcome, and a second reset is a second row" {
	local intel='i915 0000:00:02.0: [drm]'
	same "$(told severity "$AMD Ring gfx reset failed" "$AMD GPU reset begin!" \
		"$AMD GPU reset succeeded, trying to resume" "$AMD GPU reset(1) failed" \
		"$AMD GPU reset end with ret = -110" "$AMD GPU Recovery Failed: -110" \
		"$AMD GPU reset begin!" "$AMD GPU reset(2) succeeded!")" "$(rows fault warning)"
	same "$(told severity "$AMD GPU reset begin!" "$AMD GPU reset succeeded, trying to resume")" fault
	same "$(told kind,severity "$intel GPU HANG: ecode 12:1:0" "$intel Resetting rcs0 for hang" \
		"$intel Resetting chip for hang" "$intel *ERROR* Failed to reset chip")" \
		"$(rows hang,warning reset,fault)"
	same "$(told pci,kind 'NVRM: The NVIDIA GPU 0000:b3:00.0' 'NVRM: (PCI ID: 10de:26b5) installed in this system has' \
		'NVRM: fallen off the bus and is not responding to commands.')" 0000:b3:00.0,lost
	same "$(told pid "$XID" "${XID/77/78}" "${XID/41/42}")" "$(rows 77 78 77)"
	same "$(printf 'Mar  1 14:30:00 %s kernel: %s\n' n1 "$XID" n2 "$XID" | events host -)" "$(rows n1 n2)"
}

@test "cut lines, binary bytes, a huge line and Windows's text cost no event" {
	{
		printf '[ 1.000000] NVRM: Xid (PCI:0000:41:00): 7\n\xff\xfe\x01\n[ 2.000000] NVRM: X\0\0\0'
		cat "$LOG"
		head -c 17M /dev/zero | tr '\0' x
		printf '\n[ 9000.000000] %s' "$XID"
	} >damaged
	same "$(events kind,code damaged)" "$(events kind,code "$LOG" && echo xid,31)"
	sed 's/$/\r/' "$LOG" | iconv -t UTF-16 >windows
	same "$(events message windows)" "$(events message "$LOG")"
	same "$(sed 's/ /\xc2\xa0/g' "$LOG" | events message -)" "$(events message "$LOG")"
	run -0 gpuq events -f json /dev/null
	same "$output" "[]"
}

@test "a file that cannot be read is named, with status 5, and the others are read" {
	gzip <"$LOG" >log.gz
	run -5 --separate-stderr events count absent <(cat log.gz) . log.gz
	same "${#lines[@]}" 5
	contains "$stderr" "cannot read absent: No such file"
	contains "$stderr" "is compressed; pipe it through zcat"
	contains "$stderr" "cannot read .: Is a directory"
}

@test "selection sees all of a long log's events together" {
	seq 3000 | sed "s/.*/[&.000000] $XID/" >long
	same "$(gpuq events -f csv long | wc -l)" 3001
	same "$(gpuq events -f csv -g code long)" "$(rows code,count 31,3000)"
	same "$(events uptime -s -uptime --limit 1 long)" 3000.000
	same "$(gpuq events -f json long | wc -l)" 1
	contains "$(gpuq events -f prometheus -g severity "$LOG")" 'gpuq_event_count{severity="fault"} 1'
	same "$(events code -w 'severity = fault' -d 41:00.0 "$LOG")" 79
	same "$(events kind -d amdgpu --since +820s --until +1h "$LOG")" "$(rows hang reset)"
	run -2 events kind -d 0 "$LOG"
	run -0 --separate-stderr events kind --since yesterday "$LOG"
	contains "$stderr" "5 events were left out"
}

@test "severity and health are ordered from good to bad, and not by the alphabet" {
	same "$(events code -w 'kind = xid and severity >= Warning' "$LOG")" "$(rows 13 79)"
	same "$(events code -s -severity --limit 1 "$LOG")" 79
	add_amd
	kmsg 1 "$AMD device lost from bus!"
	same "$(values health -w 'health > ok')" fault
	run -1 gpuq check 'health <= warning'
}

@test "a pipe's events are printed while it stays open" {
	mkfifo pipe
	exec 5<>pipe
	start gpuq events -f csv -H -o code pipe >out
	echo "$XID" >&5
	eventually has_lines out 1
}

@test "the machine's events have their GPU's identity and both times, and a program's records are not believed" {
	add_amd
	add_pci 0000:41:00.0 nvidia 10de 2330 030200 0000:40:01.1
	put "$ROOT/proc/uptime" "7200.00 1.00"
	kmsg 10 '[drm:amdgpu_job_timedout [amdgpu]] *ERROR* ring gfx timeout, signaled seq=1'
	kmsg 20 "${XID/31/79}" 12
	kmsg 30 'pcieport 0000:40:01.1: AER: PCIe Bus Error: severity=Correctable, type=Physical Layer'
	kmsg 40 'pcieport 0000:00:1c.0: AER: PCIe Bus Error: severity=Correctable, type=Physical Layer'
	kmsg 50 'NVRM: The NVIDIA GPU 0000:b3:00.0\x0aNVRM: (PCI ID: 10de:26b5) installed in this system has\x0aNVRM: fallen off the bus'
	kmsg 7190 "${XID/train/a\\x0a\\xc3\\xa9}"
	run -0 --separate-stderr events uptime,index,pci,vendor,kind,comm
	same "$output$stderr" "10.000,0,0000:03:00.0,amd,hang,
30.000,1,0000:41:00.0,nvidia,pcie,
50.000,,0000:b3:00.0,,lost,
7190.000,1,0000:41:00.0,nvidia,xid,a é"
	same "$(events kind --since 1h)" xid
	same "$(events kind --until 1h -d 1)" pcie
	same "$(gpuq events -f csv | head -n 1)" time,index,kind,code,severity,pid,comm,message
}

@test "an overrun is said, and a log that cannot be read is status 5" {
	add_amd
	run -5 --separate-stderr gpuq events
	same "$output" ""
	same "$(values resets,missing)" ,resets:unsupported
	put "$ROOT/dev/kmsg" "3,500,1000000,-;$AMD GPU reset(1) succeeded!"
	run -0 --separate-stderr events kind
	same "$output" reset
	contains "$stderr" "500 records of the kernel's log were overwritten"
}

@test "resets and xid are denied to a user who may not read the log, in a snapshot too" {
	((EUID)) || need_program setpriv
	local plain=()
	((EUID)) || plain=(setpriv --bounding-set '-dac_override,-dac_read_search')
	add_nvidia
	kmsg 1 "$XID"
	chmod 0 "$ROOT/dev/kmsg"
	same "$("${plain[@]}" gpuq -f kv -o missing,resets,xid | grep -o 'resets:denied,xid:denied')" resets:denied,xid:denied
	"${plain[@]}" gpuq snapshot copy
	same "$(values xid,missing --sysroot copy)" ,xid:denied
}

@test "a stream counts resets and keeps the latest Xid from new records only; other queries leave the log alone" {
	add_amd
	add_nvidia
	kmsg 1 "$AMD GPU reset(1) succeeded!"
	start gpuq watch -n 20 -f csv -H -o index,resets,xid >out
	eventually grep -qx 1,0,0 out
	kmsg 100 "$AMD GPU reset begin!"
	kmsg 103 "$AMD GPU reset(2) succeeded!"
	kmsg 104 "$XID"
	eventually grep -qx 1,0,31 out
	eventually grep -qx 0,2, out
	same "$(grep -vxE '0,[12],|1,0,(0|31)' out)" ""

	trace calls read gpuq watch -n 10ms -c 5 -o resets
	same "$(grep -c 'dev/kmsg>.* = [1-9]' calls)" 1
	trace calls openat gpuq record -c 1 run.gpuq
	run -1 grep kmsg calls
}

@test "--follow gives an Xid once that both the log and NVML tell of, and GPUs that go" {
	add_amd
	add_nvidia
	kmsg 1 "$AMD ring gfx timeout, signaled seq=1"
	start gpuq events --follow -f csv -H -o index,kind,code >out
	eventually grep -q nvmlEventSetWait "$NVML_STANDIN_LOG"
	# Both are there when gpuq next looks, however slow this test is.
	kill -STOP "$PID"
	kmsg 2 "$XID"
	nvml "xid 31" "xid 48"
	kill -CONT "$PID"
	eventually has_lines out 3
	rm "$ROOT"/sys/class/drm/* "$ROOT/sys/bus/pci/devices/0000:03:00.0"
	eventually grep -q removed out
	same "$(cat out)" "$(rows 0,hang, 1,xid,31 1,xid,48 0,removed,)"
}

@test "without the log, --follow takes NVML's events and says what it lacks" {
	add_nvidia
	start gpuq events --follow -f csv -H -o index,code,severity >out 2>err
	eventually grep -q nvmlEventSetWait "$NVML_STANDIN_LOG"
	nvml "xid 79"
	eventually grep -qx 0,79,fault out
	contains "$(cat err)" "only new events are seen"

	nvml "fail nvmlDeviceRegisterEvents 4"
	run -5 gpuq events --follow
	contains "$output" "NVML gives no events of GPU 0"
}

@test "--follow does not start NVML for a GPU that sleeps" {
	add_nvidia
	put "$D/power/runtime_status" suspended
	run -5 gpuq events --follow
	contains "$output" "--wake"
	same "$(nvml_calls)" ""
}

@test "a snapshot has the events with their times, and nothing else of the log" {
	add_amd
	add_nvidia
	put "$ROOT/proc/uptime" "7200.00 1.00"
	kmsg 1 'NVRM: loading NVIDIA UNIX Open Kernel Module (secret@buildhost)'
	kmsg 2 'NVRM: GPU Board Serial Number: secret'
	kmsg 3 'etnaviv-gpu 130000.gpu: offending task: a (a --password secret)'
	kmsg 4 "$XID"
	gpuq snapshot copy
	run -1 grep -r secret copy
	run -0 events index,uptime,comm,message --sysroot copy --until 1h
	same "$output" "$(events index,uptime,comm,message)"
	same "$(values xid -d 1 --sysroot copy)" 31
}
