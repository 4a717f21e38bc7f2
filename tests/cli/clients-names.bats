#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Whatever a process calls itself stays text, read back as each format's users read it.

load common
load processes

# A process for each of some known troublemakers and 150 seeded mixtures of them.
# ./expected has what each should come out as, a line each in order of pid.
setup() {
	common_setup
	add_amd
	python3 - "$ROOT/proc" <<-'END'
		import os, random, re, sys
		names = [b'a,"b"\nc=\x1b\xf8', b"=1+1", b"@x", b"$(touch hacked)", b"'; touch hacked; '", b"-"]
		pieces = [b'"', b"'", b",", b"\n", b"\r", b"\t", b" ", b"\\", b"\\n", b"=", b"+", b"-", b"$x", b"`touch hacked`",
		          b"$(touch hacked)", b";", b"#", b"%s", b"{", b"}", b")", b"\x1b[2J", b"\x07", b"\x7f", b"\xc2\x9b",
		          b"\xf8", b"\xff", b"\x80", "é".encode(), "漢".encode(), "😀".encode(), b"word"]
		generator = random.Random(3)
		names += [b"".join(generator.choices(pieces, k=generator.randint(1, 9))) + b"." for _ in range(150)]
		with open("expected", "w", encoding="utf-8") as expected:
		    for pid, name in enumerate(names, 1000):
		        base = f"{sys.argv[1]}/{pid}"
		        os.makedirs(f"{base}/fd")
		        os.mkdir(f"{base}/fdinfo")
		        os.symlink("/dev/dri/renderD128", f"{base}/fd/3")
		        for file, content in (("fdinfo/3", b"drm-client-id: %d\ndrm-resident-vram: 7 MiB\n" % pid),
		                              ("comm", name + b"\n"), ("cmdline", name + b"\0"),
		                              ("stat", b"%d (%s) S 1%s\n" % (pid, name, b" 0" * 20))):
		            with open(f"{base}/{file}", "wb") as out:
		                out.write(content)
		        text = re.sub("[\t\r\n]", " ", name.decode("utf-8", "replace"))
		        print(re.sub("[\0-\x1f\x7f-\x9f]", "\ufffd", text), file=expected)
	END
}

@test "a CSV parser finds every column, and no formula" {
	gpuq clients -f csv -o comm,ppid,command,mem.used >out
	python3 - <<-'END'
		import csv
		rows = list(csv.reader(open("out", encoding="utf-8", newline=""), strict=True))
		names = open("expected", encoding="utf-8").read().split("\n")[:-1]
		assert len(rows) == len(names) + 1
		for row, name in zip(rows[1:], names):
		    assert row[1::2] == ["1", "7"] and row[0] == row[2] and row[0] in (name, "'" + name), (row, name)
		    assert row[0] == "-" or row[0][0] not in "=+-@", row
	END
}

@test "jq reads every name back" {
	need_program jq
	gpuq clients -f json -o comm,command | jq -r '.[].comm' | diff - expected
	gpuq clients -f jsonl -o comm,command | jq -r .command | diff - expected
}

@test "awk finds the column after any name" {
	gpuq clients -H -o pid,comm,mem.used,command >out
	same "$(awk '$1 == NR + 999 && $3 == 7' out | wc -l)" "$(wc -l <expected)"
}

@test "eval gives every name back, and runs nothing" {
	gpuq clients -f kv -o comm,mem.used,command >out
	for shell in bash sh; do
		# shellcheck disable=SC2016 # the inner shell expands them
		$shell -c 'while IFS= read -r row; do eval "$row"; printf "%s\n" "$command"; done' <out |
			diff - expected
		# shellcheck disable=SC2016
		$shell -c 'while read row; do eval "$row"; done' <out
	done
	[[ ! -e hacked ]]
}

@test "every format is valid UTF-8 with no control character but the line's end" {
	for format in table csv json jsonl kv prometheus influx; do
		gpuq clients -f $format -o pid,comm,mem.used,command >out
		python3 -c 'import re; assert not re.search("[\0-\t\v-\x1f\x7f-\x9f]", open("out", "rb").read().decode())'
	done
}
