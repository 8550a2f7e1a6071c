"""Whether a clause is a standing rule.

The weaker its sign of lasting, the more else must agree. "From now on" is enough alone. "Always" must not describe the
product. A bare order must be generic, about the agent's craft, and beside no task that it could belong to.
"""

import re

from heimdall.base.record import Record
from heimdall.base.text import word_set
from heimdall.memory.learning import grammar, scope, topics
from heimdall.memory.learning import vocabulary as known
from heimdall.memory.learning.clauses import Clause, clauses
from heimdall.memory.learning.forms import BAN, CUSTOM, FACT, NORM, ORDER, STOP, TASTE, Reading, read
from heimdall.memory.learning.topics import is_conduct, is_craft, is_generic, mentions
from heimdall.memory.learning.wording import words_of

_DOUBT = re.compile(
    r"\b(?:maybe|perhaps|might|i'm not sure|not sure (?:if|whether)|i wonder|i guess|apparently|supposedly|used to"
    r"|dunno|or not)\b"
    r"|^(?:suppose|imagine|what if)\b|, right$"
)
_HEARSAY = re.compile(
    r"\b(?:thinks|believes|feels|reckons|argue[sd]|wants (?:us|me)|(?:i|we) (?:just )?(?:read|heard|(?:was|were) told)"
    r"|(?:people|they|others) (?:think|say|always|never)|(?:last|old|previous) (?:job|team|company))\b"
)
_POLITE_REQUEST = re.compile(r"\b(?:can|could|would|will) (?:you|we)\b(?! ever\b)")
_CONTRAST = re.compile(r"\b(?:instead of|rather than|over|than)\b|\w,? (?:not|never) \w")
_PREVENTS = re.compile(r"\b(?:so (?:that|it|we|this|they|the)|prevent|to avoid|happen\w*|in case|can be|will be)\b")
_CHANGES_TOPIC = re.compile(
    r"(?:oh,? )?(?:and )?(?:btw|by the way|ps|p\.s|fyi|one more thing|unrelated|separately|side note)\b"
)
_FORBIDS = re.compile(
    r"\byou(?: must not| mustn't| may not|(?:'re| are) not allowed)|\b(?:is|are) (?:banned|forbidden|off.limits)"
)
_CHOOSES = re.compile(r"(?:\S+ ){0,2}(?:use|uses|using|follow|follows|stick)\b")
_CONVENTION_VERBS = word_set("follow stick name prefix indent squash rebase pin sign keep format")
_PREDICATE = re.compile(
    r" (?:should|must|shall|ha(?:s|ve) to|need|require|gets?\b|go\b|goes|belong|live|stay|is\b|are\b|to\b|always"
    r"|never|only|with\b)"
)
_NAMES_ONE_THING = re.compile(r"\b(?:the(?! code$)|my|anything|it|here)\b|\w\.\w{1,4}$|, just\b|\binstead$")
_OCCASION = re.compile(r"\b(?:before|after|when|whenever|every|each|any|first|instead|yourself)\b")
_STATE_OF_THINGS = re.compile(
    r"\b(?:now|again|be \w+ing|already|still|pass$|fail\w*|wrong|but|they're"
    r"|(?:should|to) be (?:upgraded|updated|removed|fixed|deleted|cleaned|moved|renamed|rewritten|refactored"
    r"|migrated))\b"
)
_MADE_BY_THE_AGENT = re.compile(r"\byou (?:write|add|create|make)\b")
_UNIVERSALS = word_set("all every each any new no")
_STEP_OF_A_TASK = re.compile(r"\b(?:each|every) (?:fix|step|change|edit)\b")


class Setting(Record):
    """What the rest of the prompt says about a clause."""

    # The words of the one-off requests and reports beside it.
    task: frozenset[str] = frozenset()
    asks_for_feature: bool = False
    # A neighbour says that it lasts, calls it a rule, or confines it to the task.
    is_lasting: bool = False
    is_announced: bool = False
    is_limited: bool = False


def states_a_rule(sentence: str) -> bool:
    """Judged alone."""
    return any(is_standing(clause, read(clause.plain), Setting()) for clause in clauses(sentence))


def is_standing(clause: Clause, reading: Reading, setting: Setting) -> bool:
    plain = clause.plain
    if not reading.form or topics.is_vague(reading) or scope.LIMITED.search(plain) or not _is_asserted(clause, reading):
        return False
    if reading.is_announced or setting.is_announced:
        return reading.form != FACT or _is_lasting_fact(plain, reading)
    if topics.waits_for_the_product(reading):
        return False
    if scope.LASTING.search(plain) or setting.is_lasting:
        return _holds_as_declared(plain, reading)
    if (
        setting.is_limited
        or topics.points(reading)
        or (reading.condition.startswith(("when we", "while")) and reading.form == CUSTOM)
    ):
        return False
    if _CHANGES_TOPIC.match(plain):
        setting = Setting()
    judge = {TASTE: _is_taste, CUSTOM: _is_custom, NORM: _is_norm, FACT: _is_convention}.get(reading.form, _is_habit)
    return judge(plain, reading, setting)


def _is_asserted(clause: Clause, reading: Reading) -> bool:
    if clause.is_question and not (_POLITE_REQUEST.search(clause.plain) and reading.form in (ORDER, BAN, STOP)):
        return False
    return not (_DOUBT.search(clause.plain) or _HEARSAY.search(clause.plain))


def _is_lasting_fact(plain: str, reading: Reading) -> bool:
    """People say "remember" before the day's news as well."""
    is_one_thing = reading.verb in ("the", "it's", "it") and not (topics.is_only_conduct(plain) or reading.is_absolute)
    return not (is_one_thing or topics.points(reading) or _is_news(plain))


def _is_news(plain: str) -> bool:
    return bool(
        topics.TROUBLE.search(plain)
        or re.search(r"\b(?:(?:we|i|you) (?:just |already )?\w+ed|yesterday|earlier|was|were)\b", plain)
    )


def _holds_as_declared(plain: str, reading: Reading) -> bool:
    """A product, too, can do something from now on."""
    if reading.form in (NORM, FACT):
        is_forecast = re.match(
            r"(?:(?:i|we)(?:'ll| will| want| plan| need| may)?|should|need|can|could|will|to) ", reading.content
        )
        if (is_forecast and "future" in plain) or topics.points(reading) or _PREVENTS.search(plain):
            return False
        if reading.form == FACT and (
            reading.verb in ("with", "to", "on") or re.search(r"s (?:can|can't|cannot|will|won't) \w", plain)
        ):
            return False
        if reading.content.startswith("the ") and not (is_conduct(_subject(reading)) and reading.form == NORM):
            return bool(_FORBIDS.search(plain) or re.search(r"\b(?:you|me)\b", plain))
        return topics.is_only_conduct(plain) or (is_craft(plain) and not mentions(plain, known.PRODUCT))
    if (
        reading.form == ORDER
        and reading.verb in known.TASK_VERBS - known.PLACING_VERBS
        and not (reading.condition or reading.is_absolute)
    ):
        is_aim = plain.find(reading.verb) < 12 and _PREVENTS.search(plain)
        is_one_job = topics.points(reading) or (not is_generic(reading.core) and not _OCCASION.search(plain))
        is_later = re.search(r"(?:in|for) (?:the )?future$", plain) and not _OCCASION.search(plain)
        return not (is_aim or is_one_job or is_later)
    if re.match(r"\S+ (?:this|that)(?: from| happening|$)", reading.core):
        return False
    return not (reading.verb in known.RUNTIME_VERBS and topics.is_product(reading))


def _is_habit(plain: str, reading: Reading, setting: Setting) -> bool:
    """For an order, a ban or a stop."""
    if topics.is_product(reading):
        return False
    if scope.RECURRING.search(plain):
        return not (setting.task and _STEP_OF_A_TASK.search(plain))
    if scope.CONSENT.search(plain):
        return not _shares_words(reading.content, setting)
    if reading.is_absolute:
        return _outlasts_the_task(plain, reading, setting)
    if occasion := topics.AGENT_ACTS.match(reading.condition):
        is_apart = not setting.task or (occasion[0].startswith("when") and not _shares_words(occasion[0], setting))
        return is_apart and topics.comes_again(occasion[0]) and "let me know" not in plain
    is_manner = reading.form != ORDER or reading.verb in known.MANNER_VERBS
    if scope.IN_THE_PROJECT.search(plain) and (is_manner or reading.verb in known.PLACING_VERBS):
        return True
    if scope.USUALLY.search(plain) or (reading.form == BAN and re.search(r"\bagain$|^(?:\S+ )?no more ", plain)):
        is_ours = is_conduct(plain) or (is_craft(plain) and reading.verb not in known.RUNTIME_VERBS)
        return (is_ours or reading.verb in known.HANDLING_VERBS) and (is_manner or is_generic(reading.core))
    if reading.form == STOP:
        return _stops_a_habit(reading)
    return not setting.task and bool(_FORBIDS.search(plain) or _is_general_advice(plain, reading))


def _stops_a_habit(reading: Reading) -> bool:
    """True of "stop adding comments", and not of "stop running the tests"."""
    if re.match(r"(?:working|looking|trying|running|debugging|\w+ing the)\b", reading.core):
        return bool(re.search(r"\b(?:every|all the time|whole)\b", reading.core))
    if re.search(r" (?:when|if|after|once) (?:the|an?|it)\b", reading.core) and not is_conduct(reading.core):
        return False
    is_talk = reading.verb in ("using", "saying", "being", "telling")
    is_plural = is_generic(reading.core) and re.search(r"s$|\bevery", reading.core)
    return bool(is_talk or is_plural or is_craft(reading.core))


def _is_general_advice(plain: str, reading: Reading) -> bool:
    """With no word of lasting at all, only a kind of thing as the object makes a rule: "keep commits small"."""
    core, verb = reading.core, reading.verb
    if not is_craft(plain) or re.match(r"keep \w+ing\b", core):
        return False
    occasion = topics.AGENT_ACTS.search(core)
    if occasion and topics.comes_again(occasion[0]) and is_generic(core) and verb not in known.TASK_VERBS:
        return occasion[0].startswith("when") or is_conduct(occasion[0])
    if _NAMES_ONE_THING.search(f"{reading.condition} {core}") or re.search(
        r", just\b|^\S+ an? (?!\w+ for some)", reading.content
    ):
        return False
    has_plural = bool(re.search(r"[^\Wsu']s\b|\b(?:new|all) code\b", f"{reading.condition} {core}"))
    if reading.form == BAN:
        return verb == "use" or (has_plural and is_craft(" ".join(core.split()[:4])))
    is_placed = has_plural and bool(reading.condition or re.search(r"\b(?:for|in|as|with|under|next to) ", plain))
    if verb == "use":
        return is_placed or bool(_CONTRAST.search(plain))
    if verb in known.PLACING_VERBS:
        return is_placed and not re.match(r"\S+ (?:\S+ )?\w+s for ", core)
    return verb in known.MANNER_VERBS and bool(
        has_plural or _CONTRAST.search(plain) or (is_conduct(core) and verb != "keep")
    )


def _outlasts_the_task(plain: str, reading: Reading, setting: Setting) -> bool:
    """Both "always" and "never" also specify what a program does, above all beside a request for one."""
    content = reading.content
    if scope.IN_THE_PROJECT.search(plain) or topics.is_only_conduct(f"{reading.condition} {content}"):
        return True
    may_be_the_feature = setting.asks_for_feature and reading.verb not in known.HANDLING_VERBS | {
        "add",
        "write",
        "leave",
    }
    if is_conduct(content) and not (may_be_the_feature or _shares_words(content, setting)):
        return not (reading.verb in known.TASK_VERBS - known.BUILDING_VERBS and reading.verb in setting.task)
    is_handling = reading.verb in known.HANDLING_VERBS
    if not setting.task:
        return is_handling or is_generic(content) or is_craft(plain) or reading.verb in known.WORKING_VERBS
    if not setting.asks_for_feature and reading.verb in known.PLACING_VERBS and mentions(content, known.STYLE):
        return not _shares_words(content, setting)
    if _shares_words(content, setting) and not (is_handling and is_generic(content)):
        return False
    is_style = mentions(plain, known.STYLE) and is_generic(content)
    if setting.asks_for_feature:
        names_a_tool = is_generic(content) and (len(reading.core.split()) == 2 or bool(_CONTRAST.search(content)))
        return is_handling and (is_style or names_a_tool)
    return is_handling or is_style


def _shares_words(text: str, setting: Setting) -> bool:
    nouns = (word for word in words_of(text) if word not in topics.EMPTY_WORDS and word not in known.VERBS)
    return any(noun.removesuffix("s") in setting.task for noun in nouns)


def _is_taste(plain: str, reading: Reading, setting: Setting) -> bool:
    core = reading.core
    if scope.CONSENT.search(plain) or scope.RECURRING.search(plain) or re.match(r"(?:it )?when you\b", core):
        return True
    if topics.is_product(reading) or re.search(r"\bhere\b|^(?:how|what)\b", core):
        return False
    if reading.is_absolute or scope.IN_THE_PROJECT.search(plain) or scope.USUALLY.search(plain):
        return is_craft(core) or is_generic(core)
    if re.search(r"\bthe\b", core) or (setting.task and " want " in plain):
        return False
    if re.search(r"\b(?:hate|like|dislike|stand) \S+$", plain) and setting.task:
        return False
    compares = (
        "prefer" in plain and not core.startswith(("a ", "an ")) and re.search(r"\w (?:to|over) \w|\w \w+s$", core)
    )
    return is_craft(core) or bool(compares)


def _is_custom(plain: str, reading: Reading, setting: Setting) -> bool:
    """What "we" do is as often the background of a question."""
    content = reading.content
    if topics.TROUBLE.search(plain) or re.search(
        r"\b(?:but|and) (?:it|now|i|the)\b|\bcurrently\b|\bany ?more\b", plain
    ):
        return False
    is_choice = bool(_CHOOSES.match(content))
    if plain.startswith("i ") and not is_choice:
        return False
    if scope.IN_THE_PROJECT.search(plain) and reading.is_absolute:
        return True
    is_practice = is_generic(content) and not mentions(content, known.PRODUCT) and "support " not in content
    if reading.is_absolute:
        is_chosen = is_choice or "always" in content or _CONTRAST.search(content)
        return (
            is_choice
            or is_conduct(content)
            or (is_practice and is_craft(content))
            or bool(is_chosen and not topics.is_product(reading))
        )
    if scope.IN_THE_PROJECT.search(plain) or re.search(r"\bhere\b", plain) or _CONTRAST.search(content):
        return is_choice or is_craft(content)
    if re.match(r"(?:only|don't|do not|doesn't|does not) ", content):
        return is_practice and (is_choice or is_craft(content))
    is_convention = reading.verb in _CONVENTION_VERBS or (is_choice and is_craft(" ".join(content.split()[:3])))
    return is_convention and is_practice and is_craft(content) and not setting.task


def _subject(reading: Reading) -> str:
    return _PREDICATE.split(reading.content, maxsplit=1)[0]


def _is_norm(plain: str, reading: Reading, setting: Setting) -> bool:
    subject = _subject(reading)
    if _FORBIDS.search(plain) or scope.RECURRING.search(plain) or _MADE_BY_THE_AGENT.search(plain):
        return is_craft(plain) and not topics.is_product(reading) and not subject.startswith(("it", "the app"))
    if reading.verb in grammar.PRONOUNS | {"the", "my", "its"} or _STATE_OF_THINGS.search(plain):
        return False
    if scope.IN_THE_PROJECT.search(plain):
        return is_craft(plain) and not setting.asks_for_feature and " need" not in plain
    return _is_about_a_kind(plain, reading) and not topics.is_product(reading) and _governs_work(reading, setting)


def _is_firm(norm: Reading) -> bool:
    return norm.is_absolute or "new" in _subject(norm).split()


def _is_about_a_kind(plain: str, norm: Reading) -> bool:
    """True of "every PR needs a test", and not of "the docs need a review" or "I want tests"."""
    subject = _subject(norm)
    said, predicate = subject.split(), norm.content[len(subject) :]
    is_kind = norm.verb in _UNIVERSALS or "code" in said or any(word.endswith("s") for word in said[:2] + said[-1:])
    is_lack = re.match(r" (?:need|require|get)", predicate) and not is_craft(predicate)
    is_wish = re.search(r"\b(?:i|we)\S* (?:want|need|like)", plain)
    is_one_job = (is_lack or is_wish) and not (_is_firm(norm) or norm.verb == "every")
    return is_kind and not is_one_job and not re.search(r" in \S+[./]\w+", subject)


def _governs_work(norm: Reading, setting: Setting) -> bool:
    """Its subject must be something that the agent writes: "every PR", "public functions"."""
    subject = _subject(norm)
    predicate, is_firm, is_universal = norm.content[len(subject) :], _is_firm(norm), norm.verb in _UNIVERSALS
    if topics.is_only_conduct(subject) or (is_conduct(subject) and re.search(r"\b(?:code|names)\b", subject)):
        is_apart = is_universal and norm.verb != "each" and not _shares_words(subject, setting)
        return is_firm or is_apart or not setting.task
    if is_conduct(subject):
        return not setting.task and is_craft(predicate)
    if mentions(subject, known.PRODUCT) or setting.asks_for_feature or (setting.task and not is_firm):
        return False
    is_style = mentions(subject, known.STYLE)
    if is_conduct(predicate):
        return is_firm or is_style or (is_universal and topics.is_only_conduct(predicate))
    is_general = is_firm or is_universal or is_craft(predicate) or "name" in subject
    return is_style and is_general and not mentions(predicate, known.PRODUCT)


def _is_convention(plain: str, reading: Reading, setting: Setting) -> bool:
    """A plain fact is a rule only as "in this repo, errors are wrapped"."""
    is_stative = re.match(r"(?:all )?(?!there|the )(?:\S+ ){0,2}\w+s (?:are (?!\w+ing)|use |follow )", reading.content)
    return bool(is_stative and scope.IN_THE_PROJECT.match(plain)) and not (
        topics.is_product(reading) or _is_news(plain)
    )
