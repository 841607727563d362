# shellcheck shell=bash
# Completion of yoke for bash. The command itself supplies the candidates.

_yoke() {
    local program=${1/#\~\//$HOME/} line=${COMP_LINE:0:COMP_POINT} words=() word candidate
    type -P -- "$program" >/dev/null || program=yoke

    # Bash also splits at = and :, so join the pieces that no space separates.
    for word in "${COMP_WORDS[@]:0:COMP_CWORD+1}"; do
        [[ ${#words[@]} -gt 0 && $line != [[:space:]]* ]] || words+=('')
        line=${line#"${line%%[![:space:]]*}"}
        word=${line:0:${#word}}
        line=${line:${#word}}
        words[${#words[@]} - 1]+=${word//[\"\'\\]/}
    done
    # It replaces only the last piece, which is $2.
    word=${words[${#words[@]} - 1]}
    word=${word%"${2//[\"\'\\]/}"}

    COMPREPLY=()
    while IFS=$'\t' read -r candidate _; do
        if [[ $candidate == :files ]]; then
            compopt -o default -o bashdefault
        else
            COMPREPLY+=("${candidate#"$word"}")
        fi
    done < <("$program" __complete "${words[@]:1}" 2>/dev/null)
}

complete -F _yoke yoke
