"""Cutting a prompt into clauses, so that a rule comes apart from the request beside it, with or without punctuation."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise

from heimdall.base.record import Record
from heimdall.memory.learning import grammar, scope
from heimdall.memory.learning.forms import without_filler
from heimdall.memory.learning.marks import LINE_CLOSERS, LIST_MARKER, SENTENCE_END, WRAPPED_WIDTH
from heimdall.memory.learning.vocabulary import TASK_VERBS, VERBS
from heimdall.memory.learning.wording import respelled

# Stands for each quoted word, which may be a rule's subject but never its cue.
QUOTED = "_"
_LONGEST_SENTENCE = 600
_QUOTATION = re.compile(r"`[^`]+`|\"[^\"]+\"|\u201c[^\u201c\u201d]+\u201d|(?<!\S)'[^']+'(?!\w)")
_EMPHASIS = re.compile(r"\*\*(\w[^*]*)\*\*")
_OPEN_ENDED = grammar.PREPOSITIONS | grammar.CONJUNCTIONS | grammar.DEFINITE | grammar.INDEFINITE | grammar.MODALS

_TASK = "|".join(sorted(TASK_VERBS))
_VERB = "|".join(sorted(VERBS))
_DECLARING = (
    r"from\snow\son|from\shere\son|going\sforward|moving\sforward|in\s(?:the\s)?future|for\sfuture"
    r"|as\sa\s(?:general\s)?rule|next\stime"
)
_CUE = (
    rf"(?:please\s)?(?:(?:always|never|don't|do\snot)\s(?:ever\s)?(?:{_VERB})\b|avoid\s|(?:i|we)\s(?:always|never"
    rf"|prefer|use)\b)"
)
_REQUEST = (
    rf"(?:(?:can|could|would)\syou\s(?!always|never)|(?:please\s)?(?:{_TASK}|run|show|tell|check|try|do|commit|push)\s)"
)
# Each matches at the space before a clause.
_NEW_TOPIC = re.compile(
    rf"""(?<!\ i)(?<!\ we)(?<!\ you)(?<!\ should)(?<!\ must)(?<!\ it)
    \ (?:(?:oh\ )?(?:and\ )?(?:btw|by\ the\ way|ps|fyi|one\ more\ thing|anyway)\b | oh\ and\b
      | (?:and\ )?also,?\ (?={_CUE}|{_DECLARING}|stop\ |no\ more\ |remember|whenever|can\ you)
      | (?:and|but)\ (?:please\ )?(?:{_DECLARING}|remember|in\ general|whenever\ you|every\ time\ you)\b(?!\W*$)
      | (?:(?:ok|okay|so|and|but)\ )?(?:(?<!from\ )(?<!for\ )(?<!right\ )now|for\ now),?\ (?:just\ )?(?={_REQUEST})
      | (?:that's|that\ is|this\ is|thats)\ (?:a|the|our|my)\ (?:\w+\ )?(?:rule|convention|policy)
      | (?:and\ )?just\ so\ you\ know | (?:ok|okay)\ (?=(?:can|could)\ you)
      | remember\ (?:that|this)\W*$ )
    | (?<=[;,])\ (?=(?:so\ |and\ )?(?:can|could)\ you\ (?!always|never))""",
    re.VERBOSE,
)
_NEXT_CLAUSE = re.compile(
    rf"""(?<=;)\  | \ [-\u2013\u2014]+\ | (?<=,)\ (?!never\ \S+(?:,|\W*$))(?:(?:and|but|so)\ )?
        (?={_CUE}|stop\ \w+ing|we\ )
    | \ (?:and|but|so)\ (?=(?:please\ )?(?:(?:always|never)\ (?:{_VERB})|avoid|don't\ ever|stop\ \w+ing)\b|we\ )
    | (?<=,)\ (?:(?:and|so|then|but)\ )?(?=(?:please\ )?(?:{_TASK}|run)\ (?:the|this|that|these|it|my|an?)\b)
    | \ (?:and|so|then)\ (?=(?:fix|refactor|implement|finish|rename|redo|revert)\ (?:the|this|that|it)\b
        (?!.*\ (?:before|after|when)\ ))
    | (?<=,)\ (?:(?:and|so|then)\ )?(?=(?:{_TASK})\ [^,]*\ now\W*$)
    | (?<=,)\ (?=(?:and\ |but\ |so\ )?(?:{_DECLARING})\b,?\ \w)""",
    re.VERBOSE,
)
# After a request, a rule may follow with nothing between them.
_RUN_ON = re.compile(rf" (?=(?:{_DECLARING}),? (?:{_VERB}|always|never|don't|no|please|when|all|i want)\b)")
_OPENS_WITH_TASK = re.compile(rf"(?:\w+,? )?(?:can you |please )?(?:{_TASK}) ")
_CONDITION = re.compile(
    r"(?:(?:and|also|but|please),? )?(?:if|when|whenever|before|after|unless|(?:every|each|any) time)\b"
)
# In "say that we rebase and never merge" the second verb gives no order.
_EMBEDS = re.compile(
    r"(?<!remember )(?<!note )(?<!mind )\b(?:that|so|saying) (?:we|they|it|people|users)\b|\b(?:it|they) "
    r"(?:should|must)\b"
)
_BARE_SCOPE = re.compile(r"(?:(?:and|also|but),? )?(?:for|in|on|at the|while|until|during|just for)\b[^,;]*[,;:]?$")


class Clause(Record):
    text: str
    # Respelled, with quoted words hidden.
    plain: str
    # Clauses of one sentence share a number, until the topic changes.
    sentence: int = 0
    is_question: bool = False
    # For a list item, the line that introduced the list, respelled.
    lead_in: str = ""


def clauses(text: str) -> Iterator[Clause]:
    lead_in, number = "", 0
    for line in _lines(text):
        marker = LIST_MARKER.match(line)
        for sentence in SENTENCE_END.split(line[marker.end() if marker else 0 :]):
            if len(sentence) > _LONGEST_SENTENCE or not any(map(str.isalpha, sentence)):
                continue
            sentence = _EMPHASIS.sub(r"\1", sentence)
            tokens, plain = sentence.split(), _plain_tokens(sentence)
            for topic_start, topic_end in _spans(plain, _topic_breaks(" ".join(plain))):
                topic, number = plain[topic_start:topic_end], number + 1
                for start, end in _spans(topic, _clause_breaks(" ".join(topic))):
                    said = " ".join(tokens[topic_start + start : topic_start + end])
                    is_question = "?" in topic[end - 1][-3:]
                    yield Clause(said, " ".join(topic[start:end]).rstrip(".!?,; "), number, is_question, lead_in)
        if not marker and (line.endswith((":", ":**")) or line.startswith("#")):
            lead_in = " ".join(_plain_tokens(line[-200:].strip("#: *"))) + ":"
        elif not marker and len(line) > WRAPPED_WIDTH * 2:
            lead_in = ""


def _lines(text: str) -> Iterator[str]:
    """Lines that only wrap a sentence are joined."""
    held: list[str] = []
    for line in map(str.strip, text.splitlines()):
        if held and not (line and _wraps(held[-1], line)):
            yield " ".join(held)
            held = []
        if line:
            held.append(line)
    if held:
        yield " ".join(held)


def _wraps(before: str, line: str) -> bool:
    if before.endswith(LINE_CLOSERS) or LIST_MARKER.match(line):
        return False
    return (
        before.endswith(",")
        or before.rpartition(" ")[2] in _OPEN_ENDED
        or (len(before) >= WRAPPED_WIDTH and line.partition(" ")[0] in _OPEN_ENDED - {"and", "for", "from", "in"})
    )


def _plain_tokens(sentence: str) -> list[str]:
    hidden = _QUOTATION.sub(lambda found: re.sub(r"\S+", QUOTED, found[0]), sentence)
    return list(map(respelled, hidden.split()))


def _topic_breaks(plain: str) -> list[int]:
    breaks = [found.start() for found in _NEW_TOPIC.finditer(plain)]
    if _OPENS_WITH_TASK.match(plain) and not breaks:
        breaks = [found.start() for found in _RUN_ON.finditer(plain)]
    return [plain.count(" ", 0, place) + 1 for place in breaks]


def _clause_breaks(plain: str) -> Iterator[int]:
    """A condition or a marker stays with all that it governs."""
    start = 0
    for found in _NEXT_CLAUSE.finditer(plain):
        before = plain[start : found.start()]
        announced = scope.ANNOUNCEMENT.match(before + found[0])
        left = scope.LASTING.sub("", before[announced.end() if announced else 0 :]).strip(" ,")
        is_governing = (
            _CONDITION.match(left)
            or _BARE_SCOPE.match(left)
            or without_filler(f"{left}, ") in ("", ", ", "never, ", "always, ")
        )
        is_embedded = _EMBEDS.search(before) and re.search(r"\b(?:and|but)\b", found[0])
        if not (is_governing or is_embedded) or before.endswith(";"):
            start = found.start() + 1
            yield plain.count(" ", 0, start)


def _spans(tokens: list[str], breaks: Iterable[int]) -> list[tuple[int, int]]:
    edges = sorted({0, *breaks, len(tokens)})
    return list(pairwise(edges))
