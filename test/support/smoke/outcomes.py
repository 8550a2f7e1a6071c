"""What a check can say. It returns a few words when all is well, and raises one of these when not."""

from heimdall.base.units import format_size


class Differs(Exception):
    pass


class Skipped(Exception):
    pass


def same(ours, theirs, source, show=str):
    if ours != theirs:
        raise Differs(f"Heimdall says {_shown(ours, show)}, {source} says {_shown(theirs, show)}")
    return f"{_shown(ours, show)} ({source})"


def near(stage, read_ours, read_theirs, source, slack, show=format_size):
    """For a figure that moves: ours must lie between two of theirs, in one of three tries."""
    for pause_seconds in (0, 0.3, 1.1):  # macOS may answer from a cache that is a second old.
        stage.sleep(pause_seconds)
        before, ours, after = read_theirs(), read_ours(), read_theirs()
        if ours is not None and min(before, after) - slack <= ours <= max(before, after) + slack:
            return f"{show(ours)} ({source})"
    raise Differs(f"Heimdall says {_shown(ours, show)}, {source} says {show(after)}")


def exact_size(size_bytes):
    return f"{size_bytes:,} bytes"


def _shown(value, show):
    return "unknown" if value is None else show(value)
