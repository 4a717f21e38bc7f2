#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# report --chart and --svg, and as much of top as needs no terminal.
load common

# log FIELDS SECONDS AWK: a CSV log from noon, in which AWK calls row(CELLS) for each second t.
log() {
	echo "time,$1"
	awk -v seconds="$2" '
		function row(cells) {
			printf "2025-03-01T%02d:%02d:%02d.000Z,%s\n", 12 + t / 3600, t / 60 % 60, t % 60, cells
		}
		BEGIN { for (t = 0; t < seconds; t++) { '"$3"' } }'
}

# path_of PANEL CLASS: the outline of that part of chart.svg.
path_of() {
	python3 - "$@" <<-'EOF'
		import sys, xml.etree.ElementTree as tree
		print(tree.parse("chart.svg").find("*[@class='%s']/*[@class='%s']" % tuple(sys.argv[1:])).get("d"))
	EOF
}

texts_of_svg() {
	python3 -c 'import xml.etree.ElementTree as tree; print(*tree.parse("chart.svg").getroot().itertext(), sep="\n")'
}

@test "the rough last sample of a wrapped command is not drawn as a spike" {
	load recording
	{
		header 1 100 power
		sample 0 0 '[50000000]' && sample 100 100 '[60000000]' && sample 102 102 '[900000000]'
	} | sed '1s/"gpus"/"command":true,&/' >a
	run -0 gpuq report --chart -o power a
	contains "$output" '50.00 to 60.00 W  mean 60.00 W'
}

@test "a spike of one sample in ten hours reaches the top of the chart, in one column" {
	log index,util 36000 'row("0," (t == 12345 ? 100 : 0))' >log.csv
	run -0 gpuq report --chart -o util --svg chart.svg log.csv
	same "${lines[2]}" "util  0 to 100 %  mean 0 %"
	[[ ${lines[3]} =~ ^\ +100┤\ {25}[⡇⢸]$ ]]
	[[ $(path_of util actual) =~ ^M0\ 80h27[34]v-80h1v80h ]]
}

@test "a gap stays a gap, whether samples or only values are missing" {
	log index,util,power 600 'if (t < 200 || t >= 300) row("0,0," (t < 500 || t > 550 ? 0 : ""))' >log.csv
	LC_ALL=C run -0 --separate-stderr gpuq report --chart -o util,power --svg chart.svg log.csv
	[[ ${lines[7]} =~ ^\ +0\+_{24,26}\ {11,13}_{36,38}$ ]]
	[[ ${lines[13]} =~ ^\ +0\+_{24,26}\ {11,13}_+\ {5,7}_+$ ]]
	same "${lines[15]}" "energy used: 0 J, in the 83% of the time that has readings"
	[[ $(path_of util gap) =~ ^M26[5-7]\ 0H40[01]V80H26[5-7]z$ ]]
}

@test "power runs to its limit, and clocks from minimum to maximum with throttling marked" {
	log index,power,power.limit,freq,freq.req,freq.min,freq.max,throttle 100 \
		'row("0,100,250," (t < 50 ? 2000 : 900) ",2000,300,2400," (t < 50 ? "none" : "power"))' >log.csv
	LC_ALL=C run -0 gpuq report --chart -o power,freq --svg chart.svg log.csv
	same "${lines[2]}" "power  100.00 W  limit 250.00 W"
	same "${lines[3]}" "   250+"
	same "${lines[8]}" "freq  900 to 2000 MHz  mean 1450 MHz  max 2400 MHz  ^ marks throttling"
	[[ ${lines[9]}${lines[10]} == "  2500+"*"........"* && ${lines[13]} == "     0+" ]]
	[[ ${lines[14]} =~ ^\ {42,44}\^{36,38}$ ]]
	[[ $(path_of freq throttled) =~ ^M39[5-7]\ 0H800V80 ]]
	COLUMNS=100 run -0 gpuq report --chart -o freq log.csv
	same "${lines[2]}" "freq  900 to 2000 MHz  mean 1450 MHz  max 2400 MHz  ▴ marks throttling  ⠂⠂ requested"
	run -0 texts_of_svg
	for text in "power [W]" "freq [MHz]" "mean 1450 MHz" requested throttled "limit 250.00 W" 12:01:00; do
		contains "$output" "$text"
	done
}

@test "ticks are round, and -o names the picture's readings beside a summary" {
	log index,mem.used,mem.total,power,power.limit 9 'row("0,5000,16368,100,289")' >log.csv
	run -0 gpuq report --svg chart.svg -o mem.used,power log.csv
	contains "$output" POWER.MEAN
	same "$(texts_of_svg | grep -E '^[0-9.]+(GiB)?$' | paste -sd ' ')" "0 4GiB 8GiB 12GiB 16GiB 0 100 200 300"
	run -0 gpuq report --svg chart.svg -o index,energy -f csv -H log.csv
	[[ $output == 0,800* ]]
	contains "$(texts_of_svg)" "16GiB"
}

@test "charts show each phase where it ran, and the energy that the summary gives" {
	load recording
	{
		header 1 1000 power
		for t in {0..10}; do sample $((t * 1000)) $((t * 1000)) '[100000000]'; done
	} | sed -e '2,5s/}$/,"phase":"<warm>"}/' -e '7,$s/}$/,"phase":"train"}/' \
		-e '6s/}$/,"phase":"train","marks":[[0,"<warm>"],[3500000,"train"]]}/' >a
	run -0 gpuq report -g phase -o phase,energy -f csv -H a
	[[ $output == "<warm>,350"*"train,650"* ]]
	LC_ALL=C run -0 gpuq report --chart -o power --svg chart.svg a
	[[ ${lines[8]} =~ ^\ phase\ \|\<warm\>-{18,20}\|train-+$ ]]
	same "$(tail -n 4 <<<"$output" | tr -s ' ' | paste -sd '|')" \
		"energy used: 1000 J|phase duration energy|<warm> 3.5s 350 J|train 6.5s 650 J"
	run -0 texts_of_svg
	contains "$output" "energy used: 1000 J"
	grep -E 'class="phase" x="35[1-3]".*>train<' chart.svg
}

@test "outside a UTF-8 locale a chart is plain ASCII, and it fits COLUMNS" {
	log index,name,util 100 'row("0,Café," t)' >log.csv
	LC_ALL=C COLUMNS=50 gpuq report --chart log.csv >chart
	same "$(head -n 1 chart)" "GPU 0  Caf?"
	same "$(grep '^ ' chart | wc -L)" 50
	LC_ALL=C run -1 grep '[^ -~]' chart
}

@test "a device's name can neither break the picture nor reach the terminal raw" {
	printf 'time,index,name,util\n2025-03-01T12:00:00Z,0,<a> & \033[2J\370\357\277\277,5\n' >log.csv
	run -0 gpuq report --chart --svg chart.svg log.csv
	[[ $output != *$'\033'* ]]
	contains "$(texts_of_svg)" "<a> & �[2J"
}

@test "each host's GPUs get charts of their own, and one GPU's files merge" {
	log host,index,util 60 'row("alpha,0,10"); row("alpha,1,20")' >a.csv
	log host,index,util 60 'row("beta,0,30")' >b.csv
	log host,index,util 180 'if (t >= 120) row("alpha,0,40")' >later.csv
	run -0 gpuq report --chart -o util later.csv a.csv b.csv
	same "$(grep -E 'GPU|%' <<<"$output" | paste -sd '|')" \
		"alpha  GPU 0|util  10 to 40 %  mean 25 %|alpha  GPU 1|util  20 %|beta  GPU 0|util  30 %"
	same "$(grep -c '12:00:00 to 12:02:59 UTC' <<<"$output")" 2
}

@test "a chart follows a GPU by its address when its index changes between runs" {
	load recording
	{
		header 1 1000 util "$TWO_GPUS" && seconds 0 '[10000],[70000]'
		header 2 1000 util '{"index":0,"pci":"0000:08:00.0"},{"index":1,"pci":"0000:03:00.0"}'
		seconds 10 '[80000],[20000]'
	} >a
	run -0 gpuq report --chart -o util a
	same "$(grep -E 'GPU|%' <<<"$output" | paste -sd '|')" \
		"alpha  GPU 0  0000:03:00.0|util  10 to 20 %  mean 15 %|alpha  GPU 1  0000:08:00.0|util  70 to 80 %  mean 75 %"
}

@test "two cards that had one slot get a chart each" {
	load recording
	{
		header 1 1000 util '{"index":0,"pci":"0000:03:00.0","uuid":"GPU-a"}' && seconds 0 '[10000]'
		header 2 1000 util '{"index":0,"pci":"0000:03:00.0","uuid":"GPU-b"}' && seconds 10 '[70000]'
	} >a
	run -0 gpuq report --chart -o util a
	same "$(grep % <<<"$output" | paste -sd '|')" "util  10 %|util  70 %"
}

@test "-g segment keeps a recording's runs apart" {
	add_amd
	gpuq record -c 2 -n 10 run.jsonl
	put "$D/gpu_busy_percent" 60
	gpuq record -c 2 -n 10 run.jsonl
	run -0 gpuq report --chart -o util run.jsonl
	contains "$output" "util  7 to 60 %"
	run -0 gpuq report --chart -o util -g segment run.jsonl
	[[ $output == *"segment 1"*"util  7 %"*"segment 2"*"util  60 %"* ]]
}

@test "a field with no readings is named with its reason, and never drawn as zero" {
	add_amd
	put "$D/power/runtime_status" suspended
	gpuq record -c 2 -n 10 run.jsonl
	run -0 gpuq report --chart -o util,power run.jsonl
	same "${lines[2]}" "no readings: util (asleep), power (asleep)"
	same "${#lines[@]}" 3
}

@test "a log is drawn from its elapsed times if it has no dates, but no time is made up" {
	printf '%s\n' elapsed,util 0,5 30,50 60,20 >log.csv
	run -0 gpuq report --chart -o util,fan log.csv
	same "${lines[1]}" "0:00:00 to 0:01:00"
	same "${lines[2]}" "no readings: fan (not recorded)"
	printf '%s\n' index,util 0,5 0,50 >log.csv
	run -4 gpuq report --chart log.csv
	contains "$output" "no column of times"
}

@test "a GPU without memory or a power sensor of its own shows the system's" {
	log index,mem.used,sysmem.used,power,power.package 5 'row("0,,300,,9"); row("1,100,300,50,70")' >log.csv
	run -0 gpuq report --chart log.csv
	same "$(grep -oE '(sys)?mem.used|power[.a-z]*' <<<"$output" | paste -sd ' ')" \
		"sysmem.used power.package mem.used power"
}

@test "a field that is no quantity is refused by name, but a pattern passes it by" {
	log index,util 5 'row("0,5")' >log.csv
	run -2 --separate-stderr gpuq report --chart -o util,name log.csv
	same "$output" ""
	contains "${stderr?}" "'name' is not a reading"
	run -0 gpuq report --chart -o all log.csv
	contains "$output" "util  5 %"
}

@test "an option for the summary is refused where charts replace it" {
	log index,util 5 'row("0,5")' >log.csv
	run -2 gpuq report --chart -f json log.csv
	contains "$output" "--format is for the summary"
}

@test "--svg replaces a picture, but never a log that was named by mistake" {
	log index,util 5 'row("0,5")' | tee a.csv >b.csv
	run -2 gpuq report --svg a.csv b.csv
	contains "$output" "a.csv, which is not an SVG file"
	cmp a.csv b.csv
	gpuq report --svg chart.svg a.csv
	gpuq report --svg chart.svg a.csv
	gpuq report --svg - a.csv | cmp - chart.svg
}

@test "a picture that cannot be written, or has nothing in it, is an error" {
	log index,util 5 'row("0,5")' >log.csv
	run -5 gpuq report --svg nowhere/chart.svg log.csv
	contains "$output" nowhere/chart.svg
	run -4 gpuq report --svg chart.svg --since 2030-01-01 log.csv
	[[ ! -e chart.svg ]]
}

@test "top refuses a pipe, and names what to use instead" {
	[[ -x $BUILD/gpuq-top ]] || skip "built without ncurses"
	add_amd
	run -2 --separate-stderr gpuq top
	same "$output" ""
	contains "${stderr?}" "top needs a terminal; for a pipe or a file, use 'gpuq watch'"
}

@test "top names an interval or an order that it cannot use" {
	[[ -x $BUILD/gpuq-top ]] || skip "built without ncurses"
	run -2 gpuq top -n 5ms
	contains "$output" "at least 10ms"
	run -2 gpuq top -s pid,user
	contains "$output" "sorts by one field"
	run -2 gpuq top --columns +nonsense
	contains "$output" "unknown field 'nonsense'"
	run -2 gpuq top -w 'util >'
	contains "$output" "^"
	run -2 gpuq top --record -
	contains "$output" "name a file for --record"
	run -2 gpuq top --record new.jsonl old.jsonl
	contains "$output" "--record is for live GPUs"
	run -2 gpuq top -p 4194999
	contains "$output" "there is no process 4194999"
}

@test "top says so when its program was not installed" {
	cp "$BUILD/gpuq" .
	run ./gpuq top
	[[ $output != *"needs a terminal"* ]] || skip "gpuq is installed on this machine"
	same "$status" 5
	contains "$output" "only where configure finds ncursesw"
}
