"""Insights and interactions as lines of text."""

from heimdall.base.text import shorten
from heimdall.memory.search.hits import Hit

_INTERACTION_CHARS = 2000


def hit_lines(hit: Hit, width: int = _INTERACTION_CHARS) -> list[str]:
    """An insight is shown whole, and each side of an interaction up to `width` characters."""
    details, where = hit.details, f"(Session: {hit.session_id}) (Id: {hit.id})"
    if hit.kind == "insight":
        heading = f"[{str(details['category']).upper()}] (Score: {details['impact_score']}) {where}"
        if details["retired_at"]:
            heading += f" (Superseded by: {details['superseded_by']})" if details["superseded_by"] else " (Retired)"
        body = marked(">", hit.text)
    else:
        heading = f"[INTERACTION] (Tokens: {details['tokens_used']}) {where}"
        body = marked("Q:", _start_of(str(details["request"]), width))
        body += marked("A:", _start_of(str(details["response"]), width))
    return [heading, *body, f"  Date: {hit.timestamp}", ""]


def _start_of(text: str, width: int) -> str:
    return text if len(text) <= width else f"{text[:width]}... ({len(text) - width:,} more characters; see --json)"


def marked(mark: str, text: str) -> list[str]:
    """Every line has the mark, so that stored text cannot pass for another result."""
    return [f"  {mark} {line.expandtabs(4)}".rstrip() for line in text.splitlines()]


def one_line(text: str, width: int = 160) -> str:
    return shorten(" ".join(text[: 4 * width].split()), width)
