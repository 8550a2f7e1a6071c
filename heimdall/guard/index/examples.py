"""Takes code and comments out of an index: the links in them are examples, not pointers."""


def live_lines(lines: list[str]) -> list[tuple[int, str]]:
    """Numbered, stripped lines outside code blocks and comments. One that is never closed hides nothing."""
    live: list[tuple[int, str]] = []
    closer, opened_at = "", 0
    for number, line in enumerate(map(str.strip, lines), 1):
        if not closer:
            if line.startswith(("```", "~~~")) and line[:3] not in line.lstrip(line[0]):
                closer, opened_at = line[: len(line) - len(line.lstrip(line[0]))], len(live)
            elif line.startswith("<!--") and "-->" not in line:
                closer, opened_at = "-->", len(live)
        elif closer in line if closer == "-->" else line.startswith(closer):
            del live[opened_at:]
            line, closer = line.partition(closer)[2], ""
        if "`" in line:
            line = _without_quoted_links(line)
        if "<!--" in line:
            line = _without_comments(line)
        live.append((number, line))
    return live


def _without_quoted_links(line: str) -> str:
    """A run of backticks opens a span, and the next run of the same length closes it."""
    texts, runs = _split_at_backticks(line)
    closers: dict[int, int] = {}
    latest: dict[int, int] = {}
    for position, run in enumerate(runs):
        if run in latest:
            closers[latest[run]] = position
        latest[run] = position
    kept, position = [texts[0]], 0
    while position < len(runs):
        end = closers.get(position, position)
        span = "`".join(texts[position + 1 : end + 1])
        # Other spans stay, as a stray backtick in a title would otherwise swallow its link's target.
        holds_link = 0 <= span.find("[") < span.find("](") or 0 <= span.find("[[") < span.rfind("]]")
        kept += [texts[end + 1]] if end == position else ["" if holds_link else span, texts[end + 1]]
        position = end + 1
    return "`".join(kept)


def _split_at_backticks(line: str) -> tuple[list[str], list[int]]:
    """The texts around the runs of backticks, and the length of each run."""
    first, *rest = line.split("`")
    texts, runs, run = [first], [], 0
    for count, piece in enumerate(rest, 1):
        run += 1
        if piece or count == len(rest):
            texts.append(piece)
            runs.append(run)
            run = 0
    return texts, runs


def _without_comments(line: str) -> str:
    """A comment that opens in a link's title is part of that title: Qwen Code copies names as they are."""
    first, *rest = line.split("<!--")
    if first.count("[") > 2 * min(first.count("[["), first.count("]]")) and "](" not in first:
        return line
    return first + "".join(piece.partition("-->")[2] if "-->" in piece else piece for piece in rest)
