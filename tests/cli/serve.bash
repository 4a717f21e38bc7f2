# shellcheck shell=bash
# SPDX-License-Identifier: MIT
# For the tests of serve, which listens on a loopback port that the kernel chooses.

need_serve() {
	[[ -x $BUILD/gpuq-serve ]] || skip "needs a build with libmicrohttpd"
	need_program curl
}

# listen COMMAND...: starts that gpuq serve, with its stderr in ./err; sets $PID and $ADDRESS.
listen() {
	: >err
	start "$@" --listen "${LOOPBACK:-127.0.0.1}:0" 2>>err
	eventually grep -q serving err
	ADDRESS=$(sed -n 's|^gpuq: serving http://\(.*\)/metrics$|\1|p' err)
}

# serve [OPTION]...: the same, quickly, and waits for the first sample.
serve() {
	listen gpuq serve -n 50 "$@"
	eventually answers 200 /healthz
}

# get PATH [CURL_OPTION]...
get() { curl --silent --globoff --noproxy '*' --max-time 20 "${@:2}" "http://$ADDRESS$1"; }

# answers STATUS PATH [CURL_OPTION]...
answers() { [[ $(get "${@:2}" -o /dev/null -w '%{http_code}') == "$1" ]]; }

# serves PATTERN: whether a line of the metrics matches.
serves() { get /metrics | grep -q -e "$1"; }
