"""Sessions' threads in few words."""

from heimdall.base.record import Record
from heimdall.base.secrets import mask_secrets
from heimdall.base.secrets.parts import both_ends
from heimdall.base.text import printable, shorten
from heimdall.base.units import format_duration
from heimdall.memory import clock
from heimdall.memory.search.everyday import SMALL_TALK
from heimdall.memory.search.lexicon import STOP_WORDS
from heimdall.memory.threads import Turn

_MOST_OTHERS = 5
_LEAST_SUBJECT_WORDS = 2
# Shares of a thread's room.
_TASK, _LATER, _ENDING = 0.25, 0.11, 0.3
_FULL_CHARS, _SHORT_CHARS = 1400, 330
# Far more than is shown of either end. Masking all of a long paste would be slow.
_END_CHARS = 3000


class Thread(Record):
    session: str
    host: str  # empty if that is not known
    last_time: str
    is_open: bool
    turns: list[Turn]
    files: list[str]  # the last written first
    checkout: str  # empty for the new session's own

    @property
    def did_something(self) -> bool:
        """A session that only said hello did not."""
        return bool(self.files) or any(_subject_words(turn.request) for turn in self.turns)


def own_thread(own: Thread, others: list[Thread], room: int) -> str:
    at_work = others_threads(others, room // 4, in_full=False)
    text = _in_full("## This session before it was compacted", own, min(room - len(at_work), 2 * _FULL_CHARS) - 1)
    return f"{text}\n{at_work}".strip()


def others_threads(threads: list[Thread], room: int, in_full: bool = True) -> str:
    """The latest is told in full, and so is the last that has ended."""
    whole = [one for place, one in enumerate(threads) if in_full and not (place and one.is_open)]
    rest = [one for one in threads if one not in whole]
    shown = rest[: min(_MOST_OTHERS, max(room // (2 if whole else 1) // _SHORT_CHARS, 1))]
    lines = ["## Other sessions at work now", *map(_in_short, shown)] if rest else []
    lines += [f"- And {len(rest) - len(shown)} more."] if len(rest) > len(shown) else []
    each = min((room - sum(len(line) + 1 for line in lines)) // max(len(whole), 1) - 1, _FULL_CHARS)
    titles = {True: "## Another session, still open", False: "## The last session"}
    return "\n".join([*(_in_full(titles[one.is_open], one, each) for one in whole), *lines])


def _in_full(title: str, thread: Thread, room: int) -> str:
    task, *later = _requests(thread.turns)
    lines = [f"{title} ({_about(thread)})", f"- Asked: {_gist(task, int(room * _TASK))}"]
    lines += [f"- Then: {_gist(request, int(room * _LATER))}" for request in later]
    reply = next((turn.response for turn in reversed(thread.turns) if turn.response.strip()), "")
    if thread.turns[-1].response.strip():
        lines.append(f"- Last reply: {_gist(reply, int(room * _ENDING))}")
    else:
        lines += [f"- An earlier reply: {_gist(reply, int(room * _LATER))}"] if reply else []
        lines.append("- No reply to the last prompt yet." if thread.is_open else "- It stopped before its reply.")
    if thread.files:
        lines.append(f"- Changed: {_listed(thread.files, room - sum(len(line) + 1 for line in lines) - 12)}")
    return shorten("\n".join(lines), room)


def _in_short(thread: Thread) -> str:
    requests = _requests(thread.turns)
    task = next(filter(_has_a_subject, reversed(requests)), requests[0])
    files = f" Changed: {_listed(thread.files, _SHORT_CHARS // 3)}" if thread.files else ""
    return shorten(f"- ({_about(thread)}) Asked: {_gist(task, _SHORT_CHARS * 2 // 5)}{files}", _SHORT_CHARS)


def _about(thread: Thread) -> str:
    age_days = clock.age_days(thread.last_time)
    when = f"{format_duration(age_days * 86400)} ago" if age_days < 2 else printable(thread.last_time[:10])
    return ", ".join(filter(None, (thread.host, when, thread.checkout and f"in {_gist(thread.checkout, 80)}")))


def _requests(turns: list[Turn]) -> list[str]:
    """The task, which "hi" and "ok, go on" are not, and the latest two that followed it."""
    requests = list(dict.fromkeys(turn.request for turn in turns if turn.request))
    telling = list(filter(_has_a_subject, requests)) or requests
    return list(dict.fromkeys((telling[0], *list(dict.fromkeys((*telling[1:], requests[-1])))[-2:])))


def _subject_words(request: str) -> list[str]:
    words = ["".join(filter(str.isalnum, word)) for word in request[:400].lower().split()]
    return [word for word in words if word and word not in STOP_WORDS and word not in SMALL_TALK]


def _has_a_subject(request: str) -> bool:
    subject = _subject_words(request)
    # Some scripts put no spaces between words.
    return len(subject) >= _LEAST_SUBJECT_WORDS or any(len(word) > 5 and not word.isascii() for word in subject)


def _gist(text: str, width: int) -> str:
    """One line. A long text says what it is about at its start, and what is left to do at its end."""
    line = printable(" ".join(mask_secrets(both_ends(text, _END_CHARS)).split()))
    half = max(width - 5, 0) // 2
    return line if len(line) <= width else f"{line[:half]} ... {line[len(line) - half :]}"


def _listed(files: list[str], room: int) -> str:
    names: list[str] = []
    for file in files:
        name = _gist(file, 120)
        if (room := room - len(name) - 2) < len(" and 1000 more") and names:
            break
        names.append(name)
    return ", ".join(names) + (f" and {len(files) - len(names)} more" if len(files) > len(names) else "")
