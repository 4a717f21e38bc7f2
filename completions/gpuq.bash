# shellcheck shell=bash
# SPDX-License-Identifier: MIT
# bash completion for gpuq, which is asked for the candidates.

_gpuq() {
	local words candidates
	# bash breaks words at = and :, which are inside --fields=power and PCI addresses.
	read -ra words <<<"${COMP_LINE:0:COMP_POINT}"
	[[ ${COMP_LINE:COMP_POINT-1:1} != [[:space:]] ]] || words+=('')

	local word=${words[-1]} breaks=${COMP_WORDBREAKS//[^=:]/} finished=
	[[ -z $breaks ]] || finished=${word%"${word##*["$breaks"]}"}

	mapfile -t candidates < <("${1/#\~/$HOME}" __complete "${words[@]:1}" 2>/dev/null |
		cut -f 1 | sort -u)
	COMPREPLY=()
	case ${candidates[0]-} in
	:files) compopt -o default 2>/dev/null ;;
	:directories) compopt -o dirnames 2>/dev/null ;;
	:command\ *)
		# The first is bash-completion's, which knows the command's arguments too.
		if declare -F _command_offset >/dev/null; then
			local first=1
			until [[ ${COMP_WORDS[first++]:---} == -- ]]; do :; done
			_command_offset "$first"
		elif [[ ${candidates[0]} == ':command 1' && $word != */* ]]; then
			mapfile -t COMPREPLY < <(compgen -c -- "$word")
		else
			compopt -o default 2>/dev/null
		fi
		;;
	*) COMPREPLY=("${candidates[@]#"$finished"}") ;;
	esac
	return 0
}

complete -F _gpuq gpuq
