#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# The apple driver, on the stand-in of Apple's libraries. These run on a Mac too.
# shellcheck disable=SC2016 # jq's programs are in single quotes
load ../cli/common
load ../cli/tmux
load mac

teardown() {
	close_terminal
	common_teardown
}

helper_pid() { awk '$1 == "loaded" { pid = $2 } END { print pid }' standin.log; }

@test "an M1 gives its name, load, clocks, temperature, fan and memory" {
	same "$(values vendor,name,arch,type,driver,driver.version,state)" "apple,Apple M1,g13g,integrated,apple,340.26.3,active"
	same "$(values util,freq,freq.min,freq.max,temp,fan.rpm,sysmem.used)" "40,1002,396,1278,47.5,1850,512"
	(($(values sysmem.total) >= 4096))
	same "$(reasons mem.used,power.package,throttle,pci,resets)" "unsupported,unsupported,unsupported,unsupported,unsupported"
}

@test "util and freq are those that powermetrics gave for three real captures" {
	local capture expected all=
	[[ -d $SHARED/samples/apple ]] || skip "needs the captures in ../shared"
	for capture in m1 m1-2 m2ultra; do
		expected=$(python3 "$SOURCE/tests/darwin/play-capture.py" "$SHARED/samples/apple/$capture.plist" mac.json)
		same "$(values util,freq)" "$expected"
		all+=" $expected"
	done
	same "$all" " 1.7,715 6,715 94.6,1361"
}

@test "power and energy are of the channel GPU Energy alone, in the unit that it names" {
	eventually near 3 4 values power
	change '.channels[3] |= {group, name, unit: "mJ", value: 2500}'
	same "$(values energy,power)" "2.500,0.00"
	change '.channels[3].unit = "uJ" | .channels[3].value = 2500000'
	same "$(values energy)" "2.500"
	change '.channels[3].unit = "ticks"'
	same "$(reasons energy,power,state)" "invalid,invalid,active"
	change '.channels[3].unit = "nJ" | .channels[3].value = null'
	same "$(reasons energy,power)" "invalid,invalid"
}

@test "energy is read afresh in a stream that is too quick for a new mean" {
	gpuq watch -n 10ms -c 20 -H -f csv -o energy >out
	same "$(uniq -d out)" ""
	same "$(gpuq watch -n 10ms -c 20 -H -f csv -o util,freq | uniq)" 40,1002
}

@test "the accelerator's statistics are read only for memory" {
	values util,freq,power,temp
	run -1 grep AGXAccelerator standin.log
}

@test "a GPU that is powered down has no clock and no temperature" {
	change '.channels[0].states |= map(.[1] = 0) | .channels[0].states[0][1] = 1000 | .smc.Tg05 = 9.8 | .smc.Tg0D = -9.0'
	same "$(reasons util,freq,temp,state)" "0,invalid,invalid,active"
	same "$(gpuq doctor -H -f csv -o result | sort -u)" ok
	contains "$(gpuq doctor -f csv)" "temp, freq are missing because the GPU is powered down"
	change 'del(.channels[3])'
	same "$(reasons power,health)" unsupported,ok
	change '.smc.Tg05 = 19.4'
	same "$(values temp)" 19.4
}

@test "a refusal is a reason, is named, and costs no other reading" {
	change '.refuse = "IOReportCreateSubscription"'
	same "$(reasons util,freq,power,freq.max,temp)" "denied,denied,denied,1278,47.5"
	contains "$(gpuq doctor -f csv 2>&1)" "no util (denied), freq (denied), power (denied): IOReport refused a subscription to 'GPU Stats'"
	change '.refuse = "IOServiceOpen"'
	same "$(reasons util,temp,fan.rpm)" "40,denied,denied"
	change '.refuse = "IOReportCreateSamples"'
	same "$(reasons util,power,temp)" "invalid,invalid,47.5"
	change '.refuse = "IORegistryEntryCreateCFProperties"'
	same "$(reasons name,sysmem.used,util,freq)" "denied,denied,40,denied"
	change '.refuse = "IORegistryEntryGetChildIterator"'
	same "$(reasons clients)" denied
	run -4 gpuq smi --query-compute-apps=pid --format=csv
}

@test "a virtual Mac has a row with reasons, and no condition holds on it" {
	echo '{}' >mac.json
	same "$(reasons type,util,power,temp,fan.rpm,clients)" "virtual,unsupported,unsupported,unsupported,unsupported,unsupported"
	run gpuq check 'util < 5'
	((status))
	contains "$output" "as on a virtual Mac"
	same "$(gpuq query 2>&1 >/dev/null)" "gpuq: the registry has no AGXAccelerator, as on a virtual Mac"
	run -3 gpuq smi --query-compute-apps=pid --format=csv
	contains "$(gpuq smi)" "Processes could not be listed"
	GPUQ_FRAMEWORKS=$PWD/absent run -0 values util
	contains "$output" "$PWD/absent"
}

@test "a value of an unexpected type is invalid" {
	change '.services[0].properties |= (.model = {words: [1]} | .IOSourceVersion = 3 |
			.GPUConfigurationVariable.gpu_gen = "13" | .PerformanceStatistics = [true]) |
		.services[2].properties["voltage-states9"] = "fast" | .smc = {"#KEY": "ui32", Tg05: "ioft", Tg0D: null}'
	same "$(reasons name,driver.version,arch,sysmem.used,freq,freq.max,temp,fan.rpm,util)" \
		"invalid,invalid,invalid,invalid,invalid,invalid,invalid,unsupported,40"
	for state in '[7, 1]' '["IDLE", 1]' '["P2", -1]'; do
		change ".channels[0].states[2] = $state"
		same "$(reasons util)" invalid
	done
}

@test "time in a state that the table of clocks lacks gives a load, but no clock" {
	change '.channels[0].states[6][1] = 1000'
	same "$(reasons util,freq)" "70,invalid"
}

@test "a client has its process's names, and the load of all its queues" {
	shell=$(exec sh -c 'echo $PPID')
	start sleep 600
	add_client "$PID" 100000000 50000000
	add_client "$PID" 100000000
	add_client $PPID
	change '.services[0].children += [{class: "IOSurfaceRootUserClient", properties: {IOUserClientCreator: "pid 1, init"}}]'
	same "$(gpuq clients -H -f csv -o pid,ppid,user,comm,command -w "pid == $PID")" "$PID,$shell,$(id -un),sleep,sleep 600"
	eventually near 4 25 gpuq clients -H -f csv -o util -w "pid == $PID"
	same "$(gpuq clients -H -f csv -o util,mem.used,kind -w "pid == $PPID")" "0,,"
	same "$(gpuq clients -H -f csv -o pid --pid "$shell")" "$PID"
	same "$(reasons clients,clients.compute)" "2,unsupported"
	gpuq smi | grep -E " $PID +C\+G +sleep "
	gpuq smi --query-compute-apps=pid,name,used_memory --format=csv | grep -Fx "$PID, sleep, [N/A]"
}

@test "a command that is a client has no memory figure, and is not among the others" {
	add_client $PPID 0
	export -f add_client change
	run -0 gpuq record -f csv -H -o cmd.mem.peak,others -- bash -c \
		'add_client $$ 0; sleep 1; change "del(.services[0].children[1])"; sleep 0.5'
	same "$output" ",1"
}

@test "a client's load is invalid once when a queue closes, and missing without counters" {
	add_client $$ 100000000 0
	start gpuq clients -n 60ms -f kv -o util,missing >out
	eventually grep -q 'util=[0-9]' out
	change 'del(.services[0].children[0].properties.AppUsage[1])'
	eventually grep -q util:invalid out
	change 'del(.services[0].children[0].properties.AppUsage)'
	eventually grep -q util:unsupported out
}

@test "a connection whose process has ended is no client" {
	add_client $$ 0
	add_client 5000000 0
	same "$(gpuq clients -H -f csv -o pid,gpu.clients)" "$$,1"
}

@test "a client that does not say who it is spoils the count" {
	add_client $$
	add_client nobody
	same "$(reasons clients,state)" "invalid,active"
}

@test "the deadline holds while a library hangs, and no helper is left" {
	change '.hang = "IOConnectCallStructMethod"'
	run -3 values state,temp --deadline 1s
	contains "$output" "timeout,"
	eventually has_ended "$(helper_pid)"
}

@test "a stuck helper ends when gpuq is killed" {
	change '.hang = "IOReportCreateSamples"'
	start gpuq query -o util --deadline 10m
	eventually grep -qs loaded standin.log
	kill -KILL "$PID"
	eventually has_ended "$(helper_pid)"
}

@test "a library that crashes loses the GPU until a new helper answers" {
	change '.crash = "IOReportCreateSamples"'
	start gpuq watch -n 60ms -f csv -o state,util >out
	eventually grep -q '^lost,$' out
	change 'del(.crash)'
	eventually grep -q '^active,40$' out
}

@test "every object is released, after readings and after refusals" {
	local refused
	add_client $$ 1000
	for refused in nothing IOReportCreateSubscription IOReportCreateSamples IOServiceOpen IORegistryEntryCreateCFProperties; do
		change ".refuse = \"$refused\""
		rm -f standin.log
		gpuq watch -n 60ms -c 3 -o all >/dev/null
		eventually grep -q left standin.log
		same "$(grep left standin.log)" "left 0"
		eventually has_ended "$(helper_pid)"
	done
}

@test "check, wait, record, replay, report, fields and smi work" {
	gpuq check 'util > 30'
	gpuq wait 'temp < 50' --duration 30s
	run -7 gpuq record -f csv -o util.mean,temp.peak -- sh -c 'sleep 0.3; exit 7'
	contains "$output" "40,47.5"
	gpuq record -n 60ms -c 3 run.jsonl
	same "$(gpuq replay run.jsonl -H -f csv -o name,freq | uniq -c | xargs)" "3 Apple M1,1002"
	same "$(gpuq report run.jsonl -H -f csv -o util.mean)" 40
	contains "$(gpuq fields -d 0 -f csv)" "time powered on, an upper bound"
	same "$(gpuq smi --query-gpu=name,utilization.gpu,memory.used --format=csv,noheader)" "Apple M1, 40 %, [N/A]"
	run -5 gpuq events
	contains "$output" "macOS tells of no GPU events"
}

@test "top draws, and takes keys from its terminal" {
	[[ -x $BUILD/gpuq-top ]] || skip "built without ncurses"
	in_terminal 100 30 gpuq top
	shows "Apple M1"
	shows "40 ?%"
	press q
	ends_with 0
}

@test "a snapshot keeps the libraries' answers, and is read without them" {
	local fields=name,arch,util,freq,freq.max,temp,fan.rpm,sysmem.used,clients
	add_client $$ 1000
	run -0 gpuq snapshot copy
	[[ $output != *"cannot give"* ]]
	same "$(GPUQ_FRAMEWORKS=absent values $fields --sysroot copy)" "$(values $fields)"
	printf '0\n"{"delta":[[1,2],3],"failure":"ok","cause":"x"}\n' >copy/answers/apple/states
	echo damaged >copy/answers/apple/identity
	same "$(reasons util,name,temp --sysroot copy)" "invalid,invalid,47.5"
}
