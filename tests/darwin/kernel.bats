#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# What needs the stand-in of macOS's kernel. In every test, that also refuses SOCK_SEQPACKET and a
# send that could wait, and the libraries' stand-in refuses to work after a bare fork.
load ../cli/common
load mac

@test "an Intel Mac has no GPU that gpuq reads, and is told so" {
	export STANDIN_INTEL=1
	for command in query "doctor -f csv" "snapshot copy"; do
		# shellcheck disable=SC2086 # several words
		run -4 gpuq $command
		contains "$output" "this is an Intel Mac"
	done
}

@test "another user's client has its program's path, and no CPU time" {
	start sleep 600
	add_client "$PID" 0
	same "$(STANDIN_OTHER=$PID gpuq clients -H -f csv -o user,command,cpu,missing)" \
		"54321,$(realpath "$(command -v sleep)"),,cpu:denied"
}

@test "a list of clients that is far longer than a socket's room arrives whole" {
	for _ in {1..200}; do start sleep 600; done
	change ".services[0].children += [($(IFS=, && echo "${STARTED[*]}")) | {class: \"AGXDeviceUserClient\",
		properties: {IOUserClientCreator: \"pid \\(.), sleep\", AppUsage: []}}]"
	start sleep 600 "$(printf %05000d 1)"
	add_client "$PID" 0
	gpuq clients -H -f csv -o pid,command --deadline 1m >out
	same "$(cut -d , -f 1 out | sort)" "$(printf '%s\n' "${STARTED[@]}" | sort)"
	has_lines out 201
	same "$(grep "^$PID," out)" "$PID,sleep 600 $(printf %04086d 0)"
}

@test "no rate spans the Mac's sleep, and elapsed time counts it" {
	export STANDIN_SLEPT=$PWD/slept
	start gpuq watch -n 60ms -f csv -o elapsed,util,missing >out
	eventually has_lines out 3
	touch slept
	eventually grep -q '^36[0-9][0-9]\.[0-9]*,,util:pending' out
}

@test "check-hardware agrees with a real output of powermetrics, and finds another machine's different" {
	local captures=$SHARED/samples/apple
	[[ -d $captures ]] || skip "needs the captures in ../shared"
	python3 "$SOURCE/tests/darwin/play-capture.py" "$captures/m1-2.plist" mac.json
	change '.channels[3].rate = 50000000'
	add_client $$ 0
	# shellcheck disable=SC2016 # the text of scripts
	put bin/sudo $'#!/bin/sh\nshift; exec "$@"' bin/powermetrics $'#!/bin/sh\ntr -d "\\t\\n" <"$CAPTURE"'
	chmod +x bin/*
	check() { PATH=$PWD/bin:$PATH "$SOURCE/scripts/check-hardware" --gpuq "$BUILD/gpuq" --energy-time 1 --output "$1" </dev/null; }

	CAPTURE=$captures/m2ultra.plist start check wrong.tar.gz >wrong
	CAPTURE=$captures/m1-2.plist run check right.tar.gz
	contains "$output" "Agreed: 5 values of 1 GPUs"
	[[ $output != *"soc: gpuq "* ]]
	[[ $(gzip -dc right.tar.gz | grep -a IOUserClientCreator) == *'"pid '$$', process"'* ]]
	wait "$PID" || true
	contains "$(<wrong)" "util (idle): soc: gpuq 6, powermetrics 94.6"
	contains "$(<wrong)" "freq.max (idle): soc: gpuq 1278, powermetrics 1398"
}
