#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# `gpuq record FILE` and `gpuq record -- CMD`.
# shellcheck disable=SC2016 # the wrapped shells expand these

load common
load processes
load recording

setup() {
	common_setup
	add_amd
}

has_replayed() { gpuq replay "$1" -f csv -H -o "$2" 2>/dev/null | grep -qx -- "$3"; }

# wrapped FIELDS ARGUMENT...: runs `gpuq record`, and leaves the summary as CSV in $stderr.
wrapped() { run --separate-stderr gpuq record -f csv -H -o "$@"; }

@test "a replay has the same bytes as watch, in every format" {
	local format fields
	add_amd 0000:08:00.0
	put "$M/temp1_input" junk
	add_amd 0000:09:00.0
	put "$D/power/runtime_status" suspended
	gpuq record a -c 1 -o all
	fields=$(gpuq query -f csv -o all | head -n 1 | cut -d , -f 3-)
	for format in table csv json jsonl kv prometheus; do
		same "$(gpuq replay a -f $format -o "$fields")" "$(gpuq watch -c 1 -f $format -o "$fields")"
	done
}

@test "a recording is a header, then exact integers" {
	gpuq record a -n 10 -c 3 -o power,temp
	same "$(wc -l <a)" 4
	contains "$(head -n 1 a)" '"power":"microwatts","temp":"millicelsius"},"columns":["state","power","temp"]'
	contains "$(head -n 1 a)" '"pci":"0000:03:00.0"'
	contains "$(tail -n 1 a)" '"gpus":[["active",41250000,45000]]}'
}

@test "recording again appends a segment" {
	gpuq record a -n 10 -c 2
	gpuq record a -c 1
	same "$(reported segment,samples a -g segment)" "1,2 2,1"
}

@test "any other file is refused untouched" {
	echo 'time,power' >log.csv
	steady 1 0 1 40 | sed 's/"version":1/"version":2/' >newer
	cat log.csv newer >before
	run -5 gpuq record log.csv -c 1
	contains "$output" "not a gpuq recording"
	run -5 gpuq record newer -c 1
	contains "$output" "newer gpuq"
	run -5 gpuq record . -c 1
	cat log.csv newer | cmp - before
}

@test "a recording that was cut anywhere can be added to" {
	local size
	gpuq record whole -n 10 -c 2
	for size in 0 5 40 300; do
		head -c $size whole >a
		gpuq record a -c 1
		run -0 --separate-stderr gpuq replay a -f csv -H -o power
		same "$output" 41.25
	done
}

@test "kill -9 leaves every sample readable" {
	start gpuq record a -n 10
	eventually has_lines a 5
	kill -KILL "$PID"
	wait "$PID" || true
	run -0 --separate-stderr gpuq replay a -f csv -H -o power
	((${#lines[@]} >= 4))
}

@test "a full disk ends the recording with status 5 and no half line" {
	run -5 bash -c 'ulimit -f 4 && exec gpuq record a -n 1ms'
	contains "$output" "cannot write a"
	run -0 --separate-stderr gpuq replay a
	same "$stderr" ""
	((${#lines[@]} > 2))
}

@test "recorders that share a file lose nothing" {
	for _ in {1..6}; do gpuq record a -n 10 -c 5 --deadline 30s 3>&- & done
	wait
	run -0 gpuq report a -g segment -f csv -H -o samples
	same "${lines[*]}" "5 5 5 5 5 5"
}

@test "a rotated recording starts again with a header" {
	start gpuq record a -n 10
	eventually has_lines a 3
	mv a a.1
	eventually has_lines a 3
	kill -TERM "$PID"
	wait "$PID" || same $? 143
	run -0 gpuq replay a
}

@test "a field that starts to answer, and a GPU that is lost, are recorded" {
	start gpuq record a -n 10
	eventually has_lines a 2
	put "$D/power/runtime_status" suspended
	eventually has_replayed a state,missing,fan asleep,fan:asleep,
	rm -r "$D"
	eventually has_replayed a state lost
	same "$(reported segment a)" 1
}

# bats test_tags=linux
@test "a recording can go down a pipe, and ends quietly with its reader" {
	same "$(gpuq record - -n 10 -c 2 | replayed power -)" "41.25 41.25"
	gpuq record >(cat >copy) -c 1
	eventually has_lines copy 2
	run -0 --separate-stderr bash -o pipefail -c 'gpuq record - -n 10 | head -n 1'
	same "$stderr" ""
}

@test "options that do not apply are bad usage, and no GPU leaves no file" {
	run -2 gpuq record
	run -2 gpuq record a -f csv
	run -2 gpuq record a -o powr
	run -4 gpuq record a -d 7
	[[ ! -e a ]]
}

@test "a command keeps its input, output and status, and the summary goes to stderr" {
	wrapped index,power.mean,temp.peak,energy.source -- sh -c 'cat; exit 7' <<<hello
	same "$status $output $stderr" "7 hello 0,41.25,45,integrated"
}

@test "the energy of a steady load is its power times the covered time" {
	wrapped energy,gpu.seconds,duration,samples -n 10 -- sleep 0.3
	awk -F , '{ exit !($3 >= 0.3 && $4 > 2 && ($1 - 41.25 * $2) ^ 2 < 0.03 ^ 2) }' <<<"$stderr"
}

@test "the last sample is taken when the command ends, not at the next tick" {
	run -0 --separate-stderr timeout 60 gpuq record -n 1h -f csv -H -o samples,temp.min -- \
		sh -c 'echo 70000 >"$0"' "$M/temp1_input"
	same "$stderr" 2,70
}

# bats test_tags=linux
@test "a report of the command's recording equals its summary" {
	local fields=duration,samples,energy,power.mean,temp.peak
	wrapped $fields -n 10 a -- sleep 0.1
	same "$(reported $fields a)" "$stderr"
}

@test "-g sums the GPUs of a command's summary" {
	add_amd 0000:08:00.0
	wrapped power.peak,temp.peak -g host -- true
	same "$stderr" 82.50,45
}

@test "Ctrl-C reaches the command once, and the summary still comes" {
	need_program python3
	cat >type-interrupt <<-'END'
		import os, pty, sys
		pid, terminal = pty.fork()
		if pid == 0:
		    os.execvp(sys.argv[1], sys.argv[1:])
		os.read(terminal, 1)
		os.write(terminal, b"\x03")
		print(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
	END
	cat >count-interrupts <<-'END'
		import signal, sys
		signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
		print("ready", flush=True)
		signal.sigwait([signal.SIGINT])
		sys.exit(42 if signal.sigtimedwait([signal.SIGINT], 0.3) else 41)
	END
	run -0 timeout 60 python3 type-interrupt gpuq record -f csv -H -o power.peak --write out -- python3 count-interrupts
	same "$output $(cat out)" "41 41.25"
}

@test "--write takes the summary" {
	run -0 gpuq record -f json -o index,power.peak --write out -- true
	same "$output" ""
	same "$(cat out)" '[{"index":0,"power.peak":41.25}]'
}

# bats test_tags=linux
@test "a command that cannot be run gives 126 or 127, and gpuq's own failure 125" {
	run -127 gpuq record -- no-such-program
	same "$output" "gpuq: cannot run no-such-program: No such file or directory"
	touch plain
	run -126 gpuq record -- ./plain
	run -125 gpuq record -d 7 -- touch ran
	run -125 gpuq record -o powr -- touch ran
	run -125 gpuq record --no-such-option -- touch ran
	run -125 gpuq record -c 3 -- touch ran
	echo text >other
	run -125 gpuq record other -- touch ran
	[[ ! -e ran ]]
}

@test "gpuq dies of the signal that killed the command, after the summary" {
	need_program python3
	run -0 python3 -c 'import subprocess, sys; print(subprocess.call(sys.argv[1:]))' \
		gpuq record -f csv -H -o power.peak -- sh -c 'kill -USR1 $$'
	same "$output" $'41.25\n-'"$(kill -l USR1)"
}

@test "a signal for gpuq goes to the command, which decides" {
	start gpuq record -f csv -H -o power.peak --write out -- \
		sh -c 'trap "exit 9" TERM; touch ready; while :; do sleep 0.02; done'
	eventually test -e ready
	kill -TERM "$PID"
	wait "$PID" || same $? 9
	same "$(cat out)" 41.25
}

# Signals 32 and 33 are glibc's own, and before 2.34 it catches them in any program with threads.
without_libc_signals() { sed -E '/^SigIgn/s/..(.{7})$/\1/'; }

@test "a command inherits the caller's signals, limits and descriptors, and none of gpuq's" {
	local setting='trap "" HUP CHLD; ulimit -Sn 200; exec 7</dev/null <&-; exec "$@"' probe
	for probe in 'grep -hE ^(SigBlk|SigIgn|Max) /proc/self/status /proc/self/limits' 'ls /proc/self/fd'; do
		# shellcheck disable=SC2086
		same "$(bash -c "$setting" - gpuq record a --write out -- $probe | without_libc_signals)" \
			"$(bash -c "$setting" - $probe | without_libc_signals)"
	done
}

@test "a recording that fails does not stop the command or change its status" {
	run -3 --separate-stderr gpuq record /dev/full -f csv -H -o power.peak -- sh -c 'echo done; exit 3'
	same "$output" "done"
	contains "$stderr" "No space left"
	contains "$stderr" 41.25
}

@test "time that gpuq was stopped is a gap" {
	wrapped duration,gpu.seconds -- sh -c 'kill -STOP $PPID; sleep 0.8; kill -CONT $PPID'
	awk -F , '{ exit !($1 - $2 > 0.5) }' <<<"$stderr"
}

@test "--clients records what clients would have printed" {
	local fields
	add_client 700 'a,"b"' 256
	add_client 701 other 64
	gpuq record a --clients -c 1
	same "$(gpuq replay a --clients -f csv)" "$(gpuq clients -c 1 -f csv)"
	fields=name,pid,ppid,user,comm,kind,mem.used,gpu.power,job,missing
	same "$(gpuq replay a --clients -f json -o $fields)" "$(gpuq clients -c 1 -f json -o $fields)"
}

# bats test_tags=linux
@test "a recording tells when it did not see every client" {
	add_client 700 train 256
	gpuq record a --clients -c 1
	run -0 --separate-stderr gpuq report a -g user
	same "$stderr" ""
	in_pid_namespace
	gpuq record a --clients -c 1
	run -0 --separate-stderr gpuq report a -g user
	contains "$stderr" 'clients may be missing: the recorder could not inspect every process (denied)'
}

# bats test_tags=linux
@test "cmd.mem.peak is of the command's own tree, and others counts the rest" {
	add_client 9999990 bystander 4096
	export ROOT
	export -f put put_stat add_process hold hold_drm add_client
	wrapped cmd.mem.peak,others -- bash -c 'add_client $$ train 100 && add_client 9999991 worker 28 $$ 9999991'
	same "$stderr" 128,1
}
