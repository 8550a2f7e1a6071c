"""What the other clauses of a prompt say about each one: the task beside it, and words that extend or confine it."""

import re
from collections.abc import Iterator, Sequence

from heimdall.memory.learning import scope, topics
from heimdall.memory.learning.clauses import Clause
from heimdall.memory.learning.forms import BAN, FACT, NORM, ORDER, STOP, Reading, without_filler
from heimdall.memory.learning.verdict import Setting, is_standing
from heimdall.memory.learning.vocabulary import BUILDING_VERBS, PRODUCT, TASK_VERBS, VERBS
from heimdall.memory.learning.wording import words_of

Statement = tuple[Clause, Reading]

_WANTS_A_FEATURE = re.compile(
    r"\b(?:(?:i|we)(?:'d| would)? (?:need|want|like) an?|(?:i'm|we're) (?:building|writing|making))\b"
)
# What follows is for one task, or for some other reader.
_CONFINES_THE_REST = re.compile(
    r"you(?: are|'re) (?:an?|the) |act as |(?:summari[sz]e|translate|proofread|reword|rephrase) |"
    r"(?:just |only )?for (?:this|now|today|the rest)\b(?! (?:repo|project|code))"
    r"|.*\b(?:system prompt|acceptance criteria|requirements?:|constraints?:|specs?:|expected(?: behaviou?r)?:"
    r"|user story)"
)
_CONFINES_THE_LAST = re.compile(
    r"(?:but |that's |this is |i mean )?(?:(?:just|only|at least) (?:for|in this|this|until|today|while|here)\b"
    r"(?: \S+){0,4}"
    r"|for now(?: at least| anyway| though)?)$"
)
_CONDITIONED = re.compile(r"(?:for|while|until|during|in|on|this|today|tonight|just|right now)\b")
_TURNS_TO_A_TASK = re.compile(
    r"(?:(?:ok|okay|so|and),? )?(?:now|anyway|with that)\b(?!.*\b(?:always|never|don't|avoid)\b)"
)
_OUR_OWN = re.compile(r"\b(?:my|our|house|ground|standing|general|repo|project)\b")


def settings(statements: Sequence[Statement]) -> Iterator[Setting | None]:
    """One for each statement. None for one that only speaks of its neighbour, or that the next one confines."""
    tasks = [task for topic in _topics(statements) for task in [_task_of(topic)] * len(topic)]
    plains = ["", *(clause.plain for clause, _ in statements), ""]
    lasting_sentence = limited_sentence = 0
    is_confined = False
    for (clause, reading), task, before, after in zip(statements, tasks, plains, plains[2:], strict=False):
        is_confined = is_confined or bool(_CONFINES_THE_REST.match(without_filler(clause.plain)))
        setting = _under(clause.lead_in, task)
        is_forceful = reading.form in (BAN, STOP) or reading.is_absolute
        if _CONFINES_THE_LAST.match(after) or scope.AFTERWORD.match(clause.plain) or clause.plain.endswith(":"):
            yield None
        else:
            yield setting._replace(
                is_lasting=is_forceful and clause.sentence == lasting_sentence,
                is_announced=setting.is_announced or _announces(before) or bool(scope.AFTERWORD.match(after)),
                is_limited=setting.is_limited or is_confined or clause.sentence == limited_sentence,
            )
        if scope.LIMITED.search(clause.plain) and _CONDITIONED.match(without_filler(clause.plain)):
            limited_sentence = clause.sentence
        elif reading.is_announced or (scope.LASTING.search(clause.plain) and not topics.is_product(reading)):
            lasting_sentence = clause.sentence


def _topics(statements: Sequence[Statement]) -> list[list[Statement]]:
    """What stands before "now add the column" does not specify it."""
    found: list[list[Statement]] = [[]]
    for statement in statements:
        if _TURNS_TO_A_TASK.match(statement[0].plain):
            found.append([])
        found[-1].append(statement)
    return found


def _task_of(statements: Sequence[Statement]) -> Setting:
    task: set[str] = set()
    asks_for_feature = False
    for clause, reading in statements:
        is_feature = _asks_for_feature(clause, reading)
        is_task = (is_feature or _is_task(clause, reading)) and not scope.AFTERWORD.match(clause.plain)
        if is_task and not is_standing(clause, reading, _under(clause.lead_in, Setting())):
            task.update(word.removesuffix("s") for word in words_of(clause.plain))
            asks_for_feature = asks_for_feature or is_feature
    return Setting(frozenset(task), asks_for_feature)


def _asks_for_feature(clause: Clause, reading: Reading) -> bool:
    if reading.form == NORM and (reading.verb in ("the", "it") or topics.mentions(clause.plain, PRODUCT)):
        return True
    is_building = reading.verb in BUILDING_VERBS or reading.verb not in VERBS
    return (reading.form == ORDER and is_building) or bool(_WANTS_A_FEATURE.search(clause.plain))


def _is_task(clause: Clause, reading: Reading) -> bool:
    """A request, a question or a report of trouble."""
    if reading.form == ORDER:
        return reading.verb in TASK_VERBS or topics.mentions(clause.plain, frozenset({"the", "this", "it"}))
    is_report = reading.form == FACT and (topics.TROUBLE.search(clause.plain) or topics.mentions(clause.plain, PRODUCT))
    return clause.is_question or bool(is_report or re.match(r"(?:how|what|why|where) ", clause.plain))


def _under(lead_in: str, setting: Setting) -> Setting:
    if not lead_in:
        return setting
    if scope.LIMITED.search(lead_in) or _CONFINES_THE_REST.match(lead_in):
        return setting._replace(is_limited=True)
    # A bare "Rules:" under a request heads the rules of that request.
    is_ours = not setting.task or _OUR_OWN.search(lead_in)
    is_announced = scope.LASTING.search(lead_in) or (is_ours and scope.ANNOUNCEMENT.match(without_filler(lead_in)))
    return setting._replace(is_announced=bool(is_announced))


def _announces(plain: str) -> bool:
    """With a full stop, "new rule" says of the next sentence what it would with a colon."""
    plain = without_filler(plain)
    is_afterword = scope.AFTERWORD.match(plain.removeprefix("new "))
    return not is_afterword and bool(scope.ANNOUNCEMENT.fullmatch(f"{plain}:"))
