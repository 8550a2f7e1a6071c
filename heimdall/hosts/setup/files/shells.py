"""Completions, and the health check at the start of an interactive shell."""

import os
import re
import shlex
from functools import partial
from pathlib import Path

import heimdall
from heimdall import settings
from heimdall.hosts.setup.files import stamps
from heimdall.hosts.setup.files.appended import append_lines, cut_lines
from heimdall.hosts.setup.files.json_text import BOM
from heimdall.hosts.setup.layout import config_home, xdg_folder
from heimdall.hosts.setup.plan import Draft, Plan

SHELLS = ("bash", "zsh", "fish")

_HEADING = "# Heimdall: completions, and a health check that speaks only when action is advised."
_BLOCK_START = re.compile(rf"(?:^|(?<=\A{BOM})){re.escape(_HEADING)}\r?$", re.MULTILINE)
_EDITED = "has Heimdall lines that you changed; they were left as they are"

_START_UP = {
    "bash": """\
case $- in *i*)
    for _heimdall in {completions}/*; do [ ! -r "$_heimdall" ] || . "$_heimdall"; done
    unset _heimdall
    [ ! -x {sysmon} ] || {sysmon} --quiet || true
    ;;
esac
""",
    "zsh": """\
if [[ -o interactive ]]; then
    (( $+functions[compdef] )) || {{ autoload -Uz compinit && compinit -i; }}
    fpath+=({completions})
    for _heimdall in {completions}/_*(N:t); do autoload -Uz $_heimdall && compdef $_heimdall ${{_heimdall#_}}; done
    unset _heimdall
    [[ ! -x {sysmon} ]] || {sysmon} --quiet || true
fi
""",
    "fish": """\
if status is-interactive && test -x {sysmon}
    {sysmon} --quiet || true
end
""",
}


def plan_shell(plan: Plan, shell: str, sysmon: str) -> None:
    folder = _completions_folder(shell)
    for source in _shipped_completions(shell):
        text = stamps.stamped(source.read_text("utf-8"))
        plan.edit(os.path.join(folder, source.name), partial(stamps.write_file, text=text))
    quote = _fish_quote if shell == "fish" else shlex.quote
    block = stamps.stamped(f"{_HEADING}\n" + _START_UP[shell].format(completions=quote(folder), sysmon=quote(sysmon)))
    plan.edit(start_up_file(shell), partial(_write_block, block=block), block)


def plan_shell_removal(plan: Plan, shell: str) -> None:
    plan.edit(start_up_file(shell), _remove_block)
    folder = Path(_completions_folder(shell))
    for path in sorted({*folder.glob("*heimdall-*"), *folder.glob("*memory_*.py*")}):
        plan.edit(str(path), stamps.remove_file)


def start_up_file(shell: str) -> str:
    if shell == "fish":
        return os.path.join(config_home(), "fish", "conf.d", "heimdall.fish")
    if shell == "zsh":
        return os.path.join(os.path.abspath(settings.ZDOTDIR.given() or settings.user_home()), ".zshrc")
    return os.path.join(settings.user_home(), ".bashrc")


def _completions_folder(shell: str) -> str:
    if shell == "fish":
        return os.path.join(config_home(), "fish", "completions")
    return os.path.join(xdg_folder(settings.XDG_DATA_HOME, ".local/share"), "heimdall", "completions", shell)


def _shipped_completions(shell: str) -> list[Path]:
    """They are inside the package in a wheel, and beside it in a checkout."""
    package = Path(heimdall.__file__).parent
    folders = [base / "completions" / shell for base in (package, package.parent)]
    return next((sorted(folder.iterdir()) for folder in folders if folder.is_dir()), [])


def _fish_quote(word: str) -> str:
    return word if shlex.quote(word) == word else "'" + word.replace("\\", "\\\\").replace("'", "\\'") + "'"


def _find_block(text: str) -> tuple[int, int] | None:
    """From the heading to the stamp. Where the user deleted one of the two, the other alone."""
    heading = _BLOCK_START.search(text)
    stamp = stamps.STAMP.search(text, heading.end() if heading else 0)
    if heading and stamp:
        return heading.start(), stamp.end()
    remnant = heading or stamp
    return remnant.span() if remnant else None


def _write_block(draft: Draft, block: str) -> str | None:
    text = draft.text or ""
    span = _find_block(text)
    if span is None:
        append_lines(draft, block)
    elif stamps.is_untouched(text[slice(*span)]):
        draft.text = text[: span[0]] + block + text[span[1] :]
    else:
        return _EDITED
    return None


def _remove_block(draft: Draft) -> str | None:
    text = draft.text or ""
    span = _find_block(text)
    if span and not stamps.is_untouched(text[slice(*span)]):
        return _EDITED
    if span:
        cut_lines(draft, *span)
    return None
