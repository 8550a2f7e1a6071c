"""`doctor`: what works, how long it took, and what failed lately."""

import time
from collections import Counter
from dataclasses import asdict

from heimdall.base.units import format_duration
from heimdall.cli.views import output
from heimdall.hosts.hook.failures import Failure, failures_path
from heimdall.hosts.setup import doctor
from heimdall.hosts.setup.layout import Layout, current_project
from heimdall.hosts.setup.memory_checks import check_memory
from heimdall.known.hosts import HOSTS

_SHOWN_FAILURES = 10


def run_doctor(hosts: list[str], only_project: bool, as_json: bool) -> int:
    project = current_project()
    scopes = ([] if only_project else [None]) + ([project] if project else [])
    layouts = [Layout(HOSTS[name], scope) for name in dict.fromkeys(hosts or HOSTS) for scope in scopes]
    checkups = []
    for checkup in filter(None, map(doctor.check_host, layouts)):
        checkup.problems += doctor.switched_off_in_project(checkup.layout, project) if project else []
        checkups.append(checkup)
        if not as_json:
            _show_checkup(checkup)
    problems, notes, failures = doctor.general_problems(), doctor.general_notes(), doctor.recent_failures()
    memory_problems, memory_notes = check_memory()
    problems, notes = problems + memory_problems, notes + memory_notes
    if not checkups:
        problems.append("no hook is installed; run `heimdall-setup install`")
    elif not only_project:
        notes += doctor.unwired_hosts(layouts, project)
    works = not problems and all(checkup.works for checkup in checkups)
    if as_json:
        document = {"ok": works, "hosts": list(map(_as_json, checkups)), "problems": problems, "notes": notes}
        output.say_json(document | {"failures": [failure._asdict() for failure in failures]})
    else:
        _show_failures(failures)
        output.say(*notes, *(f"Problem: {problem}" for problem in problems))
        output.say("No problem found." if works else "Something needs attention; see above.")
    return 0 if works else 1


def _as_json(checkup: doctor.Checkup) -> dict[str, object]:
    return {
        "host": checkup.layout.host.name,
        "file": checkup.layout.hooks_file,
        "ok": checkup.works,
        "checks": [{"ok": trial.problem is None, **asdict(trial)} for trial in checkup.trials],
        "problems": checkup.problems,
        "notes": checkup.notes,
    }


def _show_checkup(checkup: doctor.Checkup) -> None:
    output.say(f"{checkup.layout.host.title}: {checkup.layout.hooks_file}")
    for trial in checkup.trials:
        took = "" if trial.milliseconds is None else f"{trial.milliseconds:.0f} ms"
        line = f"  {'FAIL' if trial.problem else 'ok':<4}  {trial.event:<16}  {trial.what:<25}  {took:>7}"
        output.say(f"{line}  {trial.problem or ''}".rstrip())
    output.say(*(f"  FAIL  {text}" for text in checkup.problems), *(f"  note  {text}" for text in checkup.notes), "")


def _show_failures(failures: list[Failure]) -> None:
    """A fault that repeats is one line."""
    if not failures:
        return
    counts = Counter(failure[1:] for failure in failures)
    latest = {failure[1:]: failure for failure in failures}
    output.say(f"Failures in real sessions this week ({failures_path()}):")
    for failure in sorted(latest.values())[-_SHOWN_FAILURES:]:
        where = " ".join(filter(None, (failure.host, failure.event, failure.part)))
        repeats = f" ({counts[failure[1:]]} times)" if counts[failure[1:]] > 1 else ""
        output.say(f"  {format_duration(time.time() - failure.time)} ago, {where}: {failure.message}{repeats}")
    output.say("")
