"""Splitting a sentence into words, literals and punctuation."""

import re

from heimdall.base.record import Record
from heimdall.base.secrets.spans import MASK
from heimdall.memory.extraction.verbs import RELATION_WORDS
from heimdall.memory.learning import grammar

# What `Token.word` holds in place of a word: a name in backticks or quotes, and quoted text that is no name.
LITERAL, OPAQUE = "<literal>", "<opaque>"
_LONGEST_NAME = 120
_MOST_LITERAL_WORDS = 4

_SAME_MARKS = {"&": "and", "\u2014": "-", "\u2013": "-", "--": "-"}
_INVERTING = grammar.AUXILIARIES - {"do", "got", "be", "been", "being", "have"}
_TWO_WORDS = {
    "migrated_to": "migrated to",
    "depends_on": "depends on",
    "i'm": "i am",
    "it's": "it is",
    "that's": "that is",
    **{f"{pronoun}'re": f"{pronoun} are" for pronoun in ("we", "you", "they")},
    **{f"{pronoun}'ve": f"{pronoun} have" for pronoun in ("i", "we", "you", "they")},
}

_LINK = re.compile(r"\[([^\[\]]{1,120})\](?:\([^()\s]{1,300}\)|\[[^\[\]]{0,120}\])")
_VERB_FOLLOWS = re.compile(rf",|\s*(?:{'|'.join(sorted(RELATION_WORDS | grammar.AUXILIARIES))})(?![a-z])")
_ARROW = re.compile(r"-{1,2}>|\u2192")
_TOKEN = re.compile(
    r"""
      `{1,2}(?P<code>[^`]+)`{1,2} | \{\{(?P<wiki>[^{}]+)\}\} | <code>(?P<html>[^<]+)</code>
    | ["\u201c](?P<double>[^"\u201c\u201d]+)["\u201d] | (?<!\w)['\u2018](?P<single>[^'\u2018]{1,200})'(?!\w)
    | (?<!\w)\[(?P<bracket>[^\[\]]{1,120})\]
    | (?P<struck>~~[^~]+~~)
    | (?P<word>
        (?:[@$#]|--?(?=[a-zA-Z])|[~.]{0,2}/\.?|\.(?=[a-zA-Z]))? \w+
        (?:(?:[-./@#'&=+\\]|/[.@]|:[:\\]?|://)\w+)* (?:\(\)|\+\+|(?<=\b[CF])\#|/(?!\S))?
      )
    | (?P<mark>--|[<>=~]=|[^\s*])
    """,
    re.VERBOSE,
)


class Token(Record):
    text: str
    # Lower case for comparing, except that `IT` and `US` are not the pronouns.
    word: str


END = Token("", "")


def tokenize(sentence: str) -> list[Token]:
    sentence = _LINK.sub(r"\1", sentence)
    if len(_ARROW.findall(sentence)) >= 2:  # A line of a diagram: [A] -> uses -> [B]
        sentence = _ARROW.sub(" ", sentence)
    tokens: list[Token] = []
    for match in _TOKEN.finditer(sentence):
        kind = match.lastgroup or ""
        text = match[kind]
        if kind == "mark":
            if not tokens:  # An emoji or a quotation mark before the first word.
                continue
            tokens.append(Token._make((text, _SAME_MARKS.get(text, text))))
        elif kind != "word":
            is_name = kind != "struck" and MASK not in match[0] and _is_literal_name(text)
            if kind == "bracket" and not tokens and not _VERB_FOLLOWS.match(sentence, match.end()):
                continue  # A tag, as in "[backend] Redis uses ...".
            tokens.append(Token(text.strip(" `'\""), LITERAL if is_name else OPAQUE))
        elif text.lower() in _TWO_WORDS:
            tokens += (Token(part, part) for part in _TWO_WORDS[text.lower()].split())
        elif len(text) > _LONGEST_NAME or text == MASK.strip("[]"):
            tokens.append(Token(text, OPAQUE))
        else:
            text = text.strip("_") if text[0] == text[-1] == "_" and text[1:2] != "_" else text
            tokens.append(Token._make((text, text if text in ("IT", "US", "WHO", "CAN") else text.lower())))
    return tokens


def _is_literal_name(text: str) -> bool:
    parts = text.lower().split()
    if not 0 < len(parts) <= _MOST_LITERAL_WORDS or len(text) > _LONGEST_NAME or not text.isprintable():
        return False
    if not any(map(str.isalpha, text)) or text.lower() in ("true", "false", "null", "none"):
        return False
    return len(parts) == 1 or not any(part in RELATION_WORDS or part in grammar.FUNCTION_WORDS for part in parts)


def is_negation(word: str) -> bool:
    return word in grammar.NEGATIONS or word.endswith("n't")


def is_question(tokens: list[Token]) -> bool:
    """By its question mark, or by its word order, since chat often leaves the mark out."""
    words = [token.word for token in tokens]
    if "?" in words or "\uff1f" in words:
        return True
    first, second = [*words, "", ""][:2]
    if first in grammar.QUESTION_WORDS:
        return first not in ("when", "where") or second in grammar.AUXILIARIES
    is_auxiliary = first.removesuffix("n't") in _INVERTING
    return is_auxiliary or (first in ("do", "have") and second in ("we", "you", "i", "they", "the"))
