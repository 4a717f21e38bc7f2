# SPDX-License-Identifier: MIT
# fish completion for gpuq, which is asked for the candidates.

function __gpuq_complete
    set -l words (commandline -opc)
    set -l word (commandline -ct)
    set -l program $words[1]
    set -e words[1]
    set -l candidates (command $program __complete $words "$word" 2>/dev/null)
    set -l option (string match -r -- '^--[^=]*=' "$word")
    set -l path (string replace -r -- '^--[^=]*=' '' "$word")

    switch "$candidates[1]"
        case :files
            set candidates "$option"(__fish_complete_path "$path")
        case :directories
            set candidates "$option"(__fish_complete_directories "$path")
    end
    string join \n -- $candidates
end

complete -c gpuq -f -a '(__gpuq_complete)'
