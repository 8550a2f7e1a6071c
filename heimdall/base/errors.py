"""Expected failures. The launcher prints each as one line, so the message names the cause and the next step."""


class HeimdallError(Exception):
    def __init__(self, message: str, exit_code: int = 1) -> None:
        super().__init__(message)
        self.exit_code = exit_code


class UsageError(HeimdallError):
    def __init__(self, message: str) -> None:
        super().__init__(message, exit_code=2)


def describe(error: BaseException) -> str:
    """The cause in a few words, without Python's `[Errno 28]` prefix."""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}: {error.filename}" if isinstance(error.filename, str) else error.strerror
    return str(error) or type(error).__name__


def only_one(modes: dict[str, bool]) -> str | None:
    """The mode that was asked for, if any. Two at once are a usage error."""
    chosen = [name for name, is_chosen in modes.items() if is_chosen]
    if len(chosen) > 1:
        raise UsageError(f"{' and '.join(chosen)} cannot be combined; choose one (see --help)")
    return chosen[0] if chosen else None
