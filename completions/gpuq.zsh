#compdef gpuq
# SPDX-License-Identifier: MIT
# zsh completion for gpuq, which is asked for the candidates.

local line
local -a lines described

lines=(${(f)"$(${~words[1]} __complete "${(@Q)words[2,CURRENT-1]}" "$PREFIX" 2>/dev/null)"})
case $lines[1] in
:files) compset -P '--*='; _files; return ;;
:directories) compset -P '--*='; _files -/; return ;;
:command*)
	local -i count=${lines[1]#* }
	shift $((CURRENT - count)) words
	CURRENT=count
	_normal
	return
	;;
esac

# Show only the item that is being typed, not the list before it.
local finished=${(M)PREFIX##*[=,]}
compset -p $#finished
for line in ${(u)lines}; do
	line=${line#"$finished"}
	described+=("${${line%%$'\t'*}//:/\\:}:${line#*$'\t'}")
done
_describe gpuq described -S ' ' -r ', '
