"""Reading standing instructions out of a user's request."""

from __future__ import annotations

import re
from collections.abc import Iterator

from heimdall.memory.extraction import lexicon
from heimdall.memory.extraction.prose import sentences

LONGEST_PREFERENCE = 300
_MOST_KEY_WORDS = 6

_OPENING = (
    r"(?:(?:please|pls|also|and|but|so|ok|okay|oh|btw|just|from now on|going forward|in (?:the )?future|remember to"
    r"|make sure (?:to|you)|be sure to|try to|i (?:want|need|would like) you to|i'd like you to|(?:can|could) you"
    r"|(?:you|we) (?:should|must)|let's),? ){0,4}"
)
_INSTRUCTION = re.compile(
    rf"(?P<opening>{_OPENING})"
    r"(?P<speaker>(?:i|we)(?:'d| would)? (?:(?:really|strongly|much|generally|usually|do) )?)?"
    r"(?P<cue>always prefer|always avoid|always|prefer|never(?: ever)?|avoid|(?:do not|don't) ever|(?:do not|don't)"
    r"(?= use )|stop(?= using )|use) (?P<rest>.+)",
    re.IGNORECASE,
)
_STANDING = re.compile(r"from now on|going forward|in (?:the )?future|by default", re.IGNORECASE)
_PASSING = re.compile(
    r"\b(?:for now|this time|right now|today|here|yet|for this (?:one|task|pr|change))\b", re.IGNORECASE
)
_CLAUSE_BREAK = re.compile(
    r"; | [-\u2013\u2014] |(?:[,:] (?:and |but )?| (?:and|but) )(?=(?:please |i |we )?(?:always|never|prefer|avoid) )",
    re.IGNORECASE,
)
_REASON = re.compile(
    r",? (?:because|since|so that|as it|it's|it is|they're|they are|please$|thanks$)\b.*", re.IGNORECASE
)
_RIVAL = re.compile(r",? (?:over|instead of|rather than|not) ")
_SCOPE = re.compile(r"(?:for|in|on|when|while) ", re.IGNORECASE)
_WORD = re.compile(r"[\w@.+#/-]*[\w+#]")
# After "never" or "always", these tell of the past or of the speaker.
_NOT_ORDERS = lexicon.words(
    "mind seen saw heard been had got knew known thought understood did done was were again before once the a an "
    "this that it too so in on at to with gonna felt found ran went made said took came meant told tried "
    "happy glad good nice true false"
)
_FILLERS = lexicon.DEFINITE | lexicon.INDEFINITE | lexicon.words("use using to any of please ever that you")
_VAGUE = lexicon.PRONOUNS | lexicon.words("this these those do doing not one first second latter former option way")
# Only one answer holds at a time for each of these, so it is the subject of the statement that gives one.
_PURPOSES = lexicon.words(
    "indentation formatting linting logging testing packaging styling bundling deployment deployments installs "
    "dependencies"
)
_EITHER_OR = {"tabs": "indentation", "spaces": "indentation", "single-quotes": "quotes", "double-quotes": "quotes"}


def extract_preferences(text: str) -> list[tuple[str, str]]:
    """A key and the instruction in the user's words. Statements on one subject share a key, and the last wins."""
    preferences = {}
    for scope, clause in _clauses(text):
        match = _INSTRUCTION.fullmatch(clause)
        if match and _is_standing_order(match) and (key := _key(match["cue"].lower(), match["rest"], scope)):
            instruction = f"{match['cue'].lower()} {match['rest']}"
            preferences[key] = f"{instruction} ({scope})" if scope else instruction
    return list(preferences.items())


def _clauses(text: str) -> Iterator[tuple[str, str]]:
    """Each clause, and the "in tests" or "for Python" that opens its sentence."""
    for sentence in sentences(text):
        line = " ".join(sentence.text.replace("**", "").split())
        is_request = line.lower().startswith(("can you ", "could you "))
        if len(line) > LONGEST_PREFERENCE or (line.endswith("?") and not is_request):
            continue
        clauses = _split_outside_quotes(line.rstrip(".!?"))
        first = clauses[0].lower().split()
        if len(clauses) > 1 and first[:1] in (["if"], ["suppose"], ["unless"]):
            continue
        scope = clauses[0][0].lower() + clauses[0][1:] if len(clauses) > 1 and _SCOPE.match(clauses[0]) else ""
        scope = "" if _STANDING.search(scope) else scope
        for before, clause in zip(["", *clauses], clauses, strict=False):
            if not _lends_subject(line, before, clause):
                yield scope, clause


def _split_outside_quotes(line: str) -> list[str]:
    clauses, start = [], 0
    for match in _CLAUSE_BREAK.finditer(line):
        if not any(line.count(quote, 0, match.start()) % 2 for quote in '`"'):
            clauses.append(line[start : match.start()])
            start = match.end()
    return [*clauses, line[start:]]


def _lends_subject(line: str, before: str, clause: str) -> bool:
    """In "they retry and never give up" the second verb has the subject of the first, so it gives no order."""
    first = before.lower().partition(" ")[0]
    has_subject = first in lexicon.PRONOUNS | lexicon.DEFINITE | lexicon.POINTERS and not _INSTRUCTION.fullmatch(before)
    is_joined = f"and {clause}" in line or f"but {clause}" in line
    return has_subject and is_joined and not clause.lower().startswith(("i ", "we ", "please "))


def _is_standing_order(match: re.Match[str]) -> bool:
    cue, rest = match["cue"].lower(), match["rest"]
    verb = rest.split()[0].lower().rstrip(",")
    if _PASSING.search(rest):
        return False
    if cue == "use":
        return bool(_STANDING.search(match[0]))
    if cue.endswith(("prefer", "avoid")):
        return True
    if match["speaker"]:  # "We never use ORMs" is a rule; "I always get this error" is a complaint.
        return verb in ("use", "want") and cue.startswith(("always", "never"))
    is_inflected = verb.endswith(("ed", "s", "ing")) and not verb.endswith(("ss", "eed", "embed", "focus", "ping"))
    return cue == "stop" or not (is_inflected or verb in _NOT_ORDERS)


def _key(cue: str, rest: str, scope: str) -> str:
    """The subject without the verdict, so that "never use X" replaces "always use X"."""
    rest = _STANDING.sub("", _REASON.sub("", rest)).lower()
    if cue.endswith("prefer") and not rest.startswith("to ") and not _RIVAL.search(rest):
        rest = rest.replace(" to ", " over ", 1)
    choice, _, purpose = rest.partition(" for ")
    sides = [_slug(side) for side in _RIVAL.split(choice, maxsplit=1)]
    if not sides[0] or _VAGUE.issuperset(sides[0].split("-")):
        return ""
    purpose = _slug(purpose) or _slug(scope.lower().partition(" ")[2])
    is_choice = cue in ("always", "prefer", "always prefer", "use")
    if sides[0] in _EITHER_OR:
        subject = _EITHER_OR[sides[0]]
        return subject if purpose in ("", subject) else f"{subject}-for-{purpose}"
    if is_choice and purpose in _PURPOSES:
        return purpose
    subject = "-or-".join(sorted(filter(None, sides))) if cue.endswith("prefer") else sides[0]
    return f"{subject}-for-{purpose}" if purpose and purpose not in _PURPOSES else subject


def _slug(text: str) -> str:
    return "-".join([word for word in _WORD.findall(text) if word not in _FILLERS][:_MOST_KEY_WORDS])
