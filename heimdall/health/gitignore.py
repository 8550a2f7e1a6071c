"""A `.gitignore` pattern as `fnmatch` globs that match at least what git would."""

import re

_TOKENS = re.compile(r"\\.|\[[!^]?\]?(?:\\.|\[:[a-z]+:\]|[^\]\\])*+\]|\*{2,}/|.", re.DOTALL)
_PLAIN_CLASS = re.compile(r"\[(?:[0-9A-Za-z]-[0-9A-Za-z]|[\w.])+\]")
_MOST_SPELLINGS = 8


def as_globs(pattern: str) -> list[str]:
    """`fnmatch` knows no escapes, no `**/` and fewer character classes. An anchoring `/` is left in place."""
    globs = [""]
    for token in _TOKENS.findall(pattern):
        if token.startswith("**"):
            choices = ("", "*/") if len(globs) < _MOST_SPELLINGS else ("*",)
        else:
            choices = (_as_glob(token),)
        globs = [glob + choice for glob in globs for choice in choices]
    return [glob for glob in globs if glob] or ["*"]


def _as_glob(token: str) -> str:
    if len(token) > 1 and token[0] == "[":
        is_ordered = all(low <= high for low, high in re.findall(r"(.)-(.)", token))
        return token if is_ordered and _PLAIN_CLASS.fullmatch(token) else "?"
    return f"[{token[-1]}]" if token in ("\\*", "\\?", "\\[", "[") else token[-1]
