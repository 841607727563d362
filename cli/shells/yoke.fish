# Completion of yoke for fish. The command itself supplies the candidates.

function __yoke_candidates
    set -l words (commandline -opc)
    set -l token (commandline -ct)
    set -l partial (string unescape -- "$token")
    set -l program (string replace -r '^~/' "$HOME/" -- $words[1])
    command -sq -- $program; or set program yoke

    for line in ($program __complete $words[2..-1] "$partial" 2>/dev/null)
        if string match -q -- ':files*' $line
            # What fish offers for a command that it does not know.
            complete -C "__yoke_files $token"
        else
            printf '%s\n' $line
        end
    end
end

complete -c yoke -e
complete -c yoke -f -a '(__yoke_candidates)'
