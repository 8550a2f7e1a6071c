import json
import re
import sys

import pytest
from prometheus_client.parser import text_string_to_metric_families

from heimdall.cli.sysmon.prometheus import metrics
from heimdall.health.checkup import Checkup, grade
from heimdall.system.disks import Volume
from heimdall.system.memory.record import Memory
from support import real_processes as real
from support.commands import HEAVY_MODULES, imported_modules, run, run_argv
from support.garbage import commit, old, repository, worktree, write
from support.terminal import Terminal

STYLE = re.compile(r"\x1b\[[0-9;?]*[a-zA-Z]")


@pytest.mark.isolated
@pytest.mark.parametrize(
    "command",
    [
        ("heimdall-sysmon", "--quiet"),
        ("heimdall-cleanup", "--json"),
        ("heimdall-cleanup", "--advise", "--quick", "--repo", "."),
        ("heimdall-cleanup", "--auto", "--quick", "--repo", "."),
        ("heimdall-gc", "run", "--quick", "--quiet"),
    ],
    ids=" ".join,
)
def test_a_hot_path_imports_nothing_heavy(command, tmp_path):
    repository(tmp_path / "work")
    modules = imported_modules(*command)
    assert "heimdall.system.processes.procfs" in modules and not modules & HEAVY_MODULES


@pytest.mark.isolated
def test_sysmon_and_cleanup_cannot_disagree():
    real.disguised("python3", "-")
    variables = {"HMD_SYSMON_BAREPY_CRIT": 1}
    ours, theirs = (
        json.loads(run(name, "--json", env=variables).stdout) for name in ("heimdall-sysmon", "heimdall-cleanup")
    )
    assert ours["severity"] == theirs["severity"] == theirs["procs"]["status"] == "crit"
    assert all(ours[name].keys() <= theirs[name].keys() for name in ("disk", "memory", "procs"))


@pytest.mark.isolated
def test_a_worktrees_bytes_count_unless_the_run_is_quick(tmp_path):
    repo = repository(tmp_path / "a b")
    commit(repo, "package.json", "{}")
    write(worktree(repo) / "node_modules/a", bytes(3 << 20))
    full, quick = (
        json.loads(
            run("heimdall-cleanup", "--json", "--repo", repo, *flags, env={"HMD_GC_WORKTREE_MIN_AGE_MIN": 0}).stdout
        )["reclaim"]
        for flags in ((), ("--quick",))
    )
    assert (full["worktrees"], full["disk_mb"], full["lower_bound"]) == (1, 4, False)
    assert (quick["worktrees"], quick["disk_mb"], quick["lower_bound"]) == (None, 0, True)


@pytest.mark.isolated
@pytest.mark.parametrize("columns", [40, 80, 200])
def test_on_a_terminal_there_are_bars_and_colour_and_nothing_overflows(columns):
    shown = Terminal("heimdall-cleanup", columns=columns, env={"HMD_SYSMON_DISK_WARN_PCT": "0"}).read()
    assert "░" in shown and STYLE.search(shown) and "SUGGESTION" in shown
    assert max(map(len, STYLE.sub("", shown).splitlines())) <= columns


@pytest.mark.isolated
def test_no_color_and_an_ascii_terminal():
    shown = Terminal("heimdall-sysmon", env={"NO_COLOR": "1", "PYTHONIOENCODING": "ascii"}).read()
    assert shown.isascii() and "\x1b" not in shown and "\\u" not in shown and "....." in shown


def samples(text):
    families = list(text_string_to_metric_families(text))
    return {(s.name, *s.labels.values()): s.value for family in families for s in family.samples}


@pytest.mark.isolated
def test_prometheus_gives_the_reports_figures(tmp_path):
    for _ in range(2):
        real.child(real.python(real.write_script(tmp_path / "claude")), True)
    variables = {"HMD_SYSMON_DISK_CRIT_PCT": 0}
    done, report = (
        run("heimdall-sysmon", "--prometheus", env=variables),
        json.loads(run("heimdall-sysmon", "--json").stdout),
    )
    figures = samples(done.stdout)
    assert (done.returncode, figures[("heimdall_severity",)], figures["heimdall_agent_sessions", "claude"]) == (0, 2, 2)
    assert figures["heimdall_disk_size_bytes", report["disk"]["volume"]] == report["disk"]["total_bytes"]
    assert len(figures) == sum(not line.startswith("#") for line in done.stdout.splitlines())


def test_prometheus_escapes_labels_and_leaves_unknowns_out():
    figures = samples("\n".join(metrics(grade(Checkup([Volume('/a"\\b', 1, 1, 1)], Memory(), None)), [])) + "\n")
    assert figures["heimdall_disk_used_percent", '/a"\\b'] == 1 and not any("memory" in str(key) for key in figures)


@pytest.mark.isolated
def test_a_detached_command_holds_no_pipe_and_does_its_work(tmp_path):
    stale = old(tmp_path / "tmp/hmd-1")
    code = "import os; from heimdall.system.detach import detach; os.dup2(1, 9); detach('heimdall-cleanup', '--auto')"
    assert run_argv([sys.executable, "-c", code]).stdout == ""
    real.wait_until(lambda: not stale.exists())
