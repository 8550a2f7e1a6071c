"""The part of a prompt that the user says, as against what they paste or quote.

A paste has no closing mark, so where it begins decides where it ends. Output ends at the blank line after its last
machine-made line. Prose runs on until a paragraph opens in the user's own voice.
"""

import re
from collections.abc import Iterator

from heimdall.logs.debug import debug
from heimdall.memory.learning import paste_signs as signs
from heimdall.memory.learning.marks import CODE_BLOCK, LIST_MARKER, SENTENCE_END, as_typed
from heimdall.memory.learning.verdict import states_a_rule

# Stands for text that has both an opening and a closing mark.
ENCLOSED = "\ufffc"
_TAG = re.compile(r"<(?P<closes>/?)(?P<name>[A-Za-z][\w:-]{0,40})(?: [^<>\n]{0,200})?>|\"\"\"|'''")
_QUOTATION = re.compile(
    r'(?<!\w)"[^"]{1,2000}"|\u201c[^\u201c\u201d]{1,2000}\u201d|\u00ab[^\u00ab\u00bb]{1,2000}\u00bb'
    r"|(?<!\S)'[A-Z][^'\n]{1,500}'(?!\w)"
)
_SEVERAL_SENTENCES = re.compile(r"[.!?:;]\s|\n|, ")
_HEADING = re.compile(r"#{1,6} |[-=_*]{3,}$")
_LONGEST_SIGN = 400
# Text that is announced may not come; text that is promised is the next paragraph.
_AWAITED = ("announced", "promised")

_Paragraph = list[str]


def own_words(prompt: str) -> str:
    if signs.is_host_summary(prompt):
        return ""
    paragraphs = _paragraphs(_without_enclosed(as_typed(prompt)))
    is_output = list(map(_is_output, paragraphs))
    last_output = max((index for index, found in enumerate(is_output) if found), default=-1)
    kept: list[str] = []
    paste, is_rule_list = "", False  # why the text is taken to be pasted
    for index, lines in enumerate(paragraphs):
        opening = _plain(lines[0])
        if index == len(paragraphs) - 1 and _was_all_pasted(paragraphs, is_output) and not is_rule_list:
            kept.clear()
        if paste == "output" and index > last_output:
            paste = ""
        if lines == [ENCLOSED]:
            paste = "" if paste in _AWAITED else paste
            continue
        if paste and (is_output[index] or paste == "promised" or not signs.is_own_voice(opening)):
            if paste in _AWAITED:
                paste = "output" if is_output[index] else "prose"
            continue
        if index and not (is_rule_list or is_output[index] or lines[0][0].islower() or _goes_on_talking(opening)):
            own, paste = "", "prose"
        else:
            own, paste, is_rule_list = _read(lines, is_output[index], is_rule_list)
        kept.append(own)
        if paste:
            debug("memory.paste", decision="left out", reason=paste, paragraph=index + 1)
    return "\n\n".join(kept)


def _was_all_pasted(paragraphs: list[_Paragraph], is_output: list[bool]) -> bool:
    """Whether the last paragraph asks about a text, and only the prose before it can be that text."""
    has_marked_paste = any(is_output) or [ENCLOSED] in paragraphs or len(paragraphs[-1]) > 1
    return not has_marked_paste and signs.asks_about_text_before(_plain(paragraphs[-1][0]))


def _read(lines: _Paragraph, is_output: bool, is_rule_list: bool) -> tuple[str, str, bool]:
    """The user's part of a paragraph, the kind of paste that begins in it, and whether rules are being listed."""
    own: list[str] = []
    for number, line in enumerate(lines):
        sign = line.strip()[:_LONGEST_SIGN]
        if signs.opens_a_letter(sign):
            return "\n".join(own), "prose", False
        if is_output and (signs.is_machine_line(sign) or signs.speaker(sign)):
            return "\n".join(own), "output", False
        if _HEADING.match(sign) and not is_rule_list:
            if not re.match(r"#+ (?:(?:my|our|standing|ground|house) .*)?(?:rules|preferences)\W*$", sign.lower()):
                return "\n".join(own), "prose", False
            is_rule_list = True
        said, paste, announces = _read_line(
            line, is_rule_list and bool(LIST_MARKER.match(sign) or _HEADING.match(sign))
        )
        own.append(said)
        is_rule_list = is_rule_list or announces
        if paste == "remark":  # It ends with its paragraph.
            return "\n".join(own), "output" if is_output else "", False
        if paste in _AWAITED and number + 1 < len(lines):
            paste = "output" if is_output else "prose"
        if paste:
            return "\n".join(own), paste, False
    return "\n".join(own), "", is_rule_list


def _read_line(line: str, is_listed_rule: bool) -> tuple[str, str, bool]:
    if is_listed_rule:
        return line, "", False
    start, announces, plain = 0, False, ""
    for end in [*(found.end() for found in SENTENCE_END.finditer(line.rstrip())), len(line)]:
        plain = _plain(line[start:end])
        lead, colon, rest = f"{plain} ".partition(": ")
        if colon and signs.announces_rules(f"{lead}:"):
            announces = True
        elif colon and (not rest or _introduces(lead)) and rest.strip(" .") != ENCLOSED:
            return line[:start], "remark" if rest else "promised", False
        elif (said := signs.reported(plain)) is not None and not signs.is_own_voice(plain) and ENCLOSED not in said:
            is_told = len(said.split()) > 2 and not signs.points_at_text(plain)
            return line[:start], "remark" if is_told else "promised", False
        elif plain.endswith(("as follows.", "the following.")) and not signs.announces_rules(plain):
            return line[:start], "promised", False
        start = end
    announces = announces or signs.announces_rules(plain)
    if signs.promises_text(plain) and not states_a_rule(plain):
        return line, "promised", False
    points = not announces and signs.points_at_text(plain) and not states_a_rule(plain)
    return line, "announced" if points else "", announces


def _introduces(lead: str) -> bool:
    """Whether what follows these words and a colon, on the same line, is material."""
    is_the_users = signs.addresses_the_agent(lead) or states_a_rule(lead)
    return not is_the_users or signs.reported(lead) is not None or signs.points_at_text(lead)


def _goes_on_talking(opening: str) -> bool:
    """Whether a later paragraph opens as a message to the agent does, and not as a document."""
    first = SENTENCE_END.split(opening, maxsplit=1)[0]
    is_order = first.partition(" ")[0] in signs.TASK_VERBS or states_a_rule(first)
    return bool(is_order or signs.addresses_the_agent(first) or LIST_MARKER.match(first) or first.endswith("?"))


def _is_output(lines: _Paragraph) -> bool:
    heads = [line.strip()[:_LONGEST_SIGN] for line in lines]
    if any(map(signs.opens_a_letter, heads)):
        return False
    return any(map(signs.is_machine_line, heads)) or len(set(map(signs.speaker, heads)) - {""}) > 1


def _plain(text: str) -> str:
    return " ".join(text[:_LONGEST_SIGN].lower().replace("**", "").split())


def _paragraphs(text: str) -> list[_Paragraph]:
    """A quoted line is a paragraph of its own, as is enclosed text that fills its lines."""
    paragraphs: list[_Paragraph] = [[]]
    for line in text.splitlines():
        bare = line.strip()
        if bare.startswith(">") and re.match(r"> \S+@\d", bare):  # A package manager's echo of a script.
            paragraphs[-1].append(f"$ {bare}")
        elif bare.startswith(">") and paragraphs[-1][-1:] and paragraphs[-1][-1].startswith("$ "):
            continue
        elif bare == ENCLOSED or bare.startswith(">"):
            paragraphs += [[ENCLOSED], []]
        elif bare:
            paragraphs[-1].append(line)
        else:
            paragraphs.append([])
    return list(filter(None, paragraphs))


def _without_enclosed(text: str) -> str:
    text = "".join(_outside_tags(CODE_BLOCK.sub(f"\n{ENCLOSED}\n", text)))
    # A few quoted words may be a rule's subject.
    return _QUOTATION.sub(lambda found: ENCLOSED if _SEVERAL_SENTENCES.search(found[0]) else found[0], text)


def _outside_tags(text: str) -> Iterator[str]:
    tags = [(found["name"] or found[0], found) for found in _TAG.finditer(text)]
    last_closing = {name: found.start() for name, found in tags if found["closes"] != ""}
    position, inside = 0, ""
    for name, found in tags:
        if not inside and not found["closes"] and last_closing.get(name, -1) > found.start():
            yield text[position : found.start()] + ENCLOSED
            inside = name
        elif name == inside and found["closes"] != "":
            position, inside = found.end(), ""
    yield text[position:]
