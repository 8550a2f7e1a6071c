"""The key under which a rule is kept: a repeat or a reversal takes the earlier rule's, and any other has its own."""

import re
from collections.abc import Mapping
from functools import lru_cache
from itertools import count

from heimdall.base.record import Record
from heimdall.base.text import word_set
from heimdall.memory.learning import grammar, scope
from heimdall.memory.learning.forms import FILLER
from heimdall.memory.learning.wording import respelled

_MOST_KEY_WORDS = 5
_LONGEST_KEY = 60
_AGAINST = re.compile(
    r"\b(?:never|not|no|don't|doesn't|shouldn't|mustn't|avoid|stop|quit|hate|dislike|can't stand|refrain)\b"
)
_REASON = re.compile(
    r"(?:,? (?:because|since|so that)|, (?:as it|it's|it|they're|they|i|we|that's|\S+ (?:is|are)))\b.*"
)
_REMEDY = re.compile(r"[,;]? (?:and |just |always )?use (?=\S+(?: instead)?$)")
_RIVAL = re.compile(r",? (?:instead of|rather than|(?:and |but )?(?:not|never)) ")
_PREFERRED_TO = re.compile(r"(?<=\w) (?:over|than|to) ")
_WHERE = re.compile(r" (?=(?:for|in|on|when|whenever) )")
_FRONTED = re.compile(r"((?:for|in|on|when|whenever|before|after|if) .+?)(?:[,:] | (?=always |never |don't ))(.+)")
# Before a preposition or alone, "any" is the type.
_DETERMINER = re.compile(r"\b(?:make sure|any(?! (?:in|for|as|on|types?)\b)) ")
_FILLERS = (
    grammar.DEFINITE
    | grammar.INDEFINITE
    | grammar.FORMS_OF_BE
    | word_set(
        "always never not no don't doesn't do does shouldn't mustn't avoid stop quit hate dislike can't stand refrain "
        "prefer rather like want use uses using i i'd we you should must would please ever again more longer all "
        "that of to for in on here just really let's can could remember actually have stick with add adding "
        "write writing when whenever straight directly instead"
    )
)
# Only one of each group can be the choice in one place.
_RIVALS = {
    choice: subject
    for subject, choices in {
        "indentation": "tabs spaces",
        "quotes": "single-quotes double-quotes",
        "package-manager": "npm pnpm yarn",
        "spelling": "british-spelling american-spelling british-english american-english",
    }.items()
    for choice in choices.split()
}
_ONE_TOOL_JOBS = ("indentation", "formatting", "installs")
_LIMIT = re.compile(
    r"\b(under|below|most|max|maximum|within|at) (?:\d+|two|three|four|five|six|eight|ten|twelve|fifteen|twenty"
    r"|fifty)(?= \w)"
)


class _Stance(Record):
    name: str
    # Each is a subject with its place, without inflection.
    wanted: frozenset[str]
    refused: frozenset[str]
    # A question that has one answer at a time.
    settles: str = ""


class Rulebook:
    """Learned rules by key, with an index of what each is about."""

    def __init__(self, rules: Mapping[str, str]) -> None:
        self._stances: dict[str, _Stance] = {}
        self._keys: dict[str, dict[str, None]] = {}
        for key, rule in rules.items():
            self.enter(key, rule)

    def enter(self, key: str, rule: str) -> None:
        stance = self._stances[key] = _stance(rule)
        for subject in _subjects(stance):
            self._keys.setdefault(subject, {})[key] = None

    def keys_for(self, rule: str) -> list[str]:
        """Those of the rules that it replaces, or else a free one."""
        new = _stance(rule)
        related = {key: None for subject in _subjects(new) for key in self._keys.get(subject, ())}
        if replaced := [key for key in related if _replaces(new, self._stances[key])]:
            return replaced
        key = name = new.name or "rule"
        numbers = count(2)
        while key in self._stances:
            key = f"{name}-{next(numbers)}"
        return [key]


def _subjects(stance: _Stance) -> list[str]:
    return sorted((stance.wanted | stance.refused | {stance.settles}) - {""})


def _replaces(new: _Stance, old: _Stance) -> bool:
    names_one_rival_at_most = bool(new.wanted) and not (new.refused and old.refused)
    is_repeat = new.wanted == old.wanted and (new.refused == old.refused or names_one_rival_at_most)
    is_reversal = new.wanted & old.refused or new.refused & old.wanted
    return bool(is_repeat or is_reversal or (new.settles and new.settles == old.settles))


@lru_cache(maxsize=4096)
def _stance(rule: str) -> _Stance:
    text = _statement(rule)
    is_choice = bool(re.search(r"\b(?:prefer|rather)\b(?! to )", text))
    first, *others = _RIVAL.split(text, maxsplit=1)
    if not others and is_choice:
        first, *others = _PREFERRED_TO.split(text, maxsplit=1)
    # "Do not" and "should never" negate, and offer no rival.
    if others and (not _terms(first) or _AGAINST.search(first) or first.rpartition(" ")[2] in grammar.AUXILIARIES):
        first, others = text, []
    sides = [_WHERE.split(side, maxsplit=1) for side in (first, *others)]
    place = [term for side in sides for where in side[1:] for term in _terms(where)]
    chosen, *rejected = (_terms(side[0]) for side in sides)
    subjects = [" ".join(map(_root, terms + place)) or text for terms in (chosen, *rejected)]
    name = _name(chosen, place)
    if _AGAINST.search(re.split(r",| (?:if|unless|that|which|when|i) ", first.removeprefix("i "), maxsplit=1)[0]):
        return _Stance(name, frozenset(), frozenset(subjects))
    return _Stance(name, frozenset(subjects[:1]), frozenset(subjects[1:]), _question(text, chosen, place))


def _name(chosen: list[str], place: list[str]) -> str:
    """A key outlives a change of mind, so it names the question where that is known."""
    if " ".join(place) in _ONE_TOOL_JOBS and len(chosen) == 1 and chosen[0] not in _RIVALS:
        return place[0]
    subject = _rivalry(chosen)
    terms = dict.fromkeys([subject, *place] if subject else chosen + place)
    return re.sub(r"[^\w.+#@/=]+", "-", "-".join(list(terms)[:_MOST_KEY_WORDS])).strip("-")[:_LONGEST_KEY]


def _rivalry(chosen: list[str]) -> str:
    return _RIVALS.get("-".join(term for term in chosen if not term.isdigit()), "")


def _statement(rule: str) -> str:
    """Without the words that only say that it lasts, and with its condition last."""
    text = FILLER.sub("", " ".join(map(respelled, rule[:600].split())), count=1)
    announced = scope.ANNOUNCEMENT.match(text)
    text = text[announced.end() if announced else 0 :].replace("write to ", "write-to ")
    text = re.sub(r"\b(?:under|in) no circumstances?", "never", text)
    for marker in (scope.LASTING, scope.IN_THE_PROJECT, scope.USUALLY):
        text = marker.sub("", text)
    text = " ".join(text.split()).strip(" ,.")
    fronted = _FRONTED.fullmatch(text)
    main = _REASON.sub("", fronted[2] if fronted else text)
    # "Never use X, use Y" is "use Y, not X".
    ban, *remedy = _REMEDY.split(main, maxsplit=1)
    if remedy and _AGAINST.match(ban) and _terms(ban):
        main = f"{remedy[0]}, not {ban}"
    return f"{main} {fronted[1]}" if fronted else main


def _terms(text: str) -> list[str]:
    said = (token.strip("`\"'\u201c\u201d,;:()").rstrip(".") for token in _DETERMINER.sub("", text).split())
    return [word for word in said if word and word not in _FILLERS]


def _root(word: str) -> str:
    """Only inflection goes: a stemmer would make "generics" and "generators" one subject."""
    return re.sub(r"(?<=[a-z]{2})(?:([a-z])\1?(?:ing|es|e|s)|([a-z])\2)$", r"\1\2", word)


def _question(text: str, chosen: list[str], place: list[str]) -> str:
    where = " ".join(place)
    if subject := _rivalry(chosen):
        return f"?{subject} {'' if where == subject else where}".strip()
    if where in _ONE_TOOL_JOBS and len(chosen) == 1:
        return f"?{where}"
    unlimited, limits = _LIMIT.subn(r"\1", text)
    return "?" + " ".join(map(_root, _terms(unlimited))) if limits else ""
