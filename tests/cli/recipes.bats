#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Each test runs a recipe as docs/recipes.md has it.
# shellcheck disable=SC2016 # scripts for other shells
load common
load nvidia
load output

setup() {
	common_setup
	name_host node1
	add_amd
	add_amd 0000:08:00.0
	put "$D/mem_info_vram_used" $((100 << 20)) "$M/temp1_input" 91000
}

teardown() {
	# Its whole pipeline, which has a process group of its own.
	[[ -z ${STREAM-} ]] || kill -KILL -- "-$STREAM"
	common_teardown
}

# Only where gpuq is installed and where the logs go are changed.
extract() {
	page_blocks recipes.md "$1" >page || return
	sed "s|/usr/local/bin|$BUILD|; s|/var/log/slurm|$PWD|" page >recipe
}

recipe() { extract "$1" && sh recipe; }

# first_line NAME: of a recipe that streams; it must come while the stream runs.
first_line() {
	extract "$1"
	first_line_of_recipe
}

first_line_of_recipe() {
	start setsid sh recipe >stream
	STREAM=$PID
	eventually has_lines stream 1
	LINE=$(head -n 1 stream)
}

# translations HEADING: each command in that table must print a row.
translations() {
	sed -n "/^## $1/,/^## /s/.*| \`\(gpuq .*\)\` |$/\1/p" "$SOURCE/docs/recipes.md" >commands
	has_lines commands 7
	while read -r command; do
		[[ $command != *watch* && $command != *' -n '* ]] || command+=' -c 1'
		run -0 --separate-stderr sh -c "$command"
		[[ $output == *[0-9]* ]] || { echo "no row from $command" && return 1; }
	done <commands
}

@test "every recipe has a test" {
	while read -r heading; do
		grep -qF "@test \"$heading\"" "$BATS_TEST_FILENAME" || { echo "$heading" && return 1; }
	done < <(sed -n 's/^## //p' "$SOURCE/docs/recipes.md")
}

@test "awk" {
	add_gpu 0000:09:00.0 nouveau 10de 1c82
	same "$(recipe awk)" '82.5 W from 2 GPUs'
}

@test "awk on a stream" {
	need_program mawk
	first_line 'awk on a stream'
	same "$LINE" 'GPU 1 is at 91 C'
}

@test "jq" {
	need_program jq
	same "$(recipe jq)" 1
}

@test "jq on a stream" {
	need_program jq
	first_line 'jq on a stream'
	[[ $LINE == '{"time":"'*'Z","watts":82.5}' ]]
}

@test "Shell variables" {
	add_named 600 "it's \$(id)" 1000 64
	same "$(recipe 'Shell variables')" "it's \$(id) (600) holds 64 MiB"
}

@test "cron" {
	extract cron
	for _ in 1 2; do env -i HOME="$PWD" GPUQ_SYSROOT="$ROOT" /bin/sh recipe; done
	same "$(gpuq report gpu.csv -H -f csv -o host,index,samples,temp.peak)" $'node1,0,2,45\nnode1,1,2,91'
}

@test "A health check" {
	run -0 recipe 'A health check'
	same "$output" ''
	put "$D/ras/umc_err_count" $'ue: 1\nce: 0'
	run -1 recipe 'A health check'
	contains "$output" ecc
}

@test "A status bar" {
	first_line 'A status bar'
	same "$LINE" 'GPU 7% 45C'
}

@test "waybar" {
	need_program jq
	put "$ROOT/sys/bus/pci/devices/0000:03:00.0/product_name" 'Radeon "XT" \ 1'
	page_blocks recipes.md waybar json | jq -r '."custom/gpu".exec' >recipe
	first_line_of_recipe
	same "$(jq -c . <<<"$LINE")" \
		'{"text":"7% 45°C","percentage":7,"class":"active","tooltip":"Radeon \"XT\" \\ 1"}'
}

@test "waybar gets valid JSON for a sleeping GPU" {
	need_program jq
	put "$ROOT/sys/bus/pci/devices/0000:03:00.0/power/runtime_status" suspended
	page_blocks recipes.md waybar json | jq -r '."custom/gpu".exec' >recipe
	first_line_of_recipe
	same "$(jq -c '[.text, .percentage, .class]' <<<"$LINE")" '["-% -°C",0,"asleep"]'
}

@test "i3blocks" {
	need_program i3blocks
	page_blocks recipes.md i3blocks ini >config
	start setsid i3blocks -c config < <(:) >stream
	STREAM=$PID
	eventually grep -q '"full_text":"GPU 7% 45°C"' stream
}

@test "tmux" {
	need_program tmux
	need_program script
	page_blocks recipes.md tmux tmux >config
	# The status line is drawn only for a client, which needs a terminal of its own.
	mkfifo keys
	TERM=xterm SHELL=/bin/sh start setsid sh -c \
		"exec script -qfc 'stty cols 80 rows 5; tmux -u -S socket -f config new cat \; set destroy-unattached on' drawn <>keys" >/dev/null
	STREAM=$PID
	eventually grep -qs 'GPU 7% 45°C' drawn
}

@test "gnuplot" {
	need_program gnuplot
	gpuq record -n 10 -c 3 run.jsonl
	extract gnuplot
	sed -i "s/set terminal svg/set table 'points'; &/" recipe
	sh recipe
	same "$(awk '$3 == "i" { print $2 }' points | xargs)" '41.25 41.25 41.25'
	recipe gnuplot
	contains "$(<power.svg)" '</svg>'
}

@test "Waiting for a free GPU" {
	add_nvidia
	add_nvidia 0000:61:00.0 'util 0 0'
	put train $'#!/bin/sh\necho "on $CUDA_VISIBLE_DEVICES"'
	chmod +x train
	same "$(recipe 'Waiting for a free GPU')" 'on GPU-11111111-2222-3333-4444-000000000001'
}

@test "A Slurm epilog" {
	add_named 600 stray 1000 64
	add_named 601 other 1001 64
	put "$ROOT/proc/600/cgroup" 0::/system.slice/slurmstepd.scope/job_850/step_0/user/task_0
	extract 'A Slurm epilog'
	epilog() { env -i SLURM_JOB_ID=850 GPUQ_SYSROOT="$ROOT" /bin/sh recipe; }
	run -0 epilog
	same "$(tail -n +2 gpu-leftovers.csv | cut -d , -f 2-)" node1,850,ops,0,600,64,stray
	put "$D/ras/umc_err_count" $'ue: 1\nce: 0'
	run -1 epilog
	rm -r "$D" "$ROOT"/sys/bus/pci/devices/0000:08:00.0 "$ROOT"/sys/class/drm/{card1,renderD129}
	run -1 epilog
	add_pci 0000:08:00.0 '' 1002 73bf
	run -1 epilog
}

@test "Moving from nvidia-smi" {
	add_nvidia 0000:41:00.0 'process 700 C 512MiB'
	translations 'Moving from nvidia-smi'
}

@test "Moving from rocm-smi" {
	add_named 600 train 1000 64
	translations 'Moving from rocm-smi'
}
