"""The ways of saying each predicate."""

from collections.abc import Sequence

from heimdall.base.record import Record
from heimdall.base.text import word_set
from heimdall.memory.extraction import lexicon
from heimdall.memory.learning import grammar

PREDICATES = (
    "requires",
    "uses",
    "impacts",
    "migrated_to",
    "depends_on",
    "enforces",
    "configures",
    "blocks",
    "replaces",
    "extends",
)

# Base, third person, past, participle and -ing form. A dash is a form that does not state the predicate:
# "used Redis" is over, and "moves to" has not happened.
_CONJUGATIONS = {
    "requires": ("require requires - required requiring", "need needs - needed -"),
    "uses": ("use uses - used using", "utilize utilizes - utilized -", "leverage leverages - leveraged -"),
    "impacts": (
        "impact impacts impacted impacted impacting",
        "affect affects affected affected affecting",
        "break breaks broke broken -",
    ),
    "migrated_to": (
        "- migrates migrated migrated migrating",
        "- - moved moved -",
        "- - switched switched -",
        "- - ported ported -",
        "- - transitioned transitioned -",
    ),
    "depends_on": ("depend depends - - depending", "rely relies - - relying"),
    "enforces": ("enforce enforces - enforced enforcing", "mandate mandates - mandated -"),
    "configures": ("configure configures configured configured -",),
    "blocks": ("block blocks blocked blocked blocking",),
    "replaces": (
        "replace replaces replaced replaced replacing",
        "supersede supersedes superseded superseded -",
        "- - swapped swapped -",
    ),
    "extends": ("extend extends - extended -", "inherit inherits - - -", "- subclasses - - -"),
}
_BASE, _THIRD, _PAST, _PARTICIPLE, _PROGRESSIVE = range(5)
_FORMS: list[dict[str, str]] = [
    {
        row.split()[form]: predicate
        for predicate, rows in _CONJUGATIONS.items()
        for row in rows
        if row.split()[form] != "-"
    }
    for form in range(5)
]
# These happen once and stay true, so the past tense states them.
_EVENTS = ("migrated_to", "replaces", "impacts", "configures")
# After "is" or "has", less articles and adjectives: the predicate, and whether the subject is its target.
_IDIOMS = {
    ("dependent", "on"): ("depends_on", False),
    ("reliant", "on"): ("depends_on", False),
    ("dependency", "on"): ("depends_on", False),
    ("dependency", "of"): ("depends_on", True),
    ("built", "on"): ("depends_on", False),
    ("blocked", "on"): ("blocks", True),
    ("blocker", "for"): ("blocks", False),
    ("required", "for"): ("requires", True),
    ("needed", "for"): ("requires", True),
    ("prerequisite", "for"): ("requires", True),
    ("prerequisite", "of"): ("requires", True),
    ("requirement", "for"): ("requires", True),
    ("used", "in"): ("uses", True),
    ("powered", "by"): ("uses", False),
    ("backed", "by"): ("uses", False),
    ("configured", "in"): ("configures", True),
    ("configured", "via"): ("configures", True),
    ("configured", "through"): ("configures", True),
    ("replacement", "for"): ("replaces", False),
    ("replaced", "with"): ("replaces", True),
    ("successor", "to"): ("replaces", False),
    ("subclass", "of"): ("extends", False),
    ("extension", "of"): ("extends", False),
    ("impact", "on"): ("impacts", False),
}
_IDIOM_FILLERS = word_set("a an the hard direct runtime drop-in peer transitive big major")
_FINITE = frozenset(_FORMS[_THIRD]) | frozenset(_FORMS[_PAST])
_UNSURE_ADVERBS = lexicon.HEDGES | word_set(
    "almost nearly sometimes occasionally potentially initially once soon hardly rarely barely"
)
_PERIODS = word_set("night morning week month quarter year sprint spring summer autumn fall winter")

RELATION_WORDS = frozenset(word for forms in _FORMS for word in forms)
# A sentence with none of these states no predicate.
CUES = RELATION_WORDS | {first for first, _ in _IDIOMS} | {"migration"}


class Verb(Record):
    predicate: str
    # Where what follows the verb and its preposition starts.
    end: int
    # The subject is the predicate's target, as in "is used by".
    reversed: bool = False
    # "use", not "uses": after a singular subject that is a noun, as in "memory use".
    is_base: bool = False


def is_finite(word: str) -> bool:
    """Whether the phrase before this word is the subject of a clause."""
    return word in _FINITE or word in grammar.AUXILIARIES or word in lexicon.VERBS or word.endswith("n't")


def skip_adverbs(words: Sequence[str], index: int) -> int:
    while words[index] not in _UNSURE_ADVERBS:
        if words[index] in ("last", "this") and words[index + 1] in _PERIODS:
            index += 2
        elif lexicon.is_adverb(words[index]) or words[index] in ("both", "itself"):
            index += 1
        else:
            break
    return index


def read_verb(words: Sequence[str], start: int) -> Verb | None:
    """The affirmative verb group at `start`. A negation or a modal is not read, so it yields nothing."""
    index = skip_adverbs(words, start + (words[start] == "all" and words[start + 1] in _FORMS[_BASE]))
    auxiliaries: list[str] = []
    while words[index] in ("am", "is", "are", "was", "were", "been", "has", "have", "got", "does", "do", "being"):
        auxiliaries.append(words[index])
        index = skip_adverbs(words, index + 1 + (words[index + 1] in ("since", "all")))
    if not auxiliaries or auxiliaries[-1] in ("do", "does"):
        return _simple_verb(words, index, emphatic=bool(auxiliaries))
    is_past = auxiliaries[0] in ("was", "were", "got")
    verb = _idiom(words, index) or _compound_verb(words, index, is_perfect=auxiliaries[-1] in ("has", "have"))
    if verb and is_past and (verb.predicate not in _EVENTS or words[index].endswith("ing")):
        return None
    return verb


def read_participle(words: Sequence[str], index: int) -> Verb | None:
    """A verb with no auxiliary, as in ", replacing Jest" and "Celery, used by the worker,"."""
    index = skip_adverbs(words, index)
    if words[index] in ("using", "depending", "migrating") or words[index] not in RELATION_WORDS:
        return None
    return _idiom(words, index) or _compound_verb(words, index, is_perfect=False)


def _simple_verb(words: Sequence[str], index: int, emphatic: bool) -> Verb | None:
    word = words[index]
    if word in ("make", "makes") and tuple(words[index + 1 : index + 3]) == ("use", "of"):
        return Verb("uses", index + 3)
    if predicate := _FORMS[_THIRD].get(word) or _FORMS[_PAST].get(word):
        return _active(words, index, predicate)
    verb = _active(words, index, _FORMS[_BASE][word]) if word in _FORMS[_BASE] else None
    return verb and verb._replace(is_base=not emphatic)


def _compound_verb(words: Sequence[str], index: int, is_perfect: bool) -> Verb | None:
    if predicate := _FORMS[_PROGRESSIVE].get(words[index]):
        return _active(words, index, predicate)
    if not (predicate := _FORMS[_PARTICIPLE].get(words[index])):
        return None
    if is_perfect or predicate == "migrated_to":
        return _active(words, index, predicate)
    after = skip_adverbs(words, index + 1)
    return Verb(predicate, after + 1, reversed=True) if words[after] == "by" else None


def _active(words: Sequence[str], index: int, predicate: str) -> Verb | None:
    after = skip_adverbs(words, index + 1)
    if predicate == "depends_on":
        return Verb(predicate, after + 1) if words[after] in ("on", "upon") else None
    if words[index].startswith("inherit"):
        return Verb(predicate, after + 1) if words[after] == "from" else None
    if words[after] == "by":  # "Flake8 replaced by Ruff", in the style of a headline.
        return Verb(predicate, after + 1, reversed=True) if words[index] in _FORMS[_PARTICIPLE] else None
    if words[index] in ("replaced", "swapped") and words[after] in ("with", "for"):
        return Verb(predicate, after + 1, reversed=True)
    return Verb(predicate, after + (words[index] == "swapped" and words[after] == "out"))


def _idiom(words: Sequence[str], index: int) -> Verb | None:
    while words[index] in _IDIOM_FILLERS:
        index += 1
    if not (idiom := _IDIOMS.get((words[index], words[index + 1]))):
        return None
    on_top_of = tuple(words[index + 2 : index + 4]) == ("top", "of")
    return Verb(idiom[0], index + 2 + 2 * on_top_of, reversed=idiom[1])
