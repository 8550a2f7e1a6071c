"""What one line or sentence shows about who wrote it, or who wrote the text beside it."""

import re

from heimdall.base.text import word_set
from heimdall.memory.learning import scope

_MACHINE_LINE = re.compile(
    r"""
      \W{0,2} (?:\d{4}[-/]\d\d[-/]\d\d | \d\d?:\d\d) | .{1,40} [\s\[(] \d\d?:\d\d (?:\s?[AP]M)? [\])]? :? $  # a time
    | \[ [^\]]{2,40} \] (?!\() | <@?[\w.-]{1,30}> \s                                    # a tag or a nickname
    | (?:\S+\s)? (?:ERR(?:OR)?|WARN(?:ING)?|INFO|DEBUG|FATAL|FAIL(?:ED)?|TRACE) \b
    | (?i: (?:\S+\s)? (?:\S*error|\S*exception|\S*warning|fatal|panic|hint|notice|remote) (?:\[\w+\]|\s\w*\d+)? : )
    | [a-z]+ \s (?:error|warn|notice) \s (?!.*\b(?:the|is|i)\b) | Traceback\s\( | File\s" | at\s\S+\s?\(
    | \S+ \.\w{1,4} [:(] \d+ | \d+ \s* [|:\t] | [$%\u276f]\s | \S+@\S+[:$] | E\s\s
    | diff\s- | @@\s | \+\+\+\s | ---\s\S | commit\s[0-9a-f]{7}
    | [a-z][\w.-]*: \s .* (?:\bError\b|denied|not\sfound|No\ssuch) | .* \b[a-z]+\.\w+(?:Error|Exception)\b (?::|$)
    | // | /\* | \#! | [|\u2500-\u259f\u26a0\u2713-\u2718] | .* [{}] $ | .* \);$
    """,
    re.VERBOSE,
)
_LETTER_LINE = re.compile(
    r"(?:from|to|cc|subject|date|sent|title|author): |(?:dear \w+|(?:hi|hello|hey) (?:all|team|everyone|folks))\b"
    r"|-{2,10} ?(?:forwarded|original) ",
    re.IGNORECASE,
)
_LABEL = re.compile(r"[*@]{0,2}([\w.-]{1,20}(?: [A-Z]\w{1,20})?)(?: \([^()]{1,30}\))?\*{0,2}:\*{0,2} ")
_POINTER = re.compile(r"\b(?:this|these|that|following|below|attached|pasted?|copied)\b|^here\b")
_NAMES_A_THING = re.compile(r"\b(?:this|these|that) [\w -]+[.!]$")
_OF_THE_PROJECT = re.compile(r"\b(?:in|for) this (?:repo\w*|project|codebase)|^(?:\w+, )?that\b")
_ADDRESSES_THE_AGENT = re.compile(r"(?:i|we|you|let's|please|thanks|now|then|no|yes|can you|could you)\b")
_ASKS_BACK = re.compile(
    r"\babove\b|^(?:thoughts|agree|any ideas|summari[sz]e|translate|proofread|tl;?dr)\b.{0,25}$"
    r"|^(?:what|why|who|is|are|does|do you)\b.{0,40}"
    r"\b(?:mean|means|say|saying|said|think|agree|right|true|fair|advice)\b"
    r"|^(?:that|this|those|these)(?:'s| is| was| are| were| came| comes) (?:from|what|their|his|her)\b"
)
_REPORT = re.compile(
    r"\baccording to\b|^(?:found|seen|copied|taken) (?:on|in|from)\b|^(?:as )?per (?!my\b|our\b)"
    r"|(?<!\bi )(?<!\bwe )(?<!\byou )(?<!\bthat )(?<!ever )(?<!n't )(?<!\bnot )(?<!\bstop )"
    r"(?<!\balways )(?<!\bjust )(?<!\bplease )(?<!\bquit )(?<=\w )"
    r"(?:said|says?|saying|wrote|writes|told (?:me|us)|tells (?:me|us)|commented(?![ -]out| code)|replied|posted"
    r"|claims|(?:states|reads)(?= that|[:,]| [\"\ufffc]|$)|insists"
    r"|emailed|mailed|messaged|suggest(?:s|ed)|recommend(?:s|ed)|advise[sd]|warn(?:s|ed)|print(?:s|ed)|sent"
    r"|answered|responded)\b(?P<said>.*)"
)
# The user's own rules are announced in a few ways, and other people's text in countless ones.
_ANNOUNCES_RULES = re.compile(
    r"\b(?:rules?|preferences?|conventions?|guidelines?|instructions?|constraints?|requirements?|standards?|things?"
    r"|reminders?|remember|keep in mind|follow|stick to|do the following|from now on|going forward|in (?:the )?future"
    r"|(?:i|we) (?:like|want|work|prefer)|(?:my|our) (?:\w+ )?(?:style|policy|workflow)"
    r"|in (?:this|our) (?:repo|project|codebase))\b"
    r"|^(?:just )?(?:a (?:few|couple of) |some |general |a )?(?:notes?|heads.up|nit|feedback|important|also|please"
    r"|btw|ps|fyi|nb|tip|ok|okay|style)\W*$"
    r"|^(?:(?:one|two|three) (?:more|requests?)\b|as i|like i|i've said|(?:for|in|when|while|before"
    r"|after) [\w +#.]{1,40}:$)"
)
_SOMEONE_ELSES = re.compile(
    r"\b(?:their|his|her|upstream|vendor|another|other|someone|from (?!now\b|me\b|here\b)|found|copied)\b|\w's \w"
)
_SOURCE = re.compile(
    r"^(?:this is |that's |here's |copied |pasted |excerpt |snippet )?from (?!now\b|here\b|today\b)"
    r"|^(?!(?:update|fix|add|edit|write|check|send|close|open|run)\b)(?:\S+ ){0,5}"
    r"(?:readme|docs|wiki|e?mail|ticket|thread|handbook|guide|notes|article|post|message|comment|output|transcript)"
    r"(?: (?:from|by|of|below|i got)\b.*)?$"
)
_LONGEST_TITLE = 10
_WORKS_ON_TEXT = word_set(
    "summarise summarize translate proofread rewrite reword rephrase shorten explain review critique compare format "
    "convert edit improve evaluate classify paraphrase"
)
TASK_VERBS = _WORKS_ON_TEXT | word_set(
    "fix add make write update remove delete run check look help implement refactor have take try go"
)
_OWN_VOICE = re.compile(
    r"(?:also|and|but|oh|ok|okay|so|anyway|btw|by the way|ps|p\.s|personally|separately|unrelated|one more thing"
    r"|from now on|going forward|in (?:the )?future|my (?:own )?(?:rules?|preferences?)|for (?:us|me)"
    r"|i (?:disagree|agree|prefer|want you|'d rather)|ignore (?:that|it))\b|.*\b(?:in|for) (?:this|our|my) repo\b"
)


def is_machine_line(line: str) -> bool:
    """Of a log, a trace, a diff, a table or source code."""
    return bool(_MACHINE_LINE.match(line))


def is_host_summary(prompt: str) -> bool:
    """A host's digest of an earlier conversation is sent as a prompt, but a model wrote it."""
    return prompt.lstrip().startswith("This session is being continued from")


def opens_a_letter(line: str) -> bool:
    return bool(_LETTER_LINE.match(line))


def speaker(line: str) -> str:
    """The `name` of "name: text", unless it is a label such as "Important"."""
    label = _LABEL.match(line)
    return label[1].lower() if label and not announces_rules(f"{label[1].lower()}:") else ""


def announces_rules(sentence: str) -> bool:
    """This and the functions below take lower case."""
    is_material = _SOMEONE_ELSES.search(sentence.replace("here's", "")) or works_on_text(sentence) or "?" in sentence
    is_announced = _ANNOUNCES_RULES.search(sentence) or scope.ANNOUNCEMENT.fullmatch(sentence)
    return bool(is_announced) and not (is_material or _REPORT.search(sentence))


def promises_text(line: str) -> bool:
    """Whether the next paragraph is the text, in whatever voice it opens."""
    names_a_source = _SOURCE.search(line) and not line.endswith((".", "!", "?")) and line.count(" ") < _LONGEST_TITLE
    return bool(names_a_source or re.search(r"\b(?:below|follows)\W*$", line)) and not announces_rules(line)


def works_on_text(sentence: str) -> bool:
    return not _WORKS_ON_TEXT.isdisjoint(re.findall(r"\w+", sentence)[:4])


def points_at_text(sentence: str) -> bool:
    """As the last words before a line break."""
    sentence_alone = _OF_THE_PROJECT.sub("", sentence)
    # "Fix this bug." is complete, and "Fix this bug" or "Fix this." waits for more.
    points = _POINTER.search(_NAMES_A_THING.sub("", sentence_alone))
    return bool(points or works_on_text(sentence)) and not announces_rules(sentence)


def addresses_the_agent(sentence: str) -> bool:
    is_direct = _ADDRESSES_THE_AGENT.match(sentence) or _ASKS_BACK.search(sentence)
    return bool(is_direct) or is_own_voice(sentence) or announces_rules(sentence)


def asks_about_text_before(sentence: str) -> bool:
    return bool(_ASKS_BACK.search(sentence))


def reported(sentence: str) -> str | None:
    """What someone else is said to have said, or None."""
    report = _REPORT.search(sentence)
    return None if report is None else report["said"] or ""


def is_own_voice(sentence: str) -> bool:
    """Whether it opens as people do when they turn from a paste back to the agent."""
    return bool(_OWN_VOICE.match(sentence))
