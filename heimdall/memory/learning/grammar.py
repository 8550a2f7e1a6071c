"""The function words of English, in lower case."""

from heimdall.base.text import word_set


def with_plurals(text: str) -> frozenset[str]:
    """Nouns with their plurals, or verbs with their third person."""
    return word_set(text) | {
        word[:-1] + "ies"
        if word.endswith("y") and word[-2] not in "aeo"
        else word + ("es" if word.endswith(("s", "x", "ch", "sh")) else "s")
        for word in text.split()
    }


DEFINITE = word_set("the our my your")
INDEFINITE = word_set("a an")
# After these a phrase names no one thing, unless it is a proper name.
POINTERS = word_set("this these those its their his her all")
QUANTIFIERS = word_set(
    "some any each every many much more most less few fewer several other another such same own lot lots enough one "
    "two three four five six seven eight nine ten multiple various certain different either both"
)
PRONOUNS = word_set(
    "i we you he she it they me us him them that which who whom whose what there here itself themselves everyone "
    "everything something someone anyone anything everybody somebody there's i'll we'll you'll it'll let's i'd we'd "
    "you'd"
)
PREPOSITIONS = word_set(
    "of in on at to for from with by as into onto over under via through across between after before during until "
    "within without against about above below behind per than like upon off out up down inside outside around instead "
    "rather along throughout among except despite besides including using due e.g i.e etc vs versus plus"
)
CONJUNCTIONS = word_set("and or but because since so while whereas although though yet then hence therefore thus")
FORMS_OF_BE = word_set("is are was were be been being am")
FORMS_OF_HAVE = word_set("has have had")
MODALS = word_set("can will shall must may might could would should cannot")
AUXILIARIES = FORMS_OF_BE | FORMS_OF_HAVE | MODALS | word_set("do does did got gets")
NEGATIONS = word_set(
    "not no never neither nor none nothing nobody cannot hardly rarely seldom barely dont doesnt didnt isnt wont cant"
)
QUESTION_WORDS = word_set("why how when where what which who whose")

FUNCTION_WORDS = (
    DEFINITE
    | INDEFINITE
    | POINTERS
    | QUANTIFIERS
    | PRONOUNS
    | PREPOSITIONS
    | CONJUNCTIONS
    | AUXILIARIES
    | NEGATIONS
    | QUESTION_WORDS
    | word_set("if unless whether maybe perhaps whenever wherever whatever")
)
