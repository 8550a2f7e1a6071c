"""What a clause is about: the agent's craft or the product, a kind of thing or one thing. All text is respelled."""

import re

from heimdall.base.text import word_set
from heimdall.memory.learning import grammar, scope
from heimdall.memory.learning import vocabulary as known
from heimdall.memory.learning.forms import Reading
from heimdall.memory.learning.wording import words_of

EMPTY_WORDS = grammar.FUNCTION_WORDS | word_set(
    "use using do doing again ever please first second third last latter former option way redacted see want happen "
    "like make mistake same thing stuff say now forget keep going go try stick"
)
TROUBLE = re.compile(
    r"\b(?:bug|leak|crash(?:es|ing)|fail(?:s|ing|ed)|broken?|keeps \w+ing|hangs|timing out|which is why|that's why"
    r"|the (?:problem|issue|cause)|(?:doesn't|isn't|not) work\w*)\b"
)
AGENT_ACTS = re.compile(r"\b(?:when|before|after|if|while) (?:you(?:'re| are)?|we|(?!\w*thing)\w+ing)\b[^,]*")
_CRAFT = known.CONDUCT | known.STYLE
_ONLY_CONDUCT = known.CONDUCT - known.TWO_SIDED
_POINTS = re.compile(
    r"\b(?:this|these|those|the (?:first|second|third|last|other|old|previous|current|latter|former|above|same))\b"
    r"|^(?:\S+ )?that\b(?! (?:you|we|just|only)\b)|\b(?:in|on|use|of|for|to|with|from|like) that\b|\bthat$|\bnow$"
    r"|\b(?:that|your) (?:one|idea|version|approach|suggestion)\b|\boption \w\b|#\d"
)
_ON_ONE_OCCASION = re.compile(
    r"\byou(?:'re| are|'ve| have| get)? (?:done|finished|ready|a (?:chance|moment|sec|minute)|time|start|begin|finish$"
    r"|continue|proceed|can|could|want|like|need(?! an? \w|.* new )|do(?: anything(?: else)?)?$|go|move on"
    r"|\w+ anything$"
    r"|find|don't|think|agree|see|look|read|check|open)\b|\b(?:it|that|this|them|the|there|these|those)\b"
)
_USES_THE_PRODUCT = re.compile(
    r"\byou (?:click|press|hit|play|tap|scroll|hover|drag|type|select|swipe|resize|refresh|reload|visit|navigate"
    r"|log ?(?:in|out))\b"
)
_BETWEEN_US = re.compile(r"\b(?:me|you|your|you're|yourself|my (?:machine|laptop|approval|sign-off|ok))\b")


def mentions(text: str, vocabulary: frozenset[str]) -> bool:
    return not vocabulary.isdisjoint(words_of(text))


def is_conduct(text: str) -> bool:
    return mentions(text, known.CONDUCT) or bool(_BETWEEN_US.search(text))


def is_only_conduct(text: str) -> bool:
    """By a word that no feature would be described with."""
    return mentions(text, _ONLY_CONDUCT) or bool(_BETWEEN_US.search(text))


def is_craft(text: str) -> bool:
    return mentions(text, _CRAFT) or bool(_BETWEEN_US.search(text))


def is_product(reading: Reading) -> bool:
    said = f"{reading.condition} {reading.content}"
    if (
        is_only_conduct(reading.content)
        or _BETWEEN_US.search(reading.condition)
        or scope.RECURRING.search(reading.condition)
    ):
        return False
    is_style = is_craft(said)
    if reading.verb in known.HANDLING_VERBS and (
        is_style or re.fullmatch(r"use \S+,? (?:not|instead of) \S+", said.strip())
    ):
        return False
    return mentions(said, known.PRODUCT) or (reading.verb in known.RUNTIME_VERBS and not is_style)


def is_generic(text: str) -> bool:
    """The linter is the same one in every task, and the header is not."""
    return all(mentions(found[1], known.CONDUCT) for found in re.finditer(r"\bthe (?=(\S+(?: \S+)?))", text))


def is_vague(reading: Reading) -> bool:
    """It names nothing that a later reader could know: "never do that again"."""
    said = words_of(f"{reading.condition} {reading.core}")
    return not any(word not in EMPTY_WORDS and re.search(r"[^\W\d]", word) for word in said)


def points(reading: Reading) -> bool:
    """At something in the conversation. After a condition, "it" points at what the condition names."""
    has_pronoun = not reading.condition and re.match(r"(?:\S+ )?(?:it|them)\b(?! when)", reading.core)
    is_past = not reading.is_absolute and re.search(r"\byou (?:just|\w+[^e]ed|wrote|made)\b", reading.core)
    return bool(has_pronoun or is_past or _POINTS.search(reading.core))


def comes_again(occasion: str) -> bool:
    """True of "when you write SQL", and not of "when you are done"."""
    return not _ON_ONE_OCCASION.search(occasion)


def waits_for_the_product(reading: Reading) -> bool:
    """A user's login is an event in the product, and a failing test one in the agent's work."""
    condition = reading.condition
    if _USES_THE_PRODUCT.search(condition):
        return True
    if not condition or is_conduct(condition) or scope.RECURRING.search(condition) or AGENT_ACTS.match(condition):
        return False
    if condition.partition(" ")[0] in grammar.PREPOSITIONS - {"before", "after"}:
        is_ours = mentions(condition, known.STYLE) or _BETWEEN_US.search(reading.content)
        return mentions(condition, known.PRODUCT) and not is_ours
    is_doubt = re.search(r"\b(?:something|anything|unclear|ambiguous|choice|doubt)\b", condition)
    return not (is_doubt or re.search(r"\b(?:ask|me)\b", reading.content))
