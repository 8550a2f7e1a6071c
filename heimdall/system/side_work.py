"""Read-only work in a forked child. Threads would only take turns at the interpreter's lock."""

import os
import pickle
import select
from collections.abc import Callable
from typing import Generic, TypeVar

T = TypeVar("T")


class SideWork(Generic[T]):
    """Raises OSError where no process can be started."""

    def __init__(self, work: Callable[[], T]) -> None:
        self._reader, writer = os.pipe()
        try:
            self._pid = os.fork()
            if not self._pid:
                self._serve(work, writer)
        except OSError:
            os.close(self._reader)
            raise
        finally:
            os.close(writer)

    def is_done(self) -> bool:
        return bool(select.select([self._reader], [], [], 0)[0])

    def result(self) -> T | None:
        """None if the child failed."""
        with open(self._reader, "rb") as pipe:
            content = pipe.read()
        try:
            os.waitpid(self._pid, 0)
        except ChildProcessError:
            pass  # The caller ignores SIGCHLD.
        try:
            return pickle.loads(content)  # type: ignore[no-any-return]
        except (pickle.UnpicklingError, EOFError):
            return None

    def _serve(self, work: Callable[[], T], writer: int) -> None:
        try:
            # Whoever reads the command's output must not wait for this process.
            for descriptor in (self._reader, 1, 2):
                os.close(descriptor)
            with open(writer, "wb") as pipe:
                pickle.dump(work(), pipe)
        finally:
            os._exit(0)
