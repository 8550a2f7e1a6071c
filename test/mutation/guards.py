"""Each safety guard: the fault that it prevents, its function, what stands in for that, and the test that must notice.

A stand-in is called with the real function and then the caller's arguments.
"""

import os
import signal
import sys
from collections import namedtuple

# `function` is below `heimdall`. `tests` is a file under test/, and words that select among its tests.
Guard = namedtuple("Guard", "fault function stand_in tests")


def no_objection(real, *arguments, **named):
    return None


def changing(**fields):
    return lambda real, *arguments, **named: (found := real(*arguments, **named)) and found._replace(**fields)


def setting(**attributes):
    return lambda real, self, *arguments, **named: real(self, *arguments, **named) or vars(self).update(attributes)


def module(name):
    __import__(f"heimdall.{name}")
    return sys.modules[f"heimdall.{name}"]


def name_anywhere(real, command, *rest):
    return real(command, *rest) or ("named" if "mock_cp.py" in " ".join(command.argv) else None)


def bare_too(real, command, *rest):
    return real(command, *rest) or ("bare" if command.argv[1:] == ("-",) else None)


def spawners_always(real, survey, *rest):
    targets, table = module("reclaim.targets"), survey.table
    spawners = [process for process in table if targets.is_spawner(table.command(process))]
    return real(survey, *rest) or [targets.target_for(table, "spawner", targets.Match(p, "")) for p in spawners]


def reaping_too(real, plan):
    module("cli.sysmon.reap").self_reap(module("reclaim.survey").Survey(), False)
    return real(plan)


def by_pid_alone(real, process, *source):
    return real(module("system.processes.source").platform_source().read(process.pid) or process)


def as_its_owner(real, survey, path, info):
    survey.uid = info.st_uid
    return real(survey, path, info)


def replacing_the_log(real, item, name, folder):
    item = real(item, name, folder)
    with open(item.path, "rb") as log, open(f"{item.path}.new", "wb") as new:
        new.write(log.read())
    os.replace(new.name, item.path)
    return item


def each(**fields):
    return lambda real, *arguments: [found._replace(**fields) for found in real(*arguments)]


REAP, FILES, TREES = "reclaim/test_self_reap.py", "reclaim/test_files.py", "reclaim/test_worktrees.py"
LOOK_ALIKES, PARENTAGE = "health/test_own_orphans.py look_alikes", "system/processes/test_parentage.py"
UNDO, EVIDENCE, WANTED = "reclaim/test_undo.py", "reclaim/test_rebuildable.py", "reclaim/test_wanted_files.py"
PAUSING = "watcher/brake/test_pausing.py"
READINGS, COMMANDS = "system/test_readings.py", "cli/test_health_commands.py"

# fmt: off
GUARDS = [
    Guard("the suite matches its own rule", "health.own_orphans:_is_suite_command", no_objection, LOOK_ALIKES),
    Guard("a name anywhere matches", "health.own_orphans:own_signature", name_anywhere, LOOK_ALIKES),
    Guard("a bare python3 - is ended", "health.own_orphans:own_signature", bare_too, f"{REAP} bare_pythons"),
    Guard("a guess at what runs proves a helper", "known.roles:_rests_on_a_guess",
          no_objection, "known/test_commands.py"),
    Guard("another user's process is ended", "system.processes.procfs:Procfs.is_mine",
          lambda *_: True, f"{REAP} signalling_code"),
    Guard("another user's process is planned", "health.never_end:Immunity.__init__",
          setting(_is_mine=lambda pid: True), f"{PARENTAGE} immune"),
    Guard("straight to KILL", "system.processes.signals:send_signal",
          lambda real, process, _: real(process, signal.SIGKILL), f"{REAP} term_comes_first"),
    Guard("keepers end even with no orphans", "reclaim.targets:plan_self_reap", spawners_always, f"{REAP} spawner"),
    Guard("--auto stops a keeper", "reclaim.targets:live_keepers", lambda *_: {}, f"{REAP} auto_reaps"),
    Guard("gc ends processes", "cli.gc.run:collect", reaping_too, f"{REAP} gc_leaves"),
    Guard("a reused pid is signalled", "system.processes.source:is_running",
          by_pid_alone, f"{REAP} reused"),
    Guard("a pid that cannot be seen counts as dead", "system.processes.table:is_proved_dead",
          lambda real, pid: not os.path.exists(f"/proc/{pid}") or real(pid), "system/processes/test_table.py hidden"),
    Guard("orphans under a subreaper are missed", "system.processes.parentage:_adopts",
          lambda real, table, parent: parent.pid == 1 and real(table, parent), f"{PARENTAGE} adopters"),
    Guard("children of an agent that is pid 1 are ended", "system.processes.parentage:_adopts",
          lambda real, table, parent: parent.pid == 1 or real(table, parent), f"{REAP} pid_1"),
    Guard("a project called heimdall is ours", "health.own_orphans:_is_ours", lambda *_: True, LOOK_ALIKES),
    Guard("a failed kill is reported as done", "reclaim.act.processes:end_processes",
          each(ended=True), f"{REAP} signal_that_fails"),

    Guard("a live client's server is a stray", "health.strays.sparing:Sparing._live_client",
          no_objection, "health/strays/test_rules.py stdin"),
    Guard("an agent or MCP server is paused", "watcher.brake.sparing:Sparing.objection",
          no_objection, f"{PAUSING} own_work"),
    Guard("a guess at a call's process is paused", "watcher.tracker:_is_surely_run_by",
          lambda *_: True, f"{PAUSING} own_helper"),

    Guard("a quiet keeper counts as dead", "reclaim.files.pidfiles:read_keeper",
          changing(may_live=False), f"{FILES} pidfiles"),
    Guard("a live session's files go", "reclaim.files.stale:live_sessions", no_objection, f"{FILES} what_goes"),
    Guard("a locked version goes", "reclaim.files.versions:_lock_on", no_objection, "reclaim/test_versions.py lock"),
    Guard("no process table counts as unused", "reclaim.survey:Survey.__init__",
          setting(sees_all=True), f"{REAP} no_process_table"),
    Guard("another user's file goes", "reclaim.survey:Survey.objection", as_its_owner, f"{FILES} each_user"),
    Guard("an open file goes", "reclaim.survey:Survey.use_of", no_objection, f"{FILES} open_or_mapped"),
    Guard("a file is not judged again", "reclaim.act.files:_change_since_plan", no_objection, f"{FILES} changes_after"),
    Guard("a log is replaced under its writer", "reclaim.act.files:_shorten", replacing_the_log, f"{FILES} shrinks"),
    Guard("one huge line never shrinks", "reclaim.files.stale:log_tail",
          lambda real, log, size: real(log, size) if b"\n" in (whole := os.pread(log, size, 0))[:-1] else whole,
          f"{FILES} shrinks"),
    Guard("gc ignores the opt-out", "reclaim.act.permission:_opt_out", no_objection, "bats/gc.bats opt-outs"),

    Guard("a new worktree goes", "reclaim.worktrees.rules:_Judge._check_idle", no_objection, f"{TREES} idle"),
    Guard("a worktree in use goes", "reclaim.survey:Survey.use_of", no_objection, f"{TREES} holds_anything and use"),
    Guard("a live session's worktree goes", "reclaim.survey:Survey.session_in",
          no_objection, "health/test_session_use.py host_dies"),
    Guard("a sandbox passes for the machine", "system.processes.sandbox:find_sandbox",
          no_objection, "system/processes/test_sandbox.py reports_say"),
    Guard("an anchored line protects nothing", "health.protect:_is_root",
          no_objection, "health/test_protect.py as_in_gitignore"),
    Guard("a command deletes what a program reads", "reclaim.piles.use:Users.of_tree",
          no_objection, "reclaim/test_piles.py loses_nothing"),
    Guard("a command deletes a login", "reclaim.piles.verdicts:_caution",
          no_objection, "reclaim/test_piles.py loses_nothing"),
    Guard("a pile is not judged again", "reclaim.piles.choice:objection_now",
          no_objection, "reclaim/test_full_disks.py looks_again"),
    Guard("a live session's files go with their pile", "reclaim.piles.use:Users.of_names",
          lambda real, users, names: {}, f"{WANTED} id_lies_below"),
    Guard("a part of a folder at work goes", "reclaim.piles.use:Users.working_in",
          no_objection, f"{WANTED} split_folder"),
    Guard("a clone passes for a cache", "reclaim.piles.evidence:holds_a_project",
          no_objection, f"{WANTED} name_alone"),
    Guard("a plugin passes for a leftover", "reclaim.piles.evidence:is_staging",
          lambda real, folder, record: True, f"{WANTED} name_alone"),
    Guard("a symlink hides a protected path", "reclaim.protection:Protection.know_as",
          no_objection, f"{WANTED} through_a_symlink"),
    Guard("config.toml goes with a pile", "reclaim.protection:_config_paths",
          lambda real: set(), "test_config.py spares_the_file"),
    Guard("a key goes with its pile", "reclaim.keys:is_key_or_token",
          no_objection, f"{WANTED} credentials_settings"),
    Guard("a file that was not listed goes", "reclaim.piles.choice:Listing.has",
          lambda real, listing, info: True, f"{WANTED} moved_in"),
    Guard("a lock is overridden", "reclaim.worktrees.rules:check_unlocked",
          no_objection, f"{TREES} holds_anything and locked"),
    Guard("ignored files are lost", "reclaim.worktrees.contents:_check_is_output",
          no_objection, f"{TREES} holds_anything and ignored"),
    Guard("index flags hide a change", "reclaim.worktrees.tracked:has_same_content",
          lambda real, path, info, entry, modes: entry.is_skipped or real(path, info, entry, modes),
          f"{TREES} holds_anything and skipped"),
    Guard("untracked files are lost", "reclaim.worktrees.tracked:read_index",
          changing(untracked=[]), f"{TREES} holds_anything and untracked"),
    Guard("a worktree is not judged again", "reclaim.worktrees.rules:recheck_worktree",
          lambda real, planned, survey: planned, f"{TREES} holds_anything and modified"),
    Guard("pruning is repository-wide", "reclaim.worktrees.listing:list_worktrees",
          each(in_scope=True), f"{TREES} pruned"),
    Guard("a space in --repo finds nothing", "reclaim.worktrees.listing:find_repository",
          lambda real, named: real(named and named.split()[0]), f"{COMMANDS} bytes_count"),
    Guard("worktree bytes are not counted", "reclaim.worktrees.rules:_Judge._take",
          changing(size_bytes=0), f"{COMMANDS} bytes_count"),
    Guard("a key is only held", "reclaim.worktrees.contents:_check_may_expire", no_objection, f"{UNDO} a_key"),
    Guard("a patched package is freed", "reclaim.rebuildable:_changed_after", no_objection, f"{EVIDENCE} newer"),
    Guard("git gc takes held commits", "reclaim.worktrees.reachable:tips_to_pin",
          lambda real, *arguments: real(*arguments)[:1], f"{UNDO} only_reflogs and checkout"),
    Guard("undo takes a branch that has moved", "reclaim.undo.choice:_objection_to_branch",
          no_objection, f"{UNDO} left_alone"),
    Guard("a hold expires early", "reclaim.undo.expiry:_is_due", lambda *_: True, f"{UNDO} waits and auto"),
    Guard("a protected hold expires", "reclaim.undo.expiry:_objection_to_emptying", no_objection, f"{UNDO} protected"),
    Guard("an unmounted worktree is pruned", "reclaim.worktrees.listing:is_on_an_absent_drive",
          no_objection, f"{UNDO} not_mounted"),

    Guard("a store that was turned back overwrites its copy", "memory.copies.changes:has_entry",
          lambda real, db, entry, mark: True, "memory/test_copies.py swapped_in"),
    Guard("forgotten text stays in the copy", "memory.copies.erasing:_change_and_scrub",
          no_objection, "memory/test_copies.py prune_reaches"),
    Guard("erase takes another tool's database", "memory.store:refuse_foreign",
          no_objection, "memory/test_copies.py erase_asks"),
    Guard("prompts go into a tracked store", "memory.location:is_tracked",
          no_objection, "memory/test_copies.py a_pull"),
    Guard("a repository plants an insight", "memory.spool:_was_written_here",
          lambda real, path, seal: True, "memory/test_one_store.py plant"),
    Guard("a backup can be staged", "hosts.setup.apply:_could_be_staged",
          no_objection, "memory/test_one_store.py no_backup"),

    Guard("a yes reaches the next owner of a pid", "reclaim.chosen:why_not_the_same",
          no_objection, "cli/test_watch_rules.py ending_spares"),
    Guard("ending a session takes tmux with it", "reclaim.chosen:_why_it_serves_others",
          no_objection, "cli/test_watch_rules.py ending_spares"),

    Guard("the disk reads 0%", "system.disks:volume_from", changing(used_pct=0), f"{READINGS} agrees_with_df"),
    Guard("only / is graded", "system.disks:read_volumes", lambda real: real()[:1], f"{READINGS} agrees_with_df"),
    Guard("memory never reaches crit", "health.grades:grade_memory",
          lambda real, memory: real(memory)._replace(status=(real(memory).status or "").replace("crit", "warn")),
          "health/test_grades.py thresholds"),
    Guard("cleanup grades by itself", "cli.cleanup.report:_document",
          lambda real, *arguments: real(*arguments) | {"severity": "ok"}, f"{COMMANDS} cannot_disagree"),
    Guard("unknown flags are ignored", "cli.hot:read",
          lambda real, spec, words: real(spec, words) or real(spec, []), "bats/sysmon.bats bad usage"),
]
# fmt: on
