# shellcheck shell=bash
# Completes `gcomm` in bash, from its own help.

_gcomm() {
    local word=${COMP_WORDS[COMP_CWORD]} command=${COMP_WORDS[1]} option='' choices help
    if ((COMP_CWORD == 1)); then
        choices="--help --version $("$1" --help | sed -n 's/^  \([a-z]*\)  .*/\1/p')"
    else
        help=$("$1" "$command" --help 2>/dev/null)
        # Bash makes a word of the equals sign.
        if [[ $word == = ]]; then
            word='' option=${COMP_WORDS[COMP_CWORD - 1]}
        elif [[ ${COMP_WORDS[COMP_CWORD - 1]} == = ]]; then
            option=${COMP_WORDS[COMP_CWORD - 2]}
        elif [[ $word != -* ]]; then
            option=${COMP_WORDS[COMP_CWORD - 1]}
        fi
        if [[ $option == --* && $help =~ \ "$option"(\[?=| )([a-z]+([|,][a-z]+)+) ]]; then
            choices=${BASH_REMATCH[2]//[|,]/ }
        elif [[ $word == -* ]]; then
            choices="--help $(sed -n 's/^  \(-., \)\?\(--[a-z-]*\).*/\2/p' <<<"$help")"
        else
            return 0
        fi
    fi
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

complete -o default -o bashdefault -F _gcomm gcomm
