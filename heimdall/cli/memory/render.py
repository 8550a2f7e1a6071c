"""Insights and interactions as lines of text."""

from heimdall.base.text import shorten
from heimdall.memory.search.hits import Hit


def hit_lines(hit: Hit, width: int) -> list[str]:
    """An insight is shown whole, and each side of an interaction up to `width` characters."""
    if hit.kind == "insight":
        return result_lines(hit, hit.text, "", False)
    request, response = str(hit.details["request"]), str(hit.details["response"])
    return result_lines(
        hit, shorten(request, width), shorten(response, width), max(len(request), len(response)) > width
    )


def result_lines(hit: Hit, head: str, body: str, is_cut: bool) -> list[str]:
    """A row with this text: an insight's, or the two sides of an interaction."""
    details, where = hit.details, f"(Session: {hit.session_id}) (Id: {hit.id})"
    if hit.kind == "insight":
        heading = f"[{str(details['category']).upper()}] (Score: {details['impact_score']}) {where}"
        if details["retired_at"]:
            heading += f" (Superseded by: {details['superseded_by']})" if details["superseded_by"] else " (Retired)"
        lines = [heading, *marked(">", head)]
    else:
        lines = [f"[INTERACTION] (Tokens: {details['tokens_used']}) {where}", *marked("Q:", head), *marked("A:", body)]
    if is_cut:
        lines.append(f"  All {len(hit.text):,} characters: heimdall-memory show {hit.kind} {hit.id}")
    return [*lines, f"  Date: {hit.timestamp}", ""]


def marked(mark: str, text: str) -> list[str]:
    """Every line has the mark, so that stored text cannot pass for another result."""
    return [f"  {mark} {line.expandtabs(4)}".rstrip() for line in text.splitlines()]


def one_line(text: str, width: int = 160) -> str:
    return shorten(" ".join(text[: 4 * width].split()), width)
