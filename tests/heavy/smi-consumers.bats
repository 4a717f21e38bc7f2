#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Unmodified programs that know only nvidia-smi, on AMD and Intel machines.

load ../cli/common

setup() {
	common_setup
	mkdir bin
	ln -s "$BUILD/gpuq" bin/nvidia-smi
	PATH=$PWD/bin:$PATH
}

need_gputil() { [[ -x ${GPUTIL_PYTHON-} ]] || skip "needs GPUTIL_PYTHON, a Python with GPUtil"; }

need_systeminformation() {
	[[ -d ${SYSTEMINFORMATION_DIR-}/node_modules/systeminformation ]] ||
		skip "needs SYSTEMINFORMATION_DIR, where npm has installed systeminformation"
	need_program node
}

# gputil EXPRESSION: prints it, with `gpus` as GPUtil found them.
gputil() { "$GPUTIL_PYTHON" -W ignore -c "import GPUtil; gpus = GPUtil.getGPUs(); print($1)"; }

# systeminformation BUS_ADDRESS PROPERTY...: it takes the list of cards from lspci.
systeminformation() {
	put bin/lspci "#!/bin/sh"$'\n'"echo '$1 VGA compatible controller: Some Corporation Device [Card]'"
	chmod +x bin/lspci
	NODE_PATH=$SYSTEMINFORMATION_DIR/node_modules node -e '
		require("systeminformation").gpu().then(([gpu]) =>
			console.log(process.argv.slice(1).map(name => gpu[name]).join(" ")))' "${@:2}"
}

@test "GPUtil picks the free one of two AMD cards" {
	need_gputil
	add_amd 0000:03:00.0
	put "$D/gpu_busy_percent" 99
	add_amd 0000:08:00.0
	same "$(gputil '[(g.id, g.load, g.memoryUsed) for g in gpus]')" "[(0, 0.99, 812.0), (1, 0.07, 812.0)]"
	same "$(gputil 'GPUtil.getAvailable(limit=2), len({g.uuid for g in gpus})')" "[1] 2"
}

@test "GPUtil reads a captured Radeon RX 6900 XT" {
	need_gputil
	unpack_machine rx6900xt
	same "$(gputil '[(g.load, g.memoryUsed, g.memoryTotal, g.temperature) for g in gpus]')" \
		"[(0.03, 638.0, 16368.0, 56.0)]"
}

@test "GPUtil reads a captured Arc B580 and a Comet Lake, whose memory is not 0" {
	need_gputil
	unpack_machine b580
	same "$(gputil '[(g.id, g.temperature) for g in gpus]')" "[(0, 54.0)]"
	unpack_machine cometlake
	same "$(gputil '[(g.id, g.memoryTotal) for g in gpus]')" "[(0, nan)]"
}

@test "systeminformation reads an AMD card" {
	need_systeminformation
	add_amd
	same "$(systeminformation 03:00.0 utilizationGpu memoryUsed memoryTotal powerDraw clockCore)" \
		"7 812 16368 41.25 1850"
}

@test "systeminformation reads a captured Radeon RX 6900 XT" {
	need_systeminformation
	unpack_machine rx6900xt
	same "$(systeminformation 0c:00.0 pciBus temperatureGpu temperatureMemory powerDraw powerLimit clockMemory)" \
		"00000000:0C:00.0 56 54 36 289 1000"
}

@test "systeminformation reads a captured Arc B580" {
	need_systeminformation
	unpack_machine b580
	same "$(systeminformation 09:00.0 pciBus temperatureGpu temperatureMemory powerLimit)" \
		"00000000:09:00.0 54 56 190"
}
