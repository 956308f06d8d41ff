# Completion of zuno in fish. To load it: zuno completion fish | source

function __zuno_complete
    set -l before (commandline -opc)
    set -l current (commandline -ct)
    set -l program (string replace -r '^~/' "$HOME/" -- $before[1])
    set -e before[1]
    command -q $program; or return
    set -l answer ($program completion --complete -- $before "$current" 2>/dev/null)
    set -l head (string split ' ' -- "$answer[1]")
    set -l flag (string match -r -- '^--[^=]*=' "$current")
    set -l value (string replace -r -- '^--[^=]*=' '' "$current")

    switch "$head[1]"
        case command
            set -l inner (string escape -- $before) "$current"
            complete -C (string join ' ' -- $inner[(math $head[2] + 1)..])
        case files
            # Fish offers files for the arguments of a command that it does not know.
            printf '%s\n' "$flag"(complete -C "__zuno_files $value")
        case directories
            printf '%s\n' "$flag"(__fish_complete_directories "$value")
        case words
            printf '%s\n' "$flag"$answer[2..]
    end
end

complete -c zuno -f -a '(__zuno_complete)'
