"""Reading a noun phrase, and judging whether it names something."""

import re
from collections.abc import Sequence

from heimdall.base.record import Record
from heimdall.base.text import word_set
from heimdall.memory.extraction import lexicon, verbs
from heimdall.memory.extraction.tokens import LITERAL, Token, is_negation
from heimdall.memory.learning import grammar

# How surely a phrase is a name: not at all; only beside a sure one ("payments"); a part of a system ("billing
# service"); by its spelling ("PostgreSQL", "auth.py").
NO_NAME, PLAIN, PART, PROPER = range(4)
_MOST_WORDS = 5

_VERSION = re.compile(r"v?\d+(?:\.[\dx]+)*(?:-\w+)?")
_QUANTITY = re.compile(r"[$#]?[\d.,/:-]+(?:[kmgt]i?b?|ms|s|h|d|x|st|nd|rd|th|-\w+)?", re.IGNORECASE)
_IDENTIFIER = re.compile(r"\w[._]\w|^[._$]|^--|\(\)$|::|^[a-z\d]+(?:-[a-z\d]+)+$")
_CODE_NAME = re.compile(r"[._][a-zA-Z]|/|^--|\(\)$|^[A-Z]?[a-z]+[A-Z][a-z]{2}")
_ACRONYM = re.compile(r"[A-Z][A-Z\d]{1,7}(?:/[A-Z\d]{1,7})?")
_ABSTRACT_ENDINGS = ("ness", "ity", "ence", "ance", "tion", "sion", "ment", "ing", "ed", "able", "ive", "ful", "ous")
# "port 5432" and "issue #12" are names.
_NUMBERED = word_set("port issue ticket pr bug rfc adr")

_GENERIC_HEADS = lexicon.GENERIC_NOUNS - lexicon.TOOLS
_DETERMINERS = grammar.DEFINITE | grammar.INDEFINITE | grammar.POINTERS
_CLASSIFIERS = grammar.with_plurals(
    "class interface function method test config configuration file script folder directory env environment var "
    "variable flag option setting property"
)


class Phrase(Record):
    name: str
    grade: int
    end: int
    determiner: str = ""


def entity_type(name: str) -> str:
    """One of agent, path, acronym, artifact and concept, by the name's spelling alone."""
    name = name.strip()
    if (name.startswith("@") and "/" not in name) or re.split("[ _-]", name.lower())[-1] in ("agent", "subagent"):
        return "agent"
    if _ACRONYM.fullmatch(name):
        return "acronym"
    if ("/" in name or "\\" in name) and not name.startswith("@") and (" " not in name or name[0] in "/~."):
        return "path"
    return "artifact" if " " not in name and (name.startswith("@") or _IDENTIFIER.search(name)) else "concept"


def read_phrase(tokens: Sequence[Token], start: int) -> Phrase | None:
    """The noun phrase at `start`, whether it is a name or not."""
    determiner = tokens[start].word
    if determiner in _DETERMINERS and not _is_letter(tokens, start):
        start += 1 + (determiner == "all" and tokens[start + 1].word in grammar.DEFINITE)
    else:
        determiner = ""
    while tokens[start].word in lexicon.ADJECTIVES and _is_noun(tokens, start + 1) and not _in_title(tokens, start):
        start += 1
    if not _can_open(tokens, start, determiner):
        return None
    end = start + 1
    while _can_continue(tokens, end):
        end += 1
    phrase = _without_classifier(tokens[start:end])
    grade = _grade(phrase, determiner, opens_sentence=start == 0 or tokens[start - 1].word == ":")
    is_code = tokens[end].text == "=" or (tokens[end].text == "<" and tokens[end + 1].text[:1].isalpha())
    if is_code or (grade == PLAIN and not _stands_alone(tokens, start, end, determiner)):
        grade = NO_NAME
    return Phrase(" ".join(token.text for token in phrase), grade, end, determiner)


def _without_classifier(phrase: Sequence[Token]) -> Sequence[Token]:
    """ "The file a.json" and "the a.json config file" are both a.json, so that they meet in one node."""
    for name, rest in ((phrase[-1], phrase[:-1]), (phrase[0], phrase[1:])):
        is_identifier = name.word == LITERAL or _CODE_NAME.search(name.text)
        if rest and is_identifier and all(token.word in _CLASSIFIERS for token in rest):
            return [name]
    return phrase


def _stands_alone(tokens: Sequence[Token], start: int, end: int, determiner: str) -> bool:
    """Plain words pass for a name only at the edge of a statement: "uses timeouts on its calls" describes."""
    if determiner:
        return not _is_noun(tokens, end)
    opens_clause = start == 0 or (tokens[start - 1].word in (",", ":") and verbs.is_finite(tokens[end].word))
    return opens_clause or tokens[end].word in ("", ".", ",", "!", "and")


def _is_letter(tokens: Sequence[Token], index: int) -> bool:
    """The A of "Service A" or "A requires B"."""
    return tokens[index].text == "A" and (index > 0 or verbs.is_finite(tokens[1].word) or tokens[1].word == "and")


def _in_title(tokens: Sequence[Token], index: int) -> bool:
    """Capitals make an ordinary word part of a name, as in "New Relic" and "Cloud Run"."""
    if index or not tokens[0].text.istitle():
        return tokens[index].text.istitle()
    # Any sentence starts with a capital, so the next word must show it: "Read Replica", but not "Install Docker".
    is_component = tokens[1].word in lexicon.COMPONENTS and not tokens[0].word.endswith(("ing", "ed"))
    return tokens[1].text.istitle() and (tokens[0].word == "new" or is_component)


def _is_noun(tokens: Sequence[Token], index: int) -> bool:
    text, word = tokens[index]
    if word == LITERAL or _is_letter(tokens, index):
        return True
    if not word or word[0] == "<" or not any(map(str.isalnum, word)) or text == "&":
        return False
    if word in grammar.FUNCTION_WORDS or is_negation(word):
        return False
    if word in verbs.RELATION_WORDS:  # "block storage" and "the impact analyzer" are rarer than the verbs.
        return word in ("block", "impact") and _in_title(tokens, index) and tokens[index + 1].text.istitle()
    return _in_title(tokens, index) or not lexicon.is_adverb(word)


def _can_open(tokens: Sequence[Token], index: int, determiner: str) -> bool:
    if not _is_noun(tokens, index):
        return False
    word = tokens[index].word
    if _is_verb_form(word) and not determiner and not _in_title(tokens, index):
        return word in lexicon.TOOLS and not _is_noun(tokens, index + 1)
    return True


def _can_continue(tokens: Sequence[Token], index: int) -> bool:
    if not _is_noun(tokens, index):
        return False
    text, word = tokens[index]
    if not text.islower() or word == LITERAL:
        return True
    if word.endswith("ing") and tokens[index + 1].word in lexicon.COMPONENTS:
        return True
    if (
        word.endswith("ing")
        and tokens[index - 1].text.endswith(("al", "ent", "ic"))
        and not _is_noun(tokens, index + 1)
    ):
        return tokens[index - 1].word not in lexicon.COMPONENTS  # "optional chaining", but not "the agent running".
    # In "Kafka stores events" the word in -s is a verb, and in "orders database" it comes first.
    stem = word.removesuffix("s")
    is_verb = stem != word and _is_noun(tokens, index + 1) and lexicon.is_english(word) and not word.endswith("ss")
    return not _is_verb_form(word) and not (is_verb and tokens[index + 1].word not in lexicon.COMPONENTS)


def _is_verb_form(word: str) -> bool:
    if word in lexicon.VERBS or word in ("set", "available", "present"):
        return True
    is_inflected = word.endswith(("ed", "ing")) and len(word) > 4 and word.isalpha() and lexicon.is_english(word)
    return is_inflected and word not in lexicon.MODIFIERS and word not in lexicon.TOOLS and not word.endswith("eed")


def _grade(phrase: Sequence[Token], determiner: str, opens_sentence: bool) -> int:
    head = phrase[-1]
    if len(phrase) == 2 and phrase[0].word in _NUMBERED and head.word.lstrip("#").isdigit():
        return PROPER
    if len(phrase) > _MOST_WORDS or (_QUANTITY.fullmatch(phrase[0].text) and not re.fullmatch(r"#\d+", head.text)):
        return NO_NAME
    if _VERSION.fullmatch(phrase[0].word) or (len(phrase) > 1 and any("://" in token.text for token in phrase)):
        return NO_NAME
    if any(token.word in lexicon.JUDGEMENTS and token.text.islower() for token in phrase):
        return NO_NAME
    if len(phrase) > 1 and _VERSION.fullmatch(head.word):
        return PROPER if phrase[-2].word not in lexicon.GENERIC_NOUNS or len(phrase) > 2 else NO_NAME
    proper = [_is_proper(token, opens_sentence and token is phrase[0]) for token in phrase]
    if head.word in _GENERIC_HEADS and not (len(phrase) > 1 and head.text[0].isupper()):
        is_suite = head.word == "tests" and len(phrase) > 1 and determiner not in grammar.POINTERS
        is_specific = len(phrase) > 1 and (any(proper[:-1]) or phrase[-2].word in lexicon.COMPONENTS)
        is_event = head.word in lexicon.EVENTS and is_specific and determiner in grammar.DEFINITE
        return PART if is_suite or is_event else NO_NAME
    if phrase[0].word in lexicon.GIVEN_NAMES and len(phrase) <= 2 and head.word not in lexicon.COMPONENTS:
        return NO_NAME
    if any(proper) and not _only_describes(phrase, determiner):
        return PROPER
    if determiner in grammar.POINTERS or phrase[0].word in lexicon.JUDGEMENTS:
        return NO_NAME
    if head.word in lexicon.COMPONENTS:
        if len(phrase) > 1:
            return PLAIN if determiner in grammar.INDEFINITE else PART
        return NO_NAME if head.word in lexicon.VAGUE_COMPONENTS or determiner in grammar.INDEFINITE else PART
    if determiner in grammar.INDEFINITE or len(phrase) > 3:
        return NO_NAME
    is_abstract = head.word.endswith(_ABSTRACT_ENDINGS) and head.word not in lexicon.MODIFIERS
    return NO_NAME if is_abstract and len(phrase) == 1 else PLAIN


def _only_describes(phrase: Sequence[Token], determiner: str) -> bool:
    """ "A non-standard algorithm", "their notebooks" and "this API" are spelled like names, but are not."""
    if not determiner or determiner in grammar.DEFINITE:
        return False
    if len(phrase) == 1 and phrase[0].word in lexicon.COMPONENTS:
        return True
    return all(word not in lexicon.TOOLS and text == word and word.replace("-", "").isalpha() for text, word in phrase)


def _is_proper(token: Token, opens_sentence: bool) -> bool:
    text, word = token
    if word == LITERAL or word in lexicon.TOOLS:
        return True
    if _QUANTITY.fullmatch(text):
        return text.startswith("#")
    if not text.isalpha() or not text[1:].islower():
        return not word.endswith("'s") and (len(text) > 1 or text.isupper())
    return (text[0].isupper() and not opens_sentence) or not lexicon.is_english(word)
