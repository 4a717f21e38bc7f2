#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# The shape of the source, which docs/dev/architecture.md describes.
load ../cli/common

@test "every folder includes only from below" {
	run -0 "$SOURCE/scripts/check-layers"
}

@test "an include that points up, sideways or into a driver is refused" {
	put src/model/a.c '#include "cli/options.h"' src/sink/b.h '#include "format/format.h"' \
		src/live/c.c '#include "drivers/nvml/abi.h"' src/live/d.c '#include "drivers/driver.h"' \
		src/new/e.c '#include "util/text.h"'
	run -1 "$SOURCE/scripts/check-layers" src
	same "$(cut -d : -f 1 <<<"$output" | xargs)" "src/live/c.c src/model/a.c src/new/e.c src/sink/b.h"
}

@test "all headers compile together in one file" {
	need_program cc
	(cd "$SOURCE/src" && find . -name '*.h' ! -path './darwin/*' -printf '#include "%P"\n' | sort) >all.c
	# shellcheck disable=SC2046 # the flags are words
	cc -std=gnu11 -fsyntax-only -Wall -Wextra -Werror -include "$BUILD/config.h" -I "$SOURCE/src" \
		$(pkg-config --cflags libdrm jansson | sed 's/-I/-isystem /g') all.c
}
