"""Permission rules that let an agent run Heimdall's read-only commands without a question.

A rule covers whatever follows its words, so a command is listed only if no further word can make it act.
"""

import json
import os
import re
import shlex
from collections.abc import Callable

from heimdall.hosts.setup.files.settings_file import SettingsFile
from heimdall.hosts.setup.files.stamps import stamped

READ_ONLY = (
    *(("heimdall-memory", verb) for verb in ("query", "recall", "query-graph", "show", "context", "why")),
    ("heimdall-gate", "status"),
    ("heimdall-guard", "check"),
)
# One more word could make these act, so they are only for a host that can match a whole command.
READ_ONLY_AS_WRITTEN = (
    *(("heimdall-cleanup", *words) for words in ((), ("--strays",), ("--deep",), ("--all-repos",))),
    *(("heimdall-sysmon", option) for option in ("--json", "--agents", "--incidents")),
    ("heimdall-gate", "--json"),
)
KEYS = ("permissions", "allow")
_FOLDER = re.compile(r"Bash\('?(/.*)/heimdall-")


def add_to_settings(file: SettingsFile, commands_folder: str, rules_format: str) -> None:
    wanted = _permissions(commands_folder, rules_format)
    remove_from_settings(file, rules_format, but=wanted)
    for rule in wanted:
        if rule not in (file.get(KEYS) or ()):
            file.put(KEYS, rule)


def remove_from_settings(file: SettingsFile, rules_format: str, but: list[str] | None = None) -> None:
    for place, rule in reversed(_ours_in(file.get(KEYS), rules_format)):
        if rule not in (but or ()):
            file.take((*KEYS, place))


def are_among(rules: object, rules_format: str) -> bool:
    return bool(_ours_in(rules, rules_format))


def own_file(commands_folder: str, rules_format: str) -> str | None:
    """The text, for a host whose rules are not in its settings."""
    write = _WRITERS.get(rules_format)
    rules = ([os.path.join(commands_folder, program), *words] for program, *words in READ_ONLY)
    return stamped("\n".join(map(write, rules))) if write else None


def _ours_in(rules: object, rules_format: str) -> list[tuple[int, str]]:
    found = (
        (place, rule, _FOLDER.match(str(rule))) for place, rule in enumerate(rules if isinstance(rules, list) else ())
    )
    return [(place, rule) for place, rule, folder in found if folder and rule in _permissions(folder[1], rules_format)]


def _permissions(commands_folder: str, rules_format: str) -> list[str]:
    def line(program: str, *words: str) -> str:
        return shlex.join((os.path.join(commands_folder, program), *words))

    exact = READ_ONLY_AS_WRITTEN if rules_format == "exact permissions" else ()
    return [f"Bash({line(*words)} *)" for words in READ_ONLY] + [f"Bash({line(*words)})" for words in exact]


def _policy(words: list[str]) -> str:
    prefix = json.dumps(shlex.join(words), ensure_ascii=False)
    return f'[[rule]]\ntoolName = "run_shell_command"\ncommandPrefix = {prefix}\ndecision = "allow"\npriority = 100\n'


def _prefix_rule(words: list[str]) -> str:
    return f'prefix_rule(pattern={json.dumps(words, ensure_ascii=False)}, decision="allow")'


_WRITERS: dict[str, Callable[[list[str]], str]] = {"policy": _policy, "prefix rules": _prefix_rule}
