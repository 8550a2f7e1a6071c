"""Timing whole processes against each other. Commands take turns, so that a noisy moment hits all of them."""

import os
import statistics
import subprocess
import sys
import time

from support.isolation import is_isolated

BARE_PYTHON = [sys.executable, "-c", "pass"]

if not is_isolated():
    sys.exit("benchmarks kill and delete: start them with test/bench/run")


def script(name):
    return os.path.join(os.path.dirname(sys.executable), name)


def time_ms(argv, stdin=b""):
    started = time.perf_counter()
    subprocess.run(argv, input=stdin, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    return (time.perf_counter() - started) * 1000


def medians_ms(commands, runs=21, stdin=b""):
    """The median time of each argv in a dict, after one warm-up round."""
    rounds = [{name: time_ms(argv, stdin) for name, argv in commands.items()} for _ in range(runs + 1)][1:]
    return {name: statistics.median(times[name] for times in rounds) for name in commands}


def peak_mb(argv):
    """Peak resident memory, from GNU time: a child forked from this process would count our pages too."""
    done = subprocess.run(["time", "-f", "%M", *argv], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    return int(done.stderr.split()[-1]) / 1024


def report(what, measured, unit="x", at_most=None, at_least=None, detail=""):
    """Print one figure beside its target."""
    target, verdict = "", ""
    if at_most is not None:
        target, verdict = f"<= {at_most:g}{unit}", "met" if measured <= at_most else "MISSED"
    elif at_least is not None:
        target, verdict = f">= {at_least:g}{unit}", "met" if measured >= at_least else "MISSED"
    print(f"{what:<64} {f'{measured:.2f}{unit}':>11} {target:>10} {verdict:<6} {detail}", flush=True)


def report_against_bare_python(what, argv, at_most, stdin=b"", runs=21):
    times = medians_ms({"ours": argv, "bare": BARE_PYTHON}, runs, stdin)
    detail = f"{times['ours']:.1f} ms against {times['bare']:.1f} ms"
    report(what, times["ours"] / times["bare"], at_most=at_most, detail=detail)
