# SPDX-License-Identifier: MIT
# Real processes with a known load, seen through the kernel's own procfs.
# shellcheck shell=dash

# Root loads GPU 0 to 30 % and the plain user to 45 %, each through two descriptors and a child.
start_two_users() {
	start_client root "$GPU0" 30 256 shared
	ROOTS=$CLIENT
	start_client plain "$GPU0" 45 100 shared
	PLAINS=$CLIENT
}

# load_is ACTUAL EXPECTED: within 2 points.
load_is() {
	between "$1" $(($2 - 2)) $(($2 + 2))
	note "a load of $2 % was read as $1 %"
}

# column ROW FIELD: of OUTPUT.
column() { echo "$OUTPUT" | sed -n "$1p" | cut -d , -f "$2"; }

test_root_sees_each_shared_client_once_with_its_load() {
	start_two_users
	run gpuq clients -f csv -H -o index,pid,user,mem.used,util -s pid
	same "$STATUS" 0
	same "$(column '1,$' 1-4)" "$(lines "0,$ROOTS,root,256" "0,$PLAINS,plain,100")"
	load_is "$(column 1 5)" 30
	load_is "$(column 2 5)" 45
	same "$(cat errors)" ''
}

test_totals_and_groups_count_each_shared_client_once() {
	start_two_users
	run values clients,util
	same "$(column '1,$' 1)" "$(lines 2 0 0)"
	load_is "$(column 1 2)" 75
	run gpuq clients -f csv -H -g index -o mem.used,gpu.power,util
	same "$(column '1,$' 1,2)" 356,14.00
	load_is "$(column 1 3)" 75
}

test_a_plain_user_sees_its_own_client_and_is_told_that_the_view_is_partial() {
	start_two_users
	run as_plain_user gpuq clients -f csv -H -o pid,user,mem.used,util
	same "$STATUS" 0
	same "$(column '1,$' 1-3)" "$PLAINS,plain,100"
	load_is "$(column 1 4)" 45
	same "$(wc -l <errors)" 1
	mentions errors 'could not be inspected|partial'
}

test_totals_from_a_partial_view_are_denied() {
	start_two_users
	run as_plain_user gpuq query -d 0 -f csv -H -o temp,util,clients,missing
	same "$STATUS" 0
	same "$OUTPUT" '44,,,"util:denied,clients:denied"'
}

test_totals_are_denied_when_procfs_hides_other_users() {
	start_two_users
	trap 'mount -o remount,hidepid=off /proc' EXIT
	mount -o remount,hidepid=invisible /proc
	run as_plain_user gpuq query -d 0 -f csv -H -o util,missing
	same "$OUTPUT" ,util:denied
}

test_totals_are_denied_in_a_pid_namespace() {
	start_two_users
	run unshare -fp --mount-proc gpuq query -d 0 -f csv -H -o temp,util,clients,missing
	echo "$OUTPUT" | grep -x '44,,,".*,clients:denied"' || fail "$OUTPUT"
}

test_a_stream_follows_clients_that_come_and_go_without_a_spike() {
	# Only a client shows that an unknown driver counts its engines' time.
	start_client root "$GPU0" 0 8
	start_watch clients,util -d 0 -n 500
	streams 1,0
	start_client plain "$GPU0" 50 8 shared
	sleep 3
	OUTPUT=$(tail -n 1 stream)
	same "$(column 1 1)" 2
	load_is "$(column 1 2)" 50
	kill "$CLIENT"
	streams 1,0
	between "$(cut -d , -f 2 stream | sort -n | tail -n 1)" 48 52
}

# As under Slurm, the nodes are there and their modes allow anything.
test_mine_is_what_the_device_cgroup_allows() {
	mkdir devices
	mount -t cgroup -o devices none devices
	trap 'umount devices' EXIT
	mkdir devices/job
	echo "c $(cat "$GPU1"/drm/renderD*/dev) rw" >devices/job/devices.deny
	run sh -c 'echo $$ >devices/job/tasks && gpuq list -d mine -f csv -H -o index'
	same "$OUTPUT" "$(lines 0 2)"
	same "$(values index -d mine)" "$(lines 0 1 2)"
}
