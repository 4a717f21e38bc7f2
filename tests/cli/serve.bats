#!/usr/bin/env bats
# SPDX-License-Identifier: MIT

load common
load nvidia
load output
load serve

setup() {
	common_setup
	need_serve
}

# stall COUNT: holds that many connections, each with half a request, until the test ends.
stall() {
	start python3 -c '
import signal, socket, sys
held = [socket.create_connection(("127.0.0.1", sys.argv[1])) for _ in range(int(sys.argv[2]))]
for connection in held:
    try:
        connection.send(b"GET /metrics HTTP/1.1\r\nHost: gp")
    except OSError:
        pass
open("stalled", "w").close()
signal.pause()' "${ADDRESS##*:}" "$1"
	eventually test -e stalled
}

@test "/metrics is what the prometheus format prints, and follows the GPU" {
	add_amd
	serve
	same "$(get /metrics)" "$(gpuq query -f prometheus)"
	contains "$(get /metrics --head)" "Content-Type: text/plain; version=0.0.4"
	put "$M/power1_average" 99000000
	eventually serves '^gpuq_power_watts{.*} 99$'
}

@test "-d and -o choose GPUs and fields" {
	add_amd
	add_amd 0000:08:00.0
	serve -d 1 -o temp
	same "$(get /metrics)" "$(gpuq query -f prometheus -d 1 -o temp)"
}

@test "a scrape touches no GPU" {
	add_nvidia
	serve -n 1h
	before=$(nvml_calls)
	serves '^gpuq_power_watts{.*} 631.95$'
	same "$(nvml_calls)" "$before"
}

@test "with no GPU it runs, and serves one that comes" {
	serve
	answers 200 /metrics
	same "$(get /metrics)" ""
	grep -q "no GPU found" err
	add_amd
	eventually serves '^gpuq_power_watts{.*} 41.25$'
}

@test "clients come only when asked, and their command lines only by name" {
	add_amd
	add_named 600 python 1000 64
	printf 'python\0--token=hunter2\0' >"$P/cmdline"
	add_named 601 python 1000 32
	serve
	run ! serves gpuq_client_
	serve --clients -o all
	serves '^gpuq_client_mem_used_bytes{.*pid="600"} 67108864$'
	run ! serves hunter2
	serve --clients -g user
	serves '^gpuq_client_mem_used_bytes{user="ops"} 100663296$'
	serves '^gpuq_power_watts{index="0".*} 41.25$'
	run ! serves hunter2
	serve --clients -g pid,command
	serves hunter2
}

@test "other paths are 404, other methods 405, and a large request is refused" {
	serve
	for path in / /metrics/ /metricsx /../etc/passwd; do
		answers 404 $path --path-as-is
	done
	for method in POST PUT DELETE; do
		answers 405 /metrics -X $method -d x
	done
	contains "$(get /healthz -X POST --include)" "Allow: GET, HEAD"
	answers 431 /metrics -H "X: $(printf '%020000d' 0)"
	answers 414 "/metrics?$(printf '%020000d' 0)"
	answers 200 '/metrics?name=x'
}

@test "200 stalled connections hold up neither a sample nor a scrape" {
	add_amd
	serve
	stall 200
	put "$M/power1_average" 99000000
	eventually serves '^gpuq_power_watts{.*} 99$'
	# Had the scrape waited for them, they would have been dropped as idle by now.
	(($(grep -c ":$(printf %04X "${ADDRESS##*:}") 01 " /proc/net/tcp) >= 200))
}

@test "one host cannot take every connection" {
	serve
	stall 600
	eventually answers 000 /healthz
	answers 200 /healthz --interface 127.0.0.2
}

@test "before the first sample both paths are 503" {
	add_nvidia 0000:41:00.0
	put "$NVML_STANDIN" "$(echo 'hang nvmlInit*' && cat "$NVML_STANDIN")"
	listen gpuq serve -n 50
	answers 503 /healthz
	answers 503 /metrics
	nvml_drop ^hang
	eventually serves '^gpuq_power_watts'
}

@test "when samples stop, the last one is not passed off as new" {
	add_amd
	serve --deadline 100ms
	kill -STOP "$PID"
	eventually answers 503 /healthz
	answers 503 /metrics
	kill -CONT "$PID"
	eventually answers 200 /healthz
}

@test "a port in use is status 5, and SIGTERM frees it" {
	serve
	run -5 gpuq serve --listen "$ADDRESS"
	same "$output" "gpuq: cannot listen on $ADDRESS: Address already in use"
	kill "$PID"
	wait "$PID" || same $? 143
	start gpuq serve --listen "$ADDRESS"
	eventually answers 200 /healthz
}

@test "it ends if nothing answers requests any more" {
	serve
	kill -KILL "$(pgrep -o -P "$PID")"
	status=0
	wait "$PID" || status=$?
	same $status 5
	grep -q "answers requests has ended" err
}

@test "it listens on IPv6" {
	grep -qs '^0*1 .* lo$' /proc/net/if_inet6 || skip "needs ::1"
	LOOPBACK='[::1]' serve
	contains "$ADDRESS" '[::1]:'
}

@test "bad usage is named before anything listens" {
	for text in 9777 127.0.0.1 127.0.0.1: 127.0.0.1:65536 127.0.0.1:-1 ::1:80 '[::1' http://127.0.0.1:80; do
		run -2 gpuq serve --listen "$text"
		contains "$output" "ADDRESS:PORT, such as 127.0.0.1:9777 or [::1]:9777, not '$text'"
	done
	run -2 gpuq serve --listen 127.0.0.1:0 -g user
	contains "$output" "needs --clients"
	run -2 gpuq serve --listen 127.0.0.1:0 --clients -g usr
	[[ $output != *serving* ]]
}
