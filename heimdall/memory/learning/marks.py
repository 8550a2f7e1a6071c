"""The marks that enclose code and that end a sentence."""

import re

CODE_BLOCK = re.compile(
    r"(?P<fence>`{3,10}|~{3,10}).*?(?:(?P=fence)|\Z)"
    r"|\{(?P<wiki>code|noformat)(?::[^{}\n]{0,80})?\}.*?(?:\{(?P=wiki)\}|\Z)"
    r"|<pre\b.*?(?:</pre>|\Z)"
    r"|<!--.*?(?:-->|\Z)",
    re.DOTALL,
)
SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\bvs\.)[\"')*\u201d]{0,3}\s+|(?<=[\u3002\uff1f])")
