"""The grammar: which subject goes with which verb and objects.

A subject counts only at the start of a clause, so "a bug in Kafka affects Solr" says nothing of Kafka.
"""

from heimdall.base.record import Record
from heimdall.base.text import word_set
from heimdall.memory.extraction import lexicon, verbs
from heimdall.memory.extraction.names import Phrase
from heimdall.memory.extraction.phrases import LONGEST_ASIDE, Phrases
from heimdall.memory.extraction.tokens import Token, is_negation
from heimdall.memory.extraction.verbs import Verb
from heimdall.memory.learning import grammar

Edge = tuple[Phrase, str, Phrase]

_OPENERS = (grammar.CONJUNCTIONS - {"or"}) | word_set(", : - ( | as")
_JOINERS = word_set("and but then , so yet")
_RELATIVES = word_set("which that")
_ASIDE_OPENERS = grammar.DEFINITE | grammar.INDEFINITE | word_set("however though written built like unlike")
_MOVES = word_set("migration move switch")
_DEEPEST_RELATIVE = 8


class Context(Record):
    """What a statement leaves for the next to refer to: with "it", and with "this" or "the migration"."""

    topic: Phrase | None = None
    migrated: Phrase | None = None


class Clauses(Phrases):
    def __init__(self, tokens: list[Token], previous: Context) -> None:
        super().__init__(tokens)
        self._previous = previous
        self._first_verb = next((index for index, word in enumerate(self.words) if _is_verb(word)), self.length)
        self._edges: list[Edge] = []
        self._subjects: list[Phrase] = []

    def edges(self) -> list[Edge]:
        index = 0
        while index < self.length:
            index = max(self._clause(index) if self._opens_clause(index) else 0, index + 1)
        return self._edges

    def context(self) -> Context:
        topics = [source for source, _, _ in self._edges] or self._subjects[:1]
        migrated = [source for source, predicate, _ in self._edges if predicate == "migrated_to"]
        return Context(topics[0] if topics else None, migrated[-1] if migrated else self._previous.migrated)

    def _opens_clause(self, index: int) -> bool:
        before = self.words[index - 1]
        if before == "and" and self.words[index - 2] != ",":  # Not the "and" of "the link between A and B uses".
            return self._first_verb < index and "between" not in self.words[max(index - 6, 0) : index]
        if 2 <= index <= 4 and self.words[0] in ("in", "on", "for", "at") and before not in grammar.FUNCTION_WORDS:
            # "In staging the API uses"
            return self.words[index] in ("the", "our", "we") or before in _OPENERS or before in lexicon.DATES
        if index == 0 or before in _OPENERS:
            return not (before == "as" and self.words[index - 2] in ("long", "soon", "such"))
        if before == "after":
            return self.words[index] in ("migrating", "we", "the")
        reporting = self.words[index - 2] if before == "that" else before
        is_reported = reporting in lexicon.REPORTING_VERBS or (before == "that" and reporting in ("is", "now", "given"))
        return is_reported and not any(map(is_negation, self.words[max(index - 6, 0) : index]))

    def _clause(self, start: int) -> int:
        """Read the clause at `start`, and return how far its edges reach."""
        index = verbs.skip_adverbs(self.words, start)
        if self.words[start - 1] in _JOINERS and self._subjects and (end := self._continuation(start)):
            return end
        if self.words[index] in ("i", "we") or self.words[index : index + 2] == ["the", "team"]:
            self._subjects = []
            return self._deed(index + 1 + (self.words[index] == "the"))
        if self.words[index] in ("migrated", "moved", "switched", "ported", "replaced", "swapped"):
            return self._deed(index)
        if end := self._migration_as_subject(index):
            return end
        subjects, end = self._referent(index) or self.subjects(index)
        if subjects:
            end = self._asides(subjects, end)
            following = self.words[verbs.skip_adverbs(self.words, end)]
            if _is_verb(following) or is_negation(following):
                self._subjects = subjects
            if (verb := verbs.read_verb(self.words, end)) and (not verb.is_base or _is_plural(subjects)):
                return self._predicate(subjects, verb)
        return 0

    def _continuation(self, index: int) -> int:
        """A further verb for the last subject: "... and uses Redis", "..., replacing Jest"."""
        verb = verbs.read_verb(self.words, index)
        if (
            not verb
            and self.words[index - 1] == ","
            and self.words[verbs.skip_adverbs(self.words, index)][-3:] == "ing"
        ):
            verb = verbs.read_participle(self.words, index)
        if not verb:
            return 0
        # A bare verb may hang on an earlier "should" or "not", or give an order.
        is_bare = verb.is_base or self.words[index].endswith("ed")
        if is_bare and not (self._edges and self.words[index - 1] == "and"):
            return 0
        return self._predicate(self._subjects, verb) if not verb.is_base or _is_plural(self._subjects) else 0

    def _referent(self, index: int) -> tuple[list[Phrase], int] | None:
        """What "it" stands for: the last subject. "This" and "the migration" stand for what was just migrated."""
        if self.words[index] == "it":
            topic = self._previous.topic if index <= 2 else None
            return self._subjects or ([topic] if topic else []), index + 1
        end = index + 1 + (self.words[index + 1] in _MOVES or self.words[index + 1] == "change")
        if self.words[index] in ("this", "that") or (self.words[index] == "the" and end > index + 1):
            verb = verbs.read_verb(self.words, end)
            if verb and verb.predicate == "impacts" and (migrated := self.context().migrated):
                return [migrated], end
        return None

    def _migration_as_subject(self, index: int) -> int:
        """ "After migrating A to B", and "the migration of A to B" if it is done or has an effect."""
        mark = len(self._edges)
        noun = index + (self.words[index] == "the")
        if self.words[index] == "migrating":
            end = self._migration([], index + 1)
        elif self.words[noun] == "migration" and self.words[noun + 1] in ("of", "from"):
            end = self._migration([], noun + 1 + (self.words[noun + 1] == "of"))
        else:
            return 0
        if len(self._edges) > mark:
            self._subjects = [self._edges[mark][0]]
            if (verb := verbs.read_verb(self.words, end)) and verb.predicate == "impacts":
                return self._predicate(self._subjects, verb)
            is_done = self.words[end] in ("is", "was") and self.words[end + 1] in ("done", "complete", "finished")
            if is_done or self.words[index - 1] == "after":
                return end
        del self._edges[mark:]
        self._subjects = []
        return 0

    def _asides(self, subjects: list[Phrase], index: int) -> int:
        """Read past ", which uses X," or ", our broker," to the subject's own verb."""
        has_comma = self.words[index] == ","
        start = index + has_comma
        if self.words[start] == "that" and _is_plural(subjects):  # "Clients that use TLS" are only some clients.
            return index
        if self.words[start] in _RELATIVES:
            end = self._relative(subjects[-1], index, depth=1)
        elif has_comma and (verb := verbs.read_participle(self.words, start)) and self.words[start][-3:] != "ing":
            end = self._predicate(subjects[-1:], verb)
        elif has_comma and (self.words[start] in _ASIDE_OPENERS or self.words[start].endswith("ed")):
            end = start
        else:
            return index
        if has_comma and "," in (rest := self.words[max(end, start) : max(end, start) + LONGEST_ASIDE]):
            return max(end, start) + rest.index(",") + 1
        return index if has_comma else end

    def _relative(self, antecedent: Phrase, index: int, depth: int) -> int:
        start = index + (self.words[index] in (",", "(", "-"))
        if self.words[start] not in _RELATIVES or depth > _DEEPEST_RELATIVE:
            return index
        verb = verbs.read_verb(self.words, start + 1 + 2 * (self.words[start + 1 : start + 3] == ["in", "turn"]))
        while verb:
            index = self._predicate([antecedent], verb, depth)
            verb = verbs.read_verb(self.words, index + 1) if self.words[index] == "and" else None
        return index

    def _predicate(self, subjects: list[Phrase], verb: Verb, depth: int = 0) -> int:
        if verb.predicate == "migrated_to":
            return verb.end if verb.reversed else self._migration(subjects, verb.end, depth)
        objects, end = self.objects(verb.end)
        if verb.predicate == "replaces" and not verb.reversed and self.words[end] in ("with", "by"):
            return self._replacement(objects, end)
        if verb.reversed:
            self._link(objects, verb.predicate, subjects)
        else:
            self._link(subjects, verb.predicate, objects)
        return self._after_objects(objects, end, depth)

    def _after_objects(self, objects: list[Phrase], end: int, depth: int) -> int:
        if not objects:
            return end
        if self.words[objects[-1].end - 1] == ")":  # "Celery (which uses Redis)"
            opening = max(index for index in range(max(end - LONGEST_ASIDE, 0), end) if self.words[index] == "(")
            self._relative(objects[-1], opening, depth + 1)
        return self._relative(objects[-1], end, depth + 1)

    def _deed(self, index: int) -> int:
        """What the writer did or does, where the edge lies between the verb's two objects."""
        done = index + (self.words[index] == "have")
        if self.words[done] in ("finished", "completed") and self.words[done + 1] in ("migrating", "moving"):
            return self._migration([], done + 2)
        if not (verb := verbs.read_verb(self.words, index)) or verb.reversed:
            return 0
        if verb.predicate == "migrated_to":
            return self._migration([], verb.end)
        objects, end = self.objects(verb.end)
        if verb.predicate == "replaces" and not verb.is_base and self.words[end] in ("with", "by", "for"):
            return self._replacement(objects, end)
        if verb.predicate == "uses" and self.words[end] in ("in", "for"):
            users, end = self.objects(end + 1)
            parts = [user for user in users if user.name.split()[-1].lower() in lexicon.COMPONENTS and user.determiner]
            self._link(parts, "uses", objects)
        return end

    def _replacement(self, replaced: list[Phrase], index: int) -> int:
        successors, end = self.objects(index + 1)
        self._link(successors, "replaces", replaced)
        return self._after_objects(successors, end, 0)

    def _migration(self, subjects: list[Phrase], index: int, depth: int = 0) -> int:
        """ "[A] [from B] to C": what moved is A, else the subject, else B."""
        moved, index = self.objects(index)
        origins: list[Phrase] = []
        index = self._after_particles(index)
        if self.words[index] in ("from", "off"):
            origins, index = self.objects(index + 1 + (self.words[index + 1] == "of"))
            index = self._after_particles(index)
        if self.words[index] not in ("to", "onto", "into"):
            return index
        targets, end = self.objects(index + 1)
        if self.words[index + 1] in ("use", "using"):
            targets, end = self.objects(index + 2)
        named = ([phrase for phrase in group if phrase.grade] for group in (moved, [] if moved else subjects, origins))
        sources = next(filter(None, named), [])
        self._link(sources, "migrated_to", targets)
        self._subjects = self._subjects or sources
        return self._after_objects(targets, end, depth)

    def _after_particles(self, index: int) -> int:
        return verbs.skip_adverbs(self.words, index + (self.words[index] in ("over", "across")))

    def _link(self, sources: list[Phrase], predicate: str, targets: list[Phrase]) -> None:
        self._edges += ((source, predicate, target) for source in sources for target in targets)


def _is_verb(word: str) -> bool:
    return verbs.is_finite(word) or word in verbs.RELATION_WORDS or word.endswith("ed") or word in ("i", "we")


def _is_plural(subjects: list[Phrase]) -> bool:
    return len(subjects) > 1 or subjects[0].name.endswith("s")
