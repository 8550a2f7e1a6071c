"""The guard against each fault of the shell tools: the code, what it reads like without the guard, and its test."""
# ruff: noqa: E501

from typing import NamedTuple


class Guard(NamedTuple):
    fault: str
    file: str
    code: str
    without: str
    tests: str  # a file under test/, and a `-k` expression


REAP, FILES, TREES = "reclaim/test_self_reap.py", "reclaim/test_files.py", "reclaim/test_worktrees.py"
VERSIONS, SIGNATURES = "reclaim/test_versions.py", "health/test_own_orphans.py look_alikes"
RULES, CONTENTS = "reclaim/worktrees/rules.py", "reclaim/worktrees/contents.py"
READINGS, COMMANDS = "system/test_readings.py", "cli/test_health_commands.py"

# fmt: off
GUARDS = [
    Guard("the suite matches its own rule", "health/own_orphans.py",
          " or _is_suite_command(script)", "", SIGNATURES),
    Guard("a name anywhere matches", "health/own_orphans.py",
          "command.runs in LEAKING_PROGRAMS and", 'any(n in " ".join(command.argv) for n in LEAKING_PROGRAMS) and', SIGNATURES),
    Guard("another user's process is ended", "system/processes/terminate.py",
          "if table.source.is_mine(process.pid) else", "if True else", f"{REAP} signalling_code"),
    Guard("another user's process is planned", "health/never_end.py",
          "if not self._is_mine(process.pid):", "if False:", "system/processes/test_parentage.py immune"),
    Guard("straight to KILL", "system/processes/terminate.py",
          "signal.SIGTERM, grace_seconds", "signal.SIGKILL, grace_seconds", f"{REAP} term_comes_first"),
    Guard("keepers end even with no orphans", "reclaim/targets.py",
          "if not own.reapable:", "if False:", f"{REAP} spawner"),
    Guard("--auto stops a keeper", "reclaim/targets.py",
          "target.process.pid in keepers", "False", f"{REAP} auto_reaps"),
    Guard("gc ends processes", "cli/gc/run.py", "    if not dry_run:\n",
          "    if not dry_run:\n        __import__('heimdall.cli.reaping', fromlist=['x']).self_reap(Survey(), False)\n",
          f"{REAP} gc_leaves"),
    Guard("a quiet keeper counts as dead", "reclaim/files/pidfiles.py",
          'Keeper(pid, True, f"{LIVE_KEEPER}', 'Keeper(pid, False, f"{LIVE_KEEPER}', f"{FILES} pidfiles"),
    Guard("a live session's files go", "reclaim/files/stale.py",
          "if sessions and kind", "if False and kind", f"{FILES} what_goes"),
    Guard("a bare python3 - is ended", "health/own_orphans.py", "own_signature(command, places, cwd):",
          "own_signature(command, places, cwd) or is_bare_python(command):", f"{REAP} bare_pythons"),
    Guard("a reused pid is signalled", "system/processes/table.py",
          "now.start == process.start and ", "", f"{REAP} reused"),
    Guard("a new worktree goes", RULES,
          "if least_seconds and idle_seconds < least_seconds:", "if False:", f"{TREES} idle"),
    Guard("a worktree in use goes", RULES,
          " or survey.use_of(path, whole_tree=True)", "", f"{TREES} holds_anything and use"),
    Guard("a lock without a pid is overridden", RULES,
          "if not pids or not all", "if not all", f"{TREES} holds_anything and locked"),
    Guard("ignored files are lost", CONTENTS,
          "if not is_shared_output and", "if False and", f"{TREES} holds_anything and ignored"),
    Guard("index flags hide a change", CONTENTS, "elif trusted_tree and tracked.is_untouched(info, entry, index):",
          "elif entry.is_skipped:", f"{TREES} holds_anything and skipped"),
    Guard("untracked files are lost", CONTENTS,
          "for name in index.untracked:", "for name in ():", f"{TREES} holds_anything and untracked"),
    Guard("a worktree is not judged again", "reclaim/act/worktrees.py",
          "judge_again(planned.proof)", "planned", f"{TREES} holds_anything and modified"),
    Guard("pruning is repository-wide", RULES, " if worktree.in_scope]", "]", f"{TREES} pruned"),
    Guard("a pid that cannot be seen counts as dead", "system/processes/table.py",
          "        os.getpgid(pid)", "        raise ProcessLookupError", "system/processes/test_table.py hidden"),
    Guard("an unreadable lock counts as unused", "reclaim/files/versions.py",
          'return "its lock cannot be read"', "return None", f"{VERSIONS} lock"),
    Guard("no process table counts as unused", "reclaim/survey.py",
          "if not self.sees_all:", "if False:", f"{REAP} no_process_table"),
    Guard("another user's file goes", "reclaim/survey.py",
          "if info.st_uid != self.uid:", "if False:", f"{FILES} each_user"),
    Guard("an open file goes", "reclaim/files/stale.py",
          "return survey.use_of(path)", "return None", f"{FILES} open_or_mapped"),
    Guard("a file is not judged again", "reclaim/act/files.py",
          "if proof_of(info) != item.proof:", "if False:", f"{FILES} changes_after"),
    Guard("a log is replaced under its writer", "reclaim/act/files.py", "os.ftruncate(log, length)",
          "os.unlink(name, dir_fd=folder); open(item.path, 'wb').write(os.pread(log, length, 0))", f"{FILES} shrinks"),
    Guard("one huge line never shrinks", "reclaim/files/stale.py",
          "if len(window) <= limit // 2:", "if window := os.pread(descriptor, size_bytes, 0):", f"{FILES} shrinks"),
    Guard("gc ignores the opt-out", "cli/gc/run.py", "obeys_opt_out=True", "obeys_opt_out=False", "bats/gc.bats opt-outs"),
    Guard("the disk reads 0%", "system/disks.py",
          "percent(used, used + figures.f_bavail)", "0", f"{READINGS} agrees_with_df"),
    Guard("only / is graded", "system/disks.py",
          ", settings.user_home(), settings.temp_folder()]", "]", f"{READINGS} agrees_with_df"),
    Guard("memory never reaches crit", "health/grades.py",
          "-settings.AVAIL_CRIT_PCT.get()", "None", "health/test_grades.py thresholds"),
    Guard("orphans under a subreaper are missed", "system/processes/parentage.py",
          "if _adopts(table, parent) if parent else ppid == 1:", "if ppid == 1:", "system/processes/test_parentage.py adopters"),
    Guard("children of an agent that is pid 1 are ended", "system/processes/parentage.py",
          "return table.agent(parent) is None", "return True", f"{REAP} pid_1"),
    Guard("a failed kill is reported as done", "reclaim/act/processes.py",
          "if ending.ended else unended", "if True else unended", f"{REAP} signal_that_fails"),
    Guard("a space in --repo finds nothing", "cli/cleanup/request.py",
          "self.repo, unattended", "self.repo and self.repo.split()[0], unattended", f"{COMMANDS} bytes_count"),
    Guard("cleanup grades by itself", "cli/cleanup/report.py", "{**health_view.document(health), **sections,",
          "{**health_view.document(health), **sections, 'severity': 'ok',", f"{COMMANDS} cannot_disagree"),
    Guard("worktree bytes are not counted", RULES,
          "worktree.path, inspection.size_bytes,", "worktree.path, 0,", f"{COMMANDS} bytes_count"),
    Guard("unknown flags are ignored", "cli/hot.py",
          "ValueError):\n        return None", "ValueError):\n        return function, given", "bats/sysmon.bats bad usage"),
]
# fmt: on
