"""Permission rules that let an agent run Heimdall's read-only commands without a question.

A rule covers whatever follows its words, so a command is listed only if no further word can make it act.
"""

import json
import os
import shlex
from collections.abc import Callable, Sequence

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
_KEYS = ("permissions", "allow")
# A user may have written the very same rule, so the receipt says which are ours.
_ADDED = "allow rules"


def add_to_settings(file: SettingsFile, commands_folder: str, rules_format: str) -> None:
    wanted = _permissions(commands_folder, rules_format)
    ours = [rule for rule in file.memos.get(_ADDED, "").splitlines() if rule in wanted]
    remove_from_settings(file, but=wanted)
    for rule in wanted:
        if rule not in (file.get(_KEYS) or ()):
            file.put(_KEYS, rule)
            ours.append(rule)
    file.memos[_ADDED] = "\n".join(dict.fromkeys(ours))


def remove_from_settings(file: SettingsFile, but: Sequence[str] = ()) -> None:
    for rule in file.memos.pop(_ADDED, "").splitlines():
        if isinstance(rules := file.get(_KEYS), list) and rule in rules and rule not in but:
            file.take((*_KEYS, rules.index(rule)))


def remove_whole_set(file: SettingsFile, commands_folder: str, rules_format: str) -> None:
    """For when the receipt is lost. Nobody writes all of them by hand."""
    wanted, rules = _permissions(commands_folder, rules_format), file.get(_KEYS)
    if isinstance(rules, list) and all(rule in rules for rule in wanted):
        file.memos[_ADDED] = "\n".join(wanted)
        remove_from_settings(file)


def were_added(memos: dict[str, str]) -> bool:
    return bool(memos.get(_ADDED))


def own_file(commands_folder: str, rules_format: str) -> str | None:
    """The text, for a host whose rules are not in its settings."""
    write = _WRITERS.get(rules_format)
    rules = ([os.path.join(commands_folder, program), *words] for program, *words in READ_ONLY)
    return stamped("\n".join(map(write, rules))) if write else None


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
