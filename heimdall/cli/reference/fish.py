"""Completion for fish 3."""

from collections.abc import Iterator

from heimdall.cli.reference.grammar import Command, Parameter, Takes, first_sentence

_SCRIPT = r"""# @NOTICE@

# Prints the verbs so far, then `options` or `ended`, then the arguments so far.
function @NAME@_read
    set -l verbs @VERBS@
    set -l valued @VALUED@
    set -l wrappers @WRAPPERS@
    set -l route ''
    set -l state options
    set -l arguments
    set -l words (commandline -opc)
    set -e words[1]
    while set -q words[1]
        if test $state = options && string match -qr -- '^-.' $words[1]
            test $words[1] = -- && set state ended
            contains -- "$route:$words[1]" $valued && set -e words[1]
        else if not set -q arguments[1] && contains -- "$route/$words[1]" $verbs
            set route "$route/$words[1]"
        else
            set -a arguments (string escape -- $words[1])
            contains -- $route $wrappers && set state ended
        end
        set -e words[1]
    end
    printf '%s\n' $route $state $arguments
end

# Whether the cursor is after these verbs, and at a place for an option (-) or at an argument's position.
function @NAME@_at -a route place
    set -l seen (@NAME@_read)
    test "$seen[1]" = "$route" || return
    if test $place = -
        test $seen[2] = options
    else
        string match -q -- $place (math (count $seen) - 1)
    end
end

function @NAME@_wrapped
    set -l words (@NAME@_read) (commandline -ct)
    complete --do-complete="$words[3..-1]"
end

complete -c @PROGRAM@ -f
"""


def render(program: Command, notice: str) -> str:
    commands = list(program.walk())
    valued = (f"{one.route}:{flag}" for one in commands for option in one.valued_options for flag in option.flags)
    wrappers = (command.route for command in commands for one in command.arguments if one.takes is Takes.COMMAND)
    verbs = " ".join(command.route for command in commands[1:])
    script = program.fill(_SCRIPT, NOTICE=notice, VERBS=verbs, VALUED=" ".join(valued), WRAPPERS=" ".join(wrappers))
    return script + "".join(
        f"complete -c {program.name} -n \"{program.function_name}_at '{command.route}' '{place}'\" {rule}\n"
        for command in commands
        for place, rule in _rules(command, program.function_name)
    )


def _rules(command: Command, function: str) -> Iterator[tuple[str, str]]:
    for option in command.options:
        flags = [f"-l {flag[2:]}" if flag.startswith("--") else f"-s {flag[1:]}" for flag in option.flags]
        value = [] if option.takes is Takes.NOTHING else ["-r", _source(option, function)]
        yield "-", " ".join([*flags, *value, "-d", _quote(first_sentence(option.help))])
    for verb in command.verbs:
        yield "1", f"-a {verb.name} -d {_quote(verb.summary)}"
    for position, argument in enumerate(command.arguments, 1):
        if argument.takes is not Takes.TEXT:
            yield "*" if argument.repeats else str(position), _source(argument, function)


def _source(parameter: Parameter, function: str) -> str:
    match parameter.takes:
        case Takes.FILE:
            return "-F"
        case Takes.FOLDER:
            return "-f -a '(__fish_complete_directories)'"
        case Takes.COMMAND:
            return f"-a '({function}_wrapped)'"
        case Takes.WORDS:
            return f"-f -a {_quote(' '.join(parameter.words))}"
        case _:
            return "-f"


def _quote(text: str) -> str:
    return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"
