"""What to do about a grade. Every command offered here is read-only or one of Heimdall's own."""

from __future__ import annotations

import os

from heimdall.base.files import working_folder
from heimdall.base.record import Record
from heimdall.base.text import plural, shell_quote
from heimdall.health.checkup import Health
from heimdall.health.grades import is_swap_harmless, is_swap_symptom
from heimdall.known.hosts import ALL_HOSTS
from heimdall.system import IS_MACOS
from heimdall.system.mounts import answers
from heimdall.system.wsl import is_wsl

TYPE_CHECKING = False
if TYPE_CHECKING:
    from heimdall.health.leaks import Leaks
    from heimdall.health.strays.listing import Group

DEEP_CLEAN_SKILL = "mac-deep-clean"
WSL_DISK = (
    "deleting files in WSL does not shrink its ext4.vhdx: Windows gets the space once that is compacted. There, run "
    "`wsl --shutdown`, and then in `diskpart`: `select vdisk file=PATH`, `compact vdisk`"
)
_MOST_NAMED, _MOST_PIDS = 6, 4


class Surroundings(Record):
    platform: str  # linux, wsl or macos
    has_deep_clean_skill: bool


def look_around() -> Surroundings:
    skills = (
        os.path.join(working_folder() or "/", folder, host.folders.suggested_skills, DEEP_CLEAN_SKILL, "SKILL.md")
        for host in ALL_HOSTS
        if host.folders.suggested_skills
        for folder in (host.usual_folder(), host.folder(), os.path.join(host.named_project(), host.folder_name))
    )
    platform = "macos" if IS_MACOS else "wsl" if is_wsl() else "linux"
    return Surroundings(platform, any(answers(skill) and os.path.isfile(skill) for skill in skills))


def suggest(health: Health, around: Surroundings) -> list[str]:
    """The most valuable first; each starts with its section's name."""
    sections = {"procs": _for_procs(health), "memory": _for_memory(health), "disk": _for_disk(health, around)}
    return [f"{section}: {text}" for section, texts in sections.items() for text in texts]


def _for_procs(health: Health) -> list[str]:
    counts = health.checkup.counts
    if counts is None:
        return ["run this in a terminal outside any sandbox to see the processes"]
    texts = []
    if health.procs.findings and counts.own_orphans:
        own = f"{plural(counts.own_orphans, 'orphan')} of Heimdall's own"
        reap = f"`heimdall-sysmon --reap-hmd-orphans` would end {own}; add --dry-run to list them"
        texts.append(f"{own} cannot be ended now: {counts.doubt}" if counts.doubt else reap)
    if health.procs.has("bare"):
        texts.append("`heimdall-cleanup --strays` lists what outlived its agent")
    texts += _for_leaks(health.checkup.leaks)
    if health.procs.has("runaway") and counts.runaway[1] > counts.own_orphans * 2:
        texts.append(f"`heimdall-sysmon --agents` shows which sessions hold the {counts.runaway[0]} processes")
    return texts


def _for_leaks(leaks: Leaks) -> list[str]:
    groups = sorted(leaks.groups, key=lambda group: not group.strays[0].is_spinning)
    texts = [f"{group.confidence} stray: {group.label}; {_way_to_end(group)}" for group in groups[:_MOST_NAMED]]
    if more := sum(len(group.found) for group in groups[_MOST_NAMED:]):
        texts.append(f"`heimdall-cleanup --strays` lists {plural(more, 'more stray')}")
    remedy = "restart that session, or open it in `heimdall-sysmon --watch` and end what is not needed"
    troubled = {f"{session.agent} (pid {session.process.pid})": session for session in leaks.troubled_sessions}
    texts += [f"{name} has {'; '.join(troubled[name].warnings)}: {remedy}" for name in list(troubled)[:_MOST_NAMED]]
    if not troubled:
        texts += [f"{name} keeps a core busy: if it is idle, {remedy}" for name in leaks.spinning_agents[:_MOST_NAMED]]
    return texts


def _way_to_end(group: Group) -> str:
    if group.is_proven:
        return "`heimdall-cleanup --strays --apply --yes` ends the proven ones"
    if len(group.found) > _MOST_PIDS:
        return "`heimdall-cleanup --strays --apply` asks once about them all"
    options = " ".join(f"--pid {stray.root.pid}" for stray in group.strays)
    return f"if nobody needs it, `heimdall-cleanup --strays --apply {options}` ends it"


def _for_memory(health: Health) -> list[str]:
    texts = []
    if health.memory.has("available", "pressure"):
        largest = "".join(f"; the largest is {session.summary}" for session in health.checkup.largest_sessions[:1])
        texts.append(f"close a session or a build that can wait (`heimdall-sysmon --agents` lists them){largest}")
    if health.memory.has("wired"):
        texts.append(
            "ending processes does not free wired RAM, and a restart frees it only until its holder is back;"
            " `heimdall-cleanup --advise --verbose` names the holder if it can"
        )
    if is_swap_harmless(health.checkup.memory, health.memory):
        return texts
    if is_swap_symptom(health.memory):
        texts.append("swap is high, but pressure is normal and RAM is ample: a symptom to watch, with nothing to do")
    elif health.memory.has("swap"):
        texts.append("swap is a symptom: it drains by itself as the pressure eases")
    return texts


def _for_disk(health: Health, around: Surroundings) -> list[str]:
    volume = health.checkup.volume
    texts = ["check the mount that does not answer: `mount` lists them"] if health.disk.has("silent") else []
    if volume is None or not health.disk.has("bytes", "inodes"):
        return texts
    texts.append("`heimdall-cleanup --deep` sizes what agents have piled up, and deletes nothing")
    if around.has_deep_clean_skill:
        return [*texts, f"for the rest of the disk, invoke the {DEEP_CLEAN_SKILL} skill, which asks before it deletes"]
    path = shell_quote(volume.path)
    if around.platform == "macos":
        texts.append("look further with `du -xh -d 2 ~ | sort -h | tail` and `tmutil listlocalsnapshots /`")
    elif health.disk.has("bytes"):
        texts.append(f"look further with `du -xh --max-depth=2 {path} 2>/dev/null | sort -h | tail`")
    else:
        texts.append(
            f"find the many small files with `du -x --inodes --max-depth=3 {path} 2>/dev/null | sort -n | tail`"
        )
    if around.platform == "wsl":
        texts.append(WSL_DISK)
    return texts
