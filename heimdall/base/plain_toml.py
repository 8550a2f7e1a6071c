"""The part of TOML that settings are written in, read without `tomllib`, which costs as much as starting Python."""

_KEY_CHARS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-"
_BLANKS = " \t"
_BOOLEANS = {"true": True, "false": False}


def plain_pairs(text: str) -> dict[str, tuple[object, int]] | None:
    """Each key's value and line. None for anything but plain `KEY = value` pairs, whether it is valid or not."""
    text = text.replace("\r\n", "\n")
    if not text.replace("\n", "").replace("\t", "").isprintable():
        return None
    pairs: dict[str, tuple[object, int]] = {}
    lines = enumerate(text.split("\n"), 1)
    try:
        for number, line in lines:
            if _is_empty(line):
                continue
            key, _, rest = (part.strip(_BLANKS) for part in line.partition("="))
            value: object
            if rest.startswith("["):
                value, rest = _array(rest[1:], lines)
            else:
                value, rest = _scalar(rest)
            if not key or key.strip(_KEY_CHARS) or key in pairs or not _is_empty(rest):
                return None
            pairs[key] = value, number
    except (ValueError, StopIteration):
        return None
    return pairs


def _is_empty(rest: str) -> bool:
    return rest.lstrip(_BLANKS)[:1] in ("", "#")


def _array(rest: str, lines: "enumerate[str]") -> tuple[list[object], str]:
    """The items, and what follows the closing bracket."""
    items: list[object] = []
    needs_comma = False
    while True:
        while _is_empty(rest):
            _, rest = next(lines)
        rest = rest.lstrip(_BLANKS)
        if rest[0] == "]":
            return items, rest[1:]
        if not needs_comma:
            item, rest = _scalar(rest)
            items.append(item)
        elif rest[0] == ",":
            rest = rest[1:]
        else:
            raise ValueError
        needs_comma = not needs_comma


def _scalar(text: str) -> tuple[object, str]:
    """The value that the text starts with, and what follows it."""
    if text.startswith(("'", '"')):
        string, closed, rest = text[1:].partition(text[0])
        if not closed or "\\" in string:
            raise ValueError
        return string, rest
    rest = text.lstrip(_KEY_CHARS + ".")
    word = text[: len(text) - len(rest)]
    if word in _BOOLEANS:
        return _BOOLEANS[word], rest
    whole, point, fraction = word.partition(".")
    if not whole.isdigit() or str(int(whole)) != whole or (point and not fraction.isdigit()):
        raise ValueError
    return float(word) if point else int(word), rest
