"""Completion for bash 3.2 and later. It needs no bash-completion package, but uses one that is loaded."""

from collections.abc import Iterator

from heimdall.cli.reference.grammar import Command, Parameter, Takes

# `NAME_takes ROUTE:WHAT` says what follows an option, stands at a position, or (for `-`) which flags there are.
_SCRIPT = r"""# shellcheck shell=bash
# @NOTICE@

@NAME@_takes() {
    case $1 in
@CASES@
        *) takes= ;;
    esac
}

@NAME@() {
    local typed=$2 line=${COMP_LINE:0:COMP_POINT} route='' position=1 pending='' ended='' takes word index
    local -a words starts

    # Bash 4 splits `--db=a:b` into five words. Those with no blank between them are one.
    for ((index = 0; index <= COMP_CWORD; index++)); do
        word=${COMP_WORDS[index]-}
        if [[ $index = 0 || $line = [[:space:]]* ]]; then
            starts+=("$index") words+=("$word")
        else
            words[${#words[@]} - 1]+=$word
        fi
        line=${line#*"$word"}
    done

    for ((index = 1; index < ${#words[@]}; index++)); do
        word=${words[index]}
        if [[ $pending ]]; then
            takes=$pending pending=
        elif [[ ! $ended && $word = -* ]]; then
            if ((index < ${#words[@]} - 1)); then
                [[ $word != -- ]] || ended=1
                [[ $word = - ]] && ((++position)) && continue
                @NAME@_takes "$route:$word"
                pending=$takes
            elif [[ $word = *=* ]]; then
                @NAME@_takes "$route:${word%%=*}"
            else
                @NAME@_takes "$route:-"
            fi
        else
            @NAME@_takes "$route:$position"
            [[ $takes || $ended ]] || @NAME@_takes "$route:-"
            ((++position))
            case $takes in
                verbs*) route=$route/$word position=1 ;;
                command) break ;;
            esac
        fi
    done

    if [[ $takes = command ]]; then
        if declare -F _command_offset >/dev/null; then
            _command_offset "${starts[index]}"
            return
        fi
        ((index == ${#words[@]} - 1)) || takes="file"
    fi
    COMPREPLY=()
    case $takes in
        words* | verbs*) set -- -W "${takes#* }" ;;
        file) set -- -f ;;
        folder) set -- -d ;;
        command) set -- -c ;;
        *) return 0 ;;
    esac
    # Bash 3.2 has no compopt. It quotes file names once compgen has looked for one outside a subshell.
    [[ $1 = -W ]] || compopt -o filenames 2>/dev/null || compgen -f /dev/null/ >/dev/null
    while IFS= read -r word; do
        [[ ! $word ]] || COMPREPLY+=("$word")
    done <<<"$(compgen "$@" -- "$typed")"
}

complete -F @NAME@ @PROGRAM@
"""


def render(program: Command, notice: str) -> str:
    cases = (case for command in program.walk() for case in _cases(command))
    lines = (f"        {pattern}) takes='{takes}' ;;" for pattern, takes in cases)
    return program.fill(_SCRIPT, NOTICE=notice, CASES="\n".join(lines))


def _cases(command: Command) -> Iterator[tuple[str, str]]:
    route = command.route
    yield f"{route}:-", " ".join([Takes.WORDS, *(flag for option in command.options for flag in option.flags)])
    for option in command.valued_options:
        yield " | ".join(f"{route}:{flag}" for flag in option.flags), _takes(option)
    if command.verbs:
        yield f"{route}:1", " ".join(["verbs", *(verb.name for verb in command.verbs)])
    for position, argument in enumerate(command.arguments, 1):
        yield f"{route}:{'[1-9]*' if argument.repeats else position}", _takes(argument)


def _takes(parameter: Parameter) -> str:
    return " ".join([parameter.takes, *parameter.words])
