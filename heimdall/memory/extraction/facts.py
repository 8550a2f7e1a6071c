"""Turning the statements of a text into edges."""

from __future__ import annotations

from collections.abc import Iterator

from heimdall.base.record import Record
from heimdall.memory.extraction import lexicon, names, verbs
from heimdall.memory.extraction.clauses import Clauses, Edge
from heimdall.memory.extraction.prose import sentences
from heimdall.memory.extraction.tokens import Token, is_negation, is_question, tokenize

_CONDITIONS = lexicon.words("if unless whether")
_DOUBTS = lexicon.words("maybe perhaps probably guess think iirc afaik supposedly allegedly")
_DENIALS = lexicon.words("false untrue wrong incorrect myth outdated")


class Fact(Record):
    source: str
    source_type: str
    predicate: str
    target: str
    target_type: str


def extract_facts(text: str) -> list[Fact]:
    """Each edge that the text asserts, once, in the order of the text."""
    facts: dict[tuple[str, str, str], Fact] = {}
    for source, predicate, target in _edges(text):
        if _is_credible(source, target):
            key = source.name.casefold(), predicate, target.name.casefold()
            source_type, target_type = names.entity_type(source.name), names.entity_type(target.name)
            facts.setdefault(key, Fact(source.name, source_type, predicate, target.name, target_type))
    return list(facts.values())


def _is_credible(source: names.Phrase, target: names.Phrase) -> bool:
    weaker, stronger = sorted((source.grade, target.grade))
    if source.name.casefold() == target.name.casefold():
        return False
    return weaker >= names.PART or (weaker == names.PLAIN and stronger == names.PROPER)


def _edges(text: str) -> Iterator[Edge]:
    previous: list[Edge] = []
    for sentence in sentences(text):
        tokens, lead_in = tokenize(sentence.text), tokenize(sentence.lead_in)
        if lead_in and _is_tentative(lead_in):
            continue
        if verbs.CUES.isdisjoint(token.word for token in tokens):
            # "The script requires:" and an item make one statement.
            tokens = [token for token in lead_in if token.word != ":"] + tokens if _awaits_objects(lead_in) else []
        statements = list(_statements(tokens))
        previous = previous if statements else []
        for statement in statements:
            previous = Clauses(statement, previous).edges()
            yield from previous


def _is_tentative(lead_in: list[Token]) -> bool:
    return is_question(lead_in) or any(
        word in lexicon.HEDGES or word in lexicon.TENTATIVE_HEADINGS or word in _DENIALS or is_negation(word)
        for _, word in lead_in
    )


def _awaits_objects(lead_in: list[Token]) -> bool:
    words = [word for _, word in lead_in if word not in (":", "the", "following", "these")]
    return not verbs.CUES.isdisjoint(words[-2:])


def _statements(tokens: list[Token]) -> Iterator[list[Token]]:
    """The parts of a sentence that assert something."""
    start = 0
    for end, token in enumerate([*tokens, Token(";", ";")]):
        if token.word == ";":
            part, start = tokens[start:end], end + 1
            if part and not is_question(part):
                yield _before_hedge(part)


def _before_hedge(tokens: list[Token]) -> list[Token]:
    """A hedge covers what follows it. A condition or an afterthought ("..., I think") covers its clause too."""
    words = [token.word for token in tokens]
    clause_start = 0
    for index, word in enumerate(words):
        is_afterthought = word in _DOUBTS and index >= len(words) - 3
        is_denial = word in _DENIALS and words[index - 1] in ("is", "was", ":") and index >= len(words) - 2
        if word in _CONDITIONS or is_afterthought or is_denial:
            return tokens[:clause_start]
        is_order = word == "sure" or (word in ("check", "confirm", "say") and index == clause_start)
        is_label = word in lexicon.TENTATIVE_HEADINGS | _DENIALS and ":" in words[index + 1 : index + 3]
        if is_order or is_label or (word in lexicon.HEDGES and not (index and tokens[index].text.istitle())):
            return tokens[:index]
        if word in ("but", "so", "-") or (word == "and" and words[index - 1] == ","):
            clause_start = index + 1
    return tokens
