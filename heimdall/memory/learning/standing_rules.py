"""The standing rules in a prompt, each in as many of the user's words as keep its subject."""

import re
from collections.abc import Sequence

from heimdall.memory.learning import scope, topics
from heimdall.memory.learning.clauses import QUOTED, Clause, clauses
from heimdall.memory.learning.forms import BAN, CUSTOM, FACT, FILLER, NORM, ORDER, TASTE, Reading, read, without_filler
from heimdall.memory.learning.neighbours import Statement, settings
from heimdall.memory.learning.own_words import ENCLOSED, own_words
from heimdall.memory.learning.subjects import Rulebook
from heimdall.memory.learning.verdict import Setting, is_standing
from heimdall.memory.learning.vocabulary import PRODUCT

_LONGEST_RULE = 300
# Nobody types more into one prompt.
_MOST_RULES = 50
_PRONOUN_OBJECT = re.compile(
    r"(?:^|\b(?:never|always|ever|don't|do not|avoid|stop|now on,?|forward,?) )(?:(?!do )\w+ )?(?:to )?"
    r"(it|them|any$|that(?= in all))\b"
)
_UNFIT_TO_NAME = PRODUCT | {"this", "it", "that", "that's", "it's"}
_COMPLAINT = re.compile(
    r"(?:why do )?you(?:'ve| have)? (?:(?P<often>keep|always)|kept|just|\w+ed|ran|wrote|broke|put|made|left|did)\b"
)
_ENOUGH = re.compile(
    r"(?:stop(?: doing)?(?: that| it| this)?|cut (?:it|that) out|knock it off|don't(?: do (?:that|it|this))?"
    r"|(?P<for_good>(?:never|don't|do not) (?:ever )?do (?:that|it|this) (?:ever )?(?:again|any ?more)"
    r"|never (?:again|do that)))(?:,? please)?$"
)


def extract_preferences(text: str) -> list[tuple[str, str]]:
    """A key and the rule in the user's words. Of the statements on one subject, the last wins."""
    statements = [(clause, read(clause.plain)) for clause in clauses(own_words(text))]
    rules = [rule for rule in _rules(statements) if len(rule) <= _LONGEST_RULE and ENCLOSED not in rule]
    book = Rulebook({})
    found: dict[str, str] = {}
    for rule in rules[:_MOST_RULES]:
        key, *others = book.keys_for(rule)
        book.enter(key, rule)
        found = {held: said for held, said in found.items() if held not in others} | {key: rule}
    return list(found.items())


def _rules(statements: Sequence[Statement]) -> list[str]:
    rules: dict[int, str] = {}  # by the place of each one's last clause
    for place, ((clause, reading), setting) in enumerate(zip(statements, settings(statements), strict=True)):
        before = statements[place - 1] if place else (Clause("", ""), Reading("", ""))
        if setting is None:
            continue
        follows_from = place - 1 in rules and clause.plain.startswith("so ") and is_standing(clause, reading, setting)
        if follows_from or _forbids_complaint(before[0], clause) or _is_rule_about(before, clause, setting):
            rules.pop(place - 1, None)
            rules[place] = f"{_opened(before[0])} {_closed(clause.text)}"
        elif is_standing(clause, reading, setting):
            rules[place] = _condition_above(clause) + _closed(_opened(clause))
        elif place - 1 in rules and before[0].sentence == clause.sentence and _completes(clause, reading):
            joint = before[0].text.removeprefix(_closed(before[0].text))
            rules[place] = f"{rules.pop(place - 1)[: _LONGEST_RULE + 1]}{joint} {_closed(clause.text)}"
    return list(rules.values())


def _forbids_complaint(before: Clause, clause: Clause) -> bool:
    """In "you keep adding comments. Stop it", one sentence has the subject and the next the verdict."""
    complaint = _COMPLAINT.match(without_filler(before.plain))
    enough = _ENOUGH.match(without_filler(clause.plain))
    if not (complaint and enough) or topics.is_vague(Reading("", complaint.string[complaint.end() :])):
        return False
    return bool(enough["for_good"] or complaint["often"])


def _is_rule_about(before: Statement, clause: Clause, setting: Setting) -> bool:
    """In "dist/ is generated, never edit it", the rule needs both halves to keep its subject."""
    described, reading = before
    pronoun = _PRONOUN_OBJECT.search(clause.plain)
    if (
        not pronoun
        or reading.form not in (FACT, NORM, CUSTOM, TASTE)
        or described.is_question
        or " should " in described.plain
    ):
        return False
    if topics.mentions(described.plain, _UNFIT_TO_NAME) or described.plain.count(" ") < 2 or described.plain[-1] == ":":
        return False
    named = clause._replace(plain=clause.plain[: pronoun.start(1)] + QUOTED + clause.plain[pronoun.end(1) :])
    return is_standing(named, read(named.plain), setting)


def _completes(clause: Clause, reading: Reading) -> bool:
    """The second half of "we use poetry, so don't call pip" belongs to the first."""
    is_general = not (scope.LIMITED.search(clause.plain) or topics.points(reading))
    return is_general and (reading.form == BAN or (reading.form == ORDER and reading.is_absolute))


def _condition_above(clause: Clause) -> str:
    """An item under "For Go code:" holds only there."""
    lead_in = clause.lead_in
    is_condition = re.match(r"(?:for|in|when|whenever|before|after) (?!you start)", lead_in)
    return (
        f"{lead_in} "
        if is_condition and not (scope.LASTING.match(lead_in) or scope.IN_THE_PROJECT.match(lead_in))
        else ""
    )


def _opened(clause: Clause) -> str:
    filler = FILLER.match(clause.plain)
    return " ".join(clause.text.split()[filler[0].count(" ") if filler else 0 :])


def _closed(text: str) -> str:
    return text.rstrip(".!?,; ")
