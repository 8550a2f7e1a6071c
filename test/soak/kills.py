"""The random kills. Every process in the sandbox is the soak's own."""

from contextlib import suppress

import psutil

from support.hooks import watchers


def kill_at_random(world, dice):
    kinds = {
        "hosts": _a_host,
        "jobs": _a_job,
        "paused jobs": _a_paused_job,
        "gate wrappers": _a_wrapper,
        "gate wrappers with their helpers and job": _a_wrapper_and_all,
        "watchers": _the_watcher,
        "watchers with their guardian": _the_watcher_and_guardian,
        "background work": _background_work,
    }
    while world.rest(dice.uniform(2, 8)):
        kind = dice.choices(list(kinds), [4, 3, 1, 1, 1, 2, 2, 1])[0]
        # The worst moment is while something is paused, so many kills wait a while for one.
        wants_a_pause = dice.random() < 0.4
        for attempt in range(40):
            with suppress(psutil.NoSuchProcess):
                is_paused = bool(stopped())
                if (is_paused or not wants_a_pause or attempt >= 30) and (choices := kinds[kind](world)):
                    if _kill(dice.choice(choices)):
                        world.count(f"killed: {kind}")
                        world.count("kills while a job was paused", is_paused)
                    break
            if not world.rest(0.2):
                return


def kill_hook_of(host):
    """Whether one was still running."""
    with suppress(psutil.NoSuchProcess):
        return _kill([hook for shell in host.children() for hook in shell.children() if "--host" in hook.cmdline()])
    return False


def stopped():
    return [process for process in psutil.process_iter(["status"]) if process.info["status"] == "stopped"]


def _kill(processes):
    killed = False
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()
            killed = True
    return killed


def _a_host(world):
    return [[agent.process] for agent in list(world.agents.values()) if agent.process.is_running()]


def _a_job(world):
    """All of it, or one of its processes."""
    trees = [[job, *job.children(recursive=True)] for agent in list(world.agents.values()) if (job := agent.job)]
    return trees + [[process] for tree in trees for process in tree]


def _a_paused_job(_):
    return [[process] for process in stopped()]


def _a_wrapper(world):
    return [[wrapper] for wrapper in list(world.wrappers)]


def _a_wrapper_and_all(world):
    return [[*wrapper.children(recursive=True), wrapper] for wrapper in list(world.wrappers)]


def _the_watcher(_):
    return [[watcher] for watcher in watchers()]


def _the_watcher_and_guardian(_):
    return [[*watcher.children(), watcher] for watcher in watchers()]


def _background_work(_):
    found = psutil.process_iter(["cmdline"])
    return [[process] for process in found if {"--follow-up", "--auto"} & set(process.info["cmdline"] or ())]
