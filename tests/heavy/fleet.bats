#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# The prometheus and influx formats and the files in examples/, against the real programs.
# Every server is started here, on loopback, and reports to no one.
# shellcheck disable=SC2016 # jq and Grafana variables
load ../cli/common
load ../cli/nvidia
load ../cli/output
load ../cli/serve

EXAMPLES=$SOURCE/examples
TEXTFILES=var/lib/prometheus/node-exporter
# As written, and as they must come back.
NAMES=('a,"b"\nc=\x1b\xf8' "ends in \\\\" 'x\\", y=1i 5' '{} #\xe8\xa8\x93')
CLEAN_NAMES=$'a,"b" c=\xef\xbf\xbd\xef\xbf\xbd\nends in \\\nx\\", y=1i 5\n{} #\xe8\xa8\x93'

setup() {
	common_setup
	need_program curl
	need_program jq
	need_program python3
}

free_port() {
	python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])'
}

fetch() { curl --silent --fail-with-body --noproxy '*' "$@"; }

# Two Radeons at 41.25 W, one asleep, an H100 at 631.95 W, and four awkward processes.
fill_host() {
	add_amd 0000:03:00.0
	add_amd 0000:08:00.0
	put "$D/power/runtime_status" suspended "$D/power/control" auto
	add_amd 0000:09:00.0
	add_nvidia 0000:41:00.0 'energy 5000000' 'link 5 16' 'max_link 5 16' 'ecc 3 0' \
		'remapped 0 0 0 0' 'temp_slowdown 89'
	for i in "${!NAMES[@]}"; do
		add_named $((600 + i)) "${NAMES[i]}" $((1000 + i % 2)) 64
	done
}

# enter_host NAME: from here on, the working directory and the machine are that host's.
enter_host() {
	mkdir -p "$BATS_TEST_TMPDIR/$1/$TEXTFILES"
	cd "$BATS_TEST_TMPDIR/$1" || return
	export ROOT=$PWD/machine GPUQ_SYSROOT=$PWD/machine NODES=0
	mkdir -p "$ROOT"/sys/{class/drm,bus/pci/devices}
	unset GPUQ_NVML
	name_host "$1"
}

# serve_host INTERVAL [OPTION]...: runs the example unit's command and a node_exporter; adds that to TARGETS.
serve_host() {
	local command address
	read -ra command < <(unit_command gpuq-prometheus.service ExecStart | sed "s/ 15s / $1 /")
	start "${command[@]}" "${@:2}"
	address=127.0.0.1:$(free_port)
	start prometheus-node-exporter --web.listen-address="$address" --web.disable-exporter-metrics \
		--collector.disable-defaults --collector.textfile \
		--collector.textfile.directory="$PWD/$TEXTFILES" 2>exporter.log
	TARGETS+=("$address")
	eventually test -s "$TEXTFILES/gpuq.prom"
	eventually fetch -o /dev/null "http://$address/metrics"
}

start_prometheus() {
	cd "$BATS_TEST_TMPDIR" || return
	printf '%s\n' "${TARGETS[@]}" | jq -Rn '[{targets: [inputs]}]' >gpu-hosts.json
	cp "$EXAMPLES/prometheus-alerts.yml" .
	sed -n '/^```yaml/,/^```/{/^```/d; s/15s/1s/; p}' "$SOURCE/docs/fleet.md" >prometheus.yml
	PROMETHEUS=127.0.0.1:$(free_port)
	start prometheus --config.file=prometheus.yml --storage.tsdb.path=tsdb \
		--web.listen-address="$PROMETHEUS" 2>prometheus.log
}

promql() {
	fetch "http://$PROMETHEUS/api/v1/query" --data-urlencode "query=$1" |
		jq -r '.data.result[].value[1]'
}

promql_has() { [[ $(promql "$1") ]]; }
promql_gives() { [[ $(promql "$1") == "$2" ]]; }

start_influx() {
	need_program influxd
	INFLUX=127.0.0.1:$(free_port)
	cat >influxdb.conf <<-END
		# Debian's build knows the first name, and the maker's the second.
		reporting-enabled = false
		reporting-disabled = true
		bind-address = "127.0.0.1:$(free_port)"
		meta = { dir = "$PWD/meta" }
		data = { dir = "$PWD/data", wal-dir = "$PWD/wal" }
		monitor = { store-enabled = false }
		http = { bind-address = "$INFLUX" }
	END
	start influxd run -config influxdb.conf >influxdb.log 2>&1
	eventually fetch "http://$INFLUX/ping"
	influxql 'CREATE DATABASE gpus'
}

# The rows as objects, one a line, without their nulls.
influxql() {
	fetch "http://$INFLUX/query?db=gpus&epoch=ms" --data-urlencode "q=$1" | jq -cS '
		.results[0].series[]? | .columns as $names | .values[] | [$names, .] | transpose
		| map(select(.[1] != null) | {key: .[0], value: .[1]}) | from_entries'
}

influx_write() { fetch "http://$INFLUX/write?db=gpus" --data-binary @-; }

@test "promtool finds nothing wrong with any kind of row" {
	need_program promtool
	fill_host
	gpuq record run.gpuq --clients -n 20 -c 3
	while read -r words; do
		read -ra words <<<"$words"
		gpuq "${words[@]}" -f prometheus >out
		grep -q '^gpuq_' out
		run -0 promtool check metrics <out
		same "$output" ''
		same "$(grep -v '^#' out | sed 's/ [^ ]*$//' | sort | uniq -d)" ''
	done <<-END
		list
		query
		query -o all
		query -o state,throttle,name,power
		query -g vendor
		clients
		clients -o all
		clients -o comm,command,mem.used
		clients -g user
		clients -g comm,index
		report run.gpuq
		report run.gpuq -g user
		report run.gpuq -g segment
		fields
	END
}

@test "each alert fires when it should, and only then" {
	need_program promtool
	promtool test rules "$BATS_TEST_DIRNAME/alerts.yml"
	while read -r alert; do
		grep -q "alertname: $alert\$" "$BATS_TEST_DIRNAME/alerts.yml"
	done < <(sed -n 's/.*- alert: //p' "$EXAMPLES/prometheus-alerts.yml")
}

@test "each cause of health.detail has an alert" {
	fill_host
	gpuq -d 0 -f prometheus | sed -n 's/.*cause="\([a-z]*\)".*/\1/p' >causes
	has_lines causes 13
	while read -r cause; do
		grep -q "cause=\"$cause\"" "$BATS_TEST_DIRNAME/alerts.yml"
	done <causes
}

@test "the alerts name only metrics that gpuq prints" {
	fill_host
	gpuq -f prometheus >metrics
	while read -r name; do
		grep -q "^$name{" metrics || { echo "no $name" && return 1; }
	done < <(grep -o 'gpuq_[a-z_]*' "$EXAMPLES/prometheus-alerts.yml")
}

@test "Prometheus sums three hosts, draws the dashboard and sees a GPU go" {
	need_program prometheus
	need_program prometheus-node-exporter
	enter_host a
	fill_host
	nvml 'nvlink 0-17 1 switch 26562' 'nvlink_data 0-17 0+1000/s 0+1000/s' 'nvlink_errors 0-17 0 0 0' \
		'activity 900 300 500 0 0 0 400' 'held 0+1000/s 0 0 0 0 0'
	serve_host 200ms -o "$(sed -n "s/.* with -o '\(.*\)'.*/\1/p" "$EXAMPLES/grafana-dashboard.json" | uniq)"
	page_blocks fleet.md 'Through node_exporter' | grep '^gpuq clients' | sed "s| /var/| $PWD/var/|; s/^/exec /" >clients
	start sh clients
	enter_host b
	add_amd
	put "$M/power1_average" 100500000
	serve_host 200ms
	enter_host c
	add_amd
	add_amd 0000:08:00.0
	serve_host 200ms
	start_prometheus

	eventually promql_gives 'round(100 * sum(gpuq_power_watts))' $((2 * 4125 + 63195 + 10050 + 2 * 4125))
	same "$(promql 'sum(gpuq_state{state="asleep"})')" 1
	eventually promql_gives 'gpuq_client_mem_used_bytes{user="lab"}' $((128 << 20))

	jq -r '.panels[].targets[].expr | gsub("\\$instance"; ".*")' "$EXAMPLES/grafana-dashboard.json" >queries
	has_lines queries 24
	while read -r query; do
		eventually promql_has "$query"
	done <queries

	rm -r "$D"
	eventually promql_gives 'count(ALERTS{alertname="GpuLost",pci="0000:08:00.0"})' 1
	eventually promql_gives 'count(gpuq_power_watts)' 5
	same "$(promql 'max(max_over_time(node_textfile_scrape_error[1h]))')" 0
	same "$(promql 'count(node_textfile_mtime_seconds{file=~"(.*/)?gpuq[.]prom"})')" 3
}

@test "Prometheus scrapes the example unit, also while a GPU hangs" {
	need_serve
	need_program prometheus
	need_program promtool
	fill_host
	read -ra command < <(unit_command gpuq-serve.service ExecStart | sed 's/ --listen [^ ]*//')
	listen env LD_PRELOAD="$STANDINS/slow.so" SLOW_FILE=0000:09:00.0/gpu_busy SLOW_WHILE=stuck \
		"${command[@]}" -n 200
	eventually answers 200 /healthz
	get /metrics | promtool check metrics
	TARGETS=("$ADDRESS")
	start_prometheus
	eventually promql_gives 'round(100 * sum(gpuq_power_watts))' $((2 * 4125 + 63195))
	same "$(promql 'gpuq_client_mem_used_bytes{user="lab"}')" $((128 << 20))

	touch stuck
	eventually promql_gives 'count(ALERTS{alertname="GpuLost",pci="0000:09:00.0"})' 1
	nvml 'power 100000'
	eventually promql_gives 'round(100 * sum(gpuq_power_watts))' $((4125 + 10000))
	same "$(promql 'gpuq_health{level="fault",pci="0000:09:00.0"}')" 1
	answers 200 /healthz

	rm stuck
	eventually promql_gives 'count(gpuq_power_watts)' 3
	same "$(promql 'min_over_time(up[1h])')" 1
}

@test "the DaemonSet's command sums by pod" {
	need_serve
	local uid=81e09ae0-12ec-4ec5-94b8-51cda7906370
	add_amd
	mkdir -p "$ROOT/var/log/pods/ml_train-0_$uid"
	for pid in 600 601; do
		add_client $pid python 64
		put "$P/cgroup" "0::/kubepods/pod$uid/x"
	done
	mapfile -t command < <(sed -n 's/"--listen", "[^"]*", //; s/^ *command: //p' \
		"$EXAMPLES/gpuq-daemonset.yaml" | jq -r '.[]')
	listen "${command[@]}"
	eventually serves '^gpuq_client_mem_used_bytes{pod_name="train-0",pod_namespace="ml"} 134217728$'
}

@test "serve drops a client that says nothing" {
	need_serve
	serve
	exec {silent}<>"/dev/tcp/${ADDRESS/://}"
	timeout 60 cat <&"$silent"
}

@test "the page's pdsh line reports on many hosts at once" {
	need_program pdsh
	for n in {1..16}; do
		enter_host "node$n"
		add_amd
		add_amd 0000:08:00.0
		put "$M/power1_average" $((n * 1000000))
	done
	# The exec module runs the command here, once for each host.
	page_blocks fleet.md 'Many hosts at once' |
		sed "s|^pdsh \(.*\) gpuq record|pdsh -R exec \1 gpuq --sysroot '$BATS_TEST_TMPDIR/%h/machine' record|
			s|\$| -H -f csv|" >page
	grep -q '^pdsh -R exec' page
	run -0 sh page
	same "$(sort -V <<<"$output")" "$(for n in {1..16}; do
		printf 'node%d,0,7,812,41.25\nnode%d,1,7,812,%d.00\n' "$n" "$n" "$n"
	done)"
}

@test "no scrape sees a partial file, and awkward names arrive whole" {
	need_program prometheus-node-exporter
	enter_host a
	fill_host
	gpuq clients -f prometheus --write "$TEXTFILES/clients.prom"
	serve_host 1ms
	fetch "http://${TARGETS[0]}/metrics?scrape=[1-300]" >scrapes
	same "$(grep -c '^node_textfile_scrape_error 0' scrapes)" 300
	same "$(grep -c '^gpuq_power_watts' scrapes)" 900
	same "$(grep -c '^gpuq_remap_failed' scrapes)" 300
	sed -n 's/^gpuq_client_info{comm=\(".*"\),index=.*/\1/p' scrapes >names
	same "$(jq -r . names | LC_ALL=C sort -u)" "$CLEAN_NAMES"
}

@test "the unit's stop command takes the last readings away" {
	enter_host a
	touch "$TEXTFILES/gpuq.prom"
	sh -c "$(unit_command gpuq-prometheus.service ExecStopPost)"
	same "$(ls "$TEXTFILES")" ''
}

@test "systemd accepts the example units" {
	need_program systemd-analyze
	for unit in "$EXAMPLES"/*.service; do
		sed "s|=gpuq |=$BUILD/gpuq |" "$unit" >"${unit##*/}"
		run -0 systemd-analyze verify --man=no "./${unit##*/}"
		[[ $output != *"${unit##*/}"* ]]
	done
}

@test "a stream follows the example logrotate rule" {
	need_program logrotate
	add_amd
	sed "s|/var/log/gpuq|$PWD|" "$EXAMPLES/gpuq.logrotate" >rule
	chmod go-w . rule
	start gpuq watch -n 10 -o freq --append gpu.csv
	eventually has_lines gpu.csv 2
	logrotate --force --state state rule
	eventually has_lines gpu.csv 2
	same "$(uniq gpu.csv.1 && uniq gpu.csv)" $'freq\n1850\nfreq\n1850'
}

@test "InfluxDB gives back every value of GPUs and clients" {
	fill_host
	start_influx
	gpuq record run.gpuq --clients -n 20 -c 3
	# same_rows MEASUREMENT OPTION...
	same_rows() {
		gpuq replay run.gpuq -o all -f influx "${@:2}" | influx_write
		influxql "SELECT * FROM $1" | sort >back
		gpuq replay run.gpuq -o all -f jsonl "${@:2}" | jq -cS '
			with_entries(select(.value != null)) | .time = (."time.unix" * 1000 | round)
			| (.index, (select(has("pid")) | .pid)) |= tostring' | sort >sent
		has_lines sent 12
		diff sent back
	}
	same_rows gpuq
	same_rows gpuq_client --clients
	same "$(jq -r .comm back | LC_ALL=C sort -u)" "$CLEAN_NAMES"
}

@test "InfluxDB takes awkward names as tags, summaries, and the page's command" {
	fill_host
	start_influx
	gpuq clients -g comm -f influx | influx_write
	same "$(influxql 'SELECT * FROM gpuq_client' | jq -r .comm | LC_ALL=C sort)" \
		"${CLEAN_NAMES/in \\/in $'\xef\xbf\xbd'}"

	gpuq record run.gpuq -n 20 -c 3
	gpuq report run.gpuq -f influx | influx_write
	same "$(influxql "SELECT * FROM gpuq_report WHERE index = '0'" | jq '."power.mean"')" 41.25

	page_blocks fleet.md InfluxDB | sed "s/localhost:8086/$INFLUX/" >page
	no_proxy='*' sh page
	same "$(influxql 'SELECT sum(power) FROM gpuq' | jq '.sum * 100 | round')" $((2 * 4125 + 63195))
}
