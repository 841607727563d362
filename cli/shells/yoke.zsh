#compdef yoke
# Completion of yoke for zsh. The command itself supplies the candidates.

_yoke() {
    local program=${${(Q)words[1]}/#\~\//$HOME/} line name remark
    local -a candidates
    whence -p -- $program >/dev/null || program=yoke

    for line in ${(f)"$($program __complete "${(@Q)words[2,CURRENT-1]}" "${(Q)PREFIX}" 2>/dev/null)"}; do
        name=${line%%$'\t'*} remark=${line#*$'\t'}
        if [[ $name == :files ]]; then
            compset -p ${#remark}
            _files
            return
        fi
        candidates+=("${name//:/\\:}${remark:+:$remark}")
    done
    _describe -t values yoke candidates
}

# This file is either found in fpath at the first Tab, or read at start-up.
if [[ $funcstack[1] == _yoke ]]; then
    _yoke "$@"
else
    compdef _yoke yoke
fi
