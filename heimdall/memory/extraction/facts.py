"""Turning the statements of a text into edges."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise

from heimdall.base.record import Record
from heimdall.base.text import word_set
from heimdall.memory.extraction import lexicon, names, verbs
from heimdall.memory.extraction.clauses import Clauses, Context, Edge
from heimdall.memory.extraction.prose import sentences
from heimdall.memory.extraction.tokens import Token, is_negation, is_question, tokenize

_CONDITIONS = word_set("if unless whether")
_DOUBTS = word_set("maybe perhaps probably guess think iirc afaik supposedly allegedly")
_DENIALS = word_set("false untrue wrong incorrect myth outdated")
_LABELS = lexicon.TENTATIVE_HEADINGS | _DENIALS
_TENTATIVE = lexicon.HEDGES | _LABELS
_NO_CONTEXT = Context()


class Fact(Record):
    source: str
    source_type: str
    predicate: str
    target: str
    target_type: str


def extract_facts(text: str) -> list[Fact]:
    """Each edge that the text asserts, once, in the order of the text."""
    facts: dict[tuple[str, str, str], Fact] = {}
    by_head: dict[str, names.Phrase] = {}
    for first, predicate, second in _edges(text):
        source, target = _in_full(first, by_head), _in_full(second, by_head)
        if _is_credible(source, target):
            key = source.name.casefold(), predicate, target.name.casefold()
            source_type, target_type = names.entity_type(source.name), names.entity_type(target.name)
            facts.setdefault(key, Fact(source.name, source_type, predicate, target.name, target_type))
    return list(facts.values())


def _in_full(phrase: names.Phrase, by_head: dict[str, names.Phrase]) -> names.Phrase:
    """After "Antigravity CLI", "the CLI" is the same thing. `by_head` remembers names by their last word."""
    modifiers, _, head = phrase.name.lower().rpartition(" ")
    if modifiers and phrase.grade >= names.PART and head in lexicon.COMPONENTS:
        by_head[head] = phrase
    return by_head.get(head, phrase) if not modifiers and phrase.determiner == "the" else phrase


def _is_credible(source: names.Phrase, target: names.Phrase) -> bool:
    weaker, stronger = sorted((source.grade, target.grade))
    if source.name.casefold() == target.name.casefold():
        return False
    if weaker != names.PLAIN:
        return weaker > names.PLAIN
    # "checkout depends on payments" is how people write of services.
    is_shorthand = all(name.islower() and " " not in name and not article for name, _, _, article in (source, target))
    return stronger == names.PROPER or is_shorthand


def _edges(text: str) -> Iterator[Edge]:
    context = _NO_CONTEXT
    # Most statements have no cue. One is read only if the next may refer to its subject.
    unread: list[Token] = []
    for statement in _statements(text):
        if not _has_cue(statement):
            context, unread = context if statement else _NO_CONTEXT, statement
            continue
        for tokens in filter(None, (unread, statement)):
            clauses = Clauses(_before_hedge(tokens), context)
            yield from clauses.edges()
            context = clauses.context()
        unread = []


def _has_cue(tokens: list[Token]) -> bool:
    return not verbs.CUES.isdisjoint(word for _, word in tokens)


@lru_cache(maxsize=1)
def _read_lead_in(text: str) -> tuple[bool, list[Token]]:
    """Whether the list under `text` is tentative, and the "script requires" that each of its items completes."""
    tokens = tokenize(text)
    is_tentative = is_question(tokens) or any(word in _TENTATIVE or is_negation(word) for _, word in tokens)
    opening = [token for token in tokens if token.word not in (":", "the", "following", "these")]
    return is_tentative, opening if _has_cue(opening[-2:]) else []


def _statements(text: str) -> Iterator[list[Token]]:
    """The parts of each sentence between semicolons. A question, a plan or a gap is an empty one."""
    for sentence in sentences(text):
        is_tentative, opening = _read_lead_in(sentence.lead_in)
        tokens = [] if is_tentative else tokenize(sentence.text)
        if opening and tokens and not _has_cue(tokens):
            tokens = opening + tokens
        semicolons = [index for index, (_, word) in enumerate(tokens) if word == ";"]
        for start, end in pairwise([-1, *semicolons, len(tokens)]):
            part = tokens[start + 1 : end]
            yield [] if is_question(part) else part


def _before_hedge(tokens: list[Token]) -> list[Token]:
    # A capital in mid-sentence makes a name, as in "IntelliJ Idea".
    words = [
        "" if index and text.istitle() and word in lexicon.HEDGES else word for index, (text, word) in enumerate(tokens)
    ]
    clause_start = 0
    for index, word in enumerate(words):
        before, after = words[max(index - 2, clause_start) : index], words[index + 1 : index + 4]
        if _hedges_whole_clause(word, before, after):
            return tokens[:clause_start]
        if _hedges_the_rest(word, before, after):
            return tokens[:index]
        if word in ("but", "so", "-") or (word == "and" and before[-1:] == [","]):
            clause_start = index + 1
    return tokens


def _hedges_whole_clause(word: str, before: list[str], after: list[str]) -> bool:
    """A condition, an afterthought ("..., I think") or a denial ("... is false")."""
    if word == "when":
        return before[-1:] in (["only"], ["except"])
    if word in _DENIALS:
        return before[-1:] in (["is"], ["was"], [":"]) and len(after) < 2
    return word in _CONDITIONS or (word in _DOUBTS and len(after) < 3)


def _hedges_the_rest(word: str, before: list[str], after: list[str]) -> bool:
    if word in ("check", "confirm", "say", "without"):
        return not before
    if word in _LABELS and (":" in after[:2] or (word == "future" and "in" in before)):
        return True
    return word in lexicon.HEDGES or word in ("sure", "none", "neither") or (is_negation(word) and "that" in after)
