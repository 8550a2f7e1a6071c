"""Turning the statements of a text into edges."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache

from heimdall.base.record import Record
from heimdall.memory.extraction import lexicon, names, verbs
from heimdall.memory.extraction.clauses import Clauses, Context, Edge
from heimdall.memory.extraction.prose import sentences
from heimdall.memory.extraction.tokens import Token, is_negation, is_question, tokenize

_CONDITIONS = lexicon.words("if unless whether")
_DOUBTS = lexicon.words("maybe perhaps probably guess think iirc afaik supposedly allegedly")
_DENIALS = lexicon.words("false untrue wrong incorrect myth outdated")
_LABELS = lexicon.TENTATIVE_HEADINGS | _DENIALS
_TENTATIVE = lexicon.HEDGES | _LABELS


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
    context = Context()
    for sentence in sentences(text):
        is_tentative, opening = _read_lead_in(sentence.lead_in)
        tokens = [] if is_tentative else tokenize(sentence.text)
        if tokens and verbs.CUES.isdisjoint(token.word for token in tokens):
            tokens = opening + tokens
        for statement in _statements(tokens):
            if statement:
                clauses = Clauses(statement, context)
                yield from clauses.edges()
            context = clauses.context() if statement else Context()


@lru_cache(maxsize=1)
def _read_lead_in(text: str) -> tuple[bool, list[Token]]:
    """Whether the list under `text` is tentative, and the "script requires" that each of its items completes."""
    tokens = tokenize(text)
    is_tentative = is_question(tokens) or any(word in _TENTATIVE or is_negation(word) for _, word in tokens)
    opening = [token for token in tokens if token.word not in (":", "the", "following", "these")]
    return is_tentative, [] if verbs.CUES.isdisjoint(word for _, word in opening[-2:]) else opening


def _statements(tokens: list[Token]) -> Iterator[list[Token]]:
    """Of each part of a sentence, as much as it asserts."""
    start = 0
    for end, token in enumerate([*tokens, Token(";", ";")]):
        if token.word == ";":
            part, start = tokens[start:end], end + 1
            yield [] if is_question(part) else _before_hedge(part)


def _before_hedge(tokens: list[Token]) -> list[Token]:
    """A hedge covers what follows it. A condition or an afterthought ("..., I think") covers its clause too."""
    words = [token.word for token in tokens]
    clause_start = 0
    for index, word in enumerate(words):
        is_afterthought = word in _DOUBTS and index >= len(words) - 3
        is_denial = word in _DENIALS and words[index - 1] in ("is", "was", ":") and index >= len(words) - 2
        is_condition = word in _CONDITIONS or (word == "when" and words[index - 1] in ("only", "except"))
        if is_condition or is_afterthought or is_denial:
            return tokens[:clause_start]
        is_order = word == "sure" or (word in ("check", "confirm", "say") and index == clause_start)
        is_label = word in _LABELS and ":" in words[index + 1 : index + 3]
        denies_rest = word in ("none", "neither") or (is_negation(word) and "that" in words[index + 1 : index + 4])
        if (
            is_order
            or is_label
            or denies_rest
            or (word in lexicon.HEDGES and not (index and tokens[index].text.istitle()))
        ):
            return tokens[:index]
        if word in ("but", "so", "-") or (word == "and" and words[index - 1] == ","):
            clause_start = index + 1
    return tokens
