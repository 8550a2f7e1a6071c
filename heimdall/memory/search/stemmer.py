"""An English stemmer after Porter's algorithm. Ranking counts stems in Python, where SQLite's own is out of reach.

Stems are stored in the index, so a change here needs a migration that resets the index.
"""

_VOWELS = frozenset("aeiouy")
_IRREGULAR_FORMS = """
    become/became begin/began/begun break/broke/broken bring/brought build/built buy/bought catch/caught child/children
    choose/chose/chosen come/came draw/drew/drawn drive/drove/driven eat/ate/eaten fall/fell/fallen feel/felt
    find/found fly/flew/flown forget/forgot/forgotten freeze/froze/frozen get/got/gotten give/gave/given
    go/went/gone/goes grow/grew/grown hang/hung hear/heard hide/hid/hidden hold/held index/indices keep/kept
    know/knew/known lead/led lose/lost make/made mean/meant meet/met override/overrode/overridden pay/paid
    rebuild/rebuilt rewrite/rewrote/rewritten run/ran say/said see/saw/seen sell/sold send/sent show/shown sleep/slept
    speak/spoke/spoken spend/spent take/took/taken teach/taught tell/told think/thought throw/threw/thrown
    use/used/using/uses write/wrote/written fail/failure/failures
"""
_IRREGULAR = {form: forms.partition("/")[0] for forms in _IRREGULAR_FORMS.split() for form in forms.split("/")}


def _rules(table: str) -> dict[str, str]:
    return {rule.partition(">")[0]: rule.partition(">")[2] for rule in table.split()}


# Each pass rewrites its longest matching suffix, if what is left has at least that many vowel-consonant pairs.
_PASSES = (
    (
        1,
        _rules(
            "ational>ate tional>tion enci>ence anci>ance izer>ize iser>ize bli>ble alli>al entli>ent eli>e ousli>ous "
            "ization>ize isation>ize ation>ate ator>ate alism>al iveness>ive fulness>ful ousness>ous aliti>al "
            "iviti>ive biliti>ble logi>log fulli>ful"
        ),
    ),
    (1, _rules("icate>ic ative alize>al alise>al iciti>ic ical>ic ful ness")),
    (2, _rules("al ance ence er ic able ible ant ement ment ent sion>s tion>t ism ate iti ous ive ize ise")),
)
_LONGEST_SUFFIX = 7


def stem(word: str) -> str:
    """`word` is in lower case. Anything but a plain English word is left alone."""
    if len(word) < 3 or len(word) > 30 or not (word.isascii() and word.isalpha()):
        return word
    word = _without_inflection(_IRREGULAR.get(word, word))
    for least_pairs, rules in _PASSES:
        for cut in range(max(len(word) - _LONGEST_SUFFIX, 1), len(word) - 1):
            if word[cut:] in rules:
                if _pairs(word[:cut]) >= least_pairs:
                    word = word[:cut] + rules[word[cut:]]
                break
    if word.endswith("e") and len(word) > 3 and _pairs(word[:-1]) > _is_short(word[:-1]):
        return word[:-1]
    return word[:-1] if word.endswith("ll") and _pairs(word) > 1 else word


def irregular_forms(word: str) -> list[str]:
    """Every listed form of an irregular word, which is in lower case."""
    base = _IRREGULAR.get(word)
    return [form for form, own in _IRREGULAR.items() if own == base] if base else []


def _without_inflection(word: str) -> str:
    if word.endswith(("sses", "ies")):
        word = word[:-2]
    elif word.endswith("s") and not word.endswith(("ss", "us")) and len(word) > 3:
        word = word[:-1]
    root = word[:-3] if word.endswith("ing") else word[:-2] if word.endswith("ed") else ""
    if word.endswith("eed"):
        word = word[:-1] if _pairs(word[:-3]) else word
    elif len(root) > 1 and not _VOWELS.isdisjoint(root):
        if root.endswith(("at", "bl", "iz", "is", "u")) or (_pairs(root) == 1 and _is_short(root)):
            word = root + "e"
        else:
            word = root[:-1] if len(root) > 3 and root[-1] == root[-2] and root[-1] not in "aeioulsz" else root
    return word[:-1] + "i" if word.endswith("y") and len(word) > 2 and word[-2] not in _VOWELS else word


def _shape(word: str) -> str:
    shape = ""
    for letter in word:
        shape += "v" if letter in "aeiou" or (letter == "y" and shape.endswith("c")) else "c"
    return shape


def _pairs(word: str) -> int:
    return _shape(word).count("vc")


def _is_short(word: str) -> bool:
    return _shape(word).endswith("cvc") and word[-1] not in "wxy"
