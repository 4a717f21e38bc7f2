# SPDX-License-Identifier: MIT
# gpuq leaves a sleeping GPU asleep, and with --let-sleep lets an idle one fall asleep.
# shellcheck shell=dash

# leaves_asleep STATUS COMMAND...: 100 runs end with STATUS and never resume GPU 1.
leaves_asleep() {
	local expected="$1" before status
	shift
	put_to_sleep "$GPU1"
	before=$(cat "$GPU1/resumes")
	for RUN in $(seq 100); do
		status=0
		"$@" >output 2>errors || status=$?
		same "$status" "$expected" || fail "in run $RUN" "$(cat output errors)"
	done
	same "$(cat "$GPU1/resumes")" "$before"
	is_asleep "$GPU1"
}

# Without this, the others would prove nothing.
test_the_driver_counts_a_resume_for_a_sensor_read_and_for_an_open_node() {
	put_to_sleep "$GPU1"
	before=$(cat "$GPU1/resumes")
	same "$(cat "$GPU1"/hwmon/*/temp1_input)" 45000
	eventually is_asleep "$GPU1"
	start_client root "$GPU1" 0 1
	same "$(cat "$GPU1/resumes")" $((before + 2))
}

test_list_wakes_nothing_in_100_runs() {
	leaves_asleep 0 gpuq list
	mentions output '^ *1 0000:00:05.0 edugpu +asleep'
}

test_query_of_all_fields_wakes_nothing_in_100_runs() {
	leaves_asleep 0 gpuq query -o all -f kv
	mentions output 'index=0 .* temp=44 '
	mentions output "index=1 .* state='asleep' .* temp= "
}

test_watch_wakes_nothing_in_100_runs() {
	leaves_asleep 0 gpuq watch -n 100 -c 2 -f csv
	same "$(wc -l <output)" 7
}

test_clients_wakes_nothing_in_100_runs() {
	start_client root "$GPU1" 0 64
	leaves_asleep 0 gpuq clients -o pid,state,mem.used,util,gpu.temp -f csv
	mentions output "^$CLIENT,asleep,64,"
}

test_check_wakes_nothing_in_100_runs() {
	leaves_asleep 1 gpuq check 'temp < 85'
	mentions errors --wake
}

test_wait_wakes_nothing_in_100_runs() {
	leaves_asleep 1 gpuq wait 'temp < 85' --need 3 -t 100ms
	same "$(cat output)" ''
}

record_a_file() { gpuq record "$RUN.gpuq" -c 2; }

test_record_wakes_nothing_in_100_runs() {
	leaves_asleep 0 record_a_file
	gpuq replay 100.gpuq -o index,state,temp -f csv >output
	mentions output '^1,asleep,$'
}

test_record_of_a_command_wakes_nothing_in_100_runs() {
	leaves_asleep 0 gpuq record -- true
}

test_replay_and_report_wake_nothing_in_100_runs() {
	gpuq record awake.gpuq -c 3
	leaves_asleep 0 gpuq replay awake.gpuq
	leaves_asleep 0 gpuq report awake.gpuq
}

test_top_wakes_nothing_in_100_runs() {
	need_top
	leaves_asleep 143 glance_at_top
}

test_fields_wakes_nothing_in_100_runs() {
	leaves_asleep 0 gpuq fields -d 1
	mentions output '^temp .*asleep'
}

test_doctor_wakes_nothing_in_100_runs() {
	leaves_asleep 0 gpuq doctor
}

take_a_snapshot() { gpuq snapshot "snapshot$RUN"; }

test_snapshot_wakes_nothing_in_100_runs() {
	leaves_asleep 0 take_a_snapshot
	same "$(values state,temp --sysroot snapshot100)" "$(lines active,44 asleep, active,46)"
}

test_smi_wakes_nothing_in_100_runs() {
	leaves_asleep 0 gpuq smi
}

test_wake_resumes_it_and_reads_it() {
	put_to_sleep "$GPU1"
	before=$(cat "$GPU1/resumes")
	same "$(values temp,power -d 1 --wake)" 45,15.00
	same "$(cat "$GPU1/resumes")" $((before + 1))
}

test_a_plain_stream_keeps_an_idle_gpu_awake() {
	allow_sleep "$GPU1"
	gpuq query >/dev/null
	start_watch state,temp -d 1
	sleep 10
	same "$(sort -u stream)" active,45
}

test_an_idle_gpu_suspends_under_watch_with_let_sleep() {
	gpuq query >/dev/null
	allow_sleep "$GPU1"
	before=$(cat "$GPU1/resumes")
	start_watch index,state,temp --let-sleep
	streams 0,active,44 1,asleep, 2,active,46
	sleep 10
	same "$(cat "$GPU1/resumes")" "$before"
}

test_a_plain_users_status_bar_with_let_sleep_lets_it_suspend_after_each_use() {
	allow_sleep "$GPU1"
	start_client plain "$GPU1" 0 64
	as_plain_user gpuq watch -d 1 -f csv -H -o state,temp --let-sleep >stream &
	streams asleep,
	for _ in 1 2; do
		start_client plain "$GPU1" 30 64
		streams active,45
		kill "$CLIENT"
		streams asleep,
	done
}

# query_every_second COUNT: on GPU 1, with --let-sleep, into the file "stream".
query_every_second() {
	for _ in $(seq "$1"); do
		values state,temp,util -d 1 --let-sleep
		sleep 1
	done >stream
}

test_an_idle_gpu_suspends_under_a_query_every_second_with_let_sleep() {
	start_client root "$GPU1" 0 64
	allow_sleep "$GPU1"
	before=$(cat "$GPU1/resumes")
	query_every_second 10
	mentions stream '^active,,'
	same "$(tail -n 5 stream | sort -u)" asleep,,
	same "$(cat "$GPU1/resumes")" "$before"
}

test_a_busy_gpu_is_read_as_usual_with_let_sleep() {
	start_client root "$GPU1" 30 64
	allow_sleep "$GPU1"
	query_every_second 3
	same "$(cut -d , -f 1,2 stream | sort -u)" active,45

	start_watch state,temp -d 1 --let-sleep
	sleep 5
	same "$(sort -u stream)" active,45
	kill "$CLIENT"
	streams asleep,
	start_client root "$GPU1" 30 64
	streams active,45
}
