"""Turning text into index terms. They are stored, so a change here needs a migration that resets the index."""

from functools import lru_cache
from itertools import groupby, pairwise

from heimdall.base.text import is_hex
from heimdall.memory.search.stemmer import stem

_LONGEST_IDENTIFIER = 80
_PLAIN_LETTERS = dict(zip("øØłŁđĐħĦ\u0131", "oOlLdDhHi", strict=True)) | {"æ": "ae", "Æ": "AE", "œ": "oe", "Œ": "OE"}
# Scripts that put no spaces round a word, or glue particles to it. They are indexed as overlapping pairs.
_UNSPACED = (
    ("thai to myanmar", "\u0e00", "\u109f"),
    ("khmer", "\u1780", "\u17ff"),
    ("hiragana", "\u3040", "\u309f"),
    ("katakana", "\u30a0", "\u30ff"),
    ("han", "\u3400", "\u9fff"),
    ("hangul", "\uac00", "\ud7af"),
    ("han", "\U00020000", "\U0003ffff"),
)


class _Folding(dict[int, str]):
    """A table for `str.translate` that fills itself: accents go, and whatever is not in a word becomes a space."""

    def __missing__(self, code: int) -> str:
        char = chr(code)
        if char.isascii():
            folded = char if char.isalnum() else " "
        else:
            import unicodedata

            bare = "".join(part for part in unicodedata.normalize("NFKD", char) if not "\u0300" <= part <= "\u036f")
            folded = "".join(
                _PLAIN_LETTERS.get(part, part) if unicodedata.category(part)[0] in "LMN" else " "
                for part in unicodedata.normalize("NFC", bare)
            )
            folded = folded if unicodedata.category(char)[0] in "LMN" and not "\ufe00" <= char <= "\ufe0f" else " "
        self[code] = folded
        return folded


_FOLDING = _Folding()


def words(text: str) -> list[str]:
    """Runs of letters and digits, without accents but with their case."""
    folded = text.translate(_FOLDING)
    if folded.isascii():
        return folded.split()
    import unicodedata

    return [piece for word in unicodedata.normalize("NFC", folded).split() for piece in _split_scripts(word)]


def _split_scripts(word: str) -> list[str]:
    if max(word) < _UNSPACED[0][1]:
        return [word]
    pieces: list[str] = []
    for name, chars in groupby(word, script):
        run = "".join(chars)
        pieces += map("".join, pairwise(run)) if name and len(run) > 1 else [run]
    return pieces


@lru_cache(maxsize=1 << 13)
def script(char: str) -> str:
    """The name of the character's script if that is written without spaces, else nothing."""
    return next((name for name, first, last in _UNSPACED if first <= char <= last), "")


def is_spaced(word: str) -> bool:
    """False for a pair of characters from a script without spaces, which has no parts and no other forms."""
    return word.isascii() or not script(word[0])


@lru_cache(maxsize=1 << 10)
def term(word: str) -> str:
    return stem(word.casefold())


def identifier_parts(word: str) -> list[str]:
    """`parseHTTPResponse2` gives parse, HTTP, Response and 2. A plain word, a number or a hash gives nothing."""
    if not is_spaced(word):
        return []
    if (word.isalpha() and (word[1:].islower() or word.isupper())) or word.isdigit() or len(word) > _LONGEST_IDENTIFIER:
        return []
    if len(word) >= 7 and is_hex(word):
        return []
    cuts = [place for place in range(1, len(word)) if _starts_part(word[place - 1], word[place], word[place + 1 :])]
    return [word[start:end] for start, end in pairwise([0, *cuts, len(word)])] if cuts else []


def _starts_part(before: str, char: str, rest: str) -> bool:
    if before.isdigit() != char.isdigit():
        return True
    return char.isupper() and (before.islower() or (rest[:1].islower() and rest != "s"))


@lru_cache(maxsize=1 << 16)
def _terms_of(word: str) -> str:
    return " ".join(map(term, (word, *identifier_parts(word))))


def index_terms(found: list[str]) -> str:
    """The words' terms, each with a space on both sides, so that `str.count` finds one."""
    return f" {' '.join(map(_terms_of, found))} "


def whole_term(word: str) -> str:
    """Like `term`, from the cache that indexing has filled."""
    return _terms_of(word).partition(" ")[0]
