# SPDX-License-Identifier: MIT
# fish completion for gpuq, which is asked for the candidates.

function __gpuq_complete
    set -l words (commandline -opc)
    set -l word (commandline -ct)
    set -l program (string replace -r '^~/' "$HOME/" -- $words[1])
    set -e words[1]
    set -l candidates (command $program __complete $words "$word" 2>/dev/null)
    set -l option (string match -r -- '^--[^=]*=' "$word")
    set -l path (string replace -r -- '^--[^=]*=' '' "$word")

    switch "$candidates[1]"
        case :files
            # A command that fish does not know gets file names, with ~ and variables expanded.
            set candidates "$option"(complete -C "__gpuq_unknown_command $path")
        case :directories
            set candidates "$option"(__fish_complete_directories "$path")
        case ':command *'
            set -l count (string split ' ' $candidates[1])[2]
            set -l line (string escape -- $words) "$word"
            set line $line[(math 0 - $count)..-1]
            set candidates (complete -C "$line")
    end
    string join \n -- $candidates
end

complete -c gpuq -f -a '(__gpuq_complete)'
