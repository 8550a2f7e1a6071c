"""`--advise`: one line at the start of a session when memory is in trouble, and its long form."""

from heimdall import settings
from heimdall.base.record import Record
from heimdall.base.text import plural, printable, shorten
from heimdall.base.units import format_percent, format_size
from heimdall.health.checkup import Health, check_health
from heimdall.health.grades import is_swap_harmless
from heimdall.system.mounts import Mount, answers, mounts
from heimdall.system.processes.table import ProcessTable, scan_processes

MAX_LINE_BYTES = 420
HYPERVISORS = (
    *("com.docker.virtualization", "com.docker.hyperkit", "vmware-vmx", "prl_vm_app", "VBoxHeadless", "VirtualBoxVM"),
    *("qemu-system-", "com.apple.Virtualization.VirtualMachine", "Virtualization.VirtualMachine"),
)
_NAME_LENGTH = 15  # The kernel cuts a process's name here.


class WiredHolders(Record):
    """The holders of wired memory that are cheap to see."""

    simulator_volumes: int = 0
    hypervisors: tuple[str, ...] = ()


def find_wired_holders(table: ProcessTable, mounts: list[Mount]) -> WiredHolders:
    cut_names = tuple(name[:_NAME_LENGTH] for name in HYPERVISORS)
    suspects = (process for process in table if process.name.startswith(cut_names))
    names = {name for p in suspects for name in (table.command(p).runs or p.name,) if name.startswith(HYPERVISORS)}
    return WiredHolders(sum("CoreSimulator" in mount.point for mount in mounts), tuple(sorted(names)))


def is_opted_out() -> bool:
    return settings.opted_out(settings.NO_CLEANUP) if answers(settings.HOME.get()) else settings.NO_CLEANUP.get()


def advise_line() -> str | None:
    """The line for this machine now; None when it is healthy or the user has opted out."""
    if is_opted_out():
        return None
    table = scan_processes()
    health = check_health(table, brief=True)
    return one_line(health, find_wired_holders(table, mounts())) if should_advise(health) else None


def should_advise(health: Health) -> bool:
    counts = health.checkup.counts
    if counts is None:
        return True
    many_bare = counts.bare_pythons >= settings.ADVISE_BAREPY.get()
    return many_bare or health.procs.has("orphans", "strays", "spinning") or _memory_is_strained(health)


def _memory_is_strained(health: Health) -> bool:
    memory = health.checkup.memory
    watches_swap = settings.ADVISE_SWAP_PCT.is_set() or not is_swap_harmless(memory, health.memory)
    return (
        health.memory.has("available", "pressure")
        or (watches_swap and (memory.swap_used_pct or 0) >= settings.ADVISE_SWAP_PCT.get())
        or (memory.wired_pct or 0) >= settings.ADVISE_WIRED_PCT.get()
    )


def one_line(health: Health, holders: WiredHolders) -> str:
    healthy = f"memory is healthy, but processes are {'leaking' if health.checkup.counts else 'unknown'}"
    state = "memory is under strain" if _memory_is_strained(health) else healthy
    sentences = [f"heimdall: {state} ({_readings(health)}).", _blame(health)]
    if _memory_is_strained(health) and (named := _holder_names(holders)):
        sentences.append(f"Likely holder: {named}.")
    pointer = " Details: `heimdall-cleanup --advise --verbose`."
    line = printable(" ".join(sentences)).encode("ascii", "replace").decode()
    return shorten(line, MAX_LINE_BYTES - len(pointer) - 1) + pointer


def _readings(health: Health) -> str:
    memory = health.checkup.memory
    figures = {"swap": memory.swap_used_pct, "wired": memory.wired_pct, "available": memory.avail_pct}
    return ", ".join(f"{name} {format_percent(pct)}" for name, pct in figures.items())


def _blame(health: Health) -> str:
    counts = health.checkup.counts
    if counts is None:
        return "The process table cannot be seen from here, so what processes hold is unknown."
    own = plural(counts.own_orphans, "orphan")
    if counts.own_orphans:
        share = "partly " if _memory_is_strained(health) else ""
        text = f"This is {share}heimdall's doing: `heimdall-cleanup --apply` ends its {own}."
    elif counts.bare_pythons:
        text = f"Heimdall has {own} that it can prove are its own."
    else:
        text = f"This is not heimdall's doing: it has {own}."
    if counts.bare_pythons:
        text += f" Unattributed `python3 -` orphans: {counts.bare_pythons}."
    if counts.bare_pythons or health.procs.has("strays"):
        text += " See `heimdall-cleanup --strays`."
    if counts.spinning:
        text += " A leftover or an agent keeps a core busy; `heimdall-sysmon` names it."
    return text


def _holder_names(holders: WiredHolders) -> str:
    volumes = [plural(holders.simulator_volumes, "mounted simulator volume")] if holders.simulator_volumes else []
    return ", ".join([*volumes, *holders.hypervisors])


def explanation(health: Health, holders: WiredHolders, reclaimable: str) -> list[str]:
    """The long form. `reclaimable` words the disk garbage, which is kept apart from every memory figure."""
    counts = health.checkup.counts
    held = f"Heimdall's orphans hold {format_size(counts and counts.own_orphan_bytes)} of RAM."
    is_healthy_mac = is_swap_harmless(health.checkup.memory, health.memory) and not _memory_is_strained(health)
    needs_nothing = is_healthy_mac and not health.memory.has("wired")
    return [
        f"Memory: {_readings(health)}.",
        f"  {_blame(health)}",
        f"  {held}",
        *(["  Pressure is normal and RAM is ample: nothing to do."] if needs_nothing else _remedies(holders)),
        "Disk:",
        f"  Heimdall's own garbage: {reclaimable}.",
        "  Deleting it frees disk space, not RAM.",
    ]


def _remedies(holders: WiredHolders) -> list[str]:
    return [
        "Swap:",
        "  Swap is a symptom. It shrinks on its own as the pressure eases, with no reboot.",
        "Wired memory:",
        "  It belongs to the kernel, so ending processes does not free it.",
        "  A reboot is a temporary reclaim, not the fix: a holder that starts at boot wires it again.",
        *_holder_lines(holders),
    ]


def _holder_lines(holders: WiredHolders) -> list[str]:
    lines = []
    if holders.simulator_volumes:
        lines.append(f"  Holder: {plural(holders.simulator_volumes, 'mounted simulator runtime volume')}.")
        lines.append("  Review them with `xcrun simctl runtime list`; drop one with `xcrun simctl runtime delete ID`.")
    lines += [f"  Holder: the hypervisor {name}. Stop its machine or give it less RAM." for name in holders.hypervisors]
    return lines or ["  The holder is unidentified: no simulator volume or hypervisor was found."]
