"""Reading the subjects before a verb and the objects after it."""

from heimdall.base.text import word_set
from heimdall.memory.extraction import names, verbs
from heimdall.memory.extraction.names import Phrase
from heimdall.memory.extraction.tokens import END, Token
from heimdall.memory.learning import grammar

_MOST_ITEMS = 20
LONGEST_ASIDE = 12
_PLACES = word_set("in on at for of under inside within behind")
_PURPOSES = word_set("for as to in on")


class Phrases:
    """One statement. Methods take the index to read from, and return what they read with the index after it."""

    def __init__(self, tokens: list[Token]) -> None:
        self.length = len(tokens)
        # The padding lets every rule look a few tokens ahead.
        self.tokens = tokens + [END] * 8
        self.words = [token.word for token in self.tokens]
        self._phrases: dict[int, Phrase | None] = {}

    def phrase(self, index: int) -> Phrase | None:
        """A noun phrase, with the aside or version bound that follows it skipped."""
        if index not in self._phrases:  # Each comma of a list starts a new search for subjects.
            self._phrases[index] = self._read_phrase(index)
        return self._phrases[index]

    def _read_phrase(self, index: int) -> Phrase | None:
        index += 2 * (self.words[index : index + 2] == ["at", "least"])
        if not (phrase := names.read_phrase(self.tokens, index)):
            return None
        end = phrase.end + (self.words[phrase.end] == "+" and phrase.name[-1].isdigit())
        if self.words[end] == "(" and ")" in (aside := self.words[end : end + LONGEST_ASIDE]):
            end += aside.index(")") + 1
        elif self.words[end] in (">=", "<=", "==", "~=", ">", "<") and self.words[end + 1][:1].isdigit():
            end += 2
        if self.words[end] in ("or", "and") and self.words[end + 1] in ("later", "newer", "higher", "above", "up"):
            end += 2
        return phrase if end == phrase.end else phrase._replace(end=end)

    def subjects(self, index: int) -> tuple[list[Phrase], int]:
        """Phrases that end in "and", since a comma alone parts an opening remark from the subject."""
        found: list[Phrase] = []
        subjects, end = list[Phrase](), index
        closed = True
        while len(found) < _MOST_ITEMS and (phrase := self.phrase(index)):
            found.append(phrase)
            index = self._after_place(phrase.end)
            if closed:
                subjects, end = found.copy(), index
            if (closed and len(found) > 1) or (after := self._after_separator(index)) == index:
                break
            closed, index = self.words[after - 1] != ",", after
        return subjects, end

    def objects(self, index: int) -> tuple[list[Phrase], int]:
        index += self.words[index] == ":"
        index += self.words[index] in ("both", "only")
        found: list[Phrase] = []
        end, purpose = index, ""
        while len(found) < _MOST_ITEMS and (phrase := self.phrase(index)):
            following = self.words[verbs.skip_adverbs(self.words, phrase.end)]
            if self._starts_clause(following, is_first=not found) or (purpose and following != purpose):
                break
            if found and self.words[index - 1] == "," and phrase.determiner and following not in (",", "and"):
                break  # "Redis, the session cache" names one thing.
            if following == "or" or self.words[phrase.end : phrase.end + 2] == [",", "or"]:
                return [], phrase.end  # None of several alternatives is certain.
            if following == "," and not phrase.grade and phrase.determiner in grammar.INDEFINITE:
                break  # "a lenient, non-standard parser"
            found.append(phrase)
            end = phrase.end
            index = self._after_separator(end)
            if index == end:
                purpose, index = following, self._after_purpose(end)
                if index == end:
                    break
        return found, end

    def _starts_clause(self, following: str, is_first: bool) -> bool:
        if is_first:  # "requires Docker installed" goes on, but "the code blocks Sphinx emits are" has no object.
            return following in grammar.AUXILIARIES - {"be", "being", "been"}
        return verbs.is_finite(following) or following in verbs.RELATION_WORDS or following.endswith("ed")

    def _after_separator(self, index: int) -> int:
        after = index + (self.words[index] == ",")
        if self.words[after : after + 3] == ["as", "well", "as"]:
            return after + 3
        if self.words[after] in ("and", "plus", "+"):
            return after + 1 + (self.words[after + 1] == "also")
        return after

    def _after_place(self, index: int) -> int:
        """Skip the "in staging" of "the gateway in staging uses"."""
        place = self.words[index] in _PLACES and self.phrase(index + 1)
        return place.end if place else index

    def _after_purpose(self, index: int) -> int:
        """Skip to the next object of "Redis for caching and Postgres for storage"."""
        if self.words[index] in _PURPOSES:
            for end in range(index + 2, index + 6):
                if self.words[end] in (",", "and"):
                    return self._after_separator(end)
        return index
