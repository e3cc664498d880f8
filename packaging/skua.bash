# Completion for skua. It reads skua's own help, so it cannot fall behind the program.

_skua() {
    local program=$1 word=$2 previous=$3 choices
    if ((COMP_CWORD == 1)); then
        choices="--help --version $("$program" --help | awk '/^  [a-z]/ { print $1 }')"
    elif [[ $word == -* ]]; then
        choices=$("$program" help "${COMP_WORDS[1]}" 2>/dev/null |
            sed -n 's/^  \(-., \)\{0,1\}\(--[a-z-]*\).*/\2/p')
    elif [[ ${COMP_WORDS[1]} == example ]]; then
        choices=$("$program" example | awk '/^[a-z]/ { print $1 }')
    else
        choices=$("$program" help "${COMP_WORDS[1]}" 2>/dev/null |
            awk -v option="$previous" '$1 == option && $2 ~ /\|/ { print $2 }' |
            tr '|' '\n' | grep -vx FILE)
    fi
    # shellcheck disable=SC2207 # zsh and macOS's bash have no mapfile
    COMPREPLY=($(compgen -W "$choices" -- "$word"))
}

complete -o default -F _skua skua
