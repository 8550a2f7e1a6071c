"""Reading standing instructions out of a user's request."""

import re
from collections.abc import Iterator

from heimdall.memory.extraction import lexicon
from heimdall.memory.extraction.prose import sentences

_LONGEST_PREFERENCE = 300
_MOST_KEY_WORDS = 10

_OPENING = (
    r"(?:(?:please|pls|also|and|but|so|ok|okay|oh|btw|just|actually|personally|generally|in general|from now on"
    r"|going forward|in (?:the )?future|remember(?: to| that)?|note that|keep in mind that"
    r"|make sure (?:to|you)|be sure to|try to|i (?:want|need|would like) you to|i'd like you to|(?:can|could) you"
    r"|(?:you|we) (?:should|must)|let's),? ){0,4}"
)
_INSTRUCTION = re.compile(
    _OPENING + r"(?P<speaker>(?:i|we)(?:'d| would)? (?:(?:really|strongly|much|generally|usually|do) )?)?"
    r"(?P<cue>my preference is(?: for)?|(?<=d )rather|always prefer|always avoid|always|prefer|never(?: ever)?|avoid"
    r"|(?:do not|don't) ever|(?:do not|don't)(?= use )|stop(?= using )|use) (?P<rest>.+)",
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
_EVERYWHERE = re.compile(r"\b(?:in|for|on) (?:this|our|the|my) (?:repo|repository|project|codebase)\b", re.IGNORECASE)
_RIVAL = re.compile(r",? (?:over|instead of|rather than|not) ")
_SCOPE = re.compile(r"(?:for|in|on|when|while) ", re.IGNORECASE)
_BARE_SCOPE = re.compile(
    r"^((?:for|in|when)(?: (?!(?:i|we|you|they) )\w+){1,3})(?= (?:always|never) use )", re.IGNORECASE
)
_WORD = re.compile(r"[\w@.+#/-]*[\w+#]")
# After "never" or "always", these tell of the past or of the speaker.
_NOT_ORDERS = (lexicon.FUNCTION_WORDS - {"be", "do", "have"}) | lexicon.words(
    "mind seen saw heard knew known thought understood done again once too gonna felt found ran went made said took "
    "came meant told want happy glad good great nice fun full ready calm true false"
)
_FILLERS = lexicon.DEFINITE | lexicon.INDEFINITE | lexicon.words("use using to any of please ever that you again")
_VAGUE = lexicon.PRONOUNS | lexicon.words(
    "this these those do doing not one first second latter former option way redacted"
)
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
        if not match:
            continue
        cue, rest = match["cue"].lower(), match["rest"]
        if cue == "rather":
            cue, rest = "prefer", "to " + rest.replace(" than ", " rather than ", 1)
        elif cue.startswith("my "):
            cue = "prefer"
        is_standing = not _PASSING.search(rest) and (cue != "use" or _STANDING.search(clause))
        if is_standing and _is_order(cue, rest, bool(match["speaker"])) and (key := _key(cue, rest, scope)):
            instruction = f"{cue} {rest}"
            preferences[key] = f"{instruction} ({scope})" if scope else instruction
    return list(preferences.items())


def _clauses(text: str) -> Iterator[tuple[str, str]]:
    """Each clause, and the "in tests" or "for Python" that opens its sentence."""
    for sentence in sentences(text):
        line = " ".join(sentence.text.replace("**", "").split())
        is_request = line.lower().startswith(("can you ", "could you "))
        if len(line) > _LONGEST_PREFERENCE or (line.endswith("?") and not is_request):
            continue
        line = _BARE_SCOPE.sub(r"\1,", line, count=1)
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


def _is_order(cue: str, rest: str, of_speaker: bool) -> bool:
    verb = rest.split()[0].lower().rstrip(",")
    if cue.endswith(("prefer", "avoid", "use")):
        return True
    if of_speaker:  # "We never use ORMs" is a rule; "I always get this error" is a complaint.
        return verb in ("use", "want") and cue.startswith(("always", "never"))
    is_inflected = verb.endswith(("ed", "s", "ing")) and not verb.endswith(("ss", "eed", "embed", "focus", "ping"))
    return cue == "stop" or not (is_inflected or verb in _NOT_ORDERS)


def _key(cue: str, rest: str, scope: str) -> str:
    """The subject without the verdict, so that "never use X" replaces "always use X"."""
    rest = _EVERYWHERE.sub("", _STANDING.sub("", _REASON.sub("", rest))).lower()
    scope = _EVERYWHERE.sub("", scope)
    if cue.endswith("prefer") and not rest.startswith("to ") and not _RIVAL.search(rest):
        rest = rest.replace(" to ", " over ", 1)
    choice, _, purpose = rest.partition(" for ")
    sides = [_slug(side) for side in _RIVAL.split(choice, maxsplit=1)]
    if not any(map(str.isalpha, sides[0])) or _VAGUE.issuperset(sides[0].split("-")):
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
