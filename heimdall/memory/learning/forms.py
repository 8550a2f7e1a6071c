"""What kind of statement a clause makes, once its fillers, markers and condition are set apart."""

import re

from heimdall.base.record import Record
from heimdall.base.text import word_set
from heimdall.memory.learning import grammar, scope
from heimdall.memory.learning.vocabulary import VERBS

ORDER = "order"  # Keep commits small.
BAN = "ban"  # No emojis.
STOP = "stop"  # Stop apologising.
TASTE = "taste"  # I prefer tabs.
CUSTOM = "custom"  # We use pnpm.
NORM = "norm"  # Commits must be signed.
FACT = "fact"  # Timestamps are in UTC.

# Words that open a clause and add nothing to it.
FILLER = re.compile(
    r"(?:(?:please|also|and|but|so|ok|okay|oh|btw|by the way|just so (?:you know|we're clear)|whatever you do|just"
    r"|actually|personally|hey|hi|yes|yeah"
    r"|yep|no(?=,)|nope|well|fyi|ps|p\.s\.|nb|important|note that|(?:a )?reminder that|(?:side )?note(?=[:,])"
    r"|side note|reminder|um+|uh+|hmm+"
    r"|(?:a )?heads.up|for the love of \w+|seriously|honestly|ugh|dude|man|look(?=,)|listen|alright|right(?=,)|sorry"
    r"|thanks|thank you|great|cool|nice|good|perfect|lgtm|looks good|again(?=[,:])|anyway|now|then|though|lastly"
    r"|finally"
    r"|plus|wait(?=,)|the thing is|basically|do me a favou?r|for the last time|how many times [\w ]{1,40}(?=[,:])"
    r"|(?:one|two|another) (?:more |last |other )?(?:things?|requests?|more|nit)(?: though)?|nit|unrelated|separately"
    r"|(?:small|quick) (?:thing|note|nit|request)|(?:as|like) i said(?: before)?|i(?:'ve)? said (?:this|it) before"
    r"|i(?:'ve)? (?:already )?told you(?: before| already)?(?=[,:]| (?:never|always|don't|not to|to never|to always)))"
    r"[,:!]* |[-\u2013\u2014]+ ){0,6}"
)
_ADDRESS = re.compile(
    r"(?:(?:can|could|would|will) (?:you|we)|i(?:'d| would)? (?:want|need|like|expect|love) (?:for )?you to|let's"
    r"|you(?: should| must| need to| have to| are to| will|'ll| can(?= never| only| always (?:assume|just|run)))"
    r"(?! not\b)"
    r"|we (?:should|must|need to|have to)(?= always| never)|(?:make sure|be sure|ensure) (?:to|(?:that )?you)"
    r"|remember to|don't forget to|try(?: to|(?= not to))|to|please|just|kindly|feel free to|agree (?:that )?(?:you|we)"
    r"|(?:it's|it is) (?:\w+ )?(?:important|crucial|essential|vital)(?: to me)? (?:to|(?:that )?you)"
    r"|(?:it would be \w+|it'd be \w+|i'd appreciate it|i would appreciate it) if you(?: could| would|'d)?"
    r"|you(?= (?:always|never|don't) .* (?:yourself|without \w+ing|unless i)\b)) "
)
_CONDITION = re.compile(
    r"(?:when|whenever|if|unless|before|after|while|once|(?:every|each|any) time|for|in|on|with|inside|under|at) "
)
_CUES = word_set("always never don't please i we")
_SUBJECTS = word_set("it you i we they is should")
_BEFORE_NO_VERB = (grammar.FUNCTION_WORDS | _CUES | word_set("ever new can't you're")) - word_set(
    "it them me something anything here that this"
)
_GOES_ON = word_set("not never and or no so because it it's please")
_LONGEST_CONDITION = 20
_FREQUENCY = re.compile(r"(?:always(?:,? always)?|never(?: ever)?|(?:don't|do not) ever)\b,? ")
_ADVERB = re.compile(r"^(?:only ever|only|just|first|also|at least|[a-z]{4,}(?<!pp)ly) ")
_NOT_VERBS = (grammar.FUNCTION_WORDS - {"be", "do", "have"}) | word_set(
    "mind seen saw heard knew known thought understood done again once too gonna felt found ran went made said took "
    "came meant told want happy glad good great nice fun full ready calm true false null empty zero worry forget know "
    "think care understand see need sure gave wrong broken slow"
)
_BAN = re.compile(
    r"(?:don't|do not|you (?:shouldn't|mustn't|may not|(?:should|must) not)|(?:you're|you are) (?:not|never) "
    r"(?:allowed )?to"
    r"|(?:it's|it is) (?:forbidden|not allowed|never ok) to"
    r"|not to|not(?= use )|i (?:don't|do not|never) (?:ever )?want you(?: to)?) (?P<verb>.+)"
    r"|(?:avoid|refrain from|no more|enough with|no need (?:to|for)|no) (?P<noun>.+)"
)
_REPLY = re.compile(
    r"no (?:more )?(?:idea|errors?|warnings?|luck|problem|worries|changes?|wait|output|failures?|i|the|that|it|not"
    r"|you)\b"
)
_FINITE = re.compile(r"\b(?:is|are|was|were|has|have|found|left|\w+ed|now|thanks|since|anymore|so far)\b")
_STOP = re.compile(r"(?:stop|quit) (?:with the |(?=[\w-]+ing\b))(.+)")
_TASTE = re.compile(
    r"(?:(?:i|we)(?:'d| would)? (?:(?:\w+ly|much|do|always|just) ){0,2}"
    r"(?:prefer|rather|hate|dislike|despise|can't stand|(?:don't|do not|never) (?:ever |really )?(?:like|want)"
    r"|(?<=always )want|(?<!'d )(?<!would )like)|id (?:rather|prefer)|prefer"
    r"|(?:i(?:'m| am) )?(?:not a (?:big )?fan of|(?:sick|tired) of|allergic to)) (.+)"
)
_WISH = re.compile(r"(?:i|we)(?:'d| would)? (?:want|expect|like|need) (.+)")
_CUSTOM = re.compile(
    r"(?:(?:here )?we(?:'re| are|'ll| will)?|i(?= always| never| only)|(?:our|the|my|this) (?:team|project|repo"
    r"|codebase|company)) "
    r"(?P<content>(?:(?:always|never|only|don't|do not|doesn't|does not|usually|strictly|all|ever) ){0,2}"
    r"(?P<verb>\S+).*)"
)
# These tell what befalls a team, and not what it does.
_BEFALLS = word_set("get have had hit go end lose receive notice struggle")
_NORM = re.compile(
    r"(?P<subject>(?:\S+ ){1,8}?)(?:(?:always|never|only) )?"
    r"(?:should|shouldn't|must|mustn't|shall|ha(?:s|ve) to|needs?(?! \w+ing\b)|requires?|gets?(?! \w+ed\b)"
    r"|go(?:es)?|belongs?|lives?"
    r"|stays?|(?<=always )(?:target|use|start|follow)"
    r"|(?:is|are) (?:(?:always|never)(?! (?:green|red|slow|flaky|empty|null|so|\w+ing)\b)|not allowed|banned"
    r"|forbidden|off.limits|mandatory|required|read.only|to be))\b"
)
_QUESTION = re.compile(
    r"(?:why|how|what|which|who|where|should|shall|is|are|does|did|do (?:you|we|i)|would it|can i)\b"
)
_REASON = re.compile(r"(?:,| because| since| so that| so i| it's| they're| they are| as it) .*")


class Reading(Record):
    form: str
    # What is ordered, banned or liked; for a norm or a fact, the whole statement.
    content: str
    # The "when you write SQL" or "for Python" before it.
    condition: str = ""
    # It says "always" or "never".
    is_absolute: bool = False
    # It opens with such words as "our policy is".
    is_announced: bool = False

    @property
    def verb(self) -> str:
        return self.content.partition(" ")[0]

    @property
    def core(self) -> str:
        """The content without its reason."""
        return _REASON.sub("", self.content)


def read(plain: str) -> Reading:
    """The form is empty for a question, and for words that state nothing."""
    body = without_filler(plain)
    announced = scope.ANNOUNCEMENT.match(body) or scope.ANNOUNCEMENT.match(body := _without(scope.LASTING, body))
    body = body[announced.end() :] if announced else body
    for marker in (scope.LASTING, scope.IN_THE_PROJECT, scope.USUALLY):
        body = _without(marker, body)
    reading = _read_conditional(body) if _CONDITION.match(body) else _read_main(body)
    if reading.form == FACT and " habit of " in plain:
        reading = Reading(ORDER, _without_address(body))
    return reading._replace(is_announced=bool(announced))


def without_filler(text: str) -> str:
    return FILLER.sub("", text, count=1)


def _without(marker: re.Pattern[str], text: str) -> str:
    return without_filler(" ".join(marker.sub("", text).replace(" ,", ",").split()).strip(" ,:"))


def _without_address(body: str) -> str:
    while address := _ADDRESS.match(body):
        body = body[address.end() :]
    return body


def _has_unlisted_verb(body: str) -> bool:
    """No list holds every verb, but only a verb opens a clause and is followed at once by its object."""
    verb, _, rest = body.partition(" ")
    has_object = re.match(r"(?:the|an?|my|our|your|all|every|each|any|me|it|them|this|these|up|out|in the)\b", rest)
    return bool(has_object and verb.isalpha() and _may_open_with_verb(body))


def _read_conditional(body: str) -> Reading:
    """The main clause begins after a comma, or else at the first verb that the condition cannot own."""
    tokens = body.split()
    pairs = [(place, tokens[place - 1], tokens[place]) for place in range(2, min(len(tokens), _LONGEST_CONDITION))]
    after_comma = [place for place, before, _ in pairs if before.endswith((",", ":"))]
    at_cue = [place for place, before, token in pairs if token in _CUES and before not in _SUBJECTS]
    at_verb = [place for place, before, token in pairs if token in VERBS and before not in _BEFORE_NO_VERB]
    unmarked = at_cue[:1] or at_verb[:2]
    if after_comma:
        # A comma may also come inside the main clause: "when you log use a logger, not print".
        is_inside = tokens[after_comma[0]] in _GOES_ON
        unmarked = [place for place in unmarked if is_inside and place < after_comma[0]]
    for place in after_comma[:2] + unmarked:
        reading = _read_main(without_filler(" ".join(tokens[place:])))
        if reading.form not in ("", FACT):
            return reading._replace(condition=" ".join(tokens[:place]).rstrip(",:"))
    return Reading(FACT, body, " ".join(tokens[: after_comma[0]]) if after_comma else body)


def _read_main(body: str) -> Reading:
    if not body or _QUESTION.match(body):
        return Reading("", body)
    order = _without_address(body)
    reading = _read_order(order) or _read_statement(body)
    return Reading(ORDER, order) if reading.form == FACT and _has_unlisted_verb(order) else reading


def _read_order(body: str) -> Reading | None:
    if often := _FREQUENCY.match(body):
        rest = body[often.end() :]
        form = ORDER if body.startswith("always") else BAN
        return Reading(form, rest, is_absolute=True) if _may_open_with_verb(rest) else Reading("", body)
    if stop := _STOP.match(body):
        return Reading(STOP, stop[1])
    if ban := _BAN.match(body):
        is_ban = (
            (" want you " in body or _may_open_with_verb(ban["verb"])) if ban["verb"] else not _reports_absence(body)
        )
        return Reading(BAN if is_ban else "", ban["verb"] or ban["noun"])
    order = Reading(ORDER, _ADVERB.sub("", body))
    return order if order.verb in VERBS and order.verb != "prefer" and not _opens_with_noun(order.content) else None


def _opens_with_noun(body: str) -> bool:
    """As "commit messages should be short" does."""
    norm = _NORM.match(body)
    subject = norm["subject"].split() if norm else []
    is_subject = 0 < len(subject) < 4 and grammar.FUNCTION_WORDS.isdisjoint(subject)
    is_subject = is_subject or (len(subject) > 3 and subject[1].endswith("s") and subject[2] in ("in", "for"))
    return is_subject or bool(re.match(r"\S+ (?:(?:\w+ )?(?:is|are|was|were)|of)\b|default (?!to )", body))


def _reports_absence(body: str) -> bool:
    """As "no tests are running" does, and "no idea"."""
    head = re.split(r",| (?:that|which|unless|when|because|in|on|at|for) ", body, maxsplit=1)[0].split()
    is_report = head[0] == "no" and "more" not in head and _FINITE.search(" ".join(head[2:]))
    return bool(is_report or _REPLY.match(body))


def _may_open_with_verb(rest: str) -> bool:
    """After "never" or "don't", any word is a verb unless it is inflected or tells of the speaker."""
    verb = rest.partition(" ")[0].rstrip(",")
    is_inflected = verb.endswith(("ed", "s", "ing")) and not verb.endswith(("ss", "eed", "embed", "focus"))
    return rest.startswith("forget to ") or (verb not in _NOT_VERBS and (verb in VERBS or not is_inflected))


def _read_statement(body: str) -> Reading:
    is_absolute = bool(re.search(r"\b(?:always|never)\b", body))
    if taste := _TASTE.match(body):
        return Reading(TASTE, taste[1], is_absolute=is_absolute)
    if wish := _WISH.match(body):
        return Reading(NORM, wish[1], is_absolute=is_absolute)
    if custom := _CUSTOM.match(body):
        verb = custom["verb"].removesuffix("s")
        is_verb = verb in VERBS or verb == "using" or (is_absolute and _may_open_with_verb(custom["verb"]))
        if is_verb and verb not in _BEFALLS and " run into " not in body:
            return Reading(CUSTOM, custom["content"], is_absolute=is_absolute)
        return Reading(FACT, body)
    return Reading(NORM if _NORM.match(body) else FACT, body, is_absolute=is_absolute)
