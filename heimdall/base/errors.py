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
