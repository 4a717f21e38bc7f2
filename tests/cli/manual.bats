#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# The README and the pages in docs/ keep up with the program and with each other.

load common

USER_PAGES=("$SOURCE"/docs/*.md)
PAGES=("$SOURCE/README.md" "${USER_PAGES[@]}" "$SOURCE"/docs/dev/*.md)

anchors() { sed -n 's/^#\+ //p' "$1" | tr 'A-Z ' 'a-z-' | tr -cd 'a-z0-9_\n-'; }

@test "every link leads to a file, and to a heading in it" {
	local page link file
	for page in "${PAGES[@]}"; do
		for link in $(grep -oP '\]\(\K(?!https?:)[^)]+' "$page" || true); do
			file=${page%/*}/${link%#*}
			[[ $link != '#'* ]] || file=$page
			[[ -e $file ]] && { [[ $link != *'#'* ]] || anchors "$file" | grep -qx -- "${link#*#}"; } ||
				{ echo "$page: $link" && false; }
		done
	done
}

@test "the README leads to every page" {
	local page
	for page in "${PAGES[@]:1}"; do
		contains "$(<"$SOURCE/README.md")" "(${page#"$SOURCE"/})"
	done
}

@test "users' pages name no test, no internal target and no contributor's page" {
	run -1 grep -E 'tests/|src/|make (check|bench)|\(dev/' "${USER_PAGES[@]}"
}

@test "the manual gives each command only options that it has" {
	local command options option count=0
	while read -r _ command options; do
		for option in $options; do
			[[ $option != -- ]] || break
			[[ $option =~ ^(-[a-zA-Z]|--[a-z-]+)(=|$) ]] || continue
			gpuq help "$command" | grep -qE -- " ${BASH_REMATCH[1]}\b" || { echo "$command $option" && false; }
			count=$((count + 1))
		done
	done < <(grep -ohE "gpuq ($(gpuq help | awk '/^  [a-z]+  / && $1 != "smi" { print $1 }' | paste -sd '|')) [^|\`#&;)]*" \
		"$SOURCE/README.md" "${USER_PAGES[@]}" | sort -u)
	((count > 100))
}
