"""The marks that enclose code, open a list item and end a sentence."""

import re

CODE_BLOCK = re.compile(
    r"(?P<fence>`{3,10}|~{3,10}).*?(?:(?P=fence)|\Z)"
    r"|\{(?P<wiki>code|noformat)(?::[^{}\n]{0,80})?\}.*?(?:\{(?P=wiki)\}|\Z)"
    r"|<pre\b.*?(?:</pre>|\Z)"
    r"|<!--.*?(?:-->|\Z)",
    re.DOTALL,
)
SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\bvs\.)[\"')*\u201d]{0,3}\s+|(?<=[\u3002\uff1f])")
BULLET = r"[-*+\u2022]|\d{1,3}[.)]"
LIST_MARKER = re.compile(rf"(?:{BULLET})\s+")
# A line that ends in one of these does not wrap; one of this width may.
LINE_CLOSERS, WRAPPED_WIDTH = (".", "!", "?", ":"), 60


def as_typed(text: str) -> str:
    """Without the BOM and the curly apostrophes that an editor adds."""
    return text.replace("\u2019", "'").removeprefix("\ufeff")
