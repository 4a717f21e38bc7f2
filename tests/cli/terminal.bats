#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Tables for people, which --human gives without a terminal.
load common
load nvidia
load output

setup() {
	common_setup
	add_amd
	export COLUMNS=80 LINES=24
}

@test "--human has colour only if that is forced, and is refused for what programs read" {
	same "$(gpuq --human -o fan)" $'FAN[%]\n     -'
	same "$(CLICOLOR_FORCE=1 gpuq --human -H -o fan)" $'     \e[2m-\e[0m'
	same "$(CLICOLOR_FORCE=1 NO_COLOR=1 gpuq --human -H -o fan)" '     -'
	same "$(CLICOLOR_FORCE=1 gpuq -H -o fan)" '     -'
	run -2 gpuq --human -f csv
	run -2 gpuq --human --append log
}

@test "headings give up their width before a name does" {
	put "$D/product_name" 'Radeon PRO W7900 Dual Slot 48GB'
	same "$(gpuq query --human)" "$(lines_of \
		'INDEX UTIL MEM.USED MEM.TOTAL POWER TEMP FREQ NAME' \
		'         %      MiB       MiB     W    C  MHz' \
		'    0    7      812     16368 41.25   45 1850 Radeon PRO W7900 Dual Slot 48GB')"
	same "$(COLUMNS=12 gpuq --human -o mem.used,mem.total)" "$(lines_of \
		' MEM   MEM' 'USED TOTAL' ' MiB   MiB' ' 812 16368')"
}

@test "an address, a UUID or a version is whole at every width" {
	add_nvidia
	for COLUMNS in 20 45 60 70 80 100; do
		for command in query 'watch -c 1'; do
			# shellcheck disable=SC2086 # a command and its option
			run -0 gpuq $command --human -d 1 -o name,pci,uuid,driver.version,power
			for whole in 0000:41:00.0 GPU-11111111-2222-3333-4444-000000000000 590.48.01 631.95; do
				contains "$output" "$whole"
			done
		done
	done
}

@test "a command loses its directories before its program's name" {
	add_named 600 '/opt/conda/envs/llm/bin/python /home/ops/project/train.py --rate 0.000125' 1000 64
	shown() { COLUMNS=$1 gpuq clients --human -H -o command; }
	same "$(shown 80)" '/opt/conda/envs/llm/bin/python /home/ops/project/train.py --rate 0.000125'
	same "$(shown 50)" 'python /home/ops/project/train.py --rate 0.000125'
	same "$(shown 40)" 'python …/train.py --rate 0.000125'
	same "$(shown 30)" 'python …/train.py --rate …'
	same "$(shown 21)" 'python …/train.py …'
	same "$(LC_ALL=C shown 30)" 'python .../train.py --rate ...'
	add_named 600 'Z:\\games\\steamapps\\common\\Portal\\portal.exe' 1000 64
	same "$(shown 30)" portal.exe
}

@test "a stream repeats its header once a screen, but not in a pipe or a replaced file" {
	same "$(LINES=4 gpuq watch --human -n 10 -c 5 -o index | xargs)" 'INDEX 0 0 INDEX 0 0 INDEX 0'
	same "$(LINES=4 gpuq watch --human -n 10 -c 5 -o index -H | xargs)" '0 0 0 0 0'
	same "$(LINES=4 gpuq watch -n 10 -c 5 -o index | xargs)" 'INDEX 0 0 0 0 0'
	LINES=2 gpuq watch --human -n 10 -c 3 -o index --write latest
	same "$(xargs <latest)" 'INDEX 0'
}

@test "long times and large energies get units that suit them, but not in a pipe" {
	# summary STEP STEPS [OPTION]: of 100 W for that many steps of so many seconds.
	summary() {
		(echo time.unix,index,power && seq -f %.0f,0,100 1772323200 "$1" $((1772323200 + $1 * $2))) >log.csv
		gpuq report log.csv -o duration,energy "${@:3}" | xargs
	}
	same "$(summary 60 10020 --human)" 'DURATION ENERGY 6d 23h 16.70 kWh'
	same "$(summary 60 90 --human)" 'DURATION ENERGY 1h 30m 150.0 Wh'
	same "$(summary 60 2 --human)" 'DURATION[s] ENERGY[J] 120.000 12000.000'
	same "$(summary 60 90)" 'DURATION[s] ENERGY[J] 5400.000 540000.000'
	[[ $(gpuq --human -H -o time.unix) =~ ^[0-9.]+$ ]]
}

@test "sentences go under their row when their column is narrow" {
	same "$(COLUMNS=50 gpuq fields --human -w 'field = power.limit' -H -o field,rows,type,unit,type,rows,meaning)" \
		"$(lines_of 'power.limit gpu  number W    number gpu' '    Power limit in force')"
}
